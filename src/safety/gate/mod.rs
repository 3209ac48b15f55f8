//! The one gate: a request that may change something leaves only with a proof that it spares what
//! was there.

mod address;
mod change;
mod content;
mod creation;
mod leaves;
mod review;
mod singleton;

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde_json::Value;

use self::leaves::Inputs;
use self::review::Review;
pub use self::singleton::REHEARSALS;
use self::singleton::{Rehearsal, Singleton};
use super::ledger::{Account, Entry, Saved};
use super::owned::{self, IsSecret, Leftover, Owned, OwnedResources, SentCreation};
use super::path_values;
use super::policy::{Aim, Effect, Eligibility, Meaning, Policy, ResourceKind, Rules};
use super::values::{is_inert, text_of};
use super::veto::{Objection, Veto};
use crate::document::{Api, Location, OpId};
use crate::exchange::{ChangedSettings, Exchange, Id, Origin, Place, TestCase};

/// After so many requests meant to work that made nothing, an operation is taken to be unable to.
pub const FAIR_TRIES: u32 = 8;

/// A request that may leave. Only the gate makes one, and the Sender takes nothing else.
#[derive(Debug)]
pub struct Permitted {
    case: Arc<TestCase>,
    /// What it overwrites must be on disk first.
    pub awaits_the_ledger: bool,
}

impl Permitted {
    /// The request itself, if no request of its operation can change anything.
    pub fn if_read(
        policy: &Policy,
        eligibility: &Eligibility,
        case: Arc<TestCase>,
    ) -> Result<Self, Arc<TestCase>> {
        match policy.of(case.op).only_reads() && *eligibility == Eligibility::Testable {
            true => Ok(Self { case, awaits_the_ledger: false }),
            false => Err(case),
        }
    }

    pub fn into_case(self) -> Arc<TestCase> {
        self.case
    }
}

/// A request that has been let go.
struct Ticket {
    effect: Effect,
    sent: SentCreation,
    target: Option<Rc<Owned>>,
    removed: Vec<Rc<Owned>>,
    by_id: Vec<Rc<Owned>>,
    is_rehearsal: bool,
}

#[derive(Clone, Copy, Default)]
struct OperationRecord {
    /// Requests meant to work that were refused, by the API or by the gate.
    failures: u32,
    successes: u32,
    is_stopped: bool,
    /// Whether its first success, as a read, showed anything.
    first_showed: Option<bool>,
}

pub struct Gate {
    api: Arc<Api>,
    policy: Arc<Policy>,
    eligibility: Vec<Eligibility>,
    inputs: Inputs,
    ownership: OwnedResources,
    tickets: FxHashMap<Id, Ticket>,
    records: Vec<OperationRecord>,
    singletons: FxHashMap<(OpId, Vec<String>), Singleton>,
    rehearsals: FxHashMap<(OpId, Vec<String>), Rehearsal>,
    /// The requests that put something back, which pass whatever they name.
    ways_back: Vec<(u64, TestCase)>,
}

impl Gate {
    /// Its entries in the ledger get ids above `first_entry`.
    pub fn new(
        api: Arc<Api>,
        policy: Arc<Policy>,
        eligibility: Vec<Eligibility>,
        is_secret: IsSecret,
        first_entry: u64,
    ) -> Self {
        Self {
            inputs: Inputs::default(),
            ownership: OwnedResources::new(api.clone(), policy.clone(), is_secret, first_entry),
            tickets: FxHashMap::default(),
            records: vec![OperationRecord::default(); api.operations.len()],
            singletons: FxHashMap::default(),
            rehearsals: FxHashMap::default(),
            ways_back: Vec::new(),
            api,
            policy,
            eligibility,
        }
    }

