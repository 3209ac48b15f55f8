//! Dictionaries: ours, RESTler's, and those that a run saves.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::plans::{POLITE, office, office_server, planned, sent};
use crate::support::{Restest, Server};

const HEAD: &str = "version: 1\nname: mine\nkeyedBy: operationAndParameter\n";

fn with(run: Restest, dictionary: &str) -> Restest {
    run.file("d.yaml", dictionary).args(&["--dictionary", "d.yaml"])
}

fn politely(server: &Server, sections: &str) -> Restest {
    with(planned(server, POLITE), &format!("{HEAD}{sections}"))
}

fn desks(server: &Server) -> Vec<Value> {
    let bodies: Vec<_> = sent(server, "POST", "/desks").iter().map(|seen| seen.json()).collect();
    assert!(bodies.len() > 1);
    bodies
}

#[test]
fn given_values_are_sent_as_they_were_written() {
    let server = office_server();
    let values = "values:\n  GET /bookings: {where: [1.10]}\n  addDesk: {body.title: [NO], body.site.zone: [north]}";
    let run = politely(&server, values).requests(80).finish();
    assert_eq!(sent(&server, "GET", "/bookings")[0].query("where").unwrap(), "1.10");
    assert!(
        desks(&server).iter().any(|desk| desk["title"] == "NO" && desk["site"]["zone"] == "north")
    );
    assert!(
        run.report()["dictionaries"]["read"]
            .as_array()
            .unwrap()
            .contains(&json!({"name": "mine", "from": "d.yaml"}))
    );
}

#[test]
fn a_dictionary_called_fresh_does_not_have_its_values_scrambled() {
    let server = office_server();
    let dictionary = HEAD.replace("mine", "fresh") + "values: {addDesk: {body.title: [walnut]}}";
    with(planned(&server, POLITE), &dictionary).requests(200).finish();
    let desks = desks(&server);
    // Scrambling keeps the length. The words that a sequence makes up are longer.
    let titles = desks.iter().filter_map(|desk| desk["title"].as_str());
    let alike: BTreeSet<_> = titles.filter(|title| title.len() == "walnut".len()).collect();
    assert_eq!(alike, BTreeSet::from(["walnut"]));
}

#[test]
fn a_whole_body_is_sent_whole() {
    let server = office_server();
    politely(&server, "values: {addDesk: {body: [{title: t, extra: [1]}]}}").requests(20).finish();
    assert_eq!(desks(&server)[0], json!({"title": "t", "extra": [1]}));
}

#[test]
fn a_pin_holds_for_every_field_of_its_name_under_every_strategy() {
    let server = office_server();
    let pins =
        format!("{HEAD}pinned:\n  findBookings: {{zone: [south]}}\n  '*': {{zone: [north]}}");
    with(Restest::run(&office(), &server), &pins).requests(400).finish();
    assert!(
        sent(&server, "GET", "/bookings")
            .iter()
            .all(|seen| seen.query("zone").as_deref() == Some("south"))
    );
    let desks = desks(&server);
    let zones: BTreeSet<_> =
        desks.iter().filter_map(|desk| desk.pointer("/site/zone")).map(Value::to_string).collect();
    assert_eq!(zones, BTreeSet::from(["\"north\"".to_owned()]));
}

#[test]
fn an_id_pinned_for_every_operation_is_read_and_never_deleted() {
    let server = office_server();
    politely(&server, "pinned: {'*': {id: [desk-mine]}}").requests(100).finish();
    assert!(sent(&server, "GET", "/desks").iter().all(|seen| seen.path() == "/desks/desk-mine"));
    assert!(!sent(&server, "DELETE", "/desks").is_empty());
    assert!(sent(&server, "DELETE", "/desks/desk-mine").is_empty());
}

#[test]
fn a_unique_value_gets_a_new_ending_each_time() {
    let server = office_server();
    let only = ["--include", "addDesk"];
    politely(&server, "unique: {'*': {title: [desk-]}}").args(&only).requests(20).finish();
    let desks = desks(&server);
    let titles: BTreeSet<_> = desks.iter().filter_map(|desk| desk["title"].as_str()).collect();
    assert!(
        titles.len() == desks.len() && titles.iter().all(|title| title.starts_with("desk-")),
        "{desks:?}"
    );
}

