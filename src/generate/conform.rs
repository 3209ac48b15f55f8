//! Making a value from elsewhere conform to a request's schema.

use serde_json::Value;

use super::formats;
use crate::schema::{Direction, SchemaId, Schemas, Shape, Type};

/// A schema that cannot judge refuses nothing.
pub fn fits(schemas: &Schemas, schema: SchemaId, value: &Value) -> bool {
    schemas.fits(schema, value, Direction::Request).unwrap_or(true)
}

/// An example or a default as it can be sent, if it can.
pub fn stated(schemas: &Schemas, schema: SchemaId, value: &Value, omit_hal: bool) -> Option<Value> {
    let mut value = value.clone();
    cut(schemas, schema, omit_hal, &mut value);
    (!value.is_null() && fits(schemas, schema, &value)).then_some(value)
}

/// A reply's value, with only the members that a request of this schema declares and may carry.
pub fn as_a_request(schemas: &Schemas, schema: Option<SchemaId>, shown: &Value) -> Value {
    let (schema, mut value) = (schema.unwrap_or(Schemas::ANY), shown.clone());
    cut(schemas, schema, true, &mut value);
    let declared = &schemas.shape(schema).properties;
    if let Some(members) = value.as_object_mut().filter(|_| !declared.is_empty()) {
        members.retain(|name, it| !it.is_null() && declared.iter().any(|one| *one.name == **name));
    }
    value
}

/// Points the web and e-mail addresses of an example at a reserved domain, since the API may call
/// or write to them.
pub fn disarmed(example: &Value) -> Value {
    match example {
        Value::String(text) => {
            with_reserved_host(text).map_or_else(|| example.clone(), Value::from)
        }
        Value::Array(items) => items.iter().map(disarmed).collect(),
        Value::Object(members) => members.iter().map(|(key, one)| (key, disarmed(one))).collect(),
        _ => example.clone(),
    }
}

fn with_reserved_host(text: &str) -> Option<String> {
    let (before, rest) = match text.split_once("://") {
        _ if text.contains(char::is_whitespace) => return None,
        Some((scheme, _)) if matches!(scheme, "http" | "https") => text.split_at(scheme.len() + 3),
        Some(_) => return None,
        None => text.split_at(text.rfind('@').filter(|at| *at > 0)? + 1),
    };
    let (host, after) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
    let mut labels = host.split(':').next()?.rsplit('.');
    let is_real = match (labels.next()?, labels.next()) {
        ("test" | "invalid" | "example", _) | ("com" | "net" | "org", Some("example")) => false,
        // Not an address, but a version as in `name@1.2`.
        (top, second) if before.ends_with('@') => {
            second.is_some() && top.chars().all(char::is_alphabetic)
        }
        _ => true,
    };
    is_real.then(|| [before, formats::DOMAIN, after].concat())
}

/// A quick look at type, enumeration and length, for where a full check would cost too much.
pub fn suits(shape: &Shape, value: &Value) -> bool {
    has_type(shape, value)
        && has_length(shape, value)
        && (shape.enumeration.is_empty() || shape.enumeration.contains(value))
}

pub fn has_type(shape: &Shape, value: &Value) -> bool {
    shape.types.allows(Type::of(value))
}

pub fn has_length(shape: &Shape, value: &Value) -> bool {
    let allowed = shape.min_length.unwrap_or(0)..=shape.max_length.unwrap_or(u64::MAX);
    value.as_str().is_none_or(|text| allowed.contains(&(text.chars().count() as u64)))
}

pub fn is_hal(name: &str) -> bool {
    matches!(name, "_links" | "_embedded")
}

/// Takes out of a value the members that a request does not carry.
fn cut(schemas: &Schemas, schema: SchemaId, omit_hal: bool, value: &mut Value) {
    let shape = schemas.shape(schema);
    match value {
        Value::Array(items) => {
            let schema = shape.items.unwrap_or(Schemas::ANY);
            items.iter_mut().for_each(|item| cut(schemas, schema, omit_hal, item));
        }
        Value::Object(members) => members.retain(|name, member| {
            let branches = shape.alternatives.iter().map(|&one| schemas.shape(one));
            let mut all = [shape].into_iter().chain(branches).flat_map(|one| &one.properties);
            let declared = all.find(|one| *one.name == **name);
            let schema =
                declared.map(|one| one.schema).or(shape.additional).unwrap_or(Schemas::ANY);
            cut(schemas, schema, omit_hal, member);
            let is_optional_hal = is_hal(name) && !declared.is_some_and(|one| one.required);
            !(schemas.shape(schema).read_only || omit_hal && is_optional_hal)
        }),
        _ => {}
    }
}
