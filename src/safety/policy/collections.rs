//! The collections that a document's paths show, and the kinds of resource in them.

use indexmap::IndexMap;

use super::effect::Paths;
use crate::document::{Api, Location, Method, OpId, Operation};
use crate::exchange::Place;
use crate::names::{Verb, Words};
use crate::safety::path::{self, is_key, is_plural, outline, segments};

/// The resources that go by one noun. Nouns match exactly: a book is no booking.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ResourceKind(pub usize);

/// The resources that one variable of one path tells apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct KeySpaceId(pub usize);

#[derive(Debug, Default)]
pub struct KindFacts {
    noun: Words,
    pub creations: Vec<OpId>,
    /// Some operation writes to it, so it is no mere table to look things up in.
    pub is_written: bool,
    pub collections: Vec<KeySpaceId>,
}

#[derive(Debug)]
pub struct Collection {
    /// By the path, then by the variable's name.
    pub kinds: Vec<ResourceKind>,
    pub variable: Words,
    /// The collections of the keys before its own.
    pub above: Vec<KeySpaceId>,
    pub read: Option<OpId>,
    pub list: Option<OpId>,
    pub remove: Option<OpId>,
    /// An operation at its own path makes its resources.
    pub has_creation: bool,
}

/// A variable of a path.
#[derive(Debug)]
pub struct KeyVariable {
    pub place: Place,
    pub collection: KeySpaceId,
    /// It names one resource, and is no date, count, mode or other value.
    pub names_one: bool,
}

#[derive(Debug, Default)]
pub struct Collections {
    kinds: IndexMap<String, KindFacts>,
    by_outline: IndexMap<String, Collection>,
}

impl Collections {
    pub fn get(&self, id: KeySpaceId) -> &Collection {
        &self.by_outline[id.0]
    }

    pub(super) fn get_mut(&mut self, id: KeySpaceId) -> &mut Collection {
        &mut self.by_outline[id.0]
    }

    pub fn outline(&self, id: KeySpaceId) -> &str {
        self.by_outline.get_index(id.0).map_or("", |(outline, _)| outline)
    }

    pub fn find(&self, outline: &str) -> Option<KeySpaceId> {
        self.by_outline.get_index_of(outline).map(KeySpaceId)
    }

    pub fn all(&self) -> impl Iterator<Item = KeySpaceId> + use<> {
        (0..self.by_outline.len()).map(KeySpaceId)
    }

    pub fn facts(&self, kind: ResourceKind) -> &KindFacts {
        &self.kinds[kind.0]
    }

    pub(super) fn facts_mut(&mut self, kind: ResourceKind) -> &mut KindFacts {
        &mut self.kinds[kind.0]
    }

    pub fn noun(&self, kind: ResourceKind) -> &Words {
        &self.facts(kind).noun
    }

    pub fn kind(&self, noun: &Words) -> Option<ResourceKind> {
        let letters: String = noun.iter().collect();
        self.kinds.get_index_of(&letters).filter(|_| !noun.is_empty()).map(ResourceKind)
    }

    pub(super) fn add_kind(&mut self, noun: &Words) -> ResourceKind {
        let entry = self.kinds.entry(noun.iter().collect());
        let kind = ResourceKind(entry.index());
        entry.or_insert_with(|| KindFacts { noun: noun.clone(), ..KindFacts::default() });
        kind
    }

    /// The kind that an operation is about: the last one that its path names.
    pub(super) fn subject(&self, operation: &Operation) -> Option<ResourceKind> {
        let mut fixed = segments(operation).rev().filter(|segment| !is_key(segment));
        fixed.find_map(|segment| {
            let noun = Words::of_segment(segment);
            self.kind(&noun).or_else(|| self.kind(&without_verbs(&noun)))
        })
    }

    /// The collection that a creation fills, if the document has a path for its items.
    pub(super) fn below(&self, operation: &Operation) -> Option<KeySpaceId> {
        let mut above: Vec<&str> = segments(operation).collect();
        // As in `/pets/new`.
        above.pop_if(|last| !is_key(last) && Words::of_segment(last).is_empty());
        self.find(&(outline(above.into_iter()) + "/{}"))
    }

