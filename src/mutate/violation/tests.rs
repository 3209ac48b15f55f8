use std::collections::BTreeSet;
use std::sync::Arc;

use fastrand::Rng;
use serde_json::{Value, json};

use super::Mutator;
use crate::checks::conformance::{self, Conformance};
use crate::document::{self, Api, OpId};
use crate::exchange::{Intent, Place, RequestSize, TestCase};
use crate::generate::{Brief, Generator};
use crate::settings::Settings;
use crate::steering::{GivenValues, Hint, OperationSteering, Steering};
use crate::wire::Writer;

struct Mutated {
    api: Arc<Api>,
    base: TestCase,
    cases: Vec<TestCase>,
}

impl Mutated {
    /// Many mutations of the least request of the only operation.
    fn of(paths: Value, pinned: &[Place]) -> Self {
        let api = Arc::new(
            document::parse(&json!({"openapi": "3.1.0", "paths": paths}).to_string()).unwrap(),
        );
        let pin = |place: &Place| GivenValues {
            is_leave: true,
            place: place.clone(),
            source: "pins".into(),
            values: [json!("mine")].into(),
            pinned: true,
            unique_suffix: false,
            hint: Hint::from(String::new()),
        };
        let own =
            OperationSteering { values: pinned.iter().map(pin).collect(), ..Default::default() };
        let steering = Arc::new(Steering { operations: vec![own], ..Default::default() });
        let mut rng = Rng::with_seed(1);
        let mut generator = Generator::new(api.clone(), OpId(0), Arc::default(), steering.clone());
        let base = generator.build(&Brief::invented(RequestSize::Least), &mut rng).unwrap();
        let mut mutator = Mutator::new(api.clone(), OpId(0), Arc::default(), steering);
        let cases = (0..400).filter_map(|_| mutator.mutate(&base, &mut rng)).collect();
        Self { api, base, cases }
    }

    fn pairs(&self) -> Vec<String> {
        let mutations = self.cases.iter().map(|case| case.mutation.as_ref().unwrap());
        mutations.map(|one| format!("{} {}", one.operator, one.path)).collect()
    }

    #[track_caller]
    fn has(&self, wanted: &[&str]) {
        let pairs = BTreeSet::from_iter(self.pairs());
        assert!(wanted.iter().all(|pair| pairs.contains(*pair)), "{pairs:#?}");
    }

    /// Reads each back from its bytes, which the mutator never sees.
    #[track_caller]
    fn all_break_the_document(&self) {
        let writer =
            Writer::new(self.api.clone(), OpId(0), "http://api.test", &Settings::default());
        for case in &self.cases {
            let (request, mutation) =
                (writer.write(case).unwrap(), case.mutation.as_ref().unwrap());
            let verdict = conformance::of_place(
                &self.api,
                &self.api.operations[0],
                &request,
                &mutation.place,
            );
            assert!(
                matches!(verdict, Conformance::Forbidden(_)),
                "{verdict:?} {mutation:?} {request:?}"
            );
        }
    }
}

fn taking(media_type: &str, schema: Value) -> Value {
    json!({"requestBody": {"required": true, "content": {media_type: {"schema": schema}}}})
}

fn order() -> Value {
    json!({"type": "object", "required": ["name", "count"], "properties": {
        "name": {"type": "string", "minLength": 2, "maxLength": 20, "pattern": "^[a-z]+$"},
        "count": {"type": "integer", "format": "int32", "minimum": 1},
        "size": {"type": "string", "enum": ["small", "large"]},
        "due": {"type": "string", "format": "date"},
        "tags": {"type": "array", "maxItems": 2, "items": {"type": "integer"}},
        "made": {"type": "string", "format": "date", "readOnly": true},
    }})
}

fn rich() -> Mutated {
    let mut schema = order();
    let address = json!({"type": "object", "required": ["zip"], "properties": {"zip": {"type": "number", "format": "double"}}});
    schema["properties"]["to"] = address;
    let mut operation = taking("application/json", schema);
    operation["parameters"] = json!([
        {"name": "shop", "in": "path", "schema": {"type": "integer", "maximum": 99}},
        {"name": "page", "in": "query", "required": true, "schema": {"type": "integer", "exclusiveMinimum": 0}},
        {"name": "X-Trace", "in": "header", "schema": {"type": "string", "format": "uuid"}},
    ]);
    Mutated::of(json!({"/shops/{shop}/orders": {"post": operation}}), &[])
}

#[test]
fn all_fifteen_operators_break_the_document() {
    let mutated = rich();
    let pairs = mutated.pairs();
    let operators = BTreeSet::from_iter(pairs.iter().filter_map(|pair| pair.split(' ').next()));
    assert_eq!(operators.len(), 15, "{operators:?}");
    mutated.has(&[
        "wrongType shop",
        "breakAFormat X-Trace",
        "dropRequired body.to.zip",
        "wrongType body.tags[]",
    ]);
    mutated.all_break_the_document();
}

#[test]
fn every_pair_comes_once_before_any_comes_again() {
    let pairs = rich().pairs();
    let distinct = BTreeSet::from_iter(&pairs).len();
    assert_eq!(BTreeSet::from_iter(&pairs[..distinct]).len(), distinct);
}

#[test]
fn nothing_changes_but_the_one_place() {
    let Mutated { api, base, cases } = rich();
    for case in &cases {
        let changed = &case.mutation.as_ref().unwrap().place;
        assert_eq!(case.intent, Intent::RefusalExpected);
        assert_ne!(changed.name(), "made");
        for input in crate::exchange::inputs(&api, &api.operations[0]) {
            let is_apart = !input.place.holds(changed) && !changed.holds(&input.place);
            if is_apart && base.get(&input.place).is_some() {
                assert_eq!(case.get(&input.place), base.get(&input.place));
            }
        }
    }
}

#[test]
fn forms_are_broken_as_text() {
    for media_type in ["application/x-www-form-urlencoded", "multipart/form-data"] {
        let mut mutated = Mutated::of(json!({"/": {"post": taking(media_type, order())}}), &[]);
        mutated.has(&[
            "dropRequired body.name",
            "wrongType body.count",
            "outsideABound body.tags",
            "wrongContentType body",
        ]);
        assert!(
            !mutated
                .pairs()
                .iter()
                .any(|pair| pair.starts_with("sendNull") || pair == "wrongType body.name")
        );
        // An empty optional item may be read as none.
        mutated.cases.retain(|case| {
            case.mutation.as_ref().is_some_and(|one| one.description != "body.tags[] is empty")
        });
        mutated.all_break_the_document();
    }
}

#[test]
fn inside_a_choice_a_change_must_break_every_branch() {
    let branch =
        |kind: Value| json!({"type": "object", "required": ["n"], "properties": {"n": kind}});
    let schema = json!({"anyOf": [branch(json!({"type": "integer", "maximum": 5})), branch(json!({"type": "string"}))]});
    let mutated = Mutated::of(json!({"/": {"post": taking("application/json", schema)}}), &[]);
    mutated.has(&["outsideABound body.n", "wrongType body.n", "dropRequired body.n"]);
    mutated.all_break_the_document();
}

#[test]
fn a_pinned_value_is_in_every_mutation() {
    let name = Place::body().member(&"name".into());
    let mutated = Mutated::of(
        json!({"/": {"post": taking("application/json", order())}}),
        std::slice::from_ref(&name),
    );
    mutated.has(&["wrongType body.count"]);
    assert!(mutated.cases.iter().all(|case| case.get(&name) == Some(&json!("mine"))));
}
