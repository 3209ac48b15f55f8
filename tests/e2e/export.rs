//! `restest export`. The ignored tests run what it writes with the real programs, which
//! `tests/extra/export.sh` installs. With `EVERY_FLAW=1`, they try each flaw of the billing API.

mod runner;
mod shop;

use serde_json::{Value, json};

use self::runner::{Ending, Exported, LANGUAGES};
use self::shop::{HOSTILE, KEY, Shop};
use crate::checks::library::{self, Flaw, KEYS};
use crate::logic::{self, billing, document::STYLES, flaws};
use crate::project::{self, shop as invoices};
use crate::support::{Finished, Reply, Restest, Server, document, keyed, operation};

fn errors(run: &Finished) -> Vec<Value> {
    let bugs = run.report()["bugs"].as_array().unwrap().clone();
    bugs.into_iter().filter(|bug| bug["severity"] == "error").collect()
}

fn book_crashes() -> Finished {
    let server = library::serve(Some(Flaw::BookCrashes));
    library::run(&server).args(&["--focus", "getBook"]).requests(200).finish().exits(1)
}

/// Each test fails on a flawed server and passes on a mended one. Gives the languages that had a gap.
#[track_caller]
fn tells_them_apart(
    run: &Finished,
    bug: &Value,
    keys: &[&str],
    serve: impl Fn(bool) -> Server,
) -> Vec<&'static str> {
    let mut gaps = Vec::new();
    for language in LANGUAGES {
        let test = Exported::of(run, bug["id"].as_str().unwrap(), language);
        assert!(keys.iter().all(|key| !test.text().contains(key)), "{}", test.text());
        if test.has_gap {
            test.never_passes(&serve(false), keys);
            gaps.push(language);
        } else {
            test.ends(Ending::Fails, &serve(true).url, keys);
            test.ends(Ending::Passes, &serve(false).url, keys);
        }
    }
    gaps
}

#[test]
fn there_is_one_script_for_each_error_and_an_edited_one_is_not_replaced() {
    let run = book_crashes();
    let name = format!("tests/bug-{}.sh", errors(&run)[0]["id"].as_str().unwrap());
    let export = ["export", "restest-out", "--as", "sh", "--to", "tests"];
    let run = run.then(&export).finish().exits(0).then(&export).finish().exits(0);
    assert_eq!(run.path("tests").read_dir().unwrap().count(), 1);
    let edited = run.read(&name) + "# mine\n";
    let run = run.then(&export).file(&name, &edited).finish().exits(2);
    assert!(run.stderr.contains("is not as restest wrote it"), "{}", run.stderr);
    assert_eq!(run.read(&name), edited);
    let run = run.then(&["export", "restest-out", "B100-0"]).finish().exits(2);
    assert!(run.stderr.contains("\"B100-0\""), "{}", run.stderr);
}

#[test]
fn a_report_of_the_first_format_is_exported() {
    let report = include_str!("../fixtures/format-1/report.json");
    let run =
        Restest::command(&["export", "old"]).file("old/report.json", report).finish().exits(0);
    assert!(run.path("restest-tests").read_dir().unwrap().count() > 0, "{}", run.stdout);
}

#[test]
#[ignore = "needs the programs of tests/extra/export.sh"]
fn a_failed_set_up_is_no_pass_and_no_failure_and_deletes_nothing() {
    let server = library::serve(Some(Flaw::DeletedShelfCrashes));
    let run = library::run(&server).set("engine.maxConcurrency=1").requests(1200).finish().exits(1);
    let bug = &errors(&run)[0];
    let serve =
        |is_flawed: bool| library::serve_from(900, is_flawed.then_some(Flaw::DeletedShelfCrashes));
    assert_eq!(tells_them_apart(&run, bug, &KEYS, serve), [""; 0]);
    for language in LANGUAGES {
        let test = Exported::of(&run, bug["id"].as_str().unwrap(), language);
        // Names are made anew, so a server that has seen the test takes it again.
        test.ends(Ending::Fails, &server.url, &KEYS);
        test.ends(Ending::Fails, &server.url, &KEYS);
        test.ends(Ending::CannotTell, &server.url, &["a-wrong-key"]);
        for reply in [Reply::empty(404), Reply::json(201, json!({"id": ".."}))] {
            let refusing = Server::start(move |_| reply.clone());
            // Arazzo has no way to look at a value that it passes on.
            if language != "arazzo" {
                test.ends(Ending::CannotTell, &refusing.url, &KEYS);
            }
            assert!(refusing.seen().iter().all(|request| request.method != "DELETE"));
        }
    }
}

