//! A module for pytest. What the modules share is in one more, which needs only the standard library.

use std::fmt::Write;

use super::*;
use crate::schema::SchemaRule;

pub const SUPPORT: (&str, &str) =
    ("api_support.py", include_str!("../../../../templates/export/api_support.py"));
const HELPERS: [&str; 13] = [
    "Api", "at", "moment", "need", "numeric", "plain", "random", "segment", "setting", "spelt",
    "typed", "uri", "usable",
];
const PLUGIN: &str = "pytest_plugins = [\"api_support\"]";
const LONGEST_LINE: usize = 90;

pub fn write(heading: &TestHeading, test: &Test) -> Result<String, Gap> {
    let mut body =
        format!("api = Api({}, timeout={})\n", quoted(&test.base_path), test.timeout_seconds);
    for (name, _) in &test.inputs {
        let _ = writeln!(body, "setting(\"{name}\")");
    }
    for one in &test.steps {
        let made_up: String = test.made_up[one.makes_up.clone()].iter().map(made_up).collect();
        let _ = write!(body, "\n{}{made_up}{}", comment(&one.about), step(one)?);
    }
    let (rounds, arguments) = match test.rounds {
        1 => (String::new(), ""),
        rounds => (
            format!(
                "# It does not show each time.\n@pytest.mark.parametrize(\"attempt\", range({rounds}))\n"
            ),
            "attempt: int",
        ),
    };
    let uses = |what: &str| {
        let is_apart =
            |at: usize| !body[..at].ends_with(|it: char| it.is_alphanumeric() || "._".contains(it));
        body.match_indices(what).any(|(at, _)| is_apart(at))
    };
    let modules = [
        ("math", "math.fmod("),
        ("re", "re.search("),
        ("string", "string.ascii_"),
        ("time", "time.sleep("),
    ];
    let mut imports: String =
        modules.iter().filter(|it| uses(it.1)).map(|it| format!("import {}\n", it.0)).collect();
    imports += if imports.is_empty() { "" } else { "\n" };
    imports += if rounds.is_empty() { "" } else { "import pytest\n" };
    let helpers: Vec<_> = HELPERS.into_iter().filter(|name| uses(&format!("{name}("))).collect();
    Ok(format!(
        "{}#\n# pytest exits with 1 while the bug is there, 0 once it is fixed, and 3 if it cannot tell.\n\
         # It needs in the environment:\n{}\n{imports}from api_support import {}\n\n{PLUGIN}\n\n\n\
         {rounds}def test_{}({arguments}) -> None:\n{}",
        opening(heading, &test.cautions),
        inputs(test),
        helpers.join(", "),
        heading.name,
        indented(&body),
    ))
}

pub fn write_gap(heading: &TestHeading, opening: &str, why: &str) -> String {
    format!(
        "{opening}\nfrom api_support import SetUpError\n\n{PLUGIN}\n\n\ndef test_{}() -> None:\n    raise SetUpError({})\n",
        heading.name,
        quoted(why)
    )
}

fn made_up(MadeUp { name, alphabet, recorded, leading }: &MadeUp) -> String {
    let letters = match alphabet {
        Alphabet::Lower => "string.ascii_lowercase",
        Alphabet::Upper => "string.ascii_uppercase",
        Alphabet::Digits => "\"123456789\"",
    };
    let leading = if leading.is_empty() { String::new() } else { format!("\"{leading}\" + ") };
    format!("{name} = {leading}random({letters}, {})\n", recorded.len())
}

fn step(step: &TestStep) -> Result<String, Gap> {
    Ok(sending(step, &verdicts(step)?))
}

