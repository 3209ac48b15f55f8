//! A Worker: makes the requests of one operation, and learns from their answers.

use std::sync::Arc;

use actix::{Actor, ActorFutureExt, Addr, AsyncContext, Handler, Recipient, WrapFuture};
use fastrand::Rng;

use super::addresses::Addresses;
use super::memory::Memory;
use super::messages::{
    Answered, Bind, Context, Credit, Dispatch, Drafted, Ending, Event, HintUsed, Permit, SignedIn,
    Taught, Turn, guarded,
};
use super::plugin::Plugins;
use crate::dependencies::Graph;
use crate::document::OpId;
use crate::exchange::{Place, Selection, Task, TestCase};
use crate::plugins::greeting::Hook;
use crate::plugins::lessons::PluginLesson;
use crate::requests::{Draft, RequestBuilder};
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
    plugins: Plugins,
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
            plugins: actors.plugins.clone(),
            memory: actors.memory.clone(),
            sender: actors.sender.clone().recipient(),
            hints: actors.hints.clone(),
            unused: (0..run.steering.operations[op.0].values.len()).collect(),
            graph: graph.clone(),
            op,
            planner,
        }
    }

    /// A request that is sent again keeps its values, and is only rewritten.
    fn hooks(&self, draft: &Draft) -> Vec<Hook> {
        let is_exact = draft.options.selection == Selection::Exact;
        let hooks = [Hook::Values, Hook::Rewrite].into_iter().skip(is_exact.into());
        hooks.filter(|hook| self.plugins.have(*hook, Some(self.op))).collect()
    }

    /// Writes the request out, and sends it to the gate unless it only reads.
    fn pass_on(&mut self, credit: Credit, case: TestCase, context: Context, is_destructive: bool) {
        self.unused.retain(|&at| {
            let GivenValues { place, source, hint, .. } =
                &self.run.steering.operations[self.op.0].values[at];
            let is_used =
                case.get(place).and(case.origin(place)).is_some_and(|it| it.is_given_by(source));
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
    }
}

/// Supplied values give way to the user's, to a script's and to the mutation. A rewrite does not.
async fn changed_by(
    plugins: Plugins,
    hooks: Vec<Hook>,
    graph: Arc<Graph>,
    mut kept: Vec<Place>,
    mut case: TestCase,
) -> Option<TestCase> {
    kept.extend(case.origins().filter(|(_, origin)| origin.is_given()).map(|(place, _)| place));
    kept.extend(case.mutation.as_ref().map(|mutation| mutation.place.clone()));
    for hook in hooks {
        plugins
            .change(hook, &graph, if hook == Hook::Values { &kept } else { &[] }, &mut case)
            .await?;
    }
    Some(case)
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
    fn handle(&mut self, Drafted { credit, draft, context }: Drafted, this: &mut Self::Context) {
        guarded(&self.planner.clone(), "Worker", || {
            let (is_destructive, hooks) = (draft.options.is_destructive, self.hooks(&draft));
            let fixed = if hooks.is_empty() { Vec::new() } else { draft.options.fixed.clone() };
            let Some(case) = self.builder.finish(draft) else { return };
            if hooks.is_empty() {
                return self.pass_on(credit, case, context, is_destructive);
            }
            let changed = changed_by(self.plugins.clone(), hooks, self.graph.clone(), fixed, case);
            this.spawn(changed.into_actor(self).map(move |case, worker, _| {
                guarded(&worker.planner.clone(), "Worker", || {
                    case.map(|case| worker.pass_on(credit, case, context, is_destructive))
                });
            }));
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

impl Handler<Taught> for Worker {
    type Result = ();
    fn handle(&mut self, Taught(lesson): Taught, _: &mut Self::Context) {
        if let PluginLesson::Constraint(_, rule) = lesson {
            self.builder.add_rule(rule);
        }
    }
}
