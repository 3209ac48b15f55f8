//! The only concurrent code: one file for each actor, and `messages`, which reads as the protocol.

mod bookkeeper;
mod cast;
mod console;
mod credit;
mod errands;
mod memory;
pub mod messages;
mod oracle;
mod planner;
mod recorder;
mod reporter;
mod scripts;
mod sender;
mod signals;
mod worker;

use std::sync::Arc;

use self::cast::Mission;
use crate::run::Run;
use crate::schedule::Course;
use crate::scripts::{Script, Stage};

/// Tests the API and writes the reports. Blocks until the run is over, and gives the exit code.
pub fn run(run: Run) -> u8 {
    play(run, Mission::Test).1
}

/// Takes back all that the ledger has open for the API. Blocks until that is done or a signal comes.
pub fn clean_up(run: Run) -> Course {
    play(run, Mission::CleanUp).0
}

/// Runs one script and nothing else, and writes no report. Blocks until it ends or a signal comes.
pub fn perform(run: Run, script: impl FnOnce(Stage) -> Script + 'static) -> Course {
    play(run, Mission::Perform(Box::new(script))).0
}

fn play(run: Run, mission: Mission) -> (Course, u8) {
    let system = actix_rt::System::new();
    let result = system.block_on(cast::play(Arc::new(run), mission));
    // The process is about to end, and must not wait for a name lookup or free a run's memory.
    std::mem::forget(system);
    result
}
