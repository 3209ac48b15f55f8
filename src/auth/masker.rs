//! Replacing secrets by their masks.

use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use rustc_hash::FxHashSet;

use super::secret::{Matched, PIECE, SHORTEST, Secret, encodings};
use super::sweep::Sweep;
use crate::exchange::Interaction;

/// The longest JSON Web Token that is told apart from ours.
const LONGEST_TOKEN: usize = 4096;

/// Each method says whether it changed anything.
#[derive(Default)]
pub struct Masker {
    /// `None` if there is nothing to find.
    finder: Option<AhoCorasick>,
    /// For each pattern, an index into `secrets`.
    owners: Vec<usize>,
    secrets: Vec<Secret>,
}

impl Masker {
    pub fn new(secrets: impl IntoIterator<Item = Secret>) -> Self {
        Self::of_kind(secrets, None)
    }

    /// For secrets that have no mask of their own.
    pub fn of_texts(texts: &[String]) -> Self {
        let mask = super::MASK.into();
        Self::new(texts.iter().filter_map(|text| Secret::password(text, "", &mask)))
    }

    /// Quicker to make, and slower to use.
    pub fn for_one_use(secrets: impl IntoIterator<Item = Secret>) -> Self {
        Self::of_kind(secrets, Some(AhoCorasickKind::NoncontiguousNFA))
    }

    fn of_kind(secrets: impl IntoIterator<Item = Secret>, kind: Option<AhoCorasickKind>) -> Self {
        let secrets: Vec<_> = secrets.into_iter().collect();
        let mut seen = FxHashSet::default();
        let (owners, patterns): (Vec<_>, Vec<_>) = (secrets.iter().enumerate())
            .flat_map(|(at, secret)| secret.patterns().into_iter().map(move |text| (at, text)))
            .filter(|(_, text)| seen.insert(text.clone()))
            .unzip();
        let finder = (!patterns.is_empty()).then(|| {
            AhoCorasick::builder()
                .kind(kind)
                .build(patterns)
                .expect("secrets are far below the finder's limits")
        });
        Self { finder, owners, secrets }
    }

    /// Says whether the reply repeated a secret.
    pub fn interaction(&self, interaction: &mut Interaction) -> bool {
        if self.finder.is_none() {
            return false;
        }
        let sweep = Sweep(|bytes: &[u8], is_cut| self.masked(bytes, is_cut));
        // Whatever a test case holds is in its request.
        if sweep.request(&mut interaction.request) {
            sweep.test_case(&mut interaction.test_case);
        }
        sweep.outcome(&mut interaction.outcome)
    }

    pub fn text(&self, text: &mut String) -> bool {
        Sweep(|bytes: &[u8], is_cut| self.masked(bytes, is_cut)).text(text)
    }

    fn masked(&self, bytes: &[u8], is_cut: bool) -> Option<Vec<u8>> {
        let finder = self.finder.as_ref()?;
        if !is_cut && !finder.is_match(bytes) {
            return None;
        }
        let found = finder.find_overlapping_iter(bytes);
        let found = found.map(|one| (one.range(), &self.secrets[self.owners[one.pattern()]]));
        let found = found.filter(|(at, one)| {
            let is_encoded = bytes[at.clone()] != *one.text.as_bytes();
            one.matched != Matched::AsAWord || is_encoded || is_word(bytes, at)
        });
        // Matches come in the order of their ends. Those that touch become one.
        let mut spans: Vec<(Range<usize>, &Secret)> = Vec::new();
        for (mut at, mut secret) in found.chain(is_cut.then(|| self.cut_off(bytes)).flatten()) {
            while let Some((earlier, its)) = spans.pop_if(|(earlier, _)| earlier.end >= at.start) {
                if earlier.start < at.start {
                    (at.start, secret) = (earlier.start, its);
                }
            }
            spans.push((at, secret));
        }
        spans.retain(|(at, secret)| !secret.text.contains("eyJ") || !in_another_token(bytes, at));
        replaced(bytes, spans.into_iter().map(|(at, secret)| (at, &*secret.mask)))
    }

    /// A short piece at the very end may be the start of a key that the cut went through.
    fn cut_off(&self, bytes: &[u8]) -> Option<(Range<usize>, &Secret)> {
        let starts = (SHORTEST..PIECE).rev().filter_map(|length| bytes.len().checked_sub(length));
        starts.into_iter().find_map(|start| {
            let end = str::from_utf8(&bytes[start..]).ok()?;
            let mut keys = self.secrets.iter().filter(|one| one.matched == Matched::InPieces);
            let key =
                keys.find(|one| encodings(&one.text).iter().any(|form| form.contains(end)))?;
            Some((start..bytes.len(), key))
        })
    }
}

