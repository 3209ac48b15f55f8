//! A script for a POSIX shell, with curl and jq. It has the helpers that it calls, below its steps.

use std::fmt::Write;

use super::*;
use crate::document::Method;
use crate::schema::SchemaRule;
use crate::text::printable;
use crate::wire::{printf_format, shell_word};

const HELPERS: &str = include_str!("../../../../templates/export/helpers.sh");
/// Linux refuses an argument of more than 128 KiB, so a long body goes through a file.
const LONGEST_ARGUMENT: usize = 20_000;

pub fn write(heading: &TestHeading, test: &Test) -> Result<String, Gap> {
    let mut steps = String::new();
    for one in &test.steps {
        steps += if steps.is_empty() { "" } else { "\n" };
        steps += &comment(&one.about);
        steps.extend(test.made_up[one.makes_up.clone()].iter().map(made_up));
        steps += &step(one)?;
    }
    let mut ending = String::new();
    for name in ["API_URL"].into_iter().chain(test.inputs.iter().map(|(name, _)| name.as_str())) {
        let _ = writeln!(ending, "[ -n \"${{{name}:-}}\" ] || stop 'set {name}'");
    }
    let _ = writeln!(
        ending,
        "api_at {}\ntimeout={}",
        shell_word(&test.base_path),
        test.timeout_seconds
    );
    ending += &match test.rounds {
        1 => "main\npass\n".to_owned(),
        rounds => format!(
            "# It does not show each time.\nfor _ in $(seq {rounds}); do main; done\npass\n"
        ),
    };
    let helpers = helpers_for(&format!("{steps}{ending}"));
    let has_jq = helpers.contains("jq ");
    let jq = if has_jq { "command -v jq >/dev/null || stop 'install jq'\n" } else { "" };
    Ok(format!(
        "#!/bin/sh\n{}#\n\
         # It exits with 1 while the bug is there, 0 once it is fixed, and 3 if it cannot tell.\n\
         # It needs curl{}, and in the environment:\n{}\nmain() {{\n{}}}\n\n{helpers}\n\n{jq}{ending}",
        opening(heading, &test.cautions),
        if has_jq { " and jq" } else { "" },
        inputs(test),
        indented(&steps),
    ))
}

pub fn write_gap(opening: &str, why: &str) -> String {
    format!("#!/bin/sh\n{opening}\nprintf '%s\\n' {} >&2\nexit 3\n", shell_word(why))
}

fn helpers_for(code: &str) -> String {
    let words = |code: &str| -> Vec<String> {
        let lines = code.lines().filter(|line| !line.trim_start().starts_with('#'));
        let words =
            lines.flat_map(|line| line.split(|it: char| !it.is_alphanumeric() && it != '_'));
        words.map(str::to_owned).collect()
    };
    let mut paragraphs: Vec<_> =
        HELPERS.trim_end().split("\n\n").skip(1).map(|it| (it, false)).collect();
    paragraphs[0].1 = true;
    let mut called = words(code);
    while let Some((paragraph, is_wanted)) = paragraphs.iter_mut().find(|(paragraph, is_wanted)| {
        let name = paragraph.lines().find_map(|line| line.split_once("() {")).map(|it| it.0);
        !is_wanted && called.iter().any(|word| Some(&**word) == name)
    }) {
        *is_wanted = true;
        called.extend(words(paragraph));
    }
    paragraphs.iter().filter(|it| it.1).map(|it| it.0).collect::<Vec<_>>().join("\n\n")
}

fn made_up(MadeUp { name, alphabet, recorded, leading }: &MadeUp) -> String {
    let letters = match alphabet {
        Alphabet::Lower => "a-z",
        Alphabet::Upper => "A-Z",
        Alphabet::Digits => "1-9",
    };
    format!("{name}={leading}$(random {letters} {})\n", recorded.len())
}

