//! `restest demo`.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};

use crate::support::Restest;

#[test]
fn the_demo_finds_the_planted_faults_and_no_others() {
    let run = Restest::command(&["demo", "--budget", "2m", "--seed", "1"])
        .requests(6000)
        .finish()
        .exits(0);
    assert!(run.stdout.contains("restest-demo/report.html") && !run.path("restest-out").exists());
    let report: serde_json::Value =
        serde_json::from_str(&run.read("restest-demo/report.json")).unwrap();
    let causes = report["causes"].as_array().unwrap().iter();
    let found: BTreeSet<_> = causes
        .map(|cause| (cause["operation"].as_str().unwrap(), cause["code"].as_u64().unwrap()))
        .collect();
    let deleted_but_readable =
        found.iter().find(|(_, code)| *code == 113).map_or("getReview", |found| found.0);
    let planted = [
        ("addReview", 206),
        ("deleteAuthor", 100),
        ("getAvailability", 100),
        ("getLoan", 200),
        ("returnLoan", 100),
        (deleted_but_readable, 113),
    ];
    assert_eq!(found, BTreeSet::from(planted));
}

#[test]
fn the_served_demo_is_an_api_like_any_other() {
    let mut server = Restest::command(&["demo", "--serve"]).spawn();
    let hint = BufReader::new(server.stdout.take().unwrap()).lines().nth(1).unwrap().unwrap();
    let document = hint.split(' ').find(|word| word.starts_with("http://127.0.0.1:")).unwrap();
    let run = Restest::command(&["run", document]).requests(300).finish();
    server.kill().and_then(|()| server.wait()).unwrap();
    let report = run.report();
    let operations = report["operations"].as_array().unwrap();
    assert_eq!(operations.len(), 16);
    assert!(operations.iter().all(|one| one["replies"]["byClass"]["2xx"].is_u64()), "{run:?}");
}
