//! IdlRules between parameters, written in IDL under an operation's `x-dependencies`.

mod keep;
mod parser;
mod prose;

use std::cmp::Ordering;

pub(super) use keep::IdlRules;
pub use parser::parse;
use serde_json::Value;
use wildmatch::WildMatch;

use crate::document::{Api, Operation};
use crate::wire;

#[derive(Clone, Debug, PartialEq)]
pub enum IdlRule {
    Present(String),
    /// `sort=='name'|'date'`.
    OneOf(String, Vec<Value>),
    /// `name LIKE 'test_*'`.
    Like(String, String),
    Compare(Sum, Relation, Sum),
    Not(Box<IdlRule>),
    If(Box<IdlRule>, Box<IdlRule>),
    /// So many of these rules hold.
    Count(Quantity, Vec<IdlRule>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantity {
    All,
    AtLeastOne,
    OnlyOne,
    ZeroOrOne,
    AllOrNone,
}

/// The orderings of two values that a comparison accepts.
pub type Relation = &'static [Ordering];

#[derive(Clone, Debug, PartialEq)]
pub enum Sum {
    Number(f64),
    Parameter(String),
    /// With one of `+`, `-`, `*` and `/`.
    Operation(Box<Sum>, char, Box<Sum>),
}

/// The value of a request's parameter or form field, by name.
pub type ValueOf<'a, 'v> = &'a dyn Fn(&str) -> Option<&'v Value>;

/// Each of an operation's rules as it is written, and what it means or why it cannot be read.
pub fn rules_of(operation: &Operation) -> Vec<(String, Result<IdlRule, String>)> {
    let written = match operation.extensions.get("x-dependencies") {
        Some(Value::Array(rules)) => &rules[..],
        other => other.map_or(&[][..], std::slice::from_ref),
    };
    let texts = written.iter().map(|rule| wire::plain(rule).into_owned());
    texts.map(|text| (text.clone(), parse(&text))).collect()
}

/// Refuses a rule that speaks of what the operation does not have.
pub fn check_names(api: &Api, operation: &Operation, rule: &IdlRule) -> Result<(), String> {
    let rules = IdlRules::of(api, operation, vec![rule.clone()]);
    let unknown = rule.names().into_iter().find(|name| !rules.knows(name));
    unknown.map_or(Ok(()), |name| Err(format!("{} has no \"{name}\"", operation.name)))
}

impl IdlRule {
    pub fn holds(&self, value_of: ValueOf) -> bool {
        match self {
            Self::Present(name) => value_of(name).is_some(),
            Self::OneOf(name, allowed) => {
                value_of(name).is_some_and(|value| allowed.iter().any(|one| same(one, value)))
            }
            Self::Like(name, pattern) => value_of(name)
                .is_some_and(|value| WildMatch::new(pattern).matches(&wire::plain(value))),
            Self::Compare(left, relation, right) => {
                match (left.value(value_of), right.value(value_of)) {
                    (Some(left), Some(right)) => relation.contains(&order(&left, &right)),
                    // `limit > 5` says that there is a limit; `from < to` binds only the pair.
                    _ => self.names().len() > 1,
                }
            }
            Self::Not(rule) => !rule.holds(value_of),
            Self::If(condition, consequence) => {
                !condition.holds(value_of) || consequence.holds(value_of)
            }
            Self::Count(quantity, rules) => {
                let holding = rules.iter().filter(|rule| rule.holds(value_of)).count();
                quantity.allows(holding, rules.len())
            }
        }
    }

    /// The parameters that it speaks of.
    pub fn names(&self) -> Vec<&str> {
        match self {
            Self::Present(name) | Self::OneOf(name, _) | Self::Like(name, _) => vec![name],
            Self::Compare(left, _, right) => [left.names(), right.names()].concat(),
            Self::Not(rule) => rule.names(),
            Self::If(condition, consequence) => [condition.names(), consequence.names()].concat(),
            Self::Count(_, rules) => rules.iter().flat_map(Self::names).collect(),
        }
    }
}

impl Quantity {
    fn allows(self, holding: usize, of: usize) -> bool {
        match self {
            Self::All => holding == of,
            Self::AtLeastOne => holding >= 1,
            Self::OnlyOne => holding == 1,
            Self::ZeroOrOne => holding <= 1,
            Self::AllOrNone => holding == 0 || holding == of,
        }
    }
}

impl Sum {
    fn value(&self, value_of: ValueOf) -> Option<Value> {
        match self {
            Self::Number(number) => Some((*number).into()),
            Self::Parameter(name) => value_of(name).cloned(),
            Self::Operation(left, operator, right) => {
                let (left, right) =
                    (number(&left.value(value_of)?)?, number(&right.value(value_of)?)?);
                Some(Value::from(match operator {
                    '+' => left + right,
                    '-' => left - right,
                    '*' => left * right,
                    _ => left / right,
                }))
            }
        }
    }

    fn names(&self) -> Vec<&str> {
        match self {
            Self::Number(_) => Vec::new(),
            Self::Parameter(name) => vec![name],
            Self::Operation(left, _, right) => [left.names(), right.names()].concat(),
        }
    }
}

fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.parse().ok())
}

