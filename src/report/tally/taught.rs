//! Counting what came of the team's rules and workflows.

use indexmap::IndexMap;

use crate::auth::Redactor;
use crate::checks::{BROKEN_RULE, FaultCode};
use crate::document::OpId;
use crate::exchange::Exchange;
use crate::report::model::{RuleRow, WorkflowResult, WorkflowRow};
use crate::run::Run;
use crate::safety::Eligibility;
use crate::steering::rules::{CelRule, RuleOutcome};
use crate::steering::workflows::{WorkflowNews, Workflows};
use crate::text::shortened;

#[derive(Default)]
pub struct TaughtTally {
    pub rules: IndexMap<String, RuleRow>,
    pub workflows: Vec<WorkflowRow>,
}

impl TaughtTally {
    pub fn new(run: &Run) -> Self {
        let mut tally = Self::default();
        run.steering.rules.iter().for_each(|rule| tally.add_rule(run, rule));
        tally.add_workflows(run, &run.steering.workflows);
        tally
    }

    pub fn add_workflows(&mut self, run: &Run, workflows: &Workflows) {
        self.workflows.extend(workflows.started.iter().map(|&at| {
            let mut standings = workflows.operations(at).map(|op| &run.eligibility[op.0]);
            let (result, reason) = match standings.any(|it| *it == Eligibility::LeftAlone) {
                true => (WorkflowResult::LeftOut, None),
                false => (WorkflowResult::Unfinished, Some("the run ended first".to_owned())),
            };
            WorkflowRow { id: workflows.all[at].id.clone(), result, reason, not_probed: None }
        }));
    }

    pub fn note(&mut self, id: &str, news: WorkflowNews, redactor: &Redactor) {
        let Some(row) = self.workflows.iter_mut().find(|row| row.id == id) else { return };
        let masked = |why: String| Some(shortened(&redactor.text(&why, None)));
        match news {
            WorkflowNews::Passed => (row.result, row.reason) = (WorkflowResult::Passed, None),
            WorkflowNews::Failed => (row.result, row.reason) = (WorkflowResult::Failed, None),
            WorkflowNews::Unfinished(why) => row.reason = masked(why),
            WorkflowNews::NotProbed(why) => row.not_probed = masked(why),
        }
    }

    pub fn add_rule(&mut self, run: &Run, rule: &CelRule) {
        let left_out = rule.operations.iter().all(|op| is_left_out(run, BROKEN_RULE, *op));
        let (held, broken, not_evaluated, excused, error) = Default::default();
        let row = RuleRow {
            rule: rule.text.clone(),
            held,
            broken,
            not_evaluated,
            excused,
            error,
            left_out,
        };
        self.rules.insert(rule.text.name.clone(), row);
    }

    pub fn count(
        &mut self,
        rule: &CelRule,
        outcome: &RuleOutcome,
        exchange: &Exchange,
        redactor: &Redactor,
    ) {
        let Some(row) = self.rules.get_mut(&rule.text.name) else { return };
        match outcome {
            RuleOutcome::NotApplied => {}
            RuleOutcome::Excused => row.excused += 1,
            RuleOutcome::Held => row.held += 1,
            RuleOutcome::Broken(_) => row.broken += 1,
            RuleOutcome::Failed(why) => {
                row.not_evaluated += 1;
                row.error.get_or_insert_with(|| {
                    let why = shortened(&redactor.text(why, Some(&exchange.interaction)));
                    format!("{why}, in a reply of {}", exchange.case().operation)
                });
            }
        }
    }
}

/// By a filter, by the focus, or by turning its check off.
fn is_left_out(run: &Run, code: FaultCode, op: OpId) -> bool {
    run.eligibility[op.0] == Eligibility::LeftAlone
        || !run.is_in_focus(op)
        || run.catalogue.enabled(code, op, &run.settings, &run.steering).is_none()
}
