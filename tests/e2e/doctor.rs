//! Why operations were missed, and whether doing as `restest doctor` says reaches them.

use serde_json::{Value, json};

use crate::generated::assert_fits;
use crate::support::{Reply, Restest, Seen, Server, body, document, keyed, operation};

/// This server checks only what the tests are about.
const LENIENT: &str = "checks.invalidDataAccepted=false";

fn api() -> Value {
    let replies = json!({"200": {"description": ""}, "4XX": {"description": ""}});
    let text = json!({"type": "string"});
    let schema = json!({"type": "object", "required": ["voucher", "title"], "properties": {"voucher": text, "title": text}});
    let key = |name: &str| json!([{"name": name, "in": "path", "required": true, "schema": text}]);
    let get = |name: &str, keys: Value| json!({"get": {"operationId": name, "parameters": keys, "responses": replies}});
    let mut api = document(json!({
        "/ping": get("ping", json!([{"name": "loud", "in": "query", "required": true, "schema": text}])),
        "/orders": {"post": {
            "operationId": "addOrder",
            "requestBody": {"required": true, "content": {"application/json": {"schema": schema}}},
            "responses": replies,
        }},
        "/orders/{orderId}": get("getOrder", key("orderId")),
        "/orders/{orderId}/lines": get("getLines", key("orderId")),
        "/regions/{code}": get("getRegion", key("code")),
        "/regions/{code}/rates": get("getRates", key("code")),
        "/admin": {"get": {"operationId": "admin", "security": [{"staff": []}], "responses": replies}},
    }));
    api["components"] = json!({"securitySchemes": {"staff": {"type": "apiKey", "in": "header", "name": "X-Staff"}}});
    api
}

fn answer(request: &Seen) -> Reply {
    let refuse = |status, message: &str| Reply::json(status, json!({"message": message}));
    match request.segments()[..] {
        ["orders"] if request.json()["voucher"] == "zq-81-open" => {
            Reply::json(200, json!({"id": "o-5521"}))
        }
        ["orders"] => refuse(422, "we do not honour that voucher"),
        ["admin"] if request.header("x-staff") != Some("sesame") => refuse(401, "staff only"),
        ["ping"] | ["admin"] | ["orders", "o-5521", ..] | ["regions", "zq-81-open", ..] => {
            Reply::empty(200)
        }
        _ => refuse(404, "no such thing"),
    }
}

#[test]
fn each_miss_is_explained_and_following_the_doctor_reaches_everything() {
    let server = Server::start(answer);
    let run = Restest::run(&api(), &server)
        .args(&["--min-reach", "100"])
        .set(LENIENT)
        .requests(400)
        .finish()
        .exits(1);
    let report = run.report();
    assert_eq!(report["verdict"], "reachTooLow");
    assert!(run.stdout.contains("3 operations: addOrder answered 422"), "{}", run.stdout);
    let row = |name| crate::support::row(&report, name);
    assert!(row("ping")["first2xxAfter"].is_string() && row("ping")["whyNotReached"].is_null());
    assert_eq!(
        row("ping")["parameters"],
        json!([{"name": "loud", "in": "QUERY", "sent": true, "accepted": true}])
    );
    assert_eq!(row("ping")["declaredStatuses"][1], json!({"status": "4XX", "replies": 0}));
    assert_eq!(row("addOrder")["refusals"][0]["message"], "we do not honour that voucher");
    assert_eq!(row("addOrder")["whyNotReached"]["sample"]["status"], 422);
    assert_eq!(row("getOrder")["whyNotReached"]["prerequisite"], "addOrder");
    assert_eq!(row("admin")["whyNotReached"]["reason"], "notAuthorised");

    let run = run.then(&["doctor", "restest-out"]).finish().exits(0);
    for said in ["we do not honour that voucher", "\"body.voucher\"", "--auth staff=KEY", "Slowest"]
    {
        assert!(run.stdout.contains(said), "{said}: {}", run.stdout);
    }
    let run = run.then(&["doctor", "--json"]).finish().exits(0);
    let diagnosis: Value = serde_json::from_str(&run.stdout).unwrap();
    assert_fits("doctor", &diagnosis);
    let fixes = diagnosis["fixes"].as_array().unwrap();
    let unblocked: Vec<usize> =
        fixes.iter().map(|fix| fix["unblocks"].as_array().unwrap().len()).collect();
    assert_eq!(unblocked, [3, 2, 1]);

    let mut second = run.then(&["run", "api.json", "--url", &server.url, "--min-reach", "100"]);
    for addition in fixes.iter().map(|fix| &fix["additions"][0]) {
        let arguments = addition["arguments"].as_str().unwrap().replace("KEY", "sesame");
        let arguments: Vec<&str> = arguments.split(' ').collect();
        second = second.args(&arguments);
        if let Some(file) = addition["file"].as_str() {
            second = second.file(arguments[1], file.replace("YOUR-VALUE", "zq-81-open"));
        }
    }
    assert_eq!(second.set(LENIENT).requests(400).finish().exits(0).report()["fixes"], json!([]));
}

