//! Causes that the user has accepted for now.

use std::path::Path;

use indexmap::IndexMap;
use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::files::read_json;
use super::model::{BaselineRow, CauseRow, KnownCause, Report, SCHEMA};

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
        let earlier = earlier.filter(|_| !prune).map(|it| it.compared_with(&report.causes));
        causes.extend(earlier.into_iter().flat_map(|compared| compared.not_seen));
        causes.sort_by(|a, b| (&a.operation, a.code, &a.id).cmp(&(&b.operation, b.code, &b.id)));
        Self { schema: SCHEMA, causes }
    }
}

#[derive(Clone, Debug)]
pub struct Baseline {
    file: String,
    causes: IndexMap<String, KnownCause>,
}

impl Baseline {
    pub fn read(path: &Path) -> Result<Self, String> {
        let file: BaselineFile = read_json(path).map_err(|problem| {
            format!("{problem}; `restest baseline <out-directory>` writes a baseline")
        })?;
        let causes = file.causes.into_iter().map(|cause| (cause.id.clone(), cause));
        Ok(Self { file: path.display().to_string(), causes: causes.collect() })
    }

    pub fn knows(&self, id: &str) -> bool {
        self.causes.contains_key(id)
    }

    pub fn compared_with(&self, found: &[CauseRow]) -> BaselineRow {
        let found: FxHashSet<&str> = found.iter().map(|cause| cause.id.as_str()).collect();
        let not_seen = self.causes.values().filter(|known| !found.contains(known.id.as_str()));
        BaselineRow { file: self.file.clone(), not_seen: not_seen.cloned().collect() }
    }
}
