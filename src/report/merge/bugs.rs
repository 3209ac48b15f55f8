//! Each bug and each cause once, with the best steps that any run has for it.

use super::joined;
use crate::checks::Reproduces;
use crate::report::model::{BugRow, CauseRow, Report, StepRow};

pub fn bugs(reports: &[&Report]) -> Vec<BugRow> {
    // Each bug is with the number of its report, since those of one report are apart already.
    let mut groups: Vec<Vec<(usize, &BugRow)>> = Vec::new();
    for (number, report) in reports.iter().enumerate() {
        let api = report.operations.first().and_then(|row| row.api);
        let is_of_its_api = |other: usize| {
            other != number && reports[other].operations.first().and_then(|row| row.api) == api
        };
        for bug in &report.bugs {
            let is_it = |(other, it): &(usize, &BugRow)| is_of_its_api(*other) && it.is_same(bug);
            let same = groups.extract_if(.., |group| group.iter().any(is_it));
            let group = same.flatten().chain([(number, bug)]).collect();
            groups.push(group);
        }
    }
    let join = |group: Vec<(usize, &BugRow)>| join(reports[group[0].0], &group);
    groups.into_iter().filter_map(join).collect()
}

fn join(report: &Report, group: &[(usize, &BugRow)]) -> Option<BugRow> {
    let all = || group.iter().map(|(_, bug)| *bug);
    // One run may show as a family what another met only once, and the family's id covers both.
    let widest = all().max_by_key(|it| (it.causes.len(), it.also_known_as.len(), &it.id))?;
    let lead = all().min_by_key(|it| {
        (it.severity, it.id != widest.id, doubt(it.reproduces, it.from_nothing, &it.steps))
    })?;
    let first =
        report.operations.iter().find(|row| Some(&row.operation) == lead.operations.first());
    let route = first.map(|row| row.route()).unwrap_or_default();
    let mut bug = BugRow { count: 0, ..lead.clone() };
    all().for_each(|other| bug.take_in(other, &route));
    Some(bug)
}

pub fn causes(reports: &[&Report]) -> Vec<CauseRow> {
    let rank = |it: &CauseRow| doubt(it.reproduces, it.from_nothing == Some(true), &it.steps);
    let all = reports.iter().flat_map(|report| &report.causes);
    joined(
        all,
        |it| (&it.id, &it.operation),
        |sum, other| {
            let best = if rank(other) < rank(sum) { other } else { &*sum };
            *sum = CauseRow {
                count: sum.count + other.count,
                severity: sum.severity.min(other.severity),
                first_seen_at: sum.first_seen_at.min(other.first_seen_at),
                ..best.clone()
            };
        },
    )
}

fn doubt(reproduces: Reproduces, from_nothing: bool, steps: &[StepRow]) -> (u8, bool, usize) {
    (reproduces.doubt(), !from_nothing, steps.len())
}