#[test]
fn the_fixes_come_as_lines_for_the_project_file_and_those_reach_everything() {
    let server = Server::start(answer);
    let project = format!("document = 'api.json'\nurl = '{}'\nset = '{LENIENT}'\n", server.url);
    let run = Restest::command(&["run"]).file("api.json", api().to_string());
    let run = run.file("restest.toml", &project).requests(400).finish().exits(0);
    let fixes = run.report()["fixes"].as_array().unwrap().clone();
    let mut parts: Vec<_> =
        fixes.iter().map(|it| it["additions"][0]["project"].as_str().unwrap()).collect();
    parts.sort_by_key(|lines| lines.starts_with('['));

    let run = run.then(&["doctor"]).finish().exits(0);
    let said = "Add at the top of restest.toml:\n     auth = [\"staff=${STAFF_KEY}\"]";
    assert!(run.stdout.contains(said) && !run.stdout.contains("--dictionary"), "{}", run.stdout);
    let mended = project + &parts.concat().replace("YOUR-VALUE", "zq-81-open");
    let second = run.then(&["run"]).file("restest.toml", mended).env("STAFF_KEY", "sesame");
    assert_eq!(second.requests(400).finish().exits(0).report()["fixes"], json!([]));
}

#[test]
fn a_hint_that_no_request_used_is_reported() {
    let server = Server::start(answer);
    let plan = "version: 2\nlinks:\n  - {from: admin, take: code, to: getRegion, fill: code}\n";
    let restest =
        Restest::run(&api(), &server).file("plan.yaml", plan).args(&["--campaign", "plan.yaml"]);
    let run = restest.set(LENIENT).requests(60).finish().exits(0);
    assert!(run.report()["unusedHints"][0].as_str().unwrap().starts_with("plan.yaml:3"));
    assert!(run.stdout.contains("never used"), "{}", run.stdout);
}

#[test]
fn a_key_given_as_the_doctor_says_does_not_get_its_thing_deleted() {
    let server = Server::start(answer);
    let mut api = api();
    let region = &mut api["paths"]["/regions/{code}"];
    region["delete"] = region["get"].clone();
    region["delete"]["operationId"] = "deleteRegion".into();
    let run = Restest::run(&api, &server).set(LENIENT).requests(200).finish().exits(0);
    let report = run.report();
    let mut additions = report["fixes"].as_array().unwrap().iter().map(|fix| &fix["additions"][0]);
    let file =
        additions.find_map(|one| one["file"].as_str().filter(|file| file.contains("/regions")));
    let second = run.then(&["run", "api.json", "--url", &server.url, "--dictionary", "fix.yaml"]);
    let second = second.file("fix.yaml", file.unwrap().replace("YOUR-VALUE", "zq-81-open"));
    second.set(LENIENT).requests(200).finish().exits(0);
    let methods =
        server.seen().into_iter().filter(|request| request.path() == "/regions/zq-81-open");
    let methods: std::collections::BTreeSet<String> =
        methods.map(|request| request.method).collect();
    assert_eq!(Vec::from_iter(methods), ["GET"]);
}

