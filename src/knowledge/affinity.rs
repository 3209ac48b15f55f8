//! How likely it is, from names alone, that a field of a reply can feed an input.

use serde_json::Value;

use super::catalogue::{Catalogue, Column, KEY, LOCATION};
use super::want::{Need, StatedLink, Want};
use crate::exchange::Spot;
use crate::names::{Words, is_serial};
use crate::schema::{Shape, Type};
use crate::settings::MemorySettings;

/// From 0 to 1.
pub fn affinity(
    want: &Want,
    shape: &Shape,
    column: &Column,
    catalogue: &Catalogue,
    settings: &MemorySettings,
) -> f32 {
    let pool = catalogue.pool(column.pool);
    let fit = type_fit(want, shape, &column.sample);
    if fit == 0.0 {
        return 0.0;
    }
    let at_home = want.home.is_some() && pool.route == want.home;
    let is_same_name = !want.name.is_empty() && want.name == column.name;
    if want.need == Need::Plain && want.nouns.len() <= 2 {
        return if is_same_name { 0.3 } else { 0.0 };
    }

    let stem = &column.stem;
    let of_pool =
        pool.nouns.iter().map(|noun| want.fancies(noun)).fold(f32::from(at_home), f32::max);
    let is_about_other = |other: &Words| want.fancies(other) == 0.0;
    if of_pool == 0.0
        && !is_same_name
        && is_about_other(stem)
        && column.holder.iter().all(is_about_other)
    {
        return 0.0;
    }
    let by_own_field = match &column.holder {
        None if column.refers && !is_same_name => of_pool * 0.1,
        None => of_pool * attribute_fit(want, column),
        // The owner's login is a user's key, and the commit's `sha` may be a file's.
        Some(holder) => {
            (want.fancies(holder) * 0.75).max(of_pool * 0.3) * attribute_fit(want, column)
        }
    };
    // An order's `customer_id` is a customer's key.
    let by_reference = match stem.is_empty() || column.identifies {
        true => 0.0,
        false => {
            want.fancies(stem) * if column.name.attribute() == want.attribute() { 0.6 } else { 0.3 }
        }
    };
    let by_kind = match settings.identifiers_by_resource && is_allowed(want, settings) {
        true => by_own_field.max(by_reference),
        false => 0.0,
    };
    let is_telling = !want.name.split().0.is_empty()
        || want.attribute().is_some_and(|word| !is_serial(word) && word != "name");
    let by_name = match is_same_name {
        true if !settings.identifiers_by_resource_first || !settings.identifiers_by_resource => 1.0,
        true if is_telling => 0.4,
        _ => 0.0,
    };
    let nearness = if at_home || want.home.is_none() { 1.0 } else { 0.75 };
    by_kind.max(by_name) * nearness * fit
}

/// The link that the user or the document states for this column, if there is one.
pub fn stated<'w>(
    want: &'w Want,
    column: &Column,
    catalogue: &Catalogue,
) -> Option<&'w StatedLink> {
    let route = catalogue.pool(column.pool).route;
    want.stated.iter().find(|link| {
        let names_column = match &link.from {
            None => true,
            Some(Spot::Reply(pointer)) => {
                let names = pointer
                    .split('/')
                    .filter(|name| !name.is_empty() && name.parse::<usize>().is_err());
                let path = names.collect::<Vec<_>>().join(".");
                let is_nested =
                    path.strip_suffix(&*column.path).is_some_and(|above| above.ends_with('.'));
                path == *column.path || is_nested || path.is_empty() && &*column.path == KEY
            }
            Some(Spot::Header(name)) if !name.eq_ignore_ascii_case("location") => {
                *column.path == **name
            }
            Some(Spot::Header(_) | Spot::LocationEnd) => &*column.path == LOCATION,
            Some(Spot::Request(place)) => *column.path == *place.name(),
        };
        route == Some(link.route) && names_column
    })
}

fn is_allowed(want: &Want, settings: &MemorySettings) -> bool {
    let is_plural = want.need == Need::Key && want.place.name().to_lowercase().ends_with("ids");
    (settings.plural_identifiers || !is_plural)
        && (settings.names_by_resource || want.attribute() != Some("name"))
}

/// How well a field of the right kind of thing suits the want.
fn attribute_fit(want: &Want, column: &Column) -> f32 {
    let (stem, attribute) = (&column.stem, column.name.attribute());
    let is_text = column.sample.is_string();
    match (want.attribute(), attribute) {
        _ if &*column.path == KEY => 1.0,
        _ if &*column.path == LOCATION => 0.7,
        _ if want.name == column.name => 1.0,
        (Some(wanted), Some(found)) if wanted == found => {
            if stem.is_empty() || column.identifies {
                0.9
            } else {
                0.4
            }
        }
        (_, Some(_)) if !stem.is_empty() && !column.identifies => 0.15,
        (Some("name"), Some("login" | "slug" | "handle")) => 0.7,
        (Some("index" | "no"), Some("number")) => 0.9,
        (Some(wanted), Some(found)) if is_serial(wanted) == is_serial(found) => 0.5,
        (Some(_), Some(_)) => {
            if is_text {
                0.35
            } else {
                0.15
            }
        }
        (None, Some("name" | "login" | "slug")) => 0.75,
        (None, Some("id")) => 0.7,
        (None, Some(_)) => 0.4,
        (_, None) if want.name.ends_with(&column.name) => 0.8,
        (_, None) if is_text && ["title", "secret", "token"].contains(&column.name.last()) => 0.4,
        (_, None) => {
            if is_text {
                0.06
            } else {
                0.0
            }
        }
    }
}

fn type_fit(want: &Want, shape: &Shape, sample: &Value) -> f32 {
    let wants_number = matches!(shape.main_type, Some(Type::Integer | Type::Number));
    match sample {
        Value::Number(_) if wants_number || shape.main_type.is_none() => 1.0,
        Value::Number(_) if shape.format.as_deref() == Some("uuid") => 0.0,
        Value::Number(_) if want.attribute().is_some_and(is_serial) => 0.8,
        Value::Number(_) => 0.3,
        Value::String(text) if wants_number => f32::from(text.parse::<i64>().is_ok()),
        Value::String(text) if shape.format.as_deref() == Some("uuid") => {
            f32::from(text.len() == 36)
        }
        _ => 1.0,
    }
}

/// The value as the input's type has it.
pub fn converted(value: &Value, shape: &Shape) -> Value {
    match (value, shape.main_type) {
        (Value::Number(number), Some(Type::String)) => number.to_string().into(),
        (Value::String(text), Some(Type::Integer)) => {
            text.parse::<i64>().map_or_else(|_| value.clone(), Value::from)
        }
        _ => value.clone(),
    }
}
