//! `onSuccess` and `onFailure`.

use std::time::Duration;

use super::{Resolver, component};
use crate::steering::workflows::written::WrittenAction;
use crate::steering::workflows::{Destination, StepAction, StepActionKind};
use crate::text::did_you_mean;

const LONGEST_WAIT: Duration = Duration::from_secs(86_400);

impl Resolver<'_> {
    pub fn has_jumps(&self) -> bool {
        let (workflow, components) = (self.entry.written, &self.entry.file.written.components);
        let own = workflow.steps.iter().flat_map(|it| it.on_success.iter().chain(&it.on_failure));
        let shared = workflow.success_actions.iter().chain(&workflow.failure_actions);
        let reused = components.success_actions.values().chain(components.failure_actions.values());
        own.chain(shared).chain(reused).any(|action| action.step_id.is_some())
    }

    /// A step's own come first, and replace those of the workflow that have their names.
    pub fn actions(
        &self,
        own: &[WrittenAction],
        is_success: bool,
    ) -> Result<Vec<StepAction>, String> {
        let (workflow, components) = (self.entry.written, &self.entry.file.written.components);
        let (shared, reusable, section) = match is_success {
            true => (&workflow.success_actions, &components.success_actions, "successActions"),
            false => (&workflow.failure_actions, &components.failure_actions, "failureActions"),
        };
        let (mut actions, mut names) = (Vec::new(), Vec::new());
        for (at, action) in own.iter().chain(shared).enumerate() {
            let action = action
                .reference
                .as_ref()
                .map_or(Ok(action), |it| component(reusable, section, it))?;
            if at < own.len() {
                names.push(&action.name);
            } else if names.contains(&&action.name) {
                continue;
            }
            let kind = self.kind(action, is_success)?;
            actions.push(StepAction { criteria: self.criteria(&action.criteria)?, kind });
        }
        Ok(actions)
    }

    fn kind(&self, action: &WrittenAction, is_success: bool) -> Result<StepActionKind, String> {
        Ok(match action.kind.as_str() {
            "end" => StepActionKind::End,
            "goto" => StepActionKind::Goto(
                self.destination(action)?.ok_or("a goto needs a stepId or a workflowId")?,
            ),
            "retry" if !is_success => {
                let after = Duration::try_from_secs_f64(action.retry_after).ok();
                StepActionKind::Retry {
                    after: after
                        .filter(|it| *it <= LONGEST_WAIT)
                        .ok_or("retryAfter is 0 to 86400 seconds")?,
                    limit: action.retry_limit.unwrap_or(1),
                    first: self.destination(action)?,
                }
            }
            other => {
                return Err(format!(
                    "an action is end, goto or, on failure, retry; not \"{other}\""
                ));
            }
        })
    }

    fn destination(&self, action: &WrittenAction) -> Result<Option<Destination>, String> {
        let ids = || self.entry.written.steps.iter().map(|step| step.step_id.as_str());
        Ok(Some(match (&action.step_id, &action.workflow_id) {
            (None, None) => return Ok(None),
            (Some(_), Some(_)) => {
                return Err("an action has a stepId or a workflowId, not both".into());
            }
            (None, Some(name)) => {
                Destination::Workflow(self.workflow_call(name, &action.parameters, true)?)
            }
            (Some(id), None) => {
                let unknown = || format!("no step is called \"{id}\"{}", did_you_mean(id, ids()));
                Destination::Step(ids().position(|it| it == id).ok_or_else(unknown)?)
            }
        }))
    }
}
