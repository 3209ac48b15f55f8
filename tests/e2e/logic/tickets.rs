//! An API that updates by POST and has its prices in quotes, and whose orders take from a stock.

use std::collections::{BTreeMap, HashMap};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::{errors, told};
use crate::support::{Finished, Reply, Restest, Seen, Server, body, document, keyed, operation};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Mistake {
    PricesSortAsText,
    FreeShowsSortLast,
    SearchFoldsOnlyTheQuery,
    UpdateResetsSeats,
    UpdateSkipsTheUniqueName,
    RefusedOrderTakesSeats,
    RepeatedOrderTakesSeats,
}

const MISTAKES: [(Mistake, u16); 7] = [
    (Mistake::PricesSortAsText, 933),
    (Mistake::FreeShowsSortLast, 933),
    (Mistake::SearchFoldsOnlyTheQuery, 932),
    (Mistake::UpdateResetsSeats, 935),
    (Mistake::UpdateSkipsTheUniqueName, 944),
    (Mistake::RefusedOrderTakesSeats, 114),
    (Mistake::RepeatedOrderTakesSeats, 939),
];

fn api() -> Value {
    let fields = json!({"name": {"type": "string"}, "seats": {"type": "integer", "minimum": 0},
        "price": {"type": "string", "format": "decimal"}});
    let mut update = body(json!({"type": "object", "properties": fields}));
    update["summary"] = "Update a show".into();
    update["description"] = "What is not sent is left unchanged.".into();
    let mut list = operation();
    list["parameters"] = json!([
        {"name": "sort", "in": "query", "schema": {"enum": ["price", "-price"]}},
        {"name": "search", "in": "query", "schema": {"type": "string"}},
    ]);
    let order = json!({"type": "object", "required": ["showId", "quantity", "note"], "properties": {
        "showId": {"type": "integer"}, "quantity": {"type": "integer", "minimum": 1}, "note": {"type": "string"}}});
    let mut order = body(order);
    order["parameters"] =
        json!([{"name": "Idempotency-Key", "in": "header", "schema": {"type": "string"}}]);
    let show = json!({"type": "object", "required": ["name", "price"], "properties": fields});
    document(json!({
        "/shows": {"get": list, "post": body(show)},
        "/shows/{id}": keyed(&["id"], "integer", json!({"get": operation(), "post": update})),
        "/orders": {"post": order},
    }))
}

#[derive(Default)]
struct Tickets {
    mistake: Option<Mistake>,
    /// Another order is being worked on, and will write the seats that it read.
    is_overtaken: bool,
    last_id: u64,
    shows: BTreeMap<u64, Value>,
    /// By key and body.
    orders: HashMap<String, Value>,
}

impl Tickets {
    fn answer(&mut self, seen: &Seen) -> Option<Reply> {
        self.last_id += 1;
        let Some(id) = seen.segments().get(1).map(|it| it.parse().unwrap_or(0)) else {
            return match (seen.path(), &*seen.method) {
                ("/orders", _) => self.order(&seen.json(), seen.header("idempotency-key")),
                (_, "GET") => self.list(seen),
                _ => self.store(json!({"id": self.last_id, "seats": 50}), &seen.json(), true),
            };
        };
        let Some(mut show) = self.shows.get(&id).cloned() else { return Some(Reply::empty(404)) };
        if seen.method == "GET" {
            return Some(Reply::json(200, show));
        } else if self.mistake == Some(Mistake::UpdateResetsSeats) {
            show["seats"] = 50.into();
        }
        self.store(show, &seen.json(), false)
    }

    fn store(&mut self, mut show: Value, sent: &Value, is_new: bool) -> Option<Reply> {
        for name in ["name", "seats", "price"] {
            sent.as_object()?.get(name).inspect(|value| show[name] = (*value).clone());
        }
        show["name"].as_str().and(show["seats"].as_u64()).and(price(&show))?;
        let is_taken =
            self.shows.values().any(|it| it["name"] == show["name"] && it["id"] != show["id"]);
        if is_taken && (is_new || self.mistake != Some(Mistake::UpdateSkipsTheUniqueName)) {
            return Some(Reply::json(409, json!({"message": "the name is taken"})));
        }
        self.shows.insert(show["id"].as_u64()?, show.clone());
        Some(Reply::json(if is_new { 201 } else { 200 }, show))
    }

