//! What to send next, and when.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use rustc_hash::FxHashMap;

use super::chances::Chances;
use super::flight::{Flight, Idle, Ticket};
use super::limiter::Limiter;
use super::quest::{Allowance, Purpose, Quest};
use super::turns::Turns;
use super::waiting::{Told, Waiting};
use super::{Course, Pace};
use crate::checks::{Fault, Severity};
use crate::document::OpId;
use crate::exchange::{Exchange, Id, Intent, Outcome};
use crate::knowledge::hazard::Hazard;
use crate::knowledge::{Graph, Lack, Role, ScriptId, Step, Task};
use crate::run::{Run, Standing};
use crate::steering::StrategyKind;

const INQUIRY_SHARE: f64 = 0.12;
const MOST_INQUIRIES_WAITING: usize = 2000;
/// The last part of the budget, in which `--destructive` applies.
const RECKLESS_AFTER: f64 = 0.9;
/// What stands for the budget of a run that has none, in deciding what comes late.
const NOMINAL_BUDGET: Duration = Duration::from_secs(1200);
const LONGEST_PARKED: Duration = Duration::from_secs(5);
const BLANKS_BEFORE_RESTING: usize = 500;
const REST: Duration = Duration::from_millis(50);

#[derive(Debug)]
pub struct Grant {
    pub id: Id,
    pub op: OpId,
    pub task: Task,
    pub script: Option<ScriptId>,
    pub in_lap: bool,
    pub is_reckless: bool,
    /// It is the last step that its script has waiting.
    pub is_last_of_batch: bool,
}

#[derive(Debug)]
pub enum Decision {
    Grant(Grant),
    Start(ScriptId, Quest),
    /// The operation has been told to wait for longer than this script can.
    Skip(ScriptId, OpId),
    /// Until something happens, or until this time.
    Wait(Option<Duration>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// Only scripts' steps leave.
    Scripted,
    Open,
    Closed,
}

pub struct Agenda {
    pub phase: Phase,
    run: Arc<Run>,
    graph: Arc<Graph>,
    rng: Rng,
    flight: Flight,
    limiter: Limiter,
    pace: Pace,
    waiting: Waiting,
    turns: Turns,
    chances: Chances,
    /// Each script's purpose, and the operation that it pursues.
    scripts: FxHashMap<ScriptId, (Purpose, Option<OpId>)>,
    steps: VecDeque<(ScriptId, Step)>,
    urgent: VecDeque<Quest>,
    confirmations: VecDeque<Quest>,
    inquiries: VecDeque<Quest>,
    pursuit: Allowance,
    pursuit_share: f64,
    inquiry: Allowance,
    /// Scripts that have been told something, and will each want a slot in a moment.
    pub cued: usize,
    last_id: u64,
    sent: usize,
    blanks: usize,
    resting_until: Duration,
    is_reckless: bool,
    /// The last request left alone, so its script is heard before anything else leaves.
    was_alone: bool,
}

impl Agenda {
    pub fn new(run: Arc<Run>, graph: Arc<Graph>, rng: Rng) -> Self {
        let testable: Vec<OpId> = run
            .api
            .operations
            .iter()
            .map(|op| op.id)
            .filter(|op| graph.profile(*op).is_sent_to)
            .collect();
        let mut turns = Turns::new(&graph, &testable, run.settings.reach.spend_where_it_pays);
        if run.credentials.can_sign_in() {
            // Each such request costs a sign-in.
            let ends_session = |op: &&OpId| Hazard::of(&run.api, run.api.operation(**op)).is_some();
            testable.iter().filter(ends_session).for_each(|&op| turns.withdraw(op));
        }
        Self {
            phase: Phase::Scripted,
            flight: Flight::new(graph.profiles.len()),
            limiter: Limiter::new(&run.settings.engine),
            pace: Pace::new(&run.settings),
            waiting: Waiting::default(),
            chances: Chances::new(),
            scripts: FxHashMap::default(),
            steps: VecDeque::new(),
            urgent: VecDeque::new(),
            confirmations: VecDeque::new(),
            inquiries: VecDeque::new(),
            pursuit: Allowance::default(),
            pursuit_share: 1.0,
            inquiry: Allowance::default(),
            cued: 0,
            last_id: 0,
            sent: 0,
            blanks: 0,
            resting_until: Duration::ZERO,
            is_reckless: false,
            was_alone: false,
            turns,
            run,
            graph,
            rng,
        }
    }