/// The bytes with each span, in order, replaced. `None` if there is no span.
pub fn replaced<'m>(
    bytes: &[u8],
    spans: impl Iterator<Item = (Range<usize>, &'m str)>,
) -> Option<Vec<u8>> {
    let (mut masked, mut done) = (Vec::new(), 0);
    for (at, mask) in spans {
        masked.extend_from_slice(&bytes[done..at.start]);
        masked.extend_from_slice(mask.as_bytes());
        done = at.end;
    }
    (done > 0).then(|| [&masked, &bytes[done..]].concat())
}

fn is_word(bytes: &[u8], at: &Range<usize>) -> bool {
    let after_an_escape = at.start.checked_sub(3).is_some_and(|sign| bytes[sign] == b'%');
    let joined_before = bytes[..at.start].last().is_some_and(u8::is_ascii_alphanumeric);
    (after_an_escape || !joined_before) && !bytes.get(at.end).is_some_and(u8::is_ascii_alphanumeric)
}

/// JSON Web Tokens of one issuer share their first parts. One whose signature is not ours is no
/// echo, and the run may need it whole.
fn in_another_token(bytes: &[u8], at: &Range<usize>) -> bool {
    let in_token = |byte: &&u8| byte.is_ascii_alphanumeric() || b"-_.".contains(byte);
    let before = bytes[..at.start].iter().rev().take(LONGEST_TOKEN).take_while(in_token).count();
    let after = bytes[at.end..].iter().take(LONGEST_TOKEN).take_while(in_token).count();
    let token = &bytes[at.start - before..at.end + after];
    let mut parts = token.split(|byte| *byte == b'.');
    let signature = parts.nth(2).map_or(0, <[u8]>::len);
    token.starts_with(b"eyJ") && signature >= PIECE && after + PIECE > signature && after >= PIECE
}

#[cfg(test)]
mod tests {
    use super::super::Key;
    use super::*;
    use crate::document::Location;

    fn masked(key: &str, text: &str, is_cut: bool) -> String {
        let key = Key::new(Location::Header, "Authorization", "{token}", key, "#");
        let masked = Masker::new(key.secrets).masked(text.as_bytes(), is_cut);
        masked.map_or(text.to_owned(), |bytes| String::from_utf8(bytes).unwrap())
    }

    #[test]
    fn a_key_is_found_in_each_encoding_and_in_pieces() {
        let key = "k3y/with+odd\"<signs>=";
        for echo in [
            key,
            "k3y%2Fwith%2Bodd%22%3Csigns%3E%3D",
            "k3y%2fwith%2bodd%22%3csigns%3e%3d",
            r#"k3y\/with+odd\"<signs>="#,
            r#"k3y/with+odd\"\u003csigns\u003e\u003d"#,
            "k3y/with+odd&quot;&lt;signs&gt;=",
            "y/with+o",
        ] {
            assert_eq!(masked(key, &format!("[{echo}]"), false), "[#]", "{echo}");
        }
        assert_eq!(masked(key, "[y/with+]", false), "[y/with+]");
    }

    #[test]
    fn a_key_is_found_in_base64_whatever_precedes_it() {
        use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE, Engine};
        let key = "k3y>>>???~~~0123456789";
        for engine in [BASE64_STANDARD, BASE64_URL_SAFE] {
            for before in ["", "u", "u:"] {
                let left = masked(key, &engine.encode(format!("{before}{key}")), false);
                assert!(left.contains('#') && left.len() <= 8, "{left}");
            }
        }
    }

    #[test]
    fn four_characters_count_only_at_the_end_of_a_cut_reply() {
        assert_eq!(masked("abcdefghij", "key abcd", true), "key #");
        assert_eq!(masked("abcdefghij", "key abcd", false), "key abcd");
    }

    #[test]
    fn scheme_words_and_user_names_stay_readable() {
        assert_eq!(masked("Bearer a1b2c3d4e5", "Bearer auth: a1b2c3d4e5", false), "Bearer auth: #");
        // administrator:hunter2
        let basic = "Basic YWRtaW5pc3RyYXRvcjpodW50ZXIy";
        assert_eq!(
            masked(basic, "administrator hunter2 hunter22", false),
            "administrator # hunter22"
        );
        assert_eq!(
            masked("ApiKey administrator:0123456789", "administrator", false),
            "administrator"
        );
    }

    #[test]
    fn another_token_of_the_same_issuer_is_left_whole() {
        let ours = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJhbmEifQ.AAAAAAAAAAAAAAAAAAAA";
        let other = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJhbmEifQ.BBBBBBBBBBBBBBBBBBBB";
        assert_eq!(masked(ours, &format!("{ours} {other}"), false), format!("# {other}"));
        assert_eq!(masked(ours, &ours[..30], false), "#");
    }
}
