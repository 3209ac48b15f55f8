//! What a run was narrowed to, and what a merged one is made of.

use super::{BOLD, Lines, counted, few, rounded};
use crate::report::Report;
use crate::run::Run;

const MOST_NAMED: usize = 5;
/// The report has them all.
const MOST_CHANGES: usize = 40;

pub fn focus(out: &mut Lines, run: &Run) {
    let Some(focus) = &run.focus else { return };
    if let Some(changes) = &focus.asked.changes {
        match changes.changed.len() {
            0 => out.line("No operation differs from the old document."),
            count => out.line(format!("{} changed:", counted(count, "operation"))),
        }
        let changed = changes.changed.iter();
        let rows = changed.map(|it| format!("{}: {}", it.operation, it.differences.join(", ")));
        out.some(MOST_CHANGES, rows);
        if !changes.removed.is_empty() {
            out.line(format!("Gone from the document: {}", few(MOST_NAMED, &changes.removed)));
        }
    }
    let chosen = run.api.operations.iter().filter(|it| run.tests(it.id)).map(|it| &it.name);
    let shard = focus.asked.shard.as_ref().map(|it| format!(" of shard {it}")).unwrap_or_default();
    match few(MOST_NAMED, chosen) {
        names if names.is_empty() => out.line(format!("Nothing is in the focus{shard}.")),
        names => out.line(format!("In the focus{shard}: {names}. Others only set them up.")),
    }
}

pub fn merged(report: &Report) -> String {
    let mut out = Lines::default();
    let Some(merged) = &report.merged else { return out.0 };
    let (runs, apis) = (counted(merged.runs.len(), "run"), counted(merged.apis.len(), "API"));
    out.styled(BOLD, format!("Merged {runs} on {apis}"));
    let rows = merged.runs.iter().map(|run| {
        let shard = run.shard.as_ref().map(|it| format!("shard {it}, ")).unwrap_or_default();
        let (requests, elapsed) = (counted(run.requests, "request"), rounded(run.elapsed.0));
        format!("{}: {shard}{requests} in {elapsed}. {}", run.source, run.verdict.meaning())
    });
    out.some(MOST_CHANGES, rows);
    out.0
}
