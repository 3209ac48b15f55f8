//! Reads the keywords that hold no schema, in whatever dialect or mixture they were written.

use serde_json::{Map, Number, Value};

use super::{Node, Type, Types, pattern};

const COUNTS: [&str; 8] = [
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
    "minContains",
    "maxContains",
    "minProperties",
    "maxProperties",
];

impl Node {
    /// The node without its subschemas, and a sentence for each thing that had to be left out.
    pub fn from_keywords(written: &Map<String, Value>) -> (Self, Vec<String>) {
        let mut node = Self::default();
        let mut complaints = Vec::new();
        for (keyword, value) in written {
            if node.take(keyword, value, written).is_none() && !value.is_null() {
                let mut shown = value.to_string();
                shown.truncate(shown.floor_char_boundary(100));
                complaints.push(format!("{keyword}: {shown} cannot be used, and is ignored"));
            }
        }
        if node.reconcile_enum() {
            complaints.push("no member of the enum has the declared type".to_owned());
        }
        (node, complaints)
    }

    /// A name pattern as [`Node::from_keywords`] reads a `pattern`.
    pub fn name_pattern(written: &str) -> Option<String> {
        pattern::repair(written)
    }

    /// Gives `None` for a keyword that we know, with a value that makes no sense.
    fn take(&mut self, keyword: &str, value: &Value, all: &Map<String, Value>) -> Option<()> {
        match keyword {
            "type" => return self.take_types(value),
            "nullable" | "x-nullable" => self.nullable |= switch(value)?,
            "const" => self.rule("enum", vec![value.clone()]),
            "enum" if all.contains_key("const") || value.as_array()?.is_empty() => {}
            "enum" => self.rule("enum", value.clone()),
            "format" => self.rule("format", value.as_str()?),
            "pattern" => match pattern::repair(value.as_str()?) {
                Some(pattern) => self.rule("pattern", pattern),
                None => {
                    self.unusable = true;
                    return None;
                }
            },
            "minimum" | "maximum" => {
                let strict =
                    if keyword == "minimum" { "exclusiveMinimum" } else { "exclusiveMaximum" };
                let is_strict = all.get(strict).and_then(switch) == Some(true);
                self.rule(if is_strict { strict } else { keyword }, number(value)?);
            }
            "exclusiveMinimum" | "exclusiveMaximum" if switch(value).is_none() => {
                self.rule(keyword, number(value)?);
            }
            "multipleOf" => self.rule(keyword, number(value).filter(|n| n.as_f64() > Some(0.0))?),
            "uniqueItems" => self.rule(keyword, switch(value)?),
            "required" if switch(value).is_none() => {
                let mut names = value.as_array()?.iter().filter_map(word).collect::<Vec<_>>();
                let mut seen = rustc_hash::FxHashSet::default();
                names.retain(|name| seen.insert(name.clone()));
                self.rule(keyword, names);
            }
            "dependentRequired" | "dependencies" => {
                let lists = value.as_object()?.iter().filter(|(_, names)| names.is_array());
                self.rule(
                    "dependentRequired",
                    Map::from_iter(lists.map(|(k, v)| (k.clone(), v.clone()))),
                );
            }
            "readOnly" | "writeOnly" => self.note(keyword, switch(value)?),
            "description" | "default" | "xml" | "contentMediaType" => {
                self.note(keyword, value.clone());
            }
            "contentEncoding" if value == "base64" && !all.contains_key("format") => {
                self.rule("format", "byte");
            }
            "example" | "x-example" => self.add_examples([value]),
            "examples" | "x-examples" | "x-extensible-enum" => match value {
                Value::Array(examples) => self.add_examples(examples),
                Value::Object(named) => {
                    self.add_examples(named.values().map(|one| one.get("value").unwrap_or(one)));
                }
                _ => self.add_examples([value]),
            },
            _ if COUNTS.contains(&keyword) => {
                self.rule(keyword, number(value)?.as_f64().filter(|n| *n >= 0.0)? as u64);
            }
            _ => {}
        }
        Some(())
    }

    fn take_types(&mut self, value: &Value) -> Option<()> {
        let mut types = Vec::new();
        for name in value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice) {
            let name = if name.is_null() { "null" } else { name.as_str()? };
            if name == "any" {
                return Some(());
            }
            let (kind, format) = type_named(&name.trim().to_ascii_lowercase())?;
            if let Some(format) = format {
                self.rules.entry("format").or_insert(format.into());
            }
            if !types.contains(&kind) {
                types.push(kind);
            }
        }
        self.types = types;
        Some(())
    }

    /// Where no member of the enum has the declared type, converts the members, or else trusts
    /// them over the type. Says whether it had to.
    fn reconcile_enum(&mut self) -> bool {
        let types = Types::from_iter(self.types.iter().copied());
        let Some(Value::Array(members)) = self.rules.get_mut("enum") else { return false };
        let fits = |member: &Value| types.allows(Type::of(member));
        if members.iter().any(fits) {
            return false;
        }
        let convert = |member: &Value| match member {
            Value::Null => Some(Value::Null),
            Value::String(text) => serde_json::from_str(text).ok().filter(fits),
            _ => word(member).map(Value::String).filter(fits),
        };
        match members.iter().map(convert).collect() {
            Some(converted) => *members = converted,
            None => self.types.clear(),
        }
        true
    }

    fn rule(&mut self, keyword: &str, value: impl Into<Value>) {
        self.rules.insert(keyword.to_owned(), value.into());
    }

    fn note(&mut self, keyword: &str, value: impl Into<Value>) {
        self.notes.insert(keyword.to_owned(), value.into());
    }

    fn add_examples<'v>(&mut self, more: impl IntoIterator<Item = &'v Value>) {
        if let Value::Array(known) = self.notes.entry("examples").or_insert(Value::Array(vec![])) {
            known.extend(more.into_iter().cloned());
        }
    }
}

/// The type of a name in lower case, and the format that it implies. Generators leak the names
/// of their own languages.
fn type_named(name: &str) -> Option<(Type, Option<&'static str>)> {
    Some(match name {
        "file" | "binary" => (Type::String, Some("binary")),
        "int" | "int32" | "short" => (Type::Integer, None),
        "long" | "int64" => (Type::Integer, Some("int64")),
        "float" | "double" | "decimal" | "bigdecimal" => (Type::Number, None),
        "bool" => (Type::Boolean, None),
        "str" | "text" => (Type::String, None),
        "uuid" | "guid" => (Type::String, Some("uuid")),
        "date" | "localdate" => (Type::String, Some("date")),
        "datetime" | "date-time" | "instant" => (Type::String, Some("date-time")),
        "list" => (Type::Array, None),
        "dict" | "map" => (Type::Object, None),
        _ => (Type::ALL.into_iter().find(|kind| kind.name() == name)?, None),
    })
}

/// A boolean, quoted or not.
pub(crate) fn switch(value: &Value) -> Option<bool> {
    value.as_bool().or_else(|| value.as_str()?.to_ascii_lowercase().parse().ok())
}

/// A scalar as text: YAML makes a number of the name `404`.
pub(crate) fn word(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

/// A number, quoted or not.
fn number(value: &Value) -> Option<Number> {
    value.as_number().cloned().or_else(|| value.as_str()?.trim().parse().ok())
}
