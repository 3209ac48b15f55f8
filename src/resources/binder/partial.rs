//! What one request has been given so far, and so which resources and fields it may still get.

use std::cell::{OnceCell, Ref};
use std::rc::Rc;

use jiff::Timestamp;
use serde_json::Value;

use crate::dependencies::{ConsumerInput, Graph, InputKind, OperationModel};
use crate::document::OpId;
use crate::exchange::json::same_key;
use crate::exchange::{BindingOptions, Origin, Selection};
use crate::resources::affinity::converted;
use crate::resources::field_path::{ADDRESS, FieldPathId};
use crate::resources::leases::StepRecord;
use crate::resources::links::LinkSource;
use crate::resources::resource::{Ownership, PathKey, Resource, ResourceField, derived};
use crate::resources::store::ResourceStore;
use crate::safety::{Effect, Gate};
use crate::schema::Shape;

/// A long text is content, not a name that something else must match.
const LONGEST_REUSED: usize = 200;

#[derive(Clone, Debug)]
pub struct BoundValue {
    /// An index into the operation's consumer inputs.
    pub input: usize,
    /// `None` if no link was tried: the value was given, or came with another.
    pub link: Option<LinkSource>,
    pub value: Value,
    pub origin: Origin,
    pub resource: Option<Rc<Resource>>,
}

impl BoundValue {
    pub fn unlinked(input: usize, value: Value, origin: Origin) -> Self {
        Self { input, link: None, value, origin, resource: None }
    }

    pub fn key(&self, model: &OperationModel) -> Option<PathKey> {
        let position = model.consumes[self.input].position?;
        let Self { value, origin, resource, .. } = self.clone();
        Some(PathKey { position, value, origin, resource })
    }

    fn is_of(&self, resource: &Resource) -> bool {
        self.resource.as_deref().is_some_and(|own| std::ptr::eq(own, resource))
    }
}

pub struct PartialBinding<'a> {
    pub graph: &'a Graph,
    pub gate: &'a Gate,
    pub store: &'a ResourceStore,
    pub op: OpId,
    pub model: &'a OperationModel,
    pub options: &'a BindingOptions,
    pub now: Timestamp,
    pub keeps_alive: bool,
    pub bound: Vec<BoundValue>,
    /// The keys of all that is chosen so far, which later choices must agree with.
    pub keys: Vec<PathKey>,
    /// The resources that a script wants named.
    pub anchors: Vec<Rc<Resource>>,
    /// For each input, once asked: whether the gate takes only the run's own resources there.
    pub guarded: Vec<OnceCell<bool>>,
}

impl<'a> PartialBinding<'a> {
    pub fn new(
        graph: &'a Graph,
        gate: &'a Gate,
        store: &'a ResourceStore,
        op: OpId,
        options: &'a BindingOptions,
        steps: &[StepRecord],
        now: Timestamp,
    ) -> Self {
        let (model, mut keys, mut anchors) = (graph.model(op), Vec::new(), Vec::new());
        for &id in options.about.iter().rev() {
            let step = steps.iter().find(|step| step.id == id);
            let created = step.and_then(|step| step.created.clone());
            if let Some(created) = created.or_else(|| store.own.created_by(id)) {
                keys.extend(created.scope.iter().cloned());
                anchors.push(created);
            } else if let Some(step) = step {
                keys.extend(step.bound.iter().filter_map(|one| one.key(graph.model(step.op))));
            }
        }
        let is_read = graph.api.operation(op).method.is_safe() && model.effect == Effect::Reads;
        let guarded = vec![OnceCell::new(); if is_read { 0 } else { model.consumes.len() }];
        let (bound, keeps_alive) = (Vec::new(), true);
        Self {
            graph,
            gate,
            store,
            op,
            model,
            options,
            now,
            keeps_alive,
            bound,
            keys,
            anchors,
            guarded,
        }
    }

    pub fn add(&mut self, bound: BoundValue) {
        if let Some(key) = bound.key(self.model) {
            self.keys.insert(0, key);
            self.keys.extend(bound.resource.iter().flat_map(|one| one.scope.iter().cloned()));
        }
        self.bound.push(bound);
    }

