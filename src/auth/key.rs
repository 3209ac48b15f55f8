//! One credential, and its place in a request.

use std::fmt;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use cookie_store::CookiePath;
use percent_encoding::utf8_percent_encode;
use url::{Url, form_urlencoded};

use super::secret::{Matched, NOT_UNRESERVED, PIECE, Secret, secrets_in};
use super::spotting::is_secret_name;
use crate::document::{Location, SchemeKind};
use crate::exchange::{Header, Request};

const MADE_UP: &str = "not-a-real-credential";

#[derive(Clone)]
pub struct Key {
    pub location: Location,
    pub name: String,
    /// What is sent.
    pub value: String,
    /// What is recorded in its place.
    pub shown: String,
    pub secrets: Vec<Secret>,
    /// A cookie may be for some paths only.
    pub within: Option<CookiePath>,
}

impl Key {
    /// `template` is the value, with `{token}` where `secret` goes.
    pub fn new(location: Location, name: &str, template: &str, secret: &str, mask: &str) -> Self {
        let value = template.replace("{token}", secret);
        let mask: Arc<str> = mask.into();
        let secrets = secrets_in(name, &value, secret, &mask);
        Self { value, secrets, ..Self::plain(location, name, &template.replace("{token}", &mask)) }
    }

    /// One that is no secret.
    pub fn plain(location: Location, name: &str, value: &str) -> Self {
        let (name, value) = (name.to_owned(), value.to_owned());
        Self { location, name, shown: value.clone(), value, secrets: Vec::new(), within: None }
    }

    /// The same header, as a secret.
    pub fn masked(&self) -> Self {
        Self::new(self.location, &self.name, "{token}", &self.value, &mask(&["header", &self.name]))
    }

    /// A part of a plugin's signature.
    pub fn of_a_signature(
        location: Location,
        name: &str,
        value: &str,
        is_secret: bool,
    ) -> Result<Self, String> {
        let word = if location == Location::Query { "query" } else { "header" };
        let (mask, plain) = (mask(&[word, name]), Self::plain(location, name, value));
        // It is new for each request, so only a whole echo is looked for.
        let secrets = Vec::from_iter(Secret::new(value, &mask.as_str().into(), Matched::Whole));
        let key = if is_secret && value.len() >= PIECE {
            Self { shown: mask, secrets, ..plain }
        } else {
            plain
        };
        super::given::check(&key).map(|()| key).map_err(|why| format!("\"{name}\": {why}"))
    }

    /// For a header that only may be a secret. Masking its echoes would maim replies if it is a
    /// word such as `true`.
    pub fn masked_in_case(&self) -> Self {
        let mut key = self.masked();
        if self.value.len() < PIECE {
            key.secrets.clear();
        }
        key
    }

    pub fn is_named_like_a_key(&self) -> bool {
        is_secret_name(&self.name) || self.is_at(Location::Header, "cookie")
    }

    /// A value of the same form that names nobody, so that no account is locked by it.
    pub fn made_up(&self) -> Self {
        let value = match self.value.split_once(' ') {
            _ if self.is_plain() => return self.clone(),
            _ if self.is_at(Location::Header, "cookie") => {
                let names = cookies(&self.value).map(|(name, _)| format!("{name}={MADE_UP}"));
                names.collect::<Vec<_>>().join("; ")
            }
            Some((word, _)) if word.eq_ignore_ascii_case("basic") => {
                format!("{word} {}", made_up_pair())
            }
            Some((word, _)) if self.is_at(Location::Header, "authorization") => {
                format!("{word} {MADE_UP}")
            }
            _ => MADE_UP.to_owned(),
        };
        Self::plain(self.location, &self.name, &value)
    }

    pub fn is_plain(&self) -> bool {
        self.shown == self.value
    }

    pub fn is_at(&self, location: Location, name: &str) -> bool {
        self.location == location
            && match location {
                Location::Header => self.name.eq_ignore_ascii_case(name),
                _ => self.name == name,
            }
    }

    /// Puts the real value into a request, in place of any other of its name.
    pub fn sign(&self, request: &mut Request) {
        self.put(&self.value, request);
    }

    /// Puts the mask where the value was.
    pub fn hide(&self, request: &mut Request) {
        if !self.is_plain() {
            self.put(&self.shown, request);
        }
    }

    pub(super) fn put(&self, value: &str, request: &mut Request) {
        let is_outside =
            |path: &CookiePath| Url::parse(&request.url).is_ok_and(|it| !path.matches(&it));
        match self.location {
            _ if self.within.as_ref().is_some_and(is_outside) => {}
            Location::Header if self.name.eq_ignore_ascii_case("cookie") && value.contains('=') => {
                cookies(value).for_each(|(name, value)| set_cookie(request, name, value));
            }
            Location::Header => set_header(request, &self.name, value),
            Location::Cookie => set_cookie(request, &self.name, value),
            Location::Query => {
                let (address, query) = request.url.split_once('?').unwrap_or((&request.url, ""));
                request.url = format!("{address}?{}", with_pair(query, &self.name, value));
            }
            Location::Body => set_form_field(request, &self.name, value),
            Location::Path => {}
        }
    }
}

