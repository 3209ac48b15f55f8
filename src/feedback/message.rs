//! Finding the message in a reply: JSON of any framework, a page, or plain text.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::exchange::Exchange;

const MOST_PARTS: usize = 5;
const DEEPEST: usize = 5;
/// Room for a long echo before the words that follow it.
const MOST_BYTES_READ: usize = 32_768;

/// Members that say what is wrong, or where. A name may also end in one of the first three.
const TELLING: [&str; 22] = [
    "message",
    "error",
    "exception",
    "messages",
    "errors",
    "msg",
    "detail",
    "details",
    "title",
    "reason",
    "description",
    "error_description",
    "cause",
    "code",
    "type",
    "name",
    "loc",
    "field",
    "param",
    "property",
    "issues",
    "violations",
];
/// Members that differ between two replies to one mistake.
const VARYING: [&str; 11] = [
    "id",
    "time",
    "timestamp",
    "date",
    "path",
    "url",
    "uri",
    "instance",
    "trace",
    "stack",
    "input",
];

pub fn read(exchange: &Exchange) -> String {
    let mut said: Vec<&str> = Vec::new();
    let text;
    if let Some(json) = exchange.json() {
        parts(json, &mut |part| said.push(part));
    } else if let Some(body) = exchange.interaction.outcome.body() {
        text = String::from_utf8_lossy(&body.bytes[..body.bytes.len().min(MOST_BYTES_READ)]);
        if text.trim_start().starts_with('<') {
            return unescaped(without_trace(&text_of_page(&text)));
        }
        said.push(&text);
    }
    let mut message = String::new();
    for part in said.into_iter().map(without_trace) {
        if !message.contains(part) {
            message += if message.is_empty() { "" } else { ": " };
            message += &part[..part.floor_char_boundary(MOST_BYTES_READ)];
        }
    }
    unescaped(&message)
}

/// Visits the strings that make up the message.
pub fn parts<'j>(json: &'j Value, visit: &mut dyn FnMut(&'j str)) {
    let mut room = MOST_PARTS;
    walk(json, DEEPEST, &mut room, visit);
}

fn walk<'j>(value: &'j Value, depth: usize, room: &mut usize, visit: &mut dyn FnMut(&'j str)) {
    match value {
        _ if *room == 0 || depth == 0 => {}
        Value::String(text) if !text.is_empty() && !is_address(text) => {
            *room -= 1;
            visit(text);
        }
        // Of a list of errors the first will do, since the rest come in any combination. A
        // list of single words is the path to a field.
        Value::Array(items) => {
            let is_step = |item: &Value| item.as_str().is_some_and(|text| !text.contains(' '));
            let taken = if items.first().is_some_and(is_step) { MOST_PARTS } else { 1 };
            items.iter().take(taken).for_each(|item| walk(item, depth - 1, room, visit));
        }
        Value::Object(members) => {
            let before = *room;
            for (_, member) in members.iter().filter(|(name, _)| is_telling(name)) {
                walk(member, depth - 1, room, visit);
            }
            let mut others = members.iter().filter(|(name, _)| !is_telling(name) && !varies(name));
            while let Some((name, member)) = others.next().filter(|_| *room == before) {
                // Errors listed under the field that they are about.
                if member.get(0).is_some_and(Value::is_string) {
                    visit(name);
                }
                walk(member, depth - 1, room, visit);
            }
        }
        _ => {}
    }
}

fn ends_with(name: &str, end: &str) -> bool {
    let start = name.len().checked_sub(end.len());
    start.is_some_and(|start| name.as_bytes()[start..].eq_ignore_ascii_case(end.as_bytes()))
}

fn is_telling(name: &str) -> bool {
    TELLING[..3].iter().any(|end| ends_with(name, end))
        || TELLING.iter().any(|telling| name.eq_ignore_ascii_case(telling))
}

fn varies(name: &str) -> bool {
    VARYING.iter().any(|end| ends_with(name, end))
}

fn is_address(text: &str) -> bool {
    (text.starts_with("http") && text.contains("://") && !text.contains(' '))
        || text == "about:blank"
}

/// The line that names the error: a Python trace ends with it, and others start with it.
fn without_trace(text: &str) -> &str {
    let text = text.trim();
    if text.contains("Traceback (most recent call last)") {
        return text.lines().next_back().unwrap_or(text);
    }
    let frames = ["\n\tat ", "\n    at ", "\n   at ", "\ngoroutine ", "\nStack trace:"];
    let end = frames.iter().filter_map(|frame| text.find(frame)).min();
    &text[..end.unwrap_or(text.len())]
}

/// Some APIs escape a message for HTML even inside JSON, which hides what it echoes.
fn unescaped(text: &str) -> String {
    quick_xml::escape::unescape(text).map_or_else(|_| text.to_owned(), Cow::into_owned)
}

fn text_of_page(page: &str) -> String {
    static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?is)<style.*?(</style>|$)|<script.*?(</script>|$)|<[^>]*>")
            .expect("a constant pattern")
    });
    let page = page.replace("<br>", "\n").replace("&nbsp;", " ");
    MARKUP.replace_all(&page, " ").into_owned()
}
