//! Keys that are not a plain `id`, and resources that are not in their creation's reply.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use serde_json::{Value, json};

use super::{object, reaches_all, text};
use crate::support::{Reply, Seen, Shelf, body, keyed, operation};

fn named() -> Value {
    body(json!({"type": "object", "required": ["name"], "properties": {"name": text()}}))
}

fn item(key: &str) -> Value {
    keyed(&[key], "string", json!({"get": operation(), "delete": operation()}))
}

fn found(is_there: bool) -> Reply {
    if is_there { Reply::json(200, json!({})) } else { Reply::empty(404) }
}

#[test]
fn a_key_is_the_end_of_a_resources_own_address_and_a_reference_is_all_of_it() {
    let link = json!({"type": "string", "format": "uri"});
    let book = json!({"type": "object", "required": ["author"], "properties": {"author": link}});
    let paths = json!({
        "/authors/": {"post": named()}, "/authors/{id}/": item("id"), "/books/": {"post": body(book)},
    });
    let mut authors = HashSet::new();
    reaches_all(paths, 60, move |request| {
        let address = |path: &str| format!("http://{}{path}", request.header("host").unwrap());
        match request.path() {
            "/authors/" => {
                let url = address(&format!("/authors/{}/", 7000 + authors.len()));
                authors.insert(url.clone());
                Reply::json(201, json!({"url": url, "name": request.json()["name"]}))
            }
            "/books/" if authors.contains(request.json()["author"].as_str().unwrap_or("")) => {
                Reply::empty(201)
            }
            "/books/" => Reply::json(400, json!({"author": ["Invalid hyperlink."]})),
            path => found(authors.contains(&address(path))),
        }
    });
}

#[test]
fn a_variable_may_be_a_whole_path() {
    let paths = json!({
        "/api/crates/": {"post": named()},
        "{crate_href}": item("crate_href"),
        "{crate_href}seal/": keyed(&["crate_href"], "string", json!({"post": operation()})),
    });
    let mut crates = HashSet::new();
    reaches_all(paths, 80, move |request| match request.path() {
        "/api/crates/" => {
            let href = format!("/api/crates/0193a1f2-77c4-7e10-9b3a-5c1d2e3f{:04}/", crates.len());
            crates.insert(href.clone());
            Reply::json(201, json!({"depot_href": href, "name": request.json()["name"]}))
        }
        path => found(crates.contains(path.trim_end_matches("seal/"))),
    });
}

#[test]
fn a_resource_name_with_slashes_fills_one_variable_or_gives_its_end() {
    let whole = |key, form: &str, item| {
        let mut item = keyed(&[key], "string", item);
        item["parameters"][0]["description"] = format!("Format: {form}").into();
        item
    };
    let paths = json!({
        "/v1/racks": {"post": object(json!({"title": text()}))},
        "/v1/racks/{rack}": item("rack"),
        "/v1/{parent}/boxes": whole("parent", "racks/{rack}", json!({"post": object(json!({"title": text()}))})),
        "/v1/{name}:inspect": whole("name", "racks/*/boxes/*", json!({"get": operation()})),
    });
    let mut names = HashSet::new();
    reaches_all(paths, 120, move |request| {
        let path = &request.path()["/v1/".len()..];
        let is_home =
            path == "racks" || path.strip_suffix("/boxes").is_some_and(|it| names.contains(it));
        if request.method == "POST" && is_home {
            let name = format!("{path}/k{}x", 700 + names.len());
            names.insert(name.clone());
            return Reply::json(200, json!({"name": name, "title": request.json()["title"]}));
        }
        found(names.contains(path.trim_end_matches(":inspect")))
    });
}

#[test]
fn a_nested_name_a_bare_text_and_a_name_in_the_creations_path_are_keys() {
    let metadata = json!({"type": "object", "required": ["name"], "properties": {"name": text()}});
    let pod =
        json!({"type": "object", "required": ["metadata"], "properties": {"metadata": metadata}});
    let mut bucket = item("name");
    bucket["post"] = json!({"summary": "Create a bucket", "responses": operation()["responses"]});
    let paths = json!({
        "/pods": {"post": body(pod)}, "/pods/{name}": item("name"),
        "/zones": {"get": operation()},
        "/zones/{zone}": keyed(&["zone"], "string", json!({"get": operation()})),
        "/buckets/{name}": bucket,
    });
    let mut made = HashSet::from(["/zones/north-7".to_owned()]);
    reaches_all(paths, 90, move |request| match (&*request.method, request.path()) {
        ("POST", "/pods") => {
            let metadata = &request.json()["metadata"];
            made.insert(format!("/pods/{}", metadata["name"].as_str().unwrap_or_default()));
            Reply::json(201, json!({"kind": "Pod", "metadata": metadata}))
        }
        ("POST", path) => Reply::empty(if made.insert(path.to_owned()) { 201 } else { 409 }),
        (_, "/zones") => Reply::json(200, json!(["north-7"])),
        (_, path) => found(made.contains(path)),
    });
}

