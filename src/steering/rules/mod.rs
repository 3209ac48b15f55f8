//! A team's own rules about replies, written in CEL.
//!
//! `program` compiles and runs an expression, `variables` gives it its values, `sites` finds a
//! schema in a reply, and the [`RuleBook`] puts them together for each exchange.

mod book;
mod program;
mod sites;
#[cfg(test)]
mod tests;
mod variables;

use std::sync::Arc;

pub use book::{RuleBook, RuleOutcome};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::program::CelProgram;
use super::Steering;
use super::selector::Selector;
use crate::document::{Api, OpId, Operation, Status};
use crate::schema::SchemaId;
use crate::settings::file::{Problem, UserFile};
use crate::text::did_you_mean;

pub const MOST_RULES: usize = 1000;

/// Something that must be true of replies.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RuleText {
    /// Names its bug, in reports and baselines.
    pub name: String,
    /// It is about each `value` of this schema in a 2xx reply.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub schema: Option<String>,
    /// It is about the `request` and `response` of these operations. With `schema`, it only narrows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub operation: Option<String>,
    /// In CEL: whether it applies.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub when: Option<String>,
    /// In CEL: what must be true.
    pub expect: String,
}

/// A rule that a reply broke, and where in that reply.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct BrokenRule {
    pub rule: RuleText,
    /// For a rule about a schema, the JSONPath of its values, such as `$['items'][*]`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at: Option<String>,
}

#[derive(Debug)]
pub struct CelRule {
    pub text: RuleText,
    /// The operations whose replies it may apply to, in order.
    pub operations: Vec<OpId>,
    when: Option<CelProgram>,
    expect: CelProgram,
}

impl CelRule {
    /// The error has the member that is to blame.
    pub fn compile(text: RuleText, api: &Api) -> Result<Self, (&'static str, String)> {
        let variables: &[&str] = match (&text.schema, &text.operation) {
            _ if text.name.trim().is_empty() => return Err(("name", "it needs a name".into())),
            (Some(_), _) => &["value"],
            (None, Some(_)) => &["request", "response"],
            (None, None) => return Err(("name", "give it a `schema` or an `operation`".into())),
        };
        let compile = |member, source: &String| {
            CelProgram::compile(source, variables)
                .map_err(|why| (member, format!("{member}: {why}")))
        };
        let when = text.when.as_ref().map(|source| compile("when", source)).transpose()?;
        let expect = compile("expect", &text.expect)?;

        let selector = Selector::known(text.operation.as_deref().unwrap_or("*"), api);
        let selector = selector.map_err(|why| ("operation", why))?;
        let mut operations: Vec<&Operation> = selector.select(api).collect();
        if let Some(name) = &text.schema {
            let known: Vec<_> = operations.iter().flat_map(|one| successes(one)).collect();
            operations.retain(|one| api.schemas.names_within(successes(one)).any(|it| it == name));
            if operations.is_empty() {
                let advice = did_you_mean(name, api.schemas.names_within(known));
                return Err(("schema", format!("no 2xx reply has a schema \"{name}\"{advice}")));
            }
        }
        Ok(Self { operations: operations.iter().map(|one| one.id).collect(), text, when, expect })
    }

    pub fn concerns(&self, op: OpId) -> bool {
        self.operations.binary_search(&op).is_ok()
    }

    fn programs(&self) -> impl Iterator<Item = &CelProgram> {
        self.when.iter().chain([&self.expect])
    }
}

fn successes(operation: &Operation) -> impl Iterator<Item = SchemaId> {
    let is_success = |status| matches!(status, Status::Exact(200..300) | Status::Range(2));
    let has_own = operation.replies.iter().any(|reply| is_success(reply.status));
    let replies = operation.replies.iter();
    let replies =
        replies.filter(move |it| is_success(it.status) || !has_own && it.status == Status::Default);
    replies.flat_map(|reply| &reply.content).filter_map(|media| media.schema)
}

#[derive(Deserialize)]
struct WrittenRules {
    rules: Vec<RuleText>,
}

/// The project file's `[[rules]]`.
pub fn compile_all(file: &UserFile, api: &Api) -> Result<Vec<Arc<CelRule>>, Problem> {
    let written = file.to::<WrittenRules>()?.rules;
    if written.len() > MOST_RULES {
        return Err(file.problem(&["rules"], format!("there are more than {MOST_RULES} rules")));
    }
    let mut rules: Vec<Arc<CelRule>> = Vec::new();
    for (index, text) in written.into_iter().enumerate() {
        let name = text.name.clone();
        let compiled = match rules.iter().any(|earlier| earlier.text.name == name) {
            true => Err(("name", "an earlier rule has the same name".to_owned())),
            false => CelRule::compile(text, api),
        };
        rules.push(Arc::new(compiled.map_err(|(member, why)| {
            file.problem(&["rules", &index.to_string(), member], format!("rule \"{name}\": {why}"))
        })?));
    }
    Ok(rules)
}

/// The document may have changed since, so one that no longer fits it only gets a warning.
pub fn add_earlier(earlier: Vec<RuleText>, api: &Api, steering: &mut Steering) {
    for text in earlier {
        let place = format!("the run's rule \"{}\"", text.name);
        if steering.rules.iter().all(|rule| rule.text.name != text.name) {
            match CelRule::compile(text, api) {
                Ok(rule) => steering.rules.push(rule.into()),
                Err((_, why)) => steering.warn(Problem::new(place, why)),
            }
        }
    }
}
