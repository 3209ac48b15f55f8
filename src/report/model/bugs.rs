//! Bugs: what people are shown.

use std::cmp::Reverse;
use std::sync::Arc;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{CauseRow, StepRow, unite};
use crate::baseline::is_same_bug;
use crate::checks::{Reproduces, Severity};
use crate::steering::rules::BrokenRule;

/// The causes that share a root, whatever their operations.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BugRow {
    /// The same in every run, whatever its seed.
    pub id: String,
    /// Names what sets it off.
    pub title: String,
    pub code: u16,
    pub severity: Severity,
    pub reproduces: Reproduces,
    /// Its steps were shown to bring it back on resources that they create.
    pub from_nothing: bool,
    /// Their ids. The steps are of the first. A cause whose message says nothing may be in several bugs.
    pub causes: Vec<String>,
    /// The shortest requests that bring it back.
    pub steps: Arc<Vec<StepRow>>,
    /// What `replay` sends too before it calls the bug gone.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_ways: Vec<OtherWay>,
    pub summary: String,
    pub details: Vec<String>,
    /// The place and value in its last step that set it off.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trigger: Option<String>,
    pub operations: Vec<String>,
    /// How many faults it is behind.
    pub count: u64,
    /// Why it is only a warning, if the run itself brought it about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub circumstance: Option<Circumstance>,
    /// It is in the baseline, and does not fail the run.
    pub known: bool,
    /// Other ids by which a baseline knows it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub also_known_as: Vec<String>,
    /// The team's rule that it breaks.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub broken_rule: Option<BrokenRule>,
}

/// The steps of another trigger that is shown as part of a bug, or its own after further writes.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct OtherWay {
    /// The id of the cause that they led to.
    pub cause: String,
    pub reproduces: Reproduces,
    pub steps: Arc<Vec<StepRow>>,
}

impl OtherWay {
    pub fn new<'s>(
        cause: &str,
        reproduces: Reproduces,
        steps: impl IntoIterator<Item = &'s StepRow>,
    ) -> Self {
        let steps = Arc::new(steps.into_iter().map(StepRow::bare).collect());
        Self { cause: cause.to_owned(), reproduces, steps }
    }
}

impl PartialEq for OtherWay {
    fn eq(&self, other: &Self) -> bool {
        let ids = |way: &Self| Vec::from_iter(way.steps.iter().map(|step| step.test_case.id));
        self.cause == other.cause && ids(self) == ids(other)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Circumstance {
    /// It was seen only while other requests were out.
    Load,
    /// The API could not reach an address that the run had made up.
    MadeUpAddress,
}

/// Where a bug is, as its title says it.
pub fn place_in_words(route: &str, operations: usize) -> String {
    match operations {
        ..2 => route.to_owned(),
        2 => format!("{route} and 1 other operation"),
        _ => format!("{route} and {} other operations", operations - 1),
    }
}

impl BugRow {
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// New before known, errors before warnings, then the surest, by kind, and the widest.
    pub fn rank(&self) -> impl Ord + use<> {
        let is_doubtful = self.circumstance.is_some() || self.reproduces == Reproduces::NotAgain;
        let width = Reverse((self.operations.len(), self.count));
        (self.known, self.severity, is_doubtful, self.code, width)
    }

    /// Whether a bug of another run is this one, as a baseline would take it.
    pub fn is_same(&self, other: &Self) -> bool {
        // A report from before there were bugs calls each by its first cause.
        self.causes.contains(&other.id)
            || other.causes.contains(&self.id)
            || is_same_bug((&self.id, &self.also_known_as), (&other.id, &other.also_known_as))
    }

    /// Makes another entry part of this one, whose first operation has this route.
    pub fn take_in(&mut self, other: &Self, route: &str) {
        let place = |bug: &Self| place_in_words(route, bug.operations.len());
        let old_place = place(self);
        unite(&mut self.causes, &other.causes);
        unite(&mut self.operations, &other.operations);
        unite(&mut self.also_known_as, &other.also_known_as);
        unite(&mut self.also_known_as, std::slice::from_ref(&other.id));
        self.also_known_as.retain(|id| *id != self.id);
        if other.is_error() && other.way() != self.way() {
            unite(&mut self.other_ways, &[other.way()]);
        }
        unite(&mut self.other_ways, &other.other_ways);
        self.count += other.count;
        self.known &= other.known;
        self.title = self.title.replacen(&old_place, &place(self), 1);
    }

    /// Its own steps.
    pub fn way(&self) -> OtherWay {
        OtherWay::new(&self.causes[0], self.reproduces, &*self.steps)
    }

    /// One cause, under its own id.
    pub fn of(cause: &CauseRow) -> Self {
        // Before reports said it, a warning was only sent again on the resources that it had.
        let is_confirmed = cause.severity == Severity::Error
            && matches!(cause.reproduces, Reproduces::Alone | Reproduces::AfterSteps);
        Self {
            id: cause.id.clone(),
            title: format!("{}: {}", cause.title, cause.operation),
            code: cause.code,
            severity: cause.severity,
            reproduces: cause.reproduces,
            from_nothing: cause.from_nothing.unwrap_or(is_confirmed),
            causes: vec![cause.id.clone()],
            steps: cause.steps.clone(),
            other_ways: Vec::new(),
            summary: cause.summary.clone(),
            details: cause.details.clone(),
            trigger: cause.trigger.clone(),
            operations: vec![cause.operation.clone()],
            count: cause.count,
            circumstance: None,
            known: cause.known,
            also_known_as: Vec::new(),
            broken_rule: cause.broken_rule.clone(),
        }
    }

    /// For a report from before there were bugs: its causes, folded by their message.
    pub fn of_older(causes: &[CauseRow]) -> Vec<Self> {
        let mut folds = IndexMap::<_, Self>::new();
        for cause in causes {
            let fold = folds.entry((cause.known, cause.code, &cause.summary)).and_modify(|bug| {
                bug.causes.push(cause.id.clone());
                bug.operations.push(cause.operation.clone());
                bug.count += cause.count;
            });
            fold.or_insert_with(|| Self::of(cause));
        }
        folds.into_values().collect()
    }
}
