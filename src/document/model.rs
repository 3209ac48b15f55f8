//! An API as every OpenAPI version describes it.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use super::access::server_path;
use crate::schema::{SchemaId, Schemas, Shape};

#[derive(Debug, Default)]
pub struct Api {
    pub title: String,
    /// The path or URL as it was given.
    pub source: String,
    pub fetched_from: Option<Url>,
    /// Server addresses, with the defaults of their variables filled in.
    pub servers: Vec<String>,
    /// Every readable operation, in the document's order.
    pub operations: Vec<Operation>,
    pub unreadable: Vec<UnreadableOperation>,
    pub issues: Vec<DocumentIssue>,
    pub security_schemes: Vec<SecurityScheme>,
    pub schemas: Schemas,
    /// The `x-` members at the document's root.
    pub extensions: serde_json::Map<String, Value>,
    /// The text of the document's main file.
    pub text: String,
}

impl Api {
    pub fn operation(&self, id: OpId) -> &Operation {
        &self.operations[id.0]
    }

    /// What the document puts before an operation's path.
    pub fn server_path_of(&self, operation: &Operation) -> String {
        operation
            .server
            .as_ref()
            .or(self.servers.first())
            .map(|it| server_path(it))
            .unwrap_or_default()
    }

    /// What goes before an operation's path, given the base of the others. The origin never changes.
    pub fn base_of(&self, op: OpId, base_url: &str) -> String {
        let (Some(own), Ok(base)) = (&self.operation(op).server, Url::parse(base_url)) else {
            return base_url.to_owned();
        };
        // A gateway's prefix before the document's path stays.
        let mut usual = self.servers.iter().map(|server| server_path(server));
        let root = usual.find_map(|path| base_url.strip_suffix(&path).filter(|_| !path.is_empty()));
        root.map_or(base.origin().ascii_serialization(), str::to_owned) + &server_path(own)
    }

    /// Finds an operation by its name, or by `METHOD /path`.
    pub fn find(&self, name: &str) -> Option<&Operation> {
        let route = name.split_once(' ');
        let mut operations = self.operations.iter();
        let named = operations.clone().find(|op| *op.name == *name);
        named.or_else(|| operations.find(|op| route == Some((op.method.as_str(), &op.path))))
    }
}

/// An index into [`Api::operations`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct OpId(pub usize);

#[derive(Debug)]
pub struct Operation {
    pub id: OpId,
    /// The `operationId`; or `METHOD /path` if there is none, or an earlier operation took it.
    pub name: Arc<str>,
    pub method: Method,
    /// As written, so it may hold `?` or `#`.
    pub path: String,
    /// The server of the operation or its path, if that replaces the document's.
    pub server: Option<String>,
    pub summary: Option<String>,
    pub description: Option<String>,
    pub tags: Vec<String>,
    pub deprecated: bool,
    /// Has one path parameter for each variable of the path, in the path's order, before all others.
    pub parameters: Vec<Parameter>,
    pub body: Option<RequestBody>,
    pub replies: Vec<Reply>,
    /// A declared reply could not be read.
    pub replies_read_in_part: bool,
    /// Alternatives, each a list of scheme names: the operation's, else the document's.
    pub security: Option<Vec<Vec<String>>>,
    /// It states none of its own.
    pub inherits_security: bool,
    /// Those that any of its requirements asks for.
    pub scopes: std::collections::BTreeSet<String>,
    /// The operation's `x-` members.
    pub extensions: serde_json::Map<String, Value>,
    pub untestable: Option<String>,
}

