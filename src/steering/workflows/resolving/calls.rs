//! What a step calls, and with which values.

use std::sync::Arc;

use indexmap::IndexMap;
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use super::{Resolver, StepProblem, blame, component};
use crate::document::{Location, Operation, media_type, pointer_key};
use crate::exchange::Place;
use crate::steering::workflows::template::first_embedded;
use crate::steering::workflows::written::{WrittenParameter, WrittenRequestBody, WrittenStep};
use crate::steering::workflows::{
    BodyTemplate, JsonSelector, OperationCall, StepTarget, ValueTemplate, WorkflowCall,
};
use crate::steering::{may_name_a_resource, selector};
use crate::text::did_you_mean;
use crate::wire::{concrete_type, plain};

impl<'a> Resolver<'a> {
    pub fn target(&mut self, step: &WrittenStep) -> Result<StepTarget, StepProblem> {
        let operation = match (&step.operation_id, &step.operation_path, &step.workflow_id) {
            (Some(id), None, None) => self.operation_named(id).map_err(blame("operationId"))?,
            (None, Some(path), None) => self.operation_at(path).map_err(blame("operationPath"))?,
            (None, None, Some(name)) => {
                let call = self.workflow_call(name, &step.parameters, false);
                return call.map(StepTarget::Workflow).map_err(blame("workflowId"));
            }
            _ => {
                return Err((
                    "stepId",
                    "give one of operationId, operationPath and workflowId".into(),
                ));
            }
        };
        let parameters =
            self.parameters(operation, &step.parameters).map_err(blame("parameters"))?;
        let body = step.request_body.as_ref().map(|body| self.body(operation, body));
        let body = body.transpose().map_err(blame("requestBody"))?;
        let places = parameters.iter().map(|((at, name), it)| (Place::parameter(*at, name), it));
        for (place, template) in places.chain(body.iter().map(|it| (Place::body(), &it.payload))) {
            note_keys(operation, &place, template, &mut self.keys);
        }
        Ok(StepTarget::Operation(OperationCall { op: operation.id, parameters, body }))
    }

    /// A run tests one API. Of several sources, that is the one with the document's file name.
    fn check_source(&self, source: Option<usize>) -> Result<(), String> {
        let all = &self.entry.file.written.source_descriptions;
        let is_openapi = |kind: &Option<String>| kind.as_deref().is_none_or(|it| it == "openapi");
        let Some(source) = source.map(|at| &all[at]) else { return Ok(()) };
        let file_name = |address: &str| address.rsplit('/').next().map(str::to_owned);
        let apis = || all.iter().filter(|it| is_openapi(&it.kind));
        let alike: Vec<_> =
            apis().filter(|it| file_name(&it.url) == file_name(&self.api.source)).collect();
        if !is_openapi(&source.kind) {
            let kind = source.kind.as_deref().unwrap_or_default();
            Err(format!("operations of the {kind} source \"{}\" are not supported", source.name))
        } else if apis().count() > 1 && !matches!(alike[..], [only] if only.name == source.name) {
            Err(format!(
                "\"{}\" is not plainly the document under test, and steps on a second API are not supported",
                source.name
            ))
        } else {
            Ok(())
        }
    }

