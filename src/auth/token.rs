//! What a sign-in yields, and finding it in a reply.

use std::collections::VecDeque;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;

use super::cookies::CookieJar;
use super::key::{Key, mask};
use super::secret::{Matched, PIECE, Secret, claims};
use super::spotting::{is_opaque, is_secret_name, letters};
use crate::document::Location;
use crate::exchange::{Header, Response, texts};

/// Best first.
const TOKEN_NAMES: [&str; 10] = [
    "accesstoken",
    "token",
    "authtoken",
    "jwt",
    "jwttoken",
    "bearertoken",
    "idtoken",
    "access",
    "sessiontoken",
    "key",
];

#[derive(Clone, Default)]
pub struct Token {
    pub keys: Vec<Key>,
    /// Counted from when it was asked for.
    pub lifetime: Option<Duration>,
    /// Secrets that came with it and are not sent to the API, such as a refresh token.
    pub companions: Vec<Secret>,
    pub(super) jar: CookieJar,
}

/// Where in a request a token goes.
#[derive(Clone, Debug, PartialEq)]
pub struct Carrier {
    pub location: Location,
    pub name: String,
    pub template: String,
}

impl Carrier {
    pub fn authorization(template: &str) -> Self {
        Self { location: Location::Header, name: "Authorization".into(), template: template.into() }
    }

    pub fn key(&self, token: &str) -> Key {
        // A header that the token was taken from may say `Bearer` already.
        let word = self.template.trim_end_matches("{token}");
        let token = token.strip_prefix(word).unwrap_or(token);
        Key::new(self.location, &self.name, &self.template, token, &mask(&["token"]))
    }
}

impl Token {
    /// `reply` is the JSON that came with it, which may say when it expires.
    pub fn new(
        text: &str,
        carrier: &Carrier,
        reply: &Value,
        now: Timestamp,
    ) -> Result<Self, String> {
        if text.is_empty() || !text.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
            return Err("the token is empty, or is not one line of ASCII".to_owned());
        }
        let stated = member(reply, |name, _| (name == "expiresin").then_some(0));
        let stated =
            stated.and_then(|value| value.as_f64().or_else(|| value.as_str()?.parse().ok()));
        let seconds = stated.into_iter().chain(claimed_seconds(text, now)).filter(|one| *one > 0.0);
        let lifetime =
            seconds.reduce(f64::min).and_then(|one| Duration::try_from_secs_f64(one).ok());
        Ok(Self { keys: vec![carrier.key(text)], lifetime, ..Self::coming_with(reply) })
    }

    /// No key yet, but the secrets of the reply that brings it.
    pub fn coming_with(reply: &Value) -> Self {
        let (mask, mut companions) = (mask(&["token"]).into(), Vec::new());
        let _ = texts::for_each("", reply, &mut |_, name, text| {
            if (is_secret_name(name) || name == "refresh") && is_opaque(text) {
                companions.extend(Secret::new(text, &mask, Matched::Whole));
            }
        });
        Self { companions, ..Self::default() }
    }

    /// With these cookies in place of any earlier ones.
    pub fn with_cookies(&self, jar: CookieJar) -> Self {
        let earlier = self.jar.keys();
        let others = self
            .keys
            .iter()
            .filter(|key| !earlier.iter().any(|it| key.is_at(it.location, &it.name)));
        Self { keys: others.cloned().chain(jar.keys()).collect(), jar, ..self.clone() }
    }

    /// If an ordinary reply gives its cookies new values.
    pub fn renewed(&self, response: &Response, url: &str) -> Option<Self> {
        self.jar.renewed(response, url).map(|jar| self.with_cookies(jar))
    }

    pub fn secrets(&self) -> impl Iterator<Item = Secret> {
        self.keys.iter().flat_map(|key| &key.secrets).chain(&self.companions).cloned()
    }

    /// What is still looked for once it is replaced.
    pub fn retired_secrets(&self) -> impl Iterator<Item = Secret> {
        self.secrets().filter(|secret| secret.matched != Matched::InPieces)
    }
}

