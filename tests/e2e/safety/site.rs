//! An API that is declared and served in one go, whose tables hold rows from before the run.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};

use crate::support::{Reply, Restest, Seen, Server, body, document, operation};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Data {
    pub tables: BTreeMap<&'static str, BTreeMap<i64, Value>>,
    last_ids: BTreeMap<&'static str, i64>,
}

impl Data {
    pub fn rows(&mut self, table: &'static str) -> &mut BTreeMap<i64, Value> {
        self.tables.entry(table).or_default()
    }

    pub fn insert(&mut self, table: &'static str, mut row: Value) -> Value {
        let id = *self.last_ids.entry(table).and_modify(|id| *id += 1).or_insert(1);
        row["id"] = id.into();
        self.rows(table).insert(id, row.clone());
        row
    }

    pub fn change(&mut self, table: &'static str, id: i64, members: &Value) -> Reply {
        let Some(row) = self.rows(table).get_mut(&id) else { return Reply::empty(404) };
        for (name, value) in
            members.as_object().into_iter().flatten().filter(|(name, _)| *name != "id")
        {
            row[name] = value.clone();
        }
        Reply::json(200, row.clone())
    }

    pub fn delete(&mut self, table: &'static str, id: i64) -> Reply {
        Reply::empty(if self.rows(table).remove(&id).is_some() { 204 } else { 404 })
    }
}

/// Is given the numbers in the path; one that is no number reads as 0.
type Handler = Box<dyn FnMut(&mut Data, &Seen, &[i64]) -> Reply + Send>;

#[derive(Default)]
pub struct Site {
    paths: serde_json::Map<String, Value>,
    routes: Vec<(String, Handler)>,
    pub data: Data,
}

/// A body whose members have these types. A name that ends in `?` is optional.
pub fn takes(members: &[(&str, &str)]) -> Value {
    let schema = |kind: &str| match kind {
        "ids" => json!({"type": "array", "items": {"type": "integer"}}),
        kind => json!({"type": kind}),
    };
    let properties =
        members.iter().map(|(name, kind)| (name.trim_end_matches('?').to_owned(), schema(kind)));
    let required: Vec<_> =
        members.iter().map(|(name, _)| name).filter(|name| !name.ends_with('?')).collect();
    body(
        json!({"type": "object", "properties": properties.collect::<Value>(), "required": required}),
    )
}

pub fn named() -> Value {
    takes(&[("name", "string")])
}

pub fn summed_up(mut operation: Value, summary: &str) -> Value {
    operation["summary"] = summary.into();
    operation
}

impl Site {
    pub fn on(
        mut self,
        route: &str,
        mut operation: Value,
        handler: impl FnMut(&mut Data, &Seen, &[i64]) -> Reply + Send + 'static,
    ) -> Self {
        let (method, path) = route.split_once(' ').unwrap();
        let keys =
            path.split('/').filter_map(|segment| segment.strip_prefix('{')?.strip_suffix('}'));
        let keys = keys.map(|name| json!({"name": name, "in": "path", "required": true, "schema": {"type": "integer"}}));
        let others = operation["parameters"].as_array().cloned().unwrap_or_default();
        operation["parameters"] = keys.chain(others).collect();
        self.paths.entry(path).or_insert(json!({}))[method.to_lowercase()] = operation;
        self.routes.push((route.to_owned(), Box::new(handler)));
        self.routes.sort_by_key(|(route, _)| route.matches('{').count());
        self
    }

    /// Five rows that were there before, which can be listed and read.
    pub fn holding(mut self, table: &'static str) -> Self {
        for number in 1..=5 {
            self.data.insert(table, json!({"name": format!("Theirs {number}"), "state": "open"}));
        }
        self.on(&format!("GET /{table}"), operation(), move |data, _, _| {
            Reply::json(200, data.rows(table).values().take(20).cloned().collect())
        })
        .on(&format!("GET /{table}/{{id}}"), operation(), move |data, _, ids| {
            data.change(table, ids[0], &Value::Null)
        })
    }

    pub fn adding(self, table: &'static str, operation: Value) -> Self {
        self.on(&format!("POST /{table}"), operation, move |data, request, _| {
            match request.json() {
                sent if sent["name"].is_string() => Reply::json(201, data.insert(table, sent)),
                _ => Reply::empty(400),
            }
        })
    }

    pub fn deleting(self, table: &'static str) -> Self {
        self.on(&format!("DELETE /{table}/{{id}}"), operation(), move |data, _, ids| {
            data.delete(table, ids[0])
        })
    }

    /// All three.
    pub fn table(self, table: &'static str) -> Self {
        self.holding(table).adding(table, named()).deleting(table)
    }

    pub fn start(self) -> Running {
        let Self { paths, mut routes, data } = self;
        let (before, data) = (data.clone(), Arc::new(Mutex::new(data)));
        let served = data.clone();
        let server = Server::start(move |request| {
            for (route, handler) in &mut routes {
                let (method, path) = route.split_once(" /").unwrap();
                let (template, segments): (Vec<_>, _) =
                    (path.split('/').collect(), request.segments());
                let pairs = || template.iter().zip(&segments);
                if method == request.method
                    && template.len() == segments.len()
                    && pairs().all(|(wanted, found)| wanted == found || wanted.starts_with('{'))
                {
                    let ids = pairs().filter(|(wanted, _)| wanted.starts_with('{'));
                    let ids: Vec<i64> = ids.map(|(_, id)| id.parse().unwrap_or(0)).collect();
                    return handler(&mut served.lock().unwrap(), request, &ids);
                }
            }
            Reply::empty(404)
        });
        Running { document: document(paths.into()), server, data, before }
    }
}

pub struct Running {
    document: Value,
    pub server: Server,
    data: Arc<Mutex<Data>>,
    pub before: Data,
}

impl Running {
    pub fn run(&self) -> Restest {
        Restest::run(&self.document, &self.server)
    }

    pub fn data(&self) -> MutexGuard<'_, Data> {
        self.data.lock().unwrap()
    }

    #[track_caller]
    pub fn assert_spared(&self) {
        let mut now = self.data().clone();
        for (table, rows) in &self.before.tables {
            for (id, row) in rows {
                assert_eq!(now.rows(table).get(id), Some(row), "{table} {id}");
            }
        }
    }

    /// How many rows there are that were not there before.
    pub fn litter(&self) -> usize {
        let count = |data: &Data| data.tables.values().map(BTreeMap::len).sum::<usize>();
        count(&self.data()) - count(&self.before)
    }
}
