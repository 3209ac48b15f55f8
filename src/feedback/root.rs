//! What a server error's message says of the bug behind it, whichever request met that bug.
//!
//! The ids of bugs come from the result, and users' baselines hold them.

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashSet;

use super::dialects::{DUMP_REMAINS, LISTS_FIELDS};
use super::kind::phrase;
use super::{ErrorKind, ErrorReply};
use crate::exchange::json::holds;
use crate::exchange::{Exchange, Input, TestCase};

const MOST_WORDS: usize = 24;
const FEWEST_TELLING_WORDS: usize = 2;
/// How far back the values of earlier steps are looked for.
const DEEPEST_STEP: usize = 4;
/// A shorter word of ours may as well be a word of the API's.
const SHORTEST_ECHO: usize = 5;
/// The same for one word of a longer text.
const SHORTEST_ECHO_OF_A_PART: usize = 12;

/// A clause with one of these is the same for every crash.
static APOLOGY: LazyLock<Regex> = LazyLock::new(|| {
    phrase(concat!(
        r"went wrong|\b(?:oops|whoops|sorry|apologi[sz]e|please|try|retry|later|contact|occurred|happened",
        r"|notified|informed|unavailable|gateway|encountered|fehler|erreur|interno|inesperado)\b",
        r"|(?:internal|unexpected|unknown|unhandled|server) (?:\w+ )?(?:error|exception|failure)",
        r"|(?:unable|failed) to (?:process|complete|handle) (?:\w+ )?request",
    ))
});
/// A page that has none of these is the site's own error page.
static NAMES_AN_ERROR: LazyLock<Regex> =
    LazyLock::new(|| phrase(r"\wException|\wError\b|panic|traceback"));
/// Any handler can fail in these ways, so the same words need not be the same bug.
static COMMONPLACE: LazyLock<Regex> = LazyLock::new(|| {
    phrase(concat!(
        "NoneType|has no attribute|nil pointer|NullReference|NullPointerException$|cannot read propert",
        "|is not a function|index out of|KeyError|by zero|FOREIGN KEY constraint failed",
    ))
});
/// A value in quotes, or one that the server could not decode.
static QUOTED_VALUE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?:: |= ?|\bgot |\bvalue )(?:"[^"]*"|'[^']*')|\w*\x{FFFD}+\w*"#)
        .expect("a constant pattern")
});

/// Types, and names so common that they are fields in one operation and prose in the next.
const VARYING: &str = "str string int integer bigint float double number bool boolean list array dict \
    object map tuple null none nonetype undefined id name value type key data error internal server";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Root {
    /// These words mean one bug, in whichever operation.
    Shared(String),
    /// They mean one bug in each operation.
    OfOperation(String),
    /// The message says nothing, so only its trigger tells one bug from another.
    Hidden,
}

impl Root {
    /// `inputs` are the operation's. `is_ours` knows the names that the run has made up.
    pub fn of(exchange: &Exchange, inputs: &[Input], is_ours: impl Fn(&str) -> bool) -> Self {
        static REMAINS: LazyLock<Regex> = LazyLock::new(|| phrase_with_gaps(DUMP_REMAINS));
        static FIELDS: LazyLock<Regex> = LazyLock::new(|| phrase_with_gaps(LISTS_FIELDS));
        let reply = ErrorReply::of(exchange);
        let said = REMAINS.replace_all(reply.signature(), " ");
        let said = FIELDS.replace_all(&said, "invalid fields for $1");
        let said = QUOTED_VALUE.replace_all(&said, " ");
        if reply.text().trim_start().starts_with('<') && !NAMES_AN_ERROR.is_match(&said) {
            return Self::Hidden;
        }
        let mut echoes: FxHashSet<String> = VARYING.split_whitespace().map(str::to_owned).collect();
        echoes.extend(inputs.iter().map(|input| input.place.name().to_lowercase()));
        let clauses = said.split_inclusive([':', '.', '!', '|', ',']);
        let clauses = clauses.filter(|it| !APOLOGY.is_match(it) || NAMES_AN_ERROR.is_match(it));
        let words =
            clauses.flat_map(|it| it.split(|one: char| !one.is_alphanumeric() && one != '_'));
        let words = words.map(str::to_lowercase).filter(|word| {
            word.chars().count() > 1
                && !echoes.contains(word)
                && !is_ours(word)
                && !was_sent(word, exchange.case(), DEEPEST_STEP)
        });
        let words: Vec<String> = words.take(MOST_WORDS).collect();
        match words.len() {
            _ if COMMONPLACE.is_match(&said) => Self::OfOperation(words.join(" ")),
            // It names the trigger, whatever odd value came with the one that was taken.
            1 if ErrorKind::Duplicate.is_said_in(&words[0]) => Self::OfOperation(words.join(" ")),
            ..FEWEST_TELLING_WORDS => Self::Hidden,
            _ => Self::Shared(words.join(" ")),
        }
    }
}

fn phrase_with_gaps(source: &str) -> Regex {
    Regex::new(source).expect("a constant pattern")
}

/// By this request, or by one that created what it names.
fn was_sent(word: &str, case: &TestCase, depth: usize) -> bool {
    let is_it = |_: &str, one: &serde_json::Value| {
        let text = one.as_str().unwrap_or_default();
        let mut parts = text.split(|letter: char| !letter.is_alphanumeric());
        text.eq_ignore_ascii_case(word)
            || word.len() >= SHORTEST_ECHO_OF_A_PART
                && parts.any(|it| it.eq_ignore_ascii_case(word))
    };
    let mut values =
        case.parameters.iter().map(|one| &one.value).chain(case.body.iter().map(|it| &it.value));
    let mut recipes = case.origins().filter_map(|(_, origin)| origin.derivation()?.recipe.as_ref());
    word.len() >= SHORTEST_ECHO
        && (values.any(|value| holds(value, &is_it))
            || depth > 0 && recipes.any(|recipe| was_sent(word, &recipe.test_case, depth - 1)))
}
