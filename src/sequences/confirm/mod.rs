//! Trying again to be sure, and finding the shortest steps that bring a fault back from nothing.
//!
//! `search` looks for steps on new resources, `shrink` makes their last request plain and `earlier`
//! the others. `outside` asks what else they depend on, and `unsteady` takes the faults that no steps
//! brought back. `stored` reads back what the API should have refused. All send through `attempts`.

mod attempts;
mod earlier;
mod outside;
mod search;
mod shrink;
pub mod stored;
mod unsteady;

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use self::attempts::Attempts;
use super::tuning::MOST_VAIN_SEARCHES;
use super::{Script, SequenceContext};
use crate::checks::{API_WENT_DOWN, Novelty, Severity, Sighting, Trigger};
use crate::document::OpId;
use crate::exchange::{Exchange, TestCase};

/// What the searches for one cause have come to.
#[derive(Default)]
struct Searched {
    /// Each with its variant's number.
    triggers: Vec<(usize, Trigger)>,
    in_vain: usize,
    op: OpId,
}

/// What the confirmations of a run share.
#[derive(Clone, Default)]
pub struct Confirmations {
    /// The first request that each operation accepted.
    accepted: Rc<RefCell<FxHashMap<OpId, Arc<TestCase>>>>,
    /// By the cause's number.
    searched: Rc<RefCell<FxHashMap<usize, Searched>>>,
}

impl Confirmations {
    pub fn note_accepted(&self, first: &Exchange) {
        self.accepted.borrow_mut().insert(first.op(), first.interaction.test_case.clone());
    }

    /// `health_read` shows whether the API is up.
    pub fn confirm(
        &self,
        context: SequenceContext,
        sighting: Arc<Sighting>,
        health_read: Option<Arc<TestCase>>,
    ) -> Option<Script> {
        self.is_worth_trying(&context, &sighting).then_some(())?;
        let shared = self.clone();
        Some(Script::new(context, async move |context| {
            let (cause, variant) = (sighting.fault.cause.number, sighting.fault.variant.number);
            let op = sighting.exchange.op();
            let attempts = Attempts::new(&context, sighting, shared.clone(), health_read);
            let trigger = search::confirm(attempts).await;
            let mut all = shared.searched.borrow_mut();
            let searched = all.entry(cause).or_insert(Searched { op, ..Searched::default() });
            searched.in_vain += usize::from(trigger.is_none());
            searched.triggers.extend(trigger.map(|trigger| (variant, trigger)));
        }))
    }

    fn accepted(&self, op: OpId) -> Option<Arc<TestCase>> {
        self.accepted.borrow().get(&op).cloned()
    }

    /// Whether any request to the operation fails, for data that no steps could stand for.
    fn needs_data(&self, op: OpId) -> bool {
        let all = self.searched.borrow();
        let mut triggers = all.values().filter(|it| it.op == op).flat_map(|it| &it.triggers);
        triggers.any(|(_, it)| it.needs_data && it.parts.is_empty() && it.state.is_empty())
    }

    fn is_worth_trying(&self, context: &SequenceContext, sighting: &Sighting) -> bool {
        let (fault, kind) = (&sighting.fault, &sighting.fault.cause.kind);
        let is_settled = self.searched.borrow().get(&fault.cause.number).is_some_and(|searched| {
            let steps = sighting.steps();
            let steps: Vec<&TestCase> = steps.iter().map(Arc::as_ref).collect();
            let explains = |(variant, trigger): &(usize, Trigger)| {
                *variant == fault.variant.number || trigger.explains(&context.graph.api, &steps)
            };
            searched.in_vain >= MOST_VAIN_SEARCHES || searched.triggers.iter().any(explains)
        });
        context.settings.checks.confirm_and_shrink
            && (kind.severity == Severity::Error || fault.novelty == Novelty::Bug)
            // An API-wide fault is said once, so it would not show again.
            && !kind.is_api_wide()
            && kind.code != API_WENT_DOWN
            && !is_settled
    }
}
