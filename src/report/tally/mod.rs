//! The counts of a run, from which every output is made. It needs no actor.
//!
//! [`Tally::count`] runs for every request, so it only adds to counters. Words are made for the few
//! exchanges that are written up.

mod assemble;
mod bug_key;
mod bugs;
mod families;
mod faults;
mod misses;
mod operation;
mod shadows;
mod suspects;
mod taught;
mod timeline;

pub use self::suspects::is_made_up;
use std::sync::Arc;

use indexmap::IndexSet;
use schemars::JsonSchema;
use serde::Serialize;

use self::faults::Faults;
use self::operation::OperationTally;
pub(super) use self::operation::mean;
use self::taught::TaughtTally;
use self::timeline::Slices;
use super::model::{BugRow, RequestsByKind, WriteUp};
use crate::auth::Redactor;
use crate::baseline::CAUSE_PREFIX;
use crate::checks::{Cause, Fault, Judgement, Reproduction, Severity};
use crate::document::OpId;
use crate::exchange::{Exchange, Id, Intent};
use crate::run::Run;
use crate::steering::Hint;

const MOST_NOTICES: usize = 200;
/// A late fault comes within a few steps of its exchange, so only the latest need remembering.
const FAULTY_REMEMBERED: usize = 1 << 16;

pub struct Tally {
    pub run: Arc<Run>,
    pub unused_hints: IndexSet<Hint>,
    pub redactor: Redactor,
    pub taught: TaughtTally,
    operations: Vec<OperationTally>,
    faults: Faults,
    slices: Slices,
    kinds: RequestsByKind,
    with_faults: u64,
    /// The exchanges counted in `with_faults`, each at its id modulo the length.
    faulty: Vec<Option<Id>>,
    echoed_keys: u64,
    notices: Vec<String>,
}

/// A cause, and the write-up of its first fault.
pub struct NewCause {
    pub cause: Arc<Cause>,
    /// The cause's own, masked.
    pub summary: String,
    pub finding: Arc<WriteUp>,
    /// It seems to be of a new bug, and not to come of the run's own load.
    pub is_news: bool,
}

/// Where a run stands.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
pub struct Glance {
    pub requests: u64,
    /// Operations that have answered 2xx.
    pub reached: usize,
    pub testable: usize,
    pub errors: u64,
    pub warnings: u64,
    pub causes: usize,
    /// An estimate, until the trials at the end of the run have told the bugs apart.
    #[serde(rename = "likelyBugs")]
    pub likely_bugs: usize,
}

impl Tally {
    pub fn new(run: Arc<Run>) -> Self {
        Self {
            operations: run
                .api
                .operations
                .iter()
                .map(|one| OperationTally::new(&run, one))
                .collect(),
            redactor: Redactor::new(&run.api, &run.steering, &run.credentials),
            unused_hints: run.steering.hints().cloned().collect(),
            taught: TaughtTally::new(&run),
            faults: Faults::default(),
            slices: Slices::new(run.budget, run.settings.report.timeline_intervals),
            kinds: RequestsByKind::default(),
            with_faults: 0,
            faulty: vec![None; FAULTY_REMEMBERED],
            echoed_keys: 0,
            notices: Vec::new(),
            run,
        }
    }

    /// The run has signed in, so its login has answered 2xx, which no made-up password would.
    pub fn note_sign_in(&mut self) {
        let login = self.run.credentials.login_operation(&self.run.api);
        if let Some(op) = login.filter(|op| self.run.eligibility[op.0].is_sent_to()) {
            self.note_reached(op);
        }
    }

    /// A stored run has no sign-ins, but its report says what they reached.
    pub fn note_reached(&mut self, op: OpId) {
        self.operations[op.0].first_success.get_or_insert_default();
    }

