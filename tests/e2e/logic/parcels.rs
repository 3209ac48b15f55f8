//! An API whose parcels are made under a customer and live at the top, with a free text that is
//! named like a user.

use serde_json::{Value, json};

use super::{errors, told};
use crate::support::{Reply, Restest, Seen, Server, body, document, keyed, operation, row};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Slip {
    RecipientLosesLetters,
    PutIgnoresTheNote,
    FlagHitsSiblings,
    SearchSkipsTheNote,
}

fn api() -> Value {
    let text = json!({"type": "string"});
    let parcel = body(json!({"type": "object", "required": ["recipient", "note", "fragile"],
        "properties": {"recipient": text, "note": text, "fragile": {"type": "boolean"}}}));
    let mut search = operation();
    search["parameters"] = json!([{"name": "q", "in": "query", "required": true, "schema": text,
        "description": "Finds a word of the recipient or the note"}]);
    let named = body(json!({"type": "object", "required": ["name"], "properties": {"name": text}}));
    document(json!({
        "/customers": {"post": named},
        "/customers/{id}/parcels": keyed(&["id"], "integer", json!({"post": parcel, "get": search})),
        "/parcels/{id}": keyed(&["id"], "integer", json!({"get": operation(), "put": parcel})),
    }))
}

#[derive(Default)]
struct Post {
    slip: Option<Slip>,
    customers: u64,
    parcels: Vec<Value>,
}

impl Post {
    fn fields(&self, sent: &Value) -> Option<Value> {
        let mut recipient = sent["recipient"].as_str()?.to_owned();
        recipient.retain(|it| it.is_ascii() || self.slip != Some(Slip::RecipientLosesLetters));
        let (note, fragile) = (sent["note"].as_str()?, sent["fragile"].as_bool()?);
        Some(json!({"recipient": recipient, "note": note, "fragile": fragile}))
    }

    fn answer(&mut self, seen: &Seen) -> Option<Reply> {
        let (sent, segments) = (seen.json(), seen.segments());
        let id = segments.get(1).and_then(|id| id.parse::<u64>().ok());
        let customer = id.filter(|id| (1..=self.customers).contains(id));
        let at = self.parcels.iter().position(|it| it["id"].as_u64() == id);
        Some(match (seen.method.as_str(), segments[0], customer, at) {
            ("POST", ..) if segments.len() == 1 => {
                let name = sent["name"].as_str()?;
                self.customers += 1;
                Reply::json(201, json!({"id": self.customers, "name": name}))
            }
            ("POST", _, Some(customer), _) => {
                let mut parcel = self.fields(&sent)?;
                parcel["id"] = (50_000 + self.parcels.len()).into();
                parcel["customerId"] = customer.into();
                self.parcels.push(parcel.clone());
                Reply::json(201, parcel)
            }
            ("GET", "customers", Some(customer), _) => {
                let word = seen.query("q")?;
                let has = |it: &Value, name| it[name].as_str().unwrap().contains(&word);
                let in_note = self.slip != Some(Slip::SearchSkipsTheNote);
                let found = self.parcels.iter().filter(|it| {
                    it["customerId"] == customer
                        && (has(it, "recipient") || in_note && has(it, "note"))
                });
                Reply::json(200, found.cloned().collect())
            }
            ("PUT", .., Some(at)) => {
                let mut fields = self.fields(&sent)?.as_object()?.clone();
                fields
                    .retain(|name, _| name != "note" || self.slip != Some(Slip::PutIgnoresTheNote));
                self.parcels[at].as_object_mut()?.extend(fields);
                let customer = self.parcels[at]["customerId"].clone();
                let siblings = self.parcels.iter_mut().filter(|it| it["customerId"] == customer);
                for sibling in siblings.filter(|_| self.slip == Some(Slip::FlagHitsSiblings)) {
                    sibling["fragile"] = sent["fragile"].clone();
                }
                Reply::json(200, self.parcels[at].clone())
            }
            ("GET", "parcels", _, Some(at)) => Reply::json(200, self.parcels[at].clone()),
            _ => Reply::empty(404),
        })
    }
}

#[test]
fn a_retry_under_one_idempotency_key_is_not_taken_for_an_upsert() {
    let mut api = api();
    api["paths"]["/customers"]["post"]["parameters"] = json!([{"name": "Idempotency-Key",
        "in": "header", "required": true, "schema": {"type": "string", "format": "uuid"}}]);
    api["paths"]["/customers"]["post"]["requestBody"]["content"]["application/json"]["schema"] = json!({"type": "object", "required": ["weight"], "properties": {"weight": {"type": "number"}}});
    let mut keys: Vec<String> = Vec::new();
    let server = Server::start(move |seen| {
        let (Some(key), Some(weight)) =
            (seen.header("idempotency-key"), seen.json()["weight"].as_f64())
        else {
            return Reply::empty(400);
        };
        keys.extend((!keys.iter().any(|it| it == key)).then(|| key.to_owned()));
        let at = keys.iter().position(|it| it == key).unwrap();
        Reply::json(201, json!({"id": at + 1, "weight": weight}))
    });
    let run = Restest::run(&api, &server).set("engine.maxConcurrency=1").requests(600).finish();
    let vetoes = row(&run.report(), "POST /customers")["vetoes"].to_string();
    assert!(!vetoes.contains("naturalKey"), "{vetoes}");
}

#[test]
fn each_slip_is_found_and_a_sound_post_has_none() {
    for (slip, codes) in [
        (None, &[][..]),
        (Some(Slip::RecipientLosesLetters), &[934]),
        (Some(Slip::PutIgnoresTheNote), &[935]),
        (Some(Slip::FlagHitsSiblings), &[935]),
        (Some(Slip::SearchSkipsTheNote), &[932]),
    ] {
        let mut post = Post { slip, ..Post::default() };
        let server = Server::start(move |seen| post.answer(seen).unwrap_or(Reply::empty(400)));
        let run = Restest::run(&api(), &server).set("engine.maxConcurrency=1");
        let errors = errors(&run.set("checks.settleTime=1ms").requests(2500).finish());
        assert_eq!(
            Vec::from_iter(errors.iter().map(|it| &it["code"])),
            Vec::from_iter(codes),
            "{slip:?}{}",
            told(&errors)
        );
    }
}
