//! Naming operations: by name, by `METHOD /path` or by `tag:NAME`, with `*` and `?` as wildcards.

use wildmatch::WildMatch;

use crate::document::{Api, OpId, Operation};
use crate::text::did_you_mean;

pub enum Selector {
    One(OpId),
    Name(WildMatch),
    Tag(WildMatch),
    Route { method: WildMatch, path: WildMatch },
}

impl Selector {
    pub fn new(text: &str, api: &Api) -> Self {
        // A real name or path may hold a wildcard character.
        if let Some(operation) = api.find(text) {
            return Self::One(operation.id);
        }
        let route = |method: &str, path: &str| Self::Route {
            method: WildMatch::new(&method.to_uppercase()),
            path: WildMatch::new(path),
        };
        if let Some(tag) = text.strip_prefix("tag:") {
            return Self::Tag(WildMatch::new(tag.trim()));
        }
        match text.trim().split_once(' ') {
            _ if text.starts_with('/') => route("*", text),
            Some((method, path)) if path.trim().starts_with(['/', '*']) => {
                route(method, path.trim())
            }
            _ => Self::Name(WildMatch::new(text)),
        }
    }

    /// A selector that matches something; otherwise what to tell the user.
    pub fn known(text: &str, api: &Api) -> Result<Self, String> {
        let selector = Self::new(text, api);
        let unreadable = api.unreadable.iter().any(|operation| operation.name == text);
        if unreadable || selector.select(api).next().is_some() {
            return Ok(selector);
        }
        Err(unknown(text, api))
    }

    pub fn matches(&self, operation: &Operation) -> bool {
        match self {
            Self::One(id) => operation.id == *id,
            Self::Name(name) => name.matches(&operation.name),
            Self::Tag(tag) => operation.tags.iter().any(|name| tag.matches(name)),
            Self::Route { method, path } => {
                method.matches(operation.method.as_str()) && path.matches(&operation.path)
            }
        }
    }

    pub fn select<'a>(&self, api: &'a Api) -> impl Iterator<Item = &'a Operation> {
        api.operations.iter().filter(|operation| self.matches(operation))
    }
}

/// Says that `text` matches no operation, and what it may have meant.
pub fn unknown(text: &str, api: &Api) -> String {
    let spellings = |operation: &Operation| {
        let tags = operation.tags.iter().map(|tag| format!("tag:{tag}"));
        let route = format!("{} {}", operation.method.as_str(), operation.path);
        [operation.name.to_string(), route].into_iter().chain(tags).collect::<Vec<_>>()
    };
    let known: Vec<String> = api.operations.iter().flat_map(spellings).collect();
    let mut advice = did_you_mean(text, known.iter().map(String::as_str));
    if advice.is_empty() {
        advice += "; `restest list` names them all";
    }
    format!("no operation matches \"{text}\"{advice}")
}
