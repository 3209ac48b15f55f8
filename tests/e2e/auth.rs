//! Keys that the user holds: where they go, when they are refused, and that they are never shown.

use serde_json::{Value, json};

use crate::support::{Finished, Reply, Restest, Seen, Server, document};

const KEY: &str = "k3y/9f8e7d6c+5b4a==";

fn secured(schemes: Value) -> Value {
    let ok = json!({"200": {"description": "ok"}});
    let names: Vec<_> = schemes.as_object().unwrap().keys().map(|name| json!({name: []})).collect();
    let mut api = document(json!({
        "/private": {"get": {"operationId": "private", "security": names, "responses": ok}},
        "/public": {"get": {"operationId": "public", "security": [], "responses": ok}},
    }));
    api["components"] = json!({"securitySchemes": schemes});
    api
}

fn api_key(location: &str) -> Value {
    secured(json!({"key": {"type": "apiKey", "in": location, "name": "x-key"}}))
}

fn short_run(api: &Value, server: &Server, arguments: &[&str]) -> Restest {
    Restest::run(api, server).args(arguments).set("checks.authNotEnforced=false").requests(10)
}

fn first_to(server: &Server, path: &str) -> Seen {
    server.seen().into_iter().find(|seen| seen.path() == path).unwrap()
}

/// Fails if the screen or any file in the output directory holds one of the secrets.
#[track_caller]
pub fn assert_hidden(run: &Finished, secrets: &[impl AsRef<str>]) {
    let files = std::fs::read_dir(run.path("restest-out")).into_iter().flatten().flatten();
    let files = files.map(|file| (file.path(), std::fs::read(file.path()).unwrap_or_default()));
    let screen = ("the screen".into(), format!("{}{}", run.stdout, run.stderr).into_bytes());
    let finder = aho_corasick::AhoCorasick::new(secrets.iter().map(AsRef::as_ref)).unwrap();
    for (name, bytes) in files.chain([screen]) {
        if let Some(at) = finder.find(&bytes) {
            let around = &bytes[at.start().saturating_sub(200)..bytes.len().min(at.end() + 600)];
            panic!("{} shows a secret: {}", name.display(), around.escape_ascii());
        }
    }
}

#[test]
fn a_bare_key_goes_where_its_scheme_says_and_only_to_secured_operations() {
    for location in ["header", "query", "cookie"] {
        let server = Server::start(|_| Reply::empty(200));
        let run = short_run(&api_key(location), &server, &["--auth", KEY]).finish().exits(0);
        let key_in = |seen: Seen| match location {
            "header" => seen.header("x-key").map(str::to_owned),
            "query" => seen.query("x-key"),
            _ => seen.header("cookie").map(|pair| pair.replace("x-key=", "")),
        };
        assert_eq!(key_in(first_to(&server, "/private")).as_deref(), Some(KEY));
        assert_eq!(key_in(first_to(&server, "/public")), None);
        assert!(run.stdout.contains("REDACTED-AUTH"), "{}", run.stdout);
    }
}

#[test]
fn http_and_oauth_schemes_are_served_bare_or_by_name() {
    let http = |scheme| json!({"type": "http", "scheme": scheme});
    let open_id = json!({"type": "openIdConnect", "openIdConnectUrl": "https://id.test"});
    for (schemes, given, sent) in [
        (json!({"b": http("bearer")}), "tok-1234", "Bearer tok-1234"),
        (json!({"b": http("Bearer")}), "Bearer tok-1234", "Bearer tok-1234"),
        (json!({"o": open_id}), "tok-1234", "Bearer tok-1234"),
        (json!({"b": http("bearer"), "pw": http("basic")}), "pw=ana:pin", "Basic YW5hOnBpbg=="),
    ] {
        let server = Server::start(|_| Reply::empty(200));
        short_run(&secured(schemes), &server, &[]).env("RESTEST_AUTH", given).finish().exits(0);
        assert_eq!(first_to(&server, "/private").header("authorization"), Some(sent));
    }
}

#[test]
fn a_key_by_place_and_a_plain_header_go_with_every_request() {
    let server = Server::start(|_| Reply::empty(500));
    let arguments = ["--auth", "HEADER:X-Key=typed-1234", "--header", "X-Tenant: blue-green"];
    let run = short_run(&api_key("header"), &server, &arguments).env("RESTEST_AUTH", "loses-5678");
    let report = run.finish().exits(1).report();
    for seen in server.seen() {
        assert_eq!(seen.header("x-key"), Some("typed-1234"));
        assert_eq!(seen.header("x-tenant"), Some("blue-green"));
    }
    let curl = report["findings"][0]["curl"].as_str().unwrap();
    assert!(curl.contains("X-Key: REDACTED-AUTH.header.X-Key"), "{curl}");
    assert!(curl.contains("X-Tenant: blue-green"), "{curl}");
    assert_eq!(report["keysNotGiven"], json!([]));
}

