//! Settings: their layers, their refusals, and the recipe for repeating a run.

use serde_json::json;

use crate::command_line::{agreeable, ping};
use crate::support::{Restest, document};

fn printing() -> Restest {
    Restest::command(&["run", "--print-settings"])
}

fn with_file(content: impl AsRef<[u8]>) -> Restest {
    printing().args(&["--settings", "s.yaml"]).file("s.yaml", content)
}

#[track_caller]
fn assert_prints(command: Restest, lines: &[&str]) {
    let printed = command.finish().exits(0).stdout;
    for line in lines {
        assert!(printed.lines().any(|one| one.trim() == *line), "{line} is not in\n{printed}");
    }
}

#[test]
fn a_later_layer_wins_and_each_value_names_its_layer() {
    let file = "engine:\n  maxConcurrency: '8'\n  readTimeout: 7\n  writeTimeout: 7\nreport.html: false\nmemory:\n";
    let command = with_file(file)
        .env("RESTEST_ENGINE_READ_TIMEOUT", "PT8S")
        .env("RESTEST_ENGINE_WRITE_TIMEOUT", "8s")
        .env("RESTEST_ENGINE_MAX_CONCURRENCY", "")
        .env("RESTEST_MUTATION_BREAK_A_PATTERN", "false")
        .env("RESTEST_NO_SUCH_THING", "1")
        .set("engine.writeTimeout=9s");
    assert_prints(
        command,
        &[
            "maxConcurrency: 8  # file",
            "html: false  # file",
            "readTimeout: \"8s\"  # environment",
            "breakAPattern: false  # environment",
            "writeTimeout: \"9s\"  # command line",
            "connectTimeout: \"10s\"  # default",
        ],
    );
}

#[test]
fn settings_that_are_not_given_follow_those_that_are() {
    for (given, line) in [
        ("engine.readTimeout=5m", "# callTimeout: \"10m\"  # worked out"),
        ("engine.callTimeout=2s", "readTimeout: \"2s\"  # worked out"),
        ("engine.minConcurrency=3", "# initialConcurrency: 3  # worked out"),
        ("engine.mostRequestsPerMinute=600", "# limitTheRate: true  # worked out"),
        ("generation.longestString=5", "usualLongestString: 5  # worked out"),
    ] {
        assert_prints(printing().set(given), &[line]);
    }
}

#[test]
fn printed_settings_read_back_unchanged() {
    let values = |printed: &str| -> Vec<String> {
        printed
            .lines()
            .map(|line| line.rsplit_once("  # ").map_or(line, |(value, _)| value).into())
            .collect()
    };
    let changed = printing()
        .set("engine.readTimeout=1500ms")
        .set("engine.userAgent=a \"b\" # c: é")
        .set("generation.lowestNumber=-1e-7");
    for command in [printing(), changed] {
        let printed = command.finish().exits(0).stdout;
        assert_eq!(values(&with_file(&printed).finish().exits(0).stdout), values(&printed));
    }
}

#[test]
fn printed_settings_do_not_switch_off_a_rate_that_is_given_later() {
    let printed = printing().finish().exits(0).stdout;
    assert_prints(with_file(&printed), &["# limitTheRate: false  # default"]);
    let edited = printed.replace("# mostRequestsPerMinute: 600", "mostRequestsPerMinute: 60");
    for command in [with_file(edited), with_file(printed).set("engine.mostRequestsPerMinute=60")] {
        assert_prints(command, &["# limitTheRate: true  # worked out"]);
    }
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let text = "\u{feff}engine:\r\n  userAgent: é\r\n";
    let utf_16: Vec<u8> = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
    for content in [text.as_bytes(), &utf_16, "{\"engine\":{\"userAgent\":\"é\"}}".as_bytes()] {
        assert_prints(with_file(content), &["userAgent: \"é\"  # file"]);
    }
    assert_prints(with_file("# nothing\n"), &["html: true  # default"]);
}

