//! The claims about what writes do, and must not do.

use std::sync::Arc;

use super::values::{is_lost, is_same, quoted};
use super::{Objections, Record, pages};
use crate::checks::rules::compare::text_of;
use crate::checks::rules::told;
use crate::document::Location;
use crate::exchange::{Exchange, Spot};

fn is_turned_down(write: &Exchange) -> bool {
    matches!(write.status(), Some(400 | 403 | 422))
}

pub fn reads_back(fields: &[String], write: &Exchange, seen: &[Arc<Exchange>]) -> Objections {
    if is_turned_down(write) {
        return Some(Vec::new());
    }
    let (sent, mut wrong) = (Record::sent(write).filter(|_| write.succeeded())?, Vec::new());
    seen.first()?;
    for reply in seen {
        let shown = Record::shown(reply)?;
        let source = if reply.id() == write.id() { "its reply" } else { "a read" };
        wrong.extend(fields.iter().filter_map(|name| {
            let (sent, shown) = (sent.get(name)?, shown.get(name));
            is_lost(sent, shown).then(|| {
                format!(
                    "{name} was sent as {}, and {source} shows {}",
                    quoted(Some(sent)),
                    quoted(shown)
                )
            })
        }));
    }
    Some(wrong)
}

pub fn ignores(fields: &[String], write: &Exchange, read: &Exchange) -> Objections {
    if is_turned_down(write) {
        return Some(Vec::new());
    }
    let (sent, shown) = (Record::sent(write).filter(|_| write.succeeded())?, Record::shown(read)?);
    let taken = fields.iter().filter_map(|name| {
        let value = sent.get(name)?;
        is_same(value, shown.get(name)?).then(|| format!("{name} now holds {value}, as sent"))
    });
    Some(taken.collect())
}

pub fn keeps(fields: &[String], before: &Exchange, after: &Exchange) -> Objections {
    let (before, after) = (Record::shown(before)?, Record::shown(after)?);
    let changed = fields.iter().filter_map(|name| {
        let (old, new) = (before.get(name)?, after.get(name));
        is_lost(old, new)
            .then(|| format!("{name} was {}, and is now {}", quoted(Some(old)), quoted(new)))
    });
    Some(changed.collect())
}

/// `current` is a read of the resource, if the request carried an older tag or version of it.
pub fn refused(current: Option<&Arc<Exchange>>, request: &Exchange) -> Objections {
    let case = request.case();
    let stale = case.origins().filter_map(|(place, origin)| {
        let (sent, now) = (case.get(&place)?, current?.value_at(&origin.derivation()?.at)?);
        let [sent, now] = [sent, &now].map(text_of);
        (place.location != Location::Path && sent != now)
            .then(|| format!("it had {sent} in {place}, when that had become {now}"))
    });
    match request.status()? {
        200..300 => Some([told(request)].into_iter().chain(stale).collect()),
        401 | 429 | 500.. => None,
        _ => Some(Vec::new()),
    }
}

pub fn another(first: &Exchange, second: &Exchange) -> Objections {
    let made = Record::shown(first)?;
    let id = made.text(made.id_name()?)?;
    let is_the_same = first.json() == second.json();
    let line = format!("the reply is that of the first request, whose id is {id}");
    refused(None, second).map(|it| Vec::from_iter((!it.is_empty() && is_the_same).then_some(line)))
}

pub fn tag_moves(before: &Exchange, after: &Exchange) -> Objections {
    let (old, new) =
        (before.interaction.outcome.header("etag")?, after.interaction.outcome.header("etag")?);
    (before.succeeded() && after.succeeded() && before.json() != after.json()).then_some(())?;
    Some(Vec::from_iter(
        (old == new).then(|| format!("the ETag is {new} before and after the change")),
    ))
}

pub fn one_wins(by_key: bool, at_once: bool, seen: &[Arc<Exchange>]) -> Objections {
    let accepted: Vec<_> = seen.iter().filter(|it| it.succeeded()).collect();
    accepted.first()?;
    let key = |it: &&Arc<Exchange>| {
        let in_body = Record::shown(it).and_then(|record| record.text(record.id_name()?));
        in_body.or_else(|| it.interaction.outcome.header("location").map(str::to_owned))
    };
    let mut keys: Vec<_> = accepted.iter().filter_map(key).collect();
    keys.sort();
    keys.dedup();
    let how = if at_once { "at once" } else { "in turn" };
    let line = format!("{} of {} equal requests {how} were accepted", accepted.len(), seen.len());
    Some(match by_key {
        true if keys.len() > 1 => vec![format!("{line}, and made {}", keys.join(", "))],
        false if accepted.len() > 1 => vec![line],
        _ => Vec::new(),
    })
}

pub fn adds_up(field: &str, given: &[Arc<Exchange>], seen: &[Arc<Exchange>]) -> Objections {
    let number = |read: &Arc<Exchange>| Record::shown(read)?.get(field)?.as_f64();
    let ([before, after], [copies @ .., last]) = (given, seen) else { return None };
    // A request that failed may have had its effect, or not.
    copies.iter().all(|it| it.status().is_some_and(|status| status < 500)).then_some(())?;
    let accepted = copies.iter().filter(|it| it.succeeded()).count();
    let (start, step, end) = (number(after)?, number(after)? - number(before)?, number(last)?);
    let expected = start + step * accepted as f64;
    let is_short = (expected - end) / step > 0.5;
    (step != 0.0).then(|| {
        let line = format!(
            "one request moves {field} by {step}; {accepted} at once moved it from {start} to {end}, not {expected}"
        );
        Vec::from_iter(is_short.then_some(line))
    })
}

fn count(at: &Spot, reply: &Exchange) -> Option<usize> {
    pages::count_in(&reply.value_at(at).filter(|_| reply.succeeded())?)
}

/// Another client may add one item at the wrong moment, but hardly one after each repeat.
pub fn stays(at: &Spot, before: &Exchange, seen: &[Arc<Exchange>]) -> Objections {
    let before = count(at, before)?;
    let later: Vec<_> = seen.iter().map(|it| count(at, it)).collect::<Option<_>>()?;
    let line =
        format!("the count is {before}, and {} after {} repeats", later.last()?, later.len());
    let is_rising = (before + 1..).zip(later).all(|(due, count)| count == due);
    Some(Vec::from_iter(is_rising.then_some(line)))
}

pub fn counts(at: &Spot, given: &[Arc<Exchange>], last: &Exchange) -> Objections {
    let [without, with] = given else { return None };
    let (without, with, after) = (count(at, without)?, count(at, with)?, count(at, last)?);
    (with == without + 1 && (without..=with).contains(&after)).then(|| {
        let line = format!(
            "the count is {without}, {with} after a creation, and still {after} after its deletion"
        );
        Vec::from_iter((after == with).then_some(line))
    })
}
