//! Reading a document, and writing its requests.

use serde_json::{Value, json};

use super::{codes, content, in_version, run};
use crate::support::{Reply, Restest, Seen, Server, document, operation};

fn first_request(version: &str, path: &str, item: Value) -> Seen {
    run(&in_version(version, json!({path: item})), 1, |_| Reply::empty(204)).1.remove(0)
}

fn get(parameter: Value) -> Value {
    json!({"get": {"parameters": [parameter], "responses": operation()["responses"]}})
}

fn post(media_type: &str, media: Value) -> Value {
    let body = json!({"required": true, "content": {media_type: media}});
    json!({"post": {"requestBody": body, "responses": operation()["responses"]}})
}

fn only(name: &str, schema: Value) -> Value {
    json!({"type": "object", "required": [name], "properties": {name: schema}})
}

#[test]
fn parameters_are_written_as_their_styles_and_contents_say() {
    let sort = json!({"type": "array", "minItems": 2, "maxItems": 2, "items": {"enum": ["a"]}});
    let large = 9_007_199_254_740_993_u64;
    for (mut parameter, expected) in [
        (json!({"schema": only("sort", sort)}), "/it?sort=a&sort=a"),
        (json!({"content": {"application/json": {"schema": {"enum": ["a"]}}}}), "/it?p=%22a%22"),
        (
            json!({"content": {"application/x-www-form-urlencoded": {"schema": {"enum": [{"a": 1}]}}}}),
            "/it?p=a%3D1",
        ),
        (json!({"schema": {"type": "integer", "enum": [1e20]}}), "/it?p=100000000000000000000"),
        (
            json!({"schema": {"type": "integer", "minimum": large, "maximum": large}}),
            "/it?p=9007199254740993",
        ),
    ] {
        (parameter["name"], parameter["in"], parameter["required"]) =
            ("p".into(), "query".into(), true.into());
        assert_eq!(first_request("3.0.3", "/it", get(parameter)).target, expected);
    }
}

#[test]
fn an_empty_value_that_is_allowed_is_not_invalid() {
    let flag =
        json!({"name": "p", "in": "query", "allowEmptyValue": true, "schema": {"type": "integer"}});
    let (run, _) = run(&document(json!({"/it": get(flag)})), 150, |request| {
        let is_valid =
            request.query("p").is_none_or(|it| it.is_empty() || it.parse::<i128>().is_ok());
        Reply::empty(if is_valid { 200 } else { 400 })
    });
    assert_eq!(codes(&run), [0; 0]);
}

#[test]
fn accept_has_the_types_of_errors_too_and_nothing_leaves_unreported() {
    let replies = json!({"200": content("image/png", json!({})), "404": content("application/problem+json", json!({}))});
    let request = first_request("3.0.3", "/it", json!({"get": {"responses": replies}}));
    assert_eq!(request.header("accept"), Some("image/png;q=0.5, application/problem+json;q=0.2"));
    assert_eq!(request.header("date"), None);
}

#[test]
fn the_parts_of_a_form_keep_their_names_and_encodings() {
    let schema = only("größe", only("cm", json!({"enum": [7]})));
    for (encoding, expected) in [
        (json!({}), "name=\"größe\"\r\nContent-Type: application/json\r\n\r\n{\"cm\":7}"),
        (json!({"style": "deepObject", "explode": true}), "name=\"größe[cm]\"\r\n\r\n7"),
        (json!({"style": "form", "contentType": "text/xml"}), "name=\"cm\"\r\n\r\n7"),
    ] {
        let form =
            post("multipart/form-data", json!({"schema": schema, "encoding": {"größe": encoding}}));
        let body = String::from_utf8(first_request("3.1.0", "/notes", form).body).unwrap();
        assert!(body.contains(expected), "{body}");
    }
}

#[test]
fn each_line_of_a_sequential_body_fits_its_item_schema() {
    let lines = post("application/jsonl", json!({"itemSchema": only("n", json!({"enum": [7]}))}));
    assert_eq!(first_request("3.2.0", "/notes", lines).body, b"{\"n\":7}\n");
}

