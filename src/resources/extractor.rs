//! Reading the resources that an accepted request created, changed or showed into the store.

use std::rc::Rc;
use std::sync::Arc;

use serde_json::Value;

use super::binder::BoundValue;
use super::field_path::{KEY, LOCATION, stated_path};
use super::reply_walk::{self, Occurrence, is_key_like};
use super::resource::{Lease, Ownership, PathKey, Resource, ResourceField, derived};
use super::store::ResourceStore;
use crate::dependencies::{CollectionId, Graph, OperationModel};
use crate::document::Location;
use crate::exchange::{Exchange, Origin, Recipe, ScriptId, Spot, TestCase};
use crate::safety::{Effect, Gate, Owned, is_unguessable};
use crate::settings::Settings;

/// A resource that took more requests than this to get at is not worth building on.
const DEEPEST_RECIPE: usize = 12;
const TAKEN_FROM_EACH_END_OF_A_LIST: usize = 4;

pub struct Extractor<'a> {
    pub store: &'a mut ResourceStore,
    pub gate: &'a Gate,
    pub graph: &'a Graph,
    pub settings: &'a Settings,
    pub exchange: &'a Exchange,
    /// Its operation's turn to have a reply read has come.
    pub is_due: bool,
}

impl<'a> Extractor<'a> {
    /// Gives the resource that the request is proved to have created, leased to `script`.
    pub fn add(
        &mut self,
        bound: &[BoundValue],
        proof: Option<Rc<Owned>>,
        script: Option<ScriptId>,
    ) -> Option<Rc<Resource>> {
        let model = self.model();
        (model.produces || script.is_some() || self.is_due).then_some(())?;
        let recipe =
            self.recipe().filter(|_| self.settings.memory.most_values_under_one_name > 0)?;
        let mut scope: Vec<PathKey> = bound.iter().filter_map(|one| one.key(model)).collect();
        scope.sort_by_key(|key| key.position);
        let occurrences = self.occurrences();
        let mut created = None;
        if model.produces {
            let fields = self.product_fields(&occurrences, &recipe);
            let has_fields = !fields.is_empty();
            let product =
                Resource::external(model.collection, recipe.clone(), scope.clone(), fields);
            match proof {
                Some(proof) => created = Some(self.add_own(product, proof, bound, script)),
                None if has_fields && self.is_due => {
                    let ready_at = self.graph.steering.ready_at(self.exchange);
                    self.store.add_seen(Resource { ready_at, ..product })
                }
                None => {}
            }
        }
        if !model.produces && !model.spots_read.is_empty() {
            let mut fields = Vec::new();
            self.add_fields(model.collection, Vec::new(), &recipe, &mut fields);
            self.store.add_seen(Resource::external(
                model.collection,
                recipe.clone(),
                scope.clone(),
                fields,
            ));
        }
        let is_lasting = scope.iter().flat_map(|key| &key.resource).all(|one| one.is_lasting());
        for (at, one) in occurrences.iter().enumerate().filter(|_| is_lasting || script.is_some()) {
            let is_near_an_end = at.min(occurrences.len() - 1 - at) < TAKEN_FROM_EACH_END_OF_A_LIST;
            if is_near_an_end && (!model.produces || one.in_list) {
                let fields = self.fields(one, &recipe);
                let seen =
                    Resource::external(one.collection, recipe.clone(), scope.clone(), fields);
                self.store.add_seen(seen);
            }
        }
        created
    }

    /// Takes in a resource that a read has shown to be the run's own.
    pub fn adopt(
        &mut self,
        bound: &[BoundValue],
        proof: Rc<Owned>,
        script: Option<ScriptId>,
    ) -> Option<Rc<Resource>> {
        let (model, recipe) = (self.model(), self.recipe()?);
        let parents = bound.iter().filter(|one| !model.is_last_key(one.input));
        let mut scope: Vec<PathKey> = parents.filter_map(|one| one.key(model)).collect();
        scope.sort_by_key(|key| key.position);
        let shown = self.occurrences().into_iter().find(|one| !one.in_list)?;
        let fields = self.fields(&shown, &recipe);
        let resource = Resource::external(model.collection, recipe, scope, fields);
        Some(self.add_own(resource, proof, &[], script))
    }

