//! Masking, on writing, the secrets that the run made or received. In memory they stay real.

use std::ops::Range;
use std::sync::Arc;

use serde_json::Value;

use super::key::is_made_up;
use super::masker::{Masker, replaced};
use super::secret::Secret;
use super::spotting::{is_secret_name, is_session_cookie, spot};
use crate::mutate;
use crate::schema::Type;

use crate::exchange::{Body, Header, Intent, Interaction, Origin, Outcome, Spot, TestCase};

/// It is a strong password itself, so that a masked sign-up and login still work when pasted.
pub const MASK: &str = "REDACTED-Secret.1";
/// Shorter values are masked in their own field only: elsewhere they may be a coincidence.
const SHORTEST_ECHO: usize = 7;
/// Bounds the search for echoes. Each secret is still masked in its own field.
const MOST_ECHOES: usize = 200;
const LONGEST_ECHO: usize = 16 << 10;
/// A long value may be a secret with padding, and its echo may be cut short.
const HEAD_OF_A_LONG_ONE: usize = 128;

/// A copy fit for writing: the secrets that the run made or received are masked.
pub fn for_output(interaction: &Interaction) -> Interaction {
    let mut copy = interaction.clone();
    Found::in_interaction(&mut copy).masker().everywhere(&mut copy);
    copy
}

/// The same for words, which may quote the interaction that they are `about`.
pub fn text_for_output(text: &str, about: Option<&Interaction>) -> String {
    let mut found = about.map(|one| Found::in_interaction(&mut one.clone())).unwrap_or_default();
    let mut text = text.to_owned();
    found.text(&mut text);
    found.masker().text(&mut text);
    text
}

/// Masks secrets in their own fields, and keeps them so that their echoes can be masked too.
#[derive(Default)]
struct Found {
    values: Vec<String>,
    /// Fields that hold an awkward value, which is no secret and may be what broke the API.
    spared: Vec<String>,
}

impl Found {
    fn in_interaction(interaction: &mut Interaction) -> Self {
        let mut found = Self::default();
        let accepted = matches!(interaction.outcome.status(), Some(200..400));
        found.case(&mut interaction.test_case, accepted);
        found.text(&mut interaction.request.url);
        found.message(&mut interaction.request.headers, &mut interaction.request.body);
        found.spared.clear();
        if let Outcome::Answered(reply) | Outcome::Malformed { response: reply, .. } =
            &mut interaction.outcome
        {
            found.message(&mut reply.headers, &mut reply.body);
        }
        found
    }

    fn masker(&self) -> Masker {
        if self.values.is_empty() {
            return Masker::default();
        }
        let mask = MASK.into();
        Masker::for_one_use(self.values.iter().filter_map(|one| Secret::password(one, "", &mask)))
    }

    /// Says whether the value is to be masked.
    fn note(&mut self, name: &str, value: &str) -> bool {
        let is_spared = self.spared.iter().any(|spared| spared == name);
        if value.is_empty() || value.contains("REDACTED") || is_made_up(value) || is_spared {
            return false;
        }
        for echo in [value, &value[..value.floor_char_boundary(HEAD_OF_A_LONG_ONE)]] {
            if (SHORTEST_ECHO..=LONGEST_ECHO).contains(&echo.len())
                && self.values.len() < MOST_ECHOES
                && !self.values.iter().any(|one| one == echo)
            {
                self.values.push(echo.to_owned());
            }
        }
        true
    }

    fn case(&mut self, case: &mut Arc<TestCase>, accepted: bool) {
        let parameters = case.parameters.iter().map(|one| (&*one.name, &one.value));
        let mut holds_secret = false;
        for (name, value) in parameters.chain(case.body.iter().map(|body| ("", &body.value))) {
            holds_secret |= has_secret(name, value);
        }
        let pieces = case.pieces.iter().map(|piece| &piece.origin);
        let mut origins = case.parameters.iter().map(|one| &one.origin).chain(pieces);
        let as_text = case.body.as_ref().and_then(|body| body.sent_as.as_deref());
        if !holds_secret && !origins.any(is_from_a_secret) && as_text.is_none() {
            return;
        }
        let case = Arc::make_mut(case);
        if !accepted {
            self.spared = awkward_fields(case);
        }
        for (place, _) in case.origins().filter(|(_, origin)| is_from_a_secret(origin)) {
            case.get(&place).and_then(Value::as_str).map(|value| self.note("", value));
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
            Value::String(text) if is_secret_name(name) && self.note(name, text) => {
                // A NUL added at the end is no part of the secret, and a replay needs it.
                let odd = text.find(char::is_control).filter(|at| text.len() - at <= 3);
                text.replace_range(..odd.unwrap_or(text.len()), MASK);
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
            } else if is_secret_name(name) {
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
        let spans = spot(bytes).into_iter().filter_map(|(name, at): (&str, Range<usize>)| {
            self.note(name, &String::from_utf8_lossy(&bytes[at.clone()])).then_some((at, MASK))
        });
        replaced(bytes, spans)
    }
}

fn has_secret(name: &str, value: &Value) -> bool {
    match value {
        Value::String(text) => is_secret_name(name) || !spot(text.as_bytes()).is_empty(),
        Value::Array(items) => items.iter().any(|item| has_secret(name, item)),
        Value::Object(members) => members.iter().any(|(name, one)| has_secret(name, one)),
        _ => false,
    }
}

fn is_from_a_secret(origin: &Origin) -> bool {
    origin.derivation().is_some_and(|derivation| match &derivation.at {
        Spot::Reply(pointer) => pointer.rsplit('/').next().is_some_and(is_secret_name),
        Spot::Header(name) => is_secret_name(name) || name.eq_ignore_ascii_case("set-cookie"),
        Spot::Request(place) => is_secret_name(place.name()),
        Spot::LocationEnd => false,
    })
}

/// The secret fields that were given an odd value on purpose.
fn awkward_fields(case: &TestCase) -> Vec<String> {
    let mut fields = Vec::new();
    if matches!(case.intent, Intent::Pushing | Intent::RefusalExpected) {
        case.parameters.iter().for_each(|one| list_awkward(&one.name, &one.value, &mut fields));
        case.body.iter().for_each(|body| list_awkward("", &body.value, &mut fields));
    }
    let real =
        case.origins().filter(|(_, origin)| origin.is_given() || origin.derivation().is_some());
    real.for_each(|(place, _)| fields.retain(|field| field != place.name()));
    fields
}

fn list_awkward(name: &str, value: &Value, fields: &mut Vec<String>) {
    match value {
        Value::String(text) if is_secret_name(name) => {
            // Any other odd value may be a real secret with something added.
            let is_awkward = text.chars().all(|letter| text.starts_with(letter))
                || mutate::values::of(Type::String).contains(value)
                || mutate::values::harsh().contains(value);
            fields.extend(is_awkward.then(|| name.to_owned()));
        }
        Value::Array(items) => items.iter().for_each(|item| list_awkward(name, item, fields)),
        Value::Object(members) => {
            members.iter().for_each(|(name, one)| list_awkward(name, one, fields))
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_padded_secret_is_masked_in_an_echo_of_any_length() {
        for (padding, echoed) in [(70_000, 70_000), (5_000, 200)] {
            let padded = format!("On8!hidden{}", "pad".repeat(padding));
            let mut found = Found::default();
            found.note("password", &padded);
            let mut echo = format!("bad {}", &padded[..echoed]);
            found.masker().text(&mut echo);
            assert!(echo.starts_with(&format!("bad {MASK}")) && !echo.contains("hidden"));
        }
    }
}
