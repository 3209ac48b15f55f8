//! A logic bug's claim, as assertions. It follows `checks/expected`, for the fields that went wrong.

use std::sync::Arc;

use super::builder::{Builder, COPIES, ROUNDS};
use super::model::*;
use super::{lists, rules, values};
use crate::checks::NOT_IDEMPOTENT;
use crate::checks::expected::Record;
use crate::checks::expected::values::{is_lost, is_same};
use crate::document::pointer_step;
use crate::exchange::{Claim, Exchange, Expectation, Id, Place, Spot};
use crate::report::model::BugRow;

pub const LACKING: &str = "the report does not keep enough of its replies";

type Steps<'s> = &'s [Arc<Exchange>];

pub fn add(builder: &mut Builder, bug: &BugRow, expectation: &Expectation) -> Result<(), Gap> {
    let Expectation { given, seen, claim, summary } = expectation;
    let shown = builder.shown.clone();
    let steps = |ids: &[Id]| -> Vec<_> {
        ids.iter().filter_map(|id| shown.iter().find(|it| it.id() == *id).cloned()).collect()
    };
    let (given, seen) = (steps(given), steps(seen));
    let (Some(first), Some(last)) = (seen.first(), seen.last()) else { return Err(LACKING.into()) };
    let is_read = |it: &Exchange| it.interaction.request.method.is_safe();
    // The later pages of a list, and the other copies of a race, go with the first.
    let is_later = |all: Steps, it: &Exchange| all.iter().skip(1).any(|one| one.id() == it.id());
    for step in &shown {
        let is_page = claim.listing().is_some() && is_later(&seen, step)
            || matches!(claim, Claim::EachOnce { .. }) && is_later(&given, step);
        if !(is_page || claim.is_race() && !is_read(step) && is_later(&seen, step)) {
            builder.send(step)?;
            // A repeat may be refused as well as answered from memory.
            if bug.code == NOT_IDEMPOTENT && step.case().expects.is_some() {
                builder.step(step)?.needs = Some(Statuses::any("2xx 400 409 422"));
            }
        }
    }
    if let Some(read) =
        seen.iter().find(|it| is_read(it)).filter(|_| !matches!(claim, Claim::Refused))
    {
        builder.settle_before(read)?;
    }
    if claim.is_race() {
        builder.test.rounds = ROUNDS;
        builder.step(first)?.sending = Sending::Together(COPIES);
        builder.step(first)?.needs = None;
    }
    match (claim, &given[..]) {
        _ if claim.listing().is_some() => lists::add(builder, bug, claim, &given, &seen),
        (Claim::ReadsBack { fields }, [write, ..]) => as_sent(builder, fields, write, &seen, true),
        (Claim::Ignores { fields }, [write, ..]) => {
            as_sent(builder, fields, write, std::slice::from_ref(last), false)
        }
        (Claim::Keeps { fields }, [before, ..]) => keeps(builder, fields, before, last),
        (Claim::Meets { criterion, values, waited_millis }, _) => {
            builder.step(last)?.pause = u64::from(waited_millis.div_ceil(1000));
            rules::add_criterion(builder, criterion, values, &given, last)
        }
        (Claim::Refused, _) => {
            builder.assert_status(last, Statuses::none("2xx"), "000 401 429 5xx", summary)
        }
        (Claim::TagMoves, [before, ..]) => {
            let tag = Source::Header("ETag".to_owned());
            let old = values::take(builder, before, tag.clone(), Form::Text, "old_etag")?;
            let old = Data::Text(Part::Taken(old, Form::Text).into());
            builder.assert(last, Assertion::Differs(tag, old), summary)
        }
        (Claim::OneWins { by_key: false, at_once: true }, _) => {
            builder.assert(first, Assertion::OneAccepted, summary)
        }
        (Claim::OneWins { by_key: true, at_once: true }, _) => {
            builder.assert(first, Assertion::OneResource(identity(&seen)?), summary)
        }
        (Claim::OneWins { by_key: false, .. }, _) => {
            builder.assert_status(last, Statuses::any("4xx"), "000 401 429 5xx", summary)
        }
        (Claim::OneWins { by_key: true, .. }, _) => {
            let (key, first_key) = key_of(builder, first, &seen, "400 409 422")?;
            builder.assert(last, Assertion::Same(key, first_key), summary)
        }
        (Claim::Another, [made, ..]) => {
            let (key, first_key) = key_of(builder, made, &seen, "400 403 404 409 422")?;
            builder.assert(last, Assertion::Differs(key, first_key), summary)
        }
        (Claim::AddsUp { field }, [before, after]) => {
            let mut number = |read: &Exchange, hint: &str| {
                let at = Source::Body(path_to(read, field)?);
                values::take(builder, read, at, Form::Number, &format!("{field}_{hint}"))
            };
            let (before, after) = (number(before, "before")?, number(after, "after")?);
            let field = path_to(last, field)?;
            builder.assert(last, Assertion::AddsUp { field, before, after }, summary)
        }
        (Claim::Counts { at } | Claim::Stays { at }, [without, ..]) => {
            let count = source(at, last)?;
            let old = values::take(builder, without, count.clone(), Form::Number, "old_count")?;
            let old = Data::Bare(Part::Taken(old, Form::Number).into());
            builder.assert(last, Assertion::Same(count, old), summary)
        }
        _ => Err(LACKING.to_owned()),
    }
}

