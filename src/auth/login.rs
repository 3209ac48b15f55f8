//! A user, and the ways in which one signs in. Sending is left to a [`SignInChannel`].

use std::time::{Duration, UNIX_EPOCH};

use jiff::Timestamp;
use serde_json::Value;
use url::{Position, Url};

use super::cookies::CookieJar;
use super::key::{Key, sign_on_origin};
use super::masker::Masker;
use super::oauth::OAuth;
use super::redactor::text_for_output;
use super::secret::Secret;
use super::token::{Carrier, Token, json_of, likeliest, likeliest_in, text_of};
use crate::document::Method;
use crate::exchange::{Header, Outcome, Request, Response};
use crate::text::printable;

const LONGEST_QUOTE: usize = 300;
const MOST_REDIRECTS: usize = 5;

/// The world outside, as signing in needs it.
pub trait SignInChannel {
    /// With no final slash.
    fn base_url(&self) -> &str;
    fn time(&self) -> Timestamp;
    /// Sends to the origin that the request's URL names.
    fn send(&self, request: Request) -> impl Future<Output = Outcome>;
    /// What a program prints, or why it failed.
    fn run(&self, command: &[String]) -> impl Future<Output = Result<String, String>>;
}

/// A user's fixed headers go with its sign-ins too, on the API's own origin.
struct AsUser<'a, C>(&'a C, &'a User);

impl<C: SignInChannel> SignInChannel for AsUser<'_, C> {
    fn base_url(&self) -> &str {
        self.0.base_url()
    }

    fn time(&self) -> Timestamp {
        self.0.time()
    }

    async fn send(&self, mut request: Request) -> Outcome {
        sign_on_origin(&self.1.fixed, &mut request, self.base_url());
        self.0.send(request).await
    }

    async fn run(&self, command: &[String]) -> Result<String, String> {
        self.0.run(command).await
    }
}

/// Why there is no token.
#[derive(Clone, Debug)]
pub enum Setback {
    /// The answer was no, and asking again could lock the account.
    Refused(String),
    /// It may work later, perhaps after a stated wait.
    Unavailable(String, Option<Duration>),
    /// The API itself did not answer.
    ApiSilent(String),
}

impl Setback {
    pub fn words(&self) -> &str {
        let (Self::Refused(words) | Self::Unavailable(words, _) | Self::ApiSilent(words)) = self;
        words
    }

    pub(super) fn reworded(mut self, change: impl FnOnce(&str) -> String) -> Self {
        let (Self::Refused(words) | Self::Unavailable(words, _) | Self::ApiSilent(words)) =
            &mut self;
        *words = change(words);
        self
    }
}

#[derive(Clone, Default)]
pub struct User {
    pub name: String,
    /// They go with every request.
    pub fixed: Vec<Key>,
    pub login: Option<Login>,
    /// Makes the account.
    pub creation: Option<Call>,
    /// How long a token lasts, if the server does not say.
    pub lifetime: Option<Duration>,
    /// Passwords and the like, which only sign-ins carry.
    pub secrets: Vec<Secret>,
    /// What the API knows the user as.
    pub identities: Vec<String>,
}

#[derive(Clone)]
pub enum Login {
    Endpoint(Call, Proof),
    OAuth(OAuth, Carrier),
    Command(Vec<String>, Carrier),
}

/// What a login's reply holds.
#[derive(Clone)]
pub enum Proof {
    Cookies,
    /// At this JSON Pointer.
    InBody(String, Carrier),
    InHeader(String, Carrier),
    /// Whatever looks like a token, and any cookies.
    Unknown(Carrier),
}

/// A request whose URL may be only a path on the API's server.
#[derive(Clone)]
pub struct Call {
    pub request: Request,
    /// The document lists that path, so it is likely to lie below the base URL's own.
    pub is_documented: bool,
    /// The user expects it to set cookies, beside any token.
    pub awaits_cookies: bool,
}

impl std::fmt::Debug for User {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "User({})", self.name)
    }
}

impl User {
    /// Signs in once. `refresh` holds the latest OAuth refresh token.
    pub async fn sign_in(
        &self,
        gate: &impl SignInChannel,
        refresh: &mut Option<String>,
    ) -> Result<Token, Setback> {
        let gate = &AsUser(gate, self);
        let token = match &self.login {
            None => Ok(Token::default()),
            Some(Login::Endpoint(call, proof)) => call.log_in(proof, gate).await,
            Some(Login::OAuth(oauth, carrier)) => oauth.obtain(carrier, gate, refresh).await,
            Some(Login::Command(command, carrier)) => printed_token(command, carrier, gate).await,
        };
        let token = token.map_err(|setback| self.explain("signing in", setback))?;
        let lifetime = token.lifetime.into_iter().chain(self.lifetime).min();
        Ok(Token { lifetime, ..token })
    }

