//! Getting to a 2xx: small APIs with one obstacle each.

mod keys;
mod prose;
mod states;

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::{
    Reply, Restest, Seen, Server, Shelf, body, collection, document, keyed, operation,
};

/// The server, and the report of a run against it.
fn serve(
    paths: Value,
    requests: usize,
    handler: impl FnMut(&Seen) -> Reply + Send + 'static,
) -> (Server, Value) {
    let server = Server::start(handler);
    let run = Restest::run(&document(paths), &server).args(&["--seed", "7"]);
    let report = run.set("engine.maxConcurrency=1").requests(requests).finish().report();
    (server, report)
}

#[track_caller]
fn reaches_all(
    paths: Value,
    requests: usize,
    handler: impl FnMut(&Seen) -> Reply + Send + 'static,
) -> Server {
    let (server, report) = serve(paths, requests, handler);
    let rows = report["operations"].as_array().unwrap().iter();
    let missed: Vec<_> = rows
        .filter(|row| row["state"] == "tested" && row["reached"] != true)
        .map(|it| &it["operation"])
        .collect();
    let told = |it: &Seen| format!("\n{} {} {}", it.method, it.target, it.json());
    assert!(missed.is_empty(), "{missed:?}{}", server.seen().iter().map(told).collect::<String>());
    server
}

fn object(properties: Value) -> Value {
    body(json!({"type": "object", "properties": properties}))
}

fn text() -> Value {
    json!({"type": "string"})
}

/// One POST, whose fields are all optional by the document, and whose server may object.
#[track_caller]
fn is_repaired(properties: Value, objection: fn(&Value) -> Option<Value>) {
    let paths = json!({"/orders": {"post": object(properties)}});
    reaches_all(paths, 25, move |request| {
        objection(&request.json()).map_or(Reply::empty(201), |said| Reply::json(422, said))
    });
}

#[test]
fn a_two_part_key_is_taken_from_a_nested_field_and_a_name() {
    let paths = json!({
        "/mine/boards": {"post": object(json!({"name": text()}))},
        "/boards/{owner}/{board}": keyed(&["owner", "board"], "string", json!({"get": operation(), "delete": operation()})),
    });
    let mut boards = HashSet::new();
    reaches_all(paths, 60, move |request| match request.segments()[..] {
        ["mine", _] => {
            let name = format!("board-{}", request.json()["name"].as_str().unwrap_or_default());
            boards.insert(name.clone());
            Reply::json(
                201,
                json!({"id": boards.len(), "name": name, "owner": {"id": 9, "login": "zed"}}),
            )
        }
        [_, "zed", board] if boards.contains(board) => Reply::empty(204),
        _ => Reply::empty(404),
    });
}

#[test]
fn a_chain_of_parents_is_made_and_their_keys_stay_together() {
    let paths = json!({
        "/as": {"post": operation()},
        "/as/{a}/bees": keyed(&["a"], "integer", json!({"post": operation()})),
        "/as/{a}/bees/{b}/seas": keyed(&["a", "b"], "integer", json!({"post": operation()})),
        "/as/{a}/bees/{b}/seas/{c}": keyed(&["a", "b", "c"], "integer", json!({"get": operation(), "delete": operation()})),
    });
    let mut made = HashSet::from([String::new()]);
    reaches_all(paths, 60, move |request| match request.path().rsplit_once('/') {
        Some((parent, _)) if request.method == "POST" && made.contains(parent) => {
            let id = 7000 + 13 * made.len();
            made.insert(format!("{}/{id}", request.path()));
            Reply::json(201, json!({"id": id}))
        }
        _ => Reply::empty(if made.contains(request.path()) { 204 } else { 404 }),
    });
}

