use serde_json::{Value, json};

use super::library::{self, Flaw};
use super::{causes, operations_of_steps};
use crate::support::Finished;

fn rechecked(run: &Finished) -> Value {
    serde_json::from_str(&run.read("restest-recheck/report.json")).unwrap()
}

#[test]
fn the_same_document_gives_the_same_faults_and_nothing_is_sent_or_overwritten() {
    let server = library::serve(Some(Flaw::PutMerges));
    let run = library::patient_run(&server).args(&["--store"]).finish().exits(0);
    let (first, sent) = (run.report(), server.seen().len());
    assert_eq!(causes(&run)[0]["code"], 117);

    let run = run.then(&["recheck", "restest-out"]).finish().exits(0);
    for key in ["faultsByOperation", "replies", "causes"] {
        assert_eq!(rechecked(&run)[key], first[key], "{key}");
    }
    let run = run.then(&["recheck", "restest-out", "--set", "checks.partialPut=false"]).finish();
    assert_eq!(rechecked(&run)["totals"]["faults"], 0);
    let run = run.then(&["recheck", "restest-out", "--out", "./restest-out/"]).finish().exits(2);
    assert_eq!((run.report(), server.seen().len()), (first, sent));
}

#[test]
fn a_run_that_was_cut_short_stays_so() {
    let server = library::serve(None);
    let restest = library::run(&server).args(&["--store", "--budget", "forever"]);
    let child = restest.spawn();
    while server.seen().len() < 50 {
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    let run = restest.signal(child, libc::SIGINT).then(&["recheck", "restest-out"]).finish();
    assert_eq!(rechecked(&run)["cutShort"], true);
    run.then(&["merge", "restest-recheck", "--out", "all"]).finish().exits(3);
}

#[test]
fn a_stricter_document_finds_new_causes_with_their_steps() {
    let server = library::serve(None);
    let run = library::run(&server).requests(300).args(&["--store"]).finish().exits(0);
    let mut strict = library::library_document();
    let reply =
        &mut strict["paths"]["/shelves/{shelfId}/books/{bookId}"]["get"]["responses"]["200"];
    reply["content"]["application/json"]["schema"]["required"] = json!(["author"]);

    let recheck =
        run.then(&["recheck", "restest-out", "strict.json", "--set", "checks.failOnWarnings=true"]);
    let run = recheck.file("strict.json", strict.to_string()).finish().exits(1);
    let cause = &rechecked(&run)["causes"][0];
    assert_eq!(cause["code"], 200);
    assert_eq!(operations_of_steps(cause), ["addShelf", "addBook", "getBook"]);
}

#[test]
fn a_run_that_was_not_stored_says_how_to_store_one() {
    let run = library::run(&library::serve(None)).requests(20).finish();
    let run = run.then(&["recheck", "restest-out"]).finish().exits(2);
    assert!(
        run.stderr.contains("--store") && !run.path("restest-recheck").exists(),
        "{}",
        run.stderr
    );
}