fn sending(step: &TestStep, verdicts: &str) -> String {
    let pause =
        if step.pause > 0 { format!("time.sleep({})\n", step.pause) } else { String::new() };
    let request = &step.request;
    let mut arguments =
        vec![format!("\"{}\"", request.method.as_str()), text(&request.target, true)];
    let headers = request
        .headers
        .iter()
        .map(|(name, value)| format!("{}: {}", quoted(name), text(value, false)));
    let headers =
        Some(enclosed("headers={", headers.collect(), "}")).filter(|_| !request.headers.is_empty());
    arguments.extend(headers.clone());
    arguments.extend(request.body.as_ref().map(|body| match body {
        Payload::Json(json) => format!("body={}", data(json)),
        Payload::Form(form) => format!("raw={}", bytes(form, true)),
        Payload::Raw(raw) => format!("raw={}", bytes(raw, false)),
    }));
    let walk = match &step.sending {
        Sending::Once => {
            return format!(
                "{pause}{}\n{}",
                enclosed("reply = api.send(", arguments, ")"),
                verdicts
            );
        }
        Sending::Together(copies) => {
            arguments.insert(0, copies.to_string());
            let is_counted = step.assertions.iter().all(|it| !matches!(it.0, Assertion::Status(_)));
            let result = match is_counted {
                true => {
                    "accepted = [reply for reply in replies if reply.answered(\"2xx\")]\nneed(accepted, repr(replies[0]))"
                }
                false => "reply = replies[-1]",
            };
            return format!(
                "{pause}{}\n{result}\n{}",
                enclosed("replies = api.at_once(", arguments, ")"),
                verdicts
            );
        }
        Sending::Walk(walk) => walk,
    };
    let turn = match &walk.turn {
        Turn::Link(Source::Header(name)) if name == "Link" => "reply.next_link()".to_owned(),
        Turn::Link(at) => reading(at),
        Turn::Cursor(name, at) => format!("(\"{name}\", {})", reading(at)),
        Turn::Key(name) => format!("(\"{name}\", pages.keys[-1])"),
        Turn::Offset(name) => format!("(\"{name}\", len(pages.items))"),
        Turn::Page(name, first) => format!("(\"{name}\", len(pages.pages) + {first})"),
        Turn::Nothing => "None".to_owned(),
    };
    let mut arguments = vec![
        text(&walk.start, true),
        format!("items={}", pointer(&walk.items)),
        format!("key={}", pointer(&walk.key)),
        format!("turn=lambda reply, pages: {turn}"),
    ];
    arguments
        .extend((!walk.opening.is_empty()).then(|| format!("opening={}", quoted(&walk.opening))));
    arguments.extend(headers);
    let mut each = enclosed("pages = api.walk(", arguments, ")\n");
    if must_fit(walk, step) {
        each +=
            "need(len(pages.items) < page_size, \"the list is too long; try a fresh server\")\n";
    }
    each += verdicts;
    match &walk.sizes[..] {
        [] => pause + &each,
        [size] => format!("{pause}{PAGE_SIZE} = {size}\n{each}"),
        sizes => format!("{pause}for {PAGE_SIZE} in {sizes:?}:\n{}", indented(&each)),
    }
}

/// On one line if that is short, and else with a line for each item.
fn enclosed(opening: &str, items: Vec<String>, closing: &str) -> String {
    let line = format!("{opening}{}{closing}", items.join(", "));
    if line.len() <= LONGEST_LINE && !line.trim_end().contains('\n') {
        return line;
    }
    format!(
        "{opening}\n{}{closing}",
        indented(&items.iter().map(|it| format!("{it},\n")).collect::<String>())
    )
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", wide_escaped(text))
}

/// An expression for a `str`. With `is_in_url`, values from outside are percent-encoded.
fn text(text: &Text, is_in_url: bool) -> String {
    let is_apart = |part: &Part| matches!(part, Part::Repeated(..) | Part::Input(_));
    let from_outside = |value: String| if is_in_url { format!("uri({value})") } else { value };
    let field = |part: &Part| match part {
        Part::Fixed(text) => wide_escaped(text).replace('{', "{{").replace('}', "}}"),
        Part::Capitals(name) => format!("{{{name}.upper()}}"),
        Part::Taken(name, Form::Text | Form::End) => format!("{{{}}}", from_outside(name.clone())),
        Part::MadeUp(name) | Part::Taken(name, _) => format!("{{{name}}}"),
        _ => String::new(),
    };
    let terms =
        text.0.chunk_by(|one, other| !is_apart(one) && !is_apart(other)).map(|parts| match parts {
            [Part::Fixed(text)] => quoted(text),
            [Part::Repeated(unit, times)] => format!("{} * {times}", quoted(unit)),
            // Read where it is used, so that no traceback has it among the local variables.
            [Part::Input(name)] => from_outside(format!("setting(\"{name}\")")),
            [Part::MadeUp(name) | Part::Taken(name, Form::Text | Form::End)] if !is_in_url => {
                name.clone()
            }
            _ => format!("f\"{}\"", parts.iter().map(field).collect::<String>()),
        });
    Some(terms.collect::<Vec<_>>().join(" + ")).filter(|it| !it.is_empty()).unwrap_or(quoted(""))
}

