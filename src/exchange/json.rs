//! Looking through JSON values.

use serde_json::Value;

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
