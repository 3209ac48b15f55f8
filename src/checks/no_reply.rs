//! F312: the request left on an open connection, and no status line came in time.

use super::{Check, CheckResult, Description, NO_REPLY_IN_TIME, Reason, Signature, Subject};
use crate::exchange::{Awaited, CaseParameter, Outcome};
use crate::names::intents::{is_open_ended, says_waiting};
use crate::settings::ChecksSettings;

pub const CHECK: Check = Check {
    kind: NO_REPLY_IN_TIME,
    judge,
    signature: |_| Signature::of("No reply came in time"),
    describe: Some(describe),
};

fn describe(subject: &Subject) -> Description {
    let waited = subject.exchange.interaction.elapsed.as_secs_f64();
    Description::of(format!("No reply came in {waited:.1} s"))
}

const STAYS_OPEN: Reason =
    Reason { what: "the time", reason: "staysOpen", why: "a stream or a long poll may stay open" };

fn judge(subject: &Subject, _: &ChecksSettings) -> CheckResult {
    match subject.outcome() {
        Outcome::Failed { timed_out_waiting_for: Some(Awaited::Reply), .. }
            if stays_open(subject) =>
        {
            CheckResult::NotJudged(&STAYS_OPEN)
        }
        Outcome::Failed { timed_out_waiting_for: Some(Awaited::Reply), .. } => {
            CheckResult::Broken(0)
        }
        _ => CheckResult::Holds,
    }
}

/// By the document, or because the request asked to wait.
fn stays_open(Subject { api, operation, exchange, .. }: &Subject) -> bool {
    let is_a_mode = |sent: &CaseParameter| {
        let declared = operation.parameters.iter().find(|it| it.name == sent.name);
        declared.is_some_and(|it| api.schemas.shape(it.schema).enumeration.contains(&sent.value))
            && sent.value.as_str().is_some_and(says_waiting)
    };
    let mut sent = exchange.case().parameters.iter().filter(|one| one.value != false);
    operation.streams()
        || is_open_ended(operation.names(), operation.description.as_deref())
        || sent.any(|one| says_waiting(&one.name) || is_a_mode(one))
}
