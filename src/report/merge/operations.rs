//! Each operation once, with what all the runs saw of it.

use std::cmp::Reverse;

use super::joined;
use crate::report::model::{Fix, Length, OperationRow, Report, State, unite};

pub fn rows(reports: &[&Report]) -> Vec<OperationRow> {
    joined(reports.iter().flat_map(|it| &it.operations), |row| &row.operation, add)
}

fn add(sum: &mut OperationRow, row: &OperationRow) {
    let told = |it: &OperationRow| match it.state {
        State::Tested => 3,
        State::NotReached => 2,
        State::CouldNotBeTested | State::LeftAloneByThePlan => 1,
        State::OutOfFocus => 0,
    };
    if told(row) > told(sum) {
        (sum.state, sum.reason, sum.allow) = (row.state, row.reason.clone(), row.allow.clone());
        sum.why_not_reached = row.why_not_reached.clone();
    }
    sum.mean_response_time = mean(
        [(sum.mean_response_time, sum.requests), (row.mean_response_time, row.requests)]
            .into_iter(),
    );
    sum.longest_response_time = sum.longest_response_time.max(row.longest_response_time);
    sum.requests += row.requests;
    sum.replies.by_class += row.replies.by_class;
    sum.reached |= row.reached;
    sum.why_not_reached.take_if(|_| sum.reached);
    sum.first_2xx_after = sum.first_2xx_after.into_iter().chain(row.first_2xx_after).min();
    sum.other_refusals += row.other_refusals;
    sum.line = sum.line.or(row.line);

    let both = sum.refusals.iter().chain(&row.refusals);
    sum.refusals = joined(both, |it| (it.status, &it.message), |sum, it| sum.count += it.count);
    sum.refusals.sort_by_key(|it| Reverse(it.count));
    sum.vetoes = joined(
        sum.vetoes.iter().chain(&row.vetoes),
        |it| &it.reason,
        |sum, it| {
            (sum.count, sum.averted) = (sum.count + it.count, sum.averted + it.averted);
        },
    );
    sum.vetoes.sort_by_key(|it| Reverse(it.count));
    let both = sum.statuses.iter().chain(&row.statuses);
    sum.statuses = joined(both, |it| it.status, |sum, it| sum.count += it.count);
    sum.statuses.sort_by_key(|it| it.status);
    let both = sum.declared_statuses.iter().chain(&row.declared_statuses);
    sum.declared_statuses = joined(both, |it| &it.status, |sum, it| sum.replies += it.replies);
    let both = sum.parameters.iter().chain(&row.parameters);
    sum.parameters = joined(
        both,
        |it| (&it.name, it.location),
        |sum, it| {
            (sum.sent, sum.accepted) = (sum.sent || it.sent, sum.accepted || it.accepted);
        },
    );
}

/// Of means, each with how many it is of.
pub fn mean(means: impl Iterator<Item = (Length, u64)> + Clone) -> Length {
    let time = means.clone().map(|(mean, count)| mean.0.mul_f64(count as f64)).sum();
    crate::report::tally::mean(time, means.map(|(_, count)| count).sum())
}

/// What one run was stuck on, another may have got past.
pub fn fixes(reports: &[&Report], rows: &[OperationRow]) -> Vec<Fix> {
    let missed = rows.iter().filter(|row| row.why_not_reached.is_some());
    let mut missed: rustc_hash::FxHashSet<_> = missed.map(|row| &row.operation).collect();
    let all = reports.iter().flat_map(|report| &report.fixes);
    let mut fixes = joined(
        all,
        |fix| (&fix.operation, fix.reason),
        |sum, fix| {
            unite(&mut sum.unblocks, &fix.unblocks);
        },
    );
    fixes.sort_by_key(|fix| (!missed.contains(&fix.operation), Reverse(fix.unblocks.len())));
    fixes.iter_mut().for_each(|fix| fix.unblocks.retain(|name| missed.remove(name)));
    fixes.retain(|fix| !fix.unblocks.is_empty());
    fixes.sort_by_key(|fix| Reverse(fix.unblocks.len()));
    fixes
}
