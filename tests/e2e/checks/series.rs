use std::collections::BTreeMap;

use super::library::{self, Flaw};

const SHAPES: [&str; 6] =
    ["readAfterDelete", "deleteTwice", "writeUnderDeleted", "putTwice", "safeGet", "createTwice"];

const MOSTLY_SERIES: &str = "version: 2
strategies:
  - {name: nominal, share: 20, kind: nominal, sources: [source: observed, source: random]}
  - {name: series, share: 80, kind: sequences, sources: [source: observed, source: random]}
";

/// With only this shape on: for each shelf, the requests that named it, in order.
fn lives(shape: &str) -> Vec<String> {
    // With a flaw, no id is handed out twice.
    let server = library::serve(Some(Flaw::DeletedShelfCrashes));
    let mut run = library::run(&server).requests(500).set("checks.confirmAndShrink=false");
    run = run.file("plan.yaml", MOSTLY_SERIES).args(&["--campaign", "plan.yaml"]);
    for other in SHAPES.iter().filter(|other| **other != shape) {
        run = run.set(&format!("sequences.{other}=false"));
    }
    let steps = run.finish().report()["requestsByKind"]["seriesSteps"].clone();
    assert_eq!(steps.as_object().unwrap().keys().collect::<Vec<_>>(), [shape]);

    let mut lives = BTreeMap::<String, Vec<String>>::new();
    for request in server.seen() {
        if let ["shelves", id, below @ ..] = &request.segments()[..] {
            let step = [&[request.method.as_str()], below].concat().join("/");
            lives.entry(id.to_string()).or_default().push(step);
        }
    }
    lives.into_values().map(|life| life.join(" ")).collect()
}

#[test]
fn each_shape_takes_its_steps_on_a_thing_that_nothing_else_touches() {
    for (shape, steps) in [
        ("readAfterDelete", "GET DELETE GET GET/books"),
        ("deleteTwice", "DELETE DELETE"),
        ("writeUnderDeleted", "DELETE POST/books"),
        ("putTwice", "PUT GET PUT GET"),
        ("safeGet", "GET GET GET"),
    ] {
        let lives = lives(shape);
        let lived = lives.iter().filter(|life| life.starts_with(steps)).count();
        assert!(lived > 1, "{shape}: {lives:#?}");
    }
}

#[test]
fn a_creation_is_sent_twice_with_the_same_values() {
    let server = library::serve(None);
    let mut run = library::run(&server).requests(400).args(&[
        "--include",
        "addBook",
        "--include",
        "addShelf",
    ]);
    run = run.file("plan.yaml", MOSTLY_SERIES).args(&["--campaign", "plan.yaml"]);
    for shape in &SHAPES[..5] {
        run = run.set(&format!("sequences.{shape}=false"));
    }
    let kinds = run.finish().exits(0).report()["requestsByKind"].clone();
    let begun = kinds["seriesBegun"].as_u64().unwrap();
    assert!(begun > 1 && kinds["seriesSteps"]["createTwice"].as_u64() > Some(begun));
    assert!(server.answered().iter().any(|(_, status)| *status == 409));
}
