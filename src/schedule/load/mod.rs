//! How many requests may be in flight, and how fast they may leave.

mod in_flight;
mod latency;
mod limiter;
mod pace;
mod waiting;

use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

pub use self::in_flight::{Idle, InFlight, InFlightRequest};
use self::latency::Latencies;
use self::limiter::Limiter;
pub use self::pace::Pace;
use self::waiting::{WaitRequest, Waiting};
use crate::document::OpId;
use crate::exchange::time::Clock;
use crate::exchange::{Exchange, Id, Outcome};
use crate::settings::Settings;

/// After so many turns in a row on which nothing left, the run rests rather than spin.
const BLANKS_BEFORE_RESTING: usize = 500;
const BLANKS_BETWEEN_RESTS: usize = 50;
const REST: Duration = Duration::from_millis(50);

pub enum Admission {
    Open,
    /// Until something happens, or until this time.
    Wait(Option<Duration>),
}

pub struct LoadControl {
    pub in_flight: InFlight,
    pub latencies: Latencies,
    pub waiting: Waiting,
    limiter: Limiter,
    /// The Sender keeps the rate. This one only keeps turns from being granted early.
    pace: Pace,
    settings: Arc<Settings>,
    clock: Clock,
    blanks: usize,
    resting_until: Duration,
    /// The last request left alone, so its script is heard before anything else leaves.
    was_alone: bool,
}

impl LoadControl {
    pub fn new(operations: usize, settings: Arc<Settings>, clock: Clock) -> Self {
        Self {
            in_flight: InFlight::new(operations),
            latencies: Latencies::new(operations),
            waiting: Waiting::default(),
            limiter: Limiter::new(&settings.engine),
            pace: Pace::new(&settings),
            blanks: 0,
            resting_until: Duration::ZERO,
            was_alone: false,
            settings,
            clock,
        }
    }

    pub fn limit(&self) -> usize {
        self.limiter.limit()
    }

    /// Whether one more request may leave. `thinking` scripts are each about to want a slot.
    pub fn admission(&mut self, thinking: usize, now: Duration) -> Admission {
        if self.in_flight.has_one_alone() || self.was_alone && thinking > 0 {
            return Admission::Wait(None);
        }
        if self.in_flight.moving() + thinking >= self.limit()
            || self.in_flight.count() >= self.settings.engine.max_concurrency
        {
            self.limiter.was_full();
            return Admission::Wait(None);
        }
        let holds = [
            (self.waiting.whole_api_until(), Idle::ToldToWait),
            (self.pace.next(), Idle::KeepingToTheRate),
            (self.resting_until, Idle::Otherwise),
        ];
        let hold = holds.into_iter().find(|(until, _)| *until > now);
        hold.map_or(Admission::Open, |(until, reason)| {
            self.in_flight.idle_because(reason, now);
            Admission::Wait(Some(until))
        })
    }

    pub fn is_open(&self, op: OpId, now: Duration) -> bool {
        self.waiting.until(op) <= now && self.in_flight.has_room_for(op, &self.latencies)
    }

    /// As `is_open`, and counts a turn that is lost to a wait.
    pub fn takes_turn(&mut self, op: OpId, now: Duration) -> bool {
        if self.waiting.until(op) > now {
            self.waiting.skip_turn(op);
        }
        self.is_open(op, now)
    }

    pub fn start(&mut self, id: Id, request: InFlightRequest) {
        self.was_alone = request.is_alone;
        self.in_flight.start(id, request);
        self.pace.sent(request.granted);
    }

    pub fn unsent(&mut self, id: Id, now: Duration) -> Option<InFlightRequest> {
        let request = self.in_flight.finish(id, now)?;
        self.pace.give_back(request.granted);
        self.count_blank(now);
        Some(request)
    }

    pub fn answered(
        &mut self,
        exchange: &Exchange,
        may_wait: bool,
        now: Duration,
    ) -> Option<InFlightRequest> {
        let request = self.in_flight.finish(exchange.id(), now)?;
        let (op, outcome, took) =
            (request.op, &exchange.interaction.outcome, exchange.interaction.elapsed);
        self.blanks = 0;
        self.latencies.ended(
            op,
            took,
            matches!(outcome, Outcome::Failed { timed_out_waiting_for: Some(_), .. }),
        );
        if let Outcome::Failed { connected, .. } = outcome {
            self.limiter.failed(op, *connected);
            return Some(request);
        }
        self.limiter.answered(took, self.latencies.quickest(op, exchange.succeeded(), took));
        let settings = &self.settings.schedule;
        if settings.wait_when_told_to && may_wait {
            let asked = WaitRequest::by(outcome, || {
                UNIX_EPOCH + self.clock.moment(now).as_duration().unsigned_abs()
            });
            let sent = self.clock.since_start(exchange.interaction.sent_at);
            if self.waiting.observe(op, asked, sent, now, settings) {
                self.limiter.restart();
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

    pub fn tick(&mut self, now: Duration) {
        self.in_flight.notice_stalls(&self.latencies, now);
    }
}
