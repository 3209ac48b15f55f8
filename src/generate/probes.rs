//! One change to a request that worked, which its document may well allow.
//!
//! Each operation walks every kind of probe over every place that it fits, once. Kinds that have
//! found something in any operation go first.

use fastrand::Rng;
use serde_json::{Value, json};

use super::{formatted, fresh_word};
use crate::document::{Location, Method};
use crate::exchange::{Input, Place};
use crate::schema::{Schemas, Shape, Type};

/// Stands for half of a surrogate pair, which no Rust string can hold.
pub const HALF_CHARACTER: char = '\u{f8ff}';
const MOST_VARIANTS: usize = 24;
const LOCATIONS: usize = 3;

pub struct Kind {
    pub name: &'static str,
    pub description: &'static str,
    /// The chance that it finds something, before any result is in.
    pub promise: f32,
    /// It may stop the server or hold it up.
    pub is_harsh: bool,
    fits: fn(&Input, &Shape) -> usize,
    pub act: Act,
}

pub enum Act {
    Put(fn(&mut Site) -> Option<Value>),
    /// Gives the place, and this many optional neighbours, a value that fits.
    Supply(usize),
    Omit,
    /// Puts a start after its end.
    Reverse,
    /// Sends the accepted request again as it was.
    Repeat,
}

/// The place that a probe changes.
pub struct Site<'a> {
    pub shape: &'a Shape,
    /// What it holds, or could validly hold.
    pub value: Value,
    pub variant: usize,
    pub rng: &'a mut Rng,
}

impl Site<'_> {
    fn with(&mut self, ending: &str) -> Option<Value> {
        Some(format!("{}{ending}", fresh_word(self.rng)).into())
    }

    /// Keeps what is there, so that a check of its form may still pass.
    fn appended(&self, ending: &str) -> Option<Value> {
        Some(format!("{}{ending}", self.value.as_str()?).into())
    }

    /// Letters that do not compress, since indexes limit the compressed size.
    fn long(&mut self, length: usize) -> Option<Value> {
        let letters: String =
            std::iter::repeat_with(|| self.rng.lowercase()).take(length).collect();
        match self.value.as_str().and_then(|text| text.split_once('@')) {
            Some((_, domain)) => Some(format!("{letters}@{domain}").into()),
            None => self.appended(&letters),
        }
    }

    fn dated(&self, date: &str, time: &str) -> Option<Value> {
        Some(if self.value.as_str()?.len() == 10 {
            date.into()
        } else {
            format!("{date}T{time}").into()
        })
    }

    fn bound(&self) -> Option<Value> {
        let bound = [self.shape.minimum, self.shape.maximum][self.variant % 2]?;
        let inward =
            f64::from(u8::from(bound.exclusive)) * if self.variant == 0 { 1.0 } else { -1.0 };
        let value = bound.value + inward;
        Some(if value.fract() == 0.0 && value.abs() < 9e18 {
            (value as i64).into()
        } else {
            value.into()
        })
    }
}

fn is(shape: &Shape, kind: Type) -> bool {
    shape.enumeration.is_empty() && (shape.main_type == Some(kind) || shape.types.has(kind))
}

fn time(_: &Input, shape: &Shape) -> usize {
    usize::from(shape.format.as_deref().is_some_and(|format| format.starts_with("date")))
}

fn text(input: &Input, shape: &Shape) -> usize {
    let is_free =
        is(shape, Type::String) || shape.main_type.is_none() && shape.enumeration.is_empty();
    let has_form =
        time(input, shape) > 0 || matches!(shape.format.as_deref(), Some("uuid" | "binary"));
    usize::from(is_free && !has_form)
}

fn number(_: &Input, shape: &Shape) -> usize {
    usize::from(is(shape, Type::Integer) || is(shape, Type::Number))
}

fn key(input: &Input, shape: &Shape) -> usize {
    usize::from(is(shape, Type::String) && time(input, shape) == 0) | number(input, shape)
}

fn array(_: &Input, shape: &Shape) -> usize {
    usize::from(is(shape, Type::Array))
}

fn object(input: &Input, shape: &Shape) -> usize {
    usize::from(is(shape, Type::Object) && input.place.location == Location::Body)
}

fn map(input: &Input, shape: &Shape) -> usize {
    object(input, shape) & usize::from(shape.properties.is_empty())
}

fn piece(input: &Input, _: &Shape) -> usize {
    usize::from(input.place.location == Location::Body && !input.place.segments.is_empty())
}

fn optional(input: &Input, _: &Shape) -> usize {
    usize::from(!input.required)
}

fn in_body(fits: usize, input: &Input) -> usize {
    fits * usize::from(input.place.location == Location::Body)
}

const fn mild(
    name: &'static str,
    description: &'static str,
    promise: f32,
    fits: fn(&Input, &Shape) -> usize,
    act: Act,
) -> Kind {
    Kind { name, description, promise, is_harsh: false, fits, act }
}

const fn harsh(
    name: &'static str,
    description: &'static str,
    promise: f32,
    fits: fn(&Input, &Shape) -> usize,
    act: Act,
) -> Kind {
    Kind { is_harsh: true, ..mild(name, description, promise, fits, act) }
}

