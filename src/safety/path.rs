//! An operation's path, segment by segment.

use crate::document::{Location, Operation};
use crate::names::{Verb, Words};

const SCRIPTS: [&str; 5] = [".php", ".aspx", ".asp", ".jsp", ".cgi"];

pub fn segments(operation: &Operation) -> impl DoubleEndedIterator<Item = &str> {
    let path = operation.path.split(['?', '#']).next().unwrap_or_default();
    path.split('/').filter(|segment| !segment.is_empty())
}

pub fn is_key(segment: &str) -> bool {
    segment.contains('{')
}

pub fn ends_in_key(operation: &Operation) -> bool {
    segments(operation).next_back().is_some_and(|segment| segment.ends_with('}'))
}

pub fn key_count(operation: &Operation) -> usize {
    operation.parameters.iter().take_while(|one| one.location == Location::Path).count()
}

/// The last fixed segment, or what follows the last key, as in `{id}:cancel`.
pub fn last_fixed(operation: &Operation) -> &str {
    let mut fixed = segments(operation).rev().filter_map(|segment| segment.rsplit('}').next());
    let last = fixed.find(|text| text.contains(char::is_alphanumeric)).unwrap_or_default();
    SCRIPTS.iter().find_map(|ending| last.strip_suffix(ending)).unwrap_or(last)
}

/// Its words. A collection's name, as in `/updates`, says nothing of what is done.
pub fn last_words(operation: &Operation) -> Words {
    let text = last_fixed(operation);
    Some(Words::of(text))
        .filter(|words| words.iter().count() > 1 || !is_plural(text))
        .unwrap_or_default()
}

pub fn is_plural(name: &str) -> bool {
    let (name, words) = (name.to_lowercase(), Words::of(name));
    let name = name.trim_end_matches(|letter: char| !letter.is_alphabetic());
    !words.is_empty() && !name.ends_with(words.last())
}

/// The path without the names of its keys. Paths with one outline lead to the same resources.
pub fn outline<'s>(segments: impl Iterator<Item = &'s str>) -> String {
    let mut outline = String::new();
    for segment in segments {
        outline.push('/');
        for (at, part) in segment.split(['{', '}']).enumerate() {
            outline += if at % 2 == 0 { part } else { "{}" };
        }
    }
    outline
}

/// The segments of a URL's path from the last to the first, decoded.
pub fn ending(url: &str) -> impl Iterator<Item = String> {
    let segments = url.split(['?', '#']).next().unwrap_or_default().rsplit('/');
    let decode = |text| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
    segments.filter(|segment| !segment.is_empty()).map(decode)
}

/// Whether a segment is one word that says what is done to a resource.
pub fn is_action(segment: &Words) -> bool {
    segment.iter().count() == 1 && Verb::of(segment.last()) >= Some(Verb::MayChange)
}
