//! F311: an operation that declares security serves a missing or a made-up credential.

use std::sync::Arc;
use std::time::Duration;

use super::{Rule, RuleResult, given, told};
use crate::auth::{looks_like_a_sign_up, takes_credentials};
use crate::checks::AUTH_NOT_ENFORCED;
use crate::document::{Api, Location, Operation, SchemeKind};
use crate::exchange::{Exchange, Header, Request, Signed};
use crate::names::intents::says_public;

pub static RULE: Rule = Rule { kind: AUTH_NOT_ENFORCED, judge, patience: Duration::ZERO };

/// Whether every alternative needs a credential that a request can be stripped of.
pub fn is_secured(api: &Api, operation: &Operation) -> bool {
    let is_in_request = |name: &String| {
        let mut schemes = api.security_schemes.iter();
        schemes.any(|scheme| scheme.name == *name && scheme.kind != SchemeKind::MutualTls)
    };
    let alternatives = operation.security.as_deref().unwrap_or_default();
    !alternatives.is_empty() && alternatives.iter().all(|names| names.iter().any(is_in_request))
}

/// Under security that is stated for the whole API, its document is at fault and not its code: the
/// operation is for those who have no credential, or it showed them nothing.
pub fn is_plainly_public(api: &Api, attempt: &Exchange) -> bool {
    let operation = api.operation(attempt.op());
    let shows_nothing = operation.method.is_safe()
        && attempt
            .json()
            .is_some_and(|json| json.is_null() || json.as_array().is_some_and(Vec::is_empty));
    let mut fixed = operation.path.split('/').filter(|segment| !segment.starts_with('{'));
    operation.inherits_security
        && (shows_nothing
            || takes_credentials(operation)
            || looks_like_a_sign_up(api, operation)
            || fixed.any(says_public)
            || says_public(&operation.name))
}

fn judge<'e>(api: &Api, shown: &'e [Arc<Exchange>]) -> Option<RuleResult<'e>> {
    let attempt = shown.last()?;
    let operation = api.operation(attempt.op());
    if !is_secured(api, operation) {
        return Some(RuleResult::Holds);
    }
    let carries_one = carries_a_credential(api, &attempt.interaction.request);
    let summary = match attempt.case().signed {
        Signed::Wrongly if carries_one => "A made-up credential is accepted",
        // A plain header or a dictionary may have supplied it.
        Signed::NotAtAll if !carries_one => "Served with no credential, though one is required",
        _ => return None,
    };
    // Anything else may come before or after the check of the credential.
    given(matches!(attempt.status()?, 200..=399 | 401 | 403))?;
    let is_html = |media_type: &str| media_type.contains("html");
    let declared = operation.replies.iter().flat_map(|reply| &reply.content);
    let is_sign_in_page =
        attempt.interaction.outcome.body().is_some_and(|b| is_html(&b.media_type))
            && !declared.into_iter().any(|media| is_html(&media.media_type));
    RuleResult::of(
        attempt,
        summary,
        (attempt.succeeded() && !is_sign_in_page).then(|| told(attempt)),
    )
}

fn carries_a_credential(api: &Api, request: &Request) -> bool {
    let has_header = |name: &str| Header::find(&request.headers, name).is_some();
    let query = request.url.split_once('?').map_or("", |(_, query)| query);
    has_header("authorization")
        || api.security_schemes.iter().any(|scheme| match &scheme.kind {
            SchemeKind::ApiKey { location: Location::Header, name } => has_header(name),
            SchemeKind::ApiKey { location: Location::Cookie, .. } => has_header("cookie"),
            SchemeKind::ApiKey { name, .. } => {
                url::form_urlencoded::parse(query.as_bytes()).any(|(key, _)| key == **name)
            }
            _ => false,
        })
}
