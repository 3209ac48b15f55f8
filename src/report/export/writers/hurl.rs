//! A Hurl file. It has no loops and sends one request at a time, so pages and races are beyond it.
//!
//! Hurl exits with 4 for an assertion and with 3 for a capture, so set-up is checked by captures.

use std::fmt::Write;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::*;
use crate::checks::expected::values::moment;
use crate::schema::SchemaRule;

/// Hurl can work on a variable only after a request, so there is one that asks for nothing.
const IDLE: &str = "HEAD {{API_URL}}/\n";
const SKIP: &str = "skip: {{refused}}\n";
const DIGITS_OF_A_UUID: usize = 32;

pub fn write(heading: &TestHeading, test: &Test) -> Result<String, Gap> {
    let mut entries = made_up(test);
    let mut may_skip = false;
    for step in &test.steps {
        let _ = write!(entries, "\n{}{}", comment(&step.about), entry(step, test, may_skip)?);
        may_skip |= step.passes_on.is_some();
    }
    let mut cautions = test.cautions.clone();
    cautions.extend(
        (test.rounds > 1)
            .then(|| format!("It does not show each time, so give hurl --repeat {}", test.rounds)),
    );
    Ok(format!(
        "{}#\n# hurl exits with 4 while the bug is there, 0 once it is fixed, and 3 if it cannot tell.\n\
         # It needs these, each by --variable or --secret:\n{}{entries}",
        opening(heading, &cautions),
        inputs(test),
    ))
}

pub fn write_gap(opening: &str) -> String {
    format!("{opening}\nGET {{{{this_test_could_not_be_exported}}}}\n")
}

/// All that is random comes from UUIDs, whose digits are turned into letters.
fn made_up(test: &Test) -> String {
    let has_leave = test.inputs.iter().any(|(name, _)| name == DISPOSABLE);
    if test.made_up.is_empty() && !has_leave {
        return String::new();
    }
    let length: usize = test.made_up.iter().map(|it| it.recorded.len()).sum();
    let mut out =
        format!("\n# Prepare the variables. The reply does not matter.\n{IDLE}[Options]\n");
    out.extend(has_leave.then(|| format!("variable: leave={{{{{DISPOSABLE}}}}}\n")));
    if test.made_up.is_empty() {
        return out;
    }
    let _ = writeln!(
        out,
        "variable: seed={}\nHTTP *\n[Captures]",
        "{{newUuid}}".repeat(length / DIGITS_OF_A_UUID + 1)
    );
    let replacing = |from: &str, to: &str| -> String {
        from.chars()
            .zip(to.chars())
            .map(|(from, to)| format!(" replace \"{from}\" \"{to}\""))
            .collect()
    };
    let lower =
        format!("variable \"seed\" replace \"-\" \"\"{}", replacing("0123456789", "ghijklmnop"));
    let _ = writeln!(out, "lower: {lower}");
    let has_capitals =
        |name: &String| uses(test, |text| text.0.contains(&Part::Capitals(name.clone())));
    if test.made_up.iter().any(|it| it.alphabet == Alphabet::Upper || has_capitals(&it.name)) {
        let _ = writeln!(
            out,
            "upper: variable \"lower\"{}",
            replacing("abcdefghijklmnop", "ABCDEFGHIJKLMNOP")
        );
    }
    if test.made_up.iter().any(|it| it.alphabet == Alphabet::Digits) {
        let _ = writeln!(
            out,
            "digits: variable \"seed\" replace \"-\" \"\"{}",
            replacing("0abcdef", "9123567")
        );
    }
    let mut start = 0;
    for MadeUp { name, alphabet, recorded, leading } in &test.made_up {
        let slice = format!("regex /^.{{{start}}}(.{{{}}})/", recorded.len());
        let pool = match alphabet {
            Alphabet::Lower => "lower",
            Alphabet::Upper => "upper",
            Alphabet::Digits => "digits",
        };
        let number = if leading.is_empty() {
            String::new()
        } else {
            format!(" replaceRegex /^/ \"{leading}\" toInt")
        };
        let _ = writeln!(out, "{name}: variable \"{pool}\" {slice}{number}");
        out.extend(
            has_capitals(name).then(|| format!("{name}_in_capitals: variable \"upper\" {slice}\n")),
        );
        start += recorded.len();
    }
    out
}

