//! Going through one request: what it does, what it names, and whose that is.

use std::rc::Rc;

use serde_json::Value;

use super::leaves::Leaf;
use super::{Gate, address, change, creation, singleton};
use crate::document::Location;
use crate::exchange::{Origin, Place, TestCase};
use crate::names::Words;
use crate::safety::owned::{Owned, SentCreation};
use crate::safety::policy::{Aim, Effect, Meaning, Rules, commanded};
use crate::safety::values::{
    is_inert, is_left_to_chance, is_random_id, long_words, marker, names_nothing, text_of,
};
use crate::safety::veto::{Mend, Objection, Veto};
use crate::schema::{SchemaId, Schemas, Type};

/// The letters of a word that a boundary mutation makes up.
const FRESH_WORD: usize = 10;

/// Few words have so many consonants in a row, and most made-up ones do.
const UNPRONOUNCEABLE: usize = 4;

/// Whose resource a value names.
#[derive(Clone)]
pub(super) enum Whose {
    /// With whether its key could be handed out again.
    Own(Rc<Owned>, bool),
    /// Nothing has it, unless the run made that.
    Nobodys,
    Given,
    Unknown,
}

pub(super) struct Review<'a> {
    pub gate: &'a Gate,
    pub rules: &'a Rules,
    pub case: &'a TestCase,
    /// Of this request, which a command in it may settle.
    pub effect: Effect,
    pub objections: Vec<Objection>,
    pub sent: SentCreation,
    /// The resource that its path ends in, or that it does something to.
    pub target: Option<Rc<Owned>>,
    /// The resources that its selectors name.
    pub selected: Vec<Rc<Owned>>,
    /// The resources that it names by an id which could be handed out again.
    pub by_id: Vec<Rc<Owned>>,
    /// Its path leads into a resource of the run's own.
    pub is_inside: bool,
    /// It names a resource by the user's leave, or reaches what it does not name.
    pub touches_existing: bool,
}

impl<'a> Review<'a> {
    pub fn of(gate: &'a Gate, case: &'a TestCase) -> Self {
        let rules = gate.policy.of(case.op);
        let leaves = gate.inputs.leaves(&gate.api, &gate.policy, case);
        let mut review = Self {
            gate,
            rules,
            case,
            effect: effect_of(rules, case, &leaves),
            objections: Vec::new(),
            sent: SentCreation::default(),
            target: None,
            selected: Vec::new(),
            by_id: Vec::new(),
            is_inside: false,
            touches_existing: rules.is_allowed,
        };
        if review.effect == Effect::Reads {
            return review;
        }
        address::path(&mut review);
        match (&rules.aim, review.effect) {
            (Aim::Singleton(read), _) => singleton::singleton(&mut review, *read, &leaves),
            (_, Effect::Creates) => creation::creation(&mut review, &leaves),
            _ if rules.has_key() => change::keyed_change(&mut review, &leaves),
            _ => change::bulk_change(&mut review, &leaves),
        }
        for leaf in leaves.iter().filter(|leaf| leaf.value.is_string()) {
            review.note_marker(&leaf.input.place, leaf.value, leaf.input.schema);
        }
        review.removal();
        if rules.displaces.is_some_and(|read| gate.records[read.0].first_showed != Some(false)) {
            review.object(Veto::Displaces, Mend::Nothing);
        }
        if rules.is_allowed {
            review.objections.retain(|objection| !objection.veto.yields_to_allow());
        }
        review
    }

    pub fn object(&mut self, veto: Veto, mend: Mend) {
        self.objections.push(Objection { veto, mend });
    }

    pub fn object_to(&mut self, leaf: &Leaf, veto: Veto, mend: fn(Place) -> Mend) {
        let place = &leaf.input.place;
        let list = leaf
            .later_in
            .map(|depth| Place { segments: place.segments[..depth].into(), ..place.clone() });
        self.object(veto, list.map_or_else(|| mend(place.clone()), Mend::Shorten));
    }

    /// What a value names whatever its place: by the user's word, by a marker, or by being new.
    pub fn whose(&self, place: &Place, value: &Value, schema: Option<SchemaId>) -> Whose {
        let ownership = &self.gate.ownership;
        let Some(text) = text_of(value) else { return Whose::Unknown };
        // Only a list's first item has an origin of its own.
        let is_first = self.case.get(place) == Some(value);
        if self.rules.is_given(self.case, place) && (is_first || self.is_given_whole(place)) {
            Whose::Given
        } else if !is_inert(&text) && value.is_string() {
            Whose::Unknown
        } else if let Some(owned) = ownership.at_address(&text) {
            Whose::Own(owned, true)
        } else if let Some(owned) = ownership.marked(&text) {
            Whose::Own(owned, false)
        } else if ownership.is_marked(&text)
            || is_first
                && self.is_made_up(place, value, schema)
                && !ownership.existing.has_key(&text)
        {
            Whose::Nobodys
        } else {
            Whose::Unknown
        }
    }

    /// Whether the user gave the whole list that the place is in.
    fn is_given_whole(&self, place: &Place) -> bool {
        let mut holders = std::iter::successors(place.parent(), Place::parent);
        holders.any(|holder| self.rules.is_given(self.case, &holder))
    }