fn step(step: &TestStep) -> Result<String, Gap> {
    let mut out = if step.pause > 0 { format!("sleep {}\n", step.pause) } else { String::new() };
    let (upload, options) = options(&step.request);
    let (method, target) = (step.request.method.as_str(), word(&step.request.target, "uri"));
    out += &upload;
    let Sending::Walk(walk) = &step.sending else {
        let command = match step.sending {
            Sending::Together(copies) => format!("at_once {copies}"),
            _ => "send".to_owned(),
        };
        let _ = writeln!(out, "{command} {method} {target}{options}");
        return Ok(out + &verdicts(step)?);
    };
    let next_page = match &walk.turn {
        Turn::Link(Source::Header(name)) if name == "Link" => "follow \"$(next_link)\"".to_owned(),
        Turn::Link(at) => format!("follow {}", text_of(at)),
        Turn::Cursor(name, at) => format!("onward {name} {}", text_of(at)),
        Turn::Key(name) => format!("onward {name} \"$(text_at \"$items | last | $key\")\""),
        Turn::Offset(name) => format!("onward {name} \"$count\""),
        Turn::Page(name, first) => format!("onward {name} $((pages + {first}))"),
        Turn::Nothing => ":".to_owned(),
    };
    let _ = writeln!(
        out,
        "items={} key={}\nnext_page() {{ {next_page}; }}",
        filter(&walk.items),
        filter(&walk.key)
    );
    let mut each =
        format!("walk {} {}{options}\n", word(&walk.start, "uri"), shell_word(&walk.opening));
    if must_fit(walk, step) {
        each += "[ \"$count\" -lt \"$page_size\" ] || stop 'the list is too long; try a fresh server'\n";
    }
    each += &verdicts(step)?;
    let sizes: Vec<_> = walk.sizes.iter().map(usize::to_string).collect();
    Ok(match &sizes[..] {
        [] => out + &each,
        [size] => format!("{out}{PAGE_SIZE}={size}\n{each}"),
        _ => format!("{out}for {PAGE_SIZE} in {}; do\n{}done\n", sizes.join(" "), indented(&each)),
    })
}

/// What writes a body to a file, if that is needed, and curl's options.
fn options(request: &Outgoing) -> (String, String) {
    let mut options = Vec::new();
    for (name, value) in &request.headers {
        // To curl, "Name:" removes a header and "Name;" sends an empty one.
        let is_blank =
            value.0.iter().all(|it| matches!(it, Part::Fixed(it) if it.trim_ascii().is_empty()));
        let mut line = Text::fixed(&format!("{name}{}", if is_blank { ";" } else { ": " }));
        line.append(if is_blank { Text::default() } else { value.clone() });
        options.push(format!("-H {}", word(&line, "")));
    }
    let body = request.body.as_ref().map(|body| match body {
        Payload::Json(data) => (json_text(data, &json_escaped), "escaped"),
        Payload::Form(text) => (text.clone(), "uri"),
        Payload::Raw(text) => (text.clone(), ""),
    });
    let mut upload = String::new();
    match &body {
        Some((text, escape)) if is_an_argument(text) => {
            options.push(format!("--data-raw {}", word(text, escape)))
        }
        Some((text, escape)) => {
            upload = format!("{} >\"$work/upload\"\n", printf(text, escape));
            options.push("--data-binary \"@$work/upload\"".to_owned());
        }
        None if matches!(request.method, Method::Post | Method::Put | Method::Patch) => {
            options.push("-H 'Content-Length: 0'".to_owned())
        }
        None => {}
    }
    if body.is_some() && !request.headers.iter().any(|it| it.0.eq_ignore_ascii_case("content-type"))
    {
        options.push("-H Content-Type:".to_owned());
    }
    let joint = if options.len() > 1 { " \\\n    " } else { " " };
    (upload, options.iter().map(|option| format!("{joint}{option}")).collect())
}

fn is_an_argument(text: &Text) -> bool {
    let length = |part: &Part| match part {
        Part::Fixed(text) if printable(text) == *text => Some(text.len()),
        Part::Repeated(unit, times) if printable(unit) == *unit => Some(unit.len() * times),
        Part::Fixed(_) | Part::Repeated(..) | Part::Bytes(_) => None,
        _ => Some(0),
    };
    text.0.iter().map(length).sum::<Option<usize>>().is_some_and(|it| it < LONGEST_ARGUMENT)
}

fn printf(text: &Text, escape: &str) -> String {
    let (mut format, mut arguments) = (String::new(), String::new());
    for part in &text.0 {
        match part {
            Part::Fixed(text) => format += &printf_format(text),
            Part::Repeated(unit, times) if printable(unit) != *unit => {
                format += &printf_format(&unit.repeat(*times))
            }
            Part::Bytes(bytes) => format.extend(bytes.iter().map(|byte| format!("\\{byte:03o}"))),
            _ => {
                format += "%s";
                arguments += &format!(" {}", word(&part.clone().into(), escape));
            }
        }
    }
    format!("printf {}{arguments}", shell_word(&format))
}

