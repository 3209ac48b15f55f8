//! What the generator makes of schemas, sources and pins. The judge is `jsonschema` itself,
//! given each schema as it is written.

use std::sync::Arc;

use fastrand::Rng;
use restest::document::{self as documents, Api, OpId};
use restest::exchange::{Intent, Origin, Place, RequestSize, TestCase};
use restest::generate::{Brief, Generator, idl, survey};
use restest::settings::Settings;
use restest::steering::{GivenValues, Hint, Steering, ValueSource};
use serde_json::{Value, json};

const EVERY_FULLNESS: [RequestSize; 4] =
    [RequestSize::Least, RequestSize::WholeBody, RequestSize::Usual, RequestSize::Most];

fn api(operation: Value) -> Api {
    let document = json!({"openapi": "3.1.0", "paths": {"/things": {"patch": operation}}});
    documents::parse(&document.to_string()).unwrap()
}

fn with_body(schema: &Value) -> Value {
    json!({"requestBody": {"required": true, "content": {"application/json": {"schema": schema}}}})
}

fn cases(operation: Value, given: Vec<GivenValues>, brief: Brief, count: u64) -> Vec<TestCase> {
    let api = api(operation);
    let mut steering = Steering::built_in(&api);
    steering.operations[0].values = given;
    let mut generator = Generator::new(api.into(), OpId(0), Arc::default(), steering.into());
    (0..count).map(|seed| generator.build(&brief, &mut Rng::with_seed(seed)).unwrap()).collect()
}

fn bodies(schema: &Value, brief: Brief, count: u64) -> Vec<Value> {
    let cases = cases(with_body(schema), Vec::new(), brief, count);
    cases.into_iter().map(|case| case.body.unwrap().value).collect()
}

fn place(path: &str) -> Place {
    let step = |place: Place, name: &str| match name {
        "[]" => place.items(),
        _ => place.member(&name.into()),
    };
    path.split('.').fold(Place::body(), step)
}

fn given(path: &str, value: Value, pinned: bool) -> GivenValues {
    let (source, values, hint) = ("mine".into(), [value].into(), Hint::from(String::new()));
    GivenValues {
        place: place(path),
        source,
        values,
        pinned,
        unique_suffix: false,
        is_leave: true,
        hint,
    }
}

#[track_caller]
fn assert_values_fit(schema: &Value, count: u64) {
    let judge = jsonschema::options().should_validate_formats(true).build(schema).unwrap();
    for size in EVERY_FULLNESS {
        for value in bodies(schema, Brief::invented(size), count) {
            assert!(judge.is_valid(&value), "{value} does not fit {schema} ({size:?})");
        }
    }
}

