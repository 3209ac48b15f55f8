//! The collections that replies have shown, their field paths, and a bounded number of resources.

use std::collections::VecDeque;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use super::field_path::{FieldPath, FieldPathId};
use super::history::WriteLog;
use super::made_up::MadeUpNames;
use super::own_index::{KeyHash, OwnIndex};
use super::resource::{Ownership, PathKey, Resource, ResourceField};
use super::tuning::*;
use crate::dependencies::{CollectionId, Graph, is_related_kind};
use crate::names::Words;
use crate::settings::Settings;

/// Replies that use data as member names would have no end of either.
const MOST_COLLECTIONS: usize = 20_000;
const MOST_PATHS_IN_A_COLLECTION: usize = 400;
/// A name is a field path in each of several collections.
const PATHS_FOR_A_NAME: usize = 10;
const CREATIONS_BETWEEN_SWEEPS: usize = 16;

#[derive(Debug, Default)]
pub struct StoredCollection {
    pub nouns: Vec<Words>,
    /// Oldest first.
    pub own: VecDeque<Rc<Resource>>,
    /// A few of `own`.
    pub protected: VecDeque<Rc<Resource>>,
    pub external: VecDeque<Rc<Resource>>,
    /// How many the run created and has lost track of, for lack of room.
    pub evicted: u64,
    pub paths: FxHashMap<Box<str>, FieldPathId>,
    pub writes: WriteLog,
}

pub struct ResourceStore {
    /// The graph's, and then those that replies only mention.
    pub collections: Vec<StoredCollection>,
    pub paths: Vec<FieldPath>,
    pub own: OwnIndex,
    pub made_up: MadeUpNames,
    /// The old names of resources that the run has renamed, which others may still show.
    pub renamed: FxHashSet<String>,
    /// How many resources of one kind may be alive before creating more slows down.
    pub room: usize,
    mentioned: FxHashMap<(CollectionId, Box<str>), CollectionId>,
    most_paths: usize,
    most_external: usize,
}

impl ResourceStore {
    pub fn new(graph: &Graph, settings: &Settings) -> Self {
        let named =
            |nouns: &Vec<_>| StoredCollection { nouns: nouns.clone(), ..Default::default() };
        let kinds = graph.models.iter().filter(|model| model.produces).count();
        let share = (MOST_RESOURCES / kinds.max(1)).max(LEAST_ROOM);
        Self {
            collections: graph.nouns.iter().map(named).collect(),
            paths: Vec::new(),
            own: OwnIndex::default(),
            made_up: MadeUpNames::default(),
            renamed: FxHashSet::default(),
            room: settings.reach.most_things_of_one_kind.min(share),
            mentioned: FxHashMap::default(),
            most_paths: settings.memory.most_names.saturating_mul(PATHS_FOR_A_NAME),
            most_external: settings.memory.most_values_under_one_name,
        }
    }

    pub fn collection(&self, id: CollectionId) -> &StoredCollection {
        &self.collections[id.0]
    }

    pub fn path(&self, id: FieldPathId) -> &FieldPath {
        &self.paths[id.0]
    }

    /// The collection for what the replies of `outer` hold under `member`.
    pub fn collection_under(&mut self, outer: CollectionId, member: &str) -> Option<CollectionId> {
        let key = (outer, member.into());
        if let Some(&known) = self.mentioned.get(&key) {
            return Some(known);
        } else if self.mentioned.len() >= MOST_COLLECTIONS {
            return None;
        }
        let noun = Words::of(member);
        let is_outer = self.collection(outer).nouns.iter().any(|one| is_related_kind(one, &noun));
        let id = if is_outer || noun.is_wrapper() {
            outer
        } else {
            self.collections.push(StoredCollection { nouns: vec![noun], ..Default::default() });
            CollectionId(self.collections.len() - 1)
        };
        self.mentioned.insert(key, id);
        Some(id)
    }

    pub fn path_in(&mut self, id: CollectionId, text: &str, sample: &Value) -> Option<FieldPathId> {
        let StoredCollection { paths, nouns, .. } = &mut self.collections[id.0];
        if let Some(&known) = paths.get(text) {
            return Some(known);
        } else if paths.len() >= MOST_PATHS_IN_A_COLLECTION || self.paths.len() >= self.most_paths {
            return None;
        }
        paths.insert(text.into(), FieldPathId(self.paths.len()));
        self.paths.push(FieldPath::new(id, nouns, text, sample.clone()));
        Some(FieldPathId(self.paths.len() - 1))
    }

