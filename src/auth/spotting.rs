//! Recognising a secret that nobody has named, by its field's name or its own shape.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};

use super::fields::Fields;

/// Every secret name holds one of these. The last two start a secret by themselves.
const STEMS: [&str; 15] = [
    "pass",
    "pwd",
    "secret",
    "token",
    "jwt",
    "key",
    "authoriz",
    "cookie",
    "sess",
    "credential",
    "recovery",
    "backup",
    "connection",
    "bearer ",
    "eyJ",
];
const ENDINGS: [&str; 14] = [
    "password",
    "passwd",
    "passphrase",
    "passcode",
    "pwd",
    "secret",
    "token",
    "jwt",
    "authorization",
    "authorizationcode",
    "credential",
    "recoverycode",
    "backupcode",
    "connectionstring",
];
/// Before `key`, these make it one that opens something.
const KINDS_OF_KEY: [&str; 17] = [
    "api",
    "secret",
    "private",
    "access",
    "session",
    "auth",
    "signing",
    "encryption",
    "master",
    "admin",
    "hmac",
    "shared",
    "subscription",
    "license",
    "licence",
    "recovery",
    "stream",
];
/// These may follow an ending: `password_confirmation`, `tokenValue`.
const TAILS: [&str; 8] =
    ["confirmation", "confirm", "repeat", "again", "hash", "value", "string", "s"];
/// Tokens that mark a place in a list, and open nothing.
const BOOKMARKS: [&str; 7] = ["page", "paging", "pagination", "next", "continu", "cursor", "sync"];
/// How well-known issuers start their tokens, so that scanners can find them.
const PREFIXES: [&str; 10] = [
    "sk_live_",
    "sk_test_",
    "rk_live_",
    "whsec_",
    "ghp_",
    "gho_",
    "github_pat_",
    "glpat-",
    "xoxb-",
    "xoxp-",
];
const SHORTEST_BARE_TOKEN: usize = 16;

static FINDER: LazyLock<AhoCorasick> = LazyLock::new(|| {
    AhoCorasick::builder().ascii_case_insensitive(true).build(STEMS).expect("the stems are few")
});

/// Whether a text may hold a secret name. Most do not, and this is quick.
pub fn has_a_stem(text: &[u8]) -> bool {
    // Only a finder that minds case, and takes the leftmost match, uses vector instructions.
    static IN_LOWER_CASE: LazyLock<AhoCorasick> = LazyLock::new(|| {
        let mut finder = AhoCorasick::builder();
        finder.match_kind(MatchKind::LeftmostFirst);
        finder.build(STEMS.map(str::to_ascii_lowercase)).expect("the stems are few")
    });
    IN_LOWER_CASE.is_match(&text.to_ascii_lowercase())
}

/// Whether a value says itself that it is a token.
pub fn has_a_token_prefix(value: &str) -> bool {
    value.len() >= SHORTEST_BARE_TOKEN
        && (is_jwt(value.as_bytes()) || PREFIXES.iter().any(|start| value.starts_with(start)))
}

/// Lower-case letters only, so that every naming style reads the same.
pub fn letters(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphabetic).map(|one| one.to_ascii_lowercase()).collect()
}

/// Whether a field, parameter or header of this name holds a password, token or key.
pub fn is_secret_name(name: &str) -> bool {
    if !FINDER.is_match(name) {
        return false;
    }
    let name = letters(name);
    let is_secret = |stem: &str| match stem.strip_suffix("key") {
        Some(kind) => KINDS_OF_KEY.iter().any(|end| kind.ends_with(end)),
        None => stem == "pass" || ENDINGS.iter().any(|end| stem.ends_with(end)),
    };
    (is_secret(&name) || TAILS.iter().filter_map(|tail| name.strip_suffix(tail)).any(is_secret))
        && !(name.ends_with("token") && BOOKMARKS.iter().any(|word| name.contains(word)))
}

/// Whether a value looks made by a machine to be unguessable: long, and not words or a number.
pub fn is_opaque(value: &str) -> bool {
    let mut runs = value.as_bytes().split(|byte| !byte.is_ascii_alphanumeric());
    let is_jumbled = |run: &[u8]| {
        let is_odd = |pair: &&[u8]| {
            pair[0].is_ascii_digit() && pair[1].is_ascii_alphabetic()
                || pair[0].is_ascii_lowercase() && !pair[1].is_ascii_lowercase()
        };
        run.windows(2).filter(is_odd).count() >= 2 || run.len() >= 24
    };
    value.len() >= SHORTEST_BARE_TOKEN
        && value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.~+/=|:%".contains(&byte))
        && runs.any(is_jumbled)
}

pub fn is_session_cookie(name: &str) -> bool {
    let name = letters(name);
    is_secret_name(&name) || name.ends_with("sid") || name.contains("sess") || name.contains("auth")
}

/// The secrets in JSON, XML, a form, a URL or prose, in order, each with its field's name. It
/// reads the text as it stands, so that a cut or broken body is covered too.
pub fn spot<'t>(text: &'t [u8], fields: &Fields) -> Vec<(&'t str, Range<usize>)> {
    let mut found = by_stem(text);
    let named = fields.finder.iter().flat_map(|finder| finder.find_iter(text));
    let mut done = 0;
    for name in named {
        let before = &text[..name.start()];
        if name.start() < done || before.last().is_some_and(is_in_name) {
            continue;
        }
        if let Some(value) = value_after(text, name.end(), before.ends_with(b"<"))
            && let Ok(name) = str::from_utf8(&text[name.range()])
        {
            done = value.end;
            if fields.is_secret(name, &String::from_utf8_lossy(&text[value.clone()])) {
                found.push((name, value));
            }
        }
    }
    found.sort_by_key(|(_, at)| (at.start, std::cmp::Reverse(at.end)));
    found.dedup_by(|next, kept| next.1.start < kept.1.end);
    found
}

