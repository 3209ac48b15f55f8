//! Looking through JSON values.

use std::borrow::Cow;

use serde_json::Value;
use serde_json::value::RawValue;

use crate::document::pointer_key;
use crate::text::without_lone_surrogates;

pub fn parse(bytes: &[u8]) -> Option<Value> {
    serde_json::from_slice(bytes).ok().or_else(|| {
        bytes.trim_ascii_start().first().filter(|first| b"[{\"".contains(first))?;
        match without_lone_surrogates(bytes) {
            Cow::Owned(mended) => serde_json::from_slice(&mended).ok(),
            Cow::Borrowed(_) => None,
        }
    })
}

/// `7` and `"7"` are the same key.
pub fn same_key(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(number), Value::String(text))
        | (Value::String(text), Value::Number(number)) => {
            number.as_i128().is_some_and(|number| text.parse() == Ok(number))
        }
        _ => a == b,
    }
}

/// Whether it may be an integer that lost digits, because 64 bits do not hold it.
pub fn is_oversized(value: &Value) -> bool {
    value.is_f64() && value.as_f64().is_some_and(|number| number.abs() >= i64::MAX as f64)
}

/// The integer at a JSON Pointer, digit for digit.
pub fn digits_at<'j>(json: &'j str, pointer: &str) -> Option<&'j str> {
    let found = pointer.split('/').skip(1).try_fold(json, |json, step| {
        let inner = match serde_json::from_str::<Vec<&RawValue>>(json) {
            Ok(items) => *items.get(step.parse::<usize>().ok()?)?,
            Err(_) => {
                let members: indexmap::IndexMap<String, &RawValue> =
                    serde_json::from_str(json).ok()?;
                *members.get(&pointer_key(step))?
            }
        };
        Some(inner.get())
    })?;
    Some(found.trim()).filter(|text| is_integer(text))
}

pub fn is_integer(text: &str) -> bool {
    let digits = text.strip_prefix('-').unwrap_or(text);
    !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether the value, or anything in it, is wanted. Each comes with the name of its member.
pub fn holds(value: &Value, is_wanted: &impl Fn(&str, &Value) -> bool) -> bool {
    fn search(name: &str, value: &Value, is_wanted: &impl Fn(&str, &Value) -> bool) -> bool {
        is_wanted(name, value)
            || match value {
                Value::Object(members) => {
                    members.iter().any(|(name, it)| search(name, it, is_wanted))
                }
                Value::Array(items) => items.iter().any(|item| search("", item, is_wanted)),
                _ => false,
            }
    }
    search("", value, is_wanted)
}

#[cfg(test)]
mod parsing_tests {
    #[test]
    fn half_of_a_surrogate_pair_does_not_make_a_reply_unreadable() {
        let parsed = super::parse(br#"["a\ud83d", "\ud83e\udd80", "\\ud83d"]"#);
        assert_eq!(parsed, Some(serde_json::json!(["a\u{fffd}", "\u{1f980}", "\\ud83d"])));
        assert_eq!(super::parse(br#"["\ud83d""#), None);
    }
}
