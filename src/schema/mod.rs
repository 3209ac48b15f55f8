//! One view of JSON Schema, for generating and for validating.

mod shape;

use serde_json::Value;

pub use shape::{Bound, Property, Shape, Type, Types};

/// Names one schema of a document.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SchemaId(pub(crate) u32);

/// Which way a value travels: a request need not hold `readOnly` members, nor a reply `writeOnly` ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Request,
    Reply,
}

/// The schema cannot be used to judge: a dangling reference, a bad pattern.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unusable;

/// One place where a value disagrees with its schema.
#[derive(Clone, Debug)]
pub struct Violation {
    /// A JSON Pointer into the value.
    pub at: String,
    pub schema_path: String,
    pub keyword: String,
    pub message: String,
}

/// Every schema of a document, compiled on first use. `Send + Sync`.
#[derive(Debug, Default)]
pub struct Schemas {}

impl Schemas {
    /// The schema that allows anything.
    pub const ANY: SchemaId = SchemaId(0);

    pub fn shape(&self, _id: SchemaId) -> &Shape {
        todo!()
    }

    /// Formats are asserted for requests, and never for replies.
    pub fn fits(&self, _id: SchemaId, _value: &Value, _way: Direction) -> Result<bool, Unusable> {
        todo!()
    }

    pub fn violations(
        &self,
        _id: SchemaId,
        _value: &Value,
        _way: Direction,
        _most: usize,
    ) -> Result<Vec<Violation>, Unusable> {
        todo!()
    }
}
