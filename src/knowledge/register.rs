//! Which keys have been seen, and which belong to things that the run made.

use std::hash::{Hash, Hasher};
use std::rc::{Rc, Weak};

use rustc_hash::{FxHashMap, FxHasher};
use serde_json::Value;

use super::guard::is_unguessable;
use super::thing::{Key, Thing};
use crate::exchange::Id;
use crate::names::Words;

const KEYS_IN_A_GENERATION: usize = 50_000;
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
    /// The newest request at the time a key was first seen. The first generation, which holds
    /// what the API had before the run, is never dropped.
    generations: [FxHashMap<Mark, Id>; 3],
    owners: FxHashMap<Mark, Weak<Thing>>,
    made: FxHashMap<Id, Weak<Thing>>,
    next_sweep: usize,
}

impl Register {
    pub fn see(&mut self, mark: Mark, newest: Id) {
        if self.first_seen(mark).is_some() {
            return;
        }
        let [first, older, newer] = &mut self.generations;
        if newer.len() >= KEYS_IN_A_GENERATION {
            std::mem::swap(older, newer);
            newer.clear();
        }
        if first.len() < KEYS_IN_A_GENERATION { first } else { newer }.insert(mark, newest);
    }

    /// A list may show a new thing before the reply to its creation is in, hence the request.
    pub fn was_seen_before(&self, mark: Mark, request: Id) -> bool {
        self.first_seen(mark).is_some_and(|newest| newest < request)
    }

    /// Servers hand out the keys of deleted things again.
    pub fn forget(&mut self, mark: Mark) {
        self.owners.remove(&mark);
        for generation in &mut self.generations {
            generation.remove(&mark);
        }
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

    fn first_seen(&self, mark: Mark) -> Option<Id> {
        self.generations.iter().find_map(|generation| generation.get(&mark).copied())
    }
}
