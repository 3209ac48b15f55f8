//! Values that can name nothing but what the run itself made.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;
use serde_json::Value;

/// Ids are handed out from small numbers up, and people choose short names.
pub const SMALLEST_UNUSED_NUMBER: i64 = 100_000_000;
const SHORTEST_UNGUESSABLE: usize = 8;
const SHORTEST_RANDOM_ID: usize = 16;
/// A longer text is searched for markers at its start only.
const LONGEST_SEARCHED: usize = 300;

/// A scalar as it would stand in a path: `7` and `"7"` are the same key.
pub fn text_of(value: &Value) -> Option<Cow<'_, str>> {
    match value {
        Value::String(text) => Some(text.into()),
        Value::Number(number) => Some(number.to_string().into()),
        _ => None,
    }
}

pub fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = FxHasher::default();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Whether a value that was made up is too unlikely to be anything's key.
pub fn names_nothing(value: &Value) -> bool {
    match value {
        Value::Number(number) => {
            // A lenient server reads `1e300` as 1, and one that keeps 32 bits reads 2^32 + 1 so.
            let whole = number.as_i128().map(|whole| (whole.abs(), whole as u32));
            whole.is_some_and(|(size, low)| {
                size >= SMALLEST_UNUSED_NUMBER.into() && !(1..10_000_000).contains(&low)
            })
        }
        Value::String(text) => is_unguessable(text),
        _ => false,
    }
}

pub fn is_unguessable(text: &str) -> bool {
    text.len() >= SHORTEST_UNGUESSABLE && is_inert(text)
}

/// Lenient servers read `7abc` as 7, match with wildcards, split lists and resolve `..`.
pub fn is_inert(text: &str) -> bool {
    let digits = text.trim_start_matches(['-', '+', ' ']).bytes().take_while(u8::is_ascii_digit);
    let reads_as_small_number = (1..9).contains(&digits.count()) && !is_random_id(text);
    !reads_as_small_number && !text.contains(['*', '%', ',']) && !text.contains("..")
}

/// Whether the letters that a pattern leaves to chance are enough: `order-[0-9]{3}` has few.
pub fn is_left_to_chance(text: &str, pattern: &str) -> bool {
    let is_fixed = |at: usize| {
        let mut windows =
            (at.saturating_sub(2)..=at).filter_map(|start| text.get(start..start + 3));
        windows.any(|window| pattern.contains(window))
    };
    let free =
        text.char_indices().filter(|(at, letter)| letter.is_alphanumeric() && !is_fixed(*at));
    free.count() >= SHORTEST_UNGUESSABLE
}

/// A UUID, an object id or the like, which means one resource wherever it stands.
pub fn is_random_id(text: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
    let mixed = text.as_bytes().windows(2);
    let changes = mixed.filter(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit());
    text.len() >= SHORTEST_RANDOM_ID && text.bytes().all(is_plain) && changes.count() >= 3
}

/// Stands for a made-up text, whatever its case.
pub fn marker(text: &str) -> u64 {
    let mut hasher = FxHasher::default();
    text.bytes().for_each(|byte| hasher.write_u8(byte.to_ascii_lowercase()));
    hasher.finish()
}

/// The long words of a text. An API may put a name that it was sent into a slug or an address.
pub fn long_words(text: &str) -> impl Iterator<Item = &str> {
    let start = &text[..text.floor_char_boundary(LONGEST_SEARCHED)];
    let words = start.split(|letter: char| !letter.is_ascii_alphanumeric());
    words.filter(|word| word.len() >= SHORTEST_UNGUESSABLE)
}

/// Each marker that a text may hold.
pub fn markers_in(text: &str) -> impl Iterator<Item = u64> {
    let whole = (SHORTEST_UNGUESSABLE..=LONGEST_SEARCHED).contains(&text.len()).then_some(text);
    whole.into_iter().chain(long_words(text).filter(|word| word.len() < text.len())).map(marker)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn what_a_lenient_server_could_misread_is_not_taken_to_name_nothing() {
        for value in [json!(7), json!(1e300), json!(4_294_967_297_u64), json!("7abcdefgh")] {
            assert!(!names_nothing(&value), "{value}");
        }
        for text in ["short", "abcdefgh*", "abcdefgh,1", "abcdefgh/../1"] {
            assert!(!names_nothing(&text.into()), "{text}");
        }
        for value in [json!(123_456_789), json!("1f0e8a5c-22aa-4c1d-9b7e-0123456789ab")] {
            assert!(names_nothing(&value), "{value}");
        }
    }

    #[test]
    fn the_fixed_part_of_a_pattern_is_no_chance() {
        assert!(!is_left_to_chance("customer-042", "^customer-[0-9]{3}$"));
        assert!(is_left_to_chance("customer-qwpzmxnc", "^customer-[a-z]+$"));
    }

    #[test]
    fn a_marker_is_found_in_a_slug_of_it() {
        assert!(markers_in("team/Qwpzmxncab-2").any(|found| found == marker("qwpzmxncab")));
    }
}
