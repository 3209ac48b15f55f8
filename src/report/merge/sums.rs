//! Adding reports up. The runs are taken to have gone side by side, so a length is the longest's.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;

use super::{bugs, joined, operations};
use crate::focus::FocusRow;
use crate::report::baseline::is_met_by;
use crate::report::model::*;

/// With no verdict yet. What cannot be added up is the first report's.
pub fn of(reports: Vec<&Report>) -> Option<Report> {
    // Its settings go into the whole, which must not be judged more leniently than a part was.
    let first = reports.iter().find(|it| it.fails_on_warnings()).or(reports.first())?;
    let mut sum = Report::clone(first);
    for other in reports.iter().filter(|it| !std::ptr::eq(**it, *first)) {
        add_counts(&mut sum, other);
        add_lists(&mut sum, other);
        add_safety(&mut sum, other);
    }
    sum.operations = operations::rows(&reports);
    sum.fixes = operations::fixes(&reports, &sum.operations);
    (sum.bugs, sum.causes) = (bugs::bugs(&reports), bugs::causes(&reports));
    sum.timeline = timeline(&reports)?;
    let means = reports.iter().map(|it| (it.engine.mean_response_time, it.totals.requests));
    sum.engine.mean_response_time = operations::mean(means);
    sum.run.focus = focus(&reports);
    recount(&mut sum);
    Some(sum)
}

fn add_counts(sum: &mut Report, other: &Report) {
    macro_rules! add {
        ($($($field:ident).+),+) => { $(sum.$($field).+ += other.$($field).+;)+ };
    }
    add!(totals.requests, totals.faults, totals.errors, totals.warnings, support_requests);
    add!(totals.faults_written_in_full, totals.faults_counted_only, safety.put_back);
    add!(replies.total, replies.with_nothing_wrong, replies.by_class);
    add!(engine.requests_sent, engine.not_built, engine.abandoned, engine.replies_echoing_a_key);
    add!(engine.peak_concurrency, engine.concurrency_limit);
    add!(requests_by_kind.meant_to_work, requests_by_kind.pushing, requests_by_kind.mutations);
    add!(requests_by_kind.series_begun, requests_by_kind.creations_refused);
    for (shape, steps) in &other.requests_by_kind.series_steps {
        *sum.requests_by_kind.series_steps.entry(shape.clone()).or_default() += steps;
    }
    if other.totals.elapsed > sum.totals.elapsed {
        let (engine, longest) = (&mut sum.engine, &other.engine);
        sum.totals.elapsed = other.totals.elapsed;
        (engine.wall_clock, engine.idle) = (longest.wall_clock, longest.idle);
        engine.idle_fraction = longest.idle_fraction;
        engine.idle_keeping_to_the_rate = longest.idle_keeping_to_the_rate;
    }
    sum.created_at = sum.created_at.max(other.created_at);
    sum.cut_short |= other.cut_short;
    sum.run.stored &= other.run.stored;
    let least = [sum.reach.least_percent, other.reach.least_percent];
    sum.reach.least_percent = least.into_iter().flatten().reduce(f64::max);
    either(&mut sum.told_to_wait, &other.told_to_wait, |sum, it| {
        sum.idle = sum.idle.max(it.idle);
        sum.whole_api.times += it.whole_api.times;
        sum.whole_api.waited.0 += it.whole_api.waited.0;
        let both = sum.operations.iter().chain(&it.operations);
        sum.operations = joined(
            both,
            |it| &it.operation,
            |sum, it| {
                (sum.times, sum.stated) = (sum.times + it.times, sum.stated + it.stated);
                sum.turns_skipped += it.turns_skipped;
                sum.waited.0 += it.waited.0;
            },
        );
    });
}

fn add_lists(sum: &mut Report, other: &Report) {
    macro_rules! join {
        ($($list:ident).+ by |$it:ident| $key:expr, $add:expr) => {
            let both = sum.$($list).+.iter().chain(&other.$($list).+);
            sum.$($list).+ = joined(both, |$it| $key, $add);
        };
    }
    join!(document_issues by |it| (&it.location, &it.message), |_, _| {});
    join!(keys_not_given by |it| &it.scheme, |_, _| {});
    join!(dictionaries.read by |it| &it.name, |_, _| {});
    join!(dictionaries.refused by |it| &it.from, |_, _| {});
    join!(faults_by_category by |it| (it.category.code, it.category.severity), |sum, it| {
        sum.count += it.count;
    });
    join!(faults_by_status by |it| (it.kind.code, it.kind.severity, &it.status_class), |sum, it| {
        sum.count += it.count;
    });
    join!(faults_by_operation by |it| (&it.operation, it.kind.code), |sum, it| {
        sum.kind.severity = sum.kind.severity.min(it.kind.severity);
        sum.count += it.count;
        sum.written_in_full += it.written_in_full;
        sum.counted_only += it.counted_only;
        sum.first_seen_at = sum.first_seen_at.min(it.first_seen_at);
        sum.last_seen_at = sum.last_seen_at.max(it.last_seen_at);
    });
    join!(not_checked by |it| (it.code, &it.reason), |sum, it| {
        sum.replies += it.replies;
        let both = sum.operations.iter().chain(&it.operations);
        sum.operations = joined(both, |it| &it.operation, |sum, it| sum.replies += it.replies);
    });
    join!(rules by |it| &it.rule.name, |sum, it| {
        (sum.held, sum.broken) = (sum.held + it.held, sum.broken + it.broken);
        sum.not_evaluated += it.not_evaluated;
        sum.excused += it.excused;
        sum.error = sum.error.take().or(it.error.clone());
        sum.left_out &= it.left_out;
    });
    join!(workflows by |it| &it.id, |sum, it| {
        use WorkflowResult::*;
        let told = |row: &WorkflowRow| [LeftOut, Unfinished, Passed, Failed].iter().position(|it| *it == row.result);
        if told(it) > told(sum) {
            sum.clone_from(it);
        }
    });
    // Which operations were in each first pass is not known, so they cannot be counted once.
    sum.phases.clear();
    sum.findings.extend(other.findings.iter().cloned());
    unite(&mut sum.notices, &other.notices);
    unite(&mut sum.tool_failures, &other.tool_failures);
    sum.unused_hints.retain(|hint| other.unused_hints.contains(hint));
    either(&mut sum.baseline, &other.baseline, |sum, it| {
        sum.not_seen = joined(sum.not_seen.iter().chain(&it.not_seen), |it| &it.id, |_, _| {});
    });
}

