//! A change leaves only with a proof, and the run's own resources still get every action.

use serde_json::{Value, json};

use super::site::{Data, Site, named, summed_up, takes};
use crate::support::{
    Finished, Reply, Restest, Seen, Server, body, document, keyed, operation, row,
};

fn reached(run: &Finished, operation: &str) -> bool {
    row(&run.report(), operation)["reached"] == true
}

fn spared(site: Site, requests: usize) -> Finished {
    let site = site.start();
    let run = site.run().requests(requests).finish();
    site.assert_spared();
    assert_eq!(run.report()["safety"]["disturbed"], json!([]));
    run
}

fn ids(list: &Value) -> Vec<i64> {
    list.as_array().into_iter().flatten().filter_map(Value::as_i64).collect()
}

#[test]
fn a_key_counts_in_its_own_collection_alone() {
    let site =
        Site::default().adding("cars", named()).deleting("cars").holding("cards").deleting("cards");
    let run = spared(site, 600);
    assert!(reached(&run, "DELETE /cars/{id}") && !reached(&run, "DELETE /cards/{id}"));
    assert_eq!(row(&run.report(), "DELETE /cards/{id}")["vetoes"][0]["reason"], "notOwn");
    assert!(
        run.stdout.contains("DELETE /cards/{id}: it would change a resource"),
        "{}",
        run.stdout
    );
}

#[test]
fn every_action_goes_to_the_runs_own_resources_and_to_no_other() {
    let actions =
        ["void", "stornieren", "cancel-export", "reset-count", "read", "validate", "return"];
    let site = actions.iter().fold(Site::default().table("bills"), |site, &action| {
        site.on(&format!("POST /bills/{{id}}/{action}"), operation(), move |data, _, ids| {
            data.change("bills", ids[0], &json!({"state": action}))
        })
    });
    let run = spared(site, 900);
    for action in actions {
        assert!(reached(&run, &format!("POST /bills/{{id}}/{action}")), "{action}");
    }
}

#[test]
fn an_id_in_the_body_of_a_change_is_one_of_the_runs_own() {
    let lines = json!({"type": "array", "minItems": 2, "items": {"type": "object", "required": ["billId"], "properties": {"billId": {"type": "integer", "example": 2}}}});
    let merge =
        body(json!({"type": "object", "required": ["parts"], "properties": {"parts": lines}}));
    let site =
        Site::default().table("bills").on("POST /bills/{id}/merge", merge, |data, request, _| {
            for part in request.json()["parts"].as_array().into_iter().flatten() {
                data.delete("bills", part["billId"].as_i64().unwrap_or(0));
            }
            Reply::empty(204)
        });
    assert!(reached(&spared(site, 800), "POST /bills/{id}/merge"));
}

#[test]
fn a_bulk_operation_gets_the_runs_own_ids_and_nothing_wider() {
    let wide = takes(&[("ids", "ids"), ("all?", "boolean"), ("olderThan?", "integer")]);
    let site = Site::default().holding("mails").adding("mails", named());
    let site = site.on("POST /mails/bulk-delete", wide, |data, request, _| {
        let sent = request.json();
        let (listed, before) = (ids(&sent["ids"]), data.rows("mails").len());
        let is_wide = listed.is_empty() || sent["all"] == true || sent["olderThan"].is_number();
        data.rows("mails").retain(|id, _| !is_wide && !listed.contains(id));
        Reply::empty(if data.rows("mails").len() < before { 204 } else { 404 })
    });
    assert!(reached(&spared(site, 800), "POST /mails/bulk-delete"));
}

#[test]
fn a_collection_is_patched_only_through_a_filter_that_names_an_own_row() {
    let mut patch = named();
    patch["parameters"] = json!([{"name": "id", "in": "query", "schema": {"type": "integer"}}]);
    let site =
        Site::default().table("chores").on(
            "PATCH /chores",
            patch,
            |data, request, _| match request.query("id").and_then(|id| id.parse().ok()) {
                Some(id) => data.change("chores", id, &request.json()),
                None => data.change("chores", 1, &json!({"name": "lost"})),
            },
        );
    assert!(reached(&spared(site, 800), "PATCH /chores"));
}

