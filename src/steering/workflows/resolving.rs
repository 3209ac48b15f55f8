//! From what Arazzo files say to workflows that can run. All that can be wrong is found here.

mod actions;
mod calls;

use indexmap::IndexMap;
use serde_json::Value;

use super::expression::ELAPSED;
use super::files::WorkflowFile;
use super::inputs::{GivenInputs, InputSchema};
use super::written::{WrittenCriterion, WrittenStep, WrittenWorkflow, language};
use super::{
    Criterion, NamedTemplates, StepTarget, ValueTemplate, Workflow, WorkflowStep, Workflows,
};
use crate::document::Api;
use crate::exchange::{CriterionKind, CriterionText};
use crate::settings::file::Problem;
use crate::text::did_you_mean;

/// Arazzo leaves open what a step with no criteria needs.
const SUCCESS: &str = "$statusCode >= 200 && $statusCode < 300";

pub fn resolve(
    files: &[WorkflowFile],
    given: &GivenInputs,
    api: &Api,
) -> Result<Workflows, Problem> {
    let entries = files.iter().enumerate().flat_map(|(at, file)| {
        file.written.workflows.iter().enumerate().map(move |(index, written)| {
            let schema = InputSchema::new(written.inputs.as_ref(), &file.written.components.inputs);
            let inputs = schema.properties().keys().map(|name| name.to_string()).collect();
            WorkflowEntry {
                file,
                file_index: at,
                index: index.to_string(),
                written,
                schema,
                inputs,
            }
        })
    });
    let entries: Vec<_> = entries.collect();
    let inputs = entries.iter().flat_map(|entry| &entry.inputs).map(String::as_str);
    given.check_all_are_among(&inputs.collect::<Vec<_>>())?;

    let mut workflows = Workflows::default();
    for entry in &entries {
        let mut resolver =
            Resolver { api, entries: &entries, entry, names: Vec::new(), keys: Vec::new() };
        let workflow = resolver.workflow(given)?;
        workflows.keys.extend(resolver.keys);
        let plain = workflow.inputs.iter().filter(|(name, _)| !workflow.passwords.contains(name));
        workflows.keys.extend(plain.map(|(_, input)| input.value.clone()));
        workflows.all.push(workflow);
    }
    let called = workflows.all.iter().enumerate();
    let called: Vec<_> =
        called.flat_map(|(at, it)| it.callees().filter(move |to| *to != at)).collect();
    workflows.started = (0..entries.len())
        .filter(|at| entries[*at].file.is_named && !called.contains(at))
        .collect();
    check_what_runs(&workflows, &entries)?;
    Ok(workflows)
}

fn check_what_runs(workflows: &Workflows, entries: &[WorkflowEntry]) -> Result<(), Problem> {
    let reached: Vec<_> = workflows.started.iter().flat_map(|at| workflows.within(*at)).collect();
    let depended_on: Vec<_> = workflows.all.iter().flat_map(|it| &it.depends_on).collect();
    for (at, (entry, workflow)) in entries.iter().zip(&workflows.all).enumerate() {
        let mut earlier = entries[..at].iter().filter(|other| {
            other.file_index == entry.file_index || other.file.is_named && entry.file.is_named
        });
        if workflow.id.is_empty() || earlier.any(|other| other.written.workflow_id == workflow.id) {
            return Err(entry.problem(&[], "a workflow needs a workflowId that no other has"));
        } else if entry.file.is_named && !reached.contains(&at) {
            return Err(
                entry.problem(&[], "these workflows only call each other, so none would start")
            );
        } else if workflows.started.contains(&at) || depended_on.contains(&&at) {
            entry.schema.check(&workflow.inputs).map_err(|why| entry.problem(&["inputs"], why))?;
        }
    }
    Ok(())
}

/// A workflow of any of the files.
struct WorkflowEntry<'f> {
    file: &'f WorkflowFile,
    file_index: usize,
    /// Among the file's workflows.
    index: String,
    written: &'f WrittenWorkflow,
    schema: InputSchema,
    inputs: Vec<String>,
}

impl WorkflowEntry<'_> {
    fn problem(&self, path: &[&str], why: impl std::fmt::Display) -> Problem {
        let message = format!("workflow \"{}\": {why}", self.written.workflow_id);
        self.file.file.problem(&[&["workflows", &self.index], path].concat(), message)
    }
}

