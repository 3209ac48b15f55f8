//! `--focus` and `--changed-since`.

use serde_json::{Value, json};

use crate::checks::library::{self, Flaw, library_document};
use crate::support::{Finished, Reply, Restest, Server, Shelf, body, collection, document, row};

fn states(report: &Value, state: &str) -> Vec<String> {
    let rows = report["operations"].as_array().unwrap().iter().filter(|it| it["state"] == state);
    rows.map(|row| row["operation"].as_str().unwrap().to_owned()).collect()
}

fn since(old: &Value, flaw: Option<Flaw>) -> (Finished, usize) {
    let server = library::serve(flaw);
    let run = library::run(&server).file("old.json", old.to_string()).requests(300);
    (run.args(&["--changed-since", "old.json"]).finish(), server.seen().len())
}

#[test]
fn the_budget_goes_to_the_focus_and_other_operations_set_it_up() {
    let server = library::serve(Some(Flaw::BookCrashes));
    let run = library::run(&server).args(&["--focus", "getBook"]).requests(400).finish().exits(1);
    let report = run.report();
    assert_eq!(report["bugs"][0]["operations"], json!(["getBook"]));
    assert_eq!(states(&report, "tested"), ["getBook"]);
    assert_eq!(report["reach"]["testable"], 1);
    assert!(
        row(&report, "addShelf")["reached"] == true && row(&report, "addBook")["reached"] == true
    );
    let requests = |name: &str| row(&report, name)["requests"].as_u64().unwrap();
    let others = states(&report, "outOfFocus");
    assert!(others.iter().all(|other| requests(other) < requests("getBook")), "{}", run.stdout);
}

#[test]
fn a_focus_on_a_deletion_is_supplied_with_resources_and_checked() {
    let server = library::serve(Some(Flaw::DeleteKeeps));
    let run = library::patient_run(&server).args(&["--focus", "deleteShelf"]);
    let run = run.finish().exits(1);
    assert_eq!(run.report()["bugs"][0]["code"], 113, "{}", run.stdout);
}

#[test]
fn a_resource_in_focus_gets_others_that_refer_to_it() {
    let mut paths = collection("/buyers");
    let order = json!({"type": "object", "required": ["buyerId"], "properties": {"buyerId": {"type": "integer"}}});
    paths["/orders"] = json!({"post": body(order)});
    let (mut buyers, mut referred) = (Shelf::default(), Vec::new());
    let server = Server::start(move |seen| match (&*seen.method, &seen.segments()[..]) {
        (_, ["orders"]) => {
            referred.push(seen.json()["buyerId"].to_string());
            Reply::json(201, json!({"id": referred.len()}))
        }
        ("DELETE", [_, id]) if referred.iter().any(|it| it == id) => Reply::empty(500),
        _ => buyers.serve(seen),
    });
    let run = Restest::run(&document(paths), &server).args(&["--focus", "DELETE /buyers/{id}"]);
    let report = run.requests(2000).finish().exits(1).report();
    assert_eq!(report["bugs"][0]["title"], "DELETE /buyers/{id} after POST /orders");
}

#[test]
fn a_focus_that_names_nothing_or_cannot_be_sent_is_refused() {
    let server = library::serve(None);
    let run = library::run(&server).args(&["--focus", "getBok"]).finish().exits(2);
    assert!(run.stderr.contains("--focus: no operation matches \"getBok\""), "{}", run.stderr);
    let run = library::run(&server).args(&["--focus", "addBook", "--read-only"]).finish().exits(3);
    assert!(run.stderr.contains("no operation in focus can be sent"), "{}", run.stderr);
    assert!(server.seen().is_empty());
}

#[test]
fn a_focus_that_is_never_reached_is_no_pass_though_its_set_up_worked() {
    let server = library::serve(None);
    let run = library::run(&server).args(&["--focus", "getBook", "--exclude", "addBook"]);
    assert_eq!(run.requests(100).finish().exits(3).report()["verdict"], "nothingReached");
}

#[test]
fn the_operations_that_changed_are_named_and_tested() {
    let mut old = library_document();
    let book = &mut old["paths"]["/shelves/{shelfId}/books/{bookId}"];
    book["get"]["responses"]["200"]["content"]["application/json"]["schema"]["required"] =
        json!([]);
    book["delete"]["summary"] = json!("Only prose");
    let (run, _) = since(&old, Some(Flaw::BookCrashes));
    let run = run.exits(1);
    assert!(run.stdout.contains("1 operation changed:\n  getBook: reply 200"), "{}", run.stdout);
    assert_eq!(states(&run.report(), "tested"), ["getBook"]);
}

#[test]
fn with_no_change_nothing_is_sent_and_that_is_said() {
    let (run, sent) = since(&library_document(), Some(Flaw::BookCrashes));
    let run = run.exits(0);
    assert!(run.stdout.contains("No operation differs"), "{}", run.stdout);
    assert_eq!((&run.report()["verdict"], sent), (&json!("nothingInFocus"), 0));

    let (run, _) = since(&json!({"not": "a document"}), None);
    assert!(run.exits(2).stderr.contains("--changed-since: cannot read old.json"));
}

#[test]
fn known_bugs_out_of_focus_are_neither_missed_nor_pruned() {
    let server = library::serve(Some(Flaw::BookCrashes));
    let found = library::run(&server).args(&["--focus", "getBook"]).requests(200).finish().exits(1);
    let known = found.then(&["baseline"]).finish().exits(0).read("restest-baseline.json");
    let run = library::run(&server).file("restest-baseline.json", &known).requests(200);
    let run = run.args(&["--focus", "putShelf", "--baseline", "restest-baseline.json"]).finish();
    assert_eq!(run.report()["baseline"]["notSeen"], json!([]));
    let pruned = run.exits(0).then(&["baseline", "--prune"]).finish().exits(0);
    assert_eq!(pruned.read("restest-baseline.json"), known);
}

#[test]
fn a_focus_is_supplied_with_a_value_that_another_operation_hands_out() {
    let coded =
        json!({"type": "object", "required": ["stub"], "properties": {"stub": {"type": "string"}}});
    let mut paths = json!({"/passes": {"post": body(json!({"type": "object"}))}, "/search": {"post": body(coded.clone())}});
    paths["/passes"]["post"]["responses"]["201"] =
        json!({"description": "", "content": {"application/json": {"schema": coded}}});
    let server = Server::start(|seen| match seen.path() {
        "/passes" => Reply::json(201, json!({"id": 4711, "stub": "zq81open"})),
        _ => Reply::empty(if seen.json()["stub"] == "zq81open" { 200 } else { 400 }),
    });
    let run = Restest::run(&document(paths), &server).args(&["--focus", "POST /search"]);
    assert_eq!(run.requests(200).finish().report()["reach"]["percent"], 100.0);
}
