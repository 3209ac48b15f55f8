//! What would let a run reach more.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Obstacle;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Fix {
    pub reason: Obstacle,
    /// The operation whose refusal is quoted.
    pub operation: String,
    /// The operations that never answered 2xx for this reason, that one included.
    pub unblocks: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    /// What the server said.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// The whole problem on one line.
    pub problem: String,
    pub advice: String,
    /// What to add to the next run. Any one of them may do.
    pub additions: Vec<Addition>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Addition {
    /// Words for the command line.
    pub arguments: String,
    /// The content of the file that they name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
}
