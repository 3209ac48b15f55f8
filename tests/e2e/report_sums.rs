//! The tally without actors: its sums and its verdicts, over made-up exchanges.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use restest::checks::{FaultCatalogue, Judge, Judgement};
use restest::document::{Method, OpId, parse};
use restest::exchange::time::Clock;
use restest::exchange::*;
use restest::report::{Report, Tally};
use restest::run::{Output, Run};
use restest::safety::Eligibility;
use restest::schedule::{RunStatistics, Stop};
use restest::settings::Settings;
use restest::steering::Steering;
use serde_json::{Value, json};

use crate::support::document;

const OPERATIONS: usize = 10;

struct Bench {
    run: Arc<Run>,
    judge: Judge,
    tally: Tally,
    sent: u64,
}

impl Bench {
    fn new(settings: Settings, budget: Option<Duration>, output: Output) -> Self {
        let content = json!({"application/json": {"schema": {"required": ["id"]}}});
        let replies =
            json!({"200": {"description": "", "content": content}, "4XX": {"description": ""}});
        let paths =
            (0..OPERATIONS).map(|n| (format!("/n{n}"), json!({"get": {"responses": replies}})));
        let api = Arc::new(parse(&document(paths.collect()).to_string()).unwrap());
        let run = Arc::new(Run {
            plugins: Vec::new(),
            catalogue: Arc::new(FaultCatalogue::built_in()),
            steering: Arc::new(Steering::built_in(&api)),
            policy: Arc::default(),
            api,
            settings: Arc::new(settings),
            credentials: Arc::default(),
            network: Default::default(),
            eligibility: vec![Eligibility::Testable; OPERATIONS],
            focus: None,
            base_url: "http://api.test".to_owned(),
            clock: Clock { started: Instant::now(), started_at: jiff::Timestamp::UNIX_EPOCH },
            budget,
            seed: 0,
            destructive: false,
            clean_up: false,
            output,
        });
        let judge = Judge::new(
            run.catalogue.clone(),
            run.api.clone(),
            run.settings.clone(),
            run.steering.clone(),
        );
        Self { tally: Tally::new(run.clone()), judge, run, sent: 0 }
    }

    /// A status of 0 is no reply.
    fn exchange(
        &mut self,
        op: usize,
        status: u16,
        body: &str,
        at: Duration,
    ) -> (Exchange, Judgement) {
        self.sent += 1;
        let id = Id(self.sent);
        let media_type = "application/json";
        let outcome = match status {
            0 => Outcome::Failed {
                reason: "refused".into(),
                timed_out_waiting_for: None,
                connected: false,
            },
            _ => Outcome::Answered(Response {
                status: Some(status),
                headers: vec![Header { name: "content-type".into(), value: media_type.into() }],
                body: Some(Body {
                    media_type: media_type.into(),
                    bytes: body.to_owned().into(),
                    wire_length: None,
                }),
                ..Response::default()
            }),
        };
        let interaction = Interaction {
            id,
            sent_at: self.run.clock.moment(at),
            elapsed: Duration::from_millis(1),
            test_case: Arc::new(TestCase { id, ..TestCase::new(self.run.api.operation(OpId(op))) }),
            request: Request {
                method: Method::Get,
                url: "http://api.test/".into(),
                headers: vec![],
                body: None,
            },
            outcome,
            resent: false,
        };
        let exchange = Exchange::new(interaction, Default::default());
        let judgement = self.judge.judge(&exchange);
        (exchange, judgement)
    }
}

fn total(rows: &Value, key: &str) -> u64 {
    rows.as_array().unwrap().iter().map(|row| row[key].as_u64().unwrap()).sum()
}

fn by_class<'v>(rows: impl IntoIterator<Item = &'v Value>) -> BTreeMap<&'v str, u64> {
    let mut sums = BTreeMap::new();
    for (class, count) in rows.into_iter().flat_map(|row| row["byClass"].as_object().unwrap()) {
        *sums.entry(class.as_str()).or_default() += count.as_u64().unwrap();
    }
    sums
}

pub fn assert_adds_up(report: &Value) {
    let list = |key: &str| report[key].as_array().unwrap();
    let totals = |key: &str| report["totals"][key].as_u64().unwrap();
    let replies = by_class([&report["replies"]]);
    assert_eq!(report["replies"]["total"], totals("requests"));
    assert_eq!(replies.values().sum::<u64>(), totals("requests"));
    assert_eq!(total(&report["operations"], "requests"), totals("requests"));
    assert_eq!(by_class(list("operations").iter().map(|row| &row["replies"])), replies);
    assert_eq!(by_class(report["timeline"]["intervals"].as_array().unwrap()), replies);

    assert_eq!(totals("errors") + totals("warnings"), totals("faults"));
    assert_eq!(totals("faultsWrittenInFull") + totals("faultsCountedOnly"), totals("faults"));
    for counts in ["faultsByCategory", "faultsByStatus", "faultsByOperation", "causes"] {
        assert_eq!(total(&report[counts], "count"), totals("faults"), "{counts}");
    }
    assert_eq!(list("findings").len() as u64, totals("faultsWrittenInFull"));
    assert_eq!(total(&report["faultsByOperation"], "writtenInFull"), totals("faultsWrittenInFull"));
    assert_eq!(total(&report["faultsByOperation"], "countedOnly"), totals("faultsCountedOnly"));
    assert_eq!(list("faultsByCategory").len() as u64, totals("faultKinds"));
    let tested = list("operations").iter().filter(|row| row["state"] == "tested");
    assert_eq!(tested.count() as u64, totals("operations"));
    for row in list("notChecked") {
        assert_eq!(row["replies"], total(&row["operations"], "replies"));
    }
    assert!(list("causes").iter().all(|cause| cause["steps"][0].is_object()));
}

