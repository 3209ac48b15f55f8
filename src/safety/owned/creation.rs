//! Proving that an accepted request made a resource, and finding where that resource is.

use std::collections::VecDeque;
use std::rc::Rc;

use indexmap::IndexMap;
use serde_json::Value;

use super::{KeyLayout, Lookup, Owned, OwnedResources, OwnedState, reading};
use crate::document::OpId;
use crate::exchange::{Exchange, Place};
use crate::safety::existing::{Whereabouts, leaf};
use crate::safety::ledger::{Created, Entry};
use crate::safety::path;
use crate::safety::policy::{Effect, KeySpaceId, Rules};
use crate::safety::reply::{self, Field, ReplyRecord};
use crate::safety::values::{hash_of, is_random_id, long_words, marker, markers_in};

const LOCATION: &str = "{location}";
/// The whole of the address that a resource gives for itself.
pub(super) const ADDRESS: &str = "{address}";
/// Many others may be answered between a request and its duplicate.
const REQUESTS_REMEMBERED: usize = 128;
const MOST_KEYS: usize = 24;
/// A reply with no more fields than this only says where the new resource is.
const RECEIPT: usize = 3;

/// What the gate found in a request that may make something.
#[derive(Debug, Default)]
pub struct SentCreation {
    /// The values of the path's variables.
    pub path: Vec<String>,
    pub parents: Vec<Rc<Owned>>,
    pub references: Vec<Rc<Owned>>,
    /// The keys outside the path, each with the name of its field.
    pub keys: Vec<(String, String)>,
    pub natural_keys: Vec<Place>,
    /// Of the texts that nothing had before.
    pub markers: Vec<u64>,
    /// The shorter words that were made up, each with the name of its field.
    pub words: Vec<(String, String)>,
    /// The last key of its path was made up.
    pub has_new_key: bool,
    pub takes_in_others: bool,
    /// Stands for all its values but the next.
    pub fingerprint: Option<u64>,
    pub idempotency_key: Option<u64>,
}

/// What an operation does with a request that it has accepted before.
#[derive(Default)]
pub struct Duplicates {
    /// It refused one, or made a second resource. So it does not answer with what it finds.
    pub is_plain: bool,
    /// It answers 201 only for what is new.
    announces: bool,
    /// It answered two requests with one resource.
    pub merges: bool,
    /// The natural keys that it has been seen not to upsert by.
    pub harmless: Vec<Place>,
    accepted: VecDeque<AcceptedCreation>,
}

impl Duplicates {
    /// Its answer comes from the API's memory, and says nothing of what a duplicate does.
    fn is_a_retry(&self, sent: &SentCreation) -> bool {
        sent.idempotency_key.is_some()
            && self.accepted.iter().any(|it| it.idempotency_key == sent.idempotency_key)
    }
}

struct AcceptedCreation {
    fingerprint: Option<u64>,
    idempotency_key: Option<u64>,
    id: Option<String>,
    made: Rc<Owned>,
    was_announced: bool,
    awaits_proof: bool,
    markers: Vec<u64>,
}

/// Takes in the answer to a request that may have made something, and gives what it made.
pub fn after_creation(
    ownership: &mut OwnedResources,
    sent: &SentCreation,
    exchange: &Exchange,
) -> Option<Rc<Owned>> {
    let policy = ownership.policy.clone();
    let (op, rules) = (exchange.op(), policy.of(exchange.op()));
    if !exchange.succeeded() {
        if matches!(exchange.status(), Some(400 | 403 | 409 | 412 | 422 | 500)) {
            hear_duplicate(ownership, op, sent, None);
        }
        return None;
    }
    let reply = exchange.json_of_a_write().unwrap_or(&Value::Null);
    let reply = reply.as_array().filter(|all| all.len() == 1).map_or(reply, |only| &only[0]);
    let mut fields = ownership.names.fields(reply, rules);
    if !echoes(&fields, sent) {
        // It may answer with the parent or the whole collection, or make several at once.
        let rows =
            reply::rows(reply).into_iter().map(|(_, row)| ownership.names.fields(row, rules));
        let rows: Vec<_> = rows.filter(|row| echoes(row, sent)).collect();
        if !rows.is_empty() {
            let made: Vec<_> =
                rows.iter().filter_map(|row| prove(ownership, sent, exchange, row)).collect();
            return made.into_iter().next();
        }
    }
    let link = exchange.self_link(reply).map(|(_, link)| link);
    let name = ownership.names.of("");
    fields.fields.extend(link.map(|it| Field {
        path: ADDRESS.into(),
        name,
        text: it.into(),
        is_own: true,
    }));
    let has_id = fields.iter().any(|field| field.is_id(rules));
    // With 202, an address elsewhere is that of a task.
    let is_its_address = |url: &&str| {
        exchange.status() != Some(202)
            || rules.home.is_none_or(|home| leads_to(url, policy.collections.outline(home)))
    };
    let location = exchange.interaction.outcome.header("location").filter(is_its_address);
    let location = location.or(link.filter(|_| !has_id));
    if let Some(end) = location.and_then(|url| path::ending(url).next()) {
        let is_its_own =
            path::ending(&exchange.interaction.request.url).next().as_ref() == Some(&end);
        let field = Field {
            path: LOCATION.into(),
            name: ownership.names.of("id"),
            text: end.into(),
            is_own: true,
        };
        fields.fields.extend((!is_its_own).then_some(field));
    }
    prove(ownership, sent, exchange, &fields)
}

