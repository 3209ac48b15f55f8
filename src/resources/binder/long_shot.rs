//! Trying keys that no name points to.

use super::{Binder, BoundValue, linked};
use crate::names::Words;
use crate::resources::affinity::stated;
use crate::resources::field_path::FieldPathId;
use crate::resources::links::LinkSource;
use crate::resources::tuning::{LONG_SHOT_JITTER, LONG_SHOT_TRIES, prior};
use crate::schema::Type;

/// Any key that is around: of a kind that the error names, or that another reference has got.
pub fn find(binder: &mut Binder, at: usize) -> Option<BoundValue> {
    let mut likely = named_in_the_error(binder);
    let partial = &binder.partial;
    let (store, input) = (partial.store, partial.input(at));
    let mut references = partial.bound.iter().rev().filter(|one| one.input >= partial.model.keys);
    let earlier = references.find_map(|one| match one.link? {
        LinkSource::Field(path) => Some(path),
        LinkSource::Invention => None,
    });
    likely.extend(earlier.filter(|_| likely.is_empty()));
    let takes_text = partial.shape(at).main_type.is_none_or(|kind| kind == Type::String);
    for attempt in 0..store.paths.len().min(LONG_SHOT_TRIES) {
        let must_be_near = likely.is_empty() && attempt < LONG_SHOT_TRIES / 2;
        let path =
            likely.pop().unwrap_or_else(|| FieldPathId(binder.rng.usize(..store.paths.len())));
        let (field, keys) = (store.path(path), &binder.partial.keys);
        let is_near = || {
            let all = store.collection(field.collection);
            let mut theirs = all.protected.iter().chain(&all.external).flat_map(|one| &one.scope);
            keys.is_empty() || theirs.any(|key| keys.iter().any(|it| it.position == key.position))
        };
        if field.identifies
            && field.sample.is_string() == takes_text
            && stated(input, field).is_none_or(|link| !link.forbidden)
            && (!must_be_near || is_near())
            && let Some(offer) = linked::best_offer(binder, at, path)
        {
            let group = &mut binder.links.groups[input.link_group];
            let link = offer.link.filter(|&source| group.add(source, prior::LONG_SHOT, false));
            return Some(BoundValue { link, ..offer });
        }
    }
    None
}

/// The keys of the kinds of resource that the last error spoke of, the likeliest last.
fn named_in_the_error(Binder { partial, rng, .. }: &mut Binder) -> Vec<FieldPathId> {
    let (store, said) = (partial.store, Words::of(&partial.options.error_message));
    let mut keys: Vec<(f32, FieldPathId)> = Vec::new();
    for collection in store.collections.iter().filter(|one| said.find(&one.nouns[0]).is_some()) {
        let words = collection.nouns[0].iter().count() as f32;
        let paths = collection.paths.values().filter(|&&path| store.path(path).identifies);
        keys.extend(paths.map(|&path| (words + LONG_SHOT_JITTER * rng.f32(), path)));
    }
    keys.sort_by(|a, b| a.0.total_cmp(&b.0));
    keys.into_iter().map(|(_, path)| path).collect()
}
