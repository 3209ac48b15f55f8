//! Judging exchanges: one file for each check.
//!
//! The [`FaultCatalogue`] holds them all. A check of one reply is a [`ReplyCheck`]. One that takes
//! several requests is a [`rules::SequenceCheck`], has its requests in `sequences`, and speaks
//! through a [`Finding`].

mod api_wide;
mod catalogue;
mod causes;
mod check;
pub mod conformance;
mod content_type;
pub mod expected;
mod fault;
mod invalid_data_accepted;
mod judge;
mod kind;
mod kinds;
mod nature;
mod no_reply;
mod own_words;
mod promise;
mod reply_headers;
mod reply_shape;
mod reproduction;
pub mod rules;
mod server_error;
mod slow_reply;
mod stack_trace;
mod status_code;
pub mod stored;
#[cfg(test)]
mod tests;
mod trigger;
mod valid_input_refused;
mod variants;
mod write_only;

pub use catalogue::FaultCatalogue;
pub use check::{Check, CheckResult, Reason, ReplyCheck, Signature, Subject};
pub use fault::*;
pub use judge::Judge;
pub use kind::*;
pub use kinds::*;
pub use promise::Promise;
pub use reply_shape::validate_ahead;
pub use reproduction::*;
pub use trigger::{Precondition, Trigger, TriggerPart, ValueKind};
pub use variants::{Novelty, Variant};

pub use crate::feedback::Root;
