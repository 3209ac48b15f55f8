//! An Arazzo 1.0 workflow. It has no loops, no functions and nothing random, and its runner writes
//! the requests, so it can say the least.

use std::fmt::Write;

use serde_json::json;

use super::*;
use crate::checks::expected::values::moment;
use crate::document::{Location, pointer_step};
use crate::schema::SchemaRule;

/// The inputs that stand for what is made up, each with its pattern.
const RANDOM: [(&str, &str); 3] =
    [("letters", "^[a-z]{4}$"), ("capitals", "^[A-Z]{4}$"), ("digits", "^[1-9]{4}$")];
const RANDOM_LENGTH: usize = 4;

pub fn write(heading: &TestHeading, test: &Test) -> Result<String, Gap> {
    if test.inputs.iter().any(|(name, _)| name == DISPOSABLE) {
        return Err(
            "it may change data that it did not make, and Arazzo cannot ask for leave".to_owned()
        );
    }
    let writer = Workflow { test };
    let steps = (0..test.steps.len()).map(|at| writer.step(at)).collect::<Result<Vec<_>, _>>()?;
    let all = Value::from(steps.clone()).to_string();
    let mut inputs = serde_json::Map::new();
    for (name, meaning) in &test.inputs {
        inputs.insert(
            name.clone(),
            json!({"type": "string", "format": "password", "description": meaning}),
        );
    }
    for (name, pattern) in
        RANDOM.iter().filter(|(name, _)| all.contains(&format!("$inputs.{name}")))
    {
        let description = if *name == "capitals" {
            "The same as letters, in capitals"
        } else {
            "New in each run"
        };
        inputs.insert(
            (*name).to_owned(),
            json!({"type": "string", "pattern": pattern, "description": description}),
        );
    }
    let mut workflow = json!({"workflowId": heading.id, "summary": shortened(&heading.title)});
    if !inputs.is_empty() {
        workflow["inputs"] = json!({"type": "object", "required": inputs.keys().collect::<Vec<_>>(), "properties": inputs});
    }
    workflow["steps"] = steps.into();
    let document = json!({
        "arazzo": "1.0.1",
        "info": {"title": format!("Regression test for {}", heading.id), "version": "1.0.0"},
        "sourceDescriptions": [{"name": "api", "type": "openapi", "url": test.document}],
        "workflows": [workflow],
    });
    let mut out = opening(heading, &test.cautions);
    out += "#\n# A step named check… fails while the bug is there. If one named setUp… fails, it cannot tell.\n\n";
    yaml(&document, "", &mut out);
    Ok(out)
}

/// In block style, with a text quoted as JSON does unless it plainly needs no quotes.
fn yaml(value: &Value, indent: &str, out: &mut String) {
    let scalar = |text: &str| {
        let is_keyword = ["null", "true", "false", "yes", "no", "on", "off", "y", "n"]
            .contains(&&*text.to_lowercase());
        let is_plain = is_identifier(text) && !is_keyword;
        let quoted = || format!("\"{}\"", wide_escaped(text));
        if is_plain { text.to_owned() } else { quoted() }
    };
    let is_nested =
        |it: &Value| it.as_object().is_some_and(|it| !it.is_empty()) || it.get(0).is_some();
    let deeper = format!("{indent}  ");
    match value {
        Value::Object(members) if is_nested(value) => {
            for (at, (name, member)) in members.iter().enumerate() {
                out.extend((at > 0).then_some(indent));
                let _ = write!(
                    out,
                    "{}:{}",
                    scalar(name),
                    if is_nested(member) { format!("\n{deeper}") } else { " ".into() }
                );
                yaml(member, &deeper, out);
            }
        }
        Value::Array(items) if is_nested(value) => {
            for (at, item) in items.iter().enumerate() {
                let _ = write!(out, "{}- ", if at > 0 { indent } else { "" });
                yaml(item, &deeper, out);
            }
        }
        Value::String(text) => _ = writeln!(out, "{}", scalar(text)),
        _ => _ = writeln!(out, "{value}"),
    }
}

struct Workflow<'t> {
    test: &'t Test,
}

