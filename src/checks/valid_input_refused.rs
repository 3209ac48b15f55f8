//! F207: a 400 or 422 for a request that the document allows.

use super::conformance::{self, Conformance};
use super::server_error::{describe, gist};
use super::{Check, Subject, VALID_INPUT_REFUSED, Verdict, message};
use crate::settings::ChecksSettings;

pub const CHECK: Check =
    Check { kind: &VALID_INPUT_REFUSED, judge, gist, describe: Some(describe) };

/// A refusal in these words is about the state of the API, or about who we are: a unique value
/// sent twice, an id of nothing, a made-up password. No schema could have said it.
const NOT_ABOUT_THE_INPUT: [&str; 11] = [
    "already",
    "exist",
    "duplicate",
    "unique",
    "taken",
    "in use",
    "not found",
    "credential",
    "password",
    "login",
    "grant",
];

fn judge(subject: &Subject, _: &ChecksSettings) -> Verdict {
    let Subject { api, operation, exchange, status, .. } = *subject;
    if !matches!(status, 400 | 422)
        || !exchange.case().is_meant_to_work()
        || conformance::of_request(api, operation, &exchange.interaction.request)
            != Conformance::Allowed
    {
        return Verdict::Holds;
    }
    let said = message::said(exchange).to_lowercase();
    match NOT_ABOUT_THE_INPUT.iter().any(|words| said.contains(words)) {
        true => Verdict::Holds,
        false => Verdict::Broken(message::fingerprint(exchange)),
    }
}
