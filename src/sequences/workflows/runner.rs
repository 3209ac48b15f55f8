//! Going through a workflow's steps and actions.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use fastrand::Rng;
use indexmap::IndexMap;

use super::{failure, request};
use crate::checks::Finding;
use crate::exchange::{Exchange, Hold, Id, Sequence, Step, TestCase};
use crate::sequences::SequenceContext;
use crate::sequences::reach::proofs;
use crate::steering::workflows::{
    Criterion, Destination, NamedTemplates, RuntimeExpression, StepAction, StepActionKind,
    StepTarget, TracedValue, WorkflowCall, WorkflowScope, WorkflowStep, Workflows,
};

/// A `goto` may loop for ever, and a workflow may call itself.
const MOST_STEPS_TAKEN: usize = 1000;
const DEEPEST_CALL: usize = 16;

/// The index of a workflow, and of a step in it.
pub type StepAddress = (usize, usize);
type NamedValues = IndexMap<String, TracedValue>;

pub enum Halt {
    Failed(Box<Finding>),
    Unfinished(String),
    /// At the step that it was to stop before, with that step's request.
    Arrived(Box<TestCase>),
}

pub struct WorkflowRunner<'w> {
    pub context: &'w SequenceContext,
    pub workflows: &'w Workflows,
    /// Without the attempts that were tried again.
    pub exchanges: Vec<Arc<Exchange>>,
    /// The steps that sent a request, each with the id of its last.
    pub sent: IndexMap<StepAddress, Id>,
    /// For retries.
    pub waited: Duration,
    rng: Rng,
    /// `Some(None)` is a set-up that runs to the end, and `None` the run for the verdict.
    stop_before: Option<Option<StepAddress>>,
    /// `$workflows`, of those that have ended.
    ended: WorkflowScope,
    completed: Vec<usize>,
    steps_taken: usize,
    depth: usize,
    may_be_copied: bool,
}

impl<'w> WorkflowRunner<'w> {
    pub fn new(
        context: &'w SequenceContext,
        workflows: &'w Workflows,
        rng: Rng,
        stop_before: Option<Option<StepAddress>>,
    ) -> Self {
        let (exchanges, sent, waited, ended, completed, steps_taken, depth) = Default::default();
        Self {
            context,
            workflows,
            exchanges,
            sent,
            waited,
            rng,
            stop_before,
            ended,
            completed,
            steps_taken,
            depth,
            may_be_copied: true,
        }
    }

    pub async fn start(&mut self, at: usize) -> Result<(), Halt> {
        self.may_be_copied = self.workflows.all[at].is_probed;
        self.workflow(at, NamedValues::new()).await.map(drop)
    }

    /// Gives its outputs.
    async fn workflow(&mut self, at: usize, given: NamedValues) -> Result<NamedValues, Halt> {
        if self.depth == DEEPEST_CALL {
            return Err(Halt::Unfinished(format!(
                "workflows call each other over {DEEPEST_CALL} deep"
            )));
        }
        self.depth += 1;
        let outputs = Box::pin(self.steps(at, given)).await;
        self.depth -= 1;
        outputs
    }

    async fn steps(&mut self, at: usize, given: NamedValues) -> Result<NamedValues, Halt> {
        let workflow = &self.workflows.all[at];
        for &earlier in &workflow.depends_on {
            if !self.completed.contains(&earlier) {
                self.workflow(earlier, NamedValues::new()).await?;
            }
        }
        let own = workflow
            .inputs
            .iter()
            .map(|(name, it)| (name.clone(), request::input(it, &mut self.rng)));
        let inputs: NamedValues = own.chain(given).collect();
        let mut scope = self.ended.clone();
        let own_name = |part| format!("$workflows.{}.{part}", workflow.id);
        name(&mut scope, "$inputs", &inputs);
        name(&mut scope, &own_name("inputs"), &inputs);
        let mut next = 0;
        while next < workflow.steps.len() {
            next = match self.step_with_retries((at, next), &mut scope).await? {
                None => next + 1,
                Some(StepActionKind::Goto(Destination::Step(step))) => *step,
                Some(StepActionKind::Goto(Destination::Workflow(call))) => {
                    self.call(call, &mut scope).await?;
                    break;
                }
                Some(_) => break,
            };
        }
        let outputs = self.render(&workflow.outputs, &scope);
        name(&mut self.ended, &own_name("inputs"), &inputs);
        name(&mut self.ended, &own_name("outputs"), &outputs);
        self.completed.push(at);
        Ok(outputs)
    }

