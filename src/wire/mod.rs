//! From a test case to bytes, and from bytes to a curl command.

mod body;
mod curl;
mod media;
mod multipart;
mod style;
mod template;
mod upload;
mod xml;

use std::borrow::Cow;
use std::sync::Arc;

pub use curl::{curl, printf_format, word as shell_word};
pub use media::{Syntax, concrete_type, is_file};
use serde_json::Value;
use style::Styling;
pub use style::plain;
use template::Template;
pub use upload::Upload;

use crate::document::{Api, Location, OpId, Operation, Reply, Status};
use crate::exchange::{CaseParameter, Header, Request, TestCase};
use crate::schema::Schemas;
use crate::settings::Settings;

/// HTTP clients refuse an address longer than 64 KiB.
const LONGEST_URL: usize = 65_000;

/// Why a test case cannot travel: an empty path value, a newline in a header.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unsendable(pub String);

/// Writes out the test cases of one operation.
pub struct Writer {
    api: Arc<Api>,
    op: OpId,
    template: Template,
    accept: String,
    user_agent: String,
    /// What each declared media type is sent as.
    media_types: Vec<(Arc<str>, Syntax)>,
}

impl Writer {
    /// `base_url` has no final slash.
    pub fn new(api: Arc<Api>, op: OpId, base_url: &str, settings: &Settings) -> Self {
        let operation = api.operation(op);
        let content = operation.body.iter().flat_map(|body| &body.content);
        let media_types = content.map(|media| concrete_type(&api.schemas, media));
        Self {
            template: Template::new(&api.base_of(op, base_url), &operation.path),
            accept: accept(operation),
            user_agent: settings.engine.user_agent.clone(),
            media_types: media_types.map(|name| (name.clone(), Syntax::of(&name))).collect(),
            api,
            op,
        }
    }

    /// Takes any value in any place, declared or not, and never leaves the operation's path.
    pub fn write(&self, case: &TestCase) -> Result<Request, Unsendable> {
        let (schemas, operation) = (&self.api.schemas, self.api.operation(self.op));
        let mut url = self.template.fill(schemas, operation, case)?;
        let mut joint = if self.template.has_query { '&' } else { '?' };
        let mut headers = Vec::with_capacity(4);
        let mut cookies = String::new();
        for parameter in &case.parameters {
            match parameter.location {
                Location::Query => {
                    let before = url.len();
                    url.push(joint);
                    write_parameter(&mut url, schemas, operation, parameter);
                    if url.len() == before + 1 {
                        url.pop();
                    } else {
                        joint = '&';
                    }
                }
                Location::Header if !is_framing(&parameter.name) => {
                    let mut value = String::new();
                    write_parameter(&mut value, schemas, operation, parameter);
                    headers.push(header(parameter.name.to_string().into(), value)?);
                }
                Location::Cookie => {
                    if !cookies.is_empty() {
                        cookies.push_str("; ");
                    }
                    write_parameter(&mut cookies, schemas, operation, parameter);
                }
                _ => {}
            }
        }
        if url.len() > LONGEST_URL {
            return Err(Unsendable(format!("the address is over {LONGEST_URL} bytes long")));
        }
        if !cookies.is_empty() {
            headers.push(Header { name: "Cookie".into(), value: cookies });
        }
        let body = case.body.as_ref().map(|body| self.body(case, body)).transpose()?;
        let content_type = body.as_ref().map_or("", |body| &body.media_type);
        let usual = [
            ("Content-Type", content_type),
            ("Accept", &self.accept),
            ("User-Agent", &self.user_agent),
        ];
        for (name, value) in usual {
            if !value.is_empty() && Header::find(&headers, name).is_none() {
                headers.push(Header { name: name.into(), value: value.to_owned() });
            }
        }
        Ok(Request { method: operation.method, url, headers, body })
    }
}