/// Whether any text that the test sends is so.
fn uses(test: &Test, is_so: impl Fn(&Text) -> bool) -> bool {
    test.steps.iter().map(|step| &step.request).any(|request| {
        let body = request.body.iter().map(|body| match body {
            Payload::Json(data) => json_text(data, &str::to_owned),
            Payload::Form(text) | Payload::Raw(text) => text.clone(),
        });
        let headers = request.headers.iter().map(|(_, value)| value.clone());
        body.chain(headers).chain([request.target.clone()]).any(|text| is_so(&text))
    })
}

fn entry(step: &TestStep, test: &Test, may_skip: bool) -> Result<String, Gap> {
    let request = &step.request;
    let list = match &step.sending {
        Sending::Once => None,
        Sending::Together(_) => return Err("Hurl cannot send requests at once".to_owned()),
        Sending::Walk(walk) if walk.takes_pages => {
            return Err("Hurl cannot turn the pages of a list".to_owned());
        }
        Sending::Walk(walk) => Some(&**walk),
    };
    let mut out = format!(
        "{} {{{{API_URL}}}}{}\n",
        request.method.as_str(),
        template(&request.target, Within::Url)?
    );
    for (name, value) in &request.headers {
        let name = escaped(name).replace(':', "\\:");
        let _ = writeln!(out, "{name}: {}", template(value, Within::Text)?);
    }
    let mut options = if may_skip { SKIP.to_owned() } else { String::new() };
    options.extend((step.pause > 0).then(|| format!("delay: {}s\n", step.pause)));
    options.extend(
        (!step.assertions.is_empty()).then(|| format!("max-time: {}s\n", test.timeout_seconds)),
    );
    out += &section("Options", &options);
    out.extend(request.body.as_ref().map(body).transpose()?);
    out += "HTTP *\n";

    let mut captures = String::new();
    if let Some(statuses) = &step.passes_on {
        let pattern = pattern(statuses);
        let _ = writeln!(
            captures,
            "refused: status toString replaceRegex /^({pattern})$/ \"true\" replaceRegex /^\\d+$/ \"false\" jsonpath \"$\""
        );
    }
    if let Some(needs) = &step.needs {
        let or = step.passes_on.iter().map(|it| format!("|{}", pattern(it))).collect::<String>();
        let _ = match needs.is_excluded {
            true => writeln!(
                captures,
                "telling: status toString replaceRegex /^({})$/ \"\" regex /(.+)/",
                pattern(needs)
            ),
            false => {
                writeln!(captures, "expected: status toString regex /^({}{or})$/", pattern(needs))
            }
        };
    }
    if let Some(walk) = list {
        let items = query(&Source::Body(walk.items.clone()), "");
        let _ = writeln!(captures, "fits: {items} count toString regex /^({})$/", below(walk.room));
    }
    // A refusal has none of what is read from the reply, so that waits for an entry that can be skipped.
    let is_deferred = step.passes_on.is_some() && step.takes.len() + step.assertions.len() > 0;
    let of = if is_deferred { "variable \"reply\" " } else { "" };
    let mut takes = String::new();
    for take in &step.takes {
        let is_in_header = matches!(take.source, Source::Header(_));
        *if is_in_header { &mut captures } else { &mut takes } += &capture(take, test, of)?;
    }
    let mut asserts = String::new();
    for (one, wrong) in &step.assertions {
        if is_deferred && matches!(one, Assertion::Same(Source::Header(_), _)) {
            return Err("Hurl cannot compare a header only if the request was accepted".to_owned());
        }
        let _ = write!(
            asserts,
            "{}{}",
            comment(&format!("Or else {wrong}.")),
            assertion(one, list, of)?
        );
    }
    if is_deferred {
        out += &section("Captures", &format!("{captures}reply: body\n"));
        out += &format!(
            "\n# Unless it was refused, which is a fix too, read that reply.\n{IDLE}[Options]\n{SKIP}HTTP *\n"
        );
        captures.clear();
    }
    Ok(out + &section("Captures", &(captures + &takes)) + &section("Asserts", &asserts))
}

