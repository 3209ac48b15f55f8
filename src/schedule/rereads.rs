//! Which accepted writes are followed by a read, for the team's rules to judge.

use crate::exchange::Exchange;

/// An operation's first writes differ most: they meet resources in each state.
const ALL_OF_THE_FIRST: u32 = 32;
const THEN_ONE_IN: u32 = 8;

pub struct RereadSchedule {
    /// There are rules.
    pub is_on: bool,
    /// For each operation.
    accepted: Vec<u32>,
}

impl RereadSchedule {
    pub fn new(operations: usize, is_on: bool) -> Self {
        Self { is_on, accepted: vec![0; operations] }
    }

    pub fn is_due(&mut self, write: &Exchange) -> bool {
        if !self.is_on || !write.succeeded() || write.conditions.is_retry {
            return false;
        }
        let accepted = &mut self.accepted[write.op().0];
        *accepted = accepted.wrapping_add(1);
        *accepted <= ALL_OF_THE_FIRST || accepted.is_multiple_of(THEN_ONE_IN)
    }
}
