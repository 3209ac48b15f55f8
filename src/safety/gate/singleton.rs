//! What exists only once, such as settings: read first, saved, and written only if it can be put back.

use std::cmp::Reverse;
use std::sync::Arc;

use serde_json::{Map, Value};

use super::leaves::Leaf;
use super::review::Review;
use super::{Gate, change, content};
use crate::document::{Location, Method, OpId};
use crate::exchange::json::holds;
use crate::exchange::{ChangedSettings, Place, Segment, TestCase};
use crate::names::Words;
use crate::safety::policy::{Meaning, returned};
use crate::safety::veto::{Mend, Veto};
use crate::schema::Shape;

/// A version that must match would be accepted once, so the way back is tried twice.
pub const REHEARSALS: u8 = 2;
const MOST_REFUSALS: u8 = 3;
/// Each costs a request whenever a fault is confirmed.
const SINGLETONS_TOLD: usize = 5;
const WRITES_KEPT: usize = 4;
const MASKS: [&str; 4] = ["***", "•••", "●●●", "REDACTED"];

/// One singleton, by the operation that reads it and the values in its path.
#[derive(Default)]
pub(super) struct Singleton {
    /// As it was before the first write.
    pub earlier: Option<Value>,
    pub is_written: bool,
    /// The request that has put it back.
    way_back: Option<Arc<TestCase>>,
    /// The latest ones since then.
    writes: Vec<Arc<TestCase>>,
}

impl Singleton {
    pub fn note_write(&mut self, write: &Arc<TestCase>, is_way_back: bool) {
        if is_way_back {
            self.writes.clear();
            self.way_back.get_or_insert_with(|| write.clone());
        } else {
            self.writes.drain(..self.writes.len().saturating_sub(WRITES_KEPT - 1));
            self.writes.push(write.clone());
        }
    }
}

/// Of the few singletons that were written last.
pub(super) fn changed<'s>(all: impl Iterator<Item = &'s Singleton>) -> ChangedSettings {
    let mut all: Vec<_> = all.filter(|it| it.way_back.is_some()).collect();
    all.sort_by_key(|it| Reverse(it.writes.last().map(|write| write.id)));
    all.truncate(SINGLETONS_TOLD);
    ChangedSettings {
        writes: all.iter().flat_map(|it| it.writes.clone()).collect(),
        ways_back: all.iter().filter_map(|it| it.way_back.clone()).collect(),
    }
}

/// How one operation has answered the request that puts a singleton back.
#[derive(Clone, Copy, Default)]
pub(super) struct Rehearsal {
    pub is_saved: bool,
    pub accepted: u8,
    pub refused: u8,
}

/// The body that puts back what a reply showed. `None` if the reply is not the whole of it.
pub fn way_back(gate: &Gate, write: OpId, read: OpId, reply: &Value) -> Option<Value> {
    let (operation, schemas) = (gate.api.operation(write), &gate.api.schemas);
    let shape = schemas.shape(operation.body.as_ref()?.content[0].schema?);
    let writable = || shape.properties.iter().filter(|one| !schemas.shape(one.schema).read_only);
    let shown = unwrapped(reply, shape)?;
    let is_secret = |name: &str, value: &Value| {
        let is_masked = |text: &str| MASKS.iter().any(|mask| text.contains(mask));
        value.as_str().is_some_and(|text| {
            !text.is_empty() && (is_masked(text) || gate.ownership.is_secret(read, name))
        })
    };
    let replaces = operation.method != Method::Patch;
    let property = |name: &str| writable().find(|one| *one.name == *name);
    let declared = returned(&gate.api, gate.api.operation(read));
    // A replacement resets what it leaves out, even a member that the document forgot.
    let is_forgotten = |name: &str| {
        let mut members = declared.into_iter().chain([shape]).flat_map(|one| &one.properties);
        let words = Words::of(name);
        replaces
            && shape.additional.is_none_or(|other| !schemas.shape(other).impossible)
            && !(members.any(|one| *one.name == *name)
                || words.is_identifier()
                || words.is_counter_or_time())
    };
    let is_written =
        |name: &str| shape.properties.is_empty() || property(name).is_some() || is_forgotten(name);
    let mut body = Map::new();
    for (name, value) in shown.iter().filter(|(name, _)| is_written(name)) {
        // A secret is shown masked, if at all, and must not go to disk.
        if is_secret(name, value) || holds(value, &is_secret) {
            (!replaces).then_some(())?;
        } else if !value.is_null() || property(name).is_some_and(|one| one.required) {
            body.insert(name.clone(), value.clone());
        }
    }
    // A member that the reply may have, and lacks, is not set.
    let is_unset = |name: &str| {
        let mut members = declared.iter().flat_map(|shape| &shape.properties);
        shown.contains_key(name)
            || members.any(|one| *one.name == *name && !schemas.shape(one.schema).write_only)
    };
    let is_whole = writable().all(|one| {
        body.contains_key(&*one.name) || !one.required && (!replaces || is_unset(&one.name))
    });
    // Records that are written anew get new ids.
    let has_records = holds(&body.clone().into(), &|_, value| {
        value.get(0).is_some_and(|item| item.get("id").is_some())
    });
    (is_whole && !body.is_empty() && !has_records).then_some(body.into())
}