    pub fn in_flight(&self) -> usize {
        self.flight.count()
    }

    pub fn lap_is_in_flight(&self) -> bool {
        self.flight.has_any(Purpose::Lap)
    }

    pub fn is_reckless(&self) -> bool {
        self.is_reckless
    }

    pub fn has_sent_enough(&self) -> bool {
        self.quota().is_some_and(|quota| self.sent >= quota)
    }

    /// Drops all that has not left yet.
    pub fn close(&mut self) {
        self.phase = Phase::Closed;
        self.steps.clear();
        self.scripts.clear();
    }

    pub fn begin(&mut self, quest: &Quest) -> ScriptId {
        self.last_id += 1;
        let pursued = if let Quest::Pursue { op, .. } = quest { Some(*op) } else { None };
        self.scripts.insert(ScriptId(self.last_id), (quest.purpose(), pursued));
        ScriptId(self.last_id)
    }

    pub fn is_under_way(&self, script: ScriptId) -> bool {
        self.scripts.contains_key(&script)
    }

    pub fn admit(&mut self, script: ScriptId, steps: Vec<Step>) {
        if self.scripts.contains_key(&script) {
            for step in steps {
                match step.alone {
                    true => self.steps.push_front((script, step)),
                    false => self.steps.push_back((script, step)),
                }
            }
        }
    }

    pub fn end(&mut self, script: ScriptId, has_sent: bool, now: Duration) {
        if let Some((_, Some(op))) = self.scripts.remove(&script) {
            self.turns.end_pursuit(op);
            // A pursuit that cannot even begin must not hold up the rest.
            self.pursuit.count(f64::from(!has_sent), 0.0, true);
        }
        if !has_sent {
            self.count_blank(now);
        }
    }

    pub fn tick(&mut self, now: Duration) {
        self.flight.notice_stalls(now);
    }

    pub fn next(&mut self, now: Duration) -> Decision {
        let busy = self.flight.moving() + self.cued;
        let is_spent = self.phase != Phase::Closed
            && self
                .quota()
                .is_some_and(|quota| self.sent < quota && self.sent + self.flight.count() >= quota);
        let is_floor_held = self.flight.has_one_alone() || self.was_alone && self.cued > 0;
        if self.phase == Phase::Closed || is_spent || is_floor_held {
            return Decision::Wait(None);
        }
        if busy >= self.limiter.limit()
            || self.flight.count() >= self.run.settings.engine.max_concurrency
        {
            self.limiter.was_full();
            return Decision::Wait(None);
        }
        let holds = [
            (self.waiting.whole_api_until(), Idle::ToldToWait),
            (self.pace.next(), Idle::KeepingToTheRate),
            (self.resting_until, Idle::Otherwise),
        ];
        if let Some((until, reason)) = holds.into_iter().find(|(until, _)| *until > now) {
            self.flight.idle_because(reason, now);
            return Decision::Wait(Some(until));
        }
        let is_hopeless =
            |(_, step): &(ScriptId, Step)| self.waiting.until(step.op) > now + LONGEST_PARKED;
        if self.phase == Phase::Open
            && let Some((script, step)) =
                self.steps.iter().position(is_hopeless).and_then(|at| self.steps.remove(at))
        {
            return Decision::Skip(script, step.op);
        }
        if let Some(at) = self.steps.iter().position(|(_, step)| self.waiting.until(step.op) <= now)
        {
            if self.steps[at].1.alone && self.flight.moving() > 0 {
                return Decision::Wait(None);
            }
            if let Some((script, step)) = self.steps.remove(at) {
                return self.grant(step.op, Task::Step(Box::new(step)), Some(script), now);
            }
        }
        let decision = (self.phase == Phase::Open).then(|| self.start_something(now)).flatten();
        decision.unwrap_or_else(|| {
            let until = self.waiting.first_end(now);
            self.flight.idle_because(
                if until.is_some() { Idle::ToldToWait } else { Idle::Otherwise },
                now,
            );
            Decision::Wait(until)
        })
    }

