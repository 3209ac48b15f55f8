//! Choosing the next step, script or ordinary turn.

use super::{Agenda, Decision, Grant, Phase};
use crate::document::OpId;
use crate::exchange::Id;
use crate::knowledge::{ScriptId, Step, Task};
use crate::safety::Effect;
use crate::schedule::flight::{Idle, Ticket};
use crate::schedule::quest::{Purpose, Quest};
use crate::steering::StrategyKind;
use std::time::Duration;

const LONGEST_PARKED: Duration = Duration::from_secs(5);

impl Agenda {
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
        if let Some(check) = self.watch.next_check() {
            return Decision::Start(self.begin(&check), check);
        }
        let is_hopeless = |(_, step): &(ScriptId, Step)| {
            self.waiting.until(step.op) > now + LONGEST_PARKED || self.flight.is_stalled(step.op)
        };
        if self.phase == Phase::Open
            && let Some((script, step)) =
                self.steps.iter().position(is_hopeless).and_then(|at| self.steps.remove(at))
        {
            return Decision::Skip(script, step.op);
        }
        let may_go = |script: &ScriptId, step: &Step| {
            let is_tripwire = || matches!(self.scripts.get(script), Some((Purpose::Tripwire, _)));
            self.waiting.until(step.op) <= now
                && (self.watch.may_go(step.op, &self.flight) || is_tripwire())
        };
        if let Some(at) = self.steps.iter().position(|(script, step)| may_go(script, step)) {
            if self.steps[at].1.alone && self.flight.moving() > 0 {
                return Decision::Wait(None);
            }
            if let Some((script, step)) = self.steps.remove(at) {
                return self.grant(step.op, Task::Step(Box::new(step)), Some(script), now);
            }
        }
        let decision = (self.phase == Phase::Open && !self.watch.is_hushed)
            .then(|| self.start_something(now))
            .flatten();
        decision.unwrap_or_else(|| {
            let until = self.waiting.first_end(now);
            self.flight.idle_because(
                if until.is_some() { Idle::ToldToWait } else { Idle::Otherwise },
                now,
            );
            Decision::Wait(until)
        })
    }

    pub(super) fn start_something(&mut self, now: Duration) -> Option<Decision> {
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
            !is_waiting && self.flight.has_room_for(op) && self.watch.may_go(op, &self.flight)
        })?;
        skipped.into_iter().for_each(|op| self.waiting.skip_turn(op));
        let mut lot = self.rng.u8(..100);
        let strategies = &self.run.steering.strategies;
        let strategy = strategies.iter().position(|strategy| {
            lot.checked_sub(strategy.share).map(|left| lot = left).is_none()
        })?;
        let is_write = self.graph.profile(op).effect != Effect::Reads && self.turns.is_reached(op);
        if strategies[strategy].kind == StrategyKind::Sequences && is_write && has_room {
            let quest = Quest::Series(op);
            return Some(Decision::Start(self.begin(&quest), quest));
        }
        Some(self.grant(op, Task::Strategy(strategy, self.chances.published.clone()), None, now))
    }

    pub(super) fn next_quest(&mut self, now: Duration) -> Option<Quest> {
        if let Some(quest) = self.urgent.pop_front() {
            return Some(quest);
        }
        // A script's cost shows only later, so few may begin on one balance.
        let inquiring =
            || self.scripts.values().filter(|(purpose, _)| *purpose == Purpose::Inquiry).count();
        if self.inquiry.is_open()
            && !(self.confirmations.is_empty() && self.inquiries.is_empty())
            && inquiring() <= self.limiter.limit() / 8
        {
            // Hundreds of causes must not keep the trials, which find others, from their turn.
            let is_trial = |quest: &mut Quest| matches!(quest, Quest::Trials(_)) && self.rng.bool();
            let trial = self.inquiries.pop_front_if(is_trial);
            return trial
                .or_else(|| self.confirmations.pop_front())
                .or_else(|| self.inquiries.pop_front());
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

    pub(super) fn grant(
        &mut self,
        op: OpId,
        task: Task,
        script: Option<ScriptId>,
        now: Duration,
    ) -> Decision {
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
        self.watch.take_off(id, op);
        let in_lap = purpose == Purpose::Lap;
        let is_last_of_batch = in_lap && self.steps.iter().all(|(other, _)| Some(*other) != script);
        Decision::Grant(Grant {
            id,
            op,
            task,
            script,
            in_lap,
            is_reckless: self.is_reckless() && !self.is_cleaning_up,
            is_last_of_batch,
        })
    }
}
