//! How a run went, as the Planner saw it. Times count from the command's start.

use std::collections::BTreeMap;
use std::time::Duration;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use crate::document::OpId;
use crate::exchange::Outcome;
use crate::feedback::status_for_a_session;
use crate::safety::ledger::Account;
use crate::safety::{Disturbance, Veto};

#[derive(Clone, Debug, Default)]
pub struct RunStatistics {
    /// `None` while the run goes on.
    pub stop: Option<Stop>,
    pub elapsed: Duration,
    /// With nothing in flight. The next two are parts of it.
    pub idle: Duration,
    pub idle_told_to_wait: Duration,
    pub idle_keeping_to_the_rate: Duration,
    pub peak_concurrency: usize,
    pub concurrency_limit: usize,
    pub first_pass: Option<FirstPass>,
    /// When the 401 stop fired. It stays set if a signal follows.
    pub first_pass_refused_at: Option<Duration>,
    pub reception: Reception,
    pub whole_api_waits: Waits,
    /// In the order of their first wait.
    pub operation_waits: Vec<(OpId, Waits)>,
    /// Sign-ins and health checks.
    pub support_requests: u64,
    /// Test cases that could not be built.
    pub not_built: u64,
    /// Requests that the run stopped waiting for.
    pub abandoned: usize,
    /// The operations whose checks for faults that answer 200 had not ended, each once for each job.
    pub logic_left: Vec<OpId>,
    pub tool_failures: Vec<String>,
    /// For each operation that lacked a resource, the operation that failed to make it.
    pub blocked_by: Vec<(OpId, OpId)>,
    pub vetoes: FxHashMap<OpId, BTreeMap<Veto, VetoCount>>,
    pub disturbances: Vec<Disturbance>,
    /// `None` until the end, and if there is no ledger.
    pub left_behind: Option<LeftBehind>,
}

/// How the API has taken the requests so far.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Reception {
    #[default]
    NothingSent,
    /// It has answered none. With the reason for the first.
    Silent(String),
    Answered,
    /// It has turned one away for its credential.
    Unauthorised,
}

impl Reception {
    pub fn observe(&mut self, outcome: &Outcome) {
        *self = match (&*self, outcome) {
            (Self::NothingSent, Outcome::Failed { reason, .. }) => Self::Silent(reason.clone()),
            (Self::Unauthorised, _) | (_, Outcome::Failed { .. }) => return,
            _ if status_for_a_session(outcome) == Some(401) => Self::Unauthorised,
            _ => Self::Answered,
        };
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The budget or the count of requests is spent.
    Spent,
    /// By the signal of this number.
    Signal(u8),
    /// The whole first pass was answered 401.
    FirstPassRefused,
    /// A sign-in was refused, or the credential is lost for good: what to tell the user.
    Unauthorized(String),
    /// The tool cannot go on; `tool_failures` says why.
    Broken,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct FirstPass {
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

#[derive(Clone, Copy, Debug, Default)]
pub struct VetoCount {
    pub stopped: u64,
    /// Requests that left with a made-up key in place of an existing one.
    pub averted: u64,
}

impl RunStatistics {
    pub fn veto_count(&mut self, op: OpId, veto: Veto) -> &mut VetoCount {
        self.vetoes.entry(op).or_default().entry(veto).or_default()
    }
}

/// What the ledger says at the end.
#[derive(Clone, Debug, Default)]
pub struct LeftBehind {
    /// The route of a creation, why a clean-up left its resources, and how many; the most first.
    pub left: Vec<(String, Option<&'static str>, u64)>,
    /// The routes of the writes whose earlier values are not back.
    pub not_put_back: Vec<String>,
    pub put_back: usize,
    /// `None` without a clean-up.
    pub deleted: Option<u64>,
}

impl LeftBehind {
    /// `before` is the account before anything was taken back. `reasons` are by entry.
    pub fn of(
        before: &Account,
        after: &Account,
        reasons: Option<&FxHashMap<u64, &'static str>>,
    ) -> Self {
        let mut left: IndexMap<_, u64> = IndexMap::new();
        for created in after.created.values() {
            let reason = reasons.and_then(|reasons| reasons.get(&created.id)).copied();
            *left.entry((created.operation.clone(), reason)).or_default() += 1 + created.more;
        }
        left.sort_by(|_, a, _, b| b.cmp(a));
        Self {
            left: left.into_iter().map(|((route, reason), count)| (route, reason, count)).collect(),
            not_put_back: after.saved.values().map(|saved| saved.operation.clone()).collect(),
            put_back: before.saved.len().saturating_sub(after.saved.len()),
            deleted: reasons.map(|_| before.resources().saturating_sub(after.resources())),
        }
    }
}
