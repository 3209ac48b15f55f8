//! Whatever takes several requests. Each is a [`Script`], and `crate::jobs` says when it starts.
//!
//! `reach` gets an operation to a 2xx, `logic` sends the requests of the sequence checks, and
//! `confirm` finds the shortest steps that bring a fault back.

pub mod clean_up;
pub mod confirm;
pub mod first_pass;
pub mod logic;
mod playback;
pub mod reach;
pub mod replay;
pub mod rereading;
mod script;
mod stand_ins;
mod tripwire;
mod tuning;
pub mod workflows;

pub use script::{Answer, Next, RunFacts, Script, ScriptOutput, SequenceContext, StepResult};
pub use tripwire::Tripwire;
