//! F924: a successful reply holds the value of a `writeOnly` member.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;
use serde_json::Value;

use super::{CheckResult, FaultCode, ReplyCheck, Signature, Subject, WRITE_ONLY_RETURNED};
use crate::document::{Api, Operation};
use crate::schema::{Direction, SchemaId, Schemas};
use crate::settings::ChecksSettings;

#[derive(Debug)]
pub struct WriteOnly;

impl ReplyCheck for WriteOnly {
    fn kind(&self) -> FaultCode {
        WRITE_ONLY_RETURNED
    }

    fn concerns(&self, api: &Api, operation: &Operation) -> bool {
        may_return_one(api, operation)
    }

    fn judge(&self, subject: &Subject, _: &ChecksSettings) -> CheckResult {
        returned(subject).map_or(CheckResult::Holds, CheckResult::broken)
    }

    fn signature(&self, subject: &Subject) -> Signature {
        let name = returned(subject).unwrap_or_default();
        Signature::of(format!("The reply holds a value for \"{name}\", which is writeOnly"))
    }
}

/// In a large document nearly every schema leads to every other.
const MOST_SCHEMAS_SEARCHED: usize = 300;
const DEEPEST_CHOICE: usize = 4;

/// Few operations do, and the others are spared a walk through every reply.
fn may_return_one(api: &Api, operation: &Operation) -> bool {
    let content = operation.replies.iter().flat_map(|reply| &reply.content);
    let mut to_open: VecDeque<SchemaId> = content.filter_map(|media| media.schema).collect();
    let mut seen = FxHashSet::default();
    while let Some(schema) = to_open.pop_front().filter(|_| seen.len() < MOST_SCHEMAS_SEARCHED) {
        if seen.insert(schema) {
            let shape = api.schemas.shape(schema);
            if shape.write_only {
                return true;
            }
            to_open.extend(shape.properties.iter().map(|one| one.schema).chain(shape.items));
            to_open.extend(
                shape.alternatives.iter().chain(&shape.additional).chain(&shape.prefix_items),
            );
        }
    }
    false
}

fn returned<'a>(subject: &Subject<'a>) -> Option<&'a str> {
    let json = subject.exchange.json().filter(|_| subject.exchange.succeeded())?;
    search(&subject.api.schemas, subject.media?.schema?, json, DEEPEST_CHOICE)
}

fn search<'s>(
    schemas: &'s Schemas,
    schema: SchemaId,
    value: &Value,
    depth: usize,
) -> Option<&'s str> {
    let shape = schemas.shape(schema);
    if !shape.alternatives.is_empty() && depth > 0 {
        // Every branch that the value fits must say so.
        let fits = |id: &&SchemaId| schemas.fits(**id, value, Direction::Reply) == Ok(true);
        let found =
            shape.alternatives.iter().filter(fits).map(|id| search(schemas, *id, value, depth - 1));
        if let Some(found) = found.reduce(Option::and) {
            return found;
        }
    }
    match value {
        Value::Array(items) => {
            let each = shape.prefix_items.iter().chain(shape.items.iter().cycle());
            each.zip(items).find_map(|(schema, item)| search(schemas, *schema, item, depth))
        }
        Value::Object(members) => members.iter().find_map(|(name, member)| {
            match shape.properties.iter().find(|property| *property.name == **name) {
                Some(property) if schemas.shape(property.schema).write_only => {
                    (!is_blanked(member)).then_some(&*property.name)
                }
                property => search(
                    schemas,
                    property.map(|it| it.schema).or(shape.additional)?,
                    member,
                    depth,
                ),
            }
        }),
        _ => None,
    }
}

/// Whether the API has put something in the value's place. Our own masks hide real values.
pub(super) fn is_blanked(value: &Value) -> bool {
    const STAND_INS: [&str; 5] = ["redacted", "hidden", "filtered", "masked", "secret"];
    match value {
        Value::Null => true,
        Value::String(text) => {
            let word = text.trim_matches(|character: char| !character.is_alphanumeric());
            text.contains("***")
                || word.chars().all(|character| matches!(character, 'x' | 'X'))
                || STAND_INS.iter().any(|stand_in| word.eq_ignore_ascii_case(stand_in))
        }
        Value::Array(items) => items.iter().all(is_blanked),
        Value::Object(members) => members.values().all(is_blanked),
        Value::Bool(_) | Value::Number(_) => false,
    }
}
