//! What sets a fault off, in terms that no seed changes: places, kinds of value, and state.

use std::fmt;

use serde_json::Value;

use super::is_a_key;
use crate::document::{Api, Location};
use crate::exchange::json::holds;
use crate::exchange::{Input, Origin, Place, TestCase, input_at, inputs};
use crate::schema::{Direction, Shape, Type};

/// Longer texts and lists than these are not drafted by chance.
const LONGEST_PLAIN_TEXT: usize = 64;
const LONGEST_PLAIN_LIST: usize = 10;
const LARGEST_PLAIN_NUMBER: f64 = 10.0;

/// The names of the variants go into the ids of bugs, which users' baselines hold.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ValueKind {
    Nul,
    LoneSurrogate,
    Control,
    TooLong,
    NonAscii,
    Punctuation,
    Empty,
    Blank,
    Null,
    Missing,
    WrongType,
    HugeNumber,
    LargeNumber,
    Negative,
    Zero,
    Fraction,
    CalendarEdge,
    UnknownKey,
    RepeatedItems,
    ReversedRange,
    EmptyRange,
    Malformed,
    /// A plain text that its format, pattern or enumeration does not allow.
    OffFormat,
    /// A flag's value, or one of an enumeration.
    Member(String),
    Any,
}

impl ValueKind {
    /// Whether an ordinary request would not have it.
    pub fn is_odd(&self) -> bool {
        !matches!(self, Self::Member(_) | Self::Any | Self::LargeNumber)
    }

    /// It breaks what stores or encodes texts, whichever handler passes it on.
    pub fn upsets_all_text(&self) -> bool {
        matches!(self, Self::Nul | Self::LoneSurrogate)
    }

    /// A check of a text's form would catch it.
    pub fn is_odd_text(&self) -> bool {
        matches!(self, Self::Control | Self::TooLong | Self::NonAscii | Self::Punctuation)
    }

    /// It is too large for what stores it, wherever it is sent.
    pub fn is_extreme(&self) -> bool {
        matches!(self, Self::HugeNumber | Self::LargeNumber | Self::CalendarEdge | Self::TooLong)
    }

    /// Of the value at a place.
    pub fn at(api: &Api, case: &TestCase, place: &Place) -> Self {
        let change = case.mutation.as_ref().filter(|change| change.place == *place);
        let verbatim = change.and(case.body.as_ref()).and_then(|body| body.sent_as.as_deref());
        match change.map(|change| &*change.operator) {
            Some("notJson" | "wrongContentType" | "emptyBody") => return Self::Malformed,
            Some("rangeReversed") => return Self::ReversedRange,
            Some("rangeEmpty") => return Self::EmptyRange,
            Some("beyondItsWidth") => return Self::HugeNumber,
            _ if verbatim.is_some_and(|text| text.contains("\\ud83d")) => {
                return Self::LoneSurrogate;
            }
            _ => {}
        }
        let Some(value) = case.get(place) else { return Self::Missing };
        let input = input_at(api, api.operation(case.op), place);
        let shape = input.as_ref().map(|input| api.schemas.shape(input.schema));
        let origin = case.origin(place);
        let is_made_up_key = origin.is_some_and(|origin| {
            origin.is(&Origin::ABSENT)
                || place.location == Location::Path && origin.derivation().is_none()
        });
        let is_off =
            |input: &Input| api.schemas.fits(input.schema, value, Direction::Request) == Ok(false);
        match Self::of(value, shape) {
            _ if origin.is_some_and(|origin| is_a_key(place, origin)) && change.is_none() => {
                Self::Any
            }
            Self::Any | Self::LargeNumber if is_made_up_key => Self::UnknownKey,
            Self::Any if value.is_string() && input.as_ref().is_some_and(is_off) => Self::OffFormat,
            kind => kind,
        }
    }

