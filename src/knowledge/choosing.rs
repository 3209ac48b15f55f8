//! Choosing, for each want of one request, a link and then a thing.

use std::collections::VecDeque;
use std::rc::{Rc, Weak};

use serde_json::Value;

use super::affinity::converted;
use super::catalogue::ColumnId;
use super::filling::{Choosing, Lack, Order, Pick, SOUGHT};
use super::graph::Profile;
use super::guard::names_nothing;
use super::invention::unused_key;
use super::links::{INVENTION, Score};
use super::memory::{Deed, Memory};
use super::role::Role;
use super::thing::{Field, Key, Tenure, Thing, same_key};
use super::want::{Need, Want};
use crate::document::OpId;
use crate::exchange::{Origin, TestCase};
use crate::generate::formatted;
use crate::schema::Shape;

/// Below this weight a link is a long shot, and making the right thing is the better bet.
const CREDIBLE: f32 = 0.006;
/// A long text is content, not a name that something else must match.
const LONGEST_REUSED: usize = 200;
const WIDE_PRIOR: f32 = 0.08;

pub struct Chooser<'a> {
    memory: &'a mut Memory,
    profile: &'a Profile,
    op: OpId,
    order: &'a Order,
    picks: Vec<Pick>,
    /// The keys of all that is chosen so far, which later choices must agree with.
    keys: Vec<Key>,
    /// The things that a script wants named.
    anchors: Vec<Rc<Thing>>,
    lacks_spare: bool,
}

impl<'a> Chooser<'a> {
    pub fn new(memory: &'a mut Memory, profile: &'a Profile, op: OpId, order: &'a Order) -> Self {
        let (mut keys, mut anchors) = (Vec::new(), Vec::new());
        let deeds = order.script.and_then(|script| memory.deeds.get(&script));
        for &id in order.about.iter().rev() {
            let deed = deeds.and_then(|deeds| deeds.iter().find(|deed| deed.id == id));
            match deed.and_then(|deed| deed.made.clone()).or_else(|| memory.register.made_by(id)) {
                Some(made) => {
                    keys.extend(made.scope.iter().cloned());
                    anchors.push(made);
                }
                None => keys.extend(deed.iter().flat_map(|deed| {
                    deed.picks.iter().filter_map(|pick| pick.key(memory.graph.profile(deed.op)))
                })),
            }
        }
        Self { memory, profile, op, order, picks: Vec::new(), keys, anchors, lacks_spare: false }
    }

    pub fn fill(mut self, case: &mut TestCase) -> Result<Vec<Pick>, Lack> {
        let filled = self.fill_each(case);
        if let (Err(_), Some(script)) = (filled, self.order.script) {
            // What is lacking must be made under the things chosen so far.
            let deed = Deed {
                id: case.id,
                op: self.op,
                picks: std::mem::take(&mut self.picks),
                made: None,
                lacked_spare: Some(self.lacks_spare),
                write: None,
            };
            self.memory.deeds.entry(script).or_default().push(deed);
        }
        filled.map(|()| self.picks)
    }

    fn is_guarded(&self, want: &Want) -> bool {
        want.guarded && !self.order.is_reckless
    }

    fn fill_each(&mut self, case: &mut TestCase) -> Result<(), Lack> {
        let favourite = self.favourite();
        // The deepest key first, since its thing brings its parents' keys.
        for at in (0..self.profile.keys).rev().chain(self.profile.keys..self.profile.wants.len()) {
            let want = &self.profile.wants[at];
            let Some(value) = case.get(&want.place) else { continue };
            let Some(origin) = case.origin(&want.place) else { continue };
            let is_sought = origin.is(&SOUGHT);
            if !is_sought && !self.is_open(want, origin) {
                if want.need == Need::Key {
                    self.add(Pick {
                        want: at,
                        link: None,
                        value: value.clone(),
                        origin: origin.clone(),
                        thing: None,
                        is_held: false,
                    });
                }
                continue;
            }
            let known = favourite.iter().find(|pick| pick.want == at && pick.thing.is_some());
            let pick = match known {
                Some(known) => Some(Pick { is_held: false, ..known.clone() }),
                None if want.names_new_thing && !is_sought && origin.derivation().is_none() => None,
                None => self.choose(at, is_sought)?,
            };
            match pick.or_else(|| self.invent(at, case)) {
                Some(pick) => {
                    case.set(&want.place, pick.value.clone(), pick.origin.clone());
                    self.add(pick);
                }
                None => drop(case.remove(&want.place)),
            }
        }
        Ok(())
    }

