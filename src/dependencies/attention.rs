//! In a run with a focus: the operations that are tested, and those that set them up.

use super::{Graph, InputKind};
use crate::document::{Location, OpId};
use crate::exchange::{Input, inputs};
use crate::safety::returned;
use crate::schema::{Shape, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Attention {
    /// It is sent only if a script asks for it.
    OnDemand,
    /// It makes or lists what a tested operation needs, so it is brought to a 2xx.
    SetsUp,
    /// It sets off the checks of a resource, one of whose operations is tested.
    LeadsToChecks,
    Tested,
}

impl Attention {
    /// `chosen` has one flag for each operation.
    pub fn of_all(graph: &Graph, chosen: &[bool]) -> Vec<Self> {
        let first = |&is_chosen: &bool| if is_chosen { Self::Tested } else { Self::OnDemand };
        let mut all: Vec<Self> = chosen.iter().map(first).collect();
        for life in graph.lifecycles() {
            let mut checked_with_it = [life.read, life.list, life.delete].into_iter().flatten();
            if checked_with_it.any(|op| chosen[op.0]) {
                all[life.create.0] = all[life.create.0].max(Self::LeadsToChecks);
            }
        }

        let mut needs = vec![Vec::<OpId>::new(); chosen.len()];
        for (consumer, place, producers) in graph.links() {
            let inputs = &graph.model(consumer).consumes;
            let Some(input) = inputs.iter().find(|it| it.place == *place) else { continue };
            // The likeliest producer, and the lists, which show what cannot be made.
            let lists = producers[input.producers.len()..].iter();
            let wanted = input.producers.first().into_iter().chain(lists);
            needs[consumer.0].extend(wanted.filter(|_| input.kind != InputKind::Plain));
        }
        for (op, needs) in needs.iter_mut().enumerate().filter(|(op, _)| chosen[*op]) {
            needs.extend(issuers(graph, OpId(op)));
        }
        let mut to_supply: Vec<_> = (0..all.len()).filter(|&op| all[op] > Self::OnDemand).collect();
        while let Some(op) = to_supply.pop() {
            let model = graph.model(OpId(op));
            let stated = model.consumes.iter().flat_map(|input| &input.stated);
            let stated = stated.filter(|link| !link.forbidden).map(|link| &link.producer);
            for needed in needs[op].iter().chain(stated).chain(&model.after) {
                if all[needed.0] == Self::OnDemand {
                    all[needed.0] = Self::SetsUp;
                    to_supply.push(needed.0);
                }
            }
        }
        all
    }
}

/// The creations that hand out a text which the operation requires, such as a secret or a code.
fn issuers(graph: &Graph, consumer: OpId) -> Vec<OpId> {
    let api = &graph.api;
    let is_a_plain_text = |input: &Input| {
        let shape = api.schemas.shape(input.schema);
        input.essential && shape.main_type == Some(Type::String) && shape.enumeration.is_empty()
    };
    let mut wanted = inputs(api, api.operation(consumer));
    wanted.retain(|input| is_a_plain_text(input) && input.place.location != Location::Path);
    let issuer = |input: &Input| {
        let has_it =
            |shape: &Shape| shape.properties.iter().any(|it| *it.name == *input.place.name());
        let issues = |op: &OpId| {
            let operation = api.operation(*op);
            let mut taken = operation.body.iter().filter_map(|body| body.content[0].schema);
            returned(api, operation).is_some_and(has_it)
                && !taken.any(|schema| has_it(api.schemas.shape(schema)))
        };
        graph.sent_to().filter(|(_, model)| model.produces).map(|(op, _)| op).find(issues)
    };
    wanted.iter().filter_map(issuer).collect()
}
