//! `--auth-file`: the Web Fuzzing Commons format, with OAuth 2 and a token command added.

mod calls;
mod section;

use std::path::Path;
use std::sync::Arc;

use self::calls::{Placeholders, address, header};
use self::section::{Environment, Read, Section};
use super::given::{self, PLACES};
use super::key::{Key, mask};
use super::login::{Login, Proof, User};
use super::oauth::{OAuth, basic_client};
use super::secret::{Matched, Secret, names_in};
use super::token::Carrier;
use crate::document::Location;
use crate::settings::duration;
use crate::settings::file::{Problem, UserFile, read_text};

const LOGINS: [&str; 3] = ["loginEndpointAuth", "oauth2", "tokenCommand"];
const CALL: [&str; 6] =
    ["verb", "endpoint", "externalEndpointURL", "contentType", "headers", "payloadRaw"];
const CARRIER: [&str; 3] = ["sendIn", "sendName", "sendTemplate"];
/// A run acts as two users at most; the bound keeps a wrong file from taking long.
const MOST_USERS: usize = 1000;

pub fn read(path: &Path) -> Read<Vec<User>> {
    let name = path.display().to_string();
    let text = read_text(path)?;
    let is_toml = path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("toml"));
    let text = if is_toml { toml_as_json(&name, &text)? } else { text };
    let users = users(&UserFile::parse(&name, &text)?, &|name| std::env::var(name).ok());
    // Lines are lost with TOML, and the message has the member's path.
    users.map_err(|problem| if is_toml { Problem::new(&name, problem.message) } else { problem })
}

fn toml_as_json(name: &str, text: &str) -> Read<String> {
    let source = config::File::from_str(text, config::FileFormat::Toml);
    let parsed = config::Config::builder().add_source(source).build();
    let parsed = parsed.and_then(config::Config::try_deserialize::<serde_json::Value>);
    // The lines after the first quote the file.
    let first_line =
        |error: config::ConfigError| error.to_string().lines().take(1).collect::<String>();
    Ok(parsed.map_err(|error| Problem::new(name, first_line(error)))?.to_string())
}

pub fn users(file: &UserFile, environment: Environment) -> Read<Vec<User>> {
    let root = Section::root(file, environment);
    root.allows(&["auth", "authTemplate", "schemaVersion", "configs", "$schema"])?;
    let (list, template) = (root.need("auth")?, root.get("authTemplate"));
    let entries = list.items()?;
    if !(1..=MOST_USERS).contains(&entries.len()) {
        return Err(list.problem(format!("expected 1 to {MOST_USERS} users")));
    }
    let mut users: Vec<User> = Vec::new();
    for entry in entries {
        let entry = entry.filled_from(template.as_ref());
        let user = user(&entry)?;
        if users.iter().any(|earlier| earlier.name == user.name) {
            return Err(entry.problem("an earlier user has the same name"));
        }
        users.push(user);
    }
    Ok(users)
}

fn user(entry: &Section) -> Read<User> {
    let others = ["name", "fixedHeaders", "createUsers", "requireMockHandling", "expiresAfter"];
    entry.allows(&[&others[..], &LOGINS].concat())?;
    let mut user = User { name: entry.need("name")?.text()?, ..User::default() };
    for item in entry.list("fixedHeaders")? {
        let (name, value) = header(&item)?;
        let key = Key::new(Location::Header, &name, "{token}", &value, &mask(&["header", &name]));
        user.identities.extend(names_in(&value));
        user.fixed.push(match given::is_never_secret(&name) {
            true => Key::plain(Location::Header, &name, &value),
            false => key,
        });
    }
    let mut placeholders = Placeholders::default();
    if let Some(creation) = entry.get("createUsers") {
        creation.allows(&[&CALL[..], &["generators", "name"]].concat())?;
        placeholders = Placeholders::read(&creation)?;
        user.creation = Some(calls::read(&creation, &placeholders, &mut user)?);
    }
    user.login = match entry.one_of(&LOGINS)? {
        Some(("oauth2", oauth)) => Some(Login::OAuth(grant(&oauth, &mut user)?, sent_as(&oauth)?)),
        Some(("tokenCommand", command)) => Some(token_command(&command)?),
        Some((_, login)) => {
            login.allows(&[&CALL[..], &["payloadUserPwd", "expectCookies", "token"]].concat())?;
            let mut call = calls::read(&login, &placeholders, &mut user)?;
            let flag = login
                .get("expectCookies")
                .map(|flag| flag.choice(&[("true", true), ("false", false)]));
            call.awaits_cookies = flag.transpose()? == Some(true);
            let proof = match call.awaits_cookies && login.get("token").is_none() {
                true => Proof::Cookies,
                false => token_in_reply(&login)?,
            };
            Some(Login::Endpoint(call, proof))
        }
        None if user.fixed.is_empty() => {
            return Err(
                entry.problem(format!("give fixedHeaders, or one of {}", LOGINS.join(", ")))
            );
        }
        None => None,
    };
    if let Some(length) = entry.get("expiresAfter") {
        user.lifetime = Some(duration::parse(&length.text()?).map_err(|why| length.problem(why))?);
    }
    Ok(user)
}

