//! When one user's token is renewed. Times count from the run's start.

use std::time::Duration;

use rustc_hash::FxHashMap;

use super::login::Setback;
use crate::document::OpId;

/// After a first few, sign-ins are at least this far apart, whatever the API does.
const GAP: Duration = Duration::from_secs(1);
const BURST: u32 = 3;
/// A token is renewed when a tenth of its life is left, or this much if that is less.
const LONGEST_MARGIN: Duration = Duration::from_secs(30);
/// Each token that still dies on its way widens that margin by as much again, this often.
const MOST_WIDENINGS: u32 = 3;
const LONGEST_BACK_OFF: Duration = Duration::from_secs(60);
const LONGEST_STATED_WAIT: Duration = Duration::from_secs(300);
/// With the back-off, about two minutes.
const MOST_FAILURES: u32 = 8;
/// So many 401s in a row from one operation are unlikely to be about the values sent.
const INSISTENT: u32 = 8;

/// What a request must do before it leaves.
#[derive(Debug, PartialEq, Eq)]
pub enum Need {
    Nothing,
    SignIn,
    WaitUntil(Duration),
}

#[derive(Debug, Default)]
pub struct Session {
    /// Counts the tokens, so that a late 401 to an old one is not held against the new.
    generation: u64,
    renew_at: Option<Duration>,
    widenings: u32,
    /// The last token that widened the margin.
    widened_for: u64,
    /// The token is known not to work, so requests are held until there is another.
    is_dead: bool,
    is_over: bool,
    /// When the allowance of sign-ins will be full again.
    allowance_full_at: Duration,
    not_before: Duration,
    no_spare_before: Duration,
    failures: u32,
    api_is_silent: bool,
    /// The operations that have answered 2xx to this user.
    accepting: FxHashMap<OpId, OperationRefusals>,
    /// After a renewal that changed nothing, a 401 is believed less until then.
    wary_until: Duration,
    needless_renewals: u32,
}

#[derive(Debug, Default)]
struct OperationRefusals {
    refusals_in_a_row: u32,
    /// It has answered 401 to a good token.
    cries_wolf: bool,
}

fn back_off(times: u32) -> Duration {
    GAP.saturating_mul(2_u32.saturating_pow(times)).min(LONGEST_BACK_OFF)
}

impl Session {
    pub fn generation(&self) -> u64 {
        self.generation
    }

    pub fn is_over(&self) -> bool {
        self.is_over
    }

    pub fn has_given_up_on(&self, generation: u64) -> bool {
        !self.is_over && (self.is_dead || generation < self.generation)
    }

    pub fn need(&self, now: Duration) -> Need {
        if self.is_over || !(self.is_dead || self.renew_at.is_some_and(|due| due <= now)) {
            return Need::Nothing;
        }
        match self.earliest() {
            earliest if earliest <= now => Need::SignIn,
            // Requests must reach a silent API, or nobody would see that it is down.
            earliest if self.is_dead && !self.api_is_silent => Need::WaitUntil(earliest),
            _ => Need::Nothing,
        }
    }

    /// Whether a sign-in that is not needed would leave the allowance for those that are.
    pub fn can_spare(&self, now: Duration) -> bool {
        !self.is_over
            && self.not_before.max(self.no_spare_before) <= now
            && self.allowance_full_at <= now + GAP
    }

    fn earliest(&self) -> Duration {
        self.allowance_full_at.saturating_sub(GAP * (BURST - 1)).max(self.not_before)
    }

    pub fn signing_in(&mut self, now: Duration) {
        self.allowance_full_at = self.allowance_full_at.max(now) + GAP;
    }

    pub fn signed_in(&mut self, asked_at: Duration, lifetime: Option<Duration>) {
        let margin =
            |lifetime: Duration| (lifetime / 10).min(LONGEST_MARGIN) * (1 + self.widenings);
        let useful = lifetime.map(|lifetime| lifetime - margin(lifetime));
        self.renew_at = useful.map(|useful| asked_at.saturating_add(useful));
        self.generation += 1;
        (self.is_dead, self.api_is_silent, self.failures) = (false, false, 0);
    }

    /// After this, the session may be over.
    pub fn failed(&mut self, now: Duration, setback: &Setback) {
        let stated = match setback {
            Setback::Unavailable(_, Some(wait)) => LONGEST_STATED_WAIT.min(*wait),
            _ => Duration::ZERO,
        };
        self.api_is_silent = matches!(setback, Setback::ApiSilent(_));
        self.not_before = now + back_off(self.failures).max(stated);
        self.failures += u32::from(!self.api_is_silent);
        self.is_dead |= self.generation == 0;
        self.is_over = matches!(setback, Setback::Refused(_)) || self.failures >= MOST_FAILURES;
    }

    /// The token in use is as good as before, so only further spare ones are given up or put off.
    pub fn spare_failed(&mut self, now: Duration, setback: &Setback) {
        self.no_spare_before = match setback {
            Setback::Refused(_) => Duration::MAX,
            _ => now + LONGEST_BACK_OFF,
        };
    }

