//! The options that say who the run is, and what they give before the document is read.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use super::file;
use super::given::{self, Given};
use super::guessing::is_credential_header;
use super::key::Key;
use super::login::{Setback, SignInChannel, User};
use super::token::Token;
use crate::document::{Location, SchemeKind, SecurityScheme};
use crate::settings::Settings;
use crate::settings::file::UserFile;

const VARIABLE: &str = "RESTEST_AUTH";

#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Signing in", about = None, long_about = None)]
pub struct AuthOptions {
    /// A credential: KEY, SCHEME=KEY, header:NAME=KEY, query:NAME=KEY or cookie:NAME=KEY.
    /// Repeatable; RESTEST_AUTH holds one more
    #[arg(long, value_name = "KEY")]
    pub auth: Vec<String>,
    /// Users and how they sign in: a login, OAuth 2, a command, or fixed headers
    #[arg(long, value_name = "FILE")]
    pub auth_file: Option<PathBuf>,
    /// A header for every request, as 'Name: value'. Repeatable
    #[arg(long, short = 'H', value_name = "HEADER")]
    pub header: Vec<String>,
    /// Read once, since the file may be a pipe.
    #[arg(skip)]
    users: Arc<OnceLock<Result<Vec<User>, String>>>,
    /// A document may be many files, and one sign-in serves for all.
    #[arg(skip)]
    early: Arc<OnceLock<Result<EarlySignIn, String>>>,
}

/// A sign-in that was made to fetch the document.
#[derive(Clone, Default)]
pub struct EarlySignIn {
    token: Token,
    pub refresh: Option<String>,
}

impl std::fmt::Debug for AuthOptions {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.debug_struct("AuthOptions").field("auth_file", &self.auth_file).finish_non_exhaustive()
    }
}

impl AuthOptions {
    /// Refuses what is wrong whatever the document says, so that nothing is sent first.
    pub fn check(&self) -> Result<(), String> {
        let mut by_place = self.auth.iter().filter(|text| given::names_a_place(text));
        by_place
            .try_for_each(|text| given::parse(text, &[], &[]).map(drop))
            .map_err(|why| format!("--auth: {why}"))?;
        self.users().and(self.headers()).map(drop)
    }

    /// Takes the users of the project file, unless there is an auth file.
    pub fn fall_back_on(&self, users: Option<UserFile>) {
        if let Some(users) = users.filter(|_| self.auth_file.is_none()) {
            let read = || file::users(&users, &|name| std::env::var(name).ok());
            self.users.get_or_init(|| read().map_err(|problem| problem.to_string()));
        }
    }

    pub fn is_given(&self) -> bool {
        let is_in_variable = std::env::var_os(VARIABLE).is_some_and(|key| !key.is_empty());
        is_in_variable || self.auth_file.is_some() || self.auth.len() + self.header.len() > 0
    }

    /// The server's words, if it refused the sign-in that fetching the document needed.
    pub fn refusal(&self) -> Option<&String> {
        self.early.get()?.as_ref().err()
    }

    pub(super) fn early_refresh_token(&self) -> Option<String> {
        self.early.get()?.as_ref().ok()?.refresh.clone()
    }

    pub(super) fn users(&self) -> Result<&[User], String> {
        let read = || self.auth_file.as_deref().map_or(Ok(Vec::new()), file::read);
        let users = self.users.get_or_init(|| read().map_err(|problem| problem.to_string()));
        users.as_deref().map_err(String::clone)
    }

    /// People give tokens with `--header` too, so one that may be a credential is masked.
    pub(super) fn headers(&self) -> Result<Vec<Key>, String> {
        let read = |text: &String| {
            let key = given::header(text).map_err(|why| format!("--header: {why}"))?;
            Ok(match key.is_named_like_a_key() {
                true => key.masked(),
                false if is_credential_header(&key.name, &key.value) => key.masked_in_case(),
                false => key,
            })
        };
        self.header.iter().map(read).collect()
    }

    pub(super) fn keys(
        &self,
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
            // Two schemes may share a header, since each operation takes one of them.
            let is_second = earlier.iter().any(|one| {
                one.key.is_at(given.key.location, &given.key.name)
                    && one.scheme.as_ref().zip(given.scheme.as_ref()).is_none_or(|(a, b)| a == b)
            });
            Ok((given, is_second))
        };
        let mut keys = Vec::new();
        for (at, text) in self.auth.iter().enumerate() {
            let which =
                if self.auth.len() > 1 { format!(" (number {})", at + 1) } else { "".into() };
            match read(text, &keys).map_err(|why| format!("--auth{which}: {why}"))? {
                (_, true) => {
                    return Err(format!("--auth{which}: another key has that place already"));
                }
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

    fn typed(&self) -> impl Iterator<Item = String> {
        variable().into_iter().chain(self.auth.iter().cloned())
    }

    /// The keys whose place is known without the document.
    pub fn placed_keys(&self) -> Vec<Key> {
        let typed = self.typed().filter_map(|text| Some(given::parse(&text, &[], &[]).ok()?.key));
        let first_user = self.users().unwrap_or_default().iter().take(1);
        let fixed = first_user.flat_map(|user| user.fixed.clone());
        self.headers().unwrap_or_default().into_iter().chain(typed).chain(fixed).collect()
    }

    /// What else may open a document that those did not: the first user's token, or a scheme's
    /// key taken for a bearer token or a name and password.
    pub async fn further_keys(&self, gate: &impl SignInChannel) -> Result<Vec<Key>, String> {
        let Some(user) = self.users()?.first().filter(|user| user.login.is_some()) else {
            return Ok(self.typed().filter_map(|text| guess(&text)).collect());
        };
        if self.early.get().is_none() {
            let mut refresh = None;
            let result = match user.enrol(gate, &mut refresh).await {
                Ok(token) => Ok(EarlySignIn { token, refresh }),
                Err(Setback::Refused(words)) => Err(words),
                Err(setback) => return Err(setback.words().to_owned()),
            };
            self.early.get_or_init(|| result);
        }
        let early = self.early.get().cloned().transpose()?;
        Ok(early.unwrap_or_default().token.keys)
    }
}

fn guess(text: &str) -> Option<Key> {
    let named = text.trim_end_matches('=').split_once('=').map(|(name, _)| name);
    let kind = SchemeKind::Http(if text.contains(':') { "basic" } else { "bearer" }.to_owned());
    let scheme = SecurityScheme { name: named.unwrap_or_default().to_owned(), kind };
    let given = given::parse(text, &[scheme], &[]).ok()?;
    given.scheme.map(|_| given.key)
}

fn variable() -> Option<String> {
    let value = std::env::var_os(VARIABLE)?.to_string_lossy().into_owned();
    Some(value.trim_end_matches(['\r', '\n']).to_owned()).filter(|value| !value.is_empty())
}
