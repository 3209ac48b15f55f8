//! The operations' models, and the questions that span several of them.

use std::sync::Arc;

use super::model::ModelBuilder;
use super::nouns::Nouns;
use super::tuning::RELATED_TRANSITION;
use super::{Attention, Lifecycle, OperationModel, is_spoken_of, lifecycle, producers};
use crate::document::{Api, OpId};
use crate::exchange::Place;
use crate::names::Words;
use crate::safety::{Effect, Eligibility, Policy, path};
use crate::steering::Steering;

/// It keeps what it was built from, which all who use it need too.
pub struct Graph {
    pub api: Arc<Api>,
    pub policy: Arc<Policy>,
    pub steering: Arc<Steering>,
    /// For each operation.
    pub eligibility: Vec<Eligibility>,
    pub models: Vec<OperationModel>,
    /// For each collection, what its resources are called: by the path first, then by schemas.
    pub nouns: Vec<Vec<Words>>,
    pub link_groups: usize,
    lifecycles: Vec<Option<Lifecycle>>,
    /// The testable operations of each collection.
    pub(super) by_collection: Vec<Vec<OpId>>,
    /// For each operation, the testable ones whose last key may name what it creates.
    pub(super) consumers: Vec<Vec<OpId>>,
    /// Empty if all operations are tested.
    attention: Vec<Attention>,
}

impl Graph {
    pub fn new(
        api: Arc<Api>,
        policy: Arc<Policy>,
        steering: Arc<Steering>,
        eligibility: Vec<Eligibility>,
    ) -> Self {
        let mut builder = ModelBuilder::new(&api, &policy);
        let homes: Vec<_> = api.operations.iter().map(|one| builder.collection_of(one)).collect();
        let nouns = Nouns::new(builder.collections.values().map(|all| all[0].clone()));
        let models = api.operations.iter().zip(homes).map(|(operation, home)| {
            let is_sent_to = eligibility[operation.id.0] == Eligibility::Testable;
            builder.model(operation, home, is_sent_to, &nouns)
        });
        let mut graph = Self {
            models: models.collect(),
            link_groups: builder.link_groups.len(),
            nouns: builder.collections.into_values().collect(),
            lifecycles: Vec::new(),
            by_collection: Vec::new(),
            consumers: Vec::new(),
            attention: Vec::new(),
            api,
            policy,
            steering,
            eligibility,
        };
        graph.by_collection = graph.group(graph.nouns.len(), |model| vec![model.collection.0]);
        producers::add_stated_links(&mut graph);
        producers::add_producers(&mut graph);
        graph.consumers = graph.group(graph.models.len(), |model| {
            model.last_key().iter().flat_map(|key| &key.producers).map(|op| op.0).collect()
        });
        graph.lifecycles = graph.all().map(|(op, _)| lifecycle::of(&graph, op)).collect();
        graph
    }

    /// `chosen` has one flag for each operation.
    pub fn focused_on(mut self, chosen: Option<&[bool]>) -> Self {
        self.attention = chosen.map_or(Vec::new(), |chosen| Attention::of_all(&self, chosen));
        self
    }

    pub fn is_focused(&self) -> bool {
        !self.attention.is_empty()
    }

    pub fn attention(&self, op: OpId) -> Attention {
        self.attention.get(op.0).copied().unwrap_or(Attention::Tested)
    }

    pub fn model(&self, op: OpId) -> &OperationModel {
        &self.models[op.0]
    }

    /// The operations that ordinary turns go to.
    pub fn sent_to(&self) -> impl Iterator<Item = (OpId, &OperationModel)> + Clone {
        self.all().filter(|(_, model)| model.is_sent_to)
    }

    /// `None` if the operation creates nothing.
    pub fn lifecycle(&self, create: OpId) -> Option<&Lifecycle> {
        self.lifecycles[create.0].as_ref()
    }

