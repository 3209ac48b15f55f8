//! Credentials, logins and cookies.

use serde_json::{Value, json};

use crate::support::{Reply, Restest, Seen, Server, document, operation};

fn seen_with(
    api: &Value,
    user: Value,
    arguments: &[&str],
    handler: impl FnMut(&Seen) -> Reply + Send + 'static,
) -> Vec<Seen> {
    let server = Server::start(handler);
    let file = json!({"auth": [user]}).to_string().replace("URL", &server.url);
    let run =
        Restest::run(api, &server).file("auth.json", file).args(&["--auth-file", "auth.json"]);
    run.args(arguments).set("engine.maxConcurrency=1").requests(6).finish();
    server.seen()
}

fn by_cookie() -> Value {
    json!({"name": "ana", "fixedHeaders": [{"name": "X-Tenant", "value": "north"}], "loginEndpointAuth": {
        "verb": "POST", "endpoint": "/login", "expectCookies": true,
        "payloadUserPwd": {"username": "ana", "password": "Open-up-7"},
    }})
}

fn first<'s>(seen: &'s [Seen], path: &str) -> &'s Seen {
    seen.iter().find(|request| request.path() == path).unwrap()
}

#[test]
fn a_login_has_the_fixed_headers_follows_a_308_and_keeps_cookies_by_their_rules() {
    let api = document(json!({"/it": {"get": operation()}, "/staff/it": {"get": operation()}}));
    let seen = seen_with(&api, by_cookie(), &[], |request| match request.path() {
        "/login" => Reply::empty(308).header("Location", "/login/"),
        "/login/" => [
            "sid=A1b2C3d4E5f6; Path=/",
            "sid=; Path=/former; Max-Age=0",
            "spent=x; Expires=Thu, 01 Jan 1970 00:00:01 GMT",
            "rank=7; Path=/staff",
            "XSRF-TOKEN=Zm9yZ2VyeTE%3D; Path=/",
        ]
        .into_iter()
        .fold(Reply::empty(200), |reply, cookie| reply.header("Set-Cookie", cookie)),
        _ => Reply::empty(200),
    });
    let login = first(&seen, "/login/");
    assert_eq!(
        (login.header("x-tenant"), &login.json()["username"]),
        (Some("north"), &json!("ana"))
    );
    let cookies = |path| {
        let mut all: Vec<_> = first(&seen, path).header("cookie").unwrap().split("; ").collect();
        all.sort();
        all.join(" ")
    };
    assert_eq!(cookies("/it"), "XSRF-TOKEN=Zm9yZ2VyeTE%3D sid=A1b2C3d4E5f6");
    assert_eq!(cookies("/staff/it"), "XSRF-TOKEN=Zm9yZ2VyeTE%3D rank=7 sid=A1b2C3d4E5f6");
    assert_eq!(first(&seen, "/it").header("x-xsrf-token"), Some("Zm9yZ2VyeTE="));
}

#[test]
fn a_session_cookie_that_a_reply_renews_is_sent_from_then_on() {
    let api = document(json!({"/it": {"get": operation()}}));
    let seen = seen_with(&api, by_cookie(), &[], |request| match request.path() {
        "/login" => Reply::empty(200).header("Set-Cookie", "sid=A1b2C3d4E5f6"),
        _ => Reply::empty(200).header("Set-Cookie", "sid=Z9y8X7w6V5u4"),
    });
    assert_eq!(seen.last().unwrap().header("cookie"), Some("sid=Z9y8X7w6V5u4"));
}

