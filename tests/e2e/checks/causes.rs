//! Causes, and the steps that bring them back.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use serde_json::{Value, json};

use super::library::{self, Flaw};
use super::{causes, only_cause, operations_of_steps};
use crate::support::{Finished, Reply, Restest, Seen, Server, document};

fn search_document() -> Value {
    let query = |name, schema| json!({"name": name, "in": "query", "schema": schema});
    let parameters = [
        query("text", json!({"type": "string"})),
        query("page", json!({"type": "integer"})),
        query("exact", json!({"type": "boolean"})),
        query("order", json!({"type": "string", "enum": ["new", "old", "best"]})),
    ];
    let replies = json!({"default": {"description": ""}});
    document(json!({"/search": {"get": {"parameters": parameters, "responses": replies}}}))
}

fn search(handler: impl FnMut(&Seen) -> Reply + Send + 'static) -> Finished {
    test(&Server::start(handler), "1")
}

fn test(server: &Server, seed: &str) -> Finished {
    let run = Restest::run(&search_document(), server).args(&["--seed", seed]).requests(800);
    run.set("checks.invalidDataAccepted=false").finish()
}

fn crash(message: String) -> Reply {
    Reply::json(500, json!({"message": message}))
}

#[test]
fn two_bugs_are_two_causes_with_the_same_ids_whatever_the_seed() {
    let server = Server::start(|request| {
        let text = request.query("text").unwrap_or_default();
        match request.query("order").as_deref() {
            Some("old") => crash(format!("cannot sort the hits for \"{text}\"")),
            Some("best") => crash(format!("no score in row {}", text.len())),
            _ => Reply::empty(200),
        }
    });
    let ids = |seed| {
        let run = test(&server, seed).exits(1);
        let counts = causes(&run).iter().map(|cause| cause["count"].as_u64().unwrap()).sum::<u64>();
        assert_eq!(run.report()["totals"]["faults"], counts);
        let mut ids: Vec<_> = causes(&run).iter().map(|cause| cause["id"].to_string()).collect();
        ids.sort();
        assert_eq!(ids.len(), 2, "{}", run.stdout);
        ids
    };
    assert_eq!(ids("1"), ids("2"));
}

#[test]
fn a_request_is_shrunk_to_the_values_that_set_the_fault_off() {
    let run = search(|request| match (request.query("order"), request.query("exact")) {
        (Some(order), Some(exact)) if order == "old" && exact == "true" => crash("no index".into()),
        _ => Reply::empty(200),
    });
    let cause = only_cause(&run, 100);
    assert_eq!(cause["reproduces"], "alone");
    assert_eq!(cause["steps"][0]["testCase"]["parameters"].as_array().unwrap().len(), 2);
    let trigger = cause["trigger"].as_str().unwrap();
    // A probe may be the first to meet it, and then its own value is told by its operator.
    assert!(trigger.contains("order") && trigger.contains("exact"), "{trigger}");
    let url = cause["steps"][0]["request"]["url"].as_str().unwrap();
    assert!(url.contains("order=old") && url.contains("exact=true"), "{url}");
}

#[test]
fn a_long_value_is_shortened() {
    let run = search(|request| match request.query("text") {
        Some(text) if text.chars().count() > 255 => crash("too long for the column".into()),
        _ => Reply::empty(200),
    });
    let trigger = only_cause(&run, 100)["trigger"].clone();
    assert!(
        ["text of 256 characters", "text of 257 characters"].contains(&trigger.as_str().unwrap()),
        "{trigger}"
    );
}

#[test]
fn a_fault_that_came_once_did_not_come_again() {
    let mut count = 0;
    let run = search(move |_| {
        count += 1;
        if count == 30 { crash("hiccup".into()) } else { Reply::empty(200) }
    });
    assert_eq!(only_cause(&run, 100)["reproduces"], "notAgain");
}

#[test]
fn a_fault_that_comes_and_goes_is_said_to() {
    let mut count = 0;
    let server = Server::start(move |_| {
        count += 1;
        if count % 3 == 0 { crash("busy".into()) } else { Reply::empty(200) }
    });
    let run = Restest::run(&search_document(), &server).requests(400).args(&["--seed", "1"]);
    let run = run.set("engine.maxConcurrency=1").finish();
    assert_eq!(only_cause(&run, 100)["reproduces"], "sometimes");
}

#[test]
fn a_race_comes_back_only_concurrently() {
    let inside = AtomicUsize::new(0);
    let server = Server::raw(move |stream| {
        let mut reader = std::io::BufReader::new(&stream);
        while Seen::read(&mut reader).is_some() {
            let is_crowded = inside.fetch_add(1, Ordering::SeqCst) > 0;
            std::thread::sleep(Duration::from_millis(10));
            inside.fetch_sub(1, Ordering::SeqCst);
            let reply = if is_crowded { crash("deadlock".into()) } else { Reply::empty(200) };
            let _ = reply.write(&mut &stream, true);
        }
    });
    assert_eq!(only_cause(&test(&server, "1"), 100)["reproduces"], "onlyConcurrently");
}

#[test]
fn steps_are_known_even_if_they_are_not_tried() {
    let server = library::serve(Some(Flaw::BookCrashes));
    let run = library::run(&server).requests(300).set("checks.confirmAndShrink=false").finish();
    let cause = only_cause(&run, 100);
    assert_eq!(cause["reproduces"], "notTried");
    assert_eq!(operations_of_steps(&cause)[0], "addShelf");
}

#[test]
fn the_steps_are_the_shortest_that_set_the_fault_up() {
    for (flaw, steps) in [
        (Flaw::BookCrashes, &["addShelf", "addBook", "getBook"][..]),
        (Flaw::DeletedShelfCrashes, &["addShelf", "deleteShelf", "listBooks"]),
        (Flaw::DuplicateCrashes, &["addShelf", "addShelf"]),
    ] {
        let server = library::serve(Some(flaw));
        let run = library::run(&server).requests(1200).finish().exits(1);
        let cause = only_cause(&run, 100);
        assert_eq!(operations_of_steps(&cause), steps, "{flaw:?}");
        assert_eq!(cause["reproduces"], "afterSteps", "{flaw:?}");
    }
}