fn token_in_reply(login: &Section) -> Read<Proof> {
    let token =
        login.get("token").ok_or_else(|| login.problem("give token, or expectCookies: true"))?;
    token.allows(&[&CARRIER[..], &["extractFrom", "extractSelector"]].concat())?;
    let (selector, carrier) = (token.need("extractSelector")?, carrier(&token, "{token}")?);
    let text = selector.text()?;
    match token.need("extractFrom")?.choice(&[("body", true), ("header", false)])? {
        false => Ok(Proof::InHeader(text, carrier)),
        true if text.is_empty() || text.starts_with('/') => Ok(Proof::InBody(text, carrier)),
        true => Err(selector.problem("expected a JSON Pointer, such as /access_token")),
    }
}

fn carrier(token: &Section, usual_template: &str) -> Read<Carrier> {
    let location = token.get("sendIn").map(|word| word.choice(&PLACES)).transpose()?;
    let carrier = Carrier {
        location: location.unwrap_or(Location::Header),
        name: token.optional("sendName")?.unwrap_or("Authorization".to_owned()),
        template: token.optional("sendTemplate")?.unwrap_or(usual_template.to_owned()),
    };
    if !carrier.template.contains("{token}") {
        return Err(token.need("sendTemplate")?.problem("it must hold {token}"));
    }
    given::check(&carrier.key("token")).map_err(|why| token.problem(why))?;
    Ok(carrier)
}

/// Our own ways of signing in send a bearer token, unless they name another place.
fn sent_as(login: &Section) -> Read<Carrier> {
    carrier(login, if login.get("sendName").is_some() { "{token}" } else { "Bearer {token}" })
}

fn token_command(command: &Section) -> Read<Login> {
    command.allows(&[&CARRIER[..], &["run"]].concat())?;
    let run = command.need("run")?;
    let words = match run.is_list() {
        true => run.items()?.iter().map(Section::text).collect::<Read<Vec<_>>>()?,
        // The shell reads the variables itself, so that no value becomes part of its script.
        false => ["sh", "-c", run.written()?].map(str::to_owned).into(),
    };
    if words.is_empty() {
        return Err(run.problem("expected a command"));
    }
    Ok(Login::Command(words, sent_as(command)?))
}