#[test]
fn each_operation_gets_all_of_one_requirement_from_whichever_sources_have_it() {
    let needing = |security: Value| json!({"get": {"security": security, "responses": operation()["responses"]}});
    let mut api = document(json!({
        "/both": needing(json!([{"key": [], "oauth": []}])),
        "/either": needing(json!([{"key": [], "lacking": []}, {"oauth": []}])),
        "/key": needing(json!([{"key": []}])),
    }));
    let key = |name| json!({"type": "apiKey", "in": "header", "name": name});
    let flows = json!({"clientCredentials": {"tokenUrl": "/token", "scopes": {}}});
    api["components"] = json!({"securitySchemes": {
        "key": key("X-Key"), "lacking": key("X-Other"), "oauth": {"type": "oauth2", "flows": flows},
    }});
    let user = json!({"name": "svc", "oauth2": {"grant": "client_credentials", "tokenUrl": "URL/token", "clientId": "c", "clientSecret": "s3cret-of-c"}});
    let seen = seen_with(&api, user, &["--auth", "key=k3y-of-ours"], |_| {
        Reply::json(200, json!({"access_token": "t0k3n-of-svc", "token_type": "Bearer"}))
    });
    let sent =
        |path| ["x-key", "authorization"].map(|name| first(&seen, path).header(name).is_some());
    assert_eq!(sent("/both"), [true, true]);
    assert!(sent("/either")[1] && sent("/key")[0]);
}

#[test]
fn a_login_that_sets_its_cookie_only_after_a_303_is_followed_with_a_get() {
    let api = document(json!({"/it": {"get": operation()}}));
    let seen = seen_with(&api, by_cookie(), &[], |request| match request.path() {
        "/login" => Reply::empty(303).header("Location", "/welcome?ticket=7"),
        "/welcome" => Reply::empty(200).header("Set-Cookie", "sid=A1b2C3d4E5f6"),
        _ => Reply::empty(200),
    });
    let welcome = first(&seen, "/welcome");
    assert_eq!((welcome.method.as_str(), welcome.body.len()), ("GET", 0));
    assert_eq!(first(&seen, "/it").header("cookie"), Some("sid=A1b2C3d4E5f6"));
}

#[test]
fn a_token_goes_with_the_logins_cookies_and_not_where_another_key_or_none_is_asked_for() {
    let needing = |security: Value| json!({"get": {"security": security, "responses": operation()["responses"]}});
    let mut api = document(json!({
        "/mine": needing(json!([{"user": []}])),
        "/staff": needing(json!([{"staff": []}])),
        "/open": needing(json!([])),
        "/keyed": needing(json!([{"key": []}])),
    }));
    let bearer = json!({"type": "http", "scheme": "bearer"});
    api["components"] = json!({"securitySchemes": {"user": bearer, "staff": bearer, "key": {"type": "apiKey", "in": "query", "name": "k"}}});
    let mut user = by_cookie();
    user["loginEndpointAuth"]["token"] =
        json!({"extractFrom": "body", "extractSelector": "/t", "sendTemplate": "Bearer {token}"});
    let seen = seen_with(
        &api,
        user,
        &["--auth", "staff=k3y-of-staff", "--auth", "key=k3y-of-ours"],
        |_| {
            Reply::json(200, json!({"t": "t0k3n-of-ana"})).header("Set-Cookie", "mark=A1b2C3d4E5f6")
        },
    );
    let sent = ["/mine", "/staff", "/open", "/keyed"]
        .map(|path| first(&seen, path).header("authorization"));
    assert_eq!(sent, [Some("Bearer t0k3n-of-ana"), Some("Bearer k3y-of-staff"), None, None]);
    assert_eq!(first(&seen, "/mine").header("cookie"), Some("mark=A1b2C3d4E5f6"));
}

#[test]
fn a_cookie_that_a_reply_deletes_is_sent_no_more() {
    let api = document(json!({"/it": {"get": operation()}}));
    let seen = seen_with(&api, by_cookie(), &[], |request| match request.path() {
        "/login" => Reply::empty(200)
            .header("Set-Cookie", "sid=A1b2C3d4E5f6")
            .header("Set-Cookie", "flash=hello"),
        _ => Reply::empty(200).header("Set-Cookie", "flash=; Max-Age=0"),
    });
    assert_eq!(seen.last().unwrap().header("cookie"), Some("sid=A1b2C3d4E5f6"));
}
