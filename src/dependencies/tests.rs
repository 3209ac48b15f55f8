use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::likeness::likeness;
use super::tuning::*;
use super::{ConsumerInput, Graph, InputKind};
use crate::document::{self, OpId};
use crate::names::Words;
use crate::safety::{Leave, Policy};
use crate::steering::{OperationSteering, Steering};

/// Each line is a method, a path, and the required text members of a body.
pub fn graph(lines: &[&str]) -> Arc<Graph> {
    steered(lines, |_| {})
}

pub fn steered(lines: &[&str], steer: impl FnOnce(&mut Steering)) -> Arc<Graph> {
    let (mut paths, text) = (json!({}), json!({"type": "string"}));
    for line in lines {
        let [method, path, members @ ..] = &line.split(' ').collect::<Vec<_>>()[..] else {
            panic!()
        };
        let keys = path.split('/').filter_map(|it| it.strip_prefix('{')?.strip_suffix('}'));
        let keys: Value = keys
            .map(|name| json!({"name": name, "in": "path", "required": true, "schema": text}))
            .collect();
        let mut operation =
            json!({"parameters": keys, "responses": {"default": {"description": ""}}});
        if !members.is_empty() {
            let properties: Map<_, _> =
                members.iter().map(|it| (it.to_string(), text.clone())).collect();
            let schema = json!({"type": "object", "required": members, "properties": properties});
            operation["requestBody"] = json!({"content": {"application/json": {"schema": schema}}});
        }
        paths[path][method.to_lowercase()] = operation;
    }
    let api = document::parse(&json!({"openapi": "3.0.3", "paths": paths}).to_string()).unwrap();
    let operations = api.operations.iter().map(|_| OperationSteering::default()).collect();
    let mut steering = Steering { operations, ..Steering::default() };
    steer(&mut steering);
    let policy = Policy::new(&api, &steering);
    let eligibility = policy.eligibility(&api, &steering, Leave::default());
    Arc::new(Graph::new(api.into(), policy.into(), steering.into(), eligibility))
}

pub fn op(graph: &Graph, route: &str) -> OpId {
    graph.api.operations.iter().find(|one| one.route() == route).expect(route).id
}

pub fn consumer<'g>(graph: &'g Graph, route: &str, name: &str) -> &'g ConsumerInput {
    graph.model(op(graph, route)).consumes.iter().find(|it| it.place.name() == name).expect(name)
}

pub const SHOP: &[&str] = &[
    "POST /users username",
    "POST /orders name ownerId note",
    "GET /orders",
    "GET /orders/{id}",
    "PATCH /orders/{id} name version",
    "DELETE /orders/{id}",
    "POST /orders/{id}/pay",
    "POST /orders/{id}/ship",
    "POST /orders/{id}/lines sku",
    "GET /orders/{id}/lines/{lineId}",
];

#[test]
fn names_are_alike_by_degrees() {
    for (one, other, expected) in [
        ("flowRuns", "flow_run", 1.0),
        ("repo", "repositories", ABBREVIATED),
        ("owner", "user", BOTH_PEOPLE),
        ("parentTask", "task", SAME_ENDING),
        ("task", "taskQueue", CONTAINED),
        ("cat", "dog", 0.0),
        ("", "", 0.0),
    ] {
        assert_eq!(likeness(&Words::of(one), &Words::of(other)), expected, "{one} {other}");
    }
}

#[test]
fn each_input_knows_what_it_names_and_who_produces_that() {
    use InputKind::*;
    let graph = graph(SHOP);
    for (route, name, kind, is_new, producer) in [
        ("POST /orders", "name", Plain, true, None),
        ("POST /orders", "note", Plain, false, None),
        ("POST /orders", "ownerId", Reference, false, Some("POST /users")),
        ("POST /users", "username", Plain, true, None),
        ("PATCH /orders/{id}", "name", Plain, false, None),
        ("GET /orders/{id}", "id", Key, false, Some("POST /orders")),
        ("GET /orders/{id}/lines/{lineId}", "lineId", Key, false, Some("POST /orders/{id}/lines")),
    ] {
        let input = consumer(&graph, route, name);
        let found = (input.kind, input.names_new_resource, input.producers.first().copied());
        assert_eq!(found, (kind, is_new, producer.map(|it| op(&graph, it))), "{route} {name}");
    }
}

#[test]
fn a_lifecycle_gathers_the_operations_around_a_resource() {
    let graph = graph(SHOP);
    let life = graph.lifecycle(op(&graph, "POST /orders")).unwrap();
    let lines = graph.lifecycle(op(&graph, "POST /orders/{id}/lines")).unwrap();
    for (found, route) in [
        (life.list, "GET /orders"),
        (life.read, "GET /orders/{id}"),
        (life.update, "PATCH /orders/{id}"),
        (life.delete, "DELETE /orders/{id}"),
        (lines.parent, "POST /orders"),
    ] {
        assert_eq!(found, Some(op(&graph, route)), "{route}");
    }
    assert_eq!((life.replace, life.below.len()), (None, 3));
}

#[test]
fn the_transition_that_an_error_names_is_the_most_promising() {
    let graph = graph(SHOP);
    let all = graph.transitions_towards(op(&graph, "POST /orders/{id}/ship"), "pay it first");
    let best = all.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
    assert_eq!(best.1, op(&graph, "POST /orders/{id}/pay"));
}
