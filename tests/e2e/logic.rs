//! The faults that answer 200. With `EVERY_STYLE=1`, each flaw is tried in all styles, not in one.

pub mod billing;
mod bookings;
mod depot;
pub mod document;
pub mod flaws;
mod kennels;
mod listing;
mod parcels;
mod tickets;

use std::fmt::Debug;

use serde_json::Value;

use self::billing::{Billing, LAG, USERS};
use self::document::{STYLES, Style};
use self::flaws::{FLAWS, Flaw};
use crate::support::{Finished, Restest, Server};

pub fn serve(style: Style, flaws: &[Flaw]) -> Server {
    Billing { style, flaws: flaws.to_vec(), is_quirky: false }.serve()
}

fn with_users(restest: Restest) -> Restest {
    let user = |name, key| {
        format!("  - {{name: {name}, fixedHeaders: [{{name: X-Key, value: {key}}}]}}\n")
    };
    let users = format!("auth:\n{}{}", user("ana", USERS[0]), user("ben", USERS[1]));
    restest.file("users.yaml", users).args(&["--auth-file", "users.yaml"])
}

fn run(style: Style, server: &Server, settle_time: &str) -> Restest {
    let restest = with_users(Restest::run(&style.document(), server));
    restest.set(&format!("checks.settleTime={settle_time}")).requests(4500)
}

fn errors(run: &Finished) -> Vec<Value> {
    let bugs = run.report()["bugs"].as_array().unwrap().clone();
    bugs.into_iter().filter(|bug| bug["severity"] == "error").collect()
}

fn told(errors: &[Value]) -> String {
    errors
        .iter()
        .map(|bug| format!("\n    F{} {} {}", bug["code"], bug["title"], bug["details"][0]))
        .collect()
}

pub fn found(style: Style, flaw: Flaw, code: u16) -> Finished {
    // One at a time makes a run repeat, and a race needs more.
    let server = serve(style, &[flaw]);
    match run(style, &server, "1ms") {
        // Other requests go on while a check waits for the server's slow ones.
        run if code == 940 => run.set("engine.maxConcurrency=8").requests(10_000).finish(),
        run => run.set("engine.maxConcurrency=1").finish(),
    }
}

/// What went wrong, if the flaw is not found, comes back on no fresh server, or stays once mended.
fn trouble(style: Style, flaw: Flaw, code: u16) -> Option<String> {
    let found = found(style, flaw, code);
    let errors = errors(&found);
    let Some(bug) = errors.iter().find(|bug| bug["code"] == code) else {
        return Some(format!("not found:{}", told(&errors)));
    };
    if errors.len() > 1 {
        println!("{flaw:?} in {style:?} is said more than once:{}", told(&errors));
    }
    let replay = |run: Finished, flaws: &[Flaw]| {
        let server = serve(style, flaws);
        with_users(run.then(&[
            "replay",
            "restest-out",
            bug["id"].as_str().unwrap(),
            "--url",
            &server.url,
        ]))
        .finish()
    };
    let again = replay(found, &[flaw]);
    if again.code != 1 {
        return Some(again.stdout);
    }
    Some(replay(again, &[])).filter(|mended| mended.code != 0).map(|mended| mended.stdout)
}

/// Each mistake is the only error of a run, and its replay fails until the mistake is mended.
fn is_each_one_error<Mistake: Copy + Debug>(
    mistakes: &[(Mistake, u16)],
    run: fn(Option<Mistake>) -> Finished,
    serve: fn(Option<Mistake>) -> Server,
    signed: fn(Restest) -> Restest,
) {
    for &(mistake, code) in mistakes {
        println!("{mistake:?}");
        let mut found = run(Some(mistake));
        let errors = errors(&found);
        assert_eq!(
            Vec::from_iter(errors.iter().map(|it| &it["code"])),
            [code],
            "{}",
            told(&errors)
        );
        for (still, exit) in [(Some(mistake), 1), (None, 0)] {
            let (server, id) = (serve(still), errors[0]["id"].as_str().unwrap());
            let replay = found.then(&["replay", "restest-out", id, "--url", &server.url]);
            found = signed(replay).finish().exits(exit);
        }
    }
}

fn are_found_and_replayed(codes: &[u16]) {
    let (mut troubles, only) = (String::new(), std::env::var("FLAW").ok());
    for (at, &(flaw, code)) in
        FLAWS.iter().enumerate().filter(|(_, (_, code))| codes.contains(code))
    {
        let styles =
            if std::env::var("EVERY_STYLE").is_ok() { &STYLES[..] } else { &STYLES[at % 3..][..1] };
        for &style in styles
            .iter()
            .filter(|_| only.as_ref().is_none_or(|only| only.contains(&format!("{flaw:?}"))))
        {
            troubles.extend(
                trouble(style, flaw, code)
                    .map(|trouble| format!("{flaw:?} in {style:?}: {trouble}\n")),
            );
        }
    }
    assert!(troubles.is_empty(), "{troubles}");
}

