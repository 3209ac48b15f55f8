//! The resources that are proved to be the run's own. Only this folder can say that of one.

mod creation;
mod reading;
mod recall;

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::{Rc, Weak};
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

pub use self::creation::{Duplicates, SentCreation, after_creation};
pub use self::reading::{after_change, after_read};
pub use self::recall::{Leftover, Way, recall};
use super::existing::{Existing, Generations, leaf};
use super::ledger::{self, Entry};
use super::policy::{KeySpaceId, Policy, ResourceKind};
use super::reply::Names;
use super::values::{hash_of, is_random_id, marker, markers_in};
use crate::document::{Api, OpId};
use crate::exchange::Id;

/// Beyond these, a resource stays known only while something else in the run holds it.
const MOST_RECENT: usize = 4000;
const FIRST_SWEEP: usize = 8192;
const MOST_ADDRESSES: usize = 8;

/// Whether a field of this name holds a secret, which the ledger must not.
pub type IsSecret = fn(&Api, OpId, &str) -> bool;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum OwnedState {
    /// Proved, when the API had restarted this many times.
    Live(u32),
    /// It may be gone, and its id another's, since this request.
    Doubted(Id),
    Gone(Id),
    /// It is gone, and the next resource got the next number.
    PassedOver(Id),
}

#[derive(Debug)]
pub struct Owned {
    /// Its id in the ledger.
    entry: u64,
    creation: OpId,
    /// Its keys and its parents', and what it refers to. A path's variable is written `{name}`.
    keys: RefCell<IndexMap<String, String>>,
    /// Those of `keys` that are ids of its own.
    ids: RefCell<Vec<String>>,
    marks: RefCell<Vec<(String, String)>>,
    /// In its creation's path, outermost first.
    parents: Vec<Rc<Owned>>,
    /// What its creation named elsewhere. It may go when they do.
    references: Vec<Rc<Owned>>,
    state: Cell<OwnedState>,
    /// A change was accepted whose result has not been seen.
    is_dirty: Cell<bool>,
    /// A change to it has been let go, so it may no longer be what was sent to make it.
    pub(super) is_touched: Cell<bool>,
    pub(super) holds_others: Cell<bool>,
    /// The changes on their way that name it by an id which could be handed out again.
    pub(super) uses: Cell<u32>,
    pub(super) is_being_removed: Cell<bool>,
}

impl Owned {
    pub fn is_gone(&self) -> bool {
        matches!(self.state.get(), OwnedState::Gone(_) | OwnedState::PassedOver(_))
    }

    pub fn has_key(&self, value: &serde_json::Value) -> bool {
        super::values::text_of(value).is_some_and(|text| self.has(&text))
    }

    pub(super) fn entry(&self) -> u64 {
        self.entry
    }

    pub(super) fn creation(&self) -> OpId {
        self.creation
    }

    /// Whether this is one of its keys, or of those that it was made with.
    pub(super) fn has(&self, text: &str) -> bool {
        self.keys.borrow().values().any(|key| key == text)
    }

    pub(super) fn has_in(&self, field: &str, text: &str) -> bool {
        self.keys.borrow().iter().any(|(name, key)| key == text && leaf(name) == field)
    }

    /// Whether a key may have been made from its value in this field, as a slug is.
    pub(super) fn may_be_named_after(&self, field: &str, key: &str) -> bool {
        const TELLING_START: usize = 3;
        let plain = |text: &str| -> String {
            text.to_lowercase().chars().filter(char::is_ascii_alphanumeric).collect()
        };
        let (keys, key) = (self.keys.borrow(), plain(key));
        let mut names = keys.iter().filter(|(name, _)| leaf(name) == field).peekable();
        names.peek().is_none()
            || names
                .map(|(_, name)| plain(name))
                .any(|it| key.contains(&it[..it.len().min(TELLING_START)]))
    }

    /// How many of its parents are the run's own too.
    pub(super) fn depth(&self) -> usize {
        self.parents.len()
    }

    fn has_random_id(&self) -> bool {
        let keys = self.keys.borrow();
        self.ids.borrow().iter().filter_map(|id| keys.get(id)).any(|id| is_random_id(id))
    }