    fn start_something(&mut self, now: Duration) -> Option<Decision> {
        let (schedule, engine) = (&self.run.settings.schedule, &self.run.settings.engine);
        let has_room =
            self.scripts.len() < (schedule.work_ahead_factor * engine.max_concurrency).max(4);
        if has_room && let Some(quest) = self.next_quest(now) {
            return Some(Decision::Start(self.begin(&quest), quest));
        }
        // Reach comes first: a slot that pursuit cannot use would only slow it down.
        let is_pursuing = || {
            self.scripts.values().filter(|(purpose, _)| *purpose == Purpose::Pursuit).count() >= 2
        };
        if self.pursuit_share >= 0.9 && self.flight.moving() + self.cued >= 2 && is_pursuing() {
            return None;
        }
        let mut skipped = Vec::new();
        let op = self.turns.next(|op| {
            let is_waiting = self.waiting.until(op) > now;
            skipped.extend(is_waiting.then_some(op));
            !is_waiting && self.flight.has_room_for(op)
        })?;
        skipped.into_iter().for_each(|op| self.waiting.skip_turn(op));
        let mut lot = self.rng.u8(..100);
        let strategies = &self.run.steering.strategies;
        let strategy = strategies.iter().position(|strategy| {
            lot.checked_sub(strategy.share).map(|left| lot = left).is_none()
        })?;
        let is_write = self.graph.profile(op).role != Role::Reads && self.turns.is_reached(op);
        if strategies[strategy].kind == StrategyKind::Sequences && is_write && has_room {
            let quest = Quest::Series(op);
            return Some(Decision::Start(self.begin(&quest), quest));
        }
        Some(self.grant(op, Task::Strategy(strategy, self.chances.published.clone()), None, now))
    }

    fn next_quest(&mut self, now: Duration) -> Option<Quest> {
        if let Some(quest) = self.urgent.pop_front() {
            return Some(quest);
        }
        // A script's cost shows only later, so few may begin on one balance.
        let inquiring =
            || self.scripts.values().filter(|(purpose, _)| *purpose == Purpose::Inquiry).count();
        if self.inquiry.is_open()
            && !(self.confirmations.is_empty() && self.inquiries.is_empty())
            && inquiring() <= self.limiter.limit() / 8
            && let Some(quest) =
                self.confirmations.pop_front().or_else(|| self.inquiries.pop_front())
        {
            return Some(quest);
        }
        let pursues = self.run.settings.reach.pursue
            && crate::knowledge::opening_sources(&self.run).is_some();
        if !pursues || !self.pursuit.is_open() {
            return None;
        }
        let (op, round) = self
            .turns
            .next_pursuit(|op| self.waiting.until(op) <= now && self.flight.has_room_for(op))?;
        Some(Quest::Pursue { op, round, is_reached: self.turns.is_reached(op) })
    }

    fn grant(&mut self, op: OpId, task: Task, script: Option<ScriptId>, now: Duration) -> Decision {
        self.last_id += 1;
        let id = Id(self.last_id);
        let purpose = script
            .and_then(|script| self.scripts.get(&script))
            .map_or(Purpose::Plan, |(purpose, _)| *purpose);
        let is_alone = matches!(&task, Task::Step(step) if step.alone);
        self.was_alone = is_alone;
        self.flight.take_off(
            id,
            Ticket { op, script, purpose, granted: now, is_alone, is_stalled: false },
        );
        self.pace.sent(now);
        let in_lap = purpose == Purpose::Lap;
        let is_last_of_batch = in_lap && self.steps.iter().all(|(other, _)| Some(*other) != script);
        Decision::Grant(Grant {
            id,
            op,
            task,
            script,
            in_lap,
            is_reckless: self.is_reckless,
            is_last_of_batch,
        })
    }

