//! A library's API: shelves, and books on them. With no flaw it is correct, though it does odd
//! things: it trims names, fills in defaults, counts versions and views, hands out freed ids again,
//! lets a second DELETE succeed, and keeps a deleted book with a mark on it.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value, json};

use crate::support::{Reply, Restest, Seen, Server, document};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    DeleteKeeps,
    RefusedWriteApplies,
    CreationIsLost,
    PutMerges,
    PutAppends,
    LocationIsDead,
    ReadOnlyIsSet,
    AnyShelfServesABook,
    ListIsOpen,
    AnyKeyLists,
    OthersCanRead,
    OthersCanDelete,
    /// A 500 from reading a book, which takes a shelf and a book to reach.
    BookCrashes,
    /// A 500 from reading the books of a deleted shelf.
    DeletedShelfCrashes,
    /// A 500, in place of a 409, from a second shelf of one name.
    DuplicateCrashes,
}

pub const KEYS: [&str; 2] = ["first-users-key", "second-users-key"];

fn shelf_schema() -> Value {
    json!({"type": "object", "required": ["name"], "properties": {
        "name": {"type": "string", "minLength": 1, "maxLength": 40},
        "note": {"type": "string", "maxLength": 40},
        "tags": {"type": "array", "items": {"type": "string"}, "maxItems": 1000},
        "capacity": {"type": "integer", "minimum": 1, "maximum": 100},
        "pin": {"type": "string", "writeOnly": true},
        "featured": {"type": "boolean", "readOnly": true},
        "id": {"type": "integer", "readOnly": true},
    }})
}

fn book_schema() -> Value {
    json!({"type": "object", "required": ["title"], "properties": {
        "title": {"type": "string"},
        "id": {"type": "integer", "readOnly": true},
    }})
}

pub fn library_document() -> Value {
    let content = |schema: &Value| json!({"application/json": {"schema": schema}});
    let operation = |name: &str, body: Option<&Value>, status: &str, reply: Option<&Value>| {
        let mut operation = json!({"operationId": name, "responses": {
            status: {"description": ""}, "4XX": {"description": ""},
        }});
        if let Some(reply) = reply {
            operation["responses"][status]["content"] = content(reply);
        }
        if let Some(body) = body {
            operation["requestBody"] = json!({"required": true, "content": content(body)});
        }
        operation
    };
    let key =
        |name| json!({"name": name, "in": "path", "required": true, "schema": {"type": "integer"}});
    let (shelf, book) = (shelf_schema(), book_schema());
    let list = |items: &Value| json!({"type": "array", "items": items});
    let mut library = document(json!({
        "/shelves": {
            "get": operation("listShelves", None, "200", Some(&list(&shelf))),
            "post": operation("addShelf", Some(&shelf), "201", Some(&shelf)),
        },
        "/shelves/{shelfId}": {
            "parameters": [key("shelfId")],
            "get": operation("getShelf", None, "200", Some(&shelf)),
            "put": operation("putShelf", Some(&shelf), "200", Some(&shelf)),
            "delete": operation("deleteShelf", None, "204", None),
        },
        "/shelves/{shelfId}/books": {
            "parameters": [key("shelfId")],
            "get": operation("listBooks", None, "200", Some(&list(&book))),
            "post": operation("addBook", Some(&book), "201", Some(&book)),
        },
        "/shelves/{shelfId}/books/{bookId}": {
            "parameters": [key("shelfId"), key("bookId")],
            "get": operation("getBook", None, "200", Some(&book)),
            "delete": operation("deleteBook", None, "204", None),
        },
    }));
    library["components"] =
        json!({"securitySchemes": {"key": {"type": "apiKey", "in": "header", "name": "X-Key"}}});
    library["security"] = json!([{"key": []}]);
    library
}

/// A run as both users, of whom the first does the work.
pub fn run(server: &Server) -> Restest {
    let users = KEYS
        .map(|key| json!({"name": &key[..5], "fixedHeaders": [{"name": "X-Key", "value": key}]}));
    let run = Restest::run(&library_document(), server)
        .file("users.json", json!({"auth": users}).to_string());
    run.args(&["--auth-file", "users.json"])
}

/// Slow enough for every trial to end, though one may pause for a second twice.
pub fn patient_run(server: &Server) -> Restest {
    run(server).requests(2400).set("engine.mostRequestsPerMinute=20000")
}

