//! Trying the rules on an exchange.

use std::hash::{BuildHasher, Hash, Hasher};
use std::rc::Rc;
use std::sync::Arc;

use cel::{Context, ExecutionError};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHasher};
use serde_json::Value;

use super::sites::{RuleSite, RuleSites, SiteWalk};
use super::variables::{self, Variable};
use super::{CelRule, program};
use crate::document::Api;
use crate::exchange::{Exchange, MASK, json};
use crate::schema::{Direction, SchemaId, Schemas, Type};
use crate::text::shortened;

/// Outcomes, each of which takes a few words.
const MOST_REMEMBERED: usize = 300_000;

/// What a rule made of a reply. Of the outcomes for its values, the greatest counts.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RuleOutcome {
    NotApplied,
    /// It could not be evaluated, through no fault of its own: the value is off its schema, the
    /// request was odd on purpose, a number overflows, or the reply was too large to keep.
    Excused,
    Held,
    Failed(Arc<str>),
    /// With the JSONPath of the value, for a rule about a schema.
    Broken(Option<String>),
}

#[derive(Default)]
pub struct RuleBook {
    rules: Vec<Arc<CelRule>>,
    sites: RuleSites,
    /// By hash. A list shows the same items again and again, and a known reply need not be parsed.
    by_value: FxHashMap<(SchemaId, u64), Vec<RuleOutcome>>,
    by_reply: FxHashMap<(SchemaId, u64), Rc<[RuleOutcome]>>,
}

impl RuleBook {
    pub fn new(rules: Vec<Arc<CelRule>>) -> Self {
        Self { rules, ..Self::default() }
    }

    pub fn add(&mut self, rule: Arc<CelRule>) {
        *self = Self::new(self.rules.drain(..).chain([rule]).collect());
    }

    /// The rules that applied.
    pub fn judge(&mut self, api: &Api, exchange: &Exchange) -> Vec<(Arc<CelRule>, RuleOutcome)> {
        let concerns = |rule: &CelRule| rule.concerns(exchange.op());
        let has_values = self.rules.iter().any(|it| it.text.schema.is_some() && concerns(it));
        let of_values = has_values.then(|| self.judge_reply(api, exchange)).flatten();
        let mut whole = None;
        let rules = self.rules.iter().enumerate().filter(|(_, rule)| concerns(rule));
        let applied = rules.filter_map(|(at, rule)| {
            let outcome = match is_about_the_exchange(rule, exchange) {
                true => {
                    whole.get_or_insert_with(|| WholeExchange::of(api, exchange)).judge(api, rule)
                }
                false => of_values.as_ref()?[at].clone(),
            };
            (outcome != RuleOutcome::NotApplied).then(|| (rule.clone(), outcome))
        });
        applied.collect()
    }

    /// For each rule, what it makes of the values in a 2xx reply.
    fn judge_reply(&mut self, api: &Api, exchange: &Exchange) -> Option<Rc<[RuleOutcome]>> {
        let Self { rules, sites, by_value, by_reply } = self;
        let schema = variables::reply_schema(api, exchange).filter(|_| exchange.succeeded())?;
        let Some(bytes) = exchange.whole_body() else {
            return Some(vec![RuleOutcome::Excused; rules.len()].into());
        };
        if (by_value.len() + by_reply.len()) * rules.len() >= MOST_REMEMBERED {
            (*by_value, *by_reply) = Default::default();
        }
        let judge_anew = || {
            let mut outcomes = vec![RuleOutcome::NotApplied; rules.len()];
            walk(api, exchange, rules, sites, |found| {
                let each =
                    || found.rules.iter().map(|at| judge_value(api, &rules[*at], &found)).collect();
                let each = by_value.entry((found.schema, hash(found.value))).or_insert_with(each);
                for (at, outcome) in found.rules.iter().zip(each) {
                    outcomes[*at] = match outcome {
                        _ if *outcome <= outcomes[*at] => continue,
                        RuleOutcome::Broken(_) => RuleOutcome::Broken(Some(found.json_path())),
                        _ => outcome.clone(),
                    };
                }
            });
            outcomes.into()
        };
        Some(
            by_reply
                .entry((schema, FxBuildHasher.hash_one(bytes)))
                .or_insert_with(judge_anew)
                .clone(),
        )
    }

    /// The values that break a rule in this exchange, a line each.
    pub fn evidence(rule: &Arc<CelRule>, api: &Api, exchange: &Exchange) -> Vec<String> {
        if rule.text.schema.is_none() {
            return values(api, rule, &WholeExchange::of(api, exchange).variables());
        }
        let mut lines = Vec::new();
        walk(api, exchange, std::slice::from_ref(rule), &mut RuleSites::default(), |found| {
            if lines.is_empty() && judge_value(api, rule, &found) == RuleOutcome::Broken(None) {
                lines = values(api, rule, &[variable(&found)]);
                if !found.path.is_empty() {
                    let id = found.value.get("id").map(|id| format!(", with the id {id}"));
                    lines.push(format!(
                        "value is at {}{}",
                        found.json_path(),
                        id.unwrap_or_default()
                    ));
                }
            }
        });
        lines
    }
}

fn walk<'v>(
    api: &Api,
    exchange: &'v Exchange,
    rules: &[Arc<CelRule>],
    sites: &mut RuleSites,
    found: impl FnMut(RuleSite<'_, 'v>),
) {
    if let Some(json) = exchange.json()
        && let Some(schema) = variables::reply_schema(api, exchange)
    {
        SiteWalk { sites, schemas: &api.schemas, rules, path: Vec::new(), found }
            .visit(schema, json);
    }
}

