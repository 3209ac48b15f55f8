//! `report.sarif` (SARIF 2.1.0): a result for each bug, at its operation's line in the document.

use heck::ToUpperCamelCase;
use indexmap::IndexMap;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use url::Url;

use super::{commands, headline};
use crate::exchange::last_segment;
use crate::report::Verdict;
use crate::report::model::{BugRow, OperationRow, Report};

const NOT_IN_A_PATH: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub fn log(report: &Report) -> Value {
    // A code may have both errors and warnings.
    let kinds: IndexMap<_, _> =
        report.faults_by_category.iter().map(|it| (it.category.code, it)).collect();
    let rules = kinds.values().map(|kind| {
        json!({
            "id": format!("F{}", kind.category.code),
            "name": kind.category.title.to_upper_camel_case(),
            "shortDescription": {"text": kind.category.title},
            "fullDescription": {"text": kind.category.descriptive_name},
            "help": {"text": kind.advice},
            "defaultConfiguration": {"level": kind.category.severity},
        })
    });
    let operations = report.operations_by_name();
    let result = |bug: &BugRow| {
        let row = operations.get(&*bug.operations[0]).copied();
        result(report, bug, row, &uri(report.document_of(row.and_then(|row| row.api))))
    };
    let is_told = matches!(report.verdict, Verdict::ErrorsFound | Verdict::FailedOnWarnings);
    let is_whole = is_told || report.verdict.is_a_pass();
    let trouble = (!is_whole).then(|| report.verdict.meaning()).into_iter();
    let trouble = trouble.chain(report.troubles());
    let trouble = trouble.map(|text| json!({"level": "error", "message": message(text)}));
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": report.tool.name,
                "version": report.tool.version,
                "rules": rules.collect::<Value>(),
            }},
            "invocations": [{
                "executionSuccessful": is_whole,
                "toolExecutionNotifications": trouble.collect::<Value>(),
            }],
            "results": report.bugs.iter().map(result).collect::<Value>(),
        }],
    })
}

fn result(report: &Report, bug: &BugRow, operation: Option<&OperationRow>, uri: &str) -> Value {
    let route = operation.map_or(bug.operations[0].clone(), OperationRow::route);
    let mut result = json!({
        "ruleId": format!("F{}", bug.code),
        "level": bug.severity,
        "message": message(&headline(bug)),
        "locations": [{
            "physicalLocation": {
                "artifactLocation": {"uri": uri},
                "region": {"startLine": operation.and_then(|row| row.line).unwrap_or(1)},
            },
            "logicalLocations": [{"name": bug.operations[0], "fullyQualifiedName": route}],
        }],
        // GitHub reads no other fingerprint than the first, and would else go by the line.
        "partialFingerprints": {"primaryLocationLineHash": format!("{}:1", bug.id), "restestBug/v1": bug.id},
        "occurrenceCount": bug.count,
        "properties": {"reproduces": bug.reproduces, "operations": bug.operations, "causes": bug.causes, "steps": commands(&bug.steps).collect::<Value>()},
    });
    if let Some(baseline) = &report.baseline {
        let accepted = json!({"kind": "external", "status": "accepted", "justification": format!("in {}", baseline.file)});
        result["baselineState"] = json!(if bug.known { "unchanged" } else { "new" });
        result["suppressions"] = bug.known.then_some(accepted).into_iter().collect();
    }
    result
}

/// In a SARIF message, brackets make a link and braces a placeholder.
fn message(text: &str) -> Value {
    let escapes = [("\\", "\\\\"), ("[", "\\["), ("]", "\\]"), ("{", "{{"), ("}", "}}")];
    json!({"text": escapes.iter().fold(text.to_owned(), |text, (from, to)| text.replace(from, to))})
}

/// Code scanning wants a path within the checkout, and refuses a whole log for one web address.
fn uri(document: &str) -> String {
    let encoded = |path: &str| utf8_percent_encode(path, NOT_IN_A_PATH).to_string();
    if let Some(url) = Url::parse(document).ok().filter(|url| url.has_host()) {
        let name = last_segment(url.path()).filter(|name| !name.contains('/'));
        return encoded(name.as_deref().unwrap_or("openapi"));
    }
    let path = &std::fs::canonicalize(document).unwrap_or(document.into());
    let here = std::env::current_dir().unwrap_or_default();
    let checkout = here.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(&here);
    match path.strip_prefix(checkout) {
        Ok(within) => encoded(&within.to_string_lossy()),
        Err(_) => Url::from_file_path(path).map_or(document.to_owned(), String::from),
    }
}