#[test]
#[ignore = "needs the programs of tests/extra/export.sh"]
fn the_faults_of_several_requests_fail_until_they_are_fixed() {
    use Flaw::*;
    let flaws = [
        DeleteKeeps,
        RefusedWriteApplies,
        CreationIsLost,
        PutMerges,
        PutAppends,
        ReadOnlyIsSet,
        AnyShelfServesABook,
        ListIsOpen,
        AnyKeyLists,
        OthersCanRead,
        OthersCanDelete,
        DuplicateCrashes,
    ];
    let step = if std::env::var("EVERY_FLAW").is_ok() { 1 } else { 3 };
    for flaw in flaws.into_iter().step_by(step) {
        let server = library::serve(Some(flaw));
        let run = library::patient_run(&server).finish();
        let serve = |is_flawed: bool| library::serve_from(700, is_flawed.then_some(flaw));
        let gaps = tells_them_apart(&run, &run.report()["bugs"][0], &KEYS, serve);
        assert!(gaps.iter().all(|gap| *gap == "arazzo"), "{flaw:?}: {gaps:?}");
    }
}

fn logic_bugs_fail_until_they_are_fixed(codes: std::ops::Range<u16>) {
    use flaws::Flaw::*;
    // One for each claim, and for each way of turning pages.
    const USUAL: [flaws::Flaw; 21] = [
        PagesOverlap,
        PagesSkip,
        PageTooLong,
        TotalOfThePage,
        FilterIgnored,
        FilterLostOnLaterPages,
        NumbersSortedAsText,
        OffsetDropped,
        NumberWraps,
        ListDisagrees,
        PatchResetsOthers,
        OwnerSetOnCreation,
        DeletedStillListed,
        DeletedStillCounted,
        IfMatchIgnored,
        TagFrozen,
        KeyIgnoredOnCreation,
        KeyCrossesUsers,
        CapitalsPassAsNew,
        DuplicateRace,
        LostIncrement,
    ];
    let only = std::env::var("FLAW").ok();
    for (at, &(flaw, code)) in flaws::FLAWS.iter().enumerate() {
        let is_usual = USUAL.contains(&flaw) || std::env::var("EVERY_FLAW").is_ok();
        if !codes.contains(&code)
            || only.as_ref().map_or(!is_usual, |it| !it.contains(&format!("{flaw:?}")))
        {
            continue;
        }
        let style = STYLES[at % 3];
        let run = logic::found(style, flaw, code);
        let bug = errors(&run).into_iter().find(|bug| bug["code"] == code).expect("it is found");
        let serve = |is_flawed: bool| logic::serve(style, &[flaw][..usize::from(is_flawed)]);
        println!("{flaw:?} in {style:?}");
        let gaps = tells_them_apart(&run, &bug, &billing::USERS, serve);
        println!("    gaps: {gaps:?}");
        assert!(!gaps.contains(&"sh") && !gaps.contains(&"pytest"), "{flaw:?}: {gaps:?}");
    }
}

#[test]
#[ignore = "needs the programs of tests/extra/export.sh"]
fn bugs_of_lists_fail_until_they_are_fixed() {
    logic_bugs_fail_until_they_are_fixed(930..934);
}

#[test]
#[ignore = "needs the programs of tests/extra/export.sh"]
fn bugs_of_what_is_stored_fail_until_they_are_fixed() {
    logic_bugs_fail_until_they_are_fixed(934..938);
}

#[test]
#[ignore = "needs the programs of tests/extra/export.sh"]
fn bugs_of_conditions_repeats_and_races_fail_until_they_are_fixed() {
    logic_bugs_fail_until_they_are_fixed(938..945);
    logic_bugs_fail_until_they_are_fixed(0..930);
}