    /// Makes the account, if there is a way to, and signs in.
    pub async fn enrol(
        &self,
        gate: &impl SignInChannel,
        refresh: &mut Option<String>,
    ) -> Result<Token, Setback> {
        let Some(creation) = &self.creation else { return self.sign_in(gate, refresh).await };
        match creation
            .send(&AsUser(gate, self))
            .await
            .map_err(|setback| self.explain("signing up", setback))
        {
            Ok(_) => self.sign_in(gate, refresh).await,
            // The account may be there already.
            Err(Setback::Refused(why)) => (self.sign_in(gate, refresh).await)
                .map_err(|setback| setback.reworded(|words| format!("{why}; then {words}"))),
            Err(setback) => Err(setback),
        }
    }

    /// Where its token goes, if that is known beforehand.
    pub fn carrier(&self) -> Option<&Carrier> {
        match self.login.as_ref()? {
            Login::Endpoint(_, Proof::Cookies) => None,
            Login::Endpoint(
                _,
                Proof::InBody(_, to) | Proof::InHeader(_, to) | Proof::Unknown(to),
            )
            | Login::OAuth(_, to)
            | Login::Command(_, to) => Some(to),
        }
    }

    /// Whether every sign-in uses up a refresh token.
    pub fn lives_on_refresh(&self) -> bool {
        matches!(&self.login, Some(Login::OAuth(oauth, _)) if oauth.is_refresh_grant())
    }

    pub fn all_secrets(&self) -> impl Iterator<Item = Secret> {
        self.fixed.iter().flat_map(|key| &key.secrets).chain(&self.secrets).cloned()
    }

    /// Servers repeat what they were sent, so their words are masked before they are cut.
    pub(super) fn explain(&self, doing: &str, setback: Setback) -> Setback {
        setback.reworded(|words| {
            let mut words = words.to_owned();
            Masker::for_one_use(self.all_secrets()).text(&mut words);
            let words =
                text_for_output(&words, None).split_whitespace().collect::<Vec<_>>().join(" ");
            printable(&format!("{doing} as {} failed: {words:.LONGEST_QUOTE$}", self.name))
                .into_owned()
        })
    }
}

impl Call {
    pub fn new(request: Request) -> Self {
        Self { request, is_documented: false, awaits_cookies: false }
    }

    /// Gives the reply and the address that it came from, unless it says that the call failed.
    pub async fn send(&self, gate: &impl SignInChannel) -> Result<(Response, Url), Setback> {
        let base = Url::parse(gate.base_url()).expect("the base URL was checked");
        let (mut url, other) = self.addresses(&base);
        let mut outcome = self.follow(&mut url, gate).await;
        if let (Some(other), Some(404 | 405)) = (other, outcome.status()) {
            url = other;
            outcome = self.follow(&mut url, gate).await;
        }
        let moved = outcome.redirection(&url);
        let is_the_api = Url::parse(&url).is_ok_and(|url| url.origin() == base.origin());
        let called =
            format!("{} {}", self.request.method.as_str(), url.split('?').next().unwrap_or(""));
        let response = match outcome {
            Outcome::Answered(response) => response,
            Outcome::Failed { reason, .. } if is_the_api => {
                return Err(Setback::ApiSilent(format!("{called}: {reason}")));
            }
            Outcome::Failed { reason, .. } | Outcome::Malformed { reason, .. } => {
                return Err(Setback::Unavailable(format!("{called}: {reason}"), None));
            }
        };
        let header = |name| Header::find(&response.headers, name).unwrap_or_default();
        let status = response.status.unwrap_or_default();
        let answer = |words: &str| format!("{called} answered {status} {words}");
        match status {
            // A form's login redirects either way.
            300..400 if header("location").contains("error") => {
                Err(Setback::Refused(answer(header("location"))))
            }
            307 | 308 if let Some(moved) = moved => Err(Setback::Refused(answer(&format!(
                "and redirects to {}; if the sign-in is there, give that address",
                &moved[..Position::AfterPath]
            )))),
            200..400 => Ok((response, Url::parse(&url).unwrap_or(base))),
            408 | 429 | 500.. => {
                let wait =
                    response.retry_after(|| UNIX_EPOCH + gate.time().as_duration().unsigned_abs());
                Err(Setback::Unavailable(answer(&text_of(&response)), wait))
            }
            _ => Err(Setback::Refused(answer(&text_of(&response)))),
        }
    }