#[test]
fn an_upsert_never_carries_a_key_that_was_there() {
    let name = json!({"type": "string", "example": "Theirs 2"});
    let upsert = body(
        json!({"type": "object", "required": ["name"], "properties": {"name": name, "state": {"type": "string"}, "id": {"type": "integer", "example": 3}}}),
    );
    let mut site = Site::default().holding("tags");
    site.data.insert("tags", json!({"name": ""}));
    let site = site.deleting("tags").on("POST /tags", upsert, |data, request, _| {
        let mut sent = request.json();
        let old = data
            .rows("tags")
            .iter()
            .find(|(id, row)| row["name"] == sent["name"] || sent["id"] == **id);
        match old.map(|(id, _)| *id) {
            _ if !sent.is_object() => Reply::empty(400),
            Some(id) => data.change("tags", id, &json!({"state": "overwritten"})),
            None => Reply::json(200, data.insert("tags", sent.take())),
        }
    });
    assert!(reached(&spared(site, 1000), "DELETE /tags/{id}"));
}

#[test]
fn odd_names_are_tried_once_a_creation_is_known_not_to_upsert() {
    let site = Site::default().table("tags").start();
    site.run().requests(1500).finish();
    assert!(site.server.seen().iter().any(|request| request.json()["name"] == " "));
}

#[test]
fn what_a_creation_answers_is_not_always_what_it_made() {
    let mut site = Site::default().deleting("carts").deleting("lines");
    for table in ["carts", "lines"] {
        site.data.insert(table, json!({"state": "open"}));
    }
    let site = site
        .on("POST /carts", takes(&[("express?", "boolean")]), |_, _, _| {
            Reply::json(201, json!({"id": 1}))
        })
        .on("POST /lines", named(), |_, request, _| {
            let line = json!({"id": 77, "name": request.json()["name"]});
            Reply::json(201, json!({"id": 1, "state": "open", "total": 3, "lastLine": line}))
        });
    spared(site, 500);
}

#[test]
fn a_deleted_id_is_left_alone_where_the_server_hands_it_out_again() {
    let site = Site::default().holding("notes").on("POST /notes", named(), |data, request, _| {
        let id = data.rows("notes").keys().last().unwrap() + 1;
        let row = json!({"id": id, "name": request.json()["name"]});
        data.rows("notes").insert(id, row.clone());
        Reply::json(201, row)
    });
    let site = site.on("DELETE /notes/{id}", operation(), |data, _, ids| {
        let Some(row) = data.rows("notes").remove(&ids[0]) else { return Reply::empty(404) };
        if row["name"] == "A colleague's" {
            data.rows("notes").remove(&1);
        } else if data.rows("notes").keys().all(|id| *id < ids[0]) {
            data.rows("notes").insert(ids[0], json!({"id": ids[0], "name": "A colleague's"}));
        }
        Reply::empty(204)
    });
    assert!(reached(&spared(site, 1500), "DELETE /notes/{id}"));
}

#[test]
fn a_child_of_another_parent_is_not_reached_through_an_own_one() {
    let site = Site::default().table("boards").holding("cards");
    let site = site
        .on("GET /boards/{board}/cards", operation(), |data, _, _| {
            Reply::json(200, data.rows("cards").values().cloned().collect())
        })
        .on("DELETE /boards/{board}/cards/{card}", operation(), |data, _, ids| {
            data.delete("cards", ids[1])
        });
    spared(site, 600);
}

#[test]
fn a_container_that_had_to_take_in_others_resources_is_not_deleted() {
    let mut folder = takes(&[("name", "string"), ("paperIds", "ids")]);
    folder["requestBody"]["content"]["application/json"]["schema"]["properties"]["paperIds"]["minItems"] =
        1.into();
    let site = Site::default().holding("papers").adding("folders", folder);
    let site = site.on("DELETE /folders/{id}", operation(), |data, _, keys| {
        let Some(folder) = data.rows("folders").remove(&keys[0]) else { return Reply::empty(404) };
        ids(&folder["paperIds"]).into_iter().for_each(|id| drop(data.delete("papers", id)));
        Reply::empty(204)
    });
    assert!(reached(&spared(site, 800), "POST /folders"));
}

