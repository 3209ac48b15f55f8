use ring::hmac;
use serde_json::{Value, json};

use super::shop::{self, EXISTING, Flaw, Shop};
use super::workflows::arazzo;
use super::{assert_has, assert_hidden, bugs, run};
use crate::support::{Reply, Restest, Seen, Server, body, document, operation, row};

fn with_plugin(server: &Server, program: &str, lines: &str) -> Restest {
    let table =
        format!("[[plugins]]\nname = \"ours\"\ncommand = [\"python3\", \"plugin.py\"]\n{lines}");
    run(server, &table).file("plugin.py", program)
}

/// A plugin with these hooks, which does as the script says.
fn scripted(server: &Server, hooks: Value, mut script: Value, lines: &str) -> Restest {
    script["hello"]["answer"] = hooks;
    script["hello"]["answer"].as_object_mut().unwrap().entry("protocol").or_insert(1.into());
    with_plugin(server, include_str!("scripted.py"), lines).file("plugin.json", script.to_string())
}

#[test]
fn the_example_signer_signs_every_request_and_neither_key_nor_signature_is_shown() {
    const KEY: &str = "under-the-doormat";
    let is_signed = |seen: &Seen| {
        let head = format!("{}\n{}\n{}\n", seen.header("x-timestamp")?, seen.method, seen.path());
        let key = hmac::Key::new(hmac::HMAC_SHA256, KEY.as_bytes());
        let tag = hmac::sign(&key, &[head.as_bytes(), &seen.body].concat());
        let hex: String = tag.as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
        (seen.header("x-signature")? == hex).then_some(())
    };
    let mut shop = Shop::new(Flaw::None);
    let server = Server::start(move |seen| match (is_signed(seen), seen.path()) {
        (None, _) => Reply::empty(401),
        (_, path) if path.ends_with("/return") => {
            Reply::json(500, json!(seen.header("x-signature")))
        }
        _ => shop.answer(seen),
    });
    let signer = include_str!("../../../docs/plugins/sign.py");
    let command = with_plugin(&server, signer, "env = { SIGNING_KEY = \"${SHOP_SECRET}\" }");
    let done = command.env("SHOP_SECRET", KEY).within("below").args(&[
        "--store",
        "--out",
        "../restest-out",
    ]);
    let done = done.requests(150).finish().exits(1);
    assert_has(&done.stdout, "Plugins: ours (python3)");
    assert_hidden(&done, KEY);
    let crash = server.seen().into_iter().find(|it| it.path().ends_with("/return")).unwrap();
    assert_hidden(&done, crash.header("x-signature").unwrap());

    done.then(&["replay"]).env("SHOP_SECRET", KEY).finish().exits(1);
    assert!(server.answered().iter().all(|(_, status)| *status != 401));
}

#[test]
fn the_example_provider_gets_past_a_check_digit_and_leaves_mutations_their_place() {
    let is_iban = |text: &str| {
        let (check, account) = text.strip_prefix("DE")?.split_at_checked(2)?;
        Some(format!("{account}1314{check}").parse::<u128>().ok()? % 97 == 1)
    };
    let server =
        Server::start(move |seen| match seen.json()["payee"]["iban"].as_str().and_then(is_iban) {
            Some(true) => Reply::empty(201),
            _ => Reply::empty(422),
        });
    let payee = json!({"type": "object", "required": ["iban"], "properties": {"iban": {"type": "string", "pattern": "^XX"}}});
    let schema = json!({"type": "object", "required": ["payee"], "properties": {"payee": payee}});
    let api = document(json!({"/payees": {"post": body(schema)}}));
    let command = with_plugin(&server, include_str!("../../../docs/plugins/values.py"), "");
    let done = command.file("api.json", api.to_string()).requests(150).finish().exits(0);
    assert_eq!(row(&done.report(), "POST /payees")["reached"], true);
    assert!(server.answered().iter().any(|(_, status)| *status == 422));
}

#[test]
fn what_a_plugin_rewrites_still_passes_the_gate() {
    let server = shop::serve(Flaw::None);
    let hooks = json!({"hooks": ["rewrite"], "operations": ["getInvoice", "deleteInvoice"]});
    let script =
        json!({"rewrite": {"answer": {"set": {"invoiceId": EXISTING, "header:X-Seen": "yes"}}}});
    let done = scripted(&server, hooks, script, "").requests(150).finish().exits(0);
    let rewritten: Vec<_> =
        server.seen().into_iter().filter(|it| it.header("x-seen").is_some()).collect();
    assert!(!rewritten.is_empty());
    assert!(
        rewritten
            .iter()
            .all(|it| it.method == "GET" && it.path() == format!("/invoices/{EXISTING}"))
    );
    assert_has(&done.stdout, "deleteInvoice: it would change a resource that is not proved");
}

#[test]
fn a_plugins_objection_is_an_error_that_replays_only_with_the_plugin() {
    let server = shop::serve(Flaw::None);
    let fault = json!({"summary": "a line has no currency", "details": ["\u{1b}[2Jin cents"]});
    let judge = json!({"if": "\"status\": 201", "answer": {"faults": [fault]}, "else": {"answer": {"faults": []}}});
    let hooks = json!({"hooks": ["judge"], "operations": ["addLine"]});
    let done = scripted(&server, hooks, json!({"judge": judge}), "").args(&["--store"]);
    let done = done.requests(400).finish().exits(1);
    let [bug] = &bugs(&done, 943)[..] else { panic!("{}", done.stdout) };
    assert_eq!(bug["summary"], "The plugin \"ours\" says: a line has no currency");
    assert!(!done.stdout.contains('\u{1b}'));
    let id = bug["id"].as_str().unwrap();
    let done = done.then(&["replay", "restest-out", id]).finish().exits(1);
    let done = done.then(&["replay", "restest-out", id, "--no-config"]).finish().exits(3);
    assert_has(&done.then(&["recheck"]).finish().exits(1).stdout, id);
}

