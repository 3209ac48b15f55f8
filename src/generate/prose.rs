//! Values that keep the rules which only a description states.

use serde_json::Value;

use super::builder::ValueBuilder;
use super::field::SchemaField;
use super::pattern::matching;
use super::{conform, formats, number};
use crate::exchange::{Origin, Stated};
use crate::feedback::Described;
use crate::schema::{Shape, Type};

const LONGEST: f64 = 1000.0;

/// `None` where the description says nothing, or the schema says it better.
pub fn value(
    builder: &mut ValueBuilder,
    field: &SchemaField,
    shape: &Shape,
) -> Option<(Value, Origin)> {
    let is_text = shape.main_type == Some(Type::String);
    let is_open = match is_text {
        true => shape.format.is_none() && shape.patterns.is_empty(),
        false => matches!(shape.main_type, Some(Type::Integer | Type::Number)),
    };
    (is_open && !builder.rehearsal && !builder.varied).then_some(())?;
    let described = field.described_rules(shape).filter(|_| builder.wants_implied())?;
    let Described { allowed, example, pattern, bounds: (lowest, highest) } = described;
    let clues = field.clues(shape);
    let stated = |text: &String| {
        let value = if is_text { text.as_str().into() } else { Value::Number(text.parse().ok()?) };
        Some((conform::disarmed(&value), Origin::Declared { stated: Stated::Example }))
    };
    let made_up = if clues.is_unique { Origin::FRESH } else { Origin::RANDOM };
    let fitted = |usual: f64| usual.min(highest.unwrap_or(usual)).max(lowest.unwrap_or(f64::MIN));
    let is_plain_word = is_text && clues.format.is_none();
    let made = if let Some(text) = builder.rng.choice(allowed) {
        stated(text)?
    } else if let Some(pattern) = pattern.as_ref().filter(|_| is_plain_word) {
        (conform::disarmed(&matching(pattern, builder.rng)?.into()), made_up)
    } else if is_plain_word && !clues.is_unique && builder.is_plain() && example.is_some() {
        stated(example.as_ref()?)?
    } else if is_plain_word && fitted(10.0) != 10.0 {
        (formats::letters(fitted(10.0).min(LONGEST) as usize, builder.rng).into(), made_up)
    } else {
        let usual = clues.amount.map_or(1.0, |(low, _)| low);
        (!is_text && fitted(usual) != usual)
            .then(|| (number::to_json(fitted(usual)), Origin::RANDOM))?
    };
    conform::fits(builder.schemas, field.schema, &made.0).then_some(made)
}

/// The first JSON object in a text, as where a description shows a body.
pub fn json_in(text: &str) -> Option<Value> {
    let mut starts = text.match_indices('{').take(8);
    starts.find_map(|(at, _)| {
        let value = serde_json::Deserializer::from_str(&text[at..]).into_iter::<Value>().next()?;
        value.ok().filter(|it| it.as_object().is_some_and(|members| !members.is_empty()))
    })
}
