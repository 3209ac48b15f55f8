//! Taking out of a message what we sent, and what differs from one reply to the next.
//!
//! The ids of causes come from the result, and users' baselines hold them: any change here or in
//! `message` makes known causes look new.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use super::dialects::SQL_DUMPS;
use crate::exchange::TestCase;

const GAP: char = '…';
const MOST_VALUES: usize = 200;
/// Enough to fill a signature.
const MOST_BYTES_KEPT: usize = 600;
/// A shorter word of ours may as well be a word of the API's.
const SHORTEST_TELLING_WORD: usize = 5;
const LONGEST_WORD: usize = 48;

const UUID: &str = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}";
const OBJECT: &str = r#"\{\s*["'][\w$@-]+["']\s*:.*(?:\}|$)"#;

/// What two signatures must share to be one: their words. An empty echo leaves no `…` behind.
pub fn identity(signature: &str) -> String {
    const MOST_WORDS: usize = 24;
    let words = signature.split(|character: char| !character.is_alphabetic());
    words.filter(|word| !word.is_empty()).take(MOST_WORDS).collect::<Vec<_>>().join(" ")
}

pub fn scrub(message: &str, case: &TestCase) -> String {
    let mut sent = Vec::new();
    let values = case.parameters.iter().map(|parameter| &parameter.value);
    values.chain(case.body.iter().map(|body| &body.value)).for_each(|v| strings(v, &mut sent));
    let verbatim = case.body.iter().filter_map(|body| body.sent_as.as_deref());
    sent.extend(verbatim.filter(|text| !text.trim().is_empty()));
    // The longest first, since one value may hold another.
    sent.sort_unstable_by_key(|value| std::cmp::Reverse(value.len()));

    let mut text =
        sent.iter().fold(without_dumps(message), |text, value| without_echo(text, value));
    text = without_varying_quotes(&text, &sent);
    without_varying_words(&text, &sent)
}

/// A statement or an object that a message quotes has whichever fields were sent, and is long
/// enough to crowd out the reason that follows it. A UUID may have groups that read as words.
fn without_dumps(message: &str) -> String {
    static DUMP: LazyLock<Regex> = LazyLock::new(|| {
        let dumps = [SQL_DUMPS, &[UUID, OBJECT]].concat();
        Regex::new(&format!("(?s){}", dumps.join("|"))).expect("a constant pattern")
    });
    DUMP.replace_all(message, |dump: &Captures| if dump[0].ends_with(' ') { "… " } else { "…" })
        .into_owned()
}

fn strings<'v>(value: &'v Value, found: &mut Vec<&'v str>) {
    match value {
        _ if found.len() >= MOST_VALUES => {}
        Value::String(text) if !text.trim().is_empty() => found.push(text.trim()),
        Value::Array(items) => items.iter().for_each(|item| strings(item, found)),
        Value::Object(members) => members.values().for_each(|member| strings(member, found)),
        _ => {}
    }
}

/// Takes out a value wherever it stands whole. A short word must also stand where values do.
fn without_echo(text: String, value: &str) -> String {
    if !text.contains(value) {
        return text;
    }
    let is_short = value.len() < SHORTEST_TELLING_WORD && value.is_ascii();
    let (mut kept, mut from) = (String::new(), 0);
    for (at, _) in text.match_indices(value) {
        let (before, after) = (&text[..at], &text[at + value.len()..]);
        let is_word = |character: char| character.is_ascii_alphanumeric() || character == '_';
        let is_inside_a_word = before.ends_with(is_word) && value.starts_with(is_word)
            || after.starts_with(is_word) && value.ends_with(is_word);
        let is_set_apart = before.trim_end().ends_with([':', '=', '/', '[', '(', '"', '\'', '`'])
            && !after.starts_with(' ');
        if !is_inside_a_word && (!is_short || is_set_apart || after.is_empty()) {
            kept += &text[from..at];
            kept.push(GAP);
            from = at + value.len();
        }
    }
    kept + &text[from..]
}

/// A quoted name tells two bugs apart. Anything else in quotes is data.
fn without_varying_quotes(text: &str, sent: &[&str]) -> String {
    let (mut kept, mut rest) = (String::new(), text);
    while let Some(open) = rest.find(['"', '\'', '`']).filter(|_| kept.len() < MOST_BYTES_KEPT) {
        let (quote, inside) = (&rest[open..=open], &rest[open + 1..]);
        kept += &rest[..=open];
        let is_apostrophe = quote == "'" && rest[..open].ends_with(|c: char| c.is_alphanumeric());
        let close = inside.match_indices(quote).map(|(at, _)| at).find(|&at| {
            !inside[..at].ends_with('\\') && !inside[at + 1..].starts_with(char::is_alphanumeric)
        });
        rest = inside;
        let Some(close) = close.filter(|_| !is_apostrophe) else { continue };
        let quoted = &inside[..close];
        let is_plain = |c: char| c.is_ascii_alphanumeric() || " _.-$:/[]()".contains(c);
        let is_name = quoted.len() > 1
            && quoted.chars().all(is_plain)
            && !["null", "true", "false"].contains(&quoted)
            && !sent
                .iter()
                .any(|value| value.starts_with(quoted) || value.eq_ignore_ascii_case(quoted));
        if is_name {
            kept += quoted
        } else {
            kept.push(GAP)
        }
        kept += quote;
        rest = &inside[close + 1..];
    }
    kept + rest
}

fn without_varying_words(text: &str, sent: &[&str]) -> String {
    let is_joined = |c: char| c.is_alphanumeric() || matches!(c, '%' | '\\' | GAP);
    let (mut kept, mut rest) = (String::new(), text);
    // Where the last gap ends, while only marks have followed it.
    let mut gap_end = None;
    while let Some(start) = rest.find(is_joined).filter(|_| kept.len() < MOST_BYTES_KEPT) {
        let length = rest[start..].find(|c| !is_joined(c)).unwrap_or(rest.len() - start);
        let (marks, word) = (&rest[..start], &rest[start..start + length]);
        rest = &rest[start + length..];
        match (varies(word, sent), gap_end) {
            (false, _) => (kept, gap_end) = (kept + marks + word, None),
            (true, Some(_)) if !marks.contains(['"', '\'', '`', '(', ')', '[', ']']) => {}
            (true, _) => {
                kept += marks.strip_suffix('-').unwrap_or(marks);
                kept.push(GAP);
                gap_end = Some(kept.len());
            }
        }
    }
    if kept.len() < MOST_BYTES_KEPT { kept + rest } else { kept }
}

fn varies(word: &str, sent: &[&str]) -> bool {
    // `int64` and `utf8` are names, and `ab12` may be a piece of a UUID.
    let stem = word.trim_end_matches(|c: char| c.is_ascii_digit());
    let is_hex = stem.len() < word.len() && stem.chars().all(|c| c.is_ascii_hexdigit());
    let is_name = !is_hex && word.len() - stem.len() <= 3 && stem.chars().all(char::is_alphabetic);
    let is_ours = || {
        (!word.is_ascii() && sent.iter().any(|value| value.contains(word)))
            || (word.len() >= SHORTEST_TELLING_WORD
                && sent.iter().any(|value| value.eq_ignore_ascii_case(word)))
    };
    !is_name || (word.is_ascii() && word.len() > LONGEST_WORD) || is_ours()
}