    /// Judges a request as it will leave. `is_destructive`: the user has lifted the need for proof.
    pub fn permit(&mut self, case: Arc<TestCase>, is_destructive: bool) -> Result<Permitted, Veto> {
        let (op, policy) = (case.op, self.policy.clone());
        let rules = policy.of(op);
        let review = Review::of(self, &case);
        let is_way_back = self.is_way_back(&case);
        let veto = match &self.eligibility[op.0] {
            _ if policy.is_read_only && review.effect != Effect::Reads => Some(Veto::ReadOnly),
            eligibility if !eligibility.is_sent_to() && !is_way_back => Some(Veto::HeldBack),
            _ if is_destructive || is_way_back => None,
            Eligibility::Last if !rules.is_allowed => Some(Veto::HeldBack),
            _ if self.records[op.0].is_stopped => Some(Veto::Stopped),
            _ => review.objections.iter().map(|objection| objection.veto).min(),
        };
        let Review { effect, sent, target, selected, by_id, touches_existing, objections, .. } =
            review;
        if let Some(veto) = veto {
            self.records[op.0].failures += u32::from(case.is_meant_to_work());
            return Err(veto);
        }
        if !touches_existing && objections.is_empty() {
            sent.markers.iter().for_each(|&marker| self.ownership.note_made_up(marker));
        }
        let item = target.iter().filter(|_| rules.removes_item);
        let removed: Vec<_> =
            item.chain(&selected).filter(|_| effect == Effect::Removes).cloned().collect();
        removed.iter().for_each(|owned| owned.is_being_removed.set(true));
        by_id.iter().for_each(|owned| owned.uses.update(|uses| uses + 1));
        target
            .iter()
            .chain(&selected)
            .filter(|_| effect != Effect::Creates)
            .for_each(|owned| owned.is_touched.set(true));
        let awaits_the_ledger = match rules.aim {
            Aim::Singleton(read) if !is_way_back => self.save_singleton(read, &case, &sent.path),
            _ => false,
        };
        // Saving a singleton may have added this very request.
        let is_rehearsal = is_way_back || awaits_the_ledger && self.is_way_back(&case);
        self.tickets.insert(case.id, Ticket { effect, sent, target, removed, by_id, is_rehearsal });
        Ok(Permitted { case, awaits_the_ledger })
    }

    fn is_way_back(&self, case: &TestCase) -> bool {
        self.ways_back.iter().any(|(_, saved)| singleton::is_same(saved, case))
    }

    /// All that stands in a request's way, so that it can be mended.
    pub fn objections(&self, case: &TestCase) -> Vec<Objection> {
        match self.policy.of(case.op).only_reads() {
            true => Vec::new(),
            false => Review::of(self, case).objections,
        }
    }

