//! Which parts of a credential are secret, and the forms that an echo of them takes.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode_byte, utf8_percent_encode};
use serde_json::Value;
use url::form_urlencoded;

use super::key::cookies;

pub const NOT_UNRESERVED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
/// Anything shorter turns up by chance.
pub const SHORTEST: usize = 4;
/// A piece of a key is masked from this length on.
pub const PIECE: usize = 8;
/// Any shorter run of base64 turns up by chance in a large file.
const SHORTEST_BASE64: usize = 7;
const BASE64_PIECE: usize = 16;
/// As passwords these hide nothing, and masking them would maim field names and paths.
const EVERYDAY_WORDS: [&str; 9] =
    ["password", "pass", "secret", "admin", "user", "test", "demo", "root", "guest"];

#[derive(Clone)]
pub struct Secret {
    pub text: String,
    pub mask: Arc<str>,
    pub matched: Matched,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Matched {
    Whole,
    /// Whole, and not inside a longer word or number.
    AsAWord,
    InPieces,
}

impl Secret {
    pub fn new(text: &str, mask: &Arc<str>, matched: Matched) -> Option<Self> {
        (text.len() >= SHORTEST).then(|| Self {
            text: text.to_owned(),
            mask: mask.clone(),
            matched,
        })
    }

    /// A password is matched whole. One that is the user's name cannot be told from that name.
    pub fn password(text: &str, user: &str, mask: &Arc<str>) -> Option<Self> {
        let matched = if text.len() < PIECE { Matched::AsAWord } else { Matched::Whole };
        Self::new(text, mask, matched)
            .filter(|_| !is_everyday_word(text) && !user.eq_ignore_ascii_case(text))
    }

    /// Every text that gives it away.
    pub fn patterns(&self) -> Vec<String> {
        let mut patterns = encodings(&self.text);
        patterns.extend(percent_encodings(&self.text));
        for form in in_base64(&self.text) {
            patterns.extend(encodings(&form));
            if self.matched == Matched::InPieces {
                // For an echo that is wrapped or cut short.
                let pieces = form.as_bytes().chunks_exact(BASE64_PIECE);
                patterns.extend(pieces.map(|piece| String::from_utf8_lossy(piece).into_owned()));
            }
        }
        if self.matched == Matched::InPieces {
            let pieces =
                (PIECE..=self.text.len()).filter_map(|end| self.text.get(end - PIECE..end));
            patterns.extend(pieces.flat_map(encodings));
        }
        patterns
    }
}

pub fn is_everyday_word(text: &str) -> bool {
    EVERYDAY_WORDS.iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// The secrets of a credential whose whole `value` holds `secret`. A scheme's word and a user's
/// name are none: the run needs to read those in replies.
pub fn secrets_in(name: &str, value: &str, secret: &str, mask: &Arc<str>) -> Vec<Secret> {
    let in_pieces = |text| Secret::new(text, mask, Matched::InPieces);
    let mut found = vec![Secret::new(secret, mask, Matched::Whole)];
    if name.eq_ignore_ascii_case("cookie") && secret.contains('=') {
        let values = cookies(secret).map(|(_, value)| value);
        found.extend(values.filter(|value| value.len() >= PIECE).map(in_pieces));
    } else {
        let is_scheme = |word: &str| {
            name.to_ascii_lowercase().contains("authorization")
                || ["bearer", "basic", "token"].iter().any(|one| one.eq_ignore_ascii_case(word))
        };
        let worded = secret.split_once(' ').filter(|(word, _)| is_scheme(word));
        let core = worded.map_or(secret, |(_, rest)| rest.trim());
        let is_name =
            |text: &str| text.chars().all(|c| c.is_ascii_lowercase() || "._-@".contains(c));
        let named = core.split_once(':').filter(|(user, key)| is_name(user) && key.len() >= PIECE);
        found.push(in_pieces(named.map_or(core, |(_, key)| key)));
    }
    found.extend(basic(value).map(|(user, password)| Secret::password(&password, &user, mask)));
    found.into_iter().flatten().collect()
}

/// The name and the password in `Basic ...`.
pub fn basic(value: &str) -> Option<(String, String)> {
    let (_, encoded) =
        value.split_once(' ').filter(|(word, _)| word.eq_ignore_ascii_case("basic"))?;
    let pair = String::from_utf8(BASE64_STANDARD.decode(encoded.trim()).ok()?).ok()?;
    pair.split_once(':').map(|(user, password)| (user.to_owned(), password.to_owned()))
}

/// What a JSON Web Token says, if the value ends in one. Nothing is verified.
pub fn claims(value: &str) -> Option<Value> {
    let payload = value[value.find("eyJ")?..].split('.').nth(1)?.trim_end_matches('=');
    serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(payload).ok()?).ok()
}

/// The user names that a credential's value reveals.
pub fn names_in(value: &str) -> Vec<String> {
    let claims = claims(value).unwrap_or_default();
    let fields = ["preferred_username", "username", "user_name", "sub", "email", "user_id", "id"];
    let claimed = fields.iter().filter_map(|field| match &claims[field] {
        Value::String(name) => Some(name.clone()),
        Value::Number(id) => Some(id.to_string()),
        _ => None,
    });
    basic(value).map(|(user, _)| user).into_iter().chain(claimed).collect()
}

/// The text as it is, and as URLs, forms, JSON and HTML write it.
pub fn encodings(text: &str) -> Vec<String> {
    if text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte)) {
        return vec![text.to_owned()];
    }
    let percent = utf8_percent_encode(text, NOT_UNRESERVED).to_string();
    let form: String = form_urlencoded::byte_serialize(text.as_bytes()).collect();
    let quoted = Value::from(text).to_string();
    let json = &quoted[1..quoted.len() - 1];
    let html = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let mut all = vec![
        text.to_owned(),
        lower_hex(&percent),
        lower_hex(&form),
        percent.replace("%2F", "/"),
        percent,
        form,
        json.to_owned(),
        json.replace('/', "\\/"),
        escaped(json, "<>&", |code| format!("\\u{code:04x}")),
        escaped(json, "<>&='", |code| format!("\\u{code:04x}")),
        escaped(json, "<>&+'`", |code| format!("\\u{code:04X}")),
        escaped(json, "", |code| format!("\\u{code:04x}")),
        html.replace('"', "&quot;"),
        html.replace('"', "&quot;").replace('\'', "&#39;"),
        html.replace('"', "&quot;").replace('\'', "&#x27;"),
        html.replace('"', "&quot;").replace('\'', "&apos;"),
        html.replace('"', "&#34;").replace('\'', "&#39;"),
        html,
    ];
    all.sort_unstable();
    all.dedup();
    all
}

