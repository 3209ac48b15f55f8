//! Reads that took a user's token, kept to ask whether it still works.
//!
//! In the first pass every operation is new, so a token that ended there would go unnoticed.

use std::collections::VecDeque;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::account::is_secured;
use crate::document::{Location, OpId, Operation};
use crate::exchange::{Request, TestCase};

const MOST: usize = 8;

#[derive(Default)]
pub struct Witnesses {
    reads: VecDeque<(Arc<TestCase>, Request)>,
    /// Once a secured read is known, the others are no evidence.
    are_secured: bool,
    /// The operations that have answered 2xx or 401.
    heard: FxHashSet<OpId>,
}

impl Witnesses {
    pub fn accepted(&mut self, operation: &Operation, case: &Arc<TestCase>, request: &Request) {
        if !self.heard.insert(operation.id)
            || !operation.method.is_safe()
            || operation.parameters.iter().any(|one| one.location == Location::Path)
            || self.are_secured && !is_secured(operation)
        {
            return;
        }
        if is_secured(operation) && !std::mem::replace(&mut self.are_secured, true) {
            self.reads.clear();
        }
        if self.reads.len() < MOST {
            self.reads.push_back((case.clone(), request.clone()));
        }
    }

    /// A read to send again, if this 401 is the first that is heard of the operation. They take
    /// turns, since a read may be open to all whatever the document says.
    pub fn refused(&mut self, op: OpId) -> Option<(Arc<TestCase>, Request)> {
        let read = self.heard.insert(op).then(|| self.reads.pop_front())??;
        self.reads.push_back(read.clone());
        Some(read)
    }
}