#[test]
fn flaws_of_paging_and_totals_are_found_and_replayed() {
    are_found_and_replayed(&[930, 931]);
}

#[test]
fn flaws_of_filters_and_sorting_are_found_and_replayed() {
    are_found_and_replayed(&[932, 933]);
}

#[test]
fn flaws_of_what_is_stored_are_found_and_replayed() {
    are_found_and_replayed(&[934, 935, 936]);
}

#[test]
fn flaws_of_refusals_deletions_and_conditions_are_found_and_replayed() {
    are_found_and_replayed(&[114, 937, 938, 944]);
}

#[test]
fn flaws_of_repeats_races_users_and_edges_are_found_and_replayed() {
    are_found_and_replayed(&[939, 940, 929, 100]);
}

#[test]
fn flaws_that_take_one_style_are_found_and_replayed() {
    assert_eq!(trouble(Style::Page, Flaw::PagesSkipByTheSizeAsked, 930), None);
    assert_eq!(trouble(Style::Cursor, Flaw::SearchMindsCase, 932), None);
}

#[test]
fn a_creation_that_drops_both_false_and_zero_has_one_bug() {
    let server = serve(Style::Offset, &[Flaw::FalseBecomesDefault, Flaw::ZeroBecomesDefault]);
    let errors =
        errors(&run(Style::Offset, &server, "1ms").set("engine.maxConcurrency=1").finish());
    let causes = errors.iter().map(|bug| (&bug["code"], bug["causes"].as_array().unwrap().len()));
    assert_eq!(Vec::from_iter(causes), [(&934.into(), 2)], "{}", told(&errors));
}

#[test]
fn a_sound_api_has_no_error_however_quirky_it_is() {
    let seeds = if std::env::var("EVERY_STYLE").is_ok() { 10 } else { 1 };
    for (seed, style) in (1..=seeds).flat_map(|seed| STYLES.map(|style| (seed, style))) {
        for is_quirky in [false, true] {
            let server = Billing { style, flaws: Vec::new(), is_quirky }.serve();
            let run = run(style, &server, &format!("{}ms", 4 * LAG.as_millis()));
            let errors = errors(&run.args(&["--seed", &seed.to_string()]).finish());
            assert!(
                errors.is_empty(),
                "{style:?}, quirky: {is_quirky}, seed {seed}:{}",
                told(&errors)
            );
        }
    }
}

#[test]
fn checks_that_run_side_by_side_raise_no_alarm() {
    let seeds = if std::env::var("EVERY_STYLE").is_ok() { 10 } else { 1 };
    for (seed, style) in (1..=seeds).flat_map(|seed| STYLES.map(|style| (seed, style))) {
        let server = Billing { style, flaws: Vec::new(), is_quirky: true }.serve();
        let run = with_users(Restest::run(&style.document(), &server));
        let run = run.set(&format!("checks.settleTime={}ms", 4 * LAG.as_millis()));
        let run = run.args(&["--budget", "4s", "--seed", &seed.to_string()]).finish().exits(0);
        assert!(errors(&run).is_empty(), "{style:?}, seed {seed}:{}", told(&errors(&run)));
    }
}

#[test]
fn a_finding_reads_like_a_bug_report_and_is_rechecked_and_known_like_any_other() {
    let server = serve(Style::Offset, &[Flaw::PagesOverlap]);
    let found = run(Style::Offset, &server, "1ms").args(&["--store"]).finish().exits(1);
    let bug = &errors(&found)[0];
    assert_eq!(bug["title"], "Walking the pages does not give each item once: GET /invoices");
    assert!(
        bug["details"][0].as_str().unwrap().starts_with("page 2 of size 3 repeats item "),
        "{bug}"
    );
    let rechecked = found.then(&["recheck", "restest-out"]).finish().exits(1);
    assert!(rechecked.stdout.contains(bug["id"].as_str().unwrap()), "{}", rechecked.stdout);
    let known = rechecked
        .then(&["baseline", "restest-out"])
        .finish()
        .exits(0)
        .read("restest-baseline.json");
    let server = serve(Style::Offset, &[Flaw::PagesOverlap]);
    let again = run(Style::Offset, &server, "1ms").file("known.json", known);
    again.args(&["--baseline", "known.json", "--seed", "2"]).finish().exits(0);
}
