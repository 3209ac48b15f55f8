//! Who the run is, and which keys go with which operation.

use std::path::PathBuf;

use super::given::{self, Given};
use super::key::{Key, carrier};
use super::secret::{Secret, names_in};
use crate::document::{Api, Location, OpId, Operation, SecurityScheme};
use crate::exchange::{Place, Request};
use crate::settings::Settings;

const VARIABLE: &str = "RESTEST_AUTH";

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Signing in")]
pub struct AuthOptions {
    /// A credential: KEY, SCHEME=KEY, header:NAME=KEY, query:NAME=KEY or cookie:NAME=KEY; repeatable.
    /// RESTEST_AUTH holds one more
    #[arg(long, value_name = "KEY", allow_hyphen_values = true)]
    pub auth: Vec<String>,
    /// Users and how they sign in, in the Web Fuzzing Commons format
    #[arg(long, value_name = "FILE")]
    pub auth_file: Option<PathBuf>,
    /// A header for every request, as 'Name: value'; repeatable
    #[arg(long, short = 'H', value_name = "HEADER")]
    pub header: Vec<String>,
}

/// Who the run is. Immutable: tokens that change live in the Sender.
#[derive(Debug, Default)]
pub struct Credentials {
    pub(super) given: Vec<Given>,
    /// `--header`s that are no secret.
    pub(super) headers: Vec<Key>,
    /// For each operation, the keys that go with it.
    pub(super) carried: Vec<Vec<Key>>,
}

impl Credentials {
    /// The error is a refusal (exit 2) that never repeats a key; warnings go to `warn`.
    pub fn resolve(
        options: &AuthOptions,
        api: &Api,
        settings: &Settings,
        warn: &mut dyn FnMut(String),
    ) -> Result<Self, String> {
        let headers = options.header.iter().map(|text| given::header(text));
        let headers =
            headers.collect::<Result<_, _>>().map_err(|why| format!("--header: {why}"))?;
        let given = given_keys(options, &api.security_schemes, settings, warn)?;
        let mut credentials = Self { given, headers, carried: Vec::new() };
        credentials.carried = api.operations.iter().map(|op| credentials.carry(api, op)).collect();
        Ok(credentials)
    }

    /// Whether the operation's requests carry a credential.
    pub fn signs(&self, op: OpId) -> bool {
        !self.keys(op).is_empty()
    }

    /// Whether a declared input takes a credential, and so is never generated or mutated.
    pub fn fills(&self, op: OpId, place: &Place) -> bool {
        let mut keys = self.keys(op).iter().chain(&self.headers);
        place.segments.len() == 1 && keys.any(|key| key.is_at(place.location, place.name()))
    }

    /// Whether the run can obtain another token when it loses one.
    pub fn can_sign_in(&self) -> bool {
        false
    }

    pub fn has_second_user(&self) -> bool {
        false
    }

    /// The user names that the credentials reveal: a Basic name, a JWT's subject, a login's name.
    pub fn identities(&self) -> Vec<String> {
        self.given.iter().flat_map(|given| names_in(&given.key.value)).collect()
    }

    /// The given keys that go with an operation.
    pub fn keys(&self, op: OpId) -> &[Key] {
        self.carried.get(op.0).map_or(&[], |keys| keys)
    }

    pub fn plain_headers(&self) -> &[Key] {
        &self.headers
    }

    /// Every secret that the user gave.
    pub fn secrets(&self) -> Vec<Secret> {
        self.given.iter().flat_map(|given| given.key.secrets.clone()).collect()
    }

    /// The key that serves a scheme: its own, or one that travels in the same way.
    pub(super) fn key_for(&self, scheme: &SecurityScheme) -> Option<&Given> {
        let (location, name, template) = carrier(&scheme.kind)?;
        let word = template.trim_end_matches("{token}");
        self.given.iter().find(|Given { key, scheme }| {
            key.is_at(location, name) && (scheme.is_none() || key.value.starts_with(word))
        })
    }

