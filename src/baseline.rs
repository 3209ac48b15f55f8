//! What the user has accepted for now. `report::baseline` reads and writes the file.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug)]
pub struct Baseline {
    pub file: String,
    /// By their ids.
    pub causes: IndexMap<String, KnownCause>,
}

impl Baseline {
    pub fn knows(&self, id: &str) -> bool {
        self.causes.contains_key(id)
    }
}

/// An entry of a baseline. Only `id` is compared; the rest is for the reader.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct KnownCause {
    pub id: String,
    #[serde(default)]
    pub operation: String,
    #[serde(default)]
    pub code: u16,
    #[serde(default)]
    pub summary: String,
    /// Anything, such as why it is accepted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}
