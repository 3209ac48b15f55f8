//! An API for two users, whose dogs refer to a breed, and get walks and points.

use std::collections::{BTreeMap, HashMap};

use serde_json::{Value, json};

use super::billing::USERS;
use super::{errors, told, with_users};
use crate::support::{Finished, Reply, Restest, Seen, Server, body, document, keyed, operation};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Mistake {
    LoneItemIsNotMore,
    BreedOutranksState,
    BreedCrossesUsers,
    ListGarblesLetters,
    UnknownBreedSavesTheRest,
    MarkedFieldIsCopied,
    DeletedWalkIsCounted,
    RepeatIsStoredToo,
}

const MISTAKES: [(Mistake, u16); 8] = [
    (Mistake::LoneItemIsNotMore, 930),
    (Mistake::BreedOutranksState, 932),
    (Mistake::BreedCrossesUsers, 929),
    (Mistake::ListGarblesLetters, 934),
    (Mistake::UnknownBreedSavesTheRest, 114),
    (Mistake::MarkedFieldIsCopied, 936),
    (Mistake::DeletedWalkIsCounted, 937),
    (Mistake::RepeatIsStoredToo, 939),
];

fn api() -> Value {
    let (text, number) = (json!({"type": "string"}), json!({"type": "integer", "minimum": 0}));
    let needing = |fields: Value| {
        let names = Vec::from_iter(fields.as_object().unwrap().keys());
        body(json!({"type": "object", "required": names, "properties": fields}))
    };
    let query = |name, schema: &Value| json!({"name": name, "in": "query", "schema": schema});
    let (mut list, mut read) = (operation(), operation());
    list["parameters"] = json!([
        query("limit", &json!({"type": "integer", "minimum": 1})),
        query("offset", &number),
        query("breedId", &number),
        query("state", &json!({"enum": ["waiting", "adopted"]})),
    ]);
    let marked = json!({"type": "object", "properties": {"barks": {"readOnly": true}}});
    read["responses"]["200"] =
        json!({"description": "", "content": {"application/json": {"schema": marked}}});
    let dog = needing(json!({"name": text, "breedId": number}));
    let mut create = dog.clone();
    create["parameters"] = json!([{"name": "Idempotency-Key", "in": "header", "schema": text}]);
    let points = needing(json!({"points": {"type": "integer", "minimum": 1, "maximum": 99}}));
    let walks = json!({"get": operation(), "post": needing(json!({"note": text}))});
    let walk = json!({"get": operation(), "delete": operation()});
    document(json!({
        "/vets/search": {"get": operation()},
        "/breeds": {"post": needing(json!({"name": text}))},
        "/breeds/{id}": keyed(&["id"], "integer", json!({"get": operation()})),
        "/dogs": {"get": list, "post": create},
        "/dogs/{id}": keyed(&["id"], "integer", json!({"get": read, "put": dog})),
        "/dogs/{id}/points": keyed(&["id"], "integer", json!({"post": points})),
        "/dogs/{id}/walks": keyed(&["id"], "integer", walks),
        "/dogs/{id}/walks/{walkId}": keyed(&["id", "walkId"], "integer", walk),
    }))
}

#[derive(Default)]
struct Kennels {
    mistake: Option<Mistake>,
    last_id: u64,
    /// By user and path.
    all: BTreeMap<(usize, String), Value>,
    by_key: HashMap<String, Value>,
}

impl Kennels {
    fn has(&self, mistake: Mistake) -> bool {
        self.mistake == Some(mistake)
    }

    fn answer(&mut self, seen: &Seen) -> Option<Reply> {
        let user = USERS.iter().position(|key| seen.header("x-key") == Some(key))?;
        let (sent, segments, path) = (seen.json(), seen.segments(), seen.path().to_owned());
        let top = (user, format!("/{}", segments[..segments.len().min(2)].join("/")));
        // They are numbered as the dogs are.
        if path == "/vets/search" {
            let vets = (1..=self.last_id).map(|id| json!({"id": id, "name": "a vet"}));
            return Some(Reply::json(200, vets.collect()));
        }
        let is_item = segments.len().is_multiple_of(2);
        if is_item && !self.all.contains_key(&(user, path.clone()))
            || segments.len() > 2 && !self.all.contains_key(&top)
        {
            return Some(Reply::empty(404));
        }
        let has_breed = self.all.contains_key(&(user, format!("/breeds/{}", sent["breedId"])));
        let made = match (&*seen.method, *segments.last()?) {
            ("GET", _) if is_item => {
                return Some(Reply::json(200, self.all[&(user, path)].clone()));
            }
            ("GET", _) => return self.list(user, seen),
            ("DELETE", _) => {
                self.all.remove(&(user, path));
                self.count_walk(&top, -i64::from(!self.has(Mistake::DeletedWalkIsCounted)));
                return Some(Reply::empty(204));
            }
            ("PUT", _) => {
                let name = sent["name"].as_str()?;
                if has_breed || self.has(Mistake::UnknownBreedSavesTheRest) {
                    self.all.get_mut(&top)?["name"] = name.into();
                }
                let dog = self.all.get_mut(&top).filter(|_| has_breed)?;
                dog["breedId"] = sent["breedId"].clone();
                return Some(Reply::json(200, dog.clone()));
            }
            (_, "points") => {
                sent["points"].as_u64().filter(|it| (1..100).contains(it))?;
                return Some(Reply::json(200, self.all[&top].clone()));
            }
            (_, "breeds") => json!({"name": sent["name"].as_str()?}),
            (_, "walks") => {
                let walk = json!({"note": sent["note"].as_str()?});
                self.count_walk(&top, 1);
                walk
            }
            _ => {
                let barks =
                    sent["barks"].as_u64().filter(|_| self.has(Mistake::MarkedFieldIsCopied));
                json!({"name": sent["name"].as_str().filter(|_| has_breed)?, "breedId": sent["breedId"],
                    "state": "waiting", "walkCount": 0, "barks": barks.unwrap_or(0)})
            }
        };
        Some(Reply::json(201, self.store(user, seen, made)))
    }