#[test]
fn a_creation_that_answers_only_a_number_is_proved_by_reading_it_back() {
    let paths = json!({"/cards": {"post": named()}, "/cards/{id}": item("id")});
    let mut cards: Vec<Value> = Vec::new();
    reaches_all(paths, 60, move |request| match request.segments()[..] {
        // A second request for a name answers with the first, so a duplicate proves nothing.
        ["cards"] => {
            let name = request.json()["name"].clone();
            let at = cards.iter().position(|it| *it == name).unwrap_or_else(|| {
                cards.push(name);
                cards.len() - 1
            });
            Reply::json(200, json!({"id": at + 500}))
        }
        [_, id] => match id.parse::<usize>().ok().and_then(|id| cards.get(id.checked_sub(500)?)) {
            Some(name) => Reply::json(200, json!({"id": id.parse::<u32>().unwrap(), "name": name})),
            None => Reply::empty(404),
        },
        _ => Reply::empty(404),
    });
}

#[test]
fn a_task_is_followed_to_what_it_created() {
    for (by_link, header) in
        [(false, ""), (true, ""), (true, "Location"), (false, "Operation-Location")]
    {
        let paths = json!({
            "/disks": {"post": named()}, "/disks/{id}": item("id"),
            "/tasks/{id}": keyed(&["id"], "string", json!({"get": operation()})),
        });
        let mut tasks = HashMap::<u32, (u32, Value)>::new();
        let mut answer = move |request: &Seen| {
            let id = request.segments().get(1).and_then(|it| it.parse::<u32>().ok()).unwrap_or(0);
            match request.segments()[0] {
                "disks" if request.method == "POST" => {
                    let task = 100 + tasks.len() as u32;
                    tasks.insert(task, (0, request.json()["name"].clone()));
                    let link = json!({"task": format!("/tasks/{task}")});
                    match header {
                        "" => {
                            Reply::json(202, if by_link { link } else { json!({"taskId": task}) })
                        }
                        _ => Reply::empty(202).header(header, &format!("/tasks/{task}")),
                    }
                }
                "tasks" if let Some((polls, _)) = tasks.get_mut(&id) => {
                    *polls += 1;
                    let made = format!("/disks/{}", id + 9000);
                    Reply::json(
                        200,
                        match (*polls > 1, by_link) {
                            (false, _) => json!({"id": id, "state": "running"}),
                            (_, true) => json!({"id": id, "state": "done", "created": [made]}),
                            _ => {
                                json!({"id": id, "state": "done", "result": {"diskId": id + 9000}})
                            }
                        },
                    )
                }
                "disks" if let Some((2.., name)) = tasks.get(&id.wrapping_sub(9000)) => {
                    Reply::json(200, json!({"id": id, "name": name}))
                }
                _ => Reply::empty(404),
            }
        };
        // The run pauses between polls, and must not spend its requests meanwhile.
        reaches_all(paths, 200, move |request| answer(request).after(Duration::from_millis(5)));
    }
}

#[test]
fn a_creation_that_answers_with_no_key_is_found_in_its_list() {
    let item = keyed(&["id"], "integer", json!({"get": operation(), "delete": operation()}));
    let paths = json!({"/pins": {"get": operation(), "post": named()}, "/pins/{id}": item});
    let mut pins = Shelf::default();
    pins.add("theirs".into());
    let server = reaches_all(paths, 150, move |request| match pins.serve(request) {
        made if made.status == 201 => Reply::json(200, json!({"ok": true})),
        reply => reply,
    });
    assert!(server.seen().iter().all(|it| (&*it.method, it.path()) != ("DELETE", "/pins/1")));
}

#[test]
fn a_table_has_the_columns_that_its_description_names() {
    let file = json!({"type": "string", "format": "binary", "description": "CSV with the columns `email` and `town`"});
    let form = json!({"type": "object", "required": ["file"], "properties": {"file": file}});
    let mut upload = operation();
    upload["requestBody"] = json!({"content": {"multipart/form-data": {"schema": form}}});
    reaches_all(json!({"/contacts": {"post": upload}}), 10, |request| {
        let has_head = String::from_utf8_lossy(&request.body).contains("\nemail,town\r\n");
        Reply::empty(if has_head { 201 } else { 400 })
    });
}

#[test]
fn a_reference_names_one_of_the_kinds_that_its_type_lists() {
    let kind = json!({"type": "string", "enum": ["painting", "statue"]});
    let note = json!({"type": "object", "required": ["subjectType", "subjectId"],
        "properties": {"subjectType": kind, "subjectId": text()}});
    let paths = json!({"/paintings": {"post": named()}, "/notes": {"post": body(note)}});
    let mut paintings = HashSet::new();
    reaches_all(paths, 40, move |request| match (request.path(), request.json()) {
        ("/paintings", _) => {
            let id = format!("p-{}", 7000 + paintings.len());
            paintings.insert(json!(["painting", id]).to_string());
            Reply::json(201, json!({"id": id}))
        }
        (_, sent) => {
            let named = json!([sent["subjectType"], sent["subjectId"]]).to_string();
            Reply::empty(if paintings.contains(&named) { 201 } else { 400 })
        }
    });
}
