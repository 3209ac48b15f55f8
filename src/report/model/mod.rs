//! `report.json` as types. Every other output is drawn from it.

mod bugs;
mod counts;
mod faults;
mod fixes;
mod merged;
mod operations;
mod run;
mod safety;
mod taught;

use std::sync::Arc;
use std::time::Duration;

pub use bugs::*;
pub use counts::*;
pub use faults::*;
pub use fixes::*;
use jiff::Timestamp;
pub use merged::*;
pub use operations::*;
pub use run::*;
use rustc_hash::FxHashMap;
pub use safety::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use taught::*;

use super::Verdict;
use super::screen::counted;
use crate::auth::KeyNotGiven;
use crate::checks::INVALID_DATA_ACCEPTED;
use crate::document::DocumentIssue;
use crate::exchange::time;

/// The version of our files' formats. Adding a key does not change it.
pub const SCHEMA: u32 = 1;

/// What a run did and found. The keys before `schema` are those of RESTest 2.x, in its order.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub tool: Versioned,
    pub fault_catalogue: Versioned,
    pub created_at: Moment,
    pub api: ApiRow,
    pub run: RunRow,
    /// A signal stopped the run.
    pub cut_short: bool,
    pub verdict: Verdict,
    /// Null unless the whole first pass was answered 401.
    pub unauthorized: Option<Unauthorized>,
    /// Null if `schedule.waitWhenToldTo` is off.
    pub told_to_wait: Option<ToldToWait>,
    pub totals: Totals,
    pub operations: Vec<OperationRow>,
    pub skipped_operations: Vec<SkippedOperation>,
    pub document_issues: Vec<DocumentIssue>,
    pub keys_not_given: Vec<KeyNotGiven>,
    pub not_checked: Vec<NotCheckedRow>,
    pub dictionaries: Dictionaries,
    pub limits: Limits,
    pub settings: Vec<SettingRow>,
    pub engine: Engine,
    pub phases: Vec<Phase>,
    pub timeline: Timeline,
    pub replies: Replies,
    pub server_errors: ServerErrors,
    pub faults_by_category: Vec<FaultsOfKind>,
    pub faults_by_status: Vec<FaultsOfStatus>,
    pub faults_by_operation: Vec<FaultsOfOperation>,
    pub findings: Vec<Arc<WriteUp>>,
    pub schema: u32,
    /// Worst first.
    #[serde(default)]
    pub bugs: Vec<BugRow>,
    /// Worst first.
    pub causes: Vec<CauseRow>,
    /// Sign-ins and health checks, which are in no other count.
    pub support_requests: u64,
    /// The verdict in words.
    pub conclusion: String,
    /// Null in an interim report.
    pub exit_code: Option<u8>,
    pub reach: Reach,
    /// Those that would unblock the most operations come first.
    pub fixes: Vec<Fix>,
    pub requests_by_kind: RequestsByKind,
    /// What the run said on standard error.
    pub notices: Vec<String>,
    pub tool_failures: Vec<String>,
    /// Entries of the plan and the dictionaries that no request used.
    pub unused_hints: Vec<String>,
    /// Null without `--baseline`.
    pub baseline: Option<BaselineRow>,
    /// Null without `--clean-up`.
    pub clean_up: Option<CleanUpRow>,
    #[serde(default)]
    pub safety: Safety,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<RuleRow>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub workflows: Vec<WorkflowRow>,
    /// Only in what `restest merge` writes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub merged: Option<Merged>,
}

impl Report {
    pub fn operations_by_name(&self) -> FxHashMap<&str, &OperationRow> {
        self.operations.iter().map(|row| (row.operation.as_str(), row)).collect()
    }

    pub fn kind(&self, code: u16) -> Option<&FaultsOfKind> {
        self.faults_by_category.iter().find(|kind| kind.category.code == code)
    }

    pub fn setting(&self, key: &str) -> Option<&str> {
        self.settings.iter().find(|row| row.key == key).map(|row| row.value.as_str())
    }

    pub fn fails_on_warnings(&self) -> bool {
        self.setting("checks.failOnWarnings") == Some("true")
    }

    /// Why the results are incomplete.
    pub fn troubles(&self) -> impl Iterator<Item = &str> {
        let gaps = self.merged.iter().flat_map(|merged| &merged.gaps);
        gaps.chain(&self.tool_failures).map(String::as_str)
    }

    /// Whether a bug is enough to fail the run.
    pub fn is_failed_by(&self, bug: &BugRow) -> bool {
        !bug.known && (bug.is_error() || self.fails_on_warnings())
    }

    /// An error may be fixed in one operation alone, so the causes that are of no other bug count too.
    pub fn other_ways<'r>(&'r self, bug: &'r BugRow) -> impl Iterator<Item = BugRow> + 'r {
        let is_shared =
            |id: &String| self.bugs.iter().any(|it| it.id != bug.id && it.causes.contains(id));
        let has_others = bug.is_error() && bug.code != INVALID_DATA_ACCEPTED;
        let others = bug.causes.iter().skip(1).filter(move |id| has_others && !is_shared(id));
        let causes = others.filter_map(|id| self.causes.iter().find(|cause| cause.id == *id));
        let causes = causes.map(BugRow::of).filter(|it| !bug.other_ways.contains(&it.way()));
        let kept = bug.other_ways.iter().map(|way| {
            let cause = self.causes.iter().find(|cause| cause.id == way.cause);
            let (reproduces, steps) = (way.reproduces, way.steps.clone());
            BugRow { reproduces, steps, ..cause.map_or_else(|| bug.clone(), BugRow::of) }
        });
        kept.chain(causes)
    }

    /// The worst, in order, with room made so that one kind cannot hide the others.
    pub fn worst_bugs(&self, most: usize) -> Vec<&BugRow> {
        const OF_ONE_KIND: usize = 3;
        let mut of_kind = FxHashMap::<u16, usize>::default();
        let mut bugs: Vec<_> = self.bugs.iter().enumerate().collect();
        bugs.sort_by_cached_key(|(_, bug)| {
            let nth = *of_kind.entry(bug.code).and_modify(|nth| *nth += 1).or_default();
            (bug.known, bug.severity, nth.min(OF_ONE_KIND))
        });
        bugs.truncate(most);
        bugs.sort_by_key(|(position, _)| *position);
        bugs.into_iter().map(|(_, bug)| bug).collect()
    }

    /// Such as `3 errors, 1 warning and 2 known`.
    pub fn bugs_in_words(&self) -> String {
        let new =
            |is_error| self.bugs.iter().filter(|it| !it.known && it.is_error() == is_error).count();
        let known = self.bugs.iter().filter(|bug| bug.known).count();
        let new = format!("{}, {}", counted(new(true), "error"), counted(new(false), "warning"));
        if known > 0 { format!("{new} and {known} known") } else { new }
    }
}

/// A moment in UTC, in ISO-8601.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
pub struct Moment(#[schemars(with = "String")] pub Timestamp);

/// A duration in ISO-8601.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
pub struct Length(
    #[serde(with = "time::iso")]
    #[schemars(with = "String")]
    pub Duration,
);

/// Adds to a list what it lacks.
pub fn unite<T: Clone + PartialEq>(list: &mut Vec<T>, others: &[T]) {
    for other in others {
        if !list.contains(other) {
            list.push(other.clone());
        }
    }
}
