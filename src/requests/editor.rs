//! One change to a refused request, in the hope that it will be accepted.

use fastrand::Rng;
use serde_json::{Value, json};

use super::guesses::guess;
use crate::document::{Location, Operation};
use crate::exchange::{CaseBody, Input, Origin, Place, RequestSize, TestCase};
use crate::feedback::Constraint;
use crate::generate::{FileKind, Generator, formatted, fresh_word, is_fresh_format, matching};
use crate::mutate::boundary::CaseEditor;
use crate::schema::{Schemas, Type};

const LONGEST: usize = 4096;

#[derive(Clone, Debug, PartialEq)]
pub enum Repair {
    /// Give it a value if it has none.
    Supply,
    /// Give it a value with all its optional parts.
    Complete,
    Omit,
    /// Invent another value.
    Redo,
    Fresh,
    /// A boolean as 1 or 0, which is all that some frameworks take outside JSON.
    Digit,
    /// A word that its description quotes, or one that such fields often take.
    Guess,
    /// Make it the key of something that exists.
    Refer,
    /// The same value as another place has, as in a confirmation.
    SameAs(Place),
    OneOf(Vec<Value>),
    Matching(String),
    Formatted(&'static str),
    /// A file of the kind with this extension.
    File(&'static str),
    OfType(Type),
    /// Bounds on a number, or on a length.
    Within(Option<f64>, Option<f64>),
    Dated {
        is_later: bool,
    },
}

impl From<Constraint> for Repair {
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

/// What a repair needs to make values.
pub struct Editor<'a> {
    pub operation: &'a Operation,
    pub schemas: &'a Schemas,
    pub inputs: &'a [Input],
    pub generator: &'a mut Generator,
    pub rng: &'a mut Rng,
}

impl Editor<'_> {
    /// Says whether it changed anything.
    pub fn apply(&mut self, repair: &Repair, place: &Place, case: &mut TestCase) -> bool {
        if case.origin(place).is_some_and(Origin::is_given) && case.get(place).is_some() {
            return false;
        }
        if *repair == Repair::Omit {
            return place.location != Location::Path && case.remove(place).is_some();
        }
        let sent = case.get(place).cloned();
        // A rule about texts, said of a list, is about its items.
        let is_about_items = matches!(
            repair,
            Repair::Refer
                | Repair::Fresh
                | Repair::Guess
                | Repair::OneOf(_)
                | Repair::Matching(_)
                | Repair::Formatted(_)
        );
        if is_about_items
            && (self.input(&place.items()).is_some() || sent.as_ref().is_some_and(Value::is_array))
        {
            return self.apply(repair, &place.items(), case);
        }
        let new = match repair {
            Repair::SameAs(other) => case.get(other).cloned().zip(case.origin(other).cloned()),
            _ => self.value(repair, place, sent.as_ref()),
        };
        let Some((value, origin)) = new else { return false };
        if sent.as_ref() == Some(&value) && !origin.is(&Origin::SOUGHT) {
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
            let holder = self.invent(&parent, RequestSize::Least).unwrap_or_default();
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

    pub fn invent(&mut self, place: &Place, size: RequestSize) -> Option<Value> {
        let schema = self.input(place).map_or(Schemas::ANY, |input| input.schema);
        self.generator.value(schema, place.name(), size, self.rng).ok()
    }

    fn input(&self, place: &Place) -> Option<&Input> {
        self.inputs.iter().find(|input| input.place == *place)
    }

    fn value(
        &mut self,
        repair: &Repair,
        place: &Place,
        sent: Option<&Value>,
    ) -> Option<(Value, Origin)> {
        let learned = |value: Value| Some((value, Origin::LEARNED));
        let invented = |value: Value| {
            let is_word = |text: &str| {
                text.bytes().all(|byte| byte.is_ascii_lowercase())
                    || text.contains('@')
                    || text.len() == 36
            };
            let is_fresh = value
                .as_str()
                .is_some_and(|text| is_word(text) && crate::safety::is_unguessable(text));
            Some((value, if is_fresh { Origin::FRESH } else { Origin::SUPPLIED }))
        };
        match repair {
            Repair::Omit | Repair::SameAs(_) => None,
            Repair::Supply if sent.is_some_and(|sent| !is_empty(sent)) => None,
            Repair::Supply => {
                let value = self.invent(place, RequestSize::Least).filter(|value| !is_empty(value));
                invented(value.or_else(|| self.filled(place))?)
            }
            Repair::Complete => invented(self.filled(place)?),
            Repair::Redo => {
                let size = if self.rng.bool() { RequestSize::Least } else { RequestSize::Usual };
                invented(self.invent(place, size)?)
            }
            Repair::Fresh => match sent? {
                Value::String(text) if text.contains('@') => {
                    invented(formatted("email", self.rng)?.into())
                }
                Value::String(_) => invented(fresh_word(self.rng).into()),
                Value::Number(_) => Some((self.rng.u32(1000..2_000_000_000).into(), Origin::FRESH)),
                _ => None,
            },
            Repair::Digit => learned(u8::from(sent?.as_bool()?).into()),
            Repair::Refer => {
                let value = sent.cloned().or_else(|| self.invent(place, RequestSize::Least))?;
                (value.is_string() || value.is_number()).then_some((value, Origin::SOUGHT))
            }
            Repair::Guess => {
                let shape = self
                    .schemas
                    .shape(self.input(place).map_or(Schemas::ANY, |input| input.schema));
                sent.filter(|sent| sent.is_string() && shape.enumeration.is_empty())?;
                guess(self.operation, place, shape, self.rng)
                    .map(|word| (word.into(), Origin::LEARNED))
            }
            Repair::OneOf(values) => learned(self.rng.choice(values)?.clone()),
            Repair::Matching(pattern) => Some((matching(pattern, self.rng)?.into(), Origin::FRESH)),
            Repair::Formatted(format) => {
                let text = formatted(format, self.rng)?;
                Some((
                    text.into(),
                    if is_fresh_format(format) { Origin::FRESH } else { Origin::LEARNED },
                ))
            }
            Repair::File(extension) => {
                learned(FileKind::with_extension(extension)?.upload(None, "", self.rng).into())
            }
            Repair::OfType(kind) => learned(of_type(*kind, sent, self.rng)),
            Repair::Within(lowest, highest) => {
                let sent = sent.cloned().or_else(|| self.invent(place, RequestSize::Least))?;
                let item = self.invent(&place.items(), RequestSize::Least);
                learned(within(sent, *lowest, *highest, item, self.rng)?)
            }
            Repair::Dated { is_later } => {
                let year =
                    if *is_later { self.rng.u16(2040..2060) } else { self.rng.u16(2001..2015) };
                learned(
                    format!("{year}{}", sent?.as_str()?.get(4..)?.replace("-02-29", "-02-28"))
                        .into(),
                )
            }
        }
    }

    /// A value with something in it, even where the schema does not say what.
    fn filled(&mut self, place: &Place) -> Option<Value> {
        Some(match self.invent(place, RequestSize::WholeBody)? {
            Value::Array(items) if items.is_empty() => {
                json!([self.invent(&place.items(), RequestSize::Least)?])
            }
            Value::Object(members) if members.is_empty() => {
                json!({fresh_word(self.rng): fresh_word(self.rng)})
            }
            Value::Null => fresh_word(self.rng).into(),
            value => value,
        })
    }
}

impl<'a> CaseEditor<'a> for Editor<'a> {
    fn schemas(&self) -> &'a Schemas {
        self.schemas
    }

    fn inputs(&self) -> &'a [Input] {
        self.inputs
    }

    fn rng(&mut self) -> &mut Rng {
        self.rng
    }

    fn plain_value(&mut self, place: &Place) -> Option<Value> {
        self.invent(place, RequestSize::Least)
    }

    fn set(&mut self, place: &Place, value: Value, origin: Origin, case: &mut TestCase) {
        self.put(place, value, origin, case);
    }

    fn supply(&mut self, place: &Place, case: &mut TestCase) {
        self.apply(&Repair::Supply, place, case);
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
