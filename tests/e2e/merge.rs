//! `--shard`, `restest merge`, and the other commands on a merged run.

use serde_json::{Value, json};

use crate::checks::library::{self, Flaw, KEYS};
use crate::generated::assert_fits;
use crate::support::{Finished, Reply, Restest, Server, document, operation};

/// A stored run in the folder of an earlier one, or in a new one.
fn run(earlier: Option<Finished>, server: &Server, out: &str, words: &[&str]) -> Finished {
    let first = || library::run(server);
    let signed = ["run", "api.json", "--url", &server.url, "--auth-file", "users.json"];
    let run = earlier.map_or_else(first, |earlier| earlier.then(&signed));
    // One at a time makes a run repeat.
    run.set("engine.maxConcurrency=1")
        .args(&["--store", "--out", out])
        .args(words)
        .requests(300)
        .finish()
}

fn shards(server: &Server) -> Finished {
    run(Some(run(None, server, "one", &["--shard", "1/2"])), server, "two", &["--shard", "2/2"])
}

fn report(run: &Finished, folder: &str) -> Value {
    serde_json::from_str(&run.read(&format!("{folder}/report.json"))).unwrap()
}

fn list<'v>(report: &'v Value, key: &str) -> &'v [Value] {
    report[key].as_array().unwrap()
}

fn tested(report: &Value) -> Vec<&str> {
    let rows = list(report, "operations").iter().filter(|row| row["state"] == "tested");
    rows.map(|row| row["operation"].as_str().unwrap()).collect()
}

fn assert_adds_up(whole: &Value, parts: &[Value]) {
    let sum = |all: &[Value], at: &str| -> u64 {
        all.iter().map(|it| it.pointer(at).and_then(Value::as_u64).unwrap_or(0)).sum()
    };
    for at in ["/totals/requests", "/totals/faults", "/totals/errors", "/replies/byClass/2xx"] {
        assert_eq!(whole.pointer(at).unwrap(), sum(parts, at), "{at}");
    }
    assert_eq!(sum(list(whole, "operations"), "/requests"), whole["totals"]["requests"]);
    let intervals = list(&whole["timeline"], "intervals");
    assert_eq!(sum(intervals, "/byClass/2xx"), whole["replies"]["byClass"]["2xx"]);
    for key in ["bugs", "causes", "faultsByCategory", "faultsByStatus", "faultsByOperation"] {
        assert_eq!(sum(list(whole, key), "/count"), whole["totals"]["faults"], "{key}");
    }
    assert_fits("report", whole);
}

#[test]
fn shards_divide_by_resource_and_merge_into_a_run_that_every_command_reads() {
    let server = library::serve(Some(Flaw::BookCrashes));
    let run = shards(&server).then(&["merge", "one", "two", "--out", "all"]).finish().exits(1);
    let [one, two, all] = ["one", "two", "all"].map(|folder| report(&run, folder));
    assert_eq!(tested(&one), ["listShelves", "addShelf", "getShelf", "putShelf", "deleteShelf"]);
    assert_eq!(tested(&two), ["listBooks", "addBook", "getBook", "deleteBook"]);
    assert_eq!((tested(&all).len(), &all["reach"]["testable"]), (9, &json!(9)));
    assert_adds_up(&all, &[one, two]);
    let id = all["bugs"][0]["id"].as_str().unwrap();

    ["one", "two"].iter().for_each(|it| std::fs::remove_dir_all(run.path(it)).unwrap());
    let run = run.then(&["doctor", "all"]).finish().exits(0);
    let run = run.then(&["report", "all", "--report", "junit,sarif,har,markdown,wfc"]).finish();
    let run = run.exits(0).then(&["baseline", "all"]).finish().exits(0);
    let run = run.then(&["recheck", "all"]).finish().exits(1);
    assert_eq!(report(&run, "restest-recheck")["bugs"][0]["id"], id);
    let run = run.then(&["merge", "all", "--baseline", "restest-baseline.json"]).finish().exits(0);
    let fresh = library::serve_from(900, Some(Flaw::BookCrashes));
    let run =
        run.then(&["replay", "all", "--url", &fresh.url, "--auth", KEYS[0]]).finish().exits(1);

    let deletions = || server.answered().iter().filter(|it| it.0.method == "DELETE").count();
    let before = deletions();
    let run = run.then(&["clean-up", "all", "--url", &server.url, "--auth", KEYS[0]]).finish();
    assert!(deletions() > before, "{}{}", run.stdout, run.stderr);
}

#[test]
fn a_bug_that_several_seeds_met_appears_once_and_a_run_counts_once() {
    let server = library::serve(Some(Flaw::BookCrashes));
    let both = run(Some(run(None, &server, "one", &[])), &server, "two", &["--seed", "2"]);
    let run = both.then(&["merge", "one", "two", "one/report.json"]).finish().exits(1);
    assert!(run.stderr.contains("is the same run as one; it counts once"), "{}", run.stderr);
    let [one, two, all] = ["one", "two", "restest-merged"].map(|folder| report(&run, folder));
    let ids = |it: &Value| list(it, "bugs").iter().map(|bug| bug["id"].clone()).collect::<Vec<_>>();
    assert_eq!((ids(&all), ids(&all)), (ids(&one), ids(&two)));
    assert_adds_up(&all, &[one, two]);
}

