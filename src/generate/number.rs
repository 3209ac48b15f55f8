//! Numbers within bounds, on the grid of a `multipleOf`.

use serde_json::{Number, Value};

use super::builder::{Made, ValueBuilder};
use super::field::SchemaField;
use super::tuning::MACHINE_BOUND;
use crate::document::Location;
use crate::exchange::Origin;
use crate::names::is_bare_id;
use crate::schema::{Bound, Shape};

/// Past this, a double no longer holds every whole number.
const EXACT: f64 = 9e15;
/// Where identifiers lie that nothing is likely to have yet, and that any column can hold.
const UNUSED_IDS: (f64, f64) = (crate::safety::SMALLEST_UNUSED_NUMBER as f64, 2e9);
/// Many validators divide in binary, and so refuse some true multiples. Another is tried.
const MULTIPLE_ATTEMPTS: usize = 8;

pub fn number(builder: &mut ValueBuilder, field: &SchemaField, shape: &Shape, whole: bool) -> Made {
    let clues = field.clues(shape);
    let is_own_id = whole
        && builder.location == Location::Body
        && builder.depth == 1
        && is_bare_id(&field.name);
    let settings = builder.settings;
    let (wanted, origin) = if is_own_id {
        (UNUSED_IDS, Origin::FRESH)
    } else if builder.is_plain() {
        (clues.amount.unwrap_or((1.0, 1.0)), Origin::RANDOM)
    } else if let Some(amount) = clues.amount.filter(|_| !builder.varied && builder.wants_implied())
    {
        (amount, Origin::RANDOM)
    } else {
        (usual_range(builder, shape), Origin::RANDOM)
    };
    if let Some(number) = past_a_large_bound(builder, shape) {
        return Ok((number, Origin::RANDOM));
    }
    let places = settings.decimal_places as i32;
    let value = match shape.multiple_of.filter(|step| *step > 0.0) {
        Some(step) if whole => {
            whole_multiple(step).and_then(|n| on_grid(builder, shape, n, wanted))
        }
        Some(step) => multiple(builder, shape, step, wanted),
        None if whole => on_grid(builder, shape, 1.0, wanted),
        // Narrow bounds need more places than usual.
        None => (places..places + 20)
            .find_map(|places| on_grid(builder, shape, 10_f64.powi(-places), wanted))
            .or(shape.minimum.filter(|min| allows(shape, min.value)).map(|min| min.value)),
    };
    let value = value.ok_or_else(|| builder.decline("has bounds that no number lies within"))?;
    Ok((to_json(value), origin))
}

/// Where the bounds keep a number out of the range in which a double holds every integer.
fn past_a_large_bound(builder: &mut ValueBuilder, shape: &Shape) -> Option<Value> {
    let end = |bound: Option<Bound>, inward: i128| {
        bound.and_then(|bound| Some(bound.whole? + inward * i128::from(bound.exclusive)))
    };
    let (min, max, room) =
        (end(shape.minimum, 1), end(shape.maximum, -1), builder.settings.room_above_it as i128);
    let (low, high) = match (min, max) {
        (Some(min), _) if min as f64 > EXACT => (min, max.unwrap_or(i128::MAX).min(min + room)),
        (_, Some(max)) if (max as f64) < -EXACT => (min.unwrap_or(i128::MIN).max(max - room), max),
        _ => return None,
    };
    let step = shape.multiple_of.and_then(whole_multiple).map_or(1, |step| (step as i128).max(1));
    let first = -(-low).div_euclid(step);
    let number = builder.rng.i128(first..=high.div_euclid(step).max(first)) * step;
    Number::from_i128(number).filter(|_| max.is_none_or(|max| number <= max)).map(Value::Number)
}

