//! The rules that a description states in words. It is read more warily than a refusal, since no
//! request has failed to show that it is meant.

use std::sync::LazyLock;

use regex::Regex;

use super::constraints::{Constraint, bounds, pattern, text_phrase, words_listed};
use super::forms::stated_form;

const LONGEST_READ: usize = 1000;
const WORD: &str = r"[\w.:/+-]+";
const QUOTED: &str = r"[`'\x22“]+[^`'\x22”\n]{1,40}[`'\x22”]+";

struct RulePhrases {
    list: Regex,
    alternatives: Regex,
    bullet: Regex,
    example: Regex,
    length: Regex,
    thousands: Regex,
}

static PHRASES: LazyLock<RulePhrases> = LazyLock::new(|| {
    let list = |item: &str| format!(r"{item}(?:(?:,? (?:or|and) |, ?| ?\| ?){item})+");
    let (quoted, bare) = (list(QUOTED), list(WORD));
    RulePhrases {
        list: text_phrase(&format!(
            r"(?:\b(?:one of|either|(?:allowed|valid|possible|accepted|supported|available|permitted) (?:values|options))(?: the following)?(?: values)?(?: are| include)?[\s:=\[(]+({quoted}|{bare}(?:[.\])\n]|$))|\b(?:can|may|must) be[\s:]+({quoted}))"
        )),
        alternatives: text_phrase(r"[(\[](\w+(?: ?\| ?\w+)+)[)\]]"),
        bullet: text_phrase(r"(?m)^\s*[*-] +\**[`'\x22]([\w.:/+-]+)[`'\x22]\**(?: *$|:| [-–—])"),
        example: text_phrase(&format!(
            r"\b(?:e\.g\.|for example|such as|example:)[,:]? ?(?:({QUOTED})|({WORD})(?:[,)]| or |$))"
        )),
        length: text_phrase(r"([0-9]+)[ -](?:digit|char|letter)"),
        thousands: text_phrase(r"([0-9]),([0-9]{3})"),
    }
});

/// What a description says of a field's values.
#[derive(Debug, Default, PartialEq)]
pub struct Described {
    pub allowed: Vec<String>,
    pub example: Option<String>,
    pub pattern: Option<String>,
    /// On a number, or on the length of a text.
    pub bounds: (Option<f64>, Option<f64>),
}

impl Described {
    pub fn read(description: &str, is_text: bool) -> Self {
        let (phrases, text) =
            (&*PHRASES, description[..description.floor_char_boundary(LONGEST_READ)].trim());
        let first = |phrase: &Regex| {
            let found = phrase.captures(text)?;
            found.iter().skip(1).flatten().next().map(|it| it.as_str())
        };
        let bullets = phrases.bullet.captures_iter(text).filter_map(|it| Some(it.get(1)?.as_str()));
        let list = first(&phrases.list).or_else(|| first(&phrases.alternatives));
        let allowed = list.map_or_else(|| bullets.collect(), words_listed);
        let example = first(&phrases.example).and_then(|it| words_listed(it).first().copied());
        let length = phrases.length.captures(text).filter(|_| is_text);
        let bounds = match bounds(&phrases.thousands.replace_all(text, "$1$2")) {
            Some(Constraint::Within(lowest, highest))
                if (!is_text || length.is_some())
                    && lowest.zip(highest).is_none_or(|(a, b)| a <= b) =>
            {
                (lowest, highest)
            }
            _ => (None, None),
        };
        Self {
            allowed: allowed.iter().filter(|_| allowed.len() > 1).map(|&it| it.into()).collect(),
            // With a dot, it may be a real host.
            example: example.filter(|it| !it.contains('.')).map(str::to_owned),
            pattern: pattern(text).or_else(|| stated_form(text)).filter(|_| is_text),
            bounds,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ordinary_prose_states_no_rule() {
        for text in [
            "The name of one of the user's teams, or of a project.",
            "Either the id or the name of the project.",
            "A label that can be shown, such as on the board.",
            "Shown for up to 30 days.",
            "Where it lives, e.g. intranet.corp",
            "Notes:\n* it is optional\n* it is public",
        ] {
            assert_eq!(Described::read(text, true), Described::default(), "{text}");
        }
    }
}
