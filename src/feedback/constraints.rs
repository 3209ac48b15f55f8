//! The constraints that a field error states.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::ErrorKind;
use super::dialects::{ABSOLUTE_DOMAIN, VECTOR_LENGTHS};
use super::forms::stated_form;
use super::kind::phrase;
use crate::schema::Type;

#[derive(Clone, Debug, PartialEq)]
pub enum Constraint {
    OneOf(Vec<Value>),
    Pattern(String),
    /// Bounds on a number, or on a length.
    Within(Option<f64>, Option<f64>),
    OfType(Type),
    Required,
    Unique,
    /// It must be the key of something that exists.
    Reference,
    Forbidden,
    /// A time must be later, or earlier, than it was.
    Dated {
        is_later: bool,
    },
    Format(&'static str),
}

/// Formats, each with the words that ask for it.
const FORMATS: &[(&str, &[&str])] = &[
    ("email", &["email", "e-mail"]),
    ("uuid", &["uuid", "guid"]),
    (
        "date-time",
        &[
            "date-time",
            "datetime",
            "date time",
            "timestamp",
            "rfc3339",
            "rfc 3339",
            "8601",
            "instant",
        ],
    ),
    ("date", &["date"]),
    ("url", &["url", "uri"]),
    ("color", &["color", "colour"]),
    ("ssh-key", &["ssh"]),
    ("byte", &["base64", "base 64"]),
    ("json", &["valid json", "json object"]),
    ("cron", &["cron"]),
    ("timezone", &["timezone", "time zone"]),
    ("semver", &["semver", "semantic version"]),
    ("duration", &["duration", "timedelta"]),
    ("seconds", &["duration"]),
    ("integer", &["int", "uint"]),
    ("absolute-domain", ABSOLUTE_DOMAIN),
    ("upper-case", &["uppercase", "upper case", "capital"]),
    ("phone", &["phone", "e164", "e.164"]),
    ("ipv4", &["ip address", "ipv4"]),
    ("hostname", &["hostname", "domain"]),
    ("password", &["password"]),
];

const TYPES: &[(&str, Type)] = &[
    ("bool", Type::Boolean),
    ("int", Type::Integer),
    ("number", Type::Integer),
    ("float", Type::Number),
    ("array", Type::Array),
    ("list", Type::Array),
    ("sequence", Type::Array),
    ("object", Type::Object),
    ("dict", Type::Object),
    ("map", Type::Object),
    ("str", Type::String),
];

struct Phrases {
    missing: Regex,
    unwanted: Regex,
    ordered: Regex,
    allowed: Regex,
    only: Regex,
    pattern: Regex,
    between: Regex,
    lower: Regex,
    upper: Regex,
    exact: Regex,
    of_type: Regex,
    missing_name: Regex,
    missing_list: Regex,
    missing_path: Regex,
    quoted: Regex,
}

static PHRASES: LazyLock<Phrases> = LazyLock::new(|| {
    let text = text_phrase;
    const NUMBER: &str = r"[ :=`'(]*(-?[0-9]+(?:\.[0-9]+)?)";
    Phrases {
        missing: phrase(
            r"require|missing|mandatory|(?:not|n't|cannot) be (?:blank|empty|null|none)|not (?:present|provided|set|given|specified)|must (?:be )?(?:provide|specif|set|give|suppl|present)|is (?:empty|blank|null)|non-?empty|empty |at least one|needs? ",
        ),
        unwanted: phrase(
            r"unknown (?:field|member|propert|key|param)|unrecogni|extra|additional propert|not (?:allowed|permitted|supported)|unsupported|read-?only|only one of|oneof|at most one|not both|both |mutually|cannot be (?:set|changed|used|combined)|should not exist",
        ),
        ordered: phrase(r"future|after|later|past|before|earlier|expir"),
        allowed: text(
            r"(?:one of(?: the (?:following|allowed)(?: [a-z]+)?)?|allowed ?values|\bvalid [a-z]+\b|accepted(?: for enum class)?|options|choices|supported [a-z]+|expected(?: [a-z]+){0,2}?|should be|must be(?: in| either)?|permitted)(?: are| is)?[ :=]*([\[({'`\x22].*|[^ ,]+(?:(?:, ?| or | ?\| ?)[^ ,]+)+)",
        ),
        only: text(r"(?:must be|should be|must equal|expected:?) (?-i:([A-Z][\w/.-]*\w))\.?$"),
        pattern: text(
            r"(?:pattern|regex(?:p)?|regular expression|match(?:es)?)[ :=]*[`'\x22/]*(\^[^ ]+\$|\[[^ ]+[\]*+}])",
        ),
        between: phrase(&format!("(?:between|from|range){NUMBER} ?(?:and|to|-|,|[.][.]){NUMBER}")),
        lower: phrase(&format!(
            "(at least|minimum(?: [a-z]+)?(?: is| of)?|min(?:_?length)?|(?:greater|more|longer|larger) than(?: or equal to)?|>=?|no (?:fewer|less) than){NUMBER}"
        )),
        upper: phrase(&format!(
            "(at most|maximum(?: [a-z]+)?(?: is| of)?|max(?:_?length)?|(?:less|fewer|shorter|smaller) than(?: or equal to)?|<=?|exceeds?|up to){NUMBER}"
        )),
        exact: phrase(&format!(
            "(?:exactly|must be|should be|length of|{}){NUMBER}",
            VECTOR_LENGTHS.join("|")
        )),
        of_type: phrase(
            r"(?:must be|should be|expected|not|not of type|to be)[ :`']+(?:an? )?(?:valid )?(?:of type )?[`']?(bool|int|number|float|array|list|sequence|object|dict|map|str)",
        ),
        missing_name: text(
            r"(?:required|missing) (?:[a-z]+ )?(?:property|field|parameter|key|member|attribute|option|setting)s?[ :]+[`'\x22]?([a-z_][a-z0-9_]*)|must (?:include|contain|have) (?:the |an? )?[`'\x22]?([a-z_][a-z0-9_.]*)[`'\x22]? (?:key|label|field|property|member|entry)|[`'\x22]([a-z_][a-z0-9_]*)[`'\x22]? (?:is|field is|is a) (?:required|missing)|^([a-z_][a-z0-9_]*) is (?:required|missing)",
        ),
        missing_list: text(
            r"(?:required|missing) (?:[a-z]+ )?(?:properties|fields|parameters|keys|members|attributes): *\[?((?:[`'\x22]?[\w.]+[`'\x22]?(?:, ?| and |, and ))+[`'\x22]?[\w.]+[`'\x22]?)",
        ),
        missing_path: text(
            r"([a-z_]\w*(?:(?:\[[0-9]+\])?\.[a-z_]\w*)+)[`'\x22]?:? (?:is )?(?:required|missing)",
        ),
        quoted: text(r"[`'\x22]([^`'\x22 ,\\]{1,60})\\?[`'\x22]"),
    }
});

/// A pattern of words in any case.
pub(super) fn text_phrase(source: &str) -> Regex {
    Regex::new(&format!("(?i){source}")).expect("a constant pattern")
}

/// What `text` may be asking of a field that holds `sent`, the likeliest first.
pub fn constraints(text: &str, sent: Option<&Value>) -> Vec<Constraint> {
    let phrases = &*PHRASES;
    let lower_case = text.to_lowercase();
    let mut found = Vec::new();
    found.extend(stated_form(text).map(Constraint::Pattern));
    found.extend(allowed_values(text, sent).map(Constraint::OneOf));
    found.extend(pattern(text).map(Constraint::Pattern));
    found.extend(bounds(text));
    let kind = phrases
        .of_type
        .captures(&lower_case)
        .and_then(|found| TYPES.iter().find(|(word, _)| *word == &found[1]));
    found.extend(kind.map(|(_, kind)| Constraint::OfType(*kind)));
    let is_empty = sent.is_none_or(|value| {
        value.is_null() || value == "" || value.as_array().is_some_and(Vec::is_empty)
    });
    for (constraint, is_stated) in [
        (Constraint::Required, is_empty && phrases.missing.is_match(text)),
        (Constraint::Unique, sent.is_some() && ErrorKind::Taken.is_said_in(text)),
        (Constraint::Reference, ErrorKind::NotFound.is_said_in(text)),
        (Constraint::Forbidden, sent.is_some() && phrases.unwanted.is_match(text)),
    ] {
        found.extend(is_stated.then_some(constraint));
    }
    let is_time = sent
        .and_then(Value::as_str)
        .is_some_and(|sent| sent.len() >= 10 && sent.as_bytes()[4] == b'-');
    if is_time && phrases.ordered.is_match(text) {
        let is_later =
            ["future", "after", "later", "expir"].iter().any(|word| lower_case.contains(word));
        found.extend([Constraint::Dated { is_later }, Constraint::Dated { is_later: !is_later }]);
    }
    if ErrorKind::Unreachable.is_said_in(text) && sent.is_some_and(is_a_url) {
        found.insert(0, Constraint::Format("numeric-url"));
    }
    let formats =
        FORMATS.iter().filter(|(_, words)| words.iter().any(|word| has_phrase(&lower_case, word)));
    found.extend(
        formats
            .filter(|_| sent.is_none_or(Value::is_string))
            .take(3)
            .map(|(format, _)| Constraint::Format(format)),
    );
    found.extend(phrases.only.captures(text).map(|it| Constraint::OneOf(vec![it[1].into()])));
    found
}

/// The name of a field that `text` says is missing, declared or not.
pub fn missing_name(text: &str) -> Option<&str> {
    let found = PHRASES.missing_name.captures(text)?;
    found.iter().skip(1).flatten().next().map(|name| name.as_str())
}

/// The paths of the fields that `text` says are missing, if it has several or a nested one.
pub(super) fn missing_paths(text: &str) -> Vec<&str> {
    let nested =
        PHRASES.missing_path.captures_iter(text).filter_map(|it| Some(it.get(1)?.as_str()));
    let list = PHRASES.missing_list.captures(text).and_then(|found| found.get(1));
    list.map_or_else(|| nested.collect(), |list| words_listed(list.as_str()))
}

pub(super) fn says_missing(text: &str) -> bool {
    PHRASES.missing.is_match(text)
}

pub fn quoted_words(text: &str) -> impl Iterator<Item = &str> {
    PHRASES.quoted.captures_iter(text).filter_map(|found| Some(found.get(1)?.as_str()))
}

pub(super) fn pattern(text: &str) -> Option<String> {
    PHRASES.pattern.captures(text).map(|found| found[1].replace("\\\\", "\\"))
}

/// The items of a list in prose, quoted or bare.
pub(super) fn words_listed(list: &str) -> Vec<&str> {
    let list = list.split([']', ')', '}']).next().unwrap_or(list);
    let mut words: Vec<&str> = quoted_words(list).collect();
    if words.is_empty() {
        let bare =
            list.split([',', ' ', '|', '[', '(', '{', '\n']).map(|it| it.trim_end_matches('.'));
        words = bare.filter(|word| !["", "or", "and"].contains(word)).collect();
    }
    words.retain(|word| word.chars().all(|it| it.is_alphanumeric() || "_-.:/+".contains(it)));
    words
}

fn is_a_url(sent: &Value) -> bool {
    sent.as_str().is_some_and(|text| text.contains("://"))
}

fn has_phrase(text: &str, word: &str) -> bool {
    let is_letter = |letter: char| letter.is_ascii_alphabetic();
    text.match_indices(word).any(|(at, _)| {
        !text[..at].ends_with(is_letter) && !text[at + word.len()..].starts_with(is_letter)
    })
}

fn allowed_values(text: &str, sent: Option<&Value>) -> Option<Vec<Value>> {
    let lists = PHRASES.allowed.captures_iter(text).filter_map(|found| found.get(1));
    lists
        .map(|list| {
            list.as_str()
                .split(" | ")
                .next()
                .filter(|first| first.contains([',', ']']))
                .unwrap_or(list.as_str())
        })
        .find_map(|list| {
            let typed = |word: &str| match sent {
                Some(Value::Number(_)) => word.parse().map(Value::Number).ok(),
                _ => Some(word.into()),
            };
            let values: Vec<Value> = words_listed(list)
                .into_iter()
                .filter_map(typed)
                .filter(|value| Some(value) != sent)
                .take(20)
                .collect();
            (!values.is_empty()).then_some(values)
        })
}

pub(super) fn bounds(text: &str) -> Option<Constraint> {
    let phrases = &*PHRASES;
    let number = |found: &regex::Captures, group: usize| found[group].parse::<f64>().ok();
    if let Some(found) = phrases.between.captures(text) {
        return Some(Constraint::Within(number(&found, 1), number(&found, 2)));
    }
    let (mut lowest, mut highest) = (None, None);
    for (phrase, is_lower) in [(&phrases.lower, true), (&phrases.upper, false)] {
        let Some(found) = phrase.captures(text) else { continue };
        let before = text[..found.get_match().start()].to_lowercase();
        let is_denied = !found[1].starts_with("exceed")
            && ["no ", "not ", "not be ", "not have ", "cannot be "]
                .iter()
                .any(|word| before.ends_with(word));
        let is_strict = !is_denied
            && (found[1].ends_with("than") && !found[1].starts_with("no")
                || matches!(&found[1], ">" | "<"));
        match is_lower != is_denied {
            true => lowest = number(&found, 2).map(|bound| bound + f64::from(is_strict)),
            false => highest = number(&found, 2).map(|bound| bound - f64::from(is_strict)),
        }
    }
    if lowest.is_none() && highest.is_none() {
        let exact = phrases.exact.captures(text).and_then(|found| number(&found, 1));
        return exact
            .map(|exact| Constraint::Within(Some(exact), Some(exact)))
            .or_else(|| text.contains("positive").then_some(Constraint::Within(Some(1.0), None)));
    }
    Some(Constraint::Within(lowest, highest))
}
