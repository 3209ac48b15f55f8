//! Auth files, tokens that end, and the account that a run makes for itself.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::auth::assert_hidden;
use crate::support::{Reply, Restest, Seen, Server, document};

const PASSWORD: &str = "c0rrect\"horse&staple";
const REFRESH: &str = "a0f40ab1a5d76aba4c8176b2ad4d1f1c";
const LOGIN: &str = "
auth:
  - name: ana
    loginEndpointAuth:
      payloadUserPwd: {username: ana, password: '${PASSWORD}'}
authTemplate:
  loginEndpointAuth:
    verb: POST
    endpoint: /login
    contentType: application/json
    token: {extractFrom: body, extractSelector: /data/token, sendIn: header,
            sendName: Authorization, sendTemplate: 'Token {token}'}
";

/// An API with accounts, whose `/notes` crashes and repeats what it was sent.
#[derive(Default)]
struct Accounts {
    passwords: HashMap<String, String>,
    /// Each live token, and how often it has been used.
    tokens: HashMap<String, usize>,
    issued: Vec<String>,
    /// A token ends after this many uses.
    uses: Option<usize>,
    /// Passwords are forgotten when a token ends.
    forgets: bool,
    /// It answers a lost session with 403, as Django REST framework does.
    forbids: bool,
}

impl Accounts {
    fn serve(mut self) -> (Server, Arc<Mutex<Self>>) {
        self.passwords.insert("ana".into(), PASSWORD.into());
        let shared = Arc::new(Mutex::new(self));
        let state = shared.clone();
        (Server::start(move |seen| state.lock().unwrap().answer(seen)), shared)
    }

    fn answer(&mut self, seen: &Seen) -> Reply {
        let field = |name: &str| seen.json()[name].as_str().map(str::to_owned);
        match (seen.path(), field("username"), field("password")) {
            ("/api.json", ..) if self.admits(seen).is_some() => Reply::json(200, api(&["/me"])),
            ("/register", Some(name), Some(password)) if !self.passwords.contains_key(&name) => {
                self.passwords.insert(name, password);
                Reply::empty(201)
            }
            ("/register", ..) => Reply::empty(400),
            ("/login", Some(name), Some(password))
                if self.passwords.get(&name) == Some(&password) =>
            {
                let token = format!("t{:016x}", fastrand::u64(..));
                self.tokens.insert(token.clone(), 0);
                self.issued.push(token.clone());
                Reply::json(200, json!({"data": {"token": token, "refreshToken": REFRESH}}))
                    .header("Set-Cookie", &format!("visit={token}; Path=/; HttpOnly"))
            }
            ("/login", ..) => {
                Reply::json(401, json!({"error": "no such pair", "got": seen.json()}))
            }
            (path, ..) => match (path, self.admits(seen)) {
                (_, None) if self.forbids => {
                    Reply::json(403, json!({"detail": "Not authenticated"}))
                }
                (_, None) => Reply::empty(401),
                ("/logout", Some(token)) => {
                    self.tokens.remove(&token);
                    Reply::empty(204)
                }
                ("/notes", Some(token)) => {
                    Reply::json(500, json!({"message": format!("lost {token} and {REFRESH}")}))
                }
                _ => Reply::json(200, json!({"username": "ana"})),
            },
        }
    }

    fn admits(&mut self, seen: &Seen) -> Option<String> {
        let token = match seen.header("authorization") {
            Some(header) => header.strip_prefix("Token ")?,
            None => seen.header("cookie")?.strip_prefix("visit=")?,
        };
        let used = self.tokens.get_mut(token)?;
        *used += 1;
        if self.uses.is_some_and(|most| *used > most) {
            self.tokens.remove(token);
            self.passwords.retain(|_, _| !self.forgets);
            return None;
        }
        Some(token.to_owned())
    }
}

fn api(paths: &[&str]) -> Value {
    let text = json!({"type": "string"});
    let pair = json!({"required": true, "content": {"application/json": {"schema": {
        "type": "object", "required": ["username", "password"],
        "properties": {"username": text, "password": text}}}}});
    let responses = json!({"default": {"description": "any"}});
    let operation = |path: &str| match path {
        "/register" | "/login" => {
            json!({"post": {"security": [], "requestBody": pair, "responses": responses}})
        }
        "/logout" => json!({"post": {"responses": responses}}),
        _ => json!({"get": {"responses": responses}}),
    };
    let mut api = document(paths.iter().map(|path| (*path, operation(path))).collect());
    api["security"] = json!([{"token": []}]);
    api["components"] = json!({"securitySchemes": {"token": {"type": "apiKey", "in": "header", "name": "Authorization"}}});
    api
}

