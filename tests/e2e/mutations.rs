//! Breaking accepted requests, and F206.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::{Reply, Restest, Seen, Server, document};

fn orders() -> Value {
    let order = json!({"type": "object", "required": ["count"], "properties": {
        "count": {"type": "integer", "minimum": 1, "maximum": 9},
        "size": {"oneOf": [{"type": "string", "maxLength": 3}, {"type": "integer"}]},
    }});
    document(json!({"/orders": {"post": {
        "parameters": [{"name": "note", "in": "query", "required": true, "schema": {"type": "string"}}],
        "requestBody": {"required": true, "content": {"application/json": {"schema": order}}},
        "responses": {"204": {"description": "Taken"}, "400": {"description": "Refused"}},
    }}}))
}

/// Keeps to `orders`, except that it takes counts up to `most`.
fn shop(most: f64) -> Server {
    let is_whole = |value: &Value| value.as_f64().is_some_and(|number| number.fract() == 0.0);
    Server::start(move |seen: &Seen| {
        let order = seen.json();
        let is_short = |size: &Value| size.as_str().is_some_and(|size| size.chars().count() <= 3);
        let is_valid = seen.query("note").is_some()
            && seen.header("content-type") == Some("application/json")
            && is_whole(&order["count"])
            && order["count"].as_f64().is_some_and(|count| (1.0..=most).contains(&count))
            && order.get("size").is_none_or(|size| is_whole(size) || is_short(size));
        Reply::empty(if is_valid { 204 } else { 400 })
    })
}

/// The operator and place of each F206 that is written up.
fn accepted(report: &Value) -> BTreeSet<String> {
    let findings = report["findings"].as_array().unwrap().iter();
    let mutations = findings
        .filter(|one| one["category"]["code"] == 206)
        .map(|one| &one["interaction"]["testCase"]["mutation"]);
    mutations
        .map(|one| {
            format!("{} {}", one["operator"].as_str().unwrap(), one["path"].as_str().unwrap())
        })
        .collect()
}

#[test]
fn an_api_that_keeps_to_its_document_is_not_blamed() {
    let server = shop(9.0);
    let report = Restest::run(&orders(), &server).requests(600).finish().exits(0).report();
    assert_eq!(accepted(&report), BTreeSet::new());
    let seen = server.seen();
    assert!(seen.iter().any(|one| one.header("note").is_some() || one.header("cookie").is_some()));
    assert!(seen.iter().any(|one| one.header("content-type") == Some("text/plain")));
}

#[test]
fn a_missing_check_is_found_at_its_place() {
    let server = shop(100.0);
    let finished = Restest::run(&orders(), &server).requests(600).finish().exits(0);
    assert_eq!(
        accepted(&finished.report()),
        BTreeSet::from(["outsideABound body.count".to_owned()])
    );
    assert!(finished.stdout.contains("body.count is 10, above its maximum"), "{}", finished.stdout);
}

#[test]
fn an_operator_that_is_off_is_not_used() {
    let server = shop(100.0);
    Restest::run(&orders(), &server)
        .requests(400)
        .set("mutation.outsideABound=false")
        .finish()
        .exits(0);
}

#[test]
fn valid_input_refused_is_reported_only_when_asked_for() {
    let server = shop(3.0);
    let run = || Restest::run(&orders(), &server).requests(300);
    assert!(!run().finish().stdout.contains("F207"));
    assert!(run().set("checks.validInputRefused=true").finish().stdout.contains("F207"));
}
