//! Judging exchanges: one file for each check.

mod fault;

pub use fault::*;
