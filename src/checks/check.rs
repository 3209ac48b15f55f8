//! What a check of one reply is made of.

use std::fmt::Debug;
use std::hash::{BuildHasher, Hash};

use rustc_hash::FxBuildHasher;

use super::{Description, FaultCode};
use crate::document::media_type::declared;
use crate::document::{Api, Media, Operation, Reply};
use crate::exchange::{Body, Exchange, Outcome};
use crate::settings::ChecksSettings;

/// A check of one reply. Its steps go from the cheapest to the dearest.
pub trait ReplyCheck: Debug + Send + Sync {
    fn kind(&self) -> FaultCode;
    /// Asked once for each operation.
    fn concerns(&self, _: &Api, _: &Operation) -> bool {
        true
    }
    /// Runs on every exchange, so it formats nothing.
    fn judge(&self, subject: &Subject, settings: &ChecksSettings) -> CheckResult;
    /// Runs on a fault whose fingerprint has not been seen lately.
    fn signature(&self, subject: &Subject) -> Signature;
    /// Runs on a fault that is written up. With `None`, the signature's summary is all there is to say.
    fn describe(&self, _: &Subject) -> Option<Description> {
        None
    }
}

/// A [`ReplyCheck`] with no state of its own, as the built-in ones are.
#[derive(Clone, Copy, Debug)]
pub struct Check {
    pub kind: FaultCode,
    pub judge: fn(&Subject, &ChecksSettings) -> CheckResult,
    pub signature: fn(&Subject) -> Signature,
    pub describe: Option<fn(&Subject) -> Description>,
}

impl ReplyCheck for Check {
    fn kind(&self) -> FaultCode {
        self.kind
    }

    fn judge(&self, subject: &Subject, settings: &ChecksSettings) -> CheckResult {
        (self.judge)(subject, settings)
    }

    fn signature(&self, subject: &Subject) -> Signature {
        (self.signature)(subject)
    }

    fn describe(&self, subject: &Subject) -> Option<Description> {
        self.describe.map(|describe| describe(subject))
    }
}

/// What a check made of one exchange.
#[derive(Clone, Copy, Debug)]
pub enum CheckResult {
    Holds,
    /// Faults of one check and operation that share this fingerprint share their cause.
    Broken(u64),
    NotJudged(&'static Reason),
}

impl CheckResult {
    /// `evidence` is anything cheap that settles the cause.
    pub fn broken(evidence: impl Hash) -> Self {
        Self::Broken(FxBuildHasher.hash_one(evidence))
    }

    pub fn broken_if(is_broken: bool) -> Self {
        if is_broken { Self::Broken(0) } else { Self::Holds }
    }
}

/// Why a reply could not be judged; the fields of a [`super::NotChecked`].
#[derive(Debug)]
pub struct Reason {
    pub what: &'static str,
    pub reason: &'static str,
    pub why: &'static str,
}

/// What names a cause, within its operation and kind.
#[derive(Clone, Debug)]
pub struct Signature {
    /// Holds nothing that differs between runs.
    pub identity: String,
    pub summary: String,
}

impl Signature {
    pub fn of(summary: impl Into<String>) -> Self {
        let summary = summary.into();
        Self { identity: summary.clone(), summary }
    }
}

/// An exchange, beside what the document says of it.
pub struct Subject<'a> {
    pub api: &'a Api,
    pub operation: &'a Operation,
    pub exchange: &'a Exchange,
    /// Zero if none came.
    pub status: u16,
    /// What is declared for the status.
    pub reply: Option<&'a Reply>,
    /// What is declared for the status and the body's media type.
    pub media: Option<&'a Media>,
    pub body: Option<&'a Body>,
}

impl<'a> Subject<'a> {
    pub fn new(api: &'a Api, exchange: &'a Exchange) -> Self {
        let operation = api.operation(exchange.op());
        let reply = exchange.status().and_then(|status| operation.reply_for(status));
        let body = exchange.interaction.outcome.body();
        let media =
            reply.zip(body).and_then(|(reply, body)| declared(&reply.content, &body.media_type));
        Self {
            api,
            operation,
            exchange,
            status: exchange.status().unwrap_or(0),
            reply,
            media,
            body,
        }
    }

    pub fn outcome(&self) -> &'a Outcome {
        &self.exchange.interaction.outcome
    }

    /// Whether the reply arrived unbroken.
    pub fn is_answered(&self) -> bool {
        matches!(self.outcome(), Outcome::Answered(_))
    }

    /// The framework answers such a request before the operation sees it.
    pub fn sent_undeclared_media_type(&self) -> bool {
        let sent = self.exchange.interaction.request.body.as_ref();
        let both = sent.zip(self.operation.body.as_ref());
        both.is_some_and(|(sent, taken)| declared(&taken.content, &sent.media_type).is_none())
    }
}
