//! `--auth` and `--header`. No message here repeats what was typed: any of it may be a key.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::key::{Key, carrier, mask};
use super::secret::{SHORTEST, basic};
use crate::document::{Location, SchemeKind, SecurityScheme};

/// These frame the message, so the client alone writes them.
const FRAMING_HEADERS: [&str; 7] =
    ["content-length", "transfer-encoding", "connection", "expect", "upgrade", "te", "trailer"];
const NO_PLACE_FOR_A_KEY: [&str; 3] = ["host", "content-type", "accept-encoding"];
pub const PLACES: [(&str, Location); 3] =
    [("header", Location::Header), ("query", Location::Query), ("cookie", Location::Cookie)];
const BY_PLACE: &str = "header:NAME=KEY, query:NAME=KEY or cookie:NAME=KEY";

#[derive(Clone, Debug)]
pub struct Given {
    pub key: Key,
    /// `None` goes with every request.
    pub scheme: Option<String>,
}

/// Reads one `--auth` value. Its mask differs from those of the `earlier` keys.
pub fn parse(text: &str, schemes: &[SecurityScheme], earlier: &[Given]) -> Result<Given, String> {
    let unique = |parts: &[&str]| {
        let plain = mask(parts);
        let is_taken = |mask: &String| earlier.iter().any(|one| one.key.shown.ends_with(mask));
        let numbered = (2..).map(|number| format!("{plain}.{number}"));
        std::iter::once(plain.clone())
            .chain(numbered)
            .find(|one| !is_taken(one))
            .unwrap_or_default()
    };
    if let Some((word, location, rest)) = place_in(text) {
        let (name, secret) = (rest.split_once('='))
            .filter(|(name, secret)| !name.is_empty() && !secret.is_empty())
            .ok_or(format!("a name or a key is missing; write {word}:NAME=KEY"))?;
        let mask = unique(&[word, name]);
        check_secret(secret, &mask)?;
        let key = Key::new(location, name, "{token}", secret, &mask);
        return check(&key).map(|()| Given { key, scheme: None });
    }
    let (scheme, secret, mask) = match named_scheme(text, schemes) {
        Some((scheme, secret)) => (scheme, secret, unique(&[&scheme.name])),
        None => (only_scheme(text, schemes)?, text, unique(&[])),
    };
    let (location, name, template) = carrier(&scheme.kind).ok_or_else(|| match scheme.kind {
        SchemeKind::MutualTls => format!("{} wants a certificate; use --client-cert", scheme.name),
        _ => format!("{} is of a kind that takes no plain key; write {BY_PLACE}", scheme.name),
    })?;
    // A password travels in Base64, so it may have any letters.
    let is_encoded = template.starts_with("Basic ") && secret.contains(':');
    check_secret(&secret.replace(|it: char| is_encoded && !it.is_ascii(), "?"), &mask)?;
    let key = Key::new(location, name, template, &as_sent(template, secret)?, &mask);
    check(&key).map(|()| Given { key, scheme: Some(scheme.name.clone()) })
}

/// Reads `Name: value`.
pub fn header(text: &str) -> Result<Key, String> {
    let (name, value) = text.split_once(':').ok_or("expected 'Name: value'")?;
    let key = Key::plain(Location::Header, name.trim(), value.trim());
    check_place(&key).map(|()| key)
}

pub fn names_a_place(text: &str) -> bool {
    place_in(text).is_some()
}

/// Whether a header is one that only describes the request.
pub fn is_never_secret(name: &str) -> bool {
    let mut plain = NO_PLACE_FOR_A_KEY.iter().chain(&["accept", "accept-language", "user-agent"]);
    plain.any(|one| one.eq_ignore_ascii_case(name))
}

fn place_in(text: &str) -> Option<(&'static str, Location, &str)> {
    let (prefix, rest) = text.split_once(':')?;
    let (word, location) =
        PLACES.into_iter().find(|(word, _)| word.eq_ignore_ascii_case(prefix))?;
    Some((word, location, rest))
}

