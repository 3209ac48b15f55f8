//! Which members and parameters of one operation hold a credential, by what its document says.

use std::collections::VecDeque;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use heck::ToSnakeCase;
use rustc_hash::FxHashSet;

use super::spotting::{is_opaque, is_secret_name, letters};
use crate::document::{Api, Method, OpId, Operation, SchemeKind};
use crate::schema::{SchemaId, Type};

/// The schemas of a large API all lead to each other, so only the nearest are read.
const MOST_SCHEMAS: usize = 1000;
/// Endings of a path's last noun that say that the operation deals in credentials.
const CREDENTIALS: [&str; 8] =
    ["apikey", "accesskey", "token", "password", "login", "signin", "auth", "authenticate"];
/// The same, but here a `key` may be the name that the client files the resource under.
const STORES: [&str; 6] = ["key", "secret", "credential", "session", "invite", "invitation"];
/// What a credential is called where the path or the holder has said what it is.
const BARE_NAMES: [&str; 8] =
    ["key", "fullkey", "rawkey", "value", "plaintext", "raw", "code", "bearer"];
const SESSION_NAMES: [&str; 3] = ["sessionid", "session", "sid"];

/// Whether a request's or a reply's member or parameter of this name holds a credential.
///
/// It reads the operation's schemas each time, so keep the answer if it is needed often.
pub fn is_secret_field(api: &Api, op: OpId, name: &str) -> bool {
    let fields = Fields::of(api, api.operation(op));
    is_secret_name(name) || fields.names().any(|one| one.eq_ignore_ascii_case(name))
}

/// The names that are secret in one operation, besides those that are so everywhere.
#[derive(Default)]
pub struct Fields {
    /// With `format: password`, or named by a security scheme. A whole body has the empty name.
    declared: Vec<String>,
    /// Secret only with a value that nobody could guess.
    likely: Vec<String>,
    /// Finds those names in a text.
    pub finder: Option<AhoCorasick>,
    /// The document gives reason to expect them, so every reply is worth reading for them.
    pub are_in_the_document: bool,
    /// What it creates is addressed by a secret, so its `Location` ends in one.
    pub locates_by_secret: bool,
}

impl Fields {
    pub fn of(api: &Api, operation: &Operation) -> Self {
        let schemes = api.security_schemes.iter().filter_map(|scheme| match &scheme.kind {
            // A scheme's `key` in the query says nothing of a `key` in a body.
            SchemeKind::ApiKey { name, .. } if !is_bare_name(name) => Some(name.clone()),
            _ => None,
        });
        let mut fields = Self { declared: schemes.collect(), ..Self::default() };
        let bare = bare_names(api, operation);
        fields
            .likely
            .extend(bare.iter().chain(&["sessionId", "session_id"]).map(|name| name.to_string()));
        for (name, schema) in members(api, operation) {
            let shape = api.schemas.shape(schema);
            let is_text = matches!(shape.main_type, None | Some(Type::String));
            if shape.format.as_deref() == Some("password") {
                fields.declared.push(name.to_owned());
                fields.are_in_the_document = true;
            } else if !is_text {
                fields.likely.retain(|one| !one.eq_ignore_ascii_case(name));
            } else if is_session_name(name) || bare.contains(&&*letters(name)) {
                fields.likely.push(name.to_owned());
                fields.are_in_the_document = true;
            }
        }
        for names in [&mut fields.declared, &mut fields.likely] {
            names.retain(|name| !is_secret_name(name));
            names.sort_unstable();
            names.dedup();
        }
        fields.are_in_the_document |= !bare.is_empty();
        let mut finder = AhoCorasick::builder();
        finder.ascii_case_insensitive(true).match_kind(MatchKind::LeftmostLongest);
        // Each operation has one, and the usual kind takes several times the memory.
        finder.kind(Some(AhoCorasickKind::ContiguousNFA)).dense_depth(1);
        fields.finder = finder.build(fields.names().filter(|name| !name.is_empty())).ok();
        let mut below = api.operations.iter().filter_map(|one| key_below(operation, one));
        fields.locates_by_secret = operation.method == Method::Post
            && below.any(|key| is_secret_name(key) || fields.names().any(|name| name == key));
        fields
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.declared.iter().chain(&self.likely).map(String::as_str)
    }

