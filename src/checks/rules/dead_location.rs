//! F120: the `Location` of a new resource leads to nothing.

use std::sync::Arc;

use super::{LAG, Rule, RuleResult, given, told, took_effect};
use crate::checks::DEAD_LOCATION;
use crate::document::Api;
use crate::exchange::Exchange;

pub static RULE: Rule = Rule { kind: DEAD_LOCATION, judge, patience: LAG };

fn judge<'e>(_: &Api, shown: &'e [Arc<Exchange>]) -> Option<RuleResult<'e>> {
    let [.., creation, read] = shown else { return None };
    given(took_effect(creation))?;
    // The target need not offer GET, and a server error there is a fault of its own.
    let evidence = matches!(read.status()?, 404 | 410).then(|| told(read));
    RuleResult::of(creation, "Nothing is found at the Location of the new resource", evidence)
}
