//! How long each operation takes, and so when a request is overdue.

use std::time::Duration;

use crate::document::OpId;

/// Each reply moves a mean by one part in so many.
const SMOOTHING: u32 = 5;
/// A request is overdue after so many times the API's typical reply, and at least the other.
const OVERDUE_FACTOR: u32 = 8;
const SOONEST_OVERDUE: Duration = Duration::from_millis(500);
const SLOW_FACTOR: u32 = 5;
const SHORTEST_SLOW: Duration = Duration::from_millis(60);
/// Before any reply, nothing says what is typical.
const FIRST_OVERDUE: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Default)]
struct Latency {
    mean: Option<Duration>,
    has_timed_out: bool,
    was_excused: bool,
}

pub struct Latencies {
    operations: Vec<Latency>,
    /// Over the whole API, and little moved by a few long polls.
    typical: Option<Duration>,
}

impl Latencies {
    pub fn new(operations: usize) -> Self {
        Self { operations: vec![Latency::default(); operations], typical: None }
    }

    pub fn usual(&self, op: OpId) -> Duration {
        self.operations[op.0].mean.unwrap_or_default()
    }

    /// Whether it is known to be slow, or is open-ended and has not answered yet.
    pub fn is_slow(&self, op: OpId, is_open_ended: bool) -> bool {
        self.operations[op.0].mean.map_or(is_open_ended, |mean| mean > self.overdue_after())
    }

    pub fn is_far_slower(&self, op: OpId) -> bool {
        self.usual(op)
            > SHORTEST_SLOW.max(self.typical.unwrap_or(Duration::MAX / SLOW_FACTOR) * SLOW_FACTOR)
    }

    /// Whether its requests end, and long before they are overdue.
    pub fn is_prompt(&self, op: OpId) -> bool {
        let Latency { mean, has_timed_out, .. } = self.operations[op.0];
        !has_timed_out && mean.is_some_and(|mean| mean < self.overdue_after() / 2)
    }

    pub fn overdue_after(&self) -> Duration {
        self.typical.map_or(FIRST_OVERDUE, |typical| SOONEST_OVERDUE.max(typical * OVERDUE_FACTOR))
    }

    /// A prompt operation's first late reply may have met a pause of the whole API. Counting it would
    /// cost the operation its turns, and so its chance to show that it is prompt.
    pub fn excuses(&mut self, op: OpId, took: Duration) -> bool {
        took >= self.overdue_after() / 2
            && self.is_prompt(op)
            && !std::mem::replace(&mut self.operations[op.0].was_excused, true)
    }

    pub fn ended(&mut self, op: OpId, took: Duration, has_timed_out: bool) {
        let moved = |mean: Duration, took| (mean * (SMOOTHING - 1) + took) / SMOOTHING;
        let mean = Some(self.operations[op.0].mean.map_or(took, |mean| moved(mean, took)));
        self.operations[op.0] = Latency { mean, has_timed_out, ..self.operations[op.0] };
        let most = self.typical.map_or(SOONEST_OVERDUE, |typical| typical * 2);
        if !has_timed_out {
            self.typical = Some(moved(self.typical.unwrap_or(took.min(most)), took.min(most)));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_first_late_reply_of_a_prompt_operation_is_excused() {
        let (mut latencies, late) = (Latencies::new(2), Duration::from_secs(1));
        latencies.ended(OpId(0), Duration::from_millis(1), false);
        assert!(!latencies.excuses(OpId(0), Duration::from_millis(5)));
        assert!(!latencies.excuses(OpId(1), late));
        assert!(latencies.excuses(OpId(0), late));
        assert!(!latencies.excuses(OpId(0), late));
    }
}
