//! What the document alone says about the harm that each operation can do.

mod collections;
mod effect;
mod eligibility;
mod hazard;
mod inputs;

pub use collections::{Collections, KeySpaceId, KeyVariable, ResourceKind};
pub use effect::{Effect, returned};
pub use eligibility::{Eligibility, Leave};
pub use hazard::Hazard;
pub use inputs::{InputRole, Meaning, commanded};
use serde_json::Value;

use self::collections::noun_of;
use self::effect::{Evidence, Paths};
use super::path;
use crate::document::{Api, Expression, LinkValue, Location, Method, OpId, Operation};
use crate::exchange::{self, Origin, Place, Spot, TestCase};
use crate::names::{Verb, Words};
use crate::schema::Type;
use crate::steering::{OperationSteering, Steering};

/// How a change finds what it changes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Aim {
    /// By a key in its path. Reads and creations need no aim, and have this one.
    Path,
    /// By one of these places.
    Selectors(Vec<Place>),
    /// There is only one, and this operation reads it.
    Singleton(OpId),
    Nothing,
}

/// What holds for every request of one operation.
#[derive(Debug)]
pub struct Rules {
    pub effect: Effect,
    pub aim: Aim,
    pub hazard: Option<Hazard>,
    pub keys: Vec<KeyVariable>,
    pub subject: Option<ResourceKind>,
    /// What the path and the reply's schema call its resource.
    nouns: Vec<Words>,
    /// A creation, or a change that may make something too: a fork, a PUT of a new key.
    pub may_create: bool,
    /// The document shows a collection that it adds to, and that is no list of acts.
    pub is_true_creation: bool,
    /// What it creates is something done to another resource, such as a refund.
    pub is_act: bool,
    /// The operation that lists what it creates.
    pub list: Option<OpId>,
    pub reads_a_singleton: bool,
    /// It starts a resource of which the caller may have only one running, and this read shows those.
    pub displaces: Option<OpId>,
    /// The collection at its own path.
    pub home: Option<KeySpaceId>,
    /// The collections that a stated link leads to, each with the place of the key in the reply.
    pub links: Vec<(KeySpaceId, String)>,
    pub upserts: bool,
    /// It deletes the resource that its last key names, and not just something of it.
    pub removes_item: bool,
    pub signs_in: bool,
    /// It signs in, or writes to the caller's own account.
    guards_sign_in: bool,
    /// A value in it says what it does.
    pub has_command: bool,
    /// `--allow` names it.
    pub is_allowed: bool,
    /// The places whose values from a dictionary are no leave to change what they name.
    without_leave: Vec<Place>,
}

impl Rules {
    /// Whether the user has chosen the value at a place.
    pub fn is_given(&self, case: &TestCase, place: &Place) -> bool {
        case.origin(place).is_some_and(Origin::is_given)
            && !self.without_leave.iter().any(|other| other.holds(place))
    }

    pub fn is_about(&self, noun: &Words) -> bool {
        self.nouns.iter().any(|own| own.is_same(noun))
    }

    /// Whether a reply's `<owner>_id` is the id of the resource itself.
    pub fn is_called(&self, owner: &Words) -> bool {
        owner.is_empty() || self.nouns.iter().any(|own| own.is_same(owner) || own.ends_with(owner))
    }

    pub fn has_key(&self) -> bool {
        self.keys.iter().any(|key| key.names_one)
    }

    /// Whether no request of it can change anything.
    pub fn only_reads(&self) -> bool {
        self.effect == Effect::Reads && !self.has_command
    }
}

#[derive(Debug, Default)]
pub struct Policy {
    rules: Vec<Rules>,
    pub collections: Collections,
    /// `--read-only`.
    pub is_read_only: bool,
}

impl Policy {
    pub fn new(api: &Api, steering: &Steering) -> Self {
        let paths = Paths::new(api);
        let evidence: Vec<Evidence> =
            api.operations.iter().map(|operation| Evidence::of(api, &paths, operation)).collect();
        let mut policy = Self { is_read_only: steering.read_only, ..Self::default() };
        for (operation, evidence) in api.operations.iter().zip(&evidence) {
            let steered = &steering.operations[operation.id.0];
            let rules = policy.read_path(api, &paths, operation, evidence, steered);
            policy.rules.push(rules);
        }
        policy.collections.read_variables();
        for operation in &api.operations {
            policy.place(operation);
        }
        for (operation, evidence) in api.operations.iter().zip(&evidence) {
            policy.read_inputs(api, &paths, operation, evidence);
        }
        policy.follow_links(api, steering);
        policy
    }

    pub fn input(&self, api: &Api, operation: &Operation, place: &Place) -> InputRole {
        inputs::role_of(self, api, operation, place)
    }

    pub fn eligibility(&self, api: &Api, steering: &Steering, leave: Leave) -> Vec<Eligibility> {
        eligibility::of_all(self, api, steering, leave)
    }

    pub fn of(&self, op: OpId) -> &Rules {
        &self.rules[op.0]
    }