fn section(name: &str, lines: &str) -> String {
    if lines.is_empty() { String::new() } else { format!("[{name}]\n{lines}") }
}

fn pattern(statuses: &Statuses) -> String {
    statuses.patterns.join("|").replace('x', ".")
}

/// A pattern for numbers that are below this one. It leaves out some of those with two digits.
fn below(limit: usize) -> String {
    match limit {
        ..=10 => format!("[0-{}]", limit.saturating_sub(1)),
        11..20 => format!("\\d|1[0-{}]", limit - 11),
        20..100 => format!("[1-{}]?\\d", limit / 10 - 1),
        _ => "\\d\\d?".to_owned(),
    }
}

fn capture(Take { name, source, form }: &Take, test: &Test, of: &str) -> Result<String, Gap> {
    let filters = match form {
        // An empty id or a dot would name something else.
        Form::Text => " toString regex /^(\\.*[^.\\r\\n].*)$/",
        Form::End => " regex /([^\\/?#]*[^\\/?#.][^\\/?#]*)\\/*(?:[?#].*)?$/ urlDecode",
        Form::Number if matches!(source, Source::Header(_)) => " toInt",
        Form::Number | Form::Json | Form::Nested => "",
        Form::Keys => return Err("Hurl cannot turn the pages of a list".to_owned()),
    };
    let mut out = format!("{name}: {}{filters}\n", query(source, of));
    let is_it = |text: &Text| text.0.contains(&Part::Taken(name.clone(), *form));
    let is_in_url = test.steps.iter().any(|step| {
        is_it(&step.request.target)
            || matches!(&step.request.body, Some(Payload::Form(form)) if is_it(form))
    });
    if is_in_url && matches!(form, Form::Text | Form::End) {
        let _ = writeln!(out, "{name}_in_url: variable \"{name}\" urlEncode replace \"/\" \"%2F\"");
    } else if is_in_url {
        let _ = writeln!(out, "is_a_number: variable \"{name}\" toString regex /^(-?\\d[\\d.]*)$/");
    }
    Ok(out)
}

#[derive(Clone, Copy, PartialEq)]
enum Within {
    Url,
    Json,
    Text,
}

fn escaped(text: &str) -> String {
    let escape = |letter: char| match letter {
        '\\' | '"' | '`' | '#' | '{' | '}' => format!("\\u{{{:x}}}", u32::from(letter)),
        _ if is_hidden(letter) => format!("\\u{{{:x}}}", u32::from(letter)),
        _ => letter.to_string(),
    };
    text.chars().map(escape).collect()
}

fn template(text: &Text, within: Within) -> Result<String, Gap> {
    let fixed = |text: &str| if within == Within::Json { text.to_owned() } else { escaped(text) };
    let piece = |part: &Part| match part {
        Part::Fixed(text) => Ok(fixed(text)),
        Part::Repeated(unit, times) => Ok(fixed(unit).repeat(*times)),
        Part::Bytes(_) => Err("Hurl cannot put variables into a binary body".to_owned()),
        Part::Capitals(name) => Ok(format!("{{{{{name}_in_capitals}}}}")),
        Part::Taken(name, Form::Text | Form::End) if within == Within::Url => {
            Ok(format!("{{{{{name}_in_url}}}}"))
        }
        Part::MadeUp(name) | Part::Taken(name, _) | Part::Input(name) => {
            Ok(format!("{{{{{name}}}}}"))
        }
    };
    text.0.iter().map(piece).collect()
}