struct Resolver<'a> {
    api: &'a Api,
    entries: &'a [WorkflowEntry<'a>],
    entry: &'a WorkflowEntry<'a>,
    /// What expressions may name at this point.
    names: Vec<String>,
    keys: Vec<Value>,
}

/// The member of a step that is to blame, and why.
type StepProblem = (&'static str, String);

fn blame(member: &'static str) -> impl Fn(String) -> StepProblem {
    move |why| (member, why)
}

impl Resolver<'_> {
    fn workflow(&mut self, given: &GivenInputs) -> Result<Workflow, Problem> {
        let (entry, written) = (self.entry, self.entry.written);
        let depends_on = written.depends_on.iter().map(|name| self.workflow_named(name));
        let depends_on = depends_on
            .collect::<Result<_, _>>()
            .map_err(|why| entry.problem(&["dependsOn"], why))?;
        self.names.extend(entry.inputs.iter().map(|name| format!("$inputs.{name}")));
        for other in self.entries {
            let id = &other.written.workflow_id;
            self.names
                .extend(other.inputs.iter().map(|name| format!("$workflows.{id}.inputs.{name}")));
            let outputs = other.written.outputs.keys();
            self.names.extend(outputs.map(|name| format!("$workflows.{id}.outputs.{name}")));
        }
        let outputs_of = |step: &WrittenStep| -> Vec<_> {
            step.outputs
                .keys()
                .map(|name| format!("$steps.{}.outputs.{name}", step.step_id))
                .collect()
        };
        // With a jump, a later step may well have run before an earlier one.
        if self.has_jumps() {
            self.names.extend(written.steps.iter().flat_map(outputs_of));
        }
        let mut steps = Vec::new();
        for (at, step) in written.steps.iter().enumerate() {
            steps.push(self.step(at, step, outputs_of(step)).map_err(|(member, why)| {
                entry.problem(
                    &["steps", &at.to_string(), member],
                    format!("step \"{}\": {why}", step.step_id),
                )
            })?);
        }
        if steps.is_empty() {
            return Err(entry.problem(&[], "it has no steps"));
        }
        Ok(Workflow {
            passwords: entry.schema.passwords(),
            id: written.workflow_id.clone(),
            inputs: entry.schema.values(given),
            depends_on,
            steps,
            outputs: self
                .outputs(&written.outputs)
                .map_err(|why| entry.problem(&["outputs"], why))?,
            is_probed: written.is_probed.unwrap_or(true),
        })
    }

    fn step(
        &mut self,
        at: usize,
        step: &WrittenStep,
        outputs: Vec<String>,
    ) -> Result<WorkflowStep, StepProblem> {
        let is_earlier =
            |id: &String| self.entry.written.steps[..at].iter().any(|it| it.step_id == *id);
        if step.step_id.is_empty() || is_earlier(&step.step_id) {
            return Err(("stepId", "a step needs a stepId that no other has".to_owned()));
        } else if let Some(other) = step.depends_on.iter().find(|id| !is_earlier(id)) {
            let why =
                format!("dependsOn is supported only for an earlier step, which {other} is not");
            return Err(("dependsOn", why));
        }
        let target = self.target(step)?;
        self.names.retain(|name| !name.starts_with("$outputs."));
        if let StepTarget::Workflow(call) = &target {
            let outputs = self.entries[call.workflow].written.outputs.keys();
            self.names.extend(outputs.map(|name| format!("$outputs.{name}")));
        }
        let mut criteria =
            self.criteria(&step.success_criteria).map_err(blame("successCriteria"))?;
        let is_a_request = matches!(target, StepTarget::Operation(_));
        let implied = (criteria.is_empty() && is_a_request).then(|| SUCCESS.to_owned());
        let in_time = step.timeout.map(|most| format!("{ELAPSED} <= {most}"));
        if in_time.is_some() && !is_a_request {
            return Err(("timeout", "a timeout on a whole workflow is not supported".to_owned()));
        }
        for condition in implied.into_iter().chain(in_time) {
            let text = CriterionText { condition, context: None, kind: CriterionKind::Simple };
            criteria.push(Criterion::compile(text).map_err(blame("timeout"))?);
        }
        let own_outputs = self.outputs(&step.outputs).map_err(blame("outputs"))?;
        self.names.extend(outputs);
        Ok(WorkflowStep {
            id: step.step_id.clone(),
            target,
            criteria,
            on_success: self.actions(&step.on_success, true).map_err(blame("onSuccess"))?,
            on_failure: self.actions(&step.on_failure, false).map_err(blame("onFailure"))?,
            outputs: own_outputs,
        })
    }

    fn outputs(&self, written: &IndexMap<String, Value>) -> Result<NamedTemplates, String> {
        written.iter().map(|(name, it)| Ok((name.clone(), self.template(it, true)?))).collect()
    }

    fn template(&self, value: &Value, has_exchange: bool) -> Result<ValueTemplate, String> {
        let template = ValueTemplate::parse(&self.with_constants(value))?;
        template.expressions().iter().try_for_each(|it| it.check(&self.names, has_exchange))?;
        Ok(template)
    }

    /// Fills in the expressions that are about the file itself.
    fn with_constants(&self, value: &Value) -> Value {
        let file = &self.entry.file.written;
        let sources = file.source_descriptions.iter();
        let sources = sources.map(|it| (format!("$sourceDescriptions.{}.url", it.name), &it.url));
        let constants = sources.chain(file.own_address.iter().map(|it| ("$self".to_owned(), it)));
        match value {
            Value::String(text) => {
                Value::String(constants.fold(text.clone(), |text, (name, it)| {
                    if text == name { it.clone() } else { text.replace(&format!("{{{name}}}"), it) }
                }))
            }
            Value::Array(items) => items.iter().map(|item| self.with_constants(item)).collect(),
            Value::Object(members) => {
                members.iter().map(|(name, it)| (name.clone(), self.with_constants(it))).collect()
            }
            plain => plain.clone(),
        }
    }

    fn criteria(&self, written: &[WrittenCriterion]) -> Result<Vec<Criterion>, String> {
        let criterion = |written: &WrittenCriterion| {
            let kind = match language(&written.kind, written.version.as_deref())? {
                None | Some("simple") => CriterionKind::Simple,
                Some("regex") => CriterionKind::Regex,
                Some("jsonpath") => CriterionKind::Jsonpath,
                Some(other) => {
                    return Err(format!("a criterion is simple, regex or jsonpath, not {other}"));
                }
            };
            let condition = crate::wire::plain(&written.condition).into_owned();
            let criterion = Criterion::compile(CriterionText {
                condition,
                context: written.context.clone(),
                kind,
            })?;
            criterion.expressions().iter().try_for_each(|it| it.check(&self.names, true))?;
            Ok(criterion)
        };
        written.iter().map(criterion).collect()
    }

    /// The index of the source that an id begins with, and the rest.
    fn in_source<'n>(&self, name: &'n str) -> Result<(Option<usize>, &'n str), String> {
        let Some(rest) = name.strip_prefix("$sourceDescriptions.") else { return Ok((None, name)) };
        let (source, rest) = rest.split_once('.').unwrap_or((rest, ""));
        let names =
            || self.entry.file.written.source_descriptions.iter().map(|it| it.name.as_str());
        let at = names().position(|it| it == source);
        let unknown =
            || format!("no source is called \"{source}\"{}", did_you_mean(source, names()));
        Ok((Some(at.ok_or_else(unknown)?), rest))
    }

    fn workflow_named(&self, name: &str) -> Result<usize, String> {
        let (source, id) = self.in_source(name)?;
        let file = source.map_or(Some(self.entry.file_index), |at| self.entry.file.sources[at]);
        let file = file.ok_or("only a source of type arazzo that is a local file is supported")?;
        let known = || self.entries.iter().enumerate().filter(|(_, it)| it.file_index == file);
        let found = known().find(|(_, it)| it.written.workflow_id == id).map(|(at, _)| at);
        let advice = || did_you_mean(id, known().map(|(_, it)| it.written.workflow_id.as_str()));
        found.ok_or_else(|| format!("no workflow is called \"{id}\"{}", advice()))
    }
}

/// The component that a reference such as `$components.parameters.page` names.
fn component<'c, T>(
    all: &'c IndexMap<String, T>,
    section: &str,
    reference: &str,
) -> Result<&'c T, String> {
    let name = reference.strip_prefix(&format!("$components.{section}."));
    name.and_then(|name| all.get(name)).ok_or_else(|| {
        let advice = did_you_mean(name.unwrap_or_default(), all.keys().map(String::as_str));
        format!("{reference} is not among components.{section}{advice}")
    })
}
