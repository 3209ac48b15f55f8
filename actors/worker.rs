//! A Worker: makes the requests of one operation, and learns from their answers.

use std::sync::Arc;

use actix::{Actor, Addr, AsyncContext, Handler, Recipient};
use fastrand::Rng;

use super::memory::Memory;
use super::messages::{
    Answered, Context, Dispatch, Ending, Event, Fill, Filled, Permit, Turn, guarded,
};
use crate::document::OpId;
use crate::knowledge::{Author, Graph, Task};
use crate::run::Run;
use crate::safety::Permitted;
use crate::wire::Writer;

pub struct Worker {
    run: Arc<Run>,
    author: Author,
    writer: Writer,
    memory: Addr<Memory>,
    sender: Recipient<Dispatch>,
    planner: Recipient<Event>,
}

impl Worker {
    pub fn new(
        run: &Arc<Run>,
        graph: &Arc<Graph>,
        op: OpId,
        memory: Addr<Memory>,
        sender: Recipient<Dispatch>,
        planner: Recipient<Event>,
    ) -> Self {
        // A stream of its own, so that what one operation draws does not move the others'.
        let rng =
            Rng::with_seed(Rng::with_seed(run.seed).u64(..) ^ Rng::with_seed(op.0 as u64).u64(..));
        let writer = Writer::new(run.api.clone(), op, &run.base_url, &run.settings);
        Self {
            run: run.clone(),
            author: Author::new(run.clone(), graph.clone(), op, rng),
            writer,
            memory,
            sender,
            planner,
        }
    }
}

impl Actor for Worker {
    type Context = actix::Context<Self>;
}

impl Handler<Turn> for Worker {
    type Result = ();
    fn handle(&mut self, Turn(mut credit, grant): Turn, this: &mut Self::Context) {
        guarded(&self.planner, "Worker", || {
            let drafted = self.author.draft(grant.id, &grant.task, grant.script);
            let Ok(mut draft) = drafted.inspect_err(|why| tracing::debug!(%why, "not built"))
            else {
                return credit.settle(Ending::NotBuilt);
            };
            if let Task::Strategy(_, chances) = &grant.task {
                credit.prospect = self.author.prospect(chances);
            }
            draft.order.is_reckless = grant.is_reckless;
            let context = Context { in_lap: grant.in_lap, ..Context::default() };
            self.memory
                .do_send(Fill(Filled { credit, draft, context }, this.address().recipient()));
        });
    }
}

impl Handler<Filled> for Worker {
    type Result = ();
    fn handle(&mut self, Filled { credit, draft, context }: Filled, _: &mut Self::Context) {
        guarded(&self.planner, "Worker", || {
            let is_destructive = draft.order.is_reckless;
            let Some(case) = self.author.finish(draft) else { return };
            match self.writer.write(&case) {
                Ok(request) => {
                    let eligibility = &self.run.eligibility[case.op.0];
                    match Permitted::if_read(&self.run.policy, eligibility, Arc::new(case)) {
                        Ok(permitted) => {
                            self.sender.do_send(Dispatch { credit, permitted, request, context })
                        }
                        Err(test_case) => {
                            let sender = self.sender.clone();
                            self.memory.do_send(Permit {
                                credit,
                                test_case,
                                request,
                                context,
                                is_destructive,
                                sender,
                            });
                        }
                    }
                }
                Err(why) if case.is_meant_to_work() => {
                    tracing::debug!(%why, operation = %case.operation, "not sendable");
                    credit.settle(Ending::NotBuilt);
                }
                Err(_) => {}
            }
        });
    }
}

impl Handler<Answered> for Worker {
    type Result = ();
    fn handle(&mut self, Answered(exchange): Answered, _: &mut Self::Context) {
        guarded(&self.planner, "Worker", || self.author.hear(&exchange));
    }
}
