//! Taking up what the ledger says was made, in order to delete it.

use std::rc::Rc;

use super::{KeyLayout, Lookup, Owned, OwnedResources, OwnedState};
use crate::document::OpId;
use crate::exchange::Id;
use crate::safety::ledger::{Account, Created};
use crate::safety::values::{is_random_id, markers_in};

/// A resource that may still be there.
#[derive(Clone, Debug)]
pub struct Leftover {
    /// Its id in the ledger.
    pub entry: u64,
    pub way: Option<Way>,
}

/// How to read and delete one resource.
#[derive(Clone, Debug)]
pub struct Way {
    /// For the path's variables.
    pub values: Vec<String>,
    pub read: Option<OpId>,
    pub list: Option<OpId>,
    pub remove: Option<OpId>,
}

/// Newest first, and so children before their parents. What this run does not know is in
/// doubt until a read shows its marks.
pub fn recall(ownership: &mut OwnedResources, account: &Account) -> Vec<Leftover> {
    for address in &account.addresses {
        let (creation, collection) = (
            ownership.api.find(&address.operation),
            ownership.policy.collections.find(&address.path),
        );
        if let Some((creation, collection)) = creation.map(|creation| creation.id).zip(collection) {
            let known = &mut ownership.addresses[creation.0];
            let address = KeyLayout { collection, keys: address.keys.clone() };
            known.extend(Some(address).filter(|address| !known.contains(address)));
        }
    }
    let leftover = |created: &Created| {
        let owned =
            ownership.find(Lookup::Entry(created.id)).or_else(|| take_up(ownership, created));
        Leftover { entry: created.id, way: owned.and_then(|owned| way_to(ownership, owned)) }
    };
    let mut leftovers: Vec<Leftover> = account.created.values().map(leftover).collect();
    leftovers.reverse();
    leftovers
}

fn take_up(ownership: &mut OwnedResources, created: &Created) -> Option<Rc<Owned>> {
    let creation = ownership.api.find(&created.operation).filter(|_| !created.keys.is_empty())?.id;
    let last_keys =
        ownership.addresses[creation.0].iter().filter_map(|address| address.keys.last());
    let owned = Rc::new(Owned {
        entry: created.id,
        creation,
        keys: created.keys.clone().into(),
        ids: last_keys
            .filter(|name| created.keys.contains_key(*name))
            .cloned()
            .collect::<Vec<_>>()
            .into(),
        marks: created.marks.clone().into(),
        parents: Vec::new(),
        references: Vec::new(),
        state: OwnedState::Doubted(Id::default()).into(),
        is_dirty: false.into(),
        is_touched: false.into(),
        holds_others: created.holds_others.into(),
        uses: 0.into(),
        is_being_removed: false.into(),
    });
    ownership.list(&owned);
    let marks = created.marks.iter().filter(|(name, _)| !name.is_empty());
    // Only the whole text: a word in it may be anybody's.
    marks
        .filter_map(|(_, text)| markers_in(text).next())
        .for_each(|marker| ownership.list_marker(marker, &owned));
    Some(owned)
}

fn way_to(ownership: &mut OwnedResources, owned: Rc<Owned>) -> Option<Way> {
    let ways = ownership.addresses[owned.creation.0].iter().filter_map(|address| {
        let collection = ownership.policy.collections.get(address.collection);
        let (read, list, remove) = (collection.read, collection.list, collection.remove);
        Some(Way { values: owned.values_at(address)?, read, list, remove })
    });
    let is_sure = |way: &Way| way.values.last().is_some_and(|key| is_random_id(key));
    let way = ways.max_by_key(|way| (way.remove.is_some(), way.read.is_some(), is_sure(way)));
    ownership.recalled.push(owned);
    way
}
