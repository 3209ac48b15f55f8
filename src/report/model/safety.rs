//! What a run did to the API's data, and what it kept from doing.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Safety {
    /// Data that was there before the run, and moved when one of its requests succeeded.
    pub disturbed: Vec<Disturbed>,
    /// The writes whose earlier values are not back, as `METHOD /path`.
    pub not_put_back: Vec<String>,
    /// How many singletons were written and are as they were again.
    pub put_back: usize,
    /// What the run made that may still be there. Null in an interim report, and with no ledger.
    pub left: Option<Vec<Left>>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Disturbed {
    /// The operations that were stopped for it. Empty if it could have been any of many.
    pub operations: Vec<String>,
    /// The operation that showed it.
    pub seen_by: String,
    /// All of it in one sentence.
    pub summary: String,
    pub gone: usize,
    pub fields_changed: usize,
    pub fields_put_back: usize,
    /// The first few movements, in words.
    pub details: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Left {
    /// The operation that made them.
    pub operation: String,
    pub resources: u64,
    /// Why a clean-up left them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub why: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct VetoRow {
    pub reason: String,
    /// The reason in words.
    pub why: String,
    /// The requests that did not leave.
    pub count: u64,
    /// The requests that left with a made-up key in place of an existing one.
    pub averted: u64,
}
