//! The operations around one kind of thing.

use super::graph::Graph;
use crate::document::{Api, Method, OpId, Operation};
use crate::names::Words;
use crate::safety::{Effect, path};

/// The operations around the things that one operation makes. It lists only testable ones.
#[derive(Clone, Debug, Default)]
pub struct Lifecycle {
    pub create: OpId,
    pub read: Option<OpId>,
    pub head: Option<OpId>,
    pub replace: Option<OpId>,
    pub update: Option<OpId>,
    pub delete: Option<OpId>,
    pub list: Option<OpId>,
    /// The operations on paths below the thing's that need no further key.
    pub below: Vec<OpId>,
    /// The operation that makes the thing's parent.
    pub parent: Option<OpId>,
}

pub fn of(api: &Api, graph: &Graph, create: &Operation) -> Option<Lifecycle> {
    let maker = graph.profile(create.id);
    if !maker.makes || !maker.is_sent_to {
        return None;
    }
    let parents = &maker.wants[..maker.keys - usize::from(maker.ends_in_key && maker.keys > 0)];
    let parent = parents.last().and_then(|key| key.makers.first().copied());
    let mut life = Lifecycle { create: create.id, parent, ..Lifecycle::default() };
    // Where a thing is not at home in its maker's collection, the shortest path is its own.
    let mut others: Vec<&Operation> =
        api.operations.iter().filter(|op| graph.profile(op.id).is_sent_to).collect();
    others.retain(|other| {
        graph.profile(other.id).route == maker.route || names_made_thing(graph, other.id, create.id)
    });
    others
        .sort_by_key(|op| (graph.profile(op.id).route != maker.route, path::segments(op).count()));
    let item = others
        .iter()
        .find(|op| graph.profile(op.id).ends_in_key && names_made_thing(graph, op.id, create.id));
    let position = |op: OpId| graph.profile(op).last_key()?.position;
    let home = item.and_then(|item| position(item.id));
    for other in others {
        let profile = graph.profile(other.id);
        let is_about_thing = home.is_some() && position(other.id) == home;
        let field = match other.method {
            Method::Get
                if !profile.ends_in_key && profile.route == maker.route && !is_about_thing =>
            {
                &mut life.list
            }
            _ if !is_about_thing => continue,
            _ if !profile.ends_in_key => {
                life.below.push(other.id);
                continue;
            }
            Method::Get => &mut life.read,
            Method::Head => &mut life.head,
            Method::Put => &mut life.replace,
            Method::Patch => &mut life.update,
            Method::Delete => &mut life.delete,
            _ => continue,
        };
        field.get_or_insert(other.id);
    }
    Some(life)
}

/// Whether the last key of `consumer` surely names what `create` makes.
fn names_made_thing(graph: &Graph, consumer: OpId, create: OpId) -> bool {
    let profile = graph.profile(consumer);
    let Some(key) = profile.last_key().filter(|key| key.makers.contains(&create)) else {
        return false;
    };
    let maker = graph.profile(create);
    let is_made_at_home = |&op: &OpId| Some(graph.profile(op).route) == key.home;
    let is_same_noun =
        key.home.is_some_and(|home| graph.nouns[home.0][0] == graph.nouns[maker.route.0][0]);
    is_made_at_home(&create)
        || is_same_noun
            && maker.effect == Effect::Creates
            && !key.makers.iter().any(is_made_at_home)
}

impl Graph {
    /// The other testable operations whose last key is this one's.
    pub fn siblings(&self, op: OpId) -> impl Iterator<Item = OpId> {
        let position = |op: OpId| self.profile(op).last_key()?.position;
        let others = (0..self.profiles.len())
            .map(OpId)
            .filter(move |&other| other != op && self.profile(other).is_sent_to);
        others.filter(move |&other| position(op).is_some() && position(other) == position(op))
    }

    pub fn maker_of_last_key(&self, op: OpId) -> Option<OpId> {
        self.profile(op).last_key()?.makers.first().copied()
    }

    /// Operations that may bring a thing into the state that `op` needs, each with its promise.
    pub fn steps_towards(
        &self,
        api: &Api,
        op: OpId,
        refusal: &str,
    ) -> impl Iterator<Item = (f32, OpId)> {
        let refusal = Words::of(refusal);
        let writes = self.siblings(op).filter(|&other| {
            !matches!(self.profile(other).effect, Effect::Reads | Effect::Removes)
        });
        writes.map(move |other| {
            let (ours, theirs) = (api.operation(op), api.operation(other));
            let shared = path::segments(ours)
                .zip(path::segments(theirs))
                .take_while(|(a, b)| a == b || path::is_key(a));
            let below_key = shared
                .fold(0, |count, (segment, _)| if path::is_key(segment) { 0 } else { count + 1 });
            let action = path::last_words(theirs);
            // "Only a published post can be archived" asks for `publish`.
            let stem = |word: &str| word.chars().take(5).collect::<String>();
            let is_named = !self.profile(other).ends_in_key
                && refusal.iter().any(|word| stem(word) == stem(action.last()));
            (1.0 + 8.0 * below_key as f32 + 8.0 * f32::from(is_named), other)
        })
    }
}