impl Workflow<'_> {
    fn id(&self, at: usize) -> String {
        format!(
            "{}{}",
            if self.test.steps[at].assertions.is_empty() { "setUp" } else { "check" },
            at + 1
        )
    }

    fn step(&self, at: usize) -> Result<Value, Gap> {
        let step = &self.test.steps[at];
        let request = &step.request;
        match step.sending {
            Sending::Once => {}
            Sending::Together(_) => return Err("Arazzo cannot send requests at once".to_owned()),
            Sending::Walk(_) => {
                return Err(
                    "Arazzo cannot look for an item in a list, or turn its pages".to_owned()
                );
            }
        }
        if request.has_odd_key {
            return Err(
                "Arazzo leaves it to its runner whether a key is percent-encoded".to_owned()
            );
        }
        let method = request.method.as_str().to_lowercase();
        let mut out = json!({
            "stepId": self.id(at),
            "description": shortened(&step.about),
            "operationPath": format!("{{$sourceDescriptions.api.url}}#/paths/{}/{method}", pointer_step(inert(&request.path)?)),
        });
        let is_type = |name: &str| name.eq_ignore_ascii_case("content-type");
        let mut parameters = Vec::new();
        for (location, name, data) in &request.parameters {
            let place = if *location == Location::Path { "path" } else { "query" };
            if matches!(location, Location::Path | Location::Query) {
                let text = data.text().filter(|_| !matches!(data, Data::Plain(Value::Null)));
                let text =
                    text.ok_or(format!("Arazzo leaves it to its runner how {name} is written"))?;
                parameters.push(json!({"name": name, "in": place, "value": self.text(&text)?}));
            }
        }
        for (name, value) in request.headers.iter().filter(|(name, _)| !is_type(name)) {
            parameters.push(json!({"name": name, "in": "header", "value": self.text(value)?}));
        }
        if !parameters.is_empty() {
            out["parameters"] = parameters.into();
        }
        if let Some(body) = &request.body {
            let payload = match body {
                Payload::Json(data @ (Data::Object(_) | Data::Array(_))) => self.data(data)?,
                Payload::Form(text) => self.text(text)?.into(),
                _ => return Err("Arazzo leaves it to its runner how a body is written, if that is no JSON object or form".into()),
            };
            let media_type = request.headers.iter().find(|(name, _)| is_type(name));
            let media_type = self.text(&media_type.map(|it| it.1.clone()).unwrap_or_default())?;
            out["requestBody"] = json!({"contentType": media_type, "payload": payload});
        }

        let asked = step.assertions.iter().filter_map(|(it, _)| match it {
            Assertion::Status(right) => Some(right),
            _ => None,
        });
        let mut criteria = statuses(&step.needs.iter().chain(asked).collect::<Vec<_>>());
        for (assertion, _) in &step.assertions {
            criteria.extend(self.criteria(assertion)?);
        }
        if let Some(refusals) = &step.passes_on {
            let mut assertions = step.assertions.iter();
            if assertions.any(|(it, _)| matches!(it, Assertion::Differs(Source::Body(_), _))) {
                return Err("Arazzo cannot compare a member that a refusal lacks".to_owned());
            }
            let refused = refusals.patterns.iter().map(|status| format!("$statusCode == {status}"));
            let refused = refused.collect::<Vec<_>>().join(" || ");
            for criterion in &mut criteria {
                let condition =
                    criterion["condition"].as_str().filter(|_| criterion.get("type").is_none());
                let condition = condition.ok_or("Arazzo cannot join these kinds of condition")?;
                *criterion = simple(format!("{condition} || {refused}"));
            }
            out["onSuccess"] =
                json!([{"name": "refusingItIsAFix", "type": "end", "criteria": [simple(refused)]}]);
        }
        if !criteria.is_empty() {
            out["successCriteria"] = criteria.into();
        }
        for Take { name, source, form } in &step.takes {
            match (form, source) {
                (Form::End, _) => {
                    return Err("Arazzo cannot take an id from the end of an address".to_owned());
                }
                (Form::Nested, _) => {
                    return Err("Arazzo cannot compare arrays or objects".to_owned());
                }
                // A refusal lacks the member, so it is looked for only by the step that needs it.
                (_, Source::Body(_)) if step.passes_on.is_some() => {
                    reading(source)?;
                    out["outputs"]["reply"] = "$response.body".into();
                }
                _ => out["outputs"][name] = reading(source)?.into(),
            }
        }
        Ok(out)
    }

    fn made_up(&self, name: &str) -> Result<&MadeUp, Gap> {
        self.test.made_up.iter().find(|it| it.name == name).ok_or(format!("{name} is not made up"))
    }

    fn expression(&self, part: &Part) -> Option<String> {
        match part {
            Part::Input(name) => Some(format!("$inputs.{name}")),
            Part::Taken(name, _) => self.test.steps.iter().enumerate().find_map(|(at, step)| {
                let output = match &step.takes.iter().find(|it| it.name == *name)?.source {
                    Source::Body(path) if step.passes_on.is_some() => {
                        format!("reply#{}", path.pointer())
                    }
                    _ => name.clone(),
                };
                Some(format!("$steps.{}.outputs.{output}", self.id(at)))
            }),
            _ => None,
        }
    }

    /// A made-up value keeps its first characters, which tell it from the test's others.
    fn text(&self, text: &Text) -> Result<String, Gap> {
        let piece = |part: &Part| match part {
            Part::Fixed(text) => inert(text).map(str::to_owned),
            Part::Repeated(unit, times) => inert(&unit.repeat(*times)).map(str::to_owned),
            Part::MadeUp(name) | Part::Capitals(name) => {
                let MadeUp { alphabet, recorded, leading, .. } = self.made_up(name)?;
                let is_upper = matches!(part, Part::Capitals(_));
                let recorded = if is_upper { recorded.to_uppercase() } else { recorded.clone() };
                let input = RANDOM[if is_upper { Alphabet::Upper } else { *alphabet } as usize].0;
                Ok(match recorded.len().checked_sub(RANDOM_LENGTH + 1) {
                    Some(kept) => format!("{leading}{}{{$inputs.{input}}}", &recorded[..=kept]),
                    None => format!("{leading}{recorded}"),
                })
            }
            _ => Ok(format!(
                "{{{}}}",
                self.expression(part).ok_or("Arazzo cannot send a binary body")?
            )),
        };
        match &text.0[..] {
            [only] if let Some(expression) = self.expression(only) => Ok(expression),
            parts => parts.iter().map(piece).collect(),
        }
    }

    fn data(&self, data: &Data) -> Result<Value, Gap> {
        Ok(match data {
            Data::Plain(Value::String(text)) => inert(text)?.into(),
            Data::Plain(value) => value.clone(),
            // An expression inside a text gives a text, so a made-up number stays as it was.
            Data::Bare(Text(parts)) if let [Part::MadeUp(name)] = &parts[..] => {
                let MadeUp { leading, recorded, .. } = self.made_up(name)?;
                serde_json::from_str(&format!("{leading}{recorded}")).unwrap_or_default()
            }
            Data::Text(text) | Data::Bare(text) => self.text(text)?.into(),
            Data::Array(items) => items.iter().map(|it| self.data(it)).collect::<Result<_, _>>()?,
            Data::Object(members) => {
                let member = |(name, value): &(String, Data)| {
                    Ok((inert(name)?.to_owned(), self.data(value)?))
                };
                Value::Object(members.iter().map(member).collect::<Result<_, Gap>>()?)
            }
        })
    }

    /// What a condition may compare with.
    fn operands(&self, data: &Data) -> Result<Vec<String>, Gap> {
        let quoted =
            |text: &str| match text.contains(|it: char| "'\\\"{}".contains(it) || is_hidden(it)) {
                true => Err("Arazzo's runners differ on quotes inside a condition".to_owned()),
                false => Ok(format!("'{}'", inert(text)?)),
            };
        match data {
            Data::Plain(time @ Value::String(text)) if let Some(moment) = moment(time) => {
                [text.clone(), moment.to_string(), format!("{moment:.3}")]
                    .iter()
                    .map(|it| quoted(it))
                    .collect()
            }
            Data::Plain(Value::String(text)) => Ok(vec![quoted(text)?]),
            Data::Plain(value) => Ok(vec![value.to_string()]),
            Data::Text(Text(parts)) | Data::Bare(Text(parts))
                if let [only] = &parts[..]
                    && let Some(it) = self.expression(only) =>
            {
                Ok(vec![it])
            }
            _ => Err(
                "Arazzo cannot compare with an object, an array or a text that has variables in it"
                    .to_owned(),
            ),
        }
    }

    fn criteria(&self, assertion: &Assertion) -> Result<Vec<Value>, Gap> {
        let compared = |at: &Source, data: &Data, operator: &str| {
            let (at, all) = (reading(at)?, self.operands(data)?);
            let all = all.iter().map(|it| format!("{at} {operator} {it}"));
            Ok(match operator {
                "==" => vec![simple(all.collect::<Vec<_>>().join(" || "))],
                _ => all.map(simple).collect(),
            })
        };
        let typed = |at: &Source, kind: &str, condition: &str| {
            Ok(vec![json!({"context": reading(at)?, "condition": condition, "type": kind})])
        };
        match assertion {
            Assertion::Status(_) => Ok(Vec::new()),
            Assertion::Rule(rule) => {
                let all = rule.plainly.as_ref().ok_or("Arazzo has no condition for its rule")?;
                let each = all.iter().map(|it| match it {
                    Assertion::Status(right) => Ok(statuses(&[right])),
                    _ => self.criteria(it),
                });
                Ok(each.collect::<Result<Vec<_>, _>>()?.concat())
            }
            Assertion::Same(at, data) => compared(at, data, "=="),
            Assertion::Differs(at, data) | Assertion::Unlike(at, data) => compared(at, data, "!="),
            Assertion::Every { path, member, rule, recorded } if !path.0.contains(&Key::Each) => {
                let below = |name: Option<&String>| {
                    Source::Body(Path(
                        path.0.iter().cloned().chain(name.cloned().map(Key::Member)).collect(),
                    ))
                };
                let at = below(member.as_ref());
                match rule {
                    SchemaRule::Has(name) if is_identifier(name) => {
                        typed(&below(None), "jsonpath", &format!("$.{name}"))
                    }
                    SchemaRule::Types(_) if recorded.is_null() => {
                        compared(&at, &Data::Plain(Value::Null), "!=")
                    }
                    SchemaRule::Number(side, limit) => {
                        compared(&at, &Data::Plain(limit.clone().into()), side.operator())
                    }
                    SchemaRule::Pattern(pattern) => typed(&at, "regex", pattern),
                    _ => Err("Arazzo has no condition for this rule of a schema".to_owned()),
                }
            }
            Assertion::HeaderMatches(name, pattern) if pattern != "." => {
                typed(&Source::Header(name.clone()), "regex", pattern)
            }
            _ => Err("Arazzo has no condition for what it checks".to_owned()),
        }
    }
}

