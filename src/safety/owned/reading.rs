//! What a read says of the run's own resources, and of the others.

use std::rc::Rc;

use serde_json::Value;

use super::{KeyLayout, Owned, OwnedResources, OwnedState, creation};
use crate::exchange::Exchange;
use crate::safety::existing::{Whereabouts, leaf};
use crate::safety::path;
use crate::safety::policy::{Effect, KeySpaceId, Rules};
use crate::safety::reply::{self, Field, ReplyRecord};
use crate::safety::values::{hash_of, is_random_id, markers_in};

const MOST_MARKS: usize = 4;

/// `values` are those of the path's variables. Gives a resource whose id this read has proved.
pub fn after_read(
    ownership: &mut OwnedResources,
    exchange: &Exchange,
    values: &[String],
) -> Option<Rc<Owned>> {
    let policy = ownership.policy.clone();
    let rules = policy.of(exchange.op());
    let item = rules
        .keys
        .last()
        .filter(|key| key.names_one && path::ends_in_key(ownership.api.operation(exchange.op())));
    let item = item.map(|key| key.collection);
    let addressed = item.and_then(|collection| ownership.at(collection, values));
    if let Some(owned) = addressed.as_ref().filter(|_| matches!(exchange.status(), Some(404 | 410)))
        && exchange.case().is_meant_to_work()
    {
        // Had the server handed out the id again, somebody would have it now.
        let is_passed_over =
            matches!(owned.state.get(), OwnedState::PassedOver(by) if by < exchange.id());
        ownership.skips_old_ids[owned.creation.0] |= is_passed_over;
        ownership.doubt(owned);
    }
    let reply = exchange.json().filter(|_| exchange.succeeded())?;
    let fields = ownership.names.fields(reply, rules);
    let keys = rules.keys.iter().zip(1..values.len() + 1);
    let parent = keys.rev().find_map(|(key, count)| {
        let at =
            ownership.at(key.collection, &values[..count]).filter(|owned| ownership.is_live(owned));
        at.or_else(|| ownership.marked(&values[count - 1]))
    });
    let mut shown = recognise(ownership, &fields);
    let mut proved = None;
    if let Some(collection) = item.filter(|_| addressed.is_none()) {
        proved = match &shown {
            Some(owned) if owned.ids.borrow().is_empty() => {
                find_in_list(ownership, owned, &fields, exchange);
                shown.clone().filter(|owned| values.last().is_some_and(|id| owned.has_id(id)))
            }
            Some(_) => None,
            None => creation::read_back(ownership, collection, values, &fields, exchange),
        };
        shown = shown.or(proved.clone());
    }
    match (addressed, item) {
        (Some(owned), _) => compare(ownership, &owned, &fields, exchange),
        (None, Some(collection)) => {
            let by_key = values.last().and_then(|key| {
                let (kind, parents) =
                    (policy.collections.get(collection).kinds[0], parent.as_slice());
                let by_id = || {
                    ownership.with_id(kind, key, parents).filter(|owned| shows_mark(owned, &fields))
                };
                ownership.marked(key).or_else(by_id)
            });
            shown
                .clone()
                .or(by_key)
                .inspect(|owned| learn_address(ownership, owned, collection, values));
        }
        (None, None) => {}
    }
    let above = &values[..values.len() - usize::from(item.is_some())];
    let at =
        Whereabouts { kind: rules.subject, parents: (!above.is_empty()).then(|| hash_of(above)) };
    if shown.is_none() {
        see(ownership, &fields, at, parent.as_ref());
    }
    for (list, row) in reply::rows(reply) {
        let list = ownership.names.of(list);
        let is_subject =
            item.is_none() && (list.words.is_wrapper() || rules.is_called(&list.words));
        let kind = if is_subject { rules.subject } else { policy.collections.kind(&list.words) };
        let parents = (!values.is_empty()).then(|| hash_of(values));
        let fields = ownership.names.fields(row, rules);
        match recognise(ownership, &fields) {
            Some(owned) if is_subject => find_in_list(ownership, &owned, &fields, exchange),
            Some(_) => {}
            None => {
                see(ownership, &fields, Whereabouts { kind, parents }, parent.as_ref());
                let is_theirs = |field: &Field| {
                    field.is_id(rules)
                        && kind.is_some_and(|kind| {
                            ownership.existing.has_at_top(kind, &field.text)
                                && ownership.with_id(kind, &field.text, &[]).is_none()
                        })
                };
                if let Some(parent) = parent
                    .as_ref()
                    .filter(|parent| fields.iter().any(is_theirs) && is_in(parent, &fields))
                {
                    ownership.note_holds_others(parent);
                }
            }
        }
    }
    proved
}

