//! One change to a refused request, in the hope that it will be accepted.

use fastrand::Rng;
use serde_json::{Value, json};

use super::filling::SOUGHT;
use super::guesses::guess;
use crate::document::{Location, Operation};
use crate::exchange::{CaseBody, Input, Origin, Place, TestCase};
use crate::feedback::Constraint;
use crate::generate::{Fullness, Generator, formatted, fresh_word, is_fresh_format, matching};
use crate::schema::{Schemas, Type};

const SUPPLIED: Origin = Origin::generated("supplied");
const LONGEST: usize = 4096;

#[derive(Clone, Debug, PartialEq)]
pub enum Remedy {
    /// Give it a value if it has none.
    Supply,
    /// Give it a value with all its optional parts.
    Complete,
    Omit,
    /// Invent another value.
    Redo,
    Fresh,
    /// A word that its description quotes, or one that such fields often take.
    Guess,
    /// Make it the key of something that exists.
    Refer,
    OneOf(Vec<Value>),
    Matching(String),
    Formatted(&'static str),
    OfType(Type),
    /// Bounds on a number, or on a length.
    Within(Option<f64>, Option<f64>),
    Dated {
        is_later: bool,
    },
}

impl From<Constraint> for Remedy {
    fn from(constraint: Constraint) -> Self {
        match constraint {
            Constraint::OneOf(values) => Self::OneOf(values),
            Constraint::Pattern(pattern) => Self::Matching(pattern),
            Constraint::Within(lowest, highest) => Self::Within(lowest, highest),
            Constraint::OfType(kind) => Self::OfType(kind),
            Constraint::Required => Self::Supply,
            Constraint::Unique => Self::Fresh,
            Constraint::Reference => Self::Refer,
            Constraint::Forbidden => Self::Omit,
            Constraint::Dated { is_later } => Self::Dated { is_later },
            Constraint::Format(format) => Self::Formatted(format),
        }
    }
}

/// What a remedy needs to make values.
pub struct Workshop<'a> {
    pub operation: &'a Operation,
    pub schemas: &'a Schemas,
    pub inputs: &'a [Input],
    pub generator: &'a mut Generator,
    pub rng: &'a mut Rng,
}

