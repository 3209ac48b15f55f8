//! How a run went, as the Planner saw it. Times count from the command's start.

use std::time::Duration;

use indexmap::IndexMap;

use crate::document::OpId;
use crate::knowledge::Leftover;

#[derive(Clone, Debug, Default)]
pub struct Course {
    /// `None` while the run goes on.
    pub stop: Option<Stop>,
    pub elapsed: Duration,
    /// With nothing in flight. The next two are parts of it.
    pub idle: Duration,
    pub idle_told_to_wait: Duration,
    pub idle_keeping_to_the_rate: Duration,
    pub peak_concurrency: usize,
    pub concurrency_limit: usize,
    pub lap: Option<Lap>,
    /// When the 401 stop fired. It stays set if a signal follows.
    pub lap_refused_at: Option<Duration>,
    pub whole_api_waits: Waits,
    /// In the order of their first wait.
    pub operation_waits: Vec<(OpId, Waits)>,
    /// Sign-ins and probes for life.
    pub support_requests: u64,
    /// Test cases that could not be built.
    pub not_built: u64,
    /// Requests that the run stopped waiting for.
    pub abandoned: usize,
    pub tool_failures: Vec<String>,
    /// For each operation that lacked a thing, the operation that failed to make it.
    pub blocked_by: Vec<(OpId, OpId)>,
    pub clean_up: Option<CleanUp>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The budget or the count of requests is spent.
    Spent,
    /// By the signal of this number.
    Signal(u8),
    /// The whole opening lap was answered 401.
    LapRefused,
    /// A sign-in was refused, or the credential is lost for good: what to tell the user.
    Unauthorized(String),
    /// The tool cannot go on; `tool_failures` says why.
    Broken,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Lap {
    pub started: Duration,
    pub finished: Duration,
    pub cut_short: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Waits {
    pub times: u64,
    /// The waits whose length came from `Retry-After`.
    pub stated: u64,
    pub waited: Duration,
    pub turns_skipped: u64,
}

#[derive(Clone, Debug, Default)]
pub struct CleanUp {
    pub deleted: u64,
    /// For each operation that made things which are still there, how many.
    pub left: Vec<(OpId, u64)>,
}

impl CleanUp {
    pub fn of(made: usize, leftovers: &[Leftover]) -> Self {
        let mut left: IndexMap<OpId, u64> = IndexMap::new();
        for leftover in leftovers {
            *left.entry(leftover.create).or_default() += 1;
        }
        Self {
            deleted: made.saturating_sub(leftovers.len()) as u64,
            left: left.into_iter().collect(),
        }
    }
}
