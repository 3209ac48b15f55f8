//! What is shown while the run goes on.

use std::time::Duration;

use super::{BOLD, DIM, Lines, clipped, counted, grouped, rounded};
use crate::checks::Severity;
use crate::report::model::WriteUp;
use crate::report::{Glance, NewCause};
use crate::run::Run;
use crate::text::is_hidden;

const LONGEST_COMMAND: usize = 1000;
const LONGEST_LINE: usize = 240;

/// Shows the first fault of what seems to be each bug, as it is found.
#[derive(Default)]
pub struct Live {
    shown: usize,
    warnings: usize,
    said_enough_faults: bool,
    said_enough_warnings: bool,
}

impl Live {
    pub fn cause(
        &mut self,
        run: &Run,
        NewCause { cause, finding, is_news, .. }: &NewCause,
    ) -> Option<String> {
        let (limits, mut out) = (&run.settings.report, Lines::default());
        let is_warning = cause.kind.severity == Severity::Warning;
        let mut enough = |said: &mut bool, what: &str| {
            if !std::mem::replace(said, true) {
                out.gap();
                out.styled(DIM, format!("Further {what} are counted, and go in the report."));
            }
        };
        if !is_news {
            return None;
        } else if self.shown >= limits.faults_shown_on_the_console {
            enough(&mut self.said_enough_faults, "faults");
        } else if is_warning && self.warnings >= limits.warnings_shown_on_the_console {
            enough(&mut self.said_enough_warnings, "warnings");
        } else {
            self.shown += 1;
            self.warnings += usize::from(is_warning);
            show(&mut out, finding, limits.details_shown_per_fault);
        }
        Some(out.0).filter(|text| !text.is_empty())
    }
}

fn show(out: &mut Lines, finding: &WriteUp, most_details: usize) {
    let (kind, request) = (&finding.category, &finding.interaction.request);
    out.gap();
    out.severity(kind.severity).part(BOLD, format!(" {} (F{})", kind.title, kind.code));
    out.line(format!(" in {}", clipped(&finding.operation, LONGEST_LINE)));
    let status = finding.status.map_or("no reply".to_owned(), |status| status.to_string());
    out.line(format!("  {} {} -> {status}", request.method.as_str(), clipped(&request.url, 160)));
    out.line(format!("  {}", clipped(&finding.summary, 2 * LONGEST_LINE)));
    out.some(most_details, finding.details.iter().map(|detail| format!("- {detail}")));
    if let Some(series) = &finding.interaction.test_case.sequence {
        let (step, shape) = (series.step, &series.shape);
        out.line(format!("  Step {step} of the sequence {shape}; curl sends only this step."));
    }
    // Cut or cleaned, the command would send another request.
    if finding.curl.len() > LONGEST_COMMAND || finding.curl.contains(is_hidden) {
        out.styled(DIM, "  Its curl command does not fit a terminal; it is in the report.");
    } else {
        out.styled(DIM, format!("  {}", finding.curl));
    }
}

/// One line, short enough not to wrap, with no newline.
pub fn progress(
    budget: Option<Duration>,
    elapsed: Duration,
    per_second: u64,
    at: Glance,
) -> String {
    let time = match budget {
        Some(budget) => format!("{} left", rounded(budget.saturating_sub(elapsed))),
        None => rounded(elapsed),
    };
    let (rate, faults) = (grouped(per_second), counted(at.errors + at.warnings, "fault"));
    let about = if at.likely_bugs > 1 { "about " } else { "" };
    let bugs = counted(at.likely_bugs, "bug");
    format!("{time} | {rate}/s | {}/{} got 2xx | {faults}, {about}{bugs}", at.reached, at.testable)
}
