//! What became of each operation.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{ClassCounts, Length, StatusCount, StepRow, VetoRow};
use crate::document::{Location, Method};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OperationRow {
    pub operation: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub method: Option<Method>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
    pub state: State,
    /// Why it could not be tested, or was held back.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The option that sends it although it is held back.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub allow: Option<String>,
    /// Its requests that could have changed existing data, by reason, commonest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub vetoes: Vec<VetoRow>,
    pub requests: u64,
    pub replies: ClassCounts,
    /// It answered 2xx.
    pub reached: bool,
    /// From the start of the run to its first 2xx.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first_2xx_after: Option<Length>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub why_not_reached: Option<WhyNotReached>,
    /// The 4xx replies to requests meant to work, by message, commonest first.
    pub refusals: Vec<Refusal>,
    /// Such replies that are in no group, because there were too many to read.
    pub other_refusals: u64,
    pub statuses: Vec<StatusCount>,
    pub declared_statuses: Vec<DeclaredStatus>,
    pub parameters: Vec<ParameterUse>,
    pub mean_response_time: Length,
    pub longest_response_time: Length,
    /// Its line in the document.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    /// In a merged run with several APIs, its index in `merged.apis`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub api: Option<usize>,
}

impl OperationRow {
    /// Whether it answered only 401 or 403.
    pub fn is_locked_out(&self) -> bool {
        !self.statuses.is_empty() && self.statuses.iter().all(|one| matches!(one.status, 401 | 403))
    }

    /// Why it was held back, or why the gate may have kept it from a 2xx.
    pub fn why_held_back(&self) -> Option<&str> {
        let stated = self.reason.as_deref().filter(|_| self.state == State::LeftAloneByThePlan);
        // One that mostly went with real keys was refused for a reason of the API's.
        let vetoed: u64 = self.vetoes.iter().map(|veto| veto.count + veto.averted).sum();
        let is_to_blame = !self.reached && vetoed * 2 >= self.requests;
        stated.or(self.vetoes.first().filter(|_| is_to_blame).map(|veto| &*veto.why))
    }

    /// `METHOD /path`, or the name of an operation that could not be read.
    pub fn route(&self) -> String {
        match (self.method, &self.path) {
            (Some(method), Some(path)) => format!("{} {path}", method.as_str()),
            _ => self.operation.clone(),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum State {
    Tested,
    /// Testable, but it got no request.
    NotReached,
    #[default]
    CouldNotBeTested,
    LeftAloneByThePlan,
    /// It got requests, if any, only to set other operations up.
    OutOfFocus,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SkippedOperation {
    pub operation: String,
    pub reason: String,
}

impl SkippedOperation {
    pub fn among(rows: &[OperationRow]) -> Vec<Self> {
        let untestable = rows.iter().filter(|row| row.state == State::CouldNotBeTested);
        let skipped = untestable.map(|row| Self {
            operation: row.operation.clone(),
            reason: row.reason.clone().unwrap_or_default(),
        });
        skipped.collect()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WhyNotReached {
    pub reason: Obstacle,
    /// The operation that failed to make what this one needs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prerequisite: Option<String>,
    /// What the server said most often.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// The inputs most likely to blame.
    pub suspects: Vec<Suspect>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sample: Option<Arc<StepRow>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Obstacle {
    PrerequisiteFailed,
    /// 404 or 410, and no operation is known to have failed to make the resource.
    NotFound,
    RefusedValues,
    NotAuthorised,
    RateLimited,
    ServerError,
    /// 405, 406, 415 or 501: the server does not take what the document describes.
    NotSupported,
    Redirected,
    NoReply,
    NothingSent,
}

impl Obstacle {
    /// What a reply other than 2xx suggests.
    pub fn of(status: Option<u16>) -> Self {
        match status {
            None => Self::NoReply,
            Some(..=399) => Self::Redirected,
            Some(401 | 403 | 407) => Self::NotAuthorised,
            Some(404 | 410) => Self::NotFound,
            Some(405 | 406 | 415 | 501) => Self::NotSupported,
            Some(429) => Self::RateLimited,
            Some(500..) => Self::ServerError,
            Some(_) => Self::RefusedValues,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Suspect {
    /// In the notation of dictionaries.
    pub place: String,
    /// What the sample sent there, if anything.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub value: Option<Value>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Refusal {
    pub status: u16,
    pub message: String,
    pub count: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DeclaredStatus {
    /// Such as `200`, `4XX` or `default`.
    pub status: String,
    pub replies: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ParameterUse {
    pub name: Arc<str>,
    #[serde(rename = "in")]
    pub location: Location,
    pub sent: bool,
    /// It was in a request that was answered 2xx.
    pub accepted: bool,
}
