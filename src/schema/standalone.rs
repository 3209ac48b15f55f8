//! Writes a schema out as JSON Schema 2020-12 that needs no other document.
//!
//! A validator compiles all that its schema reaches, which in a large API is everything. So only
//! the near part is written out. The rest is named by [`DEFERRED`], and compiled when a value
//! gets there.

use serde_json::{Map, Value, json};

use super::node::Child;
use super::{Arena, Arity, Direction, Discriminator, Node, Role, SchemaId, Shape, Type};

/// Our own keyword. Its value is the [`Stance::code`] of the schema that applies.
pub(super) const DEFERRED: &str = "x-deferred";

/// Pieces are written out until the schema has this many nodes, or is this deep.
const NEAR_NODES: usize = 128;
const NEAR_DEPTH: usize = 12;
/// What applies to one and the same value cannot be deferred; past these, it is unusable.
const MOST_NODES: usize = 20_000;
const MOST_DEPTH: usize = 48;

/// How a schema is read.
#[derive(Clone, Copy)]
pub(super) struct Stance {
    pub way: Direction,
    /// Under `not` and `if`, where excusing a member would forbid more, and not less.
    pub is_literal: bool,
}

impl Stance {
    pub fn index(self) -> usize {
        2 * usize::from(self.is_literal) + self.way as usize
    }

    pub fn code(self, id: SchemaId) -> u64 {
        2 * u64::from(id.0) + u64::from(self.is_literal)
    }

    pub fn decode(self, code: u64) -> (SchemaId, Self) {
        (SchemaId((code / 2) as u32), Self { is_literal: code % 2 == 1, ..self })
    }
}

impl From<Direction> for Stance {
    fn from(way: Direction) -> Self {
        Self { way, is_literal: false }
    }
}

/// With `alone`, every piece is deferred. Gives `None` if the schema is unusable.
pub(super) fn write(arena: &Arena, id: SchemaId, stance: Stance, alone: bool) -> Option<Value> {
    Writer {
        arena,
        stance,
        alone,
        written: 0,
        excused: 0,
        above: Vec::new(),
        lineage: 0,
        peers: Vec::new(),
    }
    .schema(id, 0)
}