/// Arazzo has no escape for a text that looks like an expression.
fn inert(text: &str) -> Result<&str, Gap> {
    match text.split('$').skip(1).any(|rest| rest.starts_with(|it: char| it.is_alphabetic())) {
        true => Err("Arazzo would read one of its texts as an expression".to_owned()),
        false => Ok(text),
    }
}

fn reading(source: &Source) -> Result<String, Gap> {
    let (start, name) = match source {
        Source::Body(path) if path.0.is_empty() => ("$response.body", String::new()),
        Source::Body(path) => ("$response.body#", path.pointer()),
        Source::Header(name) => ("$response.header.", name.clone()),
    };
    match name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/_-".contains(&byte)) {
        true => Ok(format!("{start}{name}")),
        false => Err(format!("the name {name} cannot stand in one of Arazzo's expressions")),
    }
}

fn simple(condition: String) -> Value {
    json!({"condition": condition})
}

/// One criterion for each range that is ruled out, since not every runner reads parentheses.
fn statuses(all: &[&Statuses]) -> Vec<Value> {
    let wrong: Vec<u16> =
        (100..600).filter(|status| !all.iter().all(|it| it.allows(*status))).collect();
    let outside = |range: &[u16]| match range {
        [100, .., last] => format!("$statusCode >= {}", last + 1),
        [first, .., 599] => format!("$statusCode < {first}"),
        [first, .., last] => format!("$statusCode < {first} || $statusCode > {last}"),
        _ => format!("$statusCode != {}", range[0]),
    };
    wrong.chunk_by(|one, next| one + 1 == *next).map(outside).map(simple).collect()
}
