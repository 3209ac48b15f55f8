use serde_json::json;

use super::shop::{self, Flaw, Shop, VOUCHER};
use super::{assert_has, assert_hidden, assert_refused, bugs, in_project, run};
use crate::support::{Reply, Restest, Server, document, row};

#[test]
fn plain_commands_work_from_a_folder_below_with_paths_from_the_file() {
    let server = Server::start(|_| Reply::empty(500));
    let lines = "out = \"results\"\nstore = true\nreport = [\"junit\"]\ninclude = \"listInvoices\"";
    let done = run(&server, lines).within("src/deep").requests(10).finish().exits(1);
    assert_has(&done.stdout, "Using ../../restest.toml");
    assert!(done.path("results/run.sqlite").exists());

    let done = done.then(&["replay"]).within("src").finish().exits(1);
    assert_has(&done.stdout, "still there");
    assert_has(&done.stderr, "Using ../restest.toml");
    let done = done.then(&["recheck"]).finish().exits(1);
    assert!(done.path("restest-recheck/report.json").exists());
    let done = done.then(&["doctor"]).finish().exits(0).then(&["clean-up"]).finish().exits(0);
    assert_has(&done.then(&["list"]).finish().exits(0).stdout, "addInvoice");
}

#[test]
fn a_profile_wins_over_the_file_and_the_command_line_over_both_but_no_exclusion_is_lost() {
    let lines = r#"
        budget = "1h"
        exclude = "addInvoice"
        header = ["X-Team: file", "X-Stage: file"]
        [settings.engine]
        maxConcurrency = 3
        userAgent = "file"
        [profiles.ci]
        budget = "2h"
        exclude = ["pay"]
        header = "X-Stage: profile"
        settings.engine.userAgent = "profile"
    "#;
    let server = shop::serve(Flaw::None);
    let typed = ["--profile", "ci", "--exclude", "ship", "-H", "x-team: typed"];
    let done =
        run(&server, lines).args(&typed).set("engine.maxConcurrency=2").requests(30).finish();
    assert_has(&done.stdout, "Testing 6 of 9 operations, budget 2h");
    assert_has(&done.stdout, "Using restest.toml, profile ci");
    let first = &server.seen()[0];
    let headers = ["x-team", "x-stage", "user-agent"].map(|name| first.header(name).unwrap());
    assert_eq!(headers, ["typed", "profile", "profile"]);
    let printed = done.then(&["run", "--print-settings"]).finish().exits(0);
    assert_has(&printed.stdout, "maxConcurrency: 3  # file");
    let done = printed.then(&["run", "--budget", "3h"]).requests(1).finish();
    assert_has(&done.stdout, "budget 3h");
    assert_has(&done.then(&["run", "--no-config"]).finish().exits(2).stderr, "DOCUMENT");
}

#[test]
fn an_operations_table_gives_values_headers_checks_and_permissions() {
    let lines = r#"
        [operations.pay]
        pinned.body.voucher = "${VOUCHER}"
        headers = { X-Till = "7" }
        [operations."DELETE *"]
        exclude = true
        [operations.listInvoices]
        checks = { internalServerError = false }
    "#;
    let mut shop = Shop::new(Flaw::None);
    let server = Server::start(move |seen| match (seen.method.as_str(), seen.path()) {
        ("GET", "/invoices") => Reply::empty(500),
        _ => shop.answer(seen),
    });
    let done = run(&server, lines).env("VOUCHER", VOUCHER).requests(200).finish();
    assert_eq!(row(&done.report(), "pay")["reached"], true);
    assert!(bugs(&done, 100).is_empty());
    for seen in server.seen() {
        assert_eq!(seen.header("x-till"), seen.path().ends_with("/pay").then_some("7"));
        assert_ne!(seen.method, "DELETE");
    }
}

#[test]
fn secrets_from_the_environment_are_sent_and_never_shown() {
    let lines = r#"
        store = true
        report = ["har"]
        auth = "header:X-Key=${SHOP_KEY}"
        header = "X-Plain: ${GATE_SECRET}"
        operations.addInvoice.pinned.body.note = "${NOTE_TOKEN}"
    "#;
    let secrets =
        [("SHOP_KEY", "open-sesame"), ("GATE_SECRET", "swordfish"), ("NOTE_TOKEN", "rosebud")];
    let with_secrets = |command| secrets.iter().fold(command, |it: Restest, (n, v)| it.env(n, v));
    let server = Server::start(|seen| {
        Reply::json(500, json!({"error": format!("{:?} {}", seen.headers, seen.json())}))
    });
    let done = with_secrets(run(&server, lines)).requests(40).finish().exits(1);
    let sent = format!(
        "{:?}",
        server.seen().iter().map(|it| (it.json(), &it.headers)).collect::<Vec<_>>()
    );
    for (_, secret) in secrets {
        assert_has(&sent, secret);
        assert_hidden(&done, secret);
    }
    let done = with_secrets(done.then(&["sample"])).finish().exits(0);
    assert!(done.stdout.contains("note") && !done.stdout.contains("rosebud"));
    // A command that sends nothing needs none of them.
    done.then(&["doctor"]).finish().exits(0);
}