use Act::Put;

#[rustfmt::skip]
pub static KINDS: &[Kind] = &[
    mild("optionAdded", "an optional value added", 0.03, optional, Act::Supply(0)),
    mild("optionsPaired", "two optional values added", 0.01, optional, Act::Supply(1)),
    mild("optionLeftOut", "an optional value left out", 0.02, |input, shape| in_body(optional(input, shape), input), Act::Omit),
    mild("enumValue", "another of the listed values", 0.03, |_, shape| shape.enumeration.len(), Put(|site| site.shape.enumeration.get(site.variant).cloned())),
    mild("flag", "a flag set or cleared", 0.03, |_, shape| 2 * usize::from(is(shape, Type::Boolean)), Put(|site| Some((site.variant == 0).into()))),
    mild("repeated", "the same request again", 0.06, |input, _| usize::from(input.place == Place::body()), Act::Repeat),
    mild("rangeReversed", "a start after its end", 0.03, |input, shape| time(input, shape) | number(input, shape), Act::Reverse),
    mild("null", "null", 0.03, piece, Put(|_| Some(Value::Null))),
    mild("namesNothing", "a key that nothing has", 0.05, key, Put(|site| match site.value.as_str() {
        Some(text) if text.len() == 36 => formatted("uuid", site.rng).map(Value::from),
        Some(_) => site.with(""),
        None => Some(site.rng.u32(100_000_000..2_000_000_000).into()),
    })),
    mild("emptyText", "an empty text", 0.03, text, Put(|_| Some("".into()))),
    mild("blankText", "a blank text", 0.015, text, Put(|_| Some(" ".into()))),
    mild("longText", "a text of 300 characters", 0.04, text, Put(|site| site.long(300))),
    mild("longerText", "a text of 4000 characters", 0.03, text, Put(|site| site.long(4000))),
    mild("longestAllowed", "a text of the greatest length allowed", 0.02, |input, shape| text(input, shape) * usize::from(shape.max_length.is_some_and(|most| most <= 10_000)), Put(|site| {
        site.long((site.shape.max_length? as usize).saturating_sub(site.value.as_str()?.len()))
    })),
    mild("punctuation", "a text with quotes and brackets", 0.03, text, Put(|site| site.with(" '\"\\([{*?:<"))),
    mild("pathLike", "a text that looks like a path", 0.02, text, Put(|site| site.with("/.././/.lock"))),
    mild("optionLike", "a text that starts with dashes", 0.015, text, Put(|site| Some(format!("--{}", fresh_word(site.rng)).into()))),
    mild("badEscape", "a text with a broken percent escape", 0.015, text, Put(|site| site.with("%zz%"))),
    mild("oddLetters", "a text with unusual letters", 0.02, text, Put(|site| site.with("ßİ\u{202e}\u{1f980}"))),
    mild("numberAsText", "a huge number as text", 0.02, text, Put(|_| Some("99999999999999999999".into()))),
    mild("halfCharacter", "half of a surrogate pair", 0.04, |input, shape| in_body(text(input, shape), input), Put(|site| site.appended(&HALF_CHARACTER.to_string()))),
    mild("zero", "zero", 0.03, number, Put(|_| Some(0.into()))),
    mild("negative", "a negative number", 0.05, number, Put(|_| Some((-1).into()))),
    mild("onABound", "a number on its bound", 0.02, |input, shape| 2 * number(input, shape) * usize::from(shape.minimum.or(shape.maximum).is_some()), Put(|site| site.bound())),
    mild("past32Bits", "a number just past 32 bits", 0.06, number, Put(|_| Some((1_i64 << 31).into()))),
    mild("last64Bits", "the largest number of 64 bits", 0.04, number, Put(|_| Some(i64::MAX.into()))),
    mild("past64Bits", "a number just past 64 bits", 0.06, number, Put(|_| Some((1_u64 << 63).into()))),
    mild("hugeNumber", "a huge number", 0.03, number, Put(|_| Some(1e300.into()))),
    mild("fraction", "a tiny fraction", 0.02, number, Put(|_| Some(1e-7.into()))),
    mild("firstDay", "the first day of the calendar", 0.04, time, Put(|site| site.dated("0001-01-01", "00:00:00+23:00"))),
    mild("lastDay", "the last day of the calendar", 0.04, time, Put(|site| site.dated("9999-12-31", "23:59:59-23:00"))),
    mild("noSuchDay", "a day that the calendar lacks", 0.03, time, Put(|site| site.dated("0000-02-30", "23:59:60Z"))),
    mild("emptyList", "an empty list", 0.03, array, Put(|_| Some(json!([])))),
    mild("twinItems", "the same item twice", 0.03, array, Put(|site| site.value.get(0).map(|item| json!([item, item])))),
    mild("emptyObject", "an empty object", 0.03, object, Put(|_| Some(json!({})))),
    mild("oddMembers", "an object with odd members", 0.03, |input, shape| 3 * map(input, shape), Put(|site| Some(match site.variant {
        0 => json!({"": null, "a.b": [], "id": {}}),
        1 => json!({fresh_word(site.rng): {fresh_word(site.rng): [1e300, null]}}),
        _ => json!({fresh_word(site.rng): HALF_CHARACTER.to_string()}),
    }))),
    mild("otherType", "a value of another type", 0.015, |input, shape| 4 * piece(input, shape), Put(|site| {
        Some([json!([[]]), json!({"a": {}}), json!(7), json!("a")][site.variant].clone())
    })),
    harsh("nul", "a text with a NUL", 0.25, text, Put(|site| site.appended("\0a"))),
    harsh("nulInMember", "an object with a NUL in it", 0.1, map, Put(|site| Some(json!({fresh_word(site.rng): "a\0b"})))),
    harsh("controls", "a text with control characters", 0.03, text, Put(|site| site.appended("\r\n\t\u{1}\u{7f}"))),
    harsh("hugeText", "a text of 70000 characters", 0.015, |input, shape| in_body(text(input, shape), input), Put(|site| site.long(70_000))),
    harsh("last32Bits", "the largest number of 32 bits", 0.015, number, Put(|_| Some(i32::MAX.into()))),
    harsh("harshValue", "a harsh value", 0.005, |input, shape| 2 * piece(input, shape), Put(|site| site.rng.choice(super::awkward::harsh()).cloned())),
];

