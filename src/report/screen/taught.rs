//! What the summary says of the team's rules.

use super::{Lines, clipped, counted};
use crate::report::Report;

pub fn taught(out: &mut Lines, report: &Report) {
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
            let left_out = row.left_out.then(|| "is about operations that were left out".into());
            if let Some(gap) = row.gap().or(left_out) {
                out.line(clipped(&format!("  \"{}\" {gap}", row.rule.name), 400));
            }
        }
    }
}