    /// Takes in what a read or a write of a known resource showed.
    pub fn update(&mut self, resource: &Resource) -> Option<()> {
        let is_write = self.model().effect != Effect::Reads;
        let has_etag = self.exchange.interaction.outcome.header("etag").is_some();
        (is_write || has_etag || self.is_due).then_some(())?;
        let recipe = self.recipe()?;
        self.note_etag(resource, &recipe);
        (is_write || self.is_due).then_some(())?;
        let shown = self.occurrences().into_iter().find(|one| !one.in_list)?;
        let fresh = fresh_texts(self.exchange.case());
        let mut known = resource.fields.borrow_mut();
        let mut fields =
            self.fields(&Occurrence { collection: resource.collection, ..shown }, &recipe);
        self.add_fields(resource.collection, Vec::new(), &recipe, &mut fields);
        for mut field in fields {
            let is_fresh = field.value.as_str().is_some_and(|text| fresh.contains(&text));
            field.is_new_key = resource.is_own() && is_fresh && !self.store.path(field.path).refers;
            match known.iter_mut().find(|old| old.path == field.path) {
                Some(old) if old.value != field.value && is_write => *old = field,
                Some(_) => {}
                None => known.push(field),
            }
        }
        Some(())
    }

    fn model(&self) -> &'a OperationModel {
        self.graph.model(self.exchange.op())
    }

    fn recipe(&self) -> Option<Arc<Recipe>> {
        Some(self.exchange.recipe()).filter(|recipe| recipe.depth <= DEEPEST_RECIPE).map(Arc::new)
    }

    fn occurrences(&mut self) -> Vec<Occurrence<'a>> {
        let settings = &self.settings.memory;
        let size = self.exchange.interaction.outcome.body().map_or(0, |body| body.bytes.len());
        let reply = match self.model().effect {
            _ if size > settings.longest_reply_read => None,
            Effect::Reads => self.exchange.json(),
            _ if self.is_due => self.exchange.json(),
            _ => self.exchange.json_of_a_write(),
        };
        let home = self.model().collection;
        reply.map_or(Vec::new(), |it| reply_walk::occurrences(it, home, self.store, settings))
    }

    fn fields(&mut self, occurrence: &Occurrence, recipe: &Arc<Recipe>) -> Vec<ResourceField> {
        reply_walk::fields(occurrence, self.exchange, recipe, self.store, &self.settings.memory)
    }

    /// A creation shows its resource in the reply or a header, or takes its key from the request.
    fn product_fields(&mut self, all: &[Occurrence], recipe: &Arc<Recipe>) -> Vec<ResourceField> {
        let (model, case) = (self.model(), self.exchange.case());
        let mut at_home = all.iter().filter(|one| one.collection == model.collection);
        let sent = case.body.as_ref().and_then(|body| body.value.as_array());
        let is_bulk = sent.is_some_and(|sent| sent.len() == at_home.clone().count());
        let fresh = fresh_texts(case);
        let main = at_home.find(|one| !one.in_list || is_bulk || echoes(one.value, &fresh));
        let mut fields = main.map_or_else(Vec::new, |main| self.fields(main, recipe));

        let remembers = self.settings.memory.remember_accepted_requests;
        let sent = model.consumes.iter().enumerate().filter_map(|(at, input)| {
            let depth = input.place.names().count();
            let is_kept = match input.place.location {
                Location::Path => model.ends_in_key && model.is_last_key(at),
                Location::Header => false,
                _ => remembers && (depth < 2 || depth == 2 && input.names_new_resource),
            };
            let name = if input.is_key() { KEY } else { input.place.name() };
            is_kept.then(|| (name, Spot::Request(input.place.clone())))
        });
        let sent = sent.map(|(name, spot)| (name.to_owned(), spot));
        let spots: Vec<_> = sent.chain([(LOCATION.to_owned(), Spot::LocationEnd)]).collect();
        self.add_fields(model.collection, spots, recipe, &mut fields);
        fields
    }

    /// Adds what is at these spots, and at those that stated links read.
    fn add_fields(
        &mut self,
        collection: CollectionId,
        spots: Vec<(String, Spot)>,
        recipe: &Arc<Recipe>,
        fields: &mut Vec<ResourceField>,
    ) {
        let stated = self.model().spots_read.iter().map(|spot| (stated_path(spot), spot.clone()));
        for (name, spot) in spots.into_iter().chain(stated) {
            if let Some(value) = self.exchange.value_at(&spot).filter(is_key_like)
                && let Some(path) = self.store.path_in(collection, &name, &value)
                && fields.iter().all(|field| field.path != path)
            {
                fields.push(ResourceField::new(path, value, spot, recipe));
            }
        }
    }

    fn add_own(
        &mut self,
        mut product: Resource,
        proof: Rc<Owned>,
        bound: &[BoundValue],
        script: Option<ScriptId>,
    ) -> Rc<Resource> {
        let case = self.exchange.case();
        let steering = &self.graph.steering.operations[case.op.0];
        self.mark_new_keys(&proof, product.fields.get_mut());
        self.note_etag(&product, &product.recipe);
        let references = bound.iter().filter(|one| one.input >= self.model().keys);
        let resource = Rc::new(Resource {
            scope: product.scope.iter().map(PathKey::adopted).collect(),
            references: references.flat_map(|one| &one.resource).map(Rc::downgrade).collect(),
            ownership: Ownership::Disposable.into(),
            proof: Some(proof),
            ready_at: self.graph.steering.ready_at(self.exchange),
            lease: script.map(Lease::Script).into(),
            ..product
        });
        let is_for_all = script.is_none() && self.settings.reach.keep_things_alive;
        self.store
            .add_own(&resource, case.is_meant_to_work() && (is_for_all || steering.create_once));
        resource
    }

    /// Tells the keys that the creation gave from those that it only repeats.
    fn mark_new_keys(&self, proof: &Owned, fields: &mut [ResourceField]) {
        let case = self.exchange.case();
        let derived = case.origins().filter(|(_, origin)| origin.derivation().is_some());
        let repeated: Vec<_> = derived.filter_map(|(place, _)| case.get(&place)).collect();
        for ResourceField { path, value, is_new_key, .. } in fields {
            let (path, is_long) =
                (self.store.path(*path), value.as_str().is_some_and(is_unguessable));
            *is_new_key = !path.refers
                && (path.identifies && proof.has_key(value)
                    || is_long && self.gate.is_marked(value))
                && !(value.is_string() && repeated.contains(&&*value));
        }
    }

    fn note_etag(&self, resource: &Resource, recipe: &Arc<Recipe>) {
        if let Some(etag) = self.exchange.interaction.outcome.header("etag") {
            let origin = derived(recipe, Spot::Header("ETag".to_owned()), false);
            resource.etag.replace(Some((etag.into(), origin)));
        }
    }
}

/// The texts in a request that the API cannot have known before.
fn fresh_texts(case: &TestCase) -> Vec<&str> {
    let is_fresh = |origin: &Origin| origin.is(&Origin::FRESH) || origin.is(&Origin::ABSENT);
    let parameters = case.parameters.iter().filter(|one| is_fresh(&one.origin));
    let pieces = case.pieces.iter().filter(|piece| is_fresh(&piece.origin));
    let values =
        parameters.map(|one| &one.value).chain(pieces.flat_map(|one| case.get(&one.place)));
    values.filter_map(Value::as_str).filter(|text| is_unguessable(text)).collect()
}

fn echoes(shown: &Value, fresh: &[&str]) -> bool {
    match shown {
        Value::String(text) => {
            fresh.iter().any(|fresh| text.eq_ignore_ascii_case(fresh) || text.contains(fresh))
        }
        Value::Object(members) => members.values().any(|member| echoes(member, fresh)),
        _ => false,
    }
}
