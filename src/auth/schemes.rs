//! Which of the given keys go with an operation, by the document's security schemes.

use super::credentials::Credentials;
use super::given::Given;
use super::key::{Key, carrier};
use crate::document::{Api, Location, Operation, SchemeKind, SecurityScheme};

#[derive(Clone)]
pub(super) struct Carried {
    pub keys: Vec<Key>,
    /// No alternative of the operation's is met by the user alone.
    pub outranks_user: bool,
    /// It says that it takes no credential, or only given keys, where others take a user's token.
    pub opts_out: bool,
}

impl Credentials {
    /// The key that serves a scheme: its own, or one that travels in the same way.
    pub(super) fn key_for(&self, scheme: &SecurityScheme) -> Option<&Given> {
        let own = self.given.iter().find(|given| given.scheme.as_ref() == Some(&scheme.name));
        own.or_else(|| self.given.iter().find(|it| serves(&it.key, scheme, it.scheme.is_none())))
    }

    pub(super) fn is_served_by_user(&self, scheme: &SecurityScheme) -> bool {
        let is_cookie =
            matches!(scheme.kind, SchemeKind::ApiKey { location: Location::Cookie, .. });
        is_cookie && self.expects_cookies()
            || self.user_keys().iter().any(|key| serves(key, scheme, false))
    }

    /// Goes by the first alternative that is met with a key; or else by one that is met in part.
    pub(super) fn carry(&self, api: &Api, operation: &Operation) -> Carried {
        let scheme =
            |name: &String| api.security_schemes.iter().find(|scheme| scheme.name == *name);
        let by_key = |name: &String| self.key_for(scheme(name)?);
        let by_user = |name: &String| scheme(name).is_some_and(|it| self.is_served_by_user(it));
        let alternatives = operation.security.iter().flatten().filter(|one| !one.is_empty());
        let best = alternatives.clone().rev().max_by_key(|names| {
            let is_met = names.iter().all(|name| by_key(name).is_some() || by_user(name));
            (is_met, names.iter().any(|name| by_key(name).is_some()))
        });
        let chosen: Vec<&Given> = best.into_iter().flatten().filter_map(by_key).collect();
        let is_named = |given: &&Given| {
            given.scheme.is_some() && given.key.is_at(Location::Header, "authorization")
        };
        // Of two schemes that a token would serve, it is for the one that has no key of its own.
        let has_own_key =
            |name: &String| self.given.iter().any(|it| it.scheme.as_ref() == Some(name));
        let mut names = api.security_schemes.iter().map(|scheme| &scheme.name);
        let has_another = names.any(|name| by_user(name) && !has_own_key(name));
        let is_the_users = |name: &String| by_user(name) && !(has_another && has_own_key(name));
        let wants_user = alternatives.flatten().any(is_the_users);
        let outranks_user = chosen.iter().any(is_named) && !wants_user;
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
            let is_displaced = chosen
                .iter()
                .any(|one| !std::ptr::eq(*one, given) && one.key.is_at(key.location, &key.name));
            keys.extend((goes && !is_displaced).then(|| key.clone()));
            keys.extend(is_field.then(|| Key { location: Location::Body, ..key.clone() }));
        }
        let is_met_by_keys = has_another && best.is_some_and(|names| names.len() == chosen.len());
        let opts_out = !operation.inherits_security && (is_public || is_met_by_keys && !wants_user);
        Carried { keys, outranks_user, opts_out }
    }
}

/// `is_any_form`: whatever word stands before the secret.
fn serves(key: &Key, scheme: &SecurityScheme, is_any_form: bool) -> bool {
    carrier(&scheme.kind).is_some_and(|(location, name, template)| {
        key.is_at(location, name)
            && (is_any_form || key.value.starts_with(template.trim_end_matches("{token}")))
    })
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
