//! Putting real values into a drafted request.

use std::rc::Rc;
use std::sync::Arc;

use serde_json::Value;

use super::choosing::Chooser;
use super::graph::Profile;
use super::memory::{Filling, Memory, ScriptId};
use super::thing::{Key, Tenure, Thing};
use crate::document::{Location, OpId};
use crate::exchange::{Id, Origin, Place, Recipe, TestCase};
use crate::names::Words;
use crate::safety::{Effect, Veto};

const DEEDS_IN_A_HISTORY: usize = 6;

/// Marks a drafted value that should be the key of something, though nothing says of what.
pub const SOUGHT: Origin = Origin::generated("sought");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Choosing {
    /// The likeliest values; in the opening lap a write may have a thing that would be kept.
    Opening,
    Best,
    /// Something else than last time.
    Exploring,
    Usual,
    /// What was last accepted, where that is still there.
    Familiar,
    /// The request stays as it is.
    Exact,
}

#[derive(Clone, Debug)]
pub struct Order {
    pub choosing: Choosing,
    pub script: Option<ScriptId>,
    /// The script's exchanges whose things to name.
    pub about: Vec<Id>,
    /// Places whose values the script has set.
    pub fixed: Vec<Place>,
    /// Places that the API requires, though the document does not.
    pub needed: Vec<Place>,
    /// The draft is like one that was accepted, so what was made up in it can stay so.
    pub is_proven: bool,
    /// The request that this one repairs was refused for something other than its references.
    pub keeps_references: bool,
    /// What the API said of the request that this one repairs.
    pub refusal: Words,
    /// Say what is lacking, rather than make a key up.
    pub insists: bool,
    /// What it makes is for the script alone.
    pub is_private: bool,
    /// The request is wanted for the thing that it makes.
    pub is_making: bool,
    /// `--destructive` has lifted the rule that a write names only what the run made.
    pub is_reckless: bool,
    /// The gate is to read the reply, however many like it there have been.
    pub is_examined: bool,
    /// The chance that an ordinary value is one that was seen. `None` uses nothing seen.
    pub observed: Option<f32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lack {
    /// Of a thing, which this operation may make.
    Thing(OpId),
    /// Of room for another thing; this operation deletes some.
    Room(Option<OpId>),
}

pub struct Filled {
    /// The latest writes to the things that the request now names.
    pub history: Vec<Arc<Recipe>>,
    /// The veto that it would have met with a value that it needs, and now goes without.
    pub averted: Option<Veto>,
}

/// The value chosen for one want.
#[derive(Clone, Debug)]
pub struct Pick {
    pub want: usize,
    /// `None` if no link was tried: the value was given, or came with another.
    pub link: Option<usize>,
    pub value: Value,
    pub origin: Origin,
    pub thing: Option<Rc<Thing>>,
    /// No other request gets the thing until this one is settled.
    pub is_held: bool,
}

impl Pick {
    pub fn key(&self, profile: &Profile) -> Option<Key> {
        let position = profile.wants[self.want].position?;
        Some(Key {
            position,
            value: self.value.clone(),
            origin: self.origin.clone(),
            thing: self.thing.clone(),
        })
    }
}

impl Memory {
    pub fn fill(&mut self, case: &mut TestCase, order: &Order) -> Result<Filled, Lack> {
        self.gate.note_draft(case.id);
        let graph = self.graph.clone();
        let profile = graph.profile(case.op);
        self.check_once(profile, case.op)?;
        let mut picks = if order.choosing == Choosing::Exact {
            self.recognise(profile, case)
        } else {
            self.check_room(profile, case.op, order)?;
            Chooser::new(self, profile, case.op, order).fill(case)?
        };
        let averted = self.mend(case, order, &mut picks);
        let mut history = Vec::new();
        if let Some(last) = picks.iter_mut().find(|pick| pick.want + 1 == profile.keys)
            && let Some(thing) = &last.thing
        {
            history.clone_from(&thing.writes.borrow());
            carry_etag(thing, case, order);
            if profile.spoils_last_key() && thing.is_own() {
                thing.tenure.set(Tenure::Spare);
                last.is_held = profile.effect == Effect::Removes && thing.lent_to.get().is_none();
                if last.is_held {
                    thing.lent_to.set(Some(ScriptId::REMOVAL));
                }
            }
        }
        // What a script has just done, a deletion too, sets the scene for its next step.
        let deeds = order.script.and_then(|script| self.deeds.get(&script));
        if let Some(deeds) =
            deeds.filter(|_| order.choosing == Choosing::Exact || !order.about.is_empty())
        {
            history.extend(
                deeds.iter().rev().take(DEEDS_IN_A_HISTORY).filter_map(|deed| deed.write.clone()),
            );
        }
        self.fillings.insert(
            case.id,
            Filling {
                op: case.op,
                script: order.script,
                borrower: self.borrower(order),
                picks,
                is_examined: order.is_examined,
            },
        );
        Ok(Filled { history, averted })
    }

