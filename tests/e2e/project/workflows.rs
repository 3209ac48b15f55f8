use serde_json::{Value, json};

use super::shop::{self, EXISTING, Flaw, Shop, VOUCHER};
use super::{assert_has, assert_hidden, assert_refused, bugs, run};
use crate::generated::assert_fits;
use crate::support::{Reply, Restest, Seen, Server, row};

const SHIPPING: &str = include_str!("shipping.arazzo.yaml");

fn shipping(server: &Server) -> Restest {
    let lines = "workflow = \"flows/shipping.yaml\"\n[inputs]\nvoucher = \"${VOUCHER}\"";
    run(server, lines).file("flows/shipping.yaml", SHIPPING).env("VOUCHER", VOUCHER)
}

/// A file of one workflow, which is not probed, with these steps in YAML.
pub fn arazzo(steps: &str) -> String {
    format!(
        "arazzo: 1.1.0\nsourceDescriptions: [{{name: shop, url: api.json}}]\nworkflows:\n\
         - workflowId: ours\n  x-restest-probe: False\n  steps: [\n{steps}]\n"
    )
}

fn with_steps(server: &Server, steps: &str) -> Restest {
    run(server, "workflow = \"flow.yaml\"").file("flow.yaml", arazzo(steps)).requests(60)
}

/// A workflow has one request out at a time, so among many its share of a count would be small.
fn in_turn(command: Restest) -> Restest {
    command.set("engine.maxConcurrency=1")
}

fn operations(bug: &Value) -> Vec<&str> {
    let steps = bug["steps"].as_array().unwrap().iter();
    steps.map(|step| step["testCase"]["operation"].as_str().unwrap()).collect()
}

#[test]
fn a_workflow_passes_and_leads_the_run_to_an_operation_that_it_does_not_name() {
    let server = shop::serve(Flaw::None);
    let done = in_turn(shipping(&server)).args(&["--store"]).requests(1000).finish().exits(0);
    assert_has(&done.stdout, "1 workflow: 1 passed, 0 failed");
    assert_eq!(row(&done.report(), "sendBack")["reached"], true);
    assert_hidden(&done, VOUCHER);
    let notes =
        server.seen().into_iter().filter_map(|it| it.json()["note"].as_str().map(str::to_owned));
    let notes: std::collections::BTreeSet<_> =
        notes.filter(|it| it.starts_with("order-")).collect();
    assert!(notes.len() > 1, "{notes:?}");
}

