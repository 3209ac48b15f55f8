//! How a test case travels: styles, paths, curl commands, and `restest sample`.

use std::process::Command;
use std::sync::Arc;

use restest::document::{self as documents, Method, OpId};
use restest::exchange::{Body, CaseBody, Header, Origin, Place, Request, TestCase};
use restest::settings::Settings;
use restest::wire::{Unsendable, Writer, curl};
use serde_json::{Value, json};

use crate::support::{Reply, Restest, Server, document};

/// The request of a document's only operation, with this value in its first parameter or its body.
fn written(document: &Value, value: &Value) -> Result<Request, Unsendable> {
    let api = Arc::new(documents::parse(&document.to_string()).unwrap());
    let operation = &api.operations[0];
    let mut case = TestCase::new(operation);
    if let Some(parameter) = operation.parameters.first() {
        let place = Place::parameter(parameter.location, &parameter.name);
        case.set(&place, value.clone(), Origin::RANDOM);
    }
    case.body = operation.body.as_ref().map(|body| CaseBody {
        media_type: body.content[0].media_type.clone(),
        value: value.clone(),
        origin: Origin::RANDOM,
        sent_as: None,
        sent_as_bytes: None,
    });
    Writer::new(api.clone(), OpId(0), "", &Settings::default()).write(&case)
}

fn taking(path: &str, parameter: Value) -> Value {
    document(json!({path: {"get": {"parameters": [parameter], "responses": {}}}}))
}

fn body_text(media_type: &str, media: Value, value: Value) -> String {
    let body = json!({"content": {media_type: media}});
    let request = written(&document(json!({"/": {"post": {"requestBody": body}}})), &value);
    request.unwrap().body.unwrap().text().unwrap().to_owned()
}

#[test]
fn styles_follow_the_table_of_the_specification() {
    let values = [json!("blue"), json!(["blue", "black"]), json!({"R": 100, "G": 200})];
    #[rustfmt::skip]
    let table = [
        ("path", "matrix", false, [";color=blue", ";color=blue,black", ";color=R,100,G,200"]),
        ("path", "matrix", true, [";color=blue", ";color=blue;color=black", ";R=100;G=200"]),
        ("path", "label", false, [".blue", ".blue,black", ".R,100,G,200"]),
        ("path", "label", true, [".blue", ".blue.black", ".R=100.G=200"]),
        ("path", "simple", false, ["blue", "blue,black", "R,100,G,200"]),
        ("path", "simple", true, ["blue", "blue,black", "R=100,G=200"]),
        ("header", "simple", false, ["blue", "blue,black", "R,100,G,200"]),
        ("header", "simple", true, ["blue", "blue,black", "R=100,G=200"]),
        ("query", "form", false, ["?color=blue", "?color=blue,black", "?color=R,100,G,200"]),
        ("query", "form", true, ["?color=blue", "?color=blue&color=black", "?R=100&G=200"]),
        ("query", "spaceDelimited", false, ["?color=blue", "?color=blue%20black", "?color=R%20100%20G%20200"]),
        ("query", "pipeDelimited", false, ["?color=blue", "?color=blue%7Cblack", "?color=R%7C100%7CG%7C200"]),
        ("query", "deepObject", true, ["?color=blue", "?color%5B%5D=blue&color%5B%5D=black", "?color%5BR%5D=100&color%5BG%5D=200"]),
        ("cookie", "form", false, ["color=blue", "color=blue,black", "color=R,100,G,200"]),
        ("cookie", "form", true, ["color=blue", "color=blue; color=black", "R=100; G=200"]),
    ];
    for (location, style, explode, expected) in table {
        let parameter = json!({"name": "color", "in": location, "style": style, "explode": explode, "schema": {}});
        let document = taking(if location == "path" { "/{color}" } else { "/" }, parameter);
        for (value, expected) in values.iter().zip(expected) {
            let request = written(&document, value).unwrap();
            let header = |name| Header::find(&request.headers, name);
            let text = header("color").or(header("cookie")).unwrap_or(&request.url[1..]);
            assert_eq!(text, expected, "{location} {style} {explode}");
        }
    }
}