#[test]
#[ignore = "needs the programs of tests/extra/export.sh"]
fn a_value_is_carried_from_wherever_the_reply_had_it_and_text_stays_text() {
    let run = Shop::found(&["*Box", "*Tag", "*Pin", "*Cup", "*Jar", "*Pot"]);
    let serve = |is_flawed| Shop { is_flawed, first_id: 9_007_199_254_740_993 }.serve();
    let mut spots = Vec::new();
    for bug in errors(&run) {
        let last = bug["steps"].as_array().unwrap().last().unwrap();
        let at = &last["testCase"]["parameters"][0]["origin"]["at"];
        let spot = at.as_str().or_else(|| Some(at.as_object()?.keys().next()?)).unwrap();
        assert!(bug["summary"].as_str().unwrap().contains("touch"), "{bug}");
        let gaps = tells_them_apart(&run, &bug, &[KEY], serve);
        assert!(gaps.iter().all(|gap| *gap == "arazzo"), "{spot}: {gaps:?}");
        spots.push(spot.to_owned());
    }
    spots.sort();
    assert_eq!(spots, ["header", "joined", "locationEnd", "reply", "replyEnd", "request"]);
    assert!(!run.path("tests/owned").exists() && HOSTILE.contains("owned"));
}

#[test]
#[ignore = "needs the programs of tests/extra/export.sh"]
fn faults_against_the_document_fail_until_they_are_fixed() {
    let run = Shop::found(&["off*", "*Mug"]);
    let (report, mut codes) = (run.report(), Vec::new());
    // The mended shop still lets some invalid requests through, though it stores none.
    let is_mended = |bug: &&Value| bug["code"] != 206 || bug["severity"] == "error";
    for bug in report["bugs"].as_array().unwrap().iter().filter(is_mended) {
        let gaps = tells_them_apart(&run, bug, &[KEY], |is_flawed| {
            Shop { is_flawed, first_id: 70 }.serve()
        });
        let is_choice = bug["operations"][0] == "off-type";
        let is_known = |gap: &&str| *gap == "arazzo" || *gap == "hurl" && is_choice;
        assert!(gaps.iter().all(is_known), "{}: {gaps:?}", bug["title"]);
        codes.push(bug["code"].as_u64().unwrap());
    }
    codes.sort();
    codes.dedup();
    assert_eq!(codes, [200, 206, 920, 921, 925]);
}

#[test]
#[ignore = "needs the programs of tests/extra/export.sh"]
fn a_test_does_not_change_what_it_did_not_make() {
    let paths = json!({
        "/notes/{id}": keyed(&["id"], "integer", json!({"get": operation(), "delete": operation()})),
        "/notes": {"get": operation(), "delete": operation()},
    });
    let serve = |has_notes: bool| {
        Server::start(move |request| match (&*request.method, request.segments().len()) {
            ("GET", 1) => Reply::json(200, json!([])),
            ("GET", _) => Reply::empty(if has_notes { 200 } else { 404 }),
            (_, 1) => Reply::json(500, json!({"message": "cannot empty the table"})),
            _ => Reply::json(500, json!({"message": "no such row"})),
        })
    };
    let empty = serve(false);
    let run = Restest::run(&document(paths), &empty).args(&["--allow", "DELETE /notes"]);
    let run = run.set("engine.maxConcurrency=1").requests(300).finish().exits(1);
    assert_eq!(errors(&run).len(), 2, "{}", run.stdout);
    for (bug, language) in errors(&run).iter().flat_map(|bug| LANGUAGES.map(|it| (bug, it))) {
        let (test, lived_in) =
            (Exported::of(&run, bug["id"].as_str().unwrap(), language), serve(true));
        test.never_passes(&lived_in, &[]);
        assert!(lived_in.seen().iter().all(|it| it.method != "DELETE"), "{}", test.text());
        if !test.has_gap {
            test.with_leave().ends(Ending::Fails, &serve(false).url, &[]);
        }
    }
}

