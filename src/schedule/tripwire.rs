//! Each writing operation's first successes wait for the tripwire, so that it can tell whose fault
//! a movement is.

use std::sync::Arc;

use super::Occasion;
use super::load::InFlight;
use crate::document::OpId;
use crate::exchange::{Exchange, Id};
use crate::safety::{Effect, Policy};

/// A larger API has no time to try its operations one by one, or to look after every success.
const WRITES_IN_A_SMALL_API: usize = 40;
const SUCCESSES_CHECKED: u8 = 8;
/// Writes wait for each check, so past this share of the run only first successes get one.
const THOROUGH_UNTIL: f64 = 0.25;
/// After so many refusals in a row, an operation is unlikely to be the one that did harm, and no
/// longer keeps the others waiting.
const MOST_REFUSALS: u8 = 10;

#[derive(Default)]
pub struct TripwireSchedule {
    /// There is existing data to watch.
    pub is_on: bool,
    /// Nothing leaves, while the tripwire sees whether the data moves by itself.
    pub is_hushed: bool,
    /// For each operation, how many more successes are checked. `None` for a read.
    unchecked: Vec<Option<u8>>,
    /// How many successes of each operation are checked in all.
    checked: u8,
    misses: Vec<u8>,
    allowed: Vec<bool>,
    /// How many unchecked requests may be out, or wait for their check.
    room: usize,
    out: Vec<(Id, OpId)>,
    due: Vec<Arc<Exchange>>,
    checking: Vec<OpId>,
    /// An operation that `--allow` names has succeeded since the last check began.
    has_allowed: bool,
}

impl TripwireSchedule {
    /// `is_rationed`: a rate limit makes every request dear.
    pub fn new(policy: &Policy, operations: usize, is_rationed: bool) -> Self {
        let rules = || (0..operations).map(|op| policy.of(OpId(op)));
        let room = 1 + rules().filter(|rules| rules.effect != Effect::Reads).count()
            / WRITES_IN_A_SMALL_API;
        let checked = if room == 1 && !is_rationed { SUCCESSES_CHECKED } else { 1 };
        let unchecked = rules().map(|rules| {
            (rules.effect != Effect::Reads).then_some(if rules.is_allowed { 0 } else { checked })
        });
        let allowed = rules().map(|rules| rules.is_allowed && rules.effect != Effect::Reads);
        Self {
            unchecked: unchecked.collect(),
            allowed: allowed.collect(),
            misses: vec![0; operations],
            checked,
            room,
            ..Self::default()
        }
    }

    pub fn may_go(&self, op: OpId, in_flight: &InFlight) -> bool {
        let Some(unchecked) = self.unchecked[op.0].filter(|_| self.is_on) else {
            return !(self.is_on && self.is_hushed);
        };
        let is_likely = |op: OpId| self.misses[op.0] < MOST_REFUSALS;
        let out =
            self.out.iter().filter(|(_, op)| is_likely(*op) && !in_flight.is_stalled(*op)).count();
        let is_waiting = self.checking.contains(&op) || self.due.iter().any(|due| due.op() == op);
        let has_room = out + self.due.len() + self.checking.len() < self.room;
        !self.is_hushed && !is_waiting && (unchecked == 0 || has_room || !is_likely(op))
    }

    pub fn start(&mut self, id: Id, op: OpId) {
        if self.is_on && self.unchecked[op.0] > Some(0) {
            self.out.push((id, op));
        }
    }

    /// `exchange` is `None` if the request did not leave.
    pub fn finish(&mut self, id: Id, exchange: Option<&Arc<Exchange>>) {
        let was_watched = self.out.extract_if(.., |(out, _)| *out == id).count() > 0;
        let Some(exchange) = exchange else { return };
        let misses = &mut self.misses[exchange.op().0];
        *misses = if exchange.succeeded() { 0 } else { misses.saturating_add(1) };
        if !exchange.succeeded() {
            return;
        }
        self.has_allowed |= self.allowed[exchange.op().0];
        if let Some(unchecked) = self.unchecked[exchange.op().0].as_mut().filter(|_| was_watched) {
            *unchecked = unchecked.saturating_sub(1);
            self.due.push(exchange.clone());
        }
    }

    /// The check that is due, unless one is under way.
    pub fn next_check(&mut self) -> Option<Occasion> {
        (self.is_on && self.checking.is_empty() && !self.due.is_empty()).then(|| {
            self.checking = self.due.iter().map(|due| due.op()).collect();
            let writes = std::mem::take(&mut self.due);
            Occasion::WritesDue { writes, is_excused: std::mem::take(&mut self.has_allowed) }
        })
    }

    /// `progress` is the share of the run that has passed.
    pub fn end_check(&mut self, progress: f64) {
        if progress > THOROUGH_UNTIL && self.checked > 1 {
            let others = std::mem::replace(&mut self.checked, 1) - 1;
            self.unchecked
                .iter_mut()
                .flatten()
                .for_each(|left| *left = left.saturating_sub(others));
        }
        self.checking.clear();
        self.is_hushed = false;
    }

    /// The gate vetoes it from now on, so its turns need not wait.
    pub fn stop(&mut self, op: OpId) {
        self.unchecked[op.0] = None;
    }
}
