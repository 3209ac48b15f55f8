//! Values that are likely to break one rule of a schema. Whether they do is checked afterwards.

use serde_json::{Value, json};

use super::edit::CaseEdit;
use crate::mutate::values::{NEAR_MISSES, NONSENSE};
use crate::schema::{Bound, Shape, Type};
use crate::settings::MutationSettings;

/// Up to here, a double holds every whole number.
const EXACT: f64 = 9e15;

/// An edit, and words for it that follow the place's name.
pub type Breach = (CaseEdit, String);

pub struct Target<'a> {
    pub shape: &'a Shape,
    /// The value that an accepted request had here.
    pub accepted: Option<&'a Value>,
    /// It travels as text, where there is no null and any value is also a string.
    pub is_text: bool,
    pub settings: &'a MutationSettings,
}

impl Target<'_> {
    pub fn null(&self) -> Vec<Breach> {
        Vec::from_iter((!self.is_text).then(|| (CaseEdit::Set(Value::Null), "is null".into())))
    }

    fn is(&self, kind: Type) -> bool {
        self.shape.main_type == Some(kind)
    }

    fn is_number(&self) -> bool {
        self.is(Type::Integer) || self.is(Type::Number)
    }

    pub fn other_types(&self) -> Vec<Breach> {
        let Some(declared) = self.shape.main_type else { return Vec::new() };
        let mut values = vec![json!(NONSENSE), json!(7.5)];
        if !self.is_text {
            values.extend([json!([NONSENSE]), json!({NONSENSE: 7}), json!(true), json!(7)]);
        } else if !self.is_number() && !self.is(Type::Boolean) {
            values.clear();
        }
        values.retain(|value| !self.shape.types.allows(Type::of(value)));
        set(values, &format!("not of type {}", declared.name()))
    }

    pub fn outside_bounds(&self) -> Vec<Breach> {
        let shape = self.shape;
        let past = |bound: Option<Bound>, outward: f64| {
            let Bound { value, exclusive, .. } =
                bound.filter(|bound| self.is_number() && bound.value.abs() < EXACT)?;
            let whole = ((value * outward).floor() + 1.0) * outward;
            let past = if exclusive && (value.fract() == 0.0 || self.is(Type::Number)) {
                value
            } else {
                whole
            };
            Some(if past.fract() == 0.0 { json!(past as i64) } else { json!(past) })
        };
        let mut changes = set(past(shape.minimum, -1.0), "below its minimum");
        changes.extend(set(past(shape.maximum, 1.0), "above its maximum"));
        let steps = |least: Option<u64>, most: Option<u64>, cap: usize| {
            // No items at all is `sendEmpty`'s, and in text cannot be told from no value.
            let under = least
                .filter(|least| *least > u64::from(self.is_text))
                .map(|least| (least - 1, "few"));
            let over = most.map(|most| (most.saturating_add(1), "many"));
            let steps = under.into_iter().chain(over);
            steps
                .filter(move |(size, _)| *size <= cap as u64)
                .map(|(size, too)| (size as usize, too))
        };
        if self.is(Type::String) {
            let lengths = steps(shape.min_length, shape.max_length, self.settings.oversized_length);
            changes.extend(
                lengths.map(|(n, too)| {
                    (CaseEdit::Length(n), format!("has too {too} characters ({n})"))
                }),
            );
        }
        if self.is(Type::Array) {
            let counts = steps(shape.min_items, shape.max_items, self.settings.oversized_items);
            let counts = counts.filter(|(_, too)| *too == "few" || !shape.unique_items);
            changes.extend(
                counts.map(|(n, too)| (CaseEdit::Count(n), format!("has too {too} items ({n})"))),
            );
        }
        changes
    }

    pub fn off_the_list(&self) -> Vec<Breach> {
        let members = &self.shape.enumeration;
        let mut values = Vec::new();
        if let Some(member) = members.iter().find_map(Value::as_str) {
            let recased = if member == member.to_uppercase() {
                member.to_lowercase()
            } else {
                member.to_uppercase()
            };
            values.extend([json!(NONSENSE), json!(recased)]);
        }
        let greatest = members.iter().filter_map(Value::as_i64).max();
        values.extend(greatest.map(|greatest| json!(greatest.saturating_add(1))));
        values.extend(members.iter().find_map(Value::as_bool).map(|member| json!(!member)));
        set(values, "not in its enum")
    }

    pub fn off_the_pattern(&self) -> Vec<Breach> {
        if self.shape.patterns.is_empty() || !self.is(Type::String) {
            return Vec::new();
        }
        // Changing a character, and not adding one, keeps the length right.
        let near: Vec<char> =
            self.accepted.and_then(Value::as_str).unwrap_or(NONSENSE).chars().take(200).collect();
        let with = |at: usize, odd: char| {
            json!(
                near.iter()
                    .enumerate()
                    .map(|(i, c)| if i == at { odd } else { *c })
                    .collect::<String>()
            )
        };
        let last = near.len().saturating_sub(1);
        let values = [
            with(last, '~'),
            with(0, '~'),
            json!("~".repeat(last + 1)),
            json!(format!("~{NONSENSE}~")),
        ];
        set(values, "which its pattern rejects")
    }

    pub fn near_misses(&self) -> Vec<Breach> {
        let format = self
            .shape
            .format
            .as_deref()
            .filter(|_| self.is(Type::String) && self.shape.enumeration.is_empty());
        let known =
            NEAR_MISSES.iter().find(|(names, _)| names.split(' ').any(|name| Some(name) == format));
        let misses = known.into_iter().flat_map(|(_, misses)| misses.iter().chain([&NONSENSE]));
        set(misses.map(|miss| json!(miss)), &format!("not a valid {}", format.unwrap_or_default()))
    }

    pub fn empty(&self) -> Vec<Breach> {
        let empty = match (self.shape.main_type, self.is_text) {
            (Some(Type::String), _)
            | (Some(Type::Integer | Type::Number | Type::Boolean), true) => json!(""),
            (Some(Type::Array), false) => json!([]),
            (Some(Type::Object), false) => json!({}),
            _ => return Vec::new(),
        };
        vec![(CaseEdit::Set(empty), "is empty".to_owned())]
    }

    pub fn oversized(&self) -> Vec<Breach> {
        let MutationSettings { oversized_length: length, oversized_items: count, .. } =
            *self.settings;
        let exceeds = |most: Option<u64>, size: usize| most.is_some_and(|most| most < size as u64);
        if self.is(Type::String) && exceeds(self.shape.max_length, length) {
            vec![(CaseEdit::Length(length), format!("has {length} characters, far too many"))]
        } else if self.is(Type::Array)
            && exceeds(self.shape.max_items, count)
            && !self.shape.unique_items
        {
            vec![(CaseEdit::Count(count), format!("has {count} items, far too many"))]
        } else {
            Vec::new()
        }
    }

    pub fn beyond_width(&self) -> Vec<Breach> {
        let format = self.shape.format.as_deref().filter(|_| self.is_number()).unwrap_or_default();
        let values = match format {
            "int32" => vec![json!(1_i64 << 31), json!(-(1_i64 << 31) - 1)],
            "int64" => vec![json!(1_u64 << 63)],
            "float" => vec![json!(3.5e38), json!(-3.5e38)],
            "double" if self.is_text => vec![json!("1e309")],
            "double" => Vec::new(),
            _ => return Vec::new(),
        };
        let mut changes = set(values, &format!("beyond {format}"));
        let digits = self.settings.oversized_length;
        let is_enough = digits > if format == "double" { 309 } else { 39 };
        if !self.is_text && is_enough {
            changes.push((
                CaseEdit::Digits(digits),
                format!("is a number of {digits} digits, beyond {format}"),
            ));
        }
        changes
    }
}

/// A value that was accepted may be a secret, so only a short fixed one is quoted.
fn set(values: impl IntoIterator<Item = Value>, why: &str) -> Vec<Breach> {
    let described = |value: Value| match &value {
        Value::String(text) if text.contains('~') => {
            (CaseEdit::Set(value), format!("is a string {why}"))
        }
        _ => (CaseEdit::Set(value.clone()), format!("is {value}, {why}")),
    };
    values.into_iter().map(described).collect()
}
