//! A team's broken rule, or a workflow's criterion that was not met, as an assertion in CEL.

use std::cmp::Ordering::{Equal, Greater, Less};
use std::sync::Arc;

use cel::IdedExpr;
use cel::common::ast::{Expr, LiteralValue, operators};
use serde_json::Value;

use super::builder::Builder;
use super::model::*;
use super::values;
use crate::checks::expected::values::is_same;
use crate::document::{Location, pointer_step};
use crate::exchange::{CriterionKind, CriterionText, Exchange, NamedValue, Place, Spot};
use crate::schema::{SchemaRule, Side};
use crate::steering::rules::BrokenRule;
use crate::steering::workflows::{ExpressionSubject, RuntimeExpression, SimpleCondition};

/// With these, a request was turned away before the operation saw it, or crashed it.
const UNTELLING: &str = "000 401 429 5xx";

pub fn parse(source: &str) -> Result<IdedExpr, Gap> {
    let parsed = cel::Env::stdlib().parser().parse(source);
    parsed.map_err(|_| "its rule is no CEL that this restest can read".to_owned())
}

pub fn literal_of(expression: &IdedExpr) -> Option<Value> {
    let Expr::Literal(literal) = &expression.expr else { return None };
    Some(match literal {
        LiteralValue::Null => Value::Null,
        LiteralValue::Boolean(flag) => (*flag.inner()).into(),
        LiteralValue::Int(number) => (*number.inner()).into(),
        LiteralValue::UInt(number) => (*number.inner()).into(),
        LiteralValue::Double(number) => (*number.inner()).into(),
        LiteralValue::String(text) => text.inner().into(),
        LiteralValue::Bytes(_) => return None,
    })
}

/// Refusing the request is a fix too, unless the rule is about its status.
pub fn add_rule(
    builder: &mut Builder,
    BrokenRule { rule, at }: &BrokenRule,
    last: &Exchange,
) -> Result<(), Gap> {
    let sources = || rule.when.iter().chain([&rule.expect]);
    let step = builder.step(last)?;
    if sources().any(|it| it.contains("response.status")) {
        step.needs = Some(Statuses::none(UNTELLING));
    } else if !last.interaction.request.method.is_safe() {
        step.passes_on = Some(Statuses::any("400 409 422"));
    }
    let about = match at {
        Some(at) => {
            About::Values(path_of(at).ok_or("the report does not say where the rule's value is")?)
        }
        None => About::Exchange(request(
            builder,
            last,
            &sources().cloned().collect::<String>(),
            Vec::new(),
        )?),
    };
    // The test sends the same again, so what the condition asks of the request alone is so.
    let is_unconditional =
        rule.when.as_ref().is_none_or(|it| at.is_none() && !it.contains("response"));
    let plainly =
        plainly(builder, last, &about, &parse(&rule.expect)?).filter(|_| is_unconditional);
    let (when, expect) = (rule.when.clone(), rule.expect.clone());
    let assertion = Assertion::Rule(Box::new(RuleTest { about, when, expect, plainly }));
    builder.assert(last, assertion, &format!("the rule \"{}\" is broken", rule.name))
}

pub fn add_criterion(
    builder: &mut Builder,
    criterion: &CriterionText,
    named: &[NamedValue],
    given: &[Arc<Exchange>],
    last: &Exchange,
) -> Result<(), Gap> {
    let expect = match (criterion.kind, &criterion.context) {
        (CriterionKind::Simple, _) => condition(&SimpleCondition::parse(&criterion.condition)?)?,
        (CriterionKind::Regex, Some(context)) if named.is_empty() => {
            let context = operand(&RuntimeExpression::parse(context)?)?;
            let pattern = Value::from(&*criterion.condition);
            format!("{context} != null && string({context}).matches({pattern})")
        }
        _ => return Err("its criterion is a JSONPath, or a pattern with values in it".to_owned()),
    };
    let mut known = Vec::new();
    for NamedValue { expression, value, from } in named {
        let data = match (value, from.as_ref().and_then(|(step, at)| Some((given.get(*step)?, at))))
        {
            (Some(value), _) => builder.values.data(last.id(), None, value),
            (_, Some((source, at))) => {
                Data::Text(values::at_spot(builder, source, at, &"".into(), "given")?)
            }
            _ => return Err(format!("the report masks {expression}")),
        };
        known.push((expression.clone(), data));
    }
    let about = About::Exchange(request(builder, last, &expect, known)?);
    let plainly = plainly(builder, last, &about, &parse(&expect)?);
    builder.step(last)?.needs = Some(Statuses::none("000 401 429"));
    let assertion = Assertion::Rule(Box::new(RuleTest { about, when: None, expect, plainly }));
    builder.assert(last, assertion, &format!("the step does not meet {}", criterion.condition))
}

