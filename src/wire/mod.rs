//! From a test case to bytes, and from bytes to a curl command.

use std::sync::Arc;

use crate::document::{Api, OpId};
use crate::exchange::{Request, TestCase};
use crate::settings::Settings;

/// Why a test case cannot travel: an empty path value, a newline in a header.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unsendable(pub String);

/// Writes out the test cases of one operation.
pub struct Writer {}

impl Writer {
    /// `base_url` has no final slash.
    pub fn new(_api: Arc<Api>, _op: OpId, _base_url: &str, _settings: &Settings) -> Self {
        todo!()
    }

    /// Takes any value in any place, declared or not, and never leaves the operation's path.
    pub fn write(&self, _case: &TestCase) -> Result<Request, Unsendable> {
        todo!()
    }
}

pub fn curl(_request: &Request) -> String {
    todo!()
}