    /// Whether the drafted value may be replaced.
    fn is_open(&mut self, want: &Want, origin: &Origin) -> bool {
        let rng = &mut self.memory.rng;
        match want.need {
            _ if origin.is_given() || self.order.fixed.contains(&want.place) => false,
            _ if want.names_new_thing && origin.is(&Origin::FRESH) => want.guarded,
            _ if want.guarded => true,
            _ if origin.is(&Origin::LESSON) => false,
            _ if origin.derivation().is_some() => true,
            // An example's name is taken by the second request, but it may be the only valid one.
            _ if want.names_new_thing => match self.order.choosing {
                _ if self.order.is_proven => false,
                Choosing::Opening | Choosing::Best => true,
                _ => rng.f32() < 0.7,
            },
            Need::Key => true,
            Need::Reference => !self.order.is_proven && self.order.observed.is_some(),
            Need::Plain => {
                !origin.is(&Origin::FRESH)
                    && self.order.observed.is_some_and(|chance| rng.f32() < chance)
            }
        }
    }

    fn favourite(&mut self) -> Vec<Pick> {
        let chance = match self.order.choosing {
            _ if !self.order.about.is_empty() || self.order.is_making => 0.0,
            Choosing::Familiar => 0.95,
            Choosing::Usual => 0.5,
            _ => 0.0,
        };
        let picks = &self.memory.experience[self.op.0].favourite;
        let is_there =
            |pick: &Pick| pick.thing.as_ref().is_none_or(|thing| self.may_name(pick.want, thing));
        if !picks.is_empty() && picks.iter().all(is_there) && self.memory.rng.f32() < chance {
            picks.clone()
        } else {
            Vec::new()
        }
    }

    fn add(&mut self, pick: Pick) {
        if let Some(key) = pick.key(self.profile) {
            self.keys.insert(0, key);
            self.keys.extend(pick.thing.iter().flat_map(|thing| thing.scope.iter().cloned()));
        }
        self.picks.push(pick);
    }

