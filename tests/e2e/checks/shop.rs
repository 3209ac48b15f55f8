//! Crashes that no path explains: those of a resource elsewhere, of a race, and of a full pool.

use std::sync::Mutex;
use std::time::Duration;

use serde_json::{Value, json};

use super::{bugs, only_bug, operations_of_steps};
use crate::support::{Finished, Reply, Restest, Seen, Server, body, document, keyed, operation};

const REGIONS: [&str; 6] = ["north", "south", "east", "west", "coast", "hills"];

type Crash = fn(&Seen, &[Value]) -> bool;

fn api() -> Value {
    let region = json!({"type": "string", "enum": REGIONS});
    let form = |required: &[&str], properties: Value| {
        body(json!({"type": "object", "required": required, "properties": properties}))
    };
    let rate = json!({"type": "integer", "minimum": 0, "maximum": 3});
    let order = json!({"region": region, "gift": {"type": "boolean"}, "note": {"type": "string"},
        "count": {"type": "integer"}});
    document(json!({
        "/taxes": {"post": form(&["region", "rate"], json!({"region": region, "rate": rate}))},
        "/orders": {"post": form(&["region"], order)},
        "/orders/{id}": keyed(&["id"], "integer", json!({"get": operation()})),
        "/orders/{id}/pay": keyed(&["id"], "integer", json!({"post": operation()})),
    }))
}

fn opaque() -> Reply {
    Reply::of(500, "text/plain", "Internal Server Error")
}

#[derive(Default)]
struct Shop {
    taxes: Vec<Value>,
    /// Whether each order is paid.
    orders: Vec<bool>,
}

impl Shop {
    fn order(&self, seen: &Seen) -> Option<usize> {
        let at = seen.segments().get(1)?.parse::<usize>().ok()?.checked_sub(1)?;
        (at < self.orders.len()).then_some(at)
    }

    fn answer(&mut self, seen: &Seen, crashes: Crash) -> Reply {
        let sent = seen.json();
        let has_region = REGIONS.iter().any(|region| sent["region"] == *region);
        match (seen.path(), self.order(seen)) {
            ("/taxes" | "/orders", _) if !has_region => Reply::empty(400),
            _ if crashes(seen, &self.taxes) => opaque(),
            ("/taxes", _) if sent["rate"].as_u64().is_none_or(|it| it > 3) => Reply::empty(400),
            ("/taxes", _) => {
                self.taxes.push(sent);
                Reply::json(201, json!({"id": self.taxes.len()}))
            }
            ("/orders", _) => {
                self.orders.push(false);
                Reply::json(201, json!({"id": self.orders.len()}))
            }
            (_, None) => Reply::empty(404),
            (_, Some(at)) if seen.method == "GET" => Reply::json(200, json!({"id": at + 1})),
            (_, Some(at)) if std::mem::replace(&mut self.orders[at], true) => Reply::empty(409),
            _ => Reply::empty(204),
        }
    }
}

fn shop(crashes: Crash) -> Server {
    let mut shop = Shop::default();
    Server::start(move |seen| shop.answer(seen, crashes))
}

fn run(server: &Server) -> Restest {
    Restest::run(&api(), server).set("checks.settleTime=1ms").requests(3000)
}

fn replay(run: Finished, server: Server) -> Finished {
    run.then(&["replay", "restest-out", "--url", &server.url]).finish()
}

#[test]
fn a_crash_that_needs_a_resource_elsewhere_comes_back_on_an_empty_server() {
    let on_a_free_region: Crash = |seen, taxes| {
        let is_free = |tax: &Value| tax["rate"] == 0 && tax["region"] == seen.json()["region"];
        seen.path() == "/orders" && taxes.iter().any(is_free)
    };
    let on_many_taxes: Crash = |seen, taxes| seen.path() == "/orders" && taxes.len() > 3;
    for crashes in [on_a_free_region, on_many_taxes] {
        let found = run(&shop(crashes)).set("engine.maxConcurrency=1").finish().exits(1);
        let again = replay(found, shop(crashes)).exits(1);
        assert!(!again.stdout.contains("  gone  "), "{}", again.stdout);
    }
}

#[test]
fn triggers_that_are_shown_as_one_bug_are_all_replayed() {
    let mendings: [Crash; 3] = [
        |seen, _| seen.json()["count"].as_i64() < Some(0) && seen.json()["count"].is_i64(),
        |seen, _| seen.json()["count"] == 0,
        |seen, _| seen.json()["count"].is_string(),
    ];
    let all: Crash = |seen, _| {
        let count = &seen.json()["count"];
        count.is_string() || count.as_i64().is_some_and(|it| it <= 0)
    };
    let mut found = run(&shop(all)).set("engine.maxConcurrency=1").finish().exits(1);
    assert!(only_bug(&found, "error")["title"].as_str().unwrap().contains("body.count"));
    for left in mendings {
        found = replay(found, shop(left)).exits(1);
    }
    replay(found, shop(|_, _| false)).exits(0);
}

