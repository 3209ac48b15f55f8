//! The alternatives that `oneOf`, `anyOf`, `if` and discriminators give a shape.

use serde_json::Value;

use super::{Derived, Parts};
use crate::schema::{Property, Role, SchemaId, Schemas, Shape, Type};

impl Parts<'_> {
    /// Offers the first choice that is still open; its alternatives offer the next. A choice is
    /// made once one of its branches is among the parts.
    pub(super) fn add_choice(&self, id: SchemaId, shape: &mut Shape) {
        shape.not = self.schemas(Role::Not).collect();
        shape.needs_checking |= [Role::Not, Role::If, Role::OneOf, Role::DependentSchemas]
            .into_iter()
            .any(|role| self.schemas(role).next().is_some());
        let open = self
            .nodes()
            .flat_map(|node| [Role::OneOf, Role::AnyOf, Role::Case].map(|role| (node, role)))
            .map(|(node, role)| node.schemas(role).collect::<Vec<_>>())
            .find(|branches| {
                !branches.is_empty() && !branches.iter().any(|b| self.ids.contains(b))
            });
        let Some(branches) = open else { return };
        let alternatives: Vec<_> = branches.iter().filter_map(|b| self.all_of([id, *b])).collect();
        if alternatives.contains(&id) {
            return;
        }
        let mut constants = Vec::new();
        for alternative in &alternatives {
            let merged = Parts::of(self.arena, *alternative).scalars();
            match merged.enumeration {
                _ if merged.impossible => {}
                _ if merged.main_type == Some(Type::Null) => constants.push(Value::Null),
                members if !members.is_empty() => constants.extend(members),
                _ => {
                    shape.alternatives = alternatives;
                    return;
                }
            }
        }
        shape.impossible |= constants.is_empty();
        shape.enumeration = constants;
    }

    /// Gives a discriminator's property the value that selects the branch among the parts.
    pub(super) fn fix_tags(&self, shape: &mut Shape) {
        for discriminator in self.nodes().filter_map(|node| node.discriminator.as_ref()) {
            let tag_of = |id| discriminator.tags.iter().find(|(tagged, _)| *tagged == id);
            let Some((_, tag)) = self.nodes.iter().find_map(|(id, ..)| tag_of(*id)) else {
                continue;
            };
            let name = discriminator.property.clone();
            let is_closed = shape.additional.is_some_and(|id| self.arena.node(id).impossible);
            if !is_closed && shape.properties.iter().all(|property| property.name != name) {
                shape.properties.push(Property {
                    name: name.clone(),
                    schema: Schemas::ANY,
                    required: true,
                });
            }
            let Some(property) = shape.properties.iter_mut().find(|one| one.name == name) else {
                continue;
            };
            property.required = true;
            let constant = self.derive(Derived::Tag(tag.clone()));
            let tagged = self.all_of([property.schema].into_iter().chain(constant));
            // What the property itself allows comes before a name that is only implied.
            if let Some(id) = tagged.filter(|id| !Parts::of(self.arena, *id).scalars().impossible) {
                property.schema = id;
            }
        }
    }
}
