//! Noticing that the API has gone down, or no longer takes the credential.

mod first_pass;
mod incident;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

pub use self::first_pass::FirstPassWatch;
use self::incident::Incident;
use crate::dependencies::Graph;
use crate::document::OpId;
use crate::exchange::{Exchange, Outcome, TestCase, is_gateway_error};
use crate::feedback::status_for_a_session;

const REMEMBERED: usize = 16;
const LONGEST_REMEMBERED: usize = 16 << 10;
/// All that were in flight, at the usual concurrency.
const MOST_FAILURES_KEPT: usize = 40;
const SUSPICIOUS_STREAK: usize = 8;
/// With no read to check by, it takes this long a streak to be sure.
const CONVINCING_STREAK: usize = 200;
const CHECKS_TO_BE_SURE: u32 = 3;
const FIRST_GAP: Duration = Duration::from_millis(100);
const LONGEST_GAP: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outage {
    Down,
    Unauthorized,
}

/// What a health check has shown.
#[derive(Debug)]
pub enum HealthVerdict {
    /// Check again after this long.
    Unsure(Duration),
    FalseAlarm,
    /// It is certain now.
    Confirmed(Outage, Incident),
    Recovered,
}

#[derive(Default)]
struct Streak {
    length: usize,
    operations: Vec<OpId>,
    /// Of other operations.
    successes_meanwhile: usize,
    incident: Incident,
}

#[derive(Default)]
pub struct Health {
    recent: VecDeque<Arc<Exchange>>,
    /// For each operation, whether it has answered 2xx.
    reached: Vec<bool>,
    /// For each safe operation, the request that it last accepted.
    health_reads: Vec<Option<Arc<TestCase>>>,
    /// For each operation, whether 401 is an everyday answer of it, as of a login.
    refuses_often: Vec<bool>,
    only_reads: Vec<bool>,
    has_answered: bool,
    silence: Streak,
    refusals: Streak,
    /// What is suspected, and how many checks have failed.
    suspicion: Option<(Outage, u32)>,
}

impl Health {
    /// `takes_credentials` is for each operation.
    pub fn new(graph: &Graph, takes_credentials: Vec<bool>) -> Self {
        let operations = &graph.api.operations;
        let only_reads =
            operations.iter().map(|it| it.method.is_safe() && graph.policy.of(it.id).only_reads());
        Self {
            refuses_often: takes_credentials,
            only_reads: only_reads.collect(),
            reached: vec![false; operations.len()],
            health_reads: vec![None; operations.len()],
            ..Self::default()
        }
    }

    /// The plainest read that the API has accepted.
    pub fn plainest_read(&self) -> Option<Arc<TestCase>> {
        self.health_reads.iter().flatten().find(|case| case.parameters.is_empty()).cloned()
    }

    pub fn is_suspicious(&self) -> bool {
        self.suspicion.is_some()
    }

    /// At the end, even one request with no reply is worth a check. Says whether there was one.
    pub fn suspect_silence(&mut self) -> bool {
        if self.silence.length > 0 && self.has_answered {
            self.suspicion.get_or_insert((Outage::Down, 0));
        }
        self.has_answered && matches!(self.suspicion, Some((Outage::Down, ..CHECKS_TO_BE_SURE)))
    }

    pub fn silence(&self) -> &Incident {
        &self.silence.incident
    }

