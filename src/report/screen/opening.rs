//! What is said before the first request.

use super::{BOLD, DIM, Lines, counted, few};
use crate::report::safety::allow;
use crate::run::Run;
use crate::safety::Eligibility;
use crate::settings::{Settings, duration};
use crate::steering::{StrategyKind, ValueSource};

const MOST_NAMED: usize = 5;

pub fn opening(run: &Run) -> String {
    let mut out = Lines::default();
    let api = &run.api;
    out.part(BOLD, super::clipped(&api.title, 120)).line(format!(" at {}", run.base_url));
    let testable = run.testable();
    out.line(format!(
        "Testing {testable} of {}, budget {}, seed {}",
        counted(api.operations.len() + api.unreadable.len(), "operation"),
        run.budget.map_or("forever".to_owned(), duration::show),
        run.seed,
    ));
    if let Some(file) = &run.output.project_file {
        out.line(project_in_use(file, run.output.profile.as_deref()));
    }
    if !run.plugins.is_empty() {
        let each = run.plugins.iter().map(|it| format!("{} ({})", it.name, it.program.display()));
        out.line(format!("Plugins: {}", few(usize::MAX, each)));
    }
    super::scope::focus(&mut out, run);
    run.credentials.screen_lines(api, &run.eligibility).iter().for_each(|line| out.line(line));
    restraint(&mut out, run);
    settings(&mut out, run);
    if let Some(kept) = run.output.earlier_run.as_ref().map(|path| path.display()) {
        out.line(format!("An earlier run is kept in {kept} until it is replaced by a whole one."));
    }
    if !api.issues.is_empty() {
        out.line(format!("The document has {}:", counted(api.issues.len(), "problem")));
        let issues = api.issues.iter();
        out.some(MOST_NAMED, issues.map(|issue| format!("{}: {}", issue.location, issue.message)));
    }
    out.0
}

pub fn project_in_use(file: &str, profile: Option<&str>) -> String {
    format!("Using {file}{}", profile.map(|it| format!(", profile {it}")).unwrap_or_default())
}

fn restraint(out: &mut Lines, run: &Run) {
    let all = || run.api.operations.iter().zip(&run.eligibility);
    let eligibility = || all().filter(|(operation, _)| run.is_in_focus(operation.id));
    let left_alone = eligibility().filter(|(_, standing)| **standing == Eligibility::LeftAlone);
    let left_alone: Vec<&str> = left_alone.map(|(operation, _)| &*operation.name).collect();
    if !left_alone.is_empty() {
        let count = counted(left_alone.len(), "operation");
        out.line(format!("The plan leaves {count} alone: {}", few(MOST_NAMED, left_alone)));
    }
    let held_back = eligibility().filter_map(|(operation, standing)| match standing {
        Eligibility::HeldBack(reason) => Some(format!("{}: {reason}", allow(operation))),
        _ => None,
    });
    let held_back: Vec<String> = held_back.collect();
    if !held_back.is_empty() {
        let count = counted(held_back.len(), "operation");
        out.line(format!(
            "{count} held back. To send one, add its option; --destructive sends them all, last:"
        ));
        out.some(2 * MOST_NAMED, held_back);
    }
}

fn settings(out: &mut Lines, run: &Run) {
    let settings = &run.settings;
    let rows = settings.rows().into_iter().zip(Settings::default().rows());
    let changed = rows.filter(|(row, default)| row.value != default.value).map(|(row, _)| row.key);
    let changed = few(MOST_NAMED, changed);
    if !changed.is_empty() {
        out.styled(DIM, format!("Not at the default: {changed}"));
    }
    if settings.rate_is_ignored() {
        out.line(
            "The rate in engine.mostRequestsPerMinute is ignored: engine.limitTheRate is off.",
        );
    }
    let follows_replies = run.steering.strategies.iter().any(|strategy| {
        matches!(strategy.kind, StrategyKind::Mutation | StrategyKind::Sequences)
            || strategy.sources.iter().any(observes)
    });
    if follows_replies || settings.schedule.wait_when_told_to {
        out.styled(DIM, "Requests depend on replies, so the seed alone will not repeat this run.");
    }
}

fn observes(source: &ValueSource) -> bool {
    match source {
        ValueSource::Weighted(group) => group.iter().any(|(member, _)| observes(member)),
        source => *source == ValueSource::Observed,
    }
}
