//! The Planner: owns the clock, the budget and the credits, and makes every supervisor decision.

mod closing;
mod supervising;

use std::sync::Arc;
use std::time::Duration;

use actix::{Actor, ActorFutureExt, Addr, AsyncContext, Context, Handler, Recipient, WrapFuture};
use fastrand::Rng;
use tokio::sync::oneshot;

use self::closing::Closing;
use super::cast::Cast;
use super::messages::{
    Answered, Credit, Cue, Cued, Ending, Event, Notice, Progress, Release, Settled, SignIn, Turn,
    Wish, guarded,
};
use super::worker::Worker;
use crate::document::{OpId, Operation};
use crate::knowledge::{Graph, Lack, ScriptId, opening_sources};
use crate::report::safety;
use crate::run::Run;
use crate::schedule::{Agenda, Course, Decision, Grant, Health, Lap, LapWatch, Phase, Quest, Stop};
use crate::scripts::{Answer, Heard};

const TICK: Duration = Duration::from_secs(1);
const MOST_FAILURES_KEPT: usize = 20;

pub struct Planner {
    run: Arc<Run>,
    graph: Arc<Graph>,
    cast: Cast,
    workers: Vec<Option<Addr<Worker>>>,
    /// Its own addresses, known once it has started.
    settlements: Option<Recipient<Settled>>,
    agenda: Agenda,
    health: Health,
    lap_watch: LapWatch,
    course: Course,
    /// The script that the run waits for: the lap, a replay or the clean-up.
    leading: Option<ScriptId>,
    /// Exchanges that the Recorder is not done with.
    unrecorded: usize,
    alarm: Option<Duration>,
    closing: Closing,
    done: Option<oneshot::Sender<(Course, u8)>>,
}

impl Planner {
    pub fn new(
        run: Arc<Run>,
        graph: Arc<Graph>,
        rng: Rng,
        cast: Cast,
        is_clean_up: bool,
        done: oneshot::Sender<(Course, u8)>,
    ) -> Self {
        Self {
            workers: vec![None; graph.profiles.len()],
            settlements: None,
            agenda: Agenda::new(run.clone(), graph.clone(), rng),
            health: Health::new(&run.api, &run.policy),
            lap_watch: LapWatch::default(),
            course: Course::default(),
            leading: None,
            unrecorded: 0,
            alarm: None,
            closing: Closing::new(is_clean_up),
            done: Some(done),
            run,
            graph,
            cast,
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
            self.stop(Stop::Broken, context, now);
        }
        self.close_if_quiet(context);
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
        if self.course.stop.is_some() {
            return;
        }
        let writes = |one: &Operation| {
            self.graph.profile(one.id).is_sent_to && !self.run.policy.of(one.id).only_reads()
        };
        if self.closing.is_whole_mission {
            return self.stop(Stop::Spent, context, now);
        } else if self.cast.finish.is_none() {
            self.agenda.begin_last_part();
            self.lead(Quest::Given);
        } else if self.run.settings.schedule.opening_lap && opening_sources(&self.run).is_some() {
            self.course.lap = Some(Lap { started: now, finished: now, cut_short: true });
            self.lead(Quest::Lap);
        } else if self.run.api.operations.iter().any(writes) {
            self.lead(Quest::Survey);
        } else {
            self.agenda.phase = Phase::Open;
        }
        self.hand_out(context, now);
    }

    fn lead(&mut self, quest: Quest) {
        let script = self.agenda.begin(&quest);
        self.leading = Some(script);
        self.cue(Cue::Start(script, quest));
    }

    fn cue(&mut self, cue: Cue) {
        self.agenda.cued += 1;
        self.cast.scripts.do_send(cue);
    }

