//! Reading each operation's path and inputs into a profile.

use super::{Profile, RouteId};
use crate::document::{Api, Location, Method, Operation};
use crate::exchange::inputs_to_test;
use crate::knowledge::want::{Need, Want, subject};
use crate::names::Words;
use crate::safety::{self, Aim, Effect, Meaning, Policy, path};
use crate::schema::Shape;
use indexmap::{IndexMap, IndexSet};

#[derive(Default)]
pub struct Builder {
    pub routes: IndexMap<String, Vec<Words>>,
    positions: IndexSet<String>,
    pub slots: IndexSet<(usize, String)>,
}

impl Builder {
    fn route(&mut self, segments: &[&str]) -> RouteId {
        let nouns = segments.iter().map(|&text| match path::is_key(text) {
            true => Words::default(),
            false => Words::of_segment(text),
        });
        let nouns: Vec<Words> = nouns.collect();
        let end = nouns.iter().rposition(|noun| !noun.is_empty()).map_or(0, |at| at + 1);
        let entry = self.routes.entry(outline(&segments[..end]));
        let id = RouteId(entry.index());
        entry.or_insert_with(|| vec![nouns[..end].last().cloned().unwrap_or_default()]);
        id
    }

    pub fn route_of(&mut self, api: &Api, operation: &Operation) -> RouteId {
        let route = self.route(&path::segments(operation).collect::<Vec<_>>());
        let name = returned(api, operation).and_then(|shape| shape.name.as_deref());
        let nouns = &mut self.routes[route.0];
        let noun =
            name.map(Words::of_schema).filter(|noun| !noun.is_empty() && !nouns.contains(noun));
        nouns.extend(noun);
        route
    }

    pub fn profile(
        &mut self,
        api: &Api,
        policy: &Policy,
        operation: &Operation,
        route: RouteId,
        is_sent_to: bool,
        nouns: &[Words],
    ) -> Profile {
        let rules = policy.of(operation.id);
        let effect = rules.effect;
        // An action that says nothing of itself may well make something.
        let is_silent = operation.method == Method::Post
            && rules.may_create
            && !path::ends_in_key(operation)
            && rules.has_key();
        let read_as = if is_silent { Effect::Creates } else { effect };
        let inputs = inputs_to_test(api, operation);
        let mut wants: Vec<Want> = inputs
            .iter()
            .filter_map(|input| Want::of(api, operation, read_as, input, nouns))
            .collect();
        wants.retain(|want| want.need != Need::Key || want.place.segments.len() == 1);
        wants.shrink_to_fit();
        let keys = wants.iter().filter(|want| want.need == Need::Key).count();
        let is_change = matches!(effect, Effect::Changes | Effect::Removes);
        let mut is_bulk = false;
        for want in wants[keys..].iter_mut().filter(|_| is_change || rules.signs_in) {
            let input = policy.input(api, operation, &want.place);
            let is_selector =
                matches!(&rules.aim, Aim::Selectors(places) if places.contains(&want.place));
            let is_in_bulk = rules.has_key() && input.is_bulk(operation) && input.is_essential;
            if input.meaning == Meaning::SignIn && rules.signs_in {
                want.nouns = vec![(Words::of("user"), 1.0)];
            } else if !is_selector && !is_in_bulk && input.meaning != Meaning::OwnId {
                continue;
            }
            (want.need, want.is_target, want.names_new_thing) = (Need::Reference, true, false);
            want.limits_removal = effect == Effect::Removes && (is_selector || is_in_bulk);
            is_bulk |= is_in_bulk;
        }
        for want in &mut wants {
            let scope = if want.need == Need::Key {
                want.is_target = is_change && !is_bulk && !is_silent;
                self.place_key(operation, want)
            } else {
                hint_from_reply(api, operation, want);
                usize::MAX - operation.id.0
            };
            want.slot = self.slots.insert_full((scope, want.place.to_string())).0;
        }
        let (path, others) = wants.split_at_mut(keys);
        others.iter_mut().for_each(|want| want.follow_namesake(path));
        Profile {
            effect,
            route,
            is_sent_to,
            ends_in_key: path::ends_in_key(operation),
            makes: rules.may_create || rules.signs_in,
            is_bulk,
            inputs,
            wants,
            keys,
            after: Vec::new(),
            headers_read: Vec::new(),
        }
    }

    /// Says which collection a key belongs to, and gives its position.
    fn place_key(&mut self, operation: &Operation, want: &mut Want) -> usize {
        let segments: Vec<&str> = path::segments(operation).collect();
        let variable = format!("{{{}}}", want.place.name());
        let at =
            segments.iter().position(|segment| segment.contains(&variable)).unwrap_or_default();
        let above = &segments[..at.min(segments.len())];
        let home = self.route(above);
        let collection = self.routes[home.0][0].clone();
        let (stem, _) = want.name.split();
        let is_qualifier = segments.get(at + 1).is_some_and(|next| path::is_key(next));
        want.nouns.push((collection, if is_qualifier && !stem.is_empty() { 0.6 } else { 1.0 }));
        want.nouns.push((stem, 1.0));
        // In `/wiki/page/{name}`, it may be `/wiki` that makes pages.
        if let [.., outer, inner] = above
            && !path::is_key(outer)
            && !path::is_key(inner)
        {
            want.nouns.push((Words::of_segment(outer), 0.5));
        }
        want.home = Some(home);
        let within =
            segments.get(at).and_then(|segment| segment.find(&variable)).unwrap_or_default();
        let position = self.positions.insert_full(format!("{}/{within}", outline(above))).0;
        want.position = Some(position);
        position
    }
}

/// The path without the names of its keys.
fn outline(segments: &[&str]) -> String {
    let plain = |&segment: &&str| match path::is_key(segment) {
        true => "{}".to_owned(),
        false => Words::of(segment).iter().collect(),
    };
    segments.iter().map(plain).collect::<Vec<_>>().join("/")
}

/// The shape of the thing, or of each thing, that an operation's success returns.
fn returned<'a>(api: &'a Api, operation: &Operation) -> Option<&'a Shape> {
    let shape = safety::returned(api, operation)?;
    Some(shape.items.map_or(shape, |items| api.schemas.shape(items)))
}

/// A request's `base` that comes back as a `Branch` names a branch.
fn hint_from_reply(api: &Api, operation: &Operation, want: &mut Want) {
    let Some(reply) = returned(api, operation).filter(|_| want.place.location == Location::Body)
    else {
        return;
    };
    let same = reply.properties.iter().find(|property| *property.name == *want.place.name());
    let shape = same.map(|property| api.schemas.shape(property.schema));
    let Some(name) =
        shape.filter(|shape| !shape.properties.is_empty()).and_then(|shape| shape.name.as_deref())
    else {
        return;
    };
    let noun = Words::of_schema(name);
    if noun != subject(operation) && !want.names_new_thing {
        want.nouns.push((noun, 1.0));
        want.need = Need::Reference;
    }
}
