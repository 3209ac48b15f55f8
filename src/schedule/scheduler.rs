//! Choosing the next step, job or ordinary turn, and taking in how each ended.

use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;

use super::budget::Budget;
use super::budget::tuning::*;
use super::holds::Holds;
use super::jobs::JobQueue;
use super::load::{Admission, Idle, LoadControl};
use super::rereads::RereadSchedule;
use super::scripts::{RunningScript, RunningScripts};
use super::tripwire::TripwireSchedule;
use super::{Health, InFlightRequest, Job, JobRule, Occasion, Queue, RunStatistics, Share};
use crate::checks::{Fault, Sighting};
use crate::dependencies::Graph;
use crate::document::OpId;
use crate::exchange::time::Clock;
use crate::exchange::{
    Conditions, Exchange, Hold, Id, MissingDependency, ScriptId, Step, StepContent, Task,
};
use crate::safety::{Effect, Eligibility};
use crate::settings::Settings;
use crate::steering::StrategyKind;
use crate::steering::workflows::Workflows;

/// What the user has allowed a run.
pub struct Terms {
    pub settings: Arc<Settings>,
    pub clock: Clock,
    /// `None` runs until a signal.
    pub budget: Option<Duration>,
    pub destructive: bool,
    /// A lost token can be replaced.
    pub can_sign_in: bool,
    /// What the limit on open files leaves.
    pub most_connections: usize,
}

#[derive(Debug)]
pub struct Grant {
    pub id: Id,
    pub op: OpId,
    pub task: Task,
    pub script: Option<ScriptId>,
    pub in_first_pass: bool,
    pub is_destructive: bool,
    pub conditions: Conditions,
    /// It is the last step that its script has waiting.
    pub is_last_of_batch: bool,
}

