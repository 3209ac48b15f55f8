//! How many requests may be in flight.

use std::time::Duration;

use crate::document::OpId;
use crate::settings::EngineSettings;

/// Below this, a slower reply is the noise of scheduling, not strain.
const NOTICEABLE: Duration = Duration::from_millis(20);

pub struct Limiter {
    limit: usize,
    lowest: usize,
    /// Slow replies alone do not take the limit below this.
    initial: usize,
    highest: usize,
    slowdown_factor: f64,
    has_been_full: bool,
    /// The operation of the last request, if that got no reply.
    last_failed: Option<OpId>,
}

impl Limiter {
    pub fn new(settings: &EngineSettings) -> Self {
        Self {
            limit: settings.initial_concurrency,
            initial: settings.initial_concurrency,
            lowest: settings.min_concurrency,
            highest: settings.max_concurrency,
            slowdown_factor: settings.slowdown_factor,
            has_been_full: false,
            last_failed: None,
        }
    }

    pub fn limit(&self) -> usize {
        self.limit
    }

    pub fn was_full(&mut self) {
        self.has_been_full = true;
    }

    pub fn restart(&mut self) {
        self.set(self.lowest);
    }

    /// More requests than the API can work on only queue up, and make every chain of steps slower.
    pub fn answered(&mut self, took: Duration, quickest: Duration) {
        self.last_failed = None;
        if took > quickest.mul_f64(self.slowdown_factor) + NOTICEABLE && self.limit > self.initial {
            self.set(self.limit - 1);
        } else if self.has_been_full {
            self.set(self.limit + 1);
        }
    }

    /// One operation that hangs or drops connections says nothing about the others.
    pub fn failed(&mut self, op: OpId, has_connected: bool) {
        if !has_connected || self.last_failed.is_some_and(|last| last != op) {
            self.set(self.limit / 2);
        }
        self.last_failed = Some(op);
    }

    fn set(&mut self, limit: usize) {
        let limit = limit.clamp(self.lowest, self.highest);
        if limit != self.limit {
            tracing::trace!(limit, "requests in flight");
        }
        self.limit = limit;
        self.has_been_full = false;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_grows_only_when_full_and_shrinks_under_strain() {
        let mut limiter = Limiter::new(&EngineSettings::default());
        let usual = Duration::from_millis(10);
        limiter.answered(usual, usual);
        assert_eq!(limiter.limit(), 4);
        limiter.was_full();
        limiter.answered(usual, usual);
        assert_eq!(limiter.limit(), 5);
        limiter.answered(usual * 5, usual);
        assert_eq!(limiter.limit(), 4);
    }

    #[test]
    fn only_failures_of_several_operations_halve_it() {
        let mut limiter = Limiter::new(&EngineSettings::default());
        limiter.failed(OpId(0), true);
        limiter.failed(OpId(0), true);
        assert_eq!(limiter.limit(), 4);
        limiter.failed(OpId(1), true);
        assert_eq!(limiter.limit(), 2);
    }
}
