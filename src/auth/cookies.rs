//! The cookies of a session (RFC 6265).

use std::time::Duration;

use cookie_store::{Cookie, CookieExpiration, CookieStore, RawCookie};
use jiff::Timestamp;
use percent_encoding::percent_decode_str;
use url::Url;

use super::key::{Key, mask};
use super::secret::PIECE;
use crate::document::Location;
use crate::exchange::{Header, Response};

/// Cookies that frameworks want repeated in a header, against forged requests.
const REPEATED: [(&str, &str); 5] = [
    ("XSRF-TOKEN", "X-XSRF-TOKEN"),
    ("csrftoken", "X-CSRFToken"),
    ("CSRF-TOKEN", "X-CSRF-TOKEN"),
    ("csrf_access_token", "X-CSRF-TOKEN"),
    ("_xsrf", "X-XSRFToken"),
];

#[derive(Clone, Default)]
pub struct CookieJar(CookieStore);

impl CookieJar {
    /// What a login sets for the API's host. A test copy often runs under another name than its
    /// cookies state, so if that leaves none, all are taken.
    pub fn of_login(response: &Response, login: &Url, api: &Url) -> Self {
        let mut store = CookieStore::new();
        store.store_response_cookies(set_by(response), login);
        if store.iter_unexpired().any(|cookie| cookie.domain.matches(api)) {
            let kept = store.iter_unexpired().filter(|cookie| cookie.domain.matches(api));
            return Self(
                CookieStore::from_cookies(kept.cloned().map(Ok::<_, ()>), false)
                    .unwrap_or_default(),
            );
        }
        let mut store = CookieStore::new();
        store.store_response_cookies(set_by(response).map(without_domain), api);
        Self(store)
    }

    /// The jar after an ordinary reply, if that renews or deletes a cookie of the session. No other is
    /// taken up, since a bug's steps would then depend on what they do not show.
    pub fn renewed(&self, response: &Response, url: &str) -> Option<Self> {
        let held = || self.0.iter_unexpired();
        held().next().and(Header::find(&response.headers, "set-cookie"))?;
        let url = Url::parse(url).ok()?;
        let is_news = |new: &RawCookie| {
            let mut old = held().filter(|old| old.name() == new.name()).peekable();
            (old.peek().is_some() || REPEATED.iter().any(|(name, _)| *name == new.name()))
                && old.all(|old| old.value() != new.value())
        };
        let news = set_by(response).filter(is_news).map(without_domain);
        let news = news.filter_map(|it| Cookie::try_from_raw_cookie(&it, &url).ok());
        let mut news = news.peekable();
        news.peek()?;
        let news: Vec<_> = news.collect();
        let kept = held().filter(|old| {
            news.iter().all(|new| (new.name(), &new.path) != (old.name(), &old.path))
        });
        let live = news.iter().filter(|it| !it.is_expired() && !it.value().is_empty());
        let all: Vec<_> = kept.chain(live).cloned().collect();
        // A logout's reply ends the session by itself, and a 401 then asks for a new one.
        all.iter().any(|it| is_secret(it.value())).then_some(())?;
        let all = all.into_iter().map(Ok::<_, ()>);
        CookieStore::from_cookies(all, false).ok().map(Self)
    }

    /// Of two of one name, the one for the longer path comes later, and so counts.
    pub fn keys(&self) -> Vec<Key> {
        let mut cookies: Vec<_> =
            self.0.iter_unexpired().filter(|it| !it.value().is_empty()).collect();
        cookies.sort_by_key(|cookie| cookie.path.len());
        let keys_of = |cookie: &Cookie| {
            let key = |location, name, value: &str| {
                let mut key =
                    Key::new(location, name, "{token}", value, &mask(&["cookie", cookie.name()]));
                key.secrets.retain(|_| is_secret(value));
                Key { within: Some(cookie.path.clone()).filter(|path| &**path != "/"), ..key }
            };
            let decoded = percent_decode_str(cookie.value_trimmed()).decode_utf8_lossy();
            let repeated = REPEATED
                .iter()
                .filter(|(name, _)| *name == cookie.name() && !decoded.contains(char::is_control));
            let headers = repeated.map(|(_, header)| key(Location::Header, header, &decoded));
            headers
                .chain([key(Location::Cookie, cookie.name(), cookie.value())])
                .collect::<Vec<_>>()
        };
        cookies.into_iter().flat_map(keys_of).collect()
    }

    /// Until the first secret one expires.
    pub fn lifetime(&self, now: Timestamp) -> Option<Duration> {
        let secret = self.0.iter_unexpired().filter(|cookie| is_secret(cookie.value()));
        let ends = secret.filter_map(|cookie| match cookie.expires {
            CookieExpiration::AtUtc(end) => {
                Timestamp::from_nanosecond(end.unix_timestamp_nanos()).ok()
            }
            CookieExpiration::SessionEnd => None,
        });
        Some(ends.min()?.duration_since(now).unsigned_abs())
    }
}

/// Whoever sets a cookie with no path at `/auth/login` means it for the whole API.
fn set_by(response: &Response) -> impl Iterator<Item = RawCookie<'static>> {
    let lines = Header::all(&response.headers, "set-cookie");
    lines.filter_map(|line| RawCookie::parse(line.to_owned()).ok()).map(|mut cookie| {
        if cookie.path().is_none() {
            cookie.set_path("/");
        }
        cookie
    })
}

fn without_domain(mut cookie: RawCookie<'static>) -> RawCookie<'static> {
    cookie.unset_domain();
    cookie
}

/// A short or wordy value is a preference or a name, which replies are free to hold.
fn is_secret(value: &str) -> bool {
    value.len() >= PIECE && !value.bytes().all(|byte| byte.is_ascii_lowercase())
}