#[test]
fn a_fault_that_a_new_crash_hides_is_not_gone() {
    let found = run(&shop(|_, _| false)).finish().exits(0);
    let again = replay(found, shop(|_, _| true));
    assert!(again.stdout.contains("Warnings: 1 could not tell"), "{}", again.stdout);
}

#[test]
fn two_crashes_beside_one_flag_of_the_body_are_two_bugs() {
    let crashes: Crash = |seen, _| {
        let sent = seen.json();
        sent["gift"] == true && (sent["note"] == "" || sent["count"] == 0)
    };
    let found = run(&shop(crashes)).set("engine.maxConcurrency=1").requests(8000).finish();
    assert_eq!(bugs(&found, "error").len(), 2, "{}", found.stdout);
}

/// Each request takes a while, and fails as `fails` says of how many were out, and of whether one
/// of them was like it.
fn slow_shop(fails: fn(&Seen, usize, bool) -> bool) -> Server {
    let (shop, paying) = (Mutex::new(Shop::default()), Mutex::new(Vec::new()));
    Server::crowded(move |seen, others| {
        let unpaid = {
            let shop = shop.lock().unwrap();
            shop.order(seen).filter(|at| seen.method == "POST" && !shop.orders[*at])
        };
        let is_twice = unpaid.is_some() && {
            let mut paying = paying.lock().unwrap();
            let is_twice = paying.contains(&unpaid);
            paying.push(unpaid);
            is_twice
        };
        std::thread::sleep(Duration::from_millis(3));
        match fails(seen, others, is_twice) {
            true => opaque(),
            false => shop.lock().unwrap().answer(seen, |_, _| false),
        }
    })
}

#[test]
fn a_transition_that_crashes_when_it_is_made_twice_at_once_is_a_race_that_comes_back() {
    let found = run(&slow_shop(|_, _, is_twice| is_twice)).finish().exits(1);
    let bug = only_bug(&found, "error");
    assert_eq!(bug["reproduces"], "onlyConcurrently");
    assert_eq!(operations_of_steps(&bug).len(), 2);
    let again = replay(found, slow_shop(|_, _, is_twice| is_twice)).exits(1);
    replay(again, slow_shop(|_, _, _| false)).exits(0);
}

#[test]
fn a_full_pool_behind_fixed_words_is_said_once_as_load() {
    let found = run(&slow_shop(|_, others, _| others >= 3)).finish().exits(0);
    assert!(bugs(&found, "warning").iter().any(|it| it["circumstance"] == "load"));
}

#[test]
fn a_key_that_a_list_repeats_is_taken_from_the_creation_in_a_bugs_steps() {
    let space = json!({"type": "object", "required": ["space"], "properties": {"space": {"type": "string"}}});
    let api = document(json!({
        "/spaces": {"get": operation(), "post": body(space)},
        "/spaces/{name}/usage": keyed(&["name"], "string", json!({"get": operation()})),
    }));
    let spaces = || {
        let mut all = Vec::new();
        Server::start(move |seen| match (seen.method.as_str(), seen.segments().get(1)) {
            ("POST", _) if !seen.json()["space"].is_string() => Reply::empty(400),
            ("POST", _) => {
                all.push(json!({"name": seen.json()["space"]}));
                Reply::empty(200)
            }
            (_, None) => Reply::json(200, all.iter().take(20).cloned().collect()),
            (_, Some(name)) if all.iter().any(|it| it["name"] == **name) => opaque(),
            _ => Reply::empty(404),
        })
    };
    let found = Restest::run(&api, &spaces()).requests(500).finish().exits(1);
    let again = replay(found, spaces()).exits(1);
    assert!(!again.stdout.contains("could not tell"), "{}", again.stdout);
}

#[test]
fn a_message_that_repeats_one_word_of_a_value_is_one_bug() {
    let when = json!({"type": "string", "pattern": "^in [0-9] [a-z]{12,20}$"});
    let form = json!({"type": "object", "required": ["when"], "properties": {"when": when}});
    let server = Server::start(|seen| match seen.json()["when"].as_str() {
        Some(when) if let [_, _, unit] = when.split(' ').collect::<Vec<_>>()[..] => {
            let is_plain = unit.len() >= 12 && unit.bytes().all(|it| it.is_ascii_lowercase());
            let said = json!({"error": format!("No such constant Unit.{}", unit.to_uppercase())});
            if is_plain { Reply::json(500, said) } else { Reply::empty(400) }
        }
        _ => Reply::empty(400),
    });
    let api = document(json!({"/alarms": {"post": body(form)}}));
    let bug = only_bug(&Restest::run(&api, &server).requests(300).finish(), "error");
    let others = bug["alsoKnownAs"].as_array().into_iter().flatten();
    assert_eq!(others.filter(|id| id.as_str().unwrap().starts_with('B')).count(), 0, "{bug}");
}