    fn hand_out(&mut self, context: &mut Context<Self>, now: Duration) {
        let is_spent =
            self.run.budget.is_some_and(|budget| now >= budget) || self.agenda.has_sent_enough();
        if is_spent && self.course.stop.is_none() {
            return self.stop(Stop::Spent, context, now);
        }
        while !self.health.is_suspicious()
            && self.unrecorded < self.run.settings.schedule.announcements_allowed_to_pile_up.max(1)
        {
            match self.agenda.next(now) {
                Decision::Grant(grant) => self.grant(grant, context),
                Decision::Start(script, quest) => self.cue(Cue::Start(script, quest)),
                Decision::Skip(script, op) => self.cue(Cue::StepEnded(script, op, Heard::Nothing)),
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
        let worker = self.workers[grant.op.0].get_or_insert_with(|| {
            let (memory, sender) = (self.cast.memory.clone(), self.cast.sender.clone().recipient());
            Worker::new(
                &self.run,
                &self.graph,
                grant.op,
                memory,
                sender,
                context.address().recipient(),
            )
            .start()
        });
        worker.do_send(Turn(credit, grant));
        if let Some(script) = all_sent {
            self.cue(Cue::AllSent(script));
        }
    }

    fn settle(
        &mut self,
        Settled { id, ending, prospect, averted }: Settled,
        context: &mut Context<Self>,
        now: Duration,
    ) {
        let (ticket, heard) = match ending {
            Ending::Exchanged { exchange, faults } => {
                let Some(ticket) = self.agenda.answered(&exchange, &faults, now) else { return };
                self.unrecorded += usize::from(self.cast.recorder.is_some());
                let teaches = ticket.script.is_some()
                    || exchange.succeeded() && exchange.case().is_meant_to_work();
                if let Some(worker) = self.workers[ticket.op.0].as_ref().filter(|_| teaches) {
                    worker.do_send(Answered(exchange.clone()));
                }
                self.supervise(&exchange, &ticket, context);
                (ticket, Heard::Answer(Answer { exchange, faults }))
            }
            blank => {
                let lack = if let Ending::Lacked(lack) = blank { Some(lack) } else { None };
                let Some(ticket) = self.agenda.drew_blank(id, lack, now) else { return };
                self.course.not_built += u64::from(matches!(blank, Ending::NotBuilt));
                self.cast.memory.do_send(Release::Request(id));
                let heard = match blank {
                    Ending::Lacked(Lack::Thing(maker)) => Heard::Lacked(maker, id),
                    Ending::Vetoed(veto) => Heard::Vetoed(veto),
                    _ => Heard::Nothing,
                };
                (ticket, heard)
            }
        };
        match (&heard, averted) {
            (Heard::Vetoed(veto), _) => self.course.veto_count(ticket.op, *veto).stopped += 1,
            (Heard::Answer(_), Some(veto)) => self.course.veto_count(ticket.op, veto).averted += 1,
            _ => {}
        }
        prospect.inspect(|&prospect| self.agenda.expect(ticket.op, prospect));
        let has_worked = matches!(&heard, Heard::Answer(answer) if answer.exchange.succeeded());
        let (op, script) = (ticket.op, ticket.script);
        match self.run.steering.operations[op.0].delay_after_creating.filter(|_| has_worked) {
            Some(delay) => self.after(delay, context, move |planner, _, _| {
                planner.cast.memory.do_send(Release::Request(id));
                planner.end_step(script, op, heard);
            }),
            None => self.end_step(script, op, heard),
        }
        self.judge_lap(context, now);
    }

    fn end_step(&mut self, script: Option<ScriptId>, op: OpId, heard: Heard) {
        if let Some(script) = script.filter(|&script| self.agenda.is_under_way(script)) {
            self.cue(Cue::StepEnded(script, op, heard));
        }
    }

    fn follow(
        &mut self,
        Cued { script, wish, was_asked }: Cued,
        context: &mut Context<Self>,
        now: Duration,
    ) {
        self.agenda.cued -= usize::from(was_asked);
        match wish {
            Wish::Admit(steps) => self.agenda.admit(script, steps),
            Wish::Nothing => {}
            Wish::End { has_sent } => {
                self.agenda.end(script, has_sent, now);
                if self.leading.take_if(|leading| *leading == script).is_none() {
                    return;
                }
                match &mut self.course.lap {
                    Some(lap) if self.course.stop.is_none() => {
                        (lap.finished, lap.cut_short) = (now, false);
                        self.agenda.phase = Phase::Open;
                        self.judge_lap(context, now);
                    }
                    None if self.course.stop.is_none() && self.cast.finish.is_some() => {
                        self.agenda.phase = Phase::Open
                    }
                    _ => self.stop(Stop::Spent, context, now),
                }
            }
        }
    }

    fn hear(&mut self, event: Event, context: &mut Context<Self>, now: Duration) {
        match event {
            Event::SupportRequestSent => self.course.support_requests += 1,
            Event::Recorded(count) => self.unrecorded = self.unrecorded.saturating_sub(count),
            Event::Blocked(op, maker) => {
                self.course.blocked_by.retain(|(blocked, _)| *blocked != op);
                self.course.blocked_by.push((op, maker));
            }
            Event::Watching => self.agenda.watch.is_on = self.agenda.phase != Phase::Closed,
            Event::Hush(is_hushed) => self.agenda.watch.is_hushed = is_hushed,
            Event::Disturbed(disturbance) => {
                disturbance.operations.iter().for_each(|&op| self.agenda.stop_operation(op));
                if self
                    .course
                    .disturbances
                    .pop_if(|last| last.movements == disturbance.movements)
                    .is_some()
                {
                    self.cast
                        .notices
                        .do_send(Notice(safety::disturbed(&self.run.api, &disturbance).summary));
                }
                self.course.disturbances.push(disturbance);
            }
            Event::Left(entry, reason) => self.closing.note_left(entry, reason),
            // A replay may well read a folder that it cannot write to.
            Event::LedgerLost(why)
                if self.cast.finish.is_none() && !self.closing.is_whole_mission =>
            {
                self.cast.notices.do_send(Notice(why))
            }
            Event::Signal(number) => self.stop(Stop::Signal(number), context, now),
            Event::CredentialLost(_) if self.agenda.may_lose_access() => {
                self.stop(Stop::Spent, context, now)
            }
            Event::CredentialLost(why) => self.stop(Stop::Unauthorized(why), context, now),
            Event::ToolFailed(what) | Event::LedgerLost(what) => {
                let failures = &mut self.course.tool_failures;
                if failures.len() < MOST_FAILURES_KEPT && !failures.contains(&what) {
                    failures.push(what);
                }
            }
        }
    }

    fn snapshot(&mut self, now: Duration) -> Course {
        let mut course = self.course.clone();
        self.agenda.describe(&mut course, self.closing.sending_ended.unwrap_or(now), now);
        course
    }
}

impl Actor for Planner {
    type Context = Context<Self>;

    fn started(&mut self, context: &mut Context<Self>) {
        if let Some(budget) = self.run.budget {
            self.after(budget.saturating_sub(self.now()), context, |_, _, _| {});
        }
        context.run_interval(TICK, |planner, context| {
            planner.act(context, |planner, _, now| {
                planner.agenda.tick(now);
                let course = planner.snapshot(now);
                planner.cast.progress.do_send(Progress(course));
            });
        });
        let signed_in = self.cast.sender.send(SignIn).into_actor(self);
        context.spawn(signed_in.map(|result, planner, context| {
            planner.act(context, |planner, context, now| match result {
                Ok(Ok(())) => planner.open(context, now),
                Ok(Err(refusal)) => planner.stop(Stop::Unauthorized(refusal), context, now),
                Err(_) => planner.stop(Stop::Broken, context, now),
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

impl Handler<Cued> for Planner {
    type Result = ();
    fn handle(&mut self, cued: Cued, context: &mut Context<Self>) {
        self.act(context, |planner, context, now| planner.follow(cued, context, now));
    }
}

impl Handler<Event> for Planner {
    type Result = ();
    fn handle(&mut self, event: Event, context: &mut Context<Self>) {
        self.act(context, |planner, context, now| planner.hear(event, context, now));
    }
}
