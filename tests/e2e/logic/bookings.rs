//! An API whose rooms take one booking each, which rounds times, and where a worker adds labels.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use jiff::{Timestamp, Unit};
use serde_json::{Value, json};

use super::{errors, told};
use crate::support::{Reply, Restest, Seen, Server, body, document, keyed, operation};

const TRIAGED_AFTER: Duration = Duration::from_millis(1);

fn api() -> Value {
    let text = json!({"type": "string"});
    let fields = json!({"title": text, "seating": {"enum": ["rows", "circle", "tables"]},
        "startsAt": {"type": "string", "format": "date-time"}, "labels": {"type": "array", "items": text}});
    let mut new = json!({"type": "object", "required": ["roomId", "title"], "properties": fields});
    new["properties"]["roomId"] = json!({"type": "integer"});
    let patch = body(json!({"type": "object", "properties": fields}));
    document(json!({
        "/rooms": {"post": body(json!({"type": "object", "required": ["name"], "properties": {"name": text}}))},
        "/bookings": {"post": body(new)},
        "/bookings/{id}": keyed(&["id"], "integer", json!({"get": operation(), "patch": patch})),
    }))
}

#[derive(Default)]
struct Bookings {
    /// A PATCH without a seating sets it back to this one, which a new booking gets too.
    resets_to: Option<&'static str>,
    free_rooms: Vec<u64>,
    last_id: u64,
    all: BTreeMap<u64, (Value, Option<Instant>)>,
}

impl Bookings {
    fn answer(&mut self, seen: &Seen) -> Option<Reply> {
        let mut sent = seen.json();
        self.last_id += 1;
        if seen.path() == "/rooms" {
            self.free_rooms.push(self.last_id);
            return Some(Reply::json(
                201,
                json!({"id": self.last_id, "name": sent["name"].as_str()?}),
            ));
        } else if seen.method != "GET" {
            sent = checked(sent)?;
        }
        let usual = self.resets_to.unwrap_or("rows");
        let (booking, made) = if seen.method == "POST" {
            sent["title"].as_str()?;
            let room = seen.json()["roomId"].as_u64()?;
            let Some(at) = self.free_rooms.iter().position(|it| *it == room) else {
                return Some(Reply::json(409, json!({"message": "the room is not free"})));
            };
            self.free_rooms.swap_remove(at);
            let new = json!({"id": self.last_id, "roomId": room, "seating": usual, "labels": []});
            self.all.entry(self.last_id).or_insert((new, Some(Instant::now())))
        } else {
            let id = seen.segments()[1].parse().ok();
            let Some(found) = id.and_then(|id| self.all.get_mut(&id)) else {
                return Some(Reply::empty(404));
            };
            found
        };
        if seen.method != "POST" && made.take_if(|it| it.elapsed() > TRIAGED_AFTER).is_some() {
            booking["labels"].as_array_mut()?.push("triaged".into());
        }
        if seen.method == "PATCH" && self.resets_to.is_some() {
            booking["seating"] = usual.into();
        }
        booking.as_object_mut()?.extend(sent.as_object().cloned().unwrap_or_default());
        Some(Reply::json(if seen.method == "POST" { 201 } else { 200 }, booking.clone()))
    }
}

/// Its valid fields, with the time rounded to the hour.
fn checked(sent: Value) -> Option<Value> {
    let mut kept = json!({});
    for (name, value) in sent.as_object()? {
        kept[name] = match name.as_str() {
            "title" => value.as_str()?.into(),
            "seating" => ["rows", "circle", "tables"].into_iter().find(|it| value == it)?.into(),
            "labels" => {
                value.as_array().filter(|it| it.iter().all(Value::is_string))?.clone().into()
            }
            "startsAt" => value
                .as_str()?
                .parse::<Timestamp>()
                .ok()?
                .round(Unit::Hour)
                .ok()?
                .to_string()
                .into(),
            _ => continue,
        };
    }
    Some(kept)
}

fn found(resets_to: Option<&'static str>) -> Vec<Value> {
    let mut bookings = Bookings { resets_to, ..Bookings::default() };
    let server = Server::start(move |seen| bookings.answer(seen).unwrap_or(Reply::empty(400)));
    let run = Restest::run(&api(), &server).set("engine.maxConcurrency=1");
    errors(&run.set("checks.settleTime=40ms").requests(2500).finish())
}

#[test]
fn a_rounded_time_and_a_label_that_a_worker_adds_are_no_errors() {
    let errors = found(None);
    assert!(errors.is_empty(), "{}", told(&errors));
}

#[test]
fn a_reset_to_an_undeclared_default_is_found_though_each_fixture_needs_a_room_of_its_own() {
    for default in ["rows", "circle", "tables"] {
        let errors = found(Some(default));
        assert_eq!(Vec::from_iter(errors.iter().map(|it| &it["code"])), [935], "{}", told(&errors));
    }
}
