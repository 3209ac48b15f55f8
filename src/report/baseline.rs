//! The file of a baseline.

use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::files::read_json;
use super::model::{BaselineRow, BugRow, OperationRow, Report, State};
use crate::baseline::{Baseline, BaselineEntry, CAUSE_PREFIX};

/// Format 1 had only `causes`.
const SCHEMA: u32 = 2;

/// The file behind `--baseline`.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BaselineFile {
    pub schema: u32,
    #[serde(default)]
    pub bugs: Vec<BaselineEntry>,
    /// Each accepts every fault of one operation and message.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub causes: Vec<BaselineEntry>,
}

impl BaselineFile {
    pub fn count(&self) -> usize {
        self.bugs.len() + self.causes.len()
    }

    /// The bugs of a run, in an order that no seed changes. The entries of `earlier` stay as they
    /// are: one run seldom meets every bug, so those it missed go only with `prune`.
    pub fn of(report: &Report, earlier: Option<&Baseline>, prune: bool) -> Self {
        let old = || earlier.iter().flat_map(|it| it.entries.values());
        let mut entries: Vec<BaselineEntry> = Vec::new();
        for bug in &report.bugs {
            // A report from before there were bugs can only give its causes.
            let is_older = bug.id.starts_with(CAUSE_PREFIX);
            let causes = report.causes.iter().filter(|it| is_older && bug.causes.contains(&it.id));
            for bug in causes
                .map(|it| BugRow { title: it.summary.clone(), ..BugRow::of(it) })
                .chain((!is_older).then(|| bug.clone()))
            {
                let noted = old().filter(|it| is_met_by(it, &bug)).find_map(|it| it.note.clone());
                let kept = old().find(|it| it.id == bug.id).cloned();
                entries.push(kept.unwrap_or(BaselineEntry { note: noted, ..entry(bug) }));
            }
        }
        let stays = |old: &BaselineEntry| !prune || is_untested(old, &report.operations);
        let others = old().filter(|old| stays(old) && entries.iter().all(|it| it.id != old.id));
        entries.extend(others.cloned().collect::<Vec<_>>());
        entries.sort_by(|a, b| (a.code, &a.id).cmp(&(b.code, &b.id)));
        let (causes, bugs) = entries.into_iter().partition(|it| it.id.starts_with(CAUSE_PREFIX));
        Self { schema: SCHEMA, bugs, causes }
    }
}

fn entry(
    BugRow { id, title, code, mut causes, mut operations, mut also_known_as, .. }: BugRow,
) -> BaselineEntry {
    [&mut causes, &mut operations, &mut also_known_as].into_iter().for_each(|list| list.sort());
    causes.retain(|cause| *cause != id);
    let operation = operations.into_iter().next().unwrap_or_default();
    BaselineEntry { id, operation, code, summary: title, note: None, causes, also_known_as }
}

/// A run says nothing of the bugs of an operation that it did not test, or was locked out of.
fn is_untested(entry: &BaselineEntry, operations: &[OperationRow]) -> bool {
    let mut rows = operations.iter().filter(|row| row.operation == entry.operation);
    rows.any(|row| row.state != State::Tested || row.is_locked_out())
}

pub(super) fn is_met_by(entry: &BaselineEntry, bug: &BugRow) -> bool {
    entry.is_of(&bug.id, &bug.also_known_as) || bug.causes.contains(&entry.id)
}

pub fn read(path: &Path) -> Result<Baseline, String> {
    let file: BaselineFile = read_json(path, SCHEMA).map_err(|problem| {
        format!("{problem}; `restest baseline <out-directory>` writes a baseline")
    })?;
    let entries = file.bugs.into_iter().chain(file.causes).map(|entry| (entry.id.clone(), entry));
    Ok(Baseline { file: path.display().to_string(), entries: entries.collect() })
}

pub fn compare(baseline: &Baseline, found: &[BugRow], operations: &[OperationRow]) -> BaselineRow {
    let not_seen = baseline
        .entries
        .values()
        .filter(|it| !is_untested(it, operations) && !found.iter().any(|bug| is_met_by(it, bug)));
    BaselineRow { file: baseline.file.clone(), not_seen: not_seen.cloned().collect() }
}
