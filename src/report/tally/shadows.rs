//! Crashes that another one explains, and that are shown under it.

use std::time::Duration;

use super::bug_key::{collection, route, trigger};
use super::bugs::Member;
use crate::checks::{API_WENT_DOWN, NO_REPLY_IN_TIME, Trigger, ValueKind};
use crate::document::Location;
use crate::exchange::is_gateway_error;
use crate::report::model::BugRow;
use crate::run::Run;

/// So many operations that fail on one parameter share the code that reads it.
const WIDE: usize = 3;
/// The request that is blamed for an outage may not be the first that met it.
const LEEWAY: Duration = Duration::from_secs(1);

/// A bug, with what its steps have shown.
struct Crash {
    row: BugRow,
    is_crash: bool,
    trigger: Option<Trigger>,
    /// Of its first operation, as the title has it.
    own_route: String,
    /// The same, whichever prefix the operation has.
    route: String,
}

/// Each row comes with the variant whose steps it has.
pub fn without_shadows(run: &Run, rows: Vec<(BugRow, Member)>) -> Vec<BugRow> {
    let crash = |(row, lead): (BugRow, Member)| {
        let cause = &lead.cause.cause;
        Crash {
            is_crash: cause.kind.is_crash() && row.is_error(),
            trigger: trigger(&lead),
            own_route: run.api.operation(cause.op).route(),
            route: route(run, cause.op),
            row,
        }
    };
    let mut all: Vec<_> = rows.into_iter().map(crash).collect();
    // The surest and widest stands for the others, and the id settles a tie alike in every run.
    all.sort_by_cached_key(|it| {
        let is_narrow = it.row.operations.len() < WIDE;
        let (is_outage, doubt) = (it.row.code == API_WENT_DOWN, it.row.reproduces.doubt());
        (!is_outage, doubt, !it.row.from_nothing, it.is_odd(), is_narrow, it.row.id.clone())
    });
    let mut kept: Vec<Crash> = Vec::new();
    for other in all {
        match kept.iter_mut().find(|it| it.is_outage_behind(&other) || it.explains(&other)) {
            Some(it) => it.row.take_in(&other.row, &it.own_route),
            None => kept.push(other),
        }
    }
    kept.into_iter().map(|it| it.row).collect()
}

impl Crash {
    fn is_odd(&self) -> bool {
        self.trigger.as_ref().is_some_and(Trigger::has_odd_part)
    }

    /// Whether this is the API going down, and the other only a request that met it so.
    fn is_outage_behind(&self, other: &Self) -> bool {
        let steps = self.row.steps.last().zip(other.row.steps.last());
        self.row.code == API_WENT_DOWN
            && (other.is_crash || other.row.code == NO_REPLY_IN_TIME && other.row.is_error())
            && !other.row.from_nothing
            && other.row.known == self.row.known
            && steps.is_some_and(|(first, met)| {
                let times = first.sent_at.as_ref().zip(met.sent_at.as_ref());
                let patience = LEEWAY + met.elapsed.as_ref().map_or(Duration::ZERO, |it| it.0);
                met.status.is_none_or(is_gateway_error)
                    && times.is_some_and(|(first, met)| met.0 + patience >= first.0)
            })
    }

    fn explains(&self, other: &Self) -> bool {
        let (row, its_row) = (&self.row, &other.row);
        let is_alike = self.is_crash
            && other.is_crash
            && (row.code, row.known, &row.summary)
                == (its_row.code, its_row.known, &its_row.summary);
        if !is_alike || row.reproduces.doubt() > 0 {
            return false;
        }
        let is_of_one_resource = collection(&self.route) == collection(&other.route);
        let is_within = its_row.operations.iter().all(|it| row.operations.contains(it));
        // Neither a trial nor an odd value says that it is another.
        if its_row.reproduces.doubt() > 0 && !other.is_odd() {
            return is_of_one_resource
                || its_row.operations.iter().any(|it| row.operations.contains(it));
        }
        let Some((ours, its)) = self.trigger.as_ref().zip(other.trigger.as_ref()) else {
            return false;
        };
        *ours == Trigger::default() && is_within
            || is_of_one_resource && fails_on_any_value(ours, its)
            || self.route == other.route && meet_in_one_value(ours, its)
            || is_within && row.operations.len() >= WIDE && are_parsed_alike(ours, its)
    }
}

/// Where an ordinary value crashes, so does an odd one, and so does one beside others.
fn fails_on_any_value(ours: &Trigger, its: &Trigger) -> bool {
    let mut ordinary = ours.parts.iter().filter(|part| part.kind == ValueKind::Any);
    ordinary.any(|part| its.needed.contains(&part.place))
}

/// Each takes several values, of which one is an option that leads both into the same code.
fn meet_in_one_value(ours: &Trigger, its: &Trigger) -> bool {
    let mut shared = ours.needed.iter().filter(|place| its.needed.contains(place));
    ours.needed.len() > 1
        && its.needed.len() > 1
        && shared.any(|it| matches!(it.location, Location::Query | Location::Header))
}

/// As a negative `limit` and a negative `offset` are.
fn are_parsed_alike(ours: &Trigger, its: &Trigger) -> bool {
    let ([one], [other]) = (&ours.parts[..], &its.parts[..]) else { return false };
    let is_in_query = [one, other].iter().all(|it| it.place.location == Location::Query);
    is_in_query && one.kind == other.kind && one.kind.is_odd()
}
