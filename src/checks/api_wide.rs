//! F101 to F112 and F201 to F204: statuses and headers used against HTTP or the document. They
//! usually come of the framework, so each is said once for the API.

use super::kinds::*;
use super::{Check, CheckResult, Signature, Subject};
use crate::document::{Method, Status};

macro_rules! api_wide {
    ($($kind:ident if $status:pat => $is_broken:expr;)*) => {
        pub static CHECKS: &[Check] = &[$(Check {
            kind: $kind,
            judge: |subject, _| {
                let is_broken: fn(&Subject) -> bool = $is_broken;
                CheckResult::broken_if(matches!(subject.status, $status) && is_broken(subject))
            },
            signature: |_| Signature::of("said once for the whole API"),
            describe: None,
        }),*];
    };
}

api_wide! {
    NON_STANDARD_STATUS if 1..100 | 600.. => |_| true;
    CREATED_ON_DELETE if 201 => |subject| subject.operation.method == Method::Delete;
    CREATED_ON_GET if 201 => |subject| subject.operation.method == Method::Get;
    CREATED_ON_PATCH if 201 => |subject| subject.operation.method == Method::Patch;
    NO_CONTENT_WITH_BODY if 204 => announces_a_body;
    TOO_LARGE_WITHOUT_BODY if 413 => sent_no_body;
    UNSUPPORTED_TYPE_WITHOUT_BODY if 415 => sent_no_body;
    NOT_MODIFIED_ON_WRITE if 304 => |subject| !subject.operation.method.is_safe();
    NO_CHALLENGE if 401 => |subject| subject.outcome().header("www-authenticate").is_none();
    NO_ALLOW if 405 => |subject| subject.outcome().header("allow").is_none();
    RESET_WITH_BODY if 205 => announces_a_body;
    NO_UPGRADE if 426 => |subject| subject.outcome().header("upgrade").is_none();
    ALLOW_DIFFERS if 200..300 | 405 => allow_differs;
    UNAUTHORIZED_WITHOUT_SECURITY if 401 => |subject| subject.api.security_schemes.is_empty();
    FORBIDDEN_WITHOUT_UNAUTHORIZED if 403 => |subject| subject.operation.reply_for(401).is_none();
    NOT_ACCEPTABLE if 406 => asked_for_what_is_declared;
}

/// The client does not read the body of a 204, so its length is the evidence.
fn announces_a_body(subject: &Subject) -> bool {
    subject.body.is_some() || subject.outcome().header("content-length").is_some_and(|n| n != "0")
}

fn sent_no_body(subject: &Subject) -> bool {
    subject.exchange.interaction.request.body.is_none()
}

fn allow_differs(subject: &Subject) -> bool {
    let Some(allow) = subject.outcome().header("allow") else { return false };
    // An odd path value may have led to another route.
    if !subject.exchange.case().is_meant_to_work() {
        return false;
    }
    let counts = |method: &&str| !["", "HEAD", "OPTIONS"].contains(method);
    let allowed = || allow.split(',').map(str::trim).filter(counts);
    let on_path =
        subject.api.operations.iter().filter(|other| other.path == subject.operation.path);
    let declared: Vec<_> = on_path.map(|other| other.method.as_str()).filter(counts).collect();
    allowed().any(|method| !declared.contains(&method))
        || declared.iter().any(|method| allowed().all(|allowed| allowed != *method))
}

fn asked_for_what_is_declared(subject: &Subject) -> bool {
    let case = subject.exchange.case();
    let is_success = |status| matches!(status, Status::Exact(200..300) | Status::Range(2));
    case.is_meant_to_work()
        && !case.parameters.iter().any(|one| one.name.to_lowercase().starts_with("accept"))
        && subject.operation.replies.iter().any(|reply| is_success(reply.status))
}
