//! Waits, the rate, stops and signals, as the server sees them.

use std::io::{BufRead, BufReader, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::support::{Reply, Restest, Seen, Server, Shelf, collection, document, operation};

fn reads(paths: &[&str]) -> Value {
    document(paths.iter().map(|path| (path.to_string(), json!({"get": operation()}))).collect())
}

fn gaps(seen: &[Seen], path: &str) -> Vec<Duration> {
    let times: Vec<Instant> = seen
        .iter()
        .filter(|request| request.path().starts_with(path))
        .map(|request| request.at)
        .collect();
    times.windows(2).map(|pair| pair[1] - pair[0]).collect()
}

#[test]
fn the_opening_lap_sends_each_operation_once_in_order() {
    let mut shelf = Shelf::default();
    let server = Server::start(move |request| shelf.serve(request));
    let report =
        Restest::run(&document(collection("/notes")), &server).requests(30).finish().report();
    let lap: Vec<_> = server
        .answered()
        .into_iter()
        .take(6)
        .map(|(request, status)| (request.method.replace("PATCH", "PUT"), status / 100))
        .collect();
    assert_eq!(
        lap,
        ["GET", "POST", "GET", "PUT", "PUT", "DELETE"].map(|method| (method.to_owned(), 2))
    );
    assert_eq!(
        (&report["phases"][0]["requests"], &report["totals"]["requests"]),
        (&json!(6), &json!(30))
    );
    assert_eq!(server.seen().len(), 30);
}

#[test]
fn a_stated_wait_holds_one_operation_and_not_the_others() {
    let server = Server::start(|request| match request.path() {
        "/busy" => Reply::empty(429).header("Retry-After", "1"),
        _ => Reply::empty(200).after(Duration::from_millis(20)),
    });
    let run = Restest::run(&reads(&["/busy", "/free"]), &server).args(&["--budget", "3s"]);
    let report = run.set("engine.maxConcurrency=1").finish().report();
    let waits = gaps(&server.seen(), "/busy");
    assert!(
        !waits.is_empty() && waits.iter().all(|gap| *gap >= Duration::from_secs(1)),
        "{waits:?}"
    );
    assert!(gaps(&server.seen(), "/free").len() > 10);
    assert_eq!(report["toldToWait"]["wholeApi"]["times"], 0);
    assert_eq!(report["toldToWait"]["operations"][0]["operation"], "GET /busy");
}

#[test]
fn guessed_waits_double_and_a_second_operation_holds_the_whole_api() {
    let server = Server::start(|_| Reply::empty(429));
    let run = Restest::run(&reads(&["/a"]), &server).set("schedule.firstGuessedWait=100ms");
    run.set("engine.maxConcurrency=1").requests(4).finish();
    let waits = gaps(&server.seen(), "/");
    assert!(
        waits.iter().zip([100, 200, 400]).all(|(gap, least)| gap.as_millis() >= least),
        "{waits:?}"
    );

    let server = Server::start(|_| Reply::empty(503).header("Retry-After", "1"));
    let run = Restest::run(&reads(&["/a", "/b", "/c"]), &server).set("engine.maxConcurrency=1");
    let report = run.requests(3).finish().report();
    assert!(gaps(&server.seen(), "/")[1] >= Duration::from_secs(1));
    assert_eq!(report["toldToWait"]["wholeApi"]["times"], 1);
}

#[test]
fn the_rate_is_kept() {
    let server = Server::start(|_| Reply::empty(200));
    let run = Restest::run(&reads(&["/a", "/b"]), &server).set("engine.mostRequestsPerMinute=600");
    let report = run.requests(12).finish().report();
    assert!(gaps(&server.seen(), "/").iter().sum::<Duration>() >= Duration::from_millis(1000));
    assert_ne!(report["engine"]["idleKeepingToTheRate"], "PT0S");
}

#[test]
fn concurrency_grows_to_its_ceiling_and_no_further() {
    let (now, peak) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicUsize::new(0)));
    let highest = peak.clone();
    let server = Server::raw(move |mut stream| {
        let mut reader = std::io::BufReader::new(stream.try_clone().unwrap());
        while Seen::read(&mut reader).is_some() {
            highest.fetch_max(now.fetch_add(1, Ordering::SeqCst) + 1, Ordering::SeqCst);
            std::thread::sleep(Duration::from_millis(50));
            now.fetch_sub(1, Ordering::SeqCst);
            let _ = Reply::empty(200).write(&mut stream, true);
        }
    });
    Restest::run(&reads(&["/a", "/b"]), &server)
        .set("engine.maxConcurrency=7")
        .requests(120)
        .finish();
    assert_eq!(peak.load(Ordering::SeqCst), 7);
}

