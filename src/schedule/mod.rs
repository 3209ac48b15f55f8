//! What to send next, and when.
//!
//! The [`Scheduler`] asks `load` how many requests and how fast, `budget` whose turn it is, and
//! `jobs` which sequence starts next. `health` notices an API that is down. Nothing here reads a
//! clock: times are arguments, and count from the command's start.

mod budget;
mod health;
mod holds;
mod jobs;
mod load;
mod rereads;
mod scheduler;
mod scripts;
mod statistics;
#[cfg(test)]
mod tests;
mod tripwire;

pub use health::{FirstPassWatch, Health, HealthVerdict, Outage};
pub use jobs::{Job, JobRule, Occasion, Queue, Share};
pub use load::{InFlightRequest, Pace};
pub use scheduler::{Decision, Grant, RunPhase, Scheduler, Terms};
pub use statistics::*;