#[test]
fn the_servers_of_a_path_or_an_operation_replace_the_documents() {
    let mut own = operation();
    own["servers"] = json!([{"url": "/{stage}", "variables": {"stage": {"default": "beta"}}}]);
    let mut api = document(json!({
        "/a": {"get": operation()}, "/b": {"servers": [{"url": "/files"}], "get": operation()}, "/c": {"get": own},
    }));
    api["servers"] = json!([{"url": "/v1"}]);
    let mut asked: Vec<_> =
        run(&api, 3, |_| Reply::empty(204)).1.into_iter().map(|it| it.target).collect();
    asked.sort();
    assert_eq!(asked, ["/beta/c", "/files/b", "/v1/a"]);
}

#[test]
fn a_post_that_gets_no_reply_is_sent_as_often_as_is_counted() {
    let mut count = 0;
    let api = document(
        json!({"/notes": post("application/json", json!({"schema": {"type": "object"}}))}),
    );
    let (run, seen) = run(&api, 30, move |_| {
        count += 1;
        if count % 5 == 0 { Reply::hang_up() } else { Reply::empty(201) }
    });
    let posts = seen.iter().filter(|it| it.method == "POST").count();
    assert_eq!(run.report()["totals"]["requests"], posts);
}

#[test]
fn yaml_keys_stay_as_written_and_a_repeated_path_keeps_both_operations() {
    let yaml = "openapi: 3.0.3\ninfo: {title: t, version: '1'}\npaths:
  /notes: {get: {responses: {200: {description: ''}}}}
  /notes:
    post:
      responses: {200: {description: ''}}
      requestBody:
        content: {application/json: {schema: {required: ['1.10'], properties: {1.10: {enum: [no]}}}}}";
    let server = Server::start(|_| Reply::empty(200));
    Restest::command(&["run", "a.yaml", "--url", &server.url])
        .file("a.yaml", yaml)
        .requests(6)
        .finish();
    assert!(server.seen().iter().any(|request| request.method == "GET"));
    assert!(server.seen().iter().any(|request| request.json() == json!({"1.10": "no"})));
}

#[test]
fn references_resolve_against_the_address_that_a_document_came_from() {
    let server = Server::start(|request| match request.path() {
        "/spec" => Reply::empty(302).header("Location", "/docs/7/api.json"),
        "/docs/7/api.json" => Reply::json(200, document(json!({"/it": {"$ref": "it.json"}}))),
        "/docs/7/it.json" => Reply::json(200, json!({"get": operation()})),
        path => Reply::empty(if path == "/it" { 200 } else { 404 }),
    });
    let run = Restest::command(&["run", &format!("{}/spec", server.url), "--url", &server.url]);
    let run = run.args(&["--report", "sarif"]).requests(2).finish().exits(0);
    assert_eq!(run.report()["operations"][0]["reached"], true);
}

#[test]
fn a_link_may_take_from_the_request_join_texts_and_fill_a_body() {
    let text = json!({"type": "string"});
    let mut make = post("application/json", json!({"schema": only("name", text.clone())}));
    make["post"]["responses"] = json!({"201": {"description": "", "links": {
        "a": {"operationId": "look", "parameters": {"query.p": "{$request.body#/name}:{$response.header.X-Seal}"}},
        "b": {"operationRef": "#/paths/~1prints/post", "requestBody": {"of": "$response.body#/deep/0"}},
    }}});
    let mut look = get(json!({"name": "p", "in": "query", "required": true, "schema": text}));
    look["get"]["operationId"] = "look".into();
    let print = post("application/json", json!({"schema": only("of", text)}));
    let mut sealed = Vec::new();
    let api = document(json!({"/notes": make, "/look": look, "/prints": print}));
    let (run, _) = run(&api, 60, move |request| match request.path() {
        "/notes" => {
            sealed.push(format!("{}:s7", request.json()["name"].as_str().unwrap_or_default()));
            Reply::json(201, json!({"deep": ["q-81"]})).header("X-Seal", "s7")
        }
        "/look" if request.query("p").is_some_and(|it| sealed.contains(&it)) => Reply::empty(200),
        _ => Reply::empty(if request.json()["of"] == "q-81" { 201 } else { 400 }),
    });
    assert_eq!(run.report()["reach"]["percent"], 100.0, "{}", run.stdout);
}

