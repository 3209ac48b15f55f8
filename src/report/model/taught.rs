//! What came of the team's rules and workflows.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::steering::rules::RuleText;

/// The counts are of replies.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RuleRow {
    pub rule: RuleText,
    pub held: u64,
    pub broken: u64,
    pub not_evaluated: u64,
    /// Not evaluated through no fault of the rule, as for a value that is off its schema.
    pub excused: u64,
    /// Why it was not evaluated, the first time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// The run's filters leave out every operation that it is about.
    pub left_out: bool,
}

impl RuleRow {
    /// Why the run cannot vouch for it.
    pub fn gap(&self) -> Option<String> {
        match &self.error {
            Some(error) => Some(format!("could not be evaluated: {error}")),
            None if self.held + self.broken > 0 || self.left_out => None,
            None if self.excused > 0 => Some("met no reply on which it could be evaluated".into()),
            None => Some("never applied".to_owned()),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WorkflowRow {
    pub id: String,
    pub result: WorkflowResult,
    /// Why it did not finish.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Why it could not be run again, as the set-up for probes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub not_probed: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum WorkflowResult {
    Passed,
    Failed,
    Unfinished,
    /// The run's filters leave out one of its operations.
    LeftOut,
}
