//! What a merged report was made from.

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{BugRow, Length, Report};
use crate::report::Verdict;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Merged {
    /// An operation's `api` is an index into these.
    pub apis: Vec<MergedApi>,
    pub runs: Vec<MergedRun>,
    /// The runs and shards that could not be read, in words.
    pub unreadable: Vec<String>,
    /// Those, and all else that keeps the whole from being a pass.
    pub gaps: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MergedApi {
    pub title: String,
    pub base_url: String,
    pub document: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MergedRun {
    /// Where it was read from.
    pub source: String,
    /// Its copy's folder, under `restest-parts`.
    pub part: String,
    pub api: usize,
    pub seed: String,
    /// Such as `2/4`.
    pub shard: Option<String>,
    pub verdict: Verdict,
    pub requests: u64,
    pub elapsed: Length,
}

impl Report {
    /// A report for each API, with only its operations, bugs and causes. The counts stay the whole's.
    pub fn by_api(&self) -> Cow<'_, [Self]> {
        let Some(merged) = self.merged.as_ref().filter(|it| it.apis.len() > 1) else {
            return std::slice::from_ref(self).into();
        };
        let rows = self.operations_by_name();
        let only = |(index, api): (usize, &MergedApi)| {
            let is_its = |name: &str| rows.get(name).is_some_and(|row| row.api == Some(index));
            let mut report = self.clone();
            report.operations.retain(|row| row.api == Some(index));
            report.bugs = self.bugs.iter().filter(|bug| report.has(bug)).cloned().collect();
            report.causes.retain(|cause| is_its(&cause.operation));
            (report.api.title, report.api.base_url) = (api.title.clone(), api.base_url.clone());
            report.run.document = api.document.clone();
            report
        };
        merged.apis.iter().enumerate().map(only).collect()
    }

    /// Whether the bug is in one of its operations.
    pub fn has(&self, bug: &BugRow) -> bool {
        self.operations.iter().any(|row| Some(&row.operation) == bug.operations.first())
    }

    /// The document that an operation is in.
    pub fn document_of(&self, api: Option<usize>) -> &str {
        let api = self.merged.as_ref().zip(api).and_then(|(merged, api)| merged.apis.get(api));
        api.map_or(&self.run.document, |api| &api.document)
    }
}