fn condition(simple: &SimpleCondition) -> Result<String, Gap> {
    let joined = |parts: &[SimpleCondition], sign| {
        Ok(format!("({})", parts.iter().map(condition).collect::<Result<Vec<_>, _>>()?.join(sign)))
    };
    let side = |side: &SimpleCondition| match side {
        SimpleCondition::Literal(value) => Ok(format!("loose({value})")),
        SimpleCondition::Expression(expression) => Ok(format!("loose({})", operand(expression)?)),
        _ => Err::<_, Gap>("its criterion compares conditions".to_owned()),
    };
    match simple {
        SimpleCondition::Literal(value) => {
            Ok((!matches!(value, Value::Null | Value::Bool(false))).to_string())
        }
        SimpleCondition::Expression(it) => {
            Ok(format!("({0} != null && string({0}) != 'false')", operand(it)?))
        }
        SimpleCondition::Not(inner) => Ok(format!("!({})", condition(inner)?)),
        SimpleCondition::All(parts) => joined(parts, " && "),
        SimpleCondition::Any(parts) => joined(parts, " || "),
        SimpleCondition::Compare(sides, accepted) => {
            let (left, right) = (side(&sides[0])?, side(&sides[1])?);
            let sign = match accepted {
                [Equal] => return Ok(format!("{left} == {right}")),
                [Less] => "<",
                [Greater] => ">",
                [Less, _] => "<=",
                _ => ">=",
            };
            Ok(format!("({left} != null && {right} != null && {left} {sign} {right})"))
        }
    }
}

fn operand(expression: &RuntimeExpression) -> Result<String, Gap> {
    let step = |name: &str| format!("/{}", pointer_step(name));
    let (root, pointer) = match &expression.subject {
        ExpressionSubject::Plain("$statusCode") => return Ok("response.status".to_owned()),
        ExpressionSubject::Named(_) => ("request.given", step(&expression.written)),
        ExpressionSubject::RequestHeader(name) => ("request.headers", step(&name.to_lowercase())),
        ExpressionSubject::Exchange(Spot::Header(name)) => {
            ("response.headers", step(&name.to_lowercase()))
        }
        ExpressionSubject::Exchange(Spot::Reply(_)) => {
            ("response.body", expression.pointer.clone())
        }
        ExpressionSubject::Exchange(Spot::Request(place)) => match place.location {
            Location::Body => ("request.body", expression.pointer.clone()),
            Location::Path => ("request.path", step(place.name())),
            _ => ("request.query", step(place.name())),
        },
        _ => return Err(format!("its criterion reads {}", expression.written)),
    };
    Ok(format!("pointed({root}, {})", Value::from(pointer)))
}

/// The members of `request` that the rule mentions. A credential is not among its headers.
fn request(
    builder: &mut Builder,
    sent: &Exchange,
    rule: &str,
    given: Vec<(String, Data)>,
) -> Result<Data, Gap> {
    if rule.contains("request.url") {
        return Err("its rule reads the request's address".to_owned());
    }
    let outgoing = builder.step(sent)?.request.clone();
    let is_open = |text: &Text| !text.0.iter().any(|part| matches!(part, Part::Input(_)));
    let parameters = |wanted| {
        let all = outgoing
            .parameters
            .iter()
            .filter(|it| it.0 == wanted && it.2.text().is_none_or(|it| is_open(&it)));
        Data::Object(all.map(|(_, name, data)| (name.clone(), data.clone())).collect())
    };
    let headers = outgoing.headers.iter().filter(|(_, value)| is_open(value));
    let headers = headers.map(|(name, value)| (name.to_lowercase(), Data::Text(value.clone())));
    let body = sent.case().body.as_ref().map_or(&Value::Null, |it| &it.value);
    let members = [
        ("method", Data::Plain(outgoing.method.as_str().into())),
        ("path", parameters(Location::Path)),
        ("query", parameters(Location::Query)),
        ("headers", Data::Object(headers.collect())),
        ("body", builder.values.data(sent.id(), Some(&Place::body()), body)),
        ("given", Data::Object(given)),
    ];
    let is_read =
        |name: &str| rule.contains(&format!("request.{name}")) || rule.contains("request[");
    Ok(Data::Object(
        members
            .into_iter()
            .filter(|it| is_read(it.0))
            .map(|(name, it)| (name.to_owned(), it))
            .collect(),
    ))
}

