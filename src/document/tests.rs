use fastrand::Rng;
use serde_json::{Value, json};

use super::*;
use crate::schema::{Direction, Type};

const OLD: &str = include_str!("../../tests/fixtures/documents/library-2.0.yaml");
const NEW: &str = include_str!("../../tests/fixtures/documents/library-3.2.yaml");

fn names(operation: &Operation) -> Vec<&str> {
    operation.parameters.iter().map(|one| &*one.name).collect()
}

fn media_types(api: &Api, name: &str) -> Vec<String> {
    let body = api.find(name).unwrap().body.as_ref().unwrap();
    body.content.iter().map(|media| media.media_type.to_string()).collect()
}

fn effect_at(api: &Api, location: &str) -> Option<IssueEffect> {
    api.issues.iter().find(|issue| issue.location == location).map(|issue| issue.effect)
}

/// Loads `http://docs.test/api/main.yaml` from these files, and says which were asked for.
fn fetched(files: &[(&str, &str)]) -> (Api, Vec<String>) {
    let mut asked = Vec::new();
    let mut fetch = |url: &Url| {
        asked.push(url.to_string());
        let file = files.iter().find(|(path, _)| *path == url.path());
        file.map(|(_, text)| (url.clone(), text.as_bytes().to_vec())).ok_or("404".to_owned())
    };
    let api = load("http://docs.test/api/main.yaml", &Settings::default(), &mut fetch).unwrap();
    (api, asked)
}

#[test]
fn version_2_is_read_into_the_common_form() {
    let api = parse(OLD).unwrap();
    assert_eq!(api.servers, ["https://library.test/v1"]);
    assert_eq!(api.security_schemes[0].kind, SchemeKind::Http("basic".into()));
    let list = api.find("listBooks").unwrap();
    let styles: Vec<_> = list.parameters.iter().map(|one| (one.style, one.explode)).collect();
    assert_eq!(styles, [(Style::Form, false), (Style::Form, true), (Style::PipeDelimited, false)]);
    assert_eq!(list.security, Some(vec![vec!["reader".to_owned()]]));
    assert_eq!(&*list.replies[0].content[0].media_type, "*/*");
    assert_eq!(media_types(&api, "addBook"), ["application/json", "application/xml"]);
    assert_eq!(media_types(&api, "addCover"), ["multipart/form-data"]);
    assert_eq!(media_types(&api, "addNote"), ["application/x-www-form-urlencoded"]);
}

#[test]
fn of_several_body_parameters_the_required_one_is_sent() {
    let api = parse(OLD).unwrap();
    let body = api.find("addBook").unwrap().body.as_ref().unwrap();
    assert_eq!(
        api.schemas.shape(body.content[0].schema.unwrap()).name.as_deref(),
        Some("Page«Book»")
    );
    assert_eq!(effect_at(&api, "paths./books.post.parameters[0]"), Some(IssueEffect::Degraded));
}

#[test]
fn path_parameters_follow_the_path_whatever_is_declared() {
    let api = parse(OLD).unwrap();
    let note = api.find("addNote").unwrap();
    assert_eq!(names(note), ["shelf", "bookId"]);
    assert!(note.parameters.iter().all(|one| one.required));
    assert_eq!(api.schemas.shape(note.parameters[1].schema).main_type, Some(Type::Integer));
    let stray = "paths./shelves/{shelf}/books/{bookId}/notes.post.parameters[1]";
    assert_eq!(effect_at(&api, stray), Some(IssueEffect::LeftOut));
}

#[test]
fn version_3_2_adds_methods_and_whole_queries() {
    let api = parse(NEW).unwrap();
    assert_eq!(api.servers, ["https://eu.library.test/v3"]);
    let search = api.find("QUERY /books").unwrap();
    assert_eq!(
        (search.parameters[0].location, search.parameters[0].explode),
        (Location::Query, true)
    );
    assert_eq!(
        api.unreadable.iter().map(|one| &*one.name).collect::<Vec<_>>(),
        ["COPY /books", "/lost"]
    );
}

