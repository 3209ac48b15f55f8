//! Singletons are put back, and what a run made can be deleted later.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::site::{Running, Site, named, takes};
use crate::support::{
    Finished, Reply, Restest, Server, Shelf, collection, document, operation, row,
};

fn with_settings(mut site: Site, has_secret: bool) -> Site {
    site.data.insert(
        "settings",
        json!({"motto": "Ours", "open": true, "requireLogin": false, "smtpPassword": "hush-hush"}),
    );
    let members = [
        ("motto", "string"),
        ("open", "boolean"),
        ("requireLogin?", "boolean"),
        ("smtpPassword?", "string"),
    ];
    let written: Vec<_> =
        members.into_iter().filter(|(name, _)| has_secret || !name.starts_with("smtp")).collect();
    site.on("GET /settings", operation(), |data, _, _| {
        let row = &data.rows("settings")[&1];
        Reply::json(200, json!({"motto": row["motto"], "open": row["open"], "requireLogin": row["requireLogin"]}))
    })
    .on("PUT /settings", takes(&written), |data, request, _| {
        let sent = request.json();
        let members = ["motto", "open", "requireLogin"].map(|name| (name.to_owned(), sent[name].clone()));
        data.change("settings", 1, &members.into_iter().collect()).after(Duration::from_millis(2))
    })
}