pub fn serve(flaw: Option<Flaw>) -> Server {
    serve_from(1, flaw)
}

/// With ids that count from `first_id`.
pub fn serve_from(first_id: i64, flaw: Option<Flaw>) -> Server {
    let validators =
        [shelf_schema(), book_schema()].map(|one| jsonschema::validator_for(&one).unwrap());
    let mut library = Library {
        flaw,
        first_id,
        validators,
        shelves: BTreeMap::new(),
        books: Vec::new(),
        deleted: BTreeSet::new(),
    };
    Server::start(move |request| library.answer(request).unwrap_or_else(Reply::empty))
}

struct Library {
    flaw: Option<Flaw>,
    first_id: i64,
    validators: [jsonschema::Validator; 2],
    /// Each with its owner's key.
    shelves: BTreeMap<i64, (String, Value)>,
    /// Each with its shelf, while that stands.
    books: Vec<(Option<i64>, Value)>,
    deleted: BTreeSet<i64>,
}

/// The error is a status.
type Answer = Result<Reply, u16>;

fn crash(message: String) -> Answer {
    Ok(Reply::json(500, json!({"message": message})))
}

impl Library {
    fn has(&self, flaw: Flaw) -> bool {
        self.flaw == Some(flaw)
    }

    fn answer(&mut self, request: &Seen) -> Answer {
        let (method, segments) = (request.method.as_str(), request.segments());
        let is_list = (method, &segments[..]) == ("GET", &["shelves"]);
        let user = match request.header("x-key") {
            Some(key) if KEYS.contains(&key) => key,
            Some(_) if is_list && self.has(Flaw::AnyKeyLists) => "",
            None if is_list && self.has(Flaw::ListIsOpen) => "",
            _ => return Err(401),
        };
        let number = |text: &str| text.parse::<i64>().map_err(|_| 400_u16);
        let id = match (method, &segments[..]) {
            ("GET", ["shelves"]) => {
                let own = self.shelves.values().filter(|(owner, _)| owner == user);
                return Ok(Reply::json(200, own.map(|(_, shelf)| shelf.clone()).take(5).collect()));
            }
            ("POST", ["shelves"]) => return self.add_shelf(user, request),
            (_, ["shelves", id, ..]) => number(id)?,
            _ => return Err(404),
        };
        let is_let_in = method == "GET" && self.has(Flaw::OthersCanRead) && segments.len() == 2
            || method == "DELETE" && self.has(Flaw::OthersCanDelete) && segments.len() == 2;
        match (self.shelves.get(&id), method, &segments[2..]) {
            (None, "DELETE", []) => Ok(Reply::empty(204)),
            (None, "GET", ["books"])
                if self.has(Flaw::DeletedShelfCrashes) && self.deleted.contains(&id) =>
            {
                crash(format!("shelf {id} is null"))
            }
            (None, ..) => Err(404),
            (Some((owner, _)), ..) if owner != user && !is_let_in => Err(403),
            (_, _, []) => self.shelf(id, request),
            (_, _, ["books"]) => self.books(id, request),
            (_, _, ["books", book]) => self.book(id, number(book)?, method),
            _ => Err(404),
        }
    }

    fn body(&self, validator: usize, request: &Seen) -> Result<Map<String, Value>, u16> {
        let is_json = request.header("content-type") == Some("application/json");
        let body = Some(request.json())
            .filter(|body| is_json && self.validators[validator].is_valid(body));
        body.and_then(|body| body.as_object().cloned()).ok_or(400)
    }

    /// Sets all that a client may set.
    fn fill(&self, shelf: &mut Value, sent: &Map<String, Value>) {
        let mut tags = sent.get("tags").and_then(Value::as_array).cloned().unwrap_or_default();
        if self.has(Flaw::PutAppends) {
            tags.extend(shelf["tags"].as_array().into_iter().flatten().take(500).cloned());
            tags.push("filed".into());
            tags.truncate(1000);
        }
        let name = sent["name"].as_str().unwrap();
        shelf["name"] = Some(name.trim())
            .filter(|name| !name.is_empty())
            .unwrap_or(name)
            .to_ascii_uppercase()
            .into();
        shelf["tags"] = tags.into();
        shelf["capacity"] = sent.get("capacity").cloned().unwrap_or(1.into());
        if sent.contains_key("note") || !self.has(Flaw::PutMerges) || shelf["note"].is_null() {
            shelf["note"] = sent.get("note").cloned().unwrap_or("none".into());
        }
        if let Some(featured) = sent.get("featured").filter(|_| self.has(Flaw::ReadOnlyIsSet)) {
            shelf["featured"] = featured.clone();
        }
        shelf["version"] = (shelf["version"].as_i64().unwrap_or(0) + 1).into();
    }

