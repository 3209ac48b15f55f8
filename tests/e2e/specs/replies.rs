//! Judging a reply.

use std::io::{BufReader, Write};
use std::time::Duration;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};

use super::{codes, content, in_version, run};
use crate::support::{Reply, Restest, Seen, Server};

/// Whether the reply is blamed for its shape.
fn is_blamed(version: &str, declared: Value, schemas: Value, reply: Reply) -> bool {
    let mut api = in_version(version, json!({"/it": {"get": {"responses": {"200": declared}}}}));
    api["components"] = json!({"schemas": schemas});
    !codes(&run(&api, 2, move |_| reply.clone()).0).is_empty()
}

/// The reply's schema is the one named `It`.
#[track_caller]
fn tells_apart(version: &str, schemas: Value, valid: Value, invalid: Value) {
    let declared = content("application/json", json!({"$ref": "#/components/schemas/It"}));
    let blames =
        |body| is_blamed(version, declared.clone(), schemas.clone(), Reply::json(200, body));
    assert_eq!((blames(valid), blames(invalid)), (false, true));
}

fn named(name: &str) -> Value {
    json!({"$ref": format!("#/components/schemas/{name}")})
}

#[test]
fn write_only_loosens_a_schema_under_every_combinator_and_never_tightens_it() {
    let members =
        json!({"pin": {"type": "string", "writeOnly": true}, "badge": {"type": "integer"}});
    let not = json!({"properties": members, "not": {"required": ["pin"]}});
    tells_apart("3.0.3", json!({"It": not}), json!({"badge": 1}), json!({"badge": "x"}));
    let one =
        json!({"properties": members, "oneOf": [{"required": ["pin"]}, {"required": ["badge"]}]});
    tells_apart("3.0.3", json!({"It": one}), json!({"badge": 1}), json!({"badge": "x"}));
    let all = json!({"allOf": [{"properties": members}, {"required": ["pin", "badge"]}]});
    tells_apart("3.0.3", json!({"It": all}), json!({"badge": 1}), json!({}));
}

#[test]
fn a_discriminator_chooses_the_branch_and_a_closed_base_admits_its_subtypes() {
    let tagged = |member: &str| json!({"type": "object", "properties": {"kind": {"type": "string"}, member: {"type": "integer"}}});
    let it =
        json!({"oneOf": [named("Van"), named("Bus")], "discriminator": {"propertyName": "kind"}});
    let schemas = json!({"It": it, "Van": tagged("load"), "Bus": tagged("seats")});
    tells_apart("3.0.3", schemas, json!({"kind": "Van", "load": 2}), json!({"kind": "Tram"}));

    let closed = |member: &str| json!({"type": "object", "additionalProperties": false, "properties": {member: {"type": "integer"}}});
    let mut it = closed("seats");
    it["allOf"] = json!([named("Base")]);
    let schemas = json!({"It": it, "Base": closed("wheels")});
    tells_apart("3.0.3", schemas, json!({"wheels": 4, "seats": 9}), json!({"seats": "9"}));

    let it = json!({"properties": {"wheels": {}}, "dependentSchemas": {"seats": closed("seats")}});
    tells_apart("3.1.0", json!({"It": it}), json!({"seats": 9}), json!({"seats": 9, "wheels": 4}));
}

#[test]
fn references_resolve_by_id_anchor_and_dynamic_scope() {
    let schemas = json!({
        "It": {"$id": "https://example.test/a/it", "properties": {"n": {"$ref": "count"}, "s": {"$ref": "#sign"}},
            "$defs": {"x": {"$anchor": "sign", "enum": ["+"]}}},
        "Count": {"$id": "https://example.test/a/count", "type": "integer"},
    });
    tells_apart("3.1.0", schemas.clone(), json!({"n": 1, "s": "+"}), json!({"n": "1"}));
    tells_apart("3.1.0", schemas, json!({}), json!({"s": "-"}));

    let schemas = json!({
        "Bag": {"$id": "https://example.test/bag", "items": {"$dynamicRef": "#T"}, "$defs": {"t": {"$dynamicAnchor": "T", "not": {}}}},
        "It": {"$id": "https://example.test/it", "$ref": "bag", "$defs": {"t": {"$dynamicAnchor": "T", "type": "integer"}}},
    });
    tells_apart("3.1.0", schemas, json!([1]), json!(["1"]));
}

