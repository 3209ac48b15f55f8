//! The operations that differ between two versions of a document.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::document::{Api, Location, Media, Operation, Parameter, Reply, SchemeKind, Status};
use crate::safety::path;
use crate::schema::{SchemaComparison, Schemas};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Changes {
    pub changed: Vec<ChangedOperation>,
    /// As `METHOD /path`.
    pub removed: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ChangedOperation {
    pub operation: String,
    /// Such as `new`, `parameter limit`, `request body` or `reply 200`.
    pub differences: Vec<String>,
}

impl Changes {
    /// Descriptions, examples, and the names of operations, schemas and path variables do not count.
    pub fn between(old: &Api, new: &Api) -> Self {
        let mut versions =
            Versions { old, new, schemas: SchemaComparison::new(&old.schemas, &new.schemas) };
        let changed = new.operations.iter().filter_map(|operation| {
            let differences = match counterpart(operation, old) {
                Some(earlier) => versions.differences(earlier, operation),
                None => vec!["new".to_owned()],
            };
            let operation = operation.name.to_string();
            (!differences.is_empty()).then_some(ChangedOperation { operation, differences })
        });
        let removed = old.operations.iter().filter(|it| counterpart(it, new).is_none());
        Self { changed: changed.collect(), removed: removed.map(Operation::route).collect() }
    }
}

fn counterpart<'a>(operation: &Operation, api: &'a Api) -> Option<&'a Operation> {
    let mut alike = api.operations.iter().filter(|it| it.method == operation.method);
    alike.clone().find(|it| it.path == operation.path).or_else(|| {
        let outline = |it: &Operation| path::outline(it.path.split('/'));
        let wanted = outline(operation);
        alike.find(|it| outline(it) == wanted)
    })
}

struct Versions<'a> {
    old: &'a Api,
    new: &'a Api,
    schemas: SchemaComparison<'a>,
}

impl Versions<'_> {
    fn differences(&mut self, old: &Operation, new: &Operation) -> Vec<String> {
        let parameters = self.parameters(&old.parameters, &new.parameters).into_iter();
        let mut found: Vec<_> = parameters.map(|it| format!("parameter {}", it.name)).collect();
        let is_same_body = match (&old.body, &new.body) {
            (Some(was), Some(is)) => {
                was.required == is.required && self.is_same_content(&was.content, &is.content)
            }
            (was, is) => was.is_none() && is.is_none(),
        };
        found.extend((!is_same_body).then(|| "request body".to_owned()));
        let replies = differing(
            &old.replies,
            &new.replies,
            |_, it| it.status,
            |was, is| {
                self.is_same_content(&was.content, &is.content)
                    && self.parameters(&was.headers, &is.headers).is_empty()
            },
        );
        found.extend(replies.into_iter().map(|Reply { status, .. }| match status {
            Status::Exact(status) => format!("reply {status}"),
            Status::Range(class) => format!("reply {class}XX"),
            Status::Default => "default reply".to_owned(),
        }));
        let is_secured_alike =
            security(self.old, old) == security(self.new, new) && old.scopes == new.scopes;
        found.extend((!is_secured_alike).then(|| "security".to_owned()));
        found.extend(
            (self.old.server_path_of(old) != self.new.server_path_of(new))
                .then(|| "server".to_owned()),
        );
        found.extend((old.extensions != new.extensions).then(|| "extensions".to_owned()));
        found
    }

    fn parameters<'p>(&mut self, old: &'p [Parameter], new: &'p [Parameter]) -> Vec<&'p Parameter> {
        // Those of the path come first, in its order.
        let key = |at: usize, it: &Parameter| match it.location {
            Location::Path => (it.location, at.to_string()),
            Location::Header => (it.location, it.name.to_lowercase()),
            _ => (it.location, it.name.to_string()),
        };
        let form = |it: &Parameter| {
            let flags = [it.required, it.explode, it.allow_reserved, it.allow_empty];
            (flags, it.style, it.media_type.clone())
        };
        differing(old, new, key, |was, is| {
            form(was) == form(is) && self.schemas.is_same(was.schema, is.schema)
        })
    }

    fn is_same_content(&mut self, old: &[Media], new: &[Media]) -> bool {
        let schema = |it: &Media| it.schema.unwrap_or(Schemas::ANY);
        let is_same = |was: &Media, is: &Media| {
            was.encodings == is.encodings && self.schemas.is_same(schema(was), schema(is))
        };
        differing(old, new, |_, it| it.media_type.clone(), is_same).is_empty()
    }
}