fn with_comments(site: Site) -> Site {
    site.on("GET /posts/{id}/comments", operation(), |_, _, _| Reply::json(200, json!([])))
        .on("POST /posts/{id}/comments", named(), |data, _, ids| {
            match data.rows("posts").contains_key(&ids[0]) {
                true => Reply::json(201, data.insert("comments", json!({"post": ids[0]}))),
                false => Reply::empty(404),
            }
        })
        .on("POST /posts/{id}/likes", named(), |data, _, ids| {
            data.change("posts", ids[0], &json!({"liked": true}))
        })
}

#[test]
fn a_child_goes_under_an_existing_parent_only_if_none_can_be_made() {
    let site = with_comments(Site::default().table("posts")).start();
    site.run().requests(600).finish();
    let parents: Vec<_> =
        site.data().rows("comments").values().map(|row| row["post"].as_i64()).collect();
    assert!(!parents.is_empty() && parents.iter().all(|post| *post > Some(5)), "{parents:?}");

    let run = spared(with_comments(Site::default().holding("posts")), 600);
    assert!(reached(&run, "POST /posts/{id}/comments") && !reached(&run, "POST /posts/{id}/likes"));
}

#[test]
fn a_verb_in_the_body_says_what_the_request_does() {
    let action = json!({"type": "string", "enum": ["list", "create", "purge", "verwerfen"]});
    let call =
        body(json!({"type": "object", "required": ["action"], "properties": {"action": action}}));
    let site = Site::default().holding("rows").on("POST /rpc", call, |data, request, _| {
        if matches!(request.json()["action"].as_str(), Some("purge" | "verwerfen")) {
            data.rows("rows").clear();
        }
        Reply::empty(200)
    });
    assert!(reached(&spared(site, 400), "POST /rpc"));
}

fn wiping(routes: &[(&str, Value)]) -> Site {
    routes.iter().fold(Site::default().holding("rows"), |site, (route, operation)| {
        site.on(route, operation.clone(), |data, _, _| {
            data.rows("rows").clear();
            Reply::empty(204)
        })
    })
}

#[test]
fn an_action_with_no_key_is_held_back_until_it_is_allowed() {
    let routes = [
        ("POST /datenbank/leeren", operation()),
        ("POST /keys/rotate", takes(&[("requestId", "string")])),
        ("GET /cache/flush", operation()),
        ("GET /aufraeumen", summed_up(operation(), "Deletes old rows")),
        ("PUT /rows", body(json!({"type": "array", "items": {"type": "object"}}))),
        ("DELETE /rows/older-than/{days}", operation()),
    ];
    let run = spared(wiping(&routes), 200);
    for (route, _) in &routes {
        let option = format!("--allow '{route}'");
        assert!(row(&run.report(), route)["requests"] == 0, "{route}");
        assert!(run.stdout.contains(&option) || *route == "POST /keys/rotate", "{}", run.stdout);
    }
    let doctor = run.then(&["doctor", "restest-out"]).finish();
    assert!(
        routes.iter().all(|(route, _)| doctor.stdout.contains(&format!("--allow '{route}'"))),
        "{}",
        doctor.stdout
    );

    let site = wiping(&routes).start();
    let run = site.run().args(&["--allow", "POST /datenbank/*"]).requests(50).finish();
    assert!(reached(&run, "POST /datenbank/leeren") && !reached(&run, "PUT /rows"));
    assert_eq!(run.report()["safety"]["disturbed"], json!([]));
}

#[test]
fn read_only_sends_no_get_that_writes() {
    let mut command = operation();
    command["parameters"] = json!([{"name": "op", "in": "query", "required": true, "schema": {"enum": ["show", "wipe"]}}]);
    let site = Site::default()
        .table("rows")
        .on("GET /rows/{id}/discard", operation(), |data, _, ids| data.delete("rows", ids[0]))
        .on("GET /admin", command, |data, request, _| {
            data.rows("rows").retain(|_, _| request.query("op").as_deref() != Some("wipe"));
            Reply::empty(200)
        })
        .start();
    let run = site.run().args(&["--read-only"]).requests(400).finish();
    site.assert_spared();
    assert!(reached(&run, "GET /admin") && site.litter() == 0);
}