    fn operation_named(&self, name: &str) -> Result<&'a Operation, String> {
        let (source, id) = self.in_source(name)?;
        self.check_source(source)?;
        self.api.find(id).ok_or_else(|| selector::unknown(id, self.api))
    }

    /// Such as `{$sourceDescriptions.shop.url}#/paths/~1orders/post`.
    fn operation_at(&self, address: &str) -> Result<&'a Operation, String> {
        let form = "expected {$sourceDescriptions.NAME.url}#/paths/~1PATH/METHOD";
        let (source, pointer) = address.split_once("#/paths/").ok_or(form)?;
        self.check_source(self.in_source(source.trim_matches(['{', '}']))?.0)?;
        let pointer = percent_decode_str(pointer).decode_utf8_lossy();
        let (path, method) = pointer.rsplit_once('/').ok_or(form)?;
        let route = format!("{} {}", method.to_uppercase(), pointer_key(path));
        self.api.find(&route).ok_or_else(|| selector::unknown(&route, self.api))
    }

    /// The workflow's and then these, each with whether it is one of these.
    fn with_shared(
        &self,
        own: &[WrittenParameter],
    ) -> Result<Vec<(WrittenParameter, bool)>, String> {
        let reusable = &self.entry.file.written.components.parameters;
        let followed = |written: &WrittenParameter| {
            let Some(reference) = &written.reference else { return Ok(written.clone()) };
            let target = component(reusable, "parameters", reference)?.clone();
            let value =
                if written.value.is_null() { &target.value } else { &written.value }.clone();
            Ok::<_, String>(WrittenParameter { value, ..target })
        };
        let shared = self.entry.written.parameters.iter().map(|it| (it, false));
        shared
            .chain(own.iter().map(|it| (it, true)))
            .map(|(it, is_own)| Ok((followed(it)?, is_own)))
            .collect()
    }

    pub fn workflow_call(
        &self,
        name: &str,
        parameters: &[WrittenParameter],
        has_exchange: bool,
    ) -> Result<WorkflowCall, String> {
        let (workflow, mut inputs) = (self.workflow_named(name)?, IndexMap::new());
        let known = &self.entries[workflow].inputs;
        for (WrittenParameter { name: input, value, .. }, is_own) in self.with_shared(parameters)? {
            if known.contains(&input) {
                inputs.insert(input, self.template(&value, has_exchange)?);
            } else if is_own {
                let advice = did_you_mean(&input, known.iter().map(String::as_str));
                return Err(format!("the workflow {name} has no input \"{input}\"{advice}"));
            }
        }
        Ok(WorkflowCall { workflow, inputs })
    }

    fn parameters(
        &self,
        operation: &Operation,
        own: &[WrittenParameter],
    ) -> Result<IndexMap<(Location, Arc<str>), ValueTemplate>, String> {
        let mut all = IndexMap::new();
        for (WrittenParameter { name, location, value, .. }, is_own) in self.with_shared(own)? {
            let location = match location.as_deref() {
                Some("path") => Location::Path,
                Some("query") => Location::Query,
                Some("header") => Location::Header,
                Some("cookie") => Location::Cookie,
                Some(other) => return Err(format!("a parameter in {other} is not supported")),
                None if is_own => return Err(format!("the parameter \"{name}\" needs an `in`")),
                None => continue,
            };
            let declared = || operation.parameters.iter().filter(|it| it.location == location);
            let is_it = |other: &str| {
                other == name || location == Location::Header && other.eq_ignore_ascii_case(&name)
            };
            let name = match declared().find(|it| is_it(&it.name)) {
                Some(parameter) => parameter.name.clone(),
                None if location != Location::Path => name.into(),
                None if !is_own => continue,
                None => {
                    let advice = did_you_mean(&name, declared().map(|it| &*it.name));
                    return Err(format!("{} has no {{{name}}}{advice}", operation.path));
                }
            };
            all.insert((location, name), self.template(&value, false)?);
        }
        let mut keys = operation.parameters.iter().filter(|it| it.location == Location::Path);
        match keys.find(|key| !all.contains_key(&(Location::Path, key.name.clone()))) {
            Some(key) => Err(format!("{} needs a value for {{{}}}", operation.path, key.name)),
            None => Ok(all),
        }
    }

    fn body(
        &self,
        operation: &Operation,
        written: &WrittenRequestBody,
    ) -> Result<BodyTemplate, String> {
        let declared =
            operation.body.as_ref().map(|it| concrete_type(&self.api.schemas, &it.content[0]));
        let media_type = written.content_type.as_deref().map(Arc::from).or(declared);
        let media_type = media_type.unwrap_or_else(|| "application/json".into());
        let payload = match &written.payload {
            Value::Null if !written.replacements.is_empty() => json!({}),
            Value::String(text) if media_type::is_json(&media_type) => {
                serde_json::from_str(&with_expressions_quoted(text))
                    .unwrap_or_else(|_| text.as_str().into())
            }
            other => other.clone(),
        };
        let is_text = payload.is_string() && payload == written.payload;
        let payload = self.template(&payload, false)?;
        let is_text = is_text && !matches!(payload, ValueTemplate::Expression(_));
        if is_text && !written.replacements.is_empty() {
            return Err(
                "replacements in a payload that is text, such as XML, are not supported".into()
            );
        }
        let replacements = written.replacements.iter().map(|it| {
            Ok((
                JsonSelector::parse(&it.target, &it.target_selector_type)?,
                self.template(&it.value, false)?,
            ))
        });
        let replacements = replacements.collect::<Result<_, String>>()?;
        Ok(BodyTemplate { media_type, payload, is_text, replacements })
    }
}

/// Makes JSON of `{"id": {$inputs.id}}`. Its values are then escaped, and their origins known.
fn with_expressions_quoted(mut rest: &str) -> String {
    let (mut json, mut is_in_text) = (String::new(), false);
    while let Some((before, expression, after)) = first_embedded(rest) {
        is_in_text ^= before.replace("\\\\", "").replace("\\\"", "").matches('"').count() % 2 == 1;
        json += before;
        json +=
            &if is_in_text { format!("{{{expression}}}") } else { json!(expression).to_string() };
        rest = after;
    }
    json + rest
}

fn note_keys(
    operation: &Operation,
    place: &Place,
    template: &ValueTemplate,
    keys: &mut Vec<Value>,
) {
    match template {
        ValueTemplate::Constant(value) if may_name_a_resource(operation, place) => {
            keys.push(plain(value).into())
        }
        ValueTemplate::List(items) => {
            items.iter().for_each(|it| note_keys(operation, place, it, keys))
        }
        ValueTemplate::Map(members) => members.iter().for_each(|(name, member)| {
            note_keys(operation, &place.member(&name.as_str().into()), member, keys)
        }),
        _ => {}
    }
}