fn usual_range(builder: &ValueBuilder, shape: &Shape) -> (f64, f64) {
    let (lowest, room) = (builder.settings.lowest_number, builder.settings.room_above_it);
    let stated =
        |bound: Option<Bound>| bound.map(|it| it.value).filter(|it| it.abs() < MACHINE_BOUND);
    match (stated(shape.minimum), stated(shape.maximum)) {
        (Some(min), Some(max)) => (min, max),
        (Some(min), None) => (min, min + room),
        (None, Some(max)) if max <= lowest => (max - room, max),
        (None, Some(max)) => (lowest, max),
        (None, None) => {
            let start = shape.minimum.map_or(lowest, |min| min.value.max(lowest));
            (start, start + room)
        }
    }
}

fn multiple(
    builder: &mut ValueBuilder,
    shape: &Shape,
    step: f64,
    (low, high): (f64, f64),
) -> Option<f64> {
    let mut value = None;
    for attempt in 0..MULTIPLE_ATTEMPTS {
        value = on_grid(builder, shape, step, (low, high + step * attempt as f64));
        if (value? / step).fract() == 0.0 {
            break;
        }
    }
    value
}

/// A multiple of `step` within the bounds, in the wanted range or else next to it.
fn on_grid(
    builder: &mut ValueBuilder,
    shape: &Shape,
    step: f64,
    wanted: (f64, f64),
) -> Option<f64> {
    let (narrowest, widest) = width(shape);
    let min = shape.minimum.map_or(narrowest, |min| min.value.max(narrowest));
    let max = shape.maximum.map_or(widest, |max| max.value.min(widest));
    // The ends are tried, not trusted: they may be exclusive, or off by a rounding.
    let inwards = |end: f64, direction: f64| {
        let end = (end / step).round();
        let stride = direction * (end.abs() / EXACT * 4.0).max(1.0);
        [end, end + stride].into_iter().find(|count| allows(shape, times(*count, step)))
    };
    let (first, last) = (inwards(min, 1.0)?, inwards(max, -1.0)?);
    let low = (wanted.0 / step - 1e-9).ceil().max(first).min(last);
    let high = (wanted.1 / step + 1e-9).floor().min(last).max(low);
    let count = (low + (builder.rng.f64() * (high - low + 1.0)).floor()).min(high);
    Some(times(count, step))
}

/// The range of the machine type that the format names.
fn width(shape: &Shape) -> (f64, f64) {
    match shape.format.as_deref() {
        Some("int8") => (-128.0, 127.0),
        Some("uint8") => (0.0, 255.0),
        Some("int16") => (-32_768.0, 32_767.0),
        Some("uint16") => (0.0, 65_535.0),
        Some("uint32" | "uint64" | "uint") => (0.0, 1e30),
        _ => (-1e30, 1e30),
    }
}

fn allows(shape: &Shape, value: f64) -> bool {
    shape.minimum.is_none_or(|min| value > min.value || value == min.value && !min.exclusive)
        && shape.maximum.is_none_or(|max| value < max.value || value == max.value && !max.exclusive)
}

/// The product as it would be written in decimal: 3 times 0.1 is 0.3.
fn times(count: f64, step: f64) -> f64 {
    if step.fract() == 0.0 {
        return count * step;
    }
    let mut scales = (1..=22).map(|places| 10_f64.powi(places));
    let scale = scales.find(|scale| step * scale >= 0.5 && is_nearly_whole(step * scale));
    scale.map_or(count * step, |scale| count * (step * scale).round() / scale)
}

/// The least whole number that is a multiple of `step`.
fn whole_multiple(step: f64) -> Option<f64> {
    if is_nearly_whole(1.0 / step) && step <= 1.0 {
        return Some(1.0);
    }
    (1..=10_000).map(|count| times(count.into(), step)).find(|product| product.fract() == 0.0)
}

fn is_nearly_whole(value: f64) -> bool {
    (value - value.round()).abs() < 1e-9
}

pub fn to_json(value: f64) -> Value {
    if value.fract() != 0.0 {
        value.into()
    } else if value.abs() < i64::MAX as f64 {
        (value as i64).into()
    } else if (0.0..u64::MAX as f64).contains(&value) {
        (value as u64).into()
    } else {
        value.into()
    }
}
