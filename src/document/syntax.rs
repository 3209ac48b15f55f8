//! From JSON or YAML text to a value.

use std::borrow::Cow;

use serde_json::Value;

use crate::text::without_lone_surrogates;
use crate::yaml::{self, MOST_LEVELS, Mistake};

/// The value, and the flaws that were read past. The error names the line.
pub fn read(text: &str) -> Result<(Value, Vec<Mistake>), String> {
    read_as_written(text).or_else(|why| match without_lone_surrogates(text.as_bytes()) {
        Cow::Owned(mended) => read_as_written(&String::from_utf8_lossy(&mended)),
        Cow::Borrowed(_) => Err(why),
    })
}

fn read_as_written(text: &str) -> Result<(Value, Vec<Mistake>), String> {
    let start = text.trim_start();
    if start.starts_with('<') {
        return Err("it is an HTML or XML page, not JSON or YAML; if it is a Swagger UI or Redoc \
            page, give the address of the document that it shows (often /openapi.json, \
            /v3/api-docs or /swagger.json)"
            .to_owned());
    }
    if !start.starts_with(['{', '[']) {
        return read_yaml(text);
    }
    match serde_json::from_str(text) {
        Ok(value) if members_in(&value) == members_written(text) => Ok((value, Vec::new())),
        // A key is repeated, and only the slower reader says where.
        Ok(value) => read_yaml(text).or(Ok((value, Vec::new()))),
        Err(error) if error.to_string().starts_with("recursion limit") => {
            Err(format!("line {}: nested more than {MOST_LEVELS} levels deep", error.line()))
        }
        // YAML forgives a trailing comma or a comment, but JSON's complaint is the one to show.
        Err(error) => read_yaml(text).map_err(|_| format!("it is not valid JSON: {error}")),
    }
}

fn read_yaml(text: &str) -> Result<(Value, Vec<Mistake>), String> {
    let (root, flaws) =
        yaml::parse_leniently(text).map_err(|(line, why)| format!("line {line}: {why}"))?;
    Ok((root.into_value(yaml::as_core_types), flaws))
}

fn members_in(value: &Value) -> usize {
    match value {
        Value::Array(items) => items.iter().map(members_in).sum(),
        Value::Object(members) => members.len() + members.values().map(members_in).sum::<usize>(),
        _ => 0,
    }
}

/// In valid JSON, each member has one colon outside any string.
fn members_written(json: &str) -> usize {
    let (mut bytes, mut in_string, mut colons) = (json.bytes(), false, 0);
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'"' => in_string = !in_string,
            b':' if !in_string => colons += 1,
            _ => {}
        }
    }
    colons
}