fn grant(oauth: &Section, user: &mut User) -> Read<OAuth> {
    let client =
        ["grant", "tokenUrl", "clientId", "clientSecret", "clientAuth", "scope", "parameters"];
    oauth.allows(&[&client[..], &["username", "password", "refreshToken"], &CARRIER].concat())?;
    let grants = ["client_credentials", "password", "refresh_token"].map(|word| (word, word));
    let kind = oauth.need("grant")?.choice(&grants)?;
    let hidden: Arc<str> = mask(&["password"]).into();
    let mut grant = vec![("grant_type".to_owned(), kind.to_owned())];
    match kind {
        "password" => {
            let (name, password) =
                (oauth.need("username")?.text()?, oauth.need("password")?.text()?);
            user.secrets.extend(Secret::password(&password, &name, &hidden));
            user.identities.push(name.clone());
            grant.extend([("username".to_owned(), name), ("password".to_owned(), password)]);
        }
        "refresh_token" => {
            let token = oauth.need("refreshToken")?.text()?;
            user.secrets.extend(Secret::new(&token, &mask(&["refresh"]).into(), Matched::Whole));
            grant.push(("refresh_token".to_owned(), token));
        }
        _ => _ = oauth.need("clientId")?,
    }
    grant.extend(oauth.optional("scope")?.map(|scope| ("scope".to_owned(), scope)));
    for (name, value) in oauth.get("parameters").map_or(Ok(Vec::new()), |map| map.pairs())? {
        let is_secret = super::is_secret_name(&name) || name.ends_with("assertion");
        user.secrets.extend(Secret::password(&value, "", &hidden).filter(|_| is_secret));
        grant.push((name, value));
    }
    let mut login =
        OAuth { token_url: address(&oauth.need("tokenUrl")?)?, grant, ..OAuth::default() };
    let way = oauth.get("clientAuth").map(|word| word.choice(&[("basic", false), ("body", true)]));
    let in_body = way.transpose()?.unwrap_or(false);
    let Some(secret) = oauth.optional("clientSecret")? else {
        login
            .client_fields
            .extend(oauth.optional("clientId")?.map(|id| ("client_id".to_owned(), id)));
        return Ok(login);
    };
    let id = oauth.need("clientId")?.text()?;
    let encoded = basic_client(&id, &secret);
    user.secrets.extend(
        [&secret, &encoded].into_iter().filter_map(|one| Secret::password(one, &id, &hidden)),
    );
    match in_body {
        true => {
            login.client_fields = vec![("client_id".into(), id), ("client_secret".into(), secret)]
        }
        false => login.client_header = Some(encoded),
    }
    Ok(login)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Vec<User>, String> {
        let environment = |name: &str| (name == "PIN").then(|| "a\"b&c-2468".to_owned());
        let users = UserFile::parse("auth.yaml", text).and_then(|file| users(&file, &environment));
        users.map_err(|problem| problem.to_string())
    }

    fn login_body(user: &User) -> &str {
        let Some(Login::Endpoint(call, _)) = &user.login else { panic!("no login") };
        call.request.body.as_ref().unwrap().text().unwrap()
    }

    const TEMPLATE: &str = "
authTemplate:
  loginEndpointAuth: {verb: POST, endpoint: /in, contentType: application/json, expectCookies: true}";

    #[test]
    fn a_variable_is_escaped_for_the_payload_and_becomes_a_secret() {
        let users = r#"auth: [{name: a, loginEndpointAuth: {payloadRaw: '{"mail":"a@x.test","pin":"${PIN}","x":"$${PIN}"}'}}]"#;
        let user = &read(&format!("{users}{TEMPLATE}")).unwrap()[0];
        assert_eq!(login_body(user), r#"{"mail":"a@x.test","pin":"a\"b&c-2468","x":"${PIN}"}"#);
        assert_eq!(user.identities, ["a@x.test"]);
        assert!(user.secrets.iter().any(|secret| secret.text == "a\"b&c-2468"));
    }

    #[test]
    fn a_mistake_is_named_by_its_line_and_path_and_never_by_its_value() {
        for (text, message) in [
            ("users: []", "auth.yaml:1: unknown member"),
            ("auth:\n- fixedHeaders: []", "auth.yaml:2: auth[0]: \"name\" is missing"),
            (
                "auth:\n- name: a\n  fixedHeader: []",
                "auth.yaml:3: auth[0]: unknown member \"fixedHeader\"; did you",
            ),
            (
                "auth:\n- name: a\n  fixedHeaders: hush-hush",
                "auth.yaml:3: auth[0].fixedHeaders: expected a list",
            ),
            (
                "auth:\n- name: a\n  fixedHeaders:\n  - {name: K, value: '${NONE}'}",
                "auth.yaml:4: auth[0].fixedHeaders[0].value: the environment variable NONE",
            ),
            (
                "auth:\n- name: a\n  oauth2:\n    grant: hush-hush",
                "auth.yaml:4: auth[0].oauth2.grant: expected one of",
            ),
            (
                "auth:\n- name: a\n  oauth2: {}\n  tokenCommand: {}",
                "auth.yaml:2: auth[0]: give oauth2 or tokenCommand",
            ),
        ] {
            let error = read(text).unwrap_err();
            assert!(error.starts_with(message) && !error.contains("hush"), "{error}");
        }
    }

    #[test]
    fn toml_is_read_like_yaml() {
        let text = "[[auth]]\nname = 'a'\nfixedHeaders = [{name = 'X-Key', value = 'abcd'}]";
        assert_eq!(
            read(&toml_as_json("auth.toml", text).unwrap()).unwrap()[0].fixed[0].name,
            "X-Key"
        );
        assert!(!toml_as_json("auth.toml", "a = hush-hush").unwrap_err().message.contains("hush"));
    }
}
