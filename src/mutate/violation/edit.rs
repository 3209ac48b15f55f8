//! One change, and how it is made to a test case.

use serde_json::Value;

use crate::document::Location;
use crate::document::media_type::MULTIPART;
use crate::exchange::{Origin, Place, TestCase};
use crate::mutate::values::NONSENSE;

/// Gives `None` for a text that it cannot spoil.
type Spoiler = fn(&str) -> Option<String>;

#[derive(Clone, Debug)]
pub enum CaseEdit {
    Set(Value),
    /// Stretches or cuts the string there to this many characters.
    Length(usize),
    /// Repeats or drops the items there, until there are this many.
    Count(usize),
    /// A number of this many digits, which only the body's text can hold.
    Digits(usize),
    Remove,
    Move(Location),
    /// Rewrites the body's JSON text.
    Spoil(Spoiler),
    Relabel(&'static str),
}

impl CaseEdit {
    /// `is_json` says how the body is written. Gives `None` if the case has nothing to change.
    pub fn apply(
        &self,
        case: &mut TestCase,
        place: &Place,
        origin: Origin,
        is_json: bool,
    ) -> Option<()> {
        match self {
            Self::Set(value) => case.set(place, value.clone(), origin),
            Self::Length(length) => {
                let text = case.get(place).and_then(Value::as_str).filter(|text| !text.is_empty());
                case.set(place, resized(text.unwrap_or(NONSENSE), *length).into(), origin);
            }
            Self::Count(count) => {
                let items = case.get(place)?.as_array()?;
                let items: Vec<_> = items.iter().cycle().take(*count).cloned().collect();
                (items.len() == *count).then_some(())?;
                // The items are still those that were accepted, and keep their origins.
                let pieces = std::mem::take(&mut case.pieces);
                case.set(place, items.into(), origin);
                case.pieces.splice(..0, pieces.into_iter().filter(|piece| piece.place != *place));
            }
            Self::Digits(digits) => {
                let mut marked = case.clone();
                marked.set(place, NONSENSE.into(), Origin::RANDOM);
                let text = marked.body?.value.to_string();
                let body = case.body.as_mut()?;
                body.sent_as =
                    Some(text.replacen(&format!("\"{NONSENSE}\""), &"9".repeat(*digits), 1));
                body.origin = origin;
            }
            Self::Remove => drop(case.remove(place)?),
            Self::Move(location) => {
                let mut parameters = case.parameters.iter_mut();
                let moved = parameters
                    .find(|one| one.location == place.location && *one.name == *place.name())?;
                moved.location = *location;
            }
            Self::Spoil(spoil) => {
                let body = case.body.as_mut()?;
                body.sent_as = Some(spoil(&body.value.to_string())?);
                body.origin = origin;
            }
            Self::Relabel(media_type) => {
                let body = case.body.as_mut()?;
                body.sent_as =
                    (is_json || *media_type == MULTIPART).then(|| body.value.to_string());
                (body.media_type, body.origin) = ((*media_type).into(), origin);
            }
        }
        Some(())
    }

    /// Whether it works on the value that is there, and so needs one.
    pub fn needs_a_value(&self) -> bool {
        matches!(self, Self::Count(_))
    }
}

/// Repeating the last character keeps to most patterns, so that only the length is wrong.
pub fn resized(text: &str, length: usize) -> String {
    let resized: String = text.chars().take(length).collect();
    let last = resized.chars().last().unwrap_or('q');
    [resized, last.to_string().repeat(length.saturating_sub(text.chars().count()))].concat()
}

/// The ways in which a body stops being JSON, each with its description.
pub const SPOILERS: [(Spoiler, &str); 6] = [
    (|json| spoilt(json[..json.floor_char_boundary(json.len() / 2)].to_owned()), "is cut in half"),
    (|_| spoilt("plain words".to_owned()), "is plain words"),
    (|json| spoilt(format!("{json} more")), "has a word after its end"),
    (|json| spoilt(json.replacen('"', "\"\n", 1)), "has a raw newline in a string"),
    (|json| spoilt(json.replacen("\":", "\" ", 1)), "lacks a colon"),
    (
        |json| {
            let (before, bracket) = json.split_at(json.rfind(['}', ']'])?);
            spoilt(format!("{before},{bracket}"))
        },
        "has a trailing comma",
    ),
];

fn spoilt(text: String) -> Option<String> {
    let is_json = serde_json::from_str::<serde::de::IgnoredAny>(&text).is_ok();
    (!is_json && !text.is_empty()).then_some(text)
}
