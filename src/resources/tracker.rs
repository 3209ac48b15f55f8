//! The way in: a draft is bound before it leaves, and its exchange is learned from afterwards.

use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::Arc;

use fastrand::Rng;
use jiff::Timestamp;

use super::accepted::AcceptedValues;
use super::binder::{Binder, BoundValue, PartialBinding};
use super::extractor::Extractor;
use super::history::WriteLog;
use super::leases::{Leases, PendingRequest, StepRecord};
use super::links::{LinkScores, LinkSource};
use super::mending::Mender;
use super::resource::{Lease, Ownership, Resource};
use super::store::ResourceStore;
use super::tuning::*;
use crate::dependencies::{Graph, InputKind, OperationModel, is_same_kind};
use crate::document::{Location, OpId};
use crate::exchange::{
    BindingOptions, Exchange, History, Id, MissingDependency, Origin, Recipe, ScriptId, Selection,
    TestCase,
};
use crate::feedback::{ErrorKind, ErrorReply};
use crate::safety::{Effect, Gate, Owned, Veto};
use crate::settings::Settings;
use crate::steering::Hint;

const STEPS_IN_A_HISTORY: usize = 6;
const LATEST_WRITES: usize = 128;

#[derive(Clone, Default)]
pub struct OperationHistory {
    /// So many more of its replies go unread.
    to_pass_over: u64,
    /// The values of the last request, if that was accepted.
    pub last_accepted: Vec<BoundValue>,
    pub successes: u64,
    succeeded_since_restart: bool,
}

pub struct Resources {
    /// Asked what may be named, so that turns are not spent on what it would veto.
    pub gate: Gate,
    /// The user names that the run's credentials reveal.
    pub identities: Vec<String>,
    graph: Arc<Graph>,
    settings: Arc<Settings>,
    rng: Rng,
    store: ResourceStore,
    links: LinkScores,
    leases: Leases,
    history: Vec<OperationHistory>,
    accepted: AcceptedValues,
    latest_writes: VecDeque<Arc<Recipe>>,
}

impl Resources {
    pub fn new(graph: Arc<Graph>, settings: Arc<Settings>, gate: Gate, rng: Rng) -> Self {
        Self {
            store: ResourceStore::new(&graph, &settings),
            links: LinkScores::new(graph.link_groups),
            leases: Leases::default(),
            history: vec![OperationHistory::default(); graph.models.len()],
            accepted: AcceptedValues::default(),
            latest_writes: VecDeque::new(),
            identities: Vec::new(),
            gate,
            graph,
            settings,
            rng,
        }
    }

    /// Puts real values into a draft. Gives the veto that it would have met with a value that it
    /// needs, and now goes without.
    pub fn bind(
        &mut self,
        case: &mut TestCase,
        options: &BindingOptions,
        now: Timestamp,
    ) -> Result<Option<Veto>, MissingDependency> {
        self.gate.note_draft(case.id);
        let graph = self.graph.clone();
        let (op, is_exact) = (case.op, options.selection == Selection::Exact);
        let model = graph.model(op);
        if model.effect == Effect::Creates {
            self.check_room(op, options)?;
        }
        let mut bound =
            if is_exact { self.recognise(model, case) } else { self.choose(case, options, now)? };
        let mut averted = None;
        if !is_exact && !options.is_destructive {
            let passed_over = self.passed_over(model, &bound);
            let mut mender = Mender { graph: &graph, options, case, rng: &mut self.rng };
            averted = passed_over.or(mender.mend(&self.gate, &mut bound));
        }
        let mut doomed = None;
        if let Some(named) = last_named(model, &bound) {
            if !is_exact {
                carry_etag(named, case);
            }
            if model.spoils_last_key() && named.is_own() {
                named.ownership.set(Ownership::Disposable);
                if model.effect == Effect::Removes && named.lease.get().is_none() {
                    named.lease.set(Some(Lease::Removal));
                    doomed = Some(named.clone());
                }
            }
        }
        let (script, is_examined) = (options.script, options.is_examined);
        let lessee = self.leases.lessee(options);
        let pending = PendingRequest { op, script, lessee, bound, doomed, is_examined };
        self.leases.requests.insert(case.id, pending);
        Ok(averted)
    }