fn is_in_name(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-".contains(byte)
}

fn by_stem(text: &[u8]) -> Vec<(&str, Range<usize>)> {
    let mut found = Vec::new();
    let mut done = 0;
    for stem in FINDER.find_iter(if has_a_stem(text) { text } else { &[] }) {
        if stem.start() < done {
            continue;
        }
        let (name, value) = match STEMS[stem.pattern()] {
            "eyJ" => ("", bare_token(text, stem.start()).filter(|at| is_jwt(&text[at.clone()]))),
            "bearer " => ("", bare_token(text, stem.end())),
            _ => {
                let in_name = |byte: &&u8| is_in_name(byte);
                let before = text[done..stem.start()].iter().rev().take_while(in_name).count();
                let start = stem.start() - before;
                done = stem.end() + text[stem.end()..].iter().take_while(in_name).count();
                let name = str::from_utf8(&text[start..done]).unwrap_or_default();
                let is_tag = text[..start].ends_with(b"<");
                (name, is_secret_name(name).then(|| value_after(text, done, is_tag)).flatten())
            }
        };
        if let Some(value) = value.filter(|value| !value.is_empty()) {
            done = value.end;
            found.push((name, value));
        }
    }
    found
}

fn is_jwt(token: &[u8]) -> bool {
    token.starts_with(b"eyJ") && token.contains(&b'.')
}

fn bare_token(text: &[u8], start: usize) -> Option<Range<usize>> {
    // Bounded, or a long run of near misses would take quadratic time.
    const LONGEST: usize = 8192;
    let is_joined = text[..start].last().is_some_and(u8::is_ascii_lowercase);
    let in_token = |byte: &&u8| byte.is_ascii_alphanumeric() || b"-_.~+".contains(byte);
    let length =
        text[start..].iter().take(if is_joined { 0 } else { LONGEST }).take_while(in_token).count();
    (length >= SHORTEST_BARE_TOKEN).then_some(start..start + length)
}

fn value_after(text: &[u8], name_end: usize, is_tag: bool) -> Option<Range<usize>> {
    let (value, stops): (&[u8], &[u8]) = match &text[name_end..] {
        [b'"', b'\r', b'\n', b'\r', b'\n', value @ ..] => (value, b"\r"),
        [b'>', value @ ..] if is_tag => (value, b"<"),
        [b'=', b'"', value @ ..] => (value, b"\""),
        [b'=', b'\'', value @ ..] => (value, b"'"),
        [b'=', value @ ..] => (value, b"&\"'\\;,<> \r\n"),
        // JSON that is quoted inside a JSON string.
        [b'\\', b'"', rest @ ..] => (after_colon(rest)?.strip_prefix(b"\\\"")?, b"\\\""),
        [b'\'', rest @ ..] => (after_colon(rest)?.strip_prefix(b"'")?, b"'\""),
        [b'"', rest @ ..] => {
            let value = after_colon(rest)?;
            let first_item = value.strip_prefix(b"[").map(<[u8]>::trim_ascii_start);
            (first_item.unwrap_or(value).strip_prefix(b"\"")?, b"\"")
        }
        _ => return None,
    };
    let mut length = 0;
    while let Some(byte) = value.get(length).filter(|byte| !stops.contains(byte)) {
        length += if *byte == b'\\' && stops == b"\"" { 2 } else { 1 };
    }
    let start = text.len() - value.len();
    Some(start..start + length.min(value.len()))
}

fn after_colon(text: &[u8]) -> Option<&[u8]> {
    Some(text.trim_ascii_start().strip_prefix(b":")?.trim_ascii_start())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_known_in_every_style() {
        for name in ["password2", "X-Api-Key", "client_secret", "passwordConfirm", "refreshToken"] {
            assert!(is_secret_name(name), "{name}");
        }
        for name in ["token_type", "nextPageToken", "secretName", "key", "passenger", "bypass"] {
            assert!(!is_secret_name(name), "{name}");
        }
    }

    #[test]
    fn a_value_is_spotted_in_every_syntax() {
        for (text, value) in [
            (r#"{"a": 1, "password" : "x\"y", "b": "token"}"#, r#"x\"y"#),
            (r#"{"token": "cut sho"#, "cut sho"),
            (r#"{"echo": "{\"secret\":\"abc\"}"}"#, "abc"),
            ("/a?b=1&access_token=abc&c=2", "abc"),
            ("<user><password>abc</password></user>", "abc"),
            ("name=\"password\"\r\n\r\nabc\r\n--b", "abc"),
            ("bad eyJhbGciOiJub25lIn0.e30.x given", "eyJhbGciOiJub25lIn0.e30.x"),
            ("Bearer 0123456789abcdef is old", "0123456789abcdef"),
        ] {
            let found: Vec<_> = spot(text.as_bytes(), &Fields::default())
                .into_iter()
                .map(|(_, at)| &text[at])
                .collect();
            assert_eq!(found, [value], "{text}");
        }
    }

    #[test]
    fn any_text_gives_spans_in_order() {
        let parts =
            ["token", "\"", ":", "=", "\\", "eyJ", "<", ">", "é", "aaaaaaaa.", "Bearer ", "'"];
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let text: String = (0..12).map(|_| parts[rng.usize(..parts.len())]).collect();
            let ends = spot(text.as_bytes(), &Fields::default())
                .into_iter()
                .flat_map(|(_, at)| [at.start, at.end]);
            assert!(ends.chain([text.len()]).is_sorted(), "{text}");
        }
    }
}
