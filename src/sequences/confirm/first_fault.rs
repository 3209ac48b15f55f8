//! The first fault of a cause, and what it is worth spending on it.

use std::sync::Arc;

use crate::checks::{API_WENT_DOWN, Cause, Severity, with_prerequisites, writes_behind};
use crate::exchange::{Exchange, TestCase};
use crate::feedback::ErrorKind;
use crate::sequences::SequenceContext;

const ALWAYS_TRIED_ALONE: usize = 10;

pub struct FirstFault {
    pub cause: Arc<Cause>,
    pub exchange: Arc<Exchange>,
    pub is_first: bool,
    /// A request that the operation accepted.
    pub accepted: Option<Arc<TestCase>>,
    /// How many errors were taken up before it.
    pub rank: usize,
}

impl FirstFault {
    pub fn is_worth_trying(&self, context: &SequenceContext) -> bool {
        let kind = &self.cause.kind;
        let is_safe = self.exchange.interaction.request.method.is_safe();
        context.settings.checks.confirm_and_shrink
            && (kind.severity == Severity::Error || is_safe || self.setup(&[]).is_empty())
            && context.catalogue.rule(kind.code).is_none()
            // An API-wide fault is said once, so it would not show again.
            && !kind.is_api_wide()
            && kind.code != API_WENT_DOWN
    }

    /// A warning is worth no more, and a hang or a gateway's error may be the API going down.
    pub fn gets_one_resend(&self) -> bool {
        self.cause.kind.severity == Severity::Warning
            || self.exchange.interaction.outcome.is_outage()
    }

    /// Only that tells a race from a plain fault, but it holds up the whole run.
    pub fn is_tried_alone(&self) -> bool {
        !self.gets_one_resend()
            && (self.rank < ALWAYS_TRIED_ALONE || ErrorKind::Race.is_said_in(&self.cause.summary))
    }

    /// What to send first: these writes, and whatever they and the failing request need.
    pub fn setup(&self, writes: &[Arc<TestCase>]) -> Vec<Arc<TestCase>> {
        let failing = &self.exchange.interaction.test_case;
        let mut setup = with_prerequisites([failing].into_iter().chain(writes));
        setup.retain(|case| case.id != failing.id);
        setup
    }

    /// The earlier writes that may have led up to it, oldest first.
    pub fn writes(&self) -> Vec<Arc<TestCase>> {
        let history = writes_behind(&self.exchange).iter().map(|recipe| &recipe.test_case);
        let mut writes: Vec<_> = history.cloned().collect();
        let needed = self.setup(&[]);
        writes.retain(|write| needed.iter().all(|case| case.id != write.id));
        writes.sort_by_key(|write| write.id);
        writes.dedup_by_key(|write| write.id);
        writes
    }
}