#[test]
#[ignore = "needs the programs of tests/extra/export.sh"]
fn broken_rules_fail_until_they_are_fixed() {
    let about_invoices = |name: &str, members: &str| {
        format!("[[rules]]\nname = \"{name}\"\noperation = \"getInvoice\"\n{members}\n")
    };
    let rules = [
        project::rules::TOTAL.to_owned(),
        about_invoices(
            "macros",
            r#"when = "has(response.body.lines) && request.path.invoiceId == response.body.id"
            expect = """response.body.lines.filter(it, it.quantity > 0).size() > 0 || response.status in [200]
              && !response.body.lines.exists(it, true) && [1, 2].exists_one(it, it % 2 == 0)
              && response.headers['content-type'].lowerAscii().matches('json$')
              && '$(touch owned) \\" §1'.startsWith('$') && math.abs(response.body.total_cents / 2.0) < 0.1"""
            "#,
        ),
        about_invoices(
            "plain",
            "expect = \"response.body.total_cents <= 0\"\nwhen = \"response.body.lines == []\"",
        ),
    ];
    let server = invoices::serve(invoices::Flaw::StaleTotal);
    let run = project::run(&server, &rules.concat())
        .set("engine.maxConcurrency=1")
        .requests(1500)
        .finish()
        .exits(1);
    let serve = |is_flawed| {
        invoices::serve(if is_flawed { invoices::Flaw::StaleTotal } else { invoices::Flaw::None })
    };
    assert_eq!(errors(&run).len(), rules.len(), "{}", run.stdout);
    for bug in errors(&run) {
        assert_eq!(tells_them_apart(&run, &bug, &[], serve), ["hurl", "arazzo"]);
    }
}

#[test]
#[ignore = "needs the programs of tests/extra/export.sh"]
fn a_plain_rule_is_in_every_language_and_so_is_a_plain_criterion() {
    let serve = |is_flawed: bool| {
        Server::start(move |request| {
            let note = if is_flawed { json!("another") } else { request.json()["note"].clone() };
            Reply::json(201, json!({"id": 1, "note": note, "total_cents": -i32::from(is_flawed)}))
        })
    };
    let rules = r#"workflow = "flow.yaml"
        [[rules]]
        name = "no debts"
        schema = "Invoice"
        expect = "value.total_cents >= 0"
        [[rules]]
        name = "the note is kept"
        operation = "addInvoice"
        expect = "response.body.note == request.body.note"
    "#;
    let step = "{stepId: add, operationId: addInvoice, requestBody: {payload: {note: mine}},
        successCriteria: [{condition: \"$response.body#/note == 'mine'\"}]}";
    let server = serve(true);
    let run = project::run(&server, rules).file("flow.yaml", project::workflows::arazzo(step));
    let run = run.args(&["--include", "addInvoice"]).requests(100).finish().exits(1);
    assert_eq!(errors(&run).len(), 3, "{}", run.stdout);
    for bug in errors(&run) {
        assert_eq!(tells_them_apart(&run, &bug, &[], serve), [""; 0]);
    }
}

#[test]
#[ignore = "needs the programs of tests/extra/export.sh"]
fn what_a_test_makes_up_fits_the_schema_and_an_echoed_credential_is_not_printed() {
    let form = json!({"type": "object", "required": ["name", "password", "age"], "properties": {
        "name": {"type": "string", "pattern": "^[0-9a-f]{8}$"},
        "password": {"type": "string", "minLength": 8, "maxLength": 11},
        "age": {"type": "integer"}}});
    let serve = |is_flawed: bool| {
        Server::start(move |seen| {
            let (sent, key) = (seen.json(), seen.header("x-key"));
            let text = |name: &str| sent[name].as_str().unwrap_or_default();
            let is_valid = text("name").len() == 8
                && text("name").bytes().all(|byte| byte.is_ascii_hexdigit())
                && (8..=11).contains(&text("password").len());
            match sent["age"].as_i64().filter(|_| is_valid) {
                Some(..0) if is_flawed => Reply::json(500, json!({"key": key})),
                Some(0..) => Reply::empty(204),
                _ => Reply::empty(400),
            }
        })
    };
    let (server, key) = (serve(true), "k3y-of-the-door");
    let api = document(json!({"/badges": {"post": crate::support::body(form)}}));
    let run = Restest::run(&api, &server).args(&["--auth", &format!("header:X-Key={key}")]);
    let run = run.requests(1500).finish().exits(1);
    assert_eq!(tells_them_apart(&run, &errors(&run)[0], &[key], serve), [""; 0]);
}