#[test]
fn a_rule_and_a_workflow_that_arrive_during_the_run_are_checked_and_give_no_leave() {
    let server = shop::serve(Flaw::None);
    let rule = json!({"name": "late", "schema": "Invoice", "expect": "value.status != 'open'"});
    let key = format!("parameters: [{{name: invoiceId, in: path, value: {EXISTING}}}]");
    let flow = arazzo(&format!("{{stepId: a, operationId: deleteInvoice, {key}}}"));
    let once = json!([{"type": "rule", "rule": rule}, {"type": "workflow", "arazzo": flow}]);
    let script = json!({"judge": {"once": once, "answer": {"faults": []}}});
    let done =
        scripted(&server, json!({"hooks": ["judge"]}), script, "").requests(150).finish().exits(1);
    assert_eq!(bugs(&done, 941)[0]["brokenRule"]["rule"], rule);
    assert_has(&done.stdout, "\"ours\" did not finish: step \"a\" was not sent: it would change");
}

#[test]
fn a_constraint_from_a_plugin_shapes_the_requests() {
    let server = Server::start(|seen| match (seen.query("from"), seen.query("kind")) {
        (Some(_), Some(kind)) if kind == "zebra-7" => Reply::empty(200),
        _ => Reply::empty(400),
    });
    let mut search = operation();
    let text = |name, required| json!({"name": name, "in": "query", "required": required, "schema": {"type": "string"}});
    search["parameters"] = json!([text("from", true), text("kind", false)]);
    let constraint = json!({"type": "constraint", "operation": "GET /a", "constraint": "IF from THEN kind=='zebra-7'"});
    let command = scripted(&server, json!({}), json!({"hello": {"once": [constraint]}}), "");
    let api = document(json!({"/a": {"get": search}}));
    let done = command.file("api.json", api.to_string()).requests(30).finish().exits(0);
    assert_eq!(row(&done.report(), "GET /a")["reached"], true);
}

#[test]
fn a_dead_or_babbling_plugin_stops_the_run_with_a_clear_error() {
    let (judge, sign) = (json!({"hooks": ["judge"]}), json!({"hooks": ["sign"]}));
    for (hooks, script, words, sends) in [
        (
            &judge,
            json!({"judge": {"exit": "no database at swordfish"}}),
            "its last words: no database at REDACTED",
            true,
        ),
        (
            &judge,
            json!({"judge": {"once": ["Starting up..."]}}),
            "wrote a line that is no JSON object",
            true,
        ),
        (&judge, json!({"judge": {}}), "cannot be used: missing field `faults`", true),
        (
            &judge,
            json!({"judge": {"answer": {"id": 99}}}),
            "not that of its oldest open question",
            true,
        ),
        (
            &sign,
            json!({"sign": {"answer": {"error": "no key"}}}),
            "reported an error: no key",
            false,
        ),
        (
            &sign,
            json!({"sign": {"answer": {"query": {"all": "true"}}}}),
            "a signature cannot set \"all\"",
            false,
        ),
        (&sign, json!({"sign": {"answer": {"url": "/other"}}}), "unknown field `url`", false),
        (&json!({"protocol": 2}), json!({}), "it speaks protocol 2, and restest 1", false),
    ] {
        let server = shop::serve(Flaw::None);
        let command = scripted(&server, hooks.clone(), script, "env = { A = \"${DB_SECRET}\" }");
        let done = command.env("DB_SECRET", "swordfish").finish().exits(4);
        assert_has(&done.stderr, "the plugin \"ours\" ");
        assert_has(&done.stderr, words);
        assert_eq!(!server.seen().is_empty(), sends, "{words}");
    }
    let server = shop::serve(Flaw::None);
    let missing = run(&server, "[[plugins]]\nname = \"gone\"\ncommand = [\"./gone\"]");
    assert_has(&missing.finish().exits(4).stderr, "the plugin \"gone\" cannot be started");
    assert!(server.seen().is_empty());
}

#[test]
fn a_plugin_that_hangs_gives_an_error_and_no_hang() {
    let server = shop::serve(Flaw::None);
    let script = json!({"judge": {"sleep": 600}});
    let command = scripted(&server, json!({"hooks": ["judge"]}), script, "timeout = \"2s\"");
    let hasty = command.set("engine.readTimeout=1s").set("schedule.stragglerGrace=0s");
    let done = hasty.requests(1).finish().exits(4);
    assert_has(&done.stderr, "the plugin \"ours\" gave no answer in 2s");
}

#[test]
fn a_plugin_so_slow_that_operations_go_untried_gives_an_error() {
    let server = shop::serve(Flaw::None);
    let script = json!({"judge": {"sleep": 0.3, "answer": {"faults": []}}});
    let done = scripted(&server, json!({"hooks": ["judge"]}), script, "").requests(3).finish();
    assert_has(&done.exits(4).stderr, "did not get to each operation");
}

#[test]
fn a_password_in_a_plugins_workflow_is_masked() {
    let server = shop::serve(Flaw::None);
    let step = "{stepId: a, operationId: addInvoice, requestBody: {payload: {note: $inputs.word}}}";
    let inputs = "  inputs: {properties: {word: {format: password, default: GOLD-4829}}}\n  steps";
    let lesson = json!({"type": "workflow", "arazzo": arazzo(step).replace("  steps", inputs)});
    let command = scripted(&server, json!({}), json!({"hello": {"once": [lesson]}}), "");
    let done = command.args(&["--store"]).requests(150).finish().exits(0);
    assert_has(&done.stdout, "1 passed");
    assert_hidden(&done, "GOLD-4829");
}
