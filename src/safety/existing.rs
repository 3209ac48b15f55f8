//! The keys and values that replies have shown of resources which the run did not make.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::policy::ResourceKind;
use super::reply::Field;
use super::values::hash_of;
use crate::exchange::Id;
use crate::names::Words;

const IN_A_GENERATION: usize = 40_000;
const LONGEST_VALUE: usize = 80;

/// A bounded map that forgets its oldest entries but for the first, which came before any write.
#[derive(Debug)]
pub struct Generations<T>([FxHashMap<u64, T>; 3]);

impl<T> Default for Generations<T> {
    fn default() -> Self {
        Self(Default::default())
    }
}

impl<T> Generations<T> {
    pub fn get(&self, key: u64) -> Option<&T> {
        self.0.iter().find_map(|generation| generation.get(&key))
    }

    /// The entry, which is `value` if there was none.
    pub fn entry(&mut self, key: u64, value: T) -> &mut T {
        let known = self.0.iter().position(|generation| generation.contains_key(&key));
        let [first, older, newer] = &mut self.0;
        if known.is_none() && newer.len() >= IN_A_GENERATION / 2 {
            std::mem::swap(older, newer);
            newer.clear();
        }
        let at = known.unwrap_or(if first.len() < IN_A_GENERATION { 0 } else { 2 });
        self.0[at].entry(key).or_insert(value)
    }
}

#[derive(Clone, Copy, Debug)]
struct Glimpse {
    /// The newest request at the time.
    when: Id,
    kind: Option<u32>,
    /// The record that showed it, until a second one does.
    only_in: Option<u32>,
}

#[derive(Hash)]
enum Fact<'a> {
    /// An id in one field of one kind, under the parents that this hash stands for.
    Id(ResourceKind, u64, &'a str, &'a str),
    /// Any key of a kind that has no parent.
    TopLevel(ResourceKind, &'a str),
    /// A text that is the key of something.
    KeyVariable(&'a str),
    Value(ResourceKind, &'a Words, &'a str),
    /// Its records have a position or a priority.
    Ranked(ResourceKind),
    /// A key that was shown below the run's own resource of this number.
    Below(u64, &'a str),
}

/// Where a record was shown.
#[derive(Clone, Copy)]
pub struct Whereabouts {
    pub kind: Option<ResourceKind>,
    /// Stands for its parents' keys.
    pub parents: Option<u64>,
}

#[derive(Debug, Default)]
pub struct Existing(Generations<Glimpse>);

impl Existing {
    pub fn see(&mut self, fields: &[Field], at: Whereabouts, when: Id) {
        let keys = fields.iter().filter(|field| field.is_own && field.is_key());
        let record = keys.map(|field| &field.text).next().map(|key| hash_of(key) as u32);
        for field in fields {
            let is_bare = |owner: &Option<Words>| owner.as_ref().is_some_and(Words::is_empty);
            let is_its_key =
                field.is_own && (is_bare(&field.name.id_of) || is_bare(&field.name.natural_key_of));
            let kind = at.kind.filter(|_| is_its_key).map(|kind| kind.0 as u32);
            let mut note = |fact: Fact| {
                let glimpse = self.0.entry(hash_of(fact), Glimpse { when, kind, only_in: record });
                glimpse.only_in = glimpse.only_in.filter(|_| glimpse.only_in == record);
                glimpse.kind = glimpse.kind.or(kind);
            };
            let (text, is_number) = (&*field.text, field.text.parse::<f64>().is_ok());
            if field.is_key() && (!is_number || text.len() > 8) {
                note(Fact::KeyVariable(text));
            }
            let Some(kind) = at.kind.filter(|_| field.is_own) else { continue };
            if field.name.id_of.is_some() {
                note(Fact::Id(kind, at.parents.unwrap_or(0), leaf(&field.path), text));
            }
            if is_number && field.name.is_rank {
                note(Fact::Ranked(kind));
            }
            if is_its_key && at.parents.is_none() {
                note(Fact::TopLevel(kind, text));
            }
            if text.len() <= LONGEST_VALUE {
                note(Fact::Value(kind, &field.name.words, text));
            }
        }
    }

    pub fn see_below(&mut self, own: u64, key: &str, when: Id) {
        self.0.entry(hash_of(Fact::Below(own, key)), Glimpse { when, kind: None, only_in: None });
    }

    fn get(&self, fact: impl Hash) -> Option<&Glimpse> {
        self.0.get(hash_of(fact))
    }

    /// A list may show a new resource before the reply to its creation is in, hence the request.
    pub fn had_id(&self, at: Whereabouts, field: &str, id: &str, request: Id) -> bool {
        let ids = at.kind.into_iter().flat_map(|kind| {
            [at.parents.unwrap_or(0), 0].map(|parents| Fact::Id(kind, parents, leaf(field), id))
        });
        ids.chain([Fact::KeyVariable(id)])
            .any(|fact| self.get(fact).is_some_and(|seen| seen.when < request))
    }

    pub fn has_key(&self, text: &str) -> bool {
        self.get(Fact::KeyVariable(text)).is_some()
    }

    pub fn kind_of(&self, key: &str) -> Option<ResourceKind> {
        self.get(Fact::KeyVariable(key))?.kind.map(|kind| ResourceKind(kind as usize))
    }

    pub fn has_at_top(&self, kind: ResourceKind, key: &str) -> bool {
        self.get(Fact::TopLevel(kind, key)).is_some()
    }

    pub fn is_ranked(&self, kind: ResourceKind) -> bool {
        self.get(Fact::Ranked(kind)).is_some()
    }

    pub fn has_below(&self, own: u64, key: &str) -> bool {
        self.get(Fact::Below(own, key)).is_some()
    }

    /// Whether one record alone has this value, so that it may be what tells that record apart.
    pub fn is_told_by(&self, kind: ResourceKind, field: &Words, text: &str) -> bool {
        self.get(Fact::Value(kind, field, text)).is_some_and(|seen| seen.only_in.is_some())
    }
}

pub fn leaf(path: &str) -> &str {
    path.rsplit('.').next().unwrap_or(path)
}
