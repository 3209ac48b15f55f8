//! Crashes that need a setting, which no request names.

use serde_json::{Value, json};

use super::{only_bug, operations_of_steps};
use crate::support::{Reply, Restest, Seen, Server, body, document, operation};

fn api() -> Value {
    let unit = json!({"type": "string", "enum": ["metric", "imperial"]});
    let settings = json!({"type": "object", "required": ["unit"], "properties": {"unit": unit}});
    let mut read = operation();
    read["responses"]["200"] =
        json!({"description": "", "content": {"application/json": {"schema": settings}}});
    let mut forecast = operation();
    forecast["parameters"] =
        json!([{"name": "days", "in": "query", "schema": {"type": "integer"}}]);
    document(json!({
        "/settings": {"get": read, "put": body(settings)},
        "/forecast": {"get": forecast},
    }))
}

fn station(crashes: fn(&Seen, &Value) -> bool) -> Server {
    let mut unit = json!("metric");
    Server::start(move |seen| match (seen.method.as_str(), seen.path()) {
        ("PUT", _) if !["metric", "imperial"].iter().any(|it| seen.json()["unit"] == *it) => {
            Reply::empty(400)
        }
        (method, "/settings") => {
            if method == "PUT" {
                unit = seen.json()["unit"].clone();
            }
            Reply::json(200, json!({"unit": unit}))
        }
        _ if crashes(seen, &unit) => Reply::of(500, "text/plain", "Internal Server Error"),
        _ => Reply::json(200, json!({"sky": "clear"})),
    })
}

#[test]
fn the_write_of_a_setting_is_among_the_steps_of_the_crashes_that_need_it() {
    let with_a_setting =
        |seen: &Seen, unit: &Value| unit == "imperial" && seen.query("days").is_some();
    let without = |seen: &Seen, _: &Value| seen.query("days").is_some_and(|it| it == "0");
    for (crashes, steps) in [(with_a_setting as fn(&Seen, &Value) -> bool, 2), (without, 1)] {
        let server = station(crashes);
        let run = Restest::run(&api(), &server).set("checks.settleTime=1ms");
        let mut run = run.requests(2500).finish().exits(1);
        assert_eq!(operations_of_steps(&only_bug(&run, "error")).len(), steps, "{}", run.stdout);
        for (server, exit) in [(station(crashes), 1), (station(|_, _| false), 0)] {
            run = run.then(&["replay", "restest-out", "--url", &server.url]).finish().exits(exit);
        }
    }
}
