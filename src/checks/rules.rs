//! The checks that take several exchanges: one file for each. `sequences` sends the requests.

pub mod auth_not_enforced;
pub mod compare;
pub mod connection_dropped;
pub mod created_but_not_found;
pub mod dead_location;
pub mod deleted_but_readable;
pub mod other_user;
pub mod partial_put;
pub mod put_not_idempotent;
pub mod read_only_set;
pub mod refused_write_applied;
pub mod wrong_parent;

use std::sync::Arc;
use std::time::Duration;

use super::{Description, FaultCode, Finding};
use crate::document::Api;
use crate::exchange::Exchange;
use crate::text::shortened;

/// A check of several exchanges.
pub trait SequenceCheck: Send + Sync {
    fn kind(&self) -> FaultCode;
    /// Reads the last few exchanges, oldest first. `None` if they do not set up what it judges.
    fn judge<'e>(&self, api: &Api, shown: &'e [Arc<Exchange>]) -> Option<RuleResult<'e>>;
    /// How long a lagging replica is given before the last exchange.
    fn patience(&self) -> Duration;
}

/// A [`SequenceCheck`] with no state of its own, as the built-in ones are.
#[derive(Clone, Copy)]
pub struct Rule {
    pub kind: FaultCode,
    pub judge: for<'e> fn(&Api, &'e [Arc<Exchange>]) -> Option<RuleResult<'e>>,
    pub patience: Duration,
}

impl SequenceCheck for Rule {
    fn kind(&self) -> FaultCode {
        self.kind
    }

    fn judge<'e>(&self, api: &Api, shown: &'e [Arc<Exchange>]) -> Option<RuleResult<'e>> {
        (self.judge)(api, shown)
    }

    fn patience(&self) -> Duration {
        self.patience
    }
}

pub enum RuleResult<'e> {
    Holds,
    /// With the exchange that is to blame.
    Broken(&'e Arc<Exchange>, Description),
}

const LAG: Duration = Duration::from_secs(1);

impl<'e> RuleResult<'e> {
    pub fn finding(self, kind: FaultCode, shown: &[Arc<Exchange>]) -> Option<Finding> {
        let Self::Broken(blamed, description) = self else { return None };
        let before = shown.iter().filter(|other| other.id() != blamed.id()).cloned().collect();
        Some(Finding { kind, exchange: blamed.clone(), before, description })
    }

    /// Broken if there is any evidence, each piece of which is a line of detail.
    pub fn of(
        blamed: &'e Arc<Exchange>,
        summary: &str,
        evidence: impl IntoIterator<Item = String>,
    ) -> Option<Self> {
        const MOST_DETAILS: usize = 10;
        let lines = evidence.into_iter().take(MOST_DETAILS);
        let details: Vec<_> = lines.map(|line| shortened(&line)).collect();
        Some(match details.is_empty() {
            true => Self::Holds,
            false => Self::Broken(blamed, Description { summary: summary.to_owned(), details }),
        })
    }
}

/// For `?`: a rule judges only if this is so.
fn given(condition: bool) -> Option<()> {
    condition.then_some(())
}

/// A 202 promises nothing yet.
fn took_effect(write: &Exchange) -> bool {
    write.succeeded() && write.status() != Some(202)
}

/// Such as `GET http://localhost/pets/1 answered 200`.
pub fn told(exchange: &Exchange) -> String {
    let request = &exchange.interaction.request;
    let status = exchange.status().map_or("nothing".to_owned(), |status| status.to_string());
    format!("{} {} answered {status}", request.method.as_str(), request.url)
}