/// `escape` is the helper that a value from outside goes through, if any.
fn word(text: &Text, escape: &str) -> String {
    let is_tame =
        |text: &str| printable(text) == text && !text.contains(['"', '$', '`', '\\', '!']);
    let is_quoted_once = text.0.iter().all(|it| !matches!(it, Part::Fixed(text) if !is_tame(text)));
    let piece = |(at, part): (usize, &Part)| {
        let touches = |it: char| it.is_alphanumeric() || it == '_' || it == '[';
        let is_touched = is_quoted_once
            && matches!(text.0.get(at + 1), Some(Part::Fixed(next)) if next.starts_with(touches));
        let expansion = match part {
            Part::Fixed(text) if is_quoted_once => return text.clone(),
            Part::Fixed(text) => return shell_word(text),
            Part::Bytes(_) => return String::new(),
            Part::Repeated(unit, times) => format!("$(repeated {} {times})", shell_word(unit)),
            Part::Capitals(name) => format!("$(capitals \"${name}\")"),
            Part::Taken(name, Form::Text | Form::End) | Part::Input(name) if !escape.is_empty() => {
                format!("$({escape} \"${name}\")")
            }
            Part::MadeUp(name) | Part::Taken(name, _) | Part::Input(name) => match is_touched {
                true => format!("${{{name}}}"),
                false => format!("${name}"),
            },
        };
        if is_quoted_once { expansion } else { format!("\"{expansion}\"") }
    };
    let pieces: String = text.0.iter().enumerate().map(piece).collect();
    match &text.0[..] {
        [Part::Fixed(text)] => shell_word(text),
        _ if is_quoted_once => format!("\"{pieces}\""),
        _ => pieces,
    }
}

fn json(data: &Data) -> String {
    word(&json_text(data, &json_escaped), "escaped")
}

fn jq_path(path: &Path) -> String {
    let step = |key: &Key| match key {
        Key::Member(name) if is_identifier(name) => format!(".{name}"),
        Key::Member(name) => format!("[{}]", json_quoted(name)),
        Key::Index(index) => format!("[{index}]"),
        Key::Each => "[]?".to_owned(),
    };
    let steps: String = path.0.iter().map(step).collect();
    if steps.starts_with('.') { steps } else { format!(".{steps}") }
}

fn filter(path: &Path) -> String {
    shell_word(&jq_path(path))
}

fn reading(source: &Source, of_body: &str) -> String {
    match source {
        Source::Body(path) => format!("{of_body} {}", filter(path)),
        Source::Header(name) => format!("header {}", shell_word(name)),
    }
}

fn text_of(source: &Source) -> String {
    format!("\"$({})\"", reading(source, "text_at"))
}

fn json_of(source: &Source) -> String {
    match source {
        Source::Body(_) => format!("\"$({})\"", reading(source, "json_at")),
        Source::Header(_) => format!("\"$(as_json {})\"", text_of(source)),
    }
}

/// A line that runs `otherwise` unless the command succeeds; or with `is_negated`, if it does.
fn unless(command: &str, is_negated: bool, otherwise: &str) -> String {
    match is_negated {
        true => format!("if {command}; then {otherwise}; fi\n"),
        false => format!("{command} || {otherwise}\n"),
    }
}

fn answered(statuses: &Statuses) -> (String, bool) {
    (format!("answered {}", statuses.patterns.join(" ")), statuses.is_excluded)
}

fn verdicts(step: &TestStep) -> Result<String, Gap> {
    let mut out = String::new();
    if let Some((command, is_excluded)) = step.passes_on.as_ref().map(answered) {
        out += &unless(&command, !is_excluded, "pass");
    }
    let needs = step.needs.as_ref().filter(|_| !matches!(step.sending, Sending::Walk(_)));
    if let Some((command, is_excluded)) = needs.map(answered) {
        out += &unless(&command, is_excluded, "unexpected");
    }
    for Take { name, source, form } in &step.takes {
        let value = match form {
            Form::Text => format!("usable {}", text_of(source)),
            Form::Number => format!("numeric {}", text_of(source)),
            Form::End => format!("last_segment {}", text_of(source)),
            Form::Json | Form::Nested => reading(source, "json_at"),
            Form::Keys => "all_keys".to_owned(),
        };
        let _ = writeln!(out, "{name}=$({value})");
    }
    for (assertion, wrong) in &step.assertions {
        if matches!(assertion, Assertion::OneAccepted | Assertion::OneResource(_)) {
            out += "[ -n \"$accepted\" ] || unexpected\n";
        }
        if let Assertion::Rule(rule) = assertion {
            out += &comment(&rule.expect);
        }
        let (command, is_negated) = command(assertion, step)?;
        out += &unless(&command, is_negated, &format!("fail {}", shell_word(&shortened(wrong))));
    }
    Ok(out)
}

