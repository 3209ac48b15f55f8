//! A Worker: makes the requests of one operation, and learns from their answers.

use std::sync::Arc;

use actix::{Actor, Addr, AsyncContext, Handler, Recipient};
use fastrand::Rng;

use super::addresses::Addresses;
use super::memory::Memory;
use super::messages::{
    Answered, Bind, Context, Dispatch, Drafted, Ending, Event, HintUsed, Permit, SignedIn, Turn,
    guarded,
};
use crate::dependencies::Graph;
use crate::document::OpId;
use crate::exchange::Task;
use crate::requests::RequestBuilder;
use crate::run::Run;
use crate::safety::Permitted;
use crate::steering::GivenValues;
use crate::wire::Writer;

pub struct Worker {
    run: Arc<Run>,
    builder: RequestBuilder,
    writer: Writer,
    graph: Arc<Graph>,
    op: OpId,
    /// The indices of the operation's given values that no request has had.
    unused: Vec<usize>,
    hints: Recipient<HintUsed>,
    memory: Addr<Memory>,
    sender: Recipient<Dispatch>,
    planner: Recipient<Event>,
}

impl Worker {
    pub fn new(
        run: &Arc<Run>,
        graph: &Arc<Graph>,
        op: OpId,
        actors: &Addresses,
        planner: Recipient<Event>,
    ) -> Self {
        // A stream of its own, so that what one operation draws does not move the others'.
        let rng =
            Rng::with_seed(Rng::with_seed(run.seed).u64(..) ^ Rng::with_seed(op.0 as u64).u64(..));
        let writer = Writer::new(run.api.clone(), op, &run.base_url, &run.settings);
        Self {
            run: run.clone(),
            builder: RequestBuilder::new(graph.clone(), run.settings.clone(), op, rng),
            writer,
            memory: actors.memory.clone(),
            sender: actors.sender.clone().recipient(),
            hints: actors.hints.clone(),
            unused: (0..run.steering.operations[op.0].values.len()).collect(),
            graph: graph.clone(),
            op,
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
            let drafted = self.builder.draft(grant.id, &grant.task, grant.script);
            let Ok(mut draft) = drafted.inspect_err(|why| tracing::debug!(%why, "not built"))
            else {
                return credit.settle(Ending::NotBuilt);
            };
            if let Task::Strategy(_, chances) = &grant.task {
                credit.prospect = self.builder.prospect(chances);
            }
            draft.options.is_destructive = grant.is_destructive;
            let context =
                Context { in_first_pass: grant.in_first_pass, conditions: grant.conditions };
            self.memory
                .do_send(Bind(Drafted { credit, draft, context }, this.address().recipient()));
        });
    }
}

impl Handler<Drafted> for Worker {
    type Result = ();
    fn handle(&mut self, Drafted { credit, draft, context }: Drafted, _: &mut Self::Context) {
        guarded(&self.planner, "Worker", || {
            let is_destructive = draft.options.is_destructive;
            let Some(case) = self.builder.finish(draft) else { return };
            self.unused.retain(|&at| {
                let GivenValues { place, source, hint, .. } =
                    &self.run.steering.operations[self.op.0].values[at];
                let is_used = case
                    .get(place)
                    .and(case.origin(place))
                    .is_some_and(|it| it.is_given_by(source));
                is_used.then(|| self.hints.do_send(HintUsed(hint.clone()))).is_none()
            });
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
        guarded(&self.planner, "Worker", || self.builder.learn(&exchange));
    }
}

impl Handler<SignedIn> for Worker {
    type Result = ();
    fn handle(&mut self, SignedIn(credentials): SignedIn, _: &mut Self::Context) {
        let places = self.graph.model(self.op).inputs.iter().map(|input| &input.place);
        self.builder.signed_places =
            places.filter(|it| credentials.fills(self.op, it)).cloned().collect();
    }
}
