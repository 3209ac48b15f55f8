use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use super::*;
use crate::document::{self, Api};
use crate::exchange::*;
use crate::schema::Type;

fn api() -> Api {
    let text = json!({"type": "string"});
    let schema = json!({"type": "object", "properties": {
        "title": text, "ownerId": text, "address": {"type": "object", "properties": {"zip_code": text}},
    }});
    let document = json!({
        "openapi": "3.0.3", "info": {"title": "T", "version": "1"},
        "paths": {"/a": {"post": {
            "parameters": [{"name": "limit", "in": "query", "schema": text}],
            "requestBody": {"content": {"application/json": {"schema": schema}}},
            "responses": {},
        }}},
    });
    document::parse(&document.to_string()).unwrap()
}

/// One and the same request, answered so.
fn exchange(status: u16, body: &str) -> Exchange {
    let api = api();
    let operation = &api.operations[0];
    let mut case = TestCase::new(operation);
    case.body = Some(CaseBody {
        media_type: "application/json".into(),
        value: json!({"title": "walnut", "address": {}}),
        origin: Origin::RANDOM,
        sent_as: None,
        sent_as_bytes: None,
    });
    let body = Body { media_type: "".into(), bytes: body.to_owned().into(), wire_length: None };
    let response = Response { status: Some(status), body: Some(body), ..Response::default() };
    let interaction = Interaction {
        id: Id(1),
        sent_at: jiff::Timestamp::UNIX_EPOCH,
        elapsed: Duration::ZERO,
        test_case: Arc::new(case),
        request: Request {
            method: operation.method,
            url: String::new(),
            headers: vec![],
            body: None,
        },
        outcome: Outcome::Answered(response),
        resent: false,
    };
    Exchange::new(interaction, Default::default())
}