    pub fn is_secret(&self, name: &str, value: &str) -> bool {
        let has = |names: &[String]| names.iter().any(|one| one.eq_ignore_ascii_case(name));
        is_secret_name(name) || has(&self.declared) || has(&self.likely) && is_opaque(value)
    }
}

pub fn is_bare_name(name: &str) -> bool {
    BARE_NAMES.contains(&&*letters(name))
}

fn is_session_name(name: &str) -> bool {
    let name = letters(name);
    SESSION_NAMES.contains(&&*name) || name.ends_with(SESSION_NAMES[0])
}

fn bare_names(api: &Api, operation: &Operation) -> &'static [&'static str] {
    // The last word may be an action, as in `/api-keys/{id}/rotate`.
    let nouns = operation.path.rsplit('/').filter(|one| !one.is_empty() && !one.starts_with('{'));
    let mut nouns: Vec<_> = nouns.take(2).map(|noun| noun.to_snake_case()).collect();
    if nouns.first().is_some_and(|last| last.ends_with('s')) {
        nouns.truncate(1);
    }
    let is_about = |words: &[&str]| {
        nouns.iter().any(|noun| {
            let noun = noun.trim_end_matches('s');
            let last = noun.rsplit('_').next().unwrap_or(noun);
            words
                .iter()
                .any(|word| last == *word || word.len() > 4 && letters(noun).ends_with(word))
        })
    };
    match (is_about(&CREDENTIALS), is_about(&STORES)) {
        (false, false) => &[],
        (false, true) if is_key_chosen(api, operation) => &BARE_NAMES[1..],
        _ => &BARE_NAMES,
    }
}

/// Whether a client says what the `key` of a resource in this collection is.
fn is_key_chosen(api: &Api, operation: &Operation) -> bool {
    let collection = |one: &'_ Operation| one.path.split("/{key}").next().map(str::to_owned);
    let ours = collection(operation);
    api.operations.iter().filter(|one| !one.method.is_safe() && collection(one) == ours).any(
        |one| {
            let bodies = one.body.iter().flat_map(|body| &body.content).filter_map(|it| it.schema);
            let mut properties = bodies.flat_map(|id| &api.schemas.shape(id).properties);
            one.method == Method::Put && one.path.ends_with("{key}")
                || properties
                    .any(|it| &*it.name == "key" && !api.schemas.shape(it.schema).read_only)
        },
    )
}

/// `token`, for `/invites` and `/invites/{token}`.
fn key_below<'a>(collection: &Operation, item: &'a Operation) -> Option<&'a str> {
    let rest = item.path.strip_prefix(collection.path.trim_end_matches('/'))?;
    Some(rest.strip_prefix("/{")?.split_once('}')?.0)
}

/// Every named schema of the requests and the replies, shallowest first.
fn members<'a>(api: &'a Api, operation: &'a Operation) -> Vec<(&'a str, SchemaId)> {
    let headers = operation.replies.iter().flat_map(|reply| &reply.headers);
    let named = operation.parameters.iter().chain(headers).map(|one| (&*one.name, one.schema));
    let replies = operation.replies.iter().flat_map(|reply| &reply.content);
    let media = operation.body.iter().flat_map(|body| &body.content).chain(replies);
    let mut to_open: VecDeque<_> =
        named.chain(media.filter_map(|one| Some(("", one.schema?)))).collect();
    let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
    while let Some((name, schema)) = to_open.pop_front().filter(|_| found.len() < MOST_SCHEMAS) {
        if seen.insert((name, schema)) {
            found.push((name, schema));
            let shape = api.schemas.shape(schema);
            let unnamed = shape.alternatives.iter().chain(&shape.items).chain(&shape.additional);
            to_open.extend(unnamed.map(|&inner| (name, inner)));
            to_open.extend(shape.properties.iter().map(|one| (&*one.name, one.schema)));
        }
    }
    found
}
