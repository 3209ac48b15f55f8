//! Plans, filters, links and hints.

use std::collections::BTreeSet;
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::{Reply, Restest, Seen, Server, document};

/// An API whose names give no clue that a desk's `serial` is a booking's `where`.
pub fn office() -> Value {
    let fine =
        json!({"2XX": {"description": ""}, "4XX": {"description": ""}, "5XX": {"description": ""}});
    let text = json!({"type": "string"});
    let body = |properties: Value| json!({"required": true, "content": {"application/json": {"schema": {"type": "object", "required": ["title"], "properties": properties}}}});
    let made = json!({"content": {"application/json": {"schema": {"type": "object", "properties": {"id": text, "plate": {"type": "object", "properties": {"serial": text}}}}}}, "description": ""});
    document(json!({
        "/desks": {
            "post": {"operationId": "addDesk", "tags": ["desks"], "responses": {"201": made}, "requestBody": body(json!({
                "title": text, "floor": {"type": "integer"}, "kind": {"enum": ["sit", "stand"]},
                "site": {"type": "object", "properties": {"zone": text}},
                "password": text, "audited": {"type": "string", "readOnly": true},
            }))},
        },
        "/desks/{id}": {
            "parameters": [{"name": "id", "in": "path", "required": true, "schema": text}],
            "get": {"operationId": "getDesk", "tags": ["desks"], "responses": fine},
            "delete": {"operationId": "deleteDesk", "tags": ["desks"], "responses": fine},
        },
        "/bookings": {"get": {"operationId": "findBookings", "responses": fine, "parameters": [
            {"name": "where", "in": "query", "required": true, "schema": text},
            {"name": "zone", "in": "query", "schema": text},
        ]}},
    }))
}

pub fn office_server() -> Server {
    let mut made = 0;
    Server::start(move |seen| match (seen.method.as_str(), &seen.segments()[..]) {
        ("POST", ["desks"]) => {
            made += 1;
            Reply::json(
                201,
                json!({"id": format!("desk-{made}"), "plate": {"serial": format!("serial-{made}")}}),
            )
        }
        (_, ["desks", id]) if !id.starts_with("desk-") => Reply::empty(404),
        _ => Reply::empty(204),
    })
}

pub fn sent(server: &Server, method: &str, start: &str) -> Vec<Seen> {
    let mut seen = server.seen();
    seen.retain(|one| one.method == method && one.path().starts_with(start));
    seen
}

pub fn planned(server: &Server, plan: &str) -> Restest {
    Restest::run(&office(), server).file("plan.yaml", plan).args(&[
        "--campaign",
        "plan.yaml",
        "--seed",
        "1",
    ])
}

/// A plan that sends only requests meant to work.
pub const POLITE: &str = "version: 2\nstrategies: [{name: a, share: 100, kind: nominal, sources: [source: enum, source: dictionaries, source: observed, source: random]}]\n";

fn routes(server: &Server) -> String {
    let route = |seen: &Seen| format!("{} {}", seen.method, seen.segments()[0]);
    server
        .seen()
        .iter()
        .map(route)
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect::<Vec<_>>()
        .join(", ")
}

#[test]
fn the_printed_plan_is_accepted_as_it_is() {
    let printed = Restest::command(&["run", "--print-campaign"]).finish().exits(0).stdout;
    let run = planned(&office_server(), &printed).requests(5).finish();
    assert_eq!((run.stderr.as_str(), &run.report()["run"]["plan"]), ("", &json!("plan.yaml")));
}

#[test]
fn no_request_leaves_for_an_operation_that_a_filter_leaves_alone() {
    for (words, plan, expected) in [
        (&["--read-only"][..], "", "GET bookings, GET desks"),
        (&["--include", "tag:desks", "--exclude", "delete /desks/*"], "", "GET desks, POST desks"),
        (&["--include", "getDesk", "--include", "/book*"], "", "GET bookings, GET desks"),
        (
            &[],
            "operations: {methods: [get, Post], only: [addDesk, 'DELETE /desks/{id}']}",
            "POST desks",
        ),
        (&[], "operations: {except: ['*Desk']}", "GET bookings"),
    ] {
        let server = office_server();
        let run =
            planned(&server, &format!("version: 2\n{plan}")).args(words).requests(150).finish();
        assert_eq!(routes(&server), expected, "{run:?}");
        assert!(run.read("restest-out/report.json").contains("leftAloneByThePlan"));
    }
}

