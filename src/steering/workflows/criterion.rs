//! What a step's exchange must meet.

use regex::Regex;
use serde_json::Value;

use super::condition::SimpleCondition;
use super::template::json_path;
use super::{RuntimeExpression, ValueTemplate};
use crate::exchange::{CriterionKind, CriterionText};
use crate::text::shortened;
use crate::wire::plain;

#[derive(Debug)]
pub struct Criterion {
    pub text: CriterionText,
    test: CriterionTest,
}

#[derive(Debug)]
enum CriterionTest {
    Simple(SimpleCondition),
    /// A context, and a pattern or a JSONPath that is known once its expressions are.
    Matches(RuntimeExpression, ValueTemplate),
}

impl Criterion {
    pub fn compile(text: CriterionText) -> Result<Self, String> {
        let test = match (text.kind, &text.context) {
            (CriterionKind::Simple, _) => {
                CriterionTest::Simple(SimpleCondition::parse(&text.condition)?)
            }
            (_, None) => return Err("a criterion of this type needs a `context`".to_owned()),
            (kind, Some(context)) => {
                let pattern = ValueTemplate::text(&text.condition)?;
                if pattern.expressions().is_empty() {
                    matches(kind, &text.condition, &Value::Null)?;
                }
                CriterionTest::Matches(RuntimeExpression::parse(context)?, pattern)
            }
        };
        Ok(Self { text, test })
    }

    pub fn expressions(&self) -> Vec<&RuntimeExpression> {
        match &self.test {
            CriterionTest::Simple(condition) => condition.expressions(),
            CriterionTest::Matches(context, pattern) => {
                [vec![context], pattern.expressions()].concat()
            }
        }
    }

    /// What is wrong, a line each; nothing if it holds. `value_of` gives null for what has no value.
    pub fn objections(&self, value_of: impl Fn(&RuntimeExpression) -> Value) -> Vec<String> {
        let verdict = match &self.test {
            CriterionTest::Simple(condition) => Ok(condition.holds(&value_of)),
            CriterionTest::Matches(context, pattern) => {
                let embedded = pattern.expressions().into_iter();
                let pattern = embedded.fold(self.text.condition.clone(), |text, it| {
                    text.replace(&format!("{{{}}}", it.written), &plain(&value_of(it)))
                });
                matches(self.text.kind, &pattern, &value_of(context))
            }
        };
        if verdict == Ok(true) {
            return Vec::new();
        }
        let values =
            self.expressions().into_iter().map(|it| format!("{} is {}", it.written, value_of(it)));
        let lines = [format!("Expected {}", self.text.condition)].into_iter().chain(verdict.err());
        let lines: indexmap::IndexSet<_> = lines.chain(values).collect();
        lines.iter().map(|line| shortened(line)).collect()
    }
}

fn matches(kind: CriterionKind, pattern: &str, context: &Value) -> Result<bool, String> {
    let is_match = match kind {
        CriterionKind::Jsonpath => !json_path(pattern)?.query(context).is_empty(),
        _ => {
            let why =
                |error: regex::Error| error.to_string().lines().last().unwrap_or("").to_owned();
            let regex = Regex::new(pattern)
                .map_err(|it| format!("this pattern cannot be used: {}", why(it)))?;
            regex.is_match(&plain(context))
        }
    };
    Ok(is_match && !context.is_null())
}
