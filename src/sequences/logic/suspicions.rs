//! How often each rule has suspected each operation; shared by the trials of a run.

use std::cell::RefCell;

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::checks::FaultCode;
use crate::document::OpId;

/// After this many suspicions that came to nothing, a rule leaves an operation be.
const MOST_DOUBTS: usize = 3;
const CONFIRMED: usize = usize::MAX;

#[derive(Clone, Default)]
pub struct SuspicionCounts(Rc<RefCell<FxHashMap<(OpId, u16), usize>>>);

impl SuspicionCounts {
    pub fn is_open(&self, kind: FaultCode, op: OpId) -> bool {
        self.0.borrow().get(&(op, kind)).is_none_or(|&doubts| doubts < MOST_DOUBTS)
    }

    pub fn count_doubt(&self, kind: FaultCode, op: OpId) {
        let mut all = self.0.borrow_mut();
        let doubts = all.entry((op, kind)).or_default();
        *doubts = doubts.saturating_add(1);
    }

    /// Whether it is the first confirmation.
    pub fn confirm(&self, kind: FaultCode, op: OpId) -> bool {
        self.0.borrow_mut().insert((op, kind), CONFIRMED) != Some(CONFIRMED)
    }
}