#[test]
fn a_filter_that_matches_nothing_or_leaves_nothing_sends_nothing() {
    let server = office_server();
    for (words, code, said) in [
        (
            &["--exclude", "deleteDsk"][..],
            2,
            "--exclude: no operation matches \"deleteDsk\"; did you mean \"deleteDesk\"?",
        ),
        (&["--include", "tag:desk"], 2, "did you mean \"tag:desks\"?"),
        (&["--include", "addDesk", "--read-only"], 3, "nothing was tested"),
    ] {
        let run = Restest::run(&office(), &server).args(words).finish().exits(code);
        assert!(run.stderr.contains(said), "{run:?}");
    }
    assert!(server.seen().is_empty());
}

#[test]
fn a_bad_plan_is_refused_at_its_line_and_sends_nothing() {
    let server = office_server();
    let strategy = |rest: &str| {
        format!("version: 2\nstrategies:\n  - name: a\n    {}", rest.replace('\n', "\n    "))
    };
    let source = |text: &str| strategy(&format!("share: 100\nkind: nominal\nsources:\n  - {text}"));
    let rest = |text: &str| format!("version: 2\n{text}");
    for (plan, said) in [
        (String::new(), ":1: a plan needs `version: 2`"),
        ("version: 1\nmutates: accepted".into(), "--print-campaign"),
        (rest("$schema: x"), ":2: $schema: unknown member"),
        (
            strategy("share: 90\nkind: nominal\nsources: [source: random]"),
            ":2: the shares sum to 90",
        ),
        (
            strategy("share: 1.5\nkind: nominal\nsources: [source: random]"),
            ":4: strategies[0].share",
        ),
        (
            strategy("share: 100\nsources: [source: random]"),
            ":3: strategies[0]: missing member \"kind\"",
        ),
        (strategy("share: 100\nkind: nominl\nsources: []"), "did you mean \"nominal\"?"),
        (strategy("share: 100\nkind: nominal\nsources: []"), ":6: give at least one source"),
        (
            source("source: fuzzing"),
            ":7: strategies[0].sources[0].source: unknown word \"fuzzing\"",
        ),
        (source("dictionary: fuzzing"), ":7: the fuzz values"),
        (source("{source: random, dictionary: x}"), "exactly one of"),
        (source("{source: random, weight: 3}"), "unknown member \"weight\""),
        (
            source("weighted: [{source: random, weight: 50}, {source: enum, weight: 50}]"),
            ":7: expected a map",
        ),
        (source("weighted: {random: 100}"), "at least two"),
        (source("weighted: {random: 100, enum: 0}"), "a weight is 1 to 100"),
        (source("weighted: {random: 50, dictionary: {x: 40}}"), "the weights sum to 90"),
        (source("weighted: {random: 50, enum: 50, dictionary: {}}"), "names no dictionary"),
        (rest("operations:\n  methods: [GET, FETCH]"), ":3: \"FETCH\" is no HTTP method"),
        (rest("operations:\n  except:\n    - addDsk"), ":4: no operation matches"),
        (rest("links:\n  - {from: addDesk, take: id}"), ":3: a link needs"),
        (
            rest("links: [{from: addDesk, take: id, to: findBookings, fill: were}]"),
            "did you mean \"where\"?",
        ),
        (
            rest("perOperation:\n  addDesk: {delayAfterCreating: soon}"),
            ":3: expected a length of time",
        ),
        (
            rest("perOperation: {addDesk: {checks: {replyOfSchema: false}}}"),
            "\"checks.replyOffSchema\"?",
        ),
    ] {
        let run = planned(&server, &plan).finish().exits(2);
        assert!(
            run.stderr.starts_with("restest: plan.yaml:") && run.stderr.contains(said),
            "{said}: {run:?}"
        );
    }
    assert!(server.seen().is_empty());
}

#[test]
fn idle_parts_of_a_plan_are_only_warned_of() {
    let plan = "version: 2\noperations: {only: [findBookings, getDsk]}\nstrategies:\n\
                - {name: a, share: 100, kind: nominal, sources: [source: random, dictionary: mine]}\n\
                perOperation: {getDesk: {createOnce: true}}";
    let run = planned(&office_server(), plan).requests(3).finish().exits(0);
    for said in [
        ":2: no operation matches \"getDsk\"",
        ":4: `random` always has",
        ":5: \"getDesk\" is no POST or PUT",
        ":4: no dictionary called \"mine\"",
    ] {
        assert!(run.stderr.contains(said), "{run:?}");
    }
}