/// In a query, `true` and `'true'` are one value, and so are a word and a list of just that word.
fn same(constant: &Value, value: &Value) -> bool {
    match value.as_array().map(Vec::as_slice) {
        Some([only]) => same(constant, only),
        _ => order(constant, value).is_eq(),
    }
}

/// Numbers by size, and all else, dates included, as text.
fn order(left: &Value, right: &Value) -> Ordering {
    let by_size =
        number(left).zip(number(right)).and_then(|(left, right)| left.partial_cmp(&right));
    by_size.unwrap_or_else(|| wire::plain(left).cmp(&wire::plain(right)))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_kind_of_rule_tells_the_requests_that_keep_it_from_those_that_break_it() {
        for (text, kept, broken) in [
            ("IF a THEN b;", json!({"b": 1}), json!({"a": 1})),
            ("IF a THEN NOT b=='x'|'y';", json!({"a": 1}), json!({"a": 1, "b": "y"})),
            ("IF a==true THEN (b OR c) AND d;", json!({"a": false}), json!({"a": true, "b": 1})),
            ("Or(a, b AND c);", json!({"b": 1, "c": 1}), json!({"b": 1})),
            ("OnlyOne([x-a], b.c)", json!({"x-a": 1}), json!({"x-a": 1, "b.c": 1})),
            ("AllOrNone(a, b);", json!({}), json!({"b": 1})),
            ("ZeroOrOne(a, Or(b, c));", json!({"b": 1, "c": 1}), json!({"a": 1, "c": 1})),
            ("NOT OnlyOne(a, b);", json!({}), json!({"a": 1})),
            ("(a + b) * 2 <= 10;", json!({"a": 9}), json!({"a": 3, "b": 3})),
            ("a - b >= -1.5;", json!({"a": 1, "b": 2}), json!({"a": 1, "b": 3})),
            ("a < b;", json!({"a": "2025-01", "b": "2025-02"}), json!({"a": 2, "b": 2})),
            ("a <= 5;", json!({}), json!({"a": 6})),
            ("IF a > 5 THEN b;", json!({}), json!({"a": 6})),
            ("IF a LIKE 'x?_*' THEN b;", json!({"a": "x_"}), json!({"a": "xy_z"})),
            ("Or(a, b); a != b;", json!({"a": 1}), json!({"a": 1, "b": 1})),
        ] {
            let rule = parse(text).unwrap();
            assert!(rule.holds(&|name| kept.get(name)), "{text} with {kept}");
            assert!(!rule.holds(&|name| broken.get(name)), "{text} with {broken}");
        }
    }

    #[test]
    fn what_is_no_rule_is_refused() {
        let (deep, long) = ("(".repeat(3000), "a+".repeat(50_000) + "a<1");
        for text in ["", "IF a", "Or(a,", "a ==", "a b", "a=='x", "3", "a + b", &deep, &long] {
            assert!(parse(text).is_err(), "{text}");
        }
    }
}
