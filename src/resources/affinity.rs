//! How likely it is, from names alone, that a field of a reply can feed an input.

use serde_json::Value;

use super::field_path::{ADDRESS, FieldPath, KEY, LOCATION, stated_path};
use super::tuning::{fit, prior};
use crate::dependencies::{ConsumerInput, InputKind, StatedLink};
use crate::document::pointer_key;
use crate::exchange::Spot;
use crate::exchange::json::is_integer;
use crate::names::is_serial;
use crate::names::references::{
    LIKE_A_NAME, LIKE_A_NUMBER, OCCASIONAL_KEYS, READABLE_KEYS, VERSIONS,
};
use crate::schema::{Shape, Type};
use crate::settings::MemorySettings;

/// From 0 to 1. `of_kind` gives how like the input's kind the field's collection is.
pub fn affinity(
    input: &ConsumerInput,
    shape: &Shape,
    field: &FieldPath,
    of_kind: impl FnOnce() -> f32,
    settings: &MemorySettings,
) -> f32 {
    let type_fit = type_fit(input, shape, &field.sample);
    // As `expectedRevision` is to `revision`.
    let is_its_version = || field.name.has_any(VERSIONS) && input.name.ends_with(&field.name);
    let is_namesake = !input.name.is_empty() && (input.name == field.name || is_its_version());
    if type_fit == 0.0 {
        return 0.0;
    } else if &*field.text == ADDRESS {
        return of_kind()
            * match input.kind {
                _ if input.takes_an_address => 1.0,
                InputKind::Reference => fit::ADDRESS,
                _ => 0.0,
            };
    } else if input.kind == InputKind::Plain && input.nouns.len() <= 2 {
        return if is_namesake { prior::PLAIN_NAMESAKE } else { 0.0 };
    }
    let at_home = Some(field.collection) == input.home;
    let of_kind = of_kind().max(at_home.into());
    let of_stem = input.likeness_to(&field.stem);
    let of_holder = field.holder.as_ref().map(|holder| input.likeness_to(holder));
    if of_kind + of_stem + of_holder.unwrap_or(0.0) == 0.0 && !is_namesake {
        return 0.0;
    }
    let as_own_field = match of_holder {
        None if field.refers && !is_namesake => of_kind * prior::POINTS_ELSEWHERE,
        None => of_kind * attribute_fit(input, field),
        Some(of_holder) => {
            (of_holder * prior::NESTED_RESOURCE).max(of_kind * prior::NESTED_PART)
                * attribute_fit(input, field)
        }
    };
    let as_reference = match field.name.attribute() == input.name.attribute() {
        _ if field.identifies => 0.0,
        true => of_stem * prior::REFERENCE,
        false => of_stem * prior::REFERENCE_BY_OTHER_ATTRIBUTE,
    };
    let by_kind = f32::from(goes_by_kind(input, settings)) * as_own_field.max(as_reference);
    let (stem, attribute) = input.name.split();
    let is_telling = !stem.is_empty() || attribute.is_some_and(|it| !is_serial(it) && it != "name");
    let by_name = match is_namesake {
        true if !settings.identifiers_by_resource_first || !settings.identifiers_by_resource => 1.0,
        true if is_telling => prior::TELLING_NAMESAKE,
        _ => 0.0,
    };
    let nearness = if at_home || input.home.is_none() { 1.0 } else { prior::AWAY_FROM_HOME };
    let form = if input.takes_an_address { fit::KEY_AS_ADDRESS } else { 1.0 };
    by_kind.max(by_name) * nearness * type_fit * form
}

