//! Putting a claim together from the exchanges of a trial.

use std::sync::Arc;

use super::check_run::CheckRun;
use crate::checks::rules::RuleResult;
use crate::checks::{FaultCode, expected};
use crate::exchange::{Claim, Exchange, Expectation};

#[must_use]
pub struct Expecting<'c> {
    check: &'c mut CheckRun,
    kind: FaultCode,
    summary: String,
    claim: Claim,
    setup: Vec<Arc<Exchange>>,
    given: Vec<Arc<Exchange>>,
    blamed: Option<Arc<Exchange>>,
}

impl<'c> Expecting<'c> {
    pub fn new(check: &'c mut CheckRun, kind: FaultCode, summary: String, claim: Claim) -> Self {
        let (setup, given, blamed) = Default::default();
        Self { check, kind, summary, claim, setup, given, blamed }
    }

    /// Steps that it takes, though nothing is read from them.
    pub fn after<'e>(mut self, steps: impl IntoIterator<Item = &'e Arc<Exchange>>) -> Self {
        self.setup.extend(steps.into_iter().cloned());
        self
    }

    pub fn given<'e>(mut self, steps: impl IntoIterator<Item = &'e Arc<Exchange>>) -> Self {
        self.given.extend(steps.into_iter().cloned());
        self
    }

    /// Otherwise the last that is seen.
    pub fn blaming(self, step: &Arc<Exchange>) -> Self {
        Self { blamed: Some(step.clone()), ..self }
    }

    /// Whether it holds. `None` if the exchanges do not tell.
    pub fn of<'e>(self, seen: impl IntoIterator<Item = &'e Arc<Exchange>>) -> Option<bool> {
        let Self { check, kind, summary, claim, setup, given, blamed } = self;
        let seen: Vec<_> = seen.into_iter().cloned().collect();
        let evidence = expected::evidence(&claim, &given, &seen);
        tracing::trace!(
            trial = check.seed as u16,
            summary,
            objections = evidence.as_ref().map(Vec::len)
        );
        let evidence = evidence?;
        check.note_judged();
        if evidence.is_empty() {
            return Some(true);
        }
        let ids = |steps: &[Arc<Exchange>]| steps.iter().map(|step| step.id()).collect();
        let expectation =
            Expectation { summary: summary.clone(), given: ids(&given), seen: ids(&seen), claim };
        let blamed = blamed.as_ref().or(seen.last())?.expecting(expectation);
        let shown = [setup, given, seen].concat();
        check.suspect(RuleResult::of(&blamed, &summary, evidence)?.finding(kind, &shown)?);
        Some(false)
    }
}
