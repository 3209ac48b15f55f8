//! The last check before a request leaves: a write names nothing that the run did not make.

use serde_json::Value;

use super::graph::Profile;
use crate::document::Location;
use crate::exchange::{Origin, TestCase};

/// Ids are handed out from small numbers up, and people choose short names.
pub const SMALLEST_UNUSED_NUMBER: i64 = 100_000_000;
const SHORTEST_UNGUESSABLE: usize = 8;

pub fn permits(profile: &Profile, case: &TestCase) -> bool {
    let last_key = profile
        .last_key()
        .filter(|_| profile.adds_when_new)
        .and_then(|key| case.origin(&key.place));
    let parents =
        if last_key.is_some_and(|origin| origin.is(&Origin::FRESH)) { profile.keys - 1 } else { 0 };
    let mut guarded = profile.wants[parents..].iter().filter(|want| want.guarded);
    guarded.all(|want| match (case.get(&want.place), case.origin(&want.place)) {
        (Some(value), Some(origin)) => is_harmless(value, origin, want.place.location),
        // Without the names of what to remove, a removal may take everything.
        _ => !want.limits_removal,
    })
}

fn is_harmless(value: &Value, origin: &Origin, location: Location) -> bool {
    match origin {
        Origin::Derived(derivation) => derivation.own,
        Origin::Generated(_) if origin.is_given() => true,
        Origin::Generated { .. } => {
            names_nothing(value) || value.is_null() && location == Location::Body
        }
        Origin::Declared { .. } => false,
    }
}

/// Whether a made-up value is too unlikely to be anything's key.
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
    // Lenient servers read `7abc` as 7, and some match with wildcards. A UUID has its own parser.
    let digits = text.trim_start_matches(['-', '+', ' ']).bytes().take_while(u8::is_ascii_digit);
    let is_hash =
        text.len() >= 20 && text.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
    let reads_as_small_number = (1..9).contains(&digits.count()) && !is_hash;
    text.len() >= SHORTEST_UNGUESSABLE && !reads_as_small_number && !text.contains(['*', '%', ','])
}
