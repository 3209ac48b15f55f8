//! Something that exists in the API.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};
use std::sync::Arc;

use serde_json::Value;

use super::catalogue::{ColumnId, PoolId};
use super::memory::ScriptId;
use crate::document::OpId;
use crate::exchange::{Derivation, Origin, Recipe, Spot};
use crate::safety::Owned;

const WRITES_REMEMBERED: usize = 3;
const MOST_MISSES: u8 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tenure {
    /// It was there before, or came about by itself. It is only read.
    Foreign,
    /// The run made it, and neither changes nor deletes it, so that things can grow under it.
    Kept,
    /// The run made it, and may do anything to it.
    Spare,
}

#[derive(Debug)]
pub struct Thing {
    pub pool: PoolId,
    /// The exchange that made or showed it.
    pub recipe: Arc<Recipe>,
    /// The keys in that exchange's path, which are its parents' keys.
    pub scope: Vec<Key>,
    /// What its creation named outside the path.
    pub references: Vec<Weak<Thing>>,
    pub fields: RefCell<Vec<Field>>,
    pub tenure: Cell<Tenure>,
    /// That the run made it.
    pub proof: Option<Rc<Owned>>,
    pub lent_to: Cell<Option<ScriptId>>,
    pub gone: Cell<bool>,
    /// It was made or changed by a request that was not meant to work.
    pub odd: Cell<bool>,
    pub has_children: Cell<bool>,
    pub etag: RefCell<Option<(Value, Origin)>>,
    pub writes: RefCell<Vec<Arc<Recipe>>>,
    /// How often in a row a path with its key has led nowhere.
    pub misses: Cell<u8>,
    pub served: Operations,
    pub refused: Operations,
}

/// A set of operations, exact for documents with up to 512.
#[derive(Debug, Default)]
pub struct Operations([Cell<u64>; 8]);

impl Operations {
    pub fn add(&self, op: OpId) {
        self.0[op.0 / 64 % 8].update(|bits| bits | 1 << (op.0 % 64));
    }

    pub fn has(&self, op: OpId) -> bool {
        self.0[op.0 / 64 % 8].get() & 1 << (op.0 % 64) != 0
    }
}

#[derive(Clone, Debug)]
pub struct Field {
    pub column: ColumnId,
    pub value: Value,
    pub spot: Spot,
    pub recipe: Arc<Recipe>,
    /// It is a key that nothing had before the run made this thing.
    pub is_new_key: bool,
}

/// The value of a path's variable.
#[derive(Clone, Debug)]
pub struct Key {
    pub position: usize,
    pub value: Value,
    pub origin: Origin,
    pub thing: Option<Rc<Thing>>,
}

impl Thing {
    pub fn new(
        pool: PoolId,
        recipe: Arc<Recipe>,
        scope: Vec<Key>,
        fields: Vec<Field>,
        proof: Option<Rc<Owned>>,
    ) -> Self {
        Self {
            pool,
            recipe,
            scope,
            references: Vec::new(),
            fields: fields.into(),
            tenure: if proof.is_some() { Tenure::Spare } else { Tenure::Foreign }.into(),
            proof,
            lent_to: None.into(),
            gone: false.into(),
            odd: false.into(),
            has_children: false.into(),
            etag: None.into(),
            writes: Vec::new().into(),
            misses: 0.into(),
            served: Operations::default(),
            refused: Operations::default(),
        }
    }

    pub fn is_own(&self) -> bool {
        self.tenure.get() != Tenure::Foreign
    }

    pub fn parents(&self) -> impl DoubleEndedIterator<Item = &Rc<Self>> {
        self.scope.iter().filter_map(|key| key.thing.as_ref())
    }

    pub fn is_alive(&self) -> bool {
        !self.gone.get() && self.parents().all(|parent| !parent.gone.get())
    }

    pub fn is_open_to(&self, script: Option<ScriptId>) -> bool {
        let is_open =
            |thing: &Self| thing.lent_to.get().is_none_or(|holder| Some(holder) == script);
        self.is_alive() && is_open(self) && self.parents().all(|parent| is_open(parent))
    }

    /// Whether neither it nor any parent can be deleted by the run.
    pub fn is_lasting(&self) -> bool {
        let lasts = |thing: &Self| thing.tenure.get() != Tenure::Spare;
        lasts(self) && self.parents().all(|parent| lasts(parent))
    }

    /// The more operations have accepted it, and the more it was made with, the richer its state.
    pub fn fitness(&self) -> u32 {
        let body = self.recipe.test_case.body.as_ref().and_then(|body| body.value.as_object());
        let flags = body.into_iter().flatten().filter(|(_, value)| **value == true).count().min(4);
        8 * flags as u32 + self.served.0.iter().map(|bits| bits.get().count_ones()).sum::<u32>()
    }

    /// A change may have renamed, moved or archived it, without a word in its reply.
    pub fn miss(&self, is_redirected: bool) {
        self.misses.update(|misses| misses.saturating_add(1));
        let may_have_moved = self.tenure.get() == Tenure::Spare && !self.writes.borrow().is_empty();
        if may_have_moved && (is_redirected || self.misses.get() >= MOST_MISSES) {
            self.gone.set(true);
        }
    }

    pub fn written_by(&self, recipe: Arc<Recipe>) {
        let mut writes = self.writes.borrow_mut();
        if writes.len() == WRITES_REMEMBERED {
            writes.remove(0);
        }
        writes.push(recipe);
    }
}

impl Field {
    pub fn origin(&self, own: bool) -> Origin {
        derived(&self.recipe, self.spot.clone(), own)
    }
}

pub fn derived(recipe: &Arc<Recipe>, at: Spot, own: bool) -> Origin {
    let operation = &recipe.test_case.operation;
    let description = match &at {
        Spot::Reply(pointer) => [pointer, " in the reply to ", operation].concat(),
        Spot::Header(name) => [name, " of the reply to ", operation].concat(),
        Spot::LocationEnd => ["Location of the reply to ", operation].concat(),
        Spot::Request(place) => [place.name(), " as sent to ", operation].concat(),
    };
    let (from, recipe) = (recipe.exchange, Some(recipe.clone()));
    Origin::Derived(Arc::new(Derivation { from, description, at, own, recipe }))
}

impl Key {
    pub fn is_own(&self) -> bool {
        self.origin.derivation().is_none_or(|derivation| derivation.own)
    }

    /// The same key, as part of the address of a thing that the run made.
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

/// `7` and `"7"` are the same key.
pub fn same_key(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(number), Value::String(text))
        | (Value::String(text), Value::Number(number)) => {
            number.as_i64().is_some_and(|number| text.parse() == Ok(number))
        }
        _ => a == b,
    }
}
