//! Finds the operations, and reads each on its own, so that a bad one costs only itself.

use rustc_hash::FxHashSet;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::links::{Targets, add_constants_as_examples};
use super::part::Part;
use super::reader::Reader;
use super::{Api, IssueEffect, Method, OpId, Operation, UnreadableOperation};

/// An operation as the document has it.
struct Found<'a> {
    method: Method,
    path: String,
    item: Part<'a>,
    part: Part<'a>,
}

impl<'a> Reader<'a, '_> {
    pub fn read_operations(&mut self, api: &mut Api) {
        let found = self.find_operations(&mut api.unreadable);
        let mut targets = Targets::default();
        for (index, one) in found.iter().enumerate().rev() {
            let keys =
                one.part.text("operationId").into_iter().chain([format!("#{}", one.part.pointer)]);
            targets.extend(keys.map(|key| (key, OpId(index))));
        }
        let mut names = FxHashSet::default();
        for (index, one) in found.iter().enumerate() {
            let name = self.name(one, &mut names);
            api.operations.push(self.operation(OpId(index), &name, one, &targets));
        }
        self.operation = None;
        add_constants_as_examples(api);
    }

    fn find_operations(&mut self, unreadable: &mut Vec<UnreadableOperation>) -> Vec<Found<'a>> {
        let mut skip = |reader: &mut Self, at: &Part, name: String, reason: String| {
            reader.operation = Some(name.clone());
            reader.report(at, IssueEffect::OperationSkipped, &reason);
            unreadable.push(UnreadableOperation { name, reason });
        };
        let mut found = Vec::new();
        let mut routes = FxHashSet::default();
        let sections = ["paths", "x-ms-paths"].map(|key| self.root.get(key));
        let sections = sections.iter().flatten().filter_map(|paths| self.resolve(paths).ok());
        for (key, written) in sections.flat_map(|paths| paths.members()).collect::<Vec<_>>() {
            if key.starts_with("x-") || written.value.is_null() {
                continue;
            }
            let path = format!("{}{key}", if key.starts_with('/') { "" } else { "/" });
            let item = match self.resolve(&written) {
                Ok(item) => item,
                Err(why) => {
                    skip(self, &written, path, format!("this path cannot be read: {why}"));
                    continue;
                }
            };
            let mut members = item.members();
            if written.reference().is_some() {
                members.splice(..0, written.members());
            }
            members.retain(|(key, _)| method_named(key).is_some());
            for (key, part) in members.into_iter().chain(item.members_of("additionalOperations")) {
                let route = format!("{} {path}", key.to_uppercase());
                let method =
                    method_named(key).ok_or_else(|| format!("{key} requests are not sent"));
                match method.and_then(|method| Ok((method, self.resolve(&part)?))) {
                    Ok(_) if !routes.insert(route.clone()) => {}
                    Ok((method, part)) => {
                        found.push(Found { method, path: path.clone(), item: item.clone(), part })
                    }
                    Err(why) => {
                        skip(self, &part, route, format!("this operation is not tested: {why}"))
                    }
                }
            }
        }
        found
    }

    fn name(&mut self, found: &Found, taken: &mut FxHashSet<String>) -> String {
        let route = format!("{} {}", found.method.as_str(), found.path);
        let given = found.part.text("operationId").filter(|id| !id.trim().is_empty());
        let name = given.clone().filter(|id| taken.insert(id.clone())).unwrap_or(route);
        self.operation = Some(name.clone());
        if let Some(id) = given.filter(|id| *id != name) {
            let message =
                format!("an earlier operation is called \"{id}\", so this one is \"{name}\"");
            self.report(&found.part, IssueEffect::Renamed, message);
        }
        name
    }

    fn operation(
        &mut self,
        id: OpId,
        name: &str,
        found: &Found<'a>,
        targets: &Targets,
    ) -> Operation {
        let Found { method, path, item, part } = found;
        let envelope = self.envelope(part);
        let declared = self.declared_parameters(item, part);
        let parameters = self.parameters(path, part, &declared);
        let body = self.body(part, &declared);
        let (replies, replies_read_in_part) = self.replies(part, targets);
        let names = |requirement: openapiv3::SecurityRequirement| requirement.into_keys().collect();
        Operation {
            id,
            name: name.into(),
            method: *method,
            path: path.clone(),
            server: self.own_server(item, part),
            summary: envelope.summary,
            description: envelope.description,
            tags: envelope.tags,
            deprecated: envelope.deprecated,
            parameters,
            body,
            replies,
            replies_read_in_part,
            inherits_security: part.get("security").is_none(),
            scopes: envelope
                .security
                .iter()
                .flatten()
                .flat_map(|it| it.values())
                .flatten()
                .cloned()
                .collect(),
            security: envelope.security.map(|choices| choices.into_iter().map(names).collect()),
            extensions: extensions(part),
            untestable: None,
        }
    }

    /// What the operation says of itself, repaired into what 3.0 allows.
    fn envelope(&mut self, part: &Part) -> openapiv3::Operation {
        let security = part.get("security").or_else(|| self.root.get("security")).map(|choices| {
            let schemes = |choice: &Part| {
                Map::from_iter(
                    choice
                        .members()
                        .iter()
                        .map(|(name, _)| (name.to_string(), choice.words(name).into())),
                )
            };
            choices.items().iter().map(schemes).collect::<Vec<_>>()
        });
        let envelope = json!({
            "summary": part.text("summary"),
            "description": part.text("description"),
            "tags": part.words("tags"),
            "deprecated": part.switch("deprecated").unwrap_or(false),
            "security": security,
            "responses": {},
        });
        let read = openapiv3::Operation::deserialize(envelope);
        read.map_err(|error| self.degrade(part, error.to_string())).unwrap_or_default()
    }
}

fn method_named(key: &str) -> Option<Method> {
    Method::deserialize(Value::from(key.to_uppercase())).ok()
}

pub(super) fn extensions(part: &Part) -> Map<String, Value> {
    let members = part.value.as_object().into_iter().flatten();
    members.filter(|(key, _)| key.starts_with("x-")).map(|(k, v)| (k.clone(), v.clone())).collect()
}
