//! Operations that no proof about data makes safe, since they could end the run itself.

use super::Effect;
use crate::document::{Api, Method, OpId, Operation};
use crate::exchange::Input;
use crate::names::{Words, accounts, folded};
use crate::safety::path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hazard {
    /// It ends the token that it is sent with, and no other.
    SignsOut,
    EndsSession,
    ChangesCredential,
    StopsServer,
}

impl Hazard {
    /// An operation with a key in its path is no hazard: the key will be of the run's own making.
    pub(super) fn of(
        operation: &Operation,
        effect: Effect,
        has_key: bool,
        inputs: &[Input],
    ) -> Option<Self> {
        let path = Words::of(&path::segments(operation).collect::<Vec<_>>().join("_"));
        if path.says_sign_out() {
            return Some(if path.says_everything() { Self::EndsSession } else { Self::SignsOut });
        }
        if has_key || effect == Effect::Reads {
            return None;
        }
        let is_change = effect != Effect::Creates;
        let action = path::last_words(operation);
        let summary = Words::of(operation.summary.as_deref().unwrap_or_default());
        let ends = effect == Effect::Removes || path.says_renewal();
        if path.says_session() && is_change && ends {
            let is_one = !path::segments(operation).any(path::is_plural) && !path.says_everything();
            let is_token = path.has_any(&["session", "token"])
                && !path.has_any(&["rotate", "regenerate", "reset"]);
            Some(if is_one && is_token { Self::SignsOut } else { Self::EndsSession })
        } else if is_change && changes_password(&path, inputs) {
            Some(Self::ChangesCredential)
        } else if is_change
            && is_about_self(operation)
            && (ends && action.says_self() || action.says_lock_out())
        {
            Some(Self::EndsSession)
        } else if is_change && (path.says_stop() || summary.says_stop()) {
            Some(Self::StopsServer)
        } else {
            None
        }
    }

    pub fn reason(self) -> &'static str {
        match self {
            Self::SignsOut | Self::EndsSession => "it could end the run's own session",
            Self::ChangesCredential => "it could change the run's own credential",
            Self::StopsServer => "it could stop or lock the server",
        }
    }
}

/// Whether the path ends at the caller's own account, or at something done to it.
pub(super) fn is_about_self(operation: &Operation) -> bool {
    let last = path::segments(operation).rev().take(2).enumerate();
    let mut last =
        last.take_while(|(at, _)| *at == 0 || !path::is_plural(path::last_fixed(operation)));
    path::key_count(operation) == 0
        && last.any(|(_, segment)| !path::is_plural(segment) && Words::of(segment).says_self())
}

/// For `…/timer/start`, the read of the caller's own timers.
pub(super) fn displaces(api: &Api, operation: &Operation) -> Option<OpId> {
    let mut last = path::segments(operation).rev();
    let noun = last.next().filter(|action| *action == "start").and(last.next()).map(Words::of)?;
    let mut reads = api.operations.iter().filter(|read| read.method == Method::Get);
    let read = reads.find(|read| {
        let mut last = path::segments(read).rev().map(Words::of);
        path::key_count(read) == 0
            && last.next().is_some_and(|listed| listed.is_same(&noun))
            && last.next().is_some_and(|owner| owner.says_self())
    });
    read.map(|read| read.id)
}

/// Whether the operation trades a name and a password for a session.
pub(super) fn signs_in(operation: &Operation, inputs: &[Input]) -> bool {
    (Words::of(path::last_fixed(operation)).says_sign_in()
        || accounts::LOGIN_WORDS.iter().any(|word| folded(&operation.path).contains(word)))
        && inputs.iter().any(is_password)
}

fn is_password(input: &Input) -> bool {
    Words::of(input.place.name()).says_password()
}

fn changes_password(path: &Words, inputs: &[Input]) -> bool {
    // A reset that takes a mailed token, or only mails one, cannot change ours.
    let needs_token = inputs.iter().any(|input| input.essential && input.place.name() == "token");
    let sets_one = inputs.iter().any(is_password) || inputs.len() <= 1;
    path.says_password() && sets_one && !needs_token
}
