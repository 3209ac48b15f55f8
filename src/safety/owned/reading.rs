//! What a read says of the run's own resources, and of the others.

use std::rc::Rc;

use serde_json::Value;

use super::{Address, Owned, Ownership, State};
use crate::exchange::Exchange;
use crate::safety::existing::{Whereabouts, leaf};
use crate::safety::path;
use crate::safety::policy::{CollectionId, Effect, Rules};
use crate::safety::reply::{self, Field, Record};
use crate::safety::values::{hash_of, is_random_id, markers_in};

const MOST_MARKS: usize = 4;

impl Ownership {
    /// `values` are those of the path's variables.
    pub fn after_read(&mut self, exchange: &Exchange, values: &[String]) {
        let policy = self.policy.clone();
        let rules = policy.of(exchange.op());
        let item = rules
            .keys
            .last()
            .filter(|key| key.names_one && path::ends_in_key(self.api.operation(exchange.op())));
        let item = item.map(|key| key.collection);
        let addressed = item.and_then(|collection| self.at(collection, values));
        if let Some(owned) =
            addressed.as_ref().filter(|_| matches!(exchange.status(), Some(404 | 410)))
            && exchange.case().is_meant_to_work()
        {
            // Had the server handed out the id again, somebody would have it now.
            let is_passed_over =
                matches!(owned.state.get(), State::PassedOver(by) if by < exchange.id());
            self.skips_old_ids[owned.creation.0] |= is_passed_over;
            self.doubt(owned);
        }
        let Some(reply) = exchange.json.as_ref().filter(|_| exchange.succeeded()) else { return };
        let fields = self.names.fields(reply, rules);
        let keys = rules.keys.iter().zip(1..values.len() + 1);
        let parent = keys.rev().find_map(|(key, count)| {
            let at = self.at(key.collection, &values[..count]).filter(|owned| self.is_live(owned));
            at.or_else(|| self.marked(&values[count - 1]))
        });
        let shown = self.recognise(&fields);
        match (addressed, item) {
            (Some(owned), _) => self.compare(&owned, &fields, exchange),
            (None, Some(collection)) => {
                let by_key = values.last().and_then(|key| {
                    let (kind, parents) =
                        (policy.collections.get(collection).kinds[0], parent.as_slice());
                    let by_id = || {
                        self.with_id(kind, key, parents)
                            .filter(|owned| self.shows_mark(owned, &fields))
                    };
                    self.marked(key).or_else(by_id)
                });
                shown
                    .clone()
                    .or(by_key)
                    .inspect(|owned| self.learn_address(owned, collection, values));
            }
            (None, None) => {}
        }
        let above = &values[..values.len() - usize::from(item.is_some())];
        let at = Whereabouts {
            kind: rules.subject,
            parents: (!above.is_empty()).then(|| hash_of(above)),
        };
        if shown.is_none() {
            self.see(&fields, at, parent.as_ref());
        }
        for (list, row) in reply::rows(reply) {
            let list = self.names.of(list);
            let is_subject =
                item.is_none() && (list.words.is_wrapper() || rules.is_called(&list.words));
            let kind =
                if is_subject { rules.subject } else { policy.collections.kind(&list.words) };
            let parents = (!values.is_empty()).then(|| hash_of(values));
            let fields = self.names.fields(row, rules);
            match self.recognise(&fields) {
                Some(owned) if is_subject => self.find_in_list(&owned, &fields, exchange),
                Some(_) => {}
                None => {
                    self.see(&fields, Whereabouts { kind, parents }, parent.as_ref());
                    let is_theirs = |field: &Field| {
                        field.is_id(rules)
                            && kind.is_some_and(|kind| {
                                self.existing.has_at_top(kind, &field.text)
                                    && self.with_id(kind, &field.text, &[]).is_none()
                            })
                    };
                    if let Some(parent) = parent
                        .as_ref()
                        .filter(|parent| fields.iter().any(is_theirs) && is_in(parent, &fields))
                    {
                        self.note_holds_others(parent);
                    }
                }
            }
        }
    }

