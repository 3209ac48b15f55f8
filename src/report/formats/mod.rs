//! One file for each format. Each is made from the report alone.
//!
//! Each names `restest-rs` near its start, where `marks` looks before replacing it.

mod har;
pub mod html;
mod junit;
mod markdown;
mod sarif;
mod wfc;

use std::io::{self, Write};

use super::files::json;
use super::model::{CauseRow, Report, StepRow};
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
fn commands(cause: &CauseRow) -> impl Iterator<Item = String> {
    let unwritten = |step: &StepRow| format!("# {}", step.test_case.operation);
    let command = move |step: &StepRow| step.curl.clone().unwrap_or_else(|| unwritten(step));
    cause.steps.iter().map(move |step| printable(&command(step)).into_owned())
}

/// Such as `F100 Internal server error: no such table`.
fn headline(cause: &CauseRow) -> String {
    printable(&format!("F{} {}: {}", cause.code, cause.title, cause.summary)).into_owned()
}