    fn is_made_up(&self, place: &Place, value: &Value, schema: Option<SchemaId>) -> bool {
        let shape = self.gate.api.schemas.shape(schema.unwrap_or(Schemas::ANY));
        let Some(origin) = self
            .case
            .origin(place)
            .filter(|_| names_nothing(value) && shape.enumeration.is_empty())
        else {
            return false;
        };
        let change = self.case.mutation.as_ref().filter(|change| change.place == *place);
        let is_mutated = change.is_some() && origin.derivation().is_none();
        let is_fresh = origin.is(&Origin::FRESH) || origin.is(&Origin::ABSENT);
        let Some(text) = value.as_str() else { return is_fresh || is_mutated };
        if is_mutated {
            // A fixed text may be the name of what an earlier run made, but it is no number or UUID.
            let is_typed =
                shape.main_type == Some(Type::Integer) || shape.format.as_deref() == Some("uuid");
            return is_typed && text.parse::<f64>().is_err()
                || is_random_id(text)
                || long_words(text).any(|word| self.is_by_chance(word));
        }
        let is_long = long_words(text).next().is_some() || !shape.patterns.is_empty();
        is_fresh && is_long && shape.patterns.iter().all(|pattern| is_left_to_chance(text, pattern))
    }

    /// A mutation may keep an example, and `development` is as long as a made-up word.
    fn is_by_chance(&self, word: &str) -> bool {
        let consonants = word.split(['a', 'e', 'i', 'o', 'u', 'y']).map(str::len).max();
        word.len() >= FRESH_WORD
            && word.bytes().all(|byte| byte.is_ascii_lowercase())
            && !word.contains("qqq")
            && consonants >= Some(UNPRONOUNCEABLE)
            && !self.gate.ownership.existing.has_key(word)
    }

    pub fn note_marker(&mut self, place: &Place, value: &Value, schema: Option<SchemaId>) {
        let Some(text) = value.as_str().filter(|text| text.len() >= 8) else { return };
        let is_first = self.case.get(place) == Some(value);
        if is_first
            && self.is_made_up(place, value, schema)
            && !self.gate.ownership.existing.has_key(text)
        {
            let patterns = &self.gate.api.schemas.shape(schema.unwrap_or(Schemas::ANY)).patterns;
            let is_mutated = self.case.mutation.iter().any(|change| change.place == *place);
            let words = long_words(text).filter(|word| {
                patterns.iter().all(|one| is_left_to_chance(word, one))
                    && (!is_mutated || is_random_id(word) || self.is_by_chance(word))
                    && !self.gate.ownership.existing.has_key(word)
            });
            let word = words
                .max_by_key(|word| (is_random_id(word) || self.is_by_chance(word), word.len()))
                .unwrap_or(text);
            self.sent.markers.push(marker(word));
        }
    }

    /// The same for a value outside the path, where an id may be one of the run's own too.
    pub fn whose_leaf(&mut self, leaf: &Leaf) -> Whose {
        let whose = match self.whose(&leaf.input.place, leaf.value, leaf.input.schema) {
            Whose::Unknown => self
                .gate
                .owner_of_id(self.rules, leaf.input.meaning, leaf.value, &self.sent.parents)
                .map_or(Whose::Unknown, |owned| Whose::Own(owned, true)),
            whose => whose,
        };
        self.note(&whose);
        whose
    }

    pub fn note(&mut self, whose: &Whose) {
        match whose {
            Whose::Own(owned, true) => self.by_id.push(owned.clone()),
            Whose::Given => self.touches_existing |= self.effect != Effect::Creates,
            _ => {}
        }
    }

    /// What deleting takes besides ownership.
    fn removal(&mut self) {
        let is_removal = self.effect == Effect::Removes;
        let target = self.target.iter().filter(|_| self.rules.removes_item);
        let removed: Vec<&Rc<Owned>> =
            target.chain(&self.selected).filter(|_| is_removal).collect();
        let is_in_use = |owned: &&Rc<Owned>| owned.uses.get() > 0;
        if removed.iter().any(|owned| owned.holds_others.get())
            || is_removal && self.target.as_ref().is_some_and(|target| target.holds_others.get())
        {
            self.object(Veto::HoldsOthers, Mend::Nothing);
        } else if removed.iter().any(is_in_use)
            || self.by_id.iter().any(|owned| owned.is_being_removed.get())
        {
            self.object(Veto::Busy, Mend::Nothing);
        }
    }
}

/// Where the verb is a value, the request says what the operation does not.
fn effect_of(rules: &Rules, case: &TestCase, leaves: &[Leaf]) -> Effect {
    let is_heard = |leaf: &&Leaf| match (leaf.input.meaning, rules.effect) {
        (Meaning::Command, Effect::Reads | Effect::Creates) => {
            leaf.input.is_top_level || leaf.input.place.location == Location::Header
        }
        (Meaning::Command, _) => rules.has_command && leaf.input.is_top_level,
        (Meaning::Variety, Effect::Reads | Effect::Creates) => leaf.input.is_top_level,
        _ => false,
    };
    let said = leaves.iter().filter(is_heard).filter_map(|leaf| {
        // On a read, `method=median` is a choice; only a destructive verb is a command.
        let meaning =
            if rules.effect == Effect::Reads { Meaning::Variety } else { leaf.input.meaning };
        commanded(meaning, leaf.value.as_str()?)
    });
    // In a read, an order may also be a flag, or one of the choices for a path's variable.
    let flags = leaves.iter().filter(|leaf| leaf.input.is_top_level && is_set(leaf.value));
    let choices = rules.keys.iter().filter(|key| !key.names_one);
    let orders = flags
        .map(|flag| flag.input.place.name())
        .chain(choices.filter_map(|key| case.get(&key.place)?.as_str()))
        .filter(|text| rules.effect == Effect::Reads && Words::of(text).is_an_order());
    match said.chain(orders.filter_map(|text| commanded(Meaning::Variety, text))).max() {
        Some(said) if rules.may_create && rules.effect == Effect::Changes && !rules.has_key() => {
            said
        }
        Some(said) if said > rules.effect => said,
        _ => rules.effect,
    }
}

pub(super) fn is_set(value: &Value) -> bool {
    !(value.is_null() || *value == false || *value == "false")
}
