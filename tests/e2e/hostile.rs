//! Whole runs against a server that misbehaves. `transport` has each misdeed's finer points.

use std::io::Write;
use std::net::TcpStream;
use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::support::{Reply, Restest, Seen, Server, document, row};
use crate::transport::{gzipped_mebibyte, put, server};

const JSON: &str = "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n";

/// Each reply's schema wants its own path back, so a reply paired wrongly is a fault.
fn api(paths: &[&str]) -> Value {
    let operation = |path: &str| {
        let content = json!({"application/json": {"schema": {"type": "string", "enum": [path]}}});
        json!({"get": {"operationId": path[1..], "responses": {
            "200": {"description": "its path", "content": content},
            "default": {"description": "any"}}}})
    };
    document(paths.iter().map(|path| (*path, operation(path))).collect())
}

fn misbehave(seen: &Seen, stream: &mut TcpStream) -> bool {
    let good =
        format!("{JSON}Content-Length: {}\r\n\r\n\"{}\"", seen.path().len() + 2, seen.path());
    let mut pour = |start: &str, drop: &[u8], pause| {
        put(stream, format!("{JSON}{start}"));
        while put(stream, drop) {
            sleep(Duration::from_millis(pause));
        }
        Vec::new()
    };
    let last_words: Vec<u8> = match seen.path() {
        "/silent" => return true,
        "/dripped" => pour("\r\n", b" ", 50),
        "/endless" => pour("\r\n", &[b' '; 65536], 0),
        "/bomb" => {
            [JSON.as_bytes(), b"Content-Encoding: gzip\r\n\r\n", &gzipped_mebibyte().repeat(900)]
                .concat()
        }
        "/garbage" => b"\x00\xff\x1b[2Jnot http\r\n\r\n".into(),
        "/cut" => format!("{JSON}Content-Length: 99\r\n\r\n\"/c").into(),
        "/chunks" => format!("{JSON}Transfer-Encoding: chunked\r\n\r\n-1\r\nx\r\n").into(),
        "/headers" => format!("{JSON}X: {}\r\n\r\n", "x".repeat(1 << 20)).into(),
        "/deep" => format!("{JSON}\r\n{}{}", "[".repeat(100_000), "]".repeat(100_000)).into(),
        "/dropped" => Vec::new(),
        "/closing" => good.into(),
        "/interim" => return put(stream, "HTTP/1.1 103 Early Hints\r\n\r\n") && put(stream, good),
        _ => return put(stream, good),
    };
    let _ = stream.write_all(&last_words);
    false
}

/// The operation and the code of every finding.
fn faults(report: &Value) -> Vec<(&str, u64)> {
    let each = report["findings"].as_array().unwrap().iter();
    let mut faults: Vec<_> = each
        .map(|one| (one["operation"].as_str().unwrap(), one["category"]["code"].as_u64().unwrap()))
        .collect();
    faults.sort_unstable();
    faults.dedup();
    faults
}

/// The operation, the kind of outcome and the status of every stored exchange.
fn stored(file: &std::path::Path) -> Vec<(String, String, Option<u16>)> {
    let store = rusqlite::Connection::open(file).unwrap();
    let query =
        "SELECT DISTINCT operation, outcome, status_code FROM interaction ORDER BY operation";
    let mut query = store.prepare(query).unwrap();
    query.query_map([], |row| row.try_into()).unwrap().map(Result::unwrap).collect()
}

