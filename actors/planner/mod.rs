//! The Planner: owns the clock, the budget and the credits, and makes every supervisor decision.

mod closing;
mod lessons;
mod supervising;

use std::sync::Arc;
use std::time::Duration;

use actix::{Actor, ActorFutureExt, Addr, AsyncContext, Context, Handler, Recipient, WrapFuture};
use fastrand::Rng;
use rustc_hash::FxHashSet;
use tokio::sync::oneshot;

use self::closing::Closing;
use super::addresses::Addresses;
use super::messages::{
    Answered, Credit, Ending, Event, Notice, Progress, Release, ScriptCommand, ScriptReply,
    ScriptRequest, Settled, SignIn, SignedIn, Turn, guarded,
};
use super::worker::Worker;
use crate::auth::takes_credentials;
use crate::dependencies::Graph;
use crate::document::OpId;
use crate::exchange::{MissingDependency, ScriptId};
use crate::jobs::JOBS;
use crate::report::safety;
use crate::requests::RefusedRequests;
use crate::run::Run;
use crate::schedule::{
    Decision, FirstPass, FirstPassWatch, Grant, Health, Occasion, RunPhase, RunStatistics,
    Scheduler, Stop, Terms,
};
use crate::sequences::{Answer, StepResult};
use crate::transport;

const TICK: Duration = Duration::from_secs(1);
/// How soon an overdue request is noticed.
const LOAD_TICK: Duration = Duration::from_millis(100);
const MOST_FAILURES_KEPT: usize = 20;

pub struct Planner {
    run: Arc<Run>,
    graph: Arc<Graph>,
    actors: Addresses,
    workers: Vec<Option<Addr<Worker>>>,
    /// Its own addresses, known once it has started.
    settlements: Option<Recipient<Settled>>,
    scheduler: Scheduler,
    signed_in: SignedIn,
    first_pass_watch: FirstPassWatch,
    statistics: RunStatistics,
    /// The script that the run waits for: the first pass, a replay or the clean-up.
    leading: Option<ScriptId>,
    /// Exchanges that the Recorder is not done with.
    unrecorded: usize,
    alarm: Option<Duration>,
    /// Of the rules and the workflows.
    lesson_names: FxHashSet<String>,
    /// What was said of a plugin that is slow.
    slow_plugin: Option<String>,
    closing: Closing,
    done: Option<oneshot::Sender<(RunStatistics, u8)>>,
}

impl Planner {
    pub fn new(
        run: Arc<Run>,
        graph: Arc<Graph>,
        rng: Rng,
        actors: Addresses,
        is_clean_up: bool,
        done: oneshot::Sender<(RunStatistics, u8)>,
    ) -> Self {
        let Run { settings, clock, budget, destructive, .. } = Run::clone(&run);
        let terms = Terms {
            settings,
            clock,
            budget,
            destructive,
            most_connections: transport::most_connections(),
            can_sign_in: run.credentials.can_sign_in(),
        };
        let rules = JOBS.iter().map(|kind| kind.rule).collect();
        let health =
            Health::new(&graph, run.api.operations.iter().map(takes_credentials).collect());
        Self {
            workers: vec![None; graph.models.len()],
            settlements: None,
            scheduler: Scheduler::new(graph.clone(), terms, rules, health, rng),
            signed_in: SignedIn(run.credentials.clone()),
            first_pass_watch: FirstPassWatch::new(
                run.api.operations.iter().any(|it| run.policy.of(it.id).signs_in),
            ),
            statistics: RunStatistics::default(),
            leading: None,
            unrecorded: 0,
            alarm: None,
            lesson_names: FxHashSet::default(),
            slow_plugin: None,
            closing: Closing::new(is_clean_up),
            done: Some(done),
            run,
            graph,
            actors,
        }
    }

    fn now(&self) -> Duration {
        self.run.clock.started.elapsed()
    }

    /// Does something, then hands out all the turns that it makes room for.
    fn act(
        &mut self,
        context: &mut Context<Self>,
        work: impl FnOnce(&mut Self, &mut Context<Self>, Duration),
    ) {
        let now = self.now();
        let acted = guarded(&context.address().recipient(), "Planner", || {
            work(self, context, now);
            self.hand_out(context, now);
        });
        if acted.is_none() {
            closing::stop(self, Stop::Broken, context, now);
        }
        closing::close_if_quiet(self, context);
    }