#[test]
fn a_missing_key_is_named_and_does_not_stop_the_run() {
    let server = Server::start(|_| Reply::empty(200));
    let run =
        short_run(&api_key("query"), &server, &[]).env("RESTEST_AUTH", "abc").finish().exits(0);
    let missing = json!([{"scheme": "key", "in": "query", "name": "x-key", "operations": 1}]);
    assert_eq!(run.report()["keysNotGiven"], missing);
    assert!(run.stdout.contains("--auth key=KEY"), "{}", run.stdout);
    assert!(run.stderr.contains("RESTEST_AUTH is not used"), "{}", run.stderr);
}

#[test]
fn a_bad_key_is_refused_without_being_repeated() {
    let server = Server::start(|_| Reply::empty(200));
    for arguments in [
        &["--auth", "hush=hush"][..],
        &["--auth", "hush hush "],
        &["--auth", "hush\u{e9}"],
        &["--auth", "header:hush"],
        &["--auth", "header:a b=hush-hush"],
        &["--auth", "header:Content-Length=hush-hush"],
        &["--auth", "cookie:a=hush;hush"],
        &["--auth", "hush-1", "--auth", "header:X-KEY=hush-2"],
        &["--auth", "hush-hush", "--set", "engine.followRedirects=true"],
        &["--authhush-hush"],
        &["--auth", "-hush-hush", "--auth", "x"],
        &["--auth", "header:Authorization=Bearer", "hush-hush"],
        &["--header", "hush-hush"],
    ] {
        let run = short_run(&api_key("header"), &server, arguments).finish().exits(2);
        assert_hidden(&run, &["hush"]);
    }
    assert!(server.seen().is_empty());
}

#[test]
fn an_echoed_key_appears_in_no_output() {
    let server = Server::start(|seen| {
        let key = seen.query("x-key").unwrap_or_default();
        let token = seen.header("authorization").unwrap_or_default();
        let body = json!({"message": format!("{key} at {} with {token}", seen.target), key.get(2..12).unwrap_or(""): 1});
        Reply::json(500, body).header("X-Echo", &key)
    });
    let arguments = ["--auth", KEY, "-H", "Authorization: Bearer a1b2c3d4e5f6", "--store"];
    let run = short_run(&api_key("query"), &server, &arguments);
    let run = run.args(&["--report", "junit,sarif,har,markdown,wfc"]).finish().exits(1);
    assert_hidden(&run, &["9f8e7d6c", "a1b2c3d4"]);
}

#[test]
fn the_document_is_fetched_with_the_key_only_from_the_apis_origin() {
    let serve = |seen: &Seen| match seen.header("authorization") {
        Some("Bearer tok-1234") => {
            Reply::json(200, secured(json!({"b": {"type": "http", "scheme": "bearer"}})))
        }
        _ => Reply::empty(401),
    };
    let (api, elsewhere) = (Server::start(serve), Server::start(serve));
    let run = |source: &Server, key| {
        let document = format!("{}/api.json", source.url);
        Restest::command(&["run", &document, "--url", &api.url, "--auth", key]).requests(4).finish()
    };
    for key in ["header:Authorization=Bearer tok-1234", "b=tok-1234"] {
        run(&api, key).exits(0);
        assert!(run(&elsewhere, key).exits(3).stderr.contains("401"));
    }
    assert!(elsewhere.seen().iter().all(|seen| seen.header("authorization").is_none()));
}

#[test]
fn secrets_that_the_run_makes_or_receives_work_and_are_never_written() {
    let text = json!({"type": "string"});
    let any = json!({"default": {"description": "any"}});
    let token = json!({"type": "object", "required": ["token"], "properties": {"token": text}});
    let api = document(json!({
        "/grants": {"post": {
            "requestBody": {"required": true, "content": {"application/json": {"schema": {
                "type": "object", "required": ["password"], "properties": {"password": text}}}}},
            "responses": {"201": {"description": "", "content": {"application/json": {"schema": token}}}}}},
        "/grants/{token}": {"get": {"responses": any, "parameters": [
            {"name": "token", "in": "path", "required": true, "schema": text}]}},
    }));
    let mut count = 0;
    let server = Server::start(move |seen| {
        count += 1;
        let password = seen.json()["password"].as_str().unwrap_or_default().to_owned();
        match seen.segments()[..] {
            ["grants"] if count % 5 == 0 => {
                Reply::json(500, json!({"message": format!("bad {password}")}))
            }
            ["grants"] => Reply::json(201, json!({"token": format!("granted{count}x")}))
                .header("Set-Cookie", "visit=crumbs-of-it; Path=/"),
            [_, token] if token.starts_with("granted") => {
                Reply::of(500, "text/plain", format!("{token} broke"))
            }
            _ => Reply::empty(404),
        }
    });
    let outputs = [
        "--store",
        "--report",
        "junit,sarif,har,markdown,wfc",
        "--save-dictionary",
        "restest-out/saved.yaml",
    ];
    let run = Restest::run(&api, &server).args(&outputs).requests(200).finish().exits(1);
    assert!(server.seen().iter().any(|seen| seen.path().starts_with("/grants/granted")));
    let first = server.seen()[0].json()["password"].as_str().unwrap().to_owned();
    assert_hidden(&run, &["granted", "crumbs", &first]);
}
