//! A value with runtime expressions and selectors in it.

use std::sync::Arc;

use serde_json::{Map, Value};
use serde_json_path::JsonPath;

use super::traced::{TracedValue, member_pointer};
use super::written::language;
use super::{RuntimeExpression, WorkflowScope};
use crate::exchange::{Derivation, Exchange, Origin, Spot};
use crate::wire::plain;

/// The parser of JSONPath recurses, and takes twice as long for each further level.
const DEEPEST_JSONPATH: usize = 10;

#[derive(Clone, Debug)]
pub enum ValueTemplate {
    Constant(Value),
    Expression(RuntimeExpression),
    /// These, as text, one after the other.
    Text(Vec<ValueTemplate>),
    Selected(RuntimeExpression, JsonSelector),
    List(Vec<ValueTemplate>),
    Map(Vec<(String, ValueTemplate)>),
}

#[derive(Clone, Debug)]
pub enum JsonSelector {
    Pointer(String),
    Path(Arc<JsonPath>),
}

impl JsonSelector {
    /// Without a type, it is a JSON Pointer.
    pub fn parse(text: &str, kind: &Value) -> Result<Self, String> {
        match language(kind, None)? {
            Some("jsonpath") => Ok(Self::Path(json_path(text)?.into())),
            None | Some("jsonpointer") if text.is_empty() || text.starts_with('/') => {
                Ok(Self::Pointer(text.to_owned()))
            }
            _ => {
                Err(format!("\"{text}\" is no JSON Pointer; for JSONPath, give the type jsonpath"))
            }
        }
    }

    pub fn pointers(&self, value: &Value) -> Vec<String> {
        match self {
            Self::Pointer(pointer) => vec![pointer.clone()],
            Self::Path(path) => {
                path.query_located(value).locations().map(|it| it.to_json_pointer()).collect()
            }
        }
    }
}

pub fn json_path(text: &str) -> Result<JsonPath, String> {
    let depths = text.chars().scan(0_usize, |depth, sign| {
        *depth =
            (*depth + usize::from("([".contains(sign))).saturating_sub(")]".contains(sign).into());
        Some(*depth)
    });
    if depths.max() > Some(DEEPEST_JSONPATH) {
        return Err(format!("a JSONPath may have {DEEPEST_JSONPATH} levels of brackets"));
    }
    JsonPath::parse(text).map_err(|error| format!("this is no JSONPath of RFC 9535: {error}"))
}

impl ValueTemplate {
    pub fn parse(value: &Value) -> Result<Self, String> {
        Ok(match value {
            Value::String(text) if RuntimeExpression::is_meant(text) => {
                Self::Expression(RuntimeExpression::parse(text)?)
            }
            Value::String(text) => Self::text(text)?,
            Value::Array(items) => {
                Self::List(items.iter().map(Self::parse).collect::<Result<_, _>>()?)
            }
            Value::Object(members) => match (value["context"].as_str(), value["selector"].as_str())
            {
                (Some(context), Some(selector)) if RuntimeExpression::is_meant(context) => {
                    Self::Selected(
                        RuntimeExpression::parse(context)?,
                        JsonSelector::parse(selector, &value["type"])?,
                    )
                }
                _ => {
                    let each =
                        members.iter().map(|(name, it)| Ok((name.clone(), Self::parse(it)?)));
                    Self::Map(each.collect::<Result<_, String>>()?)
                }
            },
            plain => Self::Constant(plain.clone()),
        })
    }

    /// A text in which `{$...}` stands for a value.
    pub fn text(mut rest: &str) -> Result<Self, String> {
        let mut parts = Vec::new();
        while let Some((before, expression, after)) = first_embedded(rest) {
            parts.extend((!before.is_empty()).then(|| Self::Constant(before.into())));
            parts.push(Self::Expression(RuntimeExpression::parse(expression)?));
            rest = after;
        }
        if parts.is_empty() {
            return Ok(Self::Constant(rest.into()));
        }
        parts.extend((!rest.is_empty()).then(|| Self::Constant(rest.into())));
        Ok(Self::Text(parts))
    }