    fn after(
        &self,
        wait: Duration,
        context: &mut Context<Self>,
        work: impl FnOnce(&mut Self, &mut Context<Self>, Duration) + 'static,
    ) {
        context.run_later(wait, |planner, context| planner.act(context, work));
    }

    fn open(&mut self, context: &mut Context<Self>, now: Duration) {
        if self.statistics.stop.is_some() {
            return;
        }
        if self.closing.is_command || self.run.focus.is_some() && self.run.testable() == 0 {
            return closing::stop(self, Stop::Spent, context, now);
        }
        let has_first_pass =
            self.run.settings.schedule.opening_lap && self.run.steering.valid_sources().is_some();
        if self.actors.finish.is_none() {
            self.scheduler.begin_last_part();
            self.lead(Occasion::Command, now);
        } else if has_first_pass
            || self.graph.sent_to().any(|(op, _)| !self.run.policy.of(op).only_reads())
        {
            let first_pass = FirstPass { started: now, finished: now, cut_short: true };
            self.statistics.first_pass = has_first_pass.then_some(first_pass);
            self.lead(Occasion::Start { has_first_pass }, now);
        } else {
            self.scheduler.phase = RunPhase::Testing;
        }
    }

    fn lead(&mut self, occasion: Occasion, now: Duration) {
        if let Some((script, job)) = self.scheduler.begin(occasion, now) {
            self.leading = Some(script);
            self.command(ScriptCommand::Start(script, job));
        }
    }

    fn command(&mut self, command: ScriptCommand) {
        self.scheduler.scripts.thinking += 1;
        self.actors.scripts.do_send(command);
    }

    fn hand_out(&mut self, context: &mut Context<Self>, now: Duration) {
        let is_spent = self.run.budget.is_some_and(|budget| now >= budget)
            || self.scheduler.budget.has_sent_enough();
        if is_spent && self.statistics.stop.is_none() {
            return closing::stop(self, Stop::Spent, context, now);
        }
        while !self.scheduler.health.is_suspicious()
            && self.unrecorded < self.run.settings.schedule.announcements_allowed_to_pile_up.max(1)
        {
            match self.scheduler.next(now) {
                Decision::Grant(grant) => self.grant(grant, context),
                Decision::Start(script, job) => self.command(ScriptCommand::Start(script, job)),
                Decision::Skip(script, op) => {
                    self.command(ScriptCommand::StepEnded(script, op, StepResult::Nothing))
                }
                Decision::Wait(Some(until)) if self.alarm.is_none_or(|alarm| until < alarm) => {
                    self.alarm = Some(until);
                    return self.after(until - now, context, |planner, _, _| planner.alarm = None);
                }
                Decision::Wait(_) => return,
            }
        }
    }

    fn grant(&mut self, grant: Grant, context: &mut Context<Self>) {
        let settlements = self.settlements.get_or_insert_with(|| context.address().recipient());
        let credit = Credit::new(grant.id, settlements.clone());
        let all_sent = grant.script.filter(|_| grant.is_last_of_batch);
        self.worker(grant.op, context).do_send(Turn(credit, grant));
        if let Some(script) = all_sent {
            self.command(ScriptCommand::AllSent(script));
        }
    }

    /// It is started when it is first needed.
    fn worker(&mut self, op: OpId, context: &Context<Self>) -> &Addr<Worker> {
        self.workers[op.0].get_or_insert_with(|| {
            let planner = context.address().recipient();
            let worker = Worker::new(&self.run, &self.graph, op, &self.actors, planner).start();
            worker.do_send(self.signed_in.clone());
            worker
        })
    }

