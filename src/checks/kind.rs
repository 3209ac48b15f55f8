//! A kind of fault.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::settings::ChecksSettings;

/// The number after the F, which is all that identifies a kind.
pub type FaultCode = u16;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "camelCase")]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug)]
pub struct FaultKind {
    pub code: FaultCode,
    pub id: String,
    pub descriptive_name: String,
    pub test_case_label: String,
    pub severity: Severity,
    pub title: String,
    pub advice: String,
    /// Its key among the `checks` settings.
    pub switch: String,
    pub is_set: fn(&ChecksSettings) -> bool,
}

impl FaultKind {
    pub fn with_severity(self: &Arc<Self>, severity: Severity) -> Arc<Self> {
        if severity == self.severity {
            self.clone()
        } else {
            Arc::new(Self { severity, ..Self::clone(self) })
        }
    }

    /// A 5xx other than 501, which only says that the operation is not built.
    pub fn is_server_error(&self) -> bool {
        matches!(self.code, 100 | 121)
    }

    /// The handler failed, and what set it off is worth naming.
    pub fn is_crash(&self) -> bool {
        self.is_server_error() || self.code == super::CONNECTION_DROPPED
    }

    /// It comes of the framework rather than of one operation, so it is said once for the API.
    pub fn is_api_wide(&self) -> bool {
        self.switch == "frameworkHabits"
    }
}
