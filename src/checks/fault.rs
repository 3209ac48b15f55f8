//! What the checks find.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{FaultKind, Subject};
use crate::document::{Api, OpId};
use crate::exchange::Exchange;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "camelCase")]
pub enum Severity {
    Error,
    Warning,
}

/// What many faults have in common: an operation, a kind and a message without what varies.
#[derive(Debug)]
pub struct Cause {
    /// Counts from 0, in the order found.
    pub number: usize,
    /// The same in every run, whatever its seed.
    pub id: String,
    pub op: OpId,
    pub kind: &'static FaultKind,
    /// Says nothing of the operation, so that one message shared by many can be folded.
    pub summary: String,
}

/// One check's objection to one exchange.
#[derive(Clone, Debug)]
pub struct Fault {
    pub cause: Arc<Cause>,
    /// It is the first fault with this cause.
    pub is_first: bool,
    pub(super) account: Account,
}

/// Where a fault's description comes from.
#[derive(Clone, Debug)]
pub(super) enum Account {
    OfTheCause,
    OnDemand(fn(&Subject) -> Description),
    Told(Arc<Description>),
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
        Self { cause, is_first, account: Account::OfTheCause }
    }

    /// Puts it in words. That costs, so it is done only for the faults that are written up.
    pub fn describe(&self, api: &Api, exchange: &Exchange) -> Description {
        match &self.account {
            Account::OfTheCause => Description::of(&self.cause.summary),
            Account::OnDemand(describe) => describe(&Subject::new(api, exchange)),
            Account::Told(description) => Description::clone(description),
        }
    }
}

/// A check that could not judge a reply. It is counted, so that silence is never read as a pass.
#[derive(Clone, Copy, Debug)]
pub struct NotChecked {
    pub kind: &'static FaultKind,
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
}

/// What a script, or the Planner, found wrong over several exchanges.
#[derive(Debug)]
pub struct Objection {
    pub kind: &'static FaultKind,
    /// The exchange that is to blame.
    pub exchange: Arc<Exchange>,
    /// The other exchanges that it takes to see it, oldest first.
    pub before: Vec<Arc<Exchange>>,
    /// The summary names the cause, so whatever varies belongs in the details.
    pub description: Description,
}