impl Operation {
    /// Its id, its path and its summary.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        [&*self.name, &self.path].into_iter().chain(self.summary.as_deref())
    }

    pub fn media_types(&self) -> impl Iterator<Item = &str> {
        self.replies.iter().flat_map(|reply| &reply.content).map(|it| &*it.media_type)
    }

    pub fn streams(&self) -> bool {
        self.media_types().any(super::media_type::is_sequential)
    }

    /// `METHOD /path`, which outlives a renaming.
    pub fn route(&self) -> String {
        format!("{} {}", self.method.as_str(), self.path)
    }

    /// What the document says of the parameter of this name, or else of its schema.
    pub fn description_of<'a>(&'a self, name: &str, shape: &'a Shape) -> Option<&'a str> {
        let parameter = self.parameters.iter().find(|one| &*one.name == name);
        parameter.and_then(|one| one.description.as_deref()).or(shape.description.as_deref())
    }

    /// Whether a variable takes a resource's whole path or name, slashes and all: it is called so,
    /// and nothing but `api` or a version stands before it.
    pub fn takes_an_address(&self, variable: &str) -> bool {
        let is_called_so = ["name", "parent", "resource"].contains(&variable)
            || [".name", "href", "Href"].iter().any(|end| variable.ends_with(end));
        let is_prefix =
            |segment: &str| matches!(segment.as_bytes(), [] | b"api" | [b'v', b'0'..=b'9', ..]);
        let before = || Some(self.path.split_once(&format!("/{{{variable}}}"))?.0);
        is_called_so && before().is_some_and(|before| before.split('/').all(is_prefix))
    }

    /// The declared reply for a status: exact, then its range, then `default`.
    pub fn reply_for(&self, status: u16) -> Option<&Reply> {
        [Status::Exact(status), Status::Range(status / 100), Status::Default]
            .iter()
            .find_map(|wanted| self.replies.iter().find(|reply| reply.status == *wanted))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum Method {
    Get,
    Put,
    Post,
    Delete,
    Options,
    Head,
    Patch,
    Trace,
    Query,
}

impl Method {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Get => "GET",
            Self::Put => "PUT",
            Self::Post => "POST",
            Self::Delete => "DELETE",
            Self::Options => "OPTIONS",
            Self::Head => "HEAD",
            Self::Patch => "PATCH",
            Self::Trace => "TRACE",
            Self::Query => "QUERY",
        }
    }

    /// Whether HTTP promises that it changes nothing.
    pub fn is_safe(self) -> bool {
        !matches!(self, Self::Put | Self::Post | Self::Delete | Self::Patch)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum Location {
    Path,
    Query,
    Header,
    Cookie,
    Body,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Simple,
    Label,
    Matrix,
    Form,
    SpaceDelimited,
    PipeDelimited,
    TabDelimited,
    DeepObject,
}

#[derive(Debug)]
pub struct Parameter {
    pub name: Arc<str>,
    pub location: Location,
    pub required: bool,
    pub description: Option<String>,
    pub schema: SchemaId,
    pub style: Style,
    pub explode: bool,
    pub allow_reserved: bool,
    /// `name=` stands for no value.
    pub allow_empty: bool,
    /// Set if the parameter is described by `content`.
    pub media_type: Option<String>,
    pub examples: Vec<Value>,
}

/// 2.0's `formData` parameters are one of these too, with an object schema.
#[derive(Debug)]
pub struct RequestBody {
    pub required: bool,
    /// Never empty; the type most likely to work comes first.
    pub content: Vec<Media>,
    /// The document does not say, so the API may well take other types.
    pub media_types_guessed: bool,
}

#[derive(Debug)]
pub struct Media {
    /// As declared, so it may be a range.
    pub media_type: Arc<str>,
    pub schema: Option<SchemaId>,
    pub examples: Vec<Value>,
    pub encodings: Vec<Encoding>,
}

/// How one property of a form travels.
#[derive(Debug, PartialEq)]
pub struct Encoding {
    pub property: String,
    pub content_type: Option<String>,
    pub style: Option<Style>,
    pub explode: Option<bool>,
    /// The headers that its part must have, each with a value that the document states.
    pub headers: Vec<(String, Option<Value>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Exact(u16),
    /// `4XX` is `Range(4)`.
    Range(u16),
    Default,
}

#[derive(Debug)]
pub struct Reply {
    pub status: Status,
    pub content: Vec<Media>,
    pub headers: Vec<Parameter>,
    pub links: Vec<DeclaredLink>,
}

#[derive(Debug)]
pub struct DeclaredLink {
    pub target: OpId,
    pub values: Vec<LinkValue>,
}

/// What a link puts into one place of its target.
#[derive(Clone, Debug, PartialEq)]
pub struct LinkValue {
    /// `None` for a parameter that is known by its name alone.
    pub location: Option<Location>,
    /// The parameter's name, or the way down to a member of the body.
    pub names: Vec<String>,
    pub from: Expression,
}

/// A runtime expression, such as `$response.body#/id`.
#[derive(Clone, Debug, PartialEq)]
pub enum Expression {
    Constant(Value),
    /// With a JSON Pointer.
    ReplyBody(String),
    RequestBody(String),
    ReplyHeader(String),
    Parameter(Location, String),
    /// These, one after the other.
    Text(Vec<Expression>),
}

#[derive(Debug)]
pub struct SecurityScheme {
    pub name: String,
    pub kind: SchemeKind,
}

#[derive(Debug, PartialEq, Eq)]
pub enum SchemeKind {
    ApiKey {
        location: Location,
        name: String,
    },
    /// The scheme in lower case, such as `basic` or `bearer`.
    Http(String),
    OAuth2,
    OpenIdConnect,
    MutualTls,
}

#[derive(Debug)]
pub struct UnreadableOperation {
    pub name: String,
    pub reason: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct DocumentIssue {
    pub location: String,
    pub message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub operation: Option<String>,
    pub effect: IssueEffect,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum IssueEffect {
    OperationSkipped,
    Degraded,
    Renamed,
    LeftOut,
    Document,
}

impl Parameter {
    /// The name of a header may be in any case.
    pub fn is_called(&self, name: &str) -> bool {
        *self.name == *name
            || self.location == Location::Header && self.name.eq_ignore_ascii_case(name)
    }
}