fn bytes(all: &Text, is_form: bool) -> String {
    let is_binary = |part: &Part| matches!(part, Part::Bytes(_));
    let terms = all.0.chunk_by(|one, other| is_binary(one) == is_binary(other)).map(|parts| {
        let binary =
            parts.iter().flat_map(|it| if let Part::Bytes(bytes) = it { &bytes[..] } else { &[] });
        match (
            binary.map(|byte| format!("\\x{byte:02x}")).collect::<String>(),
            text(&Text(parts.to_vec()), is_form),
        ) {
            (binary, _) if !binary.is_empty() => format!("b\"{binary}\""),
            (_, text) if parts.len() > 1 || matches!(parts, [Part::Repeated(..)]) => {
                format!("({text}).encode()")
            }
            (_, text) => format!("{text}.encode()"),
        }
    });
    match terms.collect::<Vec<_>>() {
        terms if terms.len() == 1 => terms.concat(),
        terms => enclosed("b\"\".join([", terms, "])"),
    }
}

fn data(value: &Data) -> String {
    match value {
        Data::Plain(Value::String(text)) => quoted(text),
        Data::Plain(Value::Null) => "None".to_owned(),
        Data::Plain(Value::Bool(flag)) => if *flag { "True" } else { "False" }.to_owned(),
        Data::Plain(number) => number.to_string(),
        Data::Text(words) => text(words, false),
        Data::Bare(number) => match &number.0[..] {
            [Part::Taken(name, form)] if *form != Form::End => name.clone(),
            _ => format!("numeric({})", text(number, false)),
        },
        Data::Array(items) => enclosed("[", items.iter().map(data).collect(), "]"),
        Data::Object(members) => enclosed(
            "{",
            members.iter().map(|(name, it)| format!("{}: {}", quoted(name), data(it))).collect(),
            "}",
        ),
    }
}

fn pointer(path: &Path) -> String {
    quoted(&path.pointer())
}

fn reading(source: &Source) -> String {
    match source {
        Source::Body(path) => format!("reply.at({})", pointer(path)),
        Source::Header(name) => format!("reply.header({})", quoted(name)),
    }
}

fn patterns(statuses: &Statuses) -> String {
    statuses.patterns.iter().map(|it| quoted(it)).collect::<Vec<_>>().join(", ")
}

fn answered(statuses: &Statuses) -> String {
    format!(
        "{}reply.answered({})",
        if statuses.is_excluded { "not " } else { "" },
        patterns(statuses)
    )
}

fn verdicts(step: &TestStep) -> Result<String, Gap> {
    let mut out = String::new();
    if let Some(statuses) = &step.passes_on {
        let _ =
            writeln!(out, "if {}:\n    return  # Refusing it is a fix too.", answered(statuses));
    }
    if let Some(statuses) =
        step.needs.as_ref().filter(|_| !matches!(step.sending, Sending::Walk(_)))
    {
        let method = if statuses.is_excluded { "needs_other_than" } else { "needs" };
        let _ = writeln!(out, "reply.{method}({})", patterns(statuses));
    }
    for Take { name, source, form } in &step.takes {
        let of_reply = reading(source);
        let is_walk = matches!(step.sending, Sending::Walk(_));
        let value = if is_walk { of_reply.replacen("reply", "pages.first", 1) } else { of_reply };
        let _ = match form {
            Form::Text => writeln!(out, "{name} = usable({value})"),
            Form::Number => writeln!(out, "{name} = numeric({value})"),
            Form::End => writeln!(out, "{name} = segment({value})"),
            Form::Json | Form::Nested => writeln!(out, "{name} = {value}"),
            Form::Keys => writeln!(out, "{name} = set(pages.keys)"),
        };
    }
    for (one, wrong) in &step.assertions {
        out += &assertion(one, step, &quoted(&shortened(wrong)))?;
    }
    Ok(out)
}

