//! What an operation does to things, as far as its method and path tell.

use crate::document::{Api, Location, Method, Operation};
use crate::names::Words;

/// A POST that ends in one of these only asks.
const QUESTIONS: &[&str] = &[
    "search", "filter", "query", "count", "validate", "paginate", "find", "lookup", "list", "get",
    "check", "preview", "history", "export", "verify", "render",
];

const REMOVALS: &[&str] = &[
    "delete", "remove", "destroy", "purge", "clear", "wipe", "truncate", "drop", "erase", "flush",
    "prune", "cleanup",
];

const CHANGES: &[&str] = &[
    "rename",
    "transfer",
    "archive",
    "disable",
    "deactivate",
    "revoke",
    "ban",
    "suspend",
    "reset",
    "password",
    "cancel",
    "update",
    "edit",
    "move",
    "merge",
    "off",
    "close",
    "overwrite",
    "replace",
    "change",
    "stop",
    "kill",
    "terminate",
    "shutdown",
    "restart",
    "reboot",
    "lock",
    "block",
    "rotate",
    "regenerate",
    "restore",
    "expire",
    "invalidate",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Reads,
    /// Makes a thing, or does something that leaves what is there in place.
    Adds,
    /// Overwrites what it names.
    Changes,
    Removes,
}

impl Role {
    pub fn of(api: &Api, operation: &Operation) -> Self {
        let action = action(api, operation);
        match operation.method {
            Method::Delete => Self::Removes,
            Method::Put | Method::Patch => Self::Changes,
            Method::Post if action.has_any(REMOVALS) => Self::Removes,
            Method::Post if action.has_any(QUESTIONS) && !ends_in_key(operation) => Self::Reads,
            Method::Post if action.has_any(CHANGES) || ends_in_key(operation) => Self::Changes,
            Method::Post => Self::Adds,
            // Some APIs delete on a GET.
            _ if action.iter().next().is_some_and(|verb| REMOVALS[..3].contains(&verb)) => {
                Self::Removes
            }
            _ => Self::Reads,
        }
    }

    /// Whether it may name only what the run made.
    pub fn is_guarded(self) -> bool {
        matches!(self, Self::Changes | Self::Removes)
    }
}

/// The words that say what an operation does. `/price-lists` and `/merge-requests` say nothing of
/// that, if the document shows them to be collections.
pub fn action(api: &Api, operation: &Operation) -> Words {
    let path = operation.path.trim_end_matches('/');
    let is_item = |other: &Operation| {
        other.path.strip_prefix(path).is_some_and(|rest| rest.starts_with("/{"))
    };
    let is_collection = operation.method == Method::Post
        && path.ends_with('s')
        && api.operations.iter().any(is_item);
    if is_collection { Words::default() } else { last_words(operation) }
}

/// Whether a segment is one word that says what is done to a thing.
pub fn is_action(segment: &Words) -> bool {
    segment.iter().count() == 1
        && segment.last() != "password"
        && (segment.has_any(CHANGES) || segment.has_any(REMOVALS))
}

pub fn overwrites(action: &Words) -> bool {
    action.has_any(CHANGES)
}

pub fn segments(operation: &Operation) -> impl DoubleEndedIterator<Item = &str> {
    let path = operation.path.split(['?', '#']).next().unwrap_or_default();
    path.split('/').filter(|segment| !segment.is_empty())
}

pub fn is_key(segment: &str) -> bool {
    segment.contains('{')
}

pub fn ends_in_key(operation: &Operation) -> bool {
    segments(operation).next_back().is_some_and(|segment| segment.ends_with('}'))
}

pub fn key_count(operation: &Operation) -> usize {
    operation.parameters.iter().take_while(|one| one.location == Location::Path).count()
}

/// The words of the last fixed segment, or of what follows the last key, as in `{id}:cancel`. A
/// collection's name, as in `/updates`, is no action.
pub fn last_words(operation: &Operation) -> Words {
    let fixed = segments(operation).rev().filter_map(|segment| segment.rsplit('}').next());
    let mut fixed = fixed.filter(|text| !text.is_empty());
    match fixed.next() {
        Some(text) if Words::of(text).iter().count() > 1 || !text.ends_with('s') => Words::of(text),
        _ => Words::default(),
    }
}
