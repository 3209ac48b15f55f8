//! Who the run is.

use std::borrow::Cow;

use indexmap::IndexSet;

use super::account::has_sign_up;
use super::given::Given;
use super::key::{Key, carrier, sign_on_origin};
use super::login::{Call, Login, User};
use super::options::AuthOptions;
use super::schemes::Carried;
use super::secret::{Secret, names_in};
use super::token::Token;
use crate::document::{Api, Location, OpId, SchemeKind};
use crate::exchange::{Place, Request};
use crate::settings::Settings;

/// Who the run is. Tokens that change live in the Sender.
#[derive(Clone, Default)]
pub struct Credentials {
    pub(super) given: Vec<Given>,
    /// `--header`s that are not known to sign a request. Those that may are masked all the same.
    headers: Vec<Key>,
    /// For each operation, the given keys that go with it.
    carried: Vec<Carried>,
    /// The auth file's first two.
    users: Vec<User>,
    refresh_token: Option<String>,
    may_sign_up: bool,
    /// The first user, as the file tells and then as the latest sign-in shows.
    first_user: Outline,
}

/// What anyone may know of a user.
#[derive(Clone, Default)]
struct Outline {
    /// With their masks for values.
    keys: Vec<Key>,
    identities: Vec<String>,
}

impl Outline {
    fn of(user: &User, token: &[Key], given: &[Given]) -> Self {
        let keys = user.fixed.iter().chain(token);
        let telling = token.iter().chain(given.iter().map(|given| &given.key));
        let claimed = telling.flat_map(|key| names_in(&key.value));
        let identities: IndexSet<_> = user.identities.iter().cloned().chain(claimed).collect();
        Self {
            keys: keys.map(|key| Key::plain(key.location, &key.name, &key.shown)).collect(),
            identities: identities.into_iter().collect(),
        }
    }
}

impl Credentials {
    /// The error is a refusal (exit 2) that never repeats a key; warnings go to `warn`.
    pub fn resolve(
        options: &AuthOptions,
        api: &Api,
        settings: &Settings,
        warn: &mut dyn FnMut(String),
    ) -> Result<Self, String> {
        let mut given = options.keys(&api.security_schemes, settings, warn)?;
        let carriers: Vec<_> =
            api.security_schemes.iter().filter_map(|scheme| carrier(&scheme.kind)).collect();
        let (secret, headers): (Vec<_>, _) = options.headers()?.into_iter().partition(|key| {
            key.is_named_like_a_key() || carriers.iter().any(|one| key.is_at(one.0, one.1))
        });
        for key in secret.iter().map(Key::masked) {
            if given.iter().any(|one| one.key.is_at(key.location, &key.name)) {
                return Err(format!("--header: another key has the header {} already", key.name));
            }
            given.push(Given { key, scheme: None });
        }
        let mut users = options.users()?.to_vec();
        if users.len() > 2 {
            warn(format!("the auth file has {} users; the first two are used", users.len()));
            users.truncate(2);
        }
        users.iter_mut().for_each(|user| look_up_endpoints(user, api));
        let first = users.first().cloned().unwrap_or_default();
        let token = first.carrier().map(|carrier| carrier.key(""));
        let is_nobody = given.is_empty() && users.is_empty();
        let mut credentials = Self {
            may_sign_up: is_nobody && settings.auth.sign_up && has_sign_up(api),
            refresh_token: options.early_refresh_token(),
            first_user: Outline::of(&first, token.as_slice(), &given),
            given,
            headers,
            users,
            ..Self::default()
        };
        credentials.carried = api.operations.iter().map(|op| credentials.carry(api, op)).collect();
        Ok(credentials)
    }

    /// Whether the operation's requests carry a credential.
    pub fn signs(&self, op: OpId) -> bool {
        self.held(op).next().is_some()
    }

    /// Whether a declared input takes a credential, and so is never generated or mutated.
    pub fn fills(&self, op: OpId, place: &Place) -> bool {
        let mut keys = self.held(op).chain(&self.headers);
        place.segments.len() == 1 && keys.any(|key| key.is_at(place.location, place.name()))
    }

    /// Whether a token that the run holds, or may come to hold, can be replaced when it is lost.
    pub fn can_sign_in(&self) -> bool {
        self.may_sign_up || self.users.first().is_some_and(|user| user.login.is_some())
    }

    /// The operation by which the first user signs in, if the document has it.
    pub fn login_operation(&self, api: &Api) -> Option<OpId> {
        let Login::Endpoint(Call { request, .. }, _) = self.users.first()?.login.as_ref()? else {
            return None;
        };
        let mut all = api.operations.iter();
        Some(all.find(|one| one.path == request.url && one.method == request.method)?.id)
    }

