use serde_json::{Value, json};

use super::shop::{self, Flaw};
use super::{assert_has, assert_hidden, assert_refused, bugs, run};
use crate::generated::assert_fits;
use crate::support::{Reply, Server};

pub const TOTAL: &str = r#"
[[rules]]
name = "total is the sum of the lines"
schema = "Invoice"
expect = "value.total_cents == sum(value.lines.map(l, l.quantity * l.unit_price_cents))"
"#;

fn rule(members: &str) -> String {
    format!("[[rules]]\nname = \"ours\"\n{members}\n")
}

#[test]
fn a_broken_rule_shows_its_values_and_shrinks_replays_rechecks_and_enters_a_baseline() {
    let server = shop::serve(Flaw::StaleTotal);
    let done = run(&server, TOTAL).args(&["--store"]).requests(1500).finish().exits(1);
    assert_fits("report", &done.report());
    let [bug] = &bugs(&done, 941)[..] else { panic!("{}", done.stdout) };
    let steps = bug["steps"].as_array().unwrap().iter();
    let steps: Vec<_> = steps.map(|step| step["testCase"]["operation"].as_str().unwrap()).collect();
    assert_eq!(steps, ["addInvoice", "addLine", "deleteLine", "getInvoice"]);
    assert_has(&bug["details"].to_string(), "value.total_cents = ");
    assert_has(&bug["details"].to_string(), "and the right side ");
    assert_eq!(
        (&bug["brokenRule"]["rule"]["schema"], &bug["brokenRule"]["at"]),
        (&json!("Invoice"), &json!("$"))
    );
    let id = bug["id"].as_str().unwrap();

    // The report has the rule, so these need no project file.
    let replay = |url| ["replay", "restest-out", id, "--no-config", "--url", url];
    let (flawed, mended) = (shop::serve(Flaw::StaleTotal), shop::serve(Flaw::None));
    let done = done.then(&replay(&flawed.url)).finish().exits(1);
    let done = done.then(&replay(&mended.url)).finish().exits(0);
    let done = done.then(&["recheck", "restest-out", "--no-config"]).finish().exits(1);
    assert_has(&done.read("restest-recheck/report.json"), id);

    let done = done.then(&["baseline"]).finish().exits(0);
    let again = done.then(&["run", "--seed", "2", "--baseline", "restest-baseline.json"]);
    assert_eq!(bugs(&again.requests(1500).finish().exits(0), 941)[0]["known"], true);
}

#[test]
fn a_sound_api_keeps_rules_about_schemas_and_about_operations() {
    let others = r#"
        [[rules]]
        name = "a line is as it was sent"
        operation = "addLine"
        expect = "response.body.quantity == request.body.quantity"
        [[rules]]
        name = "a wrong voucher is refused"
        operation = "POST */pay"
        when = "request.body.voucher != 'GOLD-7731'"
        expect = "response.status in [404, 422]"
    "#;
    let done =
        run(&shop::serve(Flaw::None), &format!("{TOTAL}{others}")).requests(400).finish().exits(0);
    assert_has(&done.stdout, "3 rules: 3 held, 0 broken");
}

#[test]
fn a_rule_that_never_applied_or_could_not_be_evaluated_is_no_pass() {
    for (members, words) in [
        ("when = \"value.status == 'lost'\"\nexpect = \"false\"", "\"ours\" never applied"),
        ("expect = \"value.totl >= 0\"", "\"ours\" could not be evaluated: No such key: totl"),
        ("expect = \"value.total_cents\"", "want 'bool'"),
    ] {
        let lines = rule(&format!("schema = \"Invoice\"\n{members}"));
        let done = run(&shop::serve(Flaw::None), &lines).requests(30).finish().exits(3);
        assert_has(&done.stdout, words);
        assert_eq!(done.report()["verdict"], "notAllChecked");
    }
    let lines = rule("operation = \"pay\"\nexpect = \"false\"");
    let server = shop::serve(Flaw::None);
    let narrowed = run(&server, &lines).args(&["--exclude", "pay"]);
    assert_has(&narrowed.requests(30).finish().exits(0).stdout, "its operations were left out");
}

#[test]
fn a_rule_that_does_not_compile_stops_the_run_before_it_sends() {
    let server = shop::serve(Flaw::None);
    for (members, words) in [
        (
            "schema = \"Invoice\"\nexpect = \"value.id ==\"",
            "restest.toml:6: rule \"ours\": expect: column",
        ),
        ("schema = \"Invoice\"\nexpect = \"response.status == 200\"", "there is no `response`"),
        (
            "schema = \"Invoice\"\nexpect = \"total(value.lines) > 0\"",
            "there is no function total()",
        ),
        (
            "schema = \"Invoce\"\nexpect = \"true\"",
            ":5: rule \"ours\": no 2xx reply has a schema \"Invoce\"; did you mean \"Invoice\"?",
        ),
        ("operation = \"payy\"\nexpect = \"true\"", "no operation matches \"payy\""),
        ("expect = \"true\"", "give it a `schema` or an `operation`"),
        ("schema = \"Invoice\"\nexpects = \"true\"", "did you mean \"expect\"?"),
    ] {
        assert_refused(run(&server, &rule(members)), &server, words);
    }
}

#[test]
fn a_replay_that_cannot_evaluate_the_rule_does_not_call_it_gone_and_secrets_stay_masked() {
    let listing = |item: Value| Server::start(move |_| Reply::json(200, json!({"items": [item]})));
    let lines = rule("schema = \"Invoice\"\nexpect = \"value.password == ''\"");
    let server = listing(json!({"id": 1, "password": "correct-horse"}));
    let done =
        run(&server, &lines).args(&["--include", "listInvoices"]).requests(20).finish().exits(1);
    assert_eq!(bugs(&done, 941)[0]["brokenRule"]["at"], "$['items'][*]");
    assert_hidden(&done, "correct-horse");

    let other = listing(json!({"id": 1}));
    let done = done.then(&["replay", "--url", &other.url]).finish().exits(3);
    assert_has(&done.stdout, "the rule could not be evaluated");
}

#[test]
fn a_rule_sees_refusals_however_it_spells_the_status_and_is_named_in_the_markdown() {
    let server = shop::serve(Flaw::None);
    let lines = rule("operation = 'getInvoice'\nexpect = \"response['status'] != 404\"");
    let done = run(&server, &lines).args(&["--report", "markdown"]).requests(600).finish().exits(1);
    assert_has(&done.read("restest-out/report.md"), "1 rule: 0 held, 1 broken");
}

#[test]
fn a_recheck_does_not_hold_a_rule_against_a_mask() {
    let server = shop::serve(Flaw::None);
    let expect = format!("expect = \"request.body.voucher == '{}'\"", shop::VOUCHER);
    let pin = "[operations.pay]\npinned.body.voucher = '${SHOP_SECRET}'\n";
    let done =
        run(&server, &(rule(&format!("operation = 'pay'\n{expect}")) + pin)).args(&["--store"]);
    let done = done.env("SHOP_SECRET", shop::VOUCHER).requests(600).finish().exits(0);
    done.then(&["recheck"]).env("SHOP_SECRET", shop::VOUCHER).finish().exits(3);
}
