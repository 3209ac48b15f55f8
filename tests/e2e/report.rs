//! `report.json`, the screen, events, baselines and the files made afterwards.

use std::path::Path;

use serde_json::{Value, json};

use crate::generated::assert_fits;
use crate::report_sums::assert_adds_up;
use crate::support::{Finished, Reply, Restest, Seen, Server, document, operation};

/// A GET with no inputs for each name.
pub fn plain_document(names: &[&str]) -> Value {
    let get =
        |name| json!({"get": {"operationId": name, "responses": {"default": {"description": ""}}}});
    document(names.iter().map(|name| (format!("/{name}"), get(name))).collect())
}

/// Every path that starts with `/bad` fails in the same words.
pub fn answer(request: &Seen) -> Reply {
    match request.path().starts_with("/bad") {
        true => Reply::json(500, json!({"error": "the \u{1b}[2Jpool is \u{202e}dry"})),
        false => Reply::empty(200),
    }
}

fn again(run: Finished, server: &Server, more: &[&str]) -> Finished {
    run.then(&["run", "api.json", "--url", &server.url]).args(more).requests(60).finish()
}

#[test]
fn the_report_starts_with_the_keys_of_restest_in_their_order() {
    let server = Server::start(answer);
    let run =
        Restest::run(&plain_document(&["good", "bad"]), &server).requests(60).finish().exits(1);
    let report = run.report();
    let keys: Vec<&str> = report.as_object().unwrap().keys().map(String::as_str).collect();
    assert_eq!(
        keys[..29].join(" "),
        "tool faultCatalogue createdAt api run cutShort verdict unauthorized toldToWait totals \
         operations skippedOperations documentIssues keysNotGiven notChecked dictionaries limits \
         settings engine phases timeline replies serverErrors faultsByCategory faultsByStatus \
         faultsByOperation findings schema bugs"
    );
    assert_adds_up(&report);
    assert_eq!(report["totals"]["requests"], server.seen().len());
    assert_eq!(report["findings"].as_array().unwrap().len(), 5);
    assert!(Path::new(report["run"]["document"].as_str().unwrap()).is_absolute());

    let page = run.read("restest-out/report.html");
    let (_, data) = page.split_once(r#"<script type="application/json" id="report">"#).unwrap();
    assert_eq!(serde_json::from_str::<Value>(data.split('<').next().unwrap()).unwrap(), report);
}

#[test]
fn the_screen_folds_a_shared_message_and_passes_on_no_escape() {
    let server = Server::start(answer);
    let api = plain_document(&["good", "bad1", "bad2", "bad3"]);
    let run = Restest::run(&api, &server).requests(60).finish().exits(1);
    let screen = &run.stdout;
    assert_eq!(run.report()["causes"].as_array().unwrap().len(), 3);
    assert_eq!(screen.matches("curl -i").count(), 1, "{screen}");
    assert!(screen.contains("and 2 other operations"), "{screen}");
    assert!(screen.contains("1 of 4 operations reached a 2xx"), "{screen}");
    assert!(!screen.contains(['\u{1b}', '\u{202e}']) && screen.lines().count() < 45, "{screen}");
}

#[test]
fn events_run_from_one_start_to_one_finish_even_after_ctrl_c() {
    let server =
        Server::start(|request| answer(request).after(std::time::Duration::from_millis(5)));
    let restest =
        Restest::run(&plain_document(&["good", "bad"]), &server).args(&["--output", "json"]);
    let child = restest.spawn();
    server.wait_for(40);
    let run = restest.signal(child, libc::SIGINT).exits(130);
    let events: Vec<Value> =
        run.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    events.iter().for_each(|event| assert_fits("event", event));
    let names = events.iter().map(|event| event["event"].as_str().unwrap());
    let names: Vec<&str> = names.filter(|name| *name != "progress").collect();
    assert_eq!(names, ["runStarted", "causeFound", "runFinished"]);
    let last = events.last().unwrap();
    assert_eq!((&last["verdict"], &last["exitCode"]), (&json!("stopped"), &json!(130)));
    assert_eq!(last["totals"], run.report()["totals"]);
}

#[test]
fn a_known_cause_does_not_fail_the_run_and_a_new_one_on_its_operation_does() {
    let server = Server::start(answer);
    let run =
        Restest::run(&plain_document(&["good", "bad"]), &server).requests(60).finish().exits(1);
    let run = run.then(&["baseline", "restest-out"]).finish().exits(0);
    let first = run.read("restest-baseline.json");
    let with_it = ["--baseline", "restest-baseline.json"];

    let run = again(run, &server, &[with_it, ["--seed", "2"]].concat()).exits(0);
    let report = run.report();
    assert_eq!(
        (&report["verdict"], &report["causes"][0]["known"]),
        (&json!("onlyKnownErrors"), &json!(true))
    );
    assert!(report["totals"]["errors"].as_u64() > Some(0));
    let run = run.then(&["baseline"]).finish().exits(0);
    assert_eq!(run.read("restest-baseline.json"), first, "another seed gives the same file");

    let changed = Server::start(|request| match request.path() {
        "/bad" => Reply::json(500, json!({"error": "something else entirely"})),
        _ => Reply::empty(200),
    });
    let run = again(run, &changed, &with_it).exits(1);
    assert!(run.stdout.contains("no longer seen"), "{}", run.stdout);
    assert_eq!(run.report()["baseline"]["notSeen"][0]["id"], report["bugs"][0]["id"]);

    let entries = |run: &Finished| run.read("restest-baseline.json").matches("\"id\"").count();
    let run = run.then(&["baseline"]).finish().exits(0);
    assert_eq!(entries(&run), 2);
    assert_eq!(entries(&run.then(&["baseline", "--prune"]).finish().exits(0)), 1);
}

#[test]
fn a_bad_baseline_is_refused_before_anything_is_sent() {
    let server = Server::start(answer);
    for (content, said) in [
        ("{\n\"schema\": 1,\n\"causes\": [{}]}", "missing field `id` at line 3"),
        (r#"{"schema": 3, "bugs": []}"#, "format 3"),
        ("<html>", "line 1"),
    ] {
        let restest = Restest::run(&plain_document(&["good"]), &server).file("known.json", content);
        let run = restest.args(&["--baseline", "known.json"]).finish().exits(2);
        assert!(run.stderr.contains("known.json") && run.stderr.contains(said), "{}", run.stderr);
    }
    assert!(server.seen().is_empty());
}

#[test]
fn reports_made_afterwards_are_those_that_the_run_makes() {
    let server = Server::start(answer);
    let formats = ["--report", "junit,sarif,har,markdown,wfc"];
    let api = format!("{:#}", plain_document(&["good", "bad"]));
    let restest =
        Restest::command(&["run", "api.json", "--url", &server.url]).file("api.json", &api);
    let run = restest.args(&formats).requests(60).finish().exits(1);
    let report = run.read("restest-out/report.json");
    let run =
        run.then(&["report", "restest-out", "--out", "later"]).args(&formats).finish().exits(0);
    for name in ["junit.xml", "report.sarif", "report.har", "report.md", "report.wfc.json"] {
        assert_eq!(run.read(&format!("later/{name}")), run.read(&format!("restest-out/{name}")));
    }
    assert_eq!(run.read("restest-out/report.json"), report);
    assert!(run.read("later/junit.xml").contains(r#"tests="2" failures="1" errors="0""#));

    let sarif: Value = serde_json::from_str(&run.read("later/report.sarif")).unwrap();
    let place = &sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    let path_line = api.lines().position(|line| line.contains("\"/bad\"")).unwrap() + 1;
    assert_eq!(place["artifactLocation"]["uri"], "api.json");
    assert_eq!(place["region"]["startLine"], path_line + 1);

    // A later run deletes our own files, and leaves another tool's.
    std::fs::write(run.path("restest-out/junit.xml"), "<testsuites/>").unwrap();
    let run = again(run, &server, &[]).exits(1);
    assert_eq!(run.read("restest-out/junit.xml"), "<testsuites/>");
    for name in ["report.sarif", "report.har", "report.md", "report.wfc.json"] {
        assert!(!run.path("restest-out").join(name).exists(), "{name}");
    }
}

#[test]
fn a_run_that_reached_nothing_is_not_green_in_junit() {
    let server = Server::start(|_| Reply::empty(404));
    let restest = Restest::run(&plain_document(&["gone"]), &server).args(&["--report", "junit"]);
    let run = restest.requests(20).finish().exits(3);
    assert!(run.read("restest-out/junit.xml").contains(r#"errors="1""#));
}

#[test]
fn files_of_format_1_still_open() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-1");
    let report = restest::report::read(&folder).unwrap();
    let baseline = restest::report::baseline::read(&folder.join("baseline.json")).unwrap();
    assert!(baseline.has_cause(&report.causes[0].id));
    assert_eq!(report.fixes[0].needs, restest::report::model::Need::Repair);
    let mut stored = 0;
    restest::store::read(&folder.join("run.sqlite"), |_| stored += 1).unwrap();
    assert_eq!(stored, report.totals.requests);
}

#[test]
fn what_is_no_report_is_refused_by_name() {
    for command in [&["doctor"][..], &["baseline"], &["report", "--report", "junit"]] {
        let missing = Restest::command(command).args(&["nowhere"]).finish().exits(2);
        assert!(missing.stderr.contains("cannot read nowhere"), "{}", missing.stderr);
        let other =
            Restest::command(command).file("restest-out/report.json", "{}").finish().exits(2);
        assert!(other.stderr.contains("report.json: missing field"), "{}", other.stderr);
    }
}

#[test]
fn a_secret_that_the_api_hands_out_is_in_no_output() {
    const SECRET: &str = "quietlygivenword";
    let server = Server::start(|request| {
        let body = json!({"message": format!("no use for {SECRET} here"), "token": SECRET});
        match request.path() {
            "/good" => Reply::empty(200),
            "/bad" => Reply::json(500, body),
            _ => Reply::json(400, body),
        }
    });
    let restest = Restest::run(&plain_document(&["good", "bad", "picky"]), &server);
    let everything = ["--store", "--report", "junit,sarif,har,markdown,wfc"];
    let run = restest.args(&everything).requests(40).finish().exits(1);
    assert!(run.stdout.contains("no use for") && !run.stdout.contains(SECRET), "{}", run.stdout);
    for file in std::fs::read_dir(run.path("restest-out")).unwrap().flatten() {
        let content = std::fs::read(file.path()).unwrap();
        assert!(!String::from_utf8_lossy(&content).contains(SECRET), "{:?}", file.path());
    }
}

#[test]
fn a_run_that_did_not_test_an_operation_prunes_none_of_its_bugs() {
    let paths = json!({"/a": {"get": operation()}, "/b": {"get": operation()}});
    let crashing = Server::start(|seen| Reply::empty(if seen.path() == "/a" { 500 } else { 200 }));
    let mut done = Restest::run(&document(paths), &crashing).requests(30).finish().exits(1);
    done = done.then(&["baseline"]).finish().exits(0);
    let known = done.read("restest-baseline.json");
    let locked = Server::start(|_| Reply::empty(401));
    let half_locked =
        Server::start(|seen| Reply::empty(if seen.path() == "/a" { 403 } else { 200 }));
    for (server, included, code) in
        [(&crashing, "GET /b", 0), (&half_locked, "GET /*", 0), (&locked, "GET /*", 3)]
    {
        done = done
            .then(&["run", "api.json", "--url", &server.url, "--include", included])
            .requests(30)
            .finish();
        done = done.then(&["baseline", "--prune"]).finish().exits(code);
        assert_eq!(done.read("restest-baseline.json"), known, "{included}");
    }
}
