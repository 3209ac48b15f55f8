//! `report.md`, for a pull request or a job's summary.
//!
//! Others' text goes only in code spans and code blocks, where no markup, mention or link works.

use std::io::{self, Write};

use serde_json::{Value, json};
use tera::{Context, Kwargs, State, Tera};

use super::commands;
use crate::report::model::{BugRow, Report};
use crate::report::screen::{clipped, counted, few, grouped, rounded, taught_in_words};
use crate::text::printable;

const TEMPLATE: &str = include_str!("../../../templates/report.md");
/// These keep the file within the 65,536 characters of a comment on GitHub.
const MOST_BUGS: usize = 20;
const LONGEST_STEPS: usize = 2000;
const LONGEST_SPAN: usize = 300;
const MOST_OTHER_ROWS: usize = 5;

pub fn write(report: &Report, to: &mut impl Write) -> io::Result<()> {
    let worst = report.worst_bugs(MOST_BUGS);
    let fixes = report.fixes.iter().take(3).map(|fix| {
        let unblocks = counted(fix.unblocks.len(), "operation");
        json!({"unblocks": unblocks, "problem": fix.problem})
    });
    let gone = report.baseline.iter().flat_map(|baseline| &baseline.not_seen).map(|one| &one.id);
    let taught = taught_in_words(report).into_iter().map(|(counts, mut gaps)| {
        gaps.truncate(MOST_OTHER_ROWS);
        json!({"counts": counts, "gaps": gaps})
    });
    let view = json!({
        "taught": taught.collect::<Value>(),
        "tool": report.tool,
        "api": report.api,
        "disturbed": report.safety.disturbed.iter().take(MOST_OTHER_ROWS).map(|one| &one.summary).collect::<Vec<_>>(),
        "not_put_back": few(MOST_OTHER_ROWS, &report.safety.not_put_back),
        "verdict": report.verdict.meaning(),
        "requests": grouped(report.totals.requests),
        "elapsed": rounded(report.totals.elapsed.0),
        "reach": report.reach,
        "bug_count": report.bugs_in_words(),
        "bugs": worst.iter().map(|bug| entry(bug)).collect::<Value>(),
        "bugs_left": report.bugs.len() - worst.len(),
        "fixes": fixes.collect::<Value>(),
        "untestable": report.skipped_operations.len(),
        "gone": few(MOST_OTHER_ROWS, gone),
        "gaps": report.merged.iter().flat_map(|it| &it.gaps).take(MOST_OTHER_ROWS).collect::<Vec<_>>(),
        "failures": report.tool_failures.iter().take(MOST_OTHER_ROWS).collect::<Vec<_>>(),
    });
    let mut tera = Tera::new();
    tera.register_filter("code", |text: &str, _: Kwargs, _: &State| code(text));
    tera.add_raw_template("report.md", TEMPLATE)
        .and_then(|()| tera.render_to("report.md", &Context::from_serialize(&view)?, to))
        .map_err(io::Error::other)
}

fn entry(bug: &BugRow) -> Value {
    let steps: Vec<String> = commands(&bug.steps).collect();
    let fits = steps.iter().map(String::len).sum::<usize>() <= LONGEST_STEPS;
    json!({
        "standing": if bug.known { "Known" } else if bug.is_error() { "Error" } else { "Warning" },
        "code": bug.code,
        "title": bug.title,
        "summary": bug.summary,
        "times": counted(bug.count, "time"),
        "operations": few(MOST_OTHER_ROWS, &bug.operations),
        "id": bug.id,
        "trigger": bug.trigger,
        "steps": if fits { steps } else { Vec::new() },
    })
}

/// A code span, fenced by more backticks than the text has in a row.
fn code(text: &str) -> String {
    let text = clipped(&printable(text), LONGEST_SPAN);
    let longest = text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest + 1);
    let pad = if longest > 0 || text.is_empty() { " " } else { "" };
    format!("{fence}{pad}{text}{pad}{fence}")
}

#[cfg(test)]
mod tests {
    use super::code;

    #[test]
    fn text_cannot_close_its_code_span() {
        assert_eq!(code("a `` b\n# c"), "``` a `` b?# c ```");
    }
}