#[test]
fn a_bad_setting_is_refused_with_its_place_and_the_way_out() {
    let hidden = with_file("report.html: maybe").set("report.html=true");
    for (command, said) in [
        (
            with_file("engine:\n  maxConcurency: 1"),
            "s.yaml:2: no setting is called \"engine.maxConcurency\"; did you mean \"engine.maxConcurrency\"?",
        ),
        (printing().set("openingLap=false"), "did you mean \"schedule.openingLap\"?"),
        (printing().set("engine.maxConcurrency"), "group.key=value"),
        (printing().set("engine.maxConcurrency=0"), "a whole number from 1 to"),
        (printing().set("generation.freshWhereMadeChance=1.5"), "from 0 to 1"),
        (printing().set("engine.readTimeout=PT0.0001S"), "whole milliseconds"),
        (printing().set("engine.readTimeout=600h"), "engine.readTimeout takes"),
        (
            printing().env("RESTEST_REPORT_HTML", "no"),
            "RESTEST_REPORT_HTML: report.html takes true or false",
        ),
        (
            printing().set("engine.initialConcurrency=5000"),
            "cannot be more than engine.maxConcurrency",
        ),
        (
            printing().set("engine.callTimeout=1s").set("engine.readTimeout=2s"),
            "cannot be more than engine.callTimeout",
        ),
        (with_file("report:\n  html:\n"), "s.yaml:2: report.html takes true or false"),
        (with_file("report: {html: [true]}"), "report.html takes"),
        (
            with_file("report: {html: true}\nreport.html: false"),
            "s.yaml:2: report.html is given twice",
        ),
        (with_file("engine:\n\tuserAgent: x"), "s.yaml:2: this is not valid YAML"),
        (with_file(b"engine.userAgent: caf\xe9"), "save the file as UTF-8"),
        (with_file("#".repeat(3_000_001)), "more than 3000000 characters"),
        (printing().args(&["--settings", "none.yaml"]), "none.yaml: cannot be read"),
        (hidden, "s.yaml:1"),
    ] {
        let run = command.finish().exits(2);
        assert!(run.stderr.contains(said) && run.stdout.is_empty(), "{said}: {run:?}");
    }
}

#[test]
fn a_setting_reaches_the_requests_and_the_report() {
    let server = agreeable();
    let run = Restest::run(&ping(), &server).env("RESTEST_ENGINE_USER_AGENT", "mine").requests(2);
    let report = run.finish().exits(0).report();
    assert_eq!(server.seen()[0].header("user-agent"), Some("mine"));
    let row = json!({"key": "engine.userAgent", "value": "mine", "source": "environment"});
    assert!(report["settings"].as_array().unwrap().contains(&row));
}

#[test]
fn the_manuals_recipe_sends_the_same_requests_in_the_same_order() {
    let manual = include_str!("../../docs/settings.md");
    let block = |name: &str| {
        manual.split(&format!("# {name}\n")).nth(1).unwrap().split("```").next().unwrap()
    };
    let query = json!({"parameters": [{"name": "q", "in": "query", "schema": {"type": "string"}}], "responses": {"204": {"description": ""}}});
    let mut write = query.clone();
    write["requestBody"] = json!({"content": {"application/json": {"schema": {"properties": {"size": {"type": "integer"}, "name": {"type": "string"}}}}}});
    let api = document(json!({"/a": {"get": query, "post": write}, "/b": {"get": query}}));
    let [first, again, other] = ["7", "7", "8"].map(|seed| {
        let server = agreeable();
        Restest::run(&api, &server)
            .file("settings.yaml", block("settings.yaml"))
            .file("plan.yaml", block("plan.yaml"))
            .args(&["--settings", "settings.yaml", "--campaign", "plan.yaml", "--seed", seed])
            .finish();
        server
            .seen()
            .into_iter()
            .map(|seen| (seen.method, seen.target, seen.body))
            .collect::<Vec<_>>()
    });
    assert_eq!(first.len(), 200);
    assert_eq!(first.iter().zip(&again).find(|(one, two)| one != two), None);
    assert_ne!(first, other);
}
