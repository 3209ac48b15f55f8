//! What to send next, and when.

mod deciding;
mod hearing;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use rustc_hash::FxHashMap;

use crate::document::OpId;
use crate::exchange::Id;
use crate::knowledge::{Graph, ScriptId, Step, Task};
use crate::run::Run;
use crate::safety::Eligibility;
use crate::schedule::chances::Chances;
use crate::schedule::flight::Flight;
use crate::schedule::limiter::Limiter;
use crate::schedule::quest::{Allowance, Purpose, Quest};
use crate::schedule::turns::Turns;
use crate::schedule::waiting::Waiting;
use crate::schedule::watch::Watch;
use crate::schedule::{Course, Pace};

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
    /// The operation hangs, or has been told to wait for longer than this script can.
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
    pub watch: Watch,
    /// What is deleted now must be proved to be the run's own, whatever leave there was before.
    pub is_cleaning_up: bool,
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
    /// How often the plan's scripts have met each cause, by its number.
    seen_in_scripts: FxHashMap<usize, usize>,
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
    /// The last part of the budget has begun, with the operations that were kept for it.
    is_late: bool,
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
            let ends_session = |op: &&OpId| run.policy.of(**op).hazard.is_some();
            testable.iter().filter(ends_session).for_each(|&op| turns.withdraw(op));
        }
        Self {
            phase: Phase::Scripted,
            watch: Watch::new(
                &run.policy,
                graph.profiles.len(),
                run.settings.engine.limit_the_rate,
            ),
            flight: Flight::new(graph.profiles.len()),
            limiter: Limiter::new(&run.settings.engine),
            pace: Pace::new(&run.settings),
            waiting: Waiting::default(),
            chances: Chances::new(),
            scripts: FxHashMap::default(),
            steps: VecDeque::new(),
            urgent: VecDeque::new(),
            confirmations: VecDeque::new(),
            seen_in_scripts: FxHashMap::default(),
            inquiries: VecDeque::new(),
            pursuit: Allowance::default(),
            pursuit_share: 1.0,
            inquiry: Allowance::default(),
            cued: 0,
            last_id: 0,
            sent: 0,
            blanks: 0,
            resting_until: Duration::ZERO,
            is_late: false,
            is_cleaning_up: false,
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
        self.is_late && self.run.destructive
    }

    /// Whether the user's leave now covers what may end the run's access.
    pub fn may_lose_access(&self) -> bool {
        self.is_late && self.run.eligibility.contains(&Eligibility::Last) || self.is_reckless()
    }

    pub fn stop_operation(&mut self, op: OpId) {
        self.watch.stop(op);
        self.turns.withdraw(op);
    }

    pub fn has_sent_enough(&self) -> bool {
        self.quota().is_some_and(|quota| self.sent >= quota)
    }

    /// Drops all that has not left yet.
    pub fn close(&mut self) {
        self.phase = Phase::Closed;
        self.watch.is_on = false;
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
        let ended = self.scripts.remove(&script);
        if let Some((Purpose::Tripwire, _)) = ended {
            self.watch.end_check(self.progress(now));
        }
        if let Some((_, Some(op))) = ended {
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

    pub fn expect(&mut self, op: OpId, prospect: f32) {
        self.turns.expect(op, prospect);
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
