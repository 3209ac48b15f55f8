//! Each flaw of the library is found, alone, and replays; its correct twin has none.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::library::{self, Flaw};
use super::{causes, only_cause};
use crate::support::{Finished, Reply, Restest, Server, document};

fn replay(run: Finished, id: &str, flaw: Option<Flaw>) -> Finished {
    let fresh = library::serve_from(700, flaw);
    run.then(&["replay", "restest-out", id, "--url", &fresh.url, "--auth-file", "users.json"])
        .finish()
}

#[track_caller]
fn is_found(flaw: Flaw, code: u16, operations: &[&str]) {
    let server = library::serve(Some(flaw));
    let run = library::patient_run(&server).finish();
    let causes = causes(&run);
    let named = |cause: &Value| (cause["code"].clone(), cause["operation"].clone());
    let mut found: Vec<_> = causes.iter().map(named).collect();
    found.sort_by_key(|(_, operation)| operation.to_string());
    let expected: Vec<_> = operations.iter().map(|name| (json!(code), json!(name))).collect();
    assert_eq!(found, expected, "{}", run.stdout);
    assert_eq!(causes[0]["count"], 1);

    let id = causes[0]["id"].as_str().unwrap();
    let run = replay(run, id, Some(flaw)).exits(1);
    replay(run, id, None).exits(0);
}

#[test]
fn a_correct_api_with_odd_habits_has_no_faults_whatever_the_seed() {
    for seed in 1..=3 {
        let server = library::serve(None);
        let run = library::run(&server).requests(4000).args(&["--seed", &seed.to_string()]);
        let run = run.set("engine.minConcurrency=16").set("checks.usersOwnSeparateData=true");
        let run = run.finish().exits(0);
        assert_eq!(run.report()["totals"]["faults"], 0, "seed {seed}: {}", run.stdout);
        assert!(run.report()["requestsByKind"]["seriesBegun"].as_u64() > Some(12));
    }
}

#[test]
fn a_deleted_thing_that_can_still_be_read() {
    is_found(Flaw::DeleteKeeps, 113, &["deleteShelf"]);
}

#[test]
fn a_refused_write_that_changed_the_thing() {
    is_found(Flaw::RefusedWriteApplies, 114, &["putShelf"]);
}

#[test]
fn a_put_that_merges() {
    is_found(Flaw::PutMerges, 117, &["putShelf"]);
}

#[test]
fn a_put_that_appends() {
    is_found(Flaw::PutAppends, 118, &["putShelf"]);
}

#[test]
fn a_location_that_leads_nowhere() {
    is_found(Flaw::LocationIsDead, 120, &["addShelf"]);
}

#[test]
fn a_creation_that_is_lost() {
    is_found(Flaw::CreationIsLost, 122, &["addShelf"]);
}

#[test]
fn a_read_only_field_that_can_be_set() {
    is_found(Flaw::ReadOnlyIsSet, 303, &["addShelf", "putShelf"]);
}

#[test]
fn a_secured_operation_that_needs_no_key() {
    is_found(Flaw::ListIsOpen, 311, &["listShelves"]);
}

#[test]
fn a_secured_operation_that_takes_any_key() {
    is_found(Flaw::AnyKeyLists, 311, &["listShelves"]);
}

#[test]
fn a_child_served_under_any_parent() {
    is_found(Flaw::AnyShelfServesABook, 923, &["getBook"]);
}

#[test]
fn a_thing_that_another_user_can_read() {
    is_found(Flaw::OthersCanRead, 928, &["getShelf"]);
}

#[test]
fn reaching_another_users_thing_is_an_error_once_users_own_separate_data() {
    let server = library::serve(Some(Flaw::OthersCanDelete));
    let run =
        library::patient_run(&server).set("checks.usersOwnSeparateData=true").finish().exits(1);
    assert_eq!(only_cause(&run, 929)["summary"], "Another user can delete the resource");
}

#[test]
fn a_check_that_is_off_sends_nothing_and_says_nothing() {
    let server = library::serve(Some(Flaw::ListIsOpen));
    let run = library::run(&server).requests(300).set("checks.authNotEnforced=false");
    run.finish().exits(0);
    assert!(server.seen().iter().all(|request| request.header("x-key").is_some()));
}

#[test]
fn optional_security_and_a_redirect_to_a_sign_in_page_are_no_faults() {
    let replies = json!({"200": {"description": ""}});
    let mut api = document(json!({
        "/optional": {"get": {"security": [{}, {"key": []}], "responses": replies}},
        "/page": {"get": {"security": [{"key": []}], "responses": replies}},
    }));
    api["components"] = library::library_document()["components"].clone();
    let server = Server::start(|request| match (request.path(), request.header("x-key")) {
        ("/optional", _) | (_, Some("the-key")) => Reply::empty(200),
        _ => Reply::empty(302).header("Location", "/sign-in"),
    });
    let run = Restest::run(&api, &server).args(&["--auth", "the-key"]).requests(200).finish();
    assert!(causes(&run).is_empty(), "{}", run.stdout);
    assert!(server.answered().iter().any(|(_, status)| *status == 302));
}

#[test]
fn a_replica_that_lags_is_given_time() {
    const LAG: Duration = Duration::from_millis(300);
    let mut made = Vec::new();
    let server = Server::start(move |request| {
        let id = request.segments().get(1).and_then(|id| id.parse::<usize>().ok());
        match (request.method.as_str(), id) {
            ("POST", None) if request.json()["name"].is_string() => {
                made.push(Instant::now());
                Reply::json(201, json!({"id": made.len() - 1, "name": "a"}))
            }
            ("GET", Some(id)) if made.get(id).is_some_and(|at| at.elapsed() > LAG) => {
                Reply::json(200, json!({"id": id, "name": "a"}))
            }
            _ => Reply::empty(404),
        }
    });
    let run =
        library::patient_run(&server).args(&["--include", "addShelf", "--include", "getShelf"]);
    let run = run.set("checks.authNotEnforced=false").set("checks.otherUsersThing=false").finish();
    assert!(causes(&run).iter().all(|cause| cause["code"] != 122), "{}", run.stdout);
    assert_eq!(run.report()["totals"]["operations"], 2);
}

#[test]
fn a_connection_is_reported_only_if_it_is_dropped_each_time() {
    let get = json!({"get": {"responses": {"200": {"description": ""}}}});
    let api = document(json!({"/fine": get, "/always": get, "/now-and-then": get}));
    let mut asked = 0;
    let server = Server::start(move |request| {
        asked += usize::from(request.path() == "/now-and-then");
        match request.path() {
            "/always" => Reply::hang_up(),
            "/now-and-then" if asked % 20 < 2 => Reply::hang_up(),
            _ => Reply::empty(200),
        }
    });
    let run = Restest::run(&api, &server).requests(400).finish().exits(1);
    assert_eq!(only_cause(&run, 926)["operation"], "GET /always");
}