#[test]
fn a_part_has_the_headers_that_its_encoding_requires() {
    let headers = json!({
        "X-Kind": {"required": true, "schema": {"enum": ["scan"]}}, "X-Spare": {"schema": {}}});
    let media = json!({"schema": only("page", json!({"enum": ["a"]})), "encoding": {"page": {"headers": headers}}});
    let body = first_request("3.0.3", "/it", post("multipart/form-data", media)).body;
    let body = String::from_utf8(body).unwrap();
    assert!(body.contains("name=\"page\"\r\nX-Kind: scan\r\n\r\na\r\n"), "{body}");
}

#[test]
fn a_text_is_written_in_the_charset_that_its_type_names() {
    let item = post("text/plain; charset=ISO-8859-1", json!({"schema": {"enum": ["café"]}}));
    assert_eq!(first_request("3.0.3", "/search", item).body, b"caf\xe9");
}

#[test]
fn a_part_with_an_empty_schema_is_a_file_and_its_type_keeps_its_parameters() {
    let item =
        post("multipart/related; type=\"text/plain\"", json!({"schema": only("scan", json!({}))}));
    let request = first_request("3.1.0", "/it", item);
    assert!(request.header("content-type").unwrap().contains("type=\"text/plain\"; boundary="));
    assert!(String::from_utf8_lossy(&request.body).contains("name=\"scan\"; filename="));
}

#[test]
fn a_post_that_is_answered_408_is_not_sent_again() {
    let api = document(json!({"/search": post("application/json", json!({"schema": {}}))}));
    let (run, seen) =
        run(&api, 10, |request| Reply::empty(if request.body.len() % 2 == 0 { 408 } else { 204 }));
    assert_eq!(run.report()["totals"]["requests"], seen.len());
}

#[test]
fn a_relative_server_is_found_from_the_document_and_an_operation_may_choose_among_the_roots() {
    let mut api = document(json!({"/a": {"get": operation()}, "/b": {"get": operation()}}));
    api["servers"] = json!([{"url": "../v1"}, {"url": "../v2"}]);
    api["paths"]["/b"]["servers"] = json!([{"url": "../v2"}]);
    let server = Server::start(move |_| Reply::json(200, api.clone()));
    let address = format!("{}/shop/docs/api.json", server.url);
    Restest::command(&["run", &address, "--url", &server.url]).requests(2).finish();
    let mut paths: Vec<_> = server.seen()[1..].iter().map(|it| it.path().to_owned()).collect();
    paths.sort();
    assert_eq!(paths, ["/shop/v1/a", "/shop/v2/b"]);
}

#[test]
fn a_link_may_fill_a_header_in_any_case_an_array_or_a_constant_body() {
    let text = json!({"type": "string"});
    let mut paths = json!({
        "/it": {"get": operation()},
        "/a": get(json!({"name": "X-Ward", "in": "header", "required": true, "schema": text})),
        "/b": post("application/json", json!({"schema": only("zs", json!({"type": "array", "minItems": 1, "items": text}))})),
        "/c": post("application/json", json!({"schema": only("z", text.clone())})),
    });
    paths["/it"]["get"]["responses"]["200"] = json!({"description": "", "links": {
        "a": {"operationRef": "#/paths/~1a/get", "parameters": {"header.x-ward": "$response.body#/k"}},
        "b": {"operationRef": "#/paths/~1b/post", "requestBody": {"zs": ["$response.body#/k"]}},
        "c": {"operationRef": "#/paths/~1c/post", "requestBody": {"z": "open-sesame"}},
    }});
    let (_, seen) = run(&document(paths), 200, |_| Reply::json(200, json!({"k": "zq81"})));
    assert!(seen.iter().any(|it| it.header("x-ward") == Some("zq81")));
    assert!(seen.iter().any(|it| it.json()["zs"][0] == "zq81"));
    assert!(seen.iter().any(|it| it.json()["z"] == "open-sesame"));
}

#[test]
fn a_string_may_hold_json_and_a_multipart_body_may_be_a_list() {
    let inner = only("size", json!({"const": 7}));
    let text =
        json!({"type": "string", "contentMediaType": "application/json", "contentSchema": inner});
    let item = post("application/json", json!({"schema": only("filter", text)}));
    assert_eq!(first_request("3.1.0", "/search", item).json()["filter"], "{\"size\":7}");
    let item = post("multipart/mixed", json!({"schema": {"const": [{"a": 1}, "b"]}}));
    let body = String::from_utf8(first_request("3.1.0", "/search", item).body).unwrap();
    assert_eq!(body.matches("Content-Disposition").count(), 2, "{body}");
}
