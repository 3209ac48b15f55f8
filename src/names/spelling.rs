//! The one way to split a name, and to compare names whatever their style.

use heck::ToSnakeCase;

/// A name or a text as lower-case words, each as it is written: `flowRunIds` is `flow run ids`.
#[derive(Debug, PartialEq, Eq)]
pub struct Spelling(String);

impl Spelling {
    pub fn of(name: &str) -> Self {
        Self(name.to_snake_case())
    }

    pub fn words(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.0.split('_').filter(|word| !word.is_empty())
    }

    pub fn last(&self) -> &str {
        self.words().next_back().unwrap_or_default()
    }

    /// The last two words, run together.
    pub fn ending(&self) -> String {
        [self.words().nth_back(1).unwrap_or_default(), self.last()].concat()
    }

    pub fn is_only(&self, word: &str) -> bool {
        self.0 == word
    }

    pub fn has_any(&self, wanted: &[&str]) -> bool {
        self.words().any(|word| wanted.contains(&word))
    }

    /// Whether it holds one of the words, perhaps written as two (`sign-in`).
    pub fn mentions(&self, wanted: &[&str]) -> bool {
        let mut pairs = self.words().zip(self.words().skip(1));
        self.has_any(wanted) || pairs.any(|(a, b)| wanted.contains(&&*[a, b].concat()))
    }

    /// Whether it ends in one of the words, perhaps written as two.
    pub fn ends_in(&self, wanted: &[&str]) -> bool {
        wanted.contains(&self.last()) || wanted.contains(&&*self.ending())
    }
}

pub fn has_word(text: &str, wanted: &[&str]) -> bool {
    Spelling::of(text).has_any(wanted)
}

/// Lower-case letters and digits only, so that every naming style reads the same.
pub fn folded(name: &str) -> String {
    name.chars().filter(|one| one.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// ASCII letters only, in lower case, so that `email2` reads as `email`.
pub(super) fn letters(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphabetic).map(|one| one.to_ascii_lowercase()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_split_at_marks_and_at_changes_of_case() {
        for (name, words, ending, whole) in [
            ("flowRunIds", "flow run ids", "runids", "flowrunids"),
            ("HTTPStatus", "http status", "httpstatus", "httpstatus"),
            ("/api/sign-in/", "api sign in", "signin", "apisignin"),
            ("_id", "id", "id", "id"),
            ("Año_2", "año 2", "año2", "año2"),
            ("[]", "", "", ""),
        ] {
            let spelling = Spelling::of(name);
            assert_eq!(Vec::from_iter(spelling.words()).join(" "), words);
            assert_eq!(spelling.ending(), ending);
            assert_eq!(folded(name), whole);
        }
    }

    #[test]
    fn a_word_is_found_whole_or_written_as_two() {
        for (name, expected) in [
            ("userLogin", [true, true, true]),
            ("login_page", [true, true, false]),
            ("log-in", [false, true, true]),
            ("logInPage", [false, true, false]),
            ("logins", [false, false, false]),
        ] {
            let ways = [Spelling::has_any, Spelling::mentions, Spelling::ends_in];
            assert_eq!(ways.map(|way| way(&Spelling::of(name), &["login"])), expected, "{name}");
        }
    }
}
