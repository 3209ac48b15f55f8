//! How many requests may be in flight, and how fast they may leave.

mod in_flight;
mod latency;
mod limiter;
mod pace;
mod waiting;

use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use rustc_hash::FxHashMap;

pub use self::in_flight::{Idle, InFlight, InFlightRequest};
use self::latency::Latencies;
use self::limiter::Limiter;
pub use self::pace::Pace;
use self::waiting::{WaitRequest, Waiting};
use super::Terms;
use crate::checks::Fault;
use crate::document::OpId;
use crate::exchange::time::Clock;
use crate::exchange::{Exchange, Id, Outcome};
use crate::settings::Settings;

/// After so many turns in a row on which nothing left, the run rests rather than spin.
const BLANKS_BEFORE_RESTING: usize = 500;
const BLANKS_BETWEEN_RESTS: usize = 50;
const REST: Duration = Duration::from_millis(50);
const SLOW_LANE: usize = 2;
/// With so many prompt operations overdue the API is busy, and more would only pile up.
const MOST_HELD_UP: usize = 2;
const LONGEST_JAM: Duration = Duration::from_secs(8);
/// An operation that holds up others then rests for so many times as long as it took.
const REST_OF_A_BLOCKER: u32 = 9;
/// Each time that it is seen to, it is waited for so many times longer. Once may have been chance.
const PATIENCE_WITH_A_BLOCKER: u32 = 4;

/// An operation that holds up others.
#[derive(Default)]
struct Blocker {
    free_at: Duration,
    times_seen: u32,
}

pub enum Admission {
    Open,
    /// Until something happens, or until this time.
    Wait(Option<Duration>),
}

pub struct LoadControl {
    pub in_flight: InFlight,
    pub latencies: Latencies,
    pub waiting: Waiting,
    pub most_in_flight: usize,
    limiter: Limiter,
    /// The Sender keeps the rate. This one only keeps turns from being granted early.
    pace: Pace,
    settings: Arc<Settings>,
    clock: Clock,
    blanks: usize,
    resting_until: Duration,
    blockers: FxHashMap<OpId, Blocker>,
    /// Nothing has been answered since several prompt operations became overdue. They may only be long
    /// polls, so after this time one more request leaves.
    jammed_until: Duration,
    last_reply: Duration,
    /// Until then, the API may still be working on a request that timed out.
    busy_until: Duration,
    /// The last request left alone, so its script is heard before anything else leaves.
    was_alone: bool,
}

impl LoadControl {
    pub fn new(operations: usize, Terms { settings, clock, most_connections, .. }: &Terms) -> Self {
        let most_in_flight = settings.engine.max_concurrency.min(*most_connections).max(1);
        Self {
            in_flight: InFlight::new(operations),
            latencies: Latencies::new(operations),
            waiting: Waiting::default(),
            limiter: Limiter::new(&settings.engine, most_in_flight),
            pace: Pace::new(settings),
            settings: settings.clone(),
            clock: *clock,
            blanks: 0,
            resting_until: Duration::ZERO,
            blockers: FxHashMap::default(),
            jammed_until: Duration::ZERO,
            last_reply: Duration::ZERO,
            busy_until: Duration::ZERO,
            was_alone: false,
            most_in_flight,
        }
    }

    pub fn limit(&self) -> usize {
        self.limiter.limit()
    }

    /// Whether one more request may leave. `thinking` scripts are each about to want a slot, and
    /// the copies of a race are not held to the limit.
    pub fn admission(&mut self, thinking: usize, is_race: bool, now: Duration) -> Admission {
        if self.in_flight.has_one_alone()
            || self.was_alone && thinking > 0
            || self.in_flight.count() >= self.most_in_flight
            || !is_race && self.in_flight.moving() + thinking >= self.limit() + self.slow_lane()
        {
            return Admission::Wait(None);
        }
        let holds = [
            (self.waiting.whole_api_until(), Idle::ToldToWait),
            (self.pace.next(), Idle::KeepingToTheRate),
            (self.resting_until.max(self.jammed_until), Idle::Otherwise),
        ];
        let hold = holds.into_iter().find(|(until, _)| *until > now);
        hold.map_or(Admission::Open, |(until, reason)| {
            self.in_flight.idle_because(reason, now);
            Admission::Wait(Some(until))
        })
    }

    /// An operation that is far slower than the rest mostly waits for something else, so a few such
    /// requests do not count against the limit.
    fn slow_lane(&self) -> usize {
        let slow = self.in_flight.all().filter(|it| it.is_slow && !it.is_stalled);
        if self.in_flight.moving() < self.limit() { 0 } else { slow.take(SLOW_LANE).count() }
    }

    /// When the operation may get its next request.
    pub fn free_at(&self, op: OpId) -> Duration {
        self.waiting.until(op).max(self.blockers.get(&op).map_or(Duration::ZERO, |it| it.free_at))
    }

    pub fn is_open(&self, op: OpId, now: Duration) -> bool {
        self.free_at(op) <= now && self.in_flight.has_room_for(op, &self.latencies)
    }

    /// As `is_open`, and counts a turn that is lost to a wait.
    pub fn takes_turn(&mut self, op: OpId, now: Duration) -> bool {
        if self.waiting.until(op) > now {
            self.waiting.skip_turn(op);
        }
        self.is_open(op, now)
    }

