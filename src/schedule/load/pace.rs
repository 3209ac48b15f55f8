//! The rate limit.

use std::time::Duration;

use crate::settings::Settings;

/// Keeps sends apart. Times count from the run's start.
#[derive(Debug)]
pub struct Pace {
    gap: Duration,
    next: Duration,
}

impl Pace {
    pub fn new(settings: &Settings) -> Self {
        let engine = &settings.engine;
        let gap = match engine.limit_the_rate {
            true => Duration::from_secs(60).div_f64(engine.most_requests_per_minute as f64),
            false => Duration::ZERO,
        };
        Self { gap, next: Duration::ZERO }
    }

    /// The earliest time for the next send.
    pub fn next(&self) -> Duration {
        self.next
    }

    /// Counting from the send itself leaves no burst to catch up with.
    pub fn sent(&mut self, now: Duration) {
        self.next = now + self.gap;
    }

    /// The send that was counted at `counted` did not happen.
    pub fn give_back(&mut self, counted: Duration) {
        if self.next == counted + self.gap {
            self.next = counted;
        }
    }
}