#[test]
fn a_reference_in_a_nested_body_gets_a_real_id() {
    let line = json!({"type": "object", "required": ["noteId"], "properties": {"noteId": {"type": "integer", "example": 404}}});
    let mut paths = collection("/notes");
    paths["/prints"] = json!({"post": body(json!({"type": "object", "required": ["lines"], "properties": {"lines": {"type": "array", "items": line}}}))});
    let mut notes = Shelf::default();
    (0..5000).for_each(|_| drop(notes.add("x".into())));
    notes.things.clear();
    reaches_all(paths, 80, move |request| match request.json()["lines"][0]["noteId"].as_i64() {
        _ if request.path() != "/prints" => notes.serve(request),
        id => Reply::empty(if id.is_some_and(|id| notes.things.contains_key(&id)) {
            201
        } else {
            400
        }),
    });
}

#[test]
fn a_key_is_read_from_a_location_header_or_a_wrapped_list() {
    let paths = json!({
        "/jobs": {"post": operation()},
        "/jobs/{id}": keyed(&["id"], "string", json!({"get": operation()})),
        "/regions": {"get": operation()},
        "/regions/{regionCode}": keyed(&["regionCode"], "string", json!({"get": operation()})),
    });
    reaches_all(paths, 30, |request| match request.path() {
        "/jobs" => Reply::empty(201).header("Location", "/jobs/j-81f3"),
        "/regions" => {
            Reply::json(200, json!({"total": 1, "_embedded": {"regions": [{"code": "k7"}]}}))
        }
        "/jobs/j-81f3" | "/regions/k7" => Reply::empty(200),
        _ => Reply::empty(404),
    });
}

#[test]
fn a_thing_is_walked_into_the_state_that_an_operation_needs() {
    let on_post = || keyed(&["id"], "integer", json!({"post": operation()}));
    let paths = json!({"/posts": {"post": operation()}, "/posts/{id}/publish": on_post(), "/posts/{id}/archive": on_post()});
    let mut published: HashMap<String, bool> = HashMap::new();
    reaches_all(paths, 150, move |request| match request.segments()[..] {
        [_] => {
            published.insert((published.len() + 500).to_string(), false);
            Reply::json(201, json!({"id": published.len() + 499}))
        }
        [_, id, "publish"] if published.contains_key(id) => {
            published.insert(id.to_owned(), true);
            Reply::empty(204)
        }
        [_, id, _] if published.get(id) == Some(&true) => Reply::empty(204),
        _ => Reply::json(409, json!({"message": "Only a published post can be archived"})),
    });
}

#[test]
fn a_202_is_polled_and_an_etag_is_carried() {
    let paths = json!({
        "/disks": {"post": operation()},
        "/disks/{id}": keyed(&["id"], "integer", json!({"get": operation(), "put": object(json!({"size": {"type": "integer"}}))})),
    });
    let mut reads: HashMap<String, u32> = HashMap::new();
    let mut answer = move |request: &Seen| {
        let Some(id) = request.segments().get(1).map(|id| id.to_string()) else {
            reads.insert((reads.len() + 500).to_string(), 0);
            return Reply::json(202, json!({"id": reads.len() + 499}));
        };
        let (etag, Some(count)) = (format!("\"v{id}\""), reads.get_mut(&id)) else {
            return Reply::empty(404);
        };
        *count += u32::from(request.method == "GET");
        match (request.method.as_str(), request.header("if-match")) {
            _ if *count < 3 => Reply::empty(425),
            ("GET", _) => {
                Reply::json(200, json!({"id": id.parse::<u32>().unwrap()})).header("ETag", &etag)
            }
            (_, None) => Reply::empty(428),
            (_, sent) => Reply::empty(if sent == Some(&etag) { 204 } else { 412 }),
        }
    };
    // Slowly, or the requests would be spent during the pauses between polls.
    reaches_all(paths, 120, move |request| answer(request).after(Duration::from_millis(10)));
}

#[test]
fn missing_fields_are_supplied_one_after_another() {
    is_repaired(json!({"city": text(), "zone": text(), "extra": text()}), |sent| {
        if !sent["extra"].is_null() {
            return Some(json!({"extra": ["This field is not allowed."]}));
        }
        let missing =
            ["city", "zone", "undeclared"].into_iter().find(|name| sent[name].is_null())?;
        Some(
            json!({"detail": [{"type": "missing", "loc": ["body", missing], "msg": "Field required"}]}),
        )
    });
}