    fn settle(
        &mut self,
        Settled { id, ending, prospect, averted }: Settled,
        context: &mut Context<Self>,
        now: Duration,
    ) {
        let (request, result) = match ending {
            Ending::Exchanged { exchange, faults, sightings } => {
                let Some(request) = self.scheduler.answered(&exchange, &faults, now) else {
                    return;
                };
                sightings.into_iter().for_each(|sighting| self.scheduler.offer_fault(sighting));
                self.unrecorded += usize::from(self.actors.recorder.is_some());
                let teaches = request.script.is_some()
                    || RefusedRequests::is_final(&exchange)
                    || exchange.succeeded() && exchange.case().is_meant_to_work();
                if let Some(worker) = self.workers[request.op.0].as_ref().filter(|_| teaches) {
                    worker.do_send(Answered(exchange.clone()));
                }
                supervising::supervise(self, &exchange, &request, context);
                (request, StepResult::Answer(Answer { exchange, faults }))
            }
            unsent => {
                let missing =
                    if let Ending::Missed(missing) = unsent { Some(missing) } else { None };
                let Some(request) = self.scheduler.unsent(id, missing, now) else { return };
                self.statistics.not_built += u64::from(matches!(unsent, Ending::NotBuilt));
                self.actors.memory.do_send(Release::Request(id));
                let result = match unsent {
                    Ending::Missed(MissingDependency::Resource(producer)) => {
                        StepResult::Missed(producer, id)
                    }
                    Ending::Vetoed(veto) => StepResult::Vetoed(veto),
                    _ => StepResult::Nothing,
                };
                (request, result)
            }
        };
        match (&result, averted) {
            (StepResult::Vetoed(veto), _) => {
                self.statistics.veto_count(request.op, *veto).stopped += 1
            }
            (StepResult::Answer(_), Some(veto)) => {
                self.statistics.veto_count(request.op, veto).averted += 1
            }
            _ => {}
        }
        prospect.inspect(|&prospect| self.scheduler.budget.turns.expect(request.op, prospect));
        self.end_step(request.script, request.op, result);
        supervising::judge_first_pass(self, context, now);
    }

    fn end_step(&mut self, script: Option<ScriptId>, op: OpId, result: StepResult) {
        if let Some(script) =
            script.filter(|&script| self.scheduler.scripts.all.contains_key(&script))
        {
            self.command(ScriptCommand::StepEnded(script, op, result));
        }
    }

    fn follow(
        &mut self,
        ScriptReply { script, request, was_asked }: ScriptReply,
        context: &mut Context<Self>,
        now: Duration,
    ) {
        self.scheduler.scripts.thinking -= usize::from(was_asked);
        match request {
            ScriptRequest::Admit(steps) => self.scheduler.scripts.admit(script, steps),
            ScriptRequest::Pause => self.scheduler.scripts.pause(script, true),
            ScriptRequest::Nothing => {}
            ScriptRequest::End { has_sent } => {
                self.scheduler.end(script, has_sent, now);
                if self.leading.take_if(|leading| *leading == script).is_none() {
                    return;
                }
                match &mut self.statistics.first_pass {
                    Some(first_pass) if self.statistics.stop.is_none() => {
                        (first_pass.finished, first_pass.cut_short) = (now, false);
                        self.scheduler.phase = RunPhase::Testing;
                        supervising::judge_first_pass(self, context, now);
                    }
                    None if self.statistics.stop.is_none() && self.actors.finish.is_some() => {
                        self.scheduler.phase = RunPhase::Testing
                    }
                    _ => closing::stop(self, Stop::Spent, context, now),
                }
            }
        }
    }

    fn observe(&mut self, event: Event, context: &mut Context<Self>, now: Duration) {
        match event {
            Event::SupportRequestSent => self.statistics.support_requests += 1,
            Event::Recorded(count) => self.unrecorded = self.unrecorded.saturating_sub(count),
            Event::Blocked(op, producer) => {
                self.statistics.blocked_by.retain(|(blocked, _)| *blocked != op);
                self.statistics.blocked_by.push((op, producer));
            }
            Event::Watching => {
                self.scheduler.tripwire.is_on = self.scheduler.phase != RunPhase::Closed
            }
            Event::Hush(is_hushed) => self.scheduler.tripwire.is_hushed = is_hushed,
            Event::Hold(script, hold) => self.scheduler.scripts.hold(script, hold),
            Event::Disturbed(disturbance) => {
                disturbance.operations.iter().for_each(|&op| self.scheduler.stop_operation(op));
                if self
                    .statistics
                    .disturbances
                    .pop_if(|last| last.movements == disturbance.movements)
                    .is_some()
                {
                    self.actors
                        .notices
                        .do_send(Notice(safety::disturbed(&self.run.api, &disturbance).summary));
                }
                self.statistics.disturbances.push(disturbance);
            }
            Event::Left(entry, reason) => self.closing.note_left(entry, reason),
            // A replay may well read a folder that it cannot write to.
            Event::LedgerLost(why) if self.actors.finish.is_none() && !self.closing.is_command => {
                self.actors.notices.do_send(Notice(why))
            }
            Event::Signal(number) => closing::stop(self, Stop::Signal(number), context, now),
            Event::CredentialLost(_) if self.scheduler.may_lose_access() => {
                closing::stop(self, Stop::Spent, context, now)
            }
            Event::CredentialLost(why) => {
                closing::stop(self, Stop::Unauthorized(why), context, now)
            }
            Event::Taught(lesson) => {
                if let Err(why) = lessons::pass_on(self, lesson, context) {
                    self.observe(Event::PluginFailed(why), context, now);
                }
            }
            Event::PluginSlow(words) => {
                self.actors.notices.do_send(Notice(self.slow_plugin.insert(words).clone()))
            }
            Event::PluginFailed(why) => {
                self.observe(Event::ToolFailed(why), context, now);
                closing::stop(self, Stop::Broken, context, now)
            }
            Event::ToolFailed(what) | Event::LedgerLost(what) => {
                let failures = &mut self.statistics.tool_failures;
                if failures.len() < MOST_FAILURES_KEPT && !failures.contains(&what) {
                    failures.push(what);
                }
            }
        }
    }

