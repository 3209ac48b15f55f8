//! Which operations the budget goes to: `--focus`, `--changed-since` and `--shard`.
//!
//! The others are not cut off, as a filter does. They are sent to set the chosen ones up.

mod changes;
mod shard;

pub use changes::{ChangedOperation, Changes};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use shard::Shard;

#[derive(Clone, Debug)]
pub struct Focus {
    /// For each operation.
    pub chosen: Vec<bool>,
    pub asked: FocusRow,
}

/// What narrowed a run.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FocusRow {
    /// The patterns of `--focus`.
    pub patterns: Vec<String>,
    /// Null without `--changed-since`.
    pub changes: Option<Changes>,
    /// Null without `--shard`.
    pub shard: Option<Shard>,
}
