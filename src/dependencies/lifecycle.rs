//! The operations around one kind of resource.

use super::Graph;
use crate::document::{Method, OpId};
use crate::names::has_word;
use crate::safety::{Effect, path};

const UPDATING: [&str; 6] = ["update", "updates", "edit", "edits", "modify", "modifies"];

/// The operations around the resources that one operation creates. It lists only testable ones.
#[derive(Clone, Debug, Default)]
pub struct Lifecycle {
    pub create: OpId,
    pub read: Option<OpId>,
    pub head: Option<OpId>,
    pub replace: Option<OpId>,
    /// A PATCH, or else a POST to the item.
    pub update: Option<OpId>,
    pub delete: Option<OpId>,
    pub list: Option<OpId>,
    /// The operations on paths below the resource's that need no further key.
    pub below: Vec<OpId>,
    /// The operation that creates the resource's parent.
    pub parent: Option<OpId>,
}

pub fn of(graph: &Graph, create: OpId) -> Option<Lifecycle> {
    let producer = Some(graph.model(create)).filter(|model| model.produces && model.is_sent_to)?;
    let parents = producer.keys - usize::from(producer.ends_in_key && producer.keys > 0);
    let parent = producer.consumes[..parents].last().and_then(|key| key.producers.first().copied());
    let mut life = Lifecycle { create, parent, ..Lifecycle::default() };
    let is_at_home = |op| graph.model(op).collection == producer.collection;
    let mut others =
        [&graph.by_collection[producer.collection.0][..], &graph.consumers[create.0]].concat();
    others.sort_unstable();
    others.dedup();
    others.retain(|&op| is_at_home(op) || names_product(graph, op, create));
    // Where a resource is not at home in its producer's collection, the shortest path is its own.
    others.sort_by_key(|&op| (!is_at_home(op), path::segments(graph.api.operation(op)).count()));
    let is_item = |op: &&OpId| graph.model(**op).ends_in_key && names_product(graph, **op, create);
    let position = |op: OpId| graph.model(op).last_key()?.position;
    let home = others.iter().find(is_item).and_then(|&item| position(item));
    let posted = others
        .iter()
        .filter(is_item)
        .copied()
        .find(|&op| position(op) == home && is_an_update_by_post(graph, op));
    for op in others {
        let is_about_it = home.is_some() && position(op) == home;
        let field = match (graph.api.operation(op).method, is_about_it, graph.model(op).ends_in_key)
        {
            (Method::Get, false, false) if is_at_home(op) => &mut life.list,
            (_, true, false) => {
                life.below.push(op);
                continue;
            }
            (Method::Get, true, _) => &mut life.read,
            (Method::Head, true, _) => &mut life.head,
            (Method::Put, true, _) => &mut life.replace,
            (Method::Patch, true, _) => &mut life.update,
            (Method::Delete, true, _) => &mut life.delete,
            _ => continue,
        };
        field.get_or_insert(op);
    }
    Some(Lifecycle { update: life.update.or(posted), ..life })
}

/// A POST to an item may also copy it, run it or add to it, so its name must say what it does.
fn is_an_update_by_post(graph: &Graph, op: OpId) -> bool {
    let operation = graph.api.operation(op);
    let mut names = [&*operation.name].into_iter().chain(operation.summary.as_deref());
    operation.method == Method::Post
        && graph.model(op).effect == Effect::Changes
        && operation.body.is_some()
        && names.any(|name| has_word(name, &UPDATING))
}

/// Whether the last key of `consumer` surely names what `create` produces.
fn names_product(graph: &Graph, consumer: OpId, create: OpId) -> bool {
    let key = graph.model(consumer).last_key().filter(|key| key.producers.contains(&create));
    let (Some(key), producer) = (key, graph.model(create)) else { return false };
    let is_at_home = |&op: &OpId| Some(graph.model(op).collection) == key.home;
    let noun = &graph.nouns[producer.collection.0][0];
    is_at_home(&create)
        || key.home.is_some_and(|home| graph.nouns[home.0][0] == *noun)
            && producer.effect == Effect::Creates
            && !key.producers.iter().any(|op| is_at_home(op) && !graph.model(*op).ends_in_key)
}
