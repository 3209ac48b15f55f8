//! What a run amounts to.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::model::{Report, State};
use crate::schedule::Stop;

/// The first that applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Verdict {
    Unfinished,
    Stopped,
    Incomplete,
    ToolFailed,
    Unauthorized,
    NothingInFocus,
    NothingTested,
    NothingAnswered,
    ErrorsFound,
    NothingReached,
    FailedOnWarnings,
    ReachTooLow,
    NotAllChecked,
    OnlyKnownErrors,
    NoErrorsFound,
}

impl Verdict {
    pub fn meaning(self) -> &'static str {
        match self {
            Self::Unfinished => "The run was still going when this was written",
            Self::Stopped => "Stopped by a signal; the results are partial",
            Self::Incomplete => "Incomplete: a run or a shard is missing, or did not do its part",
            Self::NothingInFocus => "No operation is in focus, so there was nothing to test",
            Self::ToolFailed => "restest or a plugin failed, so the results are incomplete",
            Self::Unauthorized => "The API wants a credential that the run does not have",
            Self::NothingTested => "Nothing was tested: no request went out",
            Self::NothingAnswered => "Nothing was tested: no request was answered",
            Self::ErrorsFound => "Errors found",
            Self::NothingReached => "Next to nothing was tested: the API turned the requests away",
            Self::FailedOnWarnings => "Warnings found, and checks.failOnWarnings is on",
            Self::ReachTooLow => "Fewer operations answered 2xx than --min-reach asks for",
            Self::NotAllChecked => "One of the project's rules or workflows was not checked",
            Self::OnlyKnownErrors => "No new errors: all are in the baseline",
            Self::NoErrorsFound => "No errors found",
        }
    }

    /// Whether the run did its work, whatever it found.
    pub fn is_whole(self) -> bool {
        self.is_a_pass()
            || matches!(
                self,
                Self::ErrorsFound
                    | Self::NotAllChecked
                    | Self::FailedOnWarnings
                    | Self::ReachTooLow
            )
    }

    pub fn is_a_pass(self) -> bool {
        matches!(self, Self::OnlyKnownErrors | Self::NoErrorsFound | Self::NothingInFocus)
    }
}

impl Report {
    /// Sets the verdict and the exit code from the rest of the report.
    pub(super) fn conclude(&mut self, stop: Option<&Stop>) {
        use Verdict::*;
        let replies = &self.replies.by_class;
        let failing = || self.bugs.iter().filter(|bug| self.is_failed_by(bug));
        let reach = &self.reach;
        let too_low = |least: f64| (reach.reached as f64) * 100.0 < least * reach.testable as f64;
        let (verdict, code) = match stop {
            None => (Unfinished, None),
            Some(Stop::Signal(number)) => (Stopped, Some(128 + number)),
            _ if self.merged.as_ref().is_some_and(|it| !it.gaps.is_empty()) => {
                (Incomplete, Some(3))
            }
            Some(stop) if *stop == Stop::Broken || !self.tool_failures.is_empty() => {
                (ToolFailed, Some(4))
            }
            Some(Stop::FirstPassRefused | Stop::Unauthorized(_)) => (Unauthorized, Some(5)),
            _ if self.run.focus.is_some() && reach.testable == 0 => (NothingInFocus, Some(0)),
            _ if replies.total() == 0 => (NothingTested, Some(3)),
            _ if replies.total() == replies.like(None) => (NothingAnswered, Some(3)),
            _ if failing().any(|bug| bug.is_error()) => (ErrorsFound, Some(1)),
            _ if reach.reached == 0 || self.is_locked_out() => (NothingReached, Some(3)),
            _ if failing().next().is_some() => (FailedOnWarnings, Some(1)),
            _ if reach.least_percent.is_some_and(too_low) => (ReachTooLow, Some(1)),
            _ if !self.unchecked().is_empty() => (NotAllChecked, Some(3)),
            _ if self.totals.errors > 0 => (OnlyKnownErrors, Some(0)),
            _ => (NoErrorsFound, Some(0)),
        };
        self.set_verdict(verdict, code);
    }

    fn set_verdict(&mut self, verdict: Verdict, exit_code: Option<u8>) {
        (self.verdict, self.exit_code) = (verdict, exit_code);
        self.conclusion = verdict.meaning().to_owned();
    }

    /// Records a failure of the tool that came after the verdict, such as a file not written.
    pub fn fail(&mut self, failure: String) {
        self.tool_failures.push(failure);
        if !matches!(self.verdict, Verdict::Stopped | Verdict::Unfinished) {
            self.set_verdict(Verdict::ToolFailed, Some(4));
        }
    }

    /// The rules and workflows that the run cannot vouch for, a line each.
    pub fn unchecked(&self) -> Vec<String> {
        let rules = self
            .rules
            .iter()
            .filter_map(|it| Some(format!("the rule \"{}\" {}", it.rule.name, it.gap()?)));
        let workflows = self.workflows.iter().filter_map(|it| {
            Some(format!("the workflow \"{}\" did not finish: {}", it.id, it.reason.as_ref()?))
        });
        rules.chain(workflows).collect()
    }

    /// Whether nine in ten operations answered only 401 or 403.
    fn is_locked_out(&self) -> bool {
        let tested = self.operations.iter().filter(|row| row.state == State::Tested);
        let locked = tested.clone().filter(|row| row.is_locked_out());
        locked.count() * 10 >= tested.count() * 9
    }
}