    /// A thing made because one was lacking is for all to build on, unless it is to be spoilt.
    fn borrower(&self, order: &Order) -> Option<ScriptId> {
        let deeds = order.script.and_then(|script| self.deeds.get(&script)).into_iter().flatten();
        let mut lacks = deeds
            .filter(|deed| order.about.contains(&deed.id))
            .filter_map(|deed| deed.lacked_spare);
        order.script.filter(|_| lacks.next_back().unwrap_or(order.is_private))
    }

    /// Finds the things that a finished test case names.
    fn recognise(&self, profile: &Profile, case: &TestCase) -> Vec<Pick> {
        let keys = profile.wants[..profile.keys].iter().enumerate();
        keys.filter_map(|(at, want)| {
            let (value, origin) =
                (case.get(&want.place)?.clone(), case.origin(&want.place)?.clone());
            let thing =
                origin.derivation().and_then(|derivation| self.register.made_by(derivation.from));
            Some(Pick { want: at, link: None, value, origin, thing, is_held: false })
        })
        .collect()
    }

    /// What the user wants made once is not made again, nor while a request for it is out.
    fn check_once(&self, profile: &Profile, op: OpId) -> Result<(), Lack> {
        if profile.effect != Effect::Creates || !self.run.steering.operations[op.0].create_once {
            return Ok(());
        }
        let is_made = self.experience[op.0].made_since_restart;
        match is_made || self.fillings.values().any(|filling| filling.op == op) {
            true => Err(Lack::Room(None)),
            false => Ok(()),
        }
    }

    /// A long run recycles its things, and slows down making those that it cannot delete.
    fn check_room(&mut self, profile: &Profile, op: OpId, order: &Order) -> Result<(), Lack> {
        if profile.effect != Effect::Creates {
            return Ok(());
        }
        let pool = &mut self.catalogue.pools[profile.route.0];

        let most = self.room;
        if pool.own.len() < most {
            return Ok(());
        }
        let delete = self.graph.lifecycle(op).and_then(|life| life.delete);
        let delete = delete
            .filter(|delete| order.script.is_none() && self.experience[delete.0].successes > 0);
        let count = pool.own.len() as f64 + pool.strays as f64;
        if delete.is_some() {
            pool.own.retain(|own| own.is_alive());
        }
        let plenty = (5 * self.run.settings.reach.most_things_of_one_kind) as f64;
        let chance = if delete.is_some() && pool.own.len() >= most { 0.1 } else { 1.0 };
        match self.rng.f64() < chance * plenty / count.max(plenty) {
            true => Ok(()),
            false => Err(Lack::Room(delete)),
        }
    }
}

fn carry_etag(thing: &Thing, case: &mut TestCase, order: &Order) {
    let mut headers = case.parameters.iter_mut().filter(|one| one.location == Location::Header);
    if let Some(header) = headers.find(|header| header.name.eq_ignore_ascii_case("if-match"))
        && let Some((etag, origin)) = thing.etag.borrow().clone()
        && order.choosing != Choosing::Exact
        && !header.origin.is_given()
    {
        (header.value, header.origin) = (etag, origin);
    }
}