#[test]
fn values_fit_schemas_that_chance_would_not() {
    let integer = json!({"type": "integer"});
    let schemas = json!([
        {"type": "integer", "exclusiveMinimum": 7, "exclusiveMaximum": 21, "multipleOf": 7},
        {"type": "integer", "maximum": -1_000_000, "multipleOf": 2.5},
        {"type": "integer", "minimum": 9_000_000_000_000_000_000_u64},
        {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 0.00001},
        {"type": "number", "minimum": 0.3, "maximum": 0.9, "multipleOf": 0.05},
        {"type": "number", "minimum": 1e300},
        {"type": "string", "pattern": "^[A-Z]{2}-\\d+(-[a-f]{3})*$", "minLength": 30, "maxLength": 31},
        {"type": "string", "pattern": "^ab", "minLength": 9},
        {"type": "string", "pattern": "^(?=.*[A-Z])(?=.*\\d)(?=.*\\W).{8,12}$"},
        {"type": "string", "pattern": "^(?!a)[\\p{L}_]{3}\\u00e9$"},
        {"allOf": [{"pattern": "^x"}, {"pattern": "^[a-z]+$"}, {"type": "string", "maxLength": 4}]},
        {"type": "string", "format": "email", "maxLength": 14},
        {"type": "string", "format": "uri", "minLength": 80},
        {"type": "string", "format": "email", "pattern": "^[a-z]{3}@corp\\.test$"},
        {"type": "array", "prefixItems": [integer, {"const": "x"}], "items": false},
        {"type": "array", "items": integer, "contains": {"minimum": 5000}, "minContains": 2},
        {"type": "array", "items": {"enum": [1, 2, 3, 4, 5]}, "uniqueItems": true, "minItems": 5},
        {"type": "array", "items": {"type": "integer", "minimum": 1, "maximum": 30}, "uniqueItems": true, "minItems": 30},
        {"type": "object", "properties": {"a": {}, "b": {}, "c": {}}, "dependentRequired": {"a": ["b"], "b": ["c"]}, "required": ["a"]},
        {"type": "object", "properties": {"a": {}, "b": {}, "c": {}}, "required": ["c"], "minProperties": 2, "maxProperties": 2},
        {"type": "object", "patternProperties": {"^x-[a-z]+$": integer}, "additionalProperties": false, "minProperties": 3},
        {"type": "object", "propertyNames": {"pattern": "^[A-Z]{4}$"}, "additionalProperties": integer, "minProperties": 1},
        {"type": "object", "properties": {"a": {}, "b": {}}, "oneOf": [{"required": ["a"]}, {"required": ["b"]}]},
        {"type": "object", "properties": {"a": {}, "b": {}}, "not": {"required": ["a", "b"]}},
        {"oneOf": [{"type": "integer", "multipleOf": 2}, {"type": "integer", "multipleOf": 3}]},
        {"anyOf": [false, {"type": "string", "minLength": 1_000_000_000}, integer]},
        {"not": {"type": ["string", "object"]}},
        {"enum": ["a", "b", "c"], "not": {"enum": ["a", "b"]}},
        {"enum": [1, 20, 300], "minimum": 100},
        {"type": "object", "properties": {"kind": {"enum": ["a", "b"]}}, "required": ["kind"],
         "if": {"properties": {"kind": {"const": "a"}}},
         "then": {"properties": {"n": integer}, "required": ["n"]}, "else": {"required": ["m"]}},
    ]);
    schemas.as_array().unwrap().iter().for_each(|schema| assert_values_fit(schema, 12));
}

#[test]
fn every_standard_format_is_well_formed() {
    let formats = "date date-time time duration email hostname ipv4 ipv6 uri uri-reference \
        uri-template uuid json-pointer relative-json-pointer regex";
    for format in formats.split(' ') {
        assert_values_fit(&json!({"type": "string", "format": format}), 5);
    }
}

fn random_schema(rng: &mut Rng, depth: usize) -> Value {
    let (low, room) = (rng.i32(-50..50), rng.i32(6..40));
    let mut inner = || random_schema(&mut rng.fork(), depth.saturating_sub(1));
    match (low + 50) % if depth == 0 { 6 } else { 10 } {
        0 => {
            json!({"type": "integer", "minimum": low, "maximum": low + room, "multipleOf": 1 + room % 6})
        }
        1 => json!({"type": "number", "exclusiveMinimum": low, "exclusiveMaximum": low + 1}),
        2 => json!({"type": ["string", "null"], "minLength": room / 2, "maxLength": room}),
        3 => {
            json!({"type": "string", "pattern": "^(a|bc)+[0-9]*$", "minLength": room, "maxLength": room})
        }
        4 => json!({"enum": [low, "word", null]}),
        5 => json!({"type": "boolean"}),
        6 => json!({"type": "array", "items": inner(), "minItems": room % 3, "maxItems": 3}),
        7 => json!({"anyOf": [inner(), inner()]}),
        8 => {
            json!({"allOf": [{"type": "object", "properties": {"name": inner()}}, {"required": ["name"]}]})
        }
        _ => json!({"type": "object", "required": ["id"], "additionalProperties": false,
            "properties": {"id": inner(), "email": inner(), "limit": inner()}}),
    }
}

#[test]
fn values_fit_random_schemas() {
    for seed in 0..60 {
        let mut rng = Rng::with_seed(seed);
        let members = ["id", "url", "expiresAt"].map(|name| (name, random_schema(&mut rng, 3)));
        let members = Value::from_iter(members);
        assert_values_fit(&json!({"type": "object", "properties": members, "required": ["id"]}), 4);
    }
}

