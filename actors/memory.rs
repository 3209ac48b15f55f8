//! The Memory: owns the resources, the links and the gate. It gives drafts their real values, and
//! lets no request that may change something leave without a proof.

use std::sync::Arc;

use actix::{Actor, Addr, Context, Handler, MessageResult, Recipient, ResponseFuture};
use fastrand::Rng;

use super::bookkeeper::Bookkeeper;
use super::messages::{
    Audit, Bind, Dispatch, Ending, Enter, Event, GateUpdate, HintUsed, Learned, Permit, Recall,
    Release, SignedIn, Trace, guarded,
};
use crate::auth::is_secret_field;
use crate::dependencies::Graph;
use crate::exchange::time::Clock;
use crate::resources::Resources;
use crate::run::Run;
use crate::safety::Gate;
use crate::safety::ledger::Account;

pub struct Memory {
    resources: Resources,
    bookkeeper: Addr<Bookkeeper>,
    planner: Recipient<Event>,
    hints: Recipient<HintUsed>,
    clock: Clock,
}

impl Memory {
    pub fn new(
        run: Arc<Run>,
        graph: Arc<Graph>,
        rng: Rng,
        planner: Recipient<Event>,
        hints: Recipient<HintUsed>,
    ) -> Self {
        let (api, policy, eligibility) =
            (run.api.clone(), run.policy.clone(), run.eligibility.clone());
        let gate = Gate::new(api, policy, eligibility, is_secret_field, run.first_entry());
        let bookkeeper = Bookkeeper::spawn(run.clone(), planner.clone());
        Self {
            resources: Resources::new(graph, run.settings.clone(), gate, rng),
            bookkeeper,
            planner,
            hints,
            clock: run.clock,
        }
    }

    /// Does something, then passes on what that has given the ledger and the report to say.
    fn guarded<T>(&mut self, work: impl FnOnce(&mut Resources) -> T) -> Option<T> {
        let done = guarded(&self.planner, "Memory", || work(&mut self.resources));
        let entries = self.resources.gate.take_entries();
        if !entries.is_empty() {
            self.bookkeeper.do_send(Enter { entries, then: None });
        }
        self.resources
            .take_used_hints()
            .into_iter()
            .for_each(|hint| self.hints.do_send(HintUsed(hint)));
        done
    }
}

impl Actor for Memory {
    type Context = Context<Self>;
}

impl Handler<Bind> for Memory {
    type Result = ();
    fn handle(&mut self, Bind(mut turn, worker): Bind, _: &mut Context<Self>) {
        let now = self.clock.moment(self.clock.started.elapsed());
        self.guarded(|resources| {
            match resources.bind(&mut turn.draft.case, &turn.draft.options, now) {
                Ok(averted) => {
                    turn.credit.averted = averted;
                    worker.do_send(turn);
                }
                Err(missing) => turn.credit.settle(Ending::Missed(missing)),
            }
        });
    }
}

impl Handler<Permit> for Memory {
    type Result = ();
    fn handle(&mut self, permit: Permit, _: &mut Context<Self>) {
        let Permit { credit, test_case, request, context, is_destructive, sender } = permit;
        let operation = test_case.operation.clone();
        match self.guarded(|resources| resources.gate.permit(test_case, is_destructive)) {
            Some(Ok(permitted)) if permitted.awaits_the_ledger => {
                let then = Some((sender, Dispatch { credit, permitted, request, context }));
                self.bookkeeper.do_send(Enter { entries: Vec::new(), then });
            }
            Some(Ok(permitted)) => sender.do_send(Dispatch { credit, permitted, request, context }),
            Some(Err(veto)) => {
                tracing::debug!(%operation, ?veto, "vetoed");
                credit.settle(Ending::Vetoed(veto));
            }
            None => {}
        }
    }
}

impl Handler<Learned> for Memory {
    type Result = ();
    fn handle(&mut self, Learned(exchange): Learned, _: &mut Context<Self>) {
        self.guarded(|resources| resources.learn(&exchange));
    }
}

impl Handler<Release> for Memory {
    type Result = ();
    fn handle(&mut self, release: Release, _: &mut Context<Self>) {
        self.guarded(|resources| match release {
            Release::Request(id) => resources.end_request(id),
            Release::Script(script) => resources.end_script(script),
            Release::Everything => resources.forget_all(),
        });
    }
}

impl Handler<GateUpdate> for Memory {
    type Result = ();
    fn handle(&mut self, update: GateUpdate, _: &mut Context<Self>) {
        self.guarded(|resources| match update {
            GateUpdate::Harmful(op) => resources.gate.stop(op),
            GateUpdate::WayBack(read, request) => resources.gate.save(read, *request),
            GateUpdate::PutBack(request) => resources.gate.close_saved(&request),
            GateUpdate::Gone(entry) => resources.gate.close(entry),
        });
    }
}

/// It comes through here, so that it follows all the entries.
impl Handler<Audit> for Memory {
    type Result = ResponseFuture<Option<Account>>;
    fn handle(&mut self, audit: Audit, _: &mut Context<Self>) -> Self::Result {
        let account = self.bookkeeper.send(audit);
        Box::pin(async { account.await.ok()? })
    }
}

impl Handler<Recall> for Memory {
    type Result = MessageResult<Recall>;
    fn handle(&mut self, Recall(account): Recall, _: &mut Context<Self>) -> Self::Result {
        MessageResult(self.guarded(|resources| resources.gate.recall(&account)).unwrap_or_default())
    }
}

impl Handler<SignedIn> for Memory {
    type Result = ();
    fn handle(&mut self, SignedIn(credentials): SignedIn, _: &mut Self::Context) {
        self.resources.identities = credentials.identities().to_vec();
    }
}

impl Handler<Trace> for Memory {
    type Result = ();
    fn handle(&mut self, Trace(mut traced, oracle): Trace, _: &mut Context<Self>) {
        traced.history =
            self.guarded(|resources| resources.history(&traced.exchange)).unwrap_or_default();
        oracle.do_send(traced);
    }
}
