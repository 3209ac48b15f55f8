use serde_json::{Value, json};

use super::RuleOutcome::{Broken, Excused, Failed, Held, NotApplied};
use super::*;
use crate::exchange::TestCase;
use crate::exchange::tests::answered;

fn named(name: &str) -> Value {
    json!({"$ref": format!("#/components/schemas/{name}")})
}

/// What a rule about an `Item` makes of a reply of this schema.
fn outcome(schema: Value, expect: &str, reply: Value) -> RuleOutcome {
    let content = json!({"application/json": {"schema": schema}});
    let document = json!({
        "openapi": "3.1.0", "info": {"title": "T", "version": "1"},
        "paths": {"/a": {"get": {"responses": {"200": {"description": "", "content": content}}}}},
        "components": {"schemas": {
            "Item": {"type": "object", "properties": {
                "kind": {"enum": ["item"]}, "count": {"type": "integer"}, "price": {"type": "number"},
                "parts": {"type": "array", "items": named("Item")},
            }},
            "Gift": {"allOf": [named("Item"), {"properties": {"to": {"type": "string"}}}]},
            "Note": {"properties": {"kind": {"enum": ["note"]}}},
        }},
    });
    let api = crate::document::parse(&document.to_string()).unwrap();
    let text = json!({"name": "r", "schema": "Item", "expect": expect});
    let rule = CelRule::compile(serde_json::from_value(text).unwrap(), &api).unwrap();
    let exchange = answered(&api, TestCase::new(&api.operations[0]), 200, &reply);
    let mut book = RuleBook::new(vec![rule.into()]);
    let [first, again] =
        [(); 2].map(|()| book.judge(&api, &exchange).pop().map_or(NotApplied, |it| it.1));
    assert_eq!(first, again);
    first
}

#[test]
fn a_schema_is_found_in_lists_maps_itself_its_subtypes_and_choices() {
    let (good, bad) = (json!({"kind": "item", "count": 1}), json!({"kind": "item", "count": -1}));
    let note = json!({"kind": "note", "count": -1});
    let at = |path: &str| Broken(Some(path.to_owned()));
    for (schema, reply, expected) in [
        (json!({"items": named("Item")}), json!([good, bad]), at("$[*]")),
        (json!({"items": named("Item")}), json!([]), NotApplied),
        (json!({"additionalProperties": named("Item")}), json!({"a": bad}), at("$['a']")),
        (named("Item"), json!({"count": 1, "parts": [good, bad]}), at("$['parts'][*]")),
        (named("Gift"), bad.clone(), at("$")),
        (json!({"anyOf": [named("Item"), {"type": "null"}]}), bad.clone(), at("$")),
        (json!({"anyOf": [named("Item"), {"type": "null"}]}), Value::Null, NotApplied),
        (json!({"oneOf": [named("Note"), named("Item")]}), bad.clone(), at("$")),
        (json!({"oneOf": [named("Note"), named("Item")]}), note, NotApplied),
    ] {
        assert_eq!(outcome(schema.clone(), "value.count >= 0", reply), expected, "{schema}");
    }
}

#[test]
fn whole_and_other_numbers_mix_and_a_price_is_never_divided_as_a_whole_one() {
    let item = json!({"count": 3, "price": 5, "fees": [{"price": 0.5}, {"price": 2}]});
    for expect in [
        "value.count * value.price == 15",
        "value.price / 2 == 2.5 && value.count / 2 == 1",
        "sum(value.fees.map(it, it.price)) == 2.5 && sum([]) == 0",
        "math.abs(value.price - 5.001) < 0.01 && 'a' + 'B'.lowerAscii() == 'ab'",
        "type(value.count) == int && !has(value.kind) && size(value) == 3",
        "timestamp('2020-01-01T00:00:00Z') + duration('1h') > timestamp('2020-01-01T00:30:00Z')",
    ] {
        assert_eq!(outcome(named("Item"), expect, item.clone()), Held, "{expect}");
    }
}

#[test]
fn only_what_is_no_fault_of_the_rule_is_excused() {
    let judged = |reply| outcome(named("Item"), "value.count * 2 >= 0", reply);
    assert!(matches!(judged(json!({})), Failed(_)));
    assert_eq!(judged(json!({"count": "many"})), Excused);
    assert_eq!(judged(json!({"count": i64::MAX})), Excused);
}

#[test]
fn loops_within_loops_end_at_a_limit() {
    let reply = json!({"parts": vec![json!({}); 200]});
    let expect =
        "!has(value.parts) || value.parts.all(a, value.parts.all(b, value.parts.all(c, true)))";
    assert!(matches!(outcome(named("Item"), expect, reply), Failed(why) if why.contains("budget")));
}
