//! The inputs that could take a real value, and what each one is looking for.

use std::sync::Arc;

use super::graph::RouteId;
use crate::document::{Api, Location, OpId, Operation, RequestBody};
use crate::exchange::{Input, Place, Spot};
use crate::knowledge::likeness::Likeness;
use crate::names::{Words, is_serial};
use crate::safety::{Effect, path};
use crate::schema::{SchemaId, Shape, Type};
use crate::steering::Hint;
use crate::wire::{Syntax, is_file};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    /// A variable of the path.
    Key,
    /// It seems to name another thing.
    Reference,
    /// It only might be worth a value seen under the same name.
    Plain,
}

#[derive(Debug)]
pub struct Want {
    pub place: Place,
    pub schema: SchemaId,
    pub need: Need,
    pub name: Words,
    /// The kinds of thing that it may name, each with how likely that is.
    pub nouns: Vec<(Words, f32)>,
    /// For a key: the collection that the path puts it in.
    pub home: Option<RouteId>,
    /// For a key: the same in all paths that agree up to it.
    pub position: Option<usize>,
    /// Wants of one slot share what is learned about their links.
    pub slot: usize,
    /// It says which thing a change goes to.
    pub is_target: bool,
    /// It says which things to remove, outside the path.
    pub limits_removal: bool,
    /// It is the key or name of the thing that the request makes, so it must be new.
    pub names_new_thing: bool,
    /// The operations that may make what it names, likeliest first.
    pub makers: Vec<OpId>,
    pub stated: Vec<StatedLink>,
}

/// A link that the document or the user states.
#[derive(Debug)]
pub struct StatedLink {
    pub producer: OpId,
    pub route: RouteId,
    pub from: Option<Spot>,
    pub forbidden: bool,
    pub hint: Option<Arc<Hint>>,
}

impl Want {
    /// `None` for an input that no other thing's value would suit.
    pub fn of(
        api: &Api,
        operation: &Operation,
        effect: Effect,
        input: &Input,
        nouns: &[Words],
    ) -> Option<Self> {
        let shape = api.schemas.shape(input.schema);
        let is_key = input.place.location == Location::Path;
        if input.read_only
            || shape.format.as_deref() == Some("binary")
            || !shape.enumeration.is_empty()
            || !is_key && !is_scalar(api, shape)
        {
            return None;
        }
        // A file is no key, and neither is a whole body of text.
        let is_raw = |body: &RequestBody| Syntax::of(&body.content[0].media_type) == Syntax::Raw;
        let is_whole = input.place.segments.is_empty();
        if is_file(shape) || is_whole && operation.body.as_ref().is_some_and(is_raw) {
            return None;
        }
        let name = meaningful_name(&input.place);
        let mut want = Self {
            place: input.place.clone(),
            schema: input.schema,
            need: if is_key { Need::Key } else { Need::Plain },
            nouns: Vec::new(),
            home: None,
            position: None,
            slot: 0,
            is_target: false,
            limits_removal: false,
            names_new_thing: false,
            makers: Vec::new(),
            stated: Vec::new(),
            name,
        };
        if !is_key {
            want.read_name(operation, effect, input, nouns);
        }
        want.read_description(operation, shape, nouns);
        Some(want)
    }

    pub fn attribute(&self) -> Option<&str> {
        self.name.attribute()
    }

    /// From 0 to 1: how likely it names a thing of this kind.
    pub fn fancies(&self, noun: &Words) -> f32 {
        let scores = self.nouns.iter().map(|(wanted, weight)| wanted.likeness(noun) * weight);
        scores.fold(0.0, f32::max)
    }

    /// A field named like one of the path's keys names the same kind of thing.
    pub fn follow_namesake(&mut self, keys: &[Self]) {
        let is_vague =
            self.name.split().0.is_empty() && matches!(self.attribute(), Some("name" | "id"));
        if let Some(key) = keys.iter().find(|key| key.name == self.name).filter(|_| !is_vague) {
            (self.need, self.names_new_thing, self.home) = (Need::Reference, false, key.home);
            self.nouns.clone_from(&key.nouns);
        }
    }