    fn list(&self, seen: &Seen) -> Option<Reply> {
        let sought = seen.query("search").unwrap_or_default().to_lowercase();
        let matches = |show: &&Value| match show["name"].as_str().unwrap_or_default() {
            name if self.mistake == Some(Mistake::SearchFoldsOnlyTheQuery) => {
                name.contains(&sought)
            }
            name => name.to_lowercase().contains(&sought),
        };
        let mut all: Vec<_> = self.shows.values().filter(matches).collect();
        let rank = |show| match price(show) {
            Some(0.0) if self.mistake == Some(Mistake::FreeShowsSortLast) => f64::MAX,
            price => price.unwrap_or_default(),
        };
        if let Some(sort) = seen.query("sort") {
            all.sort_by(|a, b| match self.mistake {
                Some(Mistake::PricesSortAsText) => a["price"].as_str().cmp(&b["price"].as_str()),
                _ => rank(a).total_cmp(&rank(b)),
            });
            (sort == "-price").then(|| all.reverse());
        }
        Some(Reply::json(200, json!(all)))
    }

    fn order(&mut self, sent: &Value, key: Option<&str>) -> Option<Reply> {
        let key = key.map(|key| format!("{key} {sent}"));
        let earlier = key.as_ref().and_then(|key| self.orders.get(key)).cloned();
        if earlier.is_some() && self.mistake != Some(Mistake::RepeatedOrderTakesSeats) {
            return Some(Reply::json(201, earlier?));
        }
        let (quantity, note) =
            (sent["quantity"].as_u64().filter(|it| *it > 0)?, sent["note"].as_str()?);
        let show = self.shows.get_mut(&sent["showId"].as_u64()?)?;
        let seats = show["seats"].as_u64()?;
        let takes = quantity <= seats || self.mistake == Some(Mistake::RefusedOrderTakesSeats);
        if takes && !self.is_overtaken {
            show["seats"] = seats.saturating_sub(quantity).into();
        }
        if quantity > seats {
            return Some(Reply::json(422, json!({"message": "too few seats are left"})));
        }
        let order = earlier.unwrap_or(json!({"id": self.last_id, "note": note}));
        self.orders.extend(key.map(|key| (key, order.clone())));
        Some(Reply::json(201, order))
    }
}

fn price(show: &Value) -> Option<f64> {
    show["price"].as_str()?.parse().ok().filter(|it: &f64| it.is_finite())
}

fn serve(mistake: Option<Mistake>) -> Server {
    let mut tickets = Tickets { mistake, ..Tickets::default() };
    Server::start(move |seen| tickets.answer(seen).unwrap_or(Reply::empty(400)))
}

fn run(mistake: Option<Mistake>) -> Finished {
    let server = serve(mistake);
    let run = Restest::run(&api(), &server).set("engine.maxConcurrency=1");
    run.set("checks.settleTime=1ms").requests(2500).finish()
}

#[test]
fn a_sound_box_office_has_no_error() {
    let errors = errors(&run(None));
    assert!(errors.is_empty(), "{}", told(&errors));
}

#[test]
fn each_mistake_of_a_box_office_is_one_error_that_replays_until_it_is_mended() {
    super::is_each_one_error(&MISTAKES, run, serve, |replay| replay);
}

#[test]
fn orders_at_once_that_do_not_all_take_seats_are_a_race() {
    const WORK: Duration = Duration::from_millis(10);
    let state = Mutex::new((Tickets::default(), HashMap::new()));
    let server = Server::crowded(move |seen, _| {
        let (tickets, last_orders) = &mut *state.lock().unwrap();
        let show = seen.json()["showId"].as_u64().filter(|_| seen.path() == "/orders");
        let earlier = show.and_then(|show| last_orders.insert(show, Instant::now()));
        tickets.is_overtaken = earlier.is_some_and(|began| began.elapsed() < WORK);
        let reply = tickets.answer(seen).unwrap_or(Reply::empty(400));
        reply.after(if show.is_some() { WORK } else { Duration::ZERO })
    });
    let run = Restest::run(&api(), &server).set("engine.maxConcurrency=8");
    let errors = errors(&run.set("checks.settleTime=1ms").requests(8000).finish());
    assert_eq!(Vec::from_iter(errors.iter().map(|it| &it["code"])), [940], "{}", told(&errors));
}
