//! `restest demo`.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};

use crate::support::Restest;

const PLANTED: [(&str, u64); 8] = [
    ("listBooks", 930),
    ("changeBook", 935),
    ("addReview", 206),
    ("deleteAuthor", 100),
    ("getAvailability", 100),
    ("getLoan", 200),
    ("deleteReview", 113),
    ("returnLoan", 100),
];

#[test]
fn the_demo_says_where_its_own_report_is() {
    let run = Restest::command(&["demo", "--budget", "2m"]).requests(300).finish().exits(0);
    assert!(run.stdout.contains("restest-demo/report.html"), "{run:?}");
    assert!(run.path("restest-demo/report.html").exists() && !run.path("restest-out").exists());
}

#[test]
fn the_demo_finds_the_planted_faults_and_no_others() {
    let command = Restest::command(&["demo", "--budget", "1m", "--output", "json"]);
    let mut child = command.spawn();
    let mut found = BTreeSet::new();
    for line in BufReader::new(child.stdout.take().unwrap()).lines() {
        let event: serde_json::Value = serde_json::from_str(&line.unwrap()).unwrap();
        if let (Some(operation), Some(code)) = (event["operation"].as_str(), event["code"].as_u64())
        {
            found.insert((operation.to_owned(), code));
        }
        if found.len() == PLANTED.len() {
            break;
        }
    }
    command.signal(child, libc::SIGINT);
    assert_eq!(found, PLANTED.map(|(operation, code)| (operation.to_owned(), code)).into());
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
