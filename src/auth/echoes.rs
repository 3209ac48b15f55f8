//! Finding known secrets in a text, under whatever encoding a server has put on them.
//!
//! The text is decoded, and not each secret encoded: secrets may come by the thousand each second,
//! and an encoder may escape any choice of characters.

use std::ops::Range;

use super::known::{Known, SHORTEST_ECHO};

/// Enough for base64 in a URL, or JSON in base64.
const MOST_LAYERS: usize = 2;
const SHORTEST_BASE64: usize = (SHORTEST_ECHO * 4).div_ceil(3);
const ENTITIES: [(&str, u8); 8] = [
    ("&amp;", b'&'),
    ("&lt;", b'<'),
    ("&gt;", b'>'),
    ("&quot;", b'"'),
    ("&#34;", b'"'),
    ("&apos;", b'\''),
    ("&#39;", b'\''),
    ("&#x27;", b'\''),
];

/// The places of the secrets, in order and apart.
pub fn echoes(text: &[u8], sets: &[&Known]) -> Vec<Range<usize>> {
    if sets.iter().all(|known| known.is_empty()) {
        return Vec::new();
    }
    let mut found = search(text, sets, MOST_LAYERS);
    found.sort_unstable_by_key(|at| at.start);
    found.dedup_by(|next, kept| {
        let overlaps = next.start < kept.end;
        if overlaps {
            kept.end = kept.end.max(next.end);
        }
        overlaps
    });
    found
}

fn search(text: &[u8], sets: &[&Known], layers: usize) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    sets.iter().for_each(|known| known.find(text, &mut found));
    if layers == 0 || text.len() < SHORTEST_ECHO {
        return found;
    }
    for (sign, read) in [(b'\\', json_escape as Escape), (b'%', percent_escape), (b'&', entity)] {
        if let Some((plain, places)) = unescaped(text, sign, read) {
            let inner = search(&plain, sets, layers - 1);
            found.extend(inner.into_iter().map(|at| places[at.start]..places[at.end]));
        }
    }
    let mut start = 0;
    for run in text.split(|byte| sextet(*byte).is_none() && !is_line_end(*byte)) {
        // What precedes it may be of the same alphabet, so it can begin at any of four places.
        for skipped in (0..4).filter(|skipped| run.len() >= skipped + SHORTEST_BASE64) {
            let run = &run[skipped..];
            let plain = from_base64(run);
            // Most runs are long words, which decode to noise.
            if plain.utf8_chunks().all(|chunk| chunk.valid().len() < SHORTEST_ECHO) {
                continue;
            }
            let inner = search(&plain, sets, layers - 1);
            if !inner.is_empty() {
                let places = (start + skipped..).zip(run).filter(|(_, byte)| !is_line_end(**byte));
                let places: Vec<_> = places.map(|(place, _)| place).collect();
                let last = |at: &Range<usize>| places[(at.end * 4).div_ceil(3) - 1];
                found.extend(inner.iter().map(|at| places[at.start * 4 / 3]..last(at) + 1));
            }
        }
        start += run.len() + 1;
    }
    found
}

/// Reads the escape that a text starts with, adds what it stands for, and gives its length.
type Escape = fn(&[u8], &mut Vec<u8>) -> Option<usize>;

/// The text without these escapes, and where each of its bytes was. `None` if it had none.
fn unescaped(text: &[u8], sign: u8, read: Escape) -> Option<(Vec<u8>, Vec<usize>)> {
    memchr::memchr(sign, text)?;
    let (mut plain, mut places) = (Vec::with_capacity(text.len()), Vec::with_capacity(text.len()));
    let mut at = 0;
    while let Some(&byte) = text.get(at) {
        let escape = if byte == sign { read(&text[at..], &mut plain) } else { None };
        plain.extend(escape.is_none().then_some(byte));
        places.resize(plain.len(), at);
        at += escape.unwrap_or(1);
    }
    places.push(at);
    (plain.len() < text.len()).then_some((plain, places))
}

