//! What the document implies about which operation can feed which.

mod builder;
mod makers;

use indexmap::IndexSet;

use self::builder::Builder;
use crate::document::{Api, OpId};
use crate::exchange::{Input, Place};
use crate::knowledge::lifecycle::{self, Lifecycle};
use crate::knowledge::want::Want;
use crate::names::Words;
use crate::safety::Eligibility;
use crate::safety::{Effect, Policy};
use crate::steering::Steering;

/// A collection: the paths that differ only in their last keys and words such as `search`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RouteId(pub usize);

/// What is known of one operation before the run.
#[derive(Debug)]
pub struct Profile {
    pub effect: Effect,
    pub route: RouteId,
    pub is_sent_to: bool,
    pub ends_in_key: bool,
    /// It may make a thing: a POST, or a PUT of something new.
    pub makes: bool,
    /// It lists the things to change, and its path only says where they are.
    pub is_bulk: bool,
    pub inputs: Vec<Input>,
    /// The keys first, in the path's order.
    pub wants: Vec<Want>,
    pub keys: usize,
    /// Operations that the user says must come first.
    pub after: Vec<OpId>,
    /// The reply's headers that a stated link reads.
    pub headers_read: Vec<String>,
}

impl Profile {
    /// Whether the thing that its last key names is no good to build on afterwards.
    pub fn spoils_last_key(&self) -> bool {
        self.last_key().is_some_and(|key| key.is_target)
    }

    pub fn last_key(&self) -> Option<&Want> {
        self.wants[..self.keys].last()
    }
}

#[derive(Debug, Default)]
pub struct Graph {
    pub profiles: Vec<Profile>,
    /// For each route, what its things are called: by the path first, then by schemas.
    pub nouns: Vec<Vec<Words>>,
    pub slots: usize,
    lifecycles: Vec<Option<Lifecycle>>,
}

impl Graph {
    pub fn new(
        api: &Api,
        policy: &Policy,
        eligibility: &[Eligibility],
        steering: &Steering,
    ) -> Self {
        let mut builder = Builder::default();
        let routes: Vec<RouteId> =
            api.operations.iter().map(|op| builder.route_of(api, op)).collect();
        let nouns: IndexSet<Words> =
            builder.routes.values().filter_map(|nouns| nouns.first().cloned()).collect();
        let nouns: Vec<Words> = nouns.into_iter().filter(|noun| !noun.is_empty()).collect();
        let profiles = api.operations.iter().map(|operation| {
            let at = operation.id.0;
            builder.profile(
                api,
                policy,
                operation,
                routes[at],
                eligibility[at] == Eligibility::Testable,
                &nouns,
            )
        });
        let mut graph = Self { profiles: profiles.collect(), ..Self::default() };
        graph.slots = builder.slots.len();
        graph.nouns = builder.routes.into_values().collect();
        graph.state_links(api, steering);
        graph.find_makers(api);
        graph.lifecycles = api.operations.iter().map(|op| lifecycle::of(api, &graph, op)).collect();
        graph
    }

    pub fn profile(&self, op: OpId) -> &Profile {
        &self.profiles[op.0]
    }

    /// `None` if the operation makes nothing.
    pub fn lifecycle(&self, create: OpId) -> Option<&Lifecycle> {
        self.lifecycles[create.0].as_ref()
    }

    /// Whether other operations' paths name what this one makes.
    pub fn is_built_on(&self, maker: OpId) -> bool {
        self.profiles
            .iter()
            .filter(|profile| profile.is_sent_to && !profile.ends_in_key)
            .filter_map(Profile::last_key)
            .any(|key| key.makers.contains(&maker))
    }

    /// Each consumer and place, with the operations that make what it names or else list it.
    pub fn links(&self) -> impl Iterator<Item = (OpId, &Place, Vec<OpId>)> {
        let all = || self.profiles.iter().enumerate().map(|(op, profile)| (OpId(op), profile));
        let wants = all()
            .flat_map(|(consumer, profile)| profile.wants.iter().map(move |want| (consumer, want)));
        wants.filter_map(move |(consumer, want)| {
            let lists = all().filter(|(op, other)| {
                *op != consumer
                    && other.effect == Effect::Reads
                    && !other.ends_in_key
                    && Some(other.route) == want.home
            });
            let producers: Vec<OpId> =
                want.makers.iter().copied().chain(lists.map(|(op, _)| op)).collect();
            (!producers.is_empty()).then_some((consumer, &want.place, producers))
        })
    }
}
