//! The tally of a run, and one file for each output format.
//!
//! A [`Tally`] counts exchanges and gives a [`Report`]; [`write_files`] and [`screen::summary`]
//! turn that into everything else.

mod baseline;
pub mod events;
mod files;
mod folder;
mod keys;
pub mod model;
mod saved_dictionary;
pub mod screen;
mod tally;
mod verdict;
mod write_up;

pub use baseline::{Baseline, BaselineFile};
pub use files::{Written, missing, read, write_files};
pub use folder::{Claim, REPORT, STORE};
pub use model::Report;
pub use saved_dictionary::Accepted;
pub use tally::{Glance, NewCause, Tally};
pub use verdict::Verdict;