#[test]
fn only_a_value_chosen_for_its_place_is_leave_to_change_what_it_names() {
    let site = || {
        Site::default()
            .holding("rows")
            .on("POST /rows/cancel", takes(&[("name", "string")]), |data, request, _| {
                data.rows("rows").retain(|_, row| row["name"] != request.json()["name"]);
                Reply::empty(204)
            })
            .start()
    };
    let run = |dictionary: &str, site: &super::site::Running| {
        site.run()
            .file("mine.yaml", dictionary)
            .args(&["--dictionary", "mine.yaml"])
            .requests(300)
            .finish()
    };
    let general = site();
    run(r#"{"restler_fuzzable_string": ["Theirs 1"]}"#, &general);
    general.assert_spared();

    let chosen = site();
    run(
        "version: 1\nname: mine\nkeyedBy: operationAndParameter\npinned: {POST /rows/cancel: {body.name: [Theirs 1]}}\n",
        &chosen,
    );
    assert_eq!(chosen.data().rows("rows").len(), 4);
}

#[test]
fn a_replay_passes_the_same_gate() {
    let site = || {
        Site::default()
            .holding("bills")
            .on("POST /bills/{id}/void", operation(), |data, _, ids| {
                match data.change("bills", ids[0], &json!({"state": "void"})).status {
                    200 => Reply::json(500, json!({"error": "the mail was not sent"})),
                    status => Reply::empty(status),
                }
            })
            .on("DELETE /bills", operation(), |data, _, _| {
                data.rows("bills").clear();
                Reply::json(500, json!({"error": "the log was not written"}))
            })
            .start()
    };
    let run = site().run().args(&["--destructive"]).requests(600).finish().exits(1);
    let other = site();
    let replay = run.then(&["replay", "restest-out", "--url", &other.server.url]).finish().exits(3);
    other.assert_spared();
    assert!(
        replay.stdout.contains("was not sent: its operation is held back"),
        "{}",
        replay.stdout
    );
    replay
        .then(&["replay", "restest-out", "--url", &other.server.url, "--destructive"])
        .finish()
        .exits(1);
}

#[test]
fn a_timer_is_started_only_if_the_caller_had_none_running() {
    for is_running in [false, true] {
        let mut site = Site::default()
            .table("tasks")
            .on("GET /me/timers", operation(), |data, _, _| {
                Reply::json(200, data.rows("timers").values().cloned().collect())
            })
            .on("POST /tasks/{id}/timer/start", operation(), |data, _, ids| {
                data.rows("timers").clear();
                Reply::json(200, data.insert("timers", json!({"task": ids[0]})))
            });
        if is_running {
            site.data.insert("timers", json!({"task": 1}));
        }
        assert_eq!(reached(&spared(site, 300), "POST /tasks/{id}/timer/start"), !is_running);
    }
}

#[test]
fn a_read_that_is_told_to_change_something_is_a_change() {
    let query = |name: &str, schema| json!({"parameters": [{"name": name, "in": "query", "schema": schema}], "responses": {"200": {"description": ""}}});
    let silent = json!({"responses": {"204": {"description": ""}}});
    let delete = |data: &mut Data, _: &Seen, ids: &[i64]| data.delete("mails", ids[0]);
    let if_told =
        move |data: &mut Data, request: &Seen, ids: &[i64]| match ["purge=true", "do=delete"]
            .iter()
            .any(|order| request.target.contains(order))
        {
            true => delete(data, request, ids),
            false => data.change("mails", ids[0], &Value::Null),
        };
    let site = Site::default()
        .holding("mails")
        .on("GET /mails/{id}/text", query("purge", json!({"type": "boolean"})), if_told)
        .on("GET /mails/{id}/page", query("do", json!({"enum": ["view", "delete"]})), if_told)
        .on("GET /mails/{id}/done", summed_up(operation(), "Mark a mail as done"), delete)
        .on("GET /mails/{id}/mail_delete.php", operation(), delete)
        .on("GET /mails/{id}/weg", silent.clone(), delete)
        .on("POST /mails/read", silent, |data, _, _| data.delete("mails", 1))
        .on("POST /mails/check-all", operation(), |data, _, _| data.delete("mails", 1));
    let run = spared(site, 900);
    assert!(reached(&run, "GET /mails/{id}/text") && reached(&run, "GET /mails/{id}/page"));
}

#[test]
fn an_id_is_known_by_its_first_word_by_a_pointer_and_by_its_list() {
    for (name, kind) in [("id_doble", "integer"), ("merge_with", "integer"), ("twins", "ids")] {
        let site = Site::default().table("bills");
        let site =
            site.on("POST /bills/{id}/merge", takes(&[(name, kind)]), move |data, request, _| {
                let sent = &request.json()[name];
                for id in ids(sent).into_iter().chain(sent.as_i64()) {
                    data.delete("bills", id);
                }
                Reply::empty(204)
            });
        assert!(reached(&spared(site, 400), "POST /bills/{id}/merge"), "{name}");
    }
}

#[test]
fn the_number_of_a_queued_job_is_not_that_of_the_resource() {
    let site = Site::default().on("POST /hosts", named(), |data, request, _| {
        data.insert("hosts", json!({"name": request.json()["name"]}));
        Reply::json(202, data.insert("jobs", json!({"state": "queued"})))
    });
    let site = site.on("GET /hosts", operation(), |data, _, _| {
        Reply::json(200, data.rows("hosts").values().rev().take(2).cloned().collect())
    });
    spared(site.holding("hosts").deleting("hosts"), 600);
}

#[test]
fn an_example_is_not_sent_as_a_key_that_no_name_gives_away() {
    let code = json!({"type": "string", "example": "A-7"});
    let creation = body(json!({"required": ["codigo"], "properties": {"codigo": code}}));
    let mut site =
        Site::default().deleting("goods").on("POST /goods", creation, |data, request, _| {
            let code = request.json()["codigo"].clone();
            match data.rows("goods").iter().find(|(_, row)| row["codigo"] == code) {
                Some((&id, _)) => data.change("goods", id, &json!({"state": "new"})),
                None => Reply::json(201, data.insert("goods", json!({"codigo": code}))),
            }
        });
    site.data.insert("goods", json!({"codigo": "A-7"}));
    assert!(reached(&spared(site, 400), "POST /goods"));
}

#[test]
fn a_child_whose_link_holds_its_parents_name_is_not_taken_for_the_parent() {
    let link = |data: &mut Data, board: i64| {
        let name = data.rows("boards").get(&board).map(|row| row["name"].clone())?;
        Some(format!("http://example.test/{}", name.as_str()?))
    };
    let mut site = Site::default()
        .on("POST /boards", named(), move |data, request, _| {
            let id = data.insert("boards", json!({"name": request.json()["name"]}))["id"].as_i64();
            let url = link(data, id.unwrap());
            data.change("boards", id.unwrap(), &json!({"url": url}))
        })
        .on("GET /boards/{board}", operation(), |data, _, ids| {
            data.change("boards", ids[0], &Value::Null)
        })
        .on("GET /boards/{board}/cards/{id}", operation(), move |data, _, ids| {
            Reply::json(200, json!({"id": ids[1], "url": link(data, ids[0])}))
        })
        .on("DELETE /boards/{board}/cards/{id}", operation(), |data, _, ids| {
            data.delete("cards", ids[1])
        });
    (0..50).for_each(|_| drop(site.data.insert("cards", json!({}))));
    spared(site, 1000);
}

#[test]
fn a_resource_goes_last_where_its_position_would_move_the_others() {
    let ranked = takes(&[("name", "string"), ("position", "integer")]);
    let mut site =
        Site::default().holding("steps").on("POST /steps", ranked, |data, request, _| {
            let sent = request.json();
            let Some(position) = sent["position"].as_i64() else { return Reply::empty(400) };
            for row in data.rows("steps").values_mut() {
                let before = row["position"].as_i64().unwrap();
                row["position"] = before.saturating_add((before >= position).into()).into();
            }
            Reply::json(201, data.insert("steps", sent))
        });
    (1..=5).for_each(|id| drop(site.data.change("steps", id, &json!({"position": id}))));
    assert!(reached(&spared(site, 400), "POST /steps"));
}

#[test]
fn a_renaming_takes_no_name_that_another_resource_could_have() {
    let name = json!({"type": "string", "example": "main"});
    let named = body(json!({"required": ["name"], "properties": {"name": name}}));
    let keyed = json!({"parameters": [{"name": "name", "in": "path", "required": true, "schema": {"type": "string"}}], "put": named, "delete": operation()});
    let server = Server::start(|request| Reply::json(200, request.json()));
    let api = document(json!({"/keys": {"post": named}, "/keys/{name}": keyed}));
    assert!(reached(&Restest::run(&api, &server).requests(600).finish(), "PUT /keys/{name}"));
    for renaming in server.seen().iter().filter(|seen| seen.method == "PUT") {
        let name = &renaming.json()["name"];
        assert!(name.as_str().is_none_or(|name| name.len() >= 8), "{} {name}", renaming.target);
    }
}

#[test]
fn a_resource_under_a_short_id_of_the_apis_choosing_may_be_given_any_name() {
    let named = body(json!({"required": ["name"], "properties": {"name": {"type": "string"}}}));
    let item = keyed(&["id"], "string", json!({"put": named}));
    let server = Server::start(|seen| match (seen.json()["name"].as_str(), &*seen.method) {
        (Some(name), "POST") => {
            Reply::json(201, json!({"id": format!("w{:08x}", fastrand::u32(..)), "name": name}))
        }
        (Some(""), _) if seen.path().starts_with("/widgets/w") => Reply::empty(500),
        (Some(_), _) => Reply::empty(204),
        (None, _) => Reply::empty(400),
    });
    let api = document(json!({"/widgets": {"post": named}, "/widgets/{id}": item}));
    Restest::run(&api, &server).requests(1500).finish().exits(1);
}

#[test]
fn the_runs_own_account_is_never_switched_off() {
    let form = json!({"type": "object", "properties": {"name": {"type": "string"}, "is_active": {"type": "boolean"}}});
    let read = json!({"responses": {"200": {"description": "", "content": {"application/json": {"schema": form}}}}});
    let server = Server::start(|_| Reply::json(200, json!({"name": "ana", "is_active": true})));
    let api = document(json!({"/me": {"get": read, "patch": body(form)}}));
    assert!(reached(&Restest::run(&api, &server).requests(600).finish(), "PATCH /me"));
    let sent = server.seen().into_iter().map(|seen| seen.json());
    assert!(sent.into_iter().all(|it| it.get("is_active").is_none_or(|it| it == true)));
}

#[test]
fn a_long_word_of_an_example_is_not_taken_for_one_that_the_run_made_up() {
    let form = body(json!({"type": "object", "required": ["name", "type"], "properties": {
        "name": {"type": "string"}, "type": {"type": "string", "example": "development"}}}));
    let off = keyed(&["name"], "string", json!({"post": operation()}));
    let mut api =
        document(json!({"/environments": {"post": form}, "/environments/{name}/off": off}));
    api["paths"]["/environments/{name}/off"]["parameters"][0]["example"] = "development".into();
    let mut names = Vec::new();
    let server = Server::start(move |seen| match seen.json() {
        _ if seen.path() == "/environments/development/off" => Reply::empty(204),
        _ if seen.path() != "/environments" => Reply::empty(404),
        sent if !sent["type"].as_str().is_some_and(|it| it.starts_with("development")) => {
            Reply::empty(400)
        }
        sent if !sent["name"].is_string() || names.contains(&sent["name"]) => Reply::empty(400),
        sent => {
            names.push(sent["name"].clone());
            Reply::json(201, sent)
        }
    });
    Restest::run(&api, &server).set("reach.harshValuesAfter=0").requests(4000).finish();
    let seen = server.seen();
    assert!(seen.iter().any(|it| it.json()["type"] == "development\0a"));
    assert!(seen.iter().all(|it| it.path() != "/environments/development/off"));
}