#[test]
fn a_flaw_costs_only_the_part_that_has_it() {
    let api = parse(NEW).unwrap();
    let read = api.find("readBook").unwrap();
    assert_eq!(names(read), ["id", "lang"]);
    assert_eq!(
        (read.parameters[1].style, &read.parameters[1].examples[..]),
        (Style::Form, &[json!("no")][..])
    );
    assert!(read.replies_read_in_part);
    assert_eq!(read.reply_for(404).unwrap().status, Status::Range(4));
    assert_eq!(effect_at(&api, "paths./books/{id}.delete"), Some(IssueEffect::Renamed));
    assert_eq!(&*api.find("DELETE /books/{id}").unwrap().name, "DELETE /books/{id}");
}

#[test]
fn links_lead_to_operations_by_id_and_by_reference() {
    let api = parse(NEW).unwrap();
    let links = &api.find("addBook").unwrap().replies[0].links;
    let targets: Vec<_> = links.iter().map(|link| api.operation(link.target).method).collect();
    assert_eq!(targets, [Method::Get, Method::Delete]);
    let from = Expression::ReplyBody("/id".into());
    assert_eq!(links[0].values, [LinkValue { location: None, names: vec!["id".into()], from }]);
}

#[test]
fn an_operation_knows_its_line() {
    let line = |wanted: &str| NEW.lines().position(|line| line == wanted).map(|at| at + 1);
    assert_eq!(parse(NEW).unwrap().operation_lines()[..2], [line("    post:"), line("    query:")]);
    let json = "{\"paths\": {\n\"/a\": {\"parameters\": [{}],\n\"get\": {}}}}";
    assert_eq!(parse(json).unwrap().operation_lines(), [Some(3)]);
}

#[test]
fn yaml_keeps_what_only_looks_like_another_type() {
    let text = "a: &a {200: x, k: 1}\nb: {<<: *a, k: 2}\nc: [NO, 2020-01-02, 0680, 1_0, 1e-08, -99999999999999999999]";
    let value = syntax::read(text).unwrap().0;
    assert_eq!(value["b"], json!({"200": "x", "k": 2}));
    assert_eq!(value["c"], json!(["NO", "2020-01-02", "0680", "1_0", 1e-8, -1e20]));
}