    pub fn lifecycles(&self) -> impl Iterator<Item = &Lifecycle> {
        self.lifecycles.iter().flatten()
    }

    /// Whether other operations' paths name what this one creates.
    pub fn is_built_on(&self, producer: OpId) -> bool {
        self.consumers[producer.0].iter().any(|&op| !self.model(op).ends_in_key)
    }

    /// Whether a request may add to, take from or reorder the list of what `create` makes.
    pub fn may_change_the_list(&self, op: OpId, create: OpId) -> bool {
        let (model, home) = (self.model(op), self.model(create).collection);
        let names = |producer: OpId| self.consumers[producer.0].contains(&op);
        let is_of_its_kind = self.nouns[model.collection.0].first() == self.nouns[home.0].first();
        match model.effect {
            Effect::Reads => false,
            Effect::Creates => is_of_its_kind,
            Effect::Removes
                if self.lifecycle(create).and_then(|it| it.parent).is_some_and(names) =>
            {
                true
            }
            _ => is_of_its_kind || names(create),
        }
    }

    pub fn producer_of_last_key(&self, op: OpId) -> Option<OpId> {
        self.model(op).last_key()?.producers.first().copied()
    }

    /// The other testable operations whose last key is this one's.
    pub fn siblings(&self, op: OpId) -> impl Iterator<Item = OpId> {
        let position = |op: OpId| self.model(op).last_key()?.position;
        let others = self.sent_to().map(|(other, _)| other).filter(move |&other| other != op);
        others.filter(move |&other| position(op).is_some() && position(other) == position(op))
    }

    /// Operations that may bring a resource into the state that `op` needs, each with its promise.
    pub fn transitions_towards(&self, op: OpId, error: &str) -> impl Iterator<Item = (f32, OpId)> {
        let error = Words::of(error);
        let is_write =
            |op: &OpId| !matches!(self.model(*op).effect, Effect::Reads | Effect::Removes);
        self.siblings(op).filter(is_write).map(move |other| {
            let (ours, theirs) = (self.api.operation(op), self.api.operation(other));
            let shared = path::segments(ours)
                .zip(path::segments(theirs))
                .take_while(|(a, b)| a == b || path::is_key(a));
            let below_key =
                shared.fold(0, |count, (one, _)| if path::is_key(one) { 0 } else { count + 1 });
            // "Only a published post can be archived" asks for `publish`.
            let is_named = !self.model(other).ends_in_key
                && is_spoken_of(path::last_words(theirs).last(), &error);
            (1.0 + RELATED_TRANSITION * (below_key as f32 + f32::from(is_named)), other)
        })
    }

    /// Each consumer and place, with the operations that create what it names or else list it.
    pub fn links(&self) -> impl Iterator<Item = (OpId, &Place, Vec<OpId>)> {
        let inputs =
            self.all().flat_map(|(op, model)| model.consumes.iter().map(move |one| (op, one)));
        inputs.filter_map(move |(consumer, input)| {
            let lists = self.all().filter(|(op, other)| {
                *op != consumer
                    && other.effect == Effect::Reads
                    && !other.ends_in_key
                    && Some(other.collection) == input.home
            });
            let producers: Vec<OpId> =
                input.producers.iter().copied().chain(lists.map(|(op, _)| op)).collect();
            (!producers.is_empty()).then_some((consumer, &input.place, producers))
        })
    }

    /// Sorts the testable operations into so many groups.
    fn group(&self, count: usize, of: impl Fn(&OperationModel) -> Vec<usize>) -> Vec<Vec<OpId>> {
        let mut groups = vec![Vec::new(); count];
        for (op, model) in self.sent_to() {
            of(model).into_iter().for_each(|group| groups[group].push(op));
        }
        groups
    }

    fn all(&self) -> impl Iterator<Item = (OpId, &OperationModel)> + Clone {
        self.models.iter().enumerate().map(|(op, model)| (OpId(op), model))
    }
}
