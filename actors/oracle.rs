//! The Oracle: parses each reply once, judges it, and passes it on.

use std::sync::Arc;

use actix::{Actor, Addr, AsyncContext, Context, Handler, Recipient};

use super::memory::Memory;
use super::messages::{
    Delivered, Ending, Event, Flush, Judged, LateFault, Learned, Reproduced, StoreExchange, Taught,
    Trace, Traced, Upheld, guarded,
};
use crate::checks::{
    CONNECTION_DROPPED, Fault, Finding, Judge, Novelty, PLUGIN_OBJECTED, Reproduces, Reproduction,
    Severity, Sighting, Trigger, trigger_of,
};
use crate::exchange::History;
use crate::plugins::lessons::PluginLesson;
use crate::run::Run;

/// After so many replies the other actors get their turn. If all requests moved from one mailbox to
/// the next together, this thread and the Sender's would only take turns.
const BATCH: usize = 8;

/// Who hears from the Oracle.
pub struct OracleListeners {
    pub memory: Addr<Memory>,
    pub planner: Recipient<Event>,
    pub judged: Recipient<Judged>,
    pub late_faults: Recipient<LateFault>,
    pub reproductions: Recipient<Reproduced>,
    pub recorder: Option<Recipient<StoreExchange>>,
}

pub struct Oracle {
    judge: Judge,
    in_batch: usize,
    most_bytes_kept: usize,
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
        Self {
            judge,
            in_batch: 0,
            most_bytes_kept: run.settings.report.most_body_bytes_kept,
            listeners,
        }
    }

    fn judge(&mut self, delivered: Delivered, this: &Context<Self>) {
        let Delivered { credit, exchange, in_first_pass, echoed_key, objections } = delivered;
        // A check that breaks must not cost the request its place in the counts.
        let judged = guarded(&self.listeners.planner, "Oracle", || self.judge.judge(&exchange));
        let mut judgement = judged.unwrap_or_default();
        let objected =
            objections.iter().filter_map(|it| self.judge.fault(PLUGIN_OBJECTED, &exchange, it));
        judgement.faults.extend(objected);
        let faults = judgement.faults.clone();
        if let Some(recorder) = &self.listeners.recorder {
            recorder.do_send(StoreExchange {
                exchange: exchange.clone(),
                has_fault: !faults.is_empty(),
            });
        }
        self.listeners.judged.do_send(Judged {
            exchange: exchange.clone(),
            judgement,
            in_first_pass,
            echoed_key,
        });
        let memory = &self.listeners.memory;
        if faults.iter().any(Fault::is_worth_tracing) {
            let traced =
                Traced { credit, exchange: exchange.clone(), faults, history: History::default() };
            memory.do_send(Trace(traced, this.address().recipient()));
            memory.do_send(Learned(exchange));
        } else {
            memory.do_send(Learned(exchange.clone()));
            credit.settle(Ending::Exchanged { exchange, faults, sightings: Vec::new() });
        }
    }

    /// Every variant has steps from the start, whether or not a script gets to try them.
    fn trace(&self, Traced { credit, exchange, faults, history }: Traced) {
        let mut sightings = Vec::new();
        for fault in faults.iter().filter(|fault| fault.is_worth_tracing()).cloned() {
            let is_new = fault.is_first
                || fault.novelty <= Novelty::Variant
                    && fault.cause.kind.severity == Severity::Error;
            let sighting = Sighting {
                fault,
                exchange: exchange.lightened(self.most_bytes_kept),
                history: history.clone(),
            };
            if is_new {
                self.listeners
                    .reproductions
                    .do_send(Reproduced(Reproduction::untried(&sighting).into()));
            }
            sightings.push(Arc::new(sighting));
        }
        credit.settle(Ending::Exchanged { exchange, faults, sightings });
    }

    fn uphold(&mut self, finding: Finding) {
        let Some(fault) = self.judge.uphold(&finding) else { return };
        let Finding { kind, exchange, mut before, .. } = finding;
        self.listeners
            .late_faults
            .do_send(LateFault { exchange: exchange.clone(), fault: fault.clone() });
        let trigger_words = exchange.case().mutation.as_deref().map(trigger_of);
        let is_race = exchange.case().expects.as_ref().is_some_and(|it| it.claim.is_race());
        before.push(exchange);
        let mut steps = Reproduction { trigger_words, ..Reproduction::shown_by(&fault, &before) };
        // A rule objects only after a second trial, and all but one make their resources anew for it.
        if self.judge.catalogue.rule(kind).is_some() {
            steps = steps.confirmed();
        }
        if is_race {
            steps.reproduces = Reproduces::OnlyConcurrently;
        } else if kind == CONNECTION_DROPPED {
            steps.from_nothing = steps.steps.len() == 1;
            // The request was accepted before it was changed.
            steps.trigger =
                fault.variant.suspect.clone().map(|it| Trigger::new(vec![it], Vec::new()));
        }
        if fault.novelty <= Novelty::Variant {
            self.listeners.reproductions.do_send(Reproduced(steps.into()));
        }
    }
}

impl Actor for Oracle {
    type Context = Context<Self>;
}

impl Handler<Delivered> for Oracle {
    type Result = ();
    fn handle(&mut self, delivered: Delivered, this: &mut Context<Self>) {
        guarded(&self.listeners.planner.clone(), "Oracle", || self.judge(delivered, this));
        self.in_batch = (self.in_batch + 1) % BATCH;
        if self.in_batch == 0 {
            this.wait(actix::fut::wrap_future(tokio::task::yield_now()));
        }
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

impl Handler<Traced> for Oracle {
    type Result = ();
    fn handle(&mut self, traced: Traced, _: &mut Context<Self>) {
        guarded(&self.listeners.planner, "Oracle", || self.trace(traced));
    }
}

impl Handler<Taught> for Oracle {
    type Result = ();
    fn handle(&mut self, Taught(lesson): Taught, _: &mut Self::Context) {
        if let PluginLesson::Rule(rule) = lesson {
            self.judge.rules.add(rule);
        }
    }
}
