//! `run.sqlite`: every exchange of a run, masked.

mod reader;
mod writer;

pub use reader::{find, read};
pub use writer::Store;

/// SQLite's `user_version`.
const VERSION: u32 = 1;
