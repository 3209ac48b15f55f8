//! Which operations create what an input names: as stated, and as names suggest.

use indexmap::{IndexMap, IndexSet};

use super::nouns::Nouns;
use super::tuning::*;
use super::{ConsumerInput, Graph, InputKind, StatedLink};
use crate::document::{Expression, LinkValue, Location, OpId, Operation};
use crate::exchange::{Place, Spot};
use crate::names::Words;
use crate::safety::Effect;
use crate::schema::word;

/// Takes in the document's `links`, and the user's.
pub fn add_stated_links(graph: &mut Graph) {
    let (api, steering) = (graph.api.clone(), graph.steering.clone());
    let stated = |graph: &Graph, producer, from| {
        let collection = graph.model(producer).collection;
        StatedLink { producer, collection, from, forbidden: false, hint: None }
    };
    for producer in &api.operations {
        for link in producer.replies.iter().flat_map(|reply| &reply.links) {
            for LinkValue { location, names, from } in &link.values {
                let Some(from) = spot_of(producer, from).filter(|it| !matches!(it, Spot::Fixed(_)))
                else {
                    continue;
                };
                let is_meant = |place: &Place| {
                    let is_that_header = place.location == Location::Header
                        && names.iter().all(|name| name.eq_ignore_ascii_case(place.name()));
                    let is_there = place.names().map(|name| &**name).eq(names);
                    location.is_none_or(|it| it == place.location)
                        && (is_there || names == &[place.name()] || is_that_header)
                };
                let stated = stated(graph, producer.id, Some(from));
                add(graph, link.target, is_meant, &stated);
            }
        }
    }
    for link in &steering.links {
        if link.only_orders() {
            graph.models[link.consumer.0].after.push(link.producer);
            continue;
        }
        let (forbidden, hint) = (link.forbidden, Some(link.hint.clone()));
        let stated =
            StatedLink { forbidden, hint, ..stated(graph, link.producer, link.from.clone()) };
        add(graph, link.consumer, |place| link.to.as_ref().is_none_or(|to| to == place), &stated);
    }
}

fn add(graph: &mut Graph, consumer: OpId, is_meant: impl Fn(&Place) -> bool, link: &StatedLink) {
    let read = &mut graph.models[link.producer.0].spots_read;
    // Replies are not searched so deep.
    let is_deep = |it: &Spot| matches!(it, Spot::Reply(at) if at.matches('/').count() > 3);
    if let Some(spot) = &link.from
        && (is_deep(spot) || matches!(spot, Spot::Header(_) | Spot::Request(_) | Spot::Joined(_)))
        && !read.contains(spot)
    {
        read.push(spot.clone());
    }
    for input in graph.models[consumer.0].consumes.iter_mut().filter(|one| is_meant(&one.place)) {
        if input.kind == InputKind::Plain && !link.forbidden {
            input.make_reference();
        }
        input.stated.push(link.clone());
        // What is stated for one operation says nothing of its neighbours.
        input.link_group = graph.link_groups;
        graph.link_groups += 1;
    }
}

/// The place that a link's runtime expression names.
fn spot_of(producer: &Operation, expression: &Expression) -> Option<Spot> {
    Some(match expression {
        Expression::Constant(value) => Spot::Fixed(word(value)?),
        Expression::ReplyBody(pointer) => Spot::Reply(pointer.clone()),
        Expression::ReplyHeader(name) => Spot::Header(name.clone()),
        Expression::RequestBody(pointer) => Spot::Request(Place::in_body(pointer)),
        Expression::Parameter(location, name) => {
            let mut declared = producer.parameters.iter();
            let declared = declared.find(|it| it.location == *location && it.is_called(name));
            Spot::Request(Place::parameter(*location, &declared?.name))
        }
        Expression::Text(parts) => {
            Spot::Joined(parts.iter().map(|part| spot_of(producer, part)).collect::<Option<_>>()?)
        }
    })
}

/// Gives each key and reference its producers: the stated ones, then the likeliest.
pub fn add_producers(graph: &mut Graph) {
    let mut by_noun: IndexMap<&Words, Vec<OpId>> = IndexMap::new();
    for (op, model) in graph.sent_to().filter(|(_, model)| model.produces) {
        for noun in &graph.nouns[model.collection.0] {
            by_noun.entry(noun).or_default().push(op);
        }
    }
    let nouns = Nouns::new(by_noun.keys().map(|&noun| noun.clone()));
    let mut rankings: IndexMap<_, Vec<OpId>> = IndexMap::new();
    let mut found = Vec::new();
    for (consumer, model) in graph.models.iter().enumerate() {
        let inputs = model.consumes.iter().enumerate();
        for (at, input) in inputs.filter(|(_, input)| input.kind != InputKind::Plain) {
            let wanted: Vec<&Words> = input.nouns.iter().map(|(noun, _)| noun).collect();
            let ranked =
                rankings.entry((input.home, wanted)).or_insert_with_key(|(home, wanted)| {
                    let at_home = home.iter().flat_map(|home| &graph.nouns[home.0]);
                    let near = nouns.near(wanted.iter().copied().chain(at_home.clone()));
                    // A collection may have no noun.
                    let nameless = at_home.filter(|noun| noun.is_empty());
                    rank(
                        graph,
                        input,
                        near.chain(nameless).filter_map(|noun| Some((noun, by_noun.get(noun)?))),
                    )
                });
            let stated = input.stated.iter().filter(|one| !one.forbidden).map(|one| one.producer);
            let is_open = |&op: &OpId| {
                let forbids = |link: &StatedLink| link.forbidden && link.producer == op;
                op.0 != consumer && graph.model(op).is_sent_to && !input.stated.iter().any(forbids)
            };
            let all: IndexSet<OpId> =
                stated.chain(ranked.iter().copied()).filter(is_open).collect();
            found.push((consumer, at, all.into_iter().take(MOST_PRODUCERS).collect()));
        }
    }
    for (consumer, at, producers) in found {
        graph.models[consumer].consumes[at].producers = producers;
    }
}

fn rank<'n>(
    graph: &Graph,
    input: &ConsumerInput,
    by_noun: impl Iterator<Item = (&'n Words, &'n Vec<OpId>)>,
) -> Vec<OpId> {
    let mut scored: Vec<(f32, OpId)> = Vec::new();
    for (noun, producers) in by_noun {
        let likeness = input.likeness_to(noun);
        for &op in producers {
            let model = graph.model(op);
            let at_home = Some(model.collection) == input.home;
            if at_home || likeness >= LEAST_PRODUCER_LIKENESS {
                let effort = model.keys as f32 * COST_OF_A_KEY
                    + f32::from(model.effect != Effect::Creates) * COST_OF_NO_CREATION;
                let is_copy = input.home.is_some()
                    && !model.ends_in_key
                    && model.last_key().is_some_and(|key| key.home == input.home);
                let score = likeness + f32::from(at_home) - effort;
                scored.push((score - COST_OF_A_COPY * f32::from(is_copy), op));
            }
        }
    }
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    let least = scored.first().map_or(0.0, |(score, _)| score.min(1.0)) - MOST_BEHIND_THE_BEST;
    scored.into_iter().filter(|(score, _)| *score >= least).map(|(_, op)| op).collect()
}