    pub(super) fn add_keys(
        &mut self,
        api: &Api,
        paths: &Paths,
        operation: &Operation,
    ) -> Vec<KeyVariable> {
        let all: Vec<&str> = segments(operation).collect();
        let mut keys: Vec<KeyVariable> = Vec::new();
        for parameter in &operation.parameters[..path::key_count(operation)] {
            let written = format!("{{{}}}", parameter.name);
            let at = all.iter().position(|segment| segment.contains(&written)).unwrap_or_default();
            let (above, segment) = (&all[..at], all.get(at).copied().unwrap_or_default());
            let end = segment.find(&written).map_or(0, |start| start + written.len());
            let item = outline(above.iter().copied().chain([&segment[..end]]));
            let parent = outline(above.iter().copied());
            let mut fixed = above.iter().rev().filter(|segment| !is_key(segment));
            let label = fixed.clone().next().copied().unwrap_or_default();
            let noun = fixed.find_map(|text| Some(noun_of(text)).filter(|noun| !noun.is_empty()));
            let variable = Words::of(&parameter.name);

            let is_id =
                variable.owner_of_id().is_some() || operation.takes_an_address(&parameter.name);
            let is_verb =
                !is_plural(label) && Verb::in_name(&Words::of(label)) > Some(Verb::Creates);
            let is_name = variable.is_identifier() || variable.owner_of_natural_key().is_some();
            let has_items = is_plural(label)
                || paths.at(&parent, Method::Post).is_some()
                || paths.at(&item, Method::Get).is_some()
                    && paths.at(&item, Method::Delete).is_some();
            let is_bound = variable.is_open_ended() && !is_name
                || !is_plural(label) && !has_items && Words::of(label).is_open_ended();
            let names_one = api.schemas.shape(parameter.schema).enumeration.is_empty()
                && !is_bound
                && (is_id
                    || (!is_verb || !variable.split().0.without_pointers().is_empty())
                        && (is_name || has_items));

            let collection = self.find(&item).unwrap_or_else(|| {
                let kind = self.add_kind(&noun.unwrap_or_else(|| variable.split().0));
                let id = KeySpaceId(self.by_outline.len());
                self.facts_mut(kind).collections.push(id);
                // A longer path may call the same segment otherwise: `/pulls/{base}/{head}`.
                let read = paths.at(&item, Method::Get);
                let own_name = read.and_then(|read| read.parameters.get(keys.len()));
                let variable = own_name.map_or(variable, |key| Words::of(&key.name));
                let collection = Collection {
                    kinds: vec![kind],
                    above: keys.iter().map(|key| key.collection).collect(),
                    read: read.map(|read| read.id),
                    list: paths.at(&parent, Method::Get).map(|list| list.id),
                    remove: None,
                    has_creation: false,
                    variable,
                };
                self.by_outline.insert(item, collection);
                id
            });
            let place = Place::parameter(Location::Path, &parameter.name);
            keys.push(KeyVariable { place, collection, names_one });
        }
        keys
    }

    /// `/starred/{repo}` holds repos. It can be told only once all the kinds are known.
    pub(super) fn read_variables(&mut self) {
        for id in self.all() {
            let named = self.kind(&self.get(id).variable.split().0);
            let kinds = &mut self.get_mut(id).kinds;
            kinds.extend(named.filter(|kind| kinds[0] != *kind));
        }
    }
}

/// The noun of a fixed segment; empty for `v2`, `search` or `cancel`.
pub(super) fn noun_of(segment: &str) -> Words {
    let noun = Words::of_segment(segment);
    let is_verb =
        !is_plural(segment) && noun.iter().all(|word| Verb::of(word) >= Some(Verb::Changes));
    if is_verb { Words::default() } else { noun }
}

fn without_verbs(words: &Words) -> Words {
    Words::of(&words.iter().filter(|word| Verb::of(word).is_none()).collect::<Vec<_>>().join("_"))
}
