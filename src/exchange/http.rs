//! A request as it left, and what came of it.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::document::Method;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Request {
    pub method: Method,
    pub url: String,
    pub headers: Vec<Header>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub body: Option<Body>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Header {
    pub name: Cow<'static, str>,
    pub value: String,
}

impl Header {
    pub fn find<'h>(headers: &'h [Self], name: &str) -> Option<&'h str> {
        Self::all(headers, name).next()
    }

    /// A header may come on several lines.
    pub fn all<'h>(headers: &'h [Self], name: &str) -> impl Iterator<Item = &'h str> {
        let named = headers.iter().filter(move |header| header.name.eq_ignore_ascii_case(name));
        named.map(|header| header.value.as_str())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(into = "WrittenBody", try_from = "WrittenBody")]
pub struct Body {
    /// The `Content-Type` in full; empty if there was none.
    pub media_type: Arc<str>,
    pub bytes: Bytes,
    /// How many bytes there were, or were seen, if `bytes` is only the first of them.
    pub wire_length: Option<usize>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct WrittenBody {
    media_type: Arc<str>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    text: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    base64: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    wire_length: Option<usize>,
}

impl Body {
    /// The body as text, if it is UTF-8. A character split by the cut is left out.
    pub fn text(&self) -> Option<&str> {
        match str::from_utf8(&self.bytes) {
            Ok(text) => Some(text),
            Err(error) if self.wire_length.is_some() && error.error_len().is_none() => {
                str::from_utf8(&self.bytes[..error.valid_up_to()]).ok()
            }
            Err(_) => None,
        }
    }
}

impl From<Body> for WrittenBody {
    fn from(body: Body) -> Self {
        let text = body.text().map(str::to_owned);
        let base64 = text.is_none().then(|| BASE64_STANDARD.encode(&body.bytes));
        Self { media_type: body.media_type, text, base64, wire_length: body.wire_length }
    }
}

impl TryFrom<WrittenBody> for Body {
    type Error = base64::DecodeError;

    fn try_from(body: WrittenBody) -> Result<Self, Self::Error> {
        let bytes = match body.text {
            Some(text) => text.into_bytes(),
            None => BASE64_STANDARD.decode(body.base64.unwrap_or_default())?,
        };
        Ok(Self { media_type: body.media_type, bytes: bytes.into(), wire_length: body.wire_length })
    }
}

/// As much of a reply as arrived.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Response {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status_text: Option<Cow<'static, str>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub protocol: Option<Cow<'static, str>>,
    pub headers: Vec<Header>,
    /// `None` if it was empty.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub body: Option<Body>,
}

impl Response {
    /// What `Retry-After` says, in seconds or as a date. `now` stands in for a missing `Date`.
    pub fn retry_after(&self, now: impl FnOnce() -> SystemTime) -> Option<Duration> {
        let text = Header::find(&self.headers, "retry-after")?.trim();
        if !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit()) {
            return Some(Duration::from_secs(text.parse().unwrap_or(u64::MAX)));
        }
        let sent =
            Header::find(&self.headers, "date").and_then(|it| httpdate::parse_http_date(it).ok());
        let then = httpdate::parse_http_date(text).ok()?;
        Some(then.duration_since(sent.unwrap_or_else(now)).unwrap_or_default())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Outcome {
    Answered(Response),
    Malformed {
        #[serde(flatten)]
        response: Response,
        reason: String,
    },
    Failed {
        reason: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        timed_out_waiting_for: Option<Awaited>,
        /// A connection was open, so the request may have arrived.
        #[serde(default)]
        connected: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Awaited {
    Reply,
    Connection,
}

/// What a gateway answers for an API that is down or overloaded.
pub fn is_gateway_error(status: u16) -> bool {
    matches!(status, 502..=504)
}

impl Outcome {
    pub fn response(&self) -> Option<&Response> {
        match self {
            Self::Answered(response) | Self::Malformed { response, .. } => Some(response),
            Self::Failed { .. } => None,
        }
    }

    pub fn status(&self) -> Option<u16> {
        self.response()?.status
    }

    /// The API may be down: there was no answer, or only a gateway's.
    pub fn is_outage(&self) -> bool {
        self.status().is_none_or(is_gateway_error)
    }

    /// Whether the request may have arrived.
    pub fn has_connected(&self) -> bool {
        !matches!(self, Self::Failed { connected: false, .. })
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        Header::find(&self.response()?.headers, name)
    }

    /// The header that says where a new resource is, or the task that will make it.
    pub fn location_header(&self) -> &'static str {
        let mut of_tasks =
            ["Operation-Location", "Azure-AsyncOperation", "Content-Location"].into_iter();
        let lacks_one = self.status() == Some(202) && self.header("location").is_none();
        of_tasks.find(|name| lacks_one && self.header(name).is_some()).unwrap_or("Location")
    }

    /// Where a reply to a request for `url` redirects to.
    pub fn redirection(&self, url: &str) -> Option<Url> {
        self.status().filter(|status| matches!(status, 301..=303 | 307 | 308))?;
        Url::parse(url).ok()?.join(self.header("location")?).ok()
    }

    pub fn body(&self) -> Option<&Body> {
        self.response()?.body.as_ref()
    }
}
