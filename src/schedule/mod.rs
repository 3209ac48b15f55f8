//! Policy: whose turn it is, waits, the rate, concurrency, and when to stop.

mod course;
mod pace;
mod restraint;

pub use course::*;
pub use pace::Pace;
pub use restraint::{Standing, standings};
