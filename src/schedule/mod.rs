//! Policy: whose turn it is, waits, the rate, concurrency, and when to stop.
//!
//! Nothing here reads a clock. Times are arguments, and count from the command's start.

mod agenda;
mod chances;
mod course;
mod flight;
mod health;
mod lap_watch;
mod limiter;
mod outbreak;
mod pace;
mod quest;
mod turns;
mod waiting;
mod watch;

pub use agenda::{Agenda, Decision, Grant, Phase};
pub use course::*;
pub use flight::Ticket;
pub use health::{Ailment, Finding, Health};
pub use lap_watch::LapWatch;
pub use pace::Pace;
pub use quest::Quest;
