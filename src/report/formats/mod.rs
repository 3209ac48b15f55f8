//! One file for each format. Each is made from the report alone.
//!
//! Each names `restest-rs` near its start, where `marks` looks before replacing it.

mod aids;
mod har;
pub mod html;
mod junit;
mod markdown;
mod sarif;
mod wfc;

use std::io::{self, Write};

use super::files::json;
use super::model::{BugRow, Report, StepRow};
use crate::run::Format;
use crate::text::printable;

impl Format {
    pub fn file_name(self) -> &'static str {
        match self {
            Self::Junit => "junit.xml",
            Self::Sarif => "report.sarif",
            Self::Har => "report.har",
            Self::Markdown => "report.md",
            Self::Wfc => "report.wfc.json",
        }
    }

    pub fn write(self, report: &Report, to: &mut impl Write) -> io::Result<()> {
        match self {
            Self::Junit => junit::write(report, to),
            Self::Sarif => json(&sarif::log(report), to),
            Self::Har => json(&har::archive(report), to),
            Self::Markdown => markdown::write(report, to),
            Self::Wfc => json(&wfc::report(report), to),
        }
    }
}

/// A shell command for each step.
fn commands(steps: &[StepRow]) -> impl Iterator<Item = String> {
    let unwritten = |step: &StepRow| format!("# {}", step.test_case.operation);
    let command = move |step: &StepRow| step.curl.clone().unwrap_or_else(|| unwritten(step));
    steps.iter().map(move |step| printable(&command(step)).into_owned())
}

/// Such as `F100 NUL in any text field: Answered 500: invalid byte`.
fn headline(BugRow { code, title, summary, .. }: &BugRow) -> String {
    let said = if title.contains(summary) { String::new() } else { format!(": {summary}") };
    printable(&format!("F{code} {title}{said}")).into_owned()
}