    /// What has led up to a reply. It is asked for before the reply is learned from.
    pub fn history(&self, exchange: &Exchange) -> History {
        let mut history = History::default();
        let Some(request) = self.leases.requests.get(&exchange.id()) else { return history };
        let collection = self.store.collection(self.graph.model(request.op).collection);
        history.nearby = collection.writes.all().collect();
        if exchange.status() >= Some(500) {
            history.anywhere = self.latest_writes.iter().cloned().collect();
        }
        history.settings = self.gate.changed_settings();
        history.accepted = self.accepted.among(exchange.case());
        let change = exchange.case().mutation.as_ref().filter(|it| it.location == Location::Path);
        // With its path changed, the request did not name what was bound, but may have hit another.
        if let Some(key) = change.and_then(|it| exchange.case().get(&it.place)) {
            let keys = self.graph.model(request.op).consumes.iter().filter_map(|it| it.home);
            let mut all = keys.flat_map(|home| &self.store.collection(home).own);
            history.is_unknown =
                all.any(|it| it.fields.borrow().iter().any(|it| it.is_new_key && it.value == *key));
        } else {
            let named = meant(self.graph.model(request.op), &request.bound);
            // A parent has many children's writes, so of those only a script's own count.
            for resource in named.clone().filter(|it| {
                !named.clone().any(|child| child.parents().any(|parent| Rc::ptr_eq(parent, it)))
            }) {
                history.writes.extend(resource.writes.borrow().all());
            }
            // What a script has just done, a deletion too, sets the scene for its next step.
            let latest = self.leases.steps_of(request.script).iter().rev().take(STEPS_IN_A_HISTORY);
            history.writes.extend(latest.filter_map(|step| step.write.clone()));
        }
        history
    }

    pub fn learn(&mut self, exchange: &Exchange) {
        let (id, op, case) = (exchange.id(), exchange.op(), exchange.case());
        let Some(request) = self.leases.end_request(id) else { return };
        let is_due = exchange.succeeded() && self.take_turn(exchange);
        let is_wanted = request.is_examined || !exchange.succeeded() || is_due;
        let proof = self.gate.observe(exchange, is_wanted);
        match &case.mutation {
            // A changed path no longer names what was bound.
            Some(change) if change.location == Location::Path => return,
            None if case.is_meant_to_work() => self.score(exchange, &request.bound),
            _ => {}
        }
        self.log_write(exchange, &request);
        if exchange.succeeded() {
            self.accepted.add(case);
        }
        let created =
            exchange.succeeded().then(|| self.absorb(exchange, &request, proof, is_due)).flatten();
        if let PendingRequest { script: Some(script), bound, .. } = request {
            let is_write = exchange.succeeded() && self.graph.model(op).effect != Effect::Reads;
            let write = is_write.then(|| Arc::new(exchange.recipe()));
            let step = StepRecord { id, op, bound, created, missed_disposable: None, write };
            self.leases.record(script, step);
        }
    }

    /// Ends the leases of a request that did not leave.
    pub fn end_request(&mut self, request: Id) {
        self.leases.end_request(request);
        self.gate.release(request);
    }

    pub fn end_script(&mut self, script: ScriptId) {
        self.leases.end_script(script);
    }

    /// After a restart, a key may be gone, or name something that the run did not create.
    pub fn forget_all(&mut self) {
        self.store.remove_all();
        self.gate.doubt_all();
        for history in &mut self.history {
            (history.successes, history.succeeded_since_restart, history.to_pass_over) =
                (history.successes.min(1), false, 0);
        }
    }

    pub fn take_used_hints(&mut self) -> Vec<Hint> {
        std::mem::take(&mut self.links.used_hints)
    }

    fn choose(
        &mut self,
        case: &mut TestCase,
        options: &BindingOptions,
        now: Timestamp,
    ) -> Result<Vec<BoundValue>, MissingDependency> {
        let Self { graph, settings, gate, store, links, leases, history, rng, identities, .. } =
            self;
        let steps = leases.steps_of(options.script);
        let partial = PartialBinding::new(graph, gate, store, case.op, options, steps, now);
        let keeps_alive = settings.reach.keep_things_alive;
        let partial = PartialBinding { keeps_alive, ..partial };
        let settings = &settings.memory;
        let mut binder = Binder { partial, links, history, identities, settings, rng };
        let result = binder.bind(case, steps);
        let bound = binder.partial.bound;
        let Err(missing) = result else { return Ok(bound) };
        if let Some(script) = options.script {
            // What is missing must be created under the resources chosen so far.
            let (id, op, missed_disposable) = (case.id, case.op, Some(missing.is_spoilt));
            leases.record(
                script,
                StepRecord { id, op, bound, created: None, missed_disposable, write: None },
            );
        }
        Err(MissingDependency::Resource(missing.producer))
    }

    /// Finds the resources that a finished test case names.
    fn recognise(&self, model: &OperationModel, case: &TestCase) -> Vec<BoundValue> {
        let keys = model.consumes[..model.keys].iter().enumerate();
        let recognised = keys.filter_map(|(at, key)| {
            let origin = case.origin(&key.place)?;
            let resource = origin.derivation().and_then(|it| self.store.own.created_by(it.from));
            let bound = BoundValue::unlinked(at, case.get(&key.place)?.clone(), origin.clone());
            Some(BoundValue { resource, ..bound })
        });
        recognised.collect()
    }