    fn of(value: &Value, shape: Option<&Shape>) -> Self {
        let has_nul = |name: &str, one: &Value| {
            name.contains('\0') || one.as_str().is_some_and(|it| it.contains('\0'))
        };
        let is_huge = |_: &str, one: &Value| {
            let number = one.as_f64().or_else(|| one.as_str()?.parse().ok());
            number.is_some_and(|it| it.is_finite() && it.abs() >= f64::from(i32::MAX))
        };
        match value {
            Value::Null => Self::Null,
            _ if holds(value, &has_nul) => Self::Nul,
            Value::String(text) if text.is_empty() => Self::Empty,
            _ if shape.is_some_and(|shape| !is_of_type(value, shape)) => Self::WrongType,
            _ if value.is_boolean()
                || shape.is_some_and(|shape| shape.enumeration.contains(value)) =>
            {
                Self::Member(value.to_string())
            }
            _ if holds(value, &is_huge) => Self::HugeNumber,
            Value::String(text) => Self::of_text(text),
            Value::Number(number) => match number.as_f64().unwrap_or_default() {
                0.0 => Self::Zero,
                ..0.0 => Self::Negative,
                number if number.fract() != 0.0 => Self::Fraction,
                ..=LARGEST_PLAIN_NUMBER => Self::Any,
                _ => Self::LargeNumber,
            },
            Value::Array(items) if items.is_empty() => Self::Empty,
            Value::Array(items) if items.len() > LONGEST_PLAIN_LIST => Self::TooLong,
            Value::Array(items) if items[1..].contains(&items[0]) => Self::RepeatedItems,
            Value::Object(members) if members.is_empty() => Self::Empty,
            _ => Self::Any,
        }
    }

    fn of_text(text: &str) -> Self {
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || " _-.:/@+".contains(letter);
        match text {
            _ if text.trim().is_empty() => Self::Blank,
            _ if text.contains(char::is_control) => Self::Control,
            _ if ["0000-", "0001-", "9999-"].iter().any(|year| text.starts_with(year)) => {
                Self::CalendarEdge
            }
            _ if text.chars().count() > LONGEST_PLAIN_TEXT => Self::TooLong,
            _ if !text.is_ascii() => Self::NonAscii,
            _ if !text.chars().all(is_plain) || text.starts_with('-') || text.contains("..") => {
                Self::Punctuation
            }
            _ => Self::Any,
        }
    }
}

fn is_of_type(value: &Value, shape: &Shape) -> bool {
    match shape.main_type.filter(|_| shape.alternatives.is_empty()) {
        Some(Type::String) => value.is_string(),
        Some(Type::Integer | Type::Number) => value.is_number(),
        Some(Type::Boolean) => value.is_boolean(),
        Some(Type::Array) => value.is_array(),
        Some(Type::Object) => value.is_object(),
        Some(Type::Null) | None => true,
    }
}

/// To go before "in", and a place.
impl fmt::Display for ValueKind {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Nul => "NUL",
            Self::LoneSurrogate => "half of a surrogate pair",
            Self::Control => "a control character",
            Self::TooLong => "a long value",
            Self::NonAscii => "a letter outside ASCII",
            Self::Punctuation => "punctuation",
            Self::Empty => "an empty value",
            Self::Blank => "a blank text",
            Self::Null => "null",
            Self::Missing => "no value",
            Self::WrongType => "a value of the wrong type",
            Self::HugeNumber => "a huge number",
            Self::LargeNumber => "a large number",
            Self::Negative => "a negative number",
            Self::Zero => "zero",
            Self::Fraction => "a fraction",
            Self::CalendarEdge => "a date at the edge of the calendar",
            Self::UnknownKey => "a key that names nothing",
            Self::RepeatedItems => "the same item twice",
            Self::ReversedRange => "a start after its end",
            Self::EmptyRange => "a start equal to its end",
            Self::Malformed => "malformed content",
            Self::OffFormat => "a text in the wrong form",
            Self::Member(value) => value,
            Self::Any => "an ordinary value",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TriggerPart {
    pub place: Place,
    pub kind: ValueKind,
}

impl TriggerPart {
    pub fn at(api: &Api, case: &TestCase, place: &Place) -> Self {
        Self { place: place.clone(), kind: ValueKind::at(api, case, place) }
    }

    /// The likely trigger until that is known: the one change to an accepted request, or else a
    /// text that few servers take.
    pub fn suspected(api: &Api, case: &TestCase) -> Option<Self> {
        let change = case.mutation.as_ref().filter(|change| change.operator != "repeated");
        let mut probed = case.probed_places().map(|place| Self::at(api, case, &place));
        let changed = change.map(|change| Self::at(api, case, &change.place));
        changed.or_else(|| probed.find(|part| part.kind.upsets_all_text()))
    }