    fn want(&self, at: usize) -> &'a Want {
        &self.profile.wants[at]
    }

    fn shape(&self, at: usize) -> &Shape {
        self.memory.run.api.schemas.shape(self.want(at).schema)
    }

    /// `None` leaves it to invention.
    fn choose(&mut self, at: usize, is_sought: bool) -> Result<Option<Pick>, Lack> {
        let want = self.want(at);
        if self.order.observed.is_none() && self.order.about.is_empty() {
            return Ok(None);
        }
        let Memory { slots, run, catalogue, .. } = &mut *self.memory;
        slots[want.slot].refresh(
            want,
            run.api.schemas.shape(want.schema),
            catalogue,
            &run.settings,
        );
        let weights = self.weights(at);
        if let Some(pick) =
            self.inherited(at).or_else(|| self.repeated(at)).or_else(|| self.related(at, &weights))
        {
            return Ok(Some(pick));
        }
        if is_sought
            && self.memory.rng.f32() < 0.6
            && let Some(pick) = self.wide(at)
        {
            return Ok(Some(pick));
        }
        let (best, is_credible) = match self.contest(at, weights) {
            Some((None, _)) => return Ok(None),
            contest => contest.unwrap_or_default(),
        };
        let is_needed = want.need == Need::Key || is_sought || self.is_required(want);
        if !is_credible && is_needed && self.order.insists && !want.makers.is_empty() {
            self.lacks_spare = self.spoils(at);
            return Err(Lack::Thing(self.maker(want)));
        }
        let is_lost = want.need == Need::Key
            && self.order.choosing == Choosing::Exploring
            && !self.names_made_thing(at)
            && self.memory.rng.bool();
        Ok(best.or_else(|| (is_sought || is_lost).then(|| self.wide(at)).flatten()))
    }

    /// Lets a few links each offer a thing. Gives the winner, which is `None` for invention, and
    /// whether any credible link had an offer.
    fn contest(&mut self, at: usize, mut weights: Vec<f32>) -> Option<(Option<Pick>, bool)> {
        let (is_greedy, mut offers) = match self.order.choosing {
            Choosing::Exploring => (false, 5),
            Choosing::Usual => (false, 1),
            Choosing::Familiar => (true, 1),
            _ => (true, 4),
        };
        let mut best: Option<(f32, Option<Pick>)> = None;
        let mut is_credible = false;
        while offers > 0
            && let Some(link) = self.draw(&weights, is_greedy)
        {
            let weight = std::mem::take(&mut weights[link]);
            let pick = self.through(at, link);
            if pick.is_none() && (link != INVENTION || weight < CREDIBLE) {
                continue;
            }
            offers -= 1;
            is_credible |= self.memory.slots[self.want(at).slot].links[link]
                .weight(Score::default())
                .max(weight)
                >= CREDIBLE;
            let thing = pick.as_ref().and_then(|pick| pick.thing.as_ref());
            let merit = thing.map_or(2.0, |thing| self.merit(thing).sqrt());
            let merit = if is_greedy {
                weight * merit
            } else {
                weight.sqrt() * merit * self.memory.rng.f32()
            };
            if best.as_ref().is_none_or(|(known, _)| merit > *known) {
                best = Some((merit, pick));
            }
        }
        best.map(|(_, pick)| (pick, is_credible))
    }

    /// Rich things first; for an operation that is not reached yet, those that it has not refused.
    fn merit(&self, thing: &Thing) -> f32 {
        let is_tried =
            self.memory.experience[self.op.0].successes == 0 && thing.refused.has(self.op);
        (2 + thing.fitness()) as f32
            * if thing.is_own() { 2.0 } else { 1.0 }
            * if is_tried { 0.01 } else { 1.0 }
    }

    fn is_required(&self, want: &Want) -> bool {
        self.order.needed.contains(&want.place)
            || self.profile.inputs.iter().any(|input| input.required && input.place == want.place)
    }

    /// One that has worked, if there is one; else the likeliest, mostly.
    fn maker(&mut self, want: &Want) -> OpId {
        let works = |maker: &&OpId| self.memory.experience[maker.0].successes > 0;
        let likeliest = *want.makers.iter().find(works).unwrap_or(&want.makers[0]);
        let explores = self.order.choosing == Choosing::Exploring && self.memory.rng.bool();
        if explores { want.makers[self.memory.rng.usize(..want.makers.len())] } else { likeliest }
    }

    fn weights(&self, at: usize) -> Vec<f32> {
        let local = &self.memory.experience[self.op.0].scores[at];
        // Until it is reached, an operation's failures only steer the tries at reaching it.
        let counts = self.order.choosing == Choosing::Exploring
            || self.memory.experience[self.op.0].successes > 0;
        let local = |link: usize| local.get(link).copied().filter(|_| counts).unwrap_or_default();
        let links = self.memory.slots[self.want(at).slot].links.iter().enumerate();
        let mut weights: Vec<f32> = links.map(|(index, link)| link.weight(local(index))).collect();
        if self.names_made_thing(at) {
            let belief = if self.order.is_making { 0.9 } else { 0.45 };
            weights[INVENTION] = Score::chance(local(INVENTION), belief, 1.0).powi(4);
        }
        weights
    }

    /// In `PUT /files/{name}`, the key may be of a thing that is yet to be.
    fn names_made_thing(&self, at: usize) -> bool {
        self.profile.makes && self.profile.ends_in_key && at + 1 == self.profile.keys
    }

    fn draw(&mut self, weights: &[f32], is_greedy: bool) -> Option<usize> {
        let open = weights.iter().enumerate().filter(|(_, weight)| **weight > 0.0);
        if is_greedy {
            return open.rev().max_by(|a, b| a.1.total_cmp(b.1)).map(|(at, _)| at);
        }
        // An operation that is not reached yet has more to gain from a long shot.
        let lift = |weight: f32| {
            if self.order.choosing == Choosing::Exploring { weight.sqrt() } else { weight }
        };
        let mut left =
            self.memory.rng.f32() * open.clone().map(|(_, weight)| lift(*weight)).sum::<f32>();
        let reached = open.clone().find(|(_, weight)| {
            left -= lift(**weight);
            left <= 0.0
        });
        reached.or(open.clone().next_back()).map(|(at, _)| at)
    }

    /// A key that came with something already chosen.
    fn inherited(&self, at: usize) -> Option<Pick> {
        let want = self.want(at);
        let key = self
            .keys
            .iter()
            .find(|key| Some(key.position) == want.position && (key.is_own() || !want.guarded))?;
        let is_last = at + 1 == self.profile.keys;
        // A parent's key is the run's own only as part of its child's address.
        if want.guarded
            && is_last
            && key
                .thing
                .as_ref()
                .is_some_and(|thing| !thing.is_own() || self.is_kept_from(at, thing))
        {
            return None;
        }
        Some(Pick {
            want: at,
            link: None,
            value: key.value.clone(),
            origin: key.origin.clone(),
            thing: key.thing.clone(),
            is_held: false,
        })
    }

    /// A field named like one of the path's keys usually repeats it.
    fn repeated(&mut self, at: usize) -> Option<Pick> {
        let want = self.want(at);
        let is_namesake =
            |pick: &&Pick| pick.want < self.profile.keys && self.want(pick.want).name == want.name;
        let key = self.picks.iter().find(is_namesake).filter(|_| want.need != Need::Key)?.clone();
        let may_mean_another =
            key.want + 1 == self.profile.keys && self.profile.role != Role::Changes;
        let value = converted(&key.value, self.shape(at));
        (!may_mean_another || self.memory.rng.f32() < 0.3).then_some(Pick {
            want: at,
            link: None,
            value,
            ..key
        })
    }

    /// A field of an anchor, or of a thing that the path already names, or of their parents.
    fn related(&mut self, at: usize, weights: &[f32]) -> Option<Pick> {
        let want = self.want(at);
        let named = self
            .picks
            .iter()
            .filter(|pick| pick.want < self.profile.keys)
            .filter_map(|pick| pick.thing.as_ref());
        // A reference may well mean another thing of the path's kind, as a parent task does.
        let means_named = want.need != Need::Reference
            || want.guarded && !want.limits_removal
            || self.memory.rng.f32() < 0.6;
        let named = named.filter(|_| means_named).chain(
            self.keys
                .iter()
                .filter_map(|key| key.thing.as_ref())
                .filter(|_| want.need == Need::Key),
        );
        let mut things: Vec<Rc<Thing>> = self
            .anchors
            .iter()
            .chain(named)
            .filter(|thing| !self.is_kept_from(at, thing))
            .cloned()
            .collect();
        if want.need == Need::Key && at + 1 < self.profile.keys {
            let referred: Vec<_> = things
                .iter()
                .flat_map(|thing| &thing.references)
                .filter_map(Weak::upgrade)
                .collect();
            things.extend(referred);
        }
        let slot = &self.memory.slots[want.slot];
        let best = slot.links[1..].iter().map(|link| link.prior).fold(0.0, f32::max);
        let mut weights = weights.to_vec();
        let mut offers = Vec::new();
        for (index, link) in slot.links.iter().enumerate() {
            let is_likely = link.prior >= (best * 0.55).max(0.2)
                || link.score.wins > 0.0 && weights[index] >= CREDIBLE;
            let offer = link.column.filter(|_| is_likely).and_then(|column| {
                things.iter().find_map(|thing| self.pick_from(at, index, column, thing))
            });
            weights[index] *= f32::from(offer.is_some());
            offers.push(offer);
        }
        let link = self.draw(&weights, self.order.choosing != Choosing::Exploring)?;
        offers[link].take()
    }

    /// Any key that is around, the same kind as for this request's other sought values if it can.
    fn wide(&mut self, at: usize) -> Option<Pick> {
        let slot = self.want(at).slot;
        let column_of =
            |pick: &Pick| self.memory.slots[self.want(pick.want).slot].links[pick.link?].column;
        let earlier = self
            .picks
            .iter()
            .rev()
            .filter(|pick| pick.want >= self.profile.keys)
            .find_map(column_of);
        let count = self.memory.catalogue.columns.len();
        let mut likely = self.columns_spoken_of();
        likely.extend(earlier.filter(|_| likely.is_empty()));
        for attempt in 0..count.min(400) {
            let is_likely = !likely.is_empty();
            let column = likely.pop().unwrap_or_else(|| ColumnId(self.memory.rng.usize(..count)));
            let found = self.memory.catalogue.column(column);
            let is_text =
                self.shape(at).main_type.is_none_or(|kind| kind == crate::schema::Type::String);
            let pool = self.memory.catalogue.pool(found.pool);
            let is_nearby = |thing: &Rc<Thing>| {
                thing
                    .scope
                    .iter()
                    .any(|key| self.keys.iter().any(|known| known.position == key.position))
            };
            let is_far = !is_likely
                && !self.keys.is_empty()
                && attempt < 200
                && !pool.kept.iter().chain(&pool.foreign).any(is_nearby);
            if !found.identifies || found.sample.is_string() != is_text || is_far {
                continue;
            }
            if let Some(mut pick) = self.find(at, 0, column) {
                pick.link = self.memory.slots[slot].add(column, WIDE_PRIOR, false);
                return Some(pick);
            }
        }
        None
    }

    /// The keys of the kinds of thing that the last refusal spoke of, the likeliest last.
    fn columns_spoken_of(&mut self) -> Vec<ColumnId> {
        let Memory { catalogue, rng, .. } = &mut *self.memory;
        let pools =
            catalogue.pools.iter().filter(|pool| self.order.refusal.find(&pool.nouns[0]).is_some());
        let mut columns: Vec<(f32, ColumnId)> = Vec::new();
        for pool in pools {
            let fit = pool.nouns[0].iter().count() as f32;
            columns.extend(
                pool.columns
                    .values()
                    .filter(|&&column| catalogue.column(column).identifies)
                    .map(|&column| (fit + 1.5 * rng.f32(), column)),
            );
        }
        columns.sort_by(|a, b| a.0.total_cmp(&b.0));
        columns.into_iter().map(|(_, column)| column).collect()
    }

    fn through(&mut self, at: usize, link: usize) -> Option<Pick> {
        self.find(at, link, self.memory.slots[self.want(at).slot].links[link].column?)
    }

    /// A thing that has the column, and goes with all that is chosen so far.
    fn find(&mut self, at: usize, link: usize, column: ColumnId) -> Option<Pick> {
        let is_greedy = matches!(self.order.choosing, Choosing::Opening | Choosing::Best);
        let (luck, start) = (self.memory.rng.f32(), self.memory.rng.usize(..usize::MAX / 2));
        let pool = self.memory.catalogue.pool(self.memory.catalogue.column(column).pool);
        let shelves: [&VecDeque<Rc<Thing>>; 3] = match luck {
            _ if is_greedy || luck < 0.7 => [&pool.kept, &pool.foreign, &pool.own],
            ..0.85 => [&pool.own, &pool.kept, &pool.foreign],
            _ => [&pool.foreign, &pool.kept, &pool.own],
        };
        let rivals =
            if is_greedy || luck < 0.35 || self.order.choosing == Choosing::Exploring && luck < 0.8
            {
                24
            } else {
                1 + start % 3
            };
        shelves.into_iter().find_map(|shelf| {
            let turned = (0..shelf.len()).map(|index| &shelf[(start + index) % shelf.len()]);
            let fitting = turned.filter(|thing| self.may_name(at, thing) && self.agrees(thing));
            let offering =
                fitting.filter(|thing| self.field(at, link, column, thing, |_| ()).is_some());
            let thing = offering.take(rivals).max_by(|a, b| {
                self.merit(a)
                    .total_cmp(&self.merit(b))
                    .then(b.recipe.exchange.cmp(&a.recipe.exchange))
            })?;
            self.pick_from(at, link, column, thing)
        })
    }

    fn spoils(&self, at: usize) -> bool {
        at + 1 == self.profile.keys && self.profile.spoils_last_key()
            || self.want(at).limits_removal
    }

    fn may_name(&self, at: usize, thing: &Thing) -> bool {
        let spoils = self.spoils(at);
        let is_free = match thing.tenure.get() {
            Tenure::Foreign => !self.is_guarded(self.want(at)),
            Tenure::Kept if spoils => {
                let made_once =
                    self.memory.run.steering.operations[thing.recipe.test_case.op.0].create_once;
                // With no other way to get one, a kept thing that nothing stands on will do.
                let is_last_resort =
                    self.order.script.is_some() && !self.order.insists && !self.order.is_private;
                let is_bare = (self.order.choosing == Choosing::Opening || is_last_resort)
                    && !thing.has_children.get();
                if made_once { self.profile.role != Role::Removes } else { is_bare }
            }
            _ => true,
        };
        // A script must not have the ground taken from under it.
        let is_steady = self.order.script.is_none()
            || self.order.choosing == Choosing::Exploring
            || spoils
            || thing.is_lasting()
            || !self.memory.run.settings.reach.keep_things_alive;
        is_free && is_steady && thing.is_open_to(self.order.script)
    }

    /// A script may spoil what it made, but not what everything else is built on.
    fn is_kept_from(&self, at: usize, thing: &Thing) -> bool {
        self.spoils(at)
            && thing.tenure.get() == Tenure::Kept
            && thing.lent_to.get().is_none()
            && !self.anchors.iter().any(|anchor| std::ptr::eq(&**anchor, thing))
    }

    fn agrees(&self, thing: &Thing) -> bool {
        thing.scope.iter().all(|key| {
            let known = self.keys.iter().find(|known| known.position == key.position);
            known.is_none_or(|known| same_key(&known.value, &key.value))
        })
    }

    fn pick_from(
        &self,
        at: usize,
        link: usize,
        column: ColumnId,
        thing: &Rc<Thing>,
    ) -> Option<Pick> {
        self.field(at, link, column, thing, |field| Pick {
            want: at,
            link: Some(link),
            value: converted(&field.value, self.shape(at)),
            origin: field.origin(self.is_own_key(at, link, field, thing)),
            thing: Some(thing.clone()),
            is_held: false,
        })
    }

    fn field<T>(
        &self,
        at: usize,
        link: usize,
        column: ColumnId,
        thing: &Thing,
        then: impl FnOnce(&Field) -> T,
    ) -> Option<T> {
        let fields = thing.fields.borrow();
        let field = fields.iter().find(|field| field.column == column)?;
        let want = self.want(at);
        // Two wants of the same part of a request seldom mean the same value.
        let is_twin = |pick: &Pick| {
            let is_same_thing =
                pick.thing.as_ref().is_some_and(|other| std::ptr::eq(&**other, thing));
            self.want(pick.want).place.location == want.place.location
                && same_key(&pick.value, &field.value)
                && (is_same_thing || field.value.is_string())
        };
        let is_allowed = !self.is_guarded(want) || self.is_own_key(at, link, field, thing);
        (is_allowed
            && field
                .value
                .as_str()
                .is_none_or(|text| text.len() <= LONGEST_REUSED || want.need != Need::Plain)
            && !self.picks.iter().any(is_twin))
        .then(|| then(field))
    }

    /// Whether this value, in this place, can only name something that the run made.
    fn is_own_key(&self, at: usize, link: usize, field: &Field, thing: &Thing) -> bool {
        let want = self.want(at);
        if at + 1 < self.profile.keys {
            let is_named_below = self
                .picks
                .iter()
                .any(|pick| pick.thing.as_ref().is_some_and(|other| std::ptr::eq(&**other, thing)));
            return thing.is_own() && (field.is_new_key || is_named_below);
        }
        if !field.is_new_key || names_nothing(&field.value) {
            return field.is_new_key;
        }
        // Our 7 is someone else's 7 in another collection, or under another of its numbers.
        let pool = self.memory.catalogue.pool(thing.pool);
        let is_made_at_home =
            |maker: &OpId| Some(self.memory.graph.profile(*maker).route) == want.home;
        let is_right_kind = pool.route == want.home
            || want.fancies(&pool.nouns[0]) >= 0.8 && !want.makers.iter().any(is_made_at_home);
        let links = &self.memory.slots[want.slot].links;
        let is_better = |other: &Field| {
            links
                .iter()
                .any(|rival| rival.column == Some(other.column) && rival.prior > links[link].prior)
        };
        let has_own_parent = thing.parents().any(|parent| parent.is_own()) && self.profile.keys > 1;
        is_right_kind
            && (has_own_parent
                || links[link].is_given
                || !thing
                    .fields
                    .borrow()
                    .iter()
                    .any(|other| other.value.is_number() && is_better(other)))
    }

    /// `None` leaves the place out.
    fn invent(&mut self, at: usize, case: &TestCase) -> Option<Pick> {
        let want = self.want(at);
        let drafted = (case.get(&want.place)?.clone(), case.origin(&want.place)?.clone());
        let is_new = want.names_new_thing || self.names_made_thing(at);
        let is_stale = drafted.1.derivation().is_some();
        let is_optional = want.need == Need::Reference && !self.is_required(want);
        let Memory { run, rng, slots, .. } = &mut *self.memory;
        let shape = run.api.schemas.shape(want.schema);
        let (value, origin) =
            if is_optional && !is_new && self.order.observed.is_some() && rng.f32() < 0.7 {
                return None;
            } else if !want.guarded
                && !is_new
                && want.nouns.iter().any(|(noun, _)| noun.is_person())
                && shape.main_type != Some(crate::schema::Type::Integer)
                && let Some(name) = rng.choice(run.credentials.identities())
            {
                (name.as_str().into(), Origin::generated("identity"))
            } else if (want.guarded || is_new || is_stale)
                && let Some(key) = (want.name.last() == "email")
                    .then(|| formatted("email", rng).map(Value::from))
                    .flatten()
                    .or_else(|| unused_key(shape, rng))
            {
                (key, if is_new { Origin::FRESH } else { Origin::ABSENT })
            } else {
                drafted
            };
        let link = (!slots[want.slot].links.is_empty()).then_some(INVENTION);
        Some(Pick { want: at, link, value, origin, thing: None, is_held: false })
    }
}
