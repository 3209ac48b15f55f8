//! One schema as the document wrote it, in one dialect, with ids in place of its subschemas.

use std::sync::Arc;

use serde_json::{Map, Value};

use super::{SchemaId, Type, Types};

#[derive(Debug, Default)]
pub(crate) struct Node {
    pub name: Option<Arc<str>>,
    /// Where the document has it; empty for a schema inside another.
    pub location: String,
    /// In the order of declaration.
    pub types: Vec<Type>,
    /// Null is allowed, whatever the rest says.
    pub nullable: bool,
    pub impossible: bool,
    /// A part of it could not be read, so it cannot judge.
    pub unusable: bool,
    /// The keywords of JSON Schema 2020-12 that assert something and hold no schema.
    pub rules: Map<String, Value>,
    /// The keywords that only describe.
    pub notes: Map<String, Value>,
    pub children: Vec<Child>,
    pub discriminator: Option<Box<Discriminator>>,
}

#[derive(Debug)]
pub(crate) struct Child {
    pub role: Role,
    /// The property or pattern, where the role has names.
    pub name: Option<Arc<str>>,
    pub schema: SchemaId,
}

#[derive(Debug)]
pub(crate) struct Discriminator {
    pub property: Arc<str>,
    /// The property's value for each schema that it can select.
    pub tags: Vec<(SchemaId, String)>,
}

/// What a subschema is to its parent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    AllOf,
    AnyOf,
    OneOf,
    Not,
    If,
    Then,
    Else,
    DependentSchemas,
    Properties,
    PatternProperties,
    AdditionalProperties,
    UnevaluatedProperties,
    PropertyNames,
    PrefixItems,
    Items,
    UnevaluatedItems,
    Contains,
    /// What the JSON in a string is like. It asserts nothing.
    ContentSchema,
    /// A way to build a value that validation knows nothing of: a subtype, or an outcome of `if`.
    Case,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Arity {
    One,
    List,
    Named,
}

impl Role {
    const KEYWORDS: [(Self, &str, Arity); 18] = [
        (Self::AllOf, "allOf", Arity::List),
        (Self::AnyOf, "anyOf", Arity::List),
        (Self::OneOf, "oneOf", Arity::List),
        (Self::Not, "not", Arity::One),
        (Self::If, "if", Arity::One),
        (Self::Then, "then", Arity::One),
        (Self::Else, "else", Arity::One),
        (Self::DependentSchemas, "dependentSchemas", Arity::Named),
        (Self::Properties, "properties", Arity::Named),
        (Self::PatternProperties, "patternProperties", Arity::Named),
        (Self::AdditionalProperties, "additionalProperties", Arity::One),
        (Self::UnevaluatedProperties, "unevaluatedProperties", Arity::One),
        (Self::PropertyNames, "propertyNames", Arity::One),
        (Self::PrefixItems, "prefixItems", Arity::List),
        (Self::Items, "items", Arity::One),
        (Self::UnevaluatedItems, "unevaluatedItems", Arity::One),
        (Self::Contains, "contains", Arity::One),
        (Self::ContentSchema, "contentSchema", Arity::One),
    ];

    pub fn of(keyword: &str) -> Option<(Self, Arity)> {
        Self::KEYWORDS.iter().find(|row| row.1 == keyword).map(|row| (row.0, row.2))
    }

    pub fn keyword(self) -> Option<(&'static str, Arity)> {
        Self::KEYWORDS.iter().find(|row| row.0 == self).map(|row| (row.1, row.2))
    }

    /// Whether the subschema is about the same value as its parent, and not a piece of it.
    pub fn is_in_place(self) -> bool {
        use Role::*;
        matches!(self, AllOf | AnyOf | OneOf | Not | If | Then | Else | DependentSchemas)
    }
}

impl Node {
    pub fn all_of(parts: impl IntoIterator<Item = SchemaId>) -> Self {
        let mut node = Self::default();
        parts.into_iter().for_each(|part| node.adopt(Role::AllOf, None, part));
        node
    }

    pub fn adopt(&mut self, role: Role, name: Option<&str>, schema: SchemaId) {
        self.children.push(Child { role, name: name.map(Arc::from), schema });
    }

    pub fn in_role(&self, role: Role) -> impl Iterator<Item = &Child> {
        self.children.iter().filter(move |child| child.role == role)
    }

    pub fn schemas(&self, role: Role) -> impl Iterator<Item = SchemaId> {
        self.in_role(role).map(|child| child.schema)
    }

    pub fn first(&self, role: Role) -> Option<SchemaId> {
        self.schemas(role).next()
    }

    pub fn require(&mut self, name: &str) {
        let required = self.rules.entry("required").or_insert(Value::Array(Vec::new()));
        if let Value::Array(names) = required
            && !names.iter().any(|known| known == name)
        {
            names.push(name.into());
        }
    }
}

/// Generators write `type: object` beside an `allOf` of an array, or `type: string` beside a
/// choice of objects. The subschemas say what is meant.
pub(super) fn drop_contradicted_types(nodes: &mut [Node]) {
    for at in 0..nodes.len() {
        let node = &nodes[at];
        let own = Types::from_iter(node.types.iter().copied());
        let contradicts = |id: SchemaId| {
            let types = &nodes[id.0 as usize].types;
            let agrees = |kind: &Type| {
                own.allows(*kind) || (*kind == Type::Number && own.has(Type::Integer))
            };
            !types.is_empty() && !types.iter().any(agrees)
        };
        let in_vain = |role| node.first(role).is_some() && node.schemas(role).all(contradicts);
        if [Role::AllOf, Role::AnyOf, Role::OneOf].into_iter().any(in_vain) {
            nodes[at].types.clear();
        }
    }
}
