//! F113: read, deleted, and read again just as it was.

use std::sync::Arc;

use super::{LAG, Rule, RuleResult, compare, given, told, took_effect};
use crate::checks::DELETED_BUT_READABLE;
use crate::document::Api;
use crate::exchange::Exchange;
use crate::names::has_word;

pub static RULE: Rule = Rule { kind: DELETED_BUT_READABLE, judge, patience: LAG };

/// Words with which a document, or a field, says that a deletion keeps the resource.
const KEEPING: [&str; 16] = [
    "soft",
    "archive",
    "archives",
    "archived",
    "deactivate",
    "deactivates",
    "disable",
    "disables",
    "cancel",
    "cancels",
    "reset",
    "resets",
    "clear",
    "clears",
    "trash",
    "revoke",
];

fn judge<'e>(api: &Api, shown: &'e [Arc<Exchange>]) -> Option<RuleResult<'e>> {
    let [.., before, deletion, after] = shown else { return None };
    given(before.succeeded() && took_effect(deletion))?;
    let operation = api.operation(deletion.op());
    let words = operation.summary.iter().chain(&operation.description).map(String::as_str);
    given(!words.chain([&*operation.name]).any(|text| has_word(text, &KEEPING)))?;
    // The deletion may name a part of what the read shows, or a whole collection.
    given(compare::key(deletion.case())?.value == compare::key(after.case())?.value)?;

    let is_there = after.succeeded() && is_unchanged(before, after);
    let evidence = is_there.then(|| format!("Afterwards, {}", told(after)));
    RuleResult::of(
        deletion,
        "The resource can still be read, unchanged, after its deletion",
        evidence,
    )
}

/// Any change may be the mark of a soft deletion, or show another resource that was given the id.
fn is_unchanged(before: &Exchange, after: &Exchange) -> bool {
    let (Some(old), Some(new)) = (compare::shown(before), compare::shown(after)) else {
        return false;
    };
    let may_move = |field: &compare::BodyField| {
        field.drifts() && !field.is_called(&KEEPING) && !field.is_called(&["deleted", "removed"])
    };
    old.len() == new.len()
        && new.iter().all(|field| field.within(before) == Some(field.value) || may_move(field))
}
