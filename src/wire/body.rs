//! A body's bytes, in the syntax of its media type.

use serde_json::{Map, Value};

use super::style::{Styling, plain};
use super::{Syntax, Unsendable, Upload, Writer, is_header_text, multipart, xml};
use crate::document::{Encoding, Location, Style};
use crate::exchange::{Body, CaseBody};
use crate::schema::Schemas;

impl Writer {
    pub(super) fn body(&self, body: &CaseBody) -> Result<Body, Unsendable> {
        let CaseBody { value, sent_as, .. } = body;
        let mut media_type = body.media_type.clone();
        let declared = self.media_types.iter().position(|(name, _)| *name == media_type);
        if declared.is_none() && !is_header_text(&media_type) {
            return Err(Unsendable("the media type holds a control character".into()));
        }
        let syntax = declared.map_or_else(|| Syntax::of(&media_type), |at| self.media_types[at].1);
        let described = self.api.operation(self.op).body.as_ref();
        let media = described.map(|body| &body.content[declared.unwrap_or(0)]);
        let schema = media.and_then(|media| media.schema).unwrap_or(Schemas::ANY);
        let encodings = media.map_or(&[][..], |media| &media.encodings);
        let schemas = &self.api.schemas;
        let bytes = match (sent_as, syntax, value) {
            (Some(text), ..) => text.clone().into_bytes(),
            (_, Syntax::Json, _) => json(value),
            (_, Syntax::JsonLines, Value::Array(items)) => items.iter().flat_map(line).collect(),
            (_, Syntax::JsonLines, Value::Object(_)) => line(value),
            (_, Syntax::Form, Value::Object(members)) => form(members, encodings).into_bytes(),
            (_, Syntax::Multipart, _) => {
                let (boundary, bytes) = multipart::write(schemas, schema, encodings, value);
                let essence = media_type.split(';').next().unwrap_or_default();
                media_type = format!("{essence}; boundary={boundary}").into();
                bytes
            }
            (_, _, Value::String(text)) if let Some(file) = Upload::parse(text) => file.bytes,
            (_, Syntax::Xml, _) => xml::write(schemas, schema, value).into_bytes(),
            _ => plain(value).into_owned().into_bytes(),
        };
        Ok(Body { media_type, bytes: bytes.into(), wire_length: None })
    }
}

fn json(value: &Value) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(256);
    serde_json::to_writer(&mut bytes, value).expect("a JSON value can be written to memory");
    bytes
}

fn line(value: &Value) -> Vec<u8> {
    let mut bytes = json(value);
    bytes.push(b'\n');
    bytes
}

fn form(members: &Map<String, Value>, encodings: &[Encoding]) -> String {
    let mut out = String::new();
    for (name, value) in members {
        let mut styling = Styling::usual(Location::Query);
        let encoding = encodings.iter().find(|encoding| encoding.property == *name);
        let as_json = match encoding {
            Some(Encoding { style: None, explode: None, content_type: Some(of), .. }) => {
                Syntax::of(of) == Syntax::Json
            }
            None | Some(Encoding { style: None, explode: None, .. }) => value.is_object(),
            Some(Encoding { style, explode, .. }) => {
                styling.style = style.unwrap_or(Style::Form);
                styling.explode = explode.unwrap_or(styling.style == Style::Form);
                false
            }
        };
        if as_json {
            styling.write(&mut out, name, &value.to_string().into());
        } else {
            styling.write(&mut out, name, value);
        }
        if !out.is_empty() && !out.ends_with('&') {
            out.push('&');
        }
    }
    out.pop();
    out
}
