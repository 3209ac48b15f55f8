//! What would let a run reach more.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Obstacle;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Fix {
    pub reason: Obstacle,
    #[serde(default)]
    pub needs: Need,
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
    /// Lines for `restest.toml`, in the place of both.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
}

/// What the operations lack.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Need {
    /// It is not implemented, or is switched off.
    Feature,
    Permission,
    /// One that the run cannot make, or cannot bring into the right state.
    Resource,
    Value,
    /// The gate held its requests back.
    Leave,
    Time,
    /// It crashes before it can succeed.
    Repair,
    #[default]
    Unknown,
}

impl Need {
    /// As far as the obstacle alone tells.
    pub fn of_older(reason: Obstacle) -> Self {
        match reason {
            Obstacle::ServerError => Self::Repair,
            Obstacle::NotAuthorised => Self::Permission,
            Obstacle::NoReply | Obstacle::RateLimited => Self::Time,
            _ => Self::Unknown,
        }
    }

    pub fn words(self) -> &'static str {
        match self {
            Self::Feature => "Not implemented, or switched off",
            Self::Permission => "Not permitted",
            Self::Resource => "Needs a resource that the run cannot make",
            Self::Value => "Needs a value",
            Self::Leave => "Held back",
            Self::Time => "Out of time",
            Self::Repair => "Crashes",
            Self::Unknown => "Unknown",
        }
    }
}