#[test]
fn a_failed_criterion_is_an_error_that_replays_and_rechecks_without_the_file() {
    let plain = SHIPPING.replace(", format: password", "");
    let server = shop::serve(Flaw::NeverShips);
    let done = shipping(&server).file("flows/shipping.yaml", plain).args(&["--store"]);
    let done = done.requests(100).finish().exits(1);
    assert_fits("report", &done.report());
    let [bug] = &bugs(&done, 942)[..] else { panic!("{}", done.stdout) };
    assert_has(bug["summary"].as_str().unwrap(), "\"ship\" fails at its step \"check\": $response");
    assert_has(&bug["details"].to_string(), r#"$response.body.status is \"paid\""#);
    assert_eq!(operations(bug), ["addInvoice", "addLine", "pay", "ship", "getInvoice"]);

    let id = bug["id"].as_str().unwrap();
    let replay = |url| ["replay", "restest-out", id, "--no-config", "--url", url];
    // Its ids differ from the run's.
    let mended = shop::serve(Flaw::None);
    let done = done.then(&replay(&server.url)).finish().exits(1);
    let done = done.then(&replay(&mended.url)).finish().exits(0);
    let done = done.then(&["recheck"]).finish().exits(1);
    assert_has(&done.read("restest-recheck/report.json"), id);
}

#[test]
fn a_probe_finds_a_crash_that_takes_the_earlier_steps() {
    let server = shop::serve(Flaw::OddCarrier);
    let done = in_turn(shipping(&server)).requests(1000).finish().exits(1);
    let crashes = bugs(&done, 100);
    let is_after_paying =
        |bug: &Value| matches!(operations(bug)[..], ["addInvoice", .., "pay", "ship"]);
    assert!(crashes.iter().any(is_after_paying), "{}", done.stdout);
}

#[test]
fn actions_retry_jump_and_end() {
    let (mut shop, mut busy) = (Shop::new(Flaw::None), 2);
    let server = Server::start(move |seen| match seen.header("x-step") {
        Some("slow") if busy > 0 => {
            busy -= 1;
            Reply::empty(409)
        }
        Some("refused") => Reply::empty(403),
        _ => shop.answer(seen),
    });
    let step = |id: &str, rest: &str| {
        format!(
            "{{stepId: {id}, operationId: listInvoices, parameters: [{{name: X-Step, in: header, value: {id}}}], {rest}}},\n"
        )
    };
    let steps = [
        step(
            "slow",
            "onFailure: [{name: a, type: retry, retryAfter: 0.01, retryLimit: 5, criteria: [{condition: $statusCode == 409}]}]",
        ),
        step("refused", "onFailure: [{name: a, type: retry}, {name: b, type: goto, stepId: last}]"),
        step("skipped", ""),
        step("last", "onSuccess: [{name: a, type: end}]"),
        step("never", ""),
    ];
    let done = with_steps(&server, &steps.concat()).requests(300).finish().exits(0);
    assert_has(&done.stdout, "1 passed");
    let taken: Vec<_> =
        server.seen().iter().filter_map(|it| it.header("x-step").map(str::to_owned)).collect();
    let count = |id| taken.iter().filter(|it| *it == id).count();
    assert_eq!(["slow", "refused", "skipped", "last", "never"].map(count), [3, 2, 0, 1, 0]);
}

#[test]
fn a_written_id_is_leave_and_one_from_a_list_is_not() {
    let delete = |value: &str| {
        format!(
            "{{stepId: list, operationId: listInvoices, outputs: {{id: '$response.body#/items/0/id'}}}},\n\
             {{stepId: drop, operationId: deleteInvoice, parameters: [{{name: invoiceId, in: path, value: {value}}}]}}"
        )
    };
    let is_deleted = |server: &Server| {
        server
            .seen()
            .iter()
            .any(|it| it.method == "DELETE" && it.path() == format!("/invoices/{EXISTING}"))
    };
    let server = shop::serve(Flaw::None);
    let done = with_steps(&server, &delete("$steps.list.outputs.id")).finish().exits(3);
    assert_has(
        &done.stdout,
        "did not finish: step \"drop\" was not sent: it would change a resource",
    );
    assert!(!is_deleted(&server));

    let done = with_steps(&server, &delete(&EXISTING.to_string())).finish().exits(0);
    assert!(is_deleted(&server));
    assert_eq!(done.report()["safety"]["disturbed"], json!([]));
}

#[test]
fn probes_change_the_resource_that_a_workflow_names_and_not_its_neighbours() {
    let mut shop = Shop::new(Flaw::None);
    let [named, _] = ["ours", "theirs"].map(|note| shop.add(&note.into())["id"].clone());
    let server = Server::start(move |seen| shop.answer(seen));
    let step = format!(
        "{{stepId: a, operationId: addLine, parameters: [{{name: invoiceId, in: path, value: {named}}}], \
         requestBody: {{payload: {{quantity: 1, unit_price_cents: 1}}}}}}"
    );
    let probed = arazzo(&step).replace("probe: False", "probe: true");
    in_turn(with_steps(&server, "")).file("flow.yaml", probed).requests(800).finish().exits(0);
    let writes = |id: i64| {
        let is_to_it = |it: &&Seen| it.segments().get(1).and_then(|it| it.parse().ok()) == Some(id);
        server.seen().iter().filter(is_to_it).filter(|it| it.method != "GET").count()
    };
    assert!(writes(EXISTING + 1) > 1);
    assert_eq!([EXISTING, EXISTING + 2].map(writes), [0, 0]);
}

#[test]
fn a_workflow_that_is_cut_short_is_no_pass_and_one_that_is_filtered_out_is_not_begun() {
    let server = shop::serve(Flaw::None);
    let for_ever =
        "{stepId: a, operationId: listInvoices, onSuccess: [{name: a, type: goto, stepId: a}]}";
    assert_has(&with_steps(&server, for_ever).finish().exits(3).stdout, "did not finish");
    let done = shipping(&server).args(&["--exclude", "ship"]).requests(40).finish().exits(0);
    assert_eq!(done.report()["workflows"], json!([{"id": "ship", "result": "leftOut"}]));
}

#[test]
fn a_workflow_calls_one_in_another_file_after_the_one_that_it_depends_on() {
    let main = r#"
arazzo: 1.1.0
sourceDescriptions: [{name: lib, url: lib/shipping.yaml, type: arazzo}, {name: shop, url: api.json}]
workflows:
  - workflowId: outer
    dependsOn: [$sourceDescriptions.lib.openInvoice]
    inputs: {$ref: '#/components/inputs/code'}
    steps:
      - {stepId: all, workflowId: $sourceDescriptions.lib.ship, parameters: [{name: voucher, value: $inputs.code}]}
      - stepId: read
        operationId: getInvoice
        parameters: [{name: invoiceId, in: path, value: $workflows.openInvoice.outputs.id}]
components: {inputs: {code: {properties: {code: {type: string}}}}}
"#;
    let server = shop::serve(Flaw::None);
    let command = run(&server, "").file("main.yaml", main).file("lib/shipping.yaml", SHIPPING);
    let command = command.args(&["--workflow", "main.yaml", "--input", &format!("code={VOUCHER}")]);
    let done = command.requests(80).finish().exits(0);
    assert_eq!(done.report()["workflows"], json!([{"id": "outer", "result": "passed"}]));
}

#[test]
fn what_is_wrong_or_not_supported_is_refused_by_name_and_line() {
    let server = shop::serve(Flaw::None);
    let list = "stepId: a, operationId: listInvoices";
    let criterion =
        |members| format!("{list}, successCriteria: [{{context: $response.body, {members}}}]");
    for (step, words) in [
        (
            criterion("type: xpath, condition: /a"),
            "flow.yaml:7: workflow \"ours\": step \"a\": XPath is not",
        ),
        (
            criterion(
                "type: {type: jsonpath, version: draft-goessner-dispatch-jsonpath-00}, condition: $",
            ),
            "draft-goessner",
        ),
        (criterion("condition: $statusCode = 200"), "expected an operator at \"= 200\""),
        (criterion("condition: $steps.b.outputs.id == 1"), "$steps.b.outputs.id names nothing"),
        (format!("{list}, channelPath: x"), "flow.yaml:7: channelPath is for AsyncAPI"),
        (format!("{list}, sucessCriteria: []"), "did you mean \"successCriteria\"?"),
        (
            format!("{list}, parameters: [{{name: q, in: querystring, value: a}}]"),
            "in querystring is not",
        ),
        (
            format!("{list}, onSuccess: [{{name: a, type: goto, stepId: b}}]"),
            "no step is called \"b\"",
        ),
        ("stepId: a, operationId: getInvoic".to_owned(), "did you mean \"getInvoice\"?"),
        ("stepId: a, operationId: getInvoice".to_owned(), "needs a value for {invoiceId}"),
    ] {
        assert_refused(with_steps(&server, &format!("{{{step}}}")), &server, words);
    }
    let named = || run(&server, "workflow = \"a.yaml\"").file("a.yaml", SHIPPING);
    assert_refused(
        named(),
        &server,
        "\"voucher\" is a required property; give inputs with --input",
    );
    assert_refused(named().args(&["--input", "vocher=1"]), &server, "did you mean \"voucher\"?");
    assert_refused(
        named().file("a.yaml", "arazzo: 2.0.0"),
        &server,
        "a.yaml:1: expected `arazzo: 1.0.1`",
    );
}

#[test]
fn a_replay_takes_a_secret_input_from_the_project_and_cannot_tell_without_it() {
    let (server, mended) = (shop::serve(Flaw::NeverShips), shop::serve(Flaw::None));
    let done = shipping(&server).requests(100).finish().exits(1);
    let id = bugs(&done, 942)[0]["id"].as_str().unwrap().to_owned();
    let done = done.then(&["replay", &id]).env("VOUCHER", VOUCHER).finish().exits(1);
    assert_hidden(&done, VOUCHER);
    let done = done.then(&["replay", &id, "--url", &mended.url]).env("VOUCHER", VOUCHER);
    done.finish().exits(0).then(&["replay", "restest-out", &id, "--no-config"]).finish().exits(3);
}

#[test]
fn an_input_is_masked_by_its_format_or_its_name_however_it_gets_there() {
    let file = |inputs: &str, call: &str| {
        let step = "{stepId: a, operationId: addInvoice, requestBody: {payload: {note: $inputs.NAME}}, \
            successCriteria: [{condition: $response.body#/status == $inputs.NAME}]}";
        let flow = arazzo(step)
            .replace("  steps", &format!("  inputs: {{properties: {inputs}}}\n  steps"));
        flow + call
    };
    let caller = "- {workflowId: outer, steps: [{stepId: b, workflowId: ours, parameters: [{name: pin, value: '48291736'}]}]}";
    for (name, inputs, call, given) in [
        ("pin", "{pin: {format: password}}", "", &["--input", "pin=48291736"][..]),
        ("secret", "{secret: {type: string}}", "", &["--input", "secret=48291736"]),
        ("pin", "{pin: {type: string, format: password}}", caller, &[]),
    ] {
        let server = shop::serve(Flaw::None);
        let done = run(&server, "workflow = \"flow.yaml\"\nstore = true").args(given);
        let done = done.file("flow.yaml", file(inputs, call).replace("NAME", name));
        let done = done.requests(60).finish().exits(1);
        assert_hidden(&done, "48291736");
        done.then(&["recheck"]).finish().exits(1);
    }
}

#[test]
fn a_baseline_of_one_criterion_does_not_hide_another_of_its_step() {
    let server = shop::serve(Flaw::None);
    let failing = |condition: &str| {
        let criteria = format!("successCriteria: [{{condition: {condition}}}]");
        with_steps(&server, &format!("{{stepId: a, operationId: listInvoices, {criteria}}}"))
    };
    let first = failing("$statusCode == 201").finish().exits(1);
    let known = first.then(&["baseline"]).finish().read("restest-baseline.json");
    let with_baseline =
        |run: Restest| run.file("known.json", &known).args(&["--baseline", "known.json"]);
    with_baseline(failing("$statusCode == 201")).finish().exits(0);
    with_baseline(failing("$response.body#/size == 7")).finish().exits(1);
}
