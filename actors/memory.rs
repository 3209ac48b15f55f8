//! The Memory: owns the things, the links and the gate. It gives drafts their real values, and
//! lets no request that may change something leave without a proof.

use std::sync::Arc;

use actix::{Actor, Addr, Context, Handler, MessageResult, Recipient, ResponseFuture};
use fastrand::Rng;

use super::bookkeeper::Bookkeeper;
use super::messages::{
    Audit, Dispatch, Ending, Enter, Event, Fill, Learned, Permit, Recall, Release, Vouch, guarded,
};
use crate::auth::is_secret_field;
use crate::knowledge::{self, Graph};
use crate::run::Run;
use crate::safety::Gate;
use crate::safety::ledger::Account;

pub struct Memory {
    known: knowledge::Memory,
    bookkeeper: Addr<Bookkeeper>,
    planner: Recipient<Event>,
}

impl Memory {
    pub fn new(run: Arc<Run>, graph: Arc<Graph>, rng: Rng, planner: Recipient<Event>) -> Self {
        let (api, policy, eligibility) =
            (run.api.clone(), run.policy.clone(), run.eligibility.clone());
        let gate = Gate::new(api, policy, eligibility, is_secret_field, run.first_entry());
        let bookkeeper = Bookkeeper::spawn(run.clone(), planner.clone());
        Self { known: knowledge::Memory::new(run, graph, gate, rng), bookkeeper, planner }
    }

    /// Does something, then passes on what that has given the ledger to say.
    fn guarded<T>(&mut self, work: impl FnOnce(&mut knowledge::Memory) -> T) -> Option<T> {
        let done = guarded(&self.planner, "Memory", || work(&mut self.known));
        let entries = self.known.gate.take_entries();
        if !entries.is_empty() {
            self.bookkeeper.do_send(Enter { entries, then: None });
        }
        done
    }
}

impl Actor for Memory {
    type Context = Context<Self>;
}

impl Handler<Fill> for Memory {
    type Result = ();
    fn handle(&mut self, Fill(mut turn, worker): Fill, _: &mut Context<Self>) {
        self.guarded(|known| match known.fill(&mut turn.draft.case, &turn.draft.order) {
            Ok(filled) => {
                (turn.context.history, turn.credit.averted) = (filled.history, filled.averted);
                worker.do_send(turn);
            }
            Err(lack) => turn.credit.settle(Ending::Lacked(lack)),
        });
    }
}

impl Handler<Permit> for Memory {
    type Result = ();
    fn handle(&mut self, permit: Permit, _: &mut Context<Self>) {
        let Permit { credit, test_case, request, context, is_destructive, sender } = permit;
        let operation = test_case.operation.clone();
        match self.guarded(|known| known.gate.permit(test_case, is_destructive)) {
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
        self.guarded(|known| known.learn(&exchange));
    }
}

impl Handler<Release> for Memory {
    type Result = ();
    fn handle(&mut self, release: Release, _: &mut Context<Self>) {
        self.guarded(|known| match release {
            Release::Request(id) => known.release(id),
            Release::Script(script) => known.end_script(script),
            Release::Everything => known.forget_things(),
        });
    }
}

impl Handler<Vouch> for Memory {
    type Result = ();
    fn handle(&mut self, vouch: Vouch, _: &mut Context<Self>) {
        self.guarded(|known| match vouch {
            Vouch::Harmful(op) => known.gate.stop(op),
            Vouch::WayBack(read, request) => known.gate.save(read, *request),
            Vouch::PutBack(request) => known.gate.close_saved(&request),
            Vouch::Gone(entry) => known.gate.close(entry),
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
        MessageResult(self.guarded(|known| known.gate.recall(&account)).unwrap_or_default())
    }
}