#[test]
fn the_sums_hold_whatever_is_answered_and_whatever_the_limits() {
    for seed in 0..40 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut settings = Settings::default();
        settings.report.write_ups_per_operation_and_kind = random.usize(0..4);
        settings.report.write_ups_in_total = random.usize(0..30);
        settings.report.most_body_bytes_kept = random.usize(0..20);
        settings.report.timeline_intervals = random.usize(1..9);
        let limits = settings.report.clone();
        let budget = random.bool().then(|| Duration::from_millis(random.u64(1..50_000)));
        let mut bench = Bench::new(settings, budget, Output::default());
        let (requests, mut faults, mut clean) = (random.u64(0..200), 0, 0);
        for _ in 0..requests {
            let status =
                random.choice([0, 200, 200, 201, 302, 400, 404, 500, 501, 503, 799]).unwrap();
            let body = random.choice([r#"{"id":1}"#, r#"{"error":"é broke"}"#, "<p>no"]).unwrap();
            let at = Duration::from_millis(random.u64(0..60_000));
            let (exchange, mut judgement) =
                bench.exchange(random.usize(1..OPERATIONS), status, body, at);
            faults += judgement.faults.len();
            clean += u64::from(judgement.faults.is_empty());
            let late = if random.bool() { judgement.faults.pop() } else { None };
            bench.tally.count(&exchange, &judgement, random.bool());
            if let Some(fault) = late {
                bench.tally.count_fault(&exchange, &fault);
            }
        }
        let statistics = RunStatistics {
            stop: Some(Stop::Spent),
            elapsed: Duration::from_secs(60),
            ..RunStatistics::default()
        };
        let written = json!(bench.tally.report(&statistics));
        assert_adds_up(&written);
        assert_eq!(written["totals"]["requests"], requests);
        assert_eq!(written["totals"]["faults"], faults);
        assert_eq!(written["replies"]["withNothingWrong"], clean);
        assert!(written["findings"].as_array().unwrap().len() <= limits.write_ups_in_total);
        assert!(
            written["timeline"]["intervals"].as_array().unwrap().len() <= limits.timeline_intervals
        );
        let read: Report = serde_json::from_value(written.clone()).unwrap();
        assert_eq!(json!(read), written, "seed {seed}");
    }
}

#[test]
fn the_first_verdict_that_applies_wins() {
    let conclude = |statuses: &[u16], statistics: &RunStatistics, strict: bool| {
        let mut settings = Settings::default();
        settings.checks.fail_on_warnings = strict;
        let output = Output { min_reach: strict.then_some(20.0), ..Output::default() };
        let mut bench = Bench::new(settings, None, output);
        for (op, &status) in statuses.iter().enumerate() {
            let (exchange, judgement) = bench.exchange(op, status, r#"{"id":1}"#, Duration::ZERO);
            bench.tally.count(&exchange, &judgement, false);
        }
        let report = json!(bench.tally.report(statistics));
        format!("{} {}", report["verdict"].as_str().unwrap(), report["exitCode"])
    };
    let ended = |stop| RunStatistics { stop: Some(stop), ..RunStatistics::default() };
    let broke = |stop| RunStatistics { tool_failures: vec!["broke".into()], ..ended(stop) };
    let spent = ended(Stop::Spent);
    let locked_out = [200, 401, 401, 401, 403, 403, 403, 403, 403, 403];
    for (statuses, statistics, strict, expected) in [
        (&[500][..], &RunStatistics::default(), false, "unfinished null"),
        (&[500], &broke(Stop::Signal(15)), false, "stopped 143"),
        (&[401], &broke(Stop::FirstPassRefused), false, "toolFailed 4"),
        (&[500], &ended(Stop::FirstPassRefused), false, "unauthorized 5"),
        (&[], &spent, false, "nothingTested 3"),
        (&[0, 0], &spent, false, "nothingAnswered 3"),
        (&[404, 500], &spent, false, "errorsFound 1"),
        (&[404, 501], &spent, true, "nothingReached 3"),
        (&locked_out, &spent, false, "nothingReached 3"),
        (&locked_out[..9], &spent, false, "noErrorsFound 0"),
        (&[200, 501], &spent, true, "failedOnWarnings 1"),
        (&[200, 501], &spent, false, "noErrorsFound 0"),
        (&[200, 404], &spent, true, "reachTooLow 1"),
        (&[200, 200], &spent, true, "noErrorsFound 0"),
    ] {
        assert_eq!(conclude(statuses, statistics, strict), expected, "{statuses:?}");
    }
}

#[test]
fn ever_new_refusals_are_counted_in_a_bounded_table() {
    let mut bench = Bench::new(Settings::default(), None, Output::default());
    let mut random = fastrand::Rng::with_seed(1);
    for n in 0..3000 {
        let word: String = (0..5).map(|_| random.lowercase()).collect();
        let message = if n > 500 && n % 2 == 0 { "late but common" } else { &word };
        let (exchange, judgement) =
            bench.exchange(0, 400, &json!({"error": message}).to_string(), Duration::ZERO);
        bench.tally.count(&exchange, &judgement, false);
    }
    let row = &bench.tally.report(&RunStatistics::default()).operations[0];
    assert!(row.refusals.len() <= 12);
    assert_eq!(row.refusals[0].message, "late but common");
    assert_eq!(row.refusals.iter().map(|one| one.count).sum::<u64>() + row.other_refusals, 3000);
}