    /// A turn on which nothing left.
    pub fn drew_blank(&mut self, id: Id, lack: Option<Lack>, now: Duration) -> Option<Ticket> {
        let ticket = self.flight.land(id, now)?;
        self.pace.give_back(ticket.granted);
        self.count_blank(now);
        if ticket.script.is_none() {
            self.turns.drew_blank(ticket.op);
            match lack {
                Some(Lack::Thing(op) | Lack::Room(Some(op)))
                    if self.turns.is_reached(op) && self.urgent.len() < 4 =>
                {
                    self.urgent.push_back(Quest::Supply(op));
                }
                _ => {}
            }
        }
        Some(ticket)
    }

    pub fn expect(&mut self, op: OpId, prospect: f32) {
        self.turns.expect(op, prospect);
    }

    pub fn answered(
        &mut self,
        exchange: &Arc<Exchange>,
        faults: &[Fault],
        now: Duration,
    ) -> Option<Ticket> {
        let ticket = self.flight.land(exchange.id(), now)?;
        let (op, case, took) = (ticket.op, exchange.case(), exchange.interaction.elapsed);
        self.sent += 1;
        self.blanks = 0;
        self.adapt(exchange, now);

        let has_found = faults.iter().any(|fault| fault.is_first) && exchange.status() >= Some(500);
        let is_first = self.turns.answered(
            op,
            took,
            exchange.succeeded() && case.is_meant_to_work(),
            has_found,
        );
        if let Some(probe) = case
            .mutation
            .as_ref()
            .filter(|_| case.intent == Intent::Pushing && ticket.script.is_none())
        {
            self.chances.hear(probe, has_found);
        }
        self.account(&ticket, exchange.status(), now);

        for fault in faults.iter().filter(|fault| fault.is_first) {
            let is_error = fault.cause.kind.severity == Severity::Error;
            // Accepted invalid data is common, and its steps work untried.
            let is_urgent = is_error && !exchange.succeeded();
            let queue = if is_urgent { &mut self.confirmations } else { &mut self.inquiries };
            queue.push_back(Quest::Confirm(fault.clone(), exchange.clone()));
        }
        if exchange.status().is_none() && ticket.purpose != Purpose::Inquiry {
            self.inquiries.push_back(Quest::NoReply(exchange.clone()));
        }
        if is_first {
            self.inquiries.push_front(Quest::Trials(exchange.clone()));
        }
        let is_odd_write = exchange.succeeded()
            && case.mutation.is_some()
            && ticket.script.is_none()
            && matches!(self.graph.profile(op).role, Role::Adds | Role::Changes);
        if is_odd_write
            && self.urgent.is_empty()
            && self.run.settings.reach.probe
            && self.rng.f32() < 0.25 * (200.0 / self.turns.requests_of(op).max(200) as f32)
        {
            self.urgent.push_back(Quest::AfterOddWrite(exchange.clone()));
        }
        self.confirmations.truncate(MOST_INQUIRIES_WAITING);
        self.inquiries.truncate(MOST_INQUIRIES_WAITING);
        Some(ticket)
    }

    /// Moves the limit and the waits.
    fn adapt(&mut self, exchange: &Exchange, now: Duration) {
        let (op, outcome, took) =
            (exchange.op(), &exchange.interaction.outcome, exchange.interaction.elapsed);
        if let Outcome::Failed { connected, timed_out_waiting_for, .. } = outcome {
            self.limiter.failed(op, *connected);
            self.flight.took(op, timed_out_waiting_for.is_none().then_some(took));
            return;
        }
        self.limiter.answered(op, exchange.succeeded(), took);
        self.flight.took(op, Some(took));
        let settings = &self.run.settings.schedule;
        if settings.wait_when_told_to && self.phase != Phase::Closed {
            let told = Told::by(outcome, || {
                std::time::UNIX_EPOCH + self.run.clock.moment(now).as_duration().unsigned_abs()
            });
            let sent = exchange
                .interaction
                .sent_at
                .duration_since(self.run.clock.started_at)
                .unsigned_abs();
            if self.waiting.hear(op, told, sent, now, settings) {
                self.limiter.restart();
            }
        }
    }