    fn carry(&self, api: &Api, operation: &Operation) -> Vec<Key> {
        let key_named = |name: &String| {
            self.key_for(api.security_schemes.iter().find(|scheme| scheme.name == *name)?)
        };
        let mut alternatives = operation.security.iter().flatten().filter(|one| !one.is_empty());
        let chosen = alternatives.find_map(|names| names.iter().map(key_named).collect());
        let chosen: Vec<&Given> = chosen.unwrap_or_default();
        let is_public = operation.security.as_ref().is_some_and(Vec::is_empty);
        let mut keys = Vec::new();
        for given @ Given { key, scheme } in &self.given {
            let is_field = key.location == Location::Query && has_form_field(api, operation, key);
            let is_declared = is_field
                || operation.parameters.iter().any(|one| key.is_at(one.location, &one.name));
            let goes = scheme.as_ref().is_none_or(|scheme| {
                is_declared
                    || chosen.iter().any(|one| std::ptr::eq(*one, given))
                    || !is_public && !is_required_anywhere(api, scheme)
            });
            keys.extend(goes.then(|| key.clone()));
            keys.extend(is_field.then(|| Key { location: Location::Body, ..key.clone() }));
        }
        keys
    }
}

pub(super) fn is_required_anywhere(api: &Api, scheme: &str) -> bool {
    let alternatives = api.operations.iter().flat_map(|op| op.security.iter().flatten());
    alternatives.flatten().any(|name| name == scheme)
}

pub(super) fn has_form_field(api: &Api, operation: &Operation, key: &Key) -> bool {
    let media = operation.body.iter().flat_map(|body| &body.content);
    let forms = media.filter(|media| media.media_type.contains("form"));
    let mut fields =
        forms.filter_map(|form| form.schema).flat_map(|id| &api.schemas.shape(id).properties);
    fields.any(|field| *field.name == *key.name)
}

fn given_keys(
    options: &AuthOptions,
    schemes: &[SecurityScheme],
    settings: &Settings,
    warn: &mut dyn FnMut(String),
) -> Result<Vec<Given>, String> {
    let read = |text: &str, earlier: &[Given]| {
        let given = given::parse(text, schemes, earlier)?;
        if settings.engine.follow_redirects && given.key.location != Location::Query {
            return Err("a key in a header or cookie would follow redirects; turn \
                        engine.followRedirects off"
                .to_owned());
        }
        let is_second =
            earlier.iter().any(|one| one.key.is_at(given.key.location, &given.key.name));
        Ok((given, is_second))
    };
    let mut keys = Vec::new();
    for (at, text) in options.auth.iter().enumerate() {
        let which =
            if options.auth.len() > 1 { format!(" (number {})", at + 1) } else { "".into() };
        match read(text, &keys).map_err(|why| format!("--auth{which}: {why}"))? {
            (_, true) => return Err(format!("--auth{which}: another key has that place already")),
            (given, false) => keys.push(given),
        }
    }
    match variable().map(|text| read(&text, &keys)) {
        Some(Ok((given, false))) => keys.push(given),
        Some(Err(why)) => warn(format!("{VARIABLE} is not used: {why}")),
        _ => {}
    }
    Ok(keys)
}

fn variable() -> Option<String> {
    let value = std::env::var_os(VARIABLE)?.to_string_lossy().into_owned();
    Some(value.trim_end_matches(['\r', '\n']).to_owned()).filter(|value| !value.is_empty())
}

/// Signs the request for a document with the keys whose place is known without reading it.
pub fn sign_fetch(
    options: &AuthOptions,
    _settings: &Settings,
    request: &mut Request,
) -> Result<(), String> {
    let headers = options.header.iter().filter_map(|text| given::header(text).ok());
    let typed = variable().into_iter().chain(options.auth.iter().cloned());
    let keys = typed.filter_map(|text| Some(given::parse(&text, &[], &[]).ok()?.key));
    headers.chain(keys).for_each(|key| key.sign(request));
    Ok(())
}