fn prove(
    ownership: &mut OwnedResources,
    sent: &SentCreation,
    exchange: &Exchange,
    fields: &ReplyRecord,
) -> Option<Rc<Owned>> {
    let policy = ownership.policy.clone();
    let (op, rules) = (exchange.op(), policy.of(exchange.op()));
    let is_creation = rules.effect == Effect::Creates || sent.has_new_key;
    let is_echoed = echoes(fields, sent);
    let is_named = |id: &&Field| {
        let named = sent.path.iter().chain(sent.keys.iter().map(|(_, key)| key));
        named.into_iter().any(|key| *key == id.text) && !is_marked(&id.text, sent)
    };
    // A child may share its parent's number, but what lacks our marker may be the parent.
    let ids: Vec<&Field> = fields.iter().filter(|field| field.is_id(rules)).collect();
    let url = exchange.interaction.outcome.header("location");
    let is_at_home =
        |url| rules.home.is_some_and(|home| leads_to(url, policy.collections.outline(home)));
    let is_trusted = is_creation && is_echoed && url.is_none_or(is_at_home);
    // The number that comes with a 202 may be that of a job.
    let is_queued = exchange.status() == Some(202)
        && (fields.len() > 1 || !sent.markers.is_empty())
        && !is_echoed
        && !url.is_some_and(is_at_home);
    let is_doubtful =
        |id: &&Field| !is_trusted && is_named(id) || is_queued && !is_random_id(&id.text);
    let ids: Vec<&Field> = match ids.iter().any(is_doubtful) {
        true => Vec::new(),
        false => ids,
    };
    let id = ids.first().map(|id| id.text.to_string());
    hear_duplicate(ownership, op, sent, Some((id.as_deref(), exchange.status() == Some(201))));
    if ids.iter().any(|id| is_old(ownership, id, sent, exchange)) || ids.is_empty() && !is_creation
    {
        let duplicates = &mut ownership.duplicates[op.0];
        duplicates.merges |= is_creation && ids.len() == 1 && !duplicates.is_a_retry(sent);
        return None;
    }

    let owned = Rc::new(describe(ownership, op, sent, fields, &ids));
    let has_marker = !sent.markers.is_empty();
    let is_receipt =
        fields.len() <= RECEIPT && !fields.iter().any(|field| field.name.natural_key_of.is_some());
    let is_announced = exchange.status() == Some(201)
        && (has_marker && is_receipt
            || !sent.parents.is_empty()
            || ownership.duplicates[op.0].announces);
    let has_key = !ids.is_empty() || sent.keys.iter().any(|(_, key)| is_marked(key, sent));
    let is_proved = is_echoed
        || sent.has_new_key
        || has_key && (is_announced || ownership.duplicates[op.0].is_plain || ids.is_empty());
    let accepted = &mut ownership.duplicates[op.0].accepted;
    if accepted.len() == REQUESTS_REMEMBERED {
        accepted.pop_front();
    }
    let (made, awaits_proof) = (owned.clone(), !is_proved && has_key);
    accepted.push_back(AcceptedCreation {
        fingerprint: sent.fingerprint,
        idempotency_key: sent.idempotency_key,
        id,
        made,
        was_announced: exchange.status() == Some(201),
        awaits_proof,
        markers: if awaits_proof { sent.markers.clone() } else { Vec::new() },
    });
    if !is_proved {
        let (operation, under) =
            (ownership.api.operation(op).route(), sent.parents.last().map(|one| one.entry));
        let created = Created { id: owned.entry, operation, under, ..Created::default() };
        ownership.entries.extend(is_creation.then_some(Entry::Created(created)));
        return None;
    }
    note_successor(ownership, &owned, exchange);
    find_addresses(ownership, &owned, rules, exchange);
    ownership.keep(&owned);
    let shown = fields.iter().filter(|field| field.is_own).map(|field| &*field.text);
    let texts = shown
        .chain(owned.keys.borrow().values().map(String::as_str))
        .flat_map(markers_in)
        .collect::<Vec<_>>();
    texts
        .into_iter()
        .filter(|one| sent.markers.contains(one))
        .for_each(|one| ownership.list_marker(one, &owned));
    // A key or a token that it was issued names it too.
    let issued = fields.iter().filter(|field| field.is_own && field.name.words.is_issued());
    for word in issued.filter_map(|field| long_words(&field.text).find(|word| is_random_id(word))) {
        if !ownership.existing.has_key(word) && sent.keys.iter().all(|(_, key)| !key.contains(word))
        {
            ownership.list_marker(marker(word), &owned);
        }
    }
    if sent.takes_in_others {
        ownership.note_holds_others(&owned);
    }
    Some(owned)
}