#[test]
fn each_broken_reply_is_classified_and_none_is_blamed_on_a_neighbour() {
    let expected = [
        ("/bomb", "answered", Some(200)),
        ("/chunks", "malformed", Some(200)),
        ("/closing", "answered", Some(200)),
        ("/cut", "malformed", Some(200)),
        ("/deep", "answered", Some(200)),
        ("/dropped", "failed", None),
        ("/endless", "answered", Some(200)),
        ("/garbage", "malformed", None),
        ("/good", "answered", Some(200)),
        ("/headers", "malformed", Some(200)),
        ("/interim", "answered", Some(200)),
    ];
    let server = server(misbehave);
    let run = Restest::run(&api(&expected.map(|(path, ..)| path)), &server).args(&["--store"]);
    let run = run.requests(80).finish();
    let expected =
        expected.map(|(path, kind, status)| (path[1..].to_owned(), kind.to_owned(), status));
    assert_eq!(stored(&run.path("restest-out/run.sqlite")), expected);
    let report = run.report();
    assert_eq!(report["toolFailures"], json!([]));
    for (operation, code) in faults(&report) {
        assert!(
            !["good", "closing", "interim", "bomb", "endless"].contains(&operation),
            "{operation} {code}"
        );
    }
}

#[test]
fn only_silence_is_a_timeout_fault_and_the_run_ends_on_time() {
    let server = server(misbehave);
    let run =
        Restest::run(&api(&["/good", "/silent", "/dripped"]), &server).args(&["--budget", "4s"]);
    let began = Instant::now();
    let run = run.set("engine.readTimeout=1500ms").set("engine.callTimeout=10m").finish().exits(1);
    assert!(began.elapsed() < Duration::from_secs(30), "{:?}", began.elapsed());
    assert_eq!(faults(&run.report()), [("silent", 312)]);
}

#[test]
fn an_operation_that_hangs_or_drops_does_not_starve_the_others() {
    let server = server(misbehave);
    let run = Restest::run(&api(&["/silent", "/dropped", "/good"]), &server).requests(100_000);
    let run = run.set("engine.readTimeout=10m").set("schedule.interruptGrace=0s");
    let child = run.spawn();
    sleep(Duration::from_secs(5));
    let report = run.signal(child, libc::SIGINT).report();
    assert!(row(&report, "good")["requests"].as_u64() > Some(100), "{}", row(&report, "good"));
}

#[test]
fn an_absurd_retry_after_does_not_outlast_the_budget() {
    for wait in
        ["99999999999999999999999", "18446744073709551615", "-5", "Fri, 31 Dec 9999 23:59:59 GMT"]
    {
        let server = Server::start(move |_| Reply::empty(429).header("Retry-After", wait));
        let began = Instant::now();
        let run = Restest::run(&api(&["/a", "/b"]), &server).args(&["--budget", "1s"]).finish();
        assert!(began.elapsed() < Duration::from_secs(30));
        assert_eq!(run.exits(3).report()["toolFailures"], json!([]));
        assert!(server.seen().len() < 50, "{wait}: {}", server.seen().len());
    }
}

#[test]
fn a_redirect_elsewhere_is_the_reply() {
    let elsewhere = Server::start(|_| Reply::empty(200));
    let away = elsewhere.url.clone();
    let server = Server::start(move |_| Reply::empty(307).header("Location", &away));
    let run = Restest::run(&api(&["/away"]), &server).set("engine.followRedirects=true");
    let report = run.requests(5).finish().report();
    assert_eq!(row(&report, "away")["statuses"][0]["status"], 307);
    assert!(elsewhere.seen().is_empty());
}

#[test]
#[cfg(target_os = "linux")]
fn huge_replies_leave_memory_under_150_mb() {
    let (served, count) = std::sync::mpsc::channel();
    let server = server(move |seen, stream| served.send(()).is_ok() && misbehave(seen, stream));
    let run = Restest::run(&api(&["/bomb", "/endless", "/headers", "/deep"]), &server);
    let child = run.spawn();
    (0..600).for_each(|_| count.recv_timeout(Duration::from_secs(60)).unwrap());
    let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
    run.signal(child, libc::SIGINT);
    let peak = status.split_once("VmHWM:").unwrap().1.split_whitespace().next().unwrap();
    assert!(peak.parse::<u64>().unwrap() < 150_000, "{peak} kB");
}