#[test]
fn allowed_values_are_read_from_a_sentence() {
    is_repaired(json!({"crust": text()}), |sent| {
        (sent["crust"] != "deep")
            .then(|| json!({"message": "crust must be one of: deep, deeper"}))
            .filter(|_| sent["crust"] != "deeper")
    });
}

#[test]
fn empty_quotes_or_brackets_in_an_error_do_not_hide_its_field() {
    for empty in ["''", "\"\"", "[]"] {
        let paths = json!({"/orders": {"post": object(json!({"crust": text()}))}});
        let said =
            json!({"message": format!("{empty} will not do: crust must be one of deep, thin")});
        reaches_all(paths, 25, move |request| match request.json()["crust"].as_str() {
            Some("deep" | "thin") => Reply::empty(201),
            _ => Reply::json(422, said.clone()),
        });
    }
}

#[test]
fn ranges_and_lengths_are_read() {
    is_repaired(json!({"seats": {"type": "integer"}, "voucher": text()}), |sent| {
        if !sent["seats"].as_i64().is_some_and(|seats| (70_000..=70_005).contains(&seats)) {
            return Some(
                json!({"errors": [{"field": "seats", "defaultMessage": "must be between 70000 and 70005"}]}),
            );
        }
        let is_long = sent["voucher"].as_str().is_some_and(|voucher| voucher.len() >= 90);
        (!is_long).then(|| json!({"voucher": ["is too short (minimum is 90 characters)"]}))
    });
}

#[test]
fn a_format_and_a_pattern_are_read() {
    is_repaired(json!({"contact": text(), "plate": text()}), |sent| {
        if !sent["contact"].as_str().is_some_and(|contact| contact.contains('@')) {
            return Some(
                json!({"error": "Key: 'Order.Contact' Error:Field validation for 'Contact' failed on the 'email' tag"}),
            );
        }
        let fits = sent["plate"].as_str().is_some_and(|plate| plate.starts_with("ZQ-"));
        (!fits).then(|| json!({"errors": [{"instancePath": "/plate", "message": "must match pattern \"^ZQ-[0-9]{3}$\""}]}))
    });
}

#[test]
fn a_silent_refusal_is_met_by_adding_and_dropping_fields() {
    let paths = json!({"/orders": {"post": object(json!({"a": text(), "b": text(), "c": text(), "d": text()}))}});
    reaches_all(paths, 120, |request| {
        let sent = request.json();
        Reply::empty(if sent["a"].is_string() && sent["b"].is_string() && sent["c"].is_null() {
            201
        } else {
            400
        })
    });
}

#[test]
fn a_declared_link_joins_fields_whose_names_say_nothing() {
    let mut start = operation();
    start["responses"] = json!({"200": {"description": "ok", "links": {"next": {"operationId": "follow", "parameters": {"q": "$response.body#/zz"}}}}});
    let mut follow = operation();
    follow["operationId"] = "follow".into();
    follow["parameters"] =
        json!([{"name": "q", "in": "query", "required": true, "schema": text()}]);
    reaches_all(json!({"/start": {"get": start}, "/follow": {"get": follow}}), 12, |request| {
        match request.query("q") {
            None => Reply::json(200, json!({"zz": "open sesame"})),
            Some(word) => Reply::empty(if word == "open sesame" { 200 } else { 400 }),
        }
    });
}

