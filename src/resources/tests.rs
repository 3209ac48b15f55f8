use serde_json::{Value, json};

use super::affinity::affinity;
use super::field_path::{FieldPath, FieldPathId};
use super::links::{LinkGroup, LinkSource};
use super::reply_walk::occurrences;
use super::store::ResourceStore;
use super::tuning::{MOST_LINKS, prior};
use crate::dependencies::CollectionId;
use crate::dependencies::tests::{SHOP, consumer, graph, op};
use crate::document::OpId;
use crate::names::Words;
use crate::settings::Settings;

#[test]
fn a_field_identifies_its_resource_refers_to_another_or_does_neither() {
    for (path, identifies, refers) in [
        ("id", true, false),
        ("order_id", true, false),
        ("metadata.name", true, false),
        ("orderInfo.id", true, false),
        ("customerId", false, true),
        ("customer.id", false, true),
        ("colour", false, false),
    ] {
        let field = FieldPath::new(CollectionId(0), &[Words::of("orders")], path, Value::Null);
        assert_eq!((field.identifies, field.refers), (identifies, refers), "{path}");
    }
}

#[test]
fn resources_are_found_in_lists_and_wrappers() {
    let (graph, settings) = (graph(SHOP), Settings::default());
    let home = graph.model(op(&graph, "GET /orders")).collection;
    for (reply, pointers) in [
        (json!({"id": 1, "lines": [{"id": 2}]}), &[""][..]),
        (json!([{"id": 1}, {"id": 2}]), &["/0", "/1"]),
        (json!({"total": 1, "data": {"orders": [{"id": 1}]}}), &["/data/orders/0"]),
        (json!("a-bare-key"), &[""]),
    ] {
        let mut store = ResourceStore::new(&graph, &settings);
        let found = occurrences(&reply, home, &mut store, &settings.memory);
        assert_eq!(found.iter().map(|one| &*one.pointer).collect::<Vec<_>>(), pointers, "{reply}");
    }
}

#[test]
fn a_key_prefers_the_id_of_its_own_collection() {
    let (graph, settings) = (graph(SHOP), Settings::default());
    let key = consumer(&graph, "GET /orders/{id}", "id");
    let prior = |(route, path): (&str, &str)| {
        let home = graph.model(op(&graph, route)).collection;
        let nouns = &graph.nouns[home.0];
        let field = FieldPath::new(home, nouns, path, "k".into());
        let of_kind = || key.likeness_to_any(nouns);
        affinity(key, graph.api.schemas.shape(key.schema), &field, of_kind, &settings.memory)
    };
    let best_first = [
        ("GET /orders", "id"),
        ("POST /users", "orderId"),
        ("GET /orders", "ownerId"),
        ("POST /users", "id"),
    ];
    let priors = best_first.map(prior);
    assert!(priors.is_sorted_by(|a, b| a > b) && priors[3] < prior::LEAST, "{priors:?}");
}

#[test]
fn a_link_that_replaces_another_starts_with_no_losses() {
    let (mut group, consumer) = (LinkGroup::default(), OpId(0));
    let source = |at| LinkSource::Field(FieldPathId(at));
    group.add(LinkSource::Invention, 0.1, false);
    (1..MOST_LINKS).for_each(|at| assert!(group.add(source(at), 0.1, false)));
    group
        .links
        .iter_mut()
        .for_each(|it| it.by_consumer.entry(consumer).or_default().add(0.0, 20.0));

    assert!(!group.add(source(90), 0.05, false), "a worse link finds no room");
    assert!(group.add(source(91), 0.9, false));
    let new = group.links.iter().find(|link| link.source == source(91)).unwrap();
    assert_eq!(new.weight(Some(consumer)), new.weight(None));
}
