//! What is asked of the generator, and its refusal.

use fastrand::Rng;
use serde_json::Value;

use crate::document::Location;
use crate::schema::Shape;
use crate::steering::Source;

/// Draws a fuzz value for a place, or leaves the place to be built as usual.
pub type Fuzzer = fn(&Shape, Location, &mut Rng) -> Option<Value>;

/// How much of what is optional a request carries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fullness {
    /// What is required, and a body if one is described. No null, and nothing empty that is
    /// required: one item in an array, a short word in a string, a small positive number.
    Least,
    /// As `Least`, with every optional property of the body's first levels.
    WholeBody,
    /// By the chances in the `generation` settings.
    Usual,
    /// As `WholeBody`, with every optional parameter.
    Most,
}

/// What kind of test case is wanted.
#[derive(Clone, Copy, Debug)]
pub struct Brief<'a> {
    pub sources: &'a [Source],
    /// Weighted groups become a ranking, as in the opening lap.
    pub ranked: bool,
    /// Where values come from instead of `sources`, except in pinned places.
    pub fuzzer: Option<Fuzzer>,
    pub fullness: Fullness,
    /// An index into the body's `content`.
    pub media: usize,
}

/// Why a value or a request cannot be built.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Declined(pub String);

impl Brief<'_> {
    /// Every value is made up, and the body has its first media type.
    pub fn invented(fullness: Fullness) -> Self {
        let sources = &[Source::Random];
        Self { sources, ranked: false, fuzzer: None, fullness, media: 0 }
    }
}