pub fn source(at: &Spot, reply: &Exchange) -> Result<Source, Gap> {
    match at {
        Spot::Reply(pointer) => Ok(Source::Body(Path::of(pointer, reply.json()))),
        Spot::Header(name) => Ok(Source::Header(name.clone())),
        _ => Err(LACKING.to_owned()),
    }
}

/// A field that the reply lacks belongs beside its others.
pub fn pointer_to(record: &Record, field: &str) -> String {
    record.pointer_to(field).unwrap_or_else(|| {
        let other = record.members().last().and_then(|(name, _)| record.pointer_to(name));
        let above = other.as_deref().and_then(|it| it.rsplit_once('/')).unwrap_or_default().0;
        format!("{above}/{}", pointer_step(field))
    })
}

pub fn path_to(reply: &Exchange, field: &str) -> Result<Path, Gap> {
    Ok(Path::of(&pointer_to(&Record::shown(reply).ok_or(LACKING)?, field), reply.json()))
}

/// What the test sends for a field of a write.
pub fn sent(builder: &Builder, write: &Exchange, field: &str) -> Result<Data, Gap> {
    let record = Record::sent(write).ok_or(LACKING)?;
    let place = Place::in_body(&pointer_to(&record, field));
    Ok(builder.values.data(write.id(), Some(&place), record.get(field).ok_or(LACKING)?))
}

/// Where the replies tell one resource from another.
fn identity(replies: Steps) -> Result<Source, Gap> {
    let reply = replies.iter().find(|it| it.succeeded()).ok_or(LACKING)?;
    match Record::shown(reply).and_then(|record| record.id_name()) {
        Some(name) => Ok(Source::Body(path_to(reply, name)?)),
        None => Ok(Source::Header("Location".to_owned())),
    }
}

/// Where the last reply names its resource, and what `first` had there. The last may be refused instead.
fn key_of(
    builder: &mut Builder,
    first: &Exchange,
    seen: Steps,
    refusals: &'static str,
) -> Result<(Source, Data), Gap> {
    let key = identity(seen)?;
    let form = if matches!(key, Source::Body(_)) { Form::Json } else { Form::Text };
    let taken = values::take(builder, first, key.clone(), form, "first_key")?;
    let name = Text::from(Part::Taken(taken, form));
    let step = builder.step(seen.last().ok_or(LACKING)?)?;
    (step.passes_on, step.needs) = (Some(Statuses::any(refusals)), Some(Statuses::any("2xx")));
    Ok((key, if form == Form::Json { Data::Bare(name) } else { Data::Text(name) }))
}

/// Refusing the value is one way to mend it.
fn as_sent(
    builder: &mut Builder,
    fields: &[String],
    write: &Exchange,
    replies: Steps,
    is_kept: bool,
) -> Result<(), Gap> {
    builder.step(write)?.passes_on = Some(Statuses::any("400 422"));
    let record = Record::sent(write).ok_or(LACKING)?;
    let is_wrong = |name: &&String| {
        let shown =
            replies.iter().filter_map(|it| Some((record.get(name)?, Record::shown(it)?.get(name))));
        shown.into_iter().any(|(sent, shown)| match is_kept {
            true => is_lost(sent, shown),
            false => shown.is_some_and(|shown| is_same(sent, shown)),
        })
    };
    let wrong: Vec<_> = fields.iter().filter(is_wrong).collect();
    wrong.first().ok_or(LACKING)?;
    for (reply, name) in replies.iter().flat_map(|reply| wrong.iter().map(move |it| (reply, it))) {
        let (at, value) = (Source::Body(path_to(reply, name)?), sent(builder, write, name)?);
        match is_kept {
            true => builder.assert(
                reply,
                Assertion::Same(at, value),
                &format!("{name} is not as it was sent"),
            )?,
            false => builder.assert(
                reply,
                Assertion::Differs(at, value),
                &format!("{name} could be set"),
            )?,
        }
    }
    Ok(())
}

fn keeps(
    builder: &mut Builder,
    fields: &[String],
    before: &Exchange,
    after: &Exchange,
) -> Result<(), Gap> {
    let (was, is) = Record::shown(before).zip(Record::shown(after)).ok_or(LACKING)?;
    let changed =
        fields.iter().filter(|name| was.get(name).is_some_and(|old| is_lost(old, is.get(name))));
    let changed: Vec<_> = changed.collect();
    changed.first().ok_or(LACKING)?;
    for name in changed {
        let old = values::kept(builder, before, path_to(before, name)?, name)?;
        let assertion = Assertion::Same(Source::Body(path_to(after, name)?), old);
        builder.assert(after, assertion, &format!("{name} has changed"))?;
    }
    Ok(())
}
