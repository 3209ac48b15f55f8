//! The inputs that could take a real value, and what each one is looking for.

use std::sync::LazyLock;

use regex::Regex;

use super::CollectionId;
use super::likeness::{is_related_kind, is_same_kind, likeness};
use super::nouns::Nouns;
use super::tuning::*;
use crate::document::{Api, Location, OpId, Operation, RequestBody};
use crate::exchange::{Input, Place, Spot};
use crate::names::references::{ACCOUNT_NAMES, ADDRESSES, FILTER_OPERATORS, RENAMING, VERSIONS};
use crate::names::{Words, is_serial};
use crate::safety::{Effect, path};
use crate::schema::{SchemaId, Shape, Type};
use crate::steering::Hint;
use crate::wire::{Syntax, is_file};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputKind {
    /// A variable of the path.
    Key,
    /// It seems to name another resource.
    Reference,
    /// It only might be worth a value seen under the same name.
    Plain,
}

#[derive(Debug)]
pub struct ConsumerInput {
    pub place: Place,
    pub schema: SchemaId,
    pub kind: InputKind,
    pub name: Words,
    /// The kinds of resource that it may name, each with how likely that is.
    pub nouns: Vec<(Words, f32)>,
    /// For a key: the collection that the path puts it in.
    pub home: Option<CollectionId>,
    /// For a key: the same in all paths that agree up to it.
    pub position: Option<usize>,
    /// The inputs of one group share what is learned about their links.
    pub link_group: usize,
    /// It says which resource a change goes to.
    pub is_target: bool,
    /// It says which resources to remove, outside the path.
    pub limits_removal: bool,
    /// It is the key or name of the resource that the request creates, so it must be new.
    pub names_new_resource: bool,
    /// It takes a resource's whole address, or its name with all its slashes.
    pub takes_an_address: bool,
    /// The operations that may create what it names, likeliest first.
    pub producers: Vec<OpId>,
    pub stated: Vec<StatedLink>,
}

/// A link that the document or the user states.
#[derive(Clone, Debug)]
pub struct StatedLink {
    pub producer: OpId,
    pub collection: CollectionId,
    pub from: Option<Spot>,
    pub forbidden: bool,
    pub hint: Option<Hint>,
}

impl ConsumerInput {
    /// `None` for an input that no other resource's value would suit.
    pub(super) fn of(
        api: &Api,
        operation: &Operation,
        effect: Effect,
        input: &Input,
        nouns: &Nouns,
    ) -> Option<Self> {
        let shape = api.schemas.shape(input.schema);
        let is_key = input.place.location == Location::Path;
        let is_raw = |body: &RequestBody| Syntax::of(&body.content[0].media_type) == Syntax::Raw;
        if input.read_only
            || shape.format.as_deref() == Some("binary")
            || is_file(shape)
            || !shape.enumeration.is_empty()
            || !is_key && !is_scalar(api, shape)
            || input.place.segments.is_empty() && operation.body.as_ref().is_some_and(is_raw)
        {
            return None;
        }
        let mut consumer = Self {
            place: input.place.clone(),
            schema: input.schema,
            kind: if is_key { InputKind::Key } else { InputKind::Plain },
            name: meaningful_name(&input.place),
            nouns: Vec::new(),
            home: None,
            position: None,
            link_group: 0,
            is_target: false,
            limits_removal: false,
            names_new_resource: false,
            takes_an_address: false,
            producers: Vec::new(),
            stated: Vec::new(),
        };
        if !is_key {
            consumer.read_name(operation, effect, input, nouns);
        }
        // It holds data, as a file's `content` does, even if the API has resources of that name.
        let is_data = consumer.name.attribute().is_none()
            && !consumer.name.has_any(&["token", "cursor", "version"]);
        if !is_key && is_data && shape.is_said_to_be_base64() {
            (consumer.kind, consumer.names_new_resource) = (InputKind::Plain, false);
            return Some(consumer);
        }
        consumer.read_description(operation, shape, nouns);
        consumer.read_address(operation, shape, nouns);
        Some(consumer)
    }

    pub fn is_key(&self) -> bool {
        self.kind == InputKind::Key
    }

