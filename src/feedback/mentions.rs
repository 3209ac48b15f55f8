//! The names that an error reply mentions anywhere.

use serde_json::Value;

use crate::names::folded;

/// Read from a body's text, since a report keeps masked samples rather than exchanges.
pub struct Mentions(Vec<String>);

impl Mentions {
    pub fn of(body: &str) -> Self {
        let said = serde_json::from_str(body).map_or(body.to_owned(), |json| prose(&json));
        let words = said.split(|letter: char| !letter.is_alphanumeric() && !"_-".contains(letter));
        Self(words.map(folded).filter(|word| !word.is_empty()).collect())
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains(&folded(name))
    }
}

/// The words of a JSON error. Its own members (`type`, `title`, `message`) are not about inputs of
/// those names, so a member's name counts only if a list of reasons is under it.
fn prose(json: &Value) -> String {
    match json {
        Value::String(text) => format!("{text} "),
        Value::Array(items) => items.iter().map(prose).collect(),
        Value::Object(members) => members
            .iter()
            .map(|(name, value)| {
                let name = if value.get(0).is_some_and(Value::is_string) { name } else { "" };
                format!("{name} {}", prose(value))
            })
            .collect(),
        _ => String::new(),
    }
}
