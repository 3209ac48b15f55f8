//! Waiting when the API says to.

use std::time::Duration;

use indexmap::IndexMap;

use crate::document::OpId;
use crate::exchange::Outcome;
use crate::schedule::Waits;
use crate::settings::ScheduleSettings;

/// No test is served by a longer wait, and a run without a budget would never end it.
const LONGEST_STATED: Duration = Duration::from_secs(3600);

/// Many APIs ration a few operations, such as signing in, by the minute. Two of those must not
/// stop all the rest, so a longer wait holds the whole API only when nothing else gets through.
const LONGEST_ON_TWO: Duration = Duration::from_secs(10);
const PROOF_IN_A_ROW: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaitRequest {
    Nothing,
    /// With the length, if it was stated.
    Wait(Option<Duration>),
}

impl WaitRequest {
    /// `now` stands in for a missing `Date` header.
    pub fn by(outcome: &Outcome, now: impl FnOnce() -> std::time::SystemTime) -> Self {
        let status = outcome.status();
        if !matches!(status, Some(429 | 503)) {
            return Self::Nothing;
        }
        let stated = outcome.response().and_then(|response| response.retry_after(now));
        match stated {
            None if status == Some(503) => Self::Nothing,
            _ => Self::Wait(stated.map(|length| length.min(LONGEST_STATED))),
        }
    }
}

#[derive(Default)]
struct Wait {
    until: Duration,
    /// The last guessed length, which the next doubles.
    guess: Option<Duration>,
    tally: Waits,
}

impl Wait {
    fn begin(&mut self, stated: Option<Duration>, now: Duration, settings: &ScheduleSettings) {
        let doubled = self.guess.map_or(settings.first_guessed_wait, |guess| guess * 2);
        let length = stated
            .unwrap_or_else(|| *self.guess.insert(doubled.min(settings.longest_guessed_wait)));
        self.tally.times += 1;
        self.tally.stated += u64::from(stated.is_some());
        self.extend(Some(length), now);
    }

    fn extend(&mut self, stated: Option<Duration>, now: Duration) {
        let until = self.until.max(now + stated.unwrap_or_default());
        self.tally.waited += until - self.until.max(now);
        self.until = if stated.is_some() { until } else { self.until };
    }

    fn tally(&self, end: Duration) -> Waits {
        Waits {
            waited: self.tally.waited.saturating_sub(self.until.saturating_sub(end)),
            ..self.tally
        }
    }
}

#[derive(Default)]
pub struct Waiting {
    whole: Wait,
    /// The operations told to wait since any other reply.
    told_in_a_row: Vec<OpId>,
    /// If it is told again, the limit may be its own, and its guess must grow too.
    last_to_hold_all: Option<OpId>,
    operations: IndexMap<OpId, Wait, rustc_hash::FxBuildHasher>,
}

impl Waiting {
    pub fn whole_api_until(&self) -> Duration {
        self.whole.until
    }

    pub fn until(&self, op: OpId) -> Duration {
        self.operations.get(&op).map_or(Duration::ZERO, |wait| wait.until)
    }

    /// When the first operation that is waiting now may go on.
    pub fn first_end(&self, now: Duration) -> Option<Duration> {
        self.operations.values().map(|wait| wait.until).filter(|until| *until > now).min()
    }

    pub fn skip_turn(&mut self, op: OpId) {
        self.operations.entry(op).or_default().tally.turns_skipped += 1;
    }

