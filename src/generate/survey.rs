//! What can be known of an API's requests before any is sent.

use fastrand::Rng;

use super::brief::{Brief, Declined};
use super::field::Members;
use super::idl::{self, IdlRules};
use super::request::{self, Layout};
use super::{preset, value};
use crate::document::{Api, DocumentIssue, IssueEffect, Operation};
use crate::exchange::RequestSize;
use crate::settings::Settings;
use crate::steering::{GivenValues, Steering, ValueSource};

/// Marks each operation with a required value that can never be built as untestable, and records
/// the rules between parameters that cannot be kept.
pub fn survey(api: &mut Api, settings: &Settings) {
    let mut members = Members::default();
    for index in 0..api.operations.len() {
        let operation = &api.operations[index];
        let outcome = rehearse(api, operation, settings, &mut members, &[]);
        let issues = rule_issues(api, operation);
        api.issues.extend(issues);
        if let Err(Declined(why)) = outcome {
            api.operations[index].untestable.get_or_insert(why);
        }
    }
}

/// Makes testable again the operations whose impossible values the user has supplied.
pub fn reconsider(api: &mut Api, settings: &Settings, steering: &Steering) {
    let mut members = Members::default();
    for (index, steered) in steering.operations.iter().enumerate() {
        let operation = &api.operations[index];
        if operation.untestable.is_some()
            && rehearse(api, operation, settings, &mut members, &steered.values).is_ok()
        {
            api.operations[index].untestable = None;
        }
    }
}

/// Walks what is required, with no validator compiled and no text made.
fn rehearse(
    api: &Api,
    operation: &Operation,
    settings: &Settings,
    members: &mut Members,
    given: &[GivenValues],
) -> Result<(), Declined> {
    let brief =
        Brief { sources: &[ValueSource::Dictionaries], ..Brief::invented(RequestSize::Least) };
    let mut rng = Rng::with_seed(0);
    let mut builder = value::builder(&api.schemas, &settings.generation, members, brief, &mut rng);
    builder.rehearsal = true;
    request::test_case(
        &mut builder,
        operation,
        &Layout::new(api, operation),
        &preset::gather(given, &[]),
    )
    .map(drop)
}

fn rule_issues(api: &Api, operation: &Operation) -> Vec<DocumentIssue> {
    let rules = IdlRules::new(api, operation);
    let problems = idl::rules_of(operation).into_iter().filter_map(|(text, rule)| match rule {
        Err(why) => Some(format!("the rule \"{text:.80}\" cannot be read and is not kept: {why}")),
        Ok(rule) => rule.names().into_iter().find(|name| !rules.knows(name)).map(|name| {
            format!("the rule \"{text:.80}\" names {name}, which the operation does not take")
        }),
    });
    let method = operation.method.as_str().to_lowercase();
    let issue = |message| DocumentIssue {
        location: format!("paths.{}.{method}.x-dependencies", operation.path),
        message,
        operation: Some(operation.name.to_string()),
        effect: IssueEffect::Degraded,
    };
    problems.map(issue).collect()
}