    /// Takes in an accepted change of a resource. `markers` are those of the texts that it sent.
    pub fn after_change(&mut self, owned: &Rc<Owned>, exchange: &Exchange, markers: &[u64]) {
        let policy = self.policy.clone();
        let rules = policy.of(owned.creation);
        let fields = self.names.fields(exchange.json.as_ref().unwrap_or(&Value::Null), rules);
        let own = fields.iter().filter(|field| field.is_own);
        if !own.clone().any(|field| field.is_id(rules) && owned.has_id(&field.text)) {
            return owned.is_dirty.set(true);
        }
        for marker in
            own.flat_map(|field| markers_in(&field.text)).filter(|one| markers.contains(one))
        {
            self.list_marker(marker, owned);
        }
        self.renew_marks(owned, &fields);
    }

    fn see(&mut self, fields: &[Field], at: Whereabouts, parent: Option<&Rc<Owned>>) {
        let Some(parent) = parent else { return self.existing.see(fields, at, self.newest) };
        for field in fields.iter().filter(|field| field.is_own && field.is_key()) {
            self.existing.see_below(parent.entry, &field.text, self.newest);
        }
    }

    /// The resource whose marker a record shows, in the field where that resource has it.
    fn recognise(&self, fields: &[Field]) -> Option<Rc<Owned>> {
        // A child's URL holds its parent's name.
        fields.iter().filter(|field| field.is_own && !field.is_url()).find_map(|field| {
            let owned = self.marked(&field.text)?;
            let is_its_field = |name: &String| {
                leaf(name) == leaf(&field.path) || name.starts_with('{') && field.is_key()
            };
            let is_in_place = owned.keys.borrow().iter().any(|(name, text)| {
                is_its_field(name)
                    && self.marked(text).is_some_and(|other| Rc::ptr_eq(&other, &owned))
            }) || owned.marks.borrow().iter().any(|(name, _)| is_its_field(name));
            let is_reference = field
                .name
                .id_of
                .iter()
                .chain(&field.name.natural_key_of)
                .any(|owner| !self.policy.of(owned.creation).is_called(owner));
            let is_child = field.name.id_of.as_ref().is_some_and(|owner| !owner.is_empty())
                && fields.iter().any(|other| {
                    other.is_own
                        && other.name.words.is_same(&self.names.of("id").words)
                        && other.text != field.text
                });
            (is_in_place && !is_reference && !is_child).then_some(owned)
        })
    }

    /// A read at its address proves it anew, or shows that the id is another's by now.
    fn compare(&mut self, owned: &Rc<Owned>, fields: &Record, exchange: &Exchange) {
        let is_dirty = owned.is_dirty.get() || owned.uses.get() > 0;
        if self.shows_mark(owned, fields) {
            self.revive(owned, exchange);
        } else if is_dirty && self.is_live(owned) {
            self.renew_marks(owned, fields);
        } else if owned
            .marks
            .borrow()
            .iter()
            .any(|(name, _)| fields.iter().any(|field| field.path == *name))
        {
            self.doubt(owned);
        }
    }

    /// A creation that answered nothing has its id in the list, beside the name that it was given.
    fn find_in_list(&mut self, owned: &Rc<Owned>, fields: &[Field], exchange: &Exchange) {
        let policy = self.policy.clone();
        let rules = policy.of(owned.creation);
        let mut ids = fields.iter().filter(|field| field.is_id(rules)).peekable();
        let is_its_kind = rules.subject == policy.of(exchange.op()).subject;
        if !is_its_kind || ids.peek().is_none() {
            return;
        } else if ids.clone().any(|id| owned.has_id(&id.text)) {
            return self.revive(owned, exchange);
        } else if !owned.ids.borrow().is_empty() || !self.is_live(owned) {
            return;
        }
        for id in ids {
            owned.keys.borrow_mut().insert(id.path.clone(), id.text.to_string());
            owned.ids.borrow_mut().push(id.path.clone());
        }
        if rules.effect == Effect::Creates {
            self.find_addresses(owned, rules, exchange);
        }
        self.list(owned);
        self.write_down(owned);
    }