    /// Takes a request's cost from its share, and lets in what comes late in a run.
    fn account(&mut self, ticket: &Ticket, status: Option<u16>, now: Duration) {
        let progress = self.progress(now);
        if self.sent.is_multiple_of(8) || ticket.purpose == Purpose::Pursuit {
            let most = if progress < 0.4 {
                1.0
            } else if progress < 0.6 {
                0.3
            } else {
                0.1
            };
            self.pursuit_share = self.turns.pursuit_share().min(most);
        }
        let cost = self.turns.cost(ticket.op);
        let inquiry_share = INQUIRY_SHARE * (1.1 - self.pursuit_share).min(1.0);
        self.pursuit.count(cost, self.pursuit_share, ticket.purpose == Purpose::Pursuit);
        self.inquiry.count(cost, inquiry_share, ticket.purpose == Purpose::Inquiry);
        if let Some((_, Some(pursued))) = ticket.script.and_then(|script| self.scripts.get(&script))
        {
            // No other values will change these answers.
            let is_hopeless = matches!(status, None | Some(401 | 403 | 405 | 501));
            self.turns.spend_on(
                *pursued,
                if is_hopeless {
                    8.0 * cost
                } else if *pursued == ticket.op {
                    cost
                } else {
                    0.3 * cost
                },
            );
        }
        if progress >= self.run.settings.reach.harsh_values_after && self.chances.allow_harsh() {
            self.turns.start_over();
        }
        if self.run.destructive && progress >= RECKLESS_AFTER && !self.is_reckless {
            self.turn_reckless();
        }
    }

    fn turn_reckless(&mut self) {
        self.is_reckless = true;
        let api = &self.run.api;
        let mut last: Vec<_> = api
            .operations
            .iter()
            .filter(|op| self.run.standings[op.id.0] == Standing::Last)
            .collect();
        // What ends the run's access goes last of all.
        last.sort_by_key(|op| Hazard::of(api, op) != Some(Hazard::RemovesUnnamed));
        last.iter().for_each(|op| self.turns.add(op.id));
    }

    fn count_blank(&mut self, now: Duration) {
        self.blanks += 1;
        if self.blanks >= BLANKS_BEFORE_RESTING {
            (self.blanks, self.resting_until) = (BLANKS_BEFORE_RESTING * 9 / 10, now + REST);
        }
    }

    fn quota(&self) -> Option<usize> {
        let schedule = &self.run.settings.schedule;
        schedule.stop_after_requests.then_some(schedule.requests_before_stopping)
    }

    /// From 0 to 1. A run that ends at a count goes by it alone, so that it can be repeated.
    fn progress(&self, now: Duration) -> f64 {
        match self.quota() {
            Some(quota) => self.sent as f64 / quota as f64,
            None => now.div_duration_f64(self.run.budget.unwrap_or(NOMINAL_BUDGET)),
        }
    }

    /// Fills in what the schedule knows. Waits and idleness count until sending ended.
    pub fn describe(&mut self, course: &mut Course, sending_ended: Duration, now: Duration) {
        let [otherwise, told, rate] = self.flight.idle(now);
        (course.idle, course.idle_told_to_wait, course.idle_keeping_to_the_rate) =
            (otherwise + told + rate, told, rate);
        (course.whole_api_waits, course.operation_waits) = self.waiting.tally(sending_ended);
        (course.elapsed, course.peak_concurrency) = (now, self.flight.peak);
        course.concurrency_limit = self.run.settings.engine.max_concurrency;
    }
}