    /// The operation that reads one item of what `list` lists.
    pub fn item_read(&self, api: &Api, list: OpId) -> Option<OpId> {
        self.collections.get(self.collections.below(api.operation(list))?).read
    }

    /// The same, if its key is an id.
    pub fn item_read_by_id(&self, api: &Api, list: OpId) -> Option<OpId> {
        let items = self.collections.get(self.collections.below(api.operation(list))?);
        items.read.filter(|_| items.variable.last() == "id")
    }

    fn read_path(
        &mut self,
        api: &Api,
        paths: &Paths,
        operation: &Operation,
        evidence: &Evidence,
        steered: &OperationSteering,
    ) -> Rules {
        let keys = self.collections.add_keys(api, paths, operation);
        let effect = evidence.effect(operation, keys.iter().any(|key| key.names_one));
        let fixed = path::segments(operation).rev().filter(|segment| !path::is_key(segment));
        let noun = fixed.map(noun_of).find(|noun| !noun.is_empty()).unwrap_or_default();
        let item = returned(api, operation)
            .map(|shape| shape.items.map_or(shape, |items| api.schemas.shape(items)));
        let schema = item.and_then(|shape| shape.name.as_deref()).map(Words::of_schema);
        let ends_in_key =
            path::ends_in_key(operation) && keys.last().is_some_and(|key| key.names_one);
        let is_item = ends_in_key
            && [Method::Get, Method::Delete]
                .into_iter()
                .any(|method| paths.beside(operation, method).is_some());
        let is_put_or_post = matches!(operation.method, Method::Put | Method::Post);
        let may_create = effect == Effect::Creates
            || effect == Effect::Changes && is_put_or_post && evidence.is_silent();
        let is_added_to =
            effect == Effect::Creates && evidence.is_collection || may_create && is_item;
        let after_key =
            path::segments(operation).rev().take_while(|segment| !path::is_key(segment));
        let action = path::last_words(operation);
        let says_only_delete = operation.method != Method::Delete
            && after_key.count() <= 1
            && action.iter().count() == 1
            && (Verb::of(action.last()).is_none()
                || action.has_any(&["delete", "remove", "destroy"]));
        let is_pinned = |place: &Place| {
            steered
                .values
                .iter()
                .any(|given| given.pinned && given.is_leave && given.place == *place)
        };
        Rules {
            effect,
            aim: Aim::Path,
            hazard: None,
            subject: (effect == Effect::Creates).then(|| self.collections.add_kind(&noun)),
            may_create,
            is_true_creation: is_added_to && !noun.is_act(),
            is_act: noun.is_act(),
            list: paths.beside(operation, Method::Get).map(|list| list.id),
            reads_a_singleton: false,
            displaces: hazard::displaces(api, operation),
            home: keys.last().filter(|_| ends_in_key && may_create).map(|key| key.collection),
            links: Vec::new(),
            upserts: evidence.upserts(),
            removes_item: effect == Effect::Removes
                && !keys.is_empty()
                && (ends_in_key || says_only_delete),
            signs_in: false,
            guards_sign_in: false,
            has_command: false,
            is_allowed: steered.allowed,
            without_leave: steered
                .values
                .iter()
                .filter(|given| !given.is_leave && !is_pinned(&given.place))
                .map(|given| given.place.clone())
                .collect(),
            nouns: [noun].into_iter().chain(schema.filter(|_| effect == Effect::Creates)).collect(),
            keys,
        }
    }

    /// Tells the operation its kind and collection, and them about it.
    fn place(&mut self, operation: &Operation) {
        let Self { rules, collections, .. } = self;
        let rules = &mut rules[operation.id.0];
        rules.subject = rules.subject.or_else(|| collections.subject(operation));
        rules.nouns.extend(rules.subject.map(|kind| collections.noun(kind).clone()));
        if rules.effect == Effect::Creates {
            rules.home = collections.below(operation);
        }
        let is_creation = rules.effect == Effect::Creates || rules.is_true_creation;
        if let Some(kind) = rules.subject.filter(|_| rules.effect != Effect::Reads) {
            let facts = collections.facts_mut(kind);
            facts.is_written = true;
            facts.creations.extend(is_creation.then_some(operation.id));
        }
        if let Some(home) = rules.home.filter(|_| is_creation) {
            collections.get_mut(home).has_creation = true;
        }
        if let Some(key) = rules.keys.last().filter(|_| rules.removes_item) {
            let remove = &mut collections.get_mut(key.collection).remove;
            *remove = remove.filter(|_| operation.method != Method::Delete).or(Some(operation.id));
        }
    }