    /// Says whether it is time to pause and check.
    pub fn observe(&mut self, exchange: &Arc<Exchange>) -> bool {
        let (op, case, status) = (exchange.op(), exchange.case(), exchange.status());
        let is_silent = match &exchange.interaction.outcome {
            Outcome::Failed { .. } => true,
            outcome => {
                status.is_some_and(is_gateway_error)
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
        if status_for_a_session(&exchange.interaction.outcome) == Some(401)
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
            let health_read = &mut self.health_reads[op.0];
            if self.only_reads[op.0]
                && health_read
                    .as_ref()
                    .is_none_or(|known| case.parameters.len() < known.parameters.len())
            {
                *health_read = Some(exchange.interaction.test_case.clone());
            }
        }
        if self.recent.len() == REMEMBERED {
            self.recent.pop_front();
        }
        self.recent.push_back(exchange.lightened(LONGEST_REMEMBERED));

        let outage = match self.suspicion {
            None if self.silence.length >= SUSPICIOUS_STREAK => Outage::Down,
            None if self.refusals.length >= SUSPICIOUS_STREAK && self.is_worth_checking() => {
                Outage::Unauthorized
            }
            _ => return false,
        };
        self.suspicion = Some((outage, 0));
        true
    }

    /// One operation may refuse for reasons of its own, such as a resource that is gone.
    fn is_worth_checking(&self) -> bool {
        let is_widespread = 2 * self.refusals.operations.len()
            >= self.reached.iter().filter(|reached| **reached).count();
        match self.health_read_among(&self.refusals.operations) {
            Some(health_read) => is_widespread || health_read.parameters.is_empty(),
            None => {
                is_widespread
                    && self.refusals.length >= CONVINCING_STREAK
                    && self.refusals.successes_meanwhile < self.refusals.length / 4
            }
        }
    }

    /// A read that the API used to accept. `None` if there was none.
    pub fn health_read(&self) -> Option<Arc<TestCase>> {
        match self.suspicion? {
            (Outage::Unauthorized, _) => self.health_read_among(&self.refusals.operations),
            // They take turns, since one read may stay broken when the rest are back.
            (Outage::Down, failed) => {
                let mut health_reads: Vec<_> = self.health_reads.iter().flatten().collect();
                health_reads.sort_by_key(|case| case.parameters.len());
                health_reads
                    .get(failed as usize % health_reads.len().clamp(1, 4))
                    .map(|&case| case.clone())
            }
        }
    }

    pub fn checked(&mut self, status: Option<u16>) -> HealthVerdict {
        let Some((outage, failed)) = self.suspicion else { return HealthVerdict::FalseAlarm };
        let has_read = self.health_read().is_some();
        let is_ill = match outage {
            Outage::Down => status.is_none_or(|status| has_read && is_gateway_error(status)),
            Outage::Unauthorized => status == Some(401) || !has_read,
        };
        if !is_ill {
            let was_refused = |failed: &Arc<Exchange>| !failed.interaction.outcome.has_connected();
            let was_down = failed > 0 || self.silence.incident.failed.iter().any(was_refused);
            (self.suspicion, self.silence, self.refusals) =
                (None, Streak::default(), Streak::default());
            return if was_down && outage == Outage::Down {
                HealthVerdict::Recovered
            } else {
                HealthVerdict::FalseAlarm
            };
        }
        self.suspicion = Some((outage, failed + 1));
        if failed + 1 == CHECKS_TO_BE_SURE && self.has_answered {
            let streak = if outage == Outage::Down { &self.silence } else { &self.refusals };
            return HealthVerdict::Confirmed(outage, streak.incident.clone());
        }
        HealthVerdict::Unsure((FIRST_GAP * (1 << failed.min(8))).min(LONGEST_GAP))
    }

    fn health_read_among(&self, operations: &[OpId]) -> Option<Arc<TestCase>> {
        let health_reads = operations.iter().filter_map(|op| self.health_reads[op.0].as_ref());
        health_reads.min_by_key(|case| case.parameters.len()).cloned()
    }
}

impl Streak {
    fn extend(&mut self, exchange: &Arc<Exchange>, recent: &VecDeque<Arc<Exchange>>) {
        if self.length == 0 {
            self.incident.before.extend(recent.iter().cloned());
        }
        if self.length < MOST_FAILURES_KEPT {
            self.incident.failed.push(exchange.clone());
        }
        if !self.operations.contains(&exchange.op()) {
            self.operations.push(exchange.op());
        }
        self.length += 1;
    }
}
