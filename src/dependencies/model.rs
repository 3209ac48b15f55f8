//! Reading an operation's path and inputs into its model.

use indexmap::{IndexMap, IndexSet};

use super::nouns::Nouns;
use super::tuning::{COLLECTION_OF_A_QUALIFIER, OUTER_COLLECTION};
use super::{ConsumerInput, InputKind, subject};
use crate::document::{Api, Location, Method, OpId, Operation};
use crate::exchange::{Input, Place, Spot, inputs_to_test};
use crate::names::Words;
use crate::names::intents::is_open_ended;
use crate::safety::{self, Aim, Effect, Meaning, Policy, path};
use crate::schema::Shape;

/// The paths that differ only in their last keys and in words such as `search`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CollectionId(pub usize);

/// What is known of one operation before the run.
#[derive(Debug)]
pub struct OperationModel {
    pub effect: Effect,
    pub collection: CollectionId,
    pub is_sent_to: bool,
    pub ends_in_key: bool,
    /// It may create a resource: a POST, or a PUT of something new.
    pub produces: bool,
    /// It lists the resources to change, and its path only says where they are.
    pub is_bulk: bool,
    /// A stream or a long poll, for which nothing should wait.
    pub is_open_ended: bool,
    pub inputs: Vec<Input>,
    /// The keys first, in the path's order.
    pub consumes: Vec<ConsumerInput>,
    /// How many of those are keys.
    pub keys: usize,
    /// Operations that the user says must come first.
    pub after: Vec<OpId>,
    /// What stated links read besides the reply's body.
    pub spots_read: Vec<Spot>,
}

impl OperationModel {
    /// Whether the resource that its last key names is no good to build on afterwards.
    pub fn spoils_last_key(&self) -> bool {
        self.last_key().is_some_and(|key| key.is_target)
    }

    pub fn last_key(&self) -> Option<&ConsumerInput> {
        self.consumes[..self.keys].last()
    }

    /// For an index into `consumes`.
    pub fn is_last_key(&self, at: usize) -> bool {
        at + 1 == self.keys
    }

    pub fn input(&self, place: &Place) -> Option<&Input> {
        self.inputs.iter().find(|input| input.place == *place)
    }
}

/// Numbers what the operations share.
pub struct ModelBuilder<'a> {
    api: &'a Api,
    policy: &'a Policy,
    /// By their outline: what their resources are called, by the path first and then by schemas.
    pub collections: IndexMap<String, Vec<Words>>,
    positions: IndexSet<String>,
    pub link_groups: IndexSet<(usize, String)>,
}

impl<'a> ModelBuilder<'a> {
    pub fn new(api: &'a Api, policy: &'a Policy) -> Self {
        let (collections, positions, link_groups) = Default::default();
        Self { api, policy, collections, positions, link_groups }
    }

    pub fn collection_of(&mut self, operation: &Operation) -> CollectionId {
        let collection = self.collection_at(&path::segments(operation).collect::<Vec<_>>());
        let name = returned(self.api, operation).and_then(|shape| shape.name.as_deref());
        let nouns = &mut self.collections[collection.0];
        let noun =
            name.map(Words::of_schema).filter(|noun| !noun.is_empty() && !nouns.contains(noun));
        nouns.extend(noun);
        collection
    }

    /// `nouns` are those of all collections.
    pub fn model(
        &mut self,
        operation: &Operation,
        collection: CollectionId,
        is_sent_to: bool,
        nouns: &Nouns,
    ) -> OperationModel {
        let (api, rules) = (self.api, self.policy.of(operation.id));
        let (effect, ends_in_key) = (rules.effect, path::ends_in_key(operation));
        // An action that says nothing of itself may well create something.
        let is_silent =
            operation.method == Method::Post && rules.may_create && !ends_in_key && rules.has_key();
        let read_as = if is_silent { Effect::Creates } else { effect };
        let inputs = inputs_to_test(api, operation);
        let consumer = |input| ConsumerInput::of(api, operation, read_as, input, nouns);
        let mut consumes: Vec<_> = inputs.iter().filter_map(consumer).collect();
        consumes.retain(|input| !input.is_key() || input.place.segments.len() == 1);
        consumes.shrink_to_fit();
        let keys = consumes.iter().filter(|input| input.is_key()).count();
        let is_change = matches!(effect, Effect::Changes | Effect::Removes);
        let is_bulk =
            (is_change || rules.signs_in) && self.mark_targets(operation, &mut consumes[keys..]);
        for input in &mut consumes {
            let scope = if input.is_key() {
                input.is_target = is_change && !is_bulk && !is_silent;
                self.place_key(operation, input)
            } else {
                hint_from_reply(api, operation, input);
                usize::MAX - operation.id.0
            };
            input.link_group = self.link_groups.insert_full((scope, input.place.to_string())).0;
        }
        let (path, others) = consumes.split_at_mut(keys);
        for input in others {
            input.follow_its_type(api, &inputs);
            input.follow_namesake(path);
        }
        OperationModel {
            effect,
            collection,
            is_sent_to,
            ends_in_key,
            produces: rules.may_create || rules.signs_in,
            is_bulk,
            is_open_ended: operation.streams()
                || is_open_ended(operation.names(), operation.description.as_deref()),
            inputs,
            consumes,
            keys,
            after: Vec::new(),
            spots_read: Vec::new(),
        }
    }