    fn count_walk(&mut self, dog: &(usize, String), change: i64) {
        let count = &mut self.all.get_mut(dog).unwrap()["walkCount"];
        *count = (count.as_i64().unwrap() + change).into();
    }

    fn store(&mut self, user: usize, seen: &Seen, mut made: Value) -> Value {
        let key = seen.header("idempotency-key").map(|key| format!("{user} {key} {made}"));
        let earlier = key.as_ref().and_then(|key| self.by_key.get(key)).cloned();
        self.last_id += 1;
        made["id"] = self.last_id.into();
        if earlier.is_none() || self.has(Mistake::RepeatIsStoredToo) {
            self.all.insert((user, format!("{}/{}", seen.path(), self.last_id)), made.clone());
        }
        let reply = earlier.unwrap_or(made);
        self.by_key.extend(key.map(|key| (key, reply.clone())));
        reply
    }

    fn list(&self, user: usize, seen: &Seen) -> Option<Reply> {
        let number = |name, unset| seen.query(name).map_or(Some(unset), |it| it.parse().ok());
        let limit: usize = number("limit", 100).filter(|it| *it > 0)?;
        let (offset, breed) = (number("offset", 0)?, seen.query("breedId"));
        let outranked = breed.is_some() && self.has(Mistake::BreedOutranksState);
        let state = seen.query("state").filter(|_| !outranked);
        let crosses = breed.is_some() && self.has(Mistake::BreedCrossesUsers);
        let shown = self.all.iter().filter(|((owner, path), it)| {
            (*owner == user || crosses)
                && path.rsplit_once('/').is_some_and(|(above, _)| above == seen.path())
                && breed.as_ref().is_none_or(|breed| breed.parse().ok() == it["breedId"].as_u64())
                && state.as_ref().is_none_or(|state| it["state"] == **state)
        });
        let mut all: Vec<_> = shown.map(|(_, it)| it).collect();
        all.sort_by_key(|it| it["id"].as_u64());
        let mut items = json!(Vec::from_iter(all.iter().skip(offset).take(limit))).to_string();
        if self.has(Mistake::ListGarblesLetters) && seen.path() == "/dogs" {
            items = items.replace(|it: char| !it.is_ascii(), "?");
        }
        let end = offset.saturating_add(limit);
        let has_more = all.len().saturating_sub(end) > self.has(Mistake::LoneItemIsNotMore).into();
        let items: Value = items.parse().unwrap();
        Some(Reply::json(200, json!({"items": items, "total": all.len(), "hasMore": has_more})))
    }
}

fn serve(mistake: Option<Mistake>) -> Server {
    let mut kennels = Kennels { mistake, ..Kennels::default() };
    Server::start(move |seen| kennels.answer(seen).unwrap_or(Reply::empty(400)))
}

fn run(mistake: Option<Mistake>) -> Finished {
    let server = serve(mistake);
    let run = with_users(Restest::run(&api(), &server)).set("engine.maxConcurrency=1");
    run.set("checks.settleTime=1ms").requests(2500).finish()
}

#[test]
fn sound_kennels_have_no_error_and_a_number_of_points_is_not_taken_for_an_id() {
    let run = run(None);
    assert!(errors(&run).is_empty(), "{}", told(&errors(&run)));
    let operations = run.report()["operations"].as_array().unwrap().clone();
    assert!(operations.iter().all(|it| it["reached"] == true), "{}", run.stdout);
}

#[test]
fn each_mistake_of_the_kennels_is_one_error_that_replays_until_it_is_mended() {
    super::is_each_one_error(&MISTAKES, run, serve, with_users);
}
