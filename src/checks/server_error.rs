//! F100, F121 and F205: a 5xx reply, whether it is declared or not and whatever was sent.

use super::{
    Check, CheckResult, Description, INTERNAL_SERVER_ERROR, NOT_IMPLEMENTED, OTHER_SERVER_ERROR,
    Signature, Subject, trigger_of,
};
use crate::feedback::{ErrorReply, identity};

pub static CHECKS: [Check; 3] = [
    Check {
        kind: INTERNAL_SERVER_ERROR,
        judge: |subject, _| judge(subject, subject.status == 500),
        signature,
        describe: Some(describe),
    },
    Check {
        kind: OTHER_SERVER_ERROR,
        judge: |subject, _| judge(subject, matches!(subject.status, 502..600)),
        signature,
        describe: Some(describe),
    },
    Check {
        kind: NOT_IMPLEMENTED,
        judge: |subject, _| judge(subject, subject.status == 501),
        signature,
        describe: Some(describe),
    },
];

fn judge(subject: &Subject, is_broken: bool) -> CheckResult {
    if is_broken {
        CheckResult::Broken(ErrorReply::of(subject.exchange).fingerprint())
    } else {
        CheckResult::Holds
    }
}

pub(super) fn signature(subject: &Subject) -> Signature {
    let (status, scrubbed) = (subject.status, ErrorReply::of(subject.exchange).signature());
    Signature {
        identity: format!("{status} {}", identity(scrubbed)),
        summary: answered(status, scrubbed),
    }
}

pub(super) fn describe(subject: &Subject) -> Description {
    let change = subject.exchange.case().mutation.iter();
    Description {
        summary: answered(subject.status, &ErrorReply::of(subject.exchange).message()),
        details: change.map(|change| format!("Changed: {}", trigger_of(change))).collect(),
    }
}

fn answered(status: u16, message: &str) -> String {
    match message {
        "" => format!("Answered {status} with no message"),
        _ => format!("Answered {status}: {message}"),
    }
}