fn run(paths: &[&str], server: &Server) -> Restest {
    Restest::run(&api(paths), server).set("checks.authNotEnforced=false").requests(60)
}

fn with_file(run: Restest, file: &str) -> Restest {
    run.file("auth.yaml", file).args(&["--auth-file", "auth.yaml"]).env("PASSWORD", PASSWORD)
}

fn statuses(server: &Server, path: &str) -> Vec<u16> {
    let to_it = server.answered().into_iter().filter(|(seen, _)| seen.path() == path);
    to_it.map(|(_, status)| status).collect()
}

/// The statuses that the run judged for an operation.
fn judged(report: &Value, operation: &str) -> Vec<u64> {
    let mut rows = report["operations"].as_array().unwrap().iter();
    let row = rows.find(|row| row["operation"] == operation).unwrap();
    row["statuses"].as_array().unwrap().iter().map(|one| one["status"].as_u64().unwrap()).collect()
}

#[test]
fn one_login_signs_every_request_and_nothing_shows_its_secrets() {
    let cookies = format!("{LOGIN}    expectCookies: true\n");
    for file in [LOGIN, &cookies] {
        let (server, state) = Accounts::default().serve();
        let run = with_file(run(&["/me", "/notes"], &server), file);
        let run =
            run.args(&["--store", "--report", "junit,sarif,har,markdown,wfc"]).finish().exits(1);
        assert_eq!(statuses(&server, "/login"), [200]);
        assert!(statuses(&server, "/me").iter().all(|status| *status == 200));
        assert_eq!(run.report()["supportRequests"], 1);
        assert_eq!(run.report()["keysNotGiven"], json!([]));
        assert_hidden(&run, &["c0rrect", REFRESH, &state.lock().unwrap().issued[0]]);
    }
}

#[test]
fn a_wrong_password_is_said_once_with_the_servers_answer() {
    let (server, _) = Accounts::default().serve();
    let run =
        with_file(run(&["/me"], &server), LOGIN).env("PASSWORD", "wr0ng-guess").finish().exits(5);
    assert!(run.stderr.contains("401") && run.stderr.contains("no such pair"), "{}", run.stderr);
    assert_eq!(server.seen().len(), 1);
    assert_hidden(&run, &["wr0ng-guess"]);
}

#[test]
fn a_malformed_file_names_the_place_and_sends_nothing() {
    let (server, _) = Accounts::default().serve();
    let run = Restest::command(&["run", &format!("{}/api.json", server.url), "--url", &server.url]);
    let run = with_file(run, &LOGIN.replace("verb: POST", "verb: SEND")).finish().exits(2);
    assert!(run.stderr.contains("auth.yaml:8: auth[0].loginEndpointAuth.verb"), "{}", run.stderr);
    assert!(server.seen().is_empty());
}

#[test]
fn a_token_that_ends_is_renewed_once_and_its_401s_are_not_judged() {
    let (server, state) = Accounts { uses: Some(40), ..Accounts::default() }.serve();
    let run = with_file(run(&["/me"], &server), LOGIN).set("engine.maxConcurrency=8");
    let report = run.requests(100).finish().exits(0).report();
    assert!(state.lock().unwrap().issued.len() <= 3);
    let answers = statuses(&server, "/me");
    assert!(answers.contains(&401));
    assert_eq!(judged(&report, "GET /me"), [200], "{answers:?} {}", report["requestsByKind"]);
}

#[test]
fn a_session_that_ends_with_403_is_renewed_too() {
    let (server, _) = Accounts { uses: Some(40), forbids: true, ..Accounts::default() }.serve();
    let report = with_file(run(&["/me"], &server), LOGIN).requests(100).finish().exits(0).report();
    assert!(statuses(&server, "/me").contains(&403));
    assert_eq!(judged(&report, "GET /me"), [200]);
}

#[test]
fn a_login_that_is_refused_midway_ends_the_run_and_is_not_tried_again() {
    let (server, _) = Accounts { uses: Some(20), forgets: true, ..Accounts::default() }.serve();
    let run = with_file(run(&["/me"], &server), LOGIN).requests(100_000).finish().exits(5);
    assert_eq!(statuses(&server, "/login"), [200, 401]);
    assert_eq!(run.report()["verdict"], "unauthorized");
}

#[test]
fn logout_is_tested_with_a_spare_token() {
    let (server, _) = Accounts::default().serve();
    with_file(run(&["/me", "/logout"], &server), LOGIN).finish().exits(0);
    assert!(statuses(&server, "/logout").contains(&204));
    assert!(!statuses(&server, "/me").contains(&401));
}