    /// Protects it if it `deserves` that, stands on lasting parents, and few like it are.
    pub fn add_own(&mut self, resource: &Rc<Resource>, deserves: bool) {
        resource.parents().for_each(|parent| parent.has_children.set(true));
        self.own.add(resource, self.new_keys(resource));
        self.made_up.add(&resource.recipe);
        let StoredCollection { own, protected, evicted, .. } =
            &mut self.collections[resource.collection.0];
        protected.retain(|one| one.is_alive() && one.is_lasting());
        let parent = |one: &Resource| one.parents().next_back().map(Rc::as_ptr);
        let siblings = protected.iter().filter(|one| parent(one) == parent(resource)).count();
        let has_room =
            siblings < PROTECTED_UNDER_ONE_PARENT && protected.len() < PROTECTED_IN_A_COLLECTION;
        if deserves && has_room && resource.parents().all(|parent| parent.is_lasting()) {
            resource.ownership.set(Ownership::Protected);
            protected.push_back(resource.clone());
        }
        own.push_back(resource.clone());
        if own.len().is_multiple_of(CREATIONS_BETWEEN_SWEEPS) {
            own.retain(|one| one.is_alive());
        }
        if own.len() > 2 * self.room
            && let Some(oldest) =
                own.iter().position(|one| one.ownership.get() == Ownership::Disposable)
        {
            own.remove(oldest);
            *evicted += 1;
        }
    }

    /// Takes in a resource that a reply showed, unless it is known already.
    pub fn add_seen(&mut self, mut seen: Resource) {
        if self.complete_own(&seen) || self.has_external(&seen) {
            return;
        }
        seen.fields.get_mut().iter_mut().for_each(|field| self.made_up.trace_back(field));
        let external = &mut self.collections[seen.collection.0].external;
        external.retain(|other| other.is_alive());
        if external.len() >= self.most_external {
            // What has served best stays, wherever it stands.
            let least = external.iter().enumerate().min_by_key(|(_, other)| other.richness());
            least.map(|(at, _)| at).and_then(|at| external.remove(at));
        }
        external.push_back(Rc::new(seen));
    }

    pub fn remove(&mut self, resource: &Resource) {
        resource.is_gone.set(true);
        self.new_keys(resource).into_iter().for_each(|key| self.own.forget(key));
    }

    pub fn remove_all(&mut self) {
        for StoredCollection { own, protected, external, evicted, .. } in &mut self.collections {
            let all = own.drain(..).chain(external.drain(..)).chain(protected.drain(..));
            all.for_each(|resource| resource.is_gone.set(true));
            *evicted = 0;
        }
        self.own = OwnIndex::default();
    }

    /// A creation that returned nothing has its id in the list, beside the name that we gave.
    /// Says whether `seen` is the run's own.
    fn complete_own(&self, seen: &Resource) -> bool {
        let (fields, nouns) = (seen.fields.borrow(), &self.collection(seen.collection).nouns);
        let identifies = |field: &ResourceField| self.path(field.path).identifies;
        let is_of_its_kind = |own: &Rc<Resource>| {
            let mut own_nouns = self.collection(own.collection).nouns.iter();
            own_nouns.any(|noun| nouns.iter().any(|other| is_related_kind(noun, other)))
        };
        let keys = fields.iter().filter(|field| identifies(field));
        let mut owners = keys.filter_map(|key| self.own.with_key(self.hash(key, &seen.scope)));
        let Some(own) = owners.find(is_of_its_kind) else { return false };
        let mut known = own.fields.borrow_mut();
        for field in fields.iter().filter(|_| own.collection == seen.collection) {
            if known.iter().all(|old| old.path != field.path) {
                let mut field = ResourceField { is_new_key: identifies(field), ..field.clone() };
                self.made_up.trace_back(&mut field);
                known.push(field);
            }
        }
        true
    }

    /// Also true of a resource with no field to know it by.
    fn has_external(&self, seen: &Resource) -> bool {
        let fields = seen.fields.borrow();
        let main = fields.iter().find(|field| self.path(field.path).identifies).or(fields.first());
        let Some(main) = main else { return true };
        self.collection(seen.collection).external.iter().any(|other| {
            other.scope.iter().map(|key| &key.value).eq(seen.scope.iter().map(|key| &key.value))
                && other.is_alive()
                && other
                    .fields
                    .borrow()
                    .iter()
                    .any(|it| it.path == main.path && it.value == main.value)
        })
    }

    fn new_keys(&self, resource: &Resource) -> Vec<KeyHash> {
        let fields = resource.fields.borrow();
        let keys = fields.iter().filter(|field| field.is_new_key);
        keys.map(|field| self.hash(field, &resource.scope)).collect()
    }

    fn hash(&self, field: &ResourceField, scope: &[PathKey]) -> KeyHash {
        let path = self.path(field.path);
        // A key that stands alone is what a list would call the id.
        let name = if path.name.is_empty() { "id" } else { &path.text };
        KeyHash::of(&field.value, &self.collection(path.collection).nouns[0], name, scope)
    }
}