fn assertion(assertion: &Assertion, step: &TestStep, wrong: &str) -> Result<String, Gap> {
    let assert = |claim: String| format!("assert {claim}, {wrong}\n");
    let key = |key: &Data| format!("str({})", data(key));
    Ok(match assertion {
        Assertion::Status(statuses) => assert(answered(statuses)),
        Assertion::Same(at, value) => {
            assert(format!("plain({}) == plain({})", reading(at), data(value)))
        }
        Assertion::Differs(at, value) => {
            assert(format!("plain({}) != plain({})", reading(at), data(value)))
        }
        Assertion::Unlike(at, value) => {
            assert(format!("repr({}) != repr({})", reading(at), data(value)))
        }
        Assertion::HeaderMatches(name, pattern) => assert(format!(
            "re.search({}, reply.header({}), re.IGNORECASE)",
            quoted(pattern),
            quoted(name)
        )),
        Assertion::BodyLacks(pattern) => {
            assert(format!("not re.search({}, reply.text)", quoted(pattern)))
        }
        Assertion::IsJson => assert("reply.is_json()".to_owned()),
        Assertion::Every { path, member, rule, .. } => {
            let claim = match member.as_deref().map(quoted) {
                Some(name) => {
                    format!("{name} not in value or {}", keeps(&format!("value[{name}]"), rule))
                }
                None => keeps("value", rule),
            };
            let is_of_members =
                member.is_some() || matches!(rule, SchemaRule::Has(_) | SchemaRule::Lacks(_));
            let only = if is_of_members { ", dict" } else { "" };
            format!(
                "for value in reply.every({}{only}):\n{}",
                pointer(path),
                indented(&assert(claim))
            )
        }
        Assertion::Listed(one) => assert(format!("{} in pages.keys", key(one))),
        Assertion::NotListed(one) => assert(format!("{} not in pages.keys", key(one))),
        Assertion::ItemHas { key, field, value } => assert(format!(
            "plain(at(pages.item({}), {})) == plain({})",
            data(key),
            pointer(field),
            data(value)
        )),
        Assertion::EachOnce(keys) => {
            let is_sized = matches!(&step.sending, Sending::Walk(walk) if !walk.sizes.is_empty());
            let size = "assert all(len(page) <= page_size for page in pages.pages), \"a page is too long\"\n";
            format!(
                "need(len({keys} | set(pages.keys)) > 2, \"the list has too few items to turn pages\")\n{}\
                 assert len(pages.keys) == len(set(pages.keys)), \"the pages repeat an item\"\n\
                 assert {keys} <= set(pages.keys), \"the pages leave out an item\"\n",
                if is_sized { size } else { "" }
            )
        }
        Assertion::Total(at) => assert(format!(
            "numeric({}) == len(set(pages.keys))",
            reading(at).replacen("reply", "pages.first", 1)
        )),
        Assertion::Ordered { field, descending, keys } => {
            let values = format!(
                "values = pages.values({}, {})\n",
                pointer(field),
                data(&Data::Array(keys.clone()))
            );
            values
                + &assert(format!(
                    "values == sorted(values{})",
                    if *descending { ", reverse=True" } else { "" }
                ))
        }
        Assertion::Rule(rule) => {
            let (when, expect) = translated(rule, Dialect::Python)?;
            let (asserted, unmet) =
                (comment(&rule.expect) + &assert(expect), "\"the rule does not apply\"");
            match &rule.about {
                About::Values(path) => format!(
                    "values = [value for value in reply.every({}) if value is not None{}]\nneed(values, {unmet})\nfor value in values:\n{}",
                    pointer(path),
                    when.map(|when| format!(" and {when}")).unwrap_or_default(),
                    indented(&asserted)
                ),
                About::Exchange(request) => {
                    let applies =
                        when.map(|when| format!("need({when}, {unmet})\n")).unwrap_or_default();
                    format!(
                        "request = {}\nresponse = reply.whole()\n{applies}{asserted}",
                        data(request)
                    )
                }
            }
        }
        Assertion::OneAccepted => assert("len(accepted) == 1".to_owned()),
        Assertion::OneResource(at) => {
            assert(format!("len({{{} for reply in accepted}}) == 1", reading(at)))
        }
        Assertion::AddsUp { field, before, after } => {
            format!(
                "need({after} != {before} and len(accepted) > 1, \"the requests had no effect to add up\")\n\
                 moves = (numeric(reply.at({})) - {after}) / ({after} - {before})\n",
                pointer(field)
            ) + &assert("round(moves) >= len(accepted)".to_owned())
        }
    })
}

fn keeps(value: &str, rule: &SchemaRule) -> String {
    match rule {
        SchemaRule::Has(name) => format!("{} in {value}", quoted(name)),
        SchemaRule::Lacks(name) => format!("{} not in {value}", quoted(name)),
        SchemaRule::Types(names) => {
            format!(
                "typed({value}, {})",
                names.iter().map(|it| quoted(it)).collect::<Vec<_>>().join(", ")
            )
        }
        SchemaRule::OneOf(values) => {
            format!("{value} in {}", data(&literal(&values.clone().into())))
        }
        SchemaRule::Pattern(pattern) => {
            format!("not typed({value}, \"string\") or re.search({}, {value})", quoted(pattern))
        }
        SchemaRule::Number(side, limit) => {
            format!("not typed({value}, \"number\") or {value} {} {limit}", side.operator())
        }
        SchemaRule::Length(side, limit) => {
            format!("{value} is None or len({value}) {} {limit}", side.operator())
        }
    }
}
