//! A run must not cause the faults that it reports.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::{Reply, Restest, Server, document, operation};

fn reads(paths: &[&str]) -> Value {
    document(paths.iter().map(|path| (*path, json!({"get": operation()}))).collect())
}

fn fine() -> Reply {
    Reply::json(200, json!({}))
}

#[test]
fn a_small_pool_is_not_overrun_and_its_errors_are_one_warning() {
    let server = Server::crowded(|_, others| match others {
        ..2 => fine().after(Duration::from_millis(3)),
        _ => Reply::json(500, json!({"message": "too many connections in the pool"})),
    });
    let run = Restest::run(&reads(&["/a", "/b", "/c", "/d"]), &server).requests(1500).finish();
    let report = run.exits(0).report();
    let circumstances = report["bugs"].as_array().unwrap().iter().map(|bug| &bug["circumstance"]);
    assert!(circumstances.clone().count() <= 1 && circumstances.clone().all(|it| it == "load"));
    assert!(report["totals"]["faults"].as_u64() < Some(150), "{}", report["totals"]);
}

#[test]
fn more_requests_go_at_once_while_that_brings_more_replies() {
    let most = Arc::new(AtomicUsize::new(0));
    let noted = most.clone();
    let server = Server::crowded(move |_, others| {
        noted.fetch_max(others + 1, SeqCst);
        fine().after(Duration::from_millis(20))
    });
    Restest::run(&reads(&["/a", "/b", "/c", "/d"]), &server).requests(1000).finish().exits(0);
    assert!(most.load(SeqCst) >= 8, "{most:?}");
}

#[test]
fn an_open_stream_holds_up_no_confirmation() {
    let server = Server::crowded(|seen, _| match seen.path() {
        "/events/watch" => fine().after(Duration::from_secs(60)),
        "/broken" => Reply::empty(500),
        _ => fine(),
    });
    let run = Restest::run(&reads(&["/events/watch", "/broken", "/a"]), &server);
    let report = run.args(&["--budget", "3s"]).finish().exits(1).report();
    let bugs = report["bugs"].as_array().unwrap();
    assert_eq!((bugs.len(), &bugs[0]["reproduces"]), (1, &json!("alone")));
}
