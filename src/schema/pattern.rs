//! Patterns as authors write them, made into patterns that ECMA 262 and our engines agree on.

use serde_json::json;

/// Java's names for classes, and what they hold. `Alpha`, `Lower` and `Upper` are ECMA 262's too.
const JAVA_CLASSES: [(&str, &str); 8] = [
    ("{Alnum}", "a-zA-Z0-9"),
    ("{Digit}", "0-9"),
    ("{XDigit}", "0-9a-fA-F"),
    ("{Blank}", r" \t"),
    ("{Space}", r"\s"),
    ("{Graph}", "!-~"),
    ("{Print}", " -~"),
    ("{Punct}", r"!-/:-@\[-`{-~"),
];

/// The pattern that the author meant, or `None` if it does not compile.
pub fn repair(written: &str) -> Option<String> {
    let pattern = respell(&without_slashes(written));
    // Parsing is quick; only what it refuses, such as look-ahead, is worth a full compilation.
    let compiles = regex_syntax::parse(&pattern).is_ok()
        || jsonschema::validator_for(&json!({ "pattern": pattern })).is_ok();
    compiles.then_some(pattern)
}

/// `/^a$/i` is a JavaScript literal. `/a/` may be meant as it stands, and its inside allows more.
fn without_slashes(written: &str) -> String {
    match written.strip_prefix('/').and_then(|rest| rest.rsplit_once('/')) {
        Some((inside, "" | "g" | "u")) if !inside.is_empty() => inside.to_owned(),
        Some((inside, "i" | "gi" | "ig")) if !inside.is_empty() => format!("(?i){inside}"),
        _ => written.to_owned(),
    }
}

fn respell(pattern: &str) -> String {
    let mut out = String::with_capacity(pattern.len());
    let mut rest = pattern.chars();
    let (mut in_class, mut after_shorthand) = (false, false);
    let is_shorthand = |letter: char| "dDwWsS".contains(letter);
    while let Some(character) = rest.next() {
        let follows_shorthand = std::mem::take(&mut after_shorthand);
        let ahead = rest.as_str();
        match character {
            '\\' => {
                let java = ahead.strip_prefix('p').and_then(|name| {
                    JAVA_CLASSES.iter().find(|(class, _)| name.starts_with(class))
                });
                if let Some((class, members)) = java {
                    rest = ahead[1 + class.len()..].chars();
                    out.extend(if in_class { ["", members, ""] } else { ["[", members, "]"] });
                    continue;
                }
                match rest.next() {
                    Some('A') if !in_class => out.push('^'),
                    Some('z' | 'Z') if !in_class => out.push('$'),
                    Some(plain) if "<>_@!\"',:;=%` ".contains(plain) => out.push(plain),
                    escaped => {
                        after_shorthand = escaped.is_some_and(is_shorthand);
                        out.push('\\');
                        out.extend(escaped);
                    }
                }
            }
            // A shorthand cannot end a range, so the hyphen of `[\w-.]` is a member.
            '-' if in_class
                && (follows_shorthand
                    || ahead
                        .strip_prefix('\\')
                        .is_some_and(|next| next.starts_with(is_shorthand))) =>
            {
                out.push_str(r"\-");
            }
            _ => {
                in_class = character == '[' || (in_class && character != ']');
                out.push(character);
            }
        }
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_dialects_are_respelled() {
        for (written, meant) in [
            (r"/^a+$/", r"^a+$"),
            (r"/^a$/i", r"(?i)^a$"),
            (r"^[\w-.]+$", r"^[\w\-.]+$"),
            (r"[.-\d]", r"[.\-\d]"),
            (r"\A\p{Alpha}[\p{Digit}_]\z", r"^\p{Alpha}[0-9_]$"),
            (r"\<a\@b\>", "<a@b>"),
            (r"^(?!x)[a-z]\\z", r"^(?!x)[a-z]\\z"),
        ] {
            assert_eq!(repair(written).as_deref(), Some(meant));
        }
    }

    #[test]
    fn a_pattern_that_no_engine_takes_is_refused() {
        assert_eq!(repair("(a"), None);
    }
}
