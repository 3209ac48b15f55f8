//! An API with a resource for each place that a key can come from, and replies that break its document.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::support::{Finished, Reply, Restest, Seen, Server, document};

pub const KEY: &str = "Bearer the-shops-key";
/// It is in keys, in error messages, and in a value that a request must have.
pub const HOSTILE: &str = "$(touch owned)`touch owned` ' \" {{x}} \\n #é%s&";

pub struct Shop {
    pub is_flawed: bool,
    pub first_id: u64,
}

/// Each with where its key is, if it takes a link to say so.
const RESOURCES: [(&str, &str, Option<&str>); 7] = [
    ("boxes", "Box", None),
    ("tags", "Tag", None),
    ("pins", "Pin", Some("$response.header.X-Pin")),
    ("cups", "Cup", Some("{$response.body#/shelf}-{$response.body#/slot}")),
    ("jars", "Jar", Some("$request.body#/name")),
    ("pots", "Pot", None),
    ("mugs", "Mug", None),
];

fn answering(schema: Value) -> Value {
    json!({"description": "", "content": {"application/json": {"schema": schema}}})
}

fn shop_document() -> Value {
    let mut paths = json!({});
    for (path, noun, key) in RESOURCES {
        let mut schema = json!({"type": "object", "required": ["name", "note"], "properties": {
            "name": {"type": "string"},
            "note": {"enum": [if ["Box", "Tag"].contains(&noun) { HOSTILE } else { "plain" }]},
        }});
        if noun == "Mug" {
            schema["properties"]["size"] = json!({"type": "integer", "maximum": 9});
            schema["required"] = json!(["name", "note", "size"]);
        }
        let mut replies = json!({"201": {"description": ""}, "4XX": {"description": ""}});
        if let Some(key) = key {
            replies["201"]["links"] =
                json!({"it": {"operationId": format!("get{noun}"), "parameters": {"id": key}}});
        }
        let body = json!({"required": true, "content": {"application/json": {"schema": schema}}});
        paths[format!("/{path}")] = json!({"post": {"operationId": format!("add{noun}"), "requestBody": body, "responses": replies}});
        let id =
            json!({"name": "id", "in": "path", "required": true, "schema": {"type": "string"}});
        let read = json!({"operationId": format!("get{noun}"), "parameters": [id], "responses": {"default": {"description": ""}}});
        paths[format!("/{path}/{{id}}")] = json!({"get": read});
    }
    let with = |rule: Value| answering(json!({"properties": {"it": rule}}));
    let replies = [
        ("required", answering(json!({"required": ["it"]}))),
        ("null", with(json!({"type": "integer"}))),
        (
            "type",
            with(json!({"anyOf": [{"type": "integer"}, {"type": "boolean", "nullable": false}]})),
        ),
        ("enum", with(json!({"enum": [7, HOSTILE]}))),
        ("maximum", with(json!({"maximum": 9}))),
        ("items", answering(json!({"items": {"required": ["it"]}}))),
        ("media", answering(json!({}))),
        ("status", answering(json!({}))),
        (
            "header",
            json!({"description": "", "headers": {"X-It": {"required": true, "schema": {}}}}),
        ),
    ];
    for (name, reply) in replies {
        paths[format!("/off/{name}")] =
            json!({"get": {"operationId": format!("off-{name}"), "responses": {"200": reply}}});
    }
    document(paths)
}

impl Shop {
    pub fn found(operations: &[&str]) -> Finished {
        let server = Self { is_flawed: true, first_id: 1 }.serve();
        let signed = format!("header:Authorization={KEY}");
        let run = Restest::run(&shop_document(), &server).args(&["--auth", &signed]);
        let run = operations.iter().fold(run, |run, pattern| run.args(&["--include", pattern]));
        run.set("engine.maxConcurrency=1").requests(1500).finish()
    }

    pub fn serve(self) -> Server {
        let mut made = BTreeMap::new();
        Server::start(move |request| match request.segments()[..] {
            _ if request.header("authorization") != Some(KEY) => Reply::empty(401),
            ["off", name] => self.off(name),
            [kind] if request.method == "POST" => self.add(kind, request, &mut made),
            [kind, key] => {
                let key = percent_encoding::percent_decode_str(key).decode_utf8_lossy();
                match made.get(&format!("{kind} {key}")) {
                    Some(_) if self.is_flawed && kind != "mugs" => {
                        Reply::json(500, json!({"message": format!("{kind} {HOSTILE}\n\u{1b}[2J")}))
                    }
                    Some(thing) => Reply::json(200, thing.clone()),
                    None => Reply::empty(404),
                }
            }
            _ => Reply::empty(404),
        })
    }

    fn add(&self, kind: &str, request: &Seen, made: &mut BTreeMap<String, Value>) -> Reply {
        let (sent, id) = (request.json(), self.first_id + made.len() as u64);
        let note = if ["boxes", "tags"].contains(&kind) { HOSTILE } else { "plain" };
        let most = if self.is_flawed { i64::MAX } else { 9 };
        let fits = kind != "mugs" || sent["size"].as_i64().is_some_and(|size| size <= most);
        let Some(name) = sent["name"].as_str().filter(|_| sent["note"] == note && fits) else {
            return Reply::empty(400);
        };
        let odd = format!("{id} $(touch owned) 'a' \"b\" é&?#%");
        let encoded =
            percent_encoding::utf8_percent_encode(&odd, percent_encoding::NON_ALPHANUMERIC);
        let (key, reply) = match kind {
            "boxes" => (odd.clone(), Reply::json(201, json!({"id": odd}))),
            "tags" => (
                odd.clone(),
                Reply::empty(201).header("Location", &format!("/tags/{encoded}?new=1")),
            ),
            "pins" => (format!("p{id}"), Reply::empty(201).header("X-Pin", &format!("p{id}"))),
            "cups" => (
                format!("s{id}-x{id}"),
                Reply::json(201, json!({"shelf": format!("s{id}"), "slot": format!("x{id}")})),
            ),
            "jars" => (name.to_owned(), Reply::empty(201)),
            "pots" => (id.to_string(), Reply::json(201, json!({"url": format!("/pots/{id}/")}))),
            _ => (id.to_string(), Reply::json(201, json!({"id": id, "size": sent["size"]}))),
        };
        made.insert(format!("{kind} {key}"), json!({"id": id, "size": sent["size"]}));
        reply
    }

    fn off(&self, name: &str) -> Reply {
        let sound = Reply::json(200, json!({"it": 7}));
        match name {
            "items" if self.is_flawed => Reply::json(200, json!([{"it": 7}, {}])),
            "items" => Reply::json(200, json!([{"it": 7}, {"it": 7}])),
            "header" if self.is_flawed => Reply::empty(200),
            "header" => Reply::empty(200).header("X-It", "7"),
            _ if !self.is_flawed => sound,
            "required" => Reply::json(200, json!({})),
            "null" => Reply::json(200, json!({"it": null})),
            "maximum" => Reply::json(200, json!({"it": 10})),
            "media" => Reply::of(200, "text/plain", "7"),
            "status" => Reply { status: 203, ..sound },
            _ => Reply::json(200, json!({"it": "seven"})),
        }
    }
}