/// Whether a value can be a parameter in this location.
pub fn can_travel(location: Location, value: &Value) -> bool {
    match (location, value) {
        (Location::Path, Value::Null) => false,
        (Location::Path, Value::String(text)) => template::stays_in_segment(text),
        (Location::Header, Value::String(text)) => is_header_text(text),
        (Location::Path | Location::Header, Value::Array(items)) => {
            all_travel(location, items.iter())
        }
        (Location::Path | Location::Header, Value::Object(members)) => {
            all_travel(location, members.values())
        }
        _ => true,
    }
}

fn all_travel<'v>(location: Location, mut parts: impl ExactSizeIterator<Item = &'v Value>) -> bool {
    (parts.len() > 0 || location != Location::Path) && parts.all(|part| can_travel(location, part))
}

/// Whether HTTP allows a header of this name.
pub fn is_header_name(name: &str) -> bool {
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte);
    !name.is_empty() && name.bytes().all(allowed)
}

fn is_header_text(text: &str) -> bool {
    !text.bytes().any(|byte| byte.is_ascii_control() && byte != b'\t')
}

/// A wrong value in one of these would spoil the next request on the connection.
fn is_framing(name: &str) -> bool {
    ["content-length", "transfer-encoding"].iter().any(|one| name.eq_ignore_ascii_case(one))
}

fn header(name: Cow<'static, str>, value: String) -> Result<Header, Unsendable> {
    if !is_header_name(&name) {
        return Err(Unsendable(format!("{name:?} cannot be the name of a header")));
    }
    if !is_header_text(&value) {
        return Err(Unsendable(format!("the header {name} holds a control character")));
    }
    Ok(Header { name, value })
}

fn write_parameter(
    out: &mut String,
    schemas: &Schemas,
    operation: &Operation,
    parameter: &CaseParameter,
) {
    let CaseParameter { name, location, value, .. } = parameter;
    let mut declared = operation.parameters.iter();
    let Some(declared) = declared.find(|one| one.location == *location && one.name == *name) else {
        return Styling::usual(*location).write(out, name, value);
    };
    match &declared.media_type {
        Some(media_type) => {
            let text = match value {
                Value::String(text) if Syntax::of(media_type) != Syntax::Json => text.clone(),
                Value::Object(members) if Syntax::of(media_type) == Syntax::Form => {
                    body::form(members, &[])
                }
                _ if Syntax::of(media_type) == Syntax::Xml => {
                    xml::write(schemas, declared.schema, value)
                }
                _ => value.to_string(),
            };
            Styling::usual(*location).write(out, name, &text.into());
        }
        None => Styling::of(declared).write(out, name, value),
    }
}

/// The media types of the 2xx replies, JSON first, and then those that only errors have.
fn accept(operation: &Operation) -> String {
    let mut weights = indexmap::IndexMap::new();
    let is_success =
        |reply: &&Reply| matches!(reply.status, Status::Exact(200..300) | Status::Range(2));
    let (successes, others): (Vec<&Reply>, Vec<&Reply>) =
        operation.replies.iter().partition(is_success);
    for (replies, of_json, of_others) in [(successes, 10, 5), (others, 2, 1)] {
        let names = replies.into_iter().flat_map(|reply| &reply.content).map(|it| &*it.media_type);
        for name in names.filter(|name| name.contains('/') && is_header_text(name)) {
            weights.entry(name).or_insert(if Syntax::of(name) == Syntax::Json {
                of_json
            } else {
                of_others
            });
        }
        if weights.is_empty() {
            // The success may be anything, so an error's JSON can lead.
            weights.insert("*/*", 1);
        }
    }
    weights.sort_by(|_, a, _, b| b.cmp(a));
    let leads = |at: usize, weight: u8| weight == 10 || at == 0 && weight <= 2;
    let all = weights.iter().enumerate().map(|(at, (name, weight))| match leads(at, *weight) {
        true => (*name).to_owned(),
        false => format!("{name};q=0.{weight}"),
    });
    all.collect::<Vec<_>>().join(", ")
}
