//! How many requests may be in flight: no more than make replies come faster.
//!
//! Replies are counted in windows. Now and then one window tries twice the limit, or half, and the
//! higher of the two stays only if it got more done.

use std::time::Duration;

use rustc_hash::FxHashMap;

use super::Latencies;
use crate::document::OpId;
use crate::settings::EngineSettings;

/// A window has so many replies for each request in flight, and at least the other two.
const REPLIES_FOR_A_SLOT: usize = 6;
const FEWEST_REPLIES: usize = 20;
const SHORTEST_WINDOW: Duration = Duration::from_millis(15);
/// Replies that take less than this are in no queue that matters, so any gain will do for more
/// requests, and it takes a clear one for fewer.
const INSTANT: Duration = Duration::from_millis(2);
/// Otherwise twice the requests must get this much more done, which chance alone seldom does.
const LEAST_GAIN: f64 = 1.15;
/// And half of them stay if they lose no more than this.
const MOST_LOSS: f64 = 1.08;
/// Below this, a slower reply is the noise of scheduling, not strain.
const NOTICEABLE: Duration = Duration::from_millis(20);
/// In windows. The pause between trials doubles while they change nothing.
const LONGEST_PAUSE: u32 = 12;
/// A limit that strained the API is not tried for so many windows, and twice as many each time.
const FIRST_BAN: u32 = 16;

#[derive(Default)]
struct Window {
    began: Duration,
    ended: Duration,
    replies: FxHashMap<OpId, u32>,
    count: usize,
    /// The sum of the replies' times.
    waited: Duration,
}

impl Window {
    /// Replies a second, each weighed by its operation's usual time, since windows differ in mix.
    fn work_rate(&self, latencies: &Latencies) -> f64 {
        let work = self.replies.iter().map(|(&op, &count)| latencies.usual(op) * count);
        work.sum::<Duration>().div_duration_f64(self.ended - self.began)
    }

    fn mean_in_flight(&self) -> f64 {
        self.waited.div_duration_f64(self.ended - self.began)
    }

    fn mean_latency(&self) -> Duration {
        self.waited / self.count.max(1) as u32
    }
}

pub struct Limiter {
    /// What has paid so far. The limit differs from it only during a trial.
    steady: usize,
    limit: usize,
    lowest: usize,
    highest: usize,
    slowdown_factor: f64,
    window: Window,
    /// The last window at the steady limit.
    previous: Option<Window>,
    tries_more: bool,
    pause: u32,
    windows_to_trial: u32,
    /// The limit that last strained the API, and the windows until it may be tried again.
    banned: (usize, u32),
    next_ban: u32,
}

impl Limiter {
    pub fn new(settings: &EngineSettings, highest: usize) -> Self {
        let limit = settings.initial_concurrency.min(highest);
        Self {
            steady: limit,
            limit,
            lowest: settings.min_concurrency.min(highest),
            highest,
            slowdown_factor: settings.slowdown_factor,
            window: Window::default(),
            previous: None,
            tries_more: true,
            pause: 1,
            windows_to_trial: 0,
            banned: (0, 0),
            next_ban: FIRST_BAN,
        }
    }

    pub fn limit(&self) -> usize {
        self.limit
    }

    /// The API queues, has run out of something, or has asked for a pause.
    pub fn fall_back(&mut self, now: Duration) {
        if self.limit > self.lowest {
            tracing::debug!(limit = self.limit, "the API is strained");
            self.banned = (self.limit, self.next_ban);
            self.next_ban = self.next_ban.saturating_mul(2);
        }
        (self.steady, self.limit, self.previous) = (self.lowest, self.lowest, None);
        (self.tries_more, self.pause, self.windows_to_trial) = (true, 1, 1);
        self.window = Window { began: now, ..Window::default() };
    }

    /// Leaves the time since the last reply out, since the limit was not what held requests back.
    pub fn skip(&mut self, now: Duration) {
        let window = &mut self.window;
        window.began += now.saturating_sub(window.ended.max(window.began));
        window.ended = now;
    }

