//! Filing what a request is proved to have made.

use super::note_etag;
use crate::document::Location;
use crate::exchange::{Exchange, Recipe, Spot};
use crate::knowledge::catalogue::{KEY, LOCATION, PoolId};
use crate::knowledge::memory::{Memory, ScriptId};
use crate::knowledge::mining::is_key_like;
use crate::knowledge::thing::{Field, Tenure, Thing};
use crate::knowledge::want::Need;
use crate::safety::{Owned, is_unguessable};
use std::rc::Rc;
use std::sync::Arc;

const KEPT_UNDER_ONE_PARENT: usize = 3;
const KEPT_IN_A_POOL: usize = 12;

impl Memory {
    /// A creation may show its thing's key only in a header, or take it from the request.
    pub(super) fn add_fields_around_reply(
        &mut self,
        exchange: &Exchange,
        recipe: &Arc<Recipe>,
        pool: PoolId,
        fields: &mut Vec<Field>,
    ) {
        let profile = self.graph.profile(exchange.op());
        let sent = profile.wants.iter().enumerate().filter_map(|(at, want)| {
            let name = match want.need {
                Need::Key if profile.ends_in_key && at + 1 == profile.keys => KEY,
                Need::Key => return None,
                _ if want.place.names().count() > 2 || want.place.location == Location::Header => {
                    return None;
                }
                _ if !self.run.settings.memory.remember_accepted_requests => return None,
                _ if want.place.names().count() == 2 && !want.names_new_thing => return None,
                _ => want.place.name(),
            };
            exchange.case().get(&want.place).map(|_| (name, Spot::Request(want.place.clone())))
        });
        let headers =
            profile.headers_read.iter().map(|name| (name.as_str(), Spot::Header(name.clone())));
        for (name, spot) in sent.chain(headers).chain([(LOCATION, Spot::LocationEnd)]) {
            let Some(value) = exchange.value_at(&spot).filter(is_key_like) else { continue };
            let column = self.catalogue.column_at(pool, name, &value);
            if let Some(column) =
                column.filter(|&column| fields.iter().all(|field| field.column != column))
            {
                fields.push(Field {
                    column,
                    value,
                    spot,
                    recipe: recipe.clone(),
                    is_new_key: false,
                });
            }
        }
    }

    /// Tells the keys that the creation gave from those that it only repeats.
    pub(super) fn mark_new_keys(&self, exchange: &Exchange, proof: &Owned, fields: &mut [Field]) {
        let case = exchange.case();
        let repeated: Vec<_> = case
            .origins()
            .filter(|(_, origin)| origin.derivation().is_some())
            .filter_map(|(place, _)| case.get(&place))
            .collect();
        for field in fields {
            let column = self.catalogue.column(field.column);
            let is_long = field.value.as_str().is_some_and(is_unguessable);
            field.is_new_key = !column.refers
                && (column.identifies && proof.has_key(&field.value)
                    || is_long && self.gate.is_marked(&field.value))
                && !(field.value.is_string() && repeated.contains(&&field.value));
        }
    }

    pub(super) fn file_own(
        &mut self,
        exchange: &Exchange,
        thing: Thing,
        script: Option<ScriptId>,
    ) -> Rc<Thing> {
        let thing = Rc::new(thing);
        let is_delayed =
            self.run.steering.operations[exchange.op().0].delay_after_creating.is_some();
        thing.lent_to.set(script.or(is_delayed.then(|| ScriptId::delay_of(exchange.id()))));
        thing.odd.set(!exchange.case().is_meant_to_work());
        thing.parents().for_each(|parent| parent.has_children.set(true));
        note_etag(&thing, exchange, &thing.recipe);
        let marks = self.new_keys(&thing);
        self.register.adopt(&thing, marks.into_iter());

        let settings = &self.run.settings.reach;
        let made_once = self.run.steering.operations[exchange.op().0].create_once;
        let pool = &mut self.catalogue.pools[thing.pool.0];
        pool.kept.retain(|kept| kept.is_alive() && kept.is_lasting());
        let parent = |thing: &Thing| thing.parents().next_back().map(Rc::as_ptr);
        let siblings = pool.kept.iter().filter(|kept| parent(kept) == parent(&thing)).count();
        let has_room = siblings < KEPT_UNDER_ONE_PARENT && pool.kept.len() < KEPT_IN_A_POOL;
        let is_sound = !thing.odd.get()
            && (script.is_none() || made_once)
            && thing.parents().all(|parent| parent.is_lasting());
        if is_sound && has_room && (settings.keep_things_alive || made_once) {
            thing.tenure.set(Tenure::Kept);
            pool.kept.push_back(thing.clone());
        }
        pool.own.push_back(thing.clone());
        if pool.own.len().is_multiple_of(16) {
            pool.own.retain(|own| own.is_alive());
        }
        if pool.own.len() > 2 * self.room
            && let Some(oldest) = pool.own.iter().position(|own| own.tenure.get() == Tenure::Spare)
        {
            pool.own.remove(oldest);
            pool.strays += 1;
        }
        thing
    }
}