#[test]
fn each_kind_of_need_is_told_apart_in_the_servers_words() {
    let text = json!({"type": "string"});
    let paths = json!({
        "/ping": {"get": operation()}, "/exports": {"get": operation()}, "/audit": {"get": operation()},
        "/riddles": {"post": body(json!({"type": "object", "properties": {"a": text, "b": text}}))},
        "/coupons": {"post": body(json!({"type": "object", "required": ["stub"], "properties": {"stub": text}}))},
        "/sinks": {"post": body(json!({"type": "object", "required": ["driver"], "properties": {"driver": {"type": "string", "minLength": 5}}}))},
        "/pilots/{id}": keyed(&["id"], "string", json!({"get": operation()})),
        "/runners/{id}": keyed(&["id"], "integer", json!({"get": operation()})),
    });
    let server = Server::start(|request| match request.segments()[0] {
        "ping" => Reply::empty(200),
        "exports" => Reply::json(400, json!({"message": "Exporting is disabled"})),
        "audit" => Reply::json(403, json!({"message": "auditors only"})),
        "pilots" => Reply::json(400, json!({"message": "the id is no ObjectId"})),
        "sinks" => {
            let message = format!("{} is not implemented", request.json()["driver"]);
            Reply::json(501, json!({"message": message}))
        }
        "riddles" => Reply::json(400, json!({"message": "no"})),
        "coupons" => Reply::json(
            400,
            json!({"detail": "Bad input", "flaws": {"stub": ["Not one of ours."]}}),
        ),
        _ => Reply::of(404, "text/html", "<html><title>Lost</title><svg><path d=\"M1 2"),
    });
    let report = Restest::run(&document(paths), &server).requests(400).finish().report();
    let fixes = report["fixes"].as_array().unwrap().iter();
    let (sinks, fixes): (Vec<_>, Vec<_>) = fixes.partition(|it| it["operation"] == "POST /sinks");
    assert_eq!(sinks[0]["needs"], "value");
    let line = |it: &Value| format!("{} {} {}", it["operation"], it["needs"], it["message"]);
    let mut found: Vec<_> = fixes.into_iter().map(line).collect();
    found.sort();
    assert_eq!(
        found.join("\n").replace('"', ""),
        "GET /audit permission auditors only\n\
         GET /exports feature Exporting is disabled\n\
         GET /pilots/{id} resource the id is no ObjectId\n\
         GET /runners/{id} resource Lost\n\
         POST /coupons value stub: Not one of ours.\n\
         POST /riddles unknown no"
    );
}

#[test]
fn a_run_with_no_credential_stops_at_once_and_prints_an_auth_file_that_works() {
    let text = json!({"type": "string"});
    let pair = json!({"type": "object", "required": ["email", "password"], "properties": {"email": text, "password": text}});
    let right = json!({"email": "ana@example.com", "password": "Open-up-7"});
    signs_in_by_the_printed_file(pair.clone(), right.clone(), "accessToken");
    let nested = json!({"type": "object", "required": ["user"], "properties": {"user": pair}});
    signs_in_by_the_printed_file(nested, json!({"user": right}), "access");
}

fn signs_in_by_the_printed_file(form: Value, right: Value, member: &'static str) {
    let mut login = body(form);
    let token = json!({"type": "object", "properties": {member: {"type": "string"}}});
    login["responses"]["200"] =
        json!({"description": "", "content": {"application/json": {"schema": token}}});
    let mut paths = json!({"/login": {"post": login}, "/health": {"get": operation()}});
    for name in ["a", "b", "c", "d"] {
        paths[format!("/{name}")] = json!({"get": operation()});
    }
    let server = Server::start(move |request| match request.path() {
        "/health" => Reply::empty(200),
        "/login" if request.json() == right => Reply::json(200, json!({member: "t0k3n-of-ana"})),
        _ => Reply::empty(if request.header("authorization") == Some("Bearer t0k3n-of-ana") {
            200
        } else {
            401
        }),
    });
    let stopped = Restest::run(&document(paths), &server).finish().exits(5);
    assert!(server.seen().iter().filter(|request| request.path() == "/login").count() <= 1);
    let file = stopped.stderr[stopped.stderr.find("auth:\n").unwrap()..].to_owned();
    let again =
        stopped.then(&["run", "api.json", "--url", &server.url, "--auth-file", "auth.yaml"]);
    let again = again.file("auth.yaml", file).env("API_USER", "ana@example.com");
    let report = again.env("API_PASSWORD", "Open-up-7").requests(40).finish().report();
    assert_eq!(report["reach"]["percent"], 100.0);
}

#[test]
fn the_link_that_it_offers_works_in_the_project_file() {
    let paths = json!({
        "/tickets": {"get": operation()},
        "/tickets/{id}": keyed(&["id"], "string", json!({"get": operation()})),
    });
    let server = Server::start(|request| match request.path() {
        "/tickets" => {
            Reply::json(200, json!({"a": {"b": {"c": {"d": {"e": {"blurb": "zq 81 open"}}}}}}))
        }
        "/tickets/zq%2081%20open" => Reply::empty(200),
        _ => Reply::empty(404),
    });
    let project = format!("document = 'api.json'\nurl = '{}'\n", server.url);
    let run = Restest::command(&["run"]).file("api.json", document(paths).to_string());
    let run = run.file("restest.toml", &project).requests(30).finish();
    let link = run.report()["fixes"][0]["additions"][1]["project"].as_str().unwrap().to_owned();
    let mended = project + &link.replace("take = \"id\"", "take = '/a/b/c/d/e/blurb'");
    let second = run.then(&["run"]).file("restest.toml", mended).requests(30).finish();
    assert_eq!(second.report()["reach"]["percent"], 100.0);
}
