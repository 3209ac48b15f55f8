//! Whether a request, as it left, keeps to the document.
//!
//! It is read back from its bytes, as a server would, and is forbidden only if every reasonable
//! reading of it is.

mod body;
mod fields;
mod parameters;
#[cfg(test)]
mod tests;

use serde_json::Value;

use super::reply_shape::MASK;
use crate::document::{Api, Location, Operation, pointer_key};
use crate::exchange::{Place, Request, Segment};
use crate::schema::{Direction, SchemaId, Schemas, Violation};

/// From the best to the worst.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Conformance {
    Allowed,
    /// It can be read either way, or not at all.
    Unclear,
    /// With the rule that it breaks.
    Forbidden(String),
}

use Conformance::{Allowed, Forbidden, Unclear};

/// Judges a whole request.
pub fn of_request(api: &Api, operation: &Operation, request: &Request) -> Conformance {
    let parameters = operation.parameters.iter();
    let parameters = parameters.map(|one| parameters::judge(api, operation, one, request, &[]));
    let body = body::judge(&api.schemas, operation, request, &[]);
    // Rules between parameters are not judged here.
    let has_rules = operation.extensions.contains_key("x-dependencies");
    let rest =
        if has_rules || parameters::has_undeclared(operation, request) { Unclear } else { Allowed };
    parameters.fold(body.max(rest), Conformance::max)
}

/// Judges one place of a request, so that a flaw elsewhere is not blamed on it.
pub fn of_place(api: &Api, operation: &Operation, request: &Request, place: &Place) -> Conformance {
    if place.location == Location::Body {
        return body::judge(&api.schemas, operation, request, &place.segments);
    }
    let mut declared = operation.parameters.iter();
    match declared
        .find(|one| one.location == place.location && place.names().next() == Some(&one.name))
    {
        Some(one) => parameters::judge(api, operation, one, request, &place.segments[1..]),
        None => Unclear,
    }
}

/// Judges the piece of a value at `focus`; `excused` violations leave it unclear.
fn judge_value(
    schemas: &Schemas,
    schema: SchemaId,
    value: &Value,
    focus: &[Segment],
    excused: impl Fn(&Violation) -> bool,
) -> Conformance {
    match schemas.fits(schema, value, Direction::Request) {
        Ok(true) if is_plain(schemas, schema, value) => Allowed,
        Ok(true) | Err(_) => Unclear,
        Ok(false) => {
            let is_masked = |breach: &Violation| {
                value
                    .pointer(&breach.at)
                    .and_then(Value::as_str)
                    .is_some_and(|text| text.contains(MASK))
            };
            let mut breaches = schemas.breaches(schema, value).into_iter();
            let found =
                breaches.find(|one| concerns(one, focus) && !is_masked(one) && !excused(one));
            found.map_or(Unclear, |breach| Forbidden(breach.message))
        }
    }
}

/// Whether a violation lies at the focus or inside it, or is of a rule above that covers it.
fn concerns(violation: &Violation, focus: &[Segment]) -> bool {
    let mut steps = violation.at.split('/').skip(1);
    focus.iter().all(|segment| match (segment, steps.next()) {
        (Segment::Member(name), Some(step)) => pointer_key(step) == **name,
        (Segment::Items, Some(_)) => true,
        (Segment::Member(name), None) if violation.keyword == "required" => {
            violation.message.starts_with(&Value::from(&**name).to_string())
        }
        (_, None) => ["anyOf", "oneOf", "not", "contains"].contains(&violation.keyword.as_str()),
    })
}

/// Whether a value that fits has nothing that servers refuse all the same: control characters,
/// undeclared or read-only members, a float on the edge of a bound.
fn is_plain(schemas: &Schemas, schema: SchemaId, value: &Value) -> bool {
    let shape = schemas.shape(schema);
    match value {
        Value::String(text) => !text.contains(char::is_control),
        Value::Number(number) if shape.format.as_deref() == Some("float") => {
            let rounded = number.as_f64().unwrap_or_default() as f32;
            let mut bounds = shape.minimum.iter().chain(&shape.maximum);
            !bounds.any(|bound| bound.exclusive && bound.value as f32 == rounded)
        }
        Value::Array(items) => {
            items.iter().all(|item| is_plain(schemas, shape.items.unwrap_or(Schemas::ANY), item))
        }
        Value::Object(members) => members.iter().all(|(name, member)| {
            let shapes = shape.alternatives.iter().map(|id| schemas.shape(*id)).chain([shape]);
            let declared =
                shapes.flat_map(|shape| &shape.properties).find(|one| *one.name == **name);
            let schema = declared.map(|one| one.schema).or(shape.additional);
            schema.is_some_and(|id| !schemas.shape(id).read_only && is_plain(schemas, id, member))
        }),
        _ => true,
    }
}
