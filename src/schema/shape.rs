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

impl Type {
    pub const ALL: [Self; 7] = [
        Self::Null,
        Self::Boolean,
        Self::Integer,
        Self::Number,
        Self::String,
        Self::Array,
        Self::Object,
    ];

    /// As JSON Schema spells it.
    pub fn name(self) -> &'static str {
        ["null", "boolean", "integer", "number", "string", "array", "object"][self as usize]
    }

    /// The narrowest type of a value: `1.0` is an integer.
    pub fn of(value: &Value) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Bool(_) => Self::Boolean,
            Value::Number(n) if n.as_f64().is_some_and(|n| n.fract() == 0.0) => Self::Integer,
            Value::Number(_) => Self::Number,
            Value::String(_) => Self::String,
            Value::Array(_) => Self::Array,
            Value::Object(_) => Self::Object,
        }
    }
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

    /// Whether a value of this type is allowed: an integer is a number, and no types means all.
    pub fn allows(self, kind: Type) -> bool {
        self.is_empty() || self.has(kind) || (kind == Type::Integer && self.has(Type::Number))
    }

    pub fn iter(self) -> impl Iterator<Item = Type> {
        Type::ALL.into_iter().filter(move |kind| self.has(*kind))
    }
}

impl FromIterator<Type> for Types {
    fn from_iter<I: IntoIterator<Item = Type>>(kinds: I) -> Self {
        kinds.into_iter().fold(Self::default(), Self::with)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bound {
    pub value: f64,
    /// The same, if it is an integer, with the digits that a double may lose.
    pub whole: Option<i128>,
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
    pub content_schema: Option<SchemaId>,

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

impl Shape {
    pub fn is_said_to_be_base64(&self) -> bool {
        self.description.as_ref().is_some_and(|it| it.contains("base64") || it.contains("Base64"))
    }
}
