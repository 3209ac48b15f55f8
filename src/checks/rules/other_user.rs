//! F928 and F929: one user reads, changes or deletes what another made.

use std::sync::Arc;
use std::time::Duration;

use super::{Rule, RuleResult, compare, given, told};
use crate::checks::{OTHER_USERS_DATA, SHARED_BETWEEN_USERS};
use crate::document::{Api, Method};
use crate::exchange::{Exchange, Signed};

pub static SHARED: Rule = Rule { kind: SHARED_BETWEEN_USERS, judge, patience: Duration::ZERO };
pub static SEPARATE: Rule = Rule { kind: OTHER_USERS_DATA, ..SHARED };

/// The owner reads before and after, since a success may concern the other user's own copy.
fn judge<'e>(_: &Api, shown: &'e [Arc<Exchange>]) -> Option<RuleResult<'e>> {
    let (before, attempt, after) = match shown {
        [.., before, read] if read.case().signed == Signed::AsSecondUser => (before, read, read),
        [.., before, write, after] => (before, write, after),
        _ => return None,
    };
    // A 401 says that the second user is not signed in, and nothing of who owns what.
    given(before.succeeded() && attempt.status()? != 401)?;
    let is_changed = || {
        compare::sent(attempt).iter().filter(|field| !field.drifts()).any(|field| {
            field.within(after) == Some(field.value) && field.within(before) != Some(field.value)
        })
    };
    let (summary, is_reached) = match attempt.interaction.request.method {
        Method::Get => (
            "Another user can read the resource",
            attempt.succeeded() && compare::is_same(before, attempt),
        ),
        Method::Delete => {
            ("Another user can delete the resource", matches!(after.status()?, 404 | 410))
        }
        _ => ("Another user can change the resource", after.succeeded() && is_changed()),
    };
    let evidence = format!("For the second user, {}", told(attempt));
    RuleResult::of(attempt, summary, is_reached.then_some(evidence))
}
