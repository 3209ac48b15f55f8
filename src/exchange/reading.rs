//! What has been read out of an error reply. `feedback` does the reading, and keeps it here.

use std::sync::OnceLock;

/// Each part is filled when it is first asked for, since most replies are never read.
#[derive(Debug, Default)]
pub struct Reading {
    pub message: OnceLock<String>,
    pub signature: OnceLock<String>,
    pub field_errors: OnceLock<Vec<FieldError>>,
}

/// One thing that an error reply says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FieldError {
    /// The path of the field, if the reply gives it apart from the text.
    pub field: Vec<String>,
    pub text: String,
}