    /// Takes in what came of a request, and gives the resource that it proves the run's own.
    /// Not every read is worth the time, so `is_wanted` says whether this one is.
    pub fn observe(&mut self, exchange: &Exchange, is_wanted: bool) -> Option<Rc<Owned>> {
        let policy = self.policy.clone();
        let (op, rules) = (exchange.op(), policy.of(exchange.op()));
        let record = &mut self.records[op.0];
        record.successes += u32::from(exchange.succeeded());
        if exchange.succeeded() && record.first_showed.is_none() {
            let is_empty =
                |reply: &Value| reply.is_null() || reply.as_array().is_some_and(Vec::is_empty);
            record.first_showed = Some(!exchange.json().is_none_or(is_empty));
        }
        record.failures +=
            u32::from(exchange.case().is_meant_to_work() && !self.ownership.has_made(op));
        let Some(ticket) = self.take(exchange.id()).filter(|ticket| ticket.effect != Effect::Reads)
        else {
            return (is_wanted && rules.effect == Effect::Reads)
                .then(|| self.after_read(exchange))?;
        };
        let is_refused = matches!(exchange.status(), Some(400..500))
            && !matches!(exchange.status(), Some(404 | 410));
        if ticket.is_rehearsal {
            let rehearsal = self.rehearsals.entry((op, ticket.sent.path.clone())).or_default();
            let count =
                if exchange.succeeded() { &mut rehearsal.accepted } else { &mut rehearsal.refused };
            *count = count.saturating_add(1);
        }
        if let Aim::Singleton(read) = rules.aim
            && (exchange.succeeded() || exchange.status() == Some(500) && !ticket.is_rehearsal)
            && let Some(singleton) = self.singletons.get_mut(&(read, ticket.sent.path.clone()))
        {
            singleton.note_write(&exchange.interaction.test_case, ticket.is_rehearsal);
        }
        for owned in ticket.removed.iter().filter(|_| !is_refused) {
            match exchange.succeeded() {
                true => self.ownership.bury(owned),
                false => self.ownership.doubt(owned),
            }
        }
        if ticket.effect == Effect::Removes && !is_refused {
            // Whatever it names outside its path may have gone with it.
            let is_parent =
                |owned: &&Rc<Owned>| ticket.sent.parents.iter().any(|one| Rc::ptr_eq(one, owned));
            ticket
                .by_id
                .iter()
                .filter(|owned| !is_parent(owned))
                .for_each(|owned| self.ownership.doubt(owned));
        }
        if let Some(target) =
            ticket.target.as_ref().filter(|_| exchange.succeeded() && ticket.removed.is_empty())
        {
            match ticket.effect {
                // As in `POST /books/{id}/purge`, which may or may not leave the book.
                Effect::Removes
                    if exchange.interaction.request.method != crate::document::Method::Delete =>
                {
                    self.ownership.doubt(target)
                }
                Effect::Changes => {
                    owned::after_change(&mut self.ownership, target, exchange, &ticket.sent.markers)
                }
                _ => {}
            }
        }
        if let Some(holder) = ticket
            .sent
            .parents
            .last()
            .filter(|_| exchange.succeeded() && ticket.sent.takes_in_others)
        {
            self.ownership.note_holds_others(holder);
        }
        let may_create = ticket.effect == Effect::Creates && !rules.signs_in
            || rules.may_create && ticket.effect == Effect::Changes;
        may_create.then(|| owned::after_creation(&mut self.ownership, &ticket.sent, exchange))?
    }

    /// A request that was let go did not leave after all.
    pub fn release(&mut self, request: Id) {
        self.take(request);
    }

    fn take(&mut self, request: Id) -> Option<Ticket> {
        let ticket = self.tickets.remove(&request)?;
        ticket.removed.iter().for_each(|owned| owned.is_being_removed.set(false));
        ticket.by_id.iter().for_each(|owned| owned.uses.update(|uses| uses - 1));
        Some(ticket)
    }

    fn after_read(&mut self, exchange: &Exchange) -> Option<Rc<Owned>> {
        let case = exchange.case();
        let values = path_values(self.policy.of(case.op), case);
        let proved = owned::after_read(&mut self.ownership, exchange, &values);
        let declared = &self.api.operation(case.op).parameters;
        // An option may leave members out.
        let is_plain = case.parameters.iter().all(|sent| {
            sent.origin.is_given()
                || declared.iter().any(|one| one.name == sent.name && one.required)
        });
        if self.policy.of(case.op).reads_a_singleton
            && exchange.succeeded()
            && is_plain
            && case.is_meant_to_work()
        {
            let singleton = self.singletons.entry((case.op, values)).or_default();
            if !singleton.is_written {
                singleton.earlier = exchange.json().cloned();
            }
        }
        proved
    }

    /// Says whether the request must wait for the ledger.
    fn save_singleton(&mut self, read: OpId, case: &TestCase, values: &[String]) -> bool {
        let singleton = self.singletons.entry((read, values.to_vec())).or_default();
        singleton.is_written = true;
        let earlier = singleton.earlier.clone();
        let rehearsal = self.rehearsals.entry((case.op, values.to_vec())).or_default();
        let (is_saved, is_new) =
            (std::mem::replace(&mut rehearsal.is_saved, true), rehearsal.accepted == 0);
        if let Some(body) = earlier
            .filter(|_| !is_saved)
            .and_then(|earlier| singleton::way_back(self, case.op, read, &earlier))
        {
            let mut request = TestCase::new(self.api.operation(case.op));
            let declared = &self.api.operation(case.op).parameters;
            let is_needed = |sent: &&crate::exchange::CaseParameter| {
                (sent.origin.is_given()
                    || declared.iter().any(|one| one.name == sent.name && one.required))
                    && !self.ownership.is_secret(case.op, &sent.name)
            };
            request.parameters = case.parameters.iter().filter(is_needed).cloned().collect();
            request.body.clone_from(&case.body);
            request.body.iter_mut().for_each(|body| body.sent_as = None);
            request.set(&Place::body(), body, Origin::RANDOM);
            self.save(read, request);
        }
        is_new
    }