fn command(assertion: &Assertion, step: &TestStep) -> Result<(String, bool), Gap> {
    let command = match assertion {
        Assertion::Status(statuses) => return Ok(answered(statuses)),
        Assertion::Same(at, data) | Assertion::Differs(at, data) => {
            format!("same {} {}", json_of(at), json(data))
        }
        Assertion::Unlike(at, data) => format!("equal {} {}", json_of(at), json(data)),
        Assertion::HeaderMatches(name, pattern) => {
            format!("header {} | grep -Eiq {}", shell_word(name), shell_word(pattern))
        }
        Assertion::BodyLacks(pattern) => format!("grep -Eq {} \"$work/body\"", shell_word(pattern)),
        Assertion::IsJson => "jq -es 'length == 1' \"$work/body\" >/dev/null".to_owned(),
        Assertion::Every { path, member, rule, .. } => {
            let rule = match member {
                Some(name) => {
                    format!("(has({0}) | not) or (.[{0}] | {1})", json_quoted(name), jq_rule(rule))
                }
                None => jq_rule(rule),
            };
            let is_of_members = member.is_some() || rule.starts_with("has(");
            let values = jq_path(path) + if is_of_members { " | objects" } else { "" };
            format!("every {} {}", shell_word(&values), shell_word(&rule))
        }
        Assertion::Listed(key) | Assertion::NotListed(key) => format!("listed {}", json(key)),
        Assertion::ItemHas { key, field, value } => {
            format!("item_has {} {} {}", json(key), filter(field), json(value))
        }
        Assertion::EachOnce(keys) => {
            let is_sized = matches!(&step.sending, Sending::Walk(walk) if !walk.sizes.is_empty());
            format!("each_once \"${keys}\" {}", if is_sized { "\"$page_size\"" } else { "null" })
        }
        Assertion::Total(at) => format!("counts_them {}", json_of(at)),
        Assertion::Ordered { field, descending, keys } => {
            let way = if *descending { "reverse" } else { "sort" };
            format!("in_order {} {way} {}", filter(field), json(&Data::Array(keys.clone())))
        }
        Assertion::Rule(rule) => {
            let (when, expect) = translated(rule, Dialect::Jq)?;
            let each = when.map_or(expect.clone(), |when| format!("select({when}) | {expect}"));
            let (input, filter) = match &rule.about {
                About::Values(path) => {
                    let values = shell_word(&format!("[{} | values]", jq_path(path)));
                    (format!("\"$(json_at {values})\""), format!(".[] as $value | {each}"))
                }
                About::Exchange(request) => (
                    format!("\"$(exchange {})\"", json(request)),
                    format!(". as [$request, $response] | {each}"),
                ),
            };
            format!("obeys {input} \\\n    {}", shell_word(&filter))
        }
        Assertion::OneAccepted => "[ \"$(accepted_copies)\" -eq 1 ]".to_owned(),
        Assertion::OneResource(at) => {
            format!("[ \"$(distinct {})\" -eq 1 ]", reading(at, "json_at"))
        }
        Assertion::AddsUp { field, before, after } => {
            format!("adds_up \"${before}\" \"${after}\" {}", json_of(&Source::Body(field.clone())))
        }
    };
    use Assertion::{BodyLacks, Differs, NotListed, Unlike};
    Ok((command, matches!(assertion, Differs(..) | Unlike(..) | BodyLacks(_) | NotListed(_))))
}

fn jq_rule(rule: &SchemaRule) -> String {
    let text = |value: &Value| {
        let text = json_text(&literal(value), &json_escaped);
        text.0
            .iter()
            .filter_map(|it| if let Part::Fixed(it) = it { Some(&**it) } else { None })
            .collect::<String>()
    };
    match rule {
        SchemaRule::Has(name) => format!("has({})", json_quoted(name)),
        SchemaRule::Lacks(name) => format!("has({}) | not", json_quoted(name)),
        SchemaRule::Types(names) => {
            let is = |name: &String| match &**name {
                "integer" => "(type == \"number\" and . == floor)".to_owned(),
                _ => format!("type == {}", json_quoted(name)),
            };
            names.iter().map(is).collect::<Vec<_>>().join(" or ")
        }
        SchemaRule::OneOf(values) => format!("IN({}[])", text(&values.clone().into())),
        SchemaRule::Pattern(pattern) => {
            format!("type != \"string\" or test({})", json_quoted(pattern))
        }
        SchemaRule::Number(side, limit) => {
            format!("type != \"number\" or . {} {limit}", side.operator())
        }
        SchemaRule::Length(side, limit) => {
            format!(". == null or length {} {limit}", side.operator())
        }
    }
}