    fn snapshot(&mut self, now: Duration) -> RunStatistics {
        let mut statistics = self.statistics.clone();
        self.scheduler.describe(&mut statistics, self.closing.sending_ended.unwrap_or(now), now);
        let is_untried = statistics.stop == Some(Stop::Spent)
            && statistics.first_pass.as_ref().is_some_and(|it| it.cut_short);
        if let Some(words) = self.slow_plugin.as_ref().filter(|_| is_untried) {
            statistics.tool_failures.push(format!("{words}, and did not get to each operation"));
        }
        statistics
    }
}

impl Actor for Planner {
    type Context = Context<Self>;

    fn started(&mut self, context: &mut Context<Self>) {
        self.actors.memory.do_send(self.signed_in.clone());
        self.scheduler.offer_workflows(&self.run.steering.workflows);
        if let Some(budget) = self.run.budget {
            self.after(budget.saturating_sub(self.now()), context, |_, _, _| {});
        }
        context.run_interval(LOAD_TICK, |planner, context| {
            planner.act(context, |planner, _, now| planner.scheduler.load.tick(now));
        });
        context.run_interval(TICK, |planner, context| {
            planner.act(context, |planner, _, now| {
                let statistics = planner.snapshot(now);
                planner.actors.progress.do_send(Progress(statistics));
            });
        });
        if !self.actors.plugins.are_ready() {
            // Its failure is on its way here, and stops the run.
            return;
        }
        let signed_in = self.actors.sender.send(SignIn).into_actor(self);
        context.spawn(signed_in.map(|result, planner, context| {
            planner.act(context, |planner, context, now| match result {
                Ok(Ok(())) => planner.open(context, now),
                Ok(Err(refusal)) => {
                    closing::stop(planner, Stop::Unauthorized(refusal), context, now)
                }
                Err(_) => closing::stop(planner, Stop::Broken, context, now),
            });
        }));
    }
}

impl Handler<Settled> for Planner {
    type Result = ();
    fn handle(&mut self, settled: Settled, context: &mut Context<Self>) {
        self.act(context, |planner, context, now| planner.settle(settled, context, now));
    }
}

impl Handler<ScriptReply> for Planner {
    type Result = ();
    fn handle(&mut self, cued: ScriptReply, context: &mut Context<Self>) {
        self.act(context, |planner, context, now| planner.follow(cued, context, now));
    }
}

impl Handler<Event> for Planner {
    type Result = ();
    fn handle(&mut self, event: Event, context: &mut Context<Self>) {
        self.act(context, |planner, context, now| planner.observe(event, context, now));
    }
}

impl Handler<SignedIn> for Planner {
    type Result = ();
    fn handle(&mut self, signed_in: SignedIn, _: &mut Context<Self>) {
        self.actors.memory.do_send(signed_in.clone());
        self.actors.scripts.do_send(signed_in.clone());
        self.actors.sign_ins.do_send(signed_in.clone());
        self.workers.iter().flatten().for_each(|worker| worker.do_send(signed_in.clone()));
        self.signed_in = signed_in;
    }
}