/// The longest exact name, else the only one that matches in another case.
fn named_scheme<'s, 't>(
    text: &'t str,
    schemes: &'s [SecurityScheme],
) -> Option<(&'s SecurityScheme, &'t str)> {
    let alike: Vec<_> = (schemes.iter())
        .filter_map(|scheme| {
            let (name, rest) = text.split_at_checked(scheme.name.len())?;
            Some((scheme, rest.strip_prefix('=')?))
                .filter(|_| name.eq_ignore_ascii_case(&scheme.name))
        })
        .collect();
    let exact = alike.iter().filter(|(scheme, _)| text.starts_with(&scheme.name));
    let exact = exact.max_by_key(|(scheme, _)| scheme.name.len());
    exact.or(alike.first().filter(|_| alike.len() == 1)).copied()
}

/// The only API key scheme; with none, the only other way to carry a credential.
fn only_scheme<'s>(
    text: &str,
    schemes: &'s [SecurityScheme],
) -> Result<&'s SecurityScheme, String> {
    let usable: Vec<_> = schemes.iter().filter(|scheme| carrier(&scheme.kind).is_some()).collect();
    let names = usable.iter().map(|scheme| &*scheme.name).collect::<Vec<_>>().join(", ");
    let is_key = |scheme: &&&SecurityScheme| matches!(scheme.kind, SchemeKind::ApiKey { .. });
    let keys: Vec<_> = usable.iter().filter(is_key).collect();
    let Some(first) = usable.first() else {
        return Err(format!("the document declares no scheme that takes a key; write {BY_PLACE}"));
    };
    if text.trim_end_matches('=').contains('=') {
        return Err(format!(
            "what stands before = is no scheme of the document, which has {names}; write \
             SCHEME=KEY, or {BY_PLACE}"
        ));
    }
    match keys[..] {
        [only] => Ok(only),
        [] if usable.iter().all(|one| carrier(&one.kind) == carrier(&first.kind)) => Ok(first),
        _ => Err(format!("the document has several schemes ({names}); write SCHEME=KEY")),
    }
}

/// Takes off a scheme's word that was typed too, and encodes `user:password`.
fn as_sent(template: &str, secret: &str) -> Result<String, String> {
    let word = template.trim_end_matches("{token}");
    let secret = match secret.split_at_checked(word.len()) {
        Some((start, rest)) if start.eq_ignore_ascii_case(word) => rest,
        _ => secret,
    };
    match word {
        "Basic " if secret.contains(':') => Ok(BASE64_STANDARD.encode(secret)),
        "Basic " if basic(&format!("Basic {secret}")).is_none() => {
            Err("a basic scheme takes USER:PASSWORD".to_owned())
        }
        _ => Ok(secret.to_owned()),
    }
}

fn check_secret(secret: &str, mask: &str) -> Result<(), String> {
    Err(if secret.len() < SHORTEST {
        format!("the key has under {SHORTEST} characters, too few to be masked")
    } else if !secret.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        "the key holds a character that is not printable ASCII".to_owned()
    } else if secret.trim() != secret {
        "the key starts or ends with a space".to_owned()
    } else if mask.contains(secret) {
        "the key is part of the text that would mask it".to_owned()
    } else {
        return Ok(());
    })
}

/// Whether a credential can travel where it is meant to.
pub fn check(key: &Key) -> Result<(), String> {
    if NO_PLACE_FOR_A_KEY.iter().any(|name| key.is_at(Location::Header, name)) {
        return Err("the client writes that header itself; use another for the key".to_owned());
    }
    check_place(key)
}

pub fn check_place(key: &Key) -> Result<(), String> {
    let is_token = crate::wire::is_header_name(&key.name);
    let unquoted = key.value.trim_matches('"');
    Err(match key.location {
        Location::Header | Location::Cookie if !is_token => {
            "that is no legal header or cookie name"
        }
        _ if FRAMING_HEADERS.iter().any(|name| key.is_at(Location::Header, name)) => {
            "the client writes that header itself"
        }
        _ if key.value.contains(char::is_control) => "the value holds a control character",
        Location::Cookie if unquoted.contains([' ', '"', ',', ';', '\\']) => {
            "a cookie's value cannot hold a space, quote, comma, semicolon or backslash"
        }
        _ => return Ok(()),
    }
    .to_owned())
}
