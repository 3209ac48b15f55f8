//! How many variants of a boundary mutation a place takes: 0 where it does not fit.

use crate::document::Location;
use crate::exchange::Input;
use crate::schema::{Shape, Type};

pub fn is(shape: &Shape, kind: Type) -> bool {
    shape.enumeration.is_empty() && (shape.main_type == Some(kind) || shape.types.has(kind))
}

pub fn time(_: &Input, shape: &Shape) -> usize {
    usize::from(shape.format.as_deref().is_some_and(|format| format.starts_with("date")))
}

pub fn text(input: &Input, shape: &Shape) -> usize {
    let is_free =
        is(shape, Type::String) || shape.main_type.is_none() && shape.enumeration.is_empty();
    let has_form =
        time(input, shape) > 0 || matches!(shape.format.as_deref(), Some("uuid" | "binary"));
    usize::from(is_free && !has_form)
}

pub fn number(_: &Input, shape: &Shape) -> usize {
    usize::from(is(shape, Type::Integer) || is(shape, Type::Number))
}

pub fn key(input: &Input, shape: &Shape) -> usize {
    usize::from(is(shape, Type::String) && time(input, shape) == 0) | number(input, shape)
}

pub fn array(_: &Input, shape: &Shape) -> usize {
    usize::from(is(shape, Type::Array))
}

pub fn object(input: &Input, shape: &Shape) -> usize {
    usize::from(is(shape, Type::Object) && input.place.location == Location::Body)
}

pub fn map(input: &Input, shape: &Shape) -> usize {
    object(input, shape) & usize::from(shape.properties.is_empty())
}

pub fn piece(input: &Input, _: &Shape) -> usize {
    usize::from(input.place.location == Location::Body && !input.place.segments.is_empty())
}

pub fn optional(input: &Input, _: &Shape) -> usize {
    usize::from(!input.required)
}

pub fn in_body(fits: usize, input: &Input) -> usize {
    fits * usize::from(input.place.location == Location::Body)
}
