//! Finding the things that the run made, by a key or by the request that made them.

use std::hash::{Hash, Hasher};
use std::rc::{Rc, Weak};

use rustc_hash::{FxHashMap, FxHasher};
use serde_json::Value;

use super::thing::{Key, Thing};
use crate::exchange::Id;
use crate::names::Words;
use crate::safety::is_unguessable;

const FIRST_SWEEP: usize = 4096;

/// Stands for a key. A long one means the same anywhere; `7` only within its kind, field and parents.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Mark(u64);

impl Mark {
    pub fn of(value: &Value, noun: &Words, field: &str, scope: &[Key]) -> Self {
        let mut hasher = FxHasher::default();
        if !value.as_str().is_some_and(is_unguessable) {
            (noun, field).hash(&mut hasher);
            scope.iter().for_each(|key| hash_key(&key.value, &mut hasher));
        }
        hash_key(value, &mut hasher);
        Self(hasher.finish())
    }
}

fn hash_key(value: &Value, hasher: &mut FxHasher) {
    match value.as_i64().or_else(|| value.as_str()?.parse().ok()) {
        Some(number) => number.hash(hasher),
        None => value.as_str().hash(hasher),
    }
}

#[derive(Default)]
pub struct Register {
    owners: FxHashMap<Mark, Weak<Thing>>,
    made: FxHashMap<Id, Weak<Thing>>,
    next_sweep: usize,
}

impl Register {
    /// Servers hand out the keys of deleted things again.
    pub fn forget(&mut self, mark: Mark) {
        self.owners.remove(&mark);
    }

    pub fn adopt(&mut self, thing: &Rc<Thing>, marks: impl Iterator<Item = Mark>) {
        self.owners.extend(marks.map(|mark| (mark, Rc::downgrade(thing))));
        self.made.entry(thing.recipe.exchange).or_insert_with(|| Rc::downgrade(thing));
        if self.owners.len() + self.made.len() > self.next_sweep.max(FIRST_SWEEP) {
            self.owners.retain(|_, thing| thing.strong_count() > 0);
            self.made.retain(|_, thing| thing.strong_count() > 0);
            self.next_sweep = 2 * (self.owners.len() + self.made.len());
        }
    }

    pub fn owner(&self, mark: Mark) -> Option<Rc<Thing>> {
        self.owners.get(&mark)?.upgrade()
    }

    pub fn made_by(&self, exchange: Id) -> Option<Rc<Thing>> {
        self.made.get(&exchange)?.upgrade()
    }
}
