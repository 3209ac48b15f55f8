//! The form that words ask of a text, as a pattern: so many digits, a start, or a date's notation.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::constraints::{text_phrase, words_listed};

/// The parts of a date in the notations of Java and ISO, `strftime`, Go and PHP. The longest first.
const DATE_PARTS: [(&str, &str); 6] = [
    ("YYYY|yyyy|%Y|2006|Y", "203[1-5]"),
    ("MM|%m|01|m", "0[1-9]"),
    ("DD|dd|%d|02|d", "1[0-2]"),
    ("HH|hh|%H|15|H", "1[01]"),
    ("mm|%M|04|i", "0[1-9]"),
    ("SS|ss|%S|05|s", "[1-5][0-9]"),
];

struct FormPhrases {
    digits: Regex,
    start: Regex,
    notation: Regex,
    date_part: Regex,
}

static PHRASES: LazyLock<FormPhrases> = LazyLock::new(|| {
    let compiled = |source: &str| Regex::new(source).expect("a constant pattern");
    let part = "YYYY|yyyy|2006|MM|mm|DD|dd|HH|hh|SS|ss|%[YmdHMS]|0[1245]|15|[YmdHis]";
    let groups = DATE_PARTS.map(|(spellings, _)| format!("(^(?:{spellings})$)"));
    FormPhrases {
        digits: text_phrase(r"\b([0-9]{1,2})[ -]digits?\b"),
        start: text_phrase(
            r"(?:must|should|has to) (?:start|begin) with (?:one of the following: (.*)|([`'\x22][\w.:/-]+[`'\x22]))",
        ),
        notation: compiled(&format!(
            r#"(?:^|[ `'"(])((?:{part})(?:[-/.: T](?:{part})){{2,5}})Z?\b"#
        )),
        date_part: compiled(&groups.join("|")),
    }
});

pub(super) fn stated_form(text: &str) -> Option<String> {
    let digits = || PHRASES.digits.captures(text).map(|it| format!("^[0-9]{{{}}}$", &it[1]));
    start(text).or_else(|| notation(text)).or_else(digits)
}

fn start(text: &str) -> Option<String> {
    let listed = PHRASES.start.captures(text)?.iter().skip(1).flatten().next()?;
    Some(format!("^{}[a-z]{{10}}$", regex::escape(words_listed(listed.as_str()).first()?)))
}

fn notation(text: &str) -> Option<String> {
    static WORD: LazyLock<Regex> = LazyLock::new(|| text_phrase(r"%?[a-su-z0-9]+|\."));
    let notation = PHRASES.notation.captures(text)?.get(1)?.as_str();
    // A date that a message only quotes is no notation.
    (notation.contains(['Y', 'y', 'H']) || notation.contains("2006")).then_some(())?;
    let pattern = WORD.replace_all(notation, |word: &Captures| {
        let found = PHRASES.date_part.captures(&word[0]);
        let at = found.and_then(|it| it.iter().skip(1).position(|group| group.is_some()));
        at.map_or(r"\.", |at| DATE_PARTS[at].1)
    });
    Some(format!("^{pattern}$"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_gives_a_pattern_that_a_right_value_fits() {
        for (said, right) in [
            ("The card field must be 11 digits.", "01234567890"),
            ("must start with one of the following: INV-, CRN-.", "INV-abcdefghij"),
            ("must match the format d/m/Y H:i.", "11/03/2032 10:05"),
            ("Use this format instead: DD.MM.YYYY.", "12.09.2031"),
            ("does not match format '%Y/%m/%d'", "2033/01/10"),
            (r#"parsing time "x" as "02-01-2006 15:04""#, "10-02-2034 11:09"),
        ] {
            let pattern = stated_form(said).expect(said);
            assert!(Regex::new(&pattern).unwrap().is_match(right), "{said}: {pattern}");
        }
        assert_eq!(stated_form("it ended at 01:02:05"), None);
    }
}
