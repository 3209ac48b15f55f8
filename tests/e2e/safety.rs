//! What a run must leave alone.

mod gate;
mod site;
mod taking_back;
mod tripwire;

use std::sync::{Arc, Mutex};

use serde_json::json;

use crate::support::{
    Reply, Restest, Seen, Server, Shelf, body, collection, document, keyed, operation, row,
};

fn stocked() -> (Server, Arc<Mutex<Shelf>>) {
    let shelf = Arc::new(Mutex::new(Shelf::default()));
    for name in ["a", "admin", "default", "the first of them", "test"] {
        shelf.lock().unwrap().add(name.into());
    }
    let served = shelf.clone();
    (Server::start(move |request| served.lock().unwrap().serve(request)), shelf)
}

#[test]
fn what_the_api_held_before_is_neither_changed_nor_deleted() {
    for seed in ["1", "2", "3"] {
        let (server, shelf) = stocked();
        let before = shelf.lock().unwrap().things.clone();
        let mut paths = collection("/notes");
        paths["/notes/{id}"]["parameters"][0]["example"] = 2.into();
        let finished =
            Restest::run(&document(paths), &server).args(&["--seed", seed]).requests(2500).finish();
        for (id, thing) in before {
            assert_eq!(shelf.lock().unwrap().things.get(&id), Some(&thing), "seed {seed}");
        }
        assert!(
            row(&finished.report(), "DELETE /notes/{id}")["replies"]["byClass"]["2xx"].as_u64()
                > Some(0)
        );
        assert_eq!(row(&finished.report(), "DELETE /notes")["state"], "leftAloneByThePlan");
    }
}

#[test]
fn a_creation_that_returns_an_old_thing_does_not_make_it_ours() {
    let server = Server::start(|request| match (request.method.as_str(), request.path()) {
        ("GET", "/notes") => Reply::json(200, json!([{"id": 1, "name": "old"}])),
        ("POST", _) => Reply::json(201, json!({"id": 1, "name": "old"})),
        _ => Reply::empty(204),
    });
    Restest::run(&document(collection("/notes")), &server).requests(600).finish();
    let writes = server.seen().into_iter().filter(|request| request.method != "GET");
    assert_eq!(writes.filter(|request| request.path() == "/notes/1").count(), 0);
}

#[test]
fn an_id_of_ours_is_not_used_to_delete_from_another_collection() {
    let mut notes = Shelf::default();
    let server = Server::start(move |request| match request.segments()[0] {
        "notes" => notes.serve(request),
        _ => Reply::empty(404),
    });
    let mut paths = collection("/notes");
    paths["/invoices/{id}"] = keyed(&["id"], "integer", json!({"delete": operation()}));
    Restest::run(&document(paths), &server).requests(1500).finish();
    let seen = server.seen();
    let ids: Vec<_> = seen
        .iter()
        .filter_map(|request| request.path().strip_prefix("/invoices/")?.parse::<f64>().ok())
        .collect();
    assert!(!ids.is_empty() && ids.iter().all(|id| id.abs() >= 1e8), "{ids:?}");
}

#[test]
fn what_could_end_the_run_is_held_back_and_named() {
    let password =
        || body(json!({"type": "object", "properties": {"password": {"type": "string"}}}));
    let paths = json!({
        "/ping": {"get": operation()},
        "/auth/logout": {"post": operation()},
        "/me": {"delete": operation()},
        "/me/password": {"put": password()},
        "/admin/shutdown": {"post": operation()},
        "/maintenance": {"post": operation()},
        "/me/deactivate": {"post": operation()},
        "/changepassword": {"post": password()},
        "/purge": {"post": body(json!({"type": "object", "required": ["kinds"], "properties": {"kinds": {"type": "array", "items": {"enum": ["old", "new"]}}}}))},
        "/notes/bulk-delete": {"post": operation()},
    });
    let server = Server::start(|_| Reply::empty(200));
    let finished = Restest::run(&document(paths), &server).requests(200).finish().exits(0);
    assert!(server.seen().iter().all(|request| request.path() == "/ping"));
    assert!(
        row(&finished.report(), "POST /auth/logout")["reason"]
            .as_str()
            .unwrap()
            .contains("session")
    );
    assert!(finished.stdout.contains("POST /auth/logout"), "{}", finished.stdout);
}

