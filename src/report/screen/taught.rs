//! What the summary says of the team's rules and workflows.

use super::{Lines, clipped, counted};
use crate::report::Report;
use crate::report::model::{WorkflowResult, WorkflowRow};

pub fn taught(out: &mut Lines, report: &Report) {
    rules(out, report);
    workflows(out, &report.workflows);
}

fn workflows(out: &mut Lines, rows: &[WorkflowRow]) {
    if !rows.is_empty() {
        let count = |result| rows.iter().filter(|row| row.result == result).count();
        let (passed, failed) = (count(WorkflowResult::Passed), count(WorkflowResult::Failed));
        out.line(format!("{}: {passed} passed, {failed} failed", counted(rows.len(), "workflow")));
    }
    for row in rows {
        let gaps = [
            (row.result == WorkflowResult::LeftOut)
                .then(|| "has an operation that was left out".into()),
            row.reason.as_ref().map(|why| format!("did not finish: {why}")),
            row.not_probed.as_ref().map(|why| format!("could not be repeated for probing: {why}")),
        ];
        for gap in gaps.into_iter().flatten() {
            out.line(clipped(&format!("  \"{}\" {gap}", row.id), 400));
        }
    }
}

fn rules(out: &mut Lines, report: &Report) {
    if !report.rules.is_empty() {
        let rules = || report.rules.iter();
        let held = rules().filter(|row| row.held > 0 && row.broken == 0 && row.gap().is_none());
        let broken = rules().filter(|row| row.broken > 0).count();
        out.line(format!(
            "{}: {} held, {broken} broken",
            counted(rules().len(), "rule"),
            held.count()
        ));
        for row in rules() {
            let left_out =
                row.left_out.then(|| "was turned off, or its operations were left out".into());
            if let Some(gap) = row.gap().or(left_out) {
                out.line(clipped(&format!("  \"{}\" {gap}", row.rule.name), 400));
            }
        }
    }
}
