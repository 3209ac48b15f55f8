//! The requests in flight, and the time with none.

use std::time::Duration;

use rustc_hash::FxHashMap;

use super::Latencies;
use crate::document::OpId;
use crate::exchange::{Id, ScriptId};
use crate::schedule::Share;

const SHORTEST_STALL: Duration = Duration::from_secs(1);
/// A request that takes so many times its usual is overdue.
const STALL_FACTOR: u32 = 4;

#[derive(Clone, Copy, Debug)]
pub struct InFlightRequest {
    pub op: OpId,
    pub script: Option<ScriptId>,
    pub share: Share,
    pub granted: Duration,
    pub is_alone: bool,
    /// It is long overdue, and no longer counts against the limit.
    pub is_stalled: bool,
}

#[derive(Clone, Copy, Debug, Default)]
struct OperationLoad {
    in_flight: usize,
    stalled: usize,
}

/// Why nothing is in flight.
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

    pub fn has_one_alone(&self) -> bool {
        self.alone > 0
    }

    pub fn has_any(&self, share: Share) -> bool {
        self.requests.values().any(|request| request.share == share)
    }

    pub fn is_stalled(&self, op: OpId) -> bool {
        self.operations[op.0].stalled > 0
    }

    /// An operation that may hang gets one request at a time.
    pub fn has_room_for(&self, op: OpId, latencies: &Latencies) -> bool {
        let load = self.operations[op.0];
        load.stalled == 0 && (latencies.answers(op) || load.in_flight == 0)
    }

    pub fn start(&mut self, id: Id, request: InFlightRequest) {
        self.idle_because(Idle::Otherwise, request.granted);
        self.operations[request.op.0].in_flight += 1;
        self.alone += usize::from(request.is_alone);
        self.requests.insert(id, request);
        self.peak = self.peak.max(self.requests.len());
    }

    pub fn finish(&mut self, id: Id, now: Duration) -> Option<InFlightRequest> {
        let request = self.requests.remove(&id)?;
        let load = &mut self.operations[request.op.0];
        load.in_flight -= 1;
        load.stalled -= usize::from(request.is_stalled);
        self.stalled -= usize::from(request.is_stalled);
        self.alone -= usize::from(request.is_alone);
        self.idle_since = now;
        Some(request)
    }

    pub fn notice_stalls(&mut self, latencies: &Latencies, now: Duration) {
        for request in self.requests.values_mut().filter(|request| !request.is_stalled) {
            let load = &mut self.operations[request.op.0];
            if now.saturating_sub(request.granted)
                > SHORTEST_STALL.max(latencies.usual(request.op) * STALL_FACTOR)
            {
                self.alone -= usize::from(std::mem::take(&mut request.is_alone));
                request.is_stalled = true;
                load.stalled += 1;
                self.stalled += 1;
            }
        }
    }

    pub fn idle_because(&mut self, reason: Idle, now: Duration) {
        if self.requests.is_empty() {
            self.idle[self.idle_reason as usize] += now.saturating_sub(self.idle_since);
            self.idle_since = now;
        }
        self.idle_reason = reason;
    }

    /// The time with nothing in flight, for each [`Idle`].
    pub fn idle(&mut self, now: Duration) -> [Duration; 3] {
        self.idle_because(self.idle_reason, now);
        self.idle
    }
}
