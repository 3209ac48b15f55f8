//! A body's bytes, in the syntax of its media type.

use serde_json::{Map, Value};

use super::style::{Styling, plain};
use super::{Syntax, Unsendable, Upload, Writer, is_header_text, multipart, xml};
use crate::document::media_type::parameter;
use crate::document::{Encoding, Location};
use crate::exchange::json::is_integer;
use crate::exchange::{Body, CaseBody, Piece, TestCase, input_at};
use crate::schema::{Schemas, Type};

impl Writer {
    pub(super) fn body(&self, case: &TestCase, body: &CaseBody) -> Result<Body, Unsendable> {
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
        let opening: &[u8] = if media_type.contains("json-seq") { b"\x1e" } else { b"" };
        let line = |item| [opening, &json(item), b"\n"].concat();
        let bytes = match (sent_as, syntax, value) {
            (Some(text), ..) => text.clone().into_bytes(),
            (_, Syntax::Json, _) => self.with_exact_integers(case, json(value)),
            (_, Syntax::JsonLines, Value::Array(items)) => items.iter().flat_map(line).collect(),
            (_, Syntax::JsonLines, Value::Object(_)) => line(value),
            (_, Syntax::Form, Value::Object(members)) => form(members, encodings).into_bytes(),
            (_, Syntax::Multipart, _) => {
                let (boundary, bytes) = multipart::write(schemas, schema, encodings, value);
                let kept = media_type.split(';').filter(|it| !it.contains("boundary="));
                let kept = kept.collect::<Vec<_>>().join(";");
                media_type = format!("{kept}; boundary={boundary}").into();
                bytes
            }
            (_, _, Value::String(text)) if let Some(file) = Upload::parse(text) => file.bytes,
            (_, Syntax::Xml, _) => xml::write(schemas, schema, value).into_bytes(),
            _ => in_charset(&plain(value), &media_type),
        };
        Ok(Body { media_type, bytes: bytes.into(), wire_length: None })
    }

    /// An id too large for 64 bits is kept as a text of digits. Where a number is declared, it is one.
    fn with_exact_integers(&self, case: &TestCase, mut json: Vec<u8>) -> Vec<u8> {
        for Piece { place, .. } in case.pieces.iter().filter(|it| it.origin.derivation().is_some())
        {
            if let Some(Value::String(digits)) = case.get(place)
                && is_integer(digits)
                && digits.parse::<i64>().is_err()
                && input_at(&self.api, self.api.operation(self.op), place).is_some_and(|input| {
                    let kind = self.api.schemas.shape(input.schema).main_type;
                    matches!(kind, Some(Type::Integer | Type::Number))
                })
            {
                json =
                    String::from_utf8_lossy(&json).replace(&format!("\"{digits}\""), digits).into();
            }
        }
        json
    }
}

fn in_charset(text: &str, media_type: &str) -> Vec<u8> {
    let label = parameter(media_type, "charset").unwrap_or_default();
    let charset = encoding_rs::Encoding::for_label(label.as_bytes()).unwrap_or(encoding_rs::UTF_8);
    charset.encode(text).0.into_owned()
}

fn json(value: &Value) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(256);
    serde_json::to_writer(&mut bytes, value).expect("a JSON value can be written to memory");
    bytes
}

pub(super) fn form(members: &Map<String, Value>, encodings: &[Encoding]) -> String {
    let mut out = String::new();
    for (name, value) in members {
        let encoding = encodings.iter().find(|encoding| encoding.property == *name);
        let content_type = encoding.and_then(|encoding| encoding.content_type.as_deref());
        let as_json = content_type.map_or(value.is_object(), |of| Syntax::of(of) == Syntax::Json);
        let usual = Styling::usual(Location::Query);
        match encoding.and_then(Styling::of_encoding) {
            Some(styling) => styling.write(&mut out, name, value),
            None if as_json => usual.write(&mut out, name, &value.to_string().into()),
            None => usual.write(&mut out, name, value),
        }
        if !out.is_empty() && !out.ends_with('&') {
            out.push('&');
        }
    }
    out.pop();
    out
}