#[test]
fn a_lap_of_401s_stops_the_run_but_one_403_does_not() {
    let server = Server::start(|_| Reply::empty(401));
    let report = Restest::run(&reads(&["/a", "/b"]), &server).finish().exits(5).report();
    assert_eq!(
        (&report["verdict"], &report["unauthorized"]["lapRequests"]),
        (&json!("unauthorized"), &json!(2))
    );

    let server =
        Server::start(|request| Reply::empty(if request.path() == "/a" { 401 } else { 403 }));
    let report =
        Restest::run(&reads(&["/a", "/b"]), &server).requests(50).finish().exits(3).report();
    assert_eq!(report["verdict"], "nothingReached");
}

#[test]
fn a_lap_of_403s_stops_the_run_if_they_ask_for_a_credential() {
    let api = reads(&["/a", "/b", "/c"]);
    let asking = Server::start(|_| Reply::json(403, json!({"detail": "Not authenticated"})));
    Restest::run(&api, &asking).finish().exits(5);
}

#[test]
fn a_credential_lost_midway_ends_the_run_and_names_the_last_write() {
    let mut paths = reads(&["/a"]);
    paths["paths"]["/doors"] = json!({"post": operation()});
    paths["paths"]["/doors"]["post"]["summary"] = "Add a door".into();
    let mut doors = 0;
    let server = Server::start(move |request| {
        let is_lost = doors >= 20;
        doors += usize::from(request.method == "POST");
        Reply::empty(if is_lost { 401 } else { 200 })
    });
    let finished = Restest::run(&paths, &server)
        .args(&["--auth", "header:X-Key=sesame-1234"])
        .finish()
        .exits(5);
    assert!(finished.stderr.contains("POST /doors"), "{}", finished.stderr);
    assert!(server.seen().len() < 500);
}

#[test]
fn with_nothing_listening_the_verdict_is_nothing_answered() {
    let server = Server::start(|_| Reply::empty(200));
    let run = Restest::run(&reads(&["/a", "/b"]), &server).args(&["--budget", "1s"]);
    drop(server);
    let report = run.finish().exits(3).report();
    assert_eq!(report["verdict"], "nothingAnswered");
    assert!(report["totals"]["requests"].as_u64() < Some(100));
}

#[test]
fn an_api_that_restarts_is_reported_waited_for_and_its_things_forgotten() {
    let (mut shelf, mut count, mut down_since) = (Shelf::default(), 0, None);
    let server = Server::start(move |request| {
        count += 1;
        if count == 200 {
            // It comes back with someone else's things under the same ids.
            (shelf, down_since) = (Shelf::default(), Some(Instant::now()));
            (0..100).for_each(|_| drop(shelf.add("theirs".into())));
        }
        match down_since {
            Some(since) if since.elapsed() < Duration::from_millis(1500) => Reply::hang_up(),
            Some(_)
                if (1..=100).any(|id| {
                    shelf.things.get(&id).is_none_or(|thing| thing["name"] != "theirs")
                }) =>
            {
                Reply::empty(418)
            }
            _ => shelf.serve(request),
        }
    });
    let finished =
        Restest::run(&document(collection("/notes")), &server).requests(700).finish().exits(1);
    let statuses: Vec<u16> = server.answered().into_iter().map(|(_, status)| status).collect();
    assert!(
        statuses.iter().filter(|status| **status == 0).count() < 120,
        "it pauses while the API is down"
    );
    assert!(!statuses.contains(&418) && statuses[500..].contains(&201));
    assert!(
        finished.report()["causes"].as_array().unwrap().iter().any(|cause| cause["code"] == 922)
    );
}

