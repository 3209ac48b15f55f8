//! The requests that an auth file describes: a login, and the making of an account.

use serde_json::{Value, json};
use url::{Position, Url, form_urlencoded};

use super::section::{Read, Section};
use crate::auth::account::is_identity_name;
use crate::auth::key::{Key, mask};
use crate::auth::login::{Call, User};
use crate::auth::secret::{Secret, names_in};
use crate::auth::{given, is_secret_name};
use crate::document::{Location, Method};
use crate::exchange::{Body, Header, Request};

const VERBS: [Method; 5] = [Method::Post, Method::Get, Method::Put, Method::Patch, Method::Delete];
const LONGEST_GENERATED: usize = 10_000;
const USUAL_GENERATED: usize = 12;

/// Each placeholder of `createUsers`, and the value made up for it.
#[derive(Default)]
pub struct Placeholders(Vec<(String, String)>);

impl Placeholders {
    pub fn read(creation: &Section) -> Read<Self> {
        let mut made = Vec::new();
        for generator in creation.list("generators")? {
            generator.allows(&["placeHolder", "minLength", "maxLength", "prefix", "postfix"])?;
            let length = |name, usual| {
                let Some(number) = generator.get(name) else { return Ok(usual) };
                let parsed = number.text()?.parse().ok().filter(|one| *one <= LONGEST_GENERATED);
                parsed.ok_or_else(|| number.problem(format!("expected 0 to {LONGEST_GENERATED}")))
            };
            let (least, most) = (length("minLength", 0)?, length("maxLength", LONGEST_GENERATED)?);
            let prefix = generator.optional("prefix")?.unwrap_or_default();
            let postfix = generator.optional("postfix")?.unwrap_or_default();
            let fixed = prefix.chars().count() + postfix.chars().count();
            if least > most || fixed >= most {
                return Err(generator.problem("maxLength leaves no room for a value"));
            }
            let letters = (fixed + USUAL_GENERATED).clamp(least, most) - fixed;
            let middle: String = (0..letters).map(|_| fastrand::lowercase()).collect();
            let name = generator.need("placeHolder")?.written()?.to_owned();
            made.push((name, format!("{prefix}{middle}{postfix}")));
        }
        Ok(Self(made))
    }

    fn fill(&self, text: String) -> String {
        let named = self.0.iter().filter(|(name, _)| !name.is_empty());
        named.fold(text, |text, (name, value)| text.replace(name, value))
    }
}

/// Reads a request, and notes in `user` the names and secrets that it holds.
pub fn read(section: &Section, placeholders: &Placeholders, user: &mut User) -> Read<Call> {
    let method = section.need("verb")?.choice(&VERBS.map(|verb| (verb.as_str(), verb)))?;
    let (_, url) = (section.one_of(&["endpoint", "externalEndpointURL"])?)
        .ok_or_else(|| section.problem("give endpoint or externalEndpointURL"))?;
    let url = placeholders.fill(address(&url)?);
    let mut headers = Vec::new();
    for item in section.list("headers")? {
        let (name, value) = header(&item)?;
        if is_secret_name(&name) || item.need("value")?.written()?.contains("${") {
            let key =
                Key::new(Location::Header, &name, "{token}", &value, &mask(&["header", &name]));
            user.secrets.extend(key.secrets);
            user.identities.extend(names_in(&value));
        }
        headers.push(Header { name: name.into(), value });
    }
    let media_type = section.optional("contentType")?.unwrap_or("application/json".to_owned());
    let is_form = media_type.contains("x-www-form-urlencoded");
    let mut variables = Vec::new();
    let payload = match section.one_of(&["payloadRaw", "payloadUserPwd"])? {
        None => None,
        Some(("payloadRaw", raw)) => Some(placeholders.fill(raw.expanded(&mut |value| {
            variables.push(value.to_owned());
            escape(value, &media_type)
        })?)),
        Some((_, pair)) => Some(name_and_password(&pair, placeholders, is_form, user)?),
    };
    let mut fields = form_fields(url.split_once('?').map_or("", |(_, query)| query));
    match payload.as_deref() {
        Some(form) if is_form => fields.extend(form_fields(form)),
        Some(text) => json_fields("", &serde_json::from_str(text).unwrap_or_default(), &mut fields),
        None => {}
    }
    note(&fields, &variables, user);
    let body = payload.map(|text| Body {
        media_type: media_type.into(),
        bytes: text.into(),
        wire_length: None,
    });
    Ok(Call::new(Request { method, url, headers, body }))
}