impl Workshop<'_> {
    /// Says whether it changed anything.
    pub fn apply(&mut self, remedy: &Remedy, place: &Place, case: &mut TestCase) -> bool {
        if case.origin(place).is_some_and(Origin::is_given) && case.get(place).is_some() {
            return false;
        }
        if *remedy == Remedy::Omit {
            return place.location != Location::Path && case.remove(place).is_some();
        }
        let sent = case.get(place).cloned();
        // A rule about texts, said of a list, is about its items.
        let is_about_items = matches!(
            remedy,
            Remedy::Refer
                | Remedy::Fresh
                | Remedy::Guess
                | Remedy::OneOf(_)
                | Remedy::Matching(_)
                | Remedy::Formatted(_)
        );
        if is_about_items
            && (self.input(&place.items()).is_some() || sent.as_ref().is_some_and(Value::is_array))
        {
            return self.apply(remedy, &place.items(), case);
        }
        let Some((value, origin)) = self.value(remedy, place, sent.as_ref()) else { return false };
        if sent.as_ref() == Some(&value) && !origin.is(&SOUGHT) {
            return false;
        }
        self.put(place, value, origin, case);
        true
    }

    /// Sets a place, first making what holds it as the schema wants it.
    pub fn put(&mut self, place: &Place, value: Value, origin: Origin, case: &mut TestCase) {
        if let Some(parent) =
            place.parent().filter(|parent| case.get(parent).is_none_or(Value::is_null))
        {
            let holder = self.invent(&parent, Fullness::Least).unwrap_or_default();
            self.put(&parent, holder, Origin::RANDOM, case);
        }
        if place.location == Location::Body && case.body.is_none() {
            let declared =
                self.operation.body.as_ref().map(|body| body.content[0].media_type.clone());
            let media_type = declared
                .filter(|declared| !declared.contains('*'))
                .unwrap_or_else(|| "application/json".into());
            case.body = Some(CaseBody {
                media_type,
                value: Value::Null,
                origin: Origin::RANDOM,
                sent_as: None,
                sent_as_bytes: None,
            });
        }
        case.set(place, value, origin);
    }

    pub fn invent(&mut self, place: &Place, fullness: Fullness) -> Option<Value> {
        let schema = self.input(place).map_or(Schemas::ANY, |input| input.schema);
        self.generator.value(schema, place.name(), fullness, self.rng).ok()
    }

    fn input(&self, place: &Place) -> Option<&Input> {
        self.inputs.iter().find(|input| input.place == *place)
    }

    fn value(
        &mut self,
        remedy: &Remedy,
        place: &Place,
        sent: Option<&Value>,
    ) -> Option<(Value, Origin)> {
        let taught = |value: Value| Some((value, Origin::LESSON));
        let invented = |value: Value| {
            let is_word = |text: &str| {
                text.bytes().all(|byte| byte.is_ascii_lowercase())
                    || text.contains('@')
                    || text.len() == 36
            };
            let is_fresh = value
                .as_str()
                .is_some_and(|text| is_word(text) && crate::safety::is_unguessable(text));
            Some((value, if is_fresh { Origin::FRESH } else { SUPPLIED }))
        };
        match remedy {
            Remedy::Omit => None,
            Remedy::Supply if sent.is_some_and(|sent| !is_empty(sent)) => None,
            Remedy::Supply => {
                let value = self.invent(place, Fullness::Least).filter(|value| !is_empty(value));
                invented(value.or_else(|| self.filled(place))?)
            }
            Remedy::Complete => invented(self.filled(place)?),
            Remedy::Redo => {
                let fullness = if self.rng.bool() { Fullness::Least } else { Fullness::Usual };
                invented(self.invent(place, fullness)?)
            }
            Remedy::Fresh => match sent? {
                Value::String(text) if text.contains('@') => {
                    invented(formatted("email", self.rng)?.into())
                }
                Value::String(_) => invented(fresh_word(self.rng).into()),
                Value::Number(_) => Some((self.rng.u32(1000..2_000_000_000).into(), Origin::FRESH)),
                _ => None,
            },
            Remedy::Refer => {
                let value = sent.cloned().or_else(|| self.invent(place, Fullness::Least))?;
                (value.is_string() || value.is_number()).then_some((value, SOUGHT))
            }
            Remedy::Guess => {
                let shape = self
                    .schemas
                    .shape(self.input(place).map_or(Schemas::ANY, |input| input.schema));
                sent.filter(|sent| sent.is_string() && shape.enumeration.is_empty())?;
                guess(self.operation, place, shape, self.rng)
                    .map(|word| (word.into(), Origin::LESSON))
            }
            Remedy::OneOf(values) => taught(self.rng.choice(values)?.clone()),
            Remedy::Matching(pattern) => Some((matching(pattern, self.rng)?.into(), Origin::FRESH)),
            Remedy::Formatted(format) => {
                let text = formatted(format, self.rng)?;
                Some((
                    text.into(),
                    if is_fresh_format(format) { Origin::FRESH } else { Origin::LESSON },
                ))
            }
            Remedy::OfType(kind) => taught(of_type(*kind, sent, self.rng)),
            Remedy::Within(lowest, highest) => {
                let sent = sent.cloned().or_else(|| self.invent(place, Fullness::Least))?;
                let item = self.invent(&place.items(), Fullness::Least);
                taught(within(sent, *lowest, *highest, item, self.rng)?)
            }
            Remedy::Dated { is_later } => {
                let year =
                    if *is_later { self.rng.u16(2040..2060) } else { self.rng.u16(2001..2015) };
                taught(
                    format!("{year}{}", sent?.as_str()?.get(4..)?.replace("-02-29", "-02-28"))
                        .into(),
                )
            }
        }
    }

    /// A value with something in it, even where the schema does not say what.
    fn filled(&mut self, place: &Place) -> Option<Value> {
        Some(match self.invent(place, Fullness::WholeBody)? {
            Value::Array(items) if items.is_empty() => {
                json!([self.invent(&place.items(), Fullness::Least)?])
            }
            Value::Object(members) if members.is_empty() => {
                json!({fresh_word(self.rng): fresh_word(self.rng)})
            }
            Value::Null => fresh_word(self.rng).into(),
            value => value,
        })
    }
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.is_empty(),
        Value::Object(members) => members.is_empty(),
        _ => value.is_null() || value == "",
    }
}

fn of_type(kind: Type, sent: Option<&Value>, rng: &mut Rng) -> Value {
    match kind {
        Type::Null => Value::Null,
        Type::Boolean => rng.bool().into(),
        Type::Integer | Type::Number => rng.u8(1..10).into(),
        Type::String => fresh_word(rng).into(),
        Type::Array => sent.into_iter().filter(|sent| !is_empty(sent)).cloned().collect(),
        Type::Object => json!({}),
    }
}

fn within(
    sent: Value,
    lowest: Option<f64>,
    highest: Option<f64>,
    item: Option<Value>,
    rng: &mut Rng,
) -> Option<Value> {
    let fit = |size: f64| size.max(lowest.unwrap_or(f64::MIN)).min(highest.unwrap_or(f64::MAX));
    let length = |length: usize| (fit(length as f64) as usize).min(LONGEST);
    match sent {
        Value::Number(number) => {
            let fitted = fit(number.as_f64()?);
            Some(if fitted.fract() == 0.0 { (fitted as i64).into() } else { fitted.into() })
        }
        Value::String(text) => {
            let more = std::iter::repeat_with(|| rng.lowercase());
            Some(
                text.chars()
                    .chain(more)
                    .take(length(text.chars().count()))
                    .collect::<String>()
                    .into(),
            )
        }
        Value::Array(mut items) => {
            items.resize(length(items.len()), items.first().cloned().or(item)?);
            Some(items.into())
        }
        _ => None,
    }
}