/// What stricter encoders write: every sign escaped, every byte, or all of it twice.
fn percent_encodings(text: &str) -> Vec<String> {
    let signs = utf8_percent_encode(text, NON_ALPHANUMERIC).to_string();
    let bytes: String = text.bytes().map(percent_encode_byte).collect();
    let twice = utf8_percent_encode(text, NOT_UNRESERVED).to_string().replace('%', "%25");
    vec![lower_hex(&signs), lower_hex(&bytes), signs, bytes, twice]
}

/// The characters that the text alone decides, in each alphabet and at each of the three places
/// where it can start within a longer text.
fn in_base64(text: &str) -> Vec<String> {
    let forms = (0..3).flat_map(|before: usize| {
        let bytes = [&[0; 2][..before], text.as_bytes()].concat();
        let decided = (before * 4).div_ceil(3)..bytes.len() * 4 / 3;
        [BASE64_STANDARD.encode(&bytes), BASE64_URL_SAFE_NO_PAD.encode(&bytes)]
            .map(|form| form[decided.clone()].to_owned())
    });
    forms.filter(|form| form.len() >= SHORTEST_BASE64).collect()
}

fn lower_hex(encoded: &str) -> String {
    let mut bytes = encoded.as_bytes().to_vec();
    for (at, _) in encoded.match_indices('%') {
        bytes[at..at + 3].make_ascii_lowercase();
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// Escapes these characters, and all beyond ASCII.
fn escaped(text: &str, these: &str, escape: fn(u16) -> String) -> String {
    let each = text.encode_utf16().map(|code| match u8::try_from(code) {
        Ok(byte) if byte.is_ascii() && !these.contains(char::from(byte)) => char::from(byte).into(),
        _ => escape(code),
    });
    each.collect()
}
