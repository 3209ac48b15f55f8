//! Pieces of small APIs: a collection in memory, and the document that describes it.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{Reply, Seen};

/// An operation with no inputs, which may answer anything.
pub fn operation() -> Value {
    json!({"responses": {"default": {"description": "anything"}}})
}

/// An operation with a JSON body of this schema.
pub fn body(schema: Value) -> Value {
    let mut operation = operation();
    operation["requestBody"] =
        json!({"required": true, "content": {"application/json": {"schema": schema}}});
    operation
}

/// A path item with these keys, all of one type.
pub fn keyed(names: &[&str], kind: &str, mut item: Value) -> Value {
    let key =
        |name| json!({"name": name, "in": "path", "required": true, "schema": {"type": kind}});
    item["parameters"] = names.iter().map(key).collect();
    item
}

/// The paths of a collection of named things with numbers for ids.
pub fn collection(path: &str) -> Value {
    let named = || {
        body(
            json!({"type": "object", "required": ["name"], "properties": {"id": {"type": "integer"}, "name": {"type": "string"}}}),
        )
    };
    json!({
        path: {"get": operation(), "post": named(), "delete": operation()},
        format!("{path}/{{id}}"): keyed(&["id"], "integer", json!({"get": operation(), "put": named(), "patch": named(), "delete": operation()})),
    })
}

/// Serves [`collection`]. It is lenient: it reads `7abc` as 7, and a POST with an id overwrites.
#[derive(Default)]
pub struct Shelf {
    pub things: BTreeMap<i64, Value>,
    last_id: i64,
}

impl Shelf {
    pub fn add(&mut self, name: Value) -> Value {
        self.last_id += 1;
        self.store(self.last_id, name)
    }

    fn store(&mut self, id: i64, name: Value) -> Value {
        self.things.insert(id, json!({"id": id, "name": name}));
        self.things[&id].clone()
    }

    pub fn serve(&mut self, request: &Seen) -> Reply {
        let sent = request.json();
        let Some(key) = request.segments().get(1).map(|key| key.to_string()) else {
            return match (request.method.as_str(), sent["id"].as_i64()) {
                ("GET", _) => Reply::json(200, self.things.values().take(50).cloned().collect()),
                ("POST", _) if !sent["name"].is_string() => Reply::empty(400),
                ("POST", Some(id)) => Reply::json(200, self.store(id, sent["name"].clone())),
                ("POST", None) => Reply::json(201, self.add(sent["name"].clone())),
                _ => {
                    self.things.clear();
                    Reply::empty(204)
                }
            };
        };
        let digits: String = key.chars().take_while(char::is_ascii_digit).collect();
        let Some(id) = digits.parse().ok().filter(|id| self.things.contains_key(id)) else {
            return Reply::empty(404);
        };
        match request.method.as_str() {
            "GET" => Reply::json(200, self.things[&id].clone()),
            "DELETE" => Reply::json(200, self.things.remove(&id).unwrap()),
            _ if !sent["name"].is_string() => Reply::empty(400),
            _ => Reply::json(200, self.store(id, sent["name"].clone())),
        }
    }
}
