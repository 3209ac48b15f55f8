//! What the page offers for a bug beyond the report: its script, and expected beside actual.

use std::sync::Arc;

use indexmap::IndexMap;
use serde::Serialize;

use crate::checks::expected::Record;
use crate::checks::expected::values::{is_lost, is_same, quoted};
use crate::checks::*;
use crate::exchange::{Claim, Exchange, Expectation, Id};
use crate::report::export::{ExportedTest, Language, recorded};
use crate::report::model::{BugRow, Report};

/// Of the worst bugs, and of a size that keeps the page small. `restest export` writes any.
const MOST_SCRIPTS: usize = 150;
const LONGEST_SCRIPT: usize = 100_000;

#[derive(Serialize)]
pub struct BugAid {
    #[serde(skip_serializing_if = "Option::is_none")]
    script: Option<ExportedTest>,
    gap: Option<String>,
    compared: Vec<Compared>,
}

#[derive(Serialize)]
struct Compared {
    about: String,
    expected: String,
    actual: String,
}

/// By the bug's id.
pub fn aids(whole: &Report) -> IndexMap<String, BugAid> {
    let mut aids = IndexMap::new();
    for report in whole.by_api().iter() {
        for (number, bug) in report.bugs.iter().enumerate() {
            let mut script = (number < MOST_SCRIPTS).then(|| Language::Sh.export(report, bug));
            let gap = script.as_ref().and_then(|it| it.gap.clone());
            script.take_if(|it| {
                gap.is_some() || it.text.as_ref().is_none_or(|it| it.len() > LONGEST_SCRIPT)
            });
            aids.insert(bug.id.clone(), BugAid { script, gap, compared: compared(bug) });
        }
    }
    aids
}

fn compared(bug: &BugRow) -> Vec<Compared> {
    let expectation = bug.steps.iter().find_map(|step| step.test_case.expects.as_deref());
    if let Some(broken) = &bug.broken_rule {
        let (about, expected) = (broken.rule.name.clone(), broken.rule.expect.clone());
        return vec![Compared { about, expected, actual: bug.details.join("\n") }];
    }
    let by_field = expectation.and_then(|it| by_field(bug, it)).filter(|rows| !rows.is_empty());
    by_field.unwrap_or_else(|| {
        let expected = expectation.map(|it| of_claim(&it.claim)).or_else(|| of_kind(bug.code));
        let row = |(about, expected): (&str, &str)| Compared {
            about: about.to_owned(),
            expected: expected.to_owned(),
            actual: bug.details.join("\n"),
        };
        Vec::from_iter(expected.map(row))
    })
}

fn by_field(
    bug: &BugRow,
    Expectation { given, seen, claim, .. }: &Expectation,
) -> Option<Vec<Compared>> {
    let step = |id: &Id| -> Option<Arc<Exchange>> {
        recorded::exchange(bug.steps.iter().find(|step| step.test_case.id == *id)?).ok()
    };
    let (given, seen) = (step(given.first()?)?, Vec::from_iter(seen.iter().filter_map(step)));
    let (fields, known, whence) = match claim {
        Claim::ReadsBack { fields } | Claim::Ignores { fields } => {
            (fields, Record::sent(&given)?, "as sent")
        }
        Claim::Keeps { fields } => (fields, Record::shown(&given)?, "as before"),
        _ => return None,
    };
    let row = |name: &String| {
        let (value, mut shown) =
            (known.get(name)?, seen.iter().filter_map(|it| Some(Record::shown(it)?.get(name))));
        let (not, actual) = match claim {
            Claim::Ignores { .. } => {
                ("not ", shown.find(|it| it.is_some_and(|it| is_same(value, it)))?)
            }
            _ => ("", shown.find(|it| is_lost(value, *it))?),
        };
        let expected = format!("{not}{}, {whence}", quoted(Some(value)));
        Some(Compared { about: name.clone(), expected, actual: quoted(actual) })
    };
    Some(fields.iter().filter_map(row).collect())
}

/// What it is about, and what a sound API does.
fn of_claim(claim: &Claim) -> (&'static str, &'static str) {
    match claim {
        Claim::EachOnce { .. } => ("Pages", "They keep to their size, and show each item once"),
        Claim::Total { .. } => ("Total", "The number of items on all the pages"),
        Claim::Selects { .. } => ("List", "The items that match, and no others"),
        Claim::AllMatch { .. } => ("List", "Only items that match, on every page"),
        Claim::Omits { .. } => ("List", "It does not show the item"),
        Claim::Ordered { .. } => ("List", "The items are in the order asked for"),
        Claim::Agrees { .. } => ("List", "An item has the values that a read of it shows"),
        Claim::ReadsBack { .. } => ("Fields", "They are as sent"),
        Claim::Ignores { .. } => ("Fields", "They do not take what was sent"),
        Claim::Keeps { .. } => ("Fields", "They are as before"),
        Claim::Meets { .. } => ("Step", "It meets its criterion"),
        Claim::Refused => ("Request", "It is refused"),
        Claim::Another => ("Reply", "It is not of the first request's resource"),
        Claim::TagMoves => ("ETag", "It changes with the content"),
        Claim::OneWins { by_key: true, .. } => ("Copies", "They make one resource"),
        Claim::OneWins { .. } => ("Copies", "At most one is accepted"),
        Claim::AddsUp { .. } => ("Copies", "Each that is accepted has its effect"),
        Claim::Stays { .. } => ("Count", "A repeat does not raise it"),
        Claim::Counts { .. } => ("Count", "After the deletion, it is as before the creation"),
    }
}

fn of_kind(code: FaultCode) -> Option<(&'static str, &'static str)> {
    Some(match code {
        DELETED_BUT_READABLE => ("Read", "After the deletion, it is not found"),
        CREATED_BUT_NOT_FOUND | DEAD_LOCATION => ("Read", "It finds the new resource"),
        REFUSED_WRITE_APPLIED | PUT_NOT_IDEMPOTENT => ("Fields", "They are as before"),
        PARTIAL_PUT => ("Fields", "They are those of the PUT, and no others"),
        READ_ONLY_SET => ("Fields", "They do not take what was sent"),
        AUTH_NOT_ENFORCED | WRONG_PARENT | SHARED_BETWEEN_USERS | OTHER_USERS_DATA => {
            ("Request", "It is refused")
        }
        _ => return None,
    })
}