/// A kind of probe in the path, in another parameter or in the body: what is scored as one.
pub fn arm(kind: usize, location: Location) -> usize {
    kind * LOCATIONS
        + match location {
            Location::Path => 0,
            Location::Body => 2,
            _ => 1,
        }
}

pub fn arms() -> usize {
    KINDS.len() * LOCATIONS
}

pub fn kind_of(arm: usize) -> usize {
    arm / LOCATIONS
}

/// Small, since a large API has a million of them waiting.
#[derive(Clone, Copy, Debug)]
pub struct Probe {
    kind: u8,
    variant: u8,
    input: u16,
}

impl Probe {
    pub fn kind(self) -> &'static Kind {
        &KINDS[usize::from(self.kind)]
    }

    pub fn variant(self) -> usize {
        self.variant.into()
    }

    /// An index into the operation's inputs.
    pub fn input(self) -> usize {
        self.input.into()
    }
}

struct Lane {
    arm: usize,
    /// The next is last.
    left: Vec<Probe>,
    taken: usize,
}

/// What one operation has yet to try.
pub struct Walk {
    lanes: Vec<Lane>,
}

impl Walk {
    pub fn new(
        schemas: &Schemas,
        method: Method,
        inputs: &[Input],
        is_open: impl Fn(&Input) -> bool,
        rng: &mut Rng,
    ) -> Self {
        let mut order: Vec<usize> =
            (0..inputs.len().min(u16::MAX.into())).filter(|&at| is_open(&inputs[at])).collect();
        rng.shuffle(&mut order);
        order.sort_by_key(|&at| {
            std::cmp::Reverse((!inputs[at].essential, inputs[at].place.names().count()))
        });
        let mut lanes: Vec<Lane> =
            (0..arms()).map(|arm| Lane { arm, left: Vec::new(), taken: 0 }).collect();
        for input in order {
            let found = &inputs[input];
            let shape = schemas.shape(found.schema);
            for (kind, Kind { fits, act, .. }) in KINDS.iter().enumerate() {
                let branches = shape
                    .alternatives
                    .iter()
                    .take(4)
                    .map(|&branch| fits(found, schemas.shape(branch)));
                let variants = branches.fold(fits(found, shape), usize::max).min(MOST_VARIANTS);
                let variants =
                    if matches!(act, Act::Repeat) && method.is_safe() { 0 } else { variants };
                let probes = (0..variants).rev().map(|variant| Probe {
                    kind: kind as u8,
                    input: input as u16,
                    variant: variant as u8,
                });
                lanes[arm(kind, found.place.location)].left.extend(probes);
            }
        }
        lanes.retain(|lane| !lane.left.is_empty());
        lanes.shrink_to_fit();
        Self { lanes }
    }

    /// The chance that the next probe finds something, given that of each arm.
    pub fn prospect(&self, chances: &[f32]) -> f32 {
        self.lanes.iter().map(|lane| lane.prospect(chances)).fold(0.0, f32::max)
    }

    pub fn next(&mut self, chances: &[f32]) -> Option<Probe> {
        let lanes = self.lanes.iter().enumerate().map(|(at, lane)| (at, lane.prospect(chances)));
        let (at, _) =
            lanes.filter(|(_, prospect)| *prospect > 0.0).max_by(|a, b| a.1.total_cmp(&b.1))?;
        let lane = &mut self.lanes[at];
        lane.taken += 1;
        let probe = lane.left.pop();
        self.lanes.retain(|lane| !lane.left.is_empty());
        probe
    }
}

impl Lane {
    /// The tenth place of an operation is less likely to show something new than the first.
    fn prospect(&self, chances: &[f32]) -> f32 {
        chances[self.arm] / (1.0 + 0.35 * self.taken as f32)
    }
}