/// A path on the API's server, or a whole http(s) address.
pub fn address(section: &Section) -> Read<String> {
    let text = section.text()?;
    match Url::parse(&text) {
        _ if text.starts_with('/') => Ok(text),
        Ok(url) if matches!(url.scheme(), "http" | "https") && !url.authority().contains('@') => {
            Ok(url[..Position::AfterQuery].to_owned())
        }
        _ => Err(section.problem(
            "expected a path that starts with /, or an http(s) address with no user in it",
        )),
    }
}

pub fn header(item: &Section) -> Read<(String, String)> {
    item.allows(&["name", "value"])?;
    let key = Key::plain(
        Location::Header,
        &item.need("name")?.text()?,
        item.need("value")?.text()?.trim(),
    );
    given::check_place(&key).map_err(|why| item.problem(why))?;
    Ok((key.name, key.value))
}

fn name_and_password(
    pair: &Section,
    placeholders: &Placeholders,
    is_form: bool,
    user: &mut User,
) -> Read<String> {
    pair.allows(&["username", "password", "usernameField", "passwordField"])?;
    let name = placeholders.fill(pair.need("username")?.text()?);
    let password = placeholders.fill(pair.need("password")?.text()?);
    let name_field = pair.optional("usernameField")?.unwrap_or("username".to_owned());
    let password_field = pair.optional("passwordField")?.unwrap_or("password".to_owned());
    user.secrets.extend(Secret::password(&password, &name, &mask(&["password"]).into()));
    user.identities.push(name.clone());
    Ok(match is_form {
        true => form_urlencoded::Serializer::new(String::new())
            .extend_pairs([(name_field, name), (password_field, password)])
            .finish(),
        false => json!({name_field: name, password_field: password}).to_string(),
    })
}

fn escape(value: &str, media_type: &str) -> String {
    if media_type.contains("json") {
        let quoted = Value::from(value).to_string();
        quoted[1..quoted.len() - 1].to_owned()
    } else if media_type.contains("x-www-form-urlencoded") {
        form_urlencoded::byte_serialize(value.as_bytes()).collect()
    } else if media_type.contains("xml") {
        quick_xml::escape::escape(value).into_owned()
    } else {
        value.to_owned()
    }
}

fn form_fields(form: &str) -> Vec<(String, String)> {
    form_urlencoded::parse(form.as_bytes()).into_owned().collect()
}

fn json_fields(name: &str, value: &Value, fields: &mut Vec<(String, String)>) {
    match value {
        Value::String(text) => fields.push((name.to_owned(), text.clone())),
        Value::Object(members) => {
            members.iter().for_each(|(name, one)| json_fields(name, one, fields))
        }
        _ => {}
    }
}

/// If no field is named like a secret, all but the user's name are taken for one.
fn note(fields: &[(String, String)], variables: &[String], user: &mut User) {
    let names = fields.iter().filter(|(field, _)| is_identity_name(field));
    user.identities.extend(names.map(|(_, name)| name.clone()));
    let is_told = fields.iter().any(|(field, _)| is_secret_name(field)) || !user.secrets.is_empty();
    let secrets = fields.iter().filter(|(field, _)| !is_told || is_secret_name(field));
    let secrets = secrets.map(|(_, value)| value).chain(variables);
    let hidden = mask(&["password"]).into();
    let secrets = secrets.filter(|text| !user.identities.contains(text));
    user.secrets.extend(secrets.filter_map(|text| Secret::password(text, "", &hidden)));
}
