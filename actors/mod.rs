//! The only concurrent code: one file for each actor, and `messages`, which reads as the protocol.

mod credit;
mod errands;
pub mod messages;
mod oracle;
mod recorder;
mod reporter;
mod sender;

use crate::run::Run;
use crate::schedule::Course;
use crate::scripts::{Script, Stage};

/// Tests the API and writes the reports. Blocks until the run is over, and gives the exit code.
pub fn run(_run: Run) -> u8 {
    todo!()
}

/// Runs one script and nothing else, and writes nothing. Blocks until it ends or a signal comes.
pub fn perform(_run: Run, _script: impl FnOnce(Stage) -> Script + 'static) -> Course {
    todo!()
}
