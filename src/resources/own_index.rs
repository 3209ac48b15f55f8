//! Finding the resources that the run created, by a key or by the request that created them.

use std::hash::{Hash, Hasher};
use std::rc::{Rc, Weak};

use rustc_hash::{FxHashMap, FxHasher};
use serde_json::Value;

use super::resource::{PathKey, Resource};
use crate::exchange::Id;
use crate::names::Words;
use crate::safety::is_unguessable;

const FIRST_SWEEP: usize = 4096;

/// A long key means the same anywhere; `7` only within its kind, field and parents.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct KeyHash(u64);

impl KeyHash {
    pub fn of(value: &Value, noun: &Words, field: &str, scope: &[PathKey]) -> Self {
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
pub struct OwnIndex {
    by_key: FxHashMap<KeyHash, Weak<Resource>>,
    by_creation: FxHashMap<Id, Weak<Resource>>,
    next_sweep: usize,
}

impl OwnIndex {
    pub fn add(&mut self, resource: &Rc<Resource>, keys: Vec<KeyHash>) {
        self.by_key.extend(keys.into_iter().map(|key| (key, Rc::downgrade(resource))));
        self.by_creation.entry(resource.recipe.exchange).or_insert_with(|| Rc::downgrade(resource));
        if self.by_key.len() + self.by_creation.len() > self.next_sweep.max(FIRST_SWEEP) {
            self.by_key.retain(|_, resource| resource.strong_count() > 0);
            self.by_creation.retain(|_, resource| resource.strong_count() > 0);
            self.next_sweep = 2 * (self.by_key.len() + self.by_creation.len());
        }
    }

    /// Servers hand out the keys of deleted resources again.
    pub fn forget(&mut self, key: KeyHash) {
        self.by_key.remove(&key);
    }

    pub fn with_key(&self, key: KeyHash) -> Option<Rc<Resource>> {
        self.by_key.get(&key)?.upgrade()
    }

    pub fn created_by(&self, exchange: Id) -> Option<Rc<Resource>> {
        self.by_creation.get(&exchange)?.upgrade()
    }
}
