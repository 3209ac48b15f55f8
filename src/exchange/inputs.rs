//! The places of an operation that take a value.

use std::collections::VecDeque;

use super::{Place, Segment};
use crate::document::{Api, Operation};
use crate::schema::{SchemaId, Schemas};

/// Recursive schemas have no end of places, so only the shallowest are listed.
const DEEPEST: usize = 6;
const MOST: usize = 400;

#[derive(Clone, Debug)]
pub struct Input {
    pub place: Place,
    pub schema: SchemaId,
    /// Required by what holds it.
    pub required: bool,
    /// In every request meant to work: required, as is all that holds it bar the body.
    pub essential: bool,
    pub read_only: bool,
    /// Only in one branch of a choice.
    pub in_choice: bool,
}

fn root(place: Place, schema: SchemaId, required: bool, essential: bool) -> Input {
    Input { place, schema, required, essential, read_only: false, in_choice: false }
}

/// The parameters alone, without their pieces.
pub fn parameters(operation: &Operation) -> Vec<Input> {
    let parameters = operation.parameters.iter().map(|one| {
        root(Place::parameter(one.location, &one.name), one.schema, one.required, one.required)
    });
    parameters.collect()
}

/// The parameters, the body in its first media type, and their pieces, shallowest first.
pub fn inputs(api: &Api, operation: &Operation) -> Vec<Input> {
    inputs_towards(api, operation, None)
}

/// One of them, without listing the others.
pub fn input_at(api: &Api, operation: &Operation, place: &Place) -> Option<Input> {
    inputs_towards(api, operation, Some(place)).into_iter().find(|input| input.place == *place)
}

fn inputs_towards(api: &Api, operation: &Operation, goal: Option<&Place>) -> Vec<Input> {
    let body = operation.body.iter().map(|body| {
        root(Place::body(), body.content[0].schema.unwrap_or(Schemas::ANY), body.required, true)
    });
    let mut found: Vec<Input> = parameters(operation).into_iter().chain(body).collect();
    found.retain(|root| goal.is_none_or(|goal| root.place.holds(goal)));
    let most = found.len() + MOST;
    let mut to_open: VecDeque<Input> = found.iter().cloned().collect();
    // Choices may nest without adding a place, so the work has a bound of its own.
    for _ in 0..most * 4 {
        let Some(holder) = to_open.pop_front() else { break };
        let shape = api.schemas.shape(holder.schema);
        let branches = shape.alternatives.iter();
        to_open.extend(branches.map(|&schema| Input { schema, in_choice: true, ..holder.clone() }));
        let next = goal.map(|goal| goal.segments.get(holder.place.segments.len()));
        let members = shape.properties.iter().filter(|one| {
            next.is_none_or(|next| matches!(next, Some(Segment::Member(name)) if *name == one.name))
        });
        let members = members.map(|one| (holder.place.member(&one.name), one.schema, one.required));
        let items = shape.items.filter(|_| next.is_none_or(|next| next == Some(&Segment::Items)));
        let items = items.map(|schema| {
            (holder.place.items(), schema, holder.required || shape.min_items > Some(0))
        });
        for (place, schema, required) in members.chain(items) {
            let known = holder.in_choice && found.iter().any(|input| input.place == place);
            if known || found.len() >= most || place.segments.len() > DEEPEST {
                continue;
            }
            let read_only = holder.read_only || api.schemas.shape(schema).read_only;
            let essential = holder.essential && required && !read_only && !holder.in_choice;
            let input = Input { place, schema, required, essential, read_only, ..holder.clone() };
            to_open.push_back(input.clone());
            found.push(input);
        }
    }
    found
}

/// The inputs that a run works through. A large API leaves no time for the deep optional ones, so
/// they would only take room.
pub fn inputs_to_test(api: &Api, operation: &Operation) -> Vec<Input> {
    const IN_ALL: usize = 30_000;

    let mut room = IN_ALL / api.operations.len().max(1);
    let mut kept = inputs(api, operation);
    kept.retain(|input| {
        room = room.saturating_sub(1);
        room > 0 || input.essential || input.place.names().count() <= 1
    });
    kept.shrink_to_fit();
    kept
}