    fn add_shelf(&mut self, user: &str, request: &Seen) -> Answer {
        let sent = self.body(0, request)?;
        // A stray request for an old id could hide a flaw from its one trial.
        let is_free = |id: &i64| {
            !(self.shelves.contains_key(id) || self.flaw.is_some() && self.deleted.contains(id))
        };
        let id = (self.first_id..).find(is_free).unwrap();
        let mut shelf = json!({"id": id, "featured": false, "pin": "****", "views": 0});
        self.fill(&mut shelf, &sent);
        if self.shelves.values().any(|(_, other)| other["name"] == shelf["name"]) {
            let is_crash = self.has(Flaw::DuplicateCrashes);
            return if is_crash {
                crash(format!("duplicate key {}", sent["name"]))
            } else {
                Err(409)
            };
        }
        if self.has(Flaw::CreationIsLost) {
            self.deleted.insert(id);
        } else {
            self.shelves.insert(id, (user.to_owned(), shelf.clone()));
        }
        let location = if self.has(Flaw::LocationIsDead) { id + 5000 } else { id };
        let reply = Reply::json(201, shelf);
        Ok(match self.has(Flaw::CreationIsLost) {
            true => reply,
            false => reply.header("Location", &format!("/shelves/{location}")),
        })
    }

    fn shelf(&mut self, id: i64, request: &Seen) -> Answer {
        let mut shelf = self.shelves[&id].1.clone();
        let mut answer = Ok(());
        match (request.method.as_str(), self.body(0, request)) {
            ("GET", _) => shelf["views"] = (shelf["views"].as_i64().unwrap() + 1).into(),
            ("PUT", Ok(sent)) => {
                self.fill(&mut shelf, &sent);
                let mut others = self.shelves.iter().filter(|(other, _)| **other != id);
                if others.any(|(_, (_, other))| other["name"] == shelf["name"]) {
                    return Err(409);
                }
            }
            ("PUT", Err(status)) => {
                let sent = request.json();
                let name = sent["name"].as_str().filter(|name| (1..40).contains(&name.len()));
                if let Some(name) = name.filter(|_| self.has(Flaw::RefusedWriteApplies)) {
                    shelf["name"] = name.into();
                }
                answer = Err(status);
            }
            _ => {
                if !self.has(Flaw::DeleteKeeps) {
                    self.shelves.remove(&id);
                    self.deleted.insert(id);
                    self.books.iter_mut().for_each(|(on, _)| *on = on.filter(|on| *on != id));
                }
                return Ok(Reply::empty(204));
            }
        }
        self.shelves.get_mut(&id).unwrap().1 = shelf.clone();
        answer.map(|()| Reply::json(200, shelf))
    }

    fn books(&mut self, shelf: i64, request: &Seen) -> Answer {
        if request.method == "GET" {
            let books = self.books.iter().filter(|(on, _)| *on == Some(shelf));
            return Ok(Reply::json(200, books.map(|(_, book)| book.clone()).take(5).collect()));
        }
        let id = self.first_id + self.books.len() as i64;
        let book = json!({"id": id, "title": self.body(1, request)?["title"], "deleted": false});
        self.books.push((Some(shelf), book.clone()));
        Ok(Reply::json(201, book))
    }

    fn book(&mut self, shelf: i64, id: i64, method: &str) -> Answer {
        let (is_lax, crashes) = (self.has(Flaw::AnyShelfServesABook), self.has(Flaw::BookCrashes));
        let mut books = self.books.iter_mut();
        let found = books.find(|(on, book)| book["id"] == id && (*on == Some(shelf) || is_lax));
        let (_, book) = found.ok_or(404_u16)?;
        match method {
            "GET" if crashes => crash(format!("book {id} has no author")),
            "GET" => Ok(Reply::json(200, book.clone())),
            _ => {
                book["deleted"] = true.into();
                Ok(Reply::empty(204))
            }
        }
    }
}
