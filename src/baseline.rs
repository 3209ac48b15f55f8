//! What the user has accepted for now. `report::baseline` reads and writes the file.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How the id of a cause begins, and that of a bug does not.
pub const CAUSE_PREFIX: char = 'F';

#[derive(Clone, Debug)]
pub struct Baseline {
    pub file: String,
    /// Bugs, and the causes of a file in format 1, by their ids.
    pub entries: IndexMap<String, BaselineEntry>,
}

impl Baseline {
    /// Whether some accepted bug has this cause. Another of its bugs may yet be new.
    pub fn has_cause(&self, id: &str) -> bool {
        self.entries.contains_key(id)
            || self.entries.values().any(|it| it.causes.iter().any(|it| it == id))
    }

    pub fn accepts(&self, bug: &str, also_known_as: &[String], causes: &[String]) -> bool {
        causes.iter().all(|cause| self.entries.contains_key(cause))
            || self.entries.values().any(|entry| entry.is_of(bug, also_known_as))
    }
}

/// The ids are compared; the rest is for the reader.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct BaselineEntry {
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
    /// The ids of a bug's causes, which are not announced while a run goes on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub causes: Vec<String>,
    /// Ids that the same bug may have in another run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub also_known_as: Vec<String>,
}

impl BaselineEntry {
    pub fn is_of(&self, bug: &str, also_known_as: &[String]) -> bool {
        is_same_bug((&self.id, &self.also_known_as), (bug, also_known_as))
    }
}

/// Each is an id with its other ids. Two bugs that could each be part of a wider one are still two.
pub fn is_same_bug(one: (&str, &[String]), other: (&str, &[String])) -> bool {
    one.0 == other.0
        || other.1.iter().any(|id| id == one.0)
        || one
            .1
            .iter()
            .any(|id| id == other.0 || id.starts_with(CAUSE_PREFIX) && other.1.contains(id))
}
