//! Masking the secrets of one exchange in their own fields.

use std::ops::Range;
use std::sync::Arc;

use serde_json::Value;

use super::fields::Fields;
use super::key::is_made_up;
use super::known::{Known, SHORTEST_ECHO};
use super::masker::replaced;
use super::secret::is_everyday_word;
use super::spotting::{is_session_cookie, spot};
pub use crate::exchange::MASK;
use crate::exchange::{Body, Header, Intent, Interaction, Outcome, TestCase};
use crate::mutate;
use crate::schema::Type;

const MOST_SHORT_ONES: usize = 200;
const LONGEST_USUAL: usize = 64;

/// Masks secrets in their own fields, and keeps them so that their echoes can be masked too.
pub struct Found<'f> {
    fields: &'f Fields,
    pub known: Known,
    /// Those that are too short to be looked for anywhere but between quotes.
    short: Vec<String>,
    /// Fields that hold a fuzz value, which is no secret and may be what broke the API.
    spared: Vec<String>,
    /// The fields in which a refused request had an odd value.
    probed: Vec<String>,
}

impl<'f> Found<'f> {
    pub fn new(fields: &'f Fields) -> Self {
        Self {
            fields,
            known: Known::default(),
            short: Vec::new(),
            spared: Vec::new(),
            probed: Vec::new(),
        }
    }

    pub fn interaction(&mut self, interaction: &mut Interaction) {
        let accepted = matches!(interaction.outcome.status(), Some(200..400));
        self.case(&mut interaction.test_case, accepted);
        self.text(&mut interaction.request.url);
        self.message(&mut interaction.request.headers, &mut interaction.request.body);
        self.spared.clear();
        if let Outcome::Answered(reply) | Outcome::Malformed { response: reply, .. } =
            &mut interaction.outcome
        {
            self.message(&mut reply.headers, &mut reply.body);
        }
    }

    /// Our own words, which put a value in quotes.
    pub fn words(&mut self, text: &mut String) {
        self.text(text);
        for short in &self.short {
            *text = text.replace(&format!("\"{short}\""), &format!("\"{MASK}\""));
        }
    }

    /// Says whether the value is to be masked.
    pub fn note(&mut self, name: &str, value: &str) -> bool {
        let is_spared = self.spared.iter().any(|spared| spared == name);
        if value.is_empty() || value.contains("REDACTED") || is_made_up(value) || is_spared {
            return false;
        }
        match value.len() {
            _ if is_everyday_word(value) => {}
            SHORTEST_ECHO.. => self.known.add(value, None),
            _ => self.short.extend((self.short.len() < MOST_SHORT_ONES).then(|| value.to_owned())),
        }
        true
    }

    fn case(&mut self, case: &mut Arc<TestCase>, accepted: bool) {
        let parameters = case.parameters.iter().map(|one| (&*one.name, &one.value));
        let mut values = parameters.chain(case.body.iter().map(|body| ("", &body.value)));
        let is_text = case.body.as_ref().is_some_and(|body| body.sent_as.is_some());
        if !is_text && !values.any(|(name, value)| has_secret(name, value, self.fields)) {
            return;
        }
        let case = Arc::make_mut(case);
        if !accepted {
            self.spared = awkward_fields(case, self.fields);
            self.probed = case.probed_places().map(|place| place.name().to_owned()).collect();
        }
        for one in &mut case.parameters {
            self.value(&one.name, &mut one.value);
        }
        if let Some(body) = &mut case.body {
            self.value("", &mut body.value);
            body.sent_as.iter_mut().for_each(|text| self.text(text));
        }
    }

    fn value(&mut self, name: &str, value: &mut Value) {
        match value {
            Value::String(text) if self.fields.is_secret(name, text) && self.note(name, text) => {
                // A NUL added at the end is no part of the secret, and a replay needs it.
                let odd = text.find(char::is_control).filter(|at| text.len() - at <= 3);
                // So it needs the length of one that was made too long.
                let is_stretched =
                    text.len() > LONGEST_USUAL && self.probed.iter().any(|it| it == name);
                let (end, length) =
                    (odd.unwrap_or(text.len()), if is_stretched { text.len() } else { 0 });
                text.replace_range(
                    ..end,
                    &(MASK.to_owned() + &"x".repeat(length.saturating_sub(MASK.len()))),
                );
            }
            Value::String(text) => self.text(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.value(name, item)),
            Value::Object(members) => {
                members.iter_mut().for_each(|(name, one)| self.value(name, one))
            }
            _ => {}
        }
    }

