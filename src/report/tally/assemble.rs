//! From the tally, and what the Planner saw, to the report.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Tally;
use super::operation::mean;
use crate::auth::implied_login;
use crate::checks::{NotChecked, Severity, VALUE_LOST};
use crate::document::OpId;
use crate::report::additions::auth_file;
use crate::report::model::*;
use crate::report::{Verdict, fixes, safety};
use crate::run::Run;
use crate::schedule::{RunStatistics, Stop};

impl Tally {
    /// The report as things stand. It is an interim one if the course has no stop.
    pub fn report(&mut self, statistics: &RunStatistics) -> Report {
        let timeline = self.slices.timeline(&self.run.clock, statistics.elapsed);
        let run = &*self.run;
        let bugs = self.faults.settle(run);
        let limits = &run.settings.report;
        let baseline = run.output.baseline.as_ref();
        let operations = self.operation_rows(statistics);
        let baseline = baseline.map(|it| crate::report::baseline::compare(it, &bugs, &operations));
        let causes = self.faults.causes(run, &bugs);
        let faults_by_category = self.faults.by_category();
        let findings = self.faults.findings();
        let totals = self.totals(statistics, faults_by_category.len(), findings.len());
        let safety = safety::safety(&run.api, statistics);
        let mut report = Report {
            tool: versioned(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION")),
            fault_catalogue: versioned("Web Fuzzing Commons", "0.9.0"),
            created_at: Moment(run.clock.moment(statistics.elapsed)),
            api: ApiRow { title: run.api.title.clone(), base_url: run.base_url.clone() },
            run: run_row(run),
            cut_short: matches!(statistics.stop, Some(Stop::Signal(_))),
            verdict: Verdict::Unfinished,
            unauthorized: statistics.first_pass_refused_at.map(|at| Unauthorized {
                at: Moment(run.clock.moment(at)),
                lap_requests: self.operations.iter().map(|one| one.in_first_pass.total()).sum(),
                keys_held: run.credentials.keys_held(&run.api, &run.eligibility),
                auth_file: implied_login(&run.api).map(|login| auth_file(&login)),
            }),
            told_to_wait: run.settings.schedule.wait_when_told_to.then(|| waits(run, statistics)),
            skipped_operations: SkippedOperation::among(&operations),
            fixes: fixes::fixes(run, &operations),
            operations,
            document_issues: run.api.issues.clone(),
            keys_not_given: run.credentials.keys_not_given(&run.api, &run.eligibility),
            not_checked: self.not_checked(statistics),
            dictionaries: dictionaries(run),
            limits: Limits {
                write_ups_per_operation_and_kind: limits.write_ups_per_operation_and_kind,
                write_ups_in_total: limits.write_ups_in_total,
                most_body_bytes_kept: limits.most_body_bytes_kept,
            },
            settings: settings(run),
            engine: self.engine(statistics, totals.requests),
            totals,
            phases: self.first_pass(statistics).into_iter().collect(),
            timeline,
            replies: self.replies(),
            server_errors: ServerErrors {
                operations_answering_500: self.answering(500..501),
                operations_answering_any_5xx: self.answering(500..600),
                counted_over: "replies".to_owned(),
                distinct_by: "operation".to_owned(),
            },
            faults_by_category,
            faults_by_status: self.faults.by_status(),
            faults_by_operation: self.faults.by_operation(run),
            findings,
            schema: SCHEMA,
            clean_up: safety::clean_up(&safety, statistics),
            safety,
            baseline,
            merged: None,
            bugs,
            causes,
            support_requests: statistics.support_requests,
            conclusion: String::new(),
            exit_code: None,
            reach: self.reach(),
            requests_by_kind: self.kinds.clone(),
            notices: self.notices.clone(),
            tool_failures: statistics.tool_failures.clone(),
            rules: self.taught.rules.values().cloned().collect(),
            workflows: self.taught.workflows.clone(),
            unused_hints: self.unused_hints.iter().map(|hint| hint.to_string()).collect(),
        };
        crate::report::write_up::mask_again(&mut report, &self.redactor);
        report.conclude(statistics.stop.as_ref());
        report
    }

    fn operation_rows(&self, statistics: &RunStatistics) -> Vec<OperationRow> {
        let api = &self.run.api;
        let blocked_by: FxHashMap<OpId, OpId> = statistics.blocked_by.iter().copied().collect();
        let readable = api.operations.iter().zip(&self.operations).map(|(operation, tally)| {
            let failed =
                |op: &&OpId| **op != operation.id && self.operations[op.0].first_success.is_none();
            let prerequisite = blocked_by.get(&operation.id).filter(failed);
            let row =
                tally.row(&self.run, operation, prerequisite.map(|&op| &*api.operation(op).name));
            safety::with_vetoes(row, operation, statistics)
        });
        let unreadable = api.unreadable.iter().map(|one| OperationRow {
            operation: one.name.clone(),
            reason: Some(one.reason.clone()),
            ..OperationRow::default()
        });
        readable.chain(unreadable).collect()
    }

    fn totals(&self, statistics: &RunStatistics, fault_kinds: usize, written: usize) -> Totals {
        let operations_with = |severities: &[Severity]| {
            let causes =
                self.faults.counts().filter(|(_, severity, _)| severities.contains(severity));
            causes.map(|(op, ..)| op).collect::<FxHashSet<_>>().len()
        };
        let glance = self.glance();
        let (faults, written) = (glance.errors + glance.warnings, written as u64);
        Totals {
            requests: glance.requests,
            operations: self.operations.iter().filter(|one| one.by_class.total() > 0).count(),
            faults,
            fault_kinds,
            operations_with_faults: operations_with(&[Severity::Error, Severity::Warning]),
            errors: glance.errors,
            warnings: glance.warnings,
            operations_with_errors: operations_with(&[Severity::Error]),
            operations_with_warnings: operations_with(&[Severity::Warning]),
            faults_written_in_full: written,
            faults_counted_only: faults - written,
            elapsed: Length(statistics.elapsed),
        }
    }

    fn engine(&self, statistics: &RunStatistics, requests: u64) -> Engine {
        let idle =
            statistics.idle.as_secs_f64() / statistics.elapsed.as_secs_f64().max(f64::EPSILON);
        Engine {
            requests_sent: requests,
            wall_clock: Length(statistics.elapsed),
            idle: Length(statistics.idle),
            idle_fraction: (idle.min(1.0) * 1000.0).round() / 1000.0,
            idle_keeping_to_the_rate: Length(statistics.idle_keeping_to_the_rate),
            mean_response_time: mean(self.operations.iter().map(|one| one.time).sum(), requests),
            peak_concurrency: statistics.peak_concurrency,
            concurrency_limit: statistics.concurrency_limit,
            not_built: statistics.not_built,
            abandoned: statistics.abandoned,
            replies_echoing_a_key: self.echoed_keys,
        }
    }

    fn first_pass(&self, statistics: &RunStatistics) -> Option<Phase> {
        let first_pass = statistics.first_pass?;
        let counts = || self.operations.iter().map(|one| one.in_first_pass);
        let by_class: ByClass = counts().sum();
        Some(Phase {
            name: "opening lap".to_owned(),
            started_at: Moment(self.run.clock.moment(first_pass.started)),
            finished_at: Moment(self.run.clock.moment(first_pass.finished)),
            elapsed: Length(first_pass.finished.saturating_sub(first_pass.started)),
            cut_short: first_pass.cut_short,
            requests: by_class.total(),
            operations: counts().filter(|one| one.total() > 0).count(),
            operations_answering_2xx: counts().filter(|one| one.successes() > 0).count(),
            replies: ClassCounts { by_class },
        })
    }

    fn replies(&self) -> Replies {
        let mut statuses = BTreeMap::<u16, u64>::new();
        for one in self.operations.iter().flat_map(|operation| &operation.statuses) {
            *statuses.entry(one.status).or_default() += one.count;
        }
        let statuses = statuses.into_iter().map(|(status, count)| StatusCount { status, count });
        let mut commonest: Vec<StatusCount> = statuses.collect();
        commonest.sort_by_key(|one| Reverse(one.count));
        commonest.truncate(self.run.settings.report.commonest_status_codes_listed);
        let by_class: ByClass = self.operations.iter().map(|one| one.by_class).sum();
        let total = by_class.total();
        let with_nothing_wrong = total.saturating_sub(self.with_faults);
        Replies { total, with_nothing_wrong, by_class, commonest }
    }

    fn answering(&self, statuses: std::ops::Range<u16>) -> usize {
        let has_one = |seen: &[StatusCount]| seen.iter().any(|one| statuses.contains(&one.status));
        self.operations.iter().filter(|operation| has_one(&operation.statuses)).count()
    }

    fn not_checked(&self, statistics: &RunStatistics) -> Vec<NotCheckedRow> {
        let out_of_time = self.run.catalogue.kind(VALUE_LOST).map(|kind| NotChecked {
            kind: kind.clone(),
            what: "the faults that answer 200",
            reason: "outOfTime",
            why: "the budget ended before all their checks had run",
        });
        let left: FxHashSet<_> = statistics.logic_left.iter().collect();
        let mut rows = IndexMap::new();
        for (operation, tally) in self.run.api.operations.iter().zip(&self.operations) {
            let late =
                out_of_time.iter().filter(|_| left.contains(&operation.id)).map(|it| (it, 1));
            for (one, replies) in
                tally.not_checked.iter().map(|(it, count)| (it, *count)).chain(late)
            {
                let row = rows.entry((one.kind.code, one.reason)).or_insert_with(|| {
                    let KindName { code, id, label, .. } = one.kind.as_ref().into();
                    let [what, reason, why] = [one.what, one.reason, one.why].map(str::to_owned);
                    let (replies, operations) = (0, Vec::new());
                    NotCheckedRow { code, id, label, what, reason, why, replies, operations }
                });
                row.replies += replies;
                let operation = operation.name.to_string();
                row.operations.push(RepliesOfOperation { operation, replies });
            }
        }
        let mut rows: Vec<NotCheckedRow> = rows.into_values().collect();
        rows.iter_mut().for_each(|row| row.operations.sort_by_key(|one| Reverse(one.replies)));
        rows.sort_by_key(|row| Reverse(row.replies));
        rows
    }

    fn reach(&self) -> Reach {
        let super::Glance { reached, testable, .. } = self.glance();
        Reach::of(reached, testable, self.run.output.min_reach)
    }
}

fn versioned(name: &str, version: &str) -> Versioned {
    Versioned { name: name.to_owned(), version: version.to_owned() }
}

fn name(run: &Run, op: OpId) -> String {
    run.api.operation(op).name.to_string()
}

fn run_row(run: &Run) -> RunRow {
    RunRow {
        plan: run.output.plan_file.clone(),
        settings_file: run.output.settings_file.clone(),
        project_file: run.output.project_file.clone(),
        profile: run.output.profile.clone(),
        stored: run.output.store,
        document: run.document(),
        seed: run.seed.to_string(),
        out: Some(run.output.directory.display().to_string()),
        focus: run.focus.as_ref().map(|focus| focus.asked.clone()),
    }
}

fn waits(run: &Run, statistics: &RunStatistics) -> ToldToWait {
    let operations = statistics.operation_waits.iter().map(|&(op, waits)| OperationWaits {
        operation: name(run, op),
        times: waits.times,
        stated: waits.stated,
        waited: Length(waits.waited),
        turns_skipped: waits.turns_skipped,
    });
    let whole = statistics.whole_api_waits;
    ToldToWait {
        idle: Length(statistics.idle_told_to_wait),
        whole_api: WholeApiWaits { times: whole.times, waited: Length(whole.waited) },
        operations: operations.collect(),
    }
}

fn dictionaries(run: &Run) -> Dictionaries {
    let given = run.steering.dictionaries.iter().map(|(name, from)| (&**name, from.as_str()));
    let read = [("fuzzing", "built in")].into_iter().chain(given);
    let read = read.map(|(name, from)| DictionaryRead { name: name.into(), from: from.into() });
    let refused = run.steering.refused_dictionaries.iter().cloned();
    let refused = refused.map(|(from, reason)| DictionaryRefused { from, reason });
    Dictionaries { read: read.collect(), refused: refused.collect() }
}

fn settings(run: &Run) -> Vec<SettingRow> {
    let rows = run.settings.rows().into_iter();
    rows.map(|row| SettingRow { key: row.key, value: row.value, source: row.source.to_string() })
        .collect()
}
