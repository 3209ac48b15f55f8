//! The requests in flight, and the time with none under way.

use std::time::Duration;

use rustc_hash::FxHashMap;

use super::Latencies;
use crate::document::OpId;
use crate::exchange::{Id, ScriptId};
use crate::schedule::Share;

#[derive(Clone, Copy, Debug)]
pub struct InFlightRequest {
    pub op: OpId,
    pub script: Option<ScriptId>,
    pub share: Share,
    pub granted: Duration,
    pub is_alone: bool,
    /// Only its own script was sending.
    pub is_exclusive: bool,
    /// By the document, it is a stream or a long poll.
    pub is_open_ended: bool,
    /// Others were out when it left, or one that the API may still be working on had timed out.
    pub has_company: bool,
    /// Its operation is far slower than most.
    pub is_slow: bool,
    /// It is overdue, and no longer counts against the limit.
    pub is_stalled: bool,
}

#[derive(Clone, Copy, Debug, Default)]
struct OperationLoad {
    in_flight: usize,
    stalled: usize,
}

/// Why nothing is under way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Idle {
    #[default]
    Otherwise,
    ToldToWait,
    KeepingToTheRate,
}

#[derive(Default)]
pub struct InFlight {
    requests: FxHashMap<Id, InFlightRequest>,
    operations: Vec<OperationLoad>,
    stalled: usize,
    alone: usize,
    pub peak: usize,
    idle_since: Duration,
    idle_reason: Idle,
    idle: [Duration; 3],
}

impl InFlight {
    pub fn new(operations: usize) -> Self {
        Self { operations: vec![OperationLoad::default(); operations], ..Self::default() }
    }

    pub fn count(&self) -> usize {
        self.requests.len()
    }

    pub fn moving(&self) -> usize {
        self.requests.len() - self.stalled
    }

    /// Whether the end of the run should wait for any. An open stream would show nothing more.
    pub fn is_any_awaited(&self) -> bool {
        self.all().any(|it| !(it.is_stalled && it.is_open_ended))
    }

    pub fn has_one_alone(&self) -> bool {
        self.alone > 0
    }

    pub fn all(&self) -> impl Iterator<Item = &InFlightRequest> {
        self.requests.values()
    }

    pub fn is_stalled(&self, op: OpId) -> bool {
        self.operations[op.0].stalled > 0
    }

    /// An operation that may hang gets one request at a time.
    pub fn has_room_for(&self, op: OpId, latencies: &Latencies) -> bool {
        let load = self.operations[op.0];
        load.in_flight == 0 || load.stalled == 0 && latencies.is_prompt(op)
    }

    pub fn start(&mut self, id: Id, mut request: InFlightRequest) {
        self.idle_because(Idle::Otherwise, request.granted);
        request.is_alone &= !request.is_stalled;
        let load = &mut self.operations[request.op.0];
        load.in_flight += 1;
        load.stalled += usize::from(request.is_stalled);
        self.stalled += usize::from(request.is_stalled);
        self.alone += usize::from(request.is_alone);
        self.requests.insert(id, request);
        self.peak = self.peak.max(self.requests.len());
    }

    pub fn finish(&mut self, id: Id, now: Duration) -> Option<InFlightRequest> {
        self.idle_because(self.idle_reason, now);
        let request = self.requests.remove(&id)?;
        let load = &mut self.operations[request.op.0];
        load.in_flight -= 1;
        load.stalled -= usize::from(request.is_stalled);
        self.stalled -= usize::from(request.is_stalled);
        self.alone -= usize::from(request.is_alone);
        Some(request)
    }

    pub fn mark_stalled(&mut self, is_overdue: impl Fn(&InFlightRequest) -> bool, now: Duration) {
        self.idle_because(self.idle_reason, now);
        for request in self.requests.values_mut().filter(|it| !it.is_stalled && is_overdue(it)) {
            self.alone -= usize::from(std::mem::take(&mut request.is_alone));
            request.is_stalled = true;
            self.operations[request.op.0].stalled += 1;
            self.stalled += 1;
        }
    }

    pub fn idle_because(&mut self, reason: Idle, now: Duration) {
        if self.moving() == 0 {
            self.idle[self.idle_reason as usize] += now.saturating_sub(self.idle_since);
        }
        (self.idle_since, self.idle_reason) = (now, reason);
    }

    /// The time with nothing in flight but overdue requests, for each [`Idle`].
    pub fn idle(&mut self, now: Duration) -> [Duration; 3] {
        self.idle_because(self.idle_reason, now);
        self.idle
    }
}