#[test]
fn patterns_know_unicode_and_numbers_are_exact() {
    let upper = json!({"It": {"type": "string", "pattern": "^\\p{Upper}\\p{Alpha}+$"}});
    tells_apart("3.0.3", upper, json!("Ærø"), json!("ærø"));
    let cents = json!({"It": {"type": "number", "multipleOf": 0.01}});
    tells_apart("3.0.3", cents, json!(19.99), json!(19.999));
    let large = json!({"It": {"type": "integer", "maximum": 9_007_199_254_740_992_u64}});
    tells_apart("3.0.3", large, json!(9_007_199_254_740_992_u64), json!(9_007_199_254_740_993_u64));
}

#[test]
fn a_body_is_judged_by_its_most_specific_media_type_after_its_codings() {
    let blames = |declared: Value, reply| is_blamed("3.0.3", declared, json!({}), reply);
    let object = || content("application/json", json!({"type": "object"}));
    let versions = json!({"description": "", "content": {
        "application/json; v=1": {"schema": {"type": "string"}},
        "application/json; v=2": {"schema": {"type": "integer"}},
    }});
    assert!(!blames(versions.clone(), Reply::of(200, "application/json;charset=utf-8;v=2", "7")));
    assert!(blames(versions, Reply::of(200, "application/json;v=1", "7")));
    let file = content("*/*", json!({"type": "string", "format": "binary"}));
    assert!(!blames(file, Reply::json(200, json!({}))));
    assert!(blames(object(), Reply::of(200, "application/json", "")));

    let gzip = |bytes: &[u8]| {
        let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
        packed.write_all(bytes).and_then(|()| packed.finish()).unwrap()
    };
    let twice = |body: &str| {
        let reply = Reply::of(200, "application/json", gzip(&gzip(body.as_bytes())));
        reply.header("Content-Encoding", "gzip, identity").header("Content-Encoding", "GZIP")
    };
    assert!(!blames(object(), twice("{}")) && blames(object(), twice("[]")));
    let unknown = Reply::of(200, "application/json", [1, 2, 3]).header("Content-Encoding", "zstd");
    assert!(!blames(object(), unknown));
}

#[test]
fn the_lines_of_a_header_are_one_list() {
    let list = json!({"type": "array", "minItems": 2, "items": {"type": "integer"}});
    let declared =
        json!({"description": "", "headers": {"X-Bins": {"required": true, "schema": list}}});
    let blames = |second| {
        let reply = Reply::empty(200).header("X-Bins", "1").header("X-Bins", second);
        is_blamed("3.0.3", declared.clone(), json!({}), reply)
    };
    assert!(!blames("2") && blames("two"));
}

#[test]
fn a_stream_of_any_sequential_type_that_never_ends_is_an_answer() {
    for (media_type, line) in [
        ("application/x-ndjson", "{}\n"),
        ("application/json-seq", "\x1e{}\n"),
        ("text/event-stream", "data: {}\n\n"),
    ] {
        let server = Server::raw(move |mut stream| {
            Seen::read(&mut BufReader::new(&stream));
            let mut next = format!("HTTP/1.1 200 OK\r\nContent-Type: {media_type}\r\n\r\n");
            while stream.write_all(next.as_bytes()).is_ok() {
                next = line.to_owned();
                std::thread::sleep(Duration::from_millis(20));
            }
        });
        let declared = content(media_type, json!({"type": "object"}));
        let api = in_version("3.1.0", json!({"/feed": {"get": {"responses": {"200": declared}}}}));
        let run = Restest::run(&api, &server).requests(1).finish().exits(0);
        assert_eq!(run.report()["operations"][0]["reached"], true, "{media_type}");
    }
}

#[test]
fn a_nested_member_may_be_write_only_in_one_branch_and_required_in_another() {
    let marks = json!({"properties": {"user": {"properties": {"pin": {"writeOnly": true}}}}});
    let requires = json!({"properties": {"user": {"required": ["pin", "name"]}}});
    let schemas = json!({"It": {"allOf": [marks, requires]}});
    tells_apart("3.0.3", schemas, json!({"user": {"name": "a"}}), json!({"user": {}}));
}

#[test]
fn numbers_that_differ_only_past_a_doubles_digits_are_not_called_equal() {
    let declared = content("application/json", json!({"uniqueItems": true}));
    let blames = |text: &str| {
        is_blamed("3.1.0", declared.clone(), json!({}), Reply::of(200, "application/json", text))
    };
    assert_eq!(
        [blames("[18446744073709551617,18446744073709551618]"), blames("[7,7]")],
        [false, true]
    );
}
