//! Whether a schema of one document allows the same values as a schema of another.

use rustc_hash::FxHashSet;
use serde_json::Value;

use super::{Node, SchemaId, Schemas, Types};

/// The keywords that only describe, and yet change what is sent or accepted.
const BINDING_NOTES: [&str; 5] = ["default", "readOnly", "writeOnly", "contentMediaType", "xml"];

/// Goes by structure, through every reference. Names and prose do not count.
pub struct SchemaComparison<'s> {
    old: &'s Schemas,
    new: &'s Schemas,
    same: FxHashSet<(SchemaId, SchemaId)>,
}

impl<'s> SchemaComparison<'s> {
    pub fn new(old: &'s Schemas, new: &'s Schemas) -> Self {
        Self { old, new, same: FxHashSet::default() }
    }

    pub fn is_same(&mut self, old: SchemaId, new: SchemaId) -> bool {
        let (mut met, mut to_compare) = (FxHashSet::default(), vec![(old, new)]);
        while let Some(pair) = to_compare.pop() {
            if self.same.contains(&pair) || !met.insert(pair) {
                continue;
            }
            let (old, new) = (self.old.0.node(pair.0), self.new.0.node(pair.1));
            let (were, are) = (children(old), children(new));
            if !says_the_same(old, new) || were.iter().map(|it| it.0).ne(are.iter().map(|it| it.0))
            {
                return false;
            }
            to_compare.extend(were.iter().zip(&are).map(|(was, is)| (was.1, is.1)));
        }
        self.same.extend(met);
        true
    }
}

type Label<'n> = (u8, Option<&'n str>);

/// In an order that reordering properties does not change.
fn children(node: &Node) -> Vec<(Label<'_>, SchemaId)> {
    let all = node.children.iter().map(|it| ((it.role as u8, it.name.as_deref()), it.schema));
    let mut all: Vec<_> = all.collect();
    all.sort_by_key(|(label, _)| *label);
    all
}

fn says_the_same(old: &Node, new: &Node) -> bool {
    let basics = |node: &Node| {
        let types = Types::from_iter(node.types.iter().copied());
        (types, node.nullable, node.impossible, node.unusable)
    };
    let tags = |node: &Node| {
        let it = node.discriminator.as_ref()?;
        let mut tags: Vec<_> = it.tags.iter().map(|(_, tag)| tag.clone()).collect();
        tags.sort();
        Some((it.property.clone(), tags))
    };
    let is_kept = |(keyword, rule): (&String, &Value)| match (rule, new.rules.get(keyword)) {
        (Value::Array(were), Some(Value::Array(are))) if keyword != "const" => {
            were.len() == are.len() && (were == are || were.iter().all(|it| are.contains(it)))
        }
        (rule, now) => Some(rule) == now,
    };
    basics(old) == basics(new)
        && tags(old) == tags(new)
        && old.rules.len() == new.rules.len()
        && old.rules.iter().all(is_kept)
        && BINDING_NOTES.iter().all(|note| old.notes.get(*note) == new.notes.get(*note))
}
