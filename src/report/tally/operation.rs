//! The counts of one operation.

use std::time::Duration;

use super::misses::Misses;
use crate::auth::Redactor;
use crate::checks::NotChecked;
use crate::document::{Operation, Status};
use crate::exchange::{Exchange, Place};
use crate::report::model::*;
use crate::run::Run;
use crate::safety::Eligibility;

#[derive(Default)]
pub struct OperationTally {
    pub by_class: ByClass,
    pub in_first_pass: ByClass,
    /// Ascending.
    pub statuses: Vec<StatusCount>,
    pub not_checked: Vec<(NotChecked, u64)>,
    pub time: Duration,
    pub first_success: Option<Duration>,
    longest: Duration,
    parameters: Vec<ParameterUse>,
    misses: Misses,
}

impl OperationTally {
    pub fn new(run: &Run, operation: &Operation) -> Self {
        let generated = operation.parameters.iter().filter(|one| {
            !run.credentials.fills(operation.id, &Place::parameter(one.location, &one.name))
        });
        let unused = generated.map(|one| ParameterUse {
            name: one.name.clone(),
            location: one.location,
            sent: false,
            accepted: false,
        });
        Self { parameters: unused.collect(), ..Self::default() }
    }

    /// `sent` counts from the run's start.
    pub fn count(&mut self, run: &Run, redactor: &Redactor, exchange: &Exchange, sent: Duration) {
        let (elapsed, succeeded) = (exchange.interaction.elapsed, exchange.succeeded());
        self.by_class.count(exchange.status());
        self.time += elapsed;
        self.longest = self.longest.max(elapsed);
        if let Some(status) = exchange.status() {
            match self.statuses.binary_search_by_key(&status, |one| one.status) {
                Ok(at) => self.statuses[at].count += 1,
                Err(at) => self.statuses.insert(at, StatusCount { status, count: 1 }),
            }
        }
        let has_news = |one: &&mut ParameterUse| if succeeded { !one.accepted } else { !one.sent };
        for declared in self.parameters.iter_mut().filter(has_news) {
            let mut sent = exchange.case().parameters.iter();
            if sent.any(|one| one.location == declared.location && one.name == declared.name) {
                (declared.sent, declared.accepted) = (true, succeeded);
            }
        }
        if !succeeded {
            self.misses.count(run, redactor, exchange, self.first_success.is_some());
        } else if self.first_success.is_none() {
            self.first_success = Some(sent + elapsed);
            self.misses.forget_samples();
        }
    }

    pub fn count_not_checked(&mut self, new: &NotChecked) {
        let same =
            |known: &NotChecked| known.kind.code == new.kind.code && known.reason == new.reason;
        match self.not_checked.iter_mut().find(|(known, _)| same(known)) {
            Some((_, count)) => *count += 1,
            None => self.not_checked.push((new.clone(), 1)),
        }
    }

    /// `prerequisite` is the operation that failed to make what this one needs.
    pub fn row(
        &self,
        run: &Run,
        operation: &Operation,
        prerequisite: Option<&str>,
    ) -> OperationRow {
        let requests = self.by_class.total();
        let (state, reason) = match &run.eligibility[operation.id.0] {
            _ if !run.is_in_focus(operation.id) => (State::OutOfFocus, None),
            _ if requests > 0 => (State::Tested, None),
            Eligibility::Testable | Eligibility::Last => (State::NotReached, None),
            Eligibility::Untestable(reason) => (State::CouldNotBeTested, Some(reason.clone())),
            Eligibility::LeftAlone => (State::LeftAloneByThePlan, None),
            Eligibility::HeldBack(reason) => (State::LeftAloneByThePlan, Some(reason.clone())),
        };
        let reached = self.first_success.is_some();
        // A write that is out of focus was only sent because a tested operation needs it.
        let is_needed = requests > 0 && !operation.method.is_safe();
        let is_missed =
            !reached && (is_needed || matches!(state, State::Tested | State::NotReached));
        let (refusals, other_refusals) = self.misses.refusals();
        OperationRow {
            operation: operation.name.to_string(),
            method: Some(operation.method),
            path: Some(operation.path.clone()),
            summary: operation.summary.clone(),
            state,
            reason,
            allow: None,
            vetoes: Vec::new(),
            requests,
            replies: ClassCounts { by_class: self.by_class },
            reached,
            first_2xx_after: self.first_success.map(Length),
            why_not_reached: is_missed.then(|| self.misses.why(&run.api, operation, prerequisite)),
            refusals,
            other_refusals,
            statuses: self.statuses.clone(),
            declared_statuses: self.declared_statuses(operation),
            parameters: self.parameters.clone(),
            mean_response_time: mean(self.time, requests),
            longest_response_time: Length(self.longest),
            line: None,
            api: None,
        }
    }

    fn declared_statuses(&self, operation: &Operation) -> Vec<DeclaredStatus> {
        let declared = operation.replies.iter().map(|reply| {
            let under_it = self.statuses.iter().filter(|one| {
                operation.reply_for(one.status).is_some_and(|found| found.status == reply.status)
            });
            let status = match reply.status {
                Status::Exact(status) => status.to_string(),
                Status::Range(class) => format!("{class}XX"),
                Status::Default => "default".to_owned(),
            };
            DeclaredStatus { status, replies: under_it.map(|one| one.count).sum() }
        });
        declared.collect()
    }
}

pub fn mean(time: Duration, count: u64) -> Length {
    Length(Duration::from_micros(time.as_micros() as u64 / count.max(1)))
}