/// Proves a creation that showed only an id, if the read of that id shows a text made up for it.
pub fn read_back(
    ownership: &mut OwnedResources,
    collection: KeySpaceId,
    values: &[String],
    fields: &[Field],
    exchange: &Exchange,
) -> Option<Rc<Owned>> {
    let policy = ownership.policy.clone();
    let creations =
        &policy.collections.facts(policy.collections.get(collection).kinds[0]).creations;
    let shown = || fields.iter().filter(|it| it.is_own).flat_map(|field| markers_in(&field.text));
    let mut at_home = creations.iter().filter(|&&op| policy.of(op).home == Some(collection));
    let (owned, marker) = at_home.find_map(|op| {
        let mut accepted = ownership.duplicates[op.0].accepted.iter_mut();
        let one = accepted.find(|one| one.awaits_proof && one.id.as_ref() == values.last())?;
        let marker = shown().find(|marker| one.markers.contains(marker))?;
        one.awaits_proof = false;
        Some((one.made.clone(), marker))
    })?;
    find_addresses(ownership, &owned, policy.of(owned.creation), exchange);
    ownership.keep(&owned);
    ownership.list_marker(marker, &owned);
    Some(owned)
}

/// A server that reuses ids would have given a new resource that of the last one deleted.
fn note_successor(ownership: &OwnedResources, new: &Owned, exchange: &Exchange) -> Option<()> {
    let (name, kind) =
        (new.ids.borrow().first()?.clone(), ownership.policy.of(new.creation).subject?);
    let before = (new.keys.borrow().get(&name)?.parse::<u64>().ok()?.checked_sub(1)?).to_string();
    let old = ownership.find(Lookup::Id(
        kind,
        new.parents.last().map_or(0, |parent| parent.entry),
        &before,
    ))?;
    let was_gone = matches!(old.state.get(), OwnedState::Gone(since) if since < exchange.id());
    (was_gone && old.creation == new.creation)
        .then(|| old.state.set(OwnedState::PassedOver(ownership.newest)))
}

/// `answered` is the id in an accepted request's reply and whether that was a 201.
fn hear_duplicate(
    ownership: &mut OwnedResources,
    op: OpId,
    sent: &SentCreation,
    answered: Option<(Option<&str>, bool)>,
) {
    let duplicates = &mut ownership.duplicates[op.0];
    if duplicates.is_a_retry(sent) {
        return;
    }
    let mut earlier = duplicates.accepted.iter_mut();
    let is_twin = |one: &&mut AcceptedCreation| {
        one.fingerprint == sent.fingerprint && !one.made.is_touched.get()
    };
    let Some(first) = earlier.find(is_twin).filter(|_| sent.fingerprint.is_some()) else {
        return;
    };
    // Of an operation that has merged, a second id only shows that the first resource went.
    let is_plain = !duplicates.merges
        && answered
            .is_none_or(|(id, _)| id.is_some() && first.id.is_some() && id != first.id.as_deref());
    let announces =
        first.was_announced && answered.is_some_and(|(_, was_announced)| !was_announced);
    duplicates.announces |= announces;
    duplicates.merges |= !is_plain && first.id.is_some();
    if is_plain {
        duplicates.is_plain = true;
        let new: Vec<_> =
            sent.natural_keys.iter().filter(|place| !duplicates.harmless.contains(place)).collect();
        duplicates.harmless.extend(new.into_iter().cloned());
    }
    // What it was answered with before is proved too.
    let is_proved = |one: &&mut AcceptedCreation| {
        one.awaits_proof && (is_plain || announces && one.was_announced)
    };
    let proved = duplicates.accepted.iter_mut().filter(is_proved).map(|one| {
        one.awaits_proof = false;
        one.made.clone()
    });
    proved.collect::<Vec<_>>().iter().for_each(|owned| ownership.keep(owned));
}

