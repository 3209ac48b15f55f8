//! Telling whether a request made a thing, and filing what it made.

use super::note_etag;
use crate::document::Location;
use crate::exchange::{Exchange, Origin, Recipe, Spot};
use crate::knowledge::catalogue::{KEY, LOCATION, PoolId};
use crate::knowledge::guard::is_unguessable;
use crate::knowledge::memory::{Memory, ScriptId};
use crate::knowledge::mining::is_key_like;
use crate::knowledge::thing::{Field, Key, Tenure, Thing};
use crate::knowledge::want::Need;
use std::rc::Rc;
use std::sync::Arc;

const KEPT_UNDER_ONE_PARENT: usize = 3;
const MOST_TO_CLEAN_UP: usize = 5000;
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

    /// A thing is the run's own only if its creation gave a key that was not seen before.
    pub(super) fn mark_new_keys(
        &self,
        exchange: &Exchange,
        scope: &[Key],
        fields: &mut [Field],
    ) -> bool {
        let case = exchange.case();
        let sent = self.graph.profile(case.op).wants.iter();
        let sent: Vec<_> = sent
            .filter_map(|want| Some((case.get(&want.place)?, case.origin(&want.place)?)))
            .collect();
        let mut has_old_id = false;
        for field in fields.iter_mut() {
            let column = self.catalogue.column(field.column);
            let is_long = field.value.as_str().is_some_and(is_unguessable);
            let is_unseen =
                || !self.register.was_seen_before(self.mark(field, scope), exchange.id());
            let is_from_request = matches!(field.spot, Spot::Request(_));
            let echoed = sent
                .iter()
                .find(|(value, _)| **value == field.value)
                .filter(|_| is_from_request || field.value.is_string());
            field.is_new_key = !column.refers
                && match echoed {
                    Some((_, Origin::Derived(derivation))) => {
                        derivation.own && &*column.path == KEY
                    }
                    Some((value, origin)) => {
                        is_made_up(origin) && crate::knowledge::guard::names_nothing(value)
                    }
                    None => {
                        (column.identifies || is_long && column.name.has_any(&["secret", "token"]))
                            && is_unseen()
                    }
                };
            has_old_id |= matches!(&*column.path, "id" | "_id" | "uuid")
                && echoed.is_none()
                && !field.is_new_key;
        }
        let is_own = !has_old_id && fields.iter().any(|field| field.is_new_key);
        fields.iter_mut().for_each(|field| field.is_new_key &= is_own);
        is_own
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
        let marks = self.see_fields(&thing, |field| field.is_new_key);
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
        // A clean-up must be able to find them all.
        let most = if self.run.clean_up { MOST_TO_CLEAN_UP } else { 2 * self.room };
        if pool.own.len() > most
            && let Some(oldest) = pool.own.iter().position(|own| own.tenure.get() == Tenure::Spare)
        {
            pool.own.remove(oldest);
            pool.strays += 1;
        }
        thing
    }
}

fn is_made_up(origin: &Origin) -> bool {
    matches!(origin, Origin::Generated(_)) && !origin.is_given()
}
