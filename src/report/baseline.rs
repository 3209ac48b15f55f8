//! The file of a baseline.

use std::path::Path;

use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::files::read_json;
use super::model::{BaselineRow, CauseRow, Report, SCHEMA};
use crate::baseline::{Baseline, KnownCause};

/// The file behind `--baseline`.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BaselineFile {
    pub schema: u32,
    pub causes: Vec<KnownCause>,
}

impl BaselineFile {
    /// The causes of a run, in an order that no seed changes. The entries of `earlier` stay as they
    /// are: one run seldom meets every cause, so those it missed go only with `prune`.
    pub fn of(report: &Report, earlier: Option<&Baseline>, prune: bool) -> Self {
        let known = report.causes.iter().map(|cause| KnownCause {
            id: cause.id.clone(),
            operation: cause.operation.clone(),
            code: cause.code,
            summary: cause.summary.clone(),
            note: None,
        });
        let kept =
            |new: KnownCause| earlier.and_then(|it| it.causes.get(&new.id).cloned()).unwrap_or(new);
        let mut causes: Vec<KnownCause> = known.map(kept).collect();
        let earlier = earlier.filter(|_| !prune).map(|it| compare(it, &report.causes));
        causes.extend(earlier.into_iter().flat_map(|compared| compared.not_seen));
        causes.sort_by(|a, b| (&a.operation, a.code, &a.id).cmp(&(&b.operation, b.code, &b.id)));
        Self { schema: SCHEMA, causes }
    }
}

pub fn read(path: &Path) -> Result<Baseline, String> {
    let file: BaselineFile = read_json(path).map_err(|problem| {
        format!("{problem}; `restest baseline <out-directory>` writes a baseline")
    })?;
    let causes = file.causes.into_iter().map(|cause| (cause.id.clone(), cause));
    Ok(Baseline { file: path.display().to_string(), causes: causes.collect() })
}

pub fn compare(baseline: &Baseline, found: &[CauseRow]) -> BaselineRow {
    let found: FxHashSet<&str> = found.iter().map(|cause| cause.id.as_str()).collect();
    let not_seen = baseline.causes.values().filter(|known| !found.contains(known.id.as_str()));
    BaselineRow { file: baseline.file.clone(), not_seen: not_seen.cloned().collect() }
}