/// Whether the id was another resource's when the request left.
fn is_old(
    ownership: &OwnedResources,
    id: &Field,
    sent: &SentCreation,
    exchange: &Exchange,
) -> bool {
    let (op, rules) = (exchange.op(), ownership.policy.of(exchange.op()));
    let scope = sent.parents.last().map_or(0, |parent| parent.entry);
    let same = rules.subject.and_then(|kind| ownership.find(Lookup::Id(kind, scope, &id.text)));
    let same = same.filter(|other| other.creation == op && other.has_in(leaf(&id.path), &id.text));
    let same = same.or_else(|| ownership.marked(&id.text).filter(|_| !is_marked(&id.text, sent)));
    if let Some(own) = same {
        // An id is free again once its resource may be gone.
        return is_random_id(&id.text) || ownership.is_live(&own) && !own.is_being_removed.get();
    }
    let parents = &sent.path[..sent.path.len() - usize::from(sent.has_new_key)];
    let at = Whereabouts {
        kind: rules.subject,
        parents: (!parents.is_empty()).then(|| hash_of(parents)),
    };
    let field = if id.path == LOCATION { "id" } else { &id.path };
    let mut unproved = ownership.duplicates[op.0].accepted.iter().filter(|one| one.awaits_proof);
    ownership.existing.had_id(at, field, &id.text, exchange.id())
        || unproved.any(|one| one.id.as_deref() == Some(&id.text))
}

fn describe(
    ownership: &mut OwnedResources,
    op: OpId,
    sent: &SentCreation,
    fields: &ReplyRecord,
    ids: &[&Field],
) -> Owned {
    let variables =
        ownership.policy.of(op).keys.iter().map(|key| format!("{{{}}}", key.place.name()));
    let mut keys: IndexMap<String, String> = variables.zip(sent.path.iter().cloned()).collect();
    // An id that is not known to be its own must not find its way into an address.
    let others = fields
        .iter()
        .filter(|field| !field.is_id(ownership.policy.of(op)))
        .filter(|field| field.is_key() || field.is_own && is_marked(&field.text, sent));
    let address = fields.iter().filter(|field| field.path == ADDRESS);
    let shown = ids.iter().copied().chain(address).chain(others.filter(|field| !field.is_url()));
    let shown = shown.map(|field| (field.path.clone(), field.text.to_string()));
    for (name, text) in shown.take(MOST_KEYS).chain(sent.keys.iter().take(MOST_KEYS).cloned()) {
        keys.entry(name).or_insert(text);
    }
    let mut marks = reading::marks_of(ownership, fields, ownership.policy.of(op));
    if marks.iter().all(|(name, _)| name.is_empty()) {
        let words = fields.iter().filter(|field| is_our_word(field, sent));
        marks.extend(words.take(1).map(|field| (field.path.clone(), field.text.to_string())));
        marks.extend(sent.keys.iter().filter(|(_, key)| is_marked(key, sent)).cloned());
    }
    let made_up = keys.iter().filter(|(name, key)| name.starts_with('{') && is_marked(key, sent));
    marks.extend(made_up.map(|(name, key)| (name.clone(), key.clone())));
    Owned {
        entry: ownership.new_entry(),
        creation: op,
        keys: keys.into(),
        ids: ids.iter().map(|id| id.path.clone()).collect::<Vec<_>>().into(),
        marks: marks.into(),
        parents: sent.parents.clone(),
        references: sent.references.clone(),
        state: OwnedState::Live(ownership.restarts).into(),
        is_dirty: false.into(),
        is_touched: false.into(),
        holds_others: false.into(),
        uses: 0.into(),
        is_being_removed: false.into(),
    }
}

