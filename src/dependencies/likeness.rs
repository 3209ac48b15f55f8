//! How alike two names are.

use super::tuning::*;
use crate::names::Words;

/// From 0 to 1: how likely the two name the same kind of resource.
pub fn likeness(one: &Words, other: &Words) -> f32 {
    let (a, b) = (one.last(), other.last());
    let is_abbreviated =
        a.len().min(b.len()) >= SHORTEST_ABBREVIATION && (a.starts_with(b) || b.starts_with(a));
    if one.is_empty() || other.is_empty() {
        0.0
    } else if one.is_same(other) {
        1.0
    } else if is_abbreviated && one.iter().count() == 1 && other.iter().count() == 1 {
        ABBREVIATED
    } else if one.is_person() && other.is_person() {
        BOTH_PEOPLE
    } else if one.ends_with(other) || other.ends_with(one) {
        SAME_ENDING
    } else if is_abbreviated {
        LAST_WORD_ABBREVIATED
    } else if one.find(other).is_some() || other.find(one).is_some() {
        CONTAINED
    } else {
        0.0
    }
}

/// The same noun, or its abbreviation.
pub fn is_same_kind(one: &Words, other: &Words) -> bool {
    likeness(one, other) >= ABBREVIATED
}

/// The same kind, or a role or a special case of it.
pub fn is_related_kind(one: &Words, other: &Words) -> bool {
    likeness(one, other) >= SAME_ENDING
}

/// Whether a text has the word in some form: `published` for `publish`, `organization` for `org`.
pub fn is_spoken_of(word: &str, said: &Words) -> bool {
    let stem = &word[..word.floor_char_boundary(STEM_LENGTH)];
    stem.len() > 2 && said.iter().any(|other| other.starts_with(stem))
}
