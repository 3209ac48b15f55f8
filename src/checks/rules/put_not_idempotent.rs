//! F118: the same PUT, sent again, changes the resource again.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::compare::{self, BodyField};
use super::{Rule, RuleResult, given, took_effect};
use crate::checks::PUT_NOT_IDEMPOTENT;
use crate::document::Api;
use crate::exchange::Exchange;

pub static RULE: Rule = Rule { kind: PUT_NOT_IDEMPOTENT, judge, patience: Duration::ZERO };

/// The last read follows no write, and so shows what moves by itself.
fn judge<'e>(_: &Api, shown: &'e [Arc<Exchange>]) -> Option<RuleResult<'e>> {
    let [.., put, first, same_put, second, control] = shown else { return None };
    given(took_effect(put) && took_effect(same_put))?;
    compare::shown(second).and(compare::shown(control))?;

    let fields = compare::shown(first)?;
    let evidence = fields.iter().filter(|field| !field.drifts() && !field.is_key());
    let evidence = evidence.filter_map(|field| {
        let (old, new) = (measure(field, first)?, measure(field, second)?);
        let is_changed = old != new && measure(field, control)? == new;
        is_changed.then(|| format!("{} went from {old} to {new}", field.path()))
    });
    RuleResult::of(same_put, "Repeating the PUT changes the resource again", evidence)
}

/// Numbers, booleans and the lengths of arrays. Strings hold too many times and hashes.
fn measure(field: &BodyField, read: &Exchange) -> Option<String> {
    const LEAST_UNIX_TIME: f64 = 1e9;
    match field.within(read)? {
        Value::Array(items) => Some(format!("{} items", items.len())),
        Value::Bool(truth) => Some(truth.to_string()),
        Value::Number(number) if number.as_f64()? < LEAST_UNIX_TIME => Some(number.to_string()),
        _ => None,
    }
}
