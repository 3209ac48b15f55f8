//! `restest doctor`: what to fix first, and where the time went.

use std::cmp::Reverse;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;

use super::model::{Addition, Fix, Length, OperationRow, Reach, Report, SCHEMA, SkippedOperation};
use super::screen::{BOLD, DIM, Lines, counted, few, held_back, rounded};
use crate::project::starter::quoted;

const MOST_FIXES_SHOWN: usize = 20;
const MOST_LINES: usize = 16;
const MOST_ROWS: usize = 5;

/// What `restest doctor --json` prints.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Diagnosis<'r> {
    schema: u32,
    reach: &'r Reach,
    /// Those that would unblock the most come first.
    fixes: &'r [Fix],
    /// `--destructive` sends these.
    held_back: Vec<HeldBack<'r>>,
    could_not_be_tested: &'r [SkippedOperation],
    unused_hints: &'r [String],
    time: Time<'r>,
    /// Its user has no need of the fixes as options and files too.
    #[serde(skip)]
    has_a_project: bool,
}

#[derive(Serialize, JsonSchema)]
struct HeldBack<'r> {
    operation: &'r str,
    reason: &'r str,
    /// The option that sends it.
    #[serde(skip_serializing_if = "Option::is_none")]
    allow: Option<&'r str>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Time<'r> {
    elapsed: Length,
    /// With nothing in flight. The next two are parts of it.
    idle: Length,
    told_to_wait: Length,
    keeping_to_the_rate: Length,
    peak_concurrency: usize,
    concurrency_limit: usize,
    /// By their mean response time.
    slowest: Vec<Slow<'r>>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Slow<'r> {
    operation: &'r str,
    requests: u64,
    mean: Length,
    longest: Length,
    /// Its part of all the time spent waiting for replies, from 0 to 1.
    share: f64,
}

impl<'r> Diagnosis<'r> {
    pub fn of(report: &'r Report) -> Self {
        let held_back = report.operations.iter().filter_map(|row| {
            let reason = row.why_held_back()?;
            Some(HeldBack { operation: &row.operation, reason, allow: row.allow.as_deref() })
        });
        let spent =
            |row: &OperationRow| row.mean_response_time.0.as_secs_f64() * row.requests as f64;
        let in_all = report.operations.iter().map(spent).sum::<f64>().max(f64::EPSILON);
        let mut tested: Vec<_> = report.operations.iter().filter(|row| row.requests > 0).collect();
        tested.sort_by_key(|row| Reverse(row.mean_response_time));
        let slowest = tested.into_iter().take(MOST_ROWS).map(|row| Slow {
            operation: &row.operation,
            requests: row.requests,
            mean: row.mean_response_time,
            longest: row.longest_response_time,
            share: (spent(row) / in_all * 1000.0).round() / 1000.0,
        });
        let engine = &report.engine;
        Self {
            schema: SCHEMA,
            reach: &report.reach,
            fixes: &report.fixes,
            held_back: held_back.collect(),
            could_not_be_tested: &report.skipped_operations,
            unused_hints: &report.unused_hints,
            has_a_project: report.run.project_file.is_some(),
            time: Time {
                elapsed: engine.wall_clock,
                idle: engine.idle,
                told_to_wait: report.told_to_wait.as_ref().map(|it| it.idle).unwrap_or_default(),
                keeping_to_the_rate: engine.idle_keeping_to_the_rate,
                peak_concurrency: engine.peak_concurrency,
                concurrency_limit: engine.concurrency_limit,
                slowest: slowest.collect(),
            },
        }
    }

    pub fn text(&self) -> String {
        let mut out = Lines::default();
        out.styled(BOLD, self.reach);
        for (index, fix) in self.fixes.iter().take(MOST_FIXES_SHOWN).enumerate() {
            show(&mut out, index + 1, fix, self.has_a_project);
        }
        if let Some(left @ 1..) = self.fixes.len().checked_sub(MOST_FIXES_SHOWN) {
            out.gap();
            out.line(format!("{left} more, for fewer operations, with --json."));
        }
        let reasons = |rows: &[SkippedOperation]| -> Vec<String> {
            rows.iter().map(|row| format!("{}: {}", row.operation, row.reason)).collect()
        };
        if !self.held_back.is_empty() {
            out.gap();
            out.styled(BOLD, "Held back; --destructive sends them last");
            for HeldBack { operation, reason, allow } in &self.held_back {
                out.line(format!("  {}", held_back(operation, reason, *allow)));
            }
            if let Some(first) = self.held_back.iter().find(|it| it.allow.is_some()) {
                out.line(format!(
                    "  In restest.toml, for example: [operations.{}] with allow = true",
                    quoted(first.operation)
                ));
            }
        }
        for (heading, rows) in [
            ("Could not be tested; correct the document", reasons(self.could_not_be_tested)),
            ("Hints that were never used", self.unused_hints.to_vec()),
        ] {
            if !rows.is_empty() {
                out.gap();
                out.styled(BOLD, heading);
                out.some(2 * MOST_ROWS, rows);
            }
        }
        self.time.show(&mut out);
        out.0
    }
}

fn show(out: &mut Lines, number: usize, fix: &Fix, has_a_project: bool) {
    out.gap();
    let count = counted(fix.unblocks.len(), "operation");
    out.part(BOLD, format!("{number}. {}: {count}", fix.needs.words()));
    out.styled(DIM, format!(" ({})", few(4, &fix.unblocks)));
    out.line(format!("   {}", fix.problem));
    out.line(format!("   {}", fix.advice));
    let mut ways = Vec::new();
    for Addition { arguments, file, project } in &fix.additions {
        ways.extend(project.as_ref().map(|lines| (in_the_project(lines), Some(lines))));
        if project.is_none() || !has_a_project {
            let then = if file.is_some() { ", a file with:" } else { "" };
            ways.push((format!("{arguments}{then}"), file.as_ref()));
        }
    }
    for (index, (what, text)) in ways.into_iter().enumerate() {
        out.line(format!("   {} {what}", if index == 0 { "Add" } else { "Or add" }));
        let lines = text.iter().flat_map(|text| text.lines());
        lines.clone().take(MOST_LINES).for_each(|line| out.line(format!("     {line}")));
        if let left @ 1.. = lines.skip(MOST_LINES).count() {
            out.styled(DIM, format!("     # and {} in --json", counted(left, "more line")));
        }
    }
}

/// In TOML, a key that follows a table belongs to it.
fn in_the_project(lines: &str) -> String {
    format!("{} restest.toml:", if lines.starts_with('[') { "to" } else { "at the top of" })
}

impl Time<'_> {
    fn show(&self, out: &mut Lines) {
        let [elapsed, idle, told, rate] =
            [self.elapsed, self.idle, self.told_to_wait, self.keeping_to_the_rate].map(|it| it.0);
        out.gap();
        out.styled(BOLD, "Where the time went");
        let parts = [(told, "told to wait"), (rate, "keeping to the rate")].into_iter();
        let parts = parts.filter(|(length, _)| *length > Duration::ZERO);
        let parts: String =
            parts.map(|(length, why)| format!(", {} {why}", rounded(length))).collect();
        out.line(format!(
            "  {} in all, {} with nothing in flight{parts}",
            rounded(elapsed),
            rounded(idle)
        ));
        let (peak, limit) = (counted(self.peak_concurrency, "request"), self.concurrency_limit);
        out.line(format!("  Concurrency reached {peak} at once; the limit was {limit}"));
        out.line("  Slowest operations:");
        for slow in &self.slowest {
            out.line(format!(
                "    {}: mean {}, longest {}, {}, {:.0}% of the wait for replies",
                slow.operation,
                rounded(slow.mean.0),
                rounded(slow.longest.0),
                counted(slow.requests, "request"),
                slow.share * 100.0,
            ));
        }
    }
}
