//! Where in a request a value goes.

use std::fmt;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::document::{Location, pointer_key};

/// A member's name, or the items of an array (written as null).
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Segment {
    Member(Arc<str>),
    Items,
}

/// A parameter, the body, or a piece of either. A parameter's name is the first segment.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Place {
    #[serde(rename = "in")]
    pub location: Location,
    #[serde(rename = "path")]
    pub segments: Arc<[Segment]>,
}

impl Place {
    pub fn parameter(location: Location, name: &Arc<str>) -> Self {
        Self { location, segments: [Segment::Member(name.clone())].into() }
    }

    pub fn body() -> Self {
        Self { location: Location::Body, segments: [].into() }
    }

    /// By a JSON Pointer, in which any index stands for the items.
    pub fn in_body(pointer: &str) -> Self {
        pointer.split('/').skip(1).fold(Self::body(), |place, step| match step.parse::<usize>() {
            Ok(_) => place.items(),
            Err(_) => place.member(&pointer_key(step).into()),
        })
    }

    pub fn member(&self, name: &Arc<str>) -> Self {
        self.join(Segment::Member(name.clone()))
    }

    pub fn items(&self) -> Self {
        self.join(Segment::Items)
    }

    fn join(&self, segment: Segment) -> Self {
        let segments = self.segments.iter().cloned().chain([segment]).collect();
        Self { location: self.location, segments }
    }

    /// The place that holds this one. The body and a parameter have none.
    pub fn parent(&self) -> Option<Self> {
        let (_, above) = self.segments.split_last()?;
        (self.location == Location::Body || !above.is_empty())
            .then(|| Self { location: self.location, segments: above.into() })
    }

    /// The names on the way down.
    pub fn names(&self) -> impl DoubleEndedIterator<Item = &Arc<str>> {
        self.segments.iter().filter_map(|segment| match segment {
            Segment::Member(name) => Some(name),
            Segment::Items => None,
        })
    }

    /// The innermost name: `tags` for `body.tags[]`.
    pub fn name(&self) -> &str {
        self.names().next_back().map_or("", |name| name)
    }

    /// Whether `other` is this place or a piece of it.
    pub fn holds(&self, other: &Self) -> bool {
        self.location == other.location && other.segments.starts_with(&self.segments)
    }
}

/// The notation of dictionaries: `limit`, `filter.city`, `body.tags[].label`.
impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mut dot = "";
        if self.location == Location::Body {
            out.write_str("body")?;
            dot = ".";
        }
        for segment in self.segments.iter() {
            match segment {
                Segment::Member(name) => write!(out, "{dot}{name}")?,
                Segment::Items => out.write_str("[]")?,
            }
            dot = ".";
        }
        Ok(())
    }
}