#[test]
fn the_message_is_found_in_any_frameworks_reply() {
    for (body, message, signature) in [
        (
            r#"{"timestamp": "x", "status": 500, "error": "Broken", "message": "id 7 is null"}"#,
            "Broken: id 7 is null",
            "Broken: id … is null",
        ),
        (
            r#"{"detail": [{"loc": ["body", "age"], "msg": "too old"}, {"msg": "other"}]}"#,
            "body: age: too old",
            "body: age: too old",
        ),
        (r#"{"age": ["Must be positive."]}"#, "age: Must be positive.", "age: Must be positive."),
        (
            "<html><style>p {}</style><h1>Oops</h1><pre>Error: x<br>    at f (/a.js:1:2)",
            "Oops Error: x",
            "Oops Error: x",
        ),
        ("bad \u{1b}[2J thing", "bad ?[2J thing", "bad ?[… thing"),
        ("no walnut here", "no walnut here", "no … here"),
    ] {
        let exchange = exchange(500, body);
        let reply = ErrorReply::of(&exchange);
        assert_eq!((&*reply.message(), reply.signature()), (message, signature));
    }
}

#[test]
fn a_reply_is_parsed_only_when_asked_and_only_once() {
    let exchange = exchange(400, "title is too long");
    let reply = || ErrorReply::of(&exchange);
    reply().fingerprint();
    assert!(exchange.reading.message.get().is_none());
    assert!(std::ptr::eq(reply().signature(), reply().signature()));
    assert!(exchange.reading.field_errors.get().is_none());
    assert!(std::ptr::eq(reply().field_errors(), reply().field_errors()));
}

#[test]
fn field_errors_are_found_in_any_frameworks_reply() {
    for (body, expected) in [
        (r#"{"detail": [{"loc": ["body", "age"], "msg": "too old"}]}"#, &["body.age: too old"][..]),
        (r#"{"errors": [{"pointer": "/pets/0/age", "title": "too old"}]}"#, &["pets.age: too old"]),
        (r#"{"message": "Not valid", "age": ["too old"]}"#, &["age: too old", ": Not valid"]),
        (r#"{"status": 400, "path": "/pets", "error": "too old"}"#, &[": too old"]),
        (r#"{"exception_detail": "too old"}"#, &[": too old"]),
        ("too old; too tall", &[": too old", ": too tall"]),
        ("<html><title>Bad Request</title>", &[]),
    ] {
        let exchange = exchange(400, body);
        let errors = ErrorReply::of(&exchange).field_errors().iter();
        let found = errors.map(|error| format!("{}: {}", error.field.join("."), error.text));
        assert_eq!(Vec::from_iter(found), expected, "{body}");
    }
}

#[test]
fn an_error_is_laid_at_the_places_that_it_names() {
    let api = api();
    let inputs = inputs(&api, &api.operations[0]);
    for (body, expected) in [
        (r#"{"field": "address.zipCode", "msg": "wrong"}"#, &["body.address.zip_code"][..]),
        (r#"{"loc": ["body", "undeclared"], "msg": "is missing"}"#, &["body.undeclared"]),
        (r#"{"loc": ["query", "undeclared"], "msg": "is missing"}"#, &["undeclared"]),
        ("the title needs a 'limit'", &["limit"]),
        ("over the limit: walnut", &["body.title", "limit"]),
        ("no such owner", &["body.ownerId"]),
        ("title cannot be '', \"\" or []", &["body.title"]),
        ("something went wrong", &[]),
    ] {
        let exchange = exchange(400, body);
        let error = &ErrorReply::of(&exchange).field_errors()[0];
        let places = blamed_places(error, &inputs, exchange.case());
        assert_eq!(Vec::from_iter(places.iter().map(Place::to_string)), expected, "{body}");
    }
}

#[test]
fn constraints_are_read_from_a_sentence() {
    use Constraint::*;
    let word = || Some(json!("word"));
    let rows: [(&str, Option<Value>, Vec<Constraint>); 15] = [
        ("must be one of: red, green", word(), vec![OneOf(vec![json!("red"), json!("green")])]),
        ("invalid region, must be one of: a, b", word(), vec![OneOf(vec![json!("a"), json!("b")])]),
        ("must match ^[a-z]+$", word(), vec![Pattern("^[a-z]+$".into())]),
        ("must be between 3 and 9", word(), vec![Within(Some(3.0), Some(9.0))]),
        ("must be greater than 5", word(), vec![Within(Some(6.0), None)]),
        ("must not be longer than 5", word(), vec![Within(None, Some(5.0))]),
        ("wants a dimension of 3", word(), vec![Within(Some(3.0), Some(3.0))]),
        ("must be an integer", word(), vec![OfType(Type::Integer)]),
        ("is required", None, vec![Required]),
        ("is required", word(), vec![]),
        ("has been taken", word(), vec![Unique]),
        ("does not exist", word(), vec![Reference]),
        ("is not allowed", word(), vec![Forbidden]),
        ("lacks a trailing dot", word(), vec![Format("absolute-domain")]),
        (
            "must lie in the future",
            Some(json!("2020-01-01")),
            vec![Dated { is_later: true }, Dated { is_later: false }],
        ),
    ];
    for (text, sent, expected) in rows {
        assert_eq!(constraints(text, sent.as_ref()), expected, "{text}");
    }
}

#[test]
fn the_name_of_a_missing_field_is_read() {
    for (text, name) in [
        ("missing field `colour`", Some("colour")),
        ("'colour' is a required property", Some("colour")),
        ("colour is required", Some("colour")),
        ("colour is too long", None),
    ] {
        assert_eq!(missing_name(text), name, "{text}");
    }
}

#[test]
fn the_kind_of_an_error_is_told_by_its_words() {
    use ErrorKind::*;
    for (text, expected) in [
        ("UNIQUE constraint failed", &[Taken, Duplicate, Circumstance][..]),
        ("version conflict", &[Taken]),
        ("owner Not Found", &[NotFound, Circumstance]),
        ("no such table", &[NotFound]),
        ("database is locked", &[Overload]),
        ("Could not resolve host: a.test", &[Unreachable]),
        ("wrong password", &[Circumstance]),
        ("the block is too long", &[]),
    ] {
        let kinds = [Taken, Duplicate, NotFound, Overload, Unreachable, Circumstance].into_iter();
        assert_eq!(Vec::from_iter(kinds.filter(|kind| kind.is_said_in(text))), expected, "{text}");
    }
}

#[test]
fn a_status_tells_the_kind_as_well_as_words_do() {
    for (status, body, expected) in [
        (409, "", [true, false]),
        (404, "", [false, true]),
        (400, r#"{"title": ["is in use"]}"#, [true, false]),
        (400, "too long", [false, false]),
    ] {
        let exchange = exchange(status, body);
        let kinds = [ErrorKind::Taken, ErrorKind::NotFound];
        assert_eq!(
            kinds.map(|kind| ErrorReply::of(&exchange).is(kind)),
            expected,
            "{status} {body}"
        );
    }
}

#[test]
fn a_name_is_mentioned_in_any_style_but_not_by_the_errors_own_members() {
    for (body, name, expected) in [
        ("bad owner_id", "ownerId", true),
        (r#"{"title": ["too long"]}"#, "title", true),
        (r#"{"title": "Bad Request"}"#, "title", false),
        ("bad subtitle", "title", false),
        ("bad - try again", "", false),
    ] {
        assert_eq!(Mentions::of(body).has(name), expected, "{body}");
    }
}

#[test]
fn a_root_is_what_is_left_of_a_message_without_its_echoes_and_apologies() {
    let api = api();
    let inputs = inputs(&api, &api.operations[0]);
    let root = |message: &str| {
        Root::of(&exchange(500, &json!({"error": message}).to_string()), &inputs, |word| {
            word == "qhzlrtwa"
        })
    };
    for silent in ["Internal Server Error", "Oops, something went wrong. Please try again later."] {
        assert_eq!(root(silent), Root::Hidden, "{silent}");
    }
    let overflow = root("cannot bind int: value 3000000000 is out of range");
    assert!(matches!(overflow, Root::Shared(_)));
    assert_eq!(root("cannot bind float: value 7 is out of range"), overflow);
    assert_eq!(root("slot is held by qhzlrtwa"), root("slot is held by xq\u{fffd}"));
    assert_ne!(root("cannot parse the date"), overflow);
    assert!(matches!(root("'NoneType' object has no attribute 'get'"), Root::OfOperation(_)));
    assert_eq!(root("duplicate key \"qhzlrtwa\""), Root::OfOperation("duplicate".into()));
}

#[test]
fn an_empty_body_takes_nothing_out_of_a_message() {
    let mut case = exchange(500, "").case().clone();
    case.body.iter_mut().for_each(|body| body.sent_as = Some(String::new()));
    assert_eq!(signature::scrub("Internal Server Error", &case), "Internal Server Error");
}