#[test]
fn collection_formats_join_items_their_own_way() {
    let formats = [
        ("csv", "a,b"),
        ("ssv", "a%20b"),
        ("tsv", "a%09b"),
        ("pipes", "a%7Cb"),
        ("multi", "a&c=b"),
    ];
    for (format, expected) in formats {
        let parameter =
            json!({"name": "c", "in": "query", "type": "array", "collectionFormat": format});
        let document =
            json!({"swagger": "2.0", "paths": {"/": {"get": {"parameters": [parameter]}}}});
        assert_eq!(written(&document, &json!(["a", "b"])).unwrap().url, format!("/?c={expected}"));
    }
}

#[test]
fn a_query_value_cannot_end_itself() {
    let url = |more: Value, value: Value| {
        let mut parameter = json!({"name": "q", "in": "query"});
        parameter.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        written(&taking("/find?beta=1#again", parameter), &value).unwrap().url
    };
    assert_eq!(url(json!({"schema": {}}), json!("a/b&c#é")), "/find?beta=1&q=a%2Fb%26c%23%C3%A9");
    let reserved = json!({"schema": {}, "allowReserved": true});
    assert_eq!(url(reserved, json!("a/b&c#")), "/find?beta=1&q=a/b%26c%23");
    let content = json!({"content": {"application/json": {"schema": {}}}});
    assert_eq!(url(content, json!({"a": 1})), "/find?beta=1&q=%7B%22a%22%3A1%7D");
}

#[test]
fn a_path_value_stays_in_its_segment() {
    let document = taking("/a b/{id}/c", json!({"name": "id", "in": "path", "schema": {}}));
    assert_eq!(written(&document, &json!("x/y?z#%")).unwrap().url, "/a%20b/x%2Fy%3Fz%23%25/c");
    for value in
        json!(["", ".", "..", "/", "x/../..", "..\\x", null, [], [".."]]).as_array().unwrap()
    {
        assert!(written(&document, value).is_err(), "{value}");
    }
}

#[test]
fn a_header_with_a_line_break_is_not_sent() {
    let document = taking("/", json!({"name": "X-Note", "in": "header", "schema": {}}));
    assert!(written(&document, &json!("a\r\nX-Other: b")).is_err());
}

#[test]
fn a_form_follows_its_encoding() {
    let encoding =
        json!({"deep": {"style": "deepObject", "explode": true}, "csv": {"explode": false}});
    let value = json!({"deep": {"a": [{"b": 1}]}, "csv": [1, 2], "none": [], "each": [1, 2], "json": {"a": 1}});
    assert_eq!(
        body_text("application/x-www-form-urlencoded", json!({"encoding": encoding}), value),
        "deep%5Ba%5D%5B0%5D%5Bb%5D=1&csv=1,2&each=1&each=2&json=%7B%22a%22%3A1%7D"
    );
}

#[test]
fn xml_follows_the_xml_objects() {
    let schema = json!({"xml": {"name": "book", "prefix": "b", "namespace": "urn:b"}, "properties": {
        "id": {"xml": {"attribute": true}},
        "tags": {"type": "array", "xml": {"wrapped": true}, "items": {"xml": {"name": "tag"}}},
        "notes": {"type": "array", "items": {}},
    }});
    let value =
        json!({"tags": ["<&>"], "id": "\"1", "notes": [1, 2], "odd name": true, "gone": null});
    assert_eq!(
        body_text("application/xml", json!({"schema": schema}), value),
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?><b:book xmlns:b=\"urn:b\" id=\"&quot;1\">\
         <tags><tag>&lt;&amp;&gt;</tag></tags><notes>1</notes><notes>2</notes>\
         <odd_name>true</odd_name></b:book>"
    );
}