#[test]
fn entries_that_fit_nothing_get_one_warning_with_lines_and_likely_fixes() {
    let values = "values:\n  addDsk: {a: [1], b: [1]}\n  addDesk:\n    title: [x]\n    body.kind: [sit]\n    body.audited: [x]\n  \
                  POST /desks: {body.floor: [1]}\n  getDesk:\n";
    let run = politely(&office_server(), values).requests(3).finish();
    assert_eq!(run.stderr.lines().count(), 1, "{run:?}");
    for said in [
        "d.yaml: 6 entries are not used",
        "line 5 and 1 more (no operation matches \"addDsk\"; did you mean \"addDesk\"?)",
        "line 7 (addDesk has no \"title\"; did you mean \"body.title\"?)",
        "line 8 (the place has an enum",
        "line 9 (the property is readOnly",
        "line 10 (the file also names this operation by its id",
    ] {
        assert!(run.stderr.contains(said), "{said}: {run:?}");
    }
}

#[test]
fn a_hint_that_was_never_used_is_in_the_report() {
    let run =
        politely(&office_server(), "pinned: {addDesk: {body.floor: [3]}}").args(&["--read-only"]);
    let report = run.requests(5).finish().report();
    assert_eq!(report["unusedHints"], json!(["d.yaml:4: the values for body.floor in addDesk"]));
}

#[test]
fn a_bad_dictionary_is_reported_and_the_run_goes_on() {
    let bad = [
        ("d/1.yaml", "version: 2".to_owned(), "1.yaml:1: a dictionary needs `version: 1`"),
        (
            "d/2.yml",
            HEAD.replace("operationAndParameter", "type") + "values: {}",
            "2.yml:3: keyedBy",
        ),
        (
            "d/3.yaml",
            HEAD.replace("mine", "fuzzing") + "values: {}",
            "3.yaml:2: choose another name",
        ),
        (
            "d/4.yaml",
            format!("{HEAD}values:\n  getDesk:\n    id:"),
            "4.yaml:6: values.getDesk.id: found null, expected a list",
        ),
        ("d/5.json", "{\"version\": 1,".to_owned(), "not valid YAML or JSON"),
        ("d/6.yaml", HEAD.to_owned(), "needs `values`"),
    ];
    let server = office_server();
    let command = Restest::run(&office(), &server)
        .file("empty/notes.txt", "")
        .file("d/good.yaml", format!("{HEAD}values: {{}}"));
    let command = bad.iter().fold(command, |command, (name, text, _)| command.file(name, text));
    let paths = ["--dictionary", "d", "--dictionary", "empty", "--dictionary", "missing.yaml"];
    let run =
        command.args(&paths).args(&["--include", "findBookings"]).requests(1).finish().exits(0);
    let refused = run.report()["dictionaries"]["refused"].take();
    assert_eq!(refused.as_array().unwrap().len(), bad.len() + 2);
    for (index, (name, _, said)) in bad.iter().enumerate() {
        assert!(run.stderr.contains(said) && run.stdout.contains(name), "{said}: {run:?}");
        assert_eq!(refused[index]["from"], *name);
    }
}