#[derive(Debug)]
pub enum Decision {
    Grant(Grant),
    Start(ScriptId, Job),
    /// The operation hangs, or has been told to wait for longer than this script can.
    Skip(ScriptId, OpId),
    /// Until something happens, or until this time.
    Wait(Option<Duration>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RunPhase {
    /// Only the steps of the leading script leave: the first pass, or a replay.
    Opening,
    Testing,
    /// Near the end, nothing new starts while a bug waits to be confirmed.
    Confirming,
    Closed,
    /// What is deleted now must be proved to be the run's own, whatever leave there was before.
    CleaningUp,
}

pub struct Scheduler {
    pub phase: RunPhase,
    pub health: Health,
    pub tripwire: TripwireSchedule,
    pub load: LoadControl,
    pub budget: Budget,
    pub scripts: RunningScripts,
    pub rereads: RereadSchedule,
    jobs: JobQueue,
    logic_cut_off: Vec<OpId>,
    graph: Arc<Graph>,
    terms: Terms,
    rng: Rng,
    last_id: u64,
}

impl Scheduler {
    pub fn new(
        graph: Arc<Graph>,
        terms: Terms,
        rules: Vec<JobRule>,
        health: Health,
        rng: Rng,
    ) -> Self {
        let (operations, settings) = (graph.models.len(), &terms.settings);
        Self {
            phase: RunPhase::Opening,
            tripwire: TripwireSchedule::new(
                &graph.policy,
                operations,
                settings.engine.limit_the_rate,
            ),
            load: LoadControl::new(operations, &terms),
            budget: Budget::new(graph.clone(), &terms),
            scripts: RunningScripts::default(),
            jobs: JobQueue::new(rules, graph.clone()),
            rereads: RereadSchedule::new(operations, !graph.steering.rules.is_empty()),
            logic_cut_off: Vec::new(),
            last_id: 0,
            health,
            graph,
            terms,
            rng,
        }
    }

    pub fn next(&mut self, now: Duration) -> Decision {
        if self.phase == RunPhase::Closed || self.budget.is_promised(self.load.in_flight.count()) {
            return Decision::Wait(None);
        }
        let is_race = |(_, step): &(_, Step)| matches!(step.content, StepContent::Together(..));
        let is_race = self.scripts.steps.front().is_some_and(is_race);
        if let Admission::Wait(until) = self.load.admission(self.scripts.thinking, is_race, now) {
            return Decision::Wait(until);
        }
        let decision = self.tripwire.next_check().and_then(|due| self.start_now(due, now));
        decision.or_else(|| self.next_step(now)).or_else(|| self.next_turn(now)).unwrap_or_else(
            || {
                let told = self.load.waiting.first_end(now);
                let reason = if told.is_some() { Idle::ToldToWait } else { Idle::Otherwise };
                self.load.in_flight.idle_because(reason, now);
                Decision::Wait(told.into_iter().chain(self.scripts.next_ready(now)).min())
            },
        )
    }

    /// Starts the one job that an occasion calls for.
    pub fn begin(&mut self, occasion: Occasion, now: Duration) -> Option<(ScriptId, Job)> {
        self.jobs.job_for(occasion).map(|job| self.begin_job(job, now))
    }

    pub fn end(&mut self, script: ScriptId, has_sent: bool, now: Duration) {
        self.scripts.hold(script, None);
        match self.scripts.all.remove(&script) {
            Some(RunningScript { share: Share::Tripwire, .. }) => {
                self.tripwire.end_check(self.budget.progress(now))
            }
            Some(RunningScript { share: Share::Reach, op: Some(op), .. }) => {
                self.budget.end_reach(op, has_sent)
            }
            _ => {}
        }
        if !has_sent {
            self.load.count_blank(now);
        }
    }

    /// A turn on which nothing left.
    pub fn unsent(
        &mut self,
        id: Id,
        missing: Option<MissingDependency>,
        now: Duration,
    ) -> Option<InFlightRequest> {
        let request = self.load.unsent(id, now)?;
        self.tripwire.finish(id, None);
        if request.script.is_none() {
            self.budget.turns.sent_nothing(request.op);
            if let Some(MissingDependency::Resource(op) | MissingDependency::Room(Some(op))) =
                missing
                && self.budget.turns.is_reached(op)
                && self.jobs.waiting_in(Queue::Urgent).len() < MOST_SUPPLIES_WAITING
            {
                self.jobs.offer(Occasion::MissingResource(op));
            }
        }
        Some(request)
    }

    pub fn answered(
        &mut self,
        exchange: &Arc<Exchange>,
        faults: &[Fault],
        now: Duration,
    ) -> Option<InFlightRequest> {
        let request = self.load.answered(exchange, faults, self.phase != RunPhase::Closed, now)?;
        self.tripwire.finish(exchange.id(), Some(exchange));
        let ready_at = self.ready_at(exchange, now);
        let script = request.script.and_then(|script| self.scripts.all.get_mut(&script));
        let reaches = script.and_then(|script| {
            script.ready_at = script.ready_at.max(ready_at);
            script.reaches()
        });
        let usual = self.load.latencies.usual(request.op);
        let is_first = self.budget.answered(&request, reaches, exchange, faults, usual, now);
        if self.budget.progress(now) >= LAST_PART_FROM {
            self.begin_last_part();
        }
        self.offer_outcome(exchange, &request, is_first);
        Some(request)
    }

    pub fn offer_workflows(&mut self, workflows: &Arc<Workflows>) {
        for &at in &workflows.started {
            self.jobs.offer(Occasion::Workflow(workflows.clone(), at));
        }
    }

    pub fn offer_fault(&mut self, sighting: Arc<Sighting>) {
        self.jobs.offer(Occasion::Fault(sighting, self.health.plainest_read()));
    }

    /// Lets in the operations that were kept for the end.
    pub fn begin_last_part(&mut self) {
        self.budget.begin_last_part();
        self.tripwire.is_on &= !self.terms.destructive;
    }

    /// Whether the user's leave now covers what may end the run's access.
    pub fn may_lose_access(&self) -> bool {
        self.budget.is_in_last_part
            && (self.terms.destructive || self.graph.eligibility.contains(&Eligibility::Last))
    }

    pub fn stop_operation(&mut self, op: OpId) {
        self.tripwire.stop(op);
        self.budget.turns.withdraw(op);
    }

    /// Drops all that has not left yet.
    pub fn close(&mut self) {
        (self.phase, self.tripwire.is_on) = (RunPhase::Closed, false);
        self.scripts.steps.clear();
        let logic = self.scripts.all.drain().filter(|(_, it)| it.share == Share::Logic);
        self.logic_cut_off.extend(logic.filter_map(|(_, it)| it.op));
        self.scripts.holds.clear();
    }

    /// Fills in what the schedule knows. Waits and idleness count until sending ended.
    pub fn describe(&mut self, all: &mut RunStatistics, sending_ended: Duration, now: Duration) {
        let [otherwise, told, rate] = self.load.in_flight.idle(now);
        (all.idle, all.idle_told_to_wait, all.idle_keeping_to_the_rate) =
            (otherwise + told + rate, told, rate);
        (all.whole_api_waits, all.operation_waits) = self.load.waiting.tally(sending_ended);
        (all.elapsed, all.peak_concurrency) = (now, self.load.in_flight.peak);
        let waiting = self.jobs.waiting_in(Queue::Logic).filter_map(|job| job.occasion.op());
        all.logic_left = waiting.chain(self.logic_cut_off.iter().copied()).collect();
        all.concurrency_limit = self.load.most_in_flight;
    }

    fn next_step(&mut self, now: Duration) -> Option<Decision> {
        let Self { scripts, load, tripwire, graph, .. } = self;
        let is_hopeless = |(script, step): &(ScriptId, Step)| {
            // Without one of its steps, a confirmation would take a pause of the API for a cure.
            let is_needed = load.latencies.is_prompt(step.op)
                && scripts.all.get(script).is_some_and(|it| it.share.confirms());
            load.free_at(step.op) > now + LONGEST_PARKED
                || load.in_flight.is_stalled(step.op) && !is_needed
        };
        if matches!(self.phase, RunPhase::Testing | RunPhase::Confirming)
            && let Some(at) = scripts.steps.iter().position(is_hopeless)
        {
            return scripts.steps.remove(at).map(|(script, step)| Decision::Skip(script, step.op));
        }
        let holds = Holds::new(graph, &load.in_flight, &scripts.holds);
        let at = scripts.first_step(now, |script, share, step| {
            load.free_at(step.op) <= now
                && holds.let_a_step_go(script, share, step.op)
                && (share == Share::Tripwire || tripwire.may_go(step.op, &load.in_flight))
        })?;
        if scripts.steps[at].1.alone && load.in_flight.moving() > 0 {
            return Some(Decision::Wait(None));
        }
        let (script, mut step) = scripts.steps.remove(at)?;
        if let StepContent::Probe(_, chances) = &mut step.content {
            chances.clone_from(&self.budget.chances.published);
        }
        Some(self.grant(step.op, Task::Step(Box::new(step)), Some(script), now))
    }

    /// A job, or else an ordinary turn.
    fn next_turn(&mut self, now: Duration) -> Option<Decision> {
        let is_open = matches!(self.phase, RunPhase::Testing | RunPhase::Confirming);
        let is_held =
            Holds::new(&self.graph, &self.load.in_flight, &self.scripts.holds).is_everything_held();
        (is_open && !self.tripwire.is_hushed && !is_held).then_some(())?;
        // One that waits for a reply which may never come must not hold up the rest.
        let stalled = self.load.in_flight.all().filter(|it| it.is_stalled);
        let hanging = stalled.filter(|it| it.share == Share::Confirmation).count();
        let is_quiet_part = self.budget.progress(now) >= QUIET_PART_FROM && !self.may_lose_access();
        let is_confirming = is_quiet_part && self.scripts.count(Share::Confirmation) > hanging;
        let has_next = is_quiet_part && self.jobs.waiting_in(Queue::Confirmations).len() > 0;
        self.phase =
            if is_confirming || has_next { RunPhase::Confirming } else { RunPhase::Testing };
        if self.phase == RunPhase::Confirming {
            let job = (!is_confirming).then(|| self.jobs.next_in(Queue::Confirmations))??;
            let (script, job) = self.begin_job(job, now);
            return Some(Decision::Start(script, job));
        }
        let Settings { schedule, engine, .. } = &*self.terms.settings;
        let room = (schedule.work_ahead_factor * engine.max_concurrency).max(LEAST_SCRIPTS);
        let has_room = self.scripts.all.len() < room;
        if has_room && let Some(job) = self.next_job(now) {
            let (script, job) = self.begin_job(job, now);
            return Some(Decision::Start(script, job));
        }
        // Reach comes first: a slot that it cannot use would only slow it down.
        if self.budget.reach_share >= REACH_EXCLUDES_FROM
            && self.load.in_flight.moving() + self.scripts.thinking >= 2
            && self.scripts.count(Share::Reach) >= 2
        {
            return None;
        }
        let Self { load, tripwire, graph, scripts, .. } = self;
        let op = self.budget.turns.next(|op| {
            load.takes_turn(op, now)
                && tripwire.may_go(op, &load.in_flight)
                && Holds::new(graph, &load.in_flight, &scripts.holds).let_a_turn_go(op)
        })?;
        let (mut lot, strategies) = (self.rng.u8(..100), &self.graph.steering.strategies);
        let strategy = strategies
            .iter()
            .position(|one| lot.checked_sub(one.share).map(|left| lot = left).is_none())?;
        let is_write =
            self.graph.model(op).effect != Effect::Reads && self.budget.turns.is_reached(op);
        if strategies[strategy].kind == StrategyKind::Sequences && is_write && has_room {
            return self.start_now(Occasion::SequenceTurn(op), now);
        }
        Some(self.grant(
            op,
            Task::Strategy(strategy, self.budget.chances.published.clone()),
            None,
            now,
        ))
    }

    fn next_job(&mut self, now: Duration) -> Option<Job> {
        let Self { jobs, budget, scripts, load, .. } = self;
        // A script's cost shows only later, so few may begin on one balance.
        let has_room = |share| match share {
            Share::Logic => {
                scripts.count_busy(share) <= load.limit() / SLOTS_FOR_ONE_MORE_LOGIC_CHECK
            }
            _ => scripts.count_busy(share) <= load.limit() / SLOTS_FOR_ONE_MORE_CHECK,
        };
        // Where many requests may be out, a script's share is the one slot that it takes.
        let has_a_slot = scripts.count_busy(Share::Logic) < budget.logic_slots(load.limit());
        let queues = [
            (Queue::Confirmations, budget.confirmations.is_open(), Share::Confirmation),
            (Queue::Logic, budget.logic.is_open() || has_a_slot, Share::Logic),
            (Queue::Checks, budget.checks.is_open(), Share::Checks),
            (Queue::Later, budget.checks.is_open(), Share::FurtherConfirmation),
        ];
        let open = queues.into_iter().find(|(queue, is_open, share)| {
            jobs.waiting_in(*queue).len() > 0 && *is_open && has_room(*share)
        });
        let open = open.map(|(queue, ..)| queue);
        jobs.next_in(Queue::Urgent)
            .or_else(|| jobs.next_in(open?))
            .or_else(|| jobs.job_for(budget.next_to_reach(|op| load.is_open(op, now))?))
    }

    fn start_now(&mut self, occasion: Occasion, now: Duration) -> Option<Decision> {
        self.begin(occasion, now).map(|(script, job)| Decision::Start(script, job))
    }

    fn begin_job(&mut self, job: Job, now: Duration) -> (ScriptId, Job) {
        let JobRule { name, share, .. } = self.jobs.rules[job.kind];
        let op = job.occasion.op();
        let ready_at = job.occasion.exchange().map_or(now, |exchange| self.ready_at(exchange, now));
        self.last_id += 1;
        tracing::trace!(name, script = self.last_id, "job begins");
        self.scripts.all.insert(
            ScriptId(self.last_id),
            RunningScript { share, op, ready_at, is_pausing: false },
        );
        (ScriptId(self.last_id), job)
    }

    /// When what an exchange created may be used, by the user's `delayAfterCreating`.
    fn ready_at(&self, exchange: &Exchange, now: Duration) -> Duration {
        let ready_at = self.graph.steering.ready_at(exchange);
        ready_at.map_or(now, |ready_at| self.terms.clock.since_start(ready_at))
    }

    fn grant(&mut self, op: OpId, task: Task, script: Option<ScriptId>, now: Duration) -> Decision {
        self.last_id += 1;
        let id = Id(self.last_id);
        let share =
            script.and_then(|it| self.scripts.all.get(&it)).map_or(Share::Plan, |it| it.share);
        let is_alone = matches!(&task, Task::Step(step) if step.alone);
        let has_company = self.load.has_company(now);
        let conditions = Conditions { has_company, is_retry: share.confirms() };
        self.load.start(
            id,
            InFlightRequest {
                op,
                script,
                share,
                granted: now,
                is_alone,
                is_exclusive: self.phase == RunPhase::Confirming
                    || self.scripts.holds.iter().any(|(_, hold)| *hold == Hold::Everything),
                is_open_ended: self.graph.model(op).is_open_ended,
                has_company,
                is_slow: false,
                is_stalled: false,
            },
        );
        tracing::trace!(?share, script = script.map(|it| it.0), operation = op.0, "turn");
        self.tripwire.start(id, op);
        let in_first_pass = share == Share::FirstPass;
        let is_last_of_batch =
            in_first_pass && self.scripts.steps.iter().all(|(other, _)| Some(*other) != script);
        let is_destructive = self.terms.destructive
            && self.budget.is_in_last_part
            && self.phase != RunPhase::CleaningUp;
        Decision::Grant(Grant {
            id,
            op,
            task,
            script,
            in_first_pass,
            is_destructive,
            conditions,
            is_last_of_batch,
        })
    }

    fn kept(&self, exchange: &Arc<Exchange>) -> Arc<Exchange> {
        exchange.lightened(self.terms.settings.report.most_body_bytes_kept)
    }

    /// `is_first` is for its operation's first 2xx.
    fn offer_outcome(
        &mut self,
        exchange: &Arc<Exchange>,
        request: &InFlightRequest,
        is_first: bool,
    ) {
        let op = request.op;
        let is_alike =
            |job: &Job| matches!(&job.occasion, Occasion::NoReply(it, _) if it.op() == op);
        if exchange.status().is_none()
            && request.share != Share::Checks
            && !exchange.conditions.is_retry
            && !self.jobs.waiting_in(Queue::Checks).any(is_alike)
        {
            self.jobs.offer(Occasion::NoReply(exchange.clone(), self.health.plainest_read()));
        }
        if is_first {
            self.jobs.offer(Occasion::FirstSuccess(self.kept(exchange)));
        }
        if self.graph.model(op).effect != Effect::Reads && self.rereads.is_due(exchange) {
            self.jobs.offer(Occasion::Changed(self.kept(exchange)));
        }
        let thinning = WRITES_BEFORE_THINNING
            / (self.budget.turns.requests_of(op) as f32).max(WRITES_BEFORE_THINNING);
        if exchange.succeeded()
            && exchange.case().mutation.is_some()
            && request.script.is_none()
            && matches!(self.graph.model(op).effect, Effect::Creates | Effect::Changes)
            && self.jobs.waiting_in(Queue::Urgent).len() == 0
            && self.terms.settings.reach.probe
            && self.rng.f32() < FOLLOWS_A_MUTATION * thinning
        {
            self.jobs.offer(Occasion::MutationAccepted(exchange.clone()));
        }
    }
}
