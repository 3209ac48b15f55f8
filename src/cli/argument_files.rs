//! `@name` on the command line stands for the words in that file.

use std::ffi::OsString;
use std::iter::Peekable;
use std::path::Path;
use std::str::Chars;

use crate::settings::file::{Problem, read_text};

/// Enough for any real command, and soon reached by a file that names itself.
const MOST_FILES: usize = 100;

/// Replaces each `@name` by the file's words. `@@x` is the word `@x`.
pub fn expand(
    arguments: impl DoubleEndedIterator<Item = OsString>,
) -> Result<Vec<OsString>, Problem> {
    let mut pending: Vec<OsString> = arguments.rev().collect();
    let mut expanded = Vec::new();
    let mut files = 0;
    while let Some(word) = pending.pop() {
        match word.to_str().and_then(|word| word.strip_prefix('@')) {
            Some(escaped) if escaped.starts_with('@') => expanded.push(escaped.into()),
            Some(name) if Path::new(name).exists() => {
                files += 1;
                if files > MOST_FILES {
                    let message = format!(
                        "more than {MOST_FILES} argument files were read; does one name itself?"
                    );
                    return Err(Problem::new(name, message));
                }
                let words = split(&read_text(Path::new(name))?).map_err(|line| {
                    Problem::new(format!("{name}:{line}"), "a quote is not closed on this line")
                })?;
                pending.extend(words.into_iter().rev().map(OsString::from));
            }
            _ => expanded.push(word),
        }
    }
    Ok(expanded)
}

/// The words of a file, or the number of a line whose quote is left open.
pub fn split(text: &str) -> Result<Vec<String>, usize> {
    let mut words = Vec::new();
    for (index, line) in text.lines().enumerate() {
        let mut characters = line.chars().peekable();
        while let Some(first) = characters.next() {
            match first {
                '#' => break,
                '"' | '\'' => words.push(quoted(&mut characters, first).ok_or(index + 1)?),
                _ if first.is_whitespace() => {}
                _ => {
                    let in_word =
                        |next: &char| !next.is_whitespace() && !matches!(next, '#' | '"' | '\'');
                    let mut word = String::from(first);
                    word.extend(std::iter::from_fn(|| characters.next_if(in_word)));
                    words.push(word);
                }
            }
        }
    }
    Ok(words)
}

fn quoted(characters: &mut Peekable<Chars>, quote: char) -> Option<String> {
    let mut word = String::new();
    loop {
        word.push(match characters.next()? {
            '\\' => match characters.next()? {
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                other => other,
            },
            last if last == quote => return Some(word),
            other => other,
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_end_at_spaces_quotes_and_comments() {
        let text = "run  a\\b # not this\r\n--auth='x # y' \"p\\n\\\"q\" ''";
        assert_eq!(split(text).unwrap(), ["run", "a\\b", "--auth=", "x # y", "p\n\"q", ""]);
    }

    #[test]
    fn an_open_quote_is_refused_with_its_line() {
        assert_eq!(split("a\n'b\nc'"), Err(2));
    }
}