    fn read_name(&mut self, operation: &Operation, effect: Effect, input: &Input, nouns: &[Words]) {
        let (stem, attribute) = self.name.split();
        let subject = subject(operation);
        let holder = holder(&self.place);
        let is_known = |noun: &Words| nouns.iter().any(|known| known.likeness(noun) >= 0.7);
        let is_serial = attribute.is_some_and(is_serial);
        let is_of_subject = holder.is_none()
            && (stem.is_empty()
                || attribute.is_some()
                    && (stem.likeness(&subject) >= if is_serial { 0.9 } else { 0.8 }
                        || attribute == Some("name") && subject.find(&stem).is_some()));
        let in_body = self.place.location == Location::Body;
        let has_key = path::key_count(operation) > 0;

        if self.name.iter().next() == Some("new") && attribute == Some("name")
            || self.name == subject
                && holder.is_none()
                && in_body
                && effect == Effect::Creates
                && !has_key
            || is_of_subject && in_body && effect == Effect::Creates
        {
            self.names_new_thing = true;
        } else if is_of_subject {
            let is_new_name = matches!(
                attribute,
                Some("name" | "slug" | "key" | "code" | "login" | "handle" | "path")
            );
            if !is_new_name || !in_body || effect != Effect::Changes {
                self.need = Need::Reference;
            }
        } else if is_serial
            || is_known(&stem)
            || holder.as_ref().is_some_and(is_known) && stem.is_empty()
        {
            self.need = Need::Reference;
        }
        let is_for_new_account =
            ["email", "username"].iter().any(|name| self.name == Words::of(name));
        if effect == Effect::Creates && in_body && is_for_new_account {
            (self.need, self.names_new_thing) = (
                Need::Plain,
                self.names_new_thing || subject.iter().any(|word| Words::of(word).is_person()),
            );
        } else if effect == Effect::Changes
            && input.required
            && self.name.has_any(&["version", "revision", "rev", "etag"])
        {
            self.need = Need::Reference;
        }
        // A tag's `type` is one of the tag types.
        let qualified = subject.followed_by(&stem);
        if !stem.is_empty() && nouns.contains(&qualified) {
            self.need = Need::Reference;
            self.nouns.push((qualified, 1.0));
        }
        match holder {
            Some(holder) if stem.is_empty() => self.nouns.push((holder, 1.0)),
            _ if stem.is_empty() => self.nouns.push((subject, 1.0)),
            _ => self.nouns.extend([(stem, 1.0), (subject, 0.3)]),
        }
    }

    /// "The name of the branch to start from" speaks of a branch.
    fn read_description(&mut self, operation: &Operation, shape: &Shape, nouns: &[Words]) {
        let parameter = operation.parameters.iter().find(|one| *one.name == *self.place.name());
        let text = parameter.and_then(|one| one.description.as_deref());
        let Some(text) = text.or(shape.description.as_deref()) else { return };
        if self.names_new_thing {
            return;
        }
        let opening: String = text.chars().take(120).collect();
        let words = Words::of(&opening);
        let path: Vec<Words> = path::segments(operation).map(Words::of).collect();
        let others =
            nouns.iter().filter(|noun| path.iter().all(|segment| segment.likeness(noun) < 0.9));
        let mut named: Vec<(usize, &Words)> =
            others.filter_map(|noun| Some((words.find(noun)?, noun))).collect();
        named.sort_by_key(|(at, _)| *at);
        self.nouns.extend(
            named
                .into_iter()
                .zip([0.6, 0.3, 0.3])
                .map(|((_, noun), weight)| (noun.clone(), weight)),
        );
    }
}

/// The kind of thing that an operation is about: the last noun of its path.
pub fn subject(operation: &Operation) -> Words {
    let fixed = path::segments(operation).rev().filter(|segment| !path::is_key(segment));
    let fixed =
        fixed.filter(|segment| path::is_plural(segment) || !path::is_action(&Words::of(segment)));
    fixed.map(Words::of_segment).find(|noun| !noun.is_empty()).unwrap_or_default()
}

/// The innermost name, passing over a filter's operator: `id` for `id.in`.
fn meaningful_name(place: &Place) -> Words {
    const OPERATORS: &[&str] = &["in", "eq", "any", "all", "not", "is", "exact"];
    let mut names = place.names().rev().map(|name| Words::of(name));
    names.find(|name| !name.iter().all(|word| OPERATORS.contains(&word))).unwrap_or_default()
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
