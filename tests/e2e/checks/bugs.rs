//! One entry for each bug, an id that no seed changes, and a replay that tells the truth.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{bugs, causes, only_bug, operations_of_steps};
use crate::support::{
    Finished, Reply, Restest, Seen, Server, Shelf, body, collection, document, keyed, operation,
};

fn opaque() -> Reply {
    Reply::of(500, "text/plain", "Internal Server Error")
}

fn forms(paths: &[&str]) -> Value {
    let form = body(json!({"type": "object", "required": ["title", "count"], "properties": {
        "title": {"type": "string"}, "count": {"type": "integer"}, "note": {"type": "string"}}}));
    document(paths.iter().map(|path| (*path, json!({"post": form}))).collect())
}

/// Checks the types, and then crashes as `crash` says.
fn checking(crash: impl Fn(&Seen, &Value) -> Option<Reply> + Send + 'static) -> Server {
    Server::start(move |seen| match seen.json() {
        sent if !sent["title"].is_string() || !sent["count"].is_i64() => Reply::empty(400),
        sent if sent.get("note").is_some_and(|note| !note.is_string()) => Reply::empty(400),
        sent => crash(seen, &sent).unwrap_or(Reply::empty(204)),
    })
}

fn has_nul(sent: &Value) -> bool {
    sent.to_string().contains("\\u0000")
}

fn ids(run: &Finished) -> BTreeSet<String> {
    bugs(run, "error").iter().map(|bug| bug["id"].as_str().unwrap().to_owned()).collect()
}

fn replay(run: Finished, server: &Server) -> Finished {
    run.then(&["replay", "restest-out", "--url", &server.url]).finish()
}

#[test]
fn one_root_under_many_operations_is_one_bug_in_every_output() {
    let server = checking(|seen, sent| {
        let field = if has_nul(&sent["title"]) { "title" } else { "note" };
        let message = format!("cannot store {field}: a string literal cannot contain NUL");
        has_nul(sent).then(|| Reply::json(500, json!({"message": message, "at": seen.path()})))
    });
    let run = Restest::run(&forms(&["/apples", "/pears", "/plums"]), &server);
    let run = run.args(&["--report", "junit,sarif,markdown"]).requests(4000).finish().exits(1);
    let bug = only_bug(&run, "error");
    assert_eq!(bug["title"], "NUL in any text field");
    assert_eq!((&bug["reproduces"], &bug["code"]), (&json!("alone"), &json!(100)));
    let errors = causes(&run).into_iter().filter(|cause| cause["severity"] == "error");
    assert!(errors.clone().count() >= 3);
    assert!(errors.clone().all(|cause| bug["causes"].as_array().unwrap().contains(&cause["id"])));
    assert_eq!(run.read("restest-out/junit.xml").matches("<failure").count(), 1);
    let sarif: Value = serde_json::from_str(&run.read("restest-out/report.sarif")).unwrap();
    let results = sarif["runs"][0]["results"].as_array().unwrap();
    assert_eq!(results.iter().filter(|result| result["level"] == "error").count(), 1);
    assert!(run.read("restest-out/report.md").contains("NUL in any text field"));
    assert!(replay(run, &server).exits(1).stdout.contains("Errors: 1 still there"));
}

