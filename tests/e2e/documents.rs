//! Reading documents, as `restest list` shows it.

use serde_json::{Value, json};

use crate::support::{Finished, Reply, Restest, Server, document};

const LIBRARY: &str = include_str!("../fixtures/documents/library-3.2.yaml");

fn list(name: &str, content: impl AsRef<[u8]>) -> Restest {
    Restest::command(&["list", name, "--json"]).file(name, content)
}

fn listing(finished: Finished) -> Value {
    serde_json::from_str(&finished.exits(0).stdout).unwrap()
}

#[test]
fn list_gives_each_operation_and_each_issue() {
    let listed = listing(list("api.yaml", LIBRARY).finish());
    assert_eq!(listed["schema"], 1);
    assert_eq!(
        listed["operations"][0],
        json!({"operation": "addBook", "method": "POST", "path": "/books", "testable": true, "effect": "creates"})
    );
    let copy = &listed["operations"][4];
    assert_eq!(
        (&copy["method"], &copy["path"], &copy["testable"]),
        (&json!("COPY"), &json!("/books"), &json!(false))
    );
    assert_eq!(listed["documentIssues"][0]["location"], "paths./books.additionalOperations.COPY");

    let text =
        Restest::command(&["list", "api.yaml"]).file("api.yaml", LIBRARY).finish().exits(0).stdout;
    assert!(
        text.contains("GET     /books/{id}  readBook\n") && text.ends_with("4 of 6\n"),
        "{text}"
    );
}

#[test]
fn an_operation_that_demands_a_huge_value_is_not_testable() {
    let schema = json!({"type": "string", "minLength": 4_000_000_000_u64});
    let parameters = json!([{"name": "q", "in": "query", "required": true, "schema": schema}]);
    let api = document(json!({"/a": {"get": {"parameters": parameters}}}));
    let operation = &listing(list("api.json", api.to_string()).finish())["operations"][0];
    assert_eq!(operation["testable"], false);
    assert!(operation["reason"].as_str().unwrap().contains('q'));
}

#[test]
fn a_document_reads_the_same_however_it_was_saved() {
    let as_json = document(json!({"/bücher": {"get": {}}}));
    for text in [LIBRARY, &serde_json::to_string_pretty(&as_json).unwrap()] {
        let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let utf16 = |bytes: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(bytes).collect();
        let clean = listing(list("api", text).finish());
        for saved in [marked.clone().into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)]
        {
            assert_eq!(listing(list("api.txt", saved).finish()), clean);
        }
    }
}

#[test]
fn references_are_followed_across_files_and_never_onto_the_network() {
    let server = Server::start(|_| Reply::json(200, json!({"get": {}})));
    let paths = json!({"/near": {"$ref": "../my paths/near.yaml"}, "/far": {"$ref": format!("{}/far.json", server.url)}});
    let near = "get: {parameters: [{name: n, in: query, schema: {$ref: 'gone.yaml'}}]}";
    let listed = listing(
        list("spec/api.json", document(paths).to_string())
            .file("my paths/near.yaml", near)
            .finish(),
    );
    assert_eq!(
        (&listed["operations"][0]["testable"], &listed["operations"][1]["testable"]),
        (&json!(true), &json!(false))
    );
    assert_eq!(
        listed["documentIssues"][1]["location"],
        "../my paths/near.yaml: get.parameters[0].schema"
    );
    assert!(server.seen().is_empty());
}

#[test]
fn a_fetched_document_brings_its_other_files_along() {
    let server = Server::start(|seen| match seen.path() {
        "/v1/api.json" => Reply::json(200, document(json!({"/a": {"$ref": "a.yaml"}}))),
        "/v1/a.yaml" => Reply::of(200, "text/plain", "get: {operationId: readA}"),
        _ => Reply::of(200, "text/html", "<!doctype html><title>Docs</title>"),
    });
    let list = |path: &str| {
        Restest::command(&["list", &format!("{}{path}", server.url), "--json"]).finish()
    };
    assert_eq!(listing(list("/v1/api.json"))["operations"][0]["operation"], "readA");
    assert!(list("/docs").exits(3).stderr.contains("HTML"));
}

#[test]
fn a_document_without_operations_says_so() {
    let listed = listing(list("api.yaml", "openapi: 3.1.0\nwebhooks: {}").finish());
    assert_eq!(listed["documentIssues"][0]["message"], "the document has no operations");
}

#[test]
fn a_refusal_names_the_file_and_the_way_out() {
    let broken = list("api.yaml", "openapi: 3.0.0\npaths:\n\t/a: {}\n b").finish().exits(3).stderr;
    assert!(broken.contains("api.yaml") && broken.contains("line 3"), "{broken}");
    let large =
        list("api.yaml", LIBRARY).set("document.mostBytesRead=100").finish().exits(3).stderr;
    assert!(large.contains("document.mostBytesRead"), "{large}");
}

#[test]
fn a_documents_text_cannot_steer_the_terminal() {
    let api = document(
        json!({"/\u{1b}[2J": {"get": {"operationId": "a\u{1b}[31m", "responses": {"\u{1b}": {}}}}}),
    );
    let listed =
        Restest::command(&["list", "api.json"]).file("api.json", api.to_string()).finish().exits(0);
    assert!(listed.stdout.contains("a?[31m") && !listed.stdout.contains('\u{1b}'));
}

#[test]
fn a_schema_of_names_that_includes_itself_ends() {
    let schema = json!({"minProperties": 1, "propertyNames": {"$ref": "#/components/schemas/S"}});
    let content = json!({"application/json": {"schema": {"$ref": "#/components/schemas/S"}}});
    let mut api = document(json!({"/a": {"post": {"requestBody": {"content": content}}}}));
    api["components"] = json!({"schemas": {"S": schema}});
    assert_eq!(listing(list("api.json", api.to_string()).finish())["operations"][0]["path"], "/a");
}
