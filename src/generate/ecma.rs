//! From the regular expressions of JSON Schema to those that `regex-syntax` reads.

use std::iter::Peekable;
use std::str::Chars;

/// The pattern, and whether it means the same: look-around and back-references are left out.
pub fn translate(pattern: &str) -> (String, bool) {
    let mut rest = pattern.chars().peekable();
    let (mut out, mut exact) = (String::new(), true);
    // Where each open group starts in `out`, if it is to be left out.
    let mut groups: Vec<Option<usize>> = Vec::new();
    while let Some(character) = rest.next() {
        match character {
            '\\' if rest.next_if(|next| ('1'..='9').contains(next)).is_some() => exact = false,
            '\\' => escape(&mut rest, &mut out),
            '[' => class(&mut rest, &mut out),
            '(' => {
                let ahead: String = rest.clone().take(3).collect();
                let looks = ["?=", "?!", "?<=", "?<!"].iter().any(|one| ahead.starts_with(one));
                groups.push(looks.then_some(out.len()));
                out.push('(');
            }
            ')' => match groups.pop().flatten() {
                Some(start) => {
                    out.replace_range(start.., "(?:)");
                    exact = false;
                }
                None => out.push(')'),
            },
            '{' if !is_count(rest.clone()) => out.push_str(r"\{"),
            _ => out.push(character),
        }
    }
    (out, exact)
}

/// Whether what follows a `{` makes it a number of repeats.
fn is_count(mut rest: Peekable<Chars>) -> bool {
    rest.peek().is_some_and(char::is_ascii_digit)
        && rest.find(|next| !next.is_ascii_digit() && *next != ',') == Some('}')
}

fn escape(rest: &mut Peekable<Chars>, out: &mut String) {
    match rest.next() {
        Some(letter @ ('p' | 'P' | 'u' | 'x')) if rest.peek() == Some(&'{') => {
            let name: String = rest.by_ref().skip(1).take_while(|next| *next != '}').collect();

            out.push_str(&format!("\\{letter}{{{name}}}"));
        }
        // Half of a surrogate pair is no character here.
        Some('u') if matches!(hex(rest.clone()), Some(0xd800..0xe000)) => {
            rest.nth(3);
            out.push_str(r"\u{fffd}");
        }
        Some('0') => out.push_str(r"\x00"),

        Some(letter) if "bBdDfnpPrsStuvwWx".contains(letter) => out.extend(['\\', letter]),
        Some(other) => literal(other, out),
        None => literal('\\', out),
    }
}

fn hex(rest: Peekable<Chars>) -> Option<u32> {
    u32::from_str_radix(&rest.take(4).collect::<String>(), 16).ok()
}

fn class(rest: &mut Peekable<Chars>, out: &mut String) {
    let negated = rest.next_if_eq(&'^').is_some();
    if negated && rest.next_if_eq(&']').is_some() {
        return out.push('.');
    }
    out.push_str(if negated { "[^" } else { "[" });
    while let Some(character) = rest.next() {
        match character {
            ']' => return out.push(']'),
            // Two hyphens would take one set from another.
            '-' if !out.ends_with('-') => out.push('-'),
            '\\' => escape(rest, out),
            _ => literal(character, out),
        }
    }
}

fn literal(character: char, out: &mut String) {
    regex_syntax::escape_into(character.encode_utf8(&mut [0; 4]), out);
}
