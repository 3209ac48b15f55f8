use serde_json::json;

use super::*;
use crate::document::{self, Method};
use crate::exchange::{Body, Header};

/// `A`, `?` or `F`: allowed, unclear or forbidden. The request is for the first operation.
fn judged(
    paths: Value,
    target: &str,
    headers: &[(&'static str, &str)],
    body: Option<(&str, &str)>,
) -> char {
    let api = document::parse(&json!({"openapi": "3.1.0", "paths": paths}).to_string()).unwrap();
    let header = |(name, value): &(&'static str, &str)| Header {
        name: (*name).into(),
        value: (*value).to_owned(),
    };
    let request = Request {
        method: Method::Post,
        url: format!("http://api.test/base{target}"),
        headers: headers.iter().map(header).collect(),
        body: body.map(|(kind, text)| Body {
            media_type: kind.into(),
            bytes: text.to_owned().into(),
            wire_length: None,
        }),
    };
    match of_request(&api, &api.operations[0], &request) {
        Allowed => 'A',
        Unclear => '?',
        Forbidden(_) => 'F',
    }
}

fn with_parameter(parameter: Value) -> Value {
    json!({"/a": {"post": {"parameters": [parameter]}}})
}

/// The verdicts on these queries, for a required parameter `p`.
fn queries(schema: Value, queries: &[&str]) -> String {
    let paths =
        with_parameter(json!({"name": "p", "in": "query", "required": true, "schema": schema}));
    queries.iter().map(|query| judged(paths.clone(), &format!("/a?{query}"), &[], None)).collect()
}

/// The verdicts on these bodies, sent under the one media type that is declared.
fn bodies(media_type: &str, schema: Value, bodies: &[&str]) -> String {
    let content = json!({document::media_type::essence(media_type): {"schema": schema}});
    let paths = json!({"/a": {"post": {"requestBody": {"required": true, "content": content}}}});
    bodies.iter().map(|body| judged(paths.clone(), "/a", &[], Some((media_type, body)))).collect()
}

fn json_bodies(schema: Value, texts: &[&str]) -> String {
    bodies("application/json", schema, texts)
}

fn counted() -> Value {
    json!({"type": "object", "required": ["n"], "properties": {"n": {"type": "integer", "maximum": 9}, "s": {"type": "string"}}})
}

#[test]
fn null_in_a_query_is_a_valid_string() {
    assert_eq!(queries(json!({"type": "string"}), &["p=null", "p=0", "p=true", "p=", ""]), "AAAAF");
}

#[test]
fn a_number_outside_json_is_text_that_reads_as_one() {
    let sent =
        ["p=5", "p=%2B1", "p=5.0", "p=%205", "p=+5", "p=10", "p=1.5", "p=five", "p=", "p=NaN"];
    assert_eq!(queries(json!({"type": "integer", "maximum": 9}), &sent), "A?A??FFFFF");
    assert_eq!(queries(json!({"type": "boolean"}), &["p=true", "p=1", "p=ON", "p=7.5"]), "A??F");
}

#[test]
fn a_repeated_key_with_one_valid_value_or_a_one_item_array_may_be_a_scalar() {
    assert_eq!(queries(json!({"type": "integer"}), &["p=x&p=1", "p[]=1", "p=x&p=y"]), "?AF");
}

#[test]
fn commas_may_separate_the_items_of_any_array() {
    let schema = json!({"type": "array", "maxItems": 2, "items": {"type": "integer"}});
    assert_eq!(queries(schema, &["p=1", "p=1,2", "p=1&p=2", "", "p=1,x", "p=1&p=2&p=3"]), "AAA?FF");
}

#[test]
fn an_empty_optional_parameter_may_be_no_parameter() {
    let paths = with_parameter(json!({"name": "p", "in": "query", "schema": {"type": "integer"}}));
    assert_eq!(judged(paths, "/a?p=", &[], None), '?');
}

#[test]
fn undeclared_parameters_break_nothing() {
    assert_eq!(queries(json!({"type": "integer"}), &["p=1&other=x", "p=1&pp=x"]), "??");
    assert_eq!(
        judged(json!({"/a": {"post": {}}}), "/a", &[("X-Other", "x"), ("Cookie", "c=x")], None),
        'A'
    );
}

#[test]
fn the_members_of_an_object_parameter_are_judged_one_by_one() {
    assert_eq!(queries(counted(), &["n=1", "n=x", "s=x"]), "?FF");
    let deep = with_parameter(
        json!({"name": "p", "in": "query", "style": "deepObject", "schema": counted()}),
    );
    let verdicts =
        ["/a?p%5Bn%5D=1", "/a?p[n]=10", "/a"].map(|target| judged(deep.clone(), target, &[], None));
    assert_eq!(verdicts, ['A', 'F', 'A']);
}

#[test]
fn a_header_that_signing_put_back_is_there() {
    let paths = with_parameter(
        json!({"name": "X-Key", "in": "header", "required": true, "schema": {"type": "string", "maxLength": 4}}),
    );
    let verdict = |headers| judged(paths.clone(), "/a", headers, None);
    assert_eq!(
        [verdict(&[("x-key", "REDACTED-1")]), verdict(&[("x-key", "abc ")]), verdict(&[])],
        ['?', 'A', 'F']
    );
}

#[test]
fn a_cookie_is_found_among_others() {
    let paths = with_parameter(
        json!({"name": "n", "in": "cookie", "required": true, "schema": {"type": "integer"}}),
    );
    let verdicts = ["a=b; n=1", "a=b; n=x", "a=b"]
        .map(|line| judged(paths.clone(), "/a", &[("Cookie", line)], None));
    assert_eq!(verdicts, ['A', 'F', 'F']);
}

#[test]
fn a_path_value_is_not_judged_where_another_route_may_have_taken_it() {
    let id = json!({"post": {"parameters": [{"name": "id", "in": "path", "schema": {"type": "integer"}}]}});
    let paths = json!({"/a/{id}:go": id, "/a/all:go": {"post": {}}});
    let targets = ["/a/1:go", "/a/x:go", "/a/all:go", "/a/1%2Fx:go", "/a/1;x:go"];
    assert_eq!(
        targets.map(|target| judged(paths.clone(), target, &[], None)),
        ['A', 'F', '?', '?', '?']
    );
}

#[test]
fn json_has_types() {
    let sent = [
        r#"{"n":1}"#,
        r#"{"n":1.0}"#,
        r#"{"n":"1"}"#,
        r#"{"n":1,"s":null}"#,
        "{}",
        "[]",
        r#"{"n":1} x"#,
        "",
    ];
    assert_eq!(json_bodies(counted(), &sent), "AAFFFFFF");
}

#[test]
fn extra_members_are_forbidden_only_where_the_schema_says_so() {
    assert_eq!(json_bodies(counted(), &[r#"{"n":1,"x":1}"#]), "?");
    let closed = json!({"patternProperties": {"^x": {}}, "additionalProperties": false});
    assert_eq!(json_bodies(closed, &[r#"{"x1":1}"#, r#"{"y":1}"#]), "AF");
}

#[test]
fn a_value_that_fits_another_branch_is_valid() {
    let branches = json!([{"type": "integer", "maximum": 5}, {"type": "number", "minimum": 3}]);
    assert_eq!(json_bodies(json!({"anyOf": branches}), &["6", "4", "1.5"]), "AAF");
    assert_eq!(json_bodies(json!({"oneOf": branches}), &["6", "4", "1.5"]), "A?F");
}

#[test]
fn only_formats_that_everyone_agrees_on_bind() {
    let verdict = |format: &str| queries(json!({"type": "string", "format": format}), &["p=%28"]);
    assert_eq!(
        ["password", "binary", "isbn", "duration", "date", "uuid"].map(verdict).concat(),
        "AAA?FF"
    );
    let either = json!({"anyOf": [{"type": "number"}, {"type": "string", "format": "duration"}]});
    assert_eq!(json_bodies(either, &[r#""soon""#, "true"]), "?F");
}

#[test]
fn a_number_too_long_to_hold_is_still_json() {
    let digits = "9".repeat(400);
    assert_eq!(json_bodies(json!({"type": "number"}), &[&digits]), "A");
    assert_eq!(
        json_bodies(json!({"type": "number", "format": "double"}), &[&digits, "1e308"]),
        "FA"
    );
}

#[test]
fn anything_may_be_text_or_bytes_or_xml() {
    for media_type in ["text/plain", "application/octet-stream", "application/xml"] {
        assert_eq!(
            bodies(media_type, json!({"type": "string", "maxLength": 1}), &["null", ""]),
            "??"
        );
    }
    assert_eq!(json_bodies(json!({"type": "string"}), &["plain words"]), "?");
}

#[test]
fn a_merge_patch_may_hold_null_and_leave_things_out() {
    let sent = ["{}", r#"{"n":null}"#, r#"{"n":"x"}"#];
    assert_eq!(bodies("application/merge-patch+json", counted(), &sent), "??F");
}

#[test]
fn the_fields_of_a_form_are_text() {
    let sent = ["n=1&s=null", "s=1", "n=x", "n=10", ""];
    assert_eq!(bodies("application/x-www-form-urlencoded", counted(), &sent), "AFFFF");
    let part = |more: &str, text: &str| {
        format!(
            "--b\r\nContent-Disposition: form-data; name=\"n\"{more}\r\n\r\n{text}\r\n--b--\r\n"
        )
    };
    let sent = [&*part("", "1"), &part("", "x"), &part("; filename=\"f\"", "x"), "--b--\r\n"];
    assert_eq!(bodies("multipart/form-data; boundary=b", counted(), &sent), "AF?F");
}

#[test]
fn a_media_type_is_wrong_only_where_the_document_lists_the_right_ones() {
    let body = Some(("text/plain", "{}"));
    let taking =
        |kind: &str| json!({"/a": {"post": {"requestBody": {"content": {kind: {"schema": {}}}}}}});
    assert_eq!(
        ["application/json", "text/*", "*/*"].map(|kind| judged(taking(kind), "/a", &[], body)),
        ['F', '?', '?']
    );
    let silent = with_parameter(json!({"name": "b", "in": "body", "schema": {}}));
    assert_eq!(judged(silent, "/a", &[], body), '?');
}

#[test]
fn what_servers_refuse_all_the_same_is_not_called_valid() {
    assert_eq!(queries(json!({"type": "string"}), &["p=a%00"]), "?");
    let edge = json!({"type": "number", "format": "float", "exclusiveMaximum": 1});
    assert_eq!(json_bodies(edge, &["0.5", "0.99999999999"]), "A?");
}

#[test]
fn a_flaw_elsewhere_is_not_blamed_on_the_changed_place() {
    let focus = [Segment::Member("s".into())];
    let at = |at: &str, keyword: &str, message: &str| {
        let (at, keyword, message) = (at.into(), keyword.into(), message.into());
        concerns(
            &Violation {
                at,
                schema_path: String::new(),
                keyword,
                message,
                disputed: false,
                rule: None,
            },
            &focus,
        )
    };
    assert!(at("/s", "type", "") && at("/s/0", "type", "") && at("", "anyOf", ""));
    assert!(at("", "required", "\"s\" is a required property"));
    assert!(!at("/n", "type", "") && !at("", "required", "\"n\" is a required property"));
}