/// A key counts in the creation's own collection, where `Location` or a stated link leads, and
/// in a collection of the same noun that nothing else fills and no read can check.
pub fn find_addresses(
    ownership: &mut OwnedResources,
    owned: &Owned,
    rules: &Rules,
    exchange: &Exchange,
) {
    if !ownership.addresses[owned.creation.0].is_empty() {
        return;
    }
    let collections = &ownership.policy.collections;
    let url = exchange.interaction.outcome.header("location").unwrap_or_default();
    let located = collections.all().filter(|&id| leads_to(url, collections.outline(id)));
    let located = located.max_by_key(|&id| collections.outline(id).len());
    let facts = rules
        .subject
        .filter(|_| rules.effect == Effect::Creates)
        .map(|kind| collections.facts(kind));
    let namesakes = facts
        .iter()
        .filter(|facts| facts.creations.len() == 1 && rules.home.is_none())
        .flat_map(|facts| &facts.collections);
    let namesakes = namesakes.copied().filter(|&id| collections.get(id).read.is_none());
    let by_name = rules
        .home
        .into_iter()
        .chain(namesakes)
        .filter_map(|id| Some((id, key_for(ownership, owned, rules, id)?)));
    let linked = rules
        .links
        .iter()
        .map(|(id, pointer)| (*id, pointer.trim_start_matches('/').replace('/', ".")));
    let all = located.map(|id| (id, LOCATION.to_owned())).into_iter().chain(linked).chain(by_name);
    let addresses = all.filter(|(_, key)| owned.keys.borrow().contains_key(key)).filter_map(
        |(collection, key)| {
            let variable = |above: &KeySpaceId| {
                let key = rules.keys.iter().find(|key| key.collection == *above)?;
                Some(format!("{{{}}}", key.place.name()))
            };
            let above = collections.get(collection).above.iter().map(variable);
            Some(KeyLayout { collection, keys: above.chain([Some(key)]).collect::<Option<_>>()? })
        },
    );
    let mut addresses: Vec<KeyLayout> = addresses.collect();
    addresses.dedup_by_key(|address| address.collection);
    addresses.into_iter().for_each(|address| ownership.add_address(owned.creation, address));
}

/// The field that a collection's variable stands for, if names leave no doubt.
fn key_for(
    ownership: &OwnedResources,
    owned: &Owned,
    rules: &Rules,
    collection: KeySpaceId,
) -> Option<String> {
    if let Some(key) = rules.keys.last().filter(|key| key.collection == collection) {
        return Some(format!("{{{}}}", key.place.name()));
    }
    let variable = &ownership.policy.collections.get(collection).variable;
    let (keys, ids) = (owned.keys.borrow(), owned.ids.borrow());
    let named = keys.iter().filter(|(name, text)| {
        ids.contains(name) || ownership.is_marked(text) && !name.starts_with('{')
    });
    let named: Vec<_> = named.map(|(name, _)| (name, ownership.names.of(leaf(name)))).collect();
    let same = named.iter().find(|(_, name)| name.words.is_same(variable));
    let alike = same.or_else(|| {
        named.iter().find(|(_, name)| {
            name.words.last() == variable.last() || name.words.is_ordinal() && variable.is_ordinal()
        })
    });
    let only = ids.first().filter(|first| {
        let is_by_id = variable.owner_of_id().is_some() || named.len() == ids.len();
        is_by_id
            && ids.iter().all(|id| keys[id] == keys[*first])
            && ids.iter().filter(|id| *id != LOCATION).count() <= 1
    });
    alike.map(|(path, _)| *path).or(only).cloned()
}

fn is_marked(text: &str, sent: &SentCreation) -> bool {
    markers_in(text).any(|marker| sent.markers.contains(&marker))
}

fn echoes(fields: &[Field], sent: &SentCreation) -> bool {
    fields
        .iter()
        .any(|field| field.is_own && is_marked(&field.text, sent) || is_our_word(field, sent))
}

fn is_our_word(field: &Field, sent: &SentCreation) -> bool {
    field.is_own
        && sent.words.iter().any(|(name, word)| *word == field.text && name == leaf(&field.path))
}

fn leads_to(url: &str, outline: &str) -> bool {
    let mut found = path::ending(url);
    let mut wanted = outline.rsplit('/').filter(|segment| !segment.is_empty());
    outline.contains(char::is_alphabetic)
        && wanted
            .all(|segment| found.next().is_some_and(|found| segment == "{}" || segment == found))
}