struct Writer<'a> {
    arena: &'a Arena,
    stance: Stance,
    alone: bool,
    written: usize,
    /// How many required members were let off, since they travel the other way.
    excused: usize,
    /// The schemas being written, the outermost first.
    above: Vec<SchemaId>,
    /// From here on, they are bases and subtypes of each other, and not conditions.
    lineage: usize,
    /// What other branches of an `allOf` above say of the same value.
    peers: Vec<SchemaId>,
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
        for (keyword, rule) in &mut keywords {
            match (keyword.as_str(), rule) {
                ("required", names) => self.excuse(names, same_value),
                ("dependentRequired", Value::Object(lists)) => {
                    lists.values_mut().for_each(|names| self.excuse(names, same_value));
                }
                _ => {}
            }
        }
        let mut is_choice_loosened = false;
        let chosen = [Role::OneOf, Role::AnyOf].map(|role| {
            node.schemas(role).any(|id| self.above[same_value..].contains(&id)).then_some(role)
        });
        for child in node.children.iter().filter(|child| !chosen.contains(&Some(child.role))) {
            let Some((keyword, arity)) = child.role.keyword() else { continue };
            let (stance, excused, lineage) = (self.stance, self.excused, self.lineage);
            if !matches!(child.role, Role::AllOf | Role::AnyOf | Role::OneOf | Role::Case) {
                self.lineage = self.above.len();
            }
            self.stance.is_literal |= matches!(child.role, Role::Not | Role::If);
            let schema = match child.role.is_in_place() {
                true => self.schema(child.schema, same_value),
                false => {
                    let peers = self.peers_of(child, same_value);
                    let outer = std::mem::replace(&mut self.peers, peers);
                    let piece = self.piece(child.schema);
                    self.peers = outer;
                    Some(piece)
                }
            };
            (self.stance, self.lineage) = (stance, lineage);
            is_choice_loosened |= child.role == Role::OneOf && self.excused > excused;
            let schema = schema?;
            let slot = keywords.entry(keyword).or_insert(Value::Null);
            match (arity, &mut *slot) {
                (Arity::One, _) => *slot = schema,
                (Arity::List, Value::Array(schemas)) => schemas.push(schema),
                (Arity::List, _) => *slot = Value::Array(vec![schema]),
                (Arity::Named, _) => slot[child.name.as_deref()?] = schema,
            }
        }
        let is_tagged = node.discriminator.is_some() && self.stance.way == Direction::Reply;
        if (is_choice_loosened || is_tagged)
            && let Some(branches) = keywords.shift_remove("oneOf")
        {
            let all = keywords.entry("allOf").or_insert(json!([])).as_array_mut()?;
            all.extend(self.one_branch_unless_tagged(node).filter(|_| !is_choice_loosened));
            match keywords.contains_key("anyOf") {
                true => keywords["allOf"].as_array_mut()?.push(json!({ "anyOf": branches })),
                false => _ = keywords.insert("anyOf".to_owned(), branches),
            }
            keywords.retain(|keyword, rule| keyword != "allOf" || *rule != json!([]));
        }
        // Generators close both a base and its subtype, which no value could satisfy. A server
        // takes the members of both.
        if keywords.get("additionalProperties") == Some(&json!(false)) {
            let declared = keywords.entry("properties").or_insert(json!({})).as_object_mut()?;
            for property in self.properties(same_value.max(self.lineage)) {
                declared.entry(&*property.name).or_insert(true.into());
            }
        }
        Some(keywords)
    }

    /// A discriminator tells apart the branches that a reply fits alike, but only by a known tag.
    fn one_branch_unless_tagged(&self, node: &Node) -> Option<Value> {
        let Discriminator { property, tags } = node.discriminator.as_deref()?;
        let mut branches = node.schemas(Role::OneOf);
        branches.all(|branch| tags.iter().any(|(tagged, _)| *tagged == branch)).then_some(())?;
        let tags: Vec<&str> = tags.iter().map(|(_, tag)| tag.as_str()).collect();
        let unknown = json!({"type": "string", "not": {"enum": tags}});
        let branches: Vec<_> = node.schemas(Role::OneOf).map(|id| self.deferred(id)).collect();
        Some(json!({
            "if": {"required": [property], "properties": {&**property: unknown}},
            "then": {"oneOf": branches},
        }))
    }

    fn peers_of(&self, child: &Child, same_value: usize) -> Vec<SchemaId> {
        let is_merged = |id: &&SchemaId| self.arena.node(**id).first(Role::AllOf).is_some();
        let merged = self.above[same_value..].iter().filter(is_merged).chain(&self.peers);
        let of_child = |shape: &Shape| match child.role {
            Role::Items => shape.items,
            Role::Properties => Some(
                shape.properties.iter().find(|it| Some(&it.name) == child.name.as_ref())?.schema,
            ),
            _ => None,
        };
        let all = merged.filter_map(|id| of_child(self.arena.shape(*id)));
        all.filter(|id| *id != child.schema).collect()
    }

    fn deferred(&self, id: SchemaId) -> Value {
        json!({ DEFERRED: self.stance.code(id) })
    }

    /// The schema of a member or an item.
    fn piece(&mut self, id: SchemaId) -> Value {
        let node = self.arena.node(id);
        let far =
            self.written > NEAR_NODES || self.above.len() > NEAR_DEPTH || self.above.contains(&id);
        let deferred = !node.impossible && (self.alone || (far && !node.children.is_empty()));
        let written = if deferred { None } else { self.schema(id, self.above.len()) };
        written.unwrap_or_else(|| self.deferred(id))
    }

    fn properties(&self, same_value: usize) -> impl Iterator<Item = &super::Property> {
        self.above[same_value..].iter().flat_map(|id| &self.arena.shape(*id).properties)
    }

    fn excuse(&mut self, names: &mut Value, same_value: usize) {
        if let Some(names) = names.as_array_mut().filter(|_| !self.stance.is_literal) {
            self.excused +=
                names.extract_if(.., |name| self.travels_the_other_way(name, same_value)).count();
        }
    }

    /// A branch below may be what says so.
    fn travels_the_other_way(&self, name: &Value, same_value: usize) -> bool {
        let branches =
            self.above.last().into_iter().flat_map(|id| &self.arena.shape(*id).alternatives);
        let below = branches.chain(&self.peers).flat_map(|id| &self.arena.shape(*id).properties);
        let mut namesakes = self.properties(same_value).chain(below).filter(|it| name == &*it.name);
        namesakes.any(|property| {
            let shape = self.arena.shape(property.schema);
            if self.stance.way == Direction::Request { shape.read_only } else { shape.write_only }
        })
    }
}