    /// From 0 to 1: how likely it names a resource of this kind.
    pub fn likeness_to(&self, noun: &Words) -> f32 {
        let scores = self.nouns.iter().map(|(wanted, weight)| likeness(wanted, noun) * weight);
        scores.fold(0.0, f32::max)
    }

    pub fn likeness_to_any(&self, nouns: &[Words]) -> f32 {
        nouns.iter().map(|noun| self.likeness_to(noun)).fold(0.0, f32::max)
    }

    /// A field named like one of the path's keys names the same kind of resource.
    pub(super) fn follow_namesake(&mut self, keys: &[Self]) {
        let is_vague = matches!(self.name.split(), (stem, Some("name" | "id")) if stem.is_empty());
        if let Some(key) = keys.iter().find(|key| key.name == self.name).filter(|_| !is_vague) {
            self.make_reference();
            self.home = key.home;
            self.nouns.clone_from(&key.nouns);
        }
    }

    /// A `parentId` may name any of the kinds that its `parentType` lists.
    pub(super) fn follow_its_type(&mut self, api: &Api, inputs: &[Input]) {
        let (stem, Some(_)) = self.name.split() else { return };
        if self.kind != InputKind::Reference || stem.is_empty() {
            return;
        }
        let listed = |input: &Input| &api.schemas.shape(input.schema).enumeration;
        let is_its_type = |other: &&Input| {
            let name = Words::of(other.place.name());
            ["type", "kind"].contains(&name.last())
                && name == stem.followed_by(&name.ending(1))
                && other.place.location == self.place.location
                && other.place.parent() == self.place.parent()
        };
        let types = inputs.iter().filter(|it| !listed(it).is_empty()).filter(is_its_type);
        let kinds = types.flat_map(listed).filter_map(|it| Some((Words::of(it.as_str()?), 1.0)));
        self.nouns.extend(kinds.collect::<Vec<_>>());
    }

    pub(super) fn make_reference(&mut self) {
        (self.kind, self.names_new_resource) = (InputKind::Reference, false);
    }

    fn read_name(&mut self, operation: &Operation, effect: Effect, input: &Input, nouns: &Nouns) {
        let (stem, attribute) = self.name.split();
        let (subject, holder) = (subject(operation), holder(&self.place));
        let is_known = |noun: &Words| nouns.near([noun]).any(|known| is_related_kind(known, noun));
        let is_serial = attribute.is_some_and(is_serial);
        // An `ownerId` in a user's body is another user's; an `ownerName` may be this one's.
        let is_like_subject = likeness(&stem, &subject)
            >= if is_serial { ABBREVIATED } else { BOTH_PEOPLE }
            || attribute == Some("name") && subject.find(&stem).is_some();
        let is_of_subject =
            holder.is_none() && (stem.is_empty() || attribute.is_some() && is_like_subject);
        let in_body = self.place.location == Location::Body;
        let in_creation = in_body && effect == Effect::Creates;
        let is_subject_itself =
            self.name == subject && holder.is_none() && path::key_count(operation) == 0;

        if self.name.iter().next() == Some("new") && attribute == Some("name")
            || in_creation && (is_subject_itself || is_of_subject)
        {
            self.names_new_resource = true;
        } else if is_of_subject {
            let renames = attribute.is_some_and(|word| RENAMING.contains(&word));
            if !(renames && in_body && effect == Effect::Changes) {
                self.kind = InputKind::Reference;
            }
        } else if is_serial
            || is_known(&stem)
            || holder.as_ref().is_some_and(is_known) && stem.is_empty()
        {
            self.kind = InputKind::Reference;
        }
        if in_creation && ACCOUNT_NAMES.iter().any(|name| self.name == Words::of(name)) {
            self.kind = InputKind::Plain;
            self.names_new_resource |= subject.iter().any(|word| Words::of(word).is_person());
        } else if matches!(effect, Effect::Changes | Effect::Removes)
            && input.required
            && self.name.has_any(VERSIONS)
        {
            self.kind = InputKind::Reference;
        }
        // An order's `status` is one of the `order statuses`, if the API has those.
        let qualified = subject.followed_by(&stem);
        if !stem.is_empty() && nouns.all.contains(&qualified) {
            self.kind = InputKind::Reference;
            self.nouns.push((qualified, 1.0));
        }
        match stem.is_empty() {
            true => self.nouns.push((holder.unwrap_or(subject), 1.0)),
            false => self.nouns.extend([(stem, 1.0), (subject, SUBJECT_OF_THE_PATH)]),
        }
    }