    /// Says whether the whole API has just begun to wait.
    pub fn observe(
        &mut self,
        op: OpId,
        request: WaitRequest,
        sent: Duration,
        now: Duration,
        settings: &ScheduleSettings,
    ) -> bool {
        let WaitRequest::Wait(stated) = request else {
            self.told_in_a_row.clear();
            for wait in self.operations.get_mut(&op).into_iter().chain([&mut self.whole]) {
                wait.guess = wait.guess.filter(|_| sent < wait.until);
            }
            return false;
        };
        if !self.told_in_a_row.contains(&op) {
            self.told_in_a_row.push(op);
        }
        if sent < self.whole.until {
            self.whole.extend(stated, now);
        } else if sent < self.until(op) {
            self.operations.entry(op).or_default().extend(stated, now);
        } else {
            let is_second =
                self.operations.iter().any(|(other, wait)| *other != op && wait.until > now);
            let is_for_all = is_second
                && (stated.is_none_or(|length| length <= LONGEST_ON_TWO)
                    || self.told_in_a_row.len() >= PROOF_IN_A_ROW);
            let is_repeated = stated.is_none() && self.last_to_hold_all == Some(op);
            if !is_for_all || is_repeated {
                self.operations.entry(op).or_default().begin(stated, now, settings);
            }
            if is_for_all {
                self.whole.begin(stated, now, settings);
                self.last_to_hold_all = Some(op);
            }
            return is_for_all;
        }
        false
    }

    /// The waits up to `end`: the whole API's, then each operation's.
    pub fn tally(&self, end: Duration) -> (Waits, Vec<(OpId, Waits)>) {
        let each = self.operations.iter().map(|(op, wait)| (*op, wait.tally(end)));
        (self.whole.tally(end), each.collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seconds(count: u64) -> Duration {
        Duration::from_secs(count)
    }

    fn tell(waiting: &mut Waiting, op: usize, request: WaitRequest, sent: u64, now: u64) -> bool {
        waiting.observe(
            OpId(op),
            request,
            seconds(sent),
            seconds(now),
            &ScheduleSettings::default(),
        )
    }

    #[test]
    fn a_guessed_wait_doubles_until_a_later_request_gets_through() {
        let mut waiting = Waiting::default();
        tell(&mut waiting, 0, WaitRequest::Wait(None), 0, 0);
        tell(&mut waiting, 0, WaitRequest::Wait(None), 1, 1);
        assert_eq!(waiting.until(OpId(0)), seconds(3));
        tell(&mut waiting, 0, WaitRequest::Nothing, 3, 3);
        tell(&mut waiting, 0, WaitRequest::Wait(None), 4, 4);
        assert_eq!(waiting.until(OpId(0)), seconds(5));
    }

    #[test]
    fn a_refusal_of_an_earlier_request_can_only_extend_the_wait() {
        let mut waiting = Waiting::default();
        tell(&mut waiting, 0, WaitRequest::Wait(Some(seconds(5))), 0, 1);
        tell(&mut waiting, 0, WaitRequest::Wait(None), 0, 2);
        tell(&mut waiting, 0, WaitRequest::Wait(Some(seconds(6))), 0, 2);
        let (_, each) = waiting.tally(seconds(7));
        assert_eq!(
            (waiting.until(OpId(0)), each[0].1.times, each[0].1.waited),
            (seconds(8), 1, seconds(6))
        );
    }

    #[test]
    fn a_long_wait_holds_the_whole_api_only_when_nothing_else_gets_through() {
        let mut waiting = Waiting::default();
        let minute = WaitRequest::Wait(Some(seconds(60)));
        assert!(!(0..3).any(|op| tell(&mut waiting, op, minute, 0, 0)));
        tell(&mut waiting, 9, WaitRequest::Nothing, 0, 0);
        assert!(!(3..6).any(|op| tell(&mut waiting, op, minute, 0, 0)));
        assert!(tell(&mut waiting, 6, minute, 0, 0));
    }

    #[test]
    fn a_second_operation_told_to_wait_holds_the_whole_api() {
        let mut waiting = Waiting::default();
        assert!(!tell(&mut waiting, 0, WaitRequest::Wait(Some(seconds(5))), 0, 0));
        assert!(tell(&mut waiting, 1, WaitRequest::Wait(Some(seconds(2))), 0, 1));
        assert_eq!(waiting.whole_api_until(), seconds(3));
    }
}
