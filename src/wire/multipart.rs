//! `multipart/form-data`.

use std::iter::repeat;

use serde_json::Value;

use super::style::{Styling, plain};
use super::{Syntax, Upload, is_file, is_header_name, is_header_text, xml};
use crate::document::Encoding;
use crate::schema::{SchemaId, Schemas};

struct Part {
    head: String,
    content: Vec<u8>,
}

/// The boundary, and the body.
pub fn write(
    schemas: &Schemas,
    schema: SchemaId,
    encodings: &[Encoding],
    value: &Value,
) -> (String, Vec<u8>) {
    let mut parts = Vec::new();
    let shape = schemas.shape(schema);
    let members = match value {
        Value::Object(members) => members,
        Value::Array(items) => {
            let each = shape
                .prefix_items
                .iter()
                .copied()
                .chain(repeat(shape.items.unwrap_or(Schemas::ANY)));
            parts.extend(each.zip(items).map(|(id, item)| part(schemas, id, "file", item, None)));
            return assemble(&parts);
        }
        _ => return assemble(&[part(schemas, schema, "file", value, None)]),
    };
    for (name, value) in members {
        let shapes =
            [shape].into_iter().chain(shape.alternatives.iter().map(|id| schemas.shape(*id)));
        let mut properties = shapes.flat_map(|shape| &shape.properties);
        let schema = properties.find(|one| *one.name == **name).map_or(Schemas::ANY, |p| p.schema);
        let encoding = encodings.iter().find(|encoding| encoding.property == *name);
        let listed = encoding.and_then(|encoding| encoding.content_type.as_deref());
        let content_type = listed.and_then(|list| list.split(',').next()).map(str::trim);
        let content_type = content_type.filter(|name| !name.contains('*'));
        let is_json = content_type.is_some_and(|name| Syntax::of(name) == Syntax::Json);
        let piece = schemas.shape(schema).items.unwrap_or(schema);
        let is_nested = (value.is_array() || value.is_object()) && !is_file(schemas.shape(piece));
        let first = parts.len();
        match (value, encoding.and_then(Styling::of_encoding).filter(|_| is_nested)) {
            (_, Some(styling)) => {
                let mut pairs = String::new();
                styling.write(&mut pairs, name, value);
                for (name, text) in url::form_urlencoded::parse(pairs.as_bytes()) {
                    parts.push(part(schemas, Schemas::ANY, &name, &text.into(), None));
                }
            }
            (Value::Array(items), None) if !is_json => {
                parts.extend(
                    items.iter().map(|item| part(schemas, piece, name, item, content_type)),
                );
            }
            _ => parts.push(part(schemas, schema, name, value, content_type)),
        }
        for (name, stated) in encoding.iter().flat_map(|encoding| &encoding.headers) {
            // A digit passes for a text and for a number.
            let text = stated.as_ref().map_or("1".into(), plain);
            if is_header_name(name) && is_header_text(&text) {
                parts[first..].iter_mut().for_each(|it| it.head += &format!("\r\n{name}: {text}"));
            }
        }
    }
    assemble(&parts)
}

fn part(
    schemas: &Schemas,
    schema: SchemaId,
    name: &str,
    value: &Value,
    content_type: Option<&str>,
) -> Part {
    let upload = value.as_str().and_then(Upload::parse);
    let (file_name, content_type, content) = match (upload, content_type.map(Syntax::of)) {
        (Some(file), _) => (file.name.or(Some(name)), Some(file.media_type), file.bytes),
        _ if is_file(schemas.shape(schema)) => {
            let content_type = content_type.or(Some("application/octet-stream"));
            (Some(name), content_type, plain(value).as_bytes().to_vec())
        }
        (_, Some(Syntax::Json)) => (None, content_type, value.to_string().into_bytes()),
        (_, Some(Syntax::Xml)) => (None, content_type, xml::write(schemas, schema, value).into()),
        _ => {
            let nested = (value.is_object() || value.is_array()).then_some("application/json");
            (None, content_type.or(nested), plain(value).as_bytes().to_vec())
        }
    };
    // As browsers do. No server would decode any other escape.
    let quoted = |text: &str| text.replace('"', "%22").replace('\r', "%0D").replace('\n', "%0A");
    let mut head = format!("Content-Disposition: form-data; name=\"{}\"", quoted(name));
    if let Some(file_name) = file_name {
        head += &format!("; filename=\"{}\"", quoted(file_name));
    }
    if let Some(content_type) = content_type.filter(|name| is_header_text(name)) {
        head += &format!("\r\nContent-Type: {content_type}");
    }
    Part { head, content }
}

fn assemble(parts: &[Part]) -> (String, Vec<u8>) {
    // A boundary that holds the checksum of the contents does not occur in them.
    let mut checksum = crc32fast::Hasher::new();
    parts.iter().for_each(|part| checksum.update(&part.content));
    let boundary = format!("restest-{:08x}", checksum.finalize());
    let mut bytes = Vec::new();
    for Part { head, content } in parts {
        bytes.extend(format!("--{boundary}\r\n{head}\r\n\r\n").as_bytes());
        bytes.extend(content);
        bytes.extend(b"\r\n");
    }
    bytes.extend(format!("--{boundary}--\r\n").as_bytes());
    (boundary, bytes)
}