    /// A long run recycles its resources, and slows down creating those that it cannot delete.
    fn check_room(&mut self, op: OpId, options: &BindingOptions) -> Result<(), MissingDependency> {
        if self.graph.steering.operations[op.0].create_once
            && (self.history[op.0].succeeded_since_restart
                || self.leases.requests.values().any(|request| request.op == op))
        {
            return Err(MissingDependency::Room(None));
        }
        let room = self.store.room;
        let collection = &mut self.store.collections[self.graph.model(op).collection.0];
        if options.selection == Selection::Exact || collection.own.len() < room {
            return Ok(());
        }
        let delete = self.graph.lifecycle(op).and_then(|life| life.delete);
        let delete =
            delete.filter(|it| options.script.is_none() && self.history[it.0].successes > 0);
        let count = collection.own.len() as f64 + collection.evicted as f64;
        if delete.is_some() {
            collection.own.retain(|own| own.is_alive());
        }
        let plenty = (PLENTY * self.settings.reach.most_things_of_one_kind) as f64;
        let is_full = delete.is_some() && collection.own.len() >= room;
        let chance = if is_full { CREATIONS_WHEN_FULL } else { 1.0 } * plenty / count.max(plenty);
        (self.rng.f64() < chance).then_some(()).ok_or(MissingDependency::Room(delete))
    }

    /// The veto behind a key that was made up, although external resources would have fitted.
    fn passed_over(&self, model: &OperationModel, bound: &[BoundValue]) -> Option<Veto> {
        let made_up = bound.iter().filter(|one| one.origin.is(&Origin::ABSENT));
        let inputs = made_up.map(|one| &model.consumes[one.input]);
        let inputs = inputs.filter(|input| input.kind != InputKind::Plain);
        let has_external = inputs.flat_map(|input| self.links.of(input)).any(|link| {
            matches!(link.source, LinkSource::Field(path) if link.prior >= prior::WELL_NAMED
                && !self.store.collection(self.store.path(path).collection).external.is_empty())
        });
        let is_creation = model.effect == Effect::Creates;
        has_external.then_some(if is_creation { Veto::ExistingParent } else { Veto::NotOwn })
    }

    /// An operation's first replies are all read, and then ever fewer, the sooner if they are large.
    fn take_turn(&mut self, exchange: &Exchange) -> bool {
        let history = &mut self.history[exchange.op().0];
        let weight = 1 + exchange.whole_body().map_or(0, <[u8]>::len) as u64 / BYTES_PER_WEIGHT;
        let is_due = history.to_pass_over == 0;
        history.to_pass_over = match is_due {
            true => (history.successes * weight / SUCCESSES_PER_GAP).min(LONGEST_GAP),
            false => history.to_pass_over - 1,
        };
        is_due
    }

    /// What the answer to a request that was meant to work says of its links and resources.
    fn score(&mut self, exchange: &Exchange, bound: &[BoundValue]) {
        let Some(status) = exchange.status().filter(|it| !matches!(it, 401 | 429)) else { return };
        let op = exchange.op();
        let (model, history) = (self.graph.model(op), &mut self.history[op.0]);
        let is_reached = history.successes > 0;
        if self.settings.reach.score_links {
            self.links.record(exchange, model, bound, is_reached);
        }
        history.last_accepted.clear();
        if exchange.succeeded() {
            return history.last_accepted.extend_from_slice(bound);
        }
        bound.iter().flat_map(|one| &one.resource).for_each(|one| one.refused_by.add(op));
        let (is_missing, is_moved) =
            (matches!(status, 404 | 410), matches!(status, 301 | 307 | 308));
        let location = exchange.interaction.outcome.header("location").filter(|_| is_moved);
        for key in bound.iter().filter(|one| one.input < model.keys && (is_missing || is_moved)) {
            key.resource.iter().for_each(|resource| resource.miss(is_moved));
            if let Some((name, location)) = key.value.as_str().zip(location)
                && !location.contains(name)
                && self.gate.is_marked(&key.value)
                && self.store.renamed.len() < MOST_RESOURCES
            {
                self.store.renamed.insert(name.to_owned());
            }
        }
        for one in bound.iter().filter(|one| one.input >= model.keys && is_reached) {
            let input = &model.consumes[one.input];
            // A change may have archived it: it can be read, and no longer be referred to.
            let changed = one.resource.iter().filter(|it| {
                Some(it.collection) == input.home && it.writes.borrow().all().next().is_some()
            });
            let is_said_to_be_absent = |_: &&Rc<Resource>| {
                let said = ErrorReply::of(exchange);
                said.text().contains(input.place.name()) && said.is(ErrorKind::Absent)
            };
            changed.filter(is_said_to_be_absent).for_each(|it| it.is_gone.set(true));
        }
        if is_missing && is_reached && exchange.case().body.is_none() {
            self.subject(model, bound).inspect(|resource| resource.is_gone.set(true));
        }
    }

