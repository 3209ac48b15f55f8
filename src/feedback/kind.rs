//! The wording that tells what kind of error a reply is about.

use std::sync::LazyLock;

use regex::Regex;

use crate::names::has_word;

/// One text may be of several kinds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// A value may be in use. Loosely worded, since a wrong guess costs one request.
    Taken,
    /// A value was surely met before.
    Duplicate,
    NotFound,
    /// Requests got in each other's way.
    Race,
    /// It is about what the API holds or who we are, which no schema could have said.
    Circumstance,
}

const DUPLICATE: &[&str] = &["duplicate", "unique", "already"];
const RACE: &[&str] = &[
    "lock",
    "locked",
    "deadlock",
    "busy",
    "concurrent",
    "concurrently",
    "concurrency",
    "serialize",
    "stale",
];

static TAKEN: LazyLock<Regex> =
    LazyLock::new(|| phrase("already|taken|duplicate|unique|conflict|in use"));
static NOT_FOUND: LazyLock<Regex> = LazyLock::new(|| {
    phrase(
        "not found|(?:not|n't) exist|no such|(?:not|n't|cannot|unable to) find|foreign key|unknown|no [a-z ]{1,30} (?:found|with|named)|nonexist",
    )
});
static CIRCUMSTANCE: LazyLock<Regex> = LazyLock::new(|| {
    phrase("already|exist|duplicate|unique|taken|in use|not found|credential|password|login|grant")
});

impl ErrorKind {
    pub fn is_said_in(self, text: &str) -> bool {
        match self {
            Self::Taken => TAKEN.is_match(text),
            Self::Duplicate => has_word(text, DUPLICATE),
            Self::NotFound => NOT_FOUND.is_match(text),
            Self::Race => has_word(text, RACE),
            Self::Circumstance => CIRCUMSTANCE.is_match(text),
        }
    }

    /// The status that says it with no words.
    pub(super) fn status(self) -> Option<u16> {
        match self {
            Self::Taken => Some(409),
            Self::NotFound => Some(404),
            Self::Duplicate | Self::Race | Self::Circumstance => None,
        }
    }
}

/// A pattern of ASCII words in any case.
pub(super) fn phrase(source: &str) -> Regex {
    Regex::new(&format!("(?i-u){source}")).expect("a constant pattern")
}
