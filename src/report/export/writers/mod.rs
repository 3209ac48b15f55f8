//! One file for each language. Others' text gets into a test only through that file's quoting.

mod arazzo;
mod cel;
mod hurl;
mod pytest;
mod sh;

use serde_json::Value;

use self::cel::Dialect;
use super::model::*;
use super::{EXPORT_MARK, Language};
use crate::text::{is_hidden, shortened};

impl Language {
    pub(super) fn write(self, heading: &TestHeading, test: &Test) -> Result<String, Gap> {
        match self {
            Self::Sh => sh::write(heading, test),
            Self::Pytest => pytest::write(heading, test),
            Self::Hurl => hurl::write(heading, test),
            Self::Arazzo => arazzo::write(heading, test),
        }
    }

    /// A test that sends nothing and never passes. Every Arazzo workflow sends something.
    pub(super) fn write_gap(self, heading: &TestHeading, gap: &str) -> Option<String> {
        let why = shortened(&format!("{} could not be exported: {gap}", heading.id));
        let opening = opening(heading, &[format!("{why}. Write this test by hand, or delete it")]);
        match self {
            Self::Sh => Some(sh::write_gap(&opening, &why)),
            Self::Pytest => Some(pytest::write_gap(heading, &opening, &why)),
            Self::Hurl => Some(hurl::write_gap(&opening)),
            Self::Arazzo => None,
        }
    }

    /// The name and the text of a file that all the tests need.
    pub fn support(self) -> Option<(&'static str, &'static str)> {
        (self == Self::Pytest).then_some(pytest::SUPPORT)
    }
}

/// The comment that every test begins with. Python reads its first two lines, so they are ours alone.
fn opening(heading: &TestHeading, cautions: &[String]) -> String {
    let mut out = format!("# {EXPORT_MARK}, for the bug {}.\n#\n", heading.id);
    out += &comment(&heading.title);
    let seen = heading.seen.iter().filter(|it| !heading.title.contains(*it));
    out.extend(seen.map(|seen| comment(&format!("Seen: {seen}"))));
    out.extend(cautions.iter().map(|caution| comment(&format!("Note: {caution}."))));
    out
}

/// What it takes from the environment, as a comment.
fn inputs(test: &Test) -> String {
    let path = &test.base_path;
    let url = format!("the API's address, such as http://localhost:8080{path}");
    let all = [("API_URL".to_owned(), url)].into_iter().chain(test.inputs.iter().cloned());
    all.map(|(name, meaning)| comment(&format!("{name}: {meaning}"))).collect()
}

/// No quoted text has a line break in it, so every line may be moved.
fn indented(lines: &str) -> String {
    lines
        .lines()
        .map(|line| format!("{}{line}\n", if line.is_empty() { "" } else { "    " }))
        .collect()
}

fn comment(text: &str) -> String {
    format!("# {}\n", shortened(&text.replace(['\u{fffe}', '\u{ffff}'], "?")))
}

/// As between the quotes of JSON, with nothing in it that a terminal or an editor would hide.
fn json_escaped(text: &str) -> String {
    let quoted = Value::from(text).to_string();
    let escape = |letter: char| match is_hidden(letter) || matches!(letter, '\u{fffe}' | '\u{ffff}')
    {
        true => letter.encode_utf16(&mut [0; 2]).iter().map(|it| format!("\\u{it:04x}")).collect(),
        false => letter.to_string(),
    };
    quoted[1..quoted.len() - 1].chars().map(escape).collect()
}

/// The same for Python and YAML, which do not join the halves of a surrogate pair.
fn wide_escaped(text: &str) -> String {
    let escape = |letter: char| match letter {
        '\u{10000}'.. if is_hidden(letter) => format!("\\U{:08x}", u32::from(letter)),
        _ => json_escaped(letter.encode_utf8(&mut [0; 4])),
    };
    text.chars().map(escape).collect()
}

fn json_quoted(text: &str) -> String {
    format!("\"{}\"", json_escaped(text))
}

/// JSON as a text with variables. `escape` is for the insides of its strings.
fn json_text(data: &Data, escape: &impl Fn(&str) -> String) -> Text {
    let mut out = Text::default();
    match data {
        Data::Plain(Value::String(text)) => out.add(&format!("\"{}\"", escape(text))),
        Data::Plain(value) => out.add(&value.to_string()),
        Data::Bare(text) => {
            let bare = |part: &Part| match part {
                Part::Taken(name, Form::End) => Part::Taken(name.clone(), Form::Number),
                other => other.clone(),
            };
            out.0.extend(text.0.iter().map(bare))
        }
        Data::Text(text) => {
            out.add("\"");
            out.append(text.escaped(escape));
            out.add("\"");
        }
        Data::Array(items) => {
            out.add("[");
            for (at, item) in items.iter().enumerate() {
                out.add(if at == 0 { "" } else { ", " });
                out.append(json_text(item, escape));
            }
            out.add("]");
        }
        Data::Object(members) => {
            out.add("{");
            for (at, (name, value)) in members.iter().enumerate() {
                out.add(&format!("{}\"{}\": ", if at == 0 { "" } else { ", " }, escape(name)));
                out.append(json_text(value, escape));
            }
            out.add("}");
        }
    }
    out
}

/// A value from the document.
fn literal(value: &Value) -> Data {
    match value {
        Value::Array(items) => Data::Array(items.iter().map(literal).collect()),
        Value::Object(all) => {
            Data::Object(all.iter().map(|it| (it.0.clone(), literal(it.1))).collect())
        }
        _ => Data::Plain(value.clone()),
    }
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(|letter: char| letter.is_ascii_alphabetic())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// The condition, if there is one, and what is expected.
fn translated(rule: &RuleTest, dialect: Dialect) -> Result<(Option<String>, String), Gap> {
    let when = rule.when.as_ref().map(|it| dialect.translate(it)).transpose()?;
    Ok((when, dialect.translate(&rule.expect)?))
}

/// A list with no way to its later pages says nothing of what is not on its first.
fn must_fit(walk: &ListWalk, step: &TestStep) -> bool {
    let is_of_size = step.assertions.iter().any(|it| matches!(it.0, Assertion::EachOnce(_)));
    matches!(walk.turn, Turn::Nothing)
        && !walk.sizes.is_empty()
        && !is_of_size
        && step.takes.is_empty()
}
