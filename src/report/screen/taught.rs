//! What the summary says of the team's rules and workflows.

use super::{Lines, clipped, counted};
use crate::report::Report;
use crate::report::model::WorkflowResult;

const LONGEST_GAP: usize = 400;

pub fn taught(out: &mut Lines, report: &Report) {
    for (counts, gaps) in taught_in_words(report) {
        out.line(counts);
        gaps.iter().for_each(|gap| out.line(clipped(&format!("  {gap}"), LONGEST_GAP)));
    }
}

/// For the rules and for the workflows, if there are any: their counts, and which were not checked.
pub fn taught_in_words(report: &Report) -> Vec<(String, Vec<String>)> {
    rules(report).into_iter().chain(workflows(report)).collect()
}

fn workflows(Report { workflows: rows, .. }: &Report) -> Option<(String, Vec<String>)> {
    let count = |result| rows.iter().filter(|row| row.result == result).count();
    let (passed, failed) = (count(WorkflowResult::Passed), count(WorkflowResult::Failed));
    let gaps = rows.iter().flat_map(|row| {
        let gaps = [
            (row.result == WorkflowResult::LeftOut)
                .then(|| "has an operation that was left out".into()),
            row.reason.as_ref().map(|why| format!("did not finish: {why}")),
            row.not_probed.as_ref().map(|why| format!("could not be repeated for probing: {why}")),
        ];
        gaps.into_iter().flatten().map(|gap| format!("\"{}\" {gap}", row.id))
    });
    let counts = format!("{}: {passed} passed, {failed} failed", counted(rows.len(), "workflow"));
    (!rows.is_empty()).then(|| (counts, gaps.collect()))
}

fn rules(Report { rules: rows, .. }: &Report) -> Option<(String, Vec<String>)> {
    let held = rows.iter().filter(|row| row.held > 0 && row.broken == 0 && row.gap().is_none());
    let broken = rows.iter().filter(|row| row.broken > 0).count();
    let gaps = rows.iter().filter_map(|row| {
        let left_out =
            row.left_out.then(|| "was turned off, or its operations were left out".into());
        Some(format!("\"{}\" {}", row.rule.name, row.gap().or(left_out)?))
    });
    let counts = format!("{}: {} held, {broken} broken", counted(rows.len(), "rule"), held.count());
    (!rows.is_empty()).then(|| (counts, gaps.collect()))
}
