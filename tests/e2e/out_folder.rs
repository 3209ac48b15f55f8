//! What is already in `--out`: other tools' files, and earlier runs'.

use std::fs;
use std::time::Duration;

use crate::report::{answer, plain_document};
use crate::support::{Finished, Reply, Restest, Server};

const EVERYTHING: [&str; 3] = ["--store", "--report", "junit,sarif,har,markdown,wfc"];
const NAMES: [&str; 8] = [
    "junit.xml",
    "report.har",
    "report.html",
    "report.json",
    "report.md",
    "report.sarif",
    "report.wfc.json",
    "run.sqlite",
];
const KEPT: &str = "restest-out/restest-previous";
const THEIRS: &str = "what restest-rs found, in my own words";

fn start(server: &Server) -> Restest {
    Restest::run(&plain_document(&["good", "bad"]), server).requests(20)
}

fn good_run(server: &Server) -> Finished {
    start(server).args(&EVERYTHING).finish().exits(1)
}

fn next(run: Finished, server: &Server) -> Restest {
    run.then(&["run", "api.json", "--url", &server.url])
}

fn listing(run: &Finished, folder: &str) -> Vec<String> {
    let files = run.path(folder).read_dir().unwrap();
    let mut names: Vec<_> =
        files.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn a_run_that_would_replace_anothers_file_sends_nothing() {
    let server = Server::start(answer);
    for name in NAMES {
        let path = format!("restest-out/{name}");
        let run = start(&server).args(&EVERYTHING).file(&path, THEIRS).finish().exits(3);
        assert!(run.stderr.contains(&path) && run.stderr.contains("--out"), "{run:?}");
        assert_eq!(
            (run.read(&path), listing(&run, "restest-out")),
            (THEIRS.into(), vec![name.into()])
        );
    }
    assert!(server.seen().is_empty());
}

#[test]
fn files_that_a_run_does_not_write_outlive_it_whatever_their_names() {
    let server = Server::start(answer);
    let names = ["run.sqlite", "run.sqlite-wal", "report.md", "report.json.partial"];
    let paths = names.map(|name| format!("restest-out/{name}"));
    let first = paths.iter().fold(start(&server), |run, path| run.file(path, THEIRS)).finish();
    let second = next(first.exits(1), &server).requests(20).finish().exits(1);
    assert!(paths.iter().all(|path| second.read(path) == THEIRS));
}

#[test]
fn a_file_that_turns_up_during_the_run_is_kept_too() {
    let server = Server::start(|request| answer(request).after(Duration::from_millis(20)));
    let restest = Restest::run(&plain_document(&["good"]), &server).args(&EVERYTHING);
    let child = restest.spawn();
    server.wait_for(1);
    let run = restest.file("restest-out/junit.xml", THEIRS).signal(child, libc::SIGINT);
    assert!(run.stderr.contains("junit.xml could not be written"), "{run:?}");
    assert_eq!(run.read("restest-out/junit.xml"), THEIRS);
}

#[test]
fn the_other_commands_that_write_keep_anothers_file() {
    let mut run = good_run(&Server::start(answer));
    for (command, code) in
        [(&["report", "restest-out"][..], 2), (&["recheck", "restest-out"], 3), (&["demo"], 3)]
    {
        let restest = run.then(command).args(&["--out", "ci", "--report", "sarif,junit"]);
        run = restest.file("ci/junit.xml", THEIRS).finish().exits(code);
        assert_eq!((run.read("ci/junit.xml"), listing(&run, "ci").len()), (THEIRS.into(), 1));
    }
}

#[test]
fn the_last_good_run_outlasts_any_number_of_bad_ones_and_goes_with_the_next_good_one() {
    let server = Server::start(answer);
    let mut run = good_run(&server);
    let report = run.read("restest-out/report.json");
    for status in [0, 503, 404, 401] {
        let broken = Server::start(move |_| Reply::empty(status));
        run = next(run, &broken).args(&["--store", "--budget", "500ms"]).finish();
        assert!(run.stdout.contains(KEPT), "{run:?}");
        assert_ne!(run.read("restest-out/report.json"), report);
        assert!(!run.path("restest-out/junit.xml").exists());
    }

    let slow = Server::start(|request| answer(request).after(Duration::from_millis(20)));
    let restest = next(run, &slow).args(&["--store"]).set("report.interimEvery=100ms");
    let child = restest.spawn();
    slow.wait_for(1);
    while !restest.path("restest-out/report.html").exists() {
        std::thread::sleep(Duration::from_millis(20));
    }
    let run = restest.signal(child, libc::SIGKILL);
    let run = next(run, &Server::start(|_| Reply::empty(404))).requests(5).finish().exits(3);
    assert!(run.read(&format!("{KEPT}-partial/report.json")).contains("unfinished"));
    assert_eq!(run.read(&format!("{KEPT}/report.json")), report);
    assert_eq!(listing(&run, KEPT), NAMES);

    let run = run.then(&["recheck", KEPT]).finish().exits(1);
    let run = run.then(&["recheck", KEPT, "--out", "restest-out"]).finish().exits(2);
    let run = next(run, &server).requests(20).finish().exits(1);
    assert_eq!(listing(&run, "restest-out"), ["report.html", "report.json"]);
}

#[test]
fn after_an_early_kill_the_earlier_report_is_pointed_to_and_never_taken_for_the_new_one() {
    let slow = Server::start(|request| answer(request).after(Duration::from_millis(20)));
    let restest = next(good_run(&slow), &slow).args(&["--store"]);
    let (before, child) = (slow.seen().len(), restest.spawn());
    slow.wait_for(before + 5);
    let mut run = restest.signal(child, libc::SIGKILL);
    for command in ["doctor", "replay", "recheck"] {
        run = run.then(&[command, "restest-out"]).finish().exits(2);
        assert!(run.stderr.contains(KEPT), "{run:?}");
    }
    next(run, &slow).args(&["--store"]).requests(20).finish().exits(1);
}

#[test]
fn a_run_that_cannot_start_moves_nothing() {
    let server = Server::start(answer);
    let run = next(good_run(&server), &server).file("api.json", "<html>").finish().exits(3);
    assert_eq!(listing(&run, "restest-out"), NAMES);
}

#[test]
fn the_files_of_format_1_are_known_for_ours() {
    let server = Server::start(answer);
    let restest = ["report.json", "run.sqlite"].iter().fold(start(&server), |run, name| {
        let fixture = format!("{}/tests/fixtures/format-1/{name}", env!("CARGO_MANIFEST_DIR"));
        run.file(&format!("restest-out/{name}"), fs::read(fixture).unwrap())
    });
    restest.args(&["--store"]).finish().exits(1);
}

#[test]
fn recheck_refuses_a_store_from_another_run() {
    let server = Server::start(answer);
    let (one, other) = (good_run(&server), good_run(&server));
    let store = "restest-out/run.sqlite";
    fs::copy(other.path(store), one.path(store)).unwrap();
    let run = one.then(&["recheck", "restest-out"]).finish().exits(2);
    assert!(run.stderr.contains("from another run"), "{run:?}");
}
