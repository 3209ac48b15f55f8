//! Builds a [`Shape`]: everything that `allOf` and references say of one value, taken together.

mod choice;

use std::sync::{Arc, PoisonError};

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};
use serde_json::Value;

use super::{Arena, Bound, Node, Property, Role, SchemaId, Shape, Type, Types};

/// Choices within choices multiply. Past this many, a combination is only its first part.
const MOST_DERIVED: usize = 200_000;

/// A schema that the document does not spell out.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Derived {
    AllOf(Vec<SchemaId>),
    Tag(String),
}

/// The nodes that apply to one value, the outermost first.
struct Parts<'a> {
    arena: &'a Arena,
    ids: FxHashSet<SchemaId>,
    /// With each, whether null passes it: it is nullable, or lies inside a node that is.
    nodes: Vec<(SchemaId, &'a Node, bool)>,
}

pub(super) fn shape(arena: &Arena, id: SchemaId) -> Shape {
    let parts = Parts::of(arena, id);
    let mut shape = parts.scalars();
    parts.add_items(&mut shape);
    parts.add_members(&mut shape);
    parts.add_choice(id, &mut shape);
    parts.fix_tags(&mut shape);
    shape.main_type = shape.main_type.or_else(|| implied_type(&shape));
    shape
}

impl<'a> Parts<'a> {
    fn of(arena: &'a Arena, id: SchemaId) -> Self {
        let mut parts = Self { arena, ids: FxHashSet::default(), nodes: Vec::new() };
        let mut waiting = vec![(id, false)];
        while let Some((id, excused)) = waiting.pop() {
            if parts.ids.insert(id) {
                let node = arena.node(id);
                let excused = excused || node.nullable;
                parts.nodes.push((id, node, excused));
                let all_of = node.children.iter().rev().filter(|child| child.role == Role::AllOf);
                waiting.extend(all_of.map(|child| (child.schema, excused)));
            }
        }
        parts
    }

