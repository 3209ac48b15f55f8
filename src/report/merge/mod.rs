//! One report from several: the shards of a run, runs with other seeds, or runs on several APIs.

mod apis;
mod bugs;
mod folder;
mod gaps;
mod operations;
mod sums;

pub use folder::{PARTS, Part, part_folders, read_parts, write};
use rustc_hash::FxHashSet;

use super::model::{Merged, MergedApi, MergedRun, Report};
use super::screen::few;
use super::{Verdict, baseline};
use crate::baseline::Baseline;
use crate::schedule::Stop;

/// How the whole is judged, where that is not as its parts were.
#[derive(Default)]
pub struct MergeTerms<'t> {
    pub baseline: Option<&'t Baseline>,
    pub min_reach: Option<f64>,
    /// What should have been a part, and could not be read.
    pub unreadable: Vec<String>,
}

/// `None` with no parts.
pub fn merge(parts: &[Part], terms: MergeTerms) -> Option<Report> {
    let groups = apis::grouped(parts);
    let mut merged = Merged { gaps: terms.unreadable.clone(), ..Merged::default() };
    let mut of_each = Vec::new();
    for (api, group) in groups.iter().enumerate() {
        let mut report = sums::of(group.iter().map(|part| &part.report).collect())?;
        judge(&mut report, &terms);
        merged.gaps.extend(gaps::of(group));
        // The other APIs' counts must not make up for it.
        let is_hidden = matches!(
            report.verdict,
            Verdict::NotAllChecked | Verdict::ReachTooLow | Verdict::FailedOnWarnings
        );
        if is_hidden && groups.len() > 1 {
            merged.gaps.push(format!("{}: {}", report.api.title, report.conclusion));
        }
        merged.runs.extend(group.iter().map(|part| run_row(part, api)));
        merged.apis.push(MergedApi {
            title: report.api.title.clone(),
            base_url: report.api.base_url.clone(),
            document: report.run.document.clone(),
        });
        of_each.push(report);
    }
    apis::tell_apart(&mut of_each);
    let mut report = sums::of(of_each.iter().collect())?;
    report.api.title = few(3, merged.apis.iter().map(|api| &api.title));
    report.merged = Some(Merged { unreadable: terms.unreadable.clone(), ..merged });
    judge(&mut report, &terms);
    Some(report)
}

fn judge(report: &mut Report, terms: &MergeTerms) {
    if let Some(accepted) = terms.baseline {
        for bug in &mut report.bugs {
            bug.known = accepted.accepts(&bug.id, &bug.also_known_as, &bug.causes);
        }
        report.baseline = Some(baseline::compare(accepted, &report.bugs, &report.operations));
    }
    let new = report.bugs.iter().filter(|bug| !bug.known).flat_map(|bug| &bug.causes);
    let new: FxHashSet<_> = new.collect();
    report.causes.iter_mut().for_each(|cause| cause.known = !new.contains(&cause.id));
    report.bugs.sort_by_key(|bug| bug.rank());
    report.causes.sort_by_key(|cause| cause.rank());
    report.reach.least_percent = terms.min_reach.or(report.reach.least_percent);
    report.conclude(Some(&Stop::Spent));
}

fn run_row(part: &Part, api: usize) -> MergedRun {
    let report = &part.report;
    MergedRun {
        source: part.source.clone(),
        part: part.name(),
        api,
        seed: report.run.seed.clone(),
        shard: part.shard().map(ToString::to_string),
        verdict: report.verdict,
        requests: report.totals.requests,
        elapsed: report.totals.elapsed,
    }
}

/// One item for each key, in the order first met.
fn joined<'i, T: Clone + 'i, K: std::hash::Hash + Eq>(
    items: impl IntoIterator<Item = &'i T>,
    key: impl Fn(&'i T) -> K,
    mut add: impl FnMut(&mut T, &'i T),
) -> Vec<T> {
    let mut all = indexmap::IndexMap::<K, T>::new();
    for item in items {
        all.entry(key(item)).and_modify(|sum| add(sum, item)).or_insert_with(|| item.clone());
    }
    all.into_values().collect()
}
