//! Gives each schema that an operation can reach an id, following references and never copying.

use std::ptr;

use rustc_hash::FxHashMap;
use serde_json::{Map, Value, json};

use super::identifiers::DynamicScope;
use super::part::Part;
use super::reader::{Reader, Version};
use crate::schema::{Arity, Discriminator, Node, Role, SchemaId, Schemas, Type, switch};

/// Before 3.1, what stands beside a `$ref` does not count. These only describe or allow more, so
/// they are kept all the same.
const KEPT_BESIDE_A_REFERENCE: [&str; 7] =
    ["description", "nullable", "x-nullable", "readOnly", "writeOnly", "default", "example"];

/// A schema is read once for each dynamic scope, and scopes multiply.
const MOST_WITH_DYNAMIC_SCOPES: usize = 200_000;

impl<'a> Reader<'a, '_> {
    /// Reads a schema and all that it refers to.
    pub fn schema(&mut self, part: &Part<'a>) -> SchemaId {
        let id = self.reserve(part);
        let operation = self.operation.clone();
        while let Some((id, part, scope)) = self.unread.pop() {
            self.scope = scope;
            // An issue in a shared schema is no single operation's.
            self.operation = operation.clone().filter(|_| part.pointer.starts_with("/paths/"));
            let node = self.node(&part, id);
            let name = name_of(&part).map(Into::into);
            self.nodes[id.0 as usize] = Node { name, location: part.address(), ..node };
        }
        (self.operation, self.scope) = (operation, DynamicScope::default());
        id
    }

    pub fn add(&mut self, node: Node) -> SchemaId {
        self.nodes.push(node);
        SchemaId(self.nodes.len() as u32 - 1)
    }

    /// The id of a schema that will be read later.
    fn reserve(&mut self, part: &Part<'a>) -> SchemaId {
        let target = self.bare_target(part);
        let part = target.as_ref().unwrap_or(part);
        let mut scope = self.scope.clone();
        scope.enter(part);
        let key = (ptr::from_ref(part.value), scope.key());
        if let Some(id) = self.ids.get(&key) {
            return *id;
        } else if !key.1.is_empty() && self.nodes.len() > MOST_WITH_DYNAMIC_SCOPES {
            return self.add(Node { unusable: true, ..Node::default() });
        }
        let id = self.add(Node::default());
        self.ids.insert(key, id);
        self.unread.push((id, part.clone(), scope));
        id
    }

    /// The target of a schema that is a reference and nothing else.
    fn bare_target(&self, part: &Part<'a>) -> Option<Part<'a>> {
        let reference =
            part.reference().filter(|_| part.value.as_object().map(Map::len) == Some(1))?;
        part.follow(reference, self.files).ok()
    }

    /// `within` is the outermost schema around it, which `$recursiveRef` means.
    fn subschema(&mut self, part: &Part<'a>, within: SchemaId) -> SchemaId {
        match self.bare_target(part) {
            Some(target) => self.reserve(&target),
            None => {
                let outer = self.scope.clone();
                self.scope.enter(part);
                let node = self.node(part, within);
                self.scope = outer;
                self.add(node)
            }
        }
    }

    fn node(&mut self, part: &Part<'a>, within: SchemaId) -> Node {
        let written = match part.value {
            Value::Object(written) => written,
            Value::Bool(allowed) => return Node { impossible: !allowed, ..Node::default() },
            Value::Null => return Node::default(),
            other => {
                self.degrade(part, "this is not a schema, so any value is taken to fit");
                // `name: string` is a common slip, and says what to send.
                let guess = Map::from_iter([("type".to_owned(), other.clone())]);
                return Node { unusable: true, ..Node::from_keywords(&guess).0 };
            }
        };
        let dynamic = written.get("$dynamicRef").and_then(Value::as_str);
        let only_reference = part.reference().or(dynamic).is_some() && self.version < Version::V3_1;
        let (mut node, complaints) = if only_reference {
            let mut kept = written.clone();
            kept.retain(|keyword, _| KEPT_BESIDE_A_REFERENCE.contains(&keyword.as_str()));
            Node::from_keywords(&kept)
        } else {
            Node::from_keywords(written)
        };
        complaints.into_iter().for_each(|complaint| self.degrade(part, complaint));
        let fixed = part.reference().map(|reference| part.follow(reference, self.files));
        for target in fixed.into_iter().chain(dynamic.map(|it| self.dynamic_target(part, it))) {
            match target {
                Ok(target) => node.adopt(Role::AllOf, None, self.reserve(&target)),
                Err(why) => {
                    self.degrade(
                        part,
                        format!("{why}; any value is sent here, and none is checked"),
                    );
                    node.unusable = true;
                }
            }
        }
        if written.contains_key("$recursiveRef") {
            node.adopt(Role::AllOf, None, within);
        }
        // Its keywords may mean something else, or nothing.
        node.unusable |= part.text("$schema").is_some_and(|dialect| {
            !["json-schema.org", "openapis.org", "swagger.io"].iter().any(|it| dialect.contains(it))
        });
        if !only_reference {
            for (keyword, value) in written.iter().filter(|(_, value)| !value.is_null()) {
                if let Some((role, arity)) = role_of(keyword, written) {
                    self.adopt(&mut node, role, arity, &part.child(keyword, value), within);
                }
            }
            self.move_enum_to_items(&mut node, written);
            self.add_outcomes(&mut node);
            self.add_discriminator(&mut node, part);
        }
        node
    }

    /// Only a reference that lands on a dynamic anchor goes on to the outermost one of its name.
    fn dynamic_target(&self, part: &Part<'a>, reference: &str) -> Result<Part<'a>, String> {
        let (target, name) = (part.follow(reference, self.files), reference.rsplit('#').next());
        let is_fixed = target.as_ref().is_ok_and(|it| it.text("$dynamicAnchor").as_deref() != name);
        name.filter(|_| !is_fixed)
            .and_then(|name| self.scope.meaning(name))
            .cloned()
            .map_or(target, Ok)
    }

    fn adopt(
        &mut self,
        node: &mut Node,
        role: Role,
        arity: Arity,
        part: &Part<'a>,
        within: SchemaId,
    ) {
        match (arity, part.value) {
            (Arity::One, _) => node.adopt(role, None, self.subschema(part, within)),
            (Arity::List, Value::Array(_)) => {
                let mut branches = part.items();
                let mut role = role;
                let is_null = |branch: &Part| matches!(branch.value.get("type"), Some(kind) if kind == "null" || kind.is_null());
                let others = branches.iter().filter(|branch| !is_null(branch)).count();
                if matches!(role, Role::OneOf | Role::AnyOf) && others == 1 {
                    node.nullable |= branches.len() > 1;
                    branches.retain(|branch| !is_null(branch));
                    role = Role::AllOf;
                }
                for branch in branches {
                    node.adopt(role, None, self.subschema(&branch, within));
                }
            }
            (Arity::Named, Value::Object(_)) => {
                for (name, member) in part.members() {
                    let name = match role {
                        Role::DependentSchemas if member.value.is_array() => continue,
                        Role::PatternProperties => Node::name_pattern(name),
                        _ => Some(name.to_owned()),
                    };
                    let Some(name) = name else {
                        self.degrade(&member, "this pattern cannot be used, and is ignored");
                        node.unusable = true;
                        continue;
                    };
                    // Draft 3 wrote `required: true` in the property.
                    if role == Role::Properties
                        && member.value.get("required").and_then(switch) == Some(true)
                    {
                        node.require(&name);
                    }
                    node.adopt(role, Some(&name), self.subschema(&member, within));
                }
            }
            _ => self.degrade(part, format!("{} has the wrong form, and is ignored", part.key())),
        }
    }

    /// An array with an enum of scalars means that its items are among them.
    fn move_enum_to_items(&mut self, node: &mut Node, written: &Map<String, Value>) {
        if node.types.is_empty()
            && written.get("type") == Some(&json!("array"))
            && let Some(members) = node.rules.shift_remove_entry("enum")
        {
            let declared = Node::all_of(node.first(Role::Items));
            let items = self.add(Node { rules: Map::from_iter([members]), ..declared });
            node.children.retain(|child| child.role != Role::Items);
            node.adopt(Role::Items, None, items);
            node.types = vec![Type::Array];
        }
    }

    /// A value is built either to meet `if` and `then`, or to meet `else` and not `if`.
    fn add_outcomes(&mut self, node: &mut Node) {
        let Some(condition) = node.first(Role::If) else { return };
        let met = Node::all_of([condition, node.first(Role::Then).unwrap_or(Schemas::ANY)]);
        let mut unmet = Node::all_of(node.first(Role::Else));
        unmet.adopt(Role::Not, None, condition);
        for outcome in [met, unmet] {
            node.adopt(Role::Case, None, self.add(outcome));
        }
    }

    fn add_discriminator(&mut self, node: &mut Node, part: &Part<'a>) {
        let Some(written) = part.get("discriminator") else { return };
        let Some(property) = written.text("propertyName").or(part.text("discriminator")) else {
            return;
        };
        let mut targets = Vec::new();
        for (tag, target) in written.members_of("mapping") {
            match target.value.as_str().map(|reference| target.follow(reference, self.files)) {
                Some(Ok(target)) => targets.push((target, tag.to_owned())),
                Some(Err(why)) => self.degrade(&target, format!("{why}; \"{tag}\" is never sent")),
                None => {}
            }
        }
        let branches = [part.items_of("oneOf"), part.items_of("anyOf")].concat();
        let implied = match branches.is_empty() {
            true if targets.is_empty() => self.subtypes_of(part),
            _ => branches.iter().filter_map(|branch| self.bare_target(branch)).collect(),
        };
        for target in implied {
            let renamed = ["x-discriminator-value", "x-ms-discriminator-value"];
            let tag = renamed.iter().find_map(|key| target.text(key)).or(name_of(&target));
            targets.extend(tag.map(|tag| (target, tag)));
        }
        let tags: Vec<_> = targets.into_iter().map(|(to, tag)| (self.reserve(&to), tag)).collect();
        if branches.is_empty() {
            tags.iter().for_each(|(subtype, _)| node.adopt(Role::Case, None, *subtype));
        }
        node.discriminator = Some(Box::new(Discriminator { property: property.into(), tags }));
    }

    fn subtypes_of(&mut self, base: &Part<'a>) -> Vec<Part<'a>> {
        let subtypes = self.subtypes.take().unwrap_or_else(|| {
            let mut subtypes = FxHashMap::<_, Vec<_>>::default();
            for (_, named) in self.components("definitions", "schemas") {
                for base in named.items_of("allOf").iter().filter_map(|one| self.bare_target(one)) {
                    subtypes.entry(ptr::from_ref(base.value)).or_default().push(named.clone());
                }
            }
            subtypes
        });
        self.subtypes.insert(subtypes).get(&ptr::from_ref(base.value)).cloned().unwrap_or_default()
    }
}

/// The role of a keyword, which older drafts spell differently.
fn role_of(keyword: &str, all: &Map<String, Value>) -> Option<(Role, Arity)> {
    let is_tuple = || all.get("items").is_some_and(Value::is_array);
    Role::of(match keyword {
        "items" if is_tuple() => "prefixItems",
        "additionalItems" if is_tuple() => "items",
        "dependencies" => "dependentSchemas",
        _ => keyword,
    })
}

/// The name of a component, or of a file that holds one schema.
fn name_of(part: &Part) -> Option<String> {
    match part.pointer.rsplit_once('/') {
        None => Some(part.file.label.rsplit('/').next()?.split('.').next()?.to_owned()),
        Some((above, _)) => ["", "schemas", "definitions", "$defs"]
            .contains(&above.rsplit('/').next()?)
            .then(|| part.key()),
    }
}