    /// Follows redirects within one origin, and keeps their cookies. One that drops the body is
    /// followed only while the login has handed out nothing.
    async fn follow(&self, url: &mut String, gate: &impl SignInChannel) -> Outcome {
        let (mut request, mut cookies, mut hops) = (self.request.clone(), Vec::new(), 0);
        loop {
            let mut outcome = gate.send(Request { url: url.clone(), ..request.clone() }).await;
            let origin = Url::parse(url).ok().map(|url| url.origin());
            let next = outcome.redirection(url).filter(|it| Some(it.origin()) == origin);
            let keeps_method = matches!(outcome.status(), Some(307 | 308));
            let Outcome::Answered(Response { headers, .. }) = &mut outcome else { return outcome };
            headers.splice(..0, cookies);
            let is_done = |next: &Url| {
                Header::find(headers, "set-cookie").is_some() || next.as_str().contains("error")
            };
            let next = next.filter(|it| hops < MOST_REDIRECTS && (keeps_method || !is_done(it)));
            let Some(next) = next.filter(|_| keeps_method || self.awaits_cookies) else {
                return outcome;
            };
            cookies =
                headers.extract_if(.., |it| it.name.eq_ignore_ascii_case("set-cookie")).collect();
            if !keeps_method {
                (request.method, request.body) = (Method::Get, None);
                request.headers.retain(|it| !it.name.eq_ignore_ascii_case("content-type"));
            }
            (*url, hops) = (next[..Position::AfterQuery].to_owned(), hops + 1);
        }
    }

    /// Tools disagree on whether a path starts at the server's root or at the base URL.
    fn addresses(&self, base: &Url) -> (String, Option<String>) {
        let (path, base_path) = (&self.request.url, base.path().trim_end_matches('/'));
        if !path.starts_with('/') {
            return (path.clone(), None);
        }
        let origin = &base[..Position::BeforePath];
        let (from_root, from_base) =
            (format!("{origin}{path}"), format!("{origin}{base_path}{path}"));
        match base_path {
            "" => (from_root, None),
            _ if self.is_documented => (from_base, Some(from_root)),
            _ => (from_root, Some(from_base)),
        }
    }

    async fn log_in(&self, proof: &Proof, gate: &impl SignInChannel) -> Result<Token, Setback> {
        let asked_at = gate.time();
        let (response, url) = self.send(gate).await?;
        let api = Url::parse(gate.base_url()).expect("the base URL was checked");
        let jar = CookieJar::of_login(&response, &url, &api);
        let json = json_of(&response);
        let cookies = Token { lifetime: jar.lifetime(asked_at), ..Token::coming_with(&json) }
            .with_cookies(jar.clone());
        let cookies = Some(cookies).filter(|token| !token.keys.is_empty());
        let keeps_cookies = self.awaits_cookies || matches!(proof, Proof::Unknown(_));
        let token = |text: &str, carrier| {
            let token = Token::new(text, carrier, &json, asked_at)?;
            Ok(if keeps_cookies { token.with_cookies(jar.clone()) } else { token })
        };
        let found = match proof {
            Proof::Cookies => cookies.ok_or("it set no cookie".to_owned()),
            Proof::InHeader(name, carrier) => match Header::find(&response.headers, name) {
                Some(text) => token(text, carrier),
                None => Err(format!("it has no header {name}")),
            },
            Proof::InBody(pointer, carrier) => match json.pointer(pointer) {
                Some(Value::String(text)) => token(text, carrier),
                Some(Value::Number(number)) => token(&number.to_string(), carrier),
                _ if json.is_null() && pointer.len() <= 1 => token(&text_of(&response), carrier),
                _ => Err(format!("it has no text at {pointer}, only {}", outline(&json))),
            },
            Proof::Unknown(carrier) => {
                match likeliest_in(&response, &json).and_then(|text| token(&text, carrier).ok()) {
                    Some(token) => Ok(token),
                    None => cookies.ok_or("it holds no token and no cookie".to_owned()),
                }
            }
        };
        found.map_err(|why| {
            Setback::Refused(format!("the login {}, but {why}", answered(&response)))
        })
    }
}

/// Such as `answered 302, a redirect to /signin`.
pub(super) fn answered(response: &Response) -> String {
    let status = response.status.unwrap_or_default();
    match Header::find(&response.headers, "location").and_then(|to| to.split(['?', '#']).next()) {
        Some(to) if (300..400).contains(&status) => {
            format!("answered {status}, a redirect to {to}")
        }
        _ => format!("answered {status}"),
    }
}

/// The names in a reply without its values, one of which may be the token.
pub(super) fn outline(json: &Value) -> String {
    let Some(members) = json.as_object() else { return "something that is no JSON object".into() };
    let names = members.iter().flat_map(|(name, value)| match value.as_object() {
        Some(inner) => inner.keys().map(|inner| format!("/{name}/{inner}")).collect(),
        None => vec![format!("/{name}")],
    });
    names.collect::<Vec<_>>().join(", ")
}

async fn printed_token(
    command: &[String],
    carrier: &Carrier,
    gate: &impl SignInChannel,
) -> Result<Token, Setback> {
    let asked_at = gate.time();
    let printed = gate.run(command).await.map_err(Setback::Refused)?;
    let json = serde_json::from_str(&printed).unwrap_or_default();
    let text = likeliest(&json).or(json.as_str()).unwrap_or(printed.trim());
    Token::new(text, carrier, &json, asked_at)
        .map_err(|why| Setback::Refused(format!("the command ran, but {why}")))
}
