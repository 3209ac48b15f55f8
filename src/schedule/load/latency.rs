//! How long each operation takes.

use std::time::Duration;

use crate::document::OpId;

/// Each reply moves the mean by one part in so many.
const SMOOTHING: u32 = 5;
/// The quickest creeps up by one part in so many, so that an API whose data has grown is not taken
/// for a strained one.
const CREEP: u32 = 64;

#[derive(Clone, Copy, Default)]
struct Latency {
    mean: Option<Duration>,
    /// With no queue: of refusals, and of successes.
    quickest: [Option<Duration>; 2],
    has_timed_out: bool,
}

pub struct Latencies(Vec<Latency>);

impl Latencies {
    pub fn new(operations: usize) -> Self {
        Self(vec![Latency::default(); operations])
    }

    pub fn usual(&self, op: OpId) -> Duration {
        self.0[op.0].mean.unwrap_or_default()
    }

    /// Whether its last request ended in time.
    pub fn answers(&self, op: OpId) -> bool {
        self.0[op.0].mean.is_some() && !self.0[op.0].has_timed_out
    }

    pub fn ended(&mut self, op: OpId, took: Duration, has_timed_out: bool) {
        let latency = &mut self.0[op.0];
        let mean = latency.mean.map_or(took, |mean| (mean * (SMOOTHING - 1) + took) / SMOOTHING);
        (latency.mean, latency.has_timed_out) = (Some(mean), has_timed_out);
    }

    /// Takes in a reply, and gives how long one like it takes with no queue.
    pub fn quickest(&mut self, op: OpId, is_accepted: bool, took: Duration) -> Duration {
        let quickest = self.0[op.0].quickest[usize::from(is_accepted)].get_or_insert(took);
        *quickest = took.min(*quickest + *quickest / CREEP);
        *quickest
    }
}
