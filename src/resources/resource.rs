//! Something that exists in the API.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};
use std::sync::Arc;

use jiff::Timestamp;
use serde_json::Value;

use super::field_path::FieldPathId;
use super::history::WriteLog;
use super::tuning::{MERIT_OF_A_FLAG, MOST_FLAGS_COUNTED};
use crate::dependencies::CollectionId;
use crate::document::OpId;
use crate::exchange::{Derivation, Origin, Recipe, ScriptId, Spot};
use crate::safety::Owned;

const MOST_MISSES: u8 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ownership {
    /// It was there before, or came about by itself. It is only read.
    External,
    /// The run created it, and neither changes nor deletes it, so that others can grow under it.
    Protected,
    /// The run created it, and may do anything to it.
    Disposable,
}

/// Who alone may name a resource for now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lease {
    Script(ScriptId),
    /// A request is out to delete it.
    Removal,
}

#[derive(Debug)]
pub struct Resource {
    pub collection: CollectionId,
    /// The exchange that created or showed it.
    pub recipe: Arc<Recipe>,
    /// The keys in that exchange's path, which are its parents' keys.
    pub scope: Vec<PathKey>,
    /// What its creation named outside the path.
    pub references: Vec<Weak<Resource>>,
    pub fields: RefCell<Vec<ResourceField>>,
    pub ownership: Cell<Ownership>,
    /// That the run created it.
    pub proof: Option<Rc<Owned>>,
    /// When the user's `delayAfterCreating` ends.
    pub ready_at: Option<Timestamp>,
    pub lease: Cell<Option<Lease>>,
    pub is_gone: Cell<bool>,
    pub has_children: Cell<bool>,
    pub etag: RefCell<Option<(Value, Origin)>>,
    pub writes: RefCell<WriteLog>,
    /// How often in a row a path with its key has led nowhere.
    pub misses: Cell<u8>,
    pub accepted_by: OperationSet,
    pub refused_by: OperationSet,
}

/// Exact for documents with up to 512 operations.
#[derive(Debug, Default)]
pub struct OperationSet([Cell<u64>; 8]);

impl OperationSet {
    pub fn add(&self, op: OpId) {
        self.0[op.0 / 64 % 8].update(|bits| bits | 1 << (op.0 % 64));
    }

    pub fn has(&self, op: OpId) -> bool {
        self.0[op.0 / 64 % 8].get() & 1 << (op.0 % 64) != 0
    }
}

#[derive(Clone, Debug)]
pub struct ResourceField {
    pub path: FieldPathId,
    pub value: Value,
    pub spot: Spot,
    pub recipe: Arc<Recipe>,
    /// It is a key that nothing had before the run created this resource.
    pub is_new_key: bool,
}

/// The value of a path's variable.
#[derive(Clone, Debug)]
pub struct PathKey {
    pub position: usize,
    pub value: Value,
    pub origin: Origin,
    pub resource: Option<Rc<Resource>>,
}

impl Resource {
    pub fn external(
        collection: CollectionId,
        recipe: Arc<Recipe>,
        scope: Vec<PathKey>,
        fields: Vec<ResourceField>,
    ) -> Self {
        Self {
            collection,
            recipe,
            scope,
            references: Vec::new(),
            fields: fields.into(),
            ownership: Ownership::External.into(),
            proof: None,
            ready_at: None,
            lease: None.into(),
            is_gone: false.into(),
            has_children: false.into(),
            etag: None.into(),
            writes: RefCell::default(),
            misses: 0.into(),
            accepted_by: OperationSet::default(),
            refused_by: OperationSet::default(),
        }
    }

    pub fn is_own(&self) -> bool {
        self.ownership.get() != Ownership::External
    }

    pub fn parents(&self) -> impl DoubleEndedIterator<Item = &Rc<Self>> {
        self.scope.iter().filter_map(|key| key.resource.as_ref())
    }

    pub fn is_alive(&self) -> bool {
        self.and_parents(|one| !one.is_gone.get())
    }

    pub fn is_open_to(&self, script: Option<ScriptId>, now: Timestamp) -> bool {
        self.and_parents(|one| {
            !one.is_gone.get()
                && one.lease.get().is_none_or(|lease| Some(lease) == script.map(Lease::Script))
                && one.ready_at.is_none_or(|ready_at| ready_at <= now)
        })
    }

    /// Whether neither it nor any parent can be deleted by the run.
    pub fn is_lasting(&self) -> bool {
        self.and_parents(|one| one.ownership.get() != Ownership::Disposable)
    }

    /// The more operations have accepted it, and the more it was created with, the richer its state.
    pub fn richness(&self) -> u32 {
        let body = self.recipe.test_case.body.as_ref().and_then(|body| body.value.as_object());
        let flags = body.into_iter().flatten().filter(|(_, value)| **value == true).count();
        let accepted: u32 = self.accepted_by.0.iter().map(|bits| bits.get().count_ones()).sum();
        MERIT_OF_A_FLAG * flags.min(MOST_FLAGS_COUNTED) as u32 + accepted
    }

    /// A change may have renamed, moved or archived it, without a word in its reply.
    pub fn miss(&self, is_redirected: bool) {
        self.misses.update(|misses| misses.saturating_add(1));
        let may_have_moved = self.ownership.get() == Ownership::Disposable
            && self.writes.borrow().all().next().is_some();
        if may_have_moved && (is_redirected || self.misses.get() >= MOST_MISSES) {
            self.is_gone.set(true);
        }
    }

    fn and_parents(&self, holds: impl Fn(&Self) -> bool) -> bool {
        holds(self) && self.parents().all(|parent| holds(parent))
    }
}

impl ResourceField {
    pub fn new(path: FieldPathId, value: Value, spot: Spot, recipe: &Arc<Recipe>) -> Self {
        Self { path, value, spot, recipe: recipe.clone(), is_new_key: false }
    }
}

impl PathKey {
    pub fn is_own(&self) -> bool {
        self.origin.derivation().is_none_or(|derivation| derivation.own)
    }

    /// The same key, as part of the address of a resource that the run created.
    pub fn adopted(&self) -> Self {
        let origin = match self.origin.derivation() {
            Some(derivation) if !derivation.own => {
                Origin::Derived(Arc::new(Derivation { own: true, ..Derivation::clone(derivation) }))
            }
            _ => self.origin.clone(),
        };
        Self { origin, ..self.clone() }
    }
}

pub fn derived(recipe: &Arc<Recipe>, at: Spot, own: bool) -> Origin {
    let operation = &recipe.test_case.operation;
    let description = match &at {
        Spot::Reply(pointer) => [pointer, " in the reply to ", operation].concat(),
        Spot::Header(name) => [name, " of the reply to ", operation].concat(),
        Spot::LocationEnd => ["Location of the reply to ", operation].concat(),
        Spot::Request(place) => [place.name(), " as sent to ", operation].concat(),
        Spot::ReplyEnd(pointer) => {
            ["the end of ", pointer, " in the reply to ", operation].concat()
        }
        Spot::Joined(_) | Spot::Fixed(_) => ["a link of ", operation].concat(),
    };
    let (from, recipe) = (recipe.exchange, Some(recipe.clone()));
    Origin::Derived(Arc::new(Derivation { from, description, at, own, recipe }))
}
