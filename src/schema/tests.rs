use serde_json::json;

use super::*;
use crate::document;

/// The schema called `S` among these, in a document of this version.
fn read_in(version: &str, schemas: Value) -> (Schemas, SchemaId) {
    let content = json!({"application/json": {"schema": {"$ref": "#/components/schemas/S"}}});
    let paths = json!({"/": {"post": {"requestBody": {"content": content}}}});
    let text = json!({"openapi": version, "paths": paths, "components": {"schemas": schemas}});
    let api = document::parse(&text.to_string()).unwrap();
    let id = api.operations[0].body.as_ref().unwrap().content[0].schema.unwrap();
    (api.schemas, id)
}

fn read(schema: Value) -> (Schemas, SchemaId) {
    read_in("3.1.0", json!({"S": schema}))
}

fn to(name: &str) -> Value {
    json!({"$ref": format!("#/components/schemas/{name}")})
}

fn fits((schemas, id): &(Schemas, SchemaId), value: Value) -> bool {
    schemas.fits(*id, &value, Direction::Request).unwrap()
}

#[test]
fn every_dialect_means_what_its_author_meant() {
    for (schema, good, bad) in [
        (json!({"type": "string", "nullable": true}), json!(null), json!(1)),
        (json!({"enum": ["a"], "x-nullable": true}), json!(null), json!("b")),
        (json!({"allOf": [{"type": "string"}], "nullable": true}), json!(null), json!(1)),
        (json!({"minimum": 1, "exclusiveMinimum": true}), json!(2), json!(1)),
        (json!({"minimum": 1, "exclusiveMinimum": false}), json!(1), json!(0)),
        (json!({"exclusiveMaximum": 3}), json!(2), json!(3)),
        (json!({"type": "long", "maximum": "5"}), json!(5.0), json!(6)),
        (json!({"maxLength": 2.0}), json!("ab"), json!("abc")),
        (
            json!({"items": [{"type": "string"}], "additionalItems": false}),
            json!(["a"]),
            json!(["a", 1]),
        ),
        (json!({"dependencies": {"a": ["b"]}}), json!({"a": 1, "b": 1}), json!({"a": 1})),
        (json!({"properties": {"a": {"required": true}}}), json!({"a": 1}), json!({})),
        (
            json!({"properties": {"$ref": {"type": "string"}}}),
            json!({"$ref": "a"}),
            json!({"$ref": 1}),
        ),
        (json!({"type": "string", "enum": [1, 2]}), json!("1"), json!(1)),
        (json!({"type": "object", "enum": ["a"]}), json!("a"), json!({})),
        (json!({"type": "array", "enum": ["a"]}), json!(["a"]), json!(["b"])),
        (json!({"type": "object", "allOf": [{"type": "array"}]}), json!([]), json!({})),
        (json!({"enum": [], "type": "integer"}), json!(1), json!("1")),
        (json!({"pattern": r"/^[\w-.]+$/"}), json!("a-b"), json!("a b")),
        (json!({"format": "int32"}), json!(i32::MIN), json!(1_i64 << 31)),
        (json!({"format": "int64"}), json!(3.0), json!(1_u64 << 63)),
        (
            json!({"$defs": {"n": {"type": "integer"}}, "items": {"$ref": "#/$defs/n"}}),
            json!([1]),
            json!(["a"]),
        ),
        (
            json!({"$defs": {"n": {"$anchor": "n", "const": 1}}, "items": {"$ref": "#n"}}),
            json!([1]),
            json!([2]),
        ),
        (json!({"type": "array", "items": {"$recursiveRef": "#"}}), json!([[[]]]), json!([[1]])),
    ] {
        let read = read(schema.clone());
        assert!(fits(&read, good) && !fits(&read, bad), "{schema}");
    }
}

#[test]
fn rules_beside_a_reference_count_only_from_3_1() {
    let schemas =
        json!({"S": {"$ref": "#/components/schemas/N", "maximum": 1}, "N": {"type": "integer"}});
    assert!(fits(&read_in("3.0.3", schemas.clone()), json!(2)));
    assert!(!fits(&read_in("3.1.0", schemas), json!(2)));
}

#[test]
fn all_of_is_merged_to_the_tightest_rules() {
    let (schemas, id) = read(json!({"allOf": [
        {"required": ["n", "other"], "properties": {"n": {"type": "number", "minimum": 1, "multipleOf": 4}}},
        {"properties": {"n": {"type": "integer", "exclusiveMinimum": 1, "multipleOf": 6, "example": 12}}},
    ]}));
    let shape = schemas.shape(id);
    assert_eq!((shape.name.as_deref(), shape.main_type), (Some("S"), Some(Type::Object)));
    assert!(shape.properties.len() == 2 && shape.properties.iter().all(|one| one.required));
    let n = schemas.shape(shape.properties[0].schema);
    assert_eq!((n.main_type, n.multiple_of), (Some(Type::Integer), Some(12.0)));
    assert_eq!(n.minimum, Some(Bound { value: 1.0, whole: Some(1), exclusive: true }));
    assert_eq!(n.examples, [12]);
}

