//! Values that come with what a request already names.

use std::rc::{Rc, Weak};

use super::{Binder, BoundValue, PartialBinding, linked};
use crate::dependencies::InputKind;
use crate::resources::affinity::converted;
use crate::resources::links::LinkSource;
use crate::resources::resource::{PathKey, Resource};
use crate::resources::tuning::*;
use crate::safety::Effect;

pub fn find(binder: &mut Binder, at: usize, weights: &[f32]) -> Option<BoundValue> {
    inherited(&binder.partial, at)
        .or_else(|| namesake(binder, at))
        .or_else(|| field_of_named(binder, at, weights))
}

/// A key that came with something already chosen.
fn inherited(partial: &PartialBinding, at: usize) -> Option<BoundValue> {
    let input = partial.input(at);
    let fits = |key: &&PathKey| {
        Some(key.position) == input.position && (key.is_own() || !partial.is_guarded(at))
    };
    let PathKey { value, origin, resource, .. } = partial.keys.iter().find(fits)?.clone();
    // A parent's key is the run's own only as part of its child's address.
    let is_barred = input.is_target
        && partial.model.is_last_key(at)
        && resource.as_ref().is_some_and(|it| !it.is_own() || partial.is_protected_from(at, it));
    (!is_barred).then(|| BoundValue { resource, ..BoundValue::unlinked(at, value, origin) })
}

/// A field named like one of the path's keys usually repeats it.
fn namesake(Binder { partial, rng, .. }: &mut Binder, at: usize) -> Option<BoundValue> {
    let (input, model) = (partial.input(at), partial.model);
    let mut keys = partial.bound.iter().filter(|one| one.input < model.keys && !input.is_key());
    let key = keys.find(|key| partial.input(key.input).name == input.name)?;
    let may_mean_another = model.is_last_key(key.input) && model.effect != Effect::Changes;
    let value = converted(&key.value, partial.shape(at));
    (!may_mean_another || rng.f32() < REPEATS_THE_LAST_KEY).then(|| BoundValue {
        input: at,
        link: None,
        value,
        ..key.clone()
    })
}

/// A field of an anchor, or of a resource that the path already names, or of their parents.
fn field_of_named(binder: &mut Binder, at: usize, weights: &[f32]) -> Option<BoundValue> {
    let resources = named_resources(binder, at);
    let partial = &binder.partial;
    let links = binder.links.of(partial.input(at));
    let best = links[1..].iter().map(|link| link.prior).fold(0.0, f32::max);
    let offers = links.iter().zip(weights).map(|(link, &weight)| {
        let is_likely = link.prior >= (best * RELATED_SHARE_OF_BEST).max(RELATED_LEAST_PRIOR)
            || link.score.wins > 0.0 && weight >= CREDIBLE;
        let offer = match link.source {
            LinkSource::Field(path) if is_likely => {
                resources.iter().find_map(|resource| partial.offer(at, path, resource))
            }
            _ => None,
        };
        (weight * f32::from(offer.is_some()), offer)
    });
    let (weights, mut offers): (Vec<_>, Vec<_>) = offers.unzip();
    offers[linked::draw(binder, &weights, !binder.is_exploring())?].take()
}

fn named_resources(Binder { partial, rng, .. }: &mut Binder, at: usize) -> Vec<Rc<Resource>> {
    let input = partial.input(at);
    let means_named = input.kind != InputKind::Reference
        || input.is_target && !input.limits_removal
        || rng.f32() < MEANS_THE_NAMED_RESOURCE;
    // A name and its password, or an owner and its project, are of one resource; two ids are not.
    let is_companion = |other: &&BoundValue| {
        let other = partial.input(other.input);
        other.is_key()
            || other.place.parent() == input.place.parent()
                && (other.is_target && input.is_target
                    || other.home.is_some() && other.home == input.home)
    };
    let bound = partial.bound.iter().filter(|_| means_named).filter(is_companion);
    let parents = partial.keys.iter().filter(|_| input.is_key()).flat_map(|key| &key.resource);
    let all = partial.anchors.iter().chain(bound.flat_map(|one| &one.resource)).chain(parents);
    let mut all: Vec<_> = all.filter(|one| !partial.is_protected_from(at, one)).cloned().collect();
    if at + 1 < partial.model.keys {
        let references = all.iter().flat_map(|resource| &resource.references);
        all.extend(references.filter_map(Weak::upgrade).collect::<Vec<_>>());
    }
    all
}
