//! Whose resources the keys in a path name.

use std::rc::Rc;

use super::review::{Review, Whose};
use crate::safety::owned::Owned;
use crate::safety::policy::{Effect, Key, Kind};
use crate::safety::values::{is_inert, is_random_id, text_of};
use crate::safety::veto::{Mend, Veto};
use crate::safety::{path, path_values};

impl Review<'_> {
    pub(super) fn path(&mut self) {
        let (rules, operation) = (self.rules, self.gate.api.operation(self.case.op));
        self.sent.path = path_values(rules, self.case);
        let mut keys: Vec<Whose> = (0..rules.keys.len()).map(|at| self.whose_key(at)).collect();
        let last = keys.len().saturating_sub(1);
        if rules.may_create && rules.home.is_some() && path::ends_in_key(operation) {
            // A key that is only known to be made up may be that of a resource already.
            let is_new = !self.gate.ownership.is_marked(&self.sent.path[last]);
            self.sent.has_new_key = matches!(keys[last], Whose::Nobodys);
            self.effect = if self.sent.has_new_key && (is_new || rules.is_true_creation) {
                Effect::Creates
            } else {
                self.effect
            };
            if let Some(value) = self.case.get(&rules.keys[last].place) {
                self.note_marker(
                    &rules.keys[last].place,
                    value,
                    Some(operation.parameters[last].schema),
                );
            }
        }
        let addressed =
            keys.iter().enumerate().rposition(|(at, whose)| self.is_its_address(at, whose));
        for (at, whose) in keys.iter_mut().enumerate() {
            self.note(whose);
            match whose {
                Whose::Own(owned, _) => {
                    // In another kind's place it names nothing, and a server may pass over that.
                    self.is_inside |= addressed.is_some_and(|own| at <= own);
                    self.sent.parents.push(owned.clone());
                }
                Whose::Nobodys | Whose::Given => {}
                Whose::Unknown if addressed.is_some_and(|own| at < own) || self.is_a_value(at) => {}
                Whose::Unknown if self.is_inside && self.is_a_name_inside(at) => {}
                Whose::Unknown if self.effect != Effect::Creates => {
                    self.object_to_key(at, Veto::NotOwn)
                }
                Whose::Unknown if !self.gate.may_add_to_existing(rules, at) => {
                    self.object_to_key(at, Veto::ExistingParent)
                }
                Whose::Unknown => {}
            }
        }
        let deepest = rules.keys.iter().rposition(|key| key.names_one).map(|at| (at, &keys[at]));
        if let Some((at, Whose::Own(owned, _))) = deepest {
            // `DELETE /teams/{id}/members/{user}` takes the user out, and does not delete it.
            let is_relation =
                !self.is_its_address(at, &keys[at]) || self.sent.parents.len() > 1 + owned.depth();
            self.target = Some(owned.clone()).filter(|_| !is_relation);
        }
    }

    fn object_to_key(&mut self, at: usize, veto: Veto) {
        self.object(veto, Mend::Unname(self.rules.keys[at].place.clone()));
    }

    fn whose_key(&self, at: usize) -> Whose {
        let (key, ownership) = (&self.rules.keys[at], &self.gate.ownership);
        let Some(value) = self.case.get(&key.place) else { return Whose::Unknown };
        let schema = self.gate.api.operation(self.case.op).parameters[at].schema;
        // Several keys in one variable must each name nothing.
        if let Some(items) = value.as_array() {
            let is_harmless = |item| {
                text_of(item).is_some_and(|text| is_inert(&text) && ownership.is_marked(&text))
            };
            return if items.iter().all(is_harmless) { Whose::Nobodys } else { Whose::Unknown };
        }
        let addressed = ownership.at(key.collection, &self.sent.path[..=at]);
        match (self.whose(&key.place, value, Some(schema)), addressed) {
            (Whose::Own(..) | Whose::Nobodys, Some(owned)) => Whose::Own(owned, false),
            (Whose::Unknown | Whose::Given, Some(owned)) if ownership.has_its_id(&owned) => {
                Whose::Own(owned, true)
            }
            (whose, _) => whose,
        }
    }

    /// Whether the keys up to this one are where a resource of the run's own was made.
    fn is_its_address(&self, at: usize, whose: &Whose) -> bool {
        let Whose::Own(owned, _) = whose else { return false };
        let (key, values) = (&self.rules.keys[at], &self.sent.path);
        let is_same = |other: Rc<Owned>| Rc::ptr_eq(&other, owned);
        let is_its_kind = self
            .gate
            .policy
            .of(owned.creation())
            .subject
            .is_some_and(|kind| self.kinds(key).contains(&kind));
        self.gate.ownership.at(key.collection, &values[..=at]).is_some_and(is_same)
            || is_its_kind && values[..at].iter().all(|above| owned.has(above))
    }

    fn kinds(&self, key: &Key) -> &[Kind] {
        &self.gate.policy.collections.get(key.collection).kinds
    }

    /// A mode, a date or a count. One that a reply gave is an id all the same.
    fn is_a_value(&self, at: usize) -> bool {
        let key = &self.rules.keys[at];
        let is_derived =
            self.case.origin(&key.place).is_some_and(|origin| origin.derivation().is_some());
        !(key.names_one || is_derived && looks_global(&self.sent.path[at]))
    }

    /// A name means something only within its parent. An id may mean the same under any parent,
    /// since many servers do not check that the two belong together.
    fn is_a_name_inside(&self, at: usize) -> bool {
        let (key, text) = (&self.rules.keys[at], &self.sent.path[at]);
        let is_final = at + 1 == self.rules.keys.len()
            && (self.rules.removes_item
                || path::ends_in_key(self.gate.api.operation(self.case.op)));
        !is_final && self.is_a_fixture(at)
            || !looks_global(text)
                && is_inert(text)
                && self.is_a_local_name(self.kinds(key)[0], text)
    }

    /// A name of a kind that nobody can make, such as an environment: it says where, not what.
    pub(super) fn is_a_fixture(&self, at: usize) -> bool {
        let (key, text) = (&self.rules.keys[at], &self.sent.path[at]);
        !looks_global(text) && is_inert(text) && !self.gate.can_make_key(self.case.op, &key.place)
    }

    /// Whether no resource outside the run's own is known by this name, or one inside is too.
    pub(super) fn is_a_local_name(&self, kind: Kind, text: &str) -> bool {
        let existing = &self.gate.ownership.existing;
        let is_shown_inside =
            |parent: &Rc<Owned>| existing.has_below(parent.entry(), text) || parent.has(text);
        !existing.has_at_top(kind, text)
            && (!existing.has_key(text) || self.sent.parents.iter().any(is_shown_inside))
    }
}

/// A number, a UUID or an object id. A checksum is a name for its content.
pub(super) fn looks_global(text: &str) -> bool {
    let is_checksum =
        matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    text.parse::<f64>().is_ok() || is_random_id(text) && !is_checksum
}