#[test]
fn a_choice_with_null_or_among_constants_is_no_choice() {
    let (schemas, id) =
        read(json!({"anyOf": [{"type": "string", "maxLength": 3}, {"type": "null"}]}));
    let shape = schemas.shape(id);
    assert!(shape.alternatives.is_empty() && shape.types.has(Type::Null));
    assert_eq!((shape.main_type, shape.max_length), (Some(Type::String), Some(3)));

    let (schemas, id) = read(json!({"oneOf": [{"const": 1}, {"enum": [2, 3]}]}));
    assert!(schemas.shape(id).alternatives.is_empty());
    assert_eq!(schemas.shape(id).enumeration, [1, 2, 3]);
}

#[test]
fn each_subtype_gets_its_discriminator_value() {
    let by_mapping =
        json!({"propertyName": "kind", "mapping": {"round": "#/components/schemas/Disc"}});
    for (base, tags) in [
        (
            json!({"oneOf": [to("Disc"), to("Cube")], "discriminator": by_mapping}),
            ["round", "Cube"],
        ),
        (json!({"discriminator": "kind"}), ["Disc", "Cube"]),
    ] {
        let subtype = |member: &str| json!({"allOf": [to("S"), {"required": [member]}]});
        let read = read_in(
            "3.0.3",
            json!({"S": base, "Disc": subtype("radius"), "Cube": subtype("edge")}),
        );
        let (schemas, id) = &read;
        let tag = |id: &SchemaId| {
            let kind =
                schemas.shape(*id).properties.iter().find(|one| &*one.name == "kind").unwrap();
            assert!(schemas.shape(*id).alternatives.is_empty());
            schemas.shape(kind.schema).enumeration[0].clone()
        };
        assert_eq!(schemas.shape(*id).alternatives.iter().map(tag).collect::<Vec<_>>(), tags);
        assert!(fits(&read, json!({"kind": "Cube", "edge": 1})));
    }
}

#[test]
fn what_travels_one_way_is_required_only_that_way() {
    let (schemas, id) = read(json!({"allOf": [
        {"properties": {"id": {"readOnly": true}, "secret": {"writeOnly": true}}},
        {"required": ["id", "secret"]},
    ]}));
    let fits = |member: &str, way| schemas.fits(id, &json!({member: 1}), way).unwrap();
    assert!(fits("secret", Direction::Request) && !fits("id", Direction::Request));
    assert!(fits("id", Direction::Reply) && !fits("secret", Direction::Reply));
}

#[test]
fn formats_are_asserted_for_requests_only() {
    let (schemas, id) = read(json!({"format": "date"}));
    assert_eq!(schemas.fits(id, &json!("soon"), Direction::Request), Ok(false));
    assert_eq!(schemas.fits(id, &json!("soon"), Direction::Reply), Ok(true));
}

#[test]
fn an_unusable_part_matters_only_to_a_value_that_reaches_it() {
    let (schemas, id) = read(
        json!({"properties": {"lost": to("Gone"), "odd": {"pattern": "("}, "n": {"type": "integer"}}}),
    );
    let fits = |value| schemas.fits(id, &value, Direction::Reply);
    assert_eq!((fits(json!({"n": 1})), fits(json!({"n": "1"}))), (Ok(true), Ok(false)));
    assert_eq!(
        (fits(json!({"lost": 1})), fits(json!({"odd": "a"}))),
        (Err(Unusable), Err(Unusable))
    );
}

#[test]
fn a_violation_deep_in_a_recursion_names_its_place() {
    let (schemas, id) =
        read(json!({"properties": {"n": {"type": "integer"}, "next": {"items": to("S")}}}));
    let value = json!({"next": [{"next": [{}, {"n": "one"}]}]});
    let found = schemas.violations(id, &value, Direction::Reply, 5).unwrap();
    assert_eq!(found.len(), 1);
    assert_eq!((&*found[0].at, &*found[0].keyword), ("/next/0/next/1/n", "type"));
    assert_eq!(found[0].schema_path, "#/components/schemas/S/properties/n/type");
}

#[test]
fn a_pattern_that_backtracks_too_long_blames_nobody() {
    let (schemas, id) = read(json!({"pattern": r"^(?=a)(a+)+\1b$"}));
    let found = schemas.violations(id, &json!("a".repeat(60) + "cb"), Direction::Reply, 1);
    assert!(found.is_err());
}

#[test]
fn endless_and_exploding_references_end_quickly() {
    let chain = |link: fn(Value) -> Value, length: usize| {
        let links = (0..length).map(|at| (format!("L{at}"), link(to(&format!("L{}", at + 1)))));
        let ends = [("S".to_owned(), to("L0")), (format!("L{length}"), json!({"type": "integer"}))];
        read_in("3.1.0", links.chain(ends).collect())
    };
    for (schemas, id) in [
        chain(|next| json!({"allOf": [next]}), 5000),
        chain(|next| json!({"allOf": [next, next]}), 40),
    ] {
        assert_eq!(schemas.shape(id).main_type, Some(Type::Integer));
        assert_eq!(schemas.fits(id, &json!(1), Direction::Reply), Err(Unusable));
    }
    assert!(fits(&read(to("S")), json!(1)));
}