pub fn singleton(review: &mut Review, read: OpId, leaves: &[Leaf]) {
    let (gate, op) = (review.gate, review.case.op);
    review.touches_existing = true;
    let singleton = gate.singletons.get(&(read, review.sent.path.clone()));
    let earlier = singleton.and_then(|singleton| singleton.earlier.as_ref());
    let rehearsal =
        gate.rehearsals.get(&(op, review.sent.path.clone())).copied().unwrap_or_default();
    let way_back = earlier.and_then(|earlier| way_back(gate, op, read, earlier));
    let way_back =
        way_back.filter(|_| rehearsal.refused < MOST_REFUSALS || rehearsal.accepted >= REHEARSALS);
    let Some(way_back) = way_back else {
        review.object(
            if earlier.is_none() { Veto::NotRead } else { Veto::Irreversible },
            Mend::Nothing,
        );
        return leaves.iter().for_each(|leaf| change::in_change(review, leaf));
    };
    let sent = review.case.body.as_ref().map(|body| &body.value);
    if rehearsal.accepted < REHEARSALS
        && !(sent == Some(&way_back) && content::is_body_as_declared(review))
    {
        review.object(Veto::Untried, Mend::Set(Place::body(), way_back.clone()));
    } else if let Some(sent) = sent {
        check_members(review, &Place::body(), sent, &way_back);
    }
    check_access(review, &way_back);
    for leaf in
        leaves.iter().filter(|_| rehearsal.accepted >= REHEARSALS || review.rules.is_allowed)
    {
        let place = &leaf.input.place;
        let before = at(&way_back, place).filter(|_| place.location == Location::Body);
        match before {
            Some(before) if before == leaf.value && leaf.later_in.is_none() => {}
            Some(before)
                if leaf.input.meaning != Meaning::Data
                    && leaf.input.meaning != Meaning::Variety
                    && !place.segments.contains(&Segment::Items) =>
            {
                let known = review.objections.len();
                change::in_change(review, leaf);
                review.objections[known..]
                    .iter_mut()
                    .for_each(|one| one.mend = Mend::Set(place.clone(), before.clone()));
            }
            _ if sent == Some(&way_back) && place.location == Location::Body => {}
            _ => change::in_change(review, leaf),
        }
    }
    for parameter in review
        .case
        .parameters
        .iter()
        .filter(|one| one.location == Location::Query && !one.origin.is_given())
    {
        let mut declared = gate.api.operation(op).parameters.iter();
        if !declared.any(|one| one.name == parameter.name && one.required) {
            review.object(
                Veto::Irreversible,
                Mend::Omit(Place::parameter(Location::Query, &parameter.name)),
            );
        }
    }
}

/// What governs access stays as it is, since a run that is shut out can put nothing back.
fn check_access(review: &mut Review, way_back: &Value) {
    let operation = review.gate.api.operation(review.case.op);
    let path = Words::of(&operation.path);
    let (is_all, is_own_account) = (path.says_access(), path.says_self());
    let members = way_back.as_object().into_iter().flatten();
    let is_frozen = |name: &str, value: &Value| {
        is_all
            || is_own_account && Words::of(name).says_standing()
            || Words::of(name).says_access()
            || holds(value, &|name, _| Words::of(name).says_access())
    };
    for (name, before) in members.filter(|(name, before)| is_frozen(name, before)) {
        let place = Place::body().member(&name.as_str().into());
        let is_kept = match review.case.get(&place) {
            Some(sent) => sent == before,
            None => operation.method == Method::Patch,
        };
        if !is_kept || !content::is_body_as_declared(review) {
            review.object(Veto::SignIn, Mend::Set(place, before.clone()));
        }
    }
}

/// A member that was not there could not be taken away again.
fn check_members(review: &mut Review, place: &Place, sent: &Value, before: &Value) {
    for (name, member) in sent.as_object().into_iter().flatten() {
        let place = place.member(&name.as_str().into());
        match before.get(name) {
            Some(before) if !before.is_null() || member.is_null() => {
                check_members(review, &place, member, before)
            }
            Some(_) => review.object(Veto::Irreversible, Mend::Set(place, Value::Null)),
            None => review.object(Veto::Irreversible, Mend::Omit(place)),
        }
    }
}

/// The part of a reply that has most of the body's members.
pub fn unwrapped<'j>(reply: &'j Value, body: &Shape) -> Option<&'j Map<String, Value>> {
    let root = reply.as_object()?;
    let shared = |object: &&Map<String, Value>| {
        body.properties.iter().filter(|one| object.contains_key(&*one.name)).count()
    };
    root.values().filter_map(Value::as_object).chain([root]).max_by_key(shared)
}

fn at<'j>(value: &'j Value, place: &Place) -> Option<&'j Value> {
    place.segments.iter().try_fold(value, |value, segment| match segment {
        Segment::Member(name) => value.get(&**name),
        Segment::Items => value.get(0),
    })
}

/// Whether two requests go to the same place with the same body.
pub(super) fn is_same(a: &TestCase, b: &TestCase) -> bool {
    let address = |case: &'_ TestCase| -> Vec<Value> {
        let parameters = case
            .parameters
            .iter()
            .filter(|one| matches!(one.location, Location::Path | Location::Query));
        parameters.map(|one| one.value.clone()).collect()
    };
    let body = |case: &'_ TestCase| {
        case.body.as_ref().map(|body| (body.value.clone(), body.sent_as.clone()))
    };
    a.op == b.op && address(a) == address(b) && body(a) == body(b)
}