    /// Writes down the request that puts something back, and lets that request pass from now on.
    pub fn save(&mut self, read: OpId, request: TestCase) {
        let route = |op| self.api.operation(op).route();
        let (operation, read) = (route(request.op), route(read));
        let saved =
            Saved { id: self.ownership.new_entry(), operation, read, request: request.clone() };
        self.ways_back.push((saved.id, request));
        self.ownership.entries.push(Entry::Saved(saved.into()));
    }

    pub fn changed_settings(&self) -> ChangedSettings {
        singleton::changed(self.singletons.values())
    }

    /// Takes up what the ledger says is open, and gives what is left to delete.
    pub fn recall(&mut self, account: &Account) -> Vec<Leftover> {
        let requests = account
            .saved
            .values()
            .filter_map(|saved| Some((saved.id, saved.request_in(&self.api)?)));
        self.ways_back.extend(requests);
        owned::recall(&mut self.ownership, account)
    }

    /// A read has shown that the resource of this entry is gone.
    pub fn close(&mut self, entry: u64) {
        self.ownership.entries.push(Entry::Closed(entry));
    }

    /// A read has shown all to be as this request would put it.
    pub fn close_saved(&mut self, request: &TestCase) {
        let done = self.ways_back.extract_if(.., |(_, saved)| singleton::is_same(saved, request));
        self.ownership.entries.extend(done.map(|(entry, _)| Entry::Closed(entry)));
    }

    /// What the ledger has yet to be told.
    pub fn take_entries(&mut self) -> Vec<Entry> {
        std::mem::take(&mut self.ownership.entries)
    }

    pub fn stop(&mut self, op: OpId) {
        self.records[op.0].is_stopped = true;
    }

    /// The API was down, and may have handed out its ids again since.
    pub fn doubt_all(&mut self) {
        self.ownership.doubt_all();
    }

    /// Every request is announced, so that a reply can be dated.
    pub fn note_draft(&mut self, request: Id) {
        self.ownership.newest = self.ownership.newest.max(request);
    }

    /// Whether a place may hold a key of a resource that the run did not make. This and
    /// [`Self::may_name`] help to choose values; only [`Self::permit`] decides.
    pub fn takes_any(&self, op: OpId, place: &Place) -> bool {
        let rules = self.policy.of(op);
        if rules.effect == Effect::Reads {
            // A POST that seems only to ask may yet leave a trace in what it names.
            let named =
                || kind_named(rules, self.inputs.at(&self.api, &self.policy, op, place).meaning);
            return self.api.operation(op).method.is_safe()
                || !self.can_make_key(op, place)
                    && !named().is_some_and(|kind| self.can_make(kind));
        } else if let Some(at) = rules.keys.iter().position(|key| key.place == *place) {
            return !rules.keys[at].names_one
                || rules.effect == Effect::Creates && self.may_add_to_existing(rules, at);
        }
        let is_creation = rules.effect == Effect::Creates;
        match self.inputs.at(&self.api, &self.policy, op, place).meaning {
            Meaning::Id(kind) if is_creation => self.may_refer_to_existing(rules, kind),
            Meaning::Name(kind) if is_creation => self.may_refer_to_existing(rules, Some(kind)),
            Meaning::Id(_)
            | Meaning::Name(_)
            | Meaning::OwnId
            | Meaning::NaturalKey
            | Meaning::SignIn => false,
            _ => true,
        }
    }

