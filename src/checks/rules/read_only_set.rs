//! F303: a request set a field that the document calls `readOnly`.

use std::sync::Arc;
use std::time::Duration;

use super::{Rule, RuleResult, compare};
use crate::checks::READ_ONLY_SET;
use crate::document::{Api, Location};
use crate::exchange::{Exchange, inputs};

pub static RULE: Rule = Rule { kind: READ_ONLY_SET, judge, patience: Duration::ZERO };

/// The first read shows what the API puts in those fields by itself.
fn judge<'e>(api: &Api, shown: &'e [Arc<Exchange>]) -> Option<RuleResult<'e>> {
    let [.., usual, write, read] = shown else { return None };
    if matches!(write.status()?, 400 | 422) {
        return Some(RuleResult::Holds);
    }
    compare::shown(usual).and(compare::shown(read)).filter(|_| write.succeeded())?;

    let inputs = inputs(api, api.operation(write.op()));
    let read_only =
        inputs.iter().filter(|one| one.read_only && one.place.location == Location::Body);
    let paths: Vec<_> = read_only.map(|input| input.place.to_string()).collect();
    let sent = compare::sent(write);
    let evidence = sent
        .iter()
        .filter(|field| paths.contains(&format!("body.{}", field.path())))
        .filter(|field| field.within(read) == Some(field.value))
        .filter(|field| field.within(usual) != Some(field.value))
        .map(|field| format!("{} now holds {}, as sent", field.path(), field.value));
    RuleResult::of(write, "A readOnly field took the value that was sent", evidence)
}
