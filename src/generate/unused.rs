//! Keys that nothing has yet.

use fastrand::Rng;
use serde_json::Value;

use super::{formatted, fresh_word, matching};
use crate::names::Words;
use crate::safety::{SMALLEST_UNUSED_NUMBER, is_unguessable};
use crate::schema::{Shape, Type};

/// The same for a field of this name, which may say more than its schema.
pub fn unused_value(name: &Words, shape: &Shape, rng: &mut Rng) -> Option<Value> {
    match name.last() {
        "email" => formatted("email", rng).map(Value::from),
        _ => unused_key(shape, rng),
    }
}

/// As unlikely a key as the schema allows. The gate decides whether that is unlikely enough.
pub fn unused_key(shape: &Shape, rng: &mut Rng) -> Option<Value> {
    if matches!(shape.main_type, Some(Type::Integer | Type::Number)) {
        let highest =
            shape.maximum.map_or(i64::MAX, |bound| bound.value as i64 - 1).min(i32::MAX.into());
        let lowest =
            shape.minimum.map_or(0, |bound| bound.value as i64 + 1).max(SMALLEST_UNUSED_NUMBER);
        return (lowest <= highest).then(|| rng.i64(lowest..=highest).into());
    }
    let (shortest, longest) = (shape.min_length.unwrap_or(0), shape.max_length.unwrap_or(u64::MAX));
    let fits = |text: &String| (shortest..=longest).contains(&(text.len() as u64));
    if let Some(text) = shape.format.as_deref().and_then(|format| formatted(format, rng)) {
        return Some(text.into());
    }
    if let Some(pattern) = shape.patterns.first() {
        let tries = (0..6).filter_map(|_| matching(pattern, rng)).filter(fits);
        return tries
            .max_by_key(|text| (is_unguessable(text), text.len().min(12)))
            .map(Value::from);
    }
    let word = fresh_word(rng);
    let group = if shape.is_said_to_be_base64() { 4 } else { 1 };
    let length = (word.len() as u64).next_multiple_of(group).max(shortest.min(1000)).min(longest);
    Some(word.chars().cycle().take(length as usize).collect::<String>().into())
}
