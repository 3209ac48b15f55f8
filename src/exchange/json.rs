//! Looking through JSON values.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};
use serde_json::Value;

/// JSON's grammar allows half of a surrogate pair, which no Rust text can hold. It is read as U+FFFD.
pub fn parse(bytes: &[u8]) -> Option<Value> {
    static ESCAPES: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?i-u)\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f]\w\w)";
        Regex::new(pattern).expect("a constant pattern")
    });
    serde_json::from_slice(bytes).ok().or_else(|| {
        bytes.trim_ascii_start().first().filter(|first| b"[{\"".contains(first))?;
        let mend = |found: &Captures| {
            if found.get(1).is_some() { br"\ufffd".to_vec() } else { found[0].to_vec() }
        };
        match ESCAPES.replace_all(bytes, mend) {
            Cow::Owned(mended) => serde_json::from_slice(&mended).ok(),
            Cow::Borrowed(_) => None,
        }
    })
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
