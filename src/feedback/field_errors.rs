//! Reading an error reply, of any framework or in plain words, for the fields that it speaks of.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value};

use super::constraints::missing_paths;
use super::dialects::RARE_CARRIERS;
use super::kind::phrase;
use crate::exchange::FieldError;
use crate::names::folded;

const MOST_ERRORS: usize = 24;
const LONGEST_TEXT: usize = 800;
const DEEPEST: usize = 8;

/// Members that say which field an entry is about.
const POINTERS: &[&str] = &[
    "loc",
    "field",
    "fieldname",
    "param",
    "parameter",
    "property",
    "propertypath",
    "instancepath",
    "datapath",
    "pointer",
    "path",
    "key",
    "name",
    "attribute",
    "member",
];

/// Members that hold messages, rather than being named after a field.
const CARRIERS: &[&str] = &[
    "message",
    "messages",
    "msg",
    "error",
    "errors",
    "detail",
    "details",
    "description",
    "title",
    "reason",
    "issues",
    "violations",
    "fielderrors",
    "suberrors",
    "extra",
    "ctx",
    "params",
    "type",
    "code",
    "keyword",
    "defaultmessage",
    "errormessage",
    "exceptionmessage",
    "nonfielderrors",
    "json",
    "body",
    "query",
    "status",
    "location",
    "in",
    "cause",
    "constraints",
];

/// Members that repeat the request or describe the server.
const NOISE: &[&str] = &[
    "input",
    "url",
    "id",
    "timestamp",
    "trace",
    "stack",
    "stacktrace",
    "requestbody",
    "instance",
    "traceid",
    "requestid",
    "rejectedvalue",
    "value",
    "info",
    "documentation",
    "href",
];

static GOES_ON: LazyLock<Regex> =
    LazyLock::new(|| phrase(r";( +(?:it |must|should|expected|allowed|valid|supported|use ))"));

/// `text` is read only if the reply is no JSON.
pub fn field_errors(json: Option<&Value>, text: &str) -> Vec<FieldError> {
    let mut found = Vec::new();
    match json {
        Some(json) => gather(json, &[], DEEPEST, &mut found),
        // A page is mostly markup, whose words would pass for the names of fields.
        None if text.starts_with('<') => {}
        None => sentences(text, &[], &mut found),
    }
    // What names its field outright is the more exact.
    found.sort_by_key(|error| error.field.is_empty());
    found
}

fn gather(value: &Value, field: &[String], depth: usize, found: &mut Vec<FieldError>) {
    let Some(depth) = depth.checked_sub(1).filter(|_| found.len() < MOST_ERRORS) else {
        return;
    };
    match value {
        Value::String(text) => sentences(text, field, found),
        Value::Array(entries) => {
            entries.iter().for_each(|entry| gather(entry, field, depth, found))
        }
        Value::Object(members) => match pointer(members) {
            Some((name, field)) => {
                let said = members
                    .iter()
                    .filter(|(other, _)| *other != name && !NOISE.contains(&&*folded(other)));
                let text =
                    said.map(|(name, value)| flat(name, value, 2)).collect::<Vec<_>>().join(" | ");
                found.push(FieldError { field, text: cut(&text) });
                let nested = members.iter().filter(|(other, value)| {
                    *other != name && value.get(0).is_some_and(Value::is_object)
                });
                nested.for_each(|(_, entries)| gather(entries, &[], depth, found));
            }
            None => {
                for (name, member) in members {
                    let key = folded(name);
                    if is_carrier(&key) && (field.is_empty() || !member.is_array()) {
                        gather(member, field, depth, found);
                    } else if member.is_array()
                        || member.is_object() && key != "requestbody"
                        || !NOISE.contains(&&*key)
                            && member.as_str().is_some_and(|text| text.contains(' '))
                    {
                        gather(member, &[field, &path_of(name)].concat(), depth, found);
                    }
                }
            }
        },
        _ => {}
    }
}

/// The member of an entry that names its field, and that field's path.
fn pointer(members: &Map<String, Value>) -> Option<(&String, Vec<String>)> {
    // At the top of an error, `path` is the URL's and `name` is the error's.
    let is_top = ["timestamp", "status", "statusCode", "details", "errors"]
        .iter()
        .any(|name| members.contains_key(*name));
    POINTERS.iter().find_map(|wanted| {
        let (name, value) = members.iter().find(|(name, _)| folded(name) == *wanted)?;
        let path: Vec<String> = match value {
            Value::String(text) if text.contains(' ') || text.ends_with("Error") => return None,
            Value::String(_) if is_top && ["path", "name"].contains(wanted) => return None,
            Value::String(text) => path_of(text),
            Value::Array(steps)
                if !steps
                    .iter()
                    .any(|step| step.as_str().is_some_and(|text| text.contains(' '))) =>
            {
                steps.iter().filter_map(Value::as_str).map(str::to_owned).collect()
            }
            _ => return None,
        };
        (members.len() > 1).then_some((name, path))
    })
}

fn is_carrier(key: &str) -> bool {
    CARRIERS.contains(&key) || RARE_CARRIERS.contains(&key)
}

fn path_of(text: &str) -> Vec<String> {
    let steps = text.split(['.', '/', '[', ']', '$', '#', '"', '\'']);
    steps
        .filter(|step| !step.bytes().all(|byte| byte.is_ascii_digit()))
        .map(str::to_owned)
        .collect()
}

fn flat(name: &str, value: &Value, depth: usize) -> String {
    match value {
        Value::String(text) if is_carrier(&folded(name)) => cut(text),
        Value::Object(members) if depth > 0 => members
            .iter()
            .map(|(name, value)| flat(name, value, depth - 1))
            .collect::<Vec<_>>()
            .join(" | "),
        _ => cut(&format!("{name}: {value}")),
    }
}

fn sentences(text: &str, field: &[String], found: &mut Vec<FieldError>) {
    let room = MOST_ERRORS.saturating_sub(found.len()).min(6);
    // "Invalid region; must be one of" goes on about the same field.
    let text = GOES_ON.replace_all(text, ":$1");
    let lines = text.split(['\n', ';']).filter(|line| line.trim().len() > 3).take(room);
    for line in lines.map(|line| cut(line.trim())) {
        let missing = |path| FieldError { field: path_of(path), text: "is required".to_owned() };
        found.extend(missing_paths(&line).into_iter().take(MOST_ERRORS / 2).map(missing));
        found.push(FieldError { field: field.to_vec(), text: line });
    }
}

fn cut(text: &str) -> String {
    text[..text.floor_char_boundary(LONGEST_TEXT)].to_owned()
}
