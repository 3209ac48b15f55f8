//! The requests in flight, and the time with none.

use std::time::Duration;

use rustc_hash::FxHashMap;

use super::quest::Purpose;
use crate::document::OpId;
use crate::exchange::Id;
use crate::knowledge::ScriptId;

const SHORTEST_STALL: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug)]
pub struct Ticket {
    pub op: OpId,
    pub script: Option<ScriptId>,
    pub purpose: Purpose,
    pub granted: Duration,
    pub is_alone: bool,
    /// It is long overdue, and no longer counts against the limit.
    pub is_stalled: bool,
}

#[derive(Clone, Copy, Debug, Default)]
struct Lane {
    in_flight: usize,
    stalled: usize,
    /// The running mean of its replies; `None` before the first, and after a timeout.
    usual: Option<Duration>,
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
pub struct Flight {
    tickets: FxHashMap<Id, Ticket>,
    lanes: Vec<Lane>,
    stalled: usize,
    alone: usize,
    pub peak: usize,
    idle_since: Duration,
    idle_reason: Idle,
    idle: [Duration; 3],
}

impl Flight {
    pub fn new(operations: usize) -> Self {
        Self { lanes: vec![Lane::default(); operations], ..Self::default() }
    }

    pub fn count(&self) -> usize {
        self.tickets.len()
    }

    pub fn moving(&self) -> usize {
        self.tickets.len() - self.stalled
    }

    pub fn has_one_alone(&self) -> bool {
        self.alone > 0
    }

    pub fn has_any(&self, purpose: Purpose) -> bool {
        self.tickets.values().any(|ticket| ticket.purpose == purpose)
    }

    pub fn is_stalled(&self, op: OpId) -> bool {
        self.lanes[op.0].stalled > 0
    }

    /// An operation that may hang gets one request at a time.
    pub fn has_room_for(&self, op: OpId) -> bool {
        let lane = self.lanes[op.0];
        lane.stalled == 0 && (lane.usual.is_some() || lane.in_flight == 0)
    }

    pub fn take_off(&mut self, id: Id, ticket: Ticket) {
        self.idle_because(Idle::Otherwise, ticket.granted);
        self.lanes[ticket.op.0].in_flight += 1;
        self.alone += usize::from(ticket.is_alone);
        self.tickets.insert(id, ticket);
        self.peak = self.peak.max(self.tickets.len());
    }

    pub fn land(&mut self, id: Id, now: Duration) -> Option<Ticket> {
        let ticket = self.tickets.remove(&id)?;
        let lane = &mut self.lanes[ticket.op.0];
        lane.in_flight -= 1;
        lane.stalled -= usize::from(ticket.is_stalled);
        self.stalled -= usize::from(ticket.is_stalled);
        self.alone -= usize::from(ticket.is_alone);
        self.idle_since = now;
        Some(ticket)
    }

    /// `None` for a request that timed out.
    pub fn took(&mut self, op: OpId, took: Option<Duration>) {
        let usual = &mut self.lanes[op.0].usual;
        *usual = took.map(|took| usual.map_or(took, |usual| (usual * 4 + took) / 5));
    }

    pub fn notice_stalls(&mut self, now: Duration) {
        for ticket in self.tickets.values_mut().filter(|ticket| !ticket.is_stalled) {
            let lane = &mut self.lanes[ticket.op.0];
            if now.saturating_sub(ticket.granted)
                > SHORTEST_STALL.max(lane.usual.unwrap_or_default() * 4)
            {
                self.alone -= usize::from(std::mem::take(&mut ticket.is_alone));
                ticket.is_stalled = true;
                lane.stalled += 1;
                self.stalled += 1;
            }
        }
    }

    pub fn idle_because(&mut self, reason: Idle, now: Duration) {
        if self.tickets.is_empty() {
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
