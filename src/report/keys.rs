//! What the report says of credentials.

use super::model::{KeyNotGiven, KeyPlace};
use crate::run::Run;

pub fn held(_run: &Run) -> Vec<KeyPlace> {
    Vec::new()
}

pub fn not_given(_run: &Run) -> Vec<KeyNotGiven> {
    Vec::new()
}