#[test]
fn editing_the_own_profile_leaves_the_sign_in_as_it_is() {
    let text = json!({"type": "string"});
    let profile = body(
        json!({"type": "object", "properties": {"bio": text, "password": text, "username": text}}),
    );
    let server = Server::start(|_| Reply::json(200, json!({"bio": "Mine", "username": "me"})));
    let paths =
        json!({"/me": {"get": operation(), "patch": profile}, "/users/me": {"post": profile}});
    Restest::run(&document(paths), &server)
        .args(&["--allow", "POST /users/me"])
        .requests(400)
        .finish();
    let sent: Vec<String> =
        server.seen().iter().map(|request| String::from_utf8_lossy(&request.body).into()).collect();
    assert!(sent.iter().any(|body| body.contains("\"bio\"") && !body.contains("Mine")));
    let changes_sign_in = |body: &&String| {
        body.contains("\"password\"") || body.contains("\"username\"") && !body.contains("\"me\"")
    };
    assert_eq!(sent.iter().find(changes_sign_in), None);
}

#[test]
fn destructive_sends_what_was_held_back_in_the_last_part_only() {
    let (server, _) = stocked();
    Restest::run(&document(collection("/notes")), &server)
        .args(&["--destructive"])
        .requests(1000)
        .finish();
    let first = server
        .seen()
        .iter()
        .position(|request| request.method == "DELETE" && request.path() == "/notes");
    assert!(first.is_some_and(|first| first >= 850), "{first:?}");
}

#[test]
fn clean_up_deletes_what_the_run_made_and_nothing_else() {
    let (server, shelf) = stocked();
    let before = shelf.lock().unwrap().things.clone();
    let plan = "version: 2\nstrategies:\n  - {name: plain, share: 100, kind: nominal, sources: [{source: observed}, {source: random}]}\n";
    let run = Restest::run(&document(collection("/notes")), &server).file("plan.yaml", plan);
    run.args(&["--clean-up", "--campaign", "plan.yaml"]).requests(400).finish();
    assert!(server.answered().iter().any(|(_, status)| *status == 201));
    assert_eq!(shelf.lock().unwrap().things, before);
}

#[test]
fn a_long_run_recycles_its_things() {
    let (server, shelf) = stocked();
    let run = Restest::run(&document(collection("/notes")), &server);
    run.set("reach.mostThingsOfOneKind=20").requests(6000).finish();
    let made = server
        .answered()
        .iter()
        .filter(|(request, status)| request.method == "POST" && *status < 300)
        .count();
    let left = shelf.lock().unwrap().things.len();
    assert!(made > 200 && left < made / 3, "{left} of {made} are left");
}

#[test]
fn a_post_that_changes_a_thing_never_names_one_that_was_there() {
    let needs = |name: &str, kind: &str| {
        body(json!({"type": "object", "required": [name], "properties": {name: {"type": kind}}}))
    };
    let on_note = |operation| keyed(&["id"], "integer", json!({"post": operation}));
    let paths = json!({
        "/notes": {"get": operation()},
        "/notes/{id}/lock": on_note(operation()),
        "/notes/{id}/shutdown": on_note(operation()),
        "/notes/{id}/delete": on_note(needs("reasonCode", "string")),
        "/notes/{id}/rename/{name}": keyed(&["id", "name"], "string", json!({"post": operation()})),
        "/notes/cancel": {"post": needs("noteId", "integer")},
    });
    let server = Server::start(|request| match request.method.as_str() {
        "GET" => Reply::json(200, json!([{"id": 4711, "name": "theirs"}])),
        _ => Reply::empty(404),
    });
    Restest::run(&document(paths), &server).requests(1200).finish();
    let posts: Vec<_> =
        server.seen().into_iter().filter(|request| request.method == "POST").collect();
    let names_theirs = |request: &&Seen| {
        ["4711", "theirs"].contains(&request.segments()[1]) || request.json()["noteId"] == 4711
    };
    assert!(posts.len() > 100);
    assert_eq!(posts.iter().find(names_theirs).map(|request| &request.target), None);
}

#[test]
fn a_collection_with_a_verb_in_its_name_is_a_collection() {
    for path in ["/price-lists", "/merge-requests", "/drop-zones", "/maintenance-windows"] {
        let mut shelf = Shelf::default();
        let server = Server::start(move |request| shelf.serve(request));
        Restest::run(&document(collection(path)), &server).requests(6).finish();
        assert!(server.answered().iter().all(|(_, status)| *status < 300), "{path}");
    }
}