    pub fn input(&self, at: usize) -> &'a ConsumerInput {
        &self.model.consumes[at]
    }

    pub fn shape(&self, at: usize) -> &'a Shape {
        self.graph.api.schemas.shape(self.input(at).schema)
    }

    pub fn is_required(&self, ConsumerInput { place, .. }: &ConsumerInput) -> bool {
        self.options.needed.contains(place) || self.model.input(place).is_some_and(|it| it.required)
    }

    /// In `PUT /files/{name}`, the key may be of a resource that is yet to be.
    pub fn may_be_new(&self, at: usize) -> bool {
        self.model.produces && self.model.ends_in_key && self.model.is_last_key(at)
    }

    pub fn is_guarded(&self, at: usize) -> bool {
        let input = self.input(at);
        let is_guarded = || match input.is_key() && self.model.is_bulk {
            true => self.gate.can_make_key(self.op, &input.place),
            false => !self.gate.takes_any(self.op, &input.place),
        };
        !self.options.is_destructive
            && self.guarded.get(at).is_some_and(|known| *known.get_or_init(is_guarded))
    }

    pub fn spoils(&self, at: usize) -> bool {
        self.model.is_last_key(at) && self.model.spoils_last_key() || self.input(at).limits_removal
    }

    pub fn may_name(&self, at: usize, resource: &Resource) -> bool {
        let BindingOptions { script, selection, insists, is_private, .. } = *self.options;
        let spoils = self.spoils(at);
        let is_free = match resource.ownership.get() {
            Ownership::External => !self.is_guarded(at) || self.may_be_inside_own(at, resource),
            Ownership::Protected if spoils => {
                // With no other way to get one, a protected resource that nothing stands on will do.
                let is_last_resort = script.is_some() && !insists && !is_private;
                match self.graph.steering.operations[resource.recipe.test_case.op.0].create_once {
                    true => self.model.effect != Effect::Removes,
                    false => {
                        (selection == Selection::FirstPass || is_last_resort)
                            && !resource.has_children.get()
                    }
                }
            }
            _ => true,
        };
        // A script must not have the ground taken from under it.
        let is_steady = script.is_none()
            || selection == Selection::Exploring
            || spoils
            || resource.is_lasting()
            || !self.keeps_alive;
        is_free && is_steady && resource.is_open_to(script, self.now)
    }

    /// A script may spoil what it created, but not what everything else is built on.
    pub fn is_protected_from(&self, at: usize, resource: &Resource) -> bool {
        self.spoils(at)
            && resource.ownership.get() == Ownership::Protected
            && resource.lease.get().is_none()
            && !self.anchors.iter().any(|anchor| std::ptr::eq(&**anchor, resource))
    }

    /// Whether its parents are those that the request names so far.
    pub fn agrees_with(&self, resource: &Resource) -> bool {
        resource.scope.iter().all(|key| {
            let known = self.keys.iter().find(|known| known.position == key.position);
            known.is_none_or(|known| same_key(&known.value, &key.value))
                && !self.is_stale(&key.value)
        })
    }

    /// The resource's field at this path, if the input may have it.
    pub fn field<'r>(
        &self,
        at: usize,
        path: FieldPathId,
        resource: &'r Resource,
    ) -> Option<Ref<'r, ResourceField>> {
        let fields = resource.fields.borrow();
        let field = Ref::filter_map(fields, |all| all.iter().find(|one| one.path == path)).ok()?;
        let (input, value) = (self.input(at), &field.value);
        // Two inputs in the same part of a request seldom mean the same value.
        let is_twin = |other: &BoundValue| {
            self.input(other.input).place.location == input.place.location
                && same_key(&other.value, value)
                && (other.is_of(resource) || value.is_string())
        };
        // An address names its resource in any place, whatever that place seems to be for.
        let is_address = &*self.store.path(path).text == ADDRESS
            || input.takes_an_address && value.as_str().is_some_and(|text| text.contains('/'));
        if is_address
            && !self.guarded.is_empty()
            && !resource.is_own()
            && !self.options.is_destructive
        {
            return None;
        }
        let is_allowed = !self.is_guarded(at)
            || self.is_own_key(at, value, resource)
            || !resource.is_own() && Gate::may_be_local(value);
        let is_content = input.kind == InputKind::Plain
            && value.as_str().is_some_and(|text| text.len() > LONGEST_REUSED);
        (is_allowed && !self.is_stale(value) && !is_content && !self.bound.iter().any(is_twin))
            .then_some(field)
    }

    pub fn offer(
        &self,
        at: usize,
        path: FieldPathId,
        resource: &Rc<Resource>,
    ) -> Option<BoundValue> {
        let field = self.field(at, path, resource)?;
        let is_own = self.is_own_key(at, &field.value, resource);
        Some(BoundValue {
            input: at,
            link: Some(LinkSource::Field(path)),
            value: converted(&field.value, self.shape(at)),
            origin: derived(&field.recipe, field.spot.clone(), is_own),
            resource: Some(resource.clone()),
        })
    }

    /// An external resource may be a name inside one of the run's own, as a default branch is.
    fn may_be_inside_own(&self, at: usize, resource: &Resource) -> bool {
        let is_on_the_way = at > 0 && at < self.model.keys && !self.model.ends_in_key;
        resource.parents().any(|parent| parent.is_own())
            || is_on_the_way && resource.scope.is_empty()
    }

    fn is_stale(&self, value: &Value) -> bool {
        value.as_str().is_some_and(|name| self.store.renamed.contains(name))
    }

    /// Whether this value, in this place, can only name something that the run created.
    fn is_own_key(&self, at: usize, value: &Value, resource: &Resource) -> bool {
        let Some(proof) = &resource.proof else { return false };
        at + 1 < self.model.keys && self.bound.iter().any(|below| below.is_of(resource))
            // An account's password is no key, but goes with its name.
            || self.graph.policy.of(self.op).signs_in
            || self.gate.may_name(self.op, &self.input(at).place, value, proof)
    }
}