fn json_escape(text: &[u8], plain: &mut Vec<u8>) -> Option<usize> {
    let length = match text.get(1..)? {
        // Half of a surrogate pair.
        [b'u', b'd' | b'D', b'8'..=b'9' | b'a'..=b'b' | b'A'..=b'B', ..] => 12,
        [b'u', ..] => 6,
        _ => 2,
    };
    let quoted = [b"\"", text.get(..length)?, b"\""].concat();
    plain.extend(serde_json::from_slice::<String>(&quoted).ok()?.bytes());
    Some(length)
}

fn percent_escape(text: &[u8], plain: &mut Vec<u8>) -> Option<usize> {
    let digit = |at: usize| char::from(*text.get(at)?).to_digit(16);
    plain.push((digit(1)? * 16 + digit(2)?) as u8);
    Some(3)
}

fn entity(text: &[u8], plain: &mut Vec<u8>) -> Option<usize> {
    let (name, byte) = ENTITIES.iter().find(|(name, _)| text.starts_with(name.as_bytes()))?;
    plain.push(*byte);
    Some(name.len())
}

/// Base64 may be wrapped.
fn is_line_end(byte: u8) -> bool {
    byte == b'\r' || byte == b'\n'
}

/// In the standard alphabet or the URL-safe one.
fn sextet(byte: u8) -> Option<u8> {
    // A table, since the branches could not be foreseen.
    const SEXTETS: [Option<u8>; 256] = {
        let alphabet = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
        let (mut table, mut at) = ([None; 256], 0);
        while at < alphabet.len() {
            table[alphabet[at] as usize] = Some(at as u8);
            at += 1;
        }
        (table[b'-' as usize], table[b'_' as usize]) = (Some(62), Some(63));
        table
    };
    SEXTETS[usize::from(byte)]
}

/// Takes any length and either alphabet, which a strict decoder would refuse.
fn from_base64(run: &[u8]) -> Vec<u8> {
    let (mut bytes, mut bits, mut held) = (Vec::with_capacity(run.len()), 0_u32, 0);
    for sextet in run.iter().filter_map(|byte| sextet(*byte)) {
        (bits, held) = (bits << 6 | u32::from(sextet), held + 6);
        if held >= 8 {
            held -= 8;
            bytes.push((bits >> held) as u8);
        }
    }
    bytes
}

#[cfg(test)]
mod tests {
    use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};

    use super::super::masker::replaced;
    use super::*;

    const SECRET: &str = "a b/ü>>>???\"&9";

    fn masked(text: &str) -> String {
        let mut known = Known::default();
        known.add(SECRET, None);
        let spans = echoes(text.as_bytes(), &[&known]).into_iter().map(|at| (at, "#"));
        String::from_utf8(replaced(text.as_bytes(), spans).unwrap_or(text.into())).unwrap()
    }

    #[test]
    fn any_choice_of_escapes_is_seen_through() {
        for echo in [
            SECRET,
            "a+b%2F%C3%BC%3E%3E%3E%3F%3F%3F%22%269",
            "%61%20b/%c3%bc>>>???%22&%39",
            "a%2520b%252F%25C3%25BC>>>???\"&9",
            r#"a b\/\u00fc\u003e>>???\"\u00269"#,
            "a b/ü&gt;&gt;&gt;???&quot;&amp;9",
        ] {
            assert_eq!(masked(&format!("[{echo}] 100%")), "[#] 100%", "{echo}");
        }
    }

    #[test]
    fn base64_is_seen_through_wherever_the_secret_and_the_encoding_start() {
        for (inside, before) in ["", "x", "xy"].into_iter().zip(["/c/", "cursor", "v1_id"]) {
            let plain = format!("{inside}{SECRET}");
            let standard = BASE64_STANDARD.encode(&plain).replace('=', "");
            for echo in [
                BASE64_URL_SAFE_NO_PAD.encode(&plain),
                standard.replace('+', "%2B").replace('/', "%2F"),
                standard.replace('/', "\\/"),
                format!("{}\\n{}", &standard[..8], &standard[8..]),
                standard.clone(),
            ] {
                let kept = &standard[..inside.len()];
                assert_eq!(masked(&format!("{before}{echo}.")), format!("{before}{kept}#."));
            }
        }
    }
}
