//! F921: a body whose `Content-Type` is missing, or not declared for its status.

use super::{Check, CheckResult, Description, Reason, Signature, Subject, UNDECLARED_CONTENT_TYPE};
use crate::document::media_type::essence;
use crate::settings::ChecksSettings;
use crate::text::printable;

pub const CHECK: Check = Check {
    kind: UNDECLARED_CONTENT_TYPE,
    judge,
    signature: |subject| Signature::of(format!("{}, which is not declared", answered(subject))),
    describe: Some(describe),
};

const MOST_QUOTED: usize = 100;

const WHAT: &str = "the content type";
const READ_IN_PART: Reason =
    Reason { what: WHAT, reason: "readInPart", why: "a declared reply could not be read" };
const NONE_DECLARED: Reason = Reason {
    what: WHAT,
    reason: "noContentTypeDeclared",
    why: "the status is declared with no content type",
};

fn judge(subject: &Subject, _: &ChecksSettings) -> CheckResult {
    let Some(body) = subject.body else { return CheckResult::Holds };
    if subject.status >= 500 || subject.media.is_some() || subject.sent_undeclared_media_type() {
        return CheckResult::Holds;
    }
    match subject.reply {
        None if subject.operation.replies_read_in_part => CheckResult::NotJudged(&READ_IN_PART),
        None => CheckResult::Holds,
        Some(reply) if reply.content.is_empty() => CheckResult::NotJudged(&NONE_DECLARED),
        Some(_) => CheckResult::broken((subject.status, essence(&body.media_type))),
    }
}

fn answered(subject: &Subject) -> String {
    let media_type = subject.body.map_or("", |body| essence(&body.media_type));
    let quoted: String = media_type.chars().take(MOST_QUOTED).collect();
    match quoted.is_empty() {
        true => format!("Answered {} with a body of no stated type", subject.status),
        false => format!("Answered {} as {}", subject.status, printable(&quoted.to_lowercase())),
    }
}

fn describe(subject: &Subject) -> Description {
    let content = subject.reply.iter().flat_map(|reply| &reply.content);
    let declared = content.map(|media| &*media.media_type).collect::<Vec<_>>().join(", ");
    Description::of(format!("{}, but that status declares only {declared}", answered(subject)))
}