    pub fn has_second_user(&self) -> bool {
        self.users.len() > 1
    }

    /// The user names that the credentials reveal: a Basic name, a JWT's subject, a login's name.
    /// Those of a token, or of an account that the run makes, are known once it has signed in.
    pub fn identities(&self) -> &[String] {
        &self.first_user.identities
    }

    /// Gives a request that was never sent the headers and masks that it would have had.
    pub fn show(&self, op: OpId, request: &mut Request) {
        self.headers.iter().chain(self.held(op)).for_each(|key| key.put(&key.shown, request));
    }

    /// The given keys that go with an operation, whichever user sends it.
    pub fn keys(&self, op: OpId) -> &[Key] {
        self.carried.get(op.0).map_or(&[], |it| &it.keys)
    }

    /// Whether the operation wants a given key in the place of the user's token.
    pub fn outranks_user(&self, op: OpId) -> bool {
        self.carried.get(op.0).is_some_and(|carried| carried.outranks_user)
    }

    /// Those of a token's keys that go with an operation. Cookies go everywhere, as in a browser.
    pub fn taken<'k>(&self, op: OpId, keys: &'k [Key]) -> Cow<'k, [Key]> {
        let others = keys.iter().filter(|key| !key.is_at(Location::Header, "authorization"));
        match self.carried.get(op.0).is_some_and(|carried| carried.opts_out) {
            true => others.cloned().collect(),
            false => keys.into(),
        }
    }

    pub fn plain_headers(&self) -> &[Key] {
        &self.headers
    }

    pub fn users(&self) -> &[User] {
        &self.users
    }

    /// The first user's latest, if fetching the document took a sign-in.
    pub fn refresh_token(&self) -> Option<String> {
        self.refresh_token.clone()
    }

    /// Every secret that the user gave.
    pub fn secrets(&self) -> Vec<Secret> {
        let keys = self.given.iter().map(|given| &given.key).chain(&self.headers);
        let given = keys.flat_map(|key| key.secrets.clone());
        given.chain(self.users.iter().flat_map(User::all_secrets)).collect()
    }

    /// Who the run is, now that its first user has this token. `None` if that tells nothing.
    pub fn signed_in(&self, user: &User, token: &Token) -> Option<Self> {
        let first_user = Outline::of(user, &token.keys, &self.given);
        (!token.keys.is_empty()).then(|| Self { first_user, ..self.clone() })
    }

    /// A sign-in on the API's own origin carries what every request does, such as a gateway's key.
    pub fn sign_errand(&self, request: &mut Request, base_url: &str) {
        let is_for_all =
            |it: &&Given| it.scheme.is_none() || !it.key.is_at(Location::Header, "authorization");
        let given = self.given.iter().filter(is_for_all).map(|given| &given.key);
        sign_on_origin(self.headers.iter().chain(given), request, base_url);
    }

    pub(super) fn may_sign_up(&self) -> bool {
        self.may_sign_up
    }

    /// The keys that the first user's requests carry. Only their places and masks are to be used.
    pub(super) fn held(&self, op: OpId) -> impl Iterator<Item = &Key> {
        self.keys(op).iter().chain(self.user_keys())
    }

    pub(super) fn user_keys(&self) -> &[Key] {
        &self.first_user.keys
    }

    /// Whether the first user's login sets cookies, whose names only the reply will tell.
    pub(super) fn expects_cookies(&self) -> bool {
        let login = self.users.first().and_then(|user| user.login.as_ref());
        matches!(login, Some(Login::Endpoint(call, _)) if call.awaits_cookies)
    }
}

fn look_up_endpoints(user: &mut User, api: &Api) {
    let is_a_cookie = |name: &String| {
        let scheme = api.security_schemes.iter().find(|scheme| scheme.name == *name);
        scheme.is_some_and(|it| {
            matches!(it.kind, SchemeKind::ApiKey { location: Location::Cookie, .. })
        })
    };
    let mut requirements = api.operations.iter().flat_map(|it| it.security.iter().flatten());
    let login = match &mut user.login {
        Some(Login::Endpoint(call, _)) => {
            call.awaits_cookies |=
                requirements.any(|all| all.len() > 1 && all.iter().any(is_a_cookie));
            Some(call)
        }
        _ => None,
    };
    for call in login.into_iter().chain(&mut user.creation) {
        call.is_documented = api.operations.iter().any(|one| one.path == call.request.url);
    }
}
