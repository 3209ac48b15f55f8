//! F114: a refused PUT or PATCH changed the resource all the same.

use std::sync::Arc;
use std::time::Duration;

use super::{Rule, RuleResult, compare, given};
use crate::checks::REFUSED_WRITE_APPLIED;
use crate::document::Api;
use crate::exchange::Exchange;

pub static RULE: Rule = Rule { kind: REFUSED_WRITE_APPLIED, judge, patience: Duration::ZERO };

fn judge<'e>(_: &Api, shown: &'e [Arc<Exchange>]) -> Option<RuleResult<'e>> {
    let [.., before, write, after] = shown else { return None };
    given(matches!(write.status()?, 400..500))?;
    compare::shown(before).and(compare::shown(after))?;

    let sent = compare::sent(write);
    let evidence = sent.iter().filter(|field| !field.drifts()).filter_map(|field| {
        match (field.within(before), field.within(after)) {
            (old, Some(new)) if old != Some(new) && compare::alike(new, field.value) => {
                Some(format!("{} now holds the refused value {new}", field.path()))
            }
            (Some(old), None) if !old.is_null() => Some(format!("{} is gone", field.path())),
            _ => None,
        }
    });
    RuleResult::of(write, "The write was refused, and changed the resource all the same", evidence)
}