    pub fn expressions(&self) -> Vec<&RuntimeExpression> {
        match self {
            Self::Constant(_) => Vec::new(),
            Self::Expression(expression) | Self::Selected(expression, _) => vec![expression],
            Self::Text(parts) | Self::List(parts) => {
                parts.iter().flat_map(Self::expressions).collect()
            }
            Self::Map(members) => members.iter().flat_map(|(_, it)| it.expressions()).collect(),
        }
    }

    /// `None` is an optional input that was not given, which is left out. The error is any other
    /// expression that has no value.
    pub fn render(
        &self,
        scope: &WorkflowScope,
        exchange: Option<&Exchange>,
    ) -> Result<Option<TracedValue>, &RuntimeExpression> {
        let mut whole = TracedValue::default();
        match self {
            Self::Constant(value) => whole.value = value.clone(),
            Self::Expression(expression) => match expression.value(scope, exchange) {
                None if !expression.written.starts_with("$inputs.") => return Err(expression),
                value => return Ok(value),
            },
            Self::Selected(context, selector) => {
                let value = context.value(scope, exchange).ok_or(context)?;
                let pointers = selector.pointers(&value.value);
                let found: Vec<_> = pointers.iter().filter_map(|it| value.at(it)).collect();
                whole = match <[_; 1]>::try_from(found) {
                    Ok([only]) => only,
                    Err(none) if none.is_empty() => return Err(context),
                    Err(several) => list(several),
                };
            }
            Self::Text(parts) => {
                let part =
                    |it| Self::render(it, scope, exchange)?.ok_or_else(|| it.expressions()[0]);
                whole = joined(&parts.iter().map(part).collect::<Result<Vec<_>, _>>()?);
            }
            Self::List(items) => {
                let items = items.iter().filter_map(|it| it.render(scope, exchange).transpose());
                whole = list(items.collect::<Result<_, _>>()?);
            }
            Self::Map(members) => {
                whole.value = Map::new().into();
                for (name, member) in members {
                    member.render(scope, exchange)?.map(|it| whole.put(&member_pointer(name), it));
                }
            }
        }
        Ok(Some(whole))
    }
}

/// What is before the first `{$...}`, the expression in it, and what is after.
pub fn first_embedded(text: &str) -> Option<(&str, &str, &str)> {
    text.match_indices("{$").find_map(|(start, _)| {
        let (expression, after) = text[start + 1..].split_once('}')?;
        RuntimeExpression::is_meant(expression).then_some((&text[..start], expression, after))
    })
}

fn list(items: Vec<TracedValue>) -> TracedValue {
    let mut whole = TracedValue::written(Value::Array(Vec::new()));
    for (at, item) in items.into_iter().enumerate() {
        whole.put(&format!("/{at}"), item);
    }
    whole
}

fn joined(parts: &[TracedValue]) -> TracedValue {
    let text: String = parts.iter().map(|part| plain(&part.value)).collect();
    let unwritten: Vec<_> = parts.iter().flat_map(|part| &part.origins).map(|it| &it.1).collect();
    let Some(first) = unwritten.first() else { return TracedValue::written(text.into()) };
    let derivation = first.derivation().and_then(|first| {
        let spot = |part: &TracedValue| match part.origin().and_then(Origin::derivation) {
            Some(it) => (it.from == first.from).then(|| it.at.clone()),
            None => part.origins.is_empty().then(|| Spot::Fixed(plain(&part.value).into())),
        };
        let at = Spot::Joined(parts.iter().map(spot).collect::<Option<_>>()?);
        Some(Origin::Derived(Arc::new(Derivation { at, ..Derivation::clone(first) })))
    });
    let origin = match derivation {
        _ if parts.len() == 1 && parts[0].origin().is_some() => Origin::clone(first),
        Some(derived) => derived,
        None if unwritten.iter().all(|it| it.is(&Origin::FRESH)) => Origin::FRESH,
        None => Origin::RANDOM,
    };
    TracedValue::of(text.into(), origin)
}
