//! Replies by when their request was sent.

use std::time::Duration;

use crate::exchange::time::Clock;
use crate::report::model::{ByClass, ClassCounts, Length, Moment, Timeline};

pub struct Slices {
    budget: Option<Duration>,
    interval_millis: u64,
    most: usize,
    counts: Vec<ByClass>,
}

impl Slices {
    pub fn new(budget: Option<Duration>, wanted: usize) -> Self {
        let (interval_millis, most) = match budget {
            Some(budget) => {
                let millis = (budget.as_millis() as u64).max(1);
                let interval = millis.div_ceil(wanted as u64);
                (interval, millis.div_ceil(interval) as usize)
            }
            None => (1000, wanted),
        };
        Self { budget, interval_millis, most, counts: Vec::new() }
    }

    pub fn count(&mut self, sent: Duration, status: Option<u16>) {
        self.reach(sent).count(status);
    }

    /// The slice of this time. With no budget, slices grow twice as wide whenever they run out.
    fn reach(&mut self, time: Duration) -> &mut ByClass {
        let millis = time.as_millis() as u64;
        while self.budget.is_none() && millis / self.interval_millis >= self.most as u64 {
            self.interval_millis *= 2;
            self.counts = self.counts.chunks(2).map(|pair| pair.iter().copied().sum()).collect();
        }
        let index = ((millis / self.interval_millis) as usize).min(self.most - 1);
        if index >= self.counts.len() {
            self.counts.resize(index + 1, ByClass::default());
        }
        &mut self.counts[index]
    }

    pub fn timeline(&mut self, clock: &Clock, elapsed: Duration) -> Timeline {
        self.reach(elapsed);
        Timeline {
            started_at: Moment(clock.started_at),
            budget: Length(self.budget.unwrap_or(elapsed)),
            interval: Length(Duration::from_millis(self.interval_millis)),
            intervals: self.counts.iter().map(|&by_class| ClassCounts { by_class }).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn totals(slices: &Slices) -> Vec<u64> {
        slices.counts.iter().map(ByClass::total).collect()
    }

    #[test]
    fn a_request_sent_past_the_budget_counts_in_the_last_slice() {
        let mut slices = Slices::new(Some(Duration::from_millis(10)), 4);
        [0, 9, 500].into_iter().for_each(|at| slices.count(Duration::from_millis(at), None));
        assert_eq!((slices.interval_millis, totals(&slices)), (3, vec![1, 0, 0, 2]));
    }

    #[test]
    fn with_no_budget_the_slices_widen_and_lose_nothing() {
        let mut slices = Slices::new(None, 4);
        (0..10).for_each(|at| slices.count(Duration::from_secs(at), Some(200)));
        assert_eq!((slices.interval_millis, totals(&slices)), (4000, vec![4, 4, 2]));
    }
}