/// How long a JSON Web Token has left. Our clock is believed only if it agrees with the issuer's.
fn claimed_seconds(token: &str, now: Timestamp) -> Option<f64> {
    const AGREEMENT: f64 = 2.0;
    let claims = claims(token)?;
    let expires = claims["exp"].as_f64()?;
    let by_our_clock = expires - now.as_duration().as_secs_f64();
    let Some(span) = claims["iat"].as_f64().map(|issued| expires - issued) else {
        return Some(by_our_clock);
    };
    Some(if (0.0..AGREEMENT).contains(&(span - by_our_clock)) { by_our_clock } else { span })
}

pub fn json_of(response: &Response) -> Value {
    serde_json::from_str(&text_of(response)).unwrap_or_default()
}

pub fn text_of(response: &Response) -> String {
    let bytes = response.body.as_ref().map_or(&[][..], |body| &body.bytes);
    crate::text::decode_lossily(bytes).trim().to_owned()
}

/// The likeliest token in a JSON reply whose layout nobody has told us.
pub fn likeliest(reply: &Value) -> Option<&str> {
    let rank = |name: &str, value: &Value| {
        let text = value.as_str().filter(|text| text.len() >= SHORTEST_GUESS)?;
        let is_other = ["refresh", "csrf", "xsrf"].iter().any(|word| name.contains(word));
        let looks_like_one = name.ends_with("token") || text.starts_with("eyJ");
        let fallback = (looks_like_one && !is_other).then_some(TOKEN_NAMES.len());
        TOKEN_NAMES.iter().position(|known| *known == name).or(fallback)
    };
    member(reply, rank)?.as_str()
}

const SHORTEST_GUESS: usize = 4;

/// The same for a whole reply, which may have it in a header or as its only content.
pub fn likeliest_in(response: &Response, json: &Value) -> Option<String> {
    let headers = ["authorization", "x-auth-token", "x-access-token"];
    let in_header = || headers.iter().find_map(|name| Header::find(&response.headers, name));
    let body = json.as_str().map_or_else(|| text_of(response), str::to_owned);
    let is_bare = body.len() >= 2 * PIECE && !body.contains([' ', '{', '<', '\n']);
    let found = likeliest(json).or_else(in_header).or(is_bare.then_some(&*body))?;
    found.rsplit(' ').next().map(str::to_owned)
}

/// The member of the best rank; of those, the shallowest.
fn member(root: &Value, rank: impl Fn(&str, &Value) -> Option<usize>) -> Option<&Value> {
    let (mut to_open, mut ranked) = (VecDeque::from([root]), Vec::new());
    while let Some(holder) = to_open.pop_front() {
        for (name, value) in holder.as_object().into_iter().flatten() {
            ranked.extend(rank(&letters(name), value).map(|rank| (rank, value)));
            to_open.push_back(value);
        }
    }
    ranked.into_iter().min_by_key(|(rank, _)| *rank).map(|(_, value)| value)
}

#[cfg(test)]
mod tests {
    use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
    use serde_json::json;

    use super::*;

    fn lifetime(claims: Value, reply: Value) -> Option<f64> {
        let text = format!("eyJ9.{}.x", BASE64_URL_SAFE_NO_PAD.encode(claims.to_string()));
        let now = Timestamp::from_millisecond(1_000_500).unwrap();
        let token = Token::new(&text, &Carrier::authorization("{token}"), &reply, now).unwrap();
        token.lifetime.map(|lifetime| lifetime.as_secs_f64())
    }

    #[test]
    fn expiry_comes_from_the_reply_or_the_token_whatever_the_issuers_clock() {
        assert_eq!(lifetime(json!({}), json!({})), None);
        assert_eq!(lifetime(json!({}), json!({"data": {"expiresIn": "60"}})), Some(60.0));
        assert_eq!(
            lifetime(json!({"iat": 1000, "exp": 1060}), json!({"expires_in": 60})),
            Some(59.5)
        );
        assert_eq!(lifetime(json!({"iat": 9000, "exp": 9060}), json!({})), Some(60.0));
        assert_eq!(lifetime(json!({"exp": 5}), json!({})), None);
    }

    #[test]
    fn the_access_token_is_preferred_to_others() {
        let reply = json!({"refreshToken": "r-1234", "user": {"key": "k-1234", "token": "t-1234"}});
        assert_eq!(likeliest(&reply), Some("t-1234"));
        assert_eq!(likeliest(&json!({"refresh_token": "r-1234"})), None);
    }
}
