//! F923: a child is served under a parent that it does not belong to.

use std::sync::Arc;
use std::time::Duration;

use super::{Rule, RuleResult, compare, given, told};
use crate::checks::WRONG_PARENT;
use crate::document::Api;
use crate::exchange::Exchange;

pub static RULE: Rule = Rule { kind: WRONG_PARENT, judge, patience: Duration::ZERO };

fn judge<'e>(_: &Api, shown: &'e [Arc<Exchange>]) -> Option<RuleResult<'e>> {
    let [.., at_home, elsewhere] = shown else { return None };
    given(
        at_home.succeeded() && at_home.interaction.request.url != elsewhere.interaction.request.url,
    )?;
    let evidence = compare::is_same(at_home, elsewhere).then(|| [told(at_home), told(elsewhere)]);
    RuleResult::of(
        elsewhere,
        "The resource is served under another parent too",
        evidence.into_iter().flatten(),
    )
}