#[test]
fn a_huge_or_endless_demand_makes_the_operation_untestable() {
    let hundred = |items: Value| json!({"type": "array", "minItems": 100, "items": items});
    let itself =
        json!({"$ref": "#/paths/~1things/patch/requestBody/content/application~1json/schema"});
    for (schema, reason) in [
        (json!({"type": "string", "minLength": 1_u64 << 50}), "generation.longestString"),
        (json!({"type": "string", "pattern": "^((a{99}){99}){99}$"}), "shortest match"),
        (json!({"type": "array", "minItems": 1_u64 << 50}), "generation.mostItems"),
        (hundred(hundred(hundred(hundred(json!({}))))), "too large"),
        (hundred(hundred(json!({"type": "string", "minLength": 9000}))), "too large"),
        (json!({"properties": {"next": itself}, "required": ["next"]}), "hardNestingDepth"),
        (json!({"type": "integer", "minimum": 1.2, "maximum": 1.8}), "no number"),
    ] {
        let mut api = api(with_body(&schema));
        survey(&mut api, &Settings::default());
        let why = api.operations[0].untestable.as_deref().unwrap_or_default();
        assert!(why.starts_with("body") && why.contains(reason), "{schema}: {why}");
    }
}

#[test]
fn plain_values_are_those_that_real_servers_take() {
    let expected = [
        ("username", "^[a-z]{8,12}$"),
        ("contactEmail", r"^[a-z]{10}@example\.com$"),
        ("new_password", "^[A-Z][a-z][0-9]![a-z]{10}$"),
        ("avatar_url", r"^https://example\.com/"),
        ("color", "^#[0-9a-f]{6}$"),
        ("startsAt", "^2025-.*Z$"),
        ("expiresAt", "^2036-.*Z$"),
        ("day", r"^\d\d/\d\d/2025$"),
    ];
    let mut members = Value::from_iter(expected.map(|(name, _)| (name, json!({"type": "string"}))));
    members["day"]["description"] = "Written as DD/MM/YYYY.".into();
    members["limit"] = json!({"type": "integer"});
    members["extra"] = json!({"type": "object"});
    members["serial"] = json!({"type": "string", "readOnly": true});
    members["_links"] = json!({"type": "object"});
    let operation = with_body(&json!({"properties": members, "required": ["serial"]}));
    let case = cases(operation, Vec::new(), Brief::invented(RequestSize::WholeBody), 1).remove(0);
    let body = &case.body.as_ref().unwrap().value;
    for (name, pattern) in expected {
        assert!(
            regex::Regex::new(pattern).unwrap().is_match(body[name].as_str().unwrap()),
            "{body}"
        );
    }
    assert_eq!((&body["limit"], &body["extra"]), (&json!(10), &json!({})));
    assert!(body.get("serial").or(body.get("_links")).is_none());
    assert!(case.origin(&place("username")).unwrap().is(&Origin::FRESH));
}

#[test]
fn an_example_is_sent_if_it_fits_and_never_names_a_real_host() {
    let schema = json!({"required": ["good", "bad", "hook", "mail"], "properties": {
        "good": {"type": "integer", "example": 42},
        "bad": {"type": "integer", "example": "many"},
        "hook": {"type": "string", "example": "https://hooks.real-company.io/a?b"},
        "mail": {"type": "string", "example": "jo@real-company.io"},
    }});
    let brief = Brief { sources: &[ValueSource::Example], ..Brief::invented(RequestSize::Least) };
    let expected =
        json!({"good": 42, "bad": 1, "hook": "https://example.com/a?b", "mail": "jo@example.com"});
    assert_eq!(bodies(&schema, brief, 1), [expected]);
}

#[test]
fn a_pin_makes_what_holds_it_and_chooses_its_branch() {
    let branch =
        |name: &str| json!({"properties": {name: {"type": "integer"}}, "required": [name]});
    let schema = json!({"properties": {
        "tags": {"type": "array", "items": {"properties": {"id": {}}}},
        "pay": {"anyOf": [branch("card"), branch("bank")]},
    }});
    let pins = [("tags.[].id", 5), ("pay.bank", 6), ("undeclared", 7)];
    for size in EVERY_FULLNESS {
        let pins = pins.map(|(path, value)| given(path, json!(value), true)).into();
        for case in cases(with_body(&schema), pins, Brief::invented(size), 8) {
            assert_eq!(
                case.body.unwrap().value,
                json!({"tags": [{"id": 5}], "pay": {"bank": 6}, "undeclared": 7})
            );
        }
    }
}

