//! What the checks find.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::document::{Api, OpId};
use crate::exchange::{Exchange, Interaction};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "camelCase")]
pub enum Severity {
    Error,
    Warning,
}

/// An entry of the fault catalogue.
#[derive(Debug)]
pub struct FaultKind {
    pub code: u16,
    pub id: &'static str,
    pub descriptive_name: &'static str,
    pub test_case_label: &'static str,
    pub severity: Severity,
    pub title: &'static str,
    pub advice: &'static str,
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
}

#[derive(Clone, Debug, Default)]
pub struct Description {
    pub summary: String,
    pub details: Vec<String>,
}

impl Fault {
    /// Puts it in words. That costs, so it is done only for the faults that are written up.
    pub fn describe(&self, _api: &Api, _exchange: &Exchange) -> Description {
        Description { summary: self.cause.summary.clone(), details: Vec::new() }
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

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Reproduces {
    Alone,
    AfterSteps,
    OnlyConcurrently,
    Sometimes,
    NotAgain,
    #[default]
    NotTried,
}

/// How to bring a cause back. A later one for the same cause replaces the earlier.
#[derive(Clone, Debug)]
pub struct Reproduction {
    pub cause: Arc<Cause>,
    pub reproduces: Reproduces,
    /// The last is the one that fails. A step's derived values name earlier steps.
    pub steps: Vec<ReproductionStep>,
    /// The place and value that set it off, in words.
    pub trigger: Option<String>,
}

#[derive(Clone, Debug)]
pub struct ReproductionStep {
    pub test_case: Arc<crate::exchange::TestCase>,
    /// Absent for a step known only by its recipe.
    pub interaction: Option<Interaction>,
}

/// What a script, or the Planner, found wrong over several exchanges.
#[derive(Debug)]
pub struct Objection {
    pub kind: &'static FaultKind,
    /// The exchange that shows it.
    pub exchange: Arc<Exchange>,
    /// The exchanges that led up to it, oldest first.
    pub before: Vec<Arc<Exchange>>,
    pub description: Description,
}