#[test]
fn a_missing_or_unfinished_shard_is_said_and_is_no_pass() {
    let run = shards(&library::serve(None)).then(&["merge", "one", "two"]).finish().exits(0);
    let run = run.then(&["merge", "one", "--report", "junit"]).finish().exits(3);
    assert!(run.stderr.contains("Shard 2/2 of Test is missing"), "{}", run.stderr);
    assert!(run.read("restest-merged/junit.xml").contains("Shard 2/2 of Test is missing"));
    let run = run.then(&["merge", "one", "two", "three"]).finish().exits(3);
    assert!(run.stderr.contains("cannot read three"), "{}", run.stderr);

    let mut interim = report(&run, "two");
    interim["verdict"] = json!("unfinished");
    let run = run.then(&["merge", "one", "two"]).file("two/report.json", interim.to_string());
    let run = run.finish().exits(3);
    assert!(run.stderr.contains("two (shard 2/2): The run was still going"), "{}", run.stderr);
    assert_eq!(report(&run, "restest-merged")["verdict"], "incomplete");
    run.then(&["recheck", "restest-merged"]).finish().exits(3);
}

#[test]
fn shards_that_divided_different_operations_are_no_whole_but_an_empty_one_is_no_gap() {
    let server = library::serve(None);
    let one = run(None, &server, "one", &["--shard", "1/2", "--focus", "getShelf"]);
    let two = run(Some(one), &server, "two", &["--shard", "2/2", "--focus", "getShelf"]).exits(0);
    assert_eq!(report(&two, "two")["verdict"], "nothingInFocus");
    let whole = two.then(&["merge", "one", "two"]).finish().exits(0);
    let other = run(Some(whole), &server, "two", &["--shard", "2/2"]);
    let run = other.then(&["merge", "one", "two"]).finish().exits(3);
    assert!(run.stderr.contains("divided the work differently"), "{}", run.stderr);
}

#[test]
fn several_apis_keep_their_bugs_and_their_credentials_apart() {
    let serve = || Server::start(|it| Reply::empty(if it.path() == "/a" { 500 } else { 200 }));
    let (shop, bank) = (serve(), serve());
    let titled = |title: &str| {
        let mut api = document(json!({"/a": {"get": operation()}, "/b": {"get": operation()}}));
        api["info"]["title"] = json!(title);
        api
    };
    let run = Restest::run(&titled("Shop"), &shop).args(&["--out", "one"]).requests(60).finish();
    let run = run.then(&["run", "bank.json", "--url", &bank.url, "--out", "two"]).requests(60);
    let run = run.file("bank.json", titled("Bank").to_string()).finish();
    let run = run.then(&["merge", "one", "two", "--out", "all"]).finish().exits(1);
    let all = report(&run, "all");
    assert_eq!(tested(&all), ["Shop: GET /a", "Shop: GET /b", "Bank: GET /a", "Bank: GET /b"]);
    assert!(list(&all, "bugs").len() == 2 && all["bugs"][0]["id"] != all["bugs"][1]["id"]);
    assert_adds_up(&all, &["one", "two"].map(|folder| report(&run, folder)));

    let run = run.then(&["replay", "all"]).finish().exits(1);
    assert!(run.stdout.contains(&shop.url) && run.stdout.contains(&bank.url), "{}", run.stdout);
    let signed = ["replay", "all", "--auth", "header:X-Key=for-the-bank"];
    let run = run.then(&signed).finish().exits(2);
    assert!(run.stderr.contains("choose one with --api"), "{}", run.stderr);
    let run = run.then(&signed).args(&["--api", "Bank"]).finish().exits(1);
    let has_key = |server: &Server| server.seen().iter().any(|it| it.header("x-key").is_some());
    assert_eq!((has_key(&shop), has_key(&bank)), (false, true));

    let run = run.then(&["baseline", "all"]).finish().exits(0);
    let again = ["run", "bank.json", "--url", &bank.url, "--baseline", "restest-baseline.json"];
    run.then(&again).requests(60).finish().exits(0);
}

#[test]
fn bad_input_is_named_and_nobodys_file_is_replaced() {
    for (shard, said) in [("0/2", "count from 1"), ("3/2", "no shard 3 of 2"), ("2", "such as 2/4")]
    {
        let run = Restest::command(&["run", "api.json", "--shard", shard]).finish().exits(2);
        assert!(run.stderr.contains(said), "{}", run.stderr);
    }
    let run = run(None, &library::serve(None), "one", &[]);
    let run = run.then(&["merge", "one", "--out", "one/."]).finish().exits(2);
    let run = run.then(&["merge", "nowhere"]).finish().exits(2);
    let run =
        run.then(&["merge", "one", "--out", "mine"]).file("mine/report.html", "mine").finish();
    assert_eq!(run.exits(2).read("mine/report.html"), "mine");
}

#[test]
fn a_rule_is_judged_over_all_the_shards() {
    use crate::project::{self, shop};
    let rule = "[[rules]]\nname = \"ours\"\nschema = \"Line\"\noperation = \"addLine\"\nexpect = \"value.quantity > 0\"";
    let server = shop::serve(shop::Flaw::None);
    let one = project::run(&server, rule).args(&["--shard", "1/2", "--out", "one"]).requests(100);
    let two = one.finish().exits(0).then(&["run", "--shard", "2/2", "--out", "two"]).requests(100);
    let run = two.finish().exits(0).then(&["merge", "one", "two"]).finish().exits(0);
    let [one, two, all] =
        ["one", "two", "restest-merged"].map(|it| report(&run, it)["rules"][0].clone());
    assert_eq!([&one["leftOut"], &two["leftOut"], &all["leftOut"]], [true, false, false]);
    assert!(all["held"].as_u64() >= two["held"].as_u64() && two["held"] != 0);
}
