//! F926: a request gets its connection closed with no reply, while the API stays up.

use std::sync::Arc;
use std::time::Duration;

use super::{Rule, RuleResult};
use crate::checks::CONNECTION_DROPPED;
use crate::document::Api;
use crate::exchange::{Exchange, Outcome};

pub static RULE: Rule = Rule { kind: CONNECTION_DROPPED, judge, patience: Duration::ZERO };

/// The reason, if the request may have arrived and its connection was then closed.
pub fn dropped(exchange: &Exchange) -> Option<&str> {
    match &exchange.interaction.outcome {
        Outcome::Failed { reason, timed_out_waiting_for: None, connected: true } => Some(reason),
        _ => None,
    }
}

fn judge<'e>(_: &Api, shown: &'e [Arc<Exchange>]) -> Option<RuleResult<'e>> {
    let attempt = shown.last().filter(|last| last.status().is_some() || dropped(last).is_some())?;
    let evidence = dropped(attempt).map(str::to_owned);
    RuleResult::of(attempt, "The connection is closed with no reply, each time", evidence)
}
