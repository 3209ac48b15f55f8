//! The types a setting can have, read from text and shown as text.

use std::ops::RangeInclusive;
use std::time::Duration;

use super::duration;

/// The largest whole number a setting takes, so that sums and products of them cannot overflow.
pub const MANY: usize = i32::MAX as usize;
pub const CHANCE: RangeInclusive<f64> = 0.0..=1.0;
const LONGEST_WAIT: Duration = Duration::from_millis(MANY as u64);
pub const WAIT: RangeInclusive<Duration> = Duration::from_millis(1)..=LONGEST_WAIT;
pub const WAIT_OR_NONE: RangeInclusive<Duration> = Duration::ZERO..=LONGEST_WAIT;
const LONGEST_VALUE: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Duration,
    WholeNumber,
    Number,
    Switch,
    Text,
}

impl Kind {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Duration => "a duration",
            Self::WholeNumber => "a whole number",
            Self::Number => "a number",
            Self::Switch => "true or false",
            Self::Text => "one line of text",
        }
    }
}

pub trait Value: Sized + PartialOrd {
    const KIND: Kind;

    fn parse(text: &str) -> Option<Self>;
    fn show(&self) -> String;
}

/// Reads a value, or says what was expected.
pub fn read<T: Value>(text: &str, range: Option<RangeInclusive<T>>) -> Result<T, String> {
    if text.len() > LONGEST_VALUE {
        return Err(format!("at most {LONGEST_VALUE} characters"));
    }
    T::parse(text.trim())
        .filter(|value| range.as_ref().is_none_or(|range| range.contains(value)))
        .ok_or_else(|| {
            let kind = T::KIND.describe();
            let span = range.map_or(String::new(), |range| format!(" from {}", span(&range)));
            match T::KIND {
                Kind::Duration => {
                    format!("{kind}{span} in whole milliseconds, such as 500ms, 30s or 5m")
                }
                _ => format!("{kind}{span}"),
            }
        })
}

pub fn span<T: Value>(range: &RangeInclusive<T>) -> String {
    format!("{} to {}", range.start().show(), range.end().show())
}

impl Value for Duration {
    const KIND: Kind = Kind::Duration;

    fn parse(text: &str) -> Option<Self> {
        duration::parse(text).ok()
    }

    fn show(&self) -> String {
        duration::show(*self)
    }
}

impl Value for usize {
    const KIND: Kind = Kind::WholeNumber;

    fn parse(text: &str) -> Option<Self> {
        // Programs that write JSON often add the point.
        text.strip_suffix(".0").unwrap_or(text).parse().ok().filter(|number| *number <= MANY)
    }

    fn show(&self) -> String {
        self.to_string()
    }
}

impl Value for f64 {
    const KIND: Kind = Kind::Number;

    fn parse(text: &str) -> Option<Self> {
        text.parse().ok().filter(|number: &f64| number.is_finite())
    }

    fn show(&self) -> String {
        self.to_string()
    }
}

impl Value for bool {
    const KIND: Kind = Kind::Switch;

    fn parse(text: &str) -> Option<Self> {
        text.to_ascii_lowercase().parse().ok()
    }

    fn show(&self) -> String {
        self.to_string()
    }
}

impl Value for String {
    const KIND: Kind = Kind::Text;

    fn parse(text: &str) -> Option<Self> {
        (!text.contains(char::is_control)).then(|| text.to_owned())
    }

    fn show(&self) -> String {
        self.clone()
    }
}
