//! What the checks find.

use std::sync::Arc;

use super::{FaultCode, FaultKind, Novelty, ReplyCheck, Root, Severity, Subject, Variant};
use crate::document::{Api, OpId};
use crate::exchange::Exchange;
use crate::steering::rules::{BrokenRule, CelRule, RuleBook, RuleOutcome};
use crate::text::shortened;

/// What many faults have in common: an operation, a kind and a message without what varies.
#[derive(Debug)]
pub struct Cause {
    /// Counts from 0, in the order found.
    pub number: usize,
    /// The same in every run, whatever its seed.
    pub id: String,
    pub op: OpId,
    pub kind: Arc<FaultKind>,
    /// Says nothing of the operation, so that one message shared by many can be folded.
    pub summary: String,
    pub root: Root,
    /// It is what an API does when it has too much to do.
    pub may_be_load: bool,
    pub broken_rule: Option<BrokenRule>,
}

impl Cause {
    /// Whether the two differ at most in what their messages echo.
    pub fn is_like(&self, other: &Self) -> bool {
        self.number == other.number
            || self.kind.is_server_error()
                && (self.op, self.kind.code, &self.root) == (other.op, other.kind.code, &other.root)
    }
}

/// What one check found wrong with one exchange.
#[derive(Clone, Debug)]
pub struct Fault {
    pub cause: Arc<Cause>,
    /// It is the first fault with this cause.
    pub is_first: bool,
    pub variant: Arc<Variant>,
    pub novelty: Novelty,
    pub(super) source: DescriptionSource,
}

/// Where a fault's description comes from.
#[derive(Clone, Debug)]
pub(super) enum DescriptionSource {
    OfTheCause,
    OnDemand(Arc<dyn ReplyCheck>),
    Told(Arc<Description>),
    Rule(Arc<CelRule>),
}

#[derive(Clone, Debug, Default)]
pub struct Description {
    pub summary: String,
    pub details: Vec<String>,
}

impl Description {
    pub fn of(summary: impl Into<String>) -> Self {
        Self { summary: summary.into(), details: Vec::new() }
    }
}

impl Fault {
    /// A fault of which there is no more to say than its cause does.
    pub fn new(cause: Arc<Cause>, is_first: bool) -> Self {
        let variant = Arc::new(Variant { number: cause.number, suspect: None, had_company: false });
        let novelty = if is_first { Novelty::Bug } else { Novelty::Repeat };
        Self { cause, is_first, variant, novelty, source: DescriptionSource::OfTheCause }
    }

    /// Whether it may be tried again, which takes its history.
    pub fn is_worth_tracing(&self) -> bool {
        let least = if self.cause.kind.severity == Severity::Error {
            Novelty::Sample
        } else {
            Novelty::Variant
        };
        self.novelty <= least
    }

    /// Puts it in words. That costs, so it is done only for the faults that are written up.
    pub fn describe(&self, api: &Api, exchange: &Exchange) -> Description {
        let told = match &self.source {
            DescriptionSource::OfTheCause => None,
            DescriptionSource::OnDemand(check) => check.describe(&Subject::new(api, exchange)),
            DescriptionSource::Told(description) => Some(Description::clone(description)),
            DescriptionSource::Rule(rule) => {
                let expected = shortened(&format!("Expected {}", rule.text.expect));
                let details = [vec![expected], RuleBook::evidence(rule, api, exchange)].concat();
                Some(Description { summary: self.cause.summary.clone(), details })
            }
        };
        told.unwrap_or_else(|| Description::of(&self.cause.summary))
    }
}

/// A check that could not judge a reply. It is counted, so that silence is never read as a pass.
#[derive(Clone, Debug)]
pub struct NotChecked {
    pub kind: Arc<FaultKind>,
    /// What was not checked, such as `the shape`.
    pub what: &'static str,
    /// The reason as one word, such as `notJson`.
    pub reason: &'static str,
    pub why: &'static str,
}

#[derive(Debug, Default)]
pub struct Judgement {
    pub faults: Vec<Fault>,
    pub not_checked: Vec<NotChecked>,
    /// The team's rules that applied.
    pub rules: Vec<(Arc<CelRule>, RuleOutcome)>,
}

/// What a script, or the Planner, found wrong over several exchanges.
#[derive(Debug)]
pub struct Finding {
    pub kind: FaultCode,
    /// The exchange that is to blame.
    pub exchange: Arc<Exchange>,
    /// The other exchanges that it takes to see it, oldest first.
    pub before: Vec<Arc<Exchange>>,
    /// The summary names the cause, so whatever varies belongs in the details.
    pub description: Description,
}
