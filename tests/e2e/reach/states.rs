//! Requests that must agree with a resource, or need it in some state.

use serde_json::{Value, json};

use super::{object, reaches_all, text};
use crate::support::{Reply, Seen, body, keyed, operation};

type Verdict = Result<(), (u16, &'static str)>;

/// Serves `/pages`. `act` answers whatever is no creation or read, and may change the page.
#[track_caller]
fn reaches_pages(
    mut paths: Value,
    creation: Value,
    requests: usize,
    act: fn(&Seen, &mut Value) -> Verdict,
) {
    paths["/pages"] = json!({"post": creation});
    paths["/pages/{id}"]["get"] = operation();
    for (_, path) in paths.as_object_mut().unwrap().iter_mut().filter(|(it, _)| it.contains('{')) {
        *path = keyed(&["id"], "integer", path.take());
    }
    let mut pages: Vec<Value> = Vec::new();
    reaches_all(paths, requests, move |request| {
        let Some(id) = request.segments().get(1).map(|id| id.parse::<usize>().unwrap_or(0)) else {
            let (id, sent) = (pages.len() + 500, request.json());
            pages.push(json!({
                "id": id, "title": sent["title"], "model": sent["model"] == true, "status": "draft",
                "kind": "wiki.page", "meta": {"stamp": format!("s{}q", id * 31)},
            }));
            return Reply::json(201, json!({"id": id, "title": sent["title"]}));
        };
        let Some(page) = id.checked_sub(500).and_then(|at| pages.get_mut(at)) else {
            return Reply::empty(404);
        };
        let is_read = request.method == "GET" && request.segments().len() == 2;
        match if is_read { Ok(()) } else { act(request, page) } {
            Ok(()) => Reply::json(200, page.clone()),
            Err((status, message)) => Reply::json(status, json!({"message": message})),
        }
    });
}

fn titled() -> Value {
    body(json!({"type": "object", "required": ["title"], "properties": {"title": text()}}))
}

fn needs(is_met: bool, status: u16, said: &'static str) -> Verdict {
    is_met.then_some(()).ok_or((status, said))
}

#[test]
fn an_update_repeats_its_key_and_what_the_last_read_showed() {
    let meta = json!({"type": "object", "properties": {"stamp": text()}});
    let id = json!({"type": "integer"});
    let declared = object(json!({"id": id, "title": text(), "kind": text(), "meta": meta}));
    for update in [declared, body(json!({"type": "object"}))] {
        reaches_pages(json!({"/pages/{id}": {"put": update}}), titled(), 40, |request, page| {
            let sent = request.json();
            let agrees = ["id", "kind", "meta"].iter().all(|name| sent[name] == page[name]);
            needs(agrees, 400, "refused")
        });
    }
}

#[test]
fn a_free_form_body_is_built_from_a_siblings_schema_or_an_example_in_prose() {
    let free = || body(json!({"type": "object"}));
    let sheet = json!({"type": "object", "required": ["width"], "properties": {"width": {"type": "integer"}}});
    let mut card = free();
    card["description"] =
        "Send a card, like\n```json\n{\"suit\": \"clubs\"}\n```\nand no more.".into();
    let paths = json!({
        "/cards": {"post": card},
        "/sheets": {"post": free()},
        "/sheets/{id}": keyed(&["id"], "integer", json!({"put": body(sheet)})),
    });
    reaches_all(paths, 60, |request| match (request.path(), request.json()) {
        ("/cards", sent) if sent["suit"] == "clubs" => Reply::empty(201),
        ("/sheets", sent) if sent["width"].is_i64() => Reply::json(201, json!({"id": 7})),
        ("/cards" | "/sheets", _) => Reply::empty(400),
        _ => Reply::empty(200),
    });
}

#[test]
fn a_free_form_body_is_built_from_a_listed_record_without_its_keys() {
    let paths = json!({"/plans": {"get": operation(), "post": body(json!({"type": "object"}))}});
    let record =
        json!({"id": 4, "name": "Ours", "cadence": "fortnightly", "hook": "https://hooks.corp/a"});
    let server = reaches_all(paths, 80, move |request| match &*request.method {
        "GET" => Reply::json(200, json!([record])),
        _ => Reply::empty(if request.json()["cadence"] == "fortnightly" { 201 } else { 400 }),
    });
    for sent in server.seen().iter().map(Seen::json) {
        assert!(
            sent["id"] != 4 && sent["name"] != "Ours" && !sent.to_string().contains("corp"),
            "{sent}"
        );
    }
}

#[test]
fn what_the_api_exports_of_an_own_resource_is_imported() {
    let file = json!({"type": "string", "format": "binary"});
    let form = json!({"type": "object", "required": ["file"], "properties": {"file": file}});
    let mut import = operation();
    import["requestBody"] =
        json!({"required": true, "content": {"multipart/form-data": {"schema": form}}});
    let paths = json!({
        "/pages/{id}/export": {"get": operation()}, "/pages/{id}/import": {"post": import},
    });
    reaches_pages(paths, titled(), 80, |request, _| {
        let is_ours = String::from_utf8_lossy(&request.body).contains("\"kind\":\"wiki.page\"");
        needs(request.method == "GET" || is_ours, 400, "not an export")
    });
}

#[test]
fn a_refusal_names_the_kind_of_file_that_it_wants() {
    for (said, sign) in [
        ("expected a tar archive", &b"ustar"[..]),
        ("only .xlsx is read", b"xl/workbook.xml"),
        ("not YAML", b"name: "),
    ] {
        let file = json!({"type": "string", "format": "binary"});
        let form = json!({"type": "object", "required": ["file"], "properties": {"file": file}});
        let mut post = operation();
        post["requestBody"] = json!({"content": {"multipart/form-data": {"schema": form}}});
        reaches_all(json!({"/uploads": {"post": post}}), 6, move |request| {
            match request.body.windows(sign.len()).any(|it| it == sign) {
                true => Reply::empty(201),
                false => Reply::json(400, json!({"message": said})),
            }
        });
    }
}

#[test]
fn a_resource_is_made_with_the_flag_that_a_refusal_asks_for() {
    let flag = json!({"type": "boolean"});
    let creation = object(json!({"title": text(), "model": flag, "hidden": flag}));
    let paths = json!({"/pages/{id}/stamp": {"post": operation()}});
    reaches_pages(paths, creation, 40, |_, page| {
        needs(page["model"] == true, 422, "this is not a model page")
    });
}

#[test]
fn a_status_that_a_refusal_names_is_set_step_by_step() {
    const STATES: [&str; 7] = ["draft", "proofed", "approved", "lost", "old", "void", "shelved"];
    let update = object(json!({"status": {"type": "string", "enum": STATES}}));
    let paths =
        json!({"/pages/{id}": {"patch": update}, "/pages/{id}/print": {"post": operation()}});
    reaches_pages(paths, titled(), 120, |request, page| {
        if request.method == "POST" {
            return needs(page["status"] == "approved", 409, "only an approved page is printed");
        }
        let at = |it: &Value| STATES.iter().position(|state| it["status"] == *state);
        let next = at(&request.json()).or(at(page));
        needs(next <= at(page).map(|at| at + 1), 409, "not from here")?;
        page["status"] = STATES[next.unwrap()].into();
        Ok(())
    });
}

#[test]
fn a_resource_is_made_in_the_way_that_a_refusal_asks_for() {
    let paths = json!({
        "/repos": {"post": titled()},
        "/guilds": {"post": titled()},
        "/guilds/{guild}/repos": keyed(&["guild"], "integer", json!({"post": titled()})),
        "/repos/{id}/crews": keyed(&["id"], "integer", json!({"get": operation()})),
    });
    let mut in_guild = Vec::new();
    reaches_all(paths, 60, move |request| match request.segments()[..] {
        ["repos", id, _] => {
            match id.parse::<usize>().ok().and_then(|id| in_guild.get(id.checked_sub(500)?)) {
                Some(true) => Reply::empty(200),
                Some(false) => Reply::json(405, json!({"message": "repo is not owned by a guild"})),
                None => Reply::empty(404),
            }
        }
        ref path => {
            in_guild.push(path.len() == 3);
            Reply::json(201, json!({"id": in_guild.len() + 499, "title": request.json()["title"]}))
        }
    });
}

#[test]
fn a_refused_request_is_not_sent_again_and_again() {
    let paths = json!({"/motto": {"get": operation()}, "/hours": {"get": operation()}, "/notes": {"post": titled()}});
    let server = super::serve(paths, 3000, |request| match request.path() {
        "/motto" => Reply::json(403, json!({"message": "switched off"})),
        _ => Reply::json(200, json!({})),
    });
    let repeats = server.0.seen().iter().filter(|it| it.target == "/motto").count();
    assert!((2..40).contains(&repeats), "{repeats}");
}