/// Takes in an accepted change of a resource. `markers` are those of the texts that it sent.
pub fn after_change(
    ownership: &mut OwnedResources,
    owned: &Rc<Owned>,
    exchange: &Exchange,
    markers: &[u64],
) {
    let policy = ownership.policy.clone();
    let rules = policy.of(owned.creation);
    let fields = ownership.names.fields(exchange.json_of_a_write().unwrap_or(&Value::Null), rules);
    let own = fields.iter().filter(|field| field.is_own);
    if !own.clone().any(|field| field.is_id(rules) && owned.has_id(&field.text)) {
        owned.is_dirty.set(true);
        return add_sent_marks(ownership, owned, exchange, markers);
    }
    for marker in own.flat_map(|field| markers_in(&field.text)).filter(|one| markers.contains(one))
    {
        ownership.list_marker(marker, owned);
    }
    renew_marks(ownership, owned, &fields);
}

/// The resource may now show these in place of its marks, and a later clean-up has only the ledger.
fn add_sent_marks(
    ownership: &mut OwnedResources,
    owned: &Owned,
    exchange: &Exchange,
    markers: &[u64],
) {
    let Some(body) = exchange.case().body.as_ref().filter(|_| !owned.has_random_id()) else {
        return;
    };
    let sent = ownership.names.fields(&body.value, ownership.policy.of(owned.creation));
    let is_made_up = |field: &&Field| {
        field.is_own
            && field.name.id_of.is_none()
            && markers_in(&field.text).any(|it| markers.contains(&it))
    };
    let Some(mark) = sent.iter().find(is_made_up) else { return };
    let mut marks = owned.marks.borrow_mut();
    if marks.len() >= 2 * MOST_MARKS {
        marks.remove(MOST_MARKS);
    }
    marks.push((mark.path.clone(), mark.text.to_string()));
    drop(marks);
    ownership.write_down(owned);
}

fn see(
    ownership: &mut OwnedResources,
    fields: &[Field],
    at: Whereabouts,
    parent: Option<&Rc<Owned>>,
) {
    let Some(parent) = parent else { return ownership.existing.see(fields, at, ownership.newest) };
    for field in fields.iter().filter(|field| field.is_own && field.is_key()) {
        ownership.existing.see_below(parent.entry, &field.text, ownership.newest);
    }
}

/// The resource whose marker a record shows, in the field where that resource has it.
fn recognise(ownership: &OwnedResources, fields: &[Field]) -> Option<Rc<Owned>> {
    // A child's URL holds its parent's name.
    fields.iter().filter(|field| field.is_own && !field.is_url()).find_map(|field| {
        let owned = ownership.marked(&field.text)?;
        let is_its_field = |name: &String| {
            leaf(name) == leaf(&field.path) || name.starts_with('{') && field.is_key()
        };
        let is_in_place = owned.keys.borrow().iter().any(|(name, text)| {
            is_its_field(name)
                && ownership.marked(text).is_some_and(|other| Rc::ptr_eq(&other, &owned))
        }) || owned.marks.borrow().iter().any(|(name, _)| is_its_field(name));
        let is_reference = field
            .name
            .id_of
            .iter()
            .chain(&field.name.natural_key_of)
            .any(|owner| !ownership.policy.of(owned.creation).is_called(owner));
        let is_child = field.name.id_of.as_ref().is_some_and(|owner| !owner.is_empty())
            && fields.iter().any(|other| {
                other.is_own
                    && other.name.words.is_same(&ownership.names.of("id").words)
                    && other.text != field.text
            });
        (is_in_place && !is_reference && !is_child).then_some(owned)
    })
}

/// A read at its address proves it anew, or shows that the id is another's by now.
fn compare(
    ownership: &mut OwnedResources,
    owned: &Rc<Owned>,
    fields: &ReplyRecord,
    exchange: &Exchange,
) {
    let is_dirty = owned.is_dirty.get() || owned.uses.get() > 0;
    if shows_mark(owned, fields) {
        revive(ownership, owned, exchange);
    } else if is_dirty && ownership.is_live(owned) {
        renew_marks(ownership, owned, fields);
    } else if owned
        .marks
        .borrow()
        .iter()
        .any(|(name, _)| fields.iter().any(|field| field.path == *name))
    {
        ownership.doubt(owned);
    }
}

