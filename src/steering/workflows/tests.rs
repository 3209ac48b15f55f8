use serde_json::{Value, json};

use super::*;
use crate::exchange::tests::answered;
use crate::exchange::{CriterionKind, CriterionText, Exchange, Origin, Place, TestCase};

fn exchange() -> Exchange {
    let document = json!({
        "openapi": "3.0.3", "info": {"title": "T", "version": "1"},
        "paths": {"/a": {"get": {"responses": {}}}},
    });
    let api = crate::document::parse(&document.to_string()).unwrap();
    let reply = json!({"name": "O'Hara", "count": "10", "pets": [{"id": 7, "state": "sold"}], "none": null});
    answered(&api, TestCase::new(&api.operations[0]), 201, &reply)
}

fn scope() -> WorkflowScope {
    let inputs = [("$inputs.least", json!(9)), ("$inputs.a.b", json!({"c": "sold"}))];
    inputs.map(|(name, value)| (name.to_owned(), TracedValue::written(value))).into()
}

fn holds(kind: CriterionKind, context: &str, condition: &str) -> Result<bool, String> {
    let text = CriterionText { condition: condition.into(), context: Some(context.into()), kind };
    let value_of =
        |it: &RuntimeExpression| it.value(&scope(), Some(&exchange())).unwrap_or_default().value;
    Ok(Criterion::compile(text)?.objections(value_of).is_empty())
}

#[test]
fn simple_conditions_compare_as_the_specification_says() {
    let simple = |condition| holds(CriterionKind::Simple, "", condition);
    for condition in [
        "$statusCode == 201 && $method=='get'",
        "$response.body#/name == 'o''hara'",
        "$response.body.count > $inputs.least && $response.body.count > '9'",
        "$response.body.pets[0].state == $inputs.a.b.c",
        "$response.body#/missing == null && $response.body#/pets != null",
        "!($statusCode < 200 || $statusCode >= 300) && !$response.body#/none",
        "true || false && false",
    ] {
        assert_eq!(simple(condition), Ok(true), "{condition}");
    }
    for condition in [
        "$response.body#/none < 1",
        "$response.body#/none",
        "'1.0' == '1'",
        "9007199254740993 == 9007199254740992",
    ] {
        assert_eq!(simple(condition), Ok(false), "{condition}");
    }
    let deep = "(".repeat(10_000);
    for condition in
        ["$statusCode = 200", "$status == 200", "$statusCode == ok", "'open", "", &deep]
    {
        assert!(simple(condition).is_err(), "{condition}");
    }
}

#[test]
fn a_pattern_or_a_jsonpath_must_match_a_context_that_has_a_value() {
    use CriterionKind::{Jsonpath, Regex};
    for (kind, context, condition, expected) in [
        (Regex, "$statusCode", r"^2\d{2}$", true),
        (Regex, "$response.body#/pets/0/state", "^({$inputs.a.b#/c})$", true),
        (Regex, "$response.body#/none", ".*", false),
        (Jsonpath, "$response.body", "$.pets[?@.state == '{$inputs.a.b.c}']", true),
        (Jsonpath, "$response.body", "$.pets[?@.id > 7]", false),
    ] {
        assert_eq!(holds(kind, context, condition), Ok(expected), "{condition}");
    }
    assert!(holds(Jsonpath, "$response.body", "$.pets[").is_err());
}

#[test]
fn only_what_the_user_wrote_counts_as_given() {
    let payload = json!({
        "ids": [1, "$response.body#/pets/0/id"],
        "pet": {"context": "$response.body", "selector": "$.pets[?@.state == 'sold'].id", "type": "jsonpath"},
        "note": {"text": "at least {$inputs.least}", "price": "$5", "gift": "$inputs.notGiven"},
    });
    let template = ValueTemplate::parse(&payload).unwrap();
    let exchange = exchange();
    let rendered = template.render(&scope(), Some(&exchange)).unwrap().unwrap();
    let expected = json!({"ids": [1, 7], "pet": 7, "note": {"text": "at least 9", "price": "$5"}});
    assert_eq!(rendered.value, expected);

    let body =
        json!({"mediaType": "application/json", "value": Value::Null, "origin": Origin::RANDOM});
    let mut case =
        TestCase { body: serde_json::from_value(body).unwrap(), ..exchange.case().clone() };
    rendered.fill(&mut case, &Place::body(), &Origin::given("w"));
    let origin = |pointer| case.origin(&Place::in_body(pointer)).unwrap();
    assert_eq!(
        ["", "/ids", "/ids/0", "/note"].map(|it| origin(it).is_given()),
        [false, false, true, true]
    );
    assert_eq!(json!(origin("/pet").derivation().unwrap().at), json!({"reply": "/pets/0/id"}));
    assert_eq!(case.body.unwrap().value, expected);
}