    fn collection_at(&mut self, segments: &[&str]) -> CollectionId {
        let noun = |text: &str| (!path::is_key(text)).then(|| Words::of_segment(text));
        let nouns: Vec<Words> = segments.iter().map(|one| noun(one).unwrap_or_default()).collect();
        let end = nouns.iter().rposition(|noun| !noun.is_empty()).map_or(0, |at| at + 1);
        let entry = self.collections.entry(outline(&segments[..end]));
        let id = CollectionId(entry.index());
        entry.or_insert_with(|| vec![nouns[..end].last().cloned().unwrap_or_default()]);
        id
    }

    /// Finds the inputs outside the path that say what is changed. Gives whether one is a list.
    fn mark_targets(&self, operation: &Operation, consumes: &mut [ConsumerInput]) -> bool {
        let (rules, mut is_bulk) = (self.policy.of(operation.id), false);
        for consumer in consumes {
            let input = self.policy.input(self.api, operation, &consumer.place);
            let is_selector =
                matches!(&rules.aim, Aim::Selectors(places) if places.contains(&consumer.place));
            let is_in_bulk = rules.has_key() && input.is_bulk(operation) && input.is_essential;
            if input.meaning == Meaning::SignIn && rules.signs_in {
                consumer.nouns = vec![(Words::of("user"), 1.0)];
            } else if !is_selector && !is_in_bulk && input.meaning != Meaning::OwnId {
                continue;
            }
            consumer.make_reference();
            consumer.is_target = true;
            consumer.limits_removal =
                rules.effect == Effect::Removes && (is_selector || is_in_bulk);
            is_bulk |= is_in_bulk;
        }
        is_bulk
    }

    /// Says which collection a key belongs to, and gives its position.
    fn place_key(&mut self, operation: &Operation, key: &mut ConsumerInput) -> usize {
        let segments: Vec<&str> = path::segments(operation).collect();
        let variable = format!("{{{}}}", key.place.name());
        let at = segments.iter().position(|one| one.contains(&variable)).unwrap_or_default();
        let above = &segments[..at.min(segments.len())];
        let home = self.collection_at(above);
        let (stem, _) = key.name.split();
        let is_qualifier =
            !stem.is_empty() && segments.get(at + 1).is_some_and(|next| path::is_key(next));
        let weight = if is_qualifier { COLLECTION_OF_A_QUALIFIER } else { 1.0 };
        key.nouns.extend([(self.collections[home.0][0].clone(), weight), (stem, 1.0)]);
        if let [.., outer, inner] = above
            && !path::is_key(outer)
            && !path::is_key(inner)
        {
            key.nouns.push((Words::of_segment(outer), OUTER_COLLECTION));
        }
        let within = segments.get(at).and_then(|one| one.find(&variable)).unwrap_or_default();
        // One outline stands for the addresses of all kinds.
        let kind = key.nouns[0].0.iter().filter(|_| key.takes_an_address).collect::<String>();
        let position = self.positions.insert_full(format!("{}/{within}{kind}", outline(above))).0;
        (key.home, key.position) = (Some(home).filter(|_| !key.takes_an_address), Some(position));
        position
    }
}

/// The path without the names of its keys.
fn outline(segments: &[&str]) -> String {
    let plain = |&segment: &&str| match path::is_key(segment) {
        true => "{}".to_owned(),
        false => Words::of(segment).iter().collect(),
    };
    segments.iter().map(plain).collect::<Vec<_>>().join("/")
}

/// The shape of the resource, or of each resource, that an operation's success returns.
fn returned<'a>(api: &'a Api, operation: &Operation) -> Option<&'a Shape> {
    let shape = safety::returned(api, operation)?;
    Some(shape.items.map_or(shape, |items| api.schemas.shape(items)))
}

/// A request's `sender` that comes back as an `Account` names an account.
fn hint_from_reply(api: &Api, operation: &Operation, input: &mut ConsumerInput) -> Option<()> {
    let reply = returned(api, operation).filter(|_| input.place.location == Location::Body)?;
    let same = reply.properties.iter().find(|property| *property.name == *input.place.name())?;
    let shape = Some(api.schemas.shape(same.schema)).filter(|one| !one.properties.is_empty())?;
    let noun = Words::of_schema(shape.name.as_deref()?);
    (noun != subject(operation) && !input.names_new_resource).then(|| {
        input.nouns.push((noun, 1.0));
        input.kind = InputKind::Reference;
    })
}