/// Leaves the value out, so that no log can hold it.
impl fmt::Debug for Key {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:?} {}: {}", self.location, self.name, self.shown)
    }
}

/// Signs a sign-in, if it goes to the API's origin. Its own headers stay.
pub fn sign_on_origin<'k>(
    keys: impl IntoIterator<Item = &'k Key>,
    request: &mut Request,
    base_url: &str,
) {
    let origin = |url: &str| Url::parse(url).ok().map(|url| url.origin());
    for key in keys {
        let is_taken =
            key.location == Location::Header && Header::find(&request.headers, &key.name).is_some();
        if !is_taken && origin(&request.url) == origin(base_url) {
            key.sign(request);
        }
    }
}

fn made_up_pair() -> String {
    BASE64_STANDARD.encode(format!("{MADE_UP}:{MADE_UP}"))
}

pub fn is_made_up(value: &str) -> bool {
    value.ends_with(MADE_UP) || value == made_up_pair()
}

/// Where a scheme's credential goes, and the template of its value.
pub fn carrier(kind: &SchemeKind) -> Option<(Location, &str, &'static str)> {
    let template = match kind {
        SchemeKind::ApiKey { location, name } => return Some((*location, name, "{token}")),
        SchemeKind::Http(scheme) if scheme == "basic" => "Basic {token}",
        SchemeKind::Http(scheme) if scheme == "token" => "Token {token}",
        SchemeKind::Http(scheme) if scheme == "bearer" || scheme == "jwt" => "Bearer {token}",
        SchemeKind::OAuth2 | SchemeKind::OpenIdConnect => "Bearer {token}",
        SchemeKind::Http(_) | SchemeKind::MutualTls => return None,
    };
    Some((Location::Header, "Authorization", template))
}

/// `REDACTED-AUTH`, then each part after a dot.
pub fn mask(parts: &[&str]) -> String {
    let is_odd = |letter: char| !letter.is_ascii_alphanumeric() && !"-._~".contains(letter);
    let join = |mask: String, part: &&str| mask + "." + &part.replace(is_odd, "_");
    parts.iter().fold("REDACTED-AUTH".to_owned(), join)
}

/// The names and values in a `Cookie` header.
pub fn cookies(header: &str) -> impl Iterator<Item = (&str, &str)> {
    header.split(';').filter_map(|pair| pair.trim().split_once('='))
}

pub fn set_header(request: &mut Request, name: &str, value: &str) {
    let mut headers = request.headers.iter_mut();
    match headers.find(|header| header.name.eq_ignore_ascii_case(name)) {
        Some(header) => value.clone_into(&mut header.value),
        None => request.headers.push(Header { name: name.to_owned().into(), value: value.into() }),
    }
}

fn set_cookie(request: &mut Request, name: &str, value: &str) {
    let all =
        Header::find(&request.headers, "cookie").unwrap_or_default().split(';').map(str::trim);
    let others = all.filter(|pair| !pair.is_empty() && pair.split('=').next() != Some(name));
    let others: String = others.flat_map(|pair| [pair, "; "]).collect();
    set_header(request, "Cookie", &format!("{others}{name}={value}"));
}

fn with_pair(pairs: &str, name: &str, value: &str) -> String {
    let is_other = |pair: &&str| {
        form_urlencoded::parse(pair.as_bytes()).next().is_some_and(|(other, _)| other != name)
    };
    let others: String = pairs.split('&').filter(is_other).flat_map(|pair| [pair, "&"]).collect();
    let [name, value] = [name, value].map(|text| utf8_percent_encode(text, NOT_UNRESERVED));
    format!("{others}{name}={value}")
}

fn set_form_field(request: &mut Request, name: &str, value: &str) {
    let Some(body) = &mut request.body else { return };
    if body.media_type.starts_with("application/x-www-form-urlencoded") {
        body.bytes = with_pair(&String::from_utf8_lossy(&body.bytes), name, value).into();
    } else if let Some((_, boundary)) = body.media_type.split_once("boundary=") {
        let boundary = format!("--{}", boundary.trim_matches('"'));
        let head = format!("{boundary}\r\nContent-Disposition: form-data; name=\"{name}\"\r\n\r\n");
        // The field is put first, so that is where it is found again.
        let rest = match body.bytes.strip_prefix(head.as_bytes()) {
            Some(old) => old.splitn(2, |byte| *byte == b'\n').nth(1).unwrap_or_default(),
            None => &body.bytes,
        };
        body.bytes = [head.as_bytes(), value.as_bytes(), b"\r\n", rest].concat().into();
    }
}
