//! The tally of a run, and one file for each output format.
//!
//! A [`Tally`] counts exchanges and gives a [`Report`]; [`write_files`] and [`screen::summary`]
//! turn that into everything else.

mod additions;
pub mod baseline;
mod doctor;
mod earlier;
pub mod events;
pub mod export;
mod files;
mod fixes;
mod folder;
mod formats;
mod marks;
pub mod merge;
pub mod model;
mod need;
pub mod safety;
mod saved_dictionary;
pub mod screen;
mod tally;
mod verdict;
mod write_up;

pub use baseline::BaselineFile;
pub use doctor::Diagnosis;
pub use earlier::shelves;
pub use files::{Written, json, missing, read, report_file, save, write_files};
pub use folder::{Claim, PAGE, REPORT, STORE};
pub use marks::check_free;
pub use model::Report;
pub use saved_dictionary::Accepted;
pub use tally::{Glance, NewCause, Tally};
pub use verdict::Verdict;
