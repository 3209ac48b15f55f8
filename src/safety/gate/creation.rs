//! What the query, the headers and the body of a creation may name.

use serde_json::Value;

use super::address::looks_global;
use super::leaves::Leaf;
use super::review::{Review, Whose};
use crate::exchange::{Origin, Place, Segment};
use crate::safety::policy::{Kind, Meaning, commanded};
use crate::safety::values::{hash_of, is_random_id, text_of};
use crate::safety::veto::{Mend, Veto};

/// A made-up key of this length is unlikely to be taken, where no longer one is accepted.
const SHORTEST_UNLIKELY: usize = 5;
const LONGEST_WORD: usize = 40;

impl Review<'_> {
    pub(super) fn creation(&mut self, leaves: &[Leaf]) {
        let body = self.case.body.as_ref();
        let parameters = self.case.parameters.iter().map(|one| (&one.name, &one.value));
        self.sent.fingerprint = Some(hash_of((
            body.map(|body| (&body.value, &body.sent_as, &body.media_type)),
            parameters.collect::<Vec<_>>(),
            self.case.signed as u8,
        )));
        let has_new_key = self.sent.has_new_key
            || leaves.iter().any(|leaf| {
                matches!(leaf.input.meaning, Meaning::NaturalKey | Meaning::OwnId)
                    && matches!(
                        self.whose(&leaf.input.place, leaf.value, leaf.input.schema),
                        Whose::Nobodys | Whose::Own(..) | Whose::Given
                    )
            });
        let upserts = self.gate.upserts(self.case.op) && !self.is_inside;
        let is_main = |leaf: &Leaf| leaf.input.is_top_level && leaf.input.is_essential;
        // What is said of a resource of the run's own is the run's own to overwrite.
        let is_anchored = has_new_key
            || self.is_inside
            || leaves.iter().filter(|leaf| is_main(leaf)).any(|leaf| {
                matches!(leaf.input.meaning, Meaning::Id(_) | Meaning::Name(_))
                    && matches!(self.whose_leaf(leaf), Whose::Own(..) | Whose::Given)
            });
        let duplicates = &self.gate.ownership.duplicates[self.case.op.0];
        // An upsert finds its resource by something, which may be any value that it needs.
        let lacks_a_key = upserts && !is_anchored && !duplicates.merges;
        // Until a creation is seen not to upsert, the document's example may be somebody's key.
        let shuns_examples =
            !is_anchored && !duplicates.is_plain && !self.gate.is_failing(self.case.op);
        for leaf in leaves {
            if self.check_flag(leaf) {
                continue;
            }
            let Some(text) = text_of(leaf.value).filter(|text| !text.is_empty()) else { continue };
            match leaf.input.meaning {
                Meaning::Command | Meaning::Variety
                    if !leaf.input.is_top_level && commanded(Meaning::Variety, &text).is_some() =>
                {
                    self.object_to(leaf, Veto::Unaimed, Mend::Unname)
                }
                Meaning::OwnId if matches!(self.whose_leaf(leaf), Whose::Unknown) => {
                    // Under a parent of the run's own, an id that is a name is that parent's alone.
                    let is_local = self.is_inside
                        && !looks_global(&text)
                        && !self.gate.ownership.existing.has_key(&text);
                    if !is_local {
                        self.object_to(leaf, Veto::NaturalKey, Mend::Unname);
                    }
                }
                // A number that nothing had is known again in the reply, as a made-up word is.
                Meaning::OwnId if matches!(self.whose_leaf(leaf), Whose::Nobodys) => {
                    self.sent.words.push((leaf.input.place.name().to_owned(), text.to_string()))
                }
                Meaning::OwnId => {}
                Meaning::NaturalKey => self.check_natural_key(leaf, &text),
                Meaning::Id(kind) => self.check_reference(leaf, kind, &text, lacks_a_key),
                Meaning::Name(kind) if !self.is_scoped(kind, &text) => {
                    self.check_reference(leaf, Some(kind), &text, lacks_a_key)
                }
                Meaning::Name(_) => {}
                _ if is_random_id(&text) && self.gate.ownership.existing.has_key(&text) => {
                    self.check_reference(leaf, None, &text, lacks_a_key)
                }
                _ if is_main(leaf) && lacks_a_key => self.check_natural_key(leaf, &text),
                _ if is_main(leaf) && shuns_examples && self.is_an_example(leaf) => {
                    self.object_to(leaf, Veto::NaturalKey, Mend::Unname)
                }
                _ => {
                    self.check_value(leaf, &text, upserts, has_new_key);
                    if self.is_made_up_word(leaf, &text) {
                        self.sent
                            .words
                            .push((leaf.input.place.name().to_owned(), text.to_string()));
                    }
                    if !self.is_in_an_address(leaf) {
                        continue;
                    }
                }
            }
            self.sent.keys.push((leaf.input.place.name().to_owned(), text.into_owned()));
        }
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
        let origin = self.case.origin(&leaf.input.place);
        let is_unlikely = text.len() >= SHORTEST_UNLIKELY
            && origin.is_some_and(|origin| origin.is(&Origin::FRESH));
        let is_free = !self.is_stated(leaf)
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
            && (upserts && !(has_new_key && is_chosen) || !is_cleared)
            && self.is_told_by(leaf, text)
            && !self.is_given(leaf)
        {
            self.object_to(leaf, Veto::NaturalKey, Mend::Unname);
        }
    }

    /// A creation refers to the run's own resources, and to others only where it can make none.
    fn check_reference(&mut self, leaf: &Leaf, kind: Option<Kind>, text: &str, upserts: bool) {
        match self.whose_leaf(leaf) {
            Whose::Own(owned, _) => return self.sent.references.push(owned),
            Whose::Nobodys => return,
            Whose::Unknown if *leaf.value == 0 => return,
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
        let is_forbidden =
            upserts || moves_it || !self.gate.may_refer_to_existing(self.rules, kind);
        let list =
            self.list_that_may_be_empty(leaf).filter(|_| !self.gate.is_failing(self.case.op));
        if let Some(list) = list.filter(|_| !is_forbidden) {
            self.object(Veto::ExistingParent, Mend::Set(list, Value::Array(Vec::new())));
        } else if is_forbidden {
            self.object_to(leaf, Veto::ExistingParent, Mend::Unname);
        } else {
            self.sent.takes_in_others |= leaf.input.is_listed;
            self.check_value(leaf, text, self.gate.upserts(self.case.op), true);
        }
    }

    fn list_that_may_be_empty(&self, leaf: &Leaf) -> Option<Place> {
        let (gate, place) = (self.gate, &leaf.input.place);
        let list = place.parent().filter(|_| place.segments.last() == Some(&Segment::Items))?;
        let schema = gate.inputs.at(&gate.api, &gate.policy, self.case.op, &list).schema?;
        (gate.api.schemas.shape(schema).min_items.unwrap_or(0) == 0).then_some(list)
    }

    /// One of the document's values, in a place that could hold an unguessable one.
    fn is_an_example(&self, leaf: &Leaf) -> bool {
        let shape = self.shape(leaf);
        shape.examples.contains(leaf.value)
            && shape.enumeration.is_empty()
            && shape.maximum.is_none()
            && !self.is_given(leaf)
    }

    /// Too short to name a resource by, but not to know one by, in the field where it was sent.
    fn is_made_up_word(&self, leaf: &Leaf, text: &str) -> bool {
        let (shape, origin) = (self.shape(leaf), self.case.origin(&leaf.input.place));
        leaf.input.is_top_level
            && (SHORTEST_UNLIKELY..=LONGEST_WORD).contains(&text.len())
            && text.bytes().all(|byte| byte.is_ascii_lowercase())
            && origin.is_some_and(|origin| origin.is(&Origin::RANDOM))
            && shape.enumeration.is_empty()
            && shape.patterns.is_empty()
            && !self.is_stated(leaf)
            && self.case.is_meant_to_work()
    }

    /// Whether the document has the value, so that anybody may have sent it before.
    fn is_stated(&self, leaf: &Leaf) -> bool {
        let shape = self.shape(leaf);
        matches!(self.case.origin(&leaf.input.place), Some(Origin::Declared { .. }))
            || shape.examples.contains(leaf.value)
            || shape.default.as_ref() == Some(leaf.value)
    }

    /// Whether a path to the new resource has a variable of this name.
    fn is_in_an_address(&self, leaf: &Leaf) -> bool {
        let (collections, names) = (&self.gate.policy.collections, &self.gate.ownership.names);
        let mut homes =
            self.rules.subject.iter().flat_map(|&kind| &collections.facts(kind).collections);
        leaf.input.is_top_level
            && homes
                .any(|&id| collections.get(id).variable == names.of(leaf.input.place.name()).words)
    }

    fn is_told_by(&self, leaf: &Leaf, text: &str) -> bool {
        let ownership = &self.gate.ownership;
        let field = &ownership.names.of(leaf.input.place.name()).words;
        self.rules.subject.is_some_and(|kind| ownership.existing.is_told_by(kind, field, text))
    }
}
