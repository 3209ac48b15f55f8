//! `report.wfc.json`: the report of Web Fuzzing Commons. Each cause is one of its test cases.

use indexmap::IndexSet;
use serde_json::{Value, json};

use super::headline;
use crate::report::model::{BugRow, CauseRow, OperationRow, Report};

const SCHEMA_VERSION: &str = "0.12.1";

pub fn report(report: &Report) -> Value {
    let operations = report.operations_by_name();
    let found = report.causes.iter().map(|cause| {
        let operation = operations.get(&*cause.operation);
        json!({
            "operationId": operation.map_or(cause.operation.clone(), |row| endpoint(row)),
            "testCaseId": cause.id,
            "faultCategories": [{
                "id": report.kind(cause.code).map_or("", |kind| &kind.category.id),
                "code": cause.code,
                // Faults are told apart by code and context alone.
                "context": format!("{}: {}", cause.operation, cause.summary),
            }],
        })
    });
    let tested = report.operations.iter().filter(|row| row.requests > 0);
    let covered = tested.clone().map(|row| {
        let statuses = row.statuses.iter().map(|one| one.status).filter(|&status| status < 600);
        let statuses: Value = statuses.collect();
        json!({"endpointId": endpoint(row), "testCaseId": row.operation, "httpStatus": statuses})
    });
    let of_cause = |cause: &CauseRow| json!({"id": cause.id, "name": headline(&BugRow::of(cause))});
    let of_operation = |row: &OperationRow| json!({"id": row.operation, "name": row.route()});
    let cases: Vec<Value> =
        report.causes.iter().map(of_cause).chain(tested.map(of_operation)).collect();
    json!({
        "schemaVersion": SCHEMA_VERSION,
        "toolName": report.tool.name,
        "toolVersion": report.tool.version,
        "creationTime": report.created_at,
        "faults": {"totalNumber": report.causes.len(), "foundFaults": found.collect::<Value>()},
        "problemDetails": {"rest": {
            "outputHttpCalls": report.causes.iter().map(|cause| cause.steps.len()).sum::<usize>(),
            "evaluatedHttpCalls": report.totals.requests,
            "endpointIds": report.operations.iter().map(endpoint).collect::<IndexSet<_>>(),
            "coveredHttpStatus": covered.collect::<Value>(),
        }},
        "totalTests": cases.len(),
        "testFilePaths": [],
        "testCases": cases,
        "executionTimeInSeconds": report.totals.elapsed.0.as_secs(),
    })
}

/// Such as `GET:/users/{id}`.
fn endpoint(row: &OperationRow) -> String {
    row.route().replacen(' ', ":", 1)
}
