//! The checks that take several exchanges: one file for each. `scripts` sends the requests.

pub mod auth_not_enforced;
pub mod connection_dropped;
pub mod created_but_not_found;
pub mod dead_location;
pub mod deleted_but_readable;
pub mod other_user;
pub mod partial_put;
pub mod put_not_idempotent;
pub mod read_only_set;
pub mod refused_write_applied;
pub mod thing;
pub mod wrong_parent;

use std::sync::Arc;
use std::time::Duration;

use super::{Description, FaultKind, Objection};
use crate::document::Api;
use crate::exchange::Exchange;
use crate::text::shortened;

pub struct Rule {
    pub kind: &'static FaultKind,
    /// Reads the last few exchanges, oldest first. `None` if they do not set up what it judges.
    pub judge: for<'e> fn(&Api, &'e [Arc<Exchange>]) -> Option<Finding<'e>>,
    /// How long a lagging replica is given before the last exchange.
    pub patience: Duration,
}

pub enum Finding<'e> {
    Holds,
    /// With the exchange that is to blame.
    Broken(&'e Arc<Exchange>, Description),
}

const LAG: Duration = Duration::from_secs(1);

static RULES: [&Rule; 12] = [
    &auth_not_enforced::RULE,
    &connection_dropped::RULE,
    &created_but_not_found::RULE,
    &dead_location::RULE,
    &deleted_but_readable::RULE,
    &other_user::SHARED,
    &other_user::SEPARATE,
    &partial_put::RULE,
    &put_not_idempotent::RULE,
    &read_only_set::RULE,
    &refused_write_applied::RULE,
    &wrong_parent::RULE,
];

impl Rule {
    pub fn of(kind: &FaultKind) -> Option<&'static Self> {
        RULES.iter().copied().find(|rule| rule.kind == kind)
    }

    pub fn objection(&self, api: &Api, shown: &[Arc<Exchange>]) -> Option<Objection> {
        self.objection_to((self.judge)(api, shown)?, shown)
    }

    pub fn objection_to(&self, finding: Finding, shown: &[Arc<Exchange>]) -> Option<Objection> {
        let Finding::Broken(blamed, description) = finding else { return None };
        let before = shown.iter().filter(|other| other.id() != blamed.id()).cloned().collect();
        Some(Objection { kind: self.kind, exchange: blamed.clone(), before, description })
    }
}

impl<'e> Finding<'e> {
    /// Broken if there is any evidence, each piece of which is a line of detail.
    fn of(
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
fn told(exchange: &Exchange) -> String {
    let request = &exchange.interaction.request;
    let status = exchange.status().map_or("nothing".to_owned(), |status| status.to_string());
    format!("{} {} answered {status}", request.method.as_str(), request.url)
}
