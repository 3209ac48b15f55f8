//! The way to read an exchange's reply as an error.

use std::hash::Hasher;

use rustc_hash::FxHasher;

use super::signature::scrub;
use super::{ErrorKind, field_errors, message};
use crate::exchange::{Body, Exchange, FieldError};
use crate::text::shortened;

const LONG: usize = 200;

/// Free to make. Each part is parsed when first asked for, and the exchange keeps it for all.
#[derive(Clone, Copy)]
pub struct ErrorReply<'e>(&'e Exchange);

impl<'e> ErrorReply<'e> {
    pub fn of(exchange: &'e Exchange) -> Self {
        Self(exchange)
    }

    /// The body as it came. Empty if it is no text.
    pub fn text(self) -> &'e str {
        self.0.interaction.outcome.body().and_then(Body::text).unwrap_or_default()
    }

    /// The message as the API worded it, on one short line. Empty if it has none.
    pub fn message(self) -> String {
        shortened(self.whole_message())
    }

    /// The same for a reader who must act on it: a page by its title, and with the field errors
    /// that a summary such as "Validation error" leaves out.
    pub fn explanation(self) -> String {
        let title = self.text().split_once("<title>").and_then(|(_, it)| it.split_once("</title>"));
        if let Some((title, _)) = title.filter(|_| self.0.json().is_none()) {
            return shortened(title.trim());
        }
        let (message, errors) = (self.whole_message(), self.field_errors().iter());
        let is_news = |error: &&FieldError| {
            error.text.contains(' ')
                && !message.contains(error.text.split(" | ").next().unwrap_or(""))
        };
        let told = |error: &FieldError| match error.field.last() {
            Some(field) => format!("{field}: {}", error.text),
            None => error.text.clone(),
        };
        let news = errors.filter(is_news).map(told).next().filter(|_| self.0.json().is_some());
        let whole = news.unwrap_or_else(|| message.to_owned());
        // Of a long chain, the first part is the kind of error, and the last says what is wrong.
        match whole.split_once(": ").zip(whole.rsplit_once(": ")).filter(|_| whole.len() > LONG) {
            Some(((first, _), (_, last))) if last.contains(' ') => {
                shortened(&format!("{first}: {last}"))
            }
            _ => shortened(&whole),
        }
    }

    /// The message with `…` in place of what we sent and of what varies: the same for one bug.
    pub fn signature(self) -> &'e str {
        let signature = || shortened(&scrub(self.whole_message(), self.0.case()));
        self.0.reading.signature.get_or_init(signature)
    }

    /// Far cheaper than the signature, and equal for replies with the same status and message: a
    /// key for remembering signatures.
    pub fn fingerprint(self) -> u64 {
        let mut hasher = FxHasher::default();
        hasher.write_u16(self.0.status().unwrap_or(0));
        match (self.0.json(), self.0.interaction.outcome.body()) {
            (Some(json), _) => message::parts(json, &mut |part| hasher.write(part.as_bytes())),
            (None, Some(body)) => hasher.write(&body.bytes),
            (None, None) => {}
        }
        hasher.finish()
    }

    pub fn field_errors(self) -> &'e [FieldError] {
        self.0.reading.field_errors.get_or_init(|| field_errors(self.0.json(), self.text()))
    }

    /// Whether its status or any of its field errors says so.
    pub fn is(self, kind: ErrorKind) -> bool {
        kind.status().is_some_and(|status| self.0.status() == Some(status))
            || self.field_errors().iter().any(|error| kind.is_said_in(&error.text))
    }

    fn whole_message(self) -> &'e str {
        self.0.reading.message.get_or_init(|| message::read(self.0))
    }
}
