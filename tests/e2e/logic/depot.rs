//! A second API, with lists under a parent, and all its flaws at once or none.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{errors, told};
use crate::support::{Reply, Restest, Seen, Server, body, document, keyed, operation};

const OWNER: &str = "0b7c1f52-6a3e-4d19-8c55-2f9e7a41d6b0";

fn api() -> Value {
    let text = json!({"type": "string"});
    let zone = json!({"type": "string", "enum": ["north", "south"]});
    let weight = json!({"type": "integer", "minimum": 1, "maximum": 5000});
    let new = json!({"type": "object", "required": ["name", "zone", "weight"],
        "properties": {"name": text, "zone": zone, "weight": weight}});
    let shown =
        json!({"type": "object", "properties": {"status": {"enum": ["packed", "shipped"]}}});
    let read = json!({"responses": {"default": {"description": ""},
        "200": {"description": "", "content": {"application/json": {"schema": shown}}}}});
    let query = |name: &str, schema: &Value| json!({"name": name, "in": "query", "schema": schema});
    let mut list = operation();
    list["parameters"] = json!([query("zone", &zone), query("sort", &text)]);
    let named = body(json!({"type": "object", "required": ["name"], "properties": {"name": text}}));
    let amount =
        json!({"type": "object", "required": ["amount"], "properties": {"amount": weight}});
    let item = |methods| keyed(&["depotId", "id"], "integer", methods);
    document(json!({
        "/depots": {"post": named},
        "/depots/{depotId}/crates": keyed(&["depotId"], "integer", json!({"get": list, "post": body(new)})),
        "/depots/{depotId}/crates/{id}": item(json!({"get": read, "patch": named, "delete": operation()})),
        "/depots/{depotId}/crates/{id}/draw": item(json!({"post": body(amount)})),
    }))
}

#[derive(Default)]
struct Depots {
    is_flawed: bool,
    was_drawn_from: bool,
    last_id: u64,
    crates: BTreeMap<u64, Value>,
    deleted: Vec<Value>,
}

impl Depots {
    fn serve(is_flawed: bool, was_drawn_from: bool) -> Server {
        let mut depots = Self { is_flawed, was_drawn_from, ..Self::default() };
        Server::start(move |seen| depots.answer(seen).unwrap_or(Reply::empty(404)))
    }

    fn answer(&mut self, seen: &Seen) -> Option<Reply> {
        let (sent, path) = (seen.json(), seen.segments());
        let number = |at: usize| path.get(at)?.parse::<u64>().ok();
        let is_a_crate = matches!(
            (sent["zone"].as_str(), sent["weight"].as_u64()),
            (Some("north" | "south"), Some(1..=5000))
        );
        let is_new = sent["name"].is_string() && (path.len() != 3 || is_a_crate);
        Some(match (&*seen.method, path.len()) {
            ("POST", 1 | 3) | ("PATCH", _) if !is_new => Reply::empty(400),
            ("POST", 1) => Reply::json(201, json!({"id": self.new_id(), "name": sent["name"]})),
            ("GET", 3) => self.list(seen, number(1)?),
            ("POST", 3) => {
                let (id, is_set) = (self.new_id(), self.is_flawed && sent["status"] == "shipped");
                let made = json!({"id": id, "depot": number(1)?, "name": sent["name"], "zone": sent["zone"],
                    "weight": sent["weight"], "stock": 0, "ownerId": OWNER,
                    "status": if is_set { "shipped" } else { "packed" }});
                Reply::json(201, self.crates.entry(id).or_insert(made).clone())
            }
            (method, _) => {
                let id = number(3)?;
                let one =
                    self.crates.get_mut(&id).filter(|it| it["depot"].as_u64() == number(1))?;
                match method {
                    "PATCH" if self.is_flawed && sent["ownerId"].is_string() => {
                        (one["name"], one["ownerId"]) =
                            (sent["name"].clone(), sent["ownerId"].clone())
                    }
                    "PATCH" => one["name"] = sent["name"].clone(),
                    "DELETE" => {
                        self.deleted.extend(self.crates.remove(&id));
                        return Some(Reply::empty(204));
                    }
                    // No new crate ever has stock, but the action must be known to work.
                    "POST" if !std::mem::replace(&mut self.was_drawn_from, true) => {}
                    "POST" => {
                        one["stock"] = (one["stock"].as_i64()? - i64::from(self.is_flawed)).into();
                        return Some(Reply::empty(409));
                    }
                    _ => {}
                }
                Reply::json(200, one.clone())
            }
        })
    }

    fn new_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    fn list(&self, seen: &Seen, depot: u64) -> Reply {
        let zone = seen.query("zone");
        let is_shown = |it: &&Value| match &zone {
            Some(zone) => it["zone"] == *zone && (self.is_flawed || it["depot"] == depot),
            None => it["depot"] == depot,
        };
        let mut items: Vec<_> = self.crates.values().filter(is_shown).collect();
        let sort = seen.query("sort").unwrap_or_default();
        let key = sort.trim_end_matches(",desc");
        items.sort_by_key(|it| (it[key].as_u64(), it[key].as_str().map(str::to_lowercase)));
        if sort.ends_with(",desc") && !(self.is_flawed && key == "name") {
            items.reverse();
        }
        let deleted = self.deleted.iter().filter(|it| self.is_flawed && it["depot"] == depot);
        Reply::json(200, json!({"total": items.len() + deleted.count(), "items": items}))
    }
}

#[test]
fn flaws_under_a_parent_are_found_and_replayed_and_a_sound_twin_has_none() {
    let run = |server: &Server| {
        Restest::run(&api(), server).set("engine.maxConcurrency=1").requests(3000).finish()
    };
    let (flawed, sound) = (Depots::serve(true, false), Depots::serve(false, false));
    assert_eq!(told(&errors(&run(&sound))), "");
    let found = run(&flawed);
    let titles = told(&errors(&found));
    for expected in [
        "A filter brings in another parent's items",
        "Sorting does not mind the direction",
        "A deleted resource is still counted",
        "took the value that was sent: POST /depots/{depotId}/crates and 1 other",
        "The action was refused, and changed the resource",
    ] {
        assert!(titles.contains(expected), "{expected}: {titles}");
    }
    let count = errors(&found).len();
    let fresh = [(Depots::serve(true, true), "still there"), (Depots::serve(false, true), "gone")];
    fresh.into_iter().fold(found, |run, (server, fate)| {
        let again = run.then(&["replay", "restest-out", "--url", &server.url]).finish();
        assert!(again.stdout.contains(&format!("Errors: {count} {fate}")), "{}", again.stdout);
        again
    });
}