/// A creation that answered nothing has its id in the list, beside the name that it was given.
fn find_in_list(
    ownership: &mut OwnedResources,
    owned: &Rc<Owned>,
    fields: &[Field],
    exchange: &Exchange,
) {
    let policy = ownership.policy.clone();
    let rules = policy.of(owned.creation);
    let mut ids = fields.iter().filter(|field| field.is_id(rules)).peekable();
    let is_its_kind = rules.subject == policy.of(exchange.op()).subject;
    if !is_its_kind || ids.peek().is_none() {
        return;
    } else if ids.clone().any(|id| owned.has_id(&id.text)) {
        return revive(ownership, owned, exchange);
    } else if !owned.ids.borrow().is_empty() || !ownership.is_live(owned) {
        return;
    }
    for id in ids {
        owned.keys.borrow_mut().insert(id.path.clone(), id.text.to_string());
        owned.ids.borrow_mut().push(id.path.clone());
    }
    if rules.effect == Effect::Creates {
        creation::find_addresses(ownership, owned, rules, exchange);
    }
    ownership.list(owned);
    ownership.write_down(owned);
}

/// A read that began before the doubt did says nothing.
fn revive(ownership: &mut OwnedResources, owned: &Rc<Owned>, exchange: &Exchange) {
    let state = owned.state.get();
    let is_late = matches!(state, OwnedState::Doubted(since) | OwnedState::Gone(since) | OwnedState::PassedOver(since) if exchange.id() <= since);
    if !is_late && !owned.is_being_removed.get() {
        owned.state.set(OwnedState::Live(ownership.restarts));
        if matches!(state, OwnedState::Gone(_) | OwnedState::PassedOver(_)) {
            ownership.write_down(owned);
        }
    }
}

fn renew_marks(ownership: &mut OwnedResources, owned: &Owned, fields: &ReplyRecord) {
    owned.is_dirty.set(false);
    // A random id is proof enough, for good.
    if !owned.has_random_id() && !shows_mark(owned, fields) {
        owned.marks.replace(marks_of(ownership, fields, ownership.policy.of(owned.creation)));
        ownership.write_down(owned);
    }
}

fn shows_mark(owned: &Owned, fields: &ReplyRecord) -> bool {
    owned.marks.borrow().iter().any(|(name, text)| match name.is_empty() {
        true => fields.digest().as_ref() == Some(text),
        false => fields.iter().any(|field| field.is_own && field.text.eq_ignore_ascii_case(text)),
    })
}

/// What a record shows that no other would. Failing that, a digest of all of it, with no name.
pub fn marks_of(
    ownership: &OwnedResources,
    fields: &ReplyRecord,
    rules: &Rules,
) -> Vec<(String, String)> {
    let is_birth = |field: &Field| {
        field.name.words.has_any(&["created", "creation"]) && field.text.contains(':')
    };
    let is_new = |field: &Field| match &field.name.id_of {
        Some(_) => field.is_id(rules) && is_random_id(&field.text),
        None => {
            let ends_in_its_id =
                || fields.iter().any(|id| id.is_id(rules) && field.text.ends_with(&*id.text));
            ownership.is_marked(&field.text)
                && (!field.is_url() || ends_in_its_id())
                && field.name.natural_key_of.as_ref().is_none_or(|owner| rules.is_called(owner))
        }
    };
    // Two resources may be made in one second.
    let is_fine = |field: &Field| is_birth(field) && field.text.contains('.');
    let marks = fields.iter().filter(|field| field.is_own && (is_new(field) || is_fine(field)));
    let mut marks: Vec<_> =
        marks.take(MOST_MARKS).map(|field| (field.path.clone(), field.text.to_string())).collect();
    if marks.is_empty() {
        marks.extend(fields.digest().map(|digest| (String::new(), digest)));
    }
    marks
}

/// A read that shows the resource proves that these keys lead to it, and to its like.
fn learn_address(
    ownership: &mut OwnedResources,
    owned: &Owned,
    collection: KeySpaceId,
    values: &[String],
) {
    let variable = &ownership.policy.collections.get(collection).variable;
    let keys = owned.keys.borrow().clone();
    let name_of = |(at, value): (usize, &String)| {
        let mut names = keys.iter().filter(|(_, key)| *key == value).map(|(name, _)| name);
        if at + 1 < values.len() || ownership.is_marked(value) {
            return names.next().cloned();
        }
        // Where two of its ids agree by chance, the next resource will tell which it is.
        let ids: Vec<&String> = names.filter(|name| owned.ids.borrow().contains(name)).collect();
        let named =
            ids.iter().find(|name| ownership.names.of(leaf(name)).words.last() == variable.last());
        named.or(ids.first().filter(|_| ids.len() == 1)).map(|name| (*name).clone())
    };
    if let Some(keys) = values.iter().enumerate().map(name_of).collect() {
        ownership.add_address(owned.creation, KeyLayout { collection, keys });
    }
}

/// Whether a record says that it belongs to this resource, which may otherwise only refer to it.
fn is_in(parent: &Owned, fields: &[Field]) -> bool {
    let is_reference =
        |field: &&Field| field.name.id_of.as_ref().is_some_and(|owner| !owner.is_empty());
    fields.iter().filter(is_reference).any(|field| parent.has_id(&field.text))
}
