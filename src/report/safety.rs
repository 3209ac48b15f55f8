//! From what the gate, the tripwire and the ledger have said to the rows of the report.

use std::cmp::Reverse;

use indexmap::IndexMap;

use super::model::{
    CleanUpRow, Disturbed, Left, OperationRow, ResourcesLeft, Safety, State, VetoRow,
};
use super::screen::{clipped, counted, few};
use crate::auth::{is_secret_field, text_for_output};
use crate::document::{Api, OpId, Operation};
use crate::safety::{Disturbance, Movement};
use crate::schedule::RunStatistics;
use crate::wire::shell_word;

const MOST_DETAILS: usize = 20;

pub fn safety(api: &Api, statistics: &RunStatistics) -> Safety {
    let left_behind = statistics.left_behind.as_ref();
    let left = left_behind.map(|left_behind| {
        let row = |(route, why, resources): &(String, Option<&str>, u64)| Left {
            operation: api.find(route).map_or(route.clone(), |found| found.name.to_string()),
            resources: *resources,
            why: why.map(str::to_owned),
        };
        left_behind.left.iter().map(row).collect()
    });
    Safety {
        disturbed: statistics.disturbances.iter().map(|one| disturbed(api, one)).collect(),
        not_put_back: left_behind
            .map(|left_behind| left_behind.not_put_back.clone())
            .unwrap_or_default(),
        put_back: left_behind.map_or(0, |left_behind| left_behind.put_back),
        left,
    }
}

pub fn disturbed(api: &Api, disturbance: &Disturbance) -> Disturbed {
    let Disturbance { operations, read, movements, put_back } = disturbance;
    let name = |op: &OpId| api.operation(*op).name.to_string();
    let gone = movements.iter().filter(|one| matches!(one, Movement::Gone { .. })).count();
    let changed = movements.len() - gone;
    let parts = [
        (gone > 0).then(|| format!("{} gone", counted(gone, "record"))),
        (changed > 0)
            .then(|| format!("{} changed, {put_back} put back", counted(changed, "field"))),
    ];
    let what = few(2, parts.into_iter().flatten());
    let blame = match &operations[..] {
        [] => "after the run's writes, and none could be singled out".to_owned(),
        [only] => format!("after {}, which was stopped", name(only)),
        several => format!("after one of {}, which were stopped", few(8, several.iter().map(name))),
    };
    let detail = |movement: &Movement| {
        let key = movement.key().map(|key| format!("{key}: ")).unwrap_or_default();
        let text = match movement {
            Movement::Gone { .. } => format!("{key}gone"),
            Movement::Changed { field, .. }
                if field.split('/').any(|name| is_secret_field(api, *read, name)) =>
            {
                format!("{key}{field} changed")
            }
            Movement::Changed { field, before, after, .. } => {
                format!("{key}{field} was {before}, became {after}")
            }
        };
        clipped(&text_for_output(&text, None), 400)
    };
    Disturbed {
        operations: operations.iter().map(name).collect(),
        seen_by: name(read),
        summary: format!("Existing data in {} moved {blame}: {what}", name(read)),
        gone,
        fields_changed: changed,
        fields_put_back: *put_back,
        details: movements.iter().take(MOST_DETAILS).map(detail).collect(),
    }
}

pub fn clean_up(safety: &Safety, statistics: &RunStatistics) -> Option<CleanUpRow> {
    let mut left = IndexMap::<_, u64>::new();
    for row in safety.left.iter().flatten() {
        *left.entry(row.operation.clone()).or_default() += row.resources;
    }
    let left = left.into_iter().map(|(operation, things)| ResourcesLeft { operation, things });
    Some(CleanUpRow { deleted: statistics.left_behind.as_ref()?.deleted?, left: left.collect() })
}

/// An operation whose every request was vetoed is held back, as one is that could have none.
pub fn with_vetoes(
    mut row: OperationRow,
    operation: &Operation,
    statistics: &RunStatistics,
) -> OperationRow {
    let mut vetoes: Vec<_> = statistics.vetoes.get(&operation.id).into_iter().flatten().collect();
    vetoes.sort_by_key(|(_, count)| Reverse((count.stopped, count.averted)));
    let main = vetoes.first().map(|(veto, _)| **veto);
    if let Some(veto) = main.filter(|_| row.requests == 0 && row.state != State::OutOfFocus) {
        (row.state, row.why_not_reached) = (State::LeftAloneByThePlan, None);
        row.reason = Some(veto.words().1.to_owned());
    }
    let is_held_back = row.state == State::LeftAloneByThePlan && row.reason.is_some();
    let yields = main.map_or(is_held_back, |veto| veto.yields_to_allow() && !row.reached);
    row.allow = yields.then(|| allow(operation));
    let rows = vetoes.into_iter().map(|(veto, count)| {
        let (reason, why) = veto.words();
        VetoRow {
            reason: reason.to_owned(),
            why: why.to_owned(),
            count: count.stopped,
            averted: count.averted,
        }
    });
    OperationRow { vetoes: rows.collect(), ..row }
}

/// The option that lets an operation go although it is held back.
pub fn allow(operation: &Operation) -> String {
    format!("--allow {}", shell_word(&operation.route()))
}