    /// A read that began before the doubt did says nothing.
    fn revive(&mut self, owned: &Rc<Owned>, exchange: &Exchange) {
        let state = owned.state.get();
        let is_late = matches!(state, State::Doubted(since) | State::Gone(since) | State::PassedOver(since) if exchange.id() <= since);
        if !is_late && !owned.is_being_removed.get() {
            owned.state.set(State::Live(self.restarts));
            if matches!(state, State::Gone(_) | State::PassedOver(_)) {
                self.write_down(owned);
            }
        }
    }

    fn renew_marks(&mut self, owned: &Owned, fields: &Record) {
        owned.is_dirty.set(false);
        // A random id is proof enough, for good.
        if !owned.has_random_id() && !self.shows_mark(owned, fields) {
            owned.marks.replace(self.marks_of(fields, self.policy.of(owned.creation)));
            self.write_down(owned);
        }
    }

    fn shows_mark(&self, owned: &Owned, fields: &Record) -> bool {
        owned.marks.borrow().iter().any(|(name, text)| match name.is_empty() {
            true => fields.digest().as_ref() == Some(text),
            false => {
                fields.iter().any(|field| field.is_own && field.text.eq_ignore_ascii_case(text))
            }
        })
    }

    /// What a record shows that no other would. Failing that, a digest of all of it, with no name.
    pub(super) fn marks_of(&self, fields: &Record, rules: &Rules) -> Vec<(String, String)> {
        let is_birth = |field: &Field| {
            field.name.words.has_any(&["created", "creation"]) && field.text.contains(':')
        };
        let is_new = |field: &Field| match &field.name.id_of {
            Some(_) => field.is_id(rules) && is_random_id(&field.text),
            None => {
                let ends_in_its_id =
                    || fields.iter().any(|id| id.is_id(rules) && field.text.ends_with(&*id.text));
                self.is_marked(&field.text)
                    && (!field.is_url() || ends_in_its_id())
                    && field.name.natural_key_of.as_ref().is_none_or(|owner| rules.is_called(owner))
            }
        };
        // Two resources may be made in one second.
        let is_fine = |field: &Field| is_birth(field) && field.text.contains('.');
        let marks = fields.iter().filter(|field| field.is_own && (is_new(field) || is_fine(field)));
        let mut marks: Vec<_> = marks
            .take(MOST_MARKS)
            .map(|field| (field.path.clone(), field.text.to_string()))
            .collect();
        if marks.is_empty() {
            marks.extend(fields.digest().map(|digest| (String::new(), digest)));
        }
        marks
    }

    /// A read that shows the resource proves that these keys lead to it, and to its like.
    fn learn_address(&mut self, owned: &Owned, collection: CollectionId, values: &[String]) {
        let variable = &self.policy.collections.get(collection).variable;
        let keys = owned.keys.borrow().clone();
        let name_of = |(at, value): (usize, &String)| {
            let mut names = keys.iter().filter(|(_, key)| *key == value).map(|(name, _)| name);
            if at + 1 < values.len() || self.is_marked(value) {
                return names.next().cloned();
            }
            // Where two of its ids agree by chance, the next resource will tell which it is.
            let ids: Vec<&String> =
                names.filter(|name| owned.ids.borrow().contains(name)).collect();
            let named =
                ids.iter().find(|name| self.names.of(leaf(name)).words.last() == variable.last());
            named.or(ids.first().filter(|_| ids.len() == 1)).map(|name| (*name).clone())
        };
        if let Some(keys) = values.iter().enumerate().map(name_of).collect() {
            self.add_address(owned.creation, Address { collection, keys });
        }
    }
}

/// Whether a record says that it belongs to this resource, which may otherwise only refer to it.
fn is_in(parent: &Owned, fields: &[Field]) -> bool {
    let is_reference =
        |field: &&Field| field.name.id_of.as_ref().is_some_and(|owner| !owner.is_empty());
    fields.iter().filter(is_reference).any(|field| parent.has_id(&field.text))
}
