//! Faults: counted, written up, and gathered into causes.

use std::cmp::Reverse;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Length, Moment};
use crate::baseline::BaselineEntry;
use crate::checks::{FaultKind, Promise, Reproduces, Severity};
use crate::exchange::{Interaction, Outcome, Request, TestCase};
use crate::steering::rules::BrokenRule;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Category {
    pub code: u16,
    pub id: String,
    pub descriptive_name: String,
    pub test_case_label: String,
    pub label: String,
    pub severity: Severity,
    pub title: String,
}

impl From<&FaultKind> for Category {
    fn from(kind: &FaultKind) -> Self {
        let KindName { code, id, label, severity, title } = kind.into();
        let descriptive_name = kind.descriptive_name.to_owned();
        let test_case_label = kind.test_case_label.to_owned();
        Self { code, id, descriptive_name, test_case_label, label, severity, title }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct KindName {
    pub code: u16,
    pub id: String,
    pub label: String,
    pub severity: Severity,
    pub title: String,
}

impl From<&FaultKind> for KindName {
    fn from(kind: &FaultKind) -> Self {
        Self {
            code: kind.code,
            id: kind.id.to_owned(),
            label: format!("F{}:{}", kind.code, kind.descriptive_name),
            severity: kind.severity,
            title: kind.title.to_owned(),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FaultsOfKind {
    #[serde(flatten)]
    pub category: Category,
    pub advice: String,
    pub count: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FaultsOfStatus {
    #[serde(flatten)]
    pub kind: KindName,
    pub status_class: String,
    pub count: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FaultsOfOperation {
    pub operation: String,
    #[serde(flatten)]
    pub kind: KindName,
    pub count: u64,
    pub written_in_full: u64,
    pub counted_only: u64,
    pub first_seen_at: Moment,
    pub last_seen_at: Moment,
}

/// One fault, written up.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Finding")]
pub struct WriteUp {
    pub category: Category,
    pub operation: String,
    pub summary: String,
    pub details: Vec<String>,
    pub curl: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    pub status_class: String,
    pub interaction: Interaction,
    /// The id of its cause.
    pub cause: String,
}

/// The faults of one operation, kind and message.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CauseRow {
    /// The same in every run, whatever its seed.
    pub id: String,
    pub operation: String,
    pub code: u16,
    pub severity: Severity,
    pub summary: String,
    pub count: u64,
    pub reproduces: Reproduces,
    /// As for a bug. Absent in a report from before there were bugs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from_nothing: Option<bool>,
    /// The requests that bring it back. The last one fails.
    pub steps: Arc<Vec<StepRow>>,
    pub title: String,
    /// What its first fault looked like.
    pub details: Vec<String>,
    /// The place and value that set it off.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trigger: Option<String>,
    /// What the document says of the reply that broke it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub promise: Option<Promise>,
    /// All its bugs are in the baseline, and do not fail the run.
    pub known: bool,
    pub first_seen_at: Moment,
    /// The team's rule that it breaks.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub broken_rule: Option<BrokenRule>,
}

impl CauseRow {
    /// New before known, errors before warnings, then the surest, by kind, and the commonest.
    pub fn rank(&self) -> impl Ord + use<> {
        let is_doubtful = self.reproduces == Reproduces::NotAgain;
        (self.known, self.severity, is_doubtful, self.code, Reverse(self.count))
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

/// A request. One that is known only as the way a resource was made has no reply.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StepRow {
    /// Whole, so that it can be sent again. Its derived values name earlier steps by their `id`.
    pub test_case: Arc<TestCase>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub request: Option<Request>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub curl: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outcome: Option<Outcome>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sent_at: Option<Moment>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub elapsed: Option<Length>,
    /// A made-up text that fits where the step has a masked secret, if a usual password does not.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stand_in: Option<String>,
}

impl StepRow {
    /// With no more than a replay needs.
    pub fn bare(&self) -> Self {
        Self { request: None, curl: None, outcome: None, ..self.clone() }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct NotCheckedRow {
    pub code: u16,
    pub id: String,
    pub label: String,
    pub what: String,
    pub reason: String,
    pub why: String,
    pub replies: u64,
    pub operations: Vec<RepliesOfOperation>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RepliesOfOperation {
    pub operation: String,
    pub replies: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BaselineRow {
    pub file: String,
    /// Its entries that this run did not meet.
    pub not_seen: Vec<BaselineEntry>,
}