    fn has_id(&self, text: &str) -> bool {
        let keys = self.keys.borrow();
        self.ids.borrow().iter().any(|id| keys.get(id).is_some_and(|key| key == text))
    }

    fn values_at(&self, address: &KeyLayout) -> Option<Vec<String>> {
        let keys = self.keys.borrow();
        address.keys.iter().map(|name| keys.get(name).cloned()).collect()
    }
}

/// Where an operation's resources are found: which of their keys goes into each variable.
#[derive(Clone, Debug, PartialEq, Eq)]
struct KeyLayout {
    collection: KeySpaceId,
    keys: Vec<String>,
}

#[derive(Hash)]
enum Lookup<'a> {
    /// By the values of a path's variables.
    Path(KeySpaceId, &'a [String]),
    /// By an id, within the parent of this entry, or within none.
    Id(ResourceKind, u64, &'a str),
    Marker(u64),
    Address(&'a str),
    Entry(u64),
}

/// What the run knows of who made what.
pub struct OwnedResources {
    api: Arc<Api>,
    policy: Arc<Policy>,
    is_secret: IsSecret,
    /// What `is_secret` said of each operation and name.
    secrets: RefCell<FxHashMap<u64, bool>>,
    pub(super) names: Names,
    pub(super) existing: Existing,
    index: FxHashMap<u64, Weak<Owned>>,
    next_sweep: usize,
    recent: VecDeque<Rc<Owned>>,
    recalled: Vec<Rc<Owned>>,
    /// The markers of the texts that were made up for the run's own resources.
    made_up: Generations<()>,
    addresses: Vec<Vec<KeyLayout>>,
    pub(super) duplicates: Vec<Duplicates>,
    /// For each operation, whether it has made a resource.
    has_made: Vec<bool>,
    /// For each operation, whether it has been seen to pass over the id of a deleted resource.
    skips_old_ids: Vec<bool>,
    restarts: u32,
    /// The newest request that has been drafted.
    pub(super) newest: Id,
    next_entry: u64,
    /// What the ledger has yet to be told.
    pub(super) entries: Vec<Entry>,
}

impl OwnedResources {
    pub fn new(api: Arc<Api>, policy: Arc<Policy>, is_secret: IsSecret, first_entry: u64) -> Self {
        let operations = api.operations.len();
        Self {
            secrets: RefCell::default(),
            names: Names::default(),
            existing: Existing::default(),
            index: FxHashMap::default(),
            next_sweep: FIRST_SWEEP,
            recent: VecDeque::new(),
            recalled: Vec::new(),
            made_up: Generations::default(),
            addresses: vec![Vec::new(); operations],
            duplicates: (0..operations).map(|_| Duplicates::default()).collect(),
            has_made: vec![false; operations],
            skips_old_ids: vec![false; operations],
            restarts: 0,
            newest: Id::default(),
            next_entry: first_entry,
            entries: Vec::new(),
            api,
            policy,
            is_secret,
        }
    }

    fn find(&self, lookup: Lookup) -> Option<Rc<Owned>> {
        self.index.get(&hash_of(lookup))?.upgrade()
    }

    /// The resource at a path, whatever has become of it.
    pub fn at(&self, collection: KeySpaceId, values: &[String]) -> Option<Rc<Owned>> {
        self.find(Lookup::Path(collection, values))
    }

    /// The resource that an id names in a request below these parents.
    pub fn with_id(
        &self,
        kind: ResourceKind,
        id: &str,
        parents: &[Rc<Owned>],
    ) -> Option<Rc<Owned>> {
        let scopes = parents.iter().rev().map(|parent| parent.entry).chain([0]);
        let mut found = scopes.filter_map(|scope| self.find(Lookup::Id(kind, scope, id)));
        found.find(|owned| self.has_its_id(owned))
    }

    /// The resource that gave this as its own address, if it still means that one.
    pub fn at_address(&self, text: &str) -> Option<Rc<Owned>> {
        let found = text.contains('/').then(|| self.find(Lookup::Address(text)))?;
        found.filter(|owned| owned.has_random_id() || self.has_its_id(owned))
    }

    /// The resource whose marker or random id a text holds.
    pub fn marked(&self, text: &str) -> Option<Rc<Owned>> {
        markers_in(text).find_map(|marker| self.find(Lookup::Marker(marker)))
    }

    /// Whether a text holds something that only the run's own resources can have.
    pub fn is_marked(&self, text: &str) -> bool {
        markers_in(text).any(|marker| {
            self.made_up.get(marker).is_some() || self.find(Lookup::Marker(marker)).is_some()
        })
    }

    /// Whether an id that could be handed out again still means this resource.
    pub fn is_live(&self, owned: &Owned) -> bool {
        let is_there = |other: &Rc<Owned>| matches!(other.state.get(), OwnedState::Live(_));
        owned.state.get() == OwnedState::Live(self.restarts)
            && owned.parents.iter().chain(&owned.references).all(is_there)
    }

    /// Whether its id means this resource, or nothing at all.
    pub fn has_its_id(&self, owned: &Owned) -> bool {
        let is_spent = |one: &Owned| one.is_gone() && self.skips_old_ids[one.creation.0];
        let is_settled =
            |one: &Owned| one.state.get() == OwnedState::Live(self.restarts) || is_spent(one);
        self.is_live(owned)
            || is_settled(owned)
                && self.skips_old_ids[owned.creation.0]
                && owned
                    .parents
                    .iter()
                    .all(|parent| self.has_its_id(parent) || parent.has_random_id())
    }

    /// Whether `key` names this resource in this collection, under some parents.
    pub fn is_key_in(&self, owned: &Owned, collection: KeySpaceId, key: &str) -> bool {
        let keys = owned.keys.borrow();
        let mut addresses = self.addresses[owned.creation.0].iter();
        addresses.any(|address| {
            let last = address.keys.last().and_then(|name| keys.get(name));
            address.collection == collection && last.is_some_and(|last| last == key)
        })
    }

    pub fn is_id_of(&self, owned: &Owned, kind: ResourceKind, id: &str) -> bool {
        owned.has_id(id) && self.kinds_of(owned.creation).contains(&kind)
    }

    pub fn has_made(&self, op: OpId) -> bool {
        self.has_made[op.0]
    }

    pub fn note_made_up(&mut self, marker: u64) {
        self.made_up.entry(marker, ());
    }

    /// The API was down, and may have lost its data, and begun to count again.
    pub fn doubt_all(&mut self) {
        self.restarts += 1;
        self.skips_old_ids.fill(false);
    }

    pub fn doubt(&self, owned: &Owned) {
        if !owned.is_gone() {
            owned.state.set(OwnedState::Doubted(self.newest));
        }
    }

    pub fn bury(&mut self, owned: &Owned) {
        if !owned.is_gone() {
            owned.state.set(OwnedState::Gone(self.newest));
            self.entries.push(Entry::Closed(owned.entry));
        }
    }

    /// From now on it is not deleted, and neither is what it is in.
    pub fn note_holds_others(&mut self, owned: &Rc<Owned>) {
        for holder in owned.parents.iter().chain([owned]) {
            if !holder.holds_others.replace(true) {
                self.write_down(holder);
            }
        }
    }

    pub fn is_secret(&self, op: OpId, name: &str) -> bool {
        let mut secrets = self.secrets.borrow_mut();
        *secrets.entry(hash_of((op, name))).or_insert_with(|| (self.is_secret)(&self.api, op, name))
    }

    pub fn new_entry(&mut self) -> u64 {
        self.next_entry += 1;
        self.next_entry
    }

    /// The kinds by which other requests may refer to what an operation makes.
    fn kinds_of(&self, creation: OpId) -> Vec<ResourceKind> {
        let collections = self.addresses[creation.0].iter().map(|address| address.collection);
        let kinds = collections.map(|id| self.policy.collections.get(id).kinds[0]);
        let rules = self.policy.of(creation);
        let is_plain = rules.effect == super::Effect::Creates || rules.is_true_creation;
        kinds.chain(rules.subject.filter(|_| is_plain)).collect()
    }

    /// Makes it findable by all its keys.
    fn list(&mut self, owned: &Rc<Owned>) {
        let mut lookups = vec![hash_of(Lookup::Entry(owned.entry))];
        for address in &self.addresses[owned.creation.0] {
            let values = owned.values_at(address);
            lookups.extend(values.map(|values| hash_of(Lookup::Path(address.collection, &values))));
        }
        let (keys, ids) = (owned.keys.borrow(), owned.ids.borrow());
        lookups.extend(keys.get(creation::ADDRESS).map(|text| hash_of(Lookup::Address(text))));
        // Of two numbers, a reference means the one called `id`.
        let is_plain =
            |name: &&String| ids.len() == 1 || self.names.of(leaf(name)).words.last() == "id";
        let main = ids.iter().filter(is_plain).filter_map(|name| keys.get(name));
        for (id, kind) in main
            .flat_map(|id| self.kinds_of(owned.creation).into_iter().map(move |kind| (id, kind)))
        {
            lookups.extend(
                owned.parents.iter().map(|parent| hash_of(Lookup::Id(kind, parent.entry, id))),
            );
            // Two collections of one noun may each have their own 7.
            let mut others = self.policy.collections.facts(kind).creations.iter();
            let home = self.policy.of(owned.creation).home;
            if others
                .all(|&other| self.policy.of(other).home.is_none_or(|other| Some(other) == home))
                || self.policy.of(owned.creation).keys.is_empty()
            {
                lookups.push(hash_of(Lookup::Id(kind, 0, id)));
            }
        }
        let random = ids.iter().filter_map(|name| keys.get(name)).filter(|id| is_random_id(id));
        lookups.extend(random.map(|id| hash_of(Lookup::Marker(marker(id)))));
        self.index.extend(lookups.into_iter().map(|lookup| (lookup, Rc::downgrade(owned))));
        if self.index.len() > self.next_sweep {
            self.index.retain(|_, owned| owned.strong_count() > 0);
            self.next_sweep = (2 * self.index.len()).max(FIRST_SWEEP);
        }
    }

    /// A marker stays with the first resource that showed it.
    fn list_marker(&mut self, marker: u64, owned: &Rc<Owned>) {
        if self.find(Lookup::Marker(marker)).is_none() {
            self.index.insert(hash_of(Lookup::Marker(marker)), Rc::downgrade(owned));
        }
    }

    fn keep(&mut self, owned: &Rc<Owned>) {
        self.list(owned);
        self.write_down(owned);
        self.has_made[owned.creation.0] = true;
        if self.recent.len() == MOST_RECENT {
            self.recent.pop_front();
        }
        self.recent.push_back(owned.clone());
    }

    fn add_address(&mut self, creation: OpId, address: KeyLayout) {
        let known = &mut self.addresses[creation.0];
        if known.len() == MOST_ADDRESSES || known.contains(&address) {
            return;
        }
        let parents = &self.policy.of(creation).keys;
        let above = &self.policy.collections.get(address.collection).above;
        self.entries.push(Entry::Address(ledger::Address {
            operation: self.api.operation(creation).route(),
            path: self.policy.collections.outline(address.collection).to_owned(),
            keys: address.keys.clone(),
            is_nested: parents
                .iter()
                .all(|key| above.contains(&key.collection) || key.collection == address.collection),
        }));
        known.push(address);
        let all = self
            .index
            .values()
            .filter_map(Weak::upgrade)
            .filter(|owned| owned.creation == creation);
        let all: FxHashMap<u64, Rc<Owned>> = all.map(|owned| (owned.entry, owned)).collect();
        all.values().for_each(|owned| self.list(owned));
    }

    fn write_down(&mut self, owned: &Owned) {
        let is_open =
            |name: &str| !self.is_secret(owned.creation, leaf(name).trim_matches(['{', '}']));
        let keys = owned.keys.borrow();
        let secrets: Vec<&String> =
            keys.iter().filter(|(name, _)| !is_open(name)).map(|(_, text)| text).collect();
        let is_shown = |name: &str, text: &String| is_open(name) && !secrets.contains(&text);
        let keys = keys.iter().filter(|(name, text)| is_shown(name, text));
        let marks = owned.marks.borrow();
        self.entries.push(Entry::Created(ledger::Created {
            id: owned.entry,
            operation: self.api.operation(owned.creation).route(),
            under: owned.parents.last().map(|parent| parent.entry),
            keys: keys.map(|(name, text)| (name.clone(), text.clone())).collect(),
            marks: marks.iter().filter(|(name, text)| is_shown(name, text)).cloned().collect(),
            holds_others: owned.holds_others.get(),
            more: 0,
        }));
    }
}
