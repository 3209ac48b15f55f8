//! What an operation takes as its body: 3.x's `requestBody`, or 2.0's parameters.

use openapiv3::QueryStyle;
use serde::Deserialize;
use serde_json::Value;

use super::media_type::{MULTIPART, is_json};
use super::parameters::{collection_style, place_of, query_style};
use super::part::Part;
use super::reader::{Reader, Version};
use super::{Encoding, Media, RequestBody, Style};
use crate::schema::{Node, Role, SchemaId, Type};

const JSON: &str = "application/json";
const FORM: &str = "application/x-www-form-urlencoded";

impl<'a> Reader<'a, '_> {
    pub fn body(&mut self, operation: &Part<'a>, declared: &[Part<'a>]) -> Option<RequestBody> {
        let mut body = match operation.get("requestBody") {
            Some(written) => self.request_body(&written),
            None => self.body_of_parameters(operation, declared),
        }?;
        body.content.sort_by_key(|media| (media.schema.is_none(), rank(&media.media_type)));
        Some(body)
    }

    fn request_body(&mut self, written: &Part<'a>) -> Option<RequestBody> {
        let Some(part) = self.object(written, "body's description") else {
            // There is a body, and it is most likely a JSON object.
            let schema =
                self.add(Node { types: vec![Type::Object], unusable: true, ..Node::default() });
            return Some(RequestBody {
                required: false,
                content: vec![media(JSON, Some(schema))],
                media_types_guessed: true,
            });
        };
        let mut content = self.content(&part);
        let media_types_guessed = content.is_empty();
        if content.is_empty() {
            let schema = part.get("schema").map(|schema| self.schema(&schema));
            content.extend(schema.map(|schema| media(JSON, Some(schema))));
        }
        if content.is_empty() {
            self.degrade(&part, "this body has no content, so none is sent");
            return None;
        }
        Some(RequestBody {
            required: part.switch("required").unwrap_or(false),
            content,
            media_types_guessed,
        })
    }

    /// The `content` of a 3.x body or reply.
    pub fn content(&mut self, holder: &Part<'a>) -> Vec<Media> {
        let mut content = Vec::new();
        for (media_type, written) in holder.members_of("content") {
            if media_type.contains(char::is_control) || media_type.trim().is_empty() {
                self.degrade(&written, "this is not a media type, and is left out");
                continue;
            }
            let mut media = media(media_type, None);
            if !written.value.is_null()
                && let Some(part) = self.object(&written, "media type's description")
            {
                media.schema = part.get("schema").map(|schema| self.schema(&schema));
                if let Some(item) = part.get("itemSchema") {
                    let mut sequence =
                        Node { types: vec![Type::Array], ..Node::all_of(media.schema) };
                    sequence.adopt(Role::Items, None, self.schema(&item));
                    media.schema = Some(self.add(sequence));
                }
                media.examples = self.examples(&part);
                media.encodings = part.members_of("encoding").iter().map(encoding).collect();
            }
            if self.version == Version::V3_1 && media_type.starts_with("multipart/") {
                self.mark_files(&media);
            }
            content.push(media);
        }
        content
    }

    /// Since 3.1, a part whose schema says nothing is a file.
    fn mark_files(&mut self, media: &Media) {
        let node = |id: SchemaId| &self.nodes[id.0 as usize];
        let mut files = Vec::new();
        for member in media.schema.iter().flat_map(|id| node(*id).in_role(Role::Properties)) {
            let id = node(member.schema).first(Role::Items).unwrap_or(member.schema);
            let Node { name, types, rules, children, .. } = node(id);
            let encoding =
                media.encodings.iter().find(|it| Some(&*it.property) == member.name.as_deref());
            let listed = encoding.and_then(|it| it.content_type.as_deref()?.split(',').next());
            if name.is_none() && types.is_empty() && rules.is_empty() && children.is_empty() {
                files.push((id, listed.unwrap_or("application/octet-stream")));
            }
        }
        for (id, media_type) in files.into_iter().filter(|(_, kind)| !is_json(kind)) {
            self.nodes[id.0 as usize].types.push(Type::String);
            self.nodes[id.0 as usize].notes.entry("contentMediaType").or_insert(media_type.into());
        }
    }

    /// 2.0's `consumes` or `produces`: the operation's, else the document's.
    pub fn media_types(&self, operation: &Part, key: &str) -> Vec<String> {
        let mut types =
            if operation.get(key).is_some() { operation } else { &self.root }.words(key);
        types.retain(|kind| kind.contains('/') && !kind.contains(char::is_control));
        types
    }

    fn body_of_parameters(
        &mut self,
        operation: &Part<'a>,
        declared: &[Part<'a>],
    ) -> Option<RequestBody> {
        let placed = |place| declared.iter().filter(|part| place_of(part) == place).collect();
        let (bodies, fields): (Vec<_>, Vec<_>) = (placed("body"), placed("formdata"));
        let mut consumes = self.media_types(operation, "consumes");
        let has_file = fields.iter().any(|field| is_file(field));
        let body =
            bodies.iter().copied().min_by_key(|body| unlikeliness(body)).filter(|_| !has_file);
        let sent = |part: &Part| {
            body.map_or(place_of(part) == "formdata", |body| body.pointer == part.pointer)
        };
        for other in bodies.iter().chain(&fields).filter(|part| !sent(part)) {
            self.degrade(other, "a request has only one body, so this parameter is left out");
        }
        let Some(body) = body else { return self.form(&fields, consumes, has_file) };
        let schema = self.schema(&body.get("schema").unwrap_or(body.clone()));
        let media_types_guessed = consumes.is_empty();
        if media_types_guessed {
            consumes.push(JSON.to_owned());
        }
        let described =
            |kind: &String| Media { examples: self.examples(body), ..media(kind, Some(schema)) };
        let required = body.switch("required").unwrap_or(false);
        Some(RequestBody {
            required,
            content: consumes.iter().map(described).collect(),
            media_types_guessed,
        })
    }

    fn form(
        &mut self,
        fields: &[&Part<'a>],
        mut consumes: Vec<String>,
        has_file: bool,
    ) -> Option<RequestBody> {
        let mut form = Node { types: vec![Type::Object], ..Node::default() };
        let mut arrays = Vec::new();
        for field in fields {
            let Some(name) = field.text("name") else { continue };
            let schema = self.schema(&field.get("schema").unwrap_or((*field).clone()));
            form.adopt(Role::Properties, Some(&name), schema);
            if field.switch("required") == Some(true) {
                form.require(&name);
            }
            // Files cannot be joined with commas.
            let style = if is_file(field) { None } else { collection_style(field, Style::Form) };
            arrays.extend(style.map(|style| (name, style)));
        }
        form.children.first()?;
        let required = form.rules.contains_key("required");
        let schema = Some(self.add(form));
        consumes
            .retain(|kind| kind.starts_with(MULTIPART) || (kind.starts_with(FORM) && !has_file));
        let media_types_guessed = consumes.is_empty();
        if media_types_guessed {
            consumes.push(if has_file { MULTIPART } else { FORM }.to_owned());
        }
        let encoding = |(name, (style, explode)): &(String, (Style, bool))| Encoding {
            property: name.clone(),
            content_type: None,
            style: Some(*style),
            explode: Some(*explode),
            headers: Vec::new(),
        };
        let described = |kind: &String| Media {
            encodings: arrays.iter().map(encoding).collect(),
            ..media(kind, schema)
        };
        Some(RequestBody {
            required,
            content: consumes.iter().map(described).collect(),
            media_types_guessed,
        })
    }
}

pub(super) fn media(media_type: &str, schema: Option<SchemaId>) -> Media {
    Media {
        media_type: media_type.trim().into(),
        schema,
        examples: Vec::new(),
        encodings: Vec::new(),
    }
}

fn encoding((property, part): &(&str, Part)) -> Encoding {
    let style = part.get("style").and_then(|style| QueryStyle::deserialize(style.value).ok());
    Encoding {
        property: (*property).to_owned(),
        content_type: part.text("contentType"),
        style: style.as_ref().map(query_style),
        explode: part.switch("explode"),
        headers: part.members_of("headers").iter().filter_map(part_header).collect(),
    }
}

/// `contentType` stands for a `Content-Type`, and we write the disposition.
fn part_header((name, header): &(&str, Part)) -> Option<(String, Option<Value>)> {
    let is_ours = ["content-type", "content-disposition"].contains(&&*name.to_lowercase());
    (header.switch("required") == Some(true) && !is_ours).then_some(())?;
    let places =
        ["/example", "/schema/const", "/schema/enum/0", "/schema/default", "/schema/example"];
    Some(((*name).to_owned(), places.iter().find_map(|at| header.value.pointer(at)).cloned()))
}

fn is_file(field: &Part) -> bool {
    ["/type", "/items/type"]
        .iter()
        .any(|at| field.value.pointer(at).is_some_and(|kind| kind == "file"))
}

/// Generators list every argument of a handler as a body. The real one is required, or a model.
fn unlikeliness(body: &Part) -> (bool, bool) {
    (body.switch("required") != Some(true), body.value.pointer("/schema/$ref").is_none())
}

/// The lower, the more likely a request of this media type is to work.
fn rank(media_type: &str) -> usize {
    let essence = super::media_type::essence(media_type).to_lowercase();
    let tests = [
        essence == JSON,
        essence.ends_with("json") && !essence.contains('*') && !essence.contains("json-patch"),
        essence.ends_with("json") || essence == "*/*",
        essence == FORM,
        essence.starts_with("multipart/"),
        essence.ends_with("xml"),
        essence.starts_with("text/"),
    ];
    tests.iter().position(|holds| *holds).unwrap_or(tests.len())
}
