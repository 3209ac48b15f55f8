//! `run.sqlite`, and what is kept when the disk, the folder or the pipe lets us down.

use std::io::{Read, Write};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use rusqlite::Connection;
use serde_json::Value;

use crate::command_line::{agreeable, ping};
use crate::report::{answer, plain_document};
use crate::report_sums::assert_adds_up;
use crate::support::{Finished, Reply, Restest, Server};

const STORE: &str = "restest-out/run.sqlite";

fn slow_server() -> Server {
    Server::start(|request| answer(request).after(Duration::from_millis(20)))
}

fn rows(run: &Finished, condition: &str) -> i64 {
    let query = format!("SELECT count(*) FROM interaction WHERE {condition}");
    Connection::open(run.path(STORE)).unwrap().query_row(&query, [], |row| row.get(0)).unwrap()
}

fn wait_until(is_so: impl Fn() -> bool) {
    let began = Instant::now();
    while !is_so() {
        assert!(began.elapsed() < Duration::from_secs(60), "it never happened");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// Starts a run of 300 requests from a shell, after `preparation`.
fn through_shell(restest: &Restest, server: &Server, preparation: &str, words: &str) -> Child {
    let limit = "--set schedule.stopAfterRequests=true --set schedule.requestsBeforeStopping=300";
    Command::new("sh")
        .args([
            "-c",
            &format!(
                "{preparation}; exec \"$0\" run api.json --url {} {limit} {words}",
                server.url
            ),
        ])
        .arg(env!("CARGO_BIN_EXE_restest"))
        .current_dir(restest.path(""))
        .env("TMPDIR", restest.path(""))
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

#[test]
fn every_exchange_is_stored_in_one_closed_file() {
    let server = Server::start(answer);
    let restest = Restest::run(&plain_document(&["good", "bad"]), &server).args(&["--store"]);
    let restest = restest.args(&["--auth", "header:X-Key=hush-hush-1234"]);
    let run =
        restest.set("schedule.announcementsAllowedToPileUp=3").requests(120).finish().exits(1);
    assert!(!run.path("restest-out/run.sqlite-wal").exists());
    assert_eq!(rows(&run, "outcome = 'answered' AND method = 'GET'"), server.seen().len() as i64);
    assert_eq!(
        rows(&run, "status_code = 500 AND operation = 'bad'"),
        run.report()["totals"]["errors"]
    );
    assert_eq!(rows(&run, "document ->> '$.request.url' != url OR document ->> '$.id' != id"), 0);
    assert_eq!(rows(&run, "document LIKE '%hush-hush%'"), 0);
}

#[test]
fn past_its_limit_the_store_keeps_only_faults_and_says_so() {
    let server = Server::start(|request| Reply { body: vec![b'a'; 30_000], ..answer(request) });
    let restest =
        Restest::run(&plain_document(&["good", "fine", "bad"]), &server).args(&["--store"]);
    let restest =
        restest.set("report.mostMegabytesStored=1").set("schedule.announcementsAllowedToPileUp=20");
    let run = restest.requests(300).finish().exits(1);
    assert!(run.stderr.contains("only exchanges with a fault"), "{}", run.stderr);
    assert_eq!(rows(&run, "status_code = 500"), run.report()["totals"]["errors"]);
    assert!((1..45).contains(&rows(&run, "status_code = 200")));
}

#[test]
fn a_killed_run_leaves_an_unfinished_report_and_a_store_that_opens() {
    let server = slow_server();
    let restest = Restest::run(&plain_document(&["good", "bad"]), &server);
    let restest =
        restest.args(&["--store", "--budget", "forever"]).set("report.interimEvery=500ms");
    let child = restest.spawn();
    server.wait_for(20);
    wait_until(|| restest.path("restest-out/report.html").exists());
    let run = restest.signal(child, libc::SIGKILL);
    let report = run.report();
    assert_eq!((&report["verdict"], &report["exitCode"]), (&"unfinished".into(), &Value::Null));
    assert_adds_up(&report);
    let mut stored = 0;
    restest::store::read(&run.path(STORE), |_| stored += 1).unwrap();
    assert!(stored > 0);
}

#[test]
fn a_folder_that_vanishes_is_made_again_and_is_no_pass() {
    let server = slow_server();
    let restest =
        Restest::run(&plain_document(&["good"]), &server).args(&["--store"]).requests(200);
    // Slow enough to be still going when the first rows are written.
    let restest = restest.set("engine.maxConcurrency=2");
    let child = restest.spawn();
    server.wait_for(1);
    wait_until(|| {
        restest.path("restest-out/run.sqlite-wal").metadata().is_ok_and(|file| file.len() > 70_000)
    });
    std::fs::remove_dir_all(restest.path("restest-out")).unwrap();
    let run = restest.wait(child).exits(4);
    assert!(run.stderr.contains("vanished"), "{}", run.stderr);
    assert_eq!(run.report()["verdict"], "toolFailed");
    assert_eq!(rows(&run, "true"), run.report()["totals"]["requests"]);
}

#[test]
fn a_report_with_nowhere_to_go_is_saved_elsewhere() {
    let server = slow_server();
    let restest = Restest::run(&plain_document(&["good"]), &server);
    let child = through_shell(&restest, &server, "true", "");
    server.wait_for(1);
    std::fs::create_dir(restest.path("restest-out/report.json")).unwrap();
    let run = restest.wait(child).exits(4);
    assert!(run.stderr.contains("report.json could not be written"), "{}", run.stderr);
    let refuge = run.stdout.split_whitespace().find(|word| word.ends_with(".json")).unwrap();
    assert!(run.read(refuge).contains(r#""verdict": "toolFailed""#));
    assert!(run.read("restest-out/report.html").contains(r#""verdict":"toolFailed""#));
}

#[test]
fn a_store_that_runs_out_of_room_costs_neither_the_run_nor_the_report() {
    let server = Server::start(|_| Reply::of(200, "text/plain", vec![b'a'; 10_000]));
    let restest = Restest::run(&plain_document(&["good"]), &server);
    let child = through_shell(&restest, &server, "trap '' XFSZ; ulimit -f 600", "--store");
    let run = restest.wait(child).exits(4);
    assert!(run.stderr.contains("run.sqlite lacks the last"), "{}", run.stderr);
    assert_eq!(run.report()["verdict"], "toolFailed");
    assert_eq!(run.report()["totals"]["requests"], 300);
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let server = Server::start(answer);
    let restest = Restest::run(&plain_document(&["good"]), &server).requests(50);
    let mut child = restest.spawn();
    drop(child.stdout.take());
    let run = restest.wait(child).exits(0);
    assert_eq!((run.stderr.as_str(), &run.report()["verdict"]), ("", &"noErrorsFound".into()));
}

#[test]
fn a_blocked_pipe_holds_up_neither_the_report_nor_ctrl_c() {
    let server = slow_server();
    let mut api = plain_document(&["good"]);
    // The first event alone is more than a pipe holds.
    api["info"]["title"] = "long ".repeat(100_000).into();
    let restest = Restest::run(&api, &server).args(&["--output", "json"]);
    let mut child = restest.spawn();
    let _unread = child.stdout.take();
    server.wait_for(20);
    let run = restest.signal(child, libc::SIGINT).exits(130);
    assert_eq!(run.report()["verdict"], "stopped");
    assert!(run.stderr.contains("standard output is lost"), "{}", run.stderr);
}

#[test]
fn a_second_run_is_kept_out_of_a_folder_in_use() {
    let server = slow_server();
    let first = Restest::run(&plain_document(&["good"]), &server);
    let child = first.spawn();
    server.wait_for(1);
    let out = first.path("restest-out");
    let second = Restest::run(&plain_document(&["good"]), &server);
    let second = second.args(&["--out", out.to_str().unwrap()]).finish().exits(3);
    assert!(second.stderr.contains("another run"), "{}", second.stderr);
    assert_eq!(first.signal(child, libc::SIGTERM).exits(143).report()["verdict"], "stopped");
}

#[test]
fn nothing_follows_the_end_while_the_reader_of_the_events_is_slow() {
    let server = agreeable();
    let restest = Restest::run(&ping(), &server);
    let (mut events, mut filler) = std::io::pipe().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_restest"));
    command.args(["run", "api.json", "--url", &server.url, "--output=json"]);
    command
        .args(["--set=schedule.stopAfterRequests=true", "--set=schedule.requestsBeforeStopping=5"]);
    command.arg("--set=report.interimEvery=100ms").current_dir(restest.path(""));
    command.stdout(filler.try_clone().unwrap());
    std::thread::spawn(move || filler.write_all(&[b'\n'; 1 << 18]));
    let mut child = command.spawn().unwrap();
    drop(command);
    // Long enough for a tick of the run's clock.
    std::thread::sleep(Duration::from_millis(1800));
    let mut printed = String::new();
    events.read_to_string(&mut printed).unwrap();
    child.wait().unwrap();

    let report = std::fs::read(restest.path("restest-out/report.json")).unwrap();
    assert_eq!(serde_json::from_slice::<Value>(&report).unwrap()["verdict"], "noErrorsFound");
    let last = printed.trim_end().lines().last().unwrap();
    assert!(last.contains("runFinished"), "{last}");
}
