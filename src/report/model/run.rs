//! How the run was set up, and how it went.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ClassCounts, Length, Moment};
use crate::auth::KeyHeld;
use crate::focus::FocusRow;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Versioned {
    pub name: String,
    pub version: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ApiRow {
    pub title: String,
    pub base_url: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RunRow {
    pub plan: Option<String>,
    pub settings_file: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub project_file: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub profile: Option<String>,
    pub stored: bool,
    /// The document's absolute path, or its URL.
    pub document: String,
    /// As text, since many readers of JSON round a 64-bit number.
    pub seed: String,
    /// The `--out` folder, as typed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub out: Option<String>,
    /// Absent if the budget went to all operations.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub focus: Option<FocusRow>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Unauthorized {
    pub at: Moment,
    pub lap_requests: u64,
    pub keys_held: Vec<KeyHeld>,
    /// An auth file for the document's login.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub auth_file: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ToldToWait {
    pub idle: Length,
    pub whole_api: WholeApiWaits,
    pub operations: Vec<OperationWaits>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WholeApiWaits {
    pub times: u64,
    pub waited: Length,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OperationWaits {
    pub operation: String,
    pub times: u64,
    /// The waits whose length came from `Retry-After`.
    pub stated: u64,
    pub waited: Length,
    pub turns_skipped: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Dictionaries {
    pub read: Vec<DictionaryRead>,
    pub refused: Vec<DictionaryRefused>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DictionaryRead {
    pub name: String,
    pub from: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DictionaryRefused {
    pub from: String,
    pub reason: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Limits {
    pub write_ups_per_operation_and_kind: usize,
    pub write_ups_in_total: usize,
    pub most_body_bytes_kept: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SettingRow {
    pub key: String,
    pub value: String,
    pub source: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Engine {
    pub requests_sent: u64,
    pub wall_clock: Length,
    /// With nothing in flight.
    pub idle: Length,
    pub idle_fraction: f64,
    pub idle_keeping_to_the_rate: Length,
    pub mean_response_time: Length,
    pub peak_concurrency: usize,
    pub concurrency_limit: usize,
    /// Test cases that could not be written out as a request.
    pub not_built: u64,
    /// Requests that the run stopped waiting for. They are in no other count.
    pub abandoned: usize,
    pub replies_echoing_a_key: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Phase {
    pub name: String,
    pub started_at: Moment,
    pub finished_at: Moment,
    pub elapsed: Length,
    pub cut_short: bool,
    pub requests: u64,
    pub operations: usize,
    pub operations_answering_2xx: usize,
    pub replies: ClassCounts,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CleanUpRow {
    /// With those that were gone already.
    pub deleted: u64,
    pub left: Vec<ResourcesLeft>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ResourcesLeft {
    /// The operation that made them.
    pub operation: String,
    pub things: u64,
}
