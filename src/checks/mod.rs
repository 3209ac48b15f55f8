//! Judging exchanges: one file for each check.
//!
//! A check of one reply is a [`Check`], listed in [`CHECKS`]. A check that takes several requests
//! has a [`rules::Rule`] here and its requests in `scripts`, and speaks through an [`Objection`].

mod catalogue;
mod causes;
mod check;
pub mod conformance;
mod content_type;
mod fault;
mod habits;
mod invalid_data_accepted;
mod judge;
mod no_reply;
mod reply_headers;
mod reply_shape;
mod reproduction;
pub mod rules;
mod server_error;
mod slow_reply;
mod stack_trace;
mod status_code;
#[cfg(test)]
mod tests;
mod valid_input_refused;
mod write_only;

pub use catalogue::*;
pub use check::{Check, Gist, Reason, Subject, Verdict};
pub use fault::*;
pub use judge::Judge;
pub use reproduction::*;

/// Every check of one reply, in the order that their faults are listed.
static CHECKS: &[&[Check]] = &[
    &server_error::CHECKS,
    &[no_reply::CHECK, reply_shape::CHECK, status_code::CHECK, content_type::CHECK],
    &[invalid_data_accepted::CHECK, valid_input_refused::CHECK],
    &[stack_trace::CHECK, write_only::CHECK, reply_headers::CHECK, slow_reply::CHECK],
    habits::CHECKS,
];