/// Of a JSONPath such as `$['items'][*]`.
fn path_of(json_path: &str) -> Option<Path> {
    let (mut rest, mut keys) = (json_path.strip_prefix('$')?, Vec::new());
    while !rest.is_empty() {
        if let Some(after) = rest.strip_prefix("[*]") {
            keys.push(Key::Each);
            rest = after;
            continue;
        }
        let (mut letters, mut name) = (rest.strip_prefix("['")?.chars(), String::new());
        while let Some(letter) = letters.next().filter(|letter| *letter != '\'') {
            name.push(if letter == '\\' { letters.next()? } else { letter });
        }
        keys.push(Key::Member(name));
        rest = letters.as_str().strip_prefix(']')?;
    }
    Some(Path(keys))
}

/// The same in assertions that every language has, if it only compares parts of the reply with what
/// is known beforehand.
fn plainly(
    builder: &Builder,
    last: &Exchange,
    about: &About,
    expression: &IdedExpr,
) -> Option<Vec<Assertion>> {
    let Expr::Call(call) = &expression.expr else { return None };
    let [left, right] = &call.args[..] else { return None };
    if call.func_name == operators::LOGICAL_AND {
        let mut both = plainly(builder, last, about, left)?;
        both.extend(plainly(builder, last, about, right)?);
        return Some(both);
    }
    let names = names(left)?;
    let known = literal_of(unwrapped(right));
    let (above, below) = match (about, &names.iter().map(String::as_str).collect::<Vec<_>>()[..]) {
        (About::Values(path), ["value", ..]) => (path.0.clone(), &names[1..]),
        (About::Exchange(_), ["response", "body", ..]) => (Vec::new(), &names[2..]),
        (About::Exchange(_), ["response", "status"]) => {
            let all = match (&*call.func_name, &right.expr) {
                (operators::IN, Expr::List(list)) => list.elements.iter().map(literal_of).collect(),
                (operators::EQUALS | operators::NOT_EQUALS, _) => vec![known],
                _ => return None,
            };
            let patterns = all
                .into_iter()
                .map(|it| Some(format!("{:03}", it?.as_u64()?)))
                .collect::<Option<_>>()?;
            let is_excluded = call.func_name == operators::NOT_EQUALS;
            return Some(vec![Assertion::Status(Statuses { patterns, is_excluded })]);
        }
        _ => return None,
    };
    let mut path = Path(above.into_iter().chain(below.iter().cloned().map(Key::Member)).collect());
    let recorded =
        last.json().and_then(|it| it.pointer(&path.pointer())).cloned().unwrap_or_default();
    let side = match &*call.func_name {
        operators::EQUALS if !path.0.contains(&Key::Each) => {
            let in_request = self::names(right).unwrap_or_default();
            let in_body = in_request.strip_prefix(&["request", "body"].map(String::from));
            let pointer =
                Path(in_body.into_iter().flatten().cloned().map(Key::Member).collect()).pointer();
            let sent = || {
                last.case()
                    .body
                    .as_ref()
                    .filter(|_| !pointer.is_empty())?
                    .value
                    .pointer(&pointer)
                    .cloned()
            };
            // Some languages mind no case, and would pass on that difference.
            let right =
                known.or_else(sent).filter(|it| *it == recorded || !is_same(it, &recorded))?;
            let place = Some(Place::in_body(&pointer)).filter(|_| !pointer.is_empty());
            return Some(vec![Assertion::Same(
                Source::Body(path),
                builder.values.data(last.id(), place.as_ref(), &right),
            )]);
        }
        operators::LESS => Side::Below,
        operators::LESS_EQUALS => Side::AtMost,
        operators::GREATER_EQUALS => Side::AtLeast,
        operators::GREATER => Side::Above,
        _ => return None,
    };
    let Some(Key::Member(member)) = path.0.pop() else { return None };
    let rule = SchemaRule::Number(side, known?.as_number()?.clone());
    Some(vec![Assertion::Every { path, member: Some(member), rule, recorded }])
}

fn unwrapped(expression: &IdedExpr) -> &IdedExpr {
    match &expression.expr {
        Expr::Call(call) if call.func_name == "loose" && call.args.len() == 1 => &call.args[0],
        _ => expression,
    }
}

/// Those of `a.b.c`, or of a pointer without an index below that.
fn names(expression: &IdedExpr) -> Option<Vec<String>> {
    match &unwrapped(expression).expr {
        Expr::Ident(name) => Some(vec![name.clone()]),
        Expr::Select(it) if !it.test => {
            Some([names(&it.operand)?, vec![it.field.clone()]].concat())
        }
        Expr::Call(call) if call.func_name == "pointed" => {
            let path = Path::of(literal_of(call.args.get(1)?)?.as_str()?, None);
            let below = path
                .0
                .into_iter()
                .map(|key| if let Key::Member(name) = key { Some(name) } else { None });
            Some([names(call.args.first()?)?, below.collect::<Option<_>>()?].concat())
        }
        _ => None,
    }
}