    /// The kind is the last collection in `shelves/*/books/*`, or is in a name such as `book_href`.
    fn read_address(&mut self, operation: &Operation, shape: &Shape, nouns: &Nouns) {
        static COLLECTION: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"([A-Za-z]+)/[{*\[]").expect("a constant pattern"));

        let is_link = ADDRESSES.contains(&self.name.last());
        let named: Vec<&str> = self.name.iter().filter(|word| !ADDRESSES.contains(word)).collect();
        let named = Words::of(&named.join("_"));
        self.takes_an_address = match self.is_key() {
            true => operation.takes_an_address(self.place.name()),
            false => {
                (is_link || shape.format.as_deref().is_some_and(|it| it.starts_with("ur")))
                    && !self.names_new_resource
                    && named != subject(operation)
                    && nouns.near([&named]).any(|noun| is_related_kind(noun, &named))
            }
        };
        if !self.takes_an_address {
            return;
        }
        let texts = shape.patterns.first().map(|it| &**it).into_iter();
        let mut texts = texts.chain(operation.description_of(self.place.name(), shape));
        let shown =
            texts.find_map(|text| Some(Words::of(&COLLECTION.captures_iter(text).last()?[1])));
        self.nouns = vec![(shown.unwrap_or(named), 1.0)];
        if !self.is_key() {
            self.make_reference();
        }
    }

    /// "The name of the branch to start from" speaks of a branch.
    fn read_description(&mut self, operation: &Operation, shape: &Shape, nouns: &Nouns) {
        let text = operation.description_of(self.place.name(), shape);
        let Some(text) = text.filter(|_| !self.names_new_resource) else { return };
        let words = Words::of(&text.chars().take(DESCRIPTION_READ).collect::<String>());
        let path: Vec<Words> = path::segments(operation).map(Words::of).collect();
        let others =
            nouns.near([&words]).filter(|noun| !path.iter().any(|one| is_same_kind(one, noun)));
        let mut named: Vec<_> = others.filter_map(|noun| Some((words.find(noun)?, noun))).collect();
        named.sort_by_key(|(at, _)| *at);
        self.nouns.extend(named.into_iter().map(|(_, noun)| noun.clone()).zip(DESCRIBED));
    }
}

/// The kind of resource that an operation is about: the last noun of its path.
pub fn subject(operation: &Operation) -> Words {
    let fixed = path::segments(operation).rev().filter(|segment| !path::is_key(segment));
    let fixed =
        fixed.filter(|segment| path::is_plural(segment) || !path::is_action(&Words::of(segment)));
    fixed.map(Words::of_segment).find(|noun| !noun.is_empty()).unwrap_or_default()
}

/// The innermost name, passing over a filter's operator: `id` for `id.in`.
fn meaningful_name(place: &Place) -> Words {
    let mut names = place.names().rev().map(|name| Words::of(name));
    names.find(|name| !name.iter().all(|word| FILTER_OPERATORS.contains(&word))).unwrap_or_default()
}

/// The object that holds the place, unless that is only a wrapper.
fn holder(place: &Place) -> Option<Words> {
    let own = meaningful_name(place);
    let mut above = place.names().rev().map(|name| Words::of(name)).skip_while(|name| *name != own);
    above.nth(1).filter(|holder| !holder.is_wrapper())
}

fn is_scalar(api: &Api, shape: &Shape) -> bool {
    let is_key_type = |shape: &Shape| {
        let is_time = shape.format.as_deref().is_some_and(|format| format.starts_with("date"));
        matches!(shape.main_type, Some(Type::String | Type::Integer | Type::Number)) && !is_time
    };
    is_key_type(shape)
        || shape.alternatives.iter().any(|&branch| is_key_type(api.schemas.shape(branch)))
}
