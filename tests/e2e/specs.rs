//! What OpenAPI, JSON Schema and the RFCs say, where a tester easily says otherwise.

mod replies;
mod requests;
mod signing;

use serde_json::{Value, json};

use crate::support::{Finished, Reply, Restest, Seen, Server, document};

fn in_version(version: &str, paths: Value) -> Value {
    let mut api = document(paths);
    api["openapi"] = version.into();
    api
}

fn content(media_type: &str, schema: Value) -> Value {
    json!({"description": "", "content": {media_type: {"schema": schema}}})
}

/// A short run, and the requests that the server saw.
fn run(
    api: &Value,
    requests: usize,
    handler: impl FnMut(&Seen) -> Reply + Send + 'static,
) -> (Finished, Vec<Seen>) {
    let server = Server::start(handler);
    let run = Restest::run(api, &server).set("engine.maxConcurrency=1").requests(requests).finish();
    (run, server.seen())
}

fn codes(run: &Finished) -> Vec<u64> {
    let report = run.report();
    report["causes"].as_array().unwrap().iter().map(|it| it["code"].as_u64().unwrap()).collect()
}
