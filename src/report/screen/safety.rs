//! What is said of the API's data: what moved, what was spared, and what is left.

use super::{BOLD, DIM, Lines, RED, counted};
use crate::report::model::{Report, Safety};

const MOST_ROWS: usize = 5;

/// It comes before all else.
pub fn harm(out: &mut Lines, safety: &Safety) {
    for disturbed in &safety.disturbed {
        out.gap();
        out.styled(RED, &disturbed.summary);
        out.some(MOST_ROWS, &disturbed.details);
    }
    if !safety.not_put_back.is_empty() {
        out.gap();
        out.styled(RED, "What these overwrote is not put back yet:");
        out.some(MOST_ROWS, &safety.not_put_back);
    }
}

/// The operations that the gate may have kept from a 2xx.
pub fn spared(out: &mut Lines, report: &Report) {
    let rows = report.operations.iter().filter(|row| !row.vetoes.is_empty());
    let rows = rows.filter_map(|row| {
        Some(held_back(&row.operation, row.why_held_back()?, row.allow.as_deref()))
    });
    let rows: Vec<String> = rows.collect();
    if !rows.is_empty() {
        out.line(format!(
            "{} held back during the run, to spare existing data:",
            counted(rows.len(), "operation")
        ));
        out.some(MOST_ROWS, rows);
    }
}

pub fn held_back(operation: &str, why: &str, allow: Option<&str>) -> String {
    let allow = allow.map(|option| format!("; {option} sends it")).unwrap_or_default();
    format!("{operation}: {why}{allow}")
}

/// `deleted` is `None` without a clean-up.
pub fn left_behind(out: &mut Lines, safety: &Safety, deleted: Option<u64>, command: Option<&str>) {
    let Some(left) = &safety.left else { return };
    if safety.put_back > 0 {
        out.line(format!("Put back what {} overwrote", counted(safety.put_back, "operation")));
    }
    let count = counted(left.iter().map(|one| one.resources).sum::<u64>(), "resource");
    match deleted {
        Some(deleted) => out.styled(
            BOLD,
            format!(
                "Clean-up deleted {} or found them gone, and left {count}",
                counted(deleted, "resource")
            ),
        ),
        None if left.is_empty() => {}
        None => out.line(format!("Left behind: up to {count} that the run made")),
    }
    let rows = left.iter().map(|one| {
        let why = one.why.as_ref().map(|why| format!(": {why}")).unwrap_or_default();
        format!("{} made by {}{why}", one.resources, one.operation)
    });
    out.some(if command.is_some() { MOST_ROWS } else { usize::MAX }, rows);
    let is_open = left.iter().any(|one| one.why.is_none()) || !safety.not_put_back.is_empty();
    if let Some(command) = command.filter(|_| is_open) {
        out.styled(DIM, format!("`{command}` takes back what can be."));
    }
}