/// The items that are new or changed, and then those that are gone.
fn differing<'i, T, K: PartialEq>(
    old: &'i [T],
    new: &'i [T],
    key: impl Fn(usize, &T) -> K,
    mut is_same: impl FnMut(&T, &T) -> bool,
) -> Vec<&'i T> {
    let among = |all: &'i [T], wanted: K| (0..).zip(all).find(|(at, it)| key(*at, it) == wanted);
    let changed = (0..)
        .zip(new)
        .filter(|(at, is)| among(old, key(*at, is)).is_none_or(|(_, was)| !is_same(was, is)));
    let gone = (0..).zip(old).filter(|(at, was)| among(new, key(*at, was)).is_none());
    changed.chain(gone).map(|(_, it)| it).collect()
}

fn security<'a>(api: &'a Api, operation: &Operation) -> Vec<Vec<Option<&'a SchemeKind>>> {
    let kind = |name: &String| Some(&api.security_schemes.iter().find(|it| it.name == *name)?.kind);
    operation.security.iter().flatten().map(|names| names.iter().map(kind).collect()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::document::parse;

    const OLD: &str = "
openapi: 3.0.3
paths:
  /pets:
    get:
      parameters: [{name: limit, in: query, schema: {type: integer, maximum: 50}}]
      responses: {200: {description: Pets}}
    post:
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/Pet'}}}}
      responses: {201: {description: Made}}
  /pets/{id}:
    get:
      parameters: [{name: id, in: path, required: true, schema: {type: string}}]
      responses:
        200: {description: It, content: {application/json: {schema: {$ref: '#/components/schemas/Pet'}}}}
components:
  schemas:
    Pet:
      required: [name, tag]
      properties: {name: {type: string}, tag: {$ref: '#/components/schemas/Tag'}}
    Tag:
      description: A label
      properties: {text: {maxLength: 9}, of: {$ref: '#/components/schemas/Pet'}}
";

    fn changes(edits: &[(&str, &str)]) -> Vec<String> {
        let new = edits.iter().fold(OLD.to_owned(), |text, (old, new)| {
            assert!(text.contains(old), "{old}");
            text.replace(old, new)
        });
        let changes = Changes::between(&parse(OLD).unwrap(), &parse(&new).unwrap());
        let line =
            |it: &ChangedOperation| format!("{}: {}", it.operation, it.differences.join("+"));
        changes.changed.iter().map(line).chain(changes.removed).collect()
    }

    #[test]
    fn a_change_shows_through_shared_and_recursive_schemas() {
        let expected = ["POST /pets: request body", "GET /pets/{id}: reply 200"];
        assert_eq!(changes(&[("maxLength: 9", "maxLength: 8")]), expected);
        assert_eq!(changes(&[("maximum: 50", "maximum: 9")]), ["GET /pets: parameter limit"]);
        assert_eq!(changes(&[("    post:", "    put:")]), ["PUT /pets: new", "POST /pets"]);
    }

    #[test]
    fn a_scope_and_the_path_of_the_server_are_changes() {
        let with = |lines: &str| parse(&format!("{OLD}{lines}")).unwrap();
        let old = with("security: [{oauth: [read]}]\nservers: [{url: 'http://a.test/v1'}]");
        let new = with("security: [{oauth: [admin]}]\nservers: [{url: 'http://a.test/v2'}]");
        assert_eq!(Changes::between(&old, &new).changed[0].differences, ["security", "server"]);
    }

    #[test]
    fn prose_names_and_order_are_no_change() {
        let edits = [
            ("A label", "A tag"),
            ("Tag", "Label"),
            ("[name, tag]", "[tag, name]"),
            ("{id}", "{petId}"),
            ("name: id", "name: petId"),
        ];
        assert_eq!(changes(&edits), [""; 0]);
    }
}
