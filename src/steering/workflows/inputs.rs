//! The values of a workflow's inputs: the user's, else those that its schema states.

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::WorkflowInput;
use crate::settings::file::{Problem, UserFile};
use crate::text::did_you_mean;
use crate::yaml::{Content, Node};

const MOST_REFERENCES: usize = 64;

/// By name, each with where it was given.
#[derive(Default)]
pub struct GivenInputs(IndexMap<String, (Node, String)>);

impl GivenInputs {
    pub fn new(pairs: &[String], table: Option<&UserFile>) -> Result<Self, Problem> {
        let mut given = IndexMap::new();
        if let Some(file) = table {
            let members = file.node(&["inputs"]).members();
            let members = members.ok_or_else(|| file.problem(&["inputs"], "expected a table"))?;
            given.extend(
                members.iter().map(|(name, it)| (name.clone(), (it.clone(), file.place(it)))),
            );
        }
        for pair in pairs {
            let (name, text) = pair
                .split_once('=')
                .ok_or_else(|| Problem::new("--input", "expected NAME=VALUE"))?;
            let content = Content::Scalar { written: text.to_owned(), plain: true };
            given.insert(name.to_owned(), (Node { line: 0, content }, "--input".to_owned()));
        }
        Ok(Self(given))
    }

    /// A misspelt one would leave a workflow with its default.
    pub fn check_all_are_among(&self, known: &[&str]) -> Result<(), Problem> {
        match self.0.iter().find(|(name, _)| !known.contains(&name.as_str())) {
            Some((name, (_, place))) => {
                let advice = did_you_mean(name, known.iter().copied());
                Err(Problem::new(place, format!("no workflow has the input \"{name}\"{advice}")))
            }
            None => Ok(()),
        }
    }

    fn value(&self, name: &str, schema: &Value) -> Option<Value> {
        let (node, _) = self.0.get(name)?;
        let kind = schema["type"].as_str().or(is_password(schema).then_some("string"));
        Some(match (node.text(), kind) {
            (Some(text), Some("string")) => text.into(),
            (Some(text), Some(_)) => serde_json::from_str(text).unwrap_or_else(|_| text.into()),
            _ => node.to_value(),
        })
    }
}

/// A workflow's `inputs`, with the file's components where its references lead.
pub struct InputSchema(Value);

impl InputSchema {
    pub fn new(schema: Option<&Value>, components: &IndexMap<String, Value>) -> Self {
        Self(json!({"allOf": [schema.unwrap_or(&json!({}))], "components": {"inputs": components}}))
    }

    /// The schema and those that it takes in by `$ref` and `allOf`.
    fn parts<'s>(&'s self, schema: &'s Value) -> Vec<&'s Value> {
        let (mut parts, mut next) = (vec![schema], 0);
        while let Some(part) = parts.get(next).copied().filter(|_| next < MOST_REFERENCES) {
            let target = part["$ref"].as_str().and_then(|it| self.0.pointer(it.strip_prefix('#')?));
            parts.extend(target.into_iter().chain(part["allOf"].as_array().into_iter().flatten()));
            next += 1;
        }
        parts
    }

    /// Each input's name, with its keywords.
    pub fn properties(&self) -> IndexMap<&str, Value> {
        let all = self.parts(&self.0).into_iter().filter_map(|it| it["properties"].as_object());
        let keywords = |schema| {
            let parts = self.parts(schema).into_iter().rev().filter_map(Value::as_object);
            Value::Object(parts.flat_map(Clone::clone).collect())
        };
        all.flatten().map(|(name, schema)| (name.as_str(), keywords(schema))).collect()
    }

    pub fn passwords(&self) -> Vec<String> {
        let all = self.properties().into_iter().filter(|(_, schema)| is_password(schema));
        all.map(|(name, _)| name.to_owned()).collect()
    }

    pub fn values(&self, given: &GivenInputs) -> IndexMap<String, WorkflowInput> {
        let input = |(name, schema): (&str, Value)| {
            let stated =
                || ["/default", "/const"].iter().find_map(|it| schema.pointer(it)).cloned();
            let is_unique = schema["x-restest-unique"] == true;
            let value =
                given.value(name, &schema).or_else(stated).or(is_unique.then(|| "".into()))?;
            Some((name.to_owned(), WorkflowInput { value, is_unique }))
        };
        self.properties().into_iter().filter_map(input).collect()
    }

    /// The error repeats no value.
    pub fn check(&self, inputs: &IndexMap<String, WorkflowInput>) -> Result<(), String> {
        let values: Value =
            inputs.iter().map(|(name, it)| (name.clone(), it.value.clone())).collect();
        let validator = jsonschema::validator_for(&self.0)
            .map_err(|error| format!("the schema of its inputs cannot be used: {error}"))?;
        let is_final =
            |at: &str| inputs.get(at.trim_start_matches('/')).is_none_or(|it| !it.is_unique);
        match validator.iter_errors(&values).find(|error| is_final(error.instance_path().as_str()))
        {
            Some(error) => Err(format!(
                "inputs{}: {}; give inputs with --input NAME=VALUE, or [inputs] in restest.toml",
                error.instance_path(),
                error.masked(),
            )),
            None => Ok(()),
        }
    }
}

fn is_password(schema: &Value) -> bool {
    schema["format"] == "password"
}
