//! The components that a schema is made of.

use rustc_hash::FxHashSet;

use super::{Role, SchemaId, Schemas};

impl Schemas {
    /// The components that a value of this schema is: its own, and those of its `allOf`.
    pub fn names_of(&self, id: SchemaId) -> impl Iterator<Item = &str> {
        self.names(vec![id], |role| role == Role::AllOf)
    }

    /// The components that a value of one of these schemas may be, or hold.
    pub fn names_within(
        &self,
        ids: impl IntoIterator<Item = SchemaId>,
    ) -> impl Iterator<Item = &str> {
        self.names(ids.into_iter().collect(), |role| !matches!(role, Role::Not | Role::If))
    }

    fn names(
        &self,
        mut waiting: Vec<SchemaId>,
        follows: fn(Role) -> bool,
    ) -> impl Iterator<Item = &str> {
        let mut seen: FxHashSet<_> = waiting.iter().copied().collect();
        let nodes = std::iter::from_fn(move || {
            let node = self.0.node(waiting.pop()?);
            let children = node.children.iter().filter(|child| follows(child.role));
            waiting.extend(children.map(|child| child.schema).filter(|id| seen.insert(*id)));
            Some(node)
        });
        nodes.filter_map(|node| node.name.as_deref())
    }
}
