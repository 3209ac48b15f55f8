//! Writes a schema out as JSON Schema 2020-12 that needs no other document.
//!
//! A validator compiles all that its schema reaches, which in a large API is everything. So only
//! the near part is written out. The rest is named by [`DEFERRED`], and compiled when a value
//! gets there.

use serde_json::{Map, Value, json};

use super::{Arena, Arity, Direction, Node, Role, SchemaId, Type};

/// Our own keyword. Its value is the id of the schema that applies.
pub(super) const DEFERRED: &str = "x-deferred";

/// Pieces are written out until the schema has this many nodes, or is this deep.
const NEAR_NODES: usize = 128;
const NEAR_DEPTH: usize = 12;
/// What applies to one and the same value cannot be deferred; past these, it is unusable.
const MOST_NODES: usize = 20_000;
const MOST_DEPTH: usize = 48;

/// With `alone`, every piece is deferred. Gives `None` if the schema is unusable.
pub(super) fn write(arena: &Arena, id: SchemaId, way: Direction, alone: bool) -> Option<Value> {
    Writer { arena, way, alone, written: 0, above: Vec::new() }.schema(id, 0)
}

struct Writer<'a> {
    arena: &'a Arena,
    way: Direction,
    alone: bool,
    written: usize,
    /// The schemas being written, the outermost first.
    above: Vec<SchemaId>,
}

impl Writer<'_> {
    /// `self.above[same_value..]` apply to the same value as this schema.
    fn schema(&mut self, id: SchemaId, same_value: usize) -> Option<Value> {
        let node = self.arena.node(id);
        self.written += 1;
        if node.unusable || self.written > MOST_NODES || self.above.len() > MOST_DEPTH {
            return None;
        }
        if node.impossible {
            return Some(false.into());
        }
        // A subtype includes its base, and the base lists its subtypes.
        if self.above[same_value..].contains(&id) {
            return Some(true.into());
        }
        self.above.push(id);
        let keywords = self.keywords(node, same_value);
        self.above.pop();
        let mut keywords = keywords?;

        let in_place = node.children.iter().any(|child| child.role.is_in_place());
        let mut types: Vec<_> = node.types.iter().map(|kind| kind.name()).collect();
        if node.nullable && !types.is_empty() && !node.types.contains(&Type::Null) {
            types.push("null");
        }
        match types[..] {
            [] => None,
            [only] => keywords.insert("type".to_owned(), only.into()),
            _ => keywords.insert("type".to_owned(), types.into()),
        };
        if node.nullable && (in_place || keywords.contains_key("enum")) {
            let is_null = ("if".to_owned(), json!({"type": "null"}));
            keywords = Map::from_iter([is_null, ("else".to_owned(), keywords.into())]);
        }
        Some(keywords.into())
    }

    fn keywords(&mut self, node: &Node, same_value: usize) -> Option<Map<String, Value>> {
        let mut keywords = node.rules.clone();
        if let Some(Value::Array(required)) = keywords.get_mut("required") {
            required.retain(|name| !self.travels_the_other_way(name, same_value));
        }
        let chosen = [Role::OneOf, Role::AnyOf].map(|role| {
            node.schemas(role).any(|id| self.above[same_value..].contains(&id)).then_some(role)
        });
        for child in node.children.iter().filter(|child| !chosen.contains(&Some(child.role))) {
            // A discriminator tells apart the branches that a reply fits alike.
            let told_apart = node.discriminator.is_some() && self.way == Direction::Reply;
            let role =
                if child.role == Role::OneOf && told_apart { Role::AnyOf } else { child.role };
            let Some((keyword, arity)) = role.keyword() else { continue };
            let schema = match role.is_in_place() {
                true => self.schema(child.schema, same_value)?,
                false => self.piece(child.schema),
            };
            let slot = keywords.entry(keyword).or_insert(Value::Null);
            match (arity, &mut *slot) {
                (Arity::One, _) => *slot = schema,
                (Arity::List, Value::Array(schemas)) => schemas.push(schema),
                (Arity::List, _) => *slot = Value::Array(vec![schema]),
                (Arity::Named, _) => slot[child.name.as_deref()?] = schema,
            }
        }
        // Generators close both a base and its subtype, which no value could satisfy. A server
        // takes the members of both.
        if self.way == Direction::Request
            && keywords.get("additionalProperties") == Some(&json!(false))
        {
            let declared = keywords.entry("properties").or_insert(json!({})).as_object_mut()?;
            for property in self.properties(same_value) {
                declared.entry(&*property.name).or_insert(true.into());
            }
        }
        Some(keywords)
    }

    /// The schema of a member or an item.
    fn piece(&mut self, id: SchemaId) -> Value {
        let node = self.arena.node(id);
        let far =
            self.written > NEAR_NODES || self.above.len() > NEAR_DEPTH || self.above.contains(&id);
        let deferred = !node.impossible && (self.alone || (far && !node.children.is_empty()));
        let written = if deferred { None } else { self.schema(id, self.above.len()) };
        written.unwrap_or_else(|| json!({ DEFERRED: id.0 }))
    }

    fn properties(&self, same_value: usize) -> impl Iterator<Item = &super::Property> {
        self.above[same_value..].iter().flat_map(|id| &self.arena.shape(*id).properties)
    }

    fn travels_the_other_way(&self, name: &Value, same_value: usize) -> bool {
        self.properties(same_value).filter(|property| name == &*property.name).any(|property| {
            let shape = self.arena.shape(property.schema);
            if self.way == Direction::Request { shape.read_only } else { shape.write_only }
        })
    }
}
