//! What replies have shown, and how each result moves the scores.

use std::rc::Rc;
use std::sync::Arc;

use fastrand::Rng;
use rustc_hash::{FxHashMap, FxHashSet};

use super::catalogue::Catalogue;
use super::filling::Pick;
use super::graph::Graph;
use super::links::{INVENTION, Score, Slot};
use super::register::Register;
use super::thing::Thing;
use super::want::Need;
use crate::document::{Location, OpId};
use crate::exchange::{Body, Exchange, Id, Recipe};
use crate::knowledge::likeness::Likeness;
use crate::names::Words;
use crate::run::Run;
use crate::safety::{Effect, Gate, Owned};

/// Shared among the kinds of a large API, since each thing keeps the request that made it.
const MOST_THINGS: usize = 2500;
const LEAST_ROOM: usize = 6;
const LONGEST_READ: usize = 600;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ScriptId(pub u64);

impl ScriptId {
    /// Holds a thing while a request is out to delete it.
    pub(super) const REMOVAL: Self = Self(u64::MAX);

    /// Holds a new thing for the user's `delayAfterCreating`. No script has a request's number.
    pub(super) fn delay_of(creation: Id) -> Self {
        Self(creation.0)
    }
}

/// A request in flight.
pub(super) struct Filling {
    pub op: OpId,
    pub script: Option<ScriptId>,
    /// The script that is lent what the request makes.
    pub borrower: Option<ScriptId>,
    pub picks: Vec<Pick>,
    pub is_examined: bool,
}

/// What a script's step named and made.
pub(super) struct Deed {
    pub id: Id,
    pub op: OpId,
    pub picks: Vec<Pick>,
    pub made: Option<Rc<Thing>>,
    /// For a step that lacked a thing: whether it would have spoilt it.
    pub lacked_spare: Option<bool>,
    /// Set if it was an accepted write.
    pub write: Option<Arc<Recipe>>,
}

#[derive(Default)]
pub(super) struct Experience {
    /// For each want, the operation's own results with each link.
    pub scores: Vec<Vec<Score>>,
    /// The values of the last request that was accepted.
    pub favourite: Vec<Pick>,
    pub successes: u64,
    pub made_since_restart: bool,
}

pub struct Memory {
    /// Asked what may be named, so that turns are not spent on what it would veto.
    pub gate: Gate,
    pub(super) run: Arc<Run>,
    pub(super) graph: Arc<Graph>,
    pub(super) rng: Rng,
    pub(super) catalogue: Catalogue,
    pub(super) register: Register,
    pub(super) slots: Vec<Slot>,
    pub(super) experience: Vec<Experience>,
    pub(super) fillings: FxHashMap<Id, Filling>,
    pub(super) deeds: FxHashMap<ScriptId, Vec<Deed>>,
    /// The old names of things that the run has renamed, which other things may still show.
    pub(super) renamed: FxHashSet<String>,
    /// How many things of one kind may be alive before making more slows down.
    pub(super) room: usize,
}

impl Memory {
    pub fn new(run: Arc<Run>, graph: Arc<Graph>, gate: Gate, rng: Rng) -> Self {
        let kinds = graph.profiles.iter().filter(|profile| profile.makes).count();
        let experience = graph.profiles.iter().map(|profile| Experience {
            scores: vec![Vec::new(); profile.wants.len()],
            ..Experience::default()
        });
        Self {
            catalogue: Catalogue::new(&graph, run.settings.memory.most_names),
            register: Register::default(),
            slots: (0..graph.slots).map(|_| Slot::default()).collect(),
            experience: experience.collect(),
            fillings: FxHashMap::default(),
            deeds: FxHashMap::default(),
            renamed: FxHashSet::default(),
            room: run
                .settings
                .reach
                .most_things_of_one_kind
                .min((MOST_THINGS / kinds.max(1)).max(LEAST_ROOM)),
            gate,
            run,
            graph,
            rng,
        }
    }

