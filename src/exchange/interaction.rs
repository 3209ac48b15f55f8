//! One request and its outcome.

use std::fmt;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use bytes::Bytes;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Body, Origin, Outcome, Reading, Recipe, Request, Spot, TestCase, json, time};
use crate::document::OpId;
use crate::schema::{Unusable, word};

/// Numbers the requests of a run, in the order of their turns. A test case shares its request's.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
)]
#[serde(into = "String", try_from = "String")]
pub struct Id(pub u64);

impl fmt::Display for Id {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(out)
    }
}

impl From<Id> for String {
    fn from(id: Id) -> Self {
        id.to_string()
    }
}

impl TryFrom<String> for Id {
    type Error = std::num::ParseIntError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse().map(Self)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Interaction {
    pub id: Id,
    #[schemars(with = "String")]
    pub sent_at: Timestamp,
    #[serde(with = "time::iso")]
    #[schemars(with = "String")]
    pub elapsed: Duration,
    pub test_case: Arc<TestCase>,
    pub request: Request,
    pub outcome: Outcome,
    /// It was sent a second time, because a kept connection turned out to be closed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub resent: bool,
}

impl Interaction {
    /// Keeps the first `most` bytes of each body.
    pub fn cut_bodies(&mut self, most: usize) {
        let reply = match &mut self.outcome {
            Outcome::Answered(response) | Outcome::Malformed { response, .. } => {
                response.body.as_mut()
            }
            Outcome::Failed { .. } => None,
        };
        for Body { bytes, wire_length, .. } in self.request.body.iter_mut().chain(reply) {
            if bytes.len() > most {
                wire_length.get_or_insert(bytes.len());
            }
            // A copy, because a slice would keep the connection's whole buffer alive.
            *bytes = Bytes::copy_from_slice(&bytes[..bytes.len().min(most)]);
        }
    }
}

/// What else was going on when a request left.
#[derive(Clone, Copy, Debug, Default)]
pub struct Conditions {
    /// The API may have been busy with other requests of the run.
    pub has_company: bool,
    /// It is a try at bringing a fault back.
    pub is_retry: bool,
}

/// An interaction whose reply is parsed when first asked for, once for all who read it.
#[derive(Debug)]
pub struct Exchange {
    pub interaction: Interaction,
    json: OnceLock<Option<Value>>,
    pub conditions: Conditions,
    /// For `feedback::ErrorReply` alone.
    pub(crate) reading: Reading,
    /// Whether the reply's text fits its schema. For the check of its shape alone.
    pub(crate) fit: OnceLock<Result<bool, Unusable>>,
}

impl Exchange {
    pub fn new(interaction: Interaction, conditions: Conditions) -> Self {
        let (json, reading, fit) = Default::default();
        Self { interaction, json, conditions, reading, fit }
    }

    /// The reply's body without a byte order mark, if it is whole.
    pub fn whole_body(&self) -> Option<&[u8]> {
        let body = self.interaction.outcome.body().filter(|body| body.wire_length.is_none())?;
        Some(body.bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&body.bytes))
    }

    /// The same, if it is JSON. Most replies are only validated, which needs no tree.
    pub fn json(&self) -> Option<&Value> {
        self.json.get_or_init(|| json::parse(self.whole_body()?)).as_ref()
    }

    /// The same, unless it is a long list that holds none of the texts made up for the request.
    /// That says nothing of what a write did, and costs most to read.
    pub fn json_of_a_write(&self) -> Option<&Value> {
        const LONG: usize = 16 << 10;

        let (body, case) = (self.whole_body()?, self.case());
        let is_echoed = || {
            let fresh = case.origins().filter(|(_, origin)| origin.is(&Origin::FRESH));
            let mut texts = fresh.filter_map(|(place, _)| case.get(&place)?.as_str());
            texts.any(|text| memchr::memmem::find(body, text.as_bytes()).is_some())
        };
        (body.len() < LONG || !body.starts_with(b"[") || is_echoed()).then(|| self.json())?
    }

    /// For keeping in a queue: a large reply is cut, and so not parsed.
    pub fn lightened(self: &Arc<Self>, most: usize) -> Arc<Self> {
        if self.interaction.outcome.body().is_none_or(|body| body.bytes.len() <= most) {
            return self.clone();
        }
        let mut interaction = self.interaction.clone();
        interaction.cut_bodies(most);
        Arc::new(Self::new(interaction, self.conditions))
    }

    /// A copy that is blamed for not meeting this.
    pub fn expecting(&self, expectation: super::Expectation) -> Arc<Self> {
        let mut interaction = self.interaction.clone();
        Arc::make_mut(&mut interaction.test_case).expects = Some(expectation.into());
        Arc::new(Self::new(interaction, self.conditions))
    }

    pub fn id(&self) -> Id {
        self.interaction.id
    }

    pub fn op(&self) -> OpId {
        self.case().op
    }

    pub fn case(&self) -> &TestCase {
        &self.interaction.test_case
    }

    pub fn status(&self) -> Option<u16> {
        self.interaction.outcome.status()
    }

    /// Whether it was answered 2xx.
    pub fn succeeded(&self) -> bool {
        matches!(self.status(), Some(200..300))
    }

    pub fn recipe(&self) -> Recipe {
        let case = self.case();
        let origins = case.parameters.iter().map(|parameter| &parameter.origin);
        let origins = origins.chain(case.pieces.iter().map(|piece| &piece.origin));
        let behind =
            origins.filter_map(|origin| Some(origin.derivation()?.recipe.as_ref()?.depth + 1));
        Recipe {
            exchange: self.id(),
            test_case: self.interaction.test_case.clone(),
            depth: behind.max().unwrap_or(0),
        }
    }

    pub fn value_at(&self, spot: &Spot) -> Option<Value> {
        let outcome = &self.interaction.outcome;
        match spot {
            Spot::Reply(pointer) => match self.json()?.pointer(pointer)? {
                large if json::is_oversized(large) => {
                    json::digits_at(outcome.body()?.text()?, pointer).map(Value::from)
                }
                value => Some(value.clone()),
            },
            Spot::Header(name) => outcome.header(name).map(Value::from),
            Spot::Request(place) => self.case().get(place).cloned(),
            Spot::LocationEnd => {
                last_segment(outcome.header(outcome.location_header())?).map(Value::from)
            }
            Spot::ReplyEnd(pointer) => {
                last_segment(self.json()?.pointer(pointer)?.as_str()?).map(Value::from)
            }
            Spot::Joined(parts) => {
                let texts = parts.iter().map(|part| word(&self.value_at(part)?));
                texts.collect::<Option<String>>().map(Value::from)
            }
            Spot::Fixed(text) => Some(text.as_str().into()),
        }
    }
}

/// Of an address or a path, unescaped.
pub fn last_segment(address: &str) -> Option<String> {
    let path = address.split(['?', '#']).next()?;
    let end = path.rsplit('/').find(|segment| !segment.is_empty())?;
    Some(percent_encoding::percent_decode_str(end).decode_utf8_lossy().into())
}
