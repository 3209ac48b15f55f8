//! Harm that no document shows.

use serde_json::json;

use super::site::{Site, named, takes};
use crate::support::{Reply, operation, row};

#[test]
fn an_operation_that_changes_existing_data_is_stopped_and_undone_and_said_first() {
    let site = Site::default()
        .table("plans")
        .table("notes")
        .on("PATCH /plans/{id}", takes(&[("state?", "string")]), |data, request, ids| {
            data.change("plans", ids[0], &request.json())
        })
        .on("POST /offers", named(), |data, _, _| {
            (1..=3).for_each(|id| drop(data.change("plans", id, &json!({"state": "retired"}))));
            Reply::json(201, data.insert("offers", json!({})))
        })
        .start();
    let run = site.run().args(&["--report", "markdown"]).requests(500).finish();
    site.assert_spared();
    let report = run.report();
    let disturbed = &report["safety"]["disturbed"][0];
    assert_eq!(
        (&disturbed["operations"], &disturbed["fieldsPutBack"]),
        (&json!(["POST /offers"]), &3.into())
    );
    assert_eq!(site.data().rows("offers").len(), 1);
    assert_eq!(row(&report, "POST /notes")["reached"], true);
    let at = |text: &str| run.stdout.find(text).unwrap();
    assert!(
        at("Existing data in GET /plans moved after POST /offers") < at("requests to"),
        "{}",
        run.stdout
    );
    assert!(
        run.read("restest-out/report.md")
            .lines()
            .nth(1)
            .unwrap()
            .starts_with("**Existing data moved")
    );
}

#[test]
fn a_creation_that_evicts_old_records_is_stopped_after_the_first() {
    let site = Site::default().holding("slots").on("POST /slots", named(), |data, request, _| {
        data.rows("slots").pop_first();
        Reply::json(201, data.insert("slots", json!({"name": request.json()["name"]})))
    });
    let site = site.start();
    let report = site.run().requests(200).finish().report();
    assert_eq!(report["safety"]["disturbed"][0]["gone"], 1);
    assert_eq!(site.data().rows("slots").keys().next(), Some(&2));
}

#[test]
fn data_that_moves_by_itself_or_off_the_page_trips_nothing() {
    let mut reads = 0;
    let site = Site::default()
        .table("notes")
        .on("GET /machines", operation(), move |data, _, _| {
            reads += 1;
            let notes = data.rows("notes").len();
            Reply::json(200, json!([{"id": 1, "phase": format!("p{reads}"), "noteCount": notes}]))
        })
        .on("GET /newest", operation(), |data, _, _| {
            Reply::json(200, data.rows("notes").values().rev().take(5).cloned().collect())
        })
        .start();
    let report = site.run().requests(1500).finish().report();
    assert_eq!(report["safety"]["disturbed"], json!([]));
    assert!(row(&report, "POST /notes")["requests"].as_u64() > Some(20));
}

#[test]
fn a_listed_record_that_never_could_be_read_is_not_gone_when_it_leaves_the_page() {
    let mut list = operation();
    list["parameters"] = json!([{"name": "limit", "in": "query", "schema": {"type": "integer"}}]);
    let mut site = Site::default();
    (0..3).for_each(|_| drop(site.data.insert("notes", json!({"name": "Another tenant's"}))));
    let site = site
        .on("GET /notes", list, |data, request, _| {
            let size = request.query("limit").and_then(|it| it.parse().ok()).unwrap_or(3);
            Reply::json(200, data.rows("notes").values().rev().take(size).cloned().collect())
        })
        .on("GET /notes/{id}", operation(), |data, _, ids| match ids[0] {
            ..=3 => Reply::empty(404),
            id => data.change("notes", id, &json!({})),
        })
        .adding("notes", named())
        .start();
    assert_eq!(site.run().requests(300).finish().report()["safety"]["disturbed"], json!([]));
}

#[test]
fn a_parents_score_may_follow_its_children_but_its_balance_may_not() {
    for (field, disturbances) in [("health", 0), ("balance", 1)] {
        let mut site = Site::default()
            .holding("funds")
            .on("GET /funds/{id}/notes", operation(), |_, _, _| Reply::json(200, json!([])))
            .on("POST /funds/{id}/notes", named(), move |data, request, ids| {
                let note = data.insert(
                    "notes",
                    request.json().as_object().cloned().unwrap_or_default().into(),
                );
                data.change("funds", ids[0], &json!({field: note["id"]}))
            });
        (1..=5).for_each(|id| drop(site.data.change("funds", id, &json!({field: 0}))));
        let report = site.start().run().requests(300).finish().report();
        assert_eq!(
            report["safety"]["disturbed"].as_array().unwrap().len(),
            disturbances,
            "{field}"
        );
    }
}
