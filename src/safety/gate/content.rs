//! What the query, the headers and the body may name, in a creation and in a change.

use std::rc::Rc;

use serde_json::Value;

use super::address::looks_global;
use super::leaves::Leaf;
use super::review::{Review, Whose, is_set};
use crate::document::{Location, Method};
use crate::exchange::Origin;
use crate::safety::owned::Owned;
use crate::safety::policy::{Aim, Effect, Kind, Meaning};
use crate::safety::values::{hash_of, is_random_id, text_of};
use crate::safety::veto::{Mend, Veto};
use crate::schema::{Schemas, Shape, Type};

/// A made-up key of this length is unlikely to be taken, where no longer one is accepted.
const SHORTEST_UNLIKELY: usize = 5;

impl Review<'_> {
    /// A change with a key in its path. If it lists resources that the run made there, the path
    /// may be another's: it then only says where they are.
    pub(super) fn keyed_change(&mut self, leaves: &[Leaf]) {
        let operation = self.gate.api.operation(self.case.op);
        let in_path = std::mem::take(&mut self.objections);
        let mut listed = Vec::new();
        for leaf in leaves {
            self.in_change(leaf);
            if leaf.input.is_bulk(operation)
                && let Whose::Own(owned, _) = self.whose_leaf(leaf)
            {
                listed.push(owned);
            }
        }
        let is_theirs = |owned: &Rc<Owned>| self.sent.path.iter().all(|key| owned.has(key));
        let is_narrow =
            |leaf: &Leaf| leaf.input.is_essential || !leaf.input.is_filter || !is_set(leaf.value);
        let is_bulk =
            !listed.is_empty() && listed.iter().all(is_theirs) && !self.rules.removes_item;
        if !(is_bulk && leaves.iter().all(is_narrow) && self.is_body_as_declared()) {
            self.objections.extend(in_path);
        }
        // What is taken out of another resource is not deleted.
        self.selected.extend(listed.into_iter().filter(|_| is_bulk));
    }

    pub(super) fn in_change(&mut self, leaf: &Leaf) {
        if self.check_flag(leaf) {
            return;
        }
        let Some(text) = text_of(leaf.value).filter(|text| !text.is_empty()) else { return };
        let existing = &self.gate.ownership.existing;
        let is_action = self.gate.api.operation(self.case.op).method != Method::Put
            && self.gate.api.operation(self.case.op).method != Method::Patch;
        // What the resource refers to already, it may go on referring to.
        let is_held = self
            .target
            .as_ref()
            .is_some_and(|target| !is_action && target.has_in(leaf.input.place.name(), &text))
            || self.sent.path.iter().any(|key| *key == text) && !looks_global(&text);
        let is_suspect = match leaf.input.meaning {
            Meaning::OwnId | Meaning::Id(_) => true,
            Meaning::Name(kind) => !self.is_scoped(kind, &text),
            Meaning::NaturalKey => {
                self.rules.subject.is_some_and(|kind| existing.has_at_top(kind, &text))
                    || self.effect == Effect::Removes && existing.has_key(&text)
            }
            _ if is_action && ["all", "*"].iter().any(|all| text.eq_ignore_ascii_case(all)) => {
                return self.object_to(leaf, Veto::ReachesOthers, Mend::Omit);
            }
            _ => is_random_id(&text) && existing.has_key(&text),
        };
        if is_suspect && !is_held && matches!(self.whose_leaf(leaf), Whose::Unknown) {
            self.object_to(leaf, Veto::NotOwn, Mend::Unname);
        } else if leaf.input.is_listed && self.is_given(leaf) {
            self.sent.takes_in_others = true;
        }
    }

    /// A change whose path names nothing must name what it changes, and hold nothing wider.
    pub(super) fn bulk_change(&mut self, leaves: &[Leaf]) {
        let selectors = match &self.rules.aim {
            Aim::Selectors(selectors) => &selectors[..],
            _ => &[],
        };
        let mut is_aimed = false;
        for leaf in leaves {
            let input = &leaf.input;
            if selectors.contains(&input.place) {
                // A server may ignore what it cannot read, and then reach everything.
                let is_read = self.shape(leaf).types.allows(Type::of(leaf.value))
                    && (input.place.location != Location::Body || self.is_body_as_declared());
                match self.whose_leaf(leaf) {
                    Whose::Unknown => self.object_to(leaf, Veto::NotOwn, Mend::Unname),
                    Whose::Own(owned, _)
                        if matches!(input.meaning, Meaning::OwnId | Meaning::NaturalKey) =>
                    {
                        self.selected.push(owned);
                        is_aimed |= is_read;
                    }
                    // An id of no known kind may be that of the request itself.
                    Whose::Nobodys if input.meaning == Meaning::Id(None) => {}
                    _ => is_aimed |= is_read,
                }
            } else if (input.is_open_ended
                || input.is_filter && !input.is_essential && input.meaning != Meaning::Command)
                && is_set(leaf.value)
                && !self.is_given(leaf)
                && !self.rules.is_allowed
            {
                self.object_to(leaf, Veto::ReachesOthers, Mend::Omit);
            } else {
                self.in_change(leaf);
            }
        }
        self.sent.references.clone_from(&self.selected);
        let is_signing_out = self.case.signed == crate::exchange::Signed::WithSpareToken;
        if !is_aimed && !is_signing_out {
            self.object(Veto::Unaimed, Mend::Nothing);
        }
    }

    pub(super) fn creation(&mut self, leaves: &[Leaf]) {
        let body = self.case.body.as_ref();
        let parameters = self.case.parameters.iter().map(|one| (&one.name, &one.value));
        self.sent.fingerprint = hash_of((
            body.map(|body| (&body.value, &body.sent_as, &body.media_type)),
            parameters.collect::<Vec<_>>(),
            self.case.signed as u8,
        ));
        let has_new_key = self.sent.has_new_key
            || leaves.iter().any(|leaf| {
                matches!(leaf.input.meaning, Meaning::NaturalKey | Meaning::OwnId)
                    && matches!(
                        self.whose(&leaf.input.place, leaf.value, leaf.input.schema),
                        Whose::Nobodys | Whose::Own(..) | Whose::Given
                    )
            });
        let upserts = self.gate.upserts(self.case.op) && !self.is_inside;
        // An upsert finds its resource by something, so by the first value if by nothing else.
        let mut lacks_a_key =
            upserts && !has_new_key && !self.gate.ownership.duplicates[self.case.op.0].merges;
        for leaf in leaves {
            if self.check_flag(leaf) {
                continue;
            }
            let Some(text) = text_of(leaf.value).filter(|text| !text.is_empty()) else { continue };
            let is_main = leaf.input.is_top_level && leaf.input.is_essential;
            match leaf.input.meaning {
                Meaning::OwnId if matches!(self.whose_leaf(leaf), Whose::Unknown) => {
                    // Under a parent of the run's own, an id that is a name is that parent's alone.
                    let is_local = self.is_inside
                        && !looks_global(&text)
                        && !self.gate.ownership.existing.has_key(&text);
                    if !is_local {
                        self.object_to(leaf, Veto::NaturalKey, Mend::Unname);
                    }
                }
                Meaning::OwnId => {}
                Meaning::NaturalKey => self.check_natural_key(leaf, &text),
                Meaning::Id(kind) => self.check_reference(leaf, kind, &text),
                Meaning::Name(kind) if !self.is_scoped(kind, &text) => {
                    self.check_reference(leaf, Some(kind), &text)
                }
                Meaning::Name(_) => {}
                _ if is_random_id(&text) && self.gate.ownership.existing.has_key(&text) => {
                    self.check_reference(leaf, None, &text)
                }
                _ if is_main && std::mem::take(&mut lacks_a_key) => {
                    self.check_natural_key(leaf, &text)
                }
                _ => {
                    self.check_value(leaf, &text, upserts, has_new_key);
                    continue;
                }
            }
            self.sent.keys.push((leaf.input.place.name().to_owned(), text.into_owned()));
        }
    }

    /// Says whether the leaf has been dealt with.
    fn check_flag(&mut self, leaf: &Leaf) -> bool {
        let is_wide = match leaf.input.meaning {
            Meaning::ReachesOthers => true,
            Meaning::ClearsTheWay => !self.is_inside,
            Meaning::SignIn => return self.check_sign_in(leaf),
            _ => return false,
        };
        if is_wide && is_set(leaf.value) && !self.is_given(leaf) && !self.rules.is_allowed {
            self.object_to(leaf, Veto::ReachesOthers, |place| Mend::Set(place, false.into()));
        }
        true
    }

    /// Wrong passwords would lock other people out, and a new one the run.
    fn check_sign_in(&mut self, leaf: &Leaf) -> bool {
        let is_password = |place: &crate::exchange::Place| {
            self.gate.ownership.names.of(place.name()).words.says_password()
        };
        let is_name = leaf.value.as_str().is_some_and(|name| !name.trim().is_empty())
            && !is_password(&leaf.input.place);
        let has_its_password =
            || self.case.origins().any(|(place, origin)| origin.is_given() && is_password(&place));
        if !self.rules.signs_in {
            self.object_to(leaf, Veto::SignIn, Mend::Omit);
        } else if is_name {
            match self.whose(&leaf.input.place, leaf.value, leaf.input.schema) {
                Whose::Given if has_its_password() => {}
                Whose::Given | Whose::Unknown => self.object_to(leaf, Veto::SignIn, Mend::Unname),
                _ => {}
            }
        }
        true
    }

    /// Many APIs overwrite the resource that has the key already.
    fn check_natural_key(&mut self, leaf: &Leaf, text: &str) {
        let (op, ownership) = (self.case.op, &self.gate.ownership);
        self.sent.natural_keys.push(leaf.input.place.clone());
        let is_taken =
            self.rules.subject.is_some_and(|kind| ownership.existing.has_at_top(kind, text));
        if self.is_inside && !is_taken
            || ownership.duplicates[op.0].harmless.contains(&leaf.input.place)
                && !self.gate.upserts(op)
            || !matches!(self.whose_leaf(leaf), Whose::Unknown)
        {
            return;
        }
        // Where no unguessable key is accepted, one that the list does not show must do.
        let (origin, shape) = (self.case.origin(&leaf.input.place), self.shape(leaf));
        let is_stated = matches!(origin, Some(Origin::Declared { .. }))
            || shape.examples.contains(leaf.value)
            || shape.default.as_ref() == Some(leaf.value);
        let is_unlikely = text.len() >= SHORTEST_UNLIKELY
            && origin.is_some_and(|origin| origin.is(&Origin::FRESH));
        let is_free = !is_stated
            && origin.is_some_and(|origin| origin.derivation().is_none())
            && !ownership.existing.has_key(text)
            && !self.is_told_by(leaf, text)
            && (is_unlikely || self.gate.has_listed(self.rules) && !self.gate.upserts(op));
        if !(is_free && self.gate.is_failing(op)) {
            self.object_to(leaf, Veto::NaturalKey, Mend::Unname);
        }
    }

    /// Any field may be what the API upserts by, so it repeats no value that tells a resource apart.
    fn check_value(&mut self, leaf: &Leaf, text: &str, upserts: bool, has_new_key: bool) {
        let op = self.case.op;
        let is_chosen =
            !self.shape(leaf).enumeration.is_empty() || leaf.value.is_number() && text.len() < 4;
        let is_cleared = self.gate.ownership.duplicates[op.0].is_plain
            || is_chosen
            || has_new_key && self.gate.is_failing(op);
        if leaf.input.is_top_level
            && !self.is_inside
            && (upserts && !has_new_key || upserts && !is_chosen || !is_cleared)
            && self.is_told_by(leaf, text)
            && !self.is_given(leaf)
        {
            self.object_to(leaf, Veto::NaturalKey, Mend::Unname);
        }
    }

    /// A creation refers to the run's own resources, and to others only where it can make none.
    fn check_reference(&mut self, leaf: &Leaf, kind: Option<Kind>, text: &str) {
        match self.whose_leaf(leaf) {
            Whose::Own(owned, _) => return self.sent.references.push(owned),
            Whose::Nobodys => return,
            Whose::Given => return self.sent.takes_in_others |= leaf.input.is_listed,
            Whose::Unknown => {}
        }
        let name = self.gate.ownership.names.of(leaf.input.place.name());
        let is_like_itself = name.id_of.as_ref().unwrap_or(&name.words).is_pointer();
        let kind = self
            .gate
            .ownership
            .existing
            .kind_of(text)
            .or(kind)
            .or(self.rules.subject.filter(|_| is_like_itself));
        // Its parents were judged with its path, and a parent's own references come with it.
        let is_inherited = self
            .sent
            .parents
            .iter()
            .any(|parent| parent.has_in(leaf.input.place.name(), text))
            || self.rules.keys.iter().zip(&self.sent.path).any(|(key, value)| {
                value == text
                    && (!looks_global(text)
                        || is_random_id(text)
                        || kind.is_some_and(|kind| {
                            self.gate.policy.collections.get(key.collection).kinds.contains(&kind)
                        }))
            });
        if is_inherited {
            return;
        }
        let moves_it = leaf.input.is_listed && !leaf.input.is_essential;
        if self.rules.is_act || moves_it || kind.is_some_and(|kind| self.gate.can_make(kind)) {
            self.object_to(leaf, Veto::ExistingParent, Mend::Unname);
        } else {
            self.sent.takes_in_others |= leaf.input.is_listed;
            self.check_value(leaf, text, self.gate.upserts(self.case.op), true);
        }
    }

    /// Whether it is a name within the resource of the run's own that the path leads into.
    fn is_scoped(&self, kind: Kind, text: &str) -> bool {
        let collections = &self.gate.policy.collections;
        let is_below = |id: &_| {
            self.rules.keys.iter().any(|key| collections.get(*id).above.contains(&key.collection))
        };
        self.is_inside
            && !looks_global(text)
            && collections.facts(kind).collections.iter().any(is_below)
            && self.is_a_local_name(kind, text)
    }

    fn is_told_by(&self, leaf: &Leaf, text: &str) -> bool {
        let ownership = &self.gate.ownership;
        let field = &ownership.names.of(leaf.input.place.name()).words;
        self.rules.subject.is_some_and(|kind| ownership.existing.is_told_by(kind, field, text))
    }

    fn is_given(&self, leaf: &Leaf) -> bool {
        self.case.origin(&leaf.input.place).is_some_and(Origin::is_given)
    }

    fn shape(&self, leaf: &Leaf) -> &Shape {
        self.gate.api.schemas.shape(leaf.input.schema.unwrap_or(Schemas::ANY))
    }

    pub(super) fn is_body_as_declared(&self) -> bool {
        let declared =
            self.gate.api.operation(self.case.op).body.iter().flat_map(|body| &body.content);
        self.case.body.as_ref().is_some_and(|body| {
            body.sent_as.is_none()
                && !matches!(body.value, Value::Null)
                && (self.case.mutation.is_none()
                    || declared.into_iter().any(|media| media.media_type == body.media_type))
        })
    }
}
