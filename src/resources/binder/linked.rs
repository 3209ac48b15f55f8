//! Letting links compete for an input, each with the best resource that it can offer.

use super::{Binder, BoundValue};
use crate::exchange::Selection;
use crate::resources::field_path::FieldPathId;
use crate::resources::links::LinkSource;
use crate::resources::resource::Resource;
use crate::resources::tuning::*;

/// For each of the input's links.
pub fn weights(binder: &Binder, at: usize) -> Vec<f32> {
    let partial = &binder.partial;
    // Until it is reached, an operation's failures only steer the tries at reaching it.
    let consumer = Some(partial.op).filter(|&op| binder.is_exploring() || binder.is_reached(op));
    let belief = if partial.options.is_producing { NEW_KEY_WHEN_PRODUCING } else { NEW_KEY };
    let weights = binder.links.of(partial.input(at)).iter().map(|link| match link.source {
        LinkSource::Invention if partial.may_be_new(at) => {
            link.score_for(consumer).chance(belief, 1.0).powi(SHARPNESS)
        }
        _ => link.weight(consumer),
    });
    weights.collect()
}

/// Lets a few links each offer a resource. Gives the winner, which is `None` for invention, and
/// whether any credible link had an offer.
pub fn contest(
    binder: &mut Binder,
    at: usize,
    mut weights: Vec<f32>,
) -> Option<(Option<BoundValue>, bool)> {
    let (is_greedy, mut offers) = match binder.partial.options.selection {
        Selection::Exploring => (false, OFFERS_WHEN_EXPLORING),
        Selection::Usual => (false, 1),
        Selection::Familiar => (true, 1),
        _ => (true, OFFERS_FOR_THE_BEST),
    };
    let mut best: Option<(f32, Option<BoundValue>)> = None;
    let mut is_credible = false;
    while offers > 0
        && let Some(index) = draw(binder, &weights, is_greedy)
    {
        let link = &binder.links.of(binder.partial.input(at))[index];
        let (weight, shared_weight) = (std::mem::take(&mut weights[index]), link.weight(None));
        let offer = match link.source {
            LinkSource::Invention if weight < CREDIBLE => continue,
            LinkSource::Invention => None,
            LinkSource::Field(path) => match best_offer(binder, at, path) {
                None => continue,
                offer => offer,
            },
        };
        offers -= 1;
        is_credible |= shared_weight.max(weight) >= CREDIBLE;
        let resource = offer.as_ref().and_then(|offer| offer.resource.as_ref());
        let merit = resource.map_or(INVENTED_MERIT, |resource| merit(binder, resource).sqrt());
        let merit =
            if is_greedy { weight * merit } else { weight.sqrt() * merit * binder.rng.f32() };
        if best.as_ref().is_none_or(|(known, _)| merit > *known) {
            best = Some((merit, offer));
        }
    }
    best.map(|(_, offer)| (offer, is_credible))
}

/// The index of a weight above zero.
pub fn draw(binder: &mut Binder, weights: &[f32], is_greedy: bool) -> Option<usize> {
    let open = weights.iter().copied().enumerate().filter(|(_, weight)| *weight > 0.0);
    if is_greedy {
        return open.rev().max_by(|a, b| a.1.total_cmp(&b.1)).map(|(at, _)| at);
    }
    // An operation that is not reached yet has more to gain from a long shot.
    let is_exploring = binder.is_exploring();
    let mut open = open.map(|(at, weight)| (at, if is_exploring { weight.sqrt() } else { weight }));
    let mut left = binder.rng.f32() * open.clone().map(|(_, weight)| weight).sum::<f32>();
    let reached = open.clone().find(|(_, weight)| {
        left -= weight;
        left <= 0.0
    });
    reached.or(open.next_back()).map(|(at, _)| at)
}

/// From a resource that has the field, and goes with all that is chosen so far.
pub fn best_offer(binder: &mut Binder, at: usize, path: FieldPathId) -> Option<BoundValue> {
    let (luck, start) = (binder.rng.f32(), binder.rng.usize(..usize::MAX / 2));
    let (partial, is_greedy) = (&binder.partial, binder.takes_the_best());
    let all = partial.store.collection(partial.store.path(path).collection);
    let lists = match luck {
        _ if is_greedy || luck < PROTECTED_FIRST_BELOW => [&all.protected, &all.external, &all.own],
        ..OWN_FIRST_BELOW => [&all.own, &all.protected, &all.external],
        _ => [&all.external, &all.protected, &all.own],
    };
    let compares_below =
        if binder.is_exploring() { EXPLORING_COMPARES_BELOW } else { COMPARES_BELOW };
    let rivals =
        if is_greedy || luck < compares_below { MANY_RIVALS } else { 1 + start % FEW_RIVALS };
    let is_thorough = partial.options.script.is_some() && !partial.keys.is_empty();
    lists.into_iter().find_map(|list| {
        let looked_at = if is_thorough { list.len() } else { list.len().min(MOST_LOOKED_AT) };
        let turned = (0..looked_at).map(|index| &list[(start + index) % list.len()]);
        let fitting = turned.filter(|one| {
            partial.may_name(at, one)
                && partial.agrees_with(one)
                && partial.field(at, path, one).is_some()
        });
        let best = fitting.take(rivals).max_by(|a, b| {
            let older = b.recipe.exchange.cmp(&a.recipe.exchange);
            merit(binder, a).total_cmp(&merit(binder, b)).then(older)
        })?;
        partial.offer(at, path, best)
    })
}

/// Rich resources first; for an operation that is not reached yet, those that it has not refused.
fn merit(binder: &Binder, resource: &Resource) -> f32 {
    let op = binder.partial.op;
    let is_tried = !binder.is_reached(op) && resource.refused_by.has(op);
    (LEAST_MERIT + resource.richness()) as f32
        * if resource.is_own() { OWN_MERIT } else { 1.0 }
        * if is_tried { REFUSED_MERIT } else { 1.0 }
}
