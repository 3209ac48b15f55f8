//! Crashes that another one explains, and that are shown under it.

use super::bug_key::{collection, route, trigger};
use super::bugs::Member;
use crate::checks::{Trigger, ValueKind};
use crate::report::model::BugRow;
use crate::run::Run;

/// Each row comes with the variant whose steps it has.
pub fn without_shadows(run: &Run, mut rows: Vec<(BugRow, Member)>) -> Vec<BugRow> {
    // The widest trigger stands for the others, and the id settles a tie alike in every run.
    rows.sort_by_cached_key(|(row, lead)| (row.reproduces.doubt(), is_odd(lead), row.id.clone()));
    let mut kept: Vec<(BugRow, Member)> = Vec::new();
    for other in rows {
        match kept.iter_mut().find(|it| explains(run, it, &other)) {
            Some((row, lead)) => {
                row.take_in(&other.0, &run.api.operation(lead.cause.cause.op).route())
            }
            None => kept.push(other),
        }
    }
    kept.into_iter().map(|(row, _)| row).collect()
}

fn is_odd(lead: &Member) -> bool {
    trigger(lead).is_some_and(|it| it.has_odd_part())
}

fn explains(
    run: &Run,
    (row, lead): &(BugRow, Member),
    (other, its_lead): &(BugRow, Member),
) -> bool {
    let is_alike = lead.cause.cause.kind.is_crash()
        && row.is_error()
        && other.is_error()
        && (row.code, row.known, &row.summary) == (other.code, other.known, &other.summary);
    if !is_alike || row.reproduces.doubt() > 0 {
        return false;
    } else if other.reproduces.doubt() > 0 && !is_odd(its_lead) {
        // Neither a trial nor an odd value says that it is another.
        return other.operations.iter().any(|it| row.operations.contains(it));
    }
    // Where an ordinary value crashes, so does an odd one.
    let routes = [lead, its_lead].map(|it| route(run, it.cause.cause.op));
    let [Trigger { parts, .. }, Trigger { parts: its_parts, .. }] =
        [lead, its_lead].map(|it| trigger(it).unwrap_or_default());
    let mut ordinary = parts.iter().filter(|part| part.kind == ValueKind::Any);
    collection(&routes[0]) == collection(&routes[1])
        && ordinary.any(|part| its_parts.iter().any(|it| it.place == part.place))
}
