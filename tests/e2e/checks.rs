//! The checks that take several requests, causes, replay and recheck.

mod bugs;
mod causes;
mod judging;
pub mod library;
mod recheck;
mod replay;
mod rules;
mod series;
mod shop;
mod singletons;
mod stored_data;

use restest::checks::{FaultCatalogue, FaultKind, Severity};
use restest::settings::ChecksSettings;
use serde_json::Value;

use crate::generated::assert_current;
use crate::support::Finished;

fn causes(run: &Finished) -> Vec<Value> {
    run.report()["causes"].as_array().unwrap().clone()
}

fn bugs(run: &Finished, severity: &str) -> Vec<Value> {
    let all = run.report()["bugs"].as_array().unwrap().clone();
    all.into_iter().filter(|bug| bug["severity"] == severity).collect()
}

/// The run's one bug of this severity.
#[track_caller]
fn only_bug(run: &Finished, severity: &str) -> Value {
    let found = bugs(run, severity);
    assert_eq!(found.len(), 1, "{}", run.stdout);
    found[0].clone()
}

/// The run's one cause of this code.
#[track_caller]
fn only_cause(run: &Finished, code: u16) -> Value {
    let found: Vec<_> = causes(run).into_iter().filter(|cause| cause["code"] == code).collect();
    assert_eq!(found.len(), 1, "{}", run.stdout);
    found[0].clone()
}

fn operations_of_steps(cause: &Value) -> Vec<&str> {
    let steps = cause["steps"].as_array().unwrap().iter();
    steps.map(|step| step["testCase"]["operation"].as_str().unwrap()).collect()
}

#[test]
fn the_generated_table_of_faults_is_current() {
    let mut table = "| Code | Fault | Severity | Switch (`checks.`) | What to do |\n".to_owned();
    table += "|---|---|---|---|---|\n";
    for kind in FaultCatalogue::built_in().kinds() {
        let severity = if kind.severity == Severity::Error { "error" } else { "warning" };
        let off = if (kind.is_set)(&ChecksSettings::default()) { "" } else { " (off)" };
        let FaultKind { code, title, switch, advice, .. } = &**kind;
        table += &format!("| F{code} | {title} | {severity} | `{switch}`{off} | {advice} |\n");
    }
    let (before, rest) = include_str!("../../docs/faults.md").split_once("| Code |").unwrap();
    let (_, after) = rest.split_once("\n\n").unwrap();
    assert_current("docs/faults.md", &format!("{before}{table}\n{after}"));
}