    fn nodes(&self) -> impl Iterator<Item = &'a Node> {
        self.nodes.iter().map(|(_, node, _)| *node)
    }

    fn rules(&self, keyword: &str) -> impl Iterator<Item = &'a Value> {
        self.nodes().filter_map(move |node| node.rules.get(keyword))
    }

    fn notes(&self, keyword: &str) -> impl Iterator<Item = &'a Value> {
        self.nodes().filter_map(move |node| node.notes.get(keyword))
    }

    fn counts(&self, keyword: &str) -> impl Iterator<Item = u64> {
        self.rules(keyword).filter_map(Value::as_u64)
    }

    fn schemas(&self, role: Role) -> impl Iterator<Item = SchemaId> {
        self.nodes().flat_map(move |node| node.schemas(role))
    }

    /// All that needs no look at a subschema.
    fn scalars(&self) -> Shape {
        let text = |value: &Value| value.as_str().map(str::to_owned);
        let mut shape = Shape {
            name: self.nodes().find_map(|node| node.name.clone()),
            description: self.notes("description").find_map(text),
            impossible: self.nodes().any(|node| node.impossible),
            format: self.rules("format").find_map(text),
            default: self.notes("default").next().cloned(),
            examples: self.notes("examples").flat_map(list).cloned().collect(),
            read_only: self.notes("readOnly").any(|flag| flag == true),
            write_only: self.notes("writeOnly").any(|flag| flag == true),
            minimum: self.bound("minimum", "exclusiveMinimum", 1.0),
            maximum: self.bound("maximum", "exclusiveMaximum", -1.0),
            multiple_of: self.rules("multipleOf").filter_map(Value::as_f64).reduce(common_multiple),
            min_length: self.counts("minLength").max(),
            max_length: self.counts("maxLength").min(),
            patterns: self.rules("pattern").filter_map(text).collect(),
            content_schema: self.together(Role::ContentSchema),
            content_media_type: self.notes("contentMediaType").find_map(text),
            min_items: self.counts("minItems").chain(self.counts("minContains")).max(),
            max_items: self.counts("maxItems").min(),
            unique_items: self.rules("uniqueItems").any(|flag| flag == true),
            min_properties: self.counts("minProperties").max(),
            max_properties: self.counts("maxProperties").min(),
            xml: self.notes("xml").next().cloned(),
            ..Shape::default()
        };
        self.add_types(&mut shape);
        let mut enums = self.rules("enum").map(list);
        if let Some(first) = enums.next() {
            let others: Vec<_> = enums.collect();
            let allowed = |member: &&Value| {
                shape.types.allows(Type::of(member)) && others.iter().all(|e| e.contains(member))
            };
            shape.enumeration = first.iter().filter(allowed).cloned().collect();
            shape.impossible |= shape.enumeration.is_empty();
        }
        shape
    }

    fn add_types(&self, shape: &mut Shape) {
        let typed = || self.nodes.iter().filter(|(_, node, _)| !node.types.is_empty());
        let passes = |kind: &Type| {
            typed().all(|(_, node, excused)| {
                Types::from_iter(node.types.iter().copied()).allows(*kind)
                    || (*excused && *kind == Type::Null)
            })
        };
        let named = || typed().flat_map(|(_, node, _)| node.types.iter().copied());
        if named().next().is_some() {
            shape.types = named().chain([Type::Null]).filter(passes).collect();
            shape.impossible |= shape.types.is_empty();
            let first = named().filter(passes).find(|kind| *kind != Type::Null);
            shape.main_type = first.or(shape.types.iter().next());
        }
    }

    /// The tightest bound; `inward` is the sign of the way in which it gets tighter.
    fn bound(&self, inclusive: &str, exclusive: &str, inward: f64) -> Option<Bound> {
        let bounds = |keyword, exclusive| {
            self.rules(keyword).filter_map(Value::as_number).filter_map(move |number| {
                Some(Bound { value: number.as_f64()?, whole: number.as_i128(), exclusive })
            })
        };
        let all = bounds(inclusive, false).chain(bounds(exclusive, true));
        all.max_by(|a, b| (a.value * inward).total_cmp(&(b.value * inward)))
    }

    fn add_items(&self, shape: &mut Shape) {
        let places = self.nodes().map(|node| node.schemas(Role::PrefixItems).count()).max();
        let at =
            |node: &Node, at| node.schemas(Role::PrefixItems).nth(at).or(node.first(Role::Items));
        shape.prefix_items = (0..places.unwrap_or(0))
            .filter_map(|place| self.all_of(self.nodes().filter_map(|node| at(node, place))))
            .collect();
        shape.items = self.together(Role::Items).or_else(|| self.together(Role::UnevaluatedItems));
        // The item that must be there is an item like the others, too.
        let contained = self.together(Role::Contains);
        shape.contains =
            contained.and_then(|one| self.all_of(shape.items.into_iter().chain([one])));
        shape.needs_checking |=
            self.rules("maxContains").chain(self.rules("minContains")).count() > 0;
    }

    fn add_members(&self, shape: &mut Shape) {
        let mut members = IndexMap::<Arc<str>, (Vec<SchemaId>, bool), FxBuildHasher>::default();
        for child in self.nodes().flat_map(|node| node.in_role(Role::Properties)) {
            let name = child.name.clone().unwrap_or_default();
            members.entry(name).or_default().0.push(child.schema);
        }
        for name in self.rules("required").flat_map(list).filter_map(Value::as_str) {
            members.entry(name.into()).or_default().1 = true;
        }
        shape.additional = self
            .together(Role::AdditionalProperties)
            .or_else(|| self.together(Role::UnevaluatedProperties));
        let undeclared = shape.additional.filter(|id| !self.arena.node(*id).impossible);
        shape.properties = members
            .into_iter()
            .map(|(name, (schemas, required))| {
                let schema = self.all_of(schemas).or(undeclared).unwrap_or(super::Schemas::ANY);
                Property { name, schema, required }
            })
            .collect();
        shape.pattern_properties = self
            .nodes()
            .flat_map(|node| node.in_role(Role::PatternProperties))
            .filter_map(|child| Some((child.name.as_deref()?.to_owned(), child.schema)))
            .collect();
        shape.property_names = self.together(Role::PropertyNames);
        let names = |names| list(names).iter().filter_map(super::word).collect();
        shape.dependent_required = self
            .rules("dependentRequired")
            .filter_map(Value::as_object)
            .flatten()
            .map(|(name, needed)| (name.clone(), names(needed)))
            .collect();
    }

    fn together(&self, role: Role) -> Option<SchemaId> {
        self.all_of(self.schemas(role))
    }

    /// The schema that asks for all of these; `None` if there are none.
    fn all_of(&self, schemas: impl IntoIterator<Item = SchemaId>) -> Option<SchemaId> {
        let mut schemas: Vec<_> = schemas.into_iter().collect();
        schemas.dedup();
        match schemas[..] {
            [] => None,
            [only] => Some(only),
            [first, ..] => self.derive(Derived::AllOf(schemas)).or(Some(first)),
        }
    }

    fn derive(&self, wanted: Derived) -> Option<SchemaId> {
        let mut derived = self.arena.derived.lock().unwrap_or_else(PoisonError::into_inner);
        if derived.len() >= MOST_DERIVED {
            return derived.get(&wanted).copied();
        }
        Some(*derived.entry(wanted).or_insert_with_key(|wanted| {
            self.arena.add(match wanted {
                Derived::AllOf(parts) => Node::all_of(parts.iter().copied()),
                Derived::Tag(tag) => Node {
                    rules: [("enum".to_owned(), vec![tag.as_str()].into())].into_iter().collect(),
                    ..Node::default()
                },
            })
        }))
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The least common multiple, if it is a small one; else the product.
fn common_multiple(a: f64, b: f64) -> f64 {
    let divides = |multiple: &f64| (multiple / b - (multiple / b).round()).abs() < 1e-9;
    (1..1000).map(|times| a * f64::from(times)).find(divides).unwrap_or(a * b)
}

fn implied_type(shape: &Shape) -> Option<Type> {
    let format = shape.format.as_deref();
    let has_members = !shape.properties.is_empty()
        || !shape.pattern_properties.is_empty()
        || shape.additional.or(shape.property_names).is_some()
        || shape.min_properties.is_some();
    let has_items = shape.items.or(shape.contains).is_some()
        || !shape.prefix_items.is_empty()
        || shape.min_items.or(shape.max_items).is_some();
    let is_number = shape.minimum.or(shape.maximum).is_some()
        || shape.multiple_of.is_some()
        || matches!(format, Some("float" | "double"));
    let is_string = shape.min_length.or(shape.max_length).is_some()
        || !shape.patterns.is_empty()
        || format.or(shape.content_media_type.as_deref()).is_some();
    let shown = |values: &[Value]| values.iter().map(Type::of).find(|kind| *kind != Type::Null);
    let implied = [
        (has_members, Type::Object),
        (has_items, Type::Array),
        (matches!(format, Some("int32" | "int64")), Type::Integer),
        (is_number, Type::Number),
        (is_string, Type::String),
    ];
    shown(&shape.enumeration)
        .or_else(|| implied.into_iter().find(|(applies, _)| *applies).map(|(_, kind)| kind))
        .or_else(|| shown(shape.default.as_slice()))
        .or_else(|| shown(&shape.examples))
}
