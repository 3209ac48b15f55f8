//! What the trials of a run have found out, and share.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::fields::ChosenField;
use super::fixtures::Fixture;
use crate::checks::{FaultCode, Finding};
use crate::document::OpId;
use crate::exchange::{Exchange, Place};

/// After this many suspicions that came to nothing, a rule leaves an operation be.
const MOST_DOUBTS: usize = 3;
const CONFIRMED: usize = usize::MAX;

#[derive(Default)]
struct TrialNotes {
    doubts: FxHashMap<(OpId, FaultCode), usize>,
    /// Each with its summary.
    reported: FxHashSet<(OpId, FaultCode, String)>,
    first_successes: FxHashMap<OpId, Arc<Exchange>>,
    /// Of creations.
    accepted_fields: FxHashMap<OpId, Vec<ChosenField>>,
    /// The creations that need resources of their own to refer to.
    renewals: FxHashSet<OpId>,
    /// What each creation fills in by itself.
    bare: FxHashMap<OpId, Fixture>,
    /// By an update.
    changeable: FxHashSet<(OpId, Place)>,
    /// The kinds of value that a creation loses.
    lost: FxHashSet<(OpId, &'static str)>,
}

#[derive(Clone, Default)]
pub struct SharedTrials(Rc<RefCell<TrialNotes>>);

impl SharedTrials {
    pub fn is_open(&self, kind: FaultCode, op: OpId) -> bool {
        self.0.borrow().doubts.get(&(op, kind)).is_none_or(|&doubts| doubts < MOST_DOUBTS)
    }

    pub fn count_doubt(&self, kind: FaultCode, op: OpId) {
        let mut all = self.0.borrow_mut();
        let doubts = all.doubts.entry((op, kind)).or_default();
        *doubts = doubts.saturating_add(1);
    }

    /// Whether it is the first confirmation.
    pub fn confirm(&self, Finding { kind, exchange, description, .. }: &Finding) -> bool {
        let (mut all, op) = (self.0.borrow_mut(), exchange.op());
        let is_first = all.doubts.insert((op, *kind), CONFIRMED) != Some(CONFIRMED);
        all.reported.insert((op, *kind, description.summary.clone()))
            && (is_first || exchange.case().expects.is_some())
    }

    pub fn note_first_success(&self, exchange: &Arc<Exchange>) {
        self.0.borrow_mut().first_successes.entry(exchange.op()).or_insert(exchange.clone());
    }

    pub fn first_success(&self, op: OpId) -> Option<Arc<Exchange>> {
        self.0.borrow().first_successes.get(&op).cloned()
    }

    pub fn note_fields(&self, create: OpId, fields: &[ChosenField]) {
        self.0.borrow_mut().accepted_fields.insert(create, fields.to_vec());
    }

    pub fn accepted_fields(&self, create: OpId) -> Option<Vec<ChosenField>> {
        self.0.borrow().accepted_fields.get(&create).cloned()
    }

    pub fn note_renewal(&self, create: OpId) {
        self.0.borrow_mut().renewals.insert(create);
    }

    pub fn renews_references(&self, create: OpId) -> bool {
        self.0.borrow().renewals.contains(&create)
    }

    pub fn note_bare(&self, bare: &Fixture) {
        self.0.borrow_mut().bare.insert(bare.creation.op(), bare.clone());
    }

    pub fn bare(&self, create: OpId) -> Option<Fixture> {
        self.0.borrow().bare.get(&create).cloned()
    }

    pub fn note_changeable(&self, update: OpId, field: &ChosenField) {
        self.0.borrow_mut().changeable.insert((update, field.place.clone()));
    }

    pub fn is_changeable(&self, update: OpId, field: &ChosenField) -> bool {
        self.0.borrow().changeable.contains(&(update, field.place.clone()))
    }

    pub fn note_lost(&self, create: OpId, what: &'static str) {
        self.0.borrow_mut().lost.insert((create, what));
    }

    pub fn is_lost(&self, create: OpId, what: &'static str) -> bool {
        self.0.borrow().lost.contains(&(create, what))
    }
}