fn variable<'v>(found: &RuleSite<'_, 'v>) -> Variable<'v> {
    Variable { name: "value", value: found.value, schema: found.schema, body_schema: None }
}

fn judge_value(api: &Api, rule: &CelRule, found: &RuleSite) -> RuleOutcome {
    evaluate(api, rule, &[variable(found)], || is_off(api, found.schema, found.value))
}

fn is_off(api: &Api, schema: SchemaId, value: &Value) -> bool {
    api.schemas.fits(schema, value, Direction::Reply) == Ok(false)
}

/// A rule that says nothing of the status is about success. No rule is about a request that was
/// turned away before the operation saw it, or that crashed it.
fn is_about_the_exchange(rule: &CelRule, exchange: &Exchange) -> bool {
    let reads_status = || paths(rule).any(|path| *path == ["response", "status"]);
    rule.text.schema.is_none()
        && exchange.case().signed.is_usual()
        && (exchange.succeeded()
            || matches!(exchange.status(), Some(300..=428 | 430..=499)) && reads_status())
}

struct WholeExchange<'e> {
    exchange: &'e Exchange,
    request: (Value, Option<SchemaId>),
    response: (Value, Option<SchemaId>),
}

impl<'e> WholeExchange<'e> {
    fn of(api: &Api, exchange: &'e Exchange) -> Self {
        Self {
            exchange,
            request: (variables::request(exchange), variables::request_schema(api, exchange)),
            response: (variables::response(exchange), variables::reply_schema(api, exchange)),
        }
    }

    fn variables(&self) -> [Variable<'_>; 2] {
        [("request", &self.request), ("response", &self.response)].map(|(name, (value, body))| {
            Variable { name, value, schema: Schemas::ANY, body_schema: *body }
        })
    }

    fn judge(&self, api: &Api, rule: &CelRule) -> RuleOutcome {
        let (exchange, (response, schema)) = (self.exchange, &self.response);
        if exchange.interaction.outcome.body().is_some_and(|body| body.wire_length.is_some()) {
            return RuleOutcome::Excused;
        }
        evaluate(api, rule, &self.variables(), || {
            !exchange.case().is_meant_to_work()
                || schema.is_some_and(|schema| is_off(api, schema, &response["body"]))
        })
    }
}

fn paths(rule: &CelRule) -> impl Iterator<Item = &Vec<String>> {
    rule.programs().flat_map(|program| &program.paths)
}

fn context<'v>(api: &Api, rule: &CelRule, variables: &[Variable<'v>]) -> Context<'v, 'v> {
    let mut context = program::context();
    for variable in variables {
        let own = || paths(rule).filter(|path| path[0] == variable.name);
        let is_read = |member: &str| own().any(|path| path.get(1).is_none_or(|it| it == member));
        context.add_variable_as_val(variable.name, variable.to_cel(&api.schemas, is_read));
    }
    context
}

fn evaluate(
    api: &Api,
    rule: &CelRule,
    variables: &[Variable],
    is_excused: impl FnOnce() -> bool,
) -> RuleOutcome {
    let context = context(api, rule, variables);
    let applies = rule.when.as_ref().map_or(Ok(true), |when| when.holds(&context));
    // With a number that has lost digits, or a stored secret's mask, neither answer can be trusted.
    let is_altered = |_: &str, it: &Value| {
        json::is_oversized(it) || it.as_str().is_some_and(|text| text.contains(MASK))
    };
    let is_in_doubt = || read(rule, variables).any(|(_, it)| json::holds(it, &is_altered));
    match applies.and_then(|applies| applies.then(|| rule.expect.holds(&context)).transpose()) {
        Ok(None) => RuleOutcome::NotApplied,
        Ok(Some(true)) => RuleOutcome::Held,
        _ if is_in_doubt() => RuleOutcome::Excused,
        Ok(Some(false)) => RuleOutcome::Broken(None),
        Err(ExecutionError::Overflow(..)) => RuleOutcome::Excused,
        Err(_) if is_excused() => RuleOutcome::Excused,
        Err(error) => RuleOutcome::Failed(error.to_string().into()),
    }
}

/// Each path that the rule reads, with its value.
fn read<'a>(
    rule: &'a CelRule,
    variables: &'a [Variable],
) -> impl Iterator<Item = (&'a Vec<String>, &'a Value)> {
    paths(rule).filter_map(|path| {
        let root = variables.iter().find(|it| it.name == path[0])?.value;
        Some((path, path[1..].iter().try_fold(root, |value, name| value.get(name))?))
    })
}

fn values(api: &Api, rule: &CelRule, variables: &[Variable]) -> Vec<String> {
    let sides = rule.expect.sides(&context(api, rule, variables));
    let sides =
        sides.map(|[left, right]| format!("The left side is {left}, and the right side {right}"));
    let each = read(rule, variables).map(|(path, value)| format!("{} = {value}", path.join(".")));
    let lines: indexmap::IndexSet<_> = sides.into_iter().chain(each).collect();
    lines.iter().map(|line| shortened(line)).collect()
}

/// `Value`'s own hash sorts the members of every object first.
fn hash(value: &Value) -> u64 {
    let mut hasher = FxHasher::default();
    hasher.write_u8(Type::of(value) as u8 + 1);
    match value {
        Value::Array(items) => items.iter().for_each(|item| hasher.write_u64(hash(item))),
        Value::Object(members) => {
            members.iter().for_each(|(name, it)| (name, hash(it)).hash(&mut hasher))
        }
        plain => plain.hash(&mut hasher),
    }
    hasher.finish()
}