    pub fn answered(&mut self, op: OpId, took: Duration, latencies: &Latencies, now: Duration) {
        let window = &mut self.window;
        if window.count == 0 {
            window.began = window.began.max(now.saturating_sub(took));
        }
        *window.replies.entry(op).or_default() += 1;
        (window.count, window.waited, window.ended) = (window.count + 1, window.waited + took, now);
        if window.count >= FEWEST_REPLIES.max(REPLIES_FOR_A_SLOT * self.limit)
            && now >= window.began + SHORTEST_WINDOW
        {
            let ended = std::mem::replace(window, Window { began: now, ..Window::default() });
            self.end_window(ended, latencies);
        }
    }

    fn end_window(&mut self, window: Window, latencies: &Latencies) {
        // A trial that had too little to send could not have gained, and goes on.
        let is_unused = window.mean_in_flight() < self.steady as f64 * LEAST_GAIN;
        if self.limit > self.steady && is_unused && window.mean_latency() >= INSTANT {
            return;
        }
        self.banned.1 = self.banned.1.saturating_sub(1);
        let (rate, latency) = (window.work_rate(latencies), window.mean_latency());
        let before = self.previous.replace(window);
        match before.map(|it| (it.work_rate(latencies), it.mean_latency(), it)) {
            Some((steady_rate, steady_latency, steady)) if self.limit != self.steady => {
                let is_instant = latency.max(steady_latency) < INSTANT;
                let is_better = match (self.limit > self.steady, is_instant) {
                    (true, true) => rate > steady_rate,
                    (true, false) | (false, true) => rate > steady_rate * LEAST_GAIN,
                    (false, false) => rate * MOST_LOSS >= steady_rate,
                };
                if is_better {
                    (self.steady, self.pause) = (self.limit, 1);
                } else {
                    (self.previous, self.tries_more) = (Some(steady), !self.tries_more);
                    self.pause = (self.pause * 2).min(LONGEST_PAUSE);
                    self.windows_to_trial = self.pause;
                }
            }
            Some((steady_rate, ..))
                if self.limit > self.lowest
                    && latency > NOTICEABLE
                    && rate * self.slowdown_factor < steady_rate =>
            {
                // It may be the mix of requests, so the limit is not banned for it.
                (self.steady, self.previous) = ((self.steady / 2).max(self.lowest), None);
                (self.tries_more, self.windows_to_trial) = (true, 1);
            }
            _ => self.windows_to_trial = self.windows_to_trial.saturating_sub(1),
        }
        let limit = if self.windows_to_trial == 0 { self.next_trial() } else { self.steady };
        if std::mem::replace(&mut self.limit, limit) != limit {
            tracing::trace!(limit, "requests in flight");
        }
    }

    fn next_trial(&mut self) -> usize {
        let (more, fewer) =
            ((self.steady * 2).min(self.highest), (self.steady / 2).max(self.lowest));
        let may_rise = more > self.steady && (self.banned.1 == 0 || more < self.banned.0);
        self.tries_more = may_rise && (self.tries_more || fewer == self.steady);
        if self.tries_more { more } else { fewer }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The limits during the last half of a run against so many workers, with 50 ms a request.
    /// Past `pool` in flight, the API refuses.
    fn limits(workers: usize, pool: usize) -> Vec<usize> {
        let (mut limiter, mut latencies) =
            (Limiter::new(&EngineSettings::default(), 32), Latencies::new(1));
        let (mut now, mut limits) = (Duration::ZERO, Vec::new());
        for _ in 0..20_000 {
            let (limit, service) = (limiter.limit(), Duration::from_millis(50));
            let gap = service / limit.min(workers) as u32;
            now += gap;
            latencies.ended(OpId(0), gap * limit as u32, false);
            match limit > pool {
                true => limiter.fall_back(now),
                false => limiter.answered(OpId(0), gap * limit as u32, &latencies, now),
            }
            limits.push(limit);
        }
        assert_eq!(limits[0], 1);
        limits.split_off(10_000)
    }

    #[test]
    fn it_settles_at_what_the_api_can_work_on_at_once() {
        for (workers, pool, settled) in [(1, 99, 1), (4, 99, 4), (99, 99, 32), (99, 5, 4)] {
            let limits = limits(workers, pool);
            let there = limits.iter().filter(|limit| **limit == settled).count();
            assert!(
                there * 100 > limits.len() * 85,
                "{workers} workers, a pool of {pool}: {there}"
            );
        }
    }
}