#[test]
fn a_mistake_is_refused_with_its_line_and_the_way_out() {
    let server = shop::serve(Flaw::None);
    for (lines, words) in [
        ("budgte = \"1s\"", "restest.toml:3: unknown key \"budgte\"; did you mean \"budget\"?"),
        (
            "[profiles.ci]\nauth_file = \"a\"",
            ":4: unknown key \"auth_file\"; did you mean \"auth-file\"",
        ),
        ("[engine]\nmaxConcurrency = 1", "did you mean [settings.engine]?"),
        ("[settings.engine]\nmaxConcurency = 1", ":4: no setting is called"),
        ("budget = \"soon\"", "restest.toml:3: budget: "),
        ("report = [\"junit\",\n\"pdf\"]", "restest.toml:4: report: expected one of junit"),
        ("store = \"yes\"", ":3: store takes true or false"),
        ("budget = [1]", ":3: budget takes one value"),
        ("auth = \"${NOT_SET}\"", ":3: the environment variable NOT_SET is not set"),
        ("out = \"${MY_TOKEN}\"", ":3: MY_TOKEN is named like a secret"),
        ("[operations.addInvoic]\nallow = true", ":3: no operation matches \"addInvoic\"; did you"),
        ("[operations.pay]\npined = {}", "did you mean \"pinned\"?"),
        ("[operations.pay.pinned]\nbody.vouchr = 1", ":4: pay has no \"body.vouchr\""),
        ("url = \"again\"", "restest.toml:3: this is not TOML: duplicate key"),
    ] {
        assert_refused(run(&server, lines).env("MY_TOKEN", "hunter22"), &server, words);
    }
    let misspelt = run(&server, "[profiles.soak]").args(&["--profile", "soke"]);
    assert_refused(misspelt, &server, "there is no [profiles.soke]");
    let mixed = run(&server, "settings = 'a.yaml'\nprofiles.ci.settings.engine.userAgent = 'b'");
    assert_refused(mixed.args(&["--profile", "ci"]), &server, ":4: this is a table in only one");
    let elsewhere = in_project(&server, "", &["run", "--config", "other.toml"]);
    assert_refused(elsewhere, &server, "other.toml: cannot be read");
}

#[test]
fn a_file_from_windows_reads_as_a_clean_one() {
    let saved =
        "\u{feff}document = '../api.json'\r\n[operations.pay]\r\npinned.body.voucher = 'Ü'\r\n";
    let command = Restest::command(&["sample", "--config", "ci/it.toml", "--operation", "pay"]);
    let command = command.file("api.json", shop::document().to_string()).file("ci/it.toml", saved);
    assert_has(&command.finish().exits(0).stdout, r#"{"voucher":"Ü"}"#);
}

#[test]
fn init_writes_a_file_that_signs_in_with_the_documents_key_and_overwrites_nothing() {
    let server = shop::serve(Flaw::None);
    let mut api = shop::document();
    api["security"] = json!([{"shop": []}]);
    api["components"]["securitySchemes"] = json!({"shop": {"type": "http", "scheme": "bearer"}});
    let init = Restest::command(&["init", "api.json", "--url", &server.url]);
    let done = init.file("api.json", api.to_string()).finish().exits(0);
    assert_has(&done.stdout, "SHOP_TOKEN");
    let written = done.read("restest.toml");
    let done = done.then(&["list"]).finish().exits(0).then(&["sample"]).finish().exits(0);

    let done =
        done.then(&["run", "--profile", "ci"]).env("SHOP_TOKEN", "t0ken").requests(1).finish();
    assert_eq!(server.seen()[0].header("authorization"), Some("Bearer t0ken"));
    let done = done.then(&["init", "api.json"]).finish().exits(2);
    assert_eq!(done.read("restest.toml"), written);
}

#[test]
fn init_makes_up_no_address() {
    let init = Restest::command(&["init", "api.json"]);
    let done = init.file("api.json", shop::document().to_string()).finish().exits(0);
    assert!(done.read("restest.toml").lines().all(|line| !line.starts_with("url")));
    assert_has(&done.then(&["run"]).finish().exits(3).stderr, "--url");
}

#[test]
fn init_writes_the_login_that_the_document_describes() {
    let server = Server::start(|seen| match seen.path() {
        "/login"
            if seen.json() == json!({"email": "ana@example.test", "password": "pa55-word"}) =>
        {
            Reply::json(200, json!({"data": {"accessToken": "fresh-token"}}))
        }
        _ if seen.header("authorization") == Some("Bearer fresh-token") => Reply::empty(200),
        _ => Reply::empty(401),
    });
    let text = json!({"type": "string"});
    let mut login = crate::support::body(json!({"properties": {"email": text, "password": text}}));
    let reply = json!({"properties": {"data": {"properties": {"accessToken": text}}}});
    login["responses"]["200"] =
        json!({"description": "", "content": {"application/json": {"schema": reply}}});
    let api =
        document(json!({"/login": {"post": login}, "/me": {"get": crate::support::operation()}}));
    let init = Restest::command(&["init", "api.json", "--url", &server.url]);
    let run = init.file("api.json", api.to_string()).finish().exits(0).then(&["run"]);
    let run = run.env("API_USER", "ana@example.test").env("API_PASSWORD", "pa55-word");
    let done = run.requests(10).finish().exits(0);
    assert_eq!(row(&done.report(), "GET /me")["reached"], true);
    assert_hidden(&done, "pa55-word");
}

#[test]
fn a_misspelt_place_or_a_misspelt_key_of_an_unused_profile_is_refused() {
    let server = shop::serve(Flaw::None);
    let place = run(&server, "[operations.pay]\nvalues.body.vocher = 'x'");
    assert_refused(place, &server, "restest.toml:4");
    let key = run(&server, "[profiles.ci.operations.pay]\nheders = {}");
    assert_refused(key, &server, "did you mean \"headers\"");
}
