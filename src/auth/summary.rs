//! What the screen and the report say about keys.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::credentials::Credentials;
use super::key::{Key, carrier};
use super::login::Login;
use super::schemes::{has_form_field, is_required_anywhere};
use crate::document::{Api, Location, Operation, SchemeKind, SecurityScheme};
use crate::safety::Eligibility;
use crate::text::printable;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum KeyPlace {
    Header,
    Query,
    Cookie,
    FormField,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct KeyHeld {
    #[serde(rename = "in")]
    pub place: KeyPlace,
    pub name: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct KeyNotGiven {
    pub scheme: String,
    #[serde(flatten)]
    pub wanted: KeyHeld,
    /// The testable operations that ask for it.
    pub operations: usize,
}

impl From<&Key> for KeyHeld {
    fn from(key: &Key) -> Self {
        let place = match key.location {
            Location::Query | Location::Path => KeyPlace::Query,
            Location::Header => KeyPlace::Header,
            Location::Cookie => KeyPlace::Cookie,
            Location::Body => KeyPlace::FormField,
        };
        Self { place, name: key.name.clone() }
    }
}

impl std::fmt::Display for KeyHeld {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let place = match self.place {
            KeyPlace::Header => "header",
            KeyPlace::Query => "query parameter",
            KeyPlace::Cookie => "cookie",
            KeyPlace::FormField => "form field",
        };
        write!(out, "{place} {}", self.name)
    }
}

impl Credentials {
    /// The report's `keysHeld`: the places of the keys that go with a testable operation.
    pub fn keys_held(&self, api: &Api, eligibility: &[Eligibility]) -> Vec<KeyHeld> {
        let mut held = Vec::new();
        for key in testable(api, eligibility).flat_map(|op| self.held(op.id)).map(KeyHeld::from) {
            if !held.contains(&key) {
                held.push(key);
            }
        }
        held
    }

    /// The report's `keysNotGiven`: the API keys that operations require and nobody gave.
    pub fn keys_not_given(&self, api: &Api, eligibility: &[Eligibility]) -> Vec<KeyNotGiven> {
        let schemes = api.security_schemes.iter();
        let schemes = schemes.filter(|scheme| matches!(scheme.kind, SchemeKind::ApiKey { .. }));
        let missing = schemes.filter_map(|scheme| self.missing(scheme, api, eligibility));
        missing.filter(|key| key.operations > 0).collect()
    }

    /// For the screen, before the run: a line for each key given, and for each that is missing.
    pub fn screen_lines(&self, api: &Api, eligibility: &[Eligibility]) -> Vec<String> {
        let given = self.given.iter().map(|given| {
            let key = &given.key;
            let has_it =
                |op: &&Operation| self.keys(op.id).iter().any(|one| one.shown == key.shown);
            let place = KeyHeld::from(key);
            match testable(api, eligibility).filter(has_it).count() {
                0 => format!("The key for {place} goes nowhere: no testable operation takes it"),
                count => format!(
                    "A key goes with {} in {place}, and is shown as {}",
                    operations(count),
                    key.shown
                ),
            }
        });
        let missing = api.security_schemes.iter().filter_map(|scheme| {
            let KeyNotGiven { wanted, operations: count, .. } =
                self.missing(scheme, api, eligibility)?;
            let asked = match count {
                0 if is_required_anywhere(api, &scheme.name) || !self.given.is_empty() => {
                    return None;
                }
                0 => "declared, but asked for nowhere".to_owned(),
                _ => format!("asked for by {}", operations(count)),
            };
            let value = match &scheme.kind {
                SchemeKind::ApiKey { .. } => "KEY",
                SchemeKind::Http(kind) if kind == "basic" => "USER:PASSWORD",
                _ => "TOKEN",
            };
            let name = &scheme.name;
            Some(format!("{name} ({wanted}) is {asked}; give it with --auth {name}={value}"))
        });
        let users = self.users().iter().zip(["Acting as", "The second user is"]);
        let users = users.map(|(user, role)| {
            let how = match user.login {
                None => "fixed headers",
                Some(Login::Endpoint(..)) => "a login",
                Some(Login::OAuth(..)) => "OAuth 2",
                Some(Login::Command(..)) => "a token command",
            };
            format!("{role} {}, with {how}", user.name)
        });
        given.chain(users).chain(missing).map(|line| printable(&line).into_owned()).collect()
    }

    fn missing(
        &self,
        scheme: &SecurityScheme,
        api: &Api,
        eligibility: &[Eligibility],
    ) -> Option<KeyNotGiven> {
        let (location, name, _) = carrier(&scheme.kind).filter(|_| !self.serves(scheme))?;
        let is_served = |name: &String| {
            api.security_schemes.iter().any(|one| one.name == *name && self.serves(one))
        };
        let asking: Vec<_> = testable(api, eligibility)
            .filter(|op| {
                let mut alternatives = op.security.iter().flatten();
                alternatives.clone().any(|names| names.contains(&scheme.name))
                    && !alternatives.any(|names| names.iter().all(is_served))
            })
            .collect();
        let mut key = Key::plain(location, name, "");
        let in_form = |op: &&Operation| has_form_field(api, op, &key);
        if location == Location::Query && !asking.is_empty() && asking.iter().all(in_form) {
            key.location = Location::Body;
        }
        let wanted = KeyHeld::from(&key);
        Some(KeyNotGiven { scheme: scheme.name.clone(), wanted, operations: asking.len() })
    }

    fn serves(&self, scheme: &SecurityScheme) -> bool {
        let by_a_user = carrier(&scheme.kind).is_some_and(|(location, name, _)| {
            // Documents often declare only the key that scripts use, where a session does as well.
            self.expects_cookies() || self.user_keys().iter().any(|key| key.is_at(location, name))
        });
        by_a_user || self.key_for(scheme).is_some()
    }
}

fn testable<'a>(
    api: &'a Api,
    eligibility: &'a [Eligibility],
) -> impl Iterator<Item = &'a Operation> {
    api.operations.iter().filter(|op| eligibility[op.id.0].is_sent_to())
}

fn operations(count: usize) -> String {
    format!("{count} operation{}", if count == 1 { "" } else { "s" })
}