#[test]
fn faults_that_take_one_odd_value_or_a_deleted_parent_are_found() {
    let kind = json!({"type": "string", "enum": ["a", "b", "c", "d", "e", "f"]});
    let mut paths = collection("/notes");
    paths["/notes/{id}/pins"] = keyed(
        &["id"],
        "integer",
        json!({"post": object(json!({"kind": kind, "size": {"type": "integer"}, "label": text()}))}),
    );
    let (mut notes, mut pinned) = (Shelf::default(), HashSet::new());
    let server = Server::start(move |request| {
        let (sent, id) =
            (request.json(), request.segments().get(1).and_then(|id| id.parse::<i64>().ok()));
        let crash = |said: &str| Reply::json(500, json!({"message": said}));
        match request.method.as_str() {
            "DELETE" if pinned.contains(&id) => crash("children remain"),
            _ if !request.path().ends_with("/pins") => notes.serve(request),
            _ if !id.is_some_and(|id| notes.things.contains_key(&id)) => Reply::empty(404),
            _ if sent["kind"] == "e" => crash("unhandled kind"),
            _ if sent["size"] == 2_147_483_648_i64 => crash("integer out of range"),
            _ if sent["label"].as_str().is_some_and(|label| label.contains('\0')) => {
                crash("invalid byte")
            }
            _ => {
                pinned.insert(id);
                Reply::json(201, json!({"id": pinned.len() * 7}))
            }
        }
    });
    let finished = Restest::run(&document(paths), &server)
        .args(&["--seed", "1"])
        .set("engine.maxConcurrency=1")
        .requests(3000)
        .finish()
        .exits(1);
    let causes = finished.report()["causes"].to_string();
    for said in ["children remain", "unhandled kind", "integer out of range", "invalid byte"] {
        assert!(causes.contains(said), "{said}");
    }
    let first_nul = server
        .seen()
        .iter()
        .position(|request| String::from_utf8_lossy(&request.body).contains("\\u0000"));
    assert!(first_nul >= Some(1700), "harsh values come late, not at request {first_nul:?}");
}

#[test]
fn an_odd_value_is_tried_again_if_its_request_named_nothing() {
    let mut paths = collection("/notes");
    let labels: Value = (0..12).map(|at| (format!("label{at}"), text())).collect();
    paths["/notes/{id}/pins"] = keyed(&["id"], "integer", json!({"post": object(labels)}));
    let (mut notes, (tell, told)) = (Shelf::default(), std::sync::mpsc::channel());
    let server = Server::start(move |request| {
        let id = request.segments().get(1).and_then(|id| id.parse::<i64>().ok());
        if !request.path().ends_with("/pins") {
            return notes.serve(request);
        } else if !id.is_some_and(|id| notes.things.contains_key(&id)) {
            return Reply::empty(404);
        }
        for (label, value) in request.json().as_object().into_iter().flatten() {
            if value.as_str().is_some_and(|it| it.ends_with("\0a")) {
                tell.send(label.clone()).unwrap();
            }
        }
        Reply::empty(204)
    });
    let run = Restest::run(&document(paths), &server).args(&["--seed", "1"]);
    run.set("engine.maxConcurrency=1").set("reach.harshValuesAfter=0").requests(1500).finish();
    assert_eq!(told.try_iter().collect::<HashSet<_>>().len(), 12);
}

#[test]
fn list_shows_the_inferred_links() {
    let list = Restest::command(&["list", "api.json", "--links"]);
    let stdout =
        list.file("api.json", document(collection("/notes")).to_string()).finish().exits(0).stdout;
    assert!(stdout.contains("DELETE /notes/{id}: id <- POST /notes"), "{stdout}");
}

#[test]
fn a_login_gets_the_name_and_password_of_an_account_that_the_run_made() {
    let form = || {
        body(
            json!({"type": "object", "required": ["email", "password"], "properties": {"email": text(), "password": text()}}),
        )
    };
    let paths =
        json!({"/members": {"get": operation(), "post": form()}, "/login": {"post": form()}});
    let mut accounts = Vec::new();
    let server = Server::start(move |request| match (request.method.as_str(), request.path()) {
        ("GET", _) => Reply::json(200, json!([{"id": 1, "email": "owner@example.com"}])),
        (_, "/members") => {
            accounts.push(request.json());
            Reply::json(201, json!({"id": accounts.len() + 1, "email": request.json()["email"]}))
        }
        _ => Reply::empty(if accounts.contains(&request.json()) { 204 } else { 401 }),
    });
    Restest::run(&document(paths), &server).requests(1500).finish();
    let logins: Vec<_> =
        server.answered().into_iter().filter(|(request, _)| request.path() == "/login").collect();
    assert!(logins.iter().any(|(_, status)| *status == 204));
    assert!(logins.iter().all(|(request, _)| request.json()["email"] != "owner@example.com"));
}