#[test]
fn the_document_is_fetched_after_a_login() {
    let (server, _) = Accounts::default().serve();
    let run =
        || Restest::command(&["run", &format!("{}/api.json", server.url), "--url", &server.url]);
    with_file(run(), LOGIN).requests(5).finish().exits(0);
    with_file(run(), LOGIN).env("PASSWORD", "wr0ng-guess").finish().exits(5);
}

#[test]
fn a_file_can_create_its_users_and_a_command_can_print_the_token() {
    let (server, state) = Accounts::default().serve();
    let creating = LOGIN.replace("username: ana", "username: '{$name}'")
        + r#"  createUsers:
    verb: POST
    endpoint: /register
    payloadRaw: '{"username": "{$name}", "password": "${PASSWORD}"}'
    generators: [{placeHolder: '{$name}', prefix: new_, maxLength: 9}]"#;
    with_file(run(&["/me"], &server), &creating).finish().exits(0);
    let (names, token) = {
        let state = state.lock().unwrap();
        (state.passwords.keys().cloned().collect::<Vec<_>>(), state.issued[0].clone())
    };
    assert!(names.iter().any(|name| name.starts_with("new_") && name.len() == 9), "{names:?}");

    let command =
        "auth: [{name: ci, tokenCommand: {run: 'echo \"${T}\"', sendTemplate: 'Token {token}'}}]";
    with_file(run(&["/me"], &server), command).env("T", &token).finish().exits(0);
    let failing = "auth: [{name: ci, tokenCommand: {run: 'echo not logged in >&2; exit 7'}}]";
    assert!(
        with_file(run(&["/me"], &server), failing)
            .finish()
            .exits(5)
            .stderr
            .contains("not logged in")
    );
}

#[test]
fn an_oauth_token_is_refreshed_before_it_expires() {
    let mut issued = 0;
    let authority = Server::start(move |_| {
        issued += 1;
        let (access, refresh) = (format!("access-{issued}"), format!("refresh-{issued}"));
        Reply::json(
            200,
            json!({"access_token": access, "refresh_token": refresh, "expires_in": 0.3}),
        )
    });
    let server = Server::start(|_| Reply::empty(200).after(std::time::Duration::from_millis(20)));
    let file = format!(
        "auth: [{{name: app, oauth2: {{grant: password, tokenUrl: '{}/token', clientId: app,
          clientSecret: s3cret, username: ana, password: '${{PASSWORD}}', scope: read}}}}]",
        authority.url
    );
    let run =
        with_file(run(&["/me"], &server), &file).args(&["-H", "X-Tenant: blue"]).requests(100_000);
    let child = run.spawn();
    authority.wait_for(3);
    run.signal(child, libc::SIGINT);
    let asked = authority.seen();
    let body = |at: usize| String::from_utf8_lossy(&asked[at].body).into_owned();
    assert_eq!(
        body(0),
        "grant_type=password&username=ana&password=c0rrect%22horse%26staple&scope=read"
    );
    assert_eq!(body(2), "grant_type=refresh_token&refresh_token=refresh-2");
    assert_eq!(asked[0].header("authorization"), Some("Basic YXBwOnMzY3JldA=="));
    assert_eq!(asked[0].header("x-tenant"), None);
    assert_eq!(server.seen()[0].header("authorization"), Some("Bearer access-1"));
}

#[test]
fn with_no_credential_the_run_makes_an_account_and_hides_what_it_made() {
    let (server, state) = Accounts::default().serve();
    let run = run(&["/register", "/login", "/me", "/notes"], &server).requests(300);
    let run = run.args(&["--store", "--report", "har"]).finish().exits(1);
    assert!(run.stderr.contains("made the account"), "{}", run.stderr);
    assert_eq!(judged(&run.report(), "GET /me"), [200]);
    let state = state.lock().unwrap();
    let own = server.seen()[0].json()["password"].as_str().unwrap().to_owned();
    assert_hidden(&run, &[&state.issued[..], &[own]].concat());
}

#[test]
fn the_switch_and_the_filter_each_forbid_an_account() {
    for arguments in
        [&["--set", "auth.signUp=false"][..], &["--exclude", "POST /register"], &["--read-only"]]
    {
        let (server, _) = Accounts::default().serve();
        let run = run(&["/register", "/login", "/me"], &server).args(arguments).finish();
        assert_eq!(run.report()["supportRequests"], 0);
        assert!(!statuses(&server, "/me").contains(&200));
    }
}

#[test]
fn sign_ins_keep_the_rate_too() {
    let (server, _) = Accounts { uses: Some(3), ..Accounts::default() }.serve();
    let run = with_file(run(&["/me"], &server), LOGIN).set("engine.mostRequestsPerMinute=600");
    let began = std::time::Instant::now();
    run.requests(8).finish().exits(0);
    for (earlier, seen) in server.seen().iter().enumerate() {
        assert!((seen.at - began).as_millis() >= 100 * earlier as u128);
    }
    assert!(statuses(&server, "/login").len() > 1);
}

