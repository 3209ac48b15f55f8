//! Which of the given keys go with an operation, by the document's security schemes.

use super::credentials::Credentials;
use super::given::Given;
use super::key::{Key, carrier};
use crate::document::{Api, Location, Operation, SecurityScheme};

impl Credentials {
    /// The key that serves a scheme: its own, or one that travels in the same way.
    pub(super) fn key_for(&self, scheme: &SecurityScheme) -> Option<&Given> {
        let (location, name, template) = carrier(&scheme.kind)?;
        let word = template.trim_end_matches("{token}");
        self.given.iter().find(|Given { key, scheme }| {
            key.is_at(location, name) && (scheme.is_none() || key.value.starts_with(word))
        })
    }

    pub(super) fn carry(&self, api: &Api, operation: &Operation) -> Vec<Key> {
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
