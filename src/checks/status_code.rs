//! F920: a status below 500 that no declared code, range or `default` covers.

use super::{Check, CheckResult, Description, Reason, Signature, Subject, UNDECLARED_STATUS_CODE};
use crate::document::Status;
use crate::settings::ChecksSettings;

pub const CHECK: Check = Check {
    kind: UNDECLARED_STATUS_CODE,
    judge,
    signature: |subject| {
        Signature::of(format!("Answered {}, which is not declared", subject.status))
    },
    describe: Some(describe),
};

const WHAT: &str = "the status code";
const READ_IN_PART: Reason =
    Reason { what: WHAT, reason: "readInPart", why: "a declared reply could not be read" };
const NO_REPLY_DECLARED: Reason =
    Reason { what: WHAT, reason: "noReplyDeclared", why: "the operation declares no reply" };

fn judge(subject: &Subject, _: &ChecksSettings) -> CheckResult {
    let is_undeclared = matches!(subject.status, 1..500) && subject.reply.is_none();
    // Declaring security implies a refusal of those who lack the credential.
    let is_signed = subject.exchange.case().signed.is_usual();
    if !is_undeclared || !is_signed || subject.sent_undeclared_media_type() {
        CheckResult::Holds
    } else if subject.operation.replies_read_in_part {
        CheckResult::NotJudged(&READ_IN_PART)
    } else if subject.operation.replies.is_empty() {
        CheckResult::NotJudged(&NO_REPLY_DECLARED)
    } else {
        CheckResult::broken(subject.status)
    }
}

fn describe(subject: &Subject) -> Description {
    let declared = subject.operation.replies.iter().map(|reply| match reply.status {
        Status::Exact(status) => status.to_string(),
        Status::Range(class) => format!("{class}XX"),
        Status::Default => "default".to_owned(),
    });
    let declared = declared.collect::<Vec<_>>().join(", ");
    Description::of(format!(
        "Answered {}, but the operation declares only {declared}",
        subject.status
    ))
}
