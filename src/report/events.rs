//! `--output json`: one event a line.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;

use super::model::{Length, Reach, Report, SCHEMA, Totals};
use super::{Glance, NewCause, Verdict, Written};
use crate::checks::Severity;
use crate::run::Run;

/// A line of `--output json`.
#[derive(Serialize, JsonSchema)]
pub struct EventLine<'a> {
    #[serde(flatten)]
    event: Event<'a>,
    schema: u32,
}

#[derive(Serialize, JsonSchema)]
#[serde(tag = "event", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Event<'a> {
    RunStarted {
        title: &'a str,
        base_url: &'a str,
        operations: usize,
        testable: usize,
        seed: String,
        /// Null under `--budget forever`.
        budget: Option<Length>,
    },
    Progress {
        elapsed: Length,
        #[serde(flatten)]
        glance: Glance,
    },
    CauseFound {
        id: &'a str,
        operation: &'a str,
        code: u16,
        severity: Severity,
        title: &'a str,
        summary: &'a str,
        known: bool,
        status: Option<u16>,
        curl: &'a str,
    },
    Notice {
        message: &'a str,
    },
    RunFinished {
        verdict: Verdict,
        exit_code: u8,
        /// This and the next are null if the run ended with no report.
        totals: Option<&'a Totals>,
        reach: Option<&'a Reach>,
        bugs: usize,
        causes: usize,
        files: &'a [Written],
    },
}

impl<'a> Event<'a> {
    pub fn started(run: &'a Run, glance: Glance) -> Self {
        Self::RunStarted {
            title: &run.api.title,
            base_url: &run.base_url,
            operations: run.api.operations.len() + run.api.unreadable.len(),
            testable: glance.testable,
            seed: run.seed.to_string(),
            budget: run.budget.map(Length),
        }
    }

    pub fn progress(elapsed: Duration, glance: Glance) -> Self {
        Self::Progress { elapsed: Length(elapsed), glance }
    }

    pub fn cause(NewCause { cause, summary, finding, .. }: &'a NewCause, known: bool) -> Self {
        Self::CauseFound {
            id: &cause.id,
            operation: &finding.operation,
            code: cause.kind.code,
            severity: cause.kind.severity,
            title: &cause.kind.title,
            summary,
            known,
            status: finding.status,
            curl: &finding.curl,
        }
    }

    pub fn finished(report: &'a Report, exit_code: u8, files: &'a [Written]) -> Self {
        Self::RunFinished {
            verdict: report.verdict,
            exit_code,
            totals: Some(&report.totals),
            reach: Some(&report.reach),
            bugs: report.bugs.len(),
            causes: report.causes.len(),
            files,
        }
    }

    pub fn finished_with_no_report(verdict: Verdict, exit_code: u8) -> Self {
        Self::RunFinished {
            verdict,
            exit_code,
            totals: None,
            reach: None,
            bugs: 0,
            causes: 0,
            files: &[],
        }
    }

    /// With its newline. JSON lets DEL, C1 controls and direction marks through raw, and a
    /// terminal would act on them, so they are escaped as well.
    pub fn line(self) -> String {
        let json = serde_json::to_string(&EventLine { event: self, schema: SCHEMA });
        let mut line = String::new();
        for letter in json.unwrap_or_default().chars() {
            if crate::text::is_hidden(letter) {
                let units = letter.encode_utf16(&mut [0; 2]).to_vec();
                line.extend(units.iter().map(|unit| format!("\\u{unit:04x}")));
            } else {
                line.push(letter);
            }
        }
        line + "\n"
    }
}