    fn message(&mut self, headers: &mut [Header], body: &mut Option<Body>) {
        for Header { name, value } in headers {
            if name.eq_ignore_ascii_case("set-cookie") {
                self.cookies(value, |at, _| at == 0);
            } else if name.eq_ignore_ascii_case("cookie") {
                self.cookies(value, |_, name| is_session_cookie(name));
            } else if self.fields.is_secret(name, value) {
                let start = value.find(' ').filter(|at| *at < 12).map_or(0, |at| at + 1);
                if self.note(name, &value[start..]) {
                    value.replace_range(start.., MASK);
                }
            } else {
                self.text(value);
            }
        }
        if let Some(body) = body
            && let Some(masked) = self.bytes(&body.bytes)
        {
            body.bytes = masked.into();
        }
    }

    fn cookies(&mut self, header: &mut String, is_secret: impl Fn(usize, &str) -> bool) {
        let pairs = header.split(';').enumerate().map(|(at, pair)| match pair.split_once('=') {
            Some((name, value)) if is_secret(at, name) && self.note(name.trim(), value) => {
                format!("{name}={MASK}")
            }
            _ => pair.to_owned(),
        });
        *header = pairs.collect::<Vec<_>>().join(";");
    }

    fn text(&mut self, text: &mut String) {
        if let Some(masked) = self.bytes(text.as_bytes()) {
            *text = String::from_utf8_lossy(&masked).into_owned();
        }
    }

    fn bytes(&mut self, bytes: &[u8]) -> Option<Vec<u8>> {
        let spans =
            spot(bytes, self.fields).into_iter().filter_map(|(name, at): (&str, Range<usize>)| {
                self.note(name, &String::from_utf8_lossy(&bytes[at.clone()])).then_some((at, MASK))
            });
        replaced(bytes, spans)
    }
}

fn has_secret(name: &str, value: &Value, fields: &Fields) -> bool {
    match value {
        Value::String(text) => {
            fields.is_secret(name, text) || !spot(text.as_bytes(), fields).is_empty()
        }
        Value::Array(items) => items.iter().any(|item| has_secret(name, item, fields)),
        Value::Object(members) => members.iter().any(|(name, one)| has_secret(name, one, fields)),
        _ => false,
    }
}

/// The secret fields that were given an odd value on purpose.
fn awkward_fields(case: &TestCase, fields: &Fields) -> Vec<String> {
    let mut names = Vec::new();
    if matches!(case.intent, Intent::Pushing | Intent::RefusalExpected) {
        let parameters = case.parameters.iter().map(|one| (&*one.name, &one.value));
        for (name, value) in parameters.chain(case.body.iter().map(|body| ("", &body.value))) {
            list_awkward(name, value, fields, &mut names);
        }
    }
    let real =
        case.origins().filter(|(_, origin)| origin.is_given() || origin.derivation().is_some());
    real.for_each(|(place, _)| names.retain(|name| name != place.name()));
    names
}

fn list_awkward(name: &str, value: &Value, fields: &Fields, names: &mut Vec<String>) {
    match value {
        Value::String(text) if fields.is_secret(name, text) => {
            // Any other odd value may be a real secret with something added.
            let is_awkward = text.chars().all(|letter| text.starts_with(letter))
                || mutate::values::of(Type::String).contains(value)
                || mutate::values::harsh().contains(value);
            names.extend(is_awkward.then(|| name.to_owned()));
        }
        Value::Array(items) => items.iter().for_each(|it| list_awkward(name, it, fields, names)),
        Value::Object(members) => {
            members.iter().for_each(|(name, one)| list_awkward(name, one, fields, names))
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::super::echoes::echoes;
    use super::*;

    #[test]
    fn a_padded_secret_is_masked_in_an_echo_of_any_length() {
        for (padding, echoed) in [(70_000, 70_000), (5_000, 200)] {
            let padded = format!("On8!hidden{}", "pad".repeat(padding));
            let fields = Fields::default();
            let mut found = Found::new(&fields);
            found.note("password", &padded);
            let echo = format!("bad {}", &padded[..echoed]);
            let first = echoes(echo.as_bytes(), &[&found.known]).remove(0);
            assert!(echo[first].starts_with("On8!hidden"));
        }
    }
}