    fn is_in(&self, api: &Api, case: &TestCase) -> bool {
        match self.kind {
            ValueKind::EmptyRange => {
                let others = inputs(api, api.operation(case.op))
                    .into_iter()
                    .filter(|it| it.place != self.place);
                others.into_iter().any(|it| {
                    case.get(&it.place).is_some_and(|it| Some(it) == case.get(&self.place))
                })
            }
            ValueKind::Any => case.get(&self.place).is_some(),
            // A huge number may be negative too.
            ValueKind::Negative => {
                case.get(&self.place).and_then(Value::as_f64).is_some_and(|it| it < 0.0)
            }
            _ => ValueKind::at(api, case, &self.place) == self.kind,
        }
    }
}

impl fmt::Display for TriggerPart {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} in {}", self.kind, self.place)
    }
}

/// An earlier request without which the fault does not come.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Precondition {
    /// `METHOD /path`.
    pub route: String,
    /// The odd value that it must carry.
    pub part: Option<TriggerPart>,
}

/// With no parts and no state, any request sets the fault off.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Trigger {
    pub parts: Vec<TriggerPart>,
    pub state: Vec<Precondition>,
    /// All that the request cannot do without: the parts, and the values that only lead up to them.
    pub needed: Vec<Place>,
    /// It depends on data that no steps on new resources could stand for.
    pub needs_data: bool,
}

impl Trigger {
    /// Ordinary values that are needed beside an odd one only lead up to it.
    pub fn new(mut parts: Vec<TriggerPart>, state: Vec<Precondition>) -> Self {
        let needed = parts.iter().map(|part| part.place.clone()).collect();
        if parts.iter().any(|part| part.kind.is_odd()) {
            parts.retain(|part| part.kind.is_odd());
        }
        if parts.iter().any(|part| part.kind != ValueKind::UnknownKey) {
            parts.retain(|part| {
                part.kind != ValueKind::UnknownKey || part.place.location == Location::Body
            });
        }
        parts.sort_by_cached_key(|part| part.place.to_string());
        parts.dedup();
        Self { parts, state, needed, needs_data: false }
    }

    pub fn has_odd_part(&self) -> bool {
        self.parts.iter().any(|part| part.kind.is_odd())
    }

    /// Whether these steps have all that it takes. The last is the failing request.
    pub fn explains(&self, api: &Api, steps: &[&TestCase]) -> bool {
        let Some((last, earlier)) = steps.split_last() else { return false };
        let is_met = |Precondition { route, part }: &Precondition| {
            let mut steps = earlier.iter().filter(|step| api.operation(step.op).route() == *route);
            match part {
                // A later state replaces an earlier one.
                Some(part @ TriggerPart { kind: ValueKind::Member(_), place }) => steps
                    .rfind(|step| step.get(place).is_some())
                    .is_some_and(|step| part.is_in(api, step)),
                _ => steps.any(|step| part.iter().all(|part| part.is_in(api, step))),
            }
        };
        self.parts.iter().all(|part| part.is_in(api, last)) && self.state.iter().all(is_met)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::ValueKind::{self, *};

    #[test]
    fn each_value_is_of_the_kind_that_is_likeliest_to_matter() {
        for (value, kind) in [
            (json!("ab\0c"), Nul),
            (json!({"a": ["\0"]}), Nul),
            (json!("x".repeat(300)), TooLong),
            (json!("99999999999999999999"), HugeNumber),
            (json!(2_147_483_648_i64), HugeNumber),
            (json!(1001), LargeNumber),
            (json!(-1), Negative),
            (json!(0.0), Zero),
            (json!("9999-12-31T23:59:59-23:00"), CalendarEdge),
            (json!("it's"), Punctuation),
            (json!([7, 7]), RepeatedItems),
            (json!(false), Member("false".into())),
            (json!("ana@example.test"), Any),
            (json!("infinity"), Any),
            (json!(3), Any),
        ] {
            assert_eq!(ValueKind::of(&value, None), kind, "{value}");
        }
    }
}
