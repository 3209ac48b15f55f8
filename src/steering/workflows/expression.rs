//! Runtime expressions, such as `$response.body#/id` and `$steps.pay.outputs.receipt`.

use std::sync::Arc;

use indexmap::IndexMap;
use serde_json::Value;

use super::traced::{TracedValue, member_pointer};
use crate::document::Location;
use crate::exchange::{Derivation, Exchange, Header, Origin, Place, Spot};
use crate::text::did_you_mean;

/// Those that are about a step's own exchange, less `$request` and `$response`.
const PLAIN: [&str; 4] = ["$url", "$method", "$statusCode", ELAPSED];
/// In milliseconds. It is no part of Arazzo, and is what a step's `timeout` becomes.
pub const ELAPSED: &str = "$elapsed";
const NAMED: [&str; 6] =
    ["$inputs", "$outputs", "$steps", "$workflows", "$sourceDescriptions", "$self"];
const FORMS: &str = "$statusCode, $response.body#/id, $response.header.NAME, $request.path.NAME, \
    $inputs.NAME or $steps.STEP.outputs.NAME";

/// The values that have names, by the expression that gives each.
pub type WorkflowScope = IndexMap<String, TracedValue>;

#[derive(Clone, Debug)]
pub struct RuntimeExpression {
    pub written: String,
    pub subject: ExpressionSubject,
    /// The JSON Pointer after `#`.
    pub pointer: String,
}

#[derive(Clone, Debug)]
pub enum ExpressionSubject {
    Plain(&'static str),
    RequestHeader(String),
    Exchange(Spot),
    /// A name in the scope, which `.member` and `[0]` may follow.
    Named(String),
}

impl RuntimeExpression {
    /// Whether a text is meant as one, unlike `$5` or `$gt`.
    pub fn is_meant(text: &str) -> bool {
        let starts_a_word =
            text.strip_prefix('$').is_some_and(|it| it.starts_with(char::is_alphabetic));
        let (first, has_dot) = text.split_once('.').map_or((text, false), |(it, _)| (it, true));
        starts_a_word
            && (has_dot && !first.contains(' ') || PLAIN.contains(&text) || text == "$self")
    }

    pub fn parse(written: &str) -> Result<Self, String> {
        let (head, pointer) = written.split_once('#').unwrap_or((written, ""));
        let unknown = || format!("\"{written}\" is no runtime expression, such as {FORMS}");
        let body =
            |name| head.strip_prefix(name).filter(|it| it.is_empty() || it.starts_with(['.', '[']));
        let mut pointer = pointer.to_owned();
        let subject = match head.splitn(3, '.').collect::<Vec<_>>()[..] {
            _ if !pointer.is_empty() && !pointer.starts_with('/') => return Err(unknown()),
            _ if let Some(plain) = PLAIN.iter().find(|it| **it == head) => {
                ExpressionSubject::Plain(plain)
            }
            _ if let Some(rest) = body("$response.body").or(body("$request.body")) => {
                pointer.insert_str(0, &dereferenced(rest));
                ExpressionSubject::Exchange(match head.starts_with("$response") {
                    true => Spot::Reply(String::new()),
                    false => Spot::Request(Place::body()),
                })
            }
            ["$response", "header", name] => ExpressionSubject::Exchange(Spot::Header(name.into())),
            ["$request", "header", name] => ExpressionSubject::RequestHeader(name.into()),
            ["$request", part @ ("path" | "query"), name] => {
                let location = if part == "path" { Location::Path } else { Location::Query };
                ExpressionSubject::Exchange(Spot::Request(Place::parameter(location, &name.into())))
            }
            ["$message", ..] => {
                return Err("$message is for AsyncAPI, which is not supported".into());
            }
            [first, ..] if NAMED.contains(&first) => ExpressionSubject::Named(head.to_owned()),
            _ => return Err(unknown()),
        };
        Ok(Self { written: written.to_owned(), subject, pointer })
    }

    pub fn is_named(&self) -> bool {
        matches!(self.subject, ExpressionSubject::Named(_))
    }

    /// Refuses a name that is not among these, and with no exchange, one about an exchange.
    pub fn check(&self, known: &[String], has_exchange: bool) -> Result<(), String> {
        match &self.subject {
            ExpressionSubject::Named(head)
                if !known.iter().any(|it| rest_of(head, it).is_some()) =>
            {
                let advice = did_you_mean(head, known.iter().map(String::as_str));
                Err(format!("{head} names nothing that there is at this point{advice}"))
            }
            _ if !self.is_named() && !has_exchange => {
                Err(format!("{} has no value here; take it from a step's outputs", self.written))
            }
            _ => Ok(()),
        }
    }

    pub fn value(&self, scope: &WorkflowScope, exchange: Option<&Exchange>) -> Option<TracedValue> {
        let unwritten = |value: Value| TracedValue::of(value, Origin::RANDOM);
        match &self.subject {
            ExpressionSubject::Named(head) => {
                let names = scope.iter().filter_map(|(name, it)| Some((rest_of(head, name)?, it)));
                let (rest, value) = names.min_by_key(|(rest, _)| rest.len())?;
                value.at(&dereferenced(rest))?
            }
            ExpressionSubject::Plain(name) => unwritten(plain(name, exchange?)?),
            ExpressionSubject::RequestHeader(name) => {
                unwritten(Header::find(&exchange?.interaction.request.headers, name)?.into())
            }
            ExpressionSubject::Exchange(at) => derived(exchange?, at, &self.written)?,
        }
        .at(&self.pointer)
    }
}

fn plain(name: &str, exchange: &Exchange) -> Option<Value> {
    let interaction = &exchange.interaction;
    Some(match name {
        "$url" => interaction.request.url.as_str().into(),
        "$method" => interaction.request.method.as_str().into(),
        ELAPSED => (interaction.elapsed.as_millis() as u64).into(),
        _ => exchange.status()?.into(),
    })
}

fn derived(exchange: &Exchange, at: &Spot, description: &str) -> Option<TracedValue> {
    let text =
        || exchange.interaction.outcome.body()?.text().filter(|_| matches!(at, Spot::Reply(_)));
    let Some(value) = exchange.value_at(at) else {
        return Some(TracedValue::of(text()?.into(), Origin::RANDOM));
    };
    let derivation = Derivation {
        from: exchange.id(),
        description: description.to_owned(),
        at: at.clone(),
        own: !exchange.interaction.request.method.is_safe(),
        recipe: Some(exchange.recipe().into()),
    };
    Some(TracedValue::of(value, Origin::Derived(Arc::new(derivation))))
}

/// What follows a name in an expression. A name may have dots of its own.
fn rest_of<'e>(head: &'e str, name: &str) -> Option<&'e str> {
    head.strip_prefix(name).filter(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}

/// `.pets[0].id` as a JSON Pointer.
fn dereferenced(steps: &str) -> String {
    steps.split(['.', '[', ']']).filter(|step| !step.is_empty()).map(member_pointer).collect()
}
