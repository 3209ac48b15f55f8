//! Reads a request's body by its media type.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::de::IgnoredAny;
use serde_json::Value;

use super::fields::{SentField, SentFields};
use super::{Allowed, Conformance, Forbidden, MASK, Unclear, judge_value};
use crate::document::media_type::{declared, essence, is_json};
use crate::document::{Media, Method, Operation};
use crate::exchange::{Body, Request, Segment};
use crate::schema::{BEYOND_DOUBLE, SchemaId, Schemas, Type, Violation};

pub(super) fn judge(
    schemas: &Schemas,
    operation: &Operation,
    request: &Request,
    focus: &[Segment],
) -> Conformance {
    let sent = request.body.as_ref().filter(|body| !body.bytes.is_empty());
    let Some(taken) = &operation.body else {
        return if sent.is_some() { Unclear } else { Allowed };
    };
    // HTTP lets a server ignore the body of these.
    if matches!(operation.method, Method::Get | Method::Head) {
        return Unclear;
    }
    let Some(body) = sent else {
        let labelled =
            request.body.as_ref().and_then(|body| declared(&taken.content, &body.media_type));
        let candidates = labelled.map_or(&taken.content[..], std::slice::from_ref);
        return match taken.required && !candidates.iter().any(|media| may_be_empty(schemas, media))
        {
            true => Forbidden("a body is required".to_owned()),
            false => Unclear,
        };
    };
    let Some(media) = declared(&taken.content, &body.media_type) else {
        return match taken.media_types_guessed || !focus.is_empty() {
            true => Unclear,
            false => {
                Forbidden(format!("the operation does not take {}", essence(&body.media_type)))
            }
        };
    };
    let Some(schema) = media.schema.filter(|_| body.wire_length.is_none()) else { return Unclear };
    let sent: Vec<_> = match essence(&body.media_type).to_ascii_lowercase().as_str() {
        kind if is_json(kind) => return judge_json(schemas, schema, body, focus),
        "application/x-www-form-urlencoded" => url::form_urlencoded::parse(&body.bytes)
            .map(|(name, text)| SentField { name, text: Some(text) })
            .collect(),
        "multipart/form-data" => match parts(body) {
            Some(parts) => parts,
            None if body.media_type.contains("boundary=") || !focus.is_empty() => return Unclear,
            None => return Forbidden("a multipart body needs a boundary".to_owned()),
        },
        _ => return Unclear,
    };
    SentFields { schemas, sent: &sent }.members(schema, "", &media.encodings, focus, 0)
}

/// No bytes are a valid text, a valid file and a form without fields.
fn may_be_empty(schemas: &Schemas, media: &Media) -> bool {
    let shape = schemas.shape(media.schema.unwrap_or(Schemas::ANY));
    match shape.main_type {
        Some(Type::String) => true,
        _ if is_json(&media.media_type) => false,
        Some(Type::Object) => !shape.properties.iter().any(|property| property.required),
        _ => true,
    }
}

fn judge_json(schemas: &Schemas, schema: SchemaId, body: &Body, focus: &[Segment]) -> Conformance {
    let Some(text) = body.text() else { return Unclear };
    let shape = schemas.shape(schema);
    // Frameworks hand such a body over as it is, whatever it holds.
    let is_raw = shape.main_type == Some(Type::String) && shape.enumeration.is_empty();
    match serde_json::from_str(text).or_else(|_| serde_json::from_str(&with_finite_numbers(text))) {
        Ok(Value::String(value)) => judge_value(schemas, schema, &value.into(), focus, |_| false),
        _ if is_raw => Unclear,
        Ok(value) => {
            // In a merge patch, null removes a member, and any may be left out.
            let is_merge_patch = body.media_type.contains("merge-patch");
            let excused = |breach: &Violation| {
                is_merge_patch
                    && (breach.keyword == "required"
                        || value.pointer(&breach.at) == Some(&Value::Null))
            };
            judge_value(schemas, schema, &value, focus, excused)
        }
        // Skipping over JSON has no limit on depth, as reading it has.
        Err(_) if serde_json::from_str::<IgnoredAny>(text).is_ok() => Unclear,
        Err(_) if text.contains(MASK) || !focus.is_empty() => Unclear,
        Err(error) => Forbidden(format!("the body is not JSON: {error}")),
    }
}

/// JSON has no limit on a number's size, and a [`Value`] has.
fn with_finite_numbers(text: &str) -> String {
    static STRING_OR_NUMBER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#""(?:[^"\\]|\\.)*"|[0-9][0-9.eE+-]*"#).expect("the pattern is fixed")
    });
    let finite = |token: &Captures| match token[0].parse() {
        Ok(f64::INFINITY) => format!("{BEYOND_DOUBLE:e}"),
        _ => token[0].to_owned(),
    };
    STRING_OR_NUMBER.replace_all(text, finite).into_owned()
}

/// The parts of a multipart form; `None` if it is not well formed.
fn parts(body: &Body) -> Option<Vec<SentField<'static>>> {
    let boundary = body.media_type.split_once("boundary=")?.1.split(';').next()?.trim_matches('"');
    let whole = format!("\r\n{}", String::from_utf8_lossy(&body.bytes));
    let delimiter = format!("\r\n--{boundary}");
    let parts = whole.split(&delimiter).skip(1).take_while(|part| !part.starts_with("--"));
    let field = |part: &str| {
        let (head, content) = part.split_once("\r\n\r\n")?;
        let name = head.split_once("; name=\"")?.1.split('"').next()?;
        let text = (!head.contains("; filename")).then(|| content.to_owned().into());
        Some(SentField { name: name.replace("%22", "\"").into(), text })
    };
    parts.map(field).collect()
}