    pub fn learn(&mut self, exchange: &Exchange) {
        let Some(Filling { script, borrower, picks, is_examined, .. }) = self.unhold(exchange.id())
        else {
            return;
        };
        let is_wanted = is_examined || !exchange.succeeded() || self.is_due(exchange);
        let proof = self.gate.observe(exchange, is_wanted);
        let (op, case) = (exchange.op(), exchange.case());
        // A changed path no longer names what was picked.
        if case.mutation.as_ref().is_some_and(|change| change.location == Location::Path) {
            return;
        }
        if case.is_meant_to_work() && case.mutation.is_none() {
            self.score(exchange, &picks);
        }
        let made =
            exchange.succeeded().then(|| self.absorb(exchange, &picks, proof, borrower)).flatten();
        if let Some(script) = script {
            let is_write = exchange.succeeded() && self.graph.profile(op).effect != Effect::Reads;
            let write = is_write.then(|| Arc::new(exchange.recipe()));
            let deed = Deed { id: exchange.id(), op, picks, made, lacked_spare: None, write };
            self.deeds.entry(script).or_default().push(deed);
        }
    }

    /// Ends a request's hold on what it named, whether or not it left.
    pub fn release(&mut self, request: Id) {
        self.unhold(request);
        self.gate.release(request);
        if let Some(thing) = self.register.made_by(request)
            && thing.lent_to.get() == Some(ScriptId::delay_of(request))
        {
            thing.lent_to.set(None);
        }
    }

    /// Takes back what was lent to a script.
    pub fn end_script(&mut self, script: ScriptId) {
        for deed in self.deeds.remove(&script).unwrap_or_default() {
            deed.made.inspect(|thing| thing.lent_to.set(None));
        }
    }

    /// After a restart, a key may be gone, or name something that the run did not make.
    pub fn forget_things(&mut self) {
        for pool in &mut self.catalogue.pools {
            let things =
                pool.own.drain(..).chain(pool.foreign.drain(..)).chain(pool.kept.drain(..));
            things.for_each(|thing| thing.gone.set(true));
            pool.strays = 0;
        }
        self.register = Register::default();
        self.gate.doubt_all();
        for experience in &mut self.experience {
            (experience.successes, experience.made_since_restart) =
                (experience.successes.min(1), false);
        }
    }

    fn unhold(&mut self, request: Id) -> Option<Filling> {
        let filling = self.fillings.remove(&request)?;
        let held =
            filling.picks.iter().filter(|pick| pick.is_held).filter_map(|pick| pick.thing.as_ref());
        held.for_each(|thing| thing.lent_to.set(None));
        Some(filling)
    }

    fn score(&mut self, exchange: &Exchange, picks: &[Pick]) {
        let Some(status) = exchange.status().filter(|status| ![401, 429].contains(status)) else {
            return;
        };
        let profile = self.graph.profile(exchange.op());
        let experience = &mut self.experience[exchange.op().0];
        let is_missing = matches!(status, 404 | 410);
        // Reading the refusal costs, and pays only until the operation is reached.
        let said = exchange
            .interaction
            .outcome
            .body()
            .and_then(Body::text)
            .filter(|_| experience.successes == 0 && !exchange.succeeded());
        let said =
            said.map(|text| (text, Words::of(&text[..text.floor_char_boundary(LONGEST_READ)])));
        let is_blamed = |pick: &Pick| {
            said.as_ref().is_some_and(|(text, words)| {
                let want = &profile.wants[pick.want];
                pick.value.as_str().is_some_and(|value| text.contains(value))
                    || want.need != Need::Key && words.find(&want.name).is_some()
            })
        };
        let is_other_blamed = picks.iter().any(is_blamed);
        for pick in picks.iter().filter(|_| self.run.settings.reach.score_links) {
            let (want, Some(at)) = (&profile.wants[pick.want], pick.link) else { continue };
            let link = &mut self.slots[want.slot].links[at];
            let is_proven = link.score.wins > 0.0;
            let is_last_key = pick.want + 1 == profile.keys;
            let (win, loss) = match want.need {
                _ if exchange.succeeded() => (1.0, 0.0),
                Need::Key if at == INVENTION && !matches!(status, 400 | 422) => (0.0, 1.0),
                _ if is_blamed(pick) && (want.need != Need::Key || !is_proven) => (0.0, 1.0),
                Need::Key if is_missing && (is_last_key || !is_proven) => (0.0, 1.0),
                Need::Key if is_proven => continue,
                _ if is_other_blamed => continue,
                Need::Key => (0.0, 0.3),
                _ => (0.0, 0.4),
            };
            let scores = &mut experience.scores[pick.want];
            scores.resize(scores.len().max(at + 1), Score::default());
            scores[at].add(win, loss);
            // An operation that never works says nothing against a link that works for others.
            if at != INVENTION && (win > 0.0 || !is_proven || experience.successes > 0) {
                link.score.add(win, loss);
            }
        }
        if exchange.succeeded() {
            experience.favourite.clear();
            experience.favourite.extend_from_slice(picks);
            return;
        }
        experience.favourite.clear();
        picks
            .iter()
            .filter_map(|pick| pick.thing.as_ref())
            .for_each(|thing| thing.refused.add(exchange.op()));
        let is_moved = matches!(status, 301 | 307 | 308);
        for pick in picks.iter().filter(|pick| pick.want < profile.keys && (is_missing || is_moved))
        {
            pick.thing.as_ref().inspect(|thing| thing.miss(is_moved));
            let location = exchange.interaction.outcome.header("location").filter(|_| is_moved);
            if let Some((name, location)) = pick.value.as_str().zip(location)
                && !location.contains(name)
                && self.gate.is_marked(&pick.value)
                && self.renamed.len() < MOST_THINGS
            {
                self.renamed.insert(name.to_owned());
            }
        }
        if is_missing
            && experience.successes > 0
            && profile.ends_in_key
            && exchange.case().body.is_none()
        {
            self.subject(exchange.op(), picks).inspect(|thing| thing.gone.set(true));
        }
    }

