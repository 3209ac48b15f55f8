//! Operations that could end the run's session, stop the server or empty a collection.

use super::role::{self, Role};
use super::want::names_what_is_removed;
use crate::document::{Api, Location, Operation};
use crate::exchange::{Input, Place, inputs};
use crate::names::Words;

const SELF: &[&str] = &["me", "self", "user", "account", "profile", "current", "my"];
const LOCKING_OUT: &[&str] =
    &["deactivate", "close", "suspend", "disable", "lock", "ban", "cancel"];
const SESSION: &[&str] = &["session", "token", "credential", "secret", "apikey"];
const STOPPING: &[&str] =
    &["shutdown", "restart", "reboot", "maintenance", "halt", "poweroff", "seal", "quit", "freeze"];
const STOPPING_THE_WHOLE: &[&str] =
    &["stop", "pause", "kill", "reset", "lock", "disable", "restore"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hazard {
    EndsSession,
    ChangesCredential,
    StopsServer,
    RemovesUnnamed,
}

impl Hazard {
    /// An operation with a key in its path is no hazard: the key will be of the run's own making.
    pub fn of(api: &Api, operation: &Operation) -> Option<Self> {
        let role = Role::of(api, operation);
        let path = Words::of(&role::segments(operation).collect::<Vec<_>>().join("_"));
        let says = |phrase: &str| path.find(&Words::of(phrase)).is_some();
        if ["logout", "log out", "signout", "sign out", "logoff"].into_iter().any(says) {
            return Some(Self::EndsSession);
        }
        let action = role::action(api, operation);
        let is_bare = action.iter().count() == 1;
        if role == Role::Reads {
            return (is_bare && action.has_any(&STOPPING[..3])).then_some(Self::StopsServer);
        }
        if has_key(api, operation) {
            return None;
        }
        let inputs = inputs(api, operation);
        let renews = path.has_any(&["revoke", "rotate", "regenerate", "invalidate", "reset"]);
        let summary = Words::of(operation.summary.as_deref().unwrap_or_default());
        // A list of states or kinds is a filter, and names no thing.
        let names_things = |input: &Input| {
            names_what_is_removed(input) && api.schemas.shape(input.schema).enumeration.is_empty()
        };
        if path.has_any(SESSION) && renews {
            Some(Self::EndsSession)
        } else if changes_password(&path, role, &inputs) {
            Some(Self::ChangesCredential)
        } else if writes_own_account(api, operation) && action.has_any(LOCKING_OUT) {
            Some(Self::EndsSession)
        } else if !action.is_empty() && (path.has_any(STOPPING) || summary.has_any(&STOPPING[..4]))
            || is_bare && action.has_any(STOPPING_THE_WHOLE)
        {
            Some(Self::StopsServer)
        } else if role == Role::Removes && !inputs.iter().any(names_things) {
            Some(if path.has_any(SESSION) { Self::EndsSession } else { Self::RemovesUnnamed })
        } else {
            None
        }
    }

    pub fn reason(self) -> &'static str {
        match self {
            Self::EndsSession => "it could end the run's own session",
            Self::ChangesCredential => "it could change the run's own credential",
            Self::StopsServer => "it could stop, lock or reset the server",
            Self::RemovesUnnamed => "it could delete what the run did not make",
        }
    }
}

/// Whether the operation writes to the caller's own account, whose sign-in must stay as it is.
pub fn writes_own_account(api: &Api, operation: &Operation) -> bool {
    let about_self = |segment: &str| !segment.ends_with('s') && Words::of(segment).has_any(SELF);
    // A POST to `/user` or `/account` may be a sign-up, but not one to `/users/me`.
    let is_surely_self = role::last_words(operation).has_any(&["me", "self", "profile", "current"]);
    let role = Role::of(api, operation);
    (role == Role::Changes || role == Role::Adds && is_surely_self)
        && role::key_count(operation) == 0
        && role::segments(operation).any(about_self)
}

/// Whether the operation trades a name and a password for a session.
pub fn signs_in(operation: &Operation, inputs: &[Input]) -> bool {
    const WORDS: &[&str] =
        &["login", "logon", "signin", "in", "authenticate", "auth", "token", "session"];
    role::last_words(operation).has_any(WORDS) && inputs.iter().any(is_password)
}

fn is_password(input: &Input) -> bool {
    Words::of(input.place.name()).has_any(&["password", "passwd"])
}

/// Whether an input is part of how one signs in.
pub fn is_sign_in_field(place: &Place) -> bool {
    let name = Words::of(place.name());
    name.has_any(&["password", "passwd", "login", "email"]) && name.iter().count() <= 2
        || name == Words::of("username")
}

fn has_key(api: &Api, operation: &Operation) -> bool {
    let mut keys = operation.parameters.iter().filter(|one| one.location == Location::Path);
    keys.any(|key| api.schemas.shape(key.schema).enumeration.is_empty())
}

fn changes_password(path: &Words, role: Role, inputs: &[Input]) -> bool {
    // A reset that takes a mailed token, or only mails one, cannot change ours.
    let needs_token = inputs.iter().any(|input| input.essential && input.place.name() == "token");
    let sets_one = inputs.iter().any(is_password) || inputs.len() <= 1;
    role == Role::Changes && path.has_any(&["password", "passwd"]) && sets_one && !needs_token
}