#[test]
fn a_pin_is_always_sent_and_a_dictionary_takes_its_share() {
    let schema = json!({"properties": {"a": {}, "b": {}}, "required": ["b"]});
    let values = vec![given("a", json!("pinned"), true), given("b", json!("listed"), false)];
    let sources =
        &[ValueSource::Weighted(vec![(ValueSource::Random, 50), (ValueSource::Dictionaries, 50)])];
    let brief = Brief { sources, ..Brief::invented(RequestSize::Least) };
    let cases = cases(with_body(&schema), values, brief, 30);
    let count =
        |path, value: Value| cases.iter().filter(|it| it.get(&place(path)) == Some(&value)).count();
    assert_eq!(count("a", json!("pinned")), 30);
    assert!((6..25).contains(&count("b", json!("listed"))));
    assert!(cases[0].origin(&place("a")).unwrap().is_given());
}

#[test]
fn fuzzed_requests_keep_their_pins_and_hold_nothing_harsh() {
    let operation = with_body(&json!({"properties": {"id": {}, "note": {}}, "required": ["note"]}));
    let brief = Brief {
        fuzzer: Some(restest::mutate::values::fuzz),
        ..Brief::invented(RequestSize::Usual)
    };
    for case in cases(operation, vec![given("id", json!(5), true)], brief, 300) {
        assert_eq!((case.intent, case.get(&place("id"))), (Intent::Pushing, Some(&json!(5))));
        let text = case.body.unwrap().value.to_string();
        assert!(text.len() < 400 && !text.contains("\\u00"), "{text}");
    }
}

#[test]
fn headers_that_only_earn_a_refusal_are_not_invented() {
    let names = ["Authorization", "Content-Length", "If-Match", "Range", "X-Trace"];
    let parameters = names.map(|name| json!({"name": name, "in": "header", "schema": {}}));
    let operation = json!({"parameters": parameters});
    let case = cases(operation, Vec::new(), Brief::invented(RequestSize::Most), 1).remove(0);
    assert_eq!(case.parameters.iter().map(|one| &*one.name).collect::<Vec<_>>(), ["X-Trace"]);
}

#[test]
fn a_json_patch_is_well_formed_whatever_its_schema_leaves_open() {
    let step =
        json!({"properties": {"op": {"type": "string"}, "path": {"type": "string"}, "value": {}}});
    let thing = json!({"properties": {"name": {"type": "string"}, "note": {"type": "string"}}});
    for schema in [json!({}), json!({"type": "array", "items": step})] {
        let operation = json!({
            "requestBody": {"content": {"application/json-patch+json": {"schema": schema}}},
            "responses": {"200": {"content": {"application/json": {"schema": thing}}}},
        });
        let case = cases(operation, Vec::new(), Brief::invented(RequestSize::Least), 1).remove(0);
        let step = &case.body.unwrap().value[0];
        assert!(
            step["op"] == "add" && step["path"] == "/note" && step["value"].is_string(),
            "{step}"
        );
    }
}

#[test]
fn rules_between_parameters_are_kept() {
    let rules = [
        "OnlyOne(city, lat AND lng);",
        "AllOrNone(lat, lng);",
        "IF city THEN sort=='name' AND offset AND limit;",
        "IF lat THEN NOT sort=='name' AND lat > 990;",
        "offset + limit <= 60;",
        "offset > limit;",
    ];
    let parameter = |name, kind| json!({"name": name, "in": "query", "schema": {"type": kind}});
    let texts = ["city", "sort"].map(|name| parameter(name, "string"));
    let numbers = ["lat", "lng", "offset", "limit"].map(|name| parameter(name, "integer"));
    let parameters = [&texts[..], &numbers].concat();
    let operation = json!({"parameters": parameters, "x-dependencies": rules});
    for size in EVERY_FULLNESS {
        for case in cases(operation.clone(), Vec::new(), Brief::invented(size), 40) {
            let sent =
                Value::from_iter(case.parameters.iter().map(|it| (&*it.name, it.value.clone())));
            for rule in rules {
                assert!(idl::parse(rule).unwrap().holds(&|name| sent.get(name)), "{rule} {sent}");
            }
        }
    }
}

#[test]
fn a_rule_that_cannot_be_kept_is_an_issue_of_the_document() {
    let mut api = api(json!({"x-dependencies": ["IF a b;", "Or(missing, too);"]}));
    survey(&mut api, &Settings::default());
    let said = |words| api.issues.iter().any(|issue| issue.message.contains(words));
    assert!(said("expected THEN at \"b;\"") && said("names missing"), "{:?}", api.issues);
}