#[test]
fn a_curl_command_sends_the_very_same_request() {
    let server = Server::start(|_| Reply::empty(204));
    let folder = tempfile::tempdir().unwrap();
    let long = "x".repeat(200_000);
    let bodies: [&[u8]; 7] = [
        br#"{"a": "it's $HOME `true` \n"}"#,
        b"@no-such-file",
        b"--%s\\n\r\n\x001\x1b[2J\n",
        "é\u{202e}".as_bytes(),
        b"\x89PNG\xff\0",
        b"",
        long.as_bytes(),
    ];
    let headers = [("X-Quote", "'\"$(true)"), ("X-Empty", ""), ("X-Hidden", "a\tb\u{202e}")];
    for (bytes, method) in bodies.into_iter().zip([Method::Post, Method::Get].into_iter().cycle()) {
        let target = "/a'b/[1-2]?q=$x&r=%20";
        let command = curl(&Request {
            method,
            url: format!("{}{target}", server.url),
            headers: headers
                .map(|(name, value)| Header { name: name.into(), value: value.into() })
                .into(),
            body: Some(Body {
                media_type: "a/b".into(),
                bytes: bytes.to_vec().into(),
                wire_length: None,
            }),
        });
        assert_eq!(restest::text::printable(&command), command);
        let script = folder.path().join("send");
        std::fs::write(&script, &command).unwrap();
        let run = Command::new("sh").arg(script).env("no_proxy", "*").output().unwrap();
        assert!(run.status.success(), "{run:?}");
        let seen = server.seen().pop().unwrap();
        assert_eq!((&*seen.method, &*seen.target), (method.as_str(), target));
        assert!(seen.body == bytes, "{command:.200}");
        for (name, value) in headers.into_iter().chain([("Content-Type", "a/b")]) {
            assert_eq!(seen.header(&name.to_lowercase()), Some(value));
        }
    }
}

fn sample(arguments: &[&str]) -> Restest {
    let text = |least: u64| json!({"name": "q", "in": "query", "required": true, "schema": {"type": "string", "minLength": least}});
    let document = document(json!({
        "/small": {"get": {"operationId": "small", "parameters": [text(1)]}},
        "/huge": {"get": {"operationId": "huge", "parameters": [text(1 << 40)]}},
        "/other": {"get": {"operationId": "other", "parameters": [text(2)]}},
    }));
    Restest::command(&["sample", "api.json"]).args(arguments).file("api.json", document.to_string())
}

#[test]
fn sample_prints_each_testable_operation_and_sends_nothing() {
    let server = Server::start(|_| Reply::empty(204));
    let all = sample(&["--count", "2", "--seed", "7", "--url", &server.url]).finish().exits(0);
    let lines: Vec<Value> = all.stdout.lines().map(|line| line.parse().unwrap()).collect();
    let names: Vec<_> = lines.iter().map(|line| &line["testCase"]["operation"]).collect();
    assert_eq!(names, ["small", "small", "other", "other"]);
    let value = lines[0]["testCase"]["parameters"][0]["value"].as_str().unwrap();
    assert_eq!(lines[0]["request"]["url"], format!("{}/small?q={value}", server.url));
    assert!(all.stderr.contains("huge cannot be tested: q demands more characters"), "{all:?}");
    assert!(server.seen().is_empty());

    let one = sample(&["--operation", "GET /other", "--seed", "7", "--url", &server.url]).finish();
    assert_eq!(one.stdout.parse::<Value>().unwrap()["request"], lines[2]["request"]);
}

#[test]
fn sample_names_the_operation_that_was_meant() {
    let refused = sample(&["--operation", "smal"]).finish().exits(2);
    assert!(refused.stderr.contains("did you mean \"small\"?"));
    sample(&["--operation", "huge"]).finish().exits(3);
}

#[test]
fn a_given_value_makes_an_impossible_operation_testable() {
    let dictionary = json!({"version": 1, "name": "mine", "keyedBy": "operationAndParameter", "values": {"huge": {"q": ["short"]}}});
    let command = sample(&["--operation", "huge", "--count", "20", "--dictionary", "mine.json"]);
    let finished = command.file("mine.json", dictionary.to_string()).finish().exits(0);
    assert_eq!(finished.stdout.matches("/huge?q=short").count(), 20);
}