    /// Counts one request. Gives the causes that are new with it.
    pub fn count(
        &mut self,
        exchange: &Exchange,
        judgement: &Judgement,
        in_first_pass: bool,
    ) -> Vec<NewCause> {
        self.redactor.note(exchange);
        let sent = self.run.clock.since_start(exchange.interaction.sent_at);
        self.slices.count(sent, exchange.status());
        let operation = &mut self.operations[exchange.op().0];
        operation.count(&self.run, &self.redactor, exchange, sent);
        if in_first_pass {
            operation.in_first_pass.count(exchange.status());
        }
        judgement.not_checked.iter().for_each(|one| operation.count_not_checked(one));
        for (rule, outcome) in &judgement.rules {
            self.taught.count(rule, outcome, exchange, &self.redactor);
        }
        self.count_kind(exchange);
        judgement.faults.iter().filter_map(|fault| self.count_fault(exchange, fault)).collect()
    }

    /// Counts one more fault in an exchange. Gives its cause if that is new.
    pub fn count_fault(&mut self, exchange: &Exchange, fault: &Fault) -> Option<NewCause> {
        let id = exchange.id();
        let remembered = &mut self.faulty[id.0 as usize % FAULTY_REMEMBERED];
        self.with_faults += u64::from(remembered.replace(id) != Some(id));
        self.faults.count(&self.run, &self.redactor, fault, exchange)
    }

    pub fn count_not_checked(
        &mut self,
        op: crate::document::OpId,
        gap: &crate::checks::NotChecked,
    ) {
        self.operations[op.0].count_not_checked(gap);
    }

    pub fn count_echoed_key(&mut self) {
        self.echoed_keys += 1;
    }

    /// Replaces what is known of how to bring a cause back.
    pub fn reproduced(&mut self, reproduction: Reproduction) {
        self.faults.reproduced(&self.run, &self.redactor, reproduction);
    }

    /// Takes what an earlier run's trials told of its bugs, for the causes that are found again.
    pub fn carry_over(&mut self, earlier: &[BugRow]) {
        let took_trials = |bug: &&BugRow| bug.is_error() || bug.circumstance.is_some();
        let bugs = earlier.iter().filter(took_trials).filter(|it| !it.id.starts_with(CAUSE_PREFIX));
        self.faults.carried = bugs.cloned().collect();
    }

    /// Keeps a notice. False if it repeats the one before, or there have been too many.
    pub fn notice(&mut self, text: &str) -> bool {
        let is_kept = self.notices.len() < MOST_NOTICES
            && self.notices.last().is_none_or(|last| last != text);
        self.notices.extend(is_kept.then(|| text.to_owned()));
        is_kept
    }

    pub fn glance(&self) -> Glance {
        let faults = |severity| {
            let causes = self.faults.counts().filter(|(_, own, _)| *own == severity);
            causes.map(|(.., count)| count).sum()
        };
        Glance {
            requests: self.operations.iter().map(|one| one.by_class.total()).sum(),
            reached: (self.run.api.operations.iter().zip(&self.operations))
                .filter(|(it, one)| one.first_success.is_some() && self.run.is_in_focus(it.id))
                .count(),
            testable: self.run.testable(),
            errors: faults(Severity::Error),
            warnings: faults(Severity::Warning),
            causes: self.faults.counts().count(),
            likely_bugs: self.faults.likely_bugs,
        }
    }

    fn count_kind(&mut self, exchange: &Exchange) {
        let kinds = &mut self.kinds;
        let Some(sequence) = &exchange.case().sequence else {
            *match exchange.case().intent {
                Intent::Acceptable | Intent::Unknown => &mut kinds.meant_to_work,
                Intent::Pushing => &mut kinds.pushing,
                Intent::RefusalExpected => &mut kinds.mutations,
            } += 1;
            return;
        };
        match kinds.series_steps.iter_mut().find(|(shape, _)| **shape == sequence.shape) {
            Some((_, steps)) => *steps += 1,
            None => drop(kinds.series_steps.insert(sequence.shape.to_string(), 1)),
        }
        if sequence.step == 1 {
            kinds.series_begun += 1;
            kinds.creations_refused += u64::from(!exchange.succeeded());
        }
    }
}