    fn log_write(
        &mut self,
        exchange: &Exchange,
        PendingRequest { op, bound, .. }: &PendingRequest,
    ) {
        let model = self.graph.model(*op);
        let add = match exchange.status() {
            _ if model.effect == Effect::Reads => return,
            Some(200..300) => WriteLog::add,
            Some(500) => WriteLog::add_crashed,
            _ => return,
        };
        let write = Arc::new(exchange.recipe());
        let own = meant(model, bound).filter(|one| one.is_own());
        own.for_each(|resource| add(&mut resource.writes.borrow_mut(), write.clone()));
        if model.effect != Effect::Removes {
            add(&mut self.store.collections[model.collection.0].writes, write.clone());
            if exchange.succeeded() {
                self.latest_writes.truncate(LATEST_WRITES - 1);
                self.latest_writes.push_front(write);
            }
        }
    }

    /// Takes in an accepted request. Gives the resource that it created.
    fn absorb(
        &mut self,
        exchange: &Exchange,
        PendingRequest { op, bound, lessee, .. }: &PendingRequest,
        proof: Option<Rc<Owned>>,
        is_due: bool,
    ) -> Option<Rc<Resource>> {
        let graph = self.graph.clone();
        let (op, model) = (*op, graph.model(*op));
        self.history[op.0].successes += 1;
        self.history[op.0].succeeded_since_restart = true;
        for named in bound.iter().filter(|one| one.input < model.keys).flat_map(|one| &one.resource)
        {
            named.misses.set(0);
            named.parents().chain([named]).for_each(|one| one.accepted_by.add(op));
        }
        let subject = self.subject(model, bound);
        if model.effect == Effect::Removes {
            let is_gone = |one: &&Rc<Resource>| match &one.proof {
                Some(proof) => proof.is_gone(),
                None => subject.is_some_and(|subject| Rc::ptr_eq(subject, one)),
            };
            let gone = bound.iter().flat_map(|one| &one.resource).filter(is_gone);
            gone.for_each(|resource| self.store.remove(resource));
            return None;
        }
        let Self { store, gate, graph, settings, .. } = self;
        let mut extractor = Extractor { store, gate, graph, settings, exchange, is_due };
        match subject {
            _ if model.effect == Effect::Reads
                && let Some(proof) = proof.clone() =>
            {
                extractor.adopt(bound, proof, *lessee)
            }
            Some(resource) => extractor.update(resource).and(None),
            None => extractor.add(bound, proof, *lessee),
        }
    }

    /// The resource at the path's end, if the operation is about it and not, say, about its
    /// membership of a team.
    fn subject<'b>(
        &self,
        model: &OperationModel,
        bound: &'b [BoundValue],
    ) -> Option<&'b Rc<Resource>> {
        last_named(model, bound).filter(|_| model.ends_in_key).filter(|named| {
            let noun = |of| &self.store.collection(of).nouns[0];
            let keys = bound.iter().filter(|one| one.input < model.keys);
            let is_in_its_path =
                |key| named.parents().chain([*named]).any(|one| Rc::ptr_eq(one, key));
            named.collection == model.collection
                || is_same_kind(noun(named.collection), noun(model.collection))
                    && keys.flat_map(|key| &key.resource).all(is_in_its_path)
        })
    }
}

/// The resources that a request is about. A child may have given the key of its parent.
fn meant<'b>(
    model: &'b OperationModel,
    bound: &'b [BoundValue],
) -> impl Iterator<Item = &'b Rc<Resource>> + Clone {
    bound.iter().filter_map(|one| {
        let (giver, home) = (one.resource.as_ref()?, model.consumes[one.input].home);
        let mut at_home = [giver].into_iter().chain(giver.parents());
        Some(at_home.find(|it| Some(it.collection) == home).unwrap_or(giver))
    })
}

/// The resource that the path's last key names.
fn last_named<'b>(model: &OperationModel, bound: &'b [BoundValue]) -> Option<&'b Rc<Resource>> {
    bound.iter().find(|one| model.is_last_key(one.input))?.resource.as_ref()
}

fn carry_etag(resource: &Resource, case: &mut TestCase) {
    let mut headers = case.parameters.iter_mut().filter(|one| one.location == Location::Header);
    if let Some(header) = headers.find(|header| header.name.eq_ignore_ascii_case("if-match"))
        && let Some((etag, origin)) = resource.etag.borrow().clone()
        && !header.origin.is_given()
    {
        (header.value, header.origin) = (etag, origin);
    }
}
