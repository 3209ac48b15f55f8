//! Putting what an accepted request showed into the catalogue.

mod making;

use std::rc::Rc;
use std::sync::Arc;

use serde_json::Value;

use crate::exchange::{Exchange, Origin, Recipe, Spot, TestCase};
use crate::knowledge::catalogue::PoolId;
use crate::knowledge::filling::Pick;
use crate::knowledge::likeness::Likeness;
use crate::knowledge::memory::{Memory, ScriptId};
use crate::knowledge::mining::{self, Sighting};
use crate::knowledge::register::Mark;
use crate::knowledge::thing::{Field, Key, Thing};
use crate::safety::Effect;
use crate::safety::{Owned, is_unguessable};

/// A thing that took more requests than this to get at is not worth building on.
const DEEPEST_RECIPE: usize = 12;
const FILED_FROM_EACH_END_OF_A_LIST: usize = 4;

impl Memory {
    /// Gives the thing that the request made, if it made one.
    pub(in crate::knowledge) fn file(
        &mut self,
        exchange: &Exchange,
        picks: &[Pick],
        proof: Option<Rc<Owned>>,
        script: Option<ScriptId>,
    ) -> Option<Rc<Thing>> {
        let graph = self.graph.clone();
        let profile = graph.profile(exchange.op());
        if !profile.makes && script.is_none() && !self.is_due(exchange) {
            return None;
        }
        let recipe = Arc::new(exchange.recipe());
        if recipe.depth > DEEPEST_RECIPE || self.run.settings.memory.most_values_under_one_name == 0
        {
            return None;
        }
        let mut scope: Vec<Key> = picks.iter().filter_map(|pick| pick.key(profile)).collect();
        scope.sort_by_key(|key| key.position);
        let home = PoolId(profile.route.0);
        let sightings = self.sightings(exchange);
        let mut made = None;
        if profile.makes {
            let at_home = || sightings.iter().filter(|sighting| sighting.pool == home);
            let fresh = fresh_texts(exchange.case());
            let is_bulk = exchange
                .case()
                .body
                .as_ref()
                .and_then(|body| body.value.as_array())
                .is_some_and(|sent| sent.len() == at_home().count());
            let main = at_home()
                .find(|sighting| !sighting.in_list || is_bulk || echoes(sighting.value, &fresh));
            let mut fields = main.map_or_else(Vec::new, |main| self.fields(main, &recipe));
            self.add_fields_around_reply(exchange, &recipe, home, &mut fields);
            if let Some(proof) = proof {
                self.mark_new_keys(exchange, &proof, &mut fields);
                let adopted = scope.iter().map(Key::adopted).collect();
                let mut thing = Thing::new(home, recipe.clone(), adopted, fields, Some(proof));
                let references = picks.iter().filter(|pick| pick.want >= profile.keys);
                thing.references =
                    references.filter_map(|pick| pick.thing.as_ref().map(Rc::downgrade)).collect();
                made = Some(self.file_own(exchange, thing, script));
            } else if !fields.is_empty() && self.is_due(exchange) {
                self.file_foreign(Thing::new(home, recipe.clone(), scope.clone(), fields, None));
            }
        }
        let is_lasting =
            scope.iter().filter_map(|key| key.thing.as_ref()).all(|thing| thing.is_lasting());
        for (at, sighting) in
            sightings.iter().enumerate().filter(|(_, one)| !profile.makes || one.in_list)
        {
            let is_near_an_end = at.min(sightings.len() - 1 - at) < FILED_FROM_EACH_END_OF_A_LIST;
            if is_near_an_end && (is_lasting || script.is_some()) {
                let fields = self.fields(sighting, &recipe);
                self.file_foreign(Thing::new(
                    sighting.pool,
                    recipe.clone(),
                    scope.clone(),
                    fields,
                    None,
                ));
            }
        }
        made
    }

    /// Takes in what a read or a write of a known thing showed.
    pub(in crate::knowledge) fn update(&mut self, thing: &Rc<Thing>, exchange: &Exchange) {
        let is_write = self.graph.profile(exchange.op()).effect != Effect::Reads;
        let has_etag = exchange.interaction.outcome.header("etag").is_some();
        if !is_write && !has_etag && !self.is_due(exchange) {
            return;
        }
        let recipe = Arc::new(exchange.recipe());
        thing.odd.set(thing.odd.get() || is_write && !exchange.case().is_meant_to_work());
        if recipe.depth > DEEPEST_RECIPE {
            return;
        }
        note_etag(thing, exchange, &recipe);
        let sighting = self.sightings(exchange).into_iter().find(|sighting| !sighting.in_list);
        let Some(sighting) = sighting else { return };
        let fresh = fresh_texts(exchange.case());
        for mut field in self.fields(&Sighting { pool: thing.pool, ..sighting }, &recipe) {
            let mut known = thing.fields.borrow_mut();
            let is_fresh = field.value.as_str().is_some_and(|text| fresh.contains(&text));
            field.is_new_key =
                thing.is_own() && is_fresh && !self.catalogue.column(field.column).refers;
            match known.iter_mut().find(|old| old.column == field.column) {
                Some(old) if old.value != field.value && is_write => *old = field,
                Some(_) => {}
                None => known.push(field),
            }
        }
    }

    pub(in crate::knowledge) fn bury(&mut self, thing: &Thing) {
        thing.gone.set(true);
        self.new_keys(thing).into_iter().for_each(|mark| self.register.forget(mark));
    }