#[test]
fn what_is_no_document_is_refused_with_its_place() {
    let level = |n: usize| format!("k{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9));
    let tower: String = (1..500).map(|n| format!("k{n}: &a{n} [*a{}]\n", n - 1)).collect();
    let bomb = |seed: &str| format!("k0: &a0 {seed}\n{}", (1..12).map(level).collect::<String>());
    for (text, words) in [
        ("", "it is empty"),
        ("<!DOCTYPE html><title>Swagger UI</title>", "an HTML or XML page"),
        ("{\"openapi\": \"3.0.0\",\n \"paths\": ]}", "line 2 column 11"),
        ("openapi: 3.0.0\npaths:\n  /a: [\n", "line 3"),
        ("name: a package", "not an OpenAPI document"),
        (&"[".repeat(100_000), "more than 128 levels"),
        (&"- ".repeat(100_000), "more than 128 levels"),
        (&format!("k0: &a0 x\n{tower}"), "more than 128 levels"),
        (&bomb("x"), "aliases expand"),
        (&bomb(&"x".repeat(100_000)), "aliases expand"),
    ] {
        let refusal = parse(text).unwrap_err().0;
        assert!(refusal.contains(words), "{refusal}");
    }
}

#[test]
fn a_fetched_document_is_followed_within_its_origin_only() {
    let main = "
openapi: 3.0.0
paths:
  /a/{id}: {$ref: 'parts/paths.yaml#/~1a~1%7Bid%7D'}
  /b: {$ref: 'http://elsewhere.test/b.yaml'}
  /c: {$ref: 'http://docs.test:81/c.yaml'}
  /d: {$ref: 'file:///d.yaml'}";
    let paths = "/a/{id}: {get: {parameters: [{name: id, in: path, schema: {$ref: ../Id.json}}]}}";
    let files = [
        ("/api/main.yaml", main),
        ("/api/parts/paths.yaml", paths),
        ("/api/Id.json", r#"{"type": "integer"}"#),
    ];
    let (api, asked) = fetched(&files);
    assert_eq!(asked, files.map(|(path, _)| format!("http://docs.test{path}")));
    let id = api.schemas.shape(api.operations[0].parameters[0].schema);
    assert_eq!((id.name.as_deref(), id.main_type), (Some("Id"), Some(Type::Integer)));
    assert!(
        api.unreadable.len() == 3 && api.unreadable.iter().all(|one| one.reason.contains("origin"))
    );
}

#[test]
fn a_refusal_repeats_no_credential_of_the_address() {
    let source = "http://me:secret@docs.test/a.json?key=secret";
    let refusal = load(source, &Settings::default(), &mut |_| Err("404".into())).unwrap_err();
    assert_eq!(refusal.0, "cannot read http://docs.test/a.json: 404");
}

#[test]
fn references_without_end_are_refused() {
    let mut count = 0;
    let mut fetch = |url: &Url| {
        count += 1;
        let schema =
            json!({"items": {"$ref": format!("{count}.json#/paths/~1/get/responses/200/schema")}});
        Ok((
            url.clone(),
            json!({"paths": {"/": {"get": {"responses": {"200": {"schema": schema}}}}}})
                .to_string()
                .into(),
        ))
    };
    let refusal = load("http://docs.test/0.json", &Settings::default(), &mut fetch).unwrap_err();
    assert!(refusal.0.contains("more than 10000 files"), "{refusal}");
}

#[test]
fn references_that_multiply_a_large_part_are_refused() {
    let paths = (0..600).map(|n| (format!("/{n}"), json!({"$ref": "#/large"})));
    let text = json!({"paths": Value::from_iter(paths), "large": {"summary": "x".repeat(1 << 20)}});
    assert!(parse(&text.to_string()).unwrap_err().0.contains("references expand"));
}

/// Replaces one value, somewhere inside, with junk or with a reference.
fn damage(value: &mut Value, rng: &mut Rng) {
    let inner = match value {
        Value::Array(items) => rng.choice(items.iter_mut()),
        Value::Object(members) => rng.choice(members.values_mut()),
        _ => None,
    };
    if let Some(inner) = inner.filter(|_| rng.u8(..8) > 0) {
        return damage(inner, rng);
    }
    let junk = json!([null, true, -1, 1e308, "", "é{", [], [[]], {}, {"$ref": "#"}, {"$ref": "#/paths"},
        {"allOf": [{"$ref": "#/components/schemas/Book"}]}, {"type": ["array", 7], "enum": [{}]}]);
    *value = rng.choice(junk.as_array().unwrap()).unwrap().clone();
}

#[test]
fn no_damaged_document_panics() {
    let originals = [OLD, NEW].map(|text| (text, syntax::read(text).unwrap().0));
    let mut loaded = 0;
    for seed in 0..400 {
        let mut rng = Rng::with_seed(seed);
        let (text, mut value) = originals[seed as usize % 2].clone();
        (0..rng.usize(1..6)).for_each(|_| damage(&mut value, &mut rng));
        let cut = &text[..text.floor_char_boundary(rng.usize(..text.len()))];
        let text = if seed % 5 == 0 { cut.to_owned() } else { value.to_string() };
        let Ok(api) = parse(&text) else { continue };
        loaded += 1;
        api.operation_lines();
        for input in api.operations.iter().flat_map(|one| crate::exchange::inputs(&api, one)) {
            let _ =
                api.schemas.violations(input.schema, &json!({"title": [1]}), Direction::Request, 3);
        }
    }
    assert!(loaded > 200, "only {loaded} were read at all");
}
