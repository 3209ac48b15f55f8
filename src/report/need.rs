//! What an operation that never answered 2xx lacks, as far as its replies tell.

use super::model::{Need, Obstacle, OperationRow, Suspect, WhyNotReached};
use crate::document::Location;
use crate::feedback::ErrorKind;
use crate::names::has_id_word;
use crate::report::tally::is_made_up;

/// With fewer requests, the run had not yet tried what it knows.
const FAIR_TRY: u64 = 5;

pub fn of(row: &OperationRow, why: &WhyNotReached) -> Need {
    let Some(sample) = &why.sample else {
        return if row.vetoes.is_empty() { Need::Time } else { Need::Leave };
    };
    let says = |kind: ErrorKind| why.message.as_deref().is_some_and(|it| kind.is_said_in(it));
    let keys = || sample.test_case.parameters.iter().filter(|it| it.location == Location::Path);
    let has_guessed = keys().any(|key| is_made_up(&key.origin));
    let is_bare =
        why.message.as_ref().is_none_or(|it| it.contains("404") || it.len() <= "Not found.".len());
    match Obstacle::of(sample.status) {
        Obstacle::NoReply | Obstacle::RateLimited => Need::Time,
        _ if sample.status == Some(501) && quotes_a_value(why) => Need::Value,
        _ if says(ErrorKind::NotBuilt) || says(ErrorKind::SwitchedOff) => Need::Feature,
        Obstacle::NotAuthorised if sample.status == Some(403) && says(ErrorKind::BadValue) => {
            Need::Value
        }
        Obstacle::NotAuthorised if sample.status == Some(403) && says(ErrorKind::Absent) => {
            Need::Resource
        }
        Obstacle::NotAuthorised => Need::Permission,
        _ if says(ErrorKind::Forbidden) && sample.status < Some(500) => Need::Permission,
        _ if sample.status == Some(402) => Need::Feature,
        _ if row.requests < FAIR_TRY && sample.status != Some(501) => Need::Time,
        _ if says(ErrorKind::Unreachable) => Need::Resource,
        _ if sample.status == Some(501) => Need::Feature,
        Obstacle::NotFound if says(ErrorKind::NoRoute) => Need::Feature,
        Obstacle::NotFound if keys().next().is_none() && why.suspects.is_empty() => {
            if is_bare {
                Need::Feature
            } else if says(ErrorKind::Absent) {
                Need::Resource
            } else {
                Need::Unknown
            }
        }
        Obstacle::NotFound if keys().next().is_none() && !says(ErrorKind::Absent) => Need::Value,
        Obstacle::NotFound => Need::Resource,
        _ if blames_a_guessed_id(why) || blames_only_ids(why) => Need::Resource,
        _ if says(ErrorKind::WrongState) && sample.status < Some(500) => Need::Resource,
        Obstacle::NotSupported if sample.status != Some(405) => Need::Unknown,
        Obstacle::NotSupported => Need::Feature,
        _ if says(ErrorKind::Absent) && (has_guessed || why.suspects.is_empty()) => Need::Resource,
        // It has not yet been asked about anything that exists.
        Obstacle::ServerError if has_guessed => Need::Resource,
        Obstacle::ServerError => Need::Repair,
        Obstacle::RefusedValues if !why.suspects.is_empty() || says(ErrorKind::Malformed) => {
            Need::Value
        }
        _ => Need::Unknown,
    }
}

/// A server may refuse an id that was made up, or tried from another kind of resource. What is
/// lacking is then what it should name.
pub fn blames_a_guessed_id(why: &WhyNotReached) -> bool {
    let mut keys = why.sample.iter().flat_map(|sample| &sample.test_case.parameters);
    keys.any(|key| {
        key.location == Location::Path
            && !key.origin.is_given()
            && has_id_word(&key.name)
            && why.suspects.iter().any(|suspect| *suspect.place == *key.name)
    })
}

/// The operation may be built for other values than the one that its message repeats.
fn quotes_a_value(why: &WhyNotReached) -> bool {
    let mut sent = why.suspects.iter().filter_map(|it| it.value.as_ref()?.as_str());
    sent.any(|sent| {
        why.message.iter().any(|it| it.split(['\'', '"', '`']).skip(1).any(|it| it == sent))
    })
}

/// As [`blames_a_guessed_id`], for the ids in a query or a body.
fn blames_only_ids(why: &WhyNotReached) -> bool {
    let is_an_id =
        |it: &Suspect| it.value.is_some() && it.place.rsplit('.').next().is_some_and(refers_by_id);
    !why.suspects.is_empty() && why.suspects.iter().all(is_an_id)
}

/// A bare `id` may be for the client to choose.
fn refers_by_id(name: &str) -> bool {
    has_id_word(name) && name.len() > "uuid".len()
}