fn body(body: &Payload) -> Result<String, Gap> {
    let has_bytes = |text: &Text| text.0.iter().any(|part| matches!(part, Part::Bytes(_)));
    Ok(match body {
        Payload::Json(data) => {
            let json = json_text(data, &|text| json_escaped(text).replace('{', "\\u007b"));
            template(&json, Within::Json)? + "\n"
        }
        Payload::Raw(text) if text.is_fixed() && has_bytes(text) => {
            let bytes = text.0.iter().flat_map(|part| match part {
                Part::Fixed(text) => text.clone().into_bytes(),
                Part::Repeated(unit, times) => unit.repeat(*times).into_bytes(),
                Part::Bytes(bytes) => bytes.clone(),
                _ => Vec::new(),
            });
            format!("base64,{};\n", BASE64_STANDARD.encode(bytes.collect::<Vec<_>>()))
        }
        Payload::Raw(text) if text.0.is_empty() => "base64,;\n".to_owned(),
        Payload::Raw(text) => format!("`{}`\n", template(text, Within::Text)?),
        Payload::Form(text) => format!("`{}`\n", template(text, Within::Url)?),
    })
}

/// The steps of a JSONPath, escaped for Hurl's quotes.
fn steps(path: &Path) -> String {
    let step = |key: &Key| match key {
        Key::Member(name) if is_identifier(name) => format!(".{name}"),
        Key::Member(name) => escaped(&format!("[{}]", json_quoted(name))),
        Key::Index(index) => format!("[{index}]"),
        Key::Each => "[*]".to_owned(),
    };
    path.0.iter().map(step).collect()
}

/// `of` is what has the body, if the reply at hand does not.
fn query(source: &Source, of: &str) -> String {
    match source {
        Source::Body(path) => format!("{of}jsonpath \"${}\"", steps(path)),
        Source::Header(name) => format!("header \"{}\"", escaped(name)),
    }
}

fn value(data: &Data) -> Result<String, Gap> {
    match data {
        Data::Plain(Value::String(text)) => Ok(format!("\"{}\"", escaped(text))),
        Data::Plain(value) => Ok(value.to_string()),
        Data::Text(text) => Ok(format!("\"{}\"", template(text, Within::Text)?)),
        Data::Bare(text) if text.0.len() == 1 => template(text, Within::Text),
        _ => Err("Hurl cannot compare with an object or a list of lists".to_owned()),
    }
}

fn same(query: &str, data: &Data) -> Result<String, Gap> {
    Ok(match data {
        Data::Plain(time)
            if let Some(moment) = moment(time).filter(|_| time.to_string().contains(':')) =>
        {
            format!("{query} toDate \"%+\" dateFormat \"%s\" == \"{}\"\n", moment.as_second())
        }
        Data::Array(items) => {
            let each = items.iter().map(|item| Ok(format!("{query} contains {}\n", value(item)?)));
            format!("{query} count == {}\n{}", items.len(), each.collect::<Result<String, Gap>>()?)
        }
        Data::Bare(_) if query.starts_with("header") => {
            format!("{query} toInt == {}\n", value(data)?)
        }
        _ => format!("{query} == {}\n", value(data)?),
    })
}

