//! Makes the values that were made up to be new, new again.

use fastrand::Rng;
use serde_json::Value;

use crate::document::Api;
use crate::exchange::{Origin, TestCase, inputs};

use crate::schema::Direction;

/// A shorter or smaller value may turn up elsewhere by chance.
const SHORTEST_UNIQUE_TEXT: usize = 6;
const SMALLEST_UNIQUE_NUMBER: i64 = 1_000_000;
/// Words that keep an address among the reserved ones.
const RESERVED: [&str; 5] = ["example", "test", "invalid", "http", "https"];

/// Each old value, with the one that stands for it from then on.
#[derive(Clone, Default)]
pub struct Renewal(Vec<(Value, Value)>);

impl Renewal {
    pub fn replace(&mut self, old: &Value, new: &Value) {
        let is_unique = match old {
            Value::String(text) => text.len() >= SHORTEST_UNIQUE_TEXT,
            _ => old.as_i64() >= Some(SMALLEST_UNIQUE_NUMBER),
        };
        if is_unique && old != new && self.new_for(old).is_none() {
            self.0.push((old.clone(), new.clone()));
        }
    }

    pub fn new_for(&self, old: &Value) -> Option<&Value> {
        self.0.iter().find(|(known, _)| known == old).map(|(_, new)| new)
    }

    /// Renews the fresh values, and every value that repeats one which was replaced.
    pub fn apply(&mut self, api: &Api, case: &mut TestCase, rng: &mut Rng) {
        let fresh = case.origins().filter(|(_, origin)| origin.is(&Origin::FRESH));
        let fresh: Vec<_> = fresh.map(|(place, _)| place).collect();
        let inputs = if fresh.is_empty() { Vec::new() } else { inputs(api, api.operation(case.op)) };
        for place in fresh {
            let Some(old) = case.get(&place).filter(|old| self.new_for(old).is_none()) else {
                continue;
            };
            let schema = inputs.iter().find(|input| input.place == place).map(|input| input.schema);
            let fits = |value: &Value| schema.map(|id| api.schemas.fits(id, value, Direction::Request));
            let mut candidates: Vec<Value> = match old {
                Value::String(text) => reworded(text, rng).map(Value::from).collect(),
                _ => old.as_i64().map(|n| n.saturating_add(rng.i64(1..1 << 20)).into()).into_iter().collect(),
            };
            candidates.retain(|new| fits(new) == fits(old));
            if let Some(new) = candidates.into_iter().next() {
                self.replace(old, &new);
                case.set(&place, new, Origin::FRESH);
            }
        }
        let parameters = case.parameters.iter_mut().map(|parameter| &mut parameter.value);
        parameters.for_each(|value| self.substitute(value));
        if let Some(body) = &mut case.body {
            self.substitute(&mut body.value);
            let texts = self.0.iter().filter_map(|(old, new)| old.as_str().zip(new.as_str()));
            body.sent_as = body.sent_as.take().map(|text| texts.fold(text, |t, (a, b)| t.replace(a, b)));
        }
    }

    fn substitute(&self, value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| self.substitute(item)),
            Value::Object(members) => members.values_mut().for_each(|one| self.substitute(one)),
            _ => {
                if let Some(new) = self.new_for(value) {
                    *value = new.clone();
                }
            }
        }
    }
}

/// Texts of the same form, each with the end of one word drawn again; the likeliest to be new
/// first. A pattern may fix a part of a word, so later ones change less.
pub fn reworded(text: &str, rng: &mut Rng) -> impl Iterator<Item = String> {
    let mut words = Vec::new();
    let mut start = 0;
    for piece in text.split_inclusive(|character: char| !character.is_ascii_alphanumeric()) {
        let word = piece.trim_end_matches(|character: char| !character.is_ascii_alphanumeric());
        // What follows is a domain or a file's ending.
        let is_suffix = text[..start].contains(['.', '@']);
        if !word.is_empty() && !is_suffix && !RESERVED.contains(&word) {
            words.push((start + word.len(), word));
        }
        start += piece.len();
    }
    words.sort_by_key(|(_, word)| std::cmp::Reverse(word.len()));
    words.truncate(if text.parse::<std::net::IpAddr>().is_ok() { 0 } else { 3 });

    let ends = [8, 3].into_iter().flat_map(move |most| words.clone().into_iter().map(move |w| (most, w)));
    ends.map(move |(most, (end, word))| {
        let is_hex = word.chars().all(|character| character.is_ascii_hexdigit());
        let start = end - most.min(word.len());
        let redrawn = text[start..end].chars().map(|character| match character {
            '0'..='9' => rng.char('1'..='9'),
            'a'..='z' => rng.char('a'..=if is_hex { 'f' } else { 'z' }),
            _ => rng.char('A'..=if is_hex { 'F' } else { 'Z' }),
        });
        format!("{}{}{}", &text[..start], redrawn.collect::<String>(), &text[end..])
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reworded_text_keeps_its_form_and_its_reserved_domain() {
        for (text, form) in [
            ("abcdefgh@example.test", r"^[a-z]{8}@example\.test$"),
            ("https://qwerty.example.com/a", r"^https://[a-z]{6}\.example\.com/a$"),
            ("1b4e28ba-2fa1-41d2-883f-0016d3cca427", "^1b4e28ba-2fa1-41d2-883f-[0-9a-f]{12}$"),
            ("Zoë Smithson", "^Zoë [A-Z][a-z]{7}$"),
            ("notesxyz.json", r"^[a-z]{8}\.json$"),
        ] {
            let new = reworded(text, &mut Rng::with_seed(1)).next().unwrap();
            assert!(new != text && regex::Regex::new(form).unwrap().is_match(&new), "{new}");
        }
    }

    #[test]
    fn what_could_become_a_real_address_is_never_reworded() {
        for text in ["192.0.2.7", "2001:db8::1", "example.com", "https://example.org/abcdefgh"] {
            assert_eq!(reworded(text, &mut Rng::with_seed(1)).next(), None, "{text}");
        }
    }
}
