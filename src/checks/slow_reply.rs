//! F927: a reply that took longer than the user allows.

use super::{Check, CheckResult, Description, SLOW_REPLY, Signature};

pub const CHECK: Check = Check {
    kind: SLOW_REPLY,
    judge: |subject, settings| {
        let is_slow = subject.exchange.interaction.elapsed > settings.slow_reply_after;
        CheckResult::broken_if(is_slow && subject.is_answered())
    },
    signature: |_| Signature::of("The reply took longer than checks.slowReplyAfter"),
    describe: Some(|subject| {
        let took = subject.exchange.interaction.elapsed.as_millis();
        Description::of(format!("The reply took {took} ms"))
    }),
};
