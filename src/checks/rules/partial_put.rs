//! F117: after a PUT, a field that it sent is as it was, or one that it left out remains.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::compare::{self, BodyField};
use super::{Rule, RuleResult, given, took_effect};
use crate::checks::PARTIAL_PUT;
use crate::checks::write_only::is_blanked;
use crate::document::Api;
use crate::exchange::Exchange;

pub static RULE: Rule = Rule { kind: PARTIAL_PUT, judge, patience: Duration::ZERO };

fn judge<'e>(_: &Api, shown: &'e [Arc<Exchange>]) -> Option<RuleResult<'e>> {
    let [.., new, full_put, filled, least_put, last] = shown else { return None };
    given(took_effect(full_put) && took_effect(least_put))?;
    compare::shown(new).and(compare::shown(filled)).and(compare::shown(last))?;

    let (full, least) = (compare::sent(full_put), compare::sent(least_put));
    let comparable = || full.iter().filter(|field| is_comparable(field));
    let holds = |field: &BodyField, read| {
        field.within(read).is_some_and(|v| compare::alike(v, field.value))
    };

    // What the resource held when it was new may be a default, which the PUT is right to restore.
    let remaining = comparable()
        .filter(|field| least.iter().all(|sent| sent.names[0] != field.names[0]))
        .filter(|field| !holds(field, new) && holds(field, filled) && holds(field, last))
        .map(|field| format!("{} was left out, and is still {}", field.path(), field.value));
    if let found @ Some(RuleResult::Broken(..)) =
        RuleResult::of(least_put, "A field that the PUT left out keeps its value", remaining)
    {
        return found;
    }

    // A value that moved at all may have been normalised, and a number may have been clamped.
    let ignored = comparable().filter(|field| field.value.is_string()).filter_map(|field| {
        let now = field.within(filled).filter(|now| field.within(new) == Some(now))?;
        let line = || format!("{} was sent as {}, and is still {now}", field.path(), field.value);
        // The name by which the path finds the resource is a key too.
        let is_key = compare::key(filled.case()).is_some_and(|key| compare::alike(&key.value, now));
        (!holds(field, filled) && !is_blanked(now) && !is_key).then(line)
    });
    RuleResult::of(full_put, "A field that the PUT sent keeps its old value", ignored)
}

/// Keys and the time of creation cannot change.
fn is_comparable(field: &BodyField) -> bool {
    !matches!(field.value, Value::Null | Value::Array(_) | Value::Object(_))
        && !field.drifts()
        && !field.is_key()
        && !field.is_called(&["created"])
}
