//! A command for a POSIX shell that sends a request again.

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::document::Method;
use crate::exchange::{Header, Request};
use crate::text::printable;

/// curl writes these itself.
const LEFT_OUT: [&str; 4] = ["content-length", "host", "connection", "accept-encoding"];
/// Linux refuses an argument of more than 128 KiB; the shell's own `printf` takes any.
const LONGEST_ARGUMENT: usize = 100_000;

/// One line, with nothing in it that a terminal would act on.
pub fn curl(request: &Request) -> String {
    let Request { method, url, headers, body } = request;
    let mut command = match method {
        Method::Head if body.is_none() => "curl --head".to_owned(),
        _ => format!("curl -i -X {}", method.as_str()),
    };
    if url.contains(['[', ']', '{', '}']) {
        command += " --globoff";
    }
    if url.split(['/', '?']).any(|segment| matches!(segment, "." | "..")) {
        command += " --path-as-is";
    }
    command += &format!(" {}", word(url));
    for Header { name, value } in headers {
        if LEFT_OUT.iter().any(|own| name.eq_ignore_ascii_case(own)) {
            continue;
        }
        // To curl, "Name:" removes a header and "Name;" sends an empty one.
        let blank = value.trim_ascii().is_empty();
        let line = if blank { format!("{name};") } else { format!("{name}: {value}") };
        command += &format!(" -H {}", word(&line));
    }
    let Some(body) = body else { return command };
    if Header::find(headers, "content-type").is_none() {
        command += &format!(" -H {}", word(format!("Content-Type: {}", body.media_type).trim()));
    }
    let source = match body.text() {
        // After --data-binary, an @ would make curl send a file of this machine.
        Some(text) if is_plain(text) && !text.starts_with('@') && text.len() < LONGEST_ARGUMENT => {
            return format!("{command} --data-binary {}", quoted(text));
        }
        Some(text) => printf(text),
        None => format!("printf %s '{}' | base64 -d", BASE64_STANDARD.encode(&body.bytes)),
    };
    format!("{source} | {command} --data-binary @-")
}

fn is_plain(text: &str) -> bool {
    printable(text) == text
}

/// One word for a POSIX shell.
pub fn word(text: &str) -> String {
    if is_plain(text) { quoted(text) } else { format!("\"$({})\"", printf(text)) }
}

fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// A command that prints the text, in which hidden characters are spelled out.
fn printf(text: &str) -> String {
    format!("printf {}", quoted(&printf_format(text)))
}

/// What makes `printf` print the text.
pub fn printf_format(text: &str) -> String {
    let mut format = String::new();
    for (at, character) in text.char_indices() {
        let as_text = &text[at..at + character.len_utf8()];
        match character {
            '%' => format += "%%",
            '\\' => format += r"\\",
            '\n' => format += r"\n",
            '\r' => format += r"\r",
            // It would be read as an option.
            '-' if at == 0 => format += r"\055",
            _ if is_plain(as_text) => format.push(character),
            _ => format.extend(as_text.bytes().map(|byte| format!("\\{byte:03o}"))),
        }
    }
    format
}