    /// Gives the action that says where to go next, if one does.
    async fn step_with_retries(
        &mut self,
        address: StepAddress,
        scope: &mut WorkflowScope,
    ) -> Result<Option<&'w StepActionKind>, Halt> {
        let step = self.step_at(address);
        let mut retries = vec![0; step.on_failure.len()];
        loop {
            let before = self.exchanges.len();
            let failure = match self.step(address, scope).await {
                Ok(()) => {
                    let action = step.on_success.iter().find(|it| self.applies(it, scope));
                    return Ok(action.map(|action| &action.kind));
                }
                Err(Halt::Arrived(case)) => return Err(Halt::Arrived(case)),
                Err(halt) if self.exchanges.len() == before => return Err(halt),
                Err(halt) => halt,
            };
            let is_open = |(action, used): &(&StepAction, &mut u32)| {
                !matches!(action.kind, StepActionKind::Retry { limit, .. } if **used >= limit)
                    && self.applies(action, scope)
            };
            let (action, used) = match step.on_failure.iter().zip(&mut retries).find(is_open) {
                Some(found) => found,
                None => return Err(failure),
            };
            let (after, first) = match &action.kind {
                StepActionKind::End => return Err(failure),
                goto @ StepActionKind::Goto(_) => return Ok(Some(goto)),
                StepActionKind::Retry { after, first, .. } => (*after, first),
            };
            *used += 1;
            let told = self.exchanges.last().and_then(|last| {
                let sent_at = || {
                    SystemTime::UNIX_EPOCH + last.interaction.sent_at.as_duration().unsigned_abs()
                };
                last.interaction.outcome.response()?.retry_after(sent_at)
            });
            match first {
                Some(Destination::Step(other)) => self.step((address.0, *other), scope).await?,
                Some(Destination::Workflow(call)) => self.call(call, scope).await?,
                None => drop(
                    self.exchanges
                        .pop_if(|it| !it.succeeded() || it.interaction.request.method.is_safe()),
                ),
            }
            self.wait(told.unwrap_or(after)).await;
        }
    }

    async fn step(&mut self, address: StepAddress, scope: &mut WorkflowScope) -> Result<(), Halt> {
        let step = self.step_at(address);
        let unfinished = |why: String| Halt::Unfinished(format!("step \"{}\" {why}", step.id));
        self.steps_taken += 1;
        if self.steps_taken > MOST_STEPS_TAKEN {
            return Err(unfinished(format!(
                "comes after {MOST_STEPS_TAKEN} others; does a goto loop?"
            )));
        }
        match &step.target {
            StepTarget::Workflow(call) => self.call(call, scope).await?,
            StepTarget::Operation(call) => {
                let case =
                    request::test_case(self.context, self.workflows, call, scope, &mut self.rng);
                let case = case.map_err(unfinished)?;
                if self.stop_before == Some(Some(address)) {
                    return Err(Halt::Arrived(case.into()));
                }
                let exchange = self.send(case).await.map_err(unfinished)?;
                self.sent.insert(address, exchange.id());
                self.exchanges.push(exchange);
            }
        }
        if let Some(unmet) = step.criteria.iter().find(|it| !self.holds(it, scope)) {
            return Err(failure::halt(self, address, unmet, scope));
        }
        let outputs = self.render(&step.outputs, scope);
        let prefix = format!("$steps.{}.outputs", step.id);
        scope.retain(|name, _| !name.starts_with(&prefix));
        name(scope, &prefix, &outputs);
        Ok(())
    }

    async fn call(&mut self, call: &WorkflowCall, scope: &mut WorkflowScope) -> Result<(), Halt> {
        let mut inputs = NamedValues::new();
        for (name, template) in &call.inputs {
            let value = template.render(scope, self.last()).map_err(|it| {
                Halt::Unfinished(format!(
                    "the input {name} needs {}, which has no value",
                    it.written
                ))
            });
            inputs.extend(value?.map(|value| (name.clone(), value)));
        }
        let outputs = self.workflow(call.workflow, inputs).await?;
        scope.extend(self.ended.clone());
        scope.retain(|name, _| !name.starts_with("$outputs."));
        name(scope, "$outputs", &outputs);
        Ok(())
    }

    async fn send(&mut self, case: TestCase) -> Result<Arc<Exchange>, String> {
        // The run copies and mutates what was accepted, unless that is a step of a sequence.
        let sequence = (!self.may_be_copied).then(|| Sequence {
            shape: "workflow".into(),
            step: self.exchanges.len() + 1,
            follows: self.exchanges.last().map(|last| last.id()).into_iter().collect(),
            description: "a step of a workflow".into(),
        });
        let step = Step { is_examined: true, sequence, ..Step::exact(case.clone()) };
        let mut answer = self.context.attempt(step.clone()).await;
        if let Err(Some(veto)) = answer {
            proofs::earn(self.context, veto, &case, &self.exchanges, self.rng.fork()).await;
            answer = self.context.attempt(step).await;
        }
        answer.map(|answer| answer.exchange).map_err(|veto| match veto {
            Some(veto) => format!("was not sent: {}", veto.words().1),
            None => "was not sent: its request could not be built, or had no turn".to_owned(),
        })
    }

    /// Others may send meanwhile.
    async fn wait(&mut self, length: Duration) {
        self.waited = self.waited.saturating_add(length);
        self.context.release();
        self.context
            .pause(length.min(self.context.budget.unwrap_or(Duration::from_secs(86_400))))
            .await;
        if self.stop_before.is_none() {
            self.context.hold(Hold::Everything);
        }
    }

    pub fn has_completed(&self, workflow: usize) -> bool {
        self.completed.contains(&workflow)
    }

    pub fn step_at(&self, (workflow, step): StepAddress) -> &'w WorkflowStep {
        &self.workflows.all[workflow].steps[step]
    }

    fn last(&self) -> Option<&Exchange> {
        self.exchanges.last().map(Arc::as_ref)
    }

    fn applies(&self, action: &StepAction, scope: &WorkflowScope) -> bool {
        action.criteria.iter().all(|criterion| self.holds(criterion, scope))
    }

    fn holds(&self, criterion: &Criterion, scope: &WorkflowScope) -> bool {
        self.objections(criterion, scope).is_empty()
    }

    pub fn objections(&self, criterion: &Criterion, scope: &WorkflowScope) -> Vec<String> {
        criterion.objections(|it: &RuntimeExpression| {
            it.value(scope, self.last()).unwrap_or_default().value
        })
    }

    /// An output with no value matters only once something needs it.
    fn render(&self, templates: &NamedTemplates, scope: &WorkflowScope) -> NamedValues {
        let each = templates.iter();
        each.filter_map(|(name, it)| Some((name.clone(), it.render(scope, self.last()).ok()??)))
            .collect()
    }
}

fn name(scope: &mut WorkflowScope, prefix: &str, values: &NamedValues) {
    scope.extend(values.iter().map(|(name, value)| (format!("{prefix}.{name}"), value.clone())));
}
