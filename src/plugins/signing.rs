//! `sign`: headers and query parameters for a request as it leaves, credentials and all.
//!
//! The gate has judged the request by then, so a signature may not change what it names or does.

use std::sync::Arc;

use heck::ToSnakeCase;
use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::{Value, json};

use super::values::forget_mutation_at;
use crate::auth::{Key, Masker, is_secret_name};
use crate::document::{Location, Operation};
use crate::exchange::{Interaction, Place, Request};

const SECRET_WORDS: [&str; 7] =
    ["signature", "sig", "sign", "hmac", "mac", "credential", "authorization"];
const PLAIN_WORDS: [&str; 14] = [
    "date",
    "time",
    "timestamp",
    "ts",
    "nonce",
    "expires",
    "digest",
    "hash",
    "sha256",
    "md5",
    "checksum",
    "algorithm",
    "signed",
    "key",
];
/// A server may read these in the place of the request's own method or address.
const ROUTING_WORDS: [&str; 7] =
    ["host", "method", "override", "url", "uri", "forwarded", "destination"];

pub fn question(operation: Option<&Operation>, request: &Request) -> Value {
    json!({"type": "sign", "operation": operation.map(|it| &it.name), "request": request})
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RequestSignature {
    #[serde(default)]
    headers: IndexMap<String, String>,
    #[serde(default)]
    query: IndexMap<String, String>,
}

impl RequestSignature {
    pub fn keys(self, operation: Option<&Operation>) -> Result<Vec<Key>, String> {
        let headers = self.headers.into_iter().map(|it| (Location::Header, it));
        let all = headers.chain(self.query.into_iter().map(|it| (Location::Query, it)));
        all.map(|(location, (name, value))| key(operation, location, &name, &value)).collect()
    }
}

/// Shows a signature in the exchange that had it, with its secret parts masked wherever they are.
pub fn record(keys: &[Key], interaction: &mut Interaction) {
    for key in keys {
        key.sign(&mut interaction.request);
        key.hide(&mut interaction.request);
        let place = Place::parameter(key.location, &key.name.as_str().into());
        forget_mutation_at(&place, Arc::make_mut(&mut interaction.test_case));
    }
    Masker::for_one_use(keys.iter().flat_map(|key| key.secrets.clone())).interaction(interaction);
}

fn key(
    operation: Option<&Operation>,
    location: Location,
    name: &str,
    value: &str,
) -> Result<Key, String> {
    let words = name.to_snake_case();
    let has = |wanted: &[&str]| words.split('_').any(|word| wanted.contains(&word));
    let is_secret = has(&SECRET_WORDS) || is_secret_name(name);
    let key = Key::of_a_signature(location, name, value, is_secret || !has(&PLAIN_WORDS))?;
    let mut declared = operation.iter().flat_map(|operation| &operation.parameters);
    let may_name_something =
        location == Location::Query || declared.any(|it| key.is_at(it.location, &it.name));
    let is_material = is_secret || has(&PLAIN_WORDS) && words != "key";
    if !is_material && (may_name_something || has(&ROUTING_WORDS)) {
        return Err(format!(
            "a signature cannot set \"{name}\", which could change what the request does; set it in `rewrite`"
        ));
    }
    Ok(key)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_signature_sets_what_signatures_are_made_of_and_nothing_that_aims_a_request() {
        use Location::{Header, Query};
        let may_set = |(location, name)| key(None, location, name, "0123456789").is_ok();
        let sigv4 = [
            "X-Amz-Algorithm",
            "X-Amz-Credential",
            "X-Amz-Date",
            "X-Amz-SignedHeaders",
            "X-Amz-Signature",
        ];
        assert!(sigv4.map(|name| (Query, name)).into_iter().all(may_set));
        assert!(
            ["Authorization", "x-amz-content-sha256", "X-Client"]
                .map(|it| (Header, it))
                .into_iter()
                .all(may_set)
        );
        for refused in [
            (Query, "id"),
            (Query, "key"),
            (Query, "_method"),
            (Header, "Host"),
            (Header, "X-HTTP-Method-Override"),
            (Header, "Content-Length"),
        ] {
            assert!(!may_set(refused), "{refused:?}");
        }
        assert!(key(None, Header, "X-Signature", "a\r\nb: c").is_err());
    }
}
