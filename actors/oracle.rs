//! The Oracle: parses each reply once, judges it, and passes it on.

use std::sync::Arc;

use actix::{Actor, Context, Handler, Recipient};

use super::messages::{
    Delivered, Ending, Event, Flush, Judged, LateFault, Learned, Reproduced, StoreExchange, Upheld,
    guarded,
};
use crate::checks::{Fault, Finding, Judge, Reproduction};
use crate::exchange::Exchange;
use crate::run::Run;

/// Who hears from the Oracle.
pub struct OracleListeners {
    pub memory: Recipient<Learned>,
    pub planner: Recipient<Event>,
    pub judged: Recipient<Judged>,
    pub late_faults: Recipient<LateFault>,
    pub reproductions: Recipient<Reproduced>,
    pub recorder: Option<Recipient<StoreExchange>>,
}

pub struct Oracle {
    judge: Judge,
    listeners: OracleListeners,
}

impl Oracle {
    pub fn new(run: Arc<Run>, listeners: OracleListeners) -> Self {
        let judge = Judge::new(
            run.catalogue.clone(),
            run.api.clone(),
            run.settings.clone(),
            run.steering.clone(),
        );
        Self { judge, listeners }
    }

    fn judge(&mut self, delivered: Delivered) {
        let Delivered { credit, interaction, context, echoed_key } = delivered;
        let exchange = Arc::new(Exchange::new(interaction, context.history));
        // A check that breaks must not cost the request its place in the counts.
        let judged = guarded(&self.listeners.planner, "Oracle", || self.judge.judge(&exchange));
        let judgement = judged.unwrap_or_default();
        let faults = judgement.faults.clone();
        self.listeners.memory.do_send(Learned(exchange.clone()));
        if let Some(recorder) = &self.listeners.recorder {
            recorder.do_send(StoreExchange {
                exchange: exchange.clone(),
                has_fault: !faults.is_empty(),
            });
        }
        let in_first_pass = context.in_first_pass;
        self.listeners.judged.do_send(Judged {
            exchange: exchange.clone(),
            judgement,
            in_first_pass,
            echoed_key,
        });
        faults.iter().for_each(|fault| self.tell_steps(fault, &[], &exchange));
        credit.settle(Ending::Exchanged { exchange, faults });
    }

    fn uphold(&mut self, finding: Finding) {
        let Some(fault) = self.judge.uphold(&finding) else { return };
        let Finding { exchange, before, .. } = finding;
        let late = LateFault { exchange: exchange.clone(), fault: fault.clone() };
        self.listeners.late_faults.do_send(late);
        self.tell_steps(&fault, &before, &exchange);
    }

    /// Every cause has steps from the start, whether or not a script gets to try them.
    fn tell_steps(&self, fault: &Fault, before: &[Arc<Exchange>], exchange: &Exchange) {
        if fault.is_first {
            let mut reproduction = Reproduction::untried(fault.cause.clone(), before, exchange);
            // A rule objects only after a second trial.
            if self.judge.catalogue.rule(fault.cause.kind.code).is_some() {
                reproduction = reproduction.confirmed();
            }
            self.listeners.reproductions.do_send(Reproduced(reproduction));
        }
    }
}

impl Actor for Oracle {
    type Context = Context<Self>;
}

impl Handler<Delivered> for Oracle {
    type Result = ();
    fn handle(&mut self, delivered: Delivered, _: &mut Context<Self>) {
        guarded(&self.listeners.planner.clone(), "Oracle", || self.judge(delivered));
    }
}

impl Handler<Upheld> for Oracle {
    type Result = ();
    fn handle(&mut self, Upheld(finding): Upheld, _: &mut Context<Self>) {
        guarded(&self.listeners.planner.clone(), "Oracle", || self.uphold(finding));
    }
}

impl Handler<Flush> for Oracle {
    type Result = ();
    fn handle(&mut self, _: Flush, _: &mut Self::Context) {}
}
