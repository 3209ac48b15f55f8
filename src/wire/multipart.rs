//! `multipart/form-data`.

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde_json::Value;

use super::style::plain;
use super::{Syntax, Upload, is_file, is_header_text, xml};
use crate::document::{Encoding, Style};
use crate::schema::{SchemaId, Schemas};

const ESCAPED_IN_NAMES: &AsciiSet = &CONTROLS.add(b'"').add(b'\\');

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
    let Value::Object(members) = value else {
        return assemble(&[part(schemas, schema, "file", value, None)]);
    };
    for (name, value) in members {
        let mut properties = schemas.shape(schema).properties.iter();
        let schema = properties.find(|one| *one.name == **name).map_or(Schemas::ANY, |p| p.schema);
        let encoding = encodings.iter().find(|encoding| encoding.property == *name);
        let listed = encoding.and_then(|encoding| encoding.content_type.as_deref());
        let content_type = listed.and_then(|list| list.split(',').next()).map(str::trim);
        let content_type = content_type.filter(|name| !name.contains('*'));
        let is_json = content_type.is_some_and(|name| Syntax::of(name) == Syntax::Json);
        match value {
            Value::Array(items) if !is_json => {
                let schema = schemas.shape(schema).items.unwrap_or(Schemas::ANY);
                match encoding.and_then(delimiter).filter(|_| !is_file(schemas.shape(schema))) {
                    Some(delimiter) => {
                        let joined = items.iter().map(plain).collect::<Vec<_>>().join(delimiter);
                        parts.push(part(schemas, schema, name, &joined.into(), content_type));
                    }
                    None => parts.extend(
                        items.iter().map(|item| part(schemas, schema, name, item, content_type)),
                    ),
                }
            }
            _ => parts.push(part(schemas, schema, name, value, content_type)),
        }
    }
    assemble(&parts)
}

/// What stands between the items of an array that travels as one part.
fn delimiter(encoding: &Encoding) -> Option<&'static str> {
    match (encoding.style, encoding.explode) {
        (_, Some(true)) => None,
        (Some(Style::SpaceDelimited), _) => Some(" "),
        (Some(Style::PipeDelimited), _) => Some("|"),
        (Some(Style::TabDelimited), _) => Some("\t"),
        (_, explode) => explode.map(|_| ","),
    }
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
    let quoted = |text| utf8_percent_encode(text, ESCAPED_IN_NAMES);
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
