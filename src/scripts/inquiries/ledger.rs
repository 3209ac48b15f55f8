//! What the inquiries of one run know of each other.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::checks::FaultKind;
use crate::document::OpId;
use crate::exchange::TestCase;

/// After this many suspicions that came to nothing, a rule leaves an operation be.
const MOST_DOUBTS: usize = 3;
const CONFIRMED: usize = usize::MAX;
/// A cause is met within moments of the series that led to it.
const MOST_WRITES_KEPT: usize = 256;

#[derive(Clone, Default)]
pub struct Ledger(Rc<RefCell<Pages>>);

#[derive(Default)]
struct Pages {
    doubts: FxHashMap<(OpId, u16), usize>,
    series_writes: VecDeque<Arc<TestCase>>,
}

impl Ledger {
    pub fn is_open(&self, kind: &FaultKind, op: OpId) -> bool {
        self.0.borrow().doubts.get(&(op, kind.code)).is_none_or(|&doubts| doubts < MOST_DOUBTS)
    }

    pub fn count_doubt(&self, kind: &FaultKind, op: OpId) {
        let mut pages = self.0.borrow_mut();
        let doubts = pages.doubts.entry((op, kind.code)).or_default();
        *doubts = doubts.saturating_add(1);
    }

    /// Whether it is the first confirmation.
    pub fn confirm(&self, kind: &FaultKind, op: OpId) -> bool {
        self.0.borrow_mut().doubts.insert((op, kind.code), CONFIRMED) != Some(CONFIRMED)
    }

    pub fn keep_series_write(&self, accepted: Arc<TestCase>) {
        let writes = &mut self.0.borrow_mut().series_writes;
        writes.truncate(MOST_WRITES_KEPT - 1);
        writes.push_front(accepted);
    }

    /// The accepted writes of the series that a step belongs to.
    pub fn writes_before(&self, step: &TestCase) -> Vec<Arc<TestCase>> {
        let Some(sequence) = &step.sequence else { return Vec::new() };
        let pages = self.0.borrow();
        let writes = pages.series_writes.iter().rev();
        writes.filter(|write| sequence.follows.contains(&write.id)).cloned().collect()
    }
}