    pub fn accepted(&mut self, op: OpId) {
        self.accepting.entry(op).or_default().refusals_in_a_row = 0;
    }

    /// Hears of a 401, and says whether the request deserves another try with a newer token.
    /// `takes_credentials` is for a login or the like, to which 401 is an everyday answer.
    pub fn refused(
        &mut self,
        op: OpId,
        generation: u64,
        takes_credentials: bool,
        now: Duration,
    ) -> bool {
        if self.is_over || takes_credentials {
            return self.has_given_up_on(generation);
        }
        if self.accepting.get(&op).is_some_and(|record| !record.cries_wolf)
            && self.widened_for < generation
        {
            (self.widenings, self.widened_for) =
                (MOST_WIDENINGS.min(self.widenings + 1), generation);
        }
        if generation < self.generation {
            return true;
        }
        let is_due = self.renew_at.is_some_and(|due| due <= now);
        let is_believed = self.accepting.get_mut(&op).is_some_and(|record| {
            record.refusals_in_a_row += 1;
            let signs =
                [!record.cries_wolf, self.wary_until <= now, record.refusals_in_a_row >= INSISTENT];
            signs.into_iter().filter(|sign| *sign).count() >= 2
        });
        self.is_dead |= is_due || is_believed;
        self.is_dead
    }

    /// A new token was refused as well, so the 401 was not about the token.
    pub fn refused_again(&mut self, op: OpId, now: Duration) {
        if let Some(record) = self.accepting.get_mut(&op) {
            *record = OperationRefusals { refusals_in_a_row: 0, cries_wolf: true };
            if self.wary_until <= now {
                self.needless_renewals += 1;
                self.wary_until = now + back_off(self.needless_renewals + 1);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const OP: OpId = OpId(0);

    fn at(seconds: f64) -> Duration {
        Duration::from_secs_f64(seconds)
    }

    fn signed_in(lifetime: Option<Duration>) -> Session {
        let mut session = Session::default();
        session.signing_in(at(0.0));
        session.signed_in(at(0.0), lifetime);
        session
    }

    /// The sign-ins in a minute in which every request, one each 10 ms, is answered 401.
    fn sign_ins_under_refusals(new_token_helps: bool) -> u64 {
        let mut session = signed_in(None);
        session.accepted(OP);
        for now in (0..6000).map(|tick| at(f64::from(tick) / 100.0)) {
            if session.refused(OP, session.generation(), false, now)
                && session.need(now) == Need::SignIn
            {
                session.signing_in(now);
                session.signed_in(now, None);
                if new_token_helps { session.accepted(OP) } else { session.refused_again(OP, now) }
            }
        }
        session.generation()
    }

    #[test]
    fn a_token_is_renewed_shortly_before_it_expires() {
        let session = signed_in(Some(at(100.0)));
        assert_eq!(session.need(at(89.0)), Need::Nothing);
        assert_eq!(session.need(at(90.0)), Need::SignIn);
    }

    #[test]
    fn a_token_that_died_on_its_way_makes_the_next_renewal_earlier() {
        let mut session = signed_in(Some(at(100.0)));
        session.accepted(OP);
        session.refused(OP, 1, false, at(100.0));
        session.signed_in(at(100.0), Some(at(100.0)));
        assert_eq!(session.need(at(179.0)), Need::Nothing);
        assert_eq!(session.need(at(180.0)), Need::SignIn);
    }

    #[test]
    fn only_a_401_from_an_operation_that_took_the_token_renews_it() {
        let mut session = signed_in(None);
        assert!(!session.refused(OP, 1, false, at(5.0)));
        session.accepted(OP);
        assert!(!session.refused(OP, 1, true, at(5.0)));
        assert_eq!(session.need(at(5.0)), Need::Nothing);
        assert!(session.refused(OP, 1, false, at(5.0)));
        assert_eq!(session.need(at(5.0)), Need::SignIn);
    }

    #[test]
    fn a_late_401_to_the_old_token_is_tried_again_with_no_sign_in() {
        let mut session = signed_in(None);
        session.accepted(OP);
        session.signed_in(at(1.0), None);
        assert!(session.refused(OP, 1, false, at(1.0)));
        assert_eq!(session.need(at(1.0)), Need::Nothing);
    }

    #[test]
    fn sign_ins_stay_rare_whatever_the_api_does() {
        assert!((55..=64).contains(&sign_ins_under_refusals(true)));
        assert!((2..=6).contains(&sign_ins_under_refusals(false)));
    }

    #[test]
    fn an_outage_is_waited_out_and_a_refusal_is_final() {
        let mut session = Session::default();
        session.failed(at(0.0), &Setback::Unavailable(String::new(), None));
        session.failed(at(1.0), &Setback::Unavailable(String::new(), None));
        assert_eq!(session.need(at(2.0)), Need::WaitUntil(at(3.0)));
        session.failed(at(3.0), &Setback::Refused(String::new()));
        assert!(session.is_over());
        assert_eq!(session.need(at(999.0)), Need::Nothing);
    }
}
