//! Counting what came of the team's rules.

use indexmap::IndexMap;

use crate::auth::Redactor;
use crate::checks::{BROKEN_RULE, FaultCode};
use crate::document::OpId;
use crate::exchange::Exchange;
use crate::report::model::RuleRow;
use crate::run::Run;
use crate::safety::Eligibility;
use crate::steering::rules::{CelRule, RuleOutcome};
use crate::text::shortened;

#[derive(Default)]
pub struct TaughtTally {
    pub rules: IndexMap<String, RuleRow>,
}

impl TaughtTally {
    pub fn new(run: &Run) -> Self {
        let mut tally = Self::default();
        run.steering.rules.iter().for_each(|rule| tally.add_rule(run, rule));
        tally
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

/// By a filter, or by turning its check off.
fn is_left_out(run: &Run, code: FaultCode, op: OpId) -> bool {
    run.eligibility[op.0] == Eligibility::LeftAlone
        || run.catalogue.enabled(code, op, &run.settings, &run.steering).is_none()
}
