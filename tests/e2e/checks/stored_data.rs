//! Crashes that come of what the API holds, behind a message that says nothing.

use serde_json::{Value, json};

use super::{bugs, only_bug};
use crate::support::{Finished, Reply, Restest, Seen, Server, body, document, keyed, operation};

const KINDS: [&str; 3] = ["single", "double", "suite"];

type Crash = fn(&Seen, &[Value]) -> bool;

fn api() -> Value {
    let kind = json!({"type": "string", "enum": KINDS});
    let room = body(json!({"type": "object", "required": ["name"], "properties": {
        "name": {"type": "string"}, "kind": kind, "free": {"type": "string", "format": "date"}}}));
    let mut list = operation();
    list["parameters"] = json!([{"name": "expand", "in": "query", "schema": {"enum": ["owner"]}}]);
    let change =
        body(json!({"type": "object", "required": ["kind"], "properties": {"kind": kind}}));
    document(json!({
        "/rooms": {"get": list, "post": room},
        "/rooms/{id}": keyed(&["id"], "integer", json!({"get": operation(), "patch": change})),
    }))
}

fn index(seen: &Seen) -> Option<usize> {
    seen.segments().get(1)?.parse::<usize>().ok()?.checked_sub(1)
}

fn is_read_of(seen: &Seen, rooms: &[Value], kind: &str) -> bool {
    seen.method == "GET"
        && index(seen).and_then(|at| rooms.get(at)).is_some_and(|it| it["kind"] == kind)
}

fn hotel(crashes: Crash) -> Server {
    let mut rooms: Vec<Value> = Vec::new();
    Server::start(move |seen| {
        let (sent, is_post) = (seen.json(), seen.method == "POST");
        let has_kind = KINDS.iter().any(|kind| sent["kind"] == *kind);
        let is_room = sent["name"].is_string() && (has_kind || sent.get("kind").is_none());
        match index(seen).filter(|at| *at < rooms.len()) {
            _ if is_post && !is_room || seen.method == "PATCH" && !has_kind => Reply::empty(400),
            _ if crashes(seen, &rooms) => Reply::of(500, "text/plain", "Internal Server Error"),
            _ if is_post => {
                rooms.push(
                    json!({"id": rooms.len() + 1, "name": sent["name"], "kind": sent["kind"]}),
                );
                Reply::json(201, rooms[rooms.len() - 1].clone())
            }
            Some(at) => {
                if seen.method == "PATCH" {
                    rooms[at]["kind"] = sent["kind"].clone();
                }
                Reply::json(200, rooms[at].clone())
            }
            None if seen.path() == "/rooms" => {
                Reply::json(200, rooms.iter().take(20).cloned().collect())
            }
            None => Reply::empty(404),
        }
    })
}

fn run(server: &Server) -> Restest {
    Restest::run(&api(), server)
        .set("engine.maxConcurrency=1")
        .set("checks.settleTime=1ms")
        .requests(4000)
}

fn new_titles(known: Crash, all: Crash) -> Vec<String> {
    let first = run(&hotel(known)).finish().exits(1);
    let baseline = first.then(&["baseline", "restest-out"]).finish().read("restest-baseline.json");
    let server = hotel(all);
    let again = run(&server).file("known.json", baseline).args(&["--baseline", "known.json"]);
    let errors = bugs(&again.finish().exits(1), "error").into_iter();
    errors
        .filter(|it| it["known"] == false)
        .map(|it| it["title"].as_str().unwrap().to_owned())
        .collect()
}

fn replay(run: Finished, crashes: Crash) -> Finished {
    let server = hotel(crashes);
    run.then(&["replay", "restest-out", "--url", &server.url]).finish()
}

#[test]
fn a_list_that_crashes_on_one_of_its_items_is_not_gone_on_an_empty_server() {
    let crashes: Crash = |seen, rooms| {
        seen.query("expand").is_some_and(|it| it == "owner")
            && rooms.iter().any(|it| it["kind"] == "suite")
    };
    let again = replay(run(&hotel(crashes)).finish().exits(1), crashes).exits(1);
    assert!(!replay(again, |_, _| false).stdout.contains("Errors: 1 still there"));
}

#[test]
fn a_crash_in_another_state_is_another_bug() {
    let new = new_titles(
        |seen, rooms| is_read_of(seen, rooms, "double"),
        |seen, rooms| is_read_of(seen, rooms, "double") || is_read_of(seen, rooms, "suite"),
    );
    assert!(new.iter().all(|title| title.ends_with(r#"with "suite" in body.kind"#)), "{new:?}");
}

#[test]
fn a_crash_on_a_date_is_not_the_one_on_a_text_that_is_no_date() {
    let is_off: Crash = |seen, _| {
        seen.json()["free"].as_str().is_some_and(|it| it.parse::<jiff::civil::Date>().is_err())
    };
    let new = new_titles(is_off, |seen, _| seen.json()["free"].is_string());
    assert_eq!(new, ["An ordinary value in body.free of POST /rooms"]);
}

#[test]
fn a_name_that_is_taken_is_one_bug_whatever_the_name() {
    let crashes: Crash = |seen, rooms| {
        seen.method == "POST" && rooms.iter().any(|it| it["name"] == seen.json()["name"])
    };
    let found = run(&hotel(crashes)).finish().exits(1);
    assert_eq!(only_bug(&found, "error")["steps"].as_array().unwrap().len(), 2);
    replay(replay(found, crashes).exits(1), |_, _| false).exits(0);
}

#[test]
fn a_known_crash_on_stored_data_does_not_excuse_one_on_any_request() {
    let new = new_titles(
        |seen, rooms| seen.method == "GET" && seen.path() == "/rooms" && rooms.len() > 12,
        |seen, _| seen.method == "GET" && seen.path() == "/rooms",
    );
    assert_eq!(new, ["Any request to GET /rooms"]);
}