fn add_safety(sum: &mut Report, other: &Report) {
    sum.safety.disturbed.extend(other.safety.disturbed.iter().cloned());
    unite(&mut sum.safety.not_put_back, &other.safety.not_put_back);
    either(&mut sum.safety.left, &other.safety.left, |sum, left| {
        let both = sum.iter().chain(left);
        *sum = joined(both, |it| (&it.operation, &it.why), |sum, it| sum.resources += it.resources);
    });
    either(&mut sum.clean_up, &other.clean_up, |sum, it| {
        sum.deleted += it.deleted;
        let both = sum.left.iter().chain(&it.left);
        sum.left = joined(both, |it| &it.operation, |sum, it| sum.things += it.things);
    });
}

fn either<T: Clone>(sum: &mut Option<T>, other: &Option<T>, add: impl FnOnce(&mut T, &T)) {
    match (sum.as_mut(), other) {
        (Some(sum), Some(other)) => add(sum, other),
        (None, _) => sum.clone_from(other),
        (_, None) => {}
    }
}

/// The counts of operations, each of which several runs may have met.
fn recount(sum: &mut Report) {
    let rows = &sum.operations;
    let count = |is_so: &dyn Fn(&OperationRow) -> bool| rows.iter().filter(|it| is_so(it)).count();
    let answering = |statuses: std::ops::Range<u16>| {
        count(&|row| row.statuses.iter().any(|one| statuses.contains(&one.status)))
    };
    sum.server_errors.operations_answering_500 = answering(500..501);
    sum.server_errors.operations_answering_any_5xx = answering(500..600);
    let is_testable = |row: &OperationRow| matches!(row.state, State::Tested | State::NotReached);
    let reached = count(&|row| row.reached && is_testable(row));
    sum.reach = Reach::of(reached, count(&is_testable), sum.reach.least_percent);

    let with_faults = |is_so: fn(&CauseRow) -> bool| {
        let causes = sum.causes.iter().filter(|it| is_so(it));
        causes.map(|it| &it.operation).collect::<FxHashSet<_>>().len()
    };
    sum.totals.operations = count(&|row| row.requests > 0);
    sum.totals.operations_with_faults = with_faults(|_| true);
    sum.totals.operations_with_errors = with_faults(CauseRow::is_error);
    sum.totals.operations_with_warnings = with_faults(|it| !it.is_error());
    sum.totals.fault_kinds = sum.faults_by_category.len();

    let most = sum.setting("report.commonestStatusCodesListed").and_then(|it| it.parse().ok());
    let statuses = rows.iter().flat_map(|row| &row.statuses);
    sum.replies.commonest = joined(statuses, |it| it.status, |sum, it| sum.count += it.count);
    sum.replies.commonest.sort_by_key(|it| (Reverse(it.count), it.status));
    sum.replies.commonest.truncate(most.unwrap_or(usize::MAX));
    sum.skipped_operations = SkippedOperation::among(rows);
    if let Some(baseline) = &mut sum.baseline {
        baseline.not_seen.retain(|entry| !sum.bugs.iter().any(|bug| is_met_by(entry, bug)));
    }
}

/// The runs lie over each other, each from its own start.
fn timeline(reports: &[&Report]) -> Option<Timeline> {
    let all = || reports.iter().map(|report| &report.timeline);
    let interval = all().map(|it| it.interval).max()?;
    let mut intervals = Vec::<ClassCounts>::new();
    for timeline in all() {
        for (number, counts) in (0..).zip(&timeline.intervals) {
            let start = timeline.interval.0.as_micros() * number;
            let index = (start / interval.0.as_micros().max(1)) as usize;
            intervals.resize(intervals.len().max(index + 1), ClassCounts::default());
            intervals[index].by_class += counts.by_class;
        }
    }
    let (started_at, budget) = (all().map(|it| it.started_at).min()?, all().map(|it| it.budget));
    Some(Timeline { started_at, budget: budget.max()?, interval, intervals })
}

/// Shards alone narrow nothing once they are together.
fn focus(reports: &[&Report]) -> Option<FocusRow> {
    let mut sum = FocusRow::default();
    for report in reports {
        let focus = report.run.focus.as_ref()?;
        unite(&mut sum.patterns, &focus.patterns);
        either(&mut sum.changes, &focus.changes, |sum, it| {
            let both = sum.changed.iter().chain(&it.changed);
            sum.changed = joined(both, |it| &it.operation, |_, _| {});
            unite(&mut sum.removed, &it.removed);
        });
    }
    (!sum.patterns.is_empty() || sum.changes.is_some()).then_some(sum)
}