/// The link that the user or the document states for this field, if there is one.
pub fn stated<'i>(input: &'i ConsumerInput, field: &FieldPath) -> Option<&'i StatedLink> {
    let text = &*field.text;
    let mut links = input.stated.iter().filter(|link| link.collection == field.collection);
    links.find(|link| match &link.from {
        None => true,
        Some(spot @ Spot::Reply(pointer)) if text != stated_path(spot) => {
            let names =
                pointer.split('/').filter(|it| !it.is_empty() && it.parse::<usize>().is_err());
            let path = pointer_key(&names.collect::<Vec<_>>().join("."));
            let is_nested = path.strip_suffix(text).is_some_and(|above| above.ends_with('.'));
            path == text || is_nested || path.is_empty() && text == KEY
        }
        Some(spot) => text == stated_path(spot),
    })
}

/// The value as the input's type has it.
pub fn converted(value: &Value, shape: &Shape) -> Value {
    match (value, shape.main_type) {
        (Value::Number(number), Some(Type::String)) => number.to_string().into(),
        (Value::String(text), Some(Type::Integer)) => {
            let number = text.parse().ok().and_then(serde_json::Number::from_i128);
            number.map_or_else(|| value.clone(), Value::Number)
        }
        _ => value.clone(),
    }
}

fn goes_by_kind(input: &ConsumerInput, settings: &MemorySettings) -> bool {
    let is_plural = input.is_key() && input.place.name().to_lowercase().ends_with("ids");
    settings.identifiers_by_resource
        && (settings.plural_identifiers || !is_plural)
        && (settings.names_by_resource || input.name.attribute() != Some("name"))
}

fn attribute_fit(input: &ConsumerInput, field: &FieldPath) -> f32 {
    let is_of_another = !field.stem.is_empty() && !field.identifies;
    let is_text = field.sample.is_string();
    match (input.name.attribute(), field.name.attribute()) {
        _ if &*field.text == KEY => 1.0,
        _ if &*field.text == LOCATION => fit::LOCATION,
        _ if input.name == field.name => 1.0,
        (wanted, found @ Some(_)) if wanted == found && is_of_another => {
            fit::SAME_ATTRIBUTE_OF_ANOTHER
        }
        (wanted, found @ Some(_)) if wanted == found => fit::SAME_ATTRIBUTE,
        (_, Some(_)) if is_of_another => fit::OTHER_ATTRIBUTE_OF_ANOTHER,
        (Some("name"), Some(found)) if LIKE_A_NAME.contains(&found) => fit::LIKE_A_NAME,
        (Some(wanted), Some("number")) if LIKE_A_NUMBER.contains(&wanted) => fit::LIKE_A_NUMBER,
        (Some(wanted), Some(found)) if is_serial(wanted) == is_serial(found) => fit::SAME_SORT,
        (Some(_), Some(_)) if is_text => fit::OTHER_SORT_TEXT,
        (Some(_), Some(_)) => fit::OTHER_SORT_NUMBER,
        (None, Some(found)) if READABLE_KEYS.contains(&found) => fit::READABLE_KEY,
        (None, Some("id")) => fit::ID,
        (None, Some(_)) => fit::ANY_IDENTIFIER,
        (_, None) if input.name.ends_with(&field.name) => fit::SAME_ENDING,
        (_, None) if !is_text => 0.0,
        (_, None) if OCCASIONAL_KEYS.contains(&field.name.last()) => fit::OCCASIONAL_KEY,
        (_, None) => fit::ANY_TEXT,
    }
}

fn type_fit(input: &ConsumerInput, shape: &Shape, sample: &Value) -> f32 {
    let takes_number = matches!(shape.main_type, Some(Type::Integer | Type::Number));
    let takes_uuid = shape.format.as_deref() == Some("uuid");
    match sample {
        Value::Number(_) if takes_number || shape.main_type.is_none() => 1.0,
        Value::Number(_) if takes_uuid => 0.0,
        Value::Number(_) if input.name.attribute().is_some_and(is_serial) => fit::NUMBER_AS_ID,
        Value::Number(_) => fit::NUMBER_AS_TEXT,
        Value::String(text) if takes_number => is_integer(text).into(),
        Value::String(text) if takes_uuid => (text.len() == 36).into(),
        _ => 1.0,
    }
}
