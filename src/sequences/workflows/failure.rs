//! A criterion that was not met, as a finding that a replay can judge without the workflow's file.

use super::runner::{Halt, StepAddress, WorkflowRunner};
use crate::checks::expected::tells_of_a_criterion;
use crate::checks::rules::{RuleResult, told};
use crate::checks::{Finding, WORKFLOW_FAILED};
use crate::exchange::{Claim, Expectation, Id, NamedValue, Origin, Spot};
use crate::steering::workflows::{Criterion, TracedValue, WorkflowScope};

pub fn halt(
    runner: &WorkflowRunner,
    address: StepAddress,
    unmet: &Criterion,
    scope: &WorkflowScope,
) -> Halt {
    let finding = finding(runner, address, unmet, scope);
    finding.map(|it| Halt::Failed(it.into())).unwrap_or_else(|| {
        let last = runner.exchanges.last().map(|last| told(last)).unwrap_or_default();
        Halt::Unfinished(format!("step \"{}\" was turned away: {last}", runner.step_at(address).id))
    })
}

fn finding(
    runner: &WorkflowRunner,
    address: StepAddress,
    unmet: &Criterion,
    scope: &WorkflowScope,
) -> Option<Finding> {
    let last = runner.exchanges.last().filter(|last| tells_of_a_criterion(last))?;
    let (mut given, mut values) = (Vec::new(), Vec::new());
    for expression in unmet.expressions().into_iter().filter(|it| it.is_named()) {
        let traced = expression.value(scope, None).unwrap_or_default();
        let from = source(runner, &traced).map(|(id, at)| {
            given.push(id);
            (given.len() - 1, at)
        });
        let text = crate::wire::plain(&traced.value);
        let is_secret = runner.context.graph.steering.secrets.iter().any(|it| text.contains(it))
            || crate::auth::is_secret_name(&expression.written);
        let value = Some(traced.value.clone()).filter(|_| from.is_none() && !is_secret);
        values.push(NamedValue { expression: expression.written.clone(), value, from });
    }
    let (workflow, step) = (&runner.workflows.all[address.0].id, &runner.step_at(address).id);
    let condition = unmet.text.condition.split_whitespace().collect::<Vec<_>>().join(" ");
    let summary = format!("The workflow \"{workflow}\" fails at its step \"{step}\": {condition}");
    let waited = runner.waited.as_millis().try_into().unwrap_or(u32::MAX);
    let claim = Claim::Meets { criterion: unmet.text.clone(), values, waited_millis: waited };
    let blamed = last.expecting(Expectation {
        summary: summary.clone(),
        given,
        seen: vec![last.id()],
        claim,
    });
    RuleResult::of(&blamed, &summary, runner.objections(unmet, scope))?
        .finding(WORKFLOW_FAILED, &runner.exchanges)
}

/// Where a replay finds the value, which will be another by then.
fn source(runner: &WorkflowRunner, traced: &TracedValue) -> Option<(Id, Spot)> {
    if let Some(derivation) = traced.origin()?.derivation() {
        return Some((derivation.from, derivation.at.clone()));
    }
    runner.exchanges.iter().find_map(|exchange| {
        let case = exchange.case();
        let mut fresh = case.origins().filter(|(_, origin)| origin.is(&Origin::FRESH));
        let (place, _) = fresh.find(|(place, _)| case.get(place) == Some(&traced.value))?;
        Some((exchange.id(), Spot::Request(place)))
    })
}
