//! Noticing that the API has gone down, or no longer takes the credential.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use super::outbreak::Outbreak;
use crate::auth::takes_credentials;
use crate::document::{Api, OpId};
use crate::exchange::{Exchange, Outcome, TestCase};
use crate::safety::Policy;

const REMEMBERED: usize = 16;
const LONGEST_REMEMBERED: usize = 16 << 10;
/// All that were in flight, at the usual concurrency.
const MOST_FAILURES_KEPT: usize = 40;
const SUSPICIOUS_STREAK: usize = 8;
/// With no read to check by, it takes this long a streak to be sure.
const CONVINCING_STREAK: usize = 200;
const PROBES_TO_BE_SURE: u32 = 3;
const FIRST_PROBE_GAP: Duration = Duration::from_millis(100);
const LONGEST_PROBE_GAP: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ailment {
    Down,
    Unauthorized,
}

/// What a probe has shown.
#[derive(Debug)]
pub enum Finding {
    /// Probe again after this long.
    Unsure(Duration),
    FalseAlarm,
    /// It is certain now.
    Confirmed(Ailment, Outbreak),
    Recovered,
}

#[derive(Default)]
struct Streak {
    length: usize,
    operations: Vec<OpId>,
    /// Of other operations.
    successes_meanwhile: usize,
    outbreak: Outbreak,
}

#[derive(Default)]
pub struct Health {
    recent: VecDeque<Arc<Exchange>>,
    /// For each operation, whether it has answered 2xx.
    reached: Vec<bool>,
    /// For each safe operation, the request that it last accepted.
    witnesses: Vec<Option<Arc<TestCase>>>,
    /// For each operation, whether 401 is an everyday answer of it, as of a login.
    refuses_often: Vec<bool>,
    only_reads: Vec<bool>,
    has_answered: bool,
    silence: Streak,
    refusals: Streak,
    /// What is suspected, and how many probes have failed.
    suspicion: Option<(Ailment, u32)>,
}

impl Health {
    pub fn new(api: &Api, policy: &Policy) -> Self {
        let operations = api.operations.len();
        Self {
            refuses_often: api.operations.iter().map(takes_credentials).collect(),
            only_reads: api
                .operations
                .iter()
                .map(|one| one.method.is_safe() && policy.of(one.id).only_reads())
                .collect(),
            reached: vec![false; operations],
            witnesses: vec![None; operations],
            ..Self::default()
        }
    }

    pub fn is_suspicious(&self) -> bool {
        self.suspicion.is_some()
    }

    /// Says whether it is time to pause and probe.
    pub fn hear(&mut self, exchange: &Arc<Exchange>) -> bool {
        let (op, case, status) = (exchange.op(), exchange.case(), exchange.status());
        let is_silent = match &exchange.interaction.outcome {
            Outcome::Failed { .. } => true,
            outcome => {
                matches!(status, Some(502..=504))
                    && self.reached[op.0]
                    && outcome.header("retry-after").is_none()
            }
        };
        self.has_answered |= status.is_some();
        if is_silent {
            self.silence.extend(exchange, &self.recent);
        } else if self.silence.length > 0 && self.suspicion.is_none() {
            self.silence = Streak::default();
        }
        if status == Some(401)
            && !self.refuses_often[op.0]
            && self.reached[op.0]
            && case.is_meant_to_work()
        {
            self.refusals.extend(exchange, &self.recent);
        } else if exchange.succeeded() && case.signed.is_usual() {
            self.reached[op.0] = true;
            self.refusals.successes_meanwhile += usize::from(self.refusals.length > 0);
            if self.refusals.operations.contains(&op) && self.suspicion.is_none() {
                self.refusals = Streak::default();
            }
            // The plainest read is the one whose answer can only depend on the API's health.
            let witness = &mut self.witnesses[op.0];
            if self.only_reads[op.0]
                && witness
                    .as_ref()
                    .is_none_or(|known| case.parameters.len() < known.parameters.len())
            {
                *witness = Some(exchange.interaction.test_case.clone());
            }
        }
        if self.recent.len() == REMEMBERED {
            self.recent.pop_front();
        }
        self.recent.push_back(exchange.lightened(LONGEST_REMEMBERED));

        let ailment = match self.suspicion {
            None if self.silence.length >= SUSPICIOUS_STREAK => Ailment::Down,
            None if self.refusals.length >= SUSPICIOUS_STREAK && self.is_worth_probing() => {
                Ailment::Unauthorized
            }
            _ => return false,
        };
        self.suspicion = Some((ailment, 0));
        true
    }