#[test]
fn an_api_that_goes_down_for_good_is_one_error_however_late() {
    let outages: [fn() -> Reply; 3] =
        [Reply::hang_up, || Reply::empty(503), || Reply::empty(200).after(Duration::from_secs(60))];
    for (outage, first_failure) in outages.into_iter().flat_map(|it| [(it, 295), (it, 300)]) {
        let (mut shelf, mut count) = (Shelf::default(), 0);
        let server = Server::start(move |request| {
            count += 1;
            if count < first_failure { shelf.serve(request) } else { outage() }
        });
        let run =
            Restest::run(&document(collection("/notes")), &server).set("engine.maxConcurrency=1");
        let report = run.set("engine.readTimeout=500ms").requests(300).finish().exits(1).report();
        let errors =
            report["bugs"].as_array().unwrap().iter().filter(|it| it["severity"] == "error");
        assert_eq!(Vec::from_iter(errors.map(|it| &it["code"])), [922], "from {first_failure}");
    }
}

#[test]
fn an_api_that_serves_one_connection_at_a_time_is_not_down() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut socket in listener.incoming().flatten() {
            let lines = BufReader::new(socket.try_clone().unwrap()).lines().map_while(Result::ok);
            for _ in lines.filter(String::is_empty) {
                let _ = socket.write_all(b"HTTP/1.1 204 No Content\r\n\r\n");
            }
        }
    });
    let run = Restest::command(&["run", "api.json", "--url", &url]).set("engine.minConcurrency=3");
    let run = run.file("api.json", reads(&["/a", "/b", "/c", "/d"]).to_string());
    let report = run.set("engine.readTimeout=2s").requests(20).finish().report();
    assert_eq!(report["supportRequests"], 1);
    assert!(report["bugs"].as_array().unwrap().iter().all(|bug| bug["code"] != 922));
}

#[test]
fn an_operation_that_hangs_does_not_hold_up_the_others() {
    let server = Server::start(|request| {
        Reply::empty(200).after(Duration::from_secs(if request.path() == "/hangs" {
            30
        } else {
            0
        }))
    });
    let run = Restest::run(&reads(&["/a", "/hangs"]), &server).args(&["--budget", "forever"]);
    let child = run.spawn();
    server.wait_for(1000);
    assert_eq!(server.seen().iter().filter(|request| request.path() == "/hangs").count(), 1);
    run.signal(child, libc::SIGINT).exits(130);
}

#[test]
fn each_signal_leaves_a_whole_report_and_a_closed_store() {
    for (signal, code) in [(libc::SIGHUP, 129), (libc::SIGINT, 130), (libc::SIGTERM, 143)] {
        let server = Server::start(|_| Reply::empty(200));
        let run = Restest::run(&reads(&["/a"]), &server).args(&["--store", "--budget", "forever"]);
        let child = run.spawn();
        server.wait_for(50);
        let finished = run.signal(child, signal).exits(code);
        let report = finished.report();
        assert_eq!((&report["verdict"], &report["cutShort"]), (&json!("stopped"), &json!(true)));
        assert_eq!(report["totals"]["requests"], server.seen().len());
        assert!(!finished.path("restest-out/run.sqlite-wal").exists());
    }
}

#[test]
fn a_panic_in_any_actor_gives_exit_4_and_a_report() {
    for actor in
        ["Planner", "Memory", "Worker", "Scripts", "Sender", "Oracle", "Recorder", "Reporter"]
    {
        let mut shelf = Shelf::default();
        let server = Server::start(move |request| shelf.serve(request));
        let run = Restest::run(&document(collection("/notes")), &server).args(&["--store"]);
        let finished = run.env("RESTEST_PANIC_IN", actor).requests(800).finish().exits(4);
        assert_eq!(finished.report()["verdict"], "toolFailed", "{actor}");
        assert!(finished.stderr.contains(&format!("the {actor} panicked")), "{}", finished.stderr);
    }
}

#[test]
fn one_operation_that_turns_to_401_is_no_lost_credential() {
    let mut paths = reads(&["/a"]);
    paths["paths"]["/invitations"] = json!({"post": operation()});
    let mut is_used = false;
    let server = Server::start(move |request| {
        Reply::empty(if request.method == "POST" && std::mem::replace(&mut is_used, true) {
            401
        } else {
            200
        })
    });
    Restest::run(&paths, &server)
        .args(&["--auth", "header:X-Key=sesame-1234"])
        .requests(1500)
        .finish()
        .exits(0);
}