    /// Takes in an accepted request. Gives the thing that it made.
    fn absorb(
        &mut self,
        exchange: &Exchange,
        picks: &[Pick],
        proof: Option<Rc<Owned>>,
        script: Option<ScriptId>,
    ) -> Option<Rc<Thing>> {
        let op = exchange.op();
        self.experience[op.0].successes += 1;
        self.experience[op.0].made_since_restart = true;
        let graph = self.graph.clone();
        let profile = graph.profile(op);
        let keys = picks.iter().filter(|pick| pick.want < profile.keys);
        for thing in keys.filter_map(|pick| pick.thing.as_ref()) {
            thing.served.add(op);
            thing.misses.set(0);
            thing.parents().for_each(|parent| parent.served.add(op));
        }
        let subject = self.subject(op, picks).filter(|_| profile.ends_in_key).cloned();
        if profile.effect == Effect::Removes {
            let is_gone = |thing: &&Rc<Thing>| match &thing.proof {
                Some(proof) => proof.is_gone(),
                None => subject.as_ref().is_some_and(|subject| Rc::ptr_eq(subject, thing)),
            };
            picks
                .iter()
                .filter_map(|pick| pick.thing.as_ref())
                .filter(is_gone)
                .for_each(|thing| self.bury(thing));
            return None;
        }
        if profile.effect != Effect::Reads
            && let Some(written) = self.last_named(op, picks).filter(|thing| thing.is_own())
        {
            written.written_by(Arc::new(exchange.recipe()));
        }
        match subject {
            Some(thing) => {
                self.update(&thing, exchange);
                None
            }
            None => self.file(exchange, picks, proof, script),
        }
    }

    /// The thing that the path's last key names.
    pub(super) fn last_named<'p>(&self, op: OpId, picks: &'p [Pick]) -> Option<&'p Rc<Thing>> {
        let keys = self.graph.profile(op).keys;
        picks.iter().find(|pick| pick.want + 1 == keys)?.thing.as_ref()
    }

    /// The same, if the operation is about that thing and not, say, its membership of a team.
    fn subject<'p>(&self, op: OpId, picks: &'p [Pick]) -> Option<&'p Rc<Thing>> {
        let profile = self.graph.profile(op);
        self.last_named(op, picks).filter(|thing| {
            let pool = self.catalogue.pool(thing.pool);
            let is_same_kind =
                || pool.nouns[0].likeness(&self.graph.nouns[profile.route.0][0]) >= 0.9;
            let is_related = |pick: &Pick| {
                let is_named = |other: &Rc<Thing>| {
                    Rc::ptr_eq(other, thing)
                        || thing.parents().any(|parent| Rc::ptr_eq(parent, other))
                };
                pick.want >= profile.keys || pick.thing.as_ref().is_none_or(is_named)
            };
            pool.route == Some(profile.route) || is_same_kind() && picks.iter().all(is_related)
        })
    }
}