    /// One operation may refuse for reasons of its own, such as a thing that is gone.
    fn is_worth_probing(&self) -> bool {
        let is_widespread = 2 * self.refusals.operations.len()
            >= self.reached.iter().filter(|reached| **reached).count();
        match self.witness_among(&self.refusals.operations) {
            Some(witness) => is_widespread || witness.parameters.is_empty(),
            None => {
                is_widespread
                    && self.refusals.length >= CONVINCING_STREAK
                    && self.refusals.successes_meanwhile < self.refusals.length / 4
            }
        }
    }

    /// A read that the API used to accept. `None` if there was none.
    pub fn witness(&self) -> Option<Arc<TestCase>> {
        match self.suspicion? {
            (Ailment::Unauthorized, _) => self.witness_among(&self.refusals.operations),
            // They take turns, since one read may stay broken when the rest are back.
            (Ailment::Down, failed) => {
                let mut witnesses: Vec<_> = self.witnesses.iter().flatten().collect();
                witnesses.sort_by_key(|case| case.parameters.len());
                witnesses
                    .get(failed as usize % witnesses.len().clamp(1, 4))
                    .map(|&case| case.clone())
            }
        }
    }

    pub fn probed(&mut self, status: Option<u16>) -> Finding {
        let Some((ailment, failed)) = self.suspicion else { return Finding::FalseAlarm };
        let has_witness = self.witness().is_some();
        let is_ill = match ailment {
            Ailment::Down => status.is_none_or(|status| has_witness && matches!(status, 502..=504)),
            Ailment::Unauthorized => status == Some(401) || !has_witness,
        };
        if !is_ill {
            let was_refused = |failed: &Arc<Exchange>| {
                matches!(failed.interaction.outcome, Outcome::Failed { connected: false, .. })
            };
            let was_down = failed > 0 || self.silence.outbreak.failed.iter().any(was_refused);
            (self.suspicion, self.silence, self.refusals) =
                (None, Streak::default(), Streak::default());
            return if was_down && ailment == Ailment::Down {
                Finding::Recovered
            } else {
                Finding::FalseAlarm
            };
        }
        self.suspicion = Some((ailment, failed + 1));
        if failed + 1 == PROBES_TO_BE_SURE && self.has_answered {
            let streak = if ailment == Ailment::Down { &self.silence } else { &self.refusals };
            return Finding::Confirmed(ailment, streak.outbreak.clone());
        }
        Finding::Unsure((FIRST_PROBE_GAP * (1 << failed.min(8))).min(LONGEST_PROBE_GAP))
    }

    fn witness_among(&self, operations: &[OpId]) -> Option<Arc<TestCase>> {
        let witnesses = operations.iter().filter_map(|op| self.witnesses[op.0].as_ref());
        witnesses.min_by_key(|case| case.parameters.len()).cloned()
    }
}

impl Streak {
    fn extend(&mut self, exchange: &Arc<Exchange>, recent: &VecDeque<Arc<Exchange>>) {
        if self.length == 0 {
            self.outbreak.before.extend(recent.iter().cloned());
        }
        if self.length < MOST_FAILURES_KEPT {
            self.outbreak.failed.push(exchange.clone());
        }
        if !self.operations.contains(&exchange.op()) {
            self.operations.push(exchange.op());
        }
        self.length += 1;
    }
}
