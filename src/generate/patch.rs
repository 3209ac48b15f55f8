//! JSON Patch, whose schemas seldom say what makes an operation well formed.

use serde_json::{Map, Value, json};

use super::brief::Declined;
use super::builder::ValueBuilder;
use super::conform;
use super::field::SchemaField;
use super::formats::fresh_word;
use super::implied::Clues;
use super::preset::{self, Preset};
use crate::document::{Api, Method, Operation, Status, pointer_step};
use crate::schema::{Property, Shape, Type};

/// A pointer to a member that the patched resource is likely to have: a free text among those that
/// the operation, or a read of its path, returns. Empty unless the method is PATCH: some frameworks
/// list the media type for every body.
pub fn target(api: &Api, operation: &Operation) -> String {
    if operation.method != Method::Patch {
        return String::new();
    }
    let readers = api.operations.iter().filter(|other| other.path == operation.path);
    let replies = readers.flat_map(|reader| &reader.replies);
    let successes = replies.filter(|reply| matches!(reply.status, Status::Exact(200..300)));
    let schemas = successes.flat_map(|reply| &reply.content).filter_map(|media| media.schema);
    let mut texts =
        schemas.flat_map(|schema| &api.schemas.shape(schema).properties).filter(|one| {
            let shape = api.schemas.shape(one.schema);
            shape.main_type == Some(Type::String)
                && !shape.read_only
                && shape.format.is_none()
                && shape.enumeration.is_empty()
        });
    // Changing a name or a key may lose the resource.
    let is_key =
        |one: &&Property| Clues::read(&one.name, "", api.schemas.shape(one.schema)).is_unique;
    let best = texts.clone().find(|one| !is_key(one)).or(texts.next());
    let name = best.map_or("description", |one| &one.name);
    format!("/{}", pointer_step(name))
}

/// A whole patch, for a body of that media type whose schema says nothing of its parts.
pub fn patch(builder: &mut ValueBuilder, shape: &Shape) -> Option<Value> {
    let (media, _) =
        builder.media.filter(|_| builder.path.is_empty() && !builder.patch_target.is_empty())?;
    let items = shape.items.map_or(shape, |items| builder.schemas.shape(items));
    let is_vague = items.properties.is_empty() && items.alternatives.is_empty();
    (is_vague && media.media_type.contains("json-patch")).then(
        || json!([{ "op": "add", "path": builder.patch_target, "value": fresh_word(builder.rng) }]),
    )
}

/// If the object is one operation of a patch, makes its members agree with each other.
pub fn mend_patch(
    builder: &mut ValueBuilder,
    object: &mut Map<String, Value>,
    fields: &[SchemaField],
    presets: &[Preset],
) -> Result<(), Declined> {
    let named = |name: &str| fields.iter().find(|field| *field.name == *name);
    let (Some(op), Some(path)) = (named("op"), named("path")) else { return Ok(()) };
    if builder.brief.fuzzer.is_some() || preset::insist(presets) {
        return Ok(());
    }
    let schemas = builder.schemas;
    let allows = |field: &SchemaField, value: &Value| conform::fits(schemas, field.schema, value);
    let is_free = schemas.shape(op.schema).enumeration.is_empty();
    // Adding a member that is there replaces it, so it works either way.
    let mut safest = ["add", "replace"].into_iter().map(Value::from);
    if (is_free || builder.is_plain() || !object.contains_key("op"))
        && let Some(verb) = safest.find(|verb| allows(op, verb))
    {
        object.insert("op".into(), verb);
    }
    let verb = object.get("op").and_then(Value::as_str).unwrap_or_default();
    let takes_source = matches!(verb, "move" | "copy");
    let takes_value = matches!(verb, "add" | "replace" | "test");
    let target = Value::from(builder.patch_target);
    for field in [path].into_iter().chain(named("from").filter(|_| takes_source)) {
        let pointer = object.get(&*field.name).and_then(Value::as_str);
        if !pointer.is_some_and(|text| text.starts_with('/')) && allows(field, &target) {
            object.insert(field.name.to_string(), target.clone());
        }
    }
    match named("value").filter(|_| takes_value && !object.contains_key("value")) {
        Some(value) => builder.add(object, value, &[]),
        None => Ok(()),
    }
}
