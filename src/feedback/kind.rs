//! The wording that tells what kind of error a reply is about.

use std::sync::LazyLock;

use regex::Regex;

use crate::exchange::{Body, Outcome};
use crate::names::has_word;

/// One text may be of several kinds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// A value may be in use. Loosely worded, since a wrong guess costs one request.
    Taken,
    /// A value was surely met before.
    Duplicate,
    NotFound,
    /// The API has more to do than it can.
    Overload,
    /// The API could not reach another host.
    Unreachable,
    /// The operation is not built, as 501 would have said.
    NotBuilt,
    /// The operation is built, and this server does not offer it.
    SwitchedOff,
    /// The server has no such path.
    NoRoute,
    /// The resource is there, and is not of the kind or in the state for this.
    WrongState,
    BadValue,
    /// The caller may not do this, as 403 would have said.
    Forbidden,
    /// As `NotFound`, in words that leave no doubt.
    Absent,
    /// The request was turned away for its form, before anything looked at what it asks.
    Malformed,
    /// It is about what the API holds or who we are, which no schema could have said.
    Circumstance,
}

const DUPLICATE: &[&str] = &["duplicate", "unique", "already"];

static TAKEN: LazyLock<Regex> =
    LazyLock::new(|| phrase("already|taken|duplicate|unique|conflict|in use"));
static NOT_FOUND: LazyLock<Regex> = LazyLock::new(|| {
    phrase(
        "not found|(?:not|n't) exist|no such|(?:not|n't|cannot|unable to) find|foreign key|unknown|no [a-z ]{1,30} (?:found|with|named)|nonexist",
    )
});
static OVERLOAD: LazyLock<Regex> = LazyLock::new(|| {
    phrase(
        r"\b(?:locked|deadlock|busy|overloaded|exhausted)\b|(?:connection |queue)pool|pool (?:is|size|limit|time)|too many (?:conn|clients|open|req)|no free|timed? ?out",
    )
});
static UNREACHABLE: LazyLock<Regex> = LazyLock::new(|| {
    phrase(
        "resolve host|getaddrinfo|no such host|unknown ?host|ENOTFOUND|name resolution|name or service not known|(?:not|n't|unable to|failed to) connect|dial tcp|(?:host|network) is unreachable|unable to locate credentials",
    )
});
static NOT_BUILT: LazyLock<Regex> = LazyLock::new(|| phrase("(?:not (?:yet )?|un)implemented"));
static SWITCHED_OFF: LazyLock<Regex> = LazyLock::new(|| {
    phrase(
        r"is (?:disabled|deprecated|turned off|switched off)|not[ _](?:enabled|configured)|no longer (?:supported|available)|(?:method|operation|feature|endpoint)[a-z ]{0,40} not (?:supported|available)|(?:requires|needs) an? [a-z ]{0,20}licen[cs]e",
    )
});
static NO_ROUTE: LazyLock<Regex> = LazyLock::new(|| {
    phrase(
        r"^404 page not found|^cannot (?:get|post|put|patch|delete) /|no (?:route|handler|static resource)|route [!-~]* ?not found",
    )
});
static WRONG_STATE: LazyLock<Regex> = LazyLock::new(|| {
    phrase(
        r"is not (?:an? (?:[a-z]+ )?[a-z]+$|owned|in )|(?:has|have) no |n't have |(?:wrong|invalid|current) stat(?:e|us)|only an? [a-z]+ed |is not [a-z]+ed\b",
    )
});
static BAD_VALUE: LazyLock<Regex> = LazyLock::new(|| {
    phrase(r#"['"] is not an? (?:allowed|valid)|invalid (?:value|format|param)|\burl\b"#)
});
static FORBIDDEN: LazyLock<Regex> = LazyLock::new(|| {
    phrase(
        "insufficient (?:privil|permis|scope|right)|(?:permission|access) denied|not authori[sz]ed",
    )
});
static ABSENT: LazyLock<Regex> = LazyLock::new(|| {
    phrase(
        "not ?found|(?:not|n't) exist|no such|(?:not|n't|cannot|unable to) find|no [a-z ]{1,30} (?:found|named|exists|yet)",
    )
});
static MALFORMED: LazyLock<Regex> = LazyLock::new(|| {
    phrase(
        "is required|is not set|be (?:blank|empty)|syntax error|unknown field|invalid value for|illegal base64|not (?:a )?valid|unmarshal|already set",
    )
});
static CIRCUMSTANCE: LazyLock<Regex> = LazyLock::new(|| {
    phrase("already|exist|duplicate|unique|taken|in use|not found|credential|password|login|grant")
});

static SIGNED_OUT: LazyLock<Regex> = LazyLock::new(|| {
    phrase(
        "(?:not |un)authenticated|credentials were not provided|not (?:logged|signed) in|(?:authentication|login) (?:is )?required|(?:session|token|jwt) (?:has |is )?expired|expired ?(?:session|token)",
    )
});

/// The status, with 401 for whatever else frameworks answer to a session that has ended.
pub fn status_for_a_session(outcome: &Outcome) -> Option<u16> {
    let leads_to_a_login =
        |to: &str| has_word(to.split('?').next().unwrap_or(to), &["login", "signin"]);
    let is_signed_out = match outcome.status()? {
        403 => outcome.body().and_then(Body::text).is_some_and(|it| SIGNED_OUT.is_match(it)),
        302 | 303 => outcome.header("location").is_some_and(leads_to_a_login),
        _ => false,
    };
    if is_signed_out { Some(401) } else { outcome.status() }
}

impl ErrorKind {
    pub fn is_said_in(self, text: &str) -> bool {
        match self {
            Self::Taken => TAKEN.is_match(text),
            Self::Duplicate => has_word(text, DUPLICATE),
            Self::NotFound => NOT_FOUND.is_match(text),
            Self::Overload => OVERLOAD.is_match(text),
            Self::Unreachable => UNREACHABLE.is_match(text),
            Self::NotBuilt => NOT_BUILT.is_match(text),
            Self::SwitchedOff => SWITCHED_OFF.is_match(text),
            Self::NoRoute => NO_ROUTE.is_match(text),
            Self::WrongState => WRONG_STATE.is_match(text),
            Self::BadValue => BAD_VALUE.is_match(text),
            Self::Forbidden => FORBIDDEN.is_match(text),
            Self::Absent => ABSENT.is_match(text),
            Self::Malformed => MALFORMED.is_match(text),
            Self::Circumstance => CIRCUMSTANCE.is_match(text),
        }
    }

    /// The status that says it with no words.
    pub(super) fn status(self) -> Option<u16> {
        match self {
            Self::Taken => Some(409),
            Self::NotFound => Some(404),
            _ => None,
        }
    }
}

/// A pattern of ASCII words in any case.
pub(super) fn phrase(source: &str) -> Regex {
    Regex::new(&format!("(?i-u){source}")).expect("a constant pattern")
}