    pub fn has_company(&self, now: Duration) -> bool {
        self.in_flight.count() > 0 || now < self.busy_until
    }

    /// A long poll or a stream is overdue from the start, so that nothing waits for it.
    pub fn start(&mut self, id: Id, request: InFlightRequest) {
        let is_stalled = self.latencies.is_slow(request.op, request.is_open_ended)
            && !self.blockers.contains_key(&request.op);
        let is_slow =
            self.latencies.is_far_slower(request.op) && !self.blockers.contains_key(&request.op);
        self.was_alone = request.is_alone && !is_stalled;
        self.in_flight.start(id, InFlightRequest { is_stalled, is_slow, ..request });
        self.pace.sent(request.granted);
    }

    pub fn unsent(&mut self, id: Id, now: Duration) -> Option<InFlightRequest> {
        let request = self.in_flight.finish(id, now)?;
        self.jammed_until = Duration::ZERO;
        self.pace.give_back(request.granted);
        self.count_blank(now);
        Some(request)
    }

    pub fn answered(
        &mut self,
        exchange: &Exchange,
        faults: &[Fault],
        may_wait: bool,
        now: Duration,
    ) -> Option<InFlightRequest> {
        let request = self.in_flight.finish(exchange.id(), now)?;
        let (op, outcome, took) =
            (request.op, &exchange.interaction.outcome, exchange.interaction.elapsed);
        let has_timed_out =
            matches!(outcome, Outcome::Failed { timed_out_waiting_for: Some(_), .. });
        // One that is slow whatever the load says nothing about the load.
        let is_telling = request.has_company
            && exchange.case().is_meant_to_work()
            && self.latencies.is_prompt(op);
        (self.blanks, self.jammed_until) = (0, Duration::ZERO);
        let may_be_bystander =
            request.has_company && !has_timed_out && !self.blockers.contains_key(&op);
        if !(may_be_bystander && self.latencies.excuses(op, took)) {
            self.latencies.ended(op, took, has_timed_out);
        }
        self.blockers.entry(op).and_modify(|it| it.free_at = now + took * REST_OF_A_BLOCKER);
        if self.latencies.is_prompt(op) {
            self.blockers.remove(&op);
        }
        match has_timed_out {
            true => self.busy_until = now + took,
            false => self.last_reply = now,
        }
        let is_strain = outcome.is_outage() || faults.iter().any(|fault| fault.cause.may_be_load);
        if is_strain && is_telling || !outcome.has_connected() {
            self.limiter.fall_back(now);
        } else if request.is_alone || request.is_exclusive {
            self.limiter.skip(now);
        } else if !request.is_stalled {
            self.limiter.answered(op, took, &self.latencies, now);
        }
        let settings = &self.settings.schedule;
        if settings.wait_when_told_to && may_wait && exchange.status().is_some() {
            let date = || UNIX_EPOCH + self.clock.moment(now).as_duration().unsigned_abs();
            let sent = self.clock.since_start(exchange.interaction.sent_at);
            if self.waiting.observe(op, WaitRequest::by(outcome, date), sent, now, settings) {
                self.limiter.fall_back(now);
            }
        }
        Some(request)
    }

    pub fn count_blank(&mut self, now: Duration) {
        self.blanks += 1;
        if self.blanks >= BLANKS_BEFORE_RESTING {
            (self.blanks, self.resting_until) = (self.blanks - BLANKS_BETWEEN_RESTS, now + REST);
        }
    }

    /// Notices overdue requests, and the one that holds them up.
    pub fn tick(&mut self, now: Duration) {
        let Self { in_flight, latencies, blockers, .. } = self;
        // Sending beside a blocker would only queue behind it.
        let is_overdue = |it: &InFlightRequest| {
            let times_seen = blockers.get(&it.op).map_or(0, |it| it.times_seen);
            let patience = PATIENCE_WITH_A_BLOCKER.saturating_pow(times_seen);
            now.saturating_sub(it.granted) > latencies.overdue_after().saturating_mul(patience)
        };
        let moving = in_flight.moving();
        in_flight.mark_stalled(is_overdue, now);
        if in_flight.moving() == moving {
            return;
        }
        let stalled = || in_flight.all().filter(|it| it.is_stalled);
        let is_held_up = |it: &&InFlightRequest| {
            it.has_company && latencies.is_prompt(it.op) && it.granted >= self.last_reply
        };
        let Some(first) = stalled().filter(is_held_up).map(|it| it.granted).min() else { return };
        let blocker = stalled().filter(|it| it.granted < first).max_by_key(|it| it.granted);
        let blocks = blocker.is_some();
        if let Some(blocker) = blocker {
            tracing::debug!(operation = blocker.op.0, "holds up others");
            blockers.entry(blocker.op).or_default().times_seen += 1;
        }
        let held_up = stalled().filter(is_held_up).count();
        let is_jammed = held_up >= MOST_HELD_UP;
        if is_jammed {
            let patience =
                PATIENCE_WITH_A_BLOCKER.saturating_pow((1 + held_up - MOST_HELD_UP) as u32);
            self.jammed_until =
                now + latencies.overdue_after().saturating_mul(patience).min(LONGEST_JAM);
        }
        // One alone may just have taken a slow path.
        if is_jammed || self.limiter.limit() > MOST_HELD_UP && blocks {
            self.limiter.fall_back(now);
        }
    }
}
