//! F207: a 400 or 422 for a request that the document allows.

use super::conformance::{self, Conformance};
use super::server_error::{describe, signature};
use super::{Check, CheckResult, Subject, VALID_INPUT_REFUSED};
use crate::feedback::{ErrorKind, ErrorReply};
use crate::settings::ChecksSettings;

pub const CHECK: Check =
    Check { kind: VALID_INPUT_REFUSED, judge, signature, describe: Some(describe) };

fn judge(subject: &Subject, _: &ChecksSettings) -> CheckResult {
    let Subject { api, operation, exchange, status, .. } = *subject;
    if !matches!(status, 400 | 422)
        || !exchange.case().is_meant_to_work()
        || conformance::of_request(api, operation, &exchange.interaction.request)
            != Conformance::Allowed
    {
        return CheckResult::Holds;
    }
    let reply = ErrorReply::of(exchange);
    match ErrorKind::Circumstance.is_said_in(&reply.message()) {
        true => CheckResult::Holds,
        false => CheckResult::Broken(reply.fingerprint()),
    }
}
