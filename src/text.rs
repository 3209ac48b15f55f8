//! Text that comes from outside: reading it, showing it and guessing what it meant.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};

/// Reads a file's bytes as UTF-8, or as the UTF-16 that its byte order mark announces.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, String> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text),
        (text, ..) => {
            let line = text.lines().take_while(|line| !line.contains('\u{fffd}')).count() + 1;
            Err(format!("line {line} is not UTF-8; save the file as UTF-8"))
        }
    }
}

/// For a program's output, in which a stray byte is no reason to stop.
pub fn decode_lossily(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// JSON may escape half of a surrogate pair, which no Rust text can hold. It becomes U+FFFD.
pub fn without_lone_surrogates(json: &[u8]) -> Cow<'_, [u8]> {
    static ESCAPES: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?i-u)\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f]\w\w)";
        Regex::new(pattern).expect("a constant pattern")
    });
    ESCAPES.replace_all(json, |found: &Captures| match found.get(1) {
        Some(_) => br"\ufffd".to_vec(),
        None => found[0].to_vec(),
    })
}

/// Makes others' text safe for one line of a terminal: control and invisible characters become `?`.
pub fn printable(text: &str) -> Cow<'_, str> {
    if text.contains(is_hidden) {
        Cow::Owned(text.replace(is_hidden, "?"))
    } else {
        Cow::Borrowed(text)
    }
}

/// Others' text on one printable line of a readable length.
pub fn shortened(text: &str) -> String {
    const LONGEST: usize = 240;

    let words = text.split_whitespace().flat_map(|word| [' '].into_iter().chain(word.chars()));
    let mut characters = words.skip(1);
    let mut line: String = characters.by_ref().take(LONGEST).collect();
    line.extend(characters.next().map(|_| '…'));
    printable(&line).into_owned()
}

/// Control characters, and those that take no room or reorder their neighbours.
pub fn is_hidden(character: char) -> bool {
    character.is_control()
        || matches!(character,
            '\u{ad}' | '\u{61c}' | '\u{180e}' | '\u{feff}'
            | '\u{200b}'..='\u{200f}'
            | '\u{2028}'..='\u{202e}'
            | '\u{2060}'..='\u{206f}'
            | '\u{fff9}'..='\u{fffb}'
            | '\u{e0000}'..='\u{e007f}')
}

/// The text, with each `${NAME}` replaced by the variable. `$${` is a plain `${`.
pub fn expand<E>(
    written: &str,
    mut variable: impl FnMut(&str) -> Result<String, E>,
) -> Result<String, E> {
    let is_name = |name: &str| name.bytes().all(|one| one.is_ascii_alphanumeric() || one == b'_');
    let (mut text, mut rest) = (String::new(), written);
    while let Some((before, after)) = rest.split_once("${") {
        text += before;
        rest = after;
        match after.split_once('}').filter(|(name, _)| !name.is_empty() && is_name(name)) {
            _ if before.ends_with('$') => text.push('{'),
            None => text += "${",
            Some((name, after)) => {
                text += &variable(name)?;
                rest = after;
            }
        }
    }
    Ok(text + rest)
}

/// The candidate that `word` is most likely a misspelling of, if any is close.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // Comparing takes quadratic time, and nobody mistypes a name this long.
    const LONGEST_WORD: usize = 200;
    const LEAST_LIKENESS: f64 = 0.6;

    if word.is_empty() || word.len() > LONGEST_WORD {
        return None;
    }
    let word = word.to_lowercase();
    let likeness = |candidate: &str| {
        let candidate = candidate.to_lowercase();
        let spelling = strsim::normalized_damerau_levenshtein(&word, &candidate);
        let abbreviates = word.len() > 3 && candidate.contains(&word);
        if abbreviates { spelling.max(LEAST_LIKENESS + spelling / 10.0) } else { spelling }
    };
    candidates
        .into_iter()
        .filter(|candidate| candidate.len() <= LONGEST_WORD)
        .map(|candidate| (likeness(candidate), candidate))
        .filter(|(likeness, _)| *likeness >= LEAST_LIKENESS)
        .min_by(|a, b| b.0.total_cmp(&a.0))
        .map(|(_, candidate)| candidate)
}

/// `; did you mean "x"?` to end a message with, or nothing when no candidate is close.
pub fn did_you_mean<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    nearest(word, candidates)
        .map(|candidate| format!("; did you mean \"{candidate}\"?"))
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_byte_order_mark_chooses_the_encoding_and_is_dropped() {
        assert_eq!(decode(b"\xef\xbb\xbfa").unwrap(), "a");
        assert_eq!(decode(b"\xff\xfea\0").unwrap(), "a");
        assert_eq!(decode(b"\xfe\xff\0a").unwrap(), "a");
    }

    #[test]
    fn another_encoding_is_refused_at_its_line() {
        assert!(decode(b"a\nZ\xfcrich").unwrap_err().starts_with("line 2 is not UTF-8"));
    }

    #[test]
    fn escapes_and_direction_marks_cannot_reach_the_terminal() {
        assert_eq!(printable("é\x1b[2J\n\u{202e}"), "é?[2J??");
    }

    #[test]
    fn only_a_close_name_is_suggested() {
        let names = ["addPet", "getPetById"];
        assert_eq!(nearest("adPet", names), Some("addPet"));
        assert_eq!(nearest("getPet", names), Some("getPetById"));
        assert_eq!(nearest("logout", names), None);
    }
}
