//! An Arazzo 1.0 or 1.1 file as it is written, less its extensions and what only describes it.

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct ArazzoFile {
    #[serde(rename = "$self")]
    pub own_address: Option<String>,
    pub source_descriptions: Vec<WrittenSourceDescription>,
    pub workflows: Vec<WrittenWorkflow>,
    #[serde(default)]
    pub components: WrittenComponents,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WrittenSourceDescription {
    pub name: String,
    pub url: String,
    #[serde(rename = "type")]
    pub kind: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct WrittenComponents {
    pub inputs: IndexMap<String, Value>,
    pub parameters: IndexMap<String, WrittenParameter>,
    pub success_actions: IndexMap<String, WrittenAction>,
    pub failure_actions: IndexMap<String, WrittenAction>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct WrittenWorkflow {
    pub workflow_id: String,
    pub inputs: Option<Value>,
    pub depends_on: Vec<String>,
    pub steps: Vec<WrittenStep>,
    pub success_actions: Vec<WrittenAction>,
    pub failure_actions: Vec<WrittenAction>,
    pub outputs: IndexMap<String, Value>,
    pub parameters: Vec<WrittenParameter>,
    #[serde(rename = "x-restest-probe")]
    pub is_probed: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct WrittenStep {
    pub step_id: String,
    pub operation_id: Option<String>,
    pub operation_path: Option<String>,
    pub workflow_id: Option<String>,
    pub parameters: Vec<WrittenParameter>,
    pub request_body: Option<WrittenRequestBody>,
    pub success_criteria: Vec<WrittenCriterion>,
    pub on_success: Vec<WrittenAction>,
    pub on_failure: Vec<WrittenAction>,
    pub outputs: IndexMap<String, Value>,
    pub timeout: Option<u32>,
    pub depends_on: Vec<String>,
}

/// Or a reference to one.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WrittenParameter {
    pub reference: Option<String>,
    pub name: String,
    #[serde(rename = "in")]
    pub location: Option<String>,
    pub value: Value,
}

/// Or a reference to one.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct WrittenAction {
    pub reference: Option<String>,
    pub name: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub workflow_id: Option<String>,
    pub step_id: Option<String>,
    pub parameters: Vec<WrittenParameter>,
    pub retry_after: f64,
    pub retry_limit: Option<u32>,
    pub criteria: Vec<WrittenCriterion>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WrittenCriterion {
    /// A bare `true` is no text to YAML.
    pub condition: Value,
    pub context: Option<String>,
    #[serde(default, rename = "type")]
    pub kind: Value,
    /// Arazzo 1.0's schema has it beside the type.
    pub version: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct WrittenRequestBody {
    pub content_type: Option<String>,
    pub payload: Value,
    pub replacements: Vec<WrittenReplacement>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct WrittenReplacement {
    pub target: String,
    #[serde(default)]
    pub target_selector_type: Value,
    pub value: Value,
}

/// The name in a `type`, which is a word or an Expression Type Object.
pub fn language<'v>(kind: &'v Value, version: Option<&'v str>) -> Result<Option<&'v str>, String> {
    let name = kind.as_str().or(kind["type"].as_str());
    match (name, kind["version"].as_str().or(version)) {
        (None, _) if !kind.is_null() => Err("expected a type, such as jsonpath".to_owned()),
        (Some("xpath"), _) => Err("XPath is not supported".to_owned()),
        (_, None | Some("rfc9535" | "rfc6901")) => Ok(name),
        (_, Some(other)) => Err(format!("{other} is not supported; JSONPath is that of RFC 9535")),
    }
}
