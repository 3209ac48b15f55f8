//! Finding a document's sign-up and login operations.

use crate::auth::spotting::is_secret_name;
use crate::document::{Api, Location, Method, Operation};
use crate::exchange::{Input, inputs};
use crate::names::Spelling;
use crate::names::accounts::{
    ACCOUNT_NOUNS, LOGIN_NOUNS, LOGIN_WORDS, OTHER_BUSINESS, SIGN_UP_WORDS, may_be_password,
};
pub use crate::names::accounts::{is_email_name, is_identity_name};

/// An operation that takes a name and a password.
pub struct Form<'a> {
    pub operation: &'a Operation,
    pub inputs: Vec<Input>,
}

pub fn is_password_name(field: &str) -> bool {
    may_be_password(field) && is_secret_name(field)
}

/// Whether it trades credentials for a token, so that 401 is an everyday answer.
pub fn takes_credentials(operation: &Operation) -> bool {
    operation.security.as_ref().is_some_and(Vec::is_empty)
        || !operation.method.is_safe() && login_rank(operation).is_some()
        || mentions(operation, LOGIN_WORDS)
}

/// Whether the cookies that it sets may be another user's.
pub fn may_start_a_session(operation: &Operation) -> bool {
    mentions(operation, SIGN_UP_WORDS)
        || mentions(operation, &["impersonate", "sudo", "switch"])
        || !operation.method.is_safe() && ends_in(operation, ACCOUNT_NOUNS)
}

pub fn has_sign_up(api: &Api) -> bool {
    !logins(api, &|_| true).is_empty() && !sign_ups(api, &|_| true).is_empty()
}

/// The likeliest first.
pub fn logins<'a>(api: &'a Api, allowed: &impl Fn(&Operation) -> bool) -> Vec<Form<'a>> {
    let is_fit = |operation: &Operation| matches!(operation.method, Method::Post | Method::Get);
    forms(api, |operation| {
        login_rank(operation).filter(|_| is_fit(operation) && allowed(operation))
    })
}

pub fn sign_ups<'a>(api: &'a Api, allowed: &impl Fn(&Operation) -> bool) -> Vec<Form<'a>> {
    forms(api, |operation| {
        let is_open = !is_secured(operation) && !mentions(operation, &["admin"]);
        let is_collection = ends_in(operation, ACCOUNT_NOUNS);
        let rank = [mentions(operation, SIGN_UP_WORDS), is_collection && is_open];
        let rank = rank.iter().position(|holds| *holds);
        rank.filter(|_| operation.method == Method::Post && allowed(operation))
    })
}

/// Whether it has a sign-up's form, whatever the document says of its security.
pub fn looks_like_a_sign_up(api: &Api, operation: &Operation) -> bool {
    operation.method == Method::Post
        && ends_in(operation, ACCOUNT_NOUNS)
        && !mentions(operation, &["admin"])
        && form_of(api, operation).is_some()
}

pub fn is_secured(operation: &Operation) -> bool {
    let alternatives = operation.security.as_deref().unwrap_or_default();
    !alternatives.is_empty() && alternatives.iter().all(|names| !names.is_empty())
}

fn login_rank(operation: &Operation) -> Option<usize> {
    let rank = [mentions(operation, LOGIN_WORDS), ends_in(operation, LOGIN_NOUNS)];
    rank.iter().position(|holds| *holds).filter(|_| !mentions(operation, SIGN_UP_WORDS))
}

fn forms<'a>(api: &'a Api, rank: impl Fn(&Operation) -> Option<usize>) -> Vec<Form<'a>> {
    let mut ranked: Vec<_> =
        api.operations.iter().filter_map(|operation| Some((rank(operation)?, operation))).collect();
    ranked.sort_by_key(|(rank, operation)| (*rank, operation.path.len()));
    ranked.into_iter().filter_map(|(_, operation)| form_of(api, operation)).collect()
}

/// `None` unless it names no resource, and takes an identity and a password.
fn form_of<'a>(api: &'a Api, operation: &'a Operation) -> Option<Form<'a>> {
    let is_plain = operation.parameters.iter().all(|one| one.location != Location::Path)
        && !mentions(operation, OTHER_BUSINESS);
    is_plain.then_some(())?;
    let near = |input: &Input| input.place.segments.len() <= 3 && !input.read_only;
    let form =
        Form { operation, inputs: inputs(api, operation).into_iter().filter(near).collect() };
    (form.has(is_password_name) && form.has(is_identity_name)).then_some(form)
}

impl Form<'_> {
    pub fn has(&self, is_wanted: impl Fn(&str) -> bool) -> bool {
        self.inputs.iter().any(|input| is_wanted(input.place.name()))
    }
}

fn mentions(operation: &Operation, wanted: &[&str]) -> bool {
    Spelling::of(&format!("{} {}", operation.path, operation.name)).mentions(wanted)
}

/// By the last word of the path: `token` for `/api-token/`.
fn ends_in(operation: &Operation, wanted: &[&str]) -> bool {
    wanted.contains(&Spelling::of(&operation.path).last())
}
