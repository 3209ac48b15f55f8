//! Arazzo workflows, read and resolved against the document. `sequences/workflows` runs them.
//!
//! `files` reads the files into the types of `written`, and `resolving` makes these of them.

mod condition;
mod criterion;
mod expression;
mod files;
mod inputs;
mod resolving;
mod template;
#[cfg(test)]
mod tests;
mod traced;
mod written;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

pub use condition::SimpleCondition;
pub use criterion::Criterion;
pub use expression::{ExpressionSubject, RuntimeExpression, WorkflowScope};
pub use files::{from_plugin, read};
use indexmap::IndexMap;
use serde_json::Value;
pub use template::{JsonSelector, ValueTemplate};
pub use traced::TracedValue;

use crate::document::{Location, OpId};
use crate::schema::word;

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "What is tested")]
pub struct WorkflowOptions {
    /// Run the workflows of an Arazzo file, and probe their steps. Repeatable
    #[arg(long, value_name = "FILE")]
    pub workflow: Vec<PathBuf>,
    /// An input of the workflows. Repeatable
    #[arg(long, value_name = "NAME=VALUE")]
    pub input: Vec<String>,
    /// A replay runs none, and only needs the secrets that its report masks.
    #[arg(skip)]
    pub only_for_secrets: bool,
}

/// Workflows that may call each other, by their indices.
#[derive(Debug, Default)]
pub struct Workflows {
    pub all: Vec<Workflow>,
    /// Those that the run starts. The others run when they are called.
    pub started: Vec<usize>,
    /// The user wrote them, so the ids in them are leave to change what they name.
    pub is_leave: bool,
    /// The values written in them that may name a resource.
    pub keys: Vec<Value>,
}

#[derive(Debug)]
pub struct Workflow {
    pub id: String,
    /// What it has unless its caller gives another.
    pub inputs: IndexMap<String, WorkflowInput>,
    /// The names of the inputs whose format is `password`.
    pub passwords: Vec<String>,
    pub depends_on: Vec<usize>,
    pub steps: Vec<WorkflowStep>,
    pub outputs: NamedTemplates,
    pub is_probed: bool,
}

#[derive(Debug)]
pub struct WorkflowInput {
    pub value: Value,
    /// It gets a new ending each time that the workflow runs.
    pub is_unique: bool,
}

pub type NamedTemplates = IndexMap<String, ValueTemplate>;

#[derive(Debug)]
pub struct WorkflowStep {
    pub id: String,
    pub target: StepTarget,
    pub criteria: Vec<Criterion>,
    pub on_success: Vec<StepAction>,
    pub on_failure: Vec<StepAction>,
    pub outputs: NamedTemplates,
}

#[derive(Debug)]
pub enum StepTarget {
    Operation(OperationCall),
    Workflow(WorkflowCall),
}

#[derive(Debug)]
pub struct OperationCall {
    pub op: OpId,
    pub parameters: IndexMap<(Location, Arc<str>), ValueTemplate>,
    pub body: Option<BodyTemplate>,
}

#[derive(Debug)]
pub struct BodyTemplate {
    pub media_type: Arc<str>,
    pub payload: ValueTemplate,
    /// The payload is the body's very text.
    pub is_text: bool,
    pub replacements: Vec<(JsonSelector, ValueTemplate)>,
}

#[derive(Debug)]
pub struct WorkflowCall {
    pub workflow: usize,
    pub inputs: NamedTemplates,
}

#[derive(Debug)]
pub struct StepAction {
    pub criteria: Vec<Criterion>,
    pub kind: StepActionKind,
}

#[derive(Debug)]
pub enum StepActionKind {
    End,
    Goto(Destination),
    Retry { after: Duration, limit: u32, first: Option<Destination> },
}

#[derive(Debug)]
pub enum Destination {
    Step(usize),
    Workflow(WorkflowCall),
}

/// What a run has to say of a workflow that it started.
#[derive(Clone, Debug)]
pub enum WorkflowNews {
    Passed,
    Failed,
    /// It is no pass, and no fault of the API's either.
    Unfinished(String),
    NotProbed(String),
}

impl Workflow {
    /// The workflows that its steps and their actions call.
    fn callees(&self) -> impl Iterator<Item = usize> {
        self.calls().map(|call| call.workflow)
    }

    fn calls(&self) -> impl Iterator<Item = &WorkflowCall> {
        let actions = self.steps.iter().flat_map(|it| it.on_success.iter().chain(&it.on_failure));
        let by_action = actions.filter_map(|action| match &action.kind {
            StepActionKind::Goto(Destination::Workflow(call))
            | StepActionKind::Retry { first: Some(Destination::Workflow(call)), .. } => Some(call),
            _ => None,
        });
        let by_step = self.steps.iter().filter_map(|step| match &step.target {
            StepTarget::Workflow(call) => Some(call),
            StepTarget::Operation(_) => None,
        });
        by_step.chain(by_action)
    }
}

impl Workflows {
    /// The names and values of the inputs that are passwords, or are named like a secret.
    pub fn secrets(&self, is_secret_name: fn(&str) -> bool) -> Vec<(&str, String)> {
        let is_secret =
            |of: &Workflow, name: &String| of.passwords.contains(name) || is_secret_name(name);
        let mut secrets = indexmap::IndexSet::new();
        for workflow in &self.all {
            let own = workflow.inputs.iter().map(|(name, input)| (workflow, name, &input.value));
            let passed = workflow.calls().flat_map(|call| {
                call.inputs.iter().filter_map(|(name, template)| {
                    let value = match template {
                        ValueTemplate::Constant(value) => value,
                        ValueTemplate::Expression(it) => {
                            &workflow.inputs.get(it.written.strip_prefix("$inputs.")?)?.value
                        }
                        _ => return None,
                    };
                    Some((&self.all[call.workflow], name, value))
                })
            });
            let found = own.chain(passed).filter(|(of, name, _)| is_secret(of, name));
            let texts = found.filter_map(|(_, name, value)| Some((name.as_str(), word(value)?)));
            secrets.extend(texts.filter(|(_, text)| !text.is_empty()));
        }
        secrets.into_iter().collect()
    }

    /// This workflow, and all that it may run.
    fn within(&self, first: usize) -> indexmap::IndexSet<usize> {
        let (mut found, mut next) = (indexmap::IndexSet::from([first]), 0);
        while let Some(workflow) = found.get_index(next).map(|at| &self.all[*at]) {
            found.extend(workflow.callees().chain(workflow.depends_on.iter().copied()));
            next += 1;
        }
        found
    }

    /// The operations that a workflow may send to.
    pub fn operations(&self, workflow: usize) -> impl Iterator<Item = OpId> {
        let steps = self.within(workflow).into_iter().flat_map(|at| &self.all[at].steps);
        steps.filter_map(|step| match &step.target {
            StepTarget::Operation(call) => Some(call.op),
            StepTarget::Workflow(_) => None,
        })
    }
}
