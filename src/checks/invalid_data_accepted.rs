//! F206: success for a request that was changed to break the document, and does.

use super::conformance::{self, Conformance};
use super::{Check, CheckResult, Description, INVALID_DATA_ACCEPTED, Signature, Subject};
use crate::exchange::{Intent, Mutation};
use crate::settings::ChecksSettings;
use crate::text::shortened;

pub const CHECK: Check =
    Check { kind: INVALID_DATA_ACCEPTED, judge, signature, describe: Some(describe) };

/// Many frameworks let these through unless told not to: they convert between types, read null as
/// absent, and stop reading at the end of the first value.
const OFTEN_A_DEFAULT: [&str; 4] = ["wrongType", "sendNull", "notJson", "wrongContentType"];

/// An API that lets one of these through does so wherever it can, for one reason. They are one cause
/// for each operation, with these words.
const LENIENCIES: [(&str, &str); 6] = [
    ("wrongType", "a value has the wrong type"),
    ("sendNull", "a value is null that may not be"),
    ("sendEmpty", "a value is empty that may not be"),
    ("breakAFormat", "a value is not in its format"),
    ("beyondItsWidth", "a number is beyond its type's range"),
    ("oversize", "a value is far larger than allowed"),
];

fn judge(subject: &Subject, _: &ChecksSettings) -> CheckResult {
    // A 207 holds a status for each part, and may refuse them all.
    let accepted = subject.is_answered() && subject.exchange.succeeded() && subject.status != 207;
    match mutation(subject).filter(|_| accepted) {
        Some(mutation) if broken_rule(subject, mutation).is_some() => CheckResult::broken((
            &mutation.operator,
            leniency(mutation).is_none().then_some(&mutation.place),
        )),
        _ => CheckResult::Holds,
    }
}

fn mutation<'a>(subject: &Subject<'a>) -> Option<&'a Mutation> {
    let case = subject.exchange.case();
    case.mutation
        .as_deref()
        .filter(|_| case.intent == Intent::RefusalExpected && case.sequence.is_none())
}

fn broken_rule(subject: &Subject, mutation: &Mutation) -> Option<String> {
    let request = &subject.exchange.interaction.request;
    match conformance::of_place(subject.api, subject.operation, request, &mutation.place) {
        Conformance::Forbidden(rule) => Some(rule),
        Conformance::Allowed | Conformance::Unclear => None,
    }
}

fn leniency(mutation: &Mutation) -> Option<&'static str> {
    LENIENCIES.iter().find(|(operator, _)| *operator == mutation.operator).map(|(_, words)| *words)
}

fn accepted(change: &str) -> String {
    shortened(&format!("Accepted a request in which {change}"))
}

/// Leniencies apart, one cause for each operator and place, whichever value showed it.
fn signature(subject: &Subject) -> Signature {
    let Some(mutation) = mutation(subject) else { return Signature::of("") };
    let Mutation { operator, location, path, description, .. } = mutation;
    match leniency(mutation) {
        Some(words) => Signature { identity: operator.to_string(), summary: accepted(words) },
        None => Signature {
            identity: format!("{operator} {location:?} {path}"),
            summary: accepted(description),
        },
    }
}

fn describe(subject: &Subject) -> Description {
    let mut details = Vec::new();
    if let Some(mutation) = mutation(subject) {
        let rule = broken_rule(subject, mutation).unwrap_or_default();
        details.push(shortened(&format!("By the document, {rule}")));
        if OFTEN_A_DEFAULT.contains(&&*mutation.operator) {
            details.push(
                "Many frameworks allow this by default; a missing check matters more".to_owned(),
            );
        }
    }
    Description {
        summary: mutation(subject)
            .map(|mutation| accepted(&mutation.description))
            .unwrap_or_default(),
        details,
    }
}
