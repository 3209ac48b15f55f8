//! Choosing, for each want of one request, a link and then a thing.

mod contest;
mod kin;
mod long_shots;
mod permission;

use std::cell::OnceCell;
use std::rc::Rc;

use crate::document::OpId;
use crate::exchange::{Origin, TestCase};
use crate::knowledge::filling::{Choosing, Lack, Order, Pick, SOUGHT};
use crate::knowledge::graph::Profile;
use crate::knowledge::invention::unused_value;
use crate::knowledge::links::INVENTION;
use crate::knowledge::memory::{Deed, Memory};
use crate::knowledge::thing::{Key, Thing};
use crate::knowledge::want::{Need, Want};
use crate::safety::Effect;
use crate::schema::Shape;

/// Below this weight a link is a long shot, and making the right thing is the better bet.
const CREDIBLE: f32 = 0.006;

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
    /// For each want, once asked: whether the gate takes only the run's own things there.
    guarded: Vec<OnceCell<bool>>,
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
        let wants =
            if memory.run.api.operation(op).method.is_safe() && profile.effect == Effect::Reads {
                0
            } else {
                profile.wants.len()
            };
        let (picks, guarded) = (Vec::new(), vec![OnceCell::new(); wants]);
        Self { memory, profile, op, order, picks, keys, anchors, lacks_spare: false, guarded }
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
            let known =
                favourite.iter().find(|pick| pick.want == at && pick.thing.is_some() && !is_sought);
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
            _ if want.names_new_thing && origin.is(&Origin::FRESH) => false,
            _ if want.is_target => true,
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

    /// The picks of an earlier request that this one repeats.
    fn favourite(&mut self) -> Vec<Pick> {
        if self.order.keeps_references {
            let deeds = self.order.script.and_then(|script| self.memory.deeds.get(&script));
            let refused = deeds.and_then(|deeds| {
                deeds.iter().rfind(|deed| deed.op == self.op && deed.lacked_spare.is_none())
            });
            return refused
                .iter()
                .flat_map(|deed| &deed.picks)
                .filter(|pick| pick.want >= self.profile.keys)
                .cloned()
                .collect();
        }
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
        let is_lost = (want.need == Need::Key || want.need == Need::Reference && is_needed)
            && self.order.choosing == Choosing::Exploring
            && !self.names_made_thing(at)
            && self.memory.rng.bool();
        Ok(best.or_else(|| (is_sought || is_lost).then(|| self.wide(at)).flatten()))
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

    /// In `PUT /files/{name}`, the key may be of a thing that is yet to be.
    fn names_made_thing(&self, at: usize) -> bool {
        self.profile.makes && self.profile.ends_in_key && at + 1 == self.profile.keys
    }

    /// `None` leaves the place out.
    fn invent(&mut self, at: usize, case: &TestCase) -> Option<Pick> {
        let want = self.want(at);
        let drafted = (case.get(&want.place)?.clone(), case.origin(&want.place)?.clone());
        let is_new = want.names_new_thing || self.names_made_thing(at);
        let is_stale = drafted.1.derivation().is_some();
        let is_optional = want.need == Need::Reference && !self.is_required(want);
        let is_guarded = self.is_guarded(at);
        let Memory { run, rng, slots, .. } = &mut *self.memory;
        let shape = run.api.schemas.shape(want.schema);
        let (value, origin) =
            if is_optional && !is_new && self.order.observed.is_some() && rng.f32() < 0.7 {
                return None;
            } else if !is_guarded
                && !is_new
                && want.nouns.iter().any(|(noun, _)| noun.is_person())
                && shape.main_type != Some(crate::schema::Type::Integer)
                && let Some(name) = rng.choice(run.credentials.identities())
            {
                (name.as_str().into(), Origin::generated("identity"))
            } else if is_guarded
                && !want.is_target
                && want.need == Need::Reference
                && drafted.0.is_number()
                && rng.bool()
            {
                // Zero is how many APIs say that there is none.
                (0.into(), Origin::RANDOM)
            } else if (is_guarded && want.need != Need::Plain || is_new || is_stale)
                && let Some(key) = unused_value(&want.name, shape, rng)
            {
                (key, if is_new { Origin::FRESH } else { Origin::ABSENT })
            } else {
                drafted
            };
        let link = (!slots[want.slot].links.is_empty()).then_some(INVENTION);
        Some(Pick { want: at, link, value, origin, thing: None, is_held: false })
    }
}
