//! One view of JSON Schema, for generating and for validating.

mod compare;
mod dialect;
mod lenient;
mod merge;
mod names;
mod node;
mod pattern;
mod rule;
mod shape;
mod standalone;
#[cfg(test)]
mod tests;
mod validate;

use std::fmt;
use std::sync::{Arc, Mutex, OnceLock};

pub use compare::SchemaComparison;
pub(crate) use dialect::{switch, word};
use jsonschema::PatternCache;
pub use lenient::BEYOND_DOUBLE;
pub(crate) use node::{Arity, Discriminator, Node, Role};
pub use pattern::repair as repair_pattern;
pub use rule::{SchemaRule, Side};
use rustc_hash::FxHashMap;
use serde_json::Value;
pub use shape::{Bound, Property, Shape, Type, Types};

/// Names one schema of a document.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SchemaId(pub(crate) u32);

/// Which way a value travels: a request need not hold `readOnly` members, nor a reply `writeOnly` ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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
    /// Reasonable readers of the schema would let it pass: it is of a format that tools do not
    /// agree on, or the value fits two branches of a `oneOf`.
    pub disputed: bool,
    /// With the pointer from `at` to the value that it is about.
    pub rule: Option<(String, SchemaRule)>,
}

/// Every schema of a document, compiled on first use. `Send + Sync`.
pub struct Schemas(Arc<Arena>);

/// It only grows, so what it hands out stays in place.
#[derive(Default)]
struct Arena {
    entries: boxcar::Vec<SchemaEntry>,
    derived: Mutex<FxHashMap<merge::Derived, SchemaId>>,
    patterns: PatternCache,
    /// By a hash of their schemas' text.
    compiled: Mutex<FxHashMap<(Direction, u64), Arc<validate::Validator>>>,
}

struct SchemaEntry {
    node: Node,
    shape: OnceLock<Box<Shape>>,
    /// One for each stance; `None` if it does not compile.
    validators: [OnceLock<Option<Arc<validate::Validator>>>; 4],
}

impl Schemas {
    /// The schema that allows anything.
    pub const ANY: SchemaId = SchemaId(0);

    /// An id is an index into `nodes`, whose first allows anything.
    pub(crate) fn new(mut nodes: Vec<Node>) -> Self {
        node::drop_contradicted_types(&mut nodes);
        let arena = Arena::default();
        for node in nodes {
            arena.add(node);
        }
        Self(Arc::new(arena))
    }

    pub fn shape(&self, id: SchemaId) -> &Shape {
        self.0.shape(id)
    }

    /// Formats are asserted for requests, and never for replies. An unusable part of the schema
    /// matters only if the value reaches it.
    pub fn fits(&self, id: SchemaId, value: &Value, way: Direction) -> Result<bool, Unusable> {
        self.text_fits(id, &validate::text_of(value), way)
    }

    /// The same for JSON text, of which no tree is built.
    pub fn text_fits(&self, id: SchemaId, text: &[u8], way: Direction) -> Result<bool, Unusable> {
        validate::guarded(text, |value| validate::fits(&self.0, id, value, way.into()))
    }

    /// The first `most` places where the value does not fit.
    pub fn violations(
        &self,
        id: SchemaId,
        value: &Value,
        way: Direction,
        most: usize,
    ) -> Result<Vec<Violation>, Unusable> {
        let text = validate::text_of(value);
        validate::guarded(&text, |value| validate::violations(&self.0, id, value, way.into(), most))
    }
}

impl Default for Schemas {
    fn default() -> Self {
        Self::new(vec![Node::default()])
    }
}

impl fmt::Debug for Schemas {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} schemas", self.0.entries.count())
    }
}

impl Arena {
    fn add(&self, node: Node) -> SchemaId {
        let entry = SchemaEntry { node, shape: OnceLock::new(), validators: Default::default() };
        SchemaId(self.entries.push(entry) as u32)
    }

    fn entry(&self, id: SchemaId) -> &SchemaEntry {
        &self.entries[id.0 as usize]
    }

    fn node(&self, id: SchemaId) -> &Node {
        &self.entry(id).node
    }

    fn shape(&self, id: SchemaId) -> &Shape {
        self.entry(id).shape.get_or_init(|| Box::new(merge::shape(self, id)))
    }
}
