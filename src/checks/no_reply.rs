//! F312: the request left on an open connection, and no status line came in time.

use super::{Check, CheckResult, Description, NO_REPLY_IN_TIME, Signature, Subject};
use crate::exchange::{Awaited, Outcome};

pub const CHECK: Check = Check {
    kind: NO_REPLY_IN_TIME,
    judge: |subject, _| {
        CheckResult::broken_if(matches!(
            subject.outcome(),
            Outcome::Failed { timed_out_waiting_for: Some(Awaited::Reply), .. }
        ))
    },
    signature: |_| Signature::of("No reply came in time"),
    describe: Some(describe),
};

fn describe(subject: &Subject) -> Description {
    let waited = subject.exchange.interaction.elapsed.as_secs_f64();
    Description::of(format!("No reply came in {waited:.1} s"))
}