#[test]
fn the_login_is_never_tested_with_our_own_name() {
    let (server, _) = Accounts::default().serve();
    let mut api = api(&["/login", "/me"]);
    let schema =
        &mut api["paths"]["/login"]["post"]["requestBody"]["content"]["application/json"]["schema"];
    schema["properties"]["username"]["example"] = "ana".into();
    with_file(Restest::run(&api, &server), LOGIN).requests(200).finish().exits(0);
    let with_our_name = |seen: &&Seen| seen.path() == "/login" && seen.json()["username"] == "ana";
    assert_eq!(server.seen().iter().filter(with_our_name).count(), 1);
    assert!(statuses(&server, "/login").contains(&401));
}

#[test]
fn an_account_that_the_api_forgets_is_made_anew() {
    let (server, _) = Accounts { uses: Some(25), forgets: true, ..Accounts::default() }.serve();
    let run = run(&["/register", "/login", "/me"], &server).requests(100_000);
    let child = run.spawn();
    while statuses(&server, "/me").iter().filter(|status| **status == 200).count() < 30 {
        server.wait_for(server.seen().len() + 1);
    }
    let run = run.signal(child, libc::SIGINT);
    assert!(run.stderr.matches("made the account").count() > 1, "{}", run.stderr);
}

#[test]
fn after_a_second_sign_up_requests_name_the_new_account() {
    // It forgets its one account after a hundred requests, and has room again once that is noticed.
    let (mut account, mut uses, mut has_room) = (Value::Null, 0, true);
    let server = Server::start(move |seen| match seen.path() {
        "/register" if std::mem::take(&mut has_room) => {
            (account, uses) = (seen.json(), 0);
            Reply::empty(201)
        }
        "/register" => Reply::empty(409),
        "/login" if seen.json()["password"] == account["password"] => {
            has_room = uses == 100;
            let token = format!("t{:016x}", fastrand::u64(..));
            if has_room { Reply::empty(401) } else { Reply::json(200, json!({"token": token})) }
        }
        _ if uses == 100 || seen.header("authorization").is_none() => Reply::empty(401),
        _ => {
            uses += 1;
            let is_own = seen.segments().get(1).copied() == account["username"].as_str();
            Reply::empty(if is_own { 200 } else { 404 })
        }
    });
    let paths = ["/register", "/login", "/users/{username}"];
    run(&paths, &server).set("engine.maxConcurrency=1").requests(900).finish();
    let answered = server.answered();
    let made =
        answered.iter().filter(|(seen, status)| seen.path() == "/register" && *status == 201);
    let own_paths =
        made.filter_map(|(seen, _)| Some(format!("/users/{}", seen.json()["username"].as_str()?)));
    let used: HashSet<_> =
        own_paths.filter(|path| answered.iter().any(|(seen, _)| seen.path() == path)).collect();
    assert!(used.len() > 1, "{used:?}");
}

#[test]
fn a_login_that_is_briefly_down_is_waited_for() {
    let mut accounts = Accounts::default();
    accounts.passwords.insert("ana".into(), PASSWORD.into());
    let mut outages = 1..2;
    let server = Server::start(move |seen| match outages.next() {
        Some(_) => Reply::empty(503),
        None => accounts.answer(seen),
    });
    with_file(run(&["/me"], &server), LOGIN).requests(3).finish().exits(0);
    assert_eq!(statuses(&server, "/login"), [503, 200]);
    assert!((server.seen()[1].at - server.seen()[0].at).as_millis() >= 1000);
}

#[test]
fn replay_signs_in_the_same_way() {
    let (server, state) = Accounts::default().serve();
    let found = with_file(run(&["/notes"], &server), LOGIN).requests(10).finish().exits(1);
    let replay = found.then(&["replay", "restest-out/report.json", "--url", &server.url]);
    let replayed = with_file(replay, LOGIN).finish().exits(1);
    assert_eq!(statuses(&server, "/login"), [200, 200]);
    assert_hidden(&replayed, &state.lock().unwrap().issued);
}

#[test]
fn a_token_that_ends_in_the_opening_lap_costs_no_operation() {
    let (server, _) = Accounts { uses: Some(3), ..Accounts::default() }.serve();
    let run = with_file(run(&["/a", "/b", "/c", "/d", "/e"], &server), LOGIN);
    let report = run.set("engine.maxConcurrency=1").requests(5).finish().exits(0).report();
    assert_eq!(judged(&report, "GET /d"), [200]);
}
