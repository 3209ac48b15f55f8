//! Secrets that nobody named as such, and echoes of them in other places and encodings.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use percent_encoding::percent_encode_byte;
use serde_json::{Value, json};

use crate::support::{Finished, Reply, Restest, Server, body, document, keyed, operation};

fn writing_everything(api: &Value, server: &Server) -> Restest {
    let formats = ["--store", "--report", "junit,sarif,har,markdown,wfc"];
    let saving = ["--save-dictionary", "restest-out/saved.json"];
    Restest::run(api, server).args(&formats).args(&saving).requests(200)
}

/// The text itself, then as servers encode it.
fn forms(secret: &str) -> Vec<String> {
    let encoded = ["", "a", "ab"].into_iter().flat_map(|before| {
        let text = format!("{before}{secret}");
        [BASE64_STANDARD.encode(&text), BASE64_URL_SAFE_NO_PAD.encode(&text)]
    });
    let percent = secret.bytes().map(percent_encode_byte).collect();
    [secret.to_owned(), percent].into_iter().chain(encoded).collect()
}

fn written(run: &Finished) -> String {
    let files = run.path("restest-out").read_dir().unwrap();
    let files = files.map(|file| std::fs::read(file.unwrap().path()).unwrap());
    let files: String = files.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).collect();
    files + &run.stdout + &run.stderr
}

#[track_caller]
fn assert_masked(run: &Finished, secrets: &[impl AsRef<str>]) {
    assert!(!secrets.is_empty());
    let forms: Vec<_> = secrets.iter().flat_map(|secret| forms(secret.as_ref())).collect();
    let text = written(run);
    if let Some(found) = aho_corasick::AhoCorasick::new(forms).unwrap().find(&text) {
        panic!("shown: {}", &text[text.floor_char_boundary(found.start() - 150)..found.end()]);
    }
}

fn object(members: Value) -> Value {
    let required: Vec<_> = members.as_object().unwrap().keys().collect();
    json!({"type": "object", "required": required, "properties": members})
}

fn creation(takes: Value, gives: Value) -> Value {
    let mut operation = body(object(takes));
    operation["responses"]["201"] =
        json!({"description": "", "content": {"application/json": {"schema": object(gives)}}});
    json!({"post": operation})
}

fn jumble(number: usize) -> String {
    format!("w7Hq2xR9{number:05}c4Vn8Lb3")
}

#[test]
fn a_header_that_is_a_credential_is_sent_and_never_written() {
    let mut api = document(json!({"/ping": {"get": operation()}}));
    api["components"] =
        json!({"securitySchemes": {"door": {"type": "apiKey", "in": "header", "name": "X-Door"}}});
    let secrets = [("x-door", "opensesame"), ("x-gate-key", "letmein>>>?"), ("x-odd", &jumble(1))];
    let server = Server::start(|seen| {
        let ours = seen.headers.iter().filter(|(name, _)| name.starts_with("x-"));
        let echoes: Vec<_> = ours.map(|(_, value)| forms(value)).collect();
        Reply::json(500, json!({"got": echoes}))
    });
    let headers = secrets.iter().chain(&[("x-branch", "north-wing")]);
    let run = headers.fold(writing_everything(&api, &server), |run, (name, value)| {
        run.args(&["--header", &format!("{name}: {value}")])
    });
    let run = run.args(&["--output", "json"]).finish().exits(1);
    assert!(secrets.iter().all(|(name, value)| server.seen()[0].header(name) == Some(value)));
    assert_masked(&run, &secrets.map(|(_, value)| value));
    assert!(run.stdout.contains("x-branch: north-wing"), "{}", run.stdout);
}

#[test]
fn what_the_api_hands_out_is_masked_wherever_it_turns_up_and_a_flags_key_is_not() {
    let (text, hidden) =
        (json!({"type": "string"}), json!({"type": "string", "format": "password"}));
    let name = json!({"name": text});
    let api = document(json!({
        "/api-keys": creation(name.clone(), json!({"id": text, "key": text})),
        "/api-keys/{key}": keyed(&["key"], "string", json!({"get": operation()})),
        "/lockers": creation(name.clone(), json!({"id": text, "combination": hidden})),
        "/flags": creation(name, json!({"id": text, "key": text})),
        "/audit": {"get": operation()},
    }));
    let made = Arc::new(Mutex::new(Vec::<String>::new()));
    let issued = made.clone();
    let server = Server::start(move |seen| {
        let mut issued = issued.lock().unwrap();
        let new = jumble(issued.len());
        let id = "0a1b2c3d4e5f6a7b8c9d";
        match seen.segments()[..] {
            ["flags"] => Reply::json(201, json!({"id": "7", "key": "f1a9F2l8a3G7k4E6y5"})),
            [collection @ ("api-keys" | "lockers")] => {
                issued.push(new.clone());
                let field = if collection == "lockers" { "combination" } else { "key" };
                // Slow, so that the audit tells of it first.
                Reply::json(201, json!({"id": id, field: new})).after(Duration::from_millis(30))
            }
            ["api-keys", key] if issued.iter().any(|one| one == key) => Reply::empty(500),
            ["audit"] => Reply::json(500, json!({"last": issued.last().map(|it| forms(it))})),
            _ => Reply::empty(404),
        }
    });
    let run = writing_everything(&api, &server).finish().exits(1);
    assert_masked(&run, &made.lock().unwrap());
    let text = written(&run);
    assert!(text.contains("f1a9F2l8a3G7k4E6y5") && text.contains("0a1b2c3d4e5f6a7b8c9d"));

    let causes = run.report()["causes"].take();
    let mut causes = causes.as_array().unwrap().iter();
    let by_key = causes.find(|cause| cause["operation"] == "GET /api-keys/{key}").unwrap();
    let replay = run.then(&["replay", "restest-out", by_key["id"].as_str().unwrap()]).finish();
    assert_masked(&replay.exits(1), &made.lock().unwrap());
}

