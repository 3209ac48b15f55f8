//! One change to a request that worked.
//!
//! [`OPERATORS`] lists every change. A [`violation`] breaks the document, and expects a refusal. A
//! [`boundary`] mutation may well be allowed, and explores. Fuzzing puts [`values`] everywhere.

pub mod boundary;
mod operators;
mod spared;
mod tuning;
pub mod values;
pub mod violation;

pub use operators::OPERATORS;