#[test]
fn a_dictionary_whose_pins_would_be_lost_stops_the_run_and_says_why() {
    let ours = |sections: &str| format!("{HEAD}{sections}").into_bytes();
    let pins = "pinned: {'*': {zone: [north]}}";
    let wide = ours(pins).into_iter().flat_map(|byte| [byte, 0]).collect();
    let server = office_server();
    for (content, said) in [
        (ours("pinned:\n  *:\n    zone: [north]"), "d.yaml:5: this is not valid YAML"),
        (ours("pinned\n  '*': {zone: [north]}"), "has pins"),
        (ours("pined: {'*': {zone: [north]}}"), "did you mean \"pinned\""),
        (ours("always: {'*': {zone: [north]}}"), "unknown member \"always\""),
        (ours("pinned: {'*': {zone: north}}"), "expected a list"),
        (pins.into(), "needs `version: 1`"),
        (
            [&ours("pinned: {'*': {zone: [Z")[..], b"\xfcrich]}}"].concat(),
            "d.yaml: line 4 is not UTF-8",
        ),
        (wide, "is not UTF-8"),
        (r#"{"restler_custom_payload": {"zone": ["north"]"#.into(), "has pins"),
        (ours("pinned: {'*': {zoen: [north]}}"), "d.yaml:4: no operation has \"zoen\""),
        (ours("pinned: {addDsk: {body.floor: [1]}}"), "did you mean \"addDesk\""),
        (ours("pinned: {addDesk: {body.audited: [x]}}"), "readOnly"),
        (ours("pinned: {'*': {zone: []}}"), "no value"),
    ] {
        let run = Restest::run(&office(), &server).file("d.yaml", content);
        let run = run.args(&["--dictionary", "d.yaml"]).requests(5).finish().exits(2);
        assert!(run.stderr.contains(said), "{said}: {run:?}");
    }
    assert!(server.seen().is_empty());
}

#[test]
fn a_missing_dictionary_stops_a_run_that_writes_unless_the_run_is_to_save_it() {
    let server = office_server();
    let run = || planned(&server, POLITE).args(&["--dictionary", "gone.json"]).requests(5);
    assert!(run().finish().exits(2).stderr.contains("gone.json: cannot be read"));
    assert!(server.seen().is_empty());
    run().args(&["--read-only"]).finish().exits(0);
    assert!(run().args(&["--save-dictionary", "gone.json"]).finish().path("gone.json").exists());
}

#[test]
fn a_run_that_writes_goes_on_when_what_is_lost_pins_no_write() {
    for sections in [
        "# pinned: later\nvalues: {addDesk: {body.pinned: [true]",
        "valeus: {addDesk: {body.floor: [1]}}",
        "pinned: {findBookings: {zoen: [north]}}",
    ] {
        let server = office_server();
        let run = politely(&server, sections).requests(20).finish();
        assert!(
            run.stderr.contains("d.yaml") && !sent(&server, "POST", "/desks").is_empty(),
            "{run:?}"
        );
    }
}

#[test]
fn restlers_dictionary_is_read_as_it_is() {
    let server = office_server();
    let theirs = json!({
        "restler_fuzzable_string": ["fuzzstring"],
        "restler_fuzzable_string_unquoted": [],
        "restler_custom_payload": {"floor": ["7"], "/site/zone": ["north"], "/bookings/get/where": "here"},
        "restler_custom_payload_header": {"X-Tenant": ["acme"]},
        "restler_custom_payload_query": {"api-version": ["2"]},
        "restler_custom_payload_uuid4_suffix": {"title": "desk"},
    });
    let run = with(planned(&server, POLITE), &theirs.to_string()).requests(80).finish();
    assert_eq!(run.stderr, "");
    let desk = &desks(&server)[0];
    assert_eq!((&desk["floor"], &desk["site"]["zone"]), (&json!(7), &json!("north")));
    assert!(
        desk["title"].as_str().is_some_and(|title| title.starts_with("desk") && title != "desk")
    );
    let bookings = sent(&server, "GET", "/bookings");
    assert_eq!(bookings[0].query("where").unwrap(), "here");
    assert!(bookings.iter().any(|seen| seen.query("zone").as_deref() == Some("fuzzstring")));
    for seen in server.seen() {
        assert!(
            seen.header("x-tenant") == Some("acme") && seen.query("api-version").is_some(),
            "{seen:?}"
        );
        assert!(!seen.path().contains("fuzzstring"));
    }
}

#[test]
fn a_saved_dictionary_starts_the_next_run_warm_and_holds_no_secret_and_no_id_to_delete() {
    let server = office_server();
    let given = "values:\n  findBookings: {where: [hall]}\n  addDesk: {body.password: [hunter2-Secret]}\n  deleteDesk: {id: [desk-0]}";
    let first =
        politely(&server, given).args(&["--save-dictionary", "warm.json"]).requests(80).finish();
    let saved = first.read("warm.json");
    assert!(desks(&server).iter().any(|desk| desk["password"] == "hunter2-Secret"));
    assert!(!saved.contains("password") && !saved.contains("deleteDesk"), "{saved}");

    let fresh = office_server();
    let again = ["--dictionary", "warm.json", "--save-dictionary", "warm.json"];
    let second =
        first.then(&["run", "api.json", "--url", &fresh.url]).args(&again).requests(20).finish();
    assert_eq!(second.stderr, "");
    assert_eq!(sent(&fresh, "GET", "/bookings")[0].query("where").unwrap(), "hall");
}

#[test]
fn saving_never_replaces_a_file_that_the_user_wrote() {
    let run = politely(&office_server(), "values: {}")
        .args(&["--save-dictionary", "d.yaml"])
        .finish()
        .exits(2);
    assert!(run.read("d.yaml").starts_with(HEAD));
}
