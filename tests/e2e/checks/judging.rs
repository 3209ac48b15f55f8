//! What a maintainer would call an error, a warning, or nothing at all.

use std::time::Duration;

use serde_json::{Value, json};

use super::{bugs, causes, only_bug, operations_of_steps};
use crate::support::{Reply, Restest, Server, body, document, keyed, operation};

/// Collections whose `rank` is a whole number from 1 to 5.
fn ranked(paths: &[&str]) -> Value {
    let rank = json!({"type": "integer", "minimum": 1, "maximum": 5});
    let form = body(json!({"type": "object", "required": ["rank"], "properties": {"rank": rank}}));
    let items = paths.iter().flat_map(|path| {
        let item = keyed(&["id"], "integer", json!({"get": operation()}));
        [(path.to_string(), json!({"post": form})), (format!("{path}/{{id}}"), item)]
    });
    document(items.collect())
}

/// Accepts any rank, and stores what `store` makes of it.
fn storing(store: fn(&Value) -> Value) -> Server {
    let mut ranks = Vec::new();
    Server::start(move |seen| {
        if seen.method == "POST" {
            ranks.push(store(&seen.json()["rank"]));
        }
        let id = seen.segments().get(1).map_or(Ok(ranks.len()), |id| id.parse()).unwrap_or(0);
        match ranks.get(id.wrapping_sub(1)) {
            Some(rank) => Reply::json(200, json!({"id": id, "rank": rank})),
            None => Reply::empty(404),
        }
    })
}

fn clamped(rank: &Value) -> Value {
    rank.as_i64().unwrap_or(1).clamp(1, 5).into()
}

#[test]
fn leniency_is_one_warning_for_the_api_unless_a_setting_says_otherwise() {
    let server = storing(clamped);
    let run = || Restest::run(&ranked(&["/films", "/books"]), &server).requests(1500);
    let lenient = run().finish().exits(0);
    assert_eq!(only_bug(&lenient, "warning")["operations"].as_array().unwrap().len(), 2);
    assert_eq!(only_bug(&run().set("checks.errors=F206").finish().exits(1), "error")["code"], 206);
    let unknown = run().set("checks.errors=F999").finish().exits(2);
    assert!(unknown.stderr.contains("F999"), "{}", unknown.stderr);
}

#[test]
fn an_invalid_value_that_is_stored_and_served_back_is_an_error_until_it_is_not() {
    let server = storing(Value::clone);
    let run = || Restest::run(&ranked(&["/films"]), &server).requests(1500);
    run().set("checks.warnings=F206").finish().exits(0);
    let run = run().finish().exits(1);
    let bug = only_bug(&run, "error");
    assert_eq!(operations_of_steps(&bug), ["POST /films", "GET /films/{id}"]);
    let (fresh, fixed) = (storing(Value::clone), storing(clamped));
    let run = run.then(&["replay", "restest-out", "--url", &fresh.url]).finish().exits(1);
    run.then(&["replay", "restest-out", "--url", &fixed.url]).finish().exits(0);
}

#[test]
fn a_status_that_is_not_declared_is_said_once() {
    let read = json!({"get": {"responses": {"200": {"description": "fine"}}}});
    let server = Server::start(|seen| Reply::empty(if seen.path() == "/c" { 202 } else { 204 }));
    let api = document(json!({"/a": read, "/b": read, "/c": read}));
    let run = Restest::run(&api, &server).requests(60).finish().exits(0);
    let operations = |bug: &Value| bug["operations"].as_array().unwrap().len();
    assert_eq!(bugs(&run, "warning").iter().map(operations).collect::<Vec<_>>(), [2, 1]);
}

#[test]
fn members_that_a_projection_leaves_out_are_not_missing() {
    let schema = json!({"type": "object", "required": ["id", "name"]});
    let read = json!({"parameters": [{"name": "fields", "in": "query", "schema": {"type": "string"}}],
        "responses": {"200": {"description": "it", "content": {"application/json": {"schema": schema}}}}});
    let server = Server::start(|seen| match seen.query("fields") {
        Some(_) => Reply::json(200, json!({"id": 1})),
        None => Reply::json(200, json!({"id": 1, "name": "one"})),
    });
    let run =
        Restest::run(&document(json!({"/me": {"get": read}})), &server).requests(200).finish();
    assert!(server.seen().iter().any(|seen| seen.query("fields").is_some()));
    assert!(causes(&run.exits(0)).iter().all(|cause| cause["code"] != 200));
}

