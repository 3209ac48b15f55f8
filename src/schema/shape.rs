//! What a schema says, with its references and `allOf` merged.

use std::sync::Arc;

use serde_json::Value;

use super::SchemaId;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Null,
    Boolean,
    Integer,
    Number,
    String,
    Array,
    Object,
}

/// A set of types. Empty means that the schema names none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Types(u8);

impl Types {
    pub fn with(self, kind: Type) -> Self {
        Self(self.0 | 1 << kind as u8)
    }

    pub fn has(self, kind: Type) -> bool {
        self.0 & 1 << kind as u8 != 0
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bound {
    pub value: f64,
    pub exclusive: bool,
}

#[derive(Clone, Debug)]
pub struct Property {
    pub name: Arc<str>,
    pub schema: SchemaId,
    pub required: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Shape {
    /// The component's name, if the schema is one or refers to one.
    pub name: Option<Arc<str>>,
    pub description: Option<String>,
    /// The `false` schema, or parts that contradict each other.
    pub impossible: bool,
    pub types: Types,
    /// The type to build: the first declared one other than null, else what the keywords imply.
    pub main_type: Option<Type>,
    pub format: Option<String>,
    /// `enum`, `const`, or a choice among constants.
    pub enumeration: Vec<Value>,
    pub default: Option<Value>,
    pub examples: Vec<Value>,
    pub read_only: bool,
    pub write_only: bool,

    pub minimum: Option<Bound>,
    pub maximum: Option<Bound>,
    pub multiple_of: Option<f64>,

    pub min_length: Option<u64>,
    pub max_length: Option<u64>,
    pub patterns: Vec<String>,
    pub content_media_type: Option<String>,

    pub prefix_items: Vec<SchemaId>,
    pub items: Option<SchemaId>,
    pub contains: Option<SchemaId>,
    pub min_items: Option<u64>,
    pub max_items: Option<u64>,
    pub unique_items: bool,

    /// A name that is required but not declared is here too.
    pub properties: Vec<Property>,
    /// `None` if the schema is silent; an impossible shape if it forbids more members.
    pub additional: Option<SchemaId>,
    pub pattern_properties: Vec<(String, SchemaId)>,
    pub property_names: Option<SchemaId>,
    pub min_properties: Option<u64>,
    pub max_properties: Option<u64>,
    pub dependent_required: Vec<(String, Vec<String>)>,

    /// The branches of `oneOf`, `anyOf` or `if`, each merged with all of the above and with its
    /// discriminator value fixed. A choice between one schema and null is no choice: it is merged
    /// into this shape, with null among the types.
    pub alternatives: Vec<SchemaId>,
    pub not: Vec<SchemaId>,
    /// A value built from the fields above may still not fit (`not`, `if`, `oneOf`).
    pub needs_checking: bool,
    /// The `xml` object as written.
    pub xml: Option<Value>,
}