fn assertion(assertion: &Assertion, list: Option<&ListWalk>, of: &str) -> Result<String, Gap> {
    let item = |key: &Data| {
        let walk = list.ok_or("it is about no list")?;
        let key = match key {
            Data::Bare(_) => value(key)?,
            _ => format!("'{}'", template(&key.text().unwrap_or_default(), Within::Text)?),
        };
        Ok::<_, Gap>(format!(
            "jsonpath \"${}[?(@{} == {key})]",
            steps(&walk.items),
            steps(&walk.key)
        ))
    };
    Ok(match assertion {
        Assertion::Status(statuses) => {
            format!(
                "status toString {}matches /^({})$/\n",
                if statuses.is_excluded { "not " } else { "" },
                pattern(statuses)
            )
        }
        Assertion::Same(at, data) => same(&query(at, of), data)?,
        Assertion::Differs(at, data) | Assertion::Unlike(at, data) => {
            format!("{} not == {}\n", query(at, of), value(data)?)
        }
        Assertion::HeaderMatches(name, pattern) => {
            format!("header \"{}\" matches /(?i){pattern}/\n", escaped(name))
        }
        Assertion::BodyLacks(pattern) => format!("body not matches /{pattern}/\n"),
        Assertion::IsJson => "jsonpath \"$\" exists\n".to_owned(),
        Assertion::Every { path, member, rule, recorded } => {
            every(path, member, rule, recorded, of)?
        }
        Assertion::Rule(rule) => {
            let all = rule.plainly.as_ref().ok_or("Hurl has no expressions for its rule")?;
            all.iter().map(|it| self::assertion(it, list, of)).collect::<Result<_, _>>()?
        }
        Assertion::Listed(key) => format!("{}\" exists\n", item(key)?),
        Assertion::NotListed(key) => format!("{}\" not exists\n", item(key)?),
        Assertion::ItemHas { key, field, value } => {
            same(&format!("{}{}\"", item(key)?, steps(field)), value)?
        }
        _ => return Err("Hurl cannot compare the items of a list with each other".to_owned()),
    })
}

fn every(
    path: &Path,
    member: &Option<String>,
    rule: &SchemaRule,
    recorded: &Value,
    of: &str,
) -> Result<String, Gap> {
    let name = match rule {
        SchemaRule::Has(name) | SchemaRule::Lacks(name) => Some(name),
        _ => member.as_ref(),
    };
    let below = steps(&Path(name.map(|name| Key::Member(name.clone())).into_iter().collect()));
    if let Some(last) = path.0.iter().rposition(|key| *key == Key::Each) {
        let (list, within) =
            (steps(&Path(path.0[..last].to_vec())), steps(&Path(path.0[last + 1..].to_vec())));
        let breaks = match rule {
            SchemaRule::Has(_) if within.is_empty() => format!("!@{below}"),
            SchemaRule::Lacks(_) => format!("@{within}{below}"),
            SchemaRule::Types(_) if recorded.is_null() => format!("@{within}{below} == null"),
            SchemaRule::Number(side, limit) => {
                format!("@{within}{below} && !(@{within}{below} {} {limit})", side.operator())
            }
            _ => return Err("Hurl cannot check this rule for each item of a list".to_owned()),
        };
        return Ok(format!(
            "{of}jsonpath \"${list}[0]\" exists\n{of}jsonpath \"${list}[?({breaks})]\" not exists\n"
        ));
    }
    let predicate = match rule {
        SchemaRule::Has(_) => "exists".to_owned(),
        SchemaRule::Lacks(_) => "not exists".to_owned(),
        SchemaRule::Types(_) if recorded.is_null() => "not == null".to_owned(),
        SchemaRule::Types(names) => {
            match &names.iter().filter(|it| *it != "null").collect::<Vec<_>>()[..] {
                [name] if *name == "array" => "isList".to_owned(),
                [name] if is_identifier(name) => format!("is{}", heck::AsUpperCamelCase(name)),
                _ => return Err("Hurl cannot check for one of several types".to_owned()),
            }
        }
        SchemaRule::OneOf(values) => {
            let text = |it: &Value| regex::escape(&crate::checks::rules::compare::text_of(it));
            format!(
                "toString matches \"{}\"",
                escaped(&format!("^({})$", values.iter().map(text).collect::<Vec<_>>().join("|")))
            )
        }
        SchemaRule::Pattern(pattern) => format!("matches \"{}\"", escaped(pattern)),
        SchemaRule::Number(side, limit) => format!("{} {limit}", side.operator()),
        SchemaRule::Length(side, limit) if recorded.is_array() => {
            format!("count {} {limit}", side.operator())
        }
        SchemaRule::Length(side, limit) => {
            format!("replaceRegex /(?s)./ \".\" utf8Encode count {} {limit}", side.operator())
        }
    };
    Ok(format!("{of}jsonpath \"${}{below}\" {predicate}\n", steps(path)))
}