#[test]
fn a_new_crash_behind_the_same_words_fails_a_run_whose_baseline_knows_another() {
    let is_negative = |sent: &Value| sent["count"].as_i64() < Some(0);
    let one_bug = checking(move |_, sent| is_negative(sent).then(opaque));
    let two_bugs = checking(move |_, sent| (is_negative(sent) || sent["title"] == "").then(opaque));
    let run = |server, seed| {
        Restest::run(&forms(&["/apples"]), server).args(&["--seed", seed]).requests(2500)
    };
    let first = run(&one_bug, "1").finish().exits(1);
    assert_eq!(
        only_bug(&first, "error")["title"],
        "A negative number in body.count of POST /apples"
    );
    let known =
        first.then(&["baseline", "restest-out"]).finish().exits(0).read("restest-baseline.json");
    let with_baseline =
        |run: Restest| run.file("known.json", &known).args(&["--baseline", "known.json"]);
    for seed in ["2", "3", "4"] {
        with_baseline(run(&one_bug, seed)).finish().exits(0);
        let errors = bugs(&with_baseline(run(&two_bugs, seed)).finish().exits(1), "error");
        let told = |bug: &Value| (bug["known"] == true, bug["title"].as_str().unwrap().to_owned());
        let expected =
            [(false, "An empty value in body.title"), (true, "A negative number in body.count")];
        let expected = expected.map(|(known, what)| (known, format!("{what} of POST /apples")));
        assert_eq!(errors.iter().map(told).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn one_value_that_crashes_every_write_excuses_no_other_value_in_its_place() {
    let start = |longest: usize| {
        let mut shelf = Shelf::default();
        Server::start(move |seen| match seen.json()["name"].as_str() {
            Some(name) if name.is_empty() || name.len() > longest => opaque(),
            _ => shelf.serve(seen),
        })
    };
    let (one_bug, two_bugs) = (start(usize::MAX), start(200));
    let run = |server| Restest::run(&document(collection("/notes")), server).requests(3000);
    let first = run(&one_bug).finish().exits(1);
    let title = only_bug(&first, "error")["title"].to_string();
    assert!(title.contains("An empty value in body.name"), "{title}");
    let known = first.then(&["baseline", "restest-out"]).finish().read("restest-baseline.json");
    run(&two_bugs).file("known.json", &known).args(&["--baseline", "known.json"]).finish().exits(1);
}

#[test]
fn the_ids_of_bugs_are_the_same_under_every_seed_and_in_a_recheck() {
    let server = checking(|seen, sent| match (seen.path(), sent["title"].as_str()?) {
        ("/apples", title) if title.len() > 200 => Some(opaque()),
        ("/pears", _) if sent["count"] == 0 => Some(opaque()),
        (_, "") => Some(Reply::json(
            500,
            json!({"error": format!("no slug could be made at {}", fastrand::u32(..))}),
        )),
        _ => None,
    });
    let run = |seed| {
        let run = Restest::run(&forms(&["/apples", "/pears"]), &server);
        run.args(&["--seed", seed, "--store"]).requests(4000).finish().exits(1)
    };
    let first = run("1");
    let expected = ids(&first);
    assert_eq!(expected.len(), 3, "{}", first.stdout);
    for seed in ["2", "3", "4"] {
        let other = run(seed);
        assert_eq!(ids(&other), expected, "seed {seed}\n{}", other.stdout);
    }
    let again = first.then(&["recheck", "restest-out"]).finish().exits(1);
    assert!(expected.iter().all(|id| again.stdout.contains(id)), "{}", again.stdout);
}

#[test]
fn a_value_that_another_operation_accepted_is_a_trigger_like_any_other() {
    let form = |count: Value| {
        body(json!({"type": "object", "required": ["count"], "properties": {"count": count}}))
    };
    let api = document(json!({
        "/apples": {"post": form(json!({"type": "integer", "enum": [0]}))},
        "/pears": {"post": form(json!({"type": "integer"}))}}));
    let server = Server::start(|seen| match seen.json()["count"].as_i64() {
        Some(0) if seen.path() == "/pears" => opaque(),
        Some(_) => Reply::empty(204),
        None => Reply::empty(400),
    });
    let run = Restest::run(&api, &server).requests(1500).finish().exits(1);
    assert_eq!(only_bug(&run, "error")["title"], "Zero in body.count of POST /pears");
}

#[test]
fn a_baseline_of_causes_accepts_every_bug_of_those_causes() {
    let server = checking(|_, sent| (sent["count"] == 0 || sent["title"] == "").then(opaque));
    let run = || Restest::run(&forms(&["/apples"]), &server).requests(2500);
    let first = run().finish().exits(1);
    assert_eq!(bugs(&first, "error").len(), 2);
    let entries: Vec<_> = causes(&first).iter().map(|cause| json!({"id": cause["id"]})).collect();
    let known = json!({"schema": 1, "causes": entries}).to_string();
    run()
        .file("known.json", known)
        .args(&["--baseline", "known.json", "--seed", "2"])
        .finish()
        .exits(0);
}

/// Its receipt crashes for an order that was paid and then renamed.
fn orders(is_fixed: bool) -> Server {
    let (mut shelf, mut paid, mut renamed) = (Shelf::default(), BTreeSet::new(), BTreeSet::new());
    Server::start(move |seen| {
        let id = seen.segments().get(1).and_then(|id| id.parse().ok());
        let id = id.filter(|id| shelf.things.contains_key(id));
        match (seen.segments().get(2), id) {
            (Some(_), None) => Reply::empty(404),
            (Some(&"pay"), Some(id)) => Reply::empty(if paid.insert(id) { 204 } else { 409 }),
            (Some(_), Some(id)) if renamed.contains(&id) && !is_fixed => opaque(),
            (Some(_), Some(_)) => Reply::json(200, json!({})),
            (None, _) => {
                let reply = shelf.serve(seen);
                let is_update = seen.method.starts_with('P') && reply.status == 200;
                renamed.extend(id.filter(|id| is_update && paid.contains(id)));
                reply
            }
        }
    })
}

#[test]
fn a_crash_that_needs_a_history_comes_back_on_a_fresh_server_until_it_is_fixed() {
    let mut paths = collection("/orders");
    paths["/orders/{id}/pay"] = keyed(&["id"], "integer", json!({"post": operation()}));
    paths["/orders/{id}/receipt"] = keyed(&["id"], "integer", json!({"get": operation()}));
    let server = orders(false);
    let run = Restest::run(&document(paths), &server).requests(6000).finish().exits(1);
    let bug = only_bug(&run, "error");
    assert_eq!(bug["fromNothing"], true);
    let steps = operations_of_steps(&bug);
    assert_eq!((steps.len(), steps[1]), (4, "POST /orders/{id}/pay"), "{}", bug["steps"]);
    let run = replay(run, &orders(false)).exits(1);
    assert!(replay(run, &orders(true)).exits(0).stdout.contains("Errors: 1 gone"));
}

#[test]
fn a_resource_whose_key_the_run_chose_is_made_anew_under_another() {
    let mut paths = collection("/orders");
    paths["/orders/{id}/pay"] = keyed(&["id"], "integer", json!({"post": operation()}));
    // Paying twice crashes, for an order with a chosen id. A creation with that id finds it again.
    let start = || {
        let (mut shelf, mut paid) = (Shelf::default(), BTreeSet::new());
        Server::start(move |seen| match seen.segments()[..] {
            [_, id, "pay"] => match id.parse().ok().filter(|id| shelf.things.contains_key(id)) {
                Some(id) if id > 100_000 && !paid.insert(id) => opaque(),
                Some(_) => Reply::empty(204),
                None => Reply::empty(404),
            },
            _ => shelf.serve(seen),
        })
    };
    let server = start();
    let run = Restest::run(&document(paths), &server).requests(3000).finish().exits(1);
    let count = format!("Errors: {} still there", bugs(&run, "error").len());
    let (found, again) = (run.stdout.clone(), replay(run, &start()).stdout);
    assert!(again.contains(&count), "{found}{again}");
}

/// It stores an empty name, and from then on cannot show that note.
fn notes() -> Server {
    let mut shelf = Shelf::default();
    Server::start(move |seen| {
        if seen.method == "POST" && seen.json()["name"] == "" {
            return Reply::empty(400);
        }
        let reply = shelf.serve(seen);
        let shown: Value = serde_json::from_slice(&reply.body).unwrap_or_default();
        if shown["name"] == "" { opaque() } else { reply }
    })
}

#[test]
fn a_write_that_crashed_after_it_had_stored_its_value_is_among_the_steps() {
    let server = notes();
    let run = Restest::run(&document(collection("/notes")), &server);
    let run = run.set("engine.maxConcurrency=1").requests(6000).finish();
    let statuses = |bug: &Value| -> Vec<Value> {
        bug["steps"].as_array().unwrap().iter().map(|step| step["status"].clone()).collect()
    };
    let errors = bugs(&run, "error");
    assert!(causes(&run).iter().any(|it| statuses(it)[1..] == [500, 500]), "{}", run.stdout);
    let count = format!("Errors: {} still there", errors.len());
    let (found, again) = (run.stdout.clone(), replay(run, &notes()).exits(1).stdout);
    assert!(again.contains(&count), "{found}{again}");
}

#[test]
fn a_message_that_names_another_resource_of_the_run_is_one_bug() {
    let mut titles = vec![];
    let server = Server::start(move |seen| {
        match (seen.json()["title"].as_str(), &seen.json()["count"]) {
            (Some(_), count) if *count == 0 && !titles.is_empty() => Reply::json(
                500,
                json!({"message": format!("slot zero is held by {} now", titles[titles.len() / 2])}),
            ),
            (Some(title), _) => {
                let is_word = title.len() >= 8
                    && title.len() < 13
                    && title.bytes().all(|it| it.is_ascii_lowercase());
                titles.extend(is_word.then(|| title.to_owned()));
                Reply::empty(204)
            }
            _ => Reply::empty(400),
        }
    });
    let run = Restest::run(&forms(&["/apples"]), &server).requests(1500).finish().exits(1);
    assert!(only_bug(&run, "error")["causes"].as_array().unwrap().len() > 1);
}

#[test]
fn a_password_that_is_too_long_is_masked_and_still_replayed() {
    let form = json!({"type": "object", "required": ["password"], "properties": {"password": {"type": "string"}}});
    let start = || {
        Server::start(|seen| match seen.json()["password"].as_str() {
            Some(text) if text.len() > 72 && text.contains(|it| !text.starts_with(it)) => opaque(),
            Some(_) => Reply::empty(204),
            None => Reply::empty(400),
        })
    };
    let server = start();
    let run = Restest::run(&document(json!({"/hashes": {"post": body(form)}})), &server);
    let run = run.requests(1500).finish().exits(1);
    let steps = only_bug(&run, "error")["steps"].to_string();
    assert!(steps.contains("REDACTED-Secret.1xxxx"), "{steps}");
    replay(run, &start()).exits(1);
}

#[test]
fn a_multipart_type_with_no_boundary_is_tried() {
    let server = Server::start(|seen| match seen.header("content-type") {
        Some("multipart/form-data") => opaque(),
        _ => Reply::empty(204),
    });
    let run = Restest::run(&forms(&["/apples"]), &server).requests(1500).finish().exits(1);
    assert_eq!(only_bug(&run, "error")["title"], "Malformed content in body of POST /apples");
}

#[test]
fn a_malformed_body_is_one_bug_whatever_each_operation_says() {
    let server = Server::start(|seen| match (seen.header("content-type"), seen.path()) {
        (Some("multipart/form-data"), "/apples") => opaque(),
        (Some("multipart/form-data"), _) => Reply::of(500, "text/plain", "boundary was not found"),
        _ => Reply::empty(204),
    });
    let run = Restest::run(&forms(&["/apples", "/pears"]), &server).requests(3000).finish();
    assert_eq!(only_bug(&run, "error")["operations"].as_array().unwrap().len(), 2);
}

#[test]
fn a_crash_that_its_own_attempts_left_behind_is_not_taken_for_the_steps() {
    // It stores an empty name before it crashes, and from then on crashes on each update of that note.
    let start = || {
        let mut shelf = Shelf::default();
        let mut broken = BTreeSet::new();
        Server::start(move |seen| {
            let (reply, path) = (shelf.serve(seen), seen.path().to_owned());
            let is_update = matches!(seen.method.as_str(), "PUT" | "PATCH") && reply.status == 200;
            if is_update && (seen.json()["name"] == "" || broken.contains(&path)) {
                broken.insert(path);
                return Reply::of(500, "text/plain", "cannot index a note without words");
            }
            reply
        })
    };
    let server = start();
    let run = Restest::run(&document(collection("/notes")), &server).requests(3000).finish();
    let again = replay(run.exits(1), &start());
    assert!(again.code != 0 && !again.stdout.contains("gone"), "{}", again.stdout);
}

#[test]
fn a_crash_that_no_steps_bring_back_is_never_called_gone() {
    let mut requests = 0;
    let server = Server::start(move |_| {
        requests += 1;
        if requests > 20 { opaque() } else { Reply::json(200, json!({})) }
    });
    let api = document(json!({"/stats": {"get": operation()}}));
    let run = Restest::run(&api, &server).requests(200).finish().exits(1);
    assert_eq!(only_bug(&run, "error")["fromNothing"], false);
    let fresh = Server::start(|_| Reply::json(200, json!({})));
    assert!(replay(run, &fresh).exits(3).stdout.contains("could not tell"));
}

#[test]
fn a_503_or_a_dropped_connection_that_an_input_sets_off_is_a_crash() {
    for crash in [|| Reply::empty(503), Reply::hang_up] {
        let mut api = forms(&["/apples"]);
        api["paths"]["/health"] = json!({"get": operation()});
        let server = Server::start(move |seen| match seen.path() {
            "/health" => Reply::empty(204),
            _ if seen.json()["count"] == 0 => crash(),
            _ => Reply::empty(204),
        });
        let run = Restest::run(&api, &server).set("checks.invalidDataAccepted=false");
        let run = run.requests(1500).finish().exits(1);
        let bug = only_bug(&run, "error");
        assert_eq!(
            (&bug["reproduces"], &bug["title"]),
            (&json!("alone"), &json!("Zero in body.count of POST /apples"))
        );
        assert!(run.stdout.contains("crash") && !run.stdout.contains("gateway"), "{}", run.stdout);
    }
}

#[test]
fn a_crash_that_an_unrelated_write_brought_about_is_never_called_gone() {
    let mut paths = collection("/orders");
    paths["/orders/{id}/pay"] = keyed(&["id"], "integer", json!({"post": operation()}));
    paths["/rates"] = forms(&["/rates"])["paths"]["/rates"].take();
    // One negative rate breaks every payment, and by then the order that was paid first is gone.
    let start = || {
        let (mut shelf, mut first_paid, mut is_poisoned) = (Shelf::default(), None, false);
        Server::start(move |seen| match seen.segments()[..] {
            ["rates"] => {
                is_poisoned |= first_paid.is_some() && seen.json()["count"].as_i64() < Some(-1);
                shelf.things.retain(|id, _| !is_poisoned || Some(*id) != first_paid);
                Reply::empty(204)
            }
            [_, id, "pay"] => match id.parse().ok().filter(|id| shelf.things.contains_key(id)) {
                None => Reply::empty(404),
                Some(_) if is_poisoned => opaque(),
                Some(id) => {
                    Reply::empty(204).header("First", &first_paid.get_or_insert(id).to_string())
                }
            },
            _ => shelf.serve(seen),
        })
    };
    let server = start();
    let run = Restest::run(&document(paths), &server).requests(3000).finish().exits(1);
    let again = replay(run, &start());
    assert!(again.code != 0 && !again.stdout.contains("gone"), "{}", again.stdout);
}

#[test]
fn an_odd_value_where_any_value_crashes_is_no_second_bug() {
    let mut paths = collection("/notes");
    let tagged = body(json!({"type": "object", "required": ["name"],
        "properties": {"name": {"type": "string"}, "tag": {"type": "string"}}}));
    (paths["/notes"]["post"], paths["/notes/{id}"]["put"]) = (tagged.clone(), tagged);
    let mut shelf = Shelf::default();
    let server = Server::start(move |seen| match (&*seen.method, seen.json()["tag"].as_str()) {
        ("POST", Some(_)) | ("PUT", Some("")) => opaque(),
        _ => shelf.serve(seen),
    });
    let run = Restest::run(&document(paths), &server).set("engine.maxConcurrency=1");
    let bug = only_bug(&run.requests(3000).finish(), "error");
    assert_eq!(bug["title"], "An ordinary value in body.tag of POST /notes and 1 other operation");
}

#[test]
fn values_that_crash_only_beside_one_option_are_one_bug() {
    let mut api = forms(&["/apples"]);
    api["paths"]["/apples"]["post"]["parameters"] =
        json!([{"name": "reply", "in": "query", "schema": {"enum": ["diff"]}}]);
    let server = checking(|seen, sent| {
        let is_odd = sent["title"] == "" || sent["count"].as_i64() < Some(0);
        (is_odd && seen.query("reply").is_some()).then(opaque)
    });
    let run = Restest::run(&api, &server).set("engine.maxConcurrency=1").requests(4000);
    assert_eq!(only_bug(&run.finish(), "error")["reproduces"], "alone");
}
