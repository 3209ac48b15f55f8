//! Trying again to be sure, and finding the shortest steps that bring a cause back.

mod attempts;
mod first_fault;
mod search;
mod shrink;

use std::sync::Arc;

use rustc_hash::FxHashMap;

use self::first_fault::FirstFault;
use self::search::Solved;
use super::{Script, SequenceContext};
use crate::checks::{Fault, Severity};
use crate::document::OpId;
use crate::exchange::{Exchange, TestCase};

/// What the confirmations of a run share.
#[derive(Default)]
pub struct Confirmations {
    /// The first request that each operation accepted.
    accepted: FxHashMap<OpId, Arc<TestCase>>,
    /// How many causes of errors have been taken up.
    errors: usize,
    solved: Solved,
}

impl Confirmations {
    pub fn note_accepted(&mut self, first: &Exchange) {
        self.accepted.insert(first.op(), first.interaction.test_case.clone());
    }

    /// Confirms and shrinks a cause. A later fault is tried only while no steps are known.
    pub fn on_fault(
        &mut self,
        context: SequenceContext,
        fault: &Fault,
        exchange: &Arc<Exchange>,
    ) -> Option<Script> {
        if self.solved.borrow().contains(&fault.cause.number) {
            return None;
        }
        let first = FirstFault {
            cause: fault.cause.clone(),
            exchange: exchange.clone(),
            is_first: fault.is_first,
            accepted: self.accepted.get(&exchange.op()).cloned(),
            rank: self.errors,
        };
        self.errors += usize::from(fault.is_first && fault.cause.kind.severity == Severity::Error);
        let (solved, seed) =
            (self.solved.clone(), context.seed_for(exchange) ^ fault.cause.number as u64);
        first.is_worth_trying(&context).then(|| {
            Script::new(context, move |context| search::confirm(context, first, solved, seed))
        })
    }
}
