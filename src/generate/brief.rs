//! What is asked of the generator, and its refusal.

use fastrand::Rng;
use serde_json::Value;

use crate::document::Location;
use crate::exchange::RequestSize;
use crate::schema::Shape;
use crate::steering::ValueSource;

/// Draws a fuzz value for a place, or leaves the place to be built as usual.
pub type Fuzzer = fn(&Shape, Location, &mut Rng) -> Option<Value>;

/// What kind of test case is wanted.
#[derive(Clone, Copy, Debug)]
pub struct Brief<'a> {
    pub sources: &'a [ValueSource],
    /// Weighted groups become a ranking, as in the first pass.
    pub ranked: bool,
    /// Where values come from instead of `sources`, except in pinned places.
    pub fuzzer: Option<Fuzzer>,
    pub size: RequestSize,
    /// An index into the body's `content`.
    pub media: usize,
}

/// Why a value or a request cannot be built.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Declined(pub String);

impl Brief<'_> {
    /// Every value is made up, and the body has its first media type.
    pub fn invented(size: RequestSize) -> Self {
        let sources = &[ValueSource::Random];
        Self { sources, ranked: false, fuzzer: None, size, media: 0 }
    }
}
