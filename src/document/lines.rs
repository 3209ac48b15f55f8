//! Where in the document's text each operation stands.

use rustc_hash::FxHashMap;
use serde_saphyr::granit_parser::{Event, Parser};

use super::Api;

/// An open mapping or list.
struct Level {
    is_mapping: bool,
    /// The key whose value is being read.
    key: Option<String>,
}

impl Api {
    /// For each operation, its line in the main file, counted from 1; or that of its path, if the
    /// operation is in another file. It reads the whole text again.
    pub fn operation_lines(&self) -> Vec<Option<usize>> {
        let lines = route_lines(&self.text);
        let line =
            |path: &str, method: &str| lines.get(&(path.to_owned(), method.to_owned())).copied();
        let operations = self.operations.iter();
        operations.map(|op| line(&op.path, op.method.as_str()).or(line(&op.path, ""))).collect()
    }
}

/// The line of each path and method; a path's own has an empty method. JSON is YAML too.
fn route_lines(text: &str) -> FxHashMap<(String, String), usize> {
    let mut lines = FxHashMap::default();
    let mut open: Vec<Level> = Vec::new();
    for (event, span) in Parser::new_from_str(text).map_while(Result::ok) {
        let at_key = open.last().is_some_and(|level| level.is_mapping && level.key.is_none());
        let key = match event {
            Event::MappingStart { .. } | Event::SequenceStart { .. } => {
                open.push(Level {
                    is_mapping: matches!(event, Event::MappingStart { .. }),
                    key: None,
                });
                continue;
            }
            Event::MappingEnd { .. } | Event::SequenceEnd { .. } => open.pop().and(None),
            Event::Scalar { value, .. } if at_key => Some(value.into_owned()),
            Event::Scalar { .. } | Event::Alias { .. } => None,
            _ => continue,
        };
        if let Some(level) = open.last_mut() {
            level.key = key;
        }
        let keys: Option<Vec<_>> = open.iter().take(4).map(|level| level.key.as_deref()).collect();
        if let Some(["paths" | "x-ms-paths", path, method @ ..]) = keys.as_deref()
            && method.len() <= 1
        {
            lines.insert((path.to_string(), method.concat().to_uppercase()), span.start.line());
        }
    }
    lines
}
