use super::library::{self, Flaw, KEYS};
use crate::support::{Finished, Reply, Restest, Server};

fn found(flaw: Flaw) -> Finished {
    library::run(&library::serve(Some(flaw))).requests(1200).finish().exits(1)
}

fn replay(run: Finished, url: &str) -> Finished {
    run.then(&["replay", "restest-out", "--url", url, "--auth", KEYS[0]]).finish()
}

#[test]
fn a_cause_is_still_there_on_a_fresh_server_and_gone_on_a_mended_one() {
    for flaw in [Flaw::BookCrashes, Flaw::DeletedShelfCrashes, Flaw::DuplicateCrashes] {
        let run = found(flaw);
        let report = run.read("restest-out/report.json");
        let run = replay(run, &library::serve_from(9000, Some(flaw)).url).exits(1);
        assert!(run.stdout.contains("Errors: 1 still there"), "{}", run.stdout);
        let run = replay(run, &library::serve_from(9000, None).url).exits(0);
        assert!(run.stdout.contains("Errors: 1 gone"), "{}", run.stdout);
        assert_eq!(run.read("restest-out/report.json"), report);
    }
}

#[test]
fn names_are_made_anew_so_one_server_takes_a_second_replay() {
    let server = library::serve(Some(Flaw::BookCrashes));
    replay(replay(found(Flaw::BookCrashes), &server.url).exits(1), &server.url).exits(1);
}

#[test]
fn a_cause_that_cannot_be_set_up_is_not_gone_and_nothing_of_anothers_is_deleted() {
    let refusing = Server::start(|_| Reply::empty(400));
    let run = replay(found(Flaw::DeletedShelfCrashes), &refusing.url).exits(3);
    assert!(run.stdout.contains("could not tell"), "{}", run.stdout);
    assert!(refusing.seen().iter().all(|request| request.method != "DELETE"));

    let url = refusing.url.clone();
    drop(refusing);
    let run = replay(run, &url).exits(3);
    let unsigned = library::serve(None);
    run.then(&["replay", "restest-out", "--url", &unsigned.url]).finish().exits(3);
}

#[test]
fn a_wrong_id_report_or_document_is_named_with_the_way_out() {
    let run = found(Flaw::BookCrashes).then(&["replay", "restest-out", "F100-0"]).finish().exits(2);
    assert!(run.stderr.contains("\"F100-0\""), "{}", run.stderr);
    std::fs::remove_file(run.path("api.json")).unwrap();
    let run = run.then(&["replay", "restest-out"]).finish().exits(3);
    assert!(run.stderr.contains("--document"), "{}", run.stderr);
    let run = Restest::command(&["replay", "nowhere"]).finish().exits(2);
    assert!(run.stderr.contains("nowhere"), "{}", run.stderr);
}
