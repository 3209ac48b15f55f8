//! Making test cases.

pub mod mutation;

use std::sync::Arc;

use fastrand::Rng;
use serde_json::Value;

use crate::document::{Api, OpId};
use crate::exchange::{Binding, TestCase};
use crate::schema::SchemaId;
use crate::settings::Settings;
use crate::steering::{Source, Steering};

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
    /// Values come from the awkward list, except in places with a firm binding.
    pub awkward: bool,
    pub fullness: Fullness,
    pub bindings: &'a [Binding],
    /// An index into the body's `content`.
    pub media: usize,
}

/// Why a value or a request cannot be built.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Declined(pub String);

/// Builds the test cases of one operation.
pub struct Generator {}

impl Generator {
    pub fn new(
        _api: Arc<Api>,
        _op: OpId,
        _settings: Arc<Settings>,
        _steering: Arc<Steering>,
    ) -> Self {
        todo!()
    }

    pub fn build(&mut self, _brief: &Brief, _rng: &mut Rng) -> Result<TestCase, Declined> {
        todo!()
    }

    /// Invents one value for a field called `name`; enums are kept to, examples are not used.
    pub fn value(
        &mut self,
        _schema: SchemaId,
        _name: &str,
        _fullness: Fullness,
        _rng: &mut Rng,
    ) -> Result<Value, Declined> {
        todo!()
    }
}

/// A string in a format (`email`, `date-time`, `uuid`, `url`, `color`, ...), if it is one we know.
pub fn formatted(_format: &str, _rng: &mut Rng) -> Option<String> {
    todo!()
}

/// A string that matches a regular expression, if one can be built.
pub fn matching(_pattern: &str, _rng: &mut Rng) -> Option<String> {
    todo!()
}

/// Ten lower-case letters, which nothing is likely to be called yet.
pub fn fresh_word(_rng: &mut Rng) -> String {
    todo!()
}
