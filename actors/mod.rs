//! The only concurrent code: one file for each actor, and `messages`, which reads as the protocol.

mod addresses;
mod blocking_thread;
mod bookkeeper;
mod console;
mod credit;
mod memory;
pub mod messages;
mod oracle;
mod planner;
mod plugin;
mod recorder;
mod reporter;
mod scripts;
mod sender;
mod signals;
mod start;
mod worker;

use std::sync::Arc;

use self::start::Mode;
use crate::run::Run;
use crate::schedule::RunStatistics;
use crate::sequences::{Script, SequenceContext};

/// Tests the API and writes the reports. Blocks until the run is over, and gives the exit code.
pub fn run(run: Run) -> u8 {
    run_in(run, Mode::Test).1
}

/// Takes back all that the ledger has open for the API. Blocks until that is done or a signal comes.
pub fn clean_up(run: Run) -> RunStatistics {
    run_in(run, Mode::CleanUp).0
}

/// Runs one script and nothing else, and writes no report. Blocks until it ends or a signal comes.
pub fn perform(
    run: Run,
    script: impl FnOnce(SequenceContext) -> Script + 'static,
) -> RunStatistics {
    run_in(run, Mode::Perform(Box::new(script))).0
}

fn run_in(run: Run, mode: Mode) -> (RunStatistics, u8) {
    let system = actix_rt::System::new();
    let result = system.block_on(start::run(Arc::new(run), mode));
    // The process is about to end, and must not wait for a name lookup or free a run's memory.
    std::mem::forget(system);
    result
}