#[test]
fn a_long_poll_that_stays_open_is_no_fault() {
    let mut poll = operation();
    poll["description"] = "A long poll, which answers when there is a task.".into();
    let api = document(json!({"/tasks/poll": {"get": poll}, "/tasks": {"get": operation()}}));
    let server = Server::start(|seen| match seen.path() {
        "/tasks" => Reply::json(200, json!([])),
        _ => Reply::json(200, json!({})).after(Duration::from_secs(30)),
    });
    let run = Restest::run(&api, &server).set("engine.readTimeout=300ms");
    let run = run.args(&["--budget", "2s"]).finish().exits(0);
    assert_eq!(causes(&run), [] as [Value; 0]);
}

#[test]
fn a_public_operation_under_global_security_is_only_a_warning() {
    let mut api =
        document(json!({"/health": {"get": operation()}, "/salaries": {"get": operation()},
        "/orders": {"get": operation()}}));
    api["security"] = json!([{"key": []}]);
    api["components"] =
        json!({"securitySchemes": {"key": {"type": "apiKey", "in": "header", "name": "X-Key"}}});
    let server = Server::start(|seen| match (seen.path(), seen.header("x-key")) {
        ("/orders", key) if key != Some("0pen-s3same") => Reply::empty(401),
        _ => Reply::json(200, json!({"total": 7})),
    });
    let run = Restest::run(&api, &server)
        .args(&["--auth", "0pen-s3same"])
        .requests(200)
        .finish()
        .exits(1);
    assert_eq!(only_bug(&run, "error")["operations"], json!(["GET /salaries"]));
    assert_eq!(only_bug(&run, "warning")["operations"], json!(["GET /health"]));
}

#[test]
fn a_sign_up_under_global_security_is_only_a_warning() {
    let text = json!({"type": "string"});
    let form = body(json!({"type": "object", "required": ["email", "password"],
        "properties": {"email": text, "password": text}}));
    let mut api = document(json!({"/users": {"post": form}, "/admin/users": {"post": form}}));
    api["security"] = json!([{"key": []}]);
    api["components"] =
        json!({"securitySchemes": {"key": {"type": "apiKey", "in": "header", "name": "X-Key"}}});
    let server = Server::start(|_| Reply::empty(204));
    let run = Restest::run(&api, &server).args(&["--auth", "0pen-s3same"]);
    let run = run.set("checks.invalidDataAccepted=false").requests(300).finish().exits(1);
    assert_eq!(only_bug(&run, "error")["operations"], json!(["POST /admin/users"]));
    assert_eq!(only_bug(&run, "warning")["operations"], json!(["POST /users"]));
}

#[test]
fn an_address_that_the_run_made_up_is_shown_apart_with_the_write_that_stored_it() {
    let url = json!({"type": "string", "format": "uri"});
    let form = body(json!({"type": "object", "required": ["url"], "properties": {"url": url}}));
    let api = document(json!({"/feeds": {"post": form},
        "/feeds/{id}/entries": keyed(&["id"], "integer", json!({"get": operation()}))}));
    let mut feeds = 0;
    let server = Server::start(move |seen| match seen.segments().get(1).map(|id| id.parse()) {
        None if seen.json()["url"].as_str().is_some_and(|url| url.starts_with("http")) => {
            feeds += 1;
            Reply::json(201, json!({"id": feeds}))
        }
        Some(Ok(id)) if (1..=feeds).contains(&id) => {
            Reply::json(500, json!({"message": "dial tcp: lookup failed: no such host"}))
        }
        _ => Reply::empty(400),
    });
    let run = Restest::run(&api, &server).set("checks.invalidDataAccepted=false");
    let bug = only_bug(&run.requests(500).finish().exits(0), "warning");
    assert_eq!(bug["circumstance"], "madeUpAddress");
    assert_eq!(operations_of_steps(&bug), ["POST /feeds", "GET /feeds/{id}/entries"]);
}