fn wait_until(is_so: impl Fn() -> bool) {
    let began = Instant::now();
    while !is_so() {
        assert!(began.elapsed() < Duration::from_secs(60), "it never happened");
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// Signals a run once it has changed the settings many times.
fn interrupted(site: &Running, signal: i32) -> Finished {
    let restest = site.run().args(&["--budget", "forever"]);
    let earlier = site.server.seen().len();
    let child = restest.spawn();
    let is_change = |request: &&crate::support::Seen| {
        request.method == "PUT" && request.json()["motto"] != "Ours"
    };
    wait_until(|| site.server.seen()[earlier..].iter().filter(is_change).count() > 20);
    restest.signal(child, signal)
}

fn left(run: &Finished) -> u64 {
    let rows = run.report()["safety"]["left"].as_array().cloned().unwrap();
    rows.iter().filter_map(|row| row["resources"].as_u64()).sum()
}

#[test]
fn a_singleton_is_tested_and_put_back_also_after_ctrl_c() {
    let site = with_settings(Site::default(), false).start();
    let run = site.run().requests(200).finish();
    site.assert_spared();
    assert_eq!(run.report()["safety"]["putBack"], 1);

    let run = interrupted(&site, libc::SIGINT).exits(130);
    site.assert_spared();
    assert_eq!(run.report()["safety"]["notPutBack"], json!([]));
    let writes = site.server.seen().into_iter().filter(|request| request.method == "PUT");
    assert!(writes.into_iter().all(|request| request.json()["requireLogin"] == false));
}

#[test]
fn ctrl_c_ends_a_run_whose_api_no_longer_answers_the_way_back() {
    let mut site = Site::default();
    site.data.insert("settings", json!({"motto": "Ours"}));
    let site = site
        .on("GET /settings", operation(), |data, _, _| {
            Reply::json(200, json!({"motto": data.rows("settings")[&1]["motto"]}))
        })
        .on("PUT /settings", takes(&[("motto", "string")]), |data, request, _| {
            let is_stuck = data.rows("settings")[&1]["motto"] != "Ours";
            let reply = data.change("settings", 1, &json!({"motto": request.json()["motto"]}));
            reply.after(Duration::from_secs(if is_stuck { 7200 } else { 0 }))
        })
        .start();
    let restest = site.run().args(&["--budget", "forever"]).set("engine.readTimeout=1h");
    let restest = restest.set("engine.callTimeout=1h");
    let child = restest.spawn();
    let is_change = |it: &crate::support::Seen| it.method == "PUT" && it.json()["motto"] != "Ours";
    wait_until(|| site.server.seen().iter().any(is_change));
    assert_eq!(restest.signal(child, libc::SIGINT).exits(130).report()["cutShort"], true);
}

#[test]
fn a_singleton_that_cannot_be_read_whole_is_held_back() {
    let site = with_settings(Site::default(), true).start();
    let report = site.run().requests(100).finish().report();
    let put = row(&report, "PUT /settings");
    assert_eq!(
        (&put["requests"], &put["vetoes"][0]["reason"]),
        (&0.into(), &"irreversible".into())
    );
    assert_eq!(put["allow"], "--allow 'PUT /settings'");
}

#[test]
fn clean_up_takes_back_what_a_killed_run_left() {
    let site = with_settings(Site::default().table("notes"), false).start();
    let killed = interrupted(&site, libc::SIGKILL);
    assert!(site.litter() > 0);
    let cleaned = killed.then(&["clean-up", "restest-out"]).finish().exits(0);
    site.assert_spared();
    // Only a creation whose reply was on its way is not in the ledger.
    assert!(site.litter() <= 32, "{}\n{}", site.litter(), cleaned.stdout);
    let again = cleaned.then(&["clean-up", "restest-out"]).finish().exits(0);
    assert!(again.stdout.contains("left nothing behind"), "{}", again.stdout);
}

#[test]
fn clean_up_gives_no_all_clear_without_the_ledger() {
    let mut shelf = Shelf::default();
    let server = Server::start(move |seen| shelf.serve(seen));
    let run = Restest::run(&document(collection("/notes")), &server).requests(20).finish();
    let cleaning = run.then(&["clean-up", "restest-out"]);
    std::fs::remove_file(cleaning.path("restest-out/ledger.jsonl")).unwrap();
    assert!(cleaning.finish().exits(3).stderr.contains("is not known"));
}

#[test]
fn clean_up_forgets_nothing_that_it_could_not_get_at_and_says_why() {
    let mut shelf = Shelf::default();
    let server = Server::start(move |seen| match seen.header("authorization") {
        Some("Bearer the-owners-key") => shelf.serve(seen),
        Some(_) => Reply::empty(404),
        None => Reply::empty(401),
    });
    let (key, elsewhere) =
        ("--header=Authorization: Bearer the-owners-key", Server::start(|_| Reply::empty(404)));
    let mut done =
        Restest::run(&document(collection("/notes")), &server).args(&[key]).requests(60).finish();
    let made = left(&done);
    for (options, code, said) in [
        (&[][..], 5, ": the API answered 401"),
        (&["--header=Authorization: Bearer anothers-key"], 1, "shows this user none"),
        (&[key, "--read-only"], 1, "the options leave its deletion out"),
        (&[key, "--url", &elsewhere.url], 2, "left nothing at that --url"),
    ] {
        done = done.then(&["clean-up", "restest-out"]).args(options).finish().exits(code);
        assert!(done.stdout.contains(said) || done.stderr.contains(said), "{}", done.stdout);
    }
    assert!(elsewhere.seen().is_empty());
    let done = done.then(&["clean-up", "restest-out", key]).finish().exits(0);
    assert!(done.stdout.contains(&format!("deleted {made} resources")), "{}", done.stdout);

    let done = done.then(&["run", "api.json", "--url", &server.url, key]).requests(60).finish();
    drop(server);
    let done = done.then(&["clean-up", "restest-out", key]).finish().exits(3);
    assert!(done.stdout.contains(": the API did not answer"), "{}", done.stdout);
}

#[test]
fn clean_up_knows_a_resource_by_a_name_that_an_update_gave_it_without_an_echo() {
    // With the paths of those that got a made-up name, which stay locked until the run is over.
    let state = Arc::new(Mutex::new((Shelf::default(), HashSet::new())));
    let served = state.clone();
    let server = Server::start(move |seen| {
        let (shelf, renamed) = &mut *served.lock().unwrap();
        if renamed.contains(seen.path()) {
            return Reply::empty(423);
        }
        let reply = shelf.serve(seen);
        if reply.status != 200 || !["PUT", "PATCH"].contains(&&*seen.method) {
            return reply;
        }
        let is_word = |it: &str| it.len() == 10 && it.bytes().all(|it| it.is_ascii_lowercase());
        if seen.json()["name"].as_str().is_some_and(is_word) {
            renamed.insert(seen.path().to_owned());
        }
        Reply::empty(204)
    });
    let run = Restest::run(&document(collection("/notes")), &server).set("engine.maxConcurrency=1");
    let run = run.requests(800).finish();
    let renamed = std::mem::take(&mut state.lock().unwrap().1);
    let remaining = || {
        let (shelf, _) = &*state.lock().unwrap();
        shelf.things.keys().filter(|id| renamed.contains(&format!("/notes/{id}"))).count()
    };
    let before = remaining();
    run.then(&["clean-up", "restest-out"]).finish();
    // A name that another request had sent before is no proof.
    assert!(2 * remaining() < before, "{} of {before}", remaining());
}

#[test]
fn the_summary_counts_the_litter_of_a_run_and_clean_up_removes_that_of_all() {
    let site = Site::default().table("notes").start();
    let first = site.run().requests(300).finish();
    assert_eq!(left(&first), site.litter() as u64);
    assert!(first.stdout.contains("restest clean-up"), "{}", first.stdout);
    let second = first
        .then(&["run", "api.json", "--url", &site.server.url, "--seed", "2"])
        .requests(300)
        .finish();
    assert!(left(&second) < site.litter() as u64);
    second.then(&["clean-up", "restest-out"]).finish().exits(0);
    site.assert_spared();
    assert_eq!(site.litter(), 0);
}

#[test]
fn clean_up_spares_another_resource_that_has_the_same_id_and_says_what_remains() {
    let site = Site::default().table("notes").adding("stamps", named()).start();
    let run = site.run().requests(300).finish();
    let id = *site.data().rows("notes").keys().last().unwrap();
    let theirs = json!({"id": id, "name": "Somebody else's by now"});
    site.data().rows("notes").insert(id, theirs.clone());

    let cleaned = run.then(&["clean-up", "restest-out"]).finish().exits(1);
    let notes = site.data().rows("notes").clone();
    let stamps = site.data().rows("stamps").len();
    assert_eq!((notes.len(), &notes[&id]), (6, &theirs));
    assert!(
        cleaned.stdout.contains(&format!("left {} resources", stamps + 1)),
        "{}",
        cleaned.stdout
    );
    assert!(
        cleaned.stdout.contains("1 made by POST /notes: what has its key now is not proved"),
        "{}",
        cleaned.stdout
    );
}

#[test]
fn an_outage_does_not_make_the_clean_up_forget() {
    let (mut requests, mut down_since) = (0, None::<Instant>);
    let mut shelf = crate::support::Shelf::default();
    let (counter, count) = std::sync::mpsc::channel();
    let server = crate::support::Server::start(move |request| {
        requests += 1;
        if requests > 200
            && down_since.get_or_insert_with(Instant::now).elapsed() < Duration::from_secs(2)
        {
            return Reply::empty(503);
        }
        let reply = shelf.serve(request);
        counter.send(shelf.things.len()).unwrap();
        reply
    });
    let document = crate::support::document(crate::support::collection("/notes"));
    let run = crate::support::Restest::run(&document, &server)
        .args(&["--clean-up"])
        .requests(500)
        .finish();
    assert!(run.stderr.contains("answers again"), "{}", run.stderr);
    assert_eq!(count.try_iter().last(), Some(left(&run) as usize), "{}", run.stdout);
    assert!(
        left(&run) < 5 && run.report()["cleanUp"]["deleted"].as_u64() > Some(10),
        "{}",
        run.stdout
    );
}

#[test]
fn a_ledger_that_is_not_ours_is_kept_and_one_that_was_cut_short_is_read() {
    let site = Site::default().table("notes").start();
    let refused =
        site.run().file("restest-out/ledger.jsonl", "{\"debit\": 12}\n").finish().exits(3);
    assert!(refused.stderr.contains("ledger.jsonl"), "{}", refused.stderr);
    assert_eq!(
        (refused.read("restest-out/ledger.jsonl").as_str(), site.litter()),
        ("{\"debit\": 12}\n", 0)
    );

    let run = site.run().requests(100).finish();
    let cut = run.read("restest-out/ledger.jsonl") + "{\"created\":{\"id\":17";
    assert_eq!(
        serde_json::from_str::<Value>(cut.lines().next().unwrap()).unwrap()["restest"]["format"],
        1
    );
    run.then(&["clean-up", "restest-out"]).file("restest-out/ledger.jsonl", cut).finish().exits(0);
    assert_eq!(site.litter(), 0);
}
