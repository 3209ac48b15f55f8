//! Counts of requests and replies.

use std::iter::Sum;
use std::ops::AddAssign;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Length, Moment};

const CLASSES: [&str; 10] =
    ["1xx", "2xx", "3xx", "4xx", "5xx", "6xx", "7xx", "8xx", "9xx", "noReply"];

/// Counts by class of status. A class with no count is left out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(into = "IndexMap<String, u64>", from = "IndexMap<String, u64>")]
#[schemars(with = "std::collections::BTreeMap<String, u64>")]
pub struct ByClass([u64; CLASSES.len()]);

impl ByClass {
    fn index(status: Option<u16>) -> usize {
        status.map_or(9, |status| usize::from(status / 100).clamp(1, 9) - 1)
    }

    /// `2xx` and so on, or `noReply`.
    pub fn name(status: Option<u16>) -> &'static str {
        CLASSES[Self::index(status)]
    }

    pub fn count(&mut self, status: Option<u16>) {
        self.0[Self::index(status)] += 1;
    }

    /// The count of this status's whole class.
    pub fn like(&self, status: Option<u16>) -> u64 {
        self.0[Self::index(status)]
    }

    pub fn successes(&self) -> u64 {
        self.like(Some(200))
    }

    pub fn total(&self) -> u64 {
        self.0.iter().sum()
    }

    pub fn counts(&self) -> impl Iterator<Item = (&'static str, u64)> + use<> {
        CLASSES.into_iter().zip(self.0).filter(|(_, count)| *count > 0)
    }
}

impl AddAssign for ByClass {
    fn add_assign(&mut self, other: Self) {
        self.0.iter_mut().zip(other.0).for_each(|(count, more)| *count += more);
    }
}

impl Sum for ByClass {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let mut sum = Self::default();
        parts.for_each(|part| sum += part);
        sum
    }
}

impl From<ByClass> for IndexMap<String, u64> {
    fn from(counts: ByClass) -> Self {
        counts.counts().map(|(class, count)| (class.to_owned(), count)).collect()
    }
}

impl From<IndexMap<String, u64>> for ByClass {
    fn from(counts: IndexMap<String, u64>) -> Self {
        Self(CLASSES.map(|class| counts.get(class).copied().unwrap_or(0)))
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ClassCounts {
    pub by_class: ByClass,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Totals {
    pub requests: u64,
    /// With at least one request.
    pub operations: usize,
    pub faults: u64,
    pub fault_kinds: usize,
    pub operations_with_faults: usize,
    pub errors: u64,
    pub warnings: u64,
    pub operations_with_errors: usize,
    pub operations_with_warnings: usize,
    pub faults_written_in_full: u64,
    pub faults_counted_only: u64,
    pub elapsed: Length,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Timeline {
    pub started_at: Moment,
    /// Under `--budget forever`, the time spent.
    pub budget: Length,
    pub interval: Length,
    /// A reply counts where its request was sent.
    pub intervals: Vec<ClassCounts>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Replies {
    pub total: u64,
    pub with_nothing_wrong: u64,
    pub by_class: ByClass,
    pub commonest: Vec<StatusCount>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct StatusCount {
    pub status: u16,
    pub count: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ServerErrors {
    pub operations_answering_500: usize,
    pub operations_answering_any_5xx: usize,
    pub counted_over: String,
    pub distinct_by: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Reach {
    /// Operations that answered 2xx.
    pub reached: usize,
    /// Operations that the run was allowed and able to send to.
    pub testable: usize,
    pub percent: f64,
    /// `--min-reach`.
    pub least_percent: Option<f64>,
}

impl Reach {
    pub fn of(reached: usize, testable: usize, least_percent: Option<f64>) -> Self {
        let percent = (reached * 1000 / testable.max(1)) as f64 / 10.0;
        Self { reached, testable, percent, least_percent }
    }
}

impl std::fmt::Display for Reach {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { reached, testable, percent, .. } = self;
        let noun = if *testable == 1 { "operation" } else { "operations" };
        write!(out, "{reached} of {testable} {noun} reached a 2xx ({percent}%)")
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RequestsByKind {
    pub meant_to_work: u64,
    /// With fuzz values, which the document may well allow.
    pub pushing: u64,
    /// Changed so as to break the document.
    pub mutations: u64,
    /// By the sequence's shape.
    #[schemars(with = "std::collections::BTreeMap<String, u64>")]
    pub series_steps: IndexMap<String, u64>,
    pub series_begun: u64,
    /// Sequences whose first step was refused.
    pub creations_refused: u64,
}