    /// Whether this value, in this place, would name that resource and no other.
    pub fn may_name(&self, op: OpId, place: &Place, value: &Value, owned: &Owned) -> bool {
        let (rules, Some(text)) = (self.policy.of(op), text_of(value)) else { return false };
        if rules.effect == Effect::Removes
            && owned.holds_others.get()
            && (rules.removes_item || place.location != Location::Path)
        {
            return false;
        } else if self.ownership.is_marked(&text) && is_inert(&text)
            || self.ownership.at_address(&text).is_some()
        {
            return true;
        }
        let is_its_key = match rules.keys.iter().find(|key| key.place == *place) {
            Some(key) => self.ownership.is_key_in(owned, key.collection, &text),
            None => {
                let meaning = self.inputs.at(&self.api, &self.policy, op, place).meaning;
                kind_named(rules, meaning)
                    .is_some_and(|kind| self.ownership.is_id_of(owned, kind, &text))
            }
        };
        is_its_key && self.ownership.has_its_id(owned)
    }

    /// Whether the run can make what a key of the path names.
    pub fn can_make_key(&self, op: OpId, place: &Place) -> bool {
        let keys = self.policy.of(op).keys.iter().filter(|key| key.place == *place);
        keys.flat_map(|key| &self.policy.collections.get(key.collection).kinds)
            .any(|&kind| self.can_make(kind))
    }

    /// Whether a value holds something that only the run's own resources can have.
    pub fn is_marked(&self, value: &Value) -> bool {
        value.as_str().is_some_and(|text| self.ownership.is_marked(text))
    }

    /// Whether a value may be a name inside a resource of the run's own.
    pub fn may_be_local(value: &Value) -> bool {
        value.as_str().is_some_and(|text| !address::looks_global(text))
    }

    fn owner_of_id(
        &self,
        rules: &Rules,
        meaning: Meaning,
        value: &Value,
        parents: &[Rc<Owned>],
    ) -> Option<Rc<Owned>> {
        self.ownership.with_id(kind_named(rules, meaning)?, &text_of(value)?, parents)
    }

    /// A creation goes under an existing parent only if it is a true one, and no parent can be made.
    fn may_add_to_existing(&self, rules: &Rules, key: usize) -> bool {
        let kinds = &self.policy.collections.get(rules.keys[key].collection).kinds;
        rules.is_true_creation && !kinds.iter().any(|&kind| self.can_make(kind))
    }

    /// The same for what a creation names outside its path, whose kind may not be known.
    fn may_refer_to_existing(&self, rules: &Rules, kind: Option<ResourceKind>) -> bool {
        !rules.is_act && kind.is_none_or(|kind| rules.is_true_creation && !self.can_make(kind))
    }

    /// Until each of its creations has had a fair try, it is taken that a kind can be made.
    fn can_make(&self, kind: ResourceKind) -> bool {
        self.policy.collections.facts(kind).creations.iter().any(|&op| {
            let OperationRecord { failures, is_stopped, .. } = self.records[op.0];
            self.eligibility[op.0] == Eligibility::Testable
                && !is_stopped
                && (self.ownership.has_made(op) || failures < FAIR_TRIES)
        })
    }

    fn is_failing(&self, op: OpId) -> bool {
        self.records[op.0].failures >= FAIR_TRIES
    }

    fn upserts(&self, op: OpId) -> bool {
        self.policy.of(op).upserts || self.ownership.duplicates[op.0].merges
    }

    fn has_listed(&self, rules: &Rules) -> bool {
        rules.list.is_some_and(|list| self.records[list.0].successes > 0)
    }
}

fn kind_named(rules: &Rules, meaning: Meaning) -> Option<ResourceKind> {
    match meaning {
        Meaning::OwnId | Meaning::NaturalKey => rules.subject,
        Meaning::Id(kind) => kind,
        Meaning::Name(kind) => Some(kind),
        _ => None,
    }
}