    fn read_inputs(
        &mut self,
        api: &Api,
        paths: &Paths,
        operation: &Operation,
        evidence: &Evidence,
    ) {
        let rules = &self.rules[operation.id.0];
        let has_key = rules.has_key();
        let mut effect = rules.effect;
        let declared = match operation.method.is_safe() && effect == Effect::Reads || has_key {
            true => exchange::parameters(operation),
            false => exchange::inputs(api, operation),
        };
        let signs_in =
            !has_key && effect != Effect::Removes && hazard::signs_in(operation, &declared);
        let rules = &mut self.rules[operation.id.0];
        rules.guards_sign_in =
            signs_in || effect == Effect::Changes && hazard::is_about_self(operation);
        let is_scalar = |input: &&exchange::Input| {
            let shape = api.schemas.shape(input.schema);
            !input.read_only
                && input.place.location != Location::Path
                && !matches!(shape.main_type, Some(Type::Array | Type::Object))
        };
        let is_command = |input: &exchange::Input| {
            let is_said = input.required
                || !api.schemas.shape(input.schema).enumeration.is_empty()
                || effect == Effect::Reads;
            is_said
                && input.place.names().count() == 1
                && Words::of(input.place.name()).is_command()
        };
        let may_order = |input: &exchange::Input| {
            let shape = api.schemas.shape(input.schema);
            let name = Words::of(input.place.name());
            let is_order =
                |value: &Value| value.as_str().is_some_and(|text| Words::of(text).is_an_order());
            shape.main_type == Some(Type::Boolean) && name.is_an_order()
                || (name.is_variety() || input.place.location == Location::Path)
                    && shape.enumeration.iter().any(is_order)
        };
        let has_command = declared.iter().filter(is_scalar).any(is_command)
            || effect == Effect::Reads && declared.iter().any(may_order);
        let needs_aim =
            !has_key && (has_command || !operation.method.is_safe() || effect != Effect::Reads);
        let places = declared.iter().filter(is_scalar).filter(|_| needs_aim);
        let inputs: Vec<InputRole> =
            places.map(|input| self.input(api, operation, &input.place)).collect();
        let rules = self.of(operation.id);
        let mut selectors: Vec<&InputRole> =
            inputs.iter().filter(|input| input.selects(self, operation)).collect();
        selectors.sort_by_key(|input| (!input.is_essential, input.meaning != Meaning::OwnId));
        if signs_in {
            effect = Effect::Creates;
        } else if selectors.iter().any(|input| {
            let is_own_kind =
                rules.subject.is_some() && input.meaning == Meaning::Id(rules.subject);
            (input.meaning == Meaning::OwnId || is_own_kind && effect == Effect::Reads)
                && input.is_essential
        }) {
            effect = evidence.effect(operation, true);
        }
        let read = paths.beside(operation, Method::Get).filter(|_| evidence.is_singleton);
        let is_object =
            operation.body.as_ref().and_then(|body| body.content[0].schema).is_some_and(|schema| {
                api.schemas.shape(schema).main_type.is_none_or(|kind| kind == Type::Object)
            });
        let has_id = selectors.iter().any(|input| input.meaning == Meaning::OwnId);
        let says_all = path::last_words(operation).says_everything();
        let aim = match read {
            _ if has_key || matches!(effect, Effect::Reads | Effect::Creates) && !has_command => {
                Aim::Path
            }
            Some(read) if effect == Effect::Changes && is_object && !has_id => {
                Aim::Singleton(read.id)
            }
            _ if selectors.is_empty() || says_all => Aim::Nothing,
            _ => Aim::Selectors(selectors.iter().map(|input| input.place.clone()).collect()),
        };
        if let Aim::Singleton(read) = aim {
            self.rules[read.0].reads_a_singleton = true;
        }
        let hazard = Hazard::of(operation, effect, has_key, &declared);
        let rules = &mut self.rules[operation.id.0];
        rules.may_create &= !signs_in && !matches!(aim, Aim::Singleton(_));
        (rules.effect, rules.aim, rules.signs_in) = (effect, aim, signs_in);
        rules.has_command = has_command && !rules.is_true_creation;
        // One that names what it ends can end only the run's own.
        let is_aimed = matches!(&rules.aim, Aim::Selectors(_)) && effect == Effect::Removes;
        rules.hazard = hazard.filter(|_| !is_aimed);
    }

    fn follow_links(&mut self, api: &Api, steering: &Steering) {
        let declared = api.operations.iter().flat_map(|producer| {
            let links = producer.replies.iter().flat_map(|reply| &reply.links);
            links.flat_map(move |link| {
                let keys = link
                    .values
                    .iter()
                    .filter(|it| it.location.is_none_or(|it| it == Location::Path));
                keys.filter_map(move |LinkValue { names, from, .. }| match from {
                    Expression::ReplyBody(pointer) => {
                        Some((producer.id, link.target, &**names.first()?, &**pointer))
                    }
                    _ => None,
                })
            })
        });
        let given = steering.links.iter().filter(|link| !link.forbidden).filter_map(|link| {
            let Some(Spot::Reply(pointer)) = &link.from else { return None };
            Some((link.producer, link.consumer, link.to.as_ref()?.name(), pointer.as_str()))
        });
        for (producer, consumer, name, pointer) in declared.chain(given) {
            let key = self.of(consumer).keys.iter().find(|key| key.place.name() == name);
            let link = key.map(|key| (key.collection, pointer.to_owned()));
            self.rules[producer.0].links.extend(link);
        }
    }
}