#[test]
fn a_password_under_another_name_is_masked_and_its_cause_still_replays() {
    let digits = json!({"type": "string", "format": "password", "pattern": "^[0-9]{6}$"});
    let api = document(json!({"/cards": creation(json!({"unlock": digits}), json!({}))}));
    let is_right = |code: &str| code.len() == 6 && code.bytes().all(|byte| byte.is_ascii_digit());
    let server = Server::start(move |seen| {
        Reply::empty(if seen.json()["unlock"].as_str().is_some_and(is_right) { 500 } else { 400 })
    });
    let run = writing_everything(&api, &server).finish().exits(1);
    let text = written(&run);
    let first = server.seen()[0].json()["unlock"].as_str().unwrap().to_owned();
    assert!(is_right(&first));
    assert!(!text.contains(&format!("\"{first}\"")) && !text.contains(&format!("\"{first}\\\"")));
    run.then(&["replay", "restest-out"]).finish().exits(1);
}

#[test]
fn a_pinned_secret_is_masked_in_every_exchange_and_a_replay_takes_it_again() {
    const PHRASE: &str = "marmalade-harbour-7up";
    let api = document(json!({
        "/vaults": creation(json!({"passphrase": {"type": "string"}, "room": {"type": "string"}}), json!({})),
        "/status": {"get": operation()},
    }));
    let server = Server::start(|seen| match seen.path() {
        "/vaults" => Reply::empty(if seen.json()["passphrase"] == PHRASE { 500 } else { 400 }),
        _ => Reply::json(500, json!({"message": format!("lost {PHRASE}"), "as": forms(PHRASE)})),
    });
    let pins = json!({"version": 1, "name": "pins", "keyedBy": "operationAndParameter",
        "pinned": {"*": {"passphrase": [PHRASE], "room": ["cellar-12"]}}});
    let given = ["--dictionary", "pins.json"];
    let run = writing_everything(&api, &server).file("pins.json", pins.to_string());
    let run = run.args(&given).finish().exits(1);
    assert_masked(&run, &[PHRASE, "marmalade-harbour"]);
    assert!(written(&run).contains("cellar-12"));

    let replay = run.then(&["replay", "restest-out"]).args(&given).finish().exits(1);
    assert!(!replay.stdout.contains("gone") && !replay.stdout.contains("could not"), "{replay:?}");
    assert_masked(&replay, &[PHRASE, "marmalade-harbour"]);
}

#[test]
fn a_field_is_secret_by_its_format_or_by_what_its_operation_deals_in() {
    let text = json!({"type": "string"});
    let keyed_thing = json!({"key": text, "id": text});
    let api = document(json!({
        "/api-keys": creation(json!({}), keyed_thing.clone()),
        "/flags": creation(json!({}), keyed_thing.clone()),
        "/secrets": creation(json!({"key": text, "value": text}), keyed_thing),
        "/talks": creation(json!({"door": {"format": "password"}}), json!({"sessionId": {"type": "integer"}})),
    }));
    let folder = Restest::command(&[]).file("api.json", api.to_string());
    let source = folder.path("api.json").display().to_string();
    let api =
        restest::document::load(&source, &Default::default(), &mut |_| unreachable!()).unwrap();
    let secrets = |path: &str| {
        let op = api.find(&format!("POST {path}")).unwrap().id;
        let names = ["id", "key", "value", "door", "sessionId"].into_iter();
        names.filter(|name| restest::auth::is_secret_field(&api, op, name)).collect::<Vec<_>>()
    };
    assert_eq!(secrets("/api-keys"), ["key", "value", "sessionId"]);
    assert_eq!(secrets("/flags"), ["sessionId"]);
    assert_eq!(secrets("/secrets"), ["value", "sessionId"]);
    assert_eq!(secrets("/talks"), ["door"]);
}
