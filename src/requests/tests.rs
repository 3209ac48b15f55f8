use std::sync::Arc;

use fastrand::Rng;
use serde_json::{Value, json};

use super::RequestBuilder;
use super::refresh::alike;
use crate::dependencies::tests::graph;
use crate::document::OpId;
use crate::exchange::tests::answered;
use crate::exchange::{Id, ReachGoal, Step, StepContent, Task, TestCase};

fn build(builder: &mut RequestBuilder, id: u64, content: StepContent) -> TestCase {
    let draft = builder.draft(Id(id), &Task::Step(Step::of(OpId(0), content).into()), None);
    builder.finish(draft.unwrap()).unwrap()
}

#[test]
fn a_repair_follows_the_error_and_is_kept_once_it_is_accepted() {
    type IsMended = fn(&Value) -> bool;
    let rows: [(&str, IsMended); 4] = [
        ("size must be one of: big, small", |it| it["size"] == "big" || it["size"] == "small"),
        ("size must be a valid email", |it| it["size"].as_str().unwrap().contains('@')),
        ("size must be at least 40 characters", |it| it["size"].as_str().unwrap().len() >= 40),
        ("colour is required", |it| !it["colour"].is_null()),
    ];
    for (message, is_repaired) in rows {
        let graph = graph(&["POST /hats size"]);
        let mut builder =
            RequestBuilder::new(graph.clone(), Arc::default(), OpId(0), Rng::with_seed(1));
        let first = build(&mut builder, 1, StepContent::FirstPass);
        let refused = answered(&graph.api, first, 400, &json!({"message": message}));
        let repaired =
            build(&mut builder, 2, StepContent::Repair(refused.into(), ReachGoal::default()));
        assert!(is_repaired(&repaired.body.as_ref().unwrap().value), "{message}");

        builder.learn(&answered(&graph.api, repaired, 201, &json!({})));
        let later = build(&mut builder, 3, StepContent::Attempt(ReachGoal::default()));
        assert!(is_repaired(&later.body.unwrap().value), "{message}");
    }
}

#[test]
fn a_refreshed_value_is_new_and_keeps_its_form() {
    for (old, form) in [
        ("abcdefgh@example.test", r"^[a-z]{8}@example\.test$"),
        ("https://abcdefgh.test/a", r"^https://[a-z]{8}\.test/a$"),
        ("Abc-1234.png", r"^[A-Z][a-z]{2}-\d{4}\.png$"),
        ("1b4e28ba-2fa1-41d2-883f-0016d3cca427", r"^[0-9a-f-]{14}4[0-9a-f-]{4}8[0-9a-f-]{16}$"),
    ] {
        let new = alike(&old.into(), &mut Rng::with_seed(1));
        assert!(
            new != old && regex::Regex::new(form).unwrap().is_match(new.as_str().unwrap()),
            "{new}"
        );
    }
}