    /// An operation's first replies are all read, and then ever fewer.
    pub(in crate::knowledge) fn is_due(&self, exchange: &Exchange) -> bool {
        let successes = self.experience[exchange.op().0].successes;
        successes.is_multiple_of((1 + successes / 8).min(256))
    }

    fn mark(&self, field: &Field, scope: &[Key]) -> Mark {
        let column = self.catalogue.column(field.column);
        // A key that stands alone is what a list would call the id.
        let name = if column.name.is_empty() { "id" } else { &column.path };
        Mark::of(&field.value, &self.catalogue.pool(column.pool).nouns[0], name, scope)
    }

    fn sightings<'j>(&mut self, exchange: &'j Exchange) -> Vec<Sighting<'j>> {
        let settings = &self.run.settings.memory;
        let size = exchange.interaction.outcome.body().map_or(0, |body| body.bytes.len());
        let Some(reply) = exchange.json.as_ref().filter(|_| size <= settings.longest_reply_read)
        else {
            return Vec::new();
        };
        mining::sightings(
            reply,
            self.graph.profile(exchange.op()).route,
            &mut self.catalogue,
            settings,
        )
    }

    fn fields(&mut self, sighting: &Sighting, recipe: &Arc<Recipe>) -> Vec<Field> {
        let mut fields = Vec::new();
        mining::fields(
            sighting.value,
            sighting.pool,
            &mut self.catalogue,
            &self.run.settings.memory,
            |column, pointer, value| {
                let spot = Spot::Reply([&sighting.pointer, pointer].concat());
                fields.push(Field {
                    column,
                    value: value.clone(),
                    spot,
                    recipe: recipe.clone(),
                    is_new_key: false,
                });
            },
        );
        fields
    }

    fn file_foreign(&mut self, thing: Thing) {
        let identifies = |field: &Field| self.catalogue.column(field.column).identifies;
        let fields = thing.fields.borrow();
        let mut marks = fields
            .iter()
            .filter(|field| identifies(field))
            .map(|field| self.mark(field, &thing.scope));
        let nouns = &self.catalogue.pool(thing.pool).nouns;
        let is_same_kind = |own: &Rc<Thing>| {
            self.catalogue
                .pool(own.pool)
                .nouns
                .iter()
                .any(|noun| nouns.iter().any(|other| noun.likeness(other) >= 0.7))
        };
        if let Some(own) = marks.find_map(|mark| self.register.owner(mark).filter(is_same_kind)) {
            // A creation that returned nothing has its id in the list, beside the name we gave.
            let mut known = own.fields.borrow_mut();
            for field in fields.iter().filter(|_| own.pool == thing.pool) {
                if known.iter().all(|old| old.column != field.column) {
                    known.push(Field { is_new_key: identifies(field), ..field.clone() });
                }
            }
            return;
        }
        let Some(main) = fields.iter().find(|field| identifies(field)).or(fields.first()) else {
            return;
        };
        let is_same = |other: &Rc<Thing>| {
            let same_scope = other
                .scope
                .iter()
                .map(|key| &key.value)
                .eq(thing.scope.iter().map(|key| &key.value));
            same_scope
                && other.is_alive()
                && other
                    .fields
                    .borrow()
                    .iter()
                    .any(|field| field.column == main.column && field.value == main.value)
        };
        if self.catalogue.pool(thing.pool).foreign.iter().any(is_same) {
            return;
        }
        drop(fields);
        let most = self.run.settings.memory.most_values_under_one_name;
        let foreign = &mut self.catalogue.pools[thing.pool.0].foreign;
        foreign.retain(|other| other.is_alive());
        if foreign.len() >= most {
            // What has served best stays, wherever it stands.
            let least = foreign.iter().enumerate().min_by_key(|(_, other)| other.fitness());
            least.map(|(at, _)| at).and_then(|at| foreign.remove(at));
        }
        foreign.push_back(Rc::new(thing));
    }

    fn new_keys(&self, thing: &Thing) -> Vec<Mark> {
        let fields = thing.fields.borrow();
        let keys = fields.iter().filter(|field| field.is_new_key);
        keys.map(|field| self.mark(field, &thing.scope)).collect()
    }
}

/// The texts in a request that the API cannot have known before.
fn fresh_texts(case: &TestCase) -> Vec<&str> {
    let is_fresh = |origin: &Origin| origin.is(&Origin::FRESH) || origin.is(&Origin::ABSENT);
    let parameters =
        case.parameters.iter().filter(|one| is_fresh(&one.origin)).map(|one| &one.value);
    let pieces = case
        .pieces
        .iter()
        .filter(|piece| is_fresh(&piece.origin))
        .filter_map(|piece| case.get(&piece.place));
    parameters.chain(pieces).filter_map(Value::as_str).filter(|text| is_unguessable(text)).collect()
}

fn echoes(thing: &Value, fresh: &[&str]) -> bool {
    match thing {
        Value::String(text) => {
            fresh.iter().any(|fresh| text.eq_ignore_ascii_case(fresh) || text.contains(fresh))
        }
        Value::Object(members) => members.values().any(|member| echoes(member, fresh)),
        _ => false,
    }
}

fn note_etag(thing: &Thing, exchange: &Exchange, recipe: &Arc<Recipe>) {
    if let Some(etag) = exchange.interaction.outcome.header("etag") {
        let origin =
            crate::knowledge::thing::derived(recipe, Spot::Header("ETag".to_owned()), false);
        thing.etag.replace(Some((etag.into(), origin)));
    }
}