#[test]
fn a_declared_link_carries_a_value_that_no_name_suggests() {
    let annotation = json!({"producer_endpoint": "/desks", "producer_method": "POST", "producer_resource_name": "serial", "consumer_param": "where"});
    let [mut global, mut local] = [office(), office()];
    global["x-restler-global-annotations"] = json!([annotation]);
    local["paths"]["/bookings"]["get"]["x-restler-annotations"] = json!([annotation]);
    let ways: [&dyn Fn(Restest) -> Restest; 4] = [
        &|run| {
            run.file("plan.yaml", format!("{POLITE}links: [{{from: addDesk, take: plate.serial, to: findBookings, fill: where}}]"))
        },
        &|run| {
            run.file("a.json", json!({"x-restler-global-annotations": [annotation]}).to_string())
                .args(&["--annotations", "a.json"])
        },
        &|run| run.file("api.json", global.to_string()),
        &|run| run.file("api.json", local.to_string()),
    ];
    for way in ways {
        let server = office_server();
        let run = way(planned(&server, POLITE)).requests(100).finish();
        let linked =
            |seen: &Seen| seen.query("where").is_some_and(|value| value.starts_with("serial-"));
        assert!(sent(&server, "GET", "/bookings").iter().any(linked), "{run:?}");
        assert_eq!(run.report()["unusedHints"], json!([]));
    }
}

#[test]
fn a_forbidden_link_is_never_made() {
    let server = office_server();
    let run = planned(
        &server,
        &format!("{POLITE}links: [{{from: addDesk, to: deleteDesk, forbid: true}}]"),
    )
    .requests(150)
    .finish();
    assert!(!sent(&server, "GET", "/desks/desk-").is_empty());
    assert!(sent(&server, "DELETE", "/desks/desk-").is_empty());
    assert_eq!(run.report()["unusedHints"], json!([]));
}

#[test]
fn a_thing_created_once_is_reused_kept_and_left_alone_for_its_delay() {
    let ours = "version: 2\nperOperation: {addDesk: {createOnce: true, delayAfterCreating: 300ms}}";
    let theirs = r#"{"max_combinations": 9, "per_resource_settings": {"/desks": {"create_once": 1, "producer_timing_delay": 0.3}}}"#;
    for (plan, words) in [(ours, &[][..]), ("version: 2", &["--restler-settings", "restler.json"])]
    {
        let server = office_server();
        planned(&server, plan)
            .file("restler.json", theirs)
            .args(words)
            .set("engine.mostRequestsPerMinute=6000")
            .requests(100)
            .finish();
        let [created, read] = [("POST", "/desks"), ("GET", "/desks/desk-1")]
            .map(|(method, path)| sent(&server, method, path));
        assert_eq!(created.len(), 1);
        assert!(read[0].at - created[0].at >= Duration::from_millis(300));
        assert!(
            !sent(&server, "DELETE", "/desks").iter().any(|seen| seen.path() == "/desks/desk-1")
        );
    }
}

#[test]
fn no_resource_is_used_within_its_delay_even_if_a_mutation_created_it() {
    let server = office_server();
    let plan = "version: 2\nperOperation: {addDesk: {delayAfterCreating: 100ms}}";
    planned(&server, plan).requests(1500).finish();
    let created = sent(&server, "POST", "/desks");
    let uses = server.seen().into_iter().filter_map(|seen| {
        let number: usize = seen.path().strip_prefix("/desks/desk-")?.parse().ok()?;
        Some(seen.at.saturating_duration_since(created.get(number - 1)?.at))
    });
    let soonest = uses.min();
    assert!(soonest >= Some(Duration::from_millis(100)), "{soonest:?}");
}

#[test]
fn a_check_can_be_turned_off_for_one_operation() {
    let server = Server::start(|_| Reply::empty(500));
    let plan = "version: 2\nperOperation:\n  '*': {checks: {internalServerError: false}}\n  findBookings: {checks: {internalServerError: true}}";
    let report = planned(&server, plan).requests(30).finish().exits(1).report();
    let rows = report["faultsByOperation"].as_array().unwrap().iter();
    let blamed: Vec<_> =
        rows.filter(|row| row["code"] == 100).map(|row| &row["operation"]).collect();
    assert_eq!(blamed, ["findBookings"]);
}
