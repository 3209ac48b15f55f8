//! A bounded set of secrets, which is quick to add to and to search a text for.

use std::collections::VecDeque;
use std::hash::BuildHasher;
use std::ops::Range;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::document::OpId;

/// Shorter values are masked in their own field only: elsewhere they may be a coincidence.
pub const SHORTEST_ECHO: usize = 7;
const LONGEST_ECHO: usize = 16 << 10;
/// A long value may be a secret with padding, and its echo may be cut short.
const HEAD_OF_A_LONG_ONE: usize = 128;
/// About 12 MB.
const MOST: usize = 100_000;

/// When the set is full, the source with the most secrets loses its oldest. So a flood of session
/// cookies costs no API key its place.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum SecretSource {
    Request(OpId),
    Reply(OpId),
    Cookie,
}

/// A secret's first bytes, as a number, which is quicker to hash.
type Start = u64;

fn start_of(text: &[u8]) -> Option<Start> {
    let mut bytes = [0; size_of::<Start>()];
    bytes[..SHORTEST_ECHO].copy_from_slice(text.get(..SHORTEST_ECHO)?);
    Some(Start::from_le_bytes(bytes))
}

/// It holds hashes: a search looks up the start of each window, then tries that start's lengths.
#[derive(Default)]
pub struct Known {
    /// Each length, with how many secrets have it.
    lengths: FxHashMap<Start, Vec<(u32, u32)>>,
    hashes: FxHashSet<u64>,
    by_age: FxHashMap<SecretSource, VecDeque<(Start, u32, u64)>>,
}

impl Known {
    pub fn is_empty(&self) -> bool {
        self.hashes.is_empty()
    }

    /// One with no source is never forgotten.
    pub fn add(&mut self, secret: &str, source: Option<SecretSource>) {
        self.insert(secret.as_bytes(), source);
        if secret.len() > HEAD_OF_A_LONG_ONE {
            let head = &secret[..secret.floor_char_boundary(HEAD_OF_A_LONG_ONE)];
            self.insert(head.as_bytes(), source);
        }
        // As a form writes it.
        if secret.contains(' ') {
            self.insert(secret.replace(' ', "+").as_bytes(), source);
        }
    }

    fn insert(&mut self, secret: &[u8], source: Option<SecretSource>) {
        let Some(start) = start_of(secret).filter(|_| secret.len() <= LONGEST_ECHO) else {
            return;
        };
        let (length, hash) = (secret.len() as u32, FxBuildHasher.hash_one(secret));
        if !self.hashes.insert(hash) {
            return;
        }
        let lengths = self.lengths.entry(start).or_insert_with(|| Vec::with_capacity(1));
        match lengths.iter_mut().find(|(known, _)| *known == length) {
            Some((_, count)) => *count += 1,
            None => lengths.push((length, 1)),
        }
        if let Some(source) = source {
            self.by_age.entry(source).or_default().push_back((start, length, hash));
        }
        if self.hashes.len() > MOST {
            self.forget_some();
        }
    }

    /// Several at a time, since finding the largest source costs; few, so that nothing stalls.
    fn forget_some(&mut self) {
        let Some(largest) = self.by_age.values_mut().max_by_key(|all| all.len()) else { return };
        for (start, length, hash) in largest.drain(..largest.len().div_ceil(64)) {
            self.hashes.remove(&hash);
            let lengths = self.lengths.entry(start).or_default();
            lengths.retain_mut(|(known, count)| {
                *count -= u32::from(*known == length);
                *count > 0
            });
            if lengths.is_empty() {
                self.lengths.remove(&start);
            }
        }
        largest.shrink_to(2 * largest.len());
    }

    /// Adds the place of each secret that stands in the text as it is.
    pub fn find(&self, text: &[u8], found: &mut Vec<Range<usize>>) {
        if self.is_empty() {
            return;
        }
        let mut at = 0;
        while let Some(start) = start_of(&text[at..]) {
            let longest = self.lengths.get(&start).and_then(|lengths| {
                let whole = lengths.iter().filter_map(|one| text.get(at..at + one.0 as usize));
                let known = whole.filter(|it| self.hashes.contains(&FxBuildHasher.hash_one(it)));
                known.map(<[u8]>::len).max()
            });
            found.extend(longest.map(|length| at..at + length));
            at += longest.unwrap_or(1);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_from_one_source_is_bounded_and_pushes_out_only_its_own() {
        let mut known = Known::default();
        known.add("given-by-the-user", None);
        known.add("key-from-the-start", Some(SecretSource::Reply(OpId(0))));
        for number in 0..2 * MOST {
            known.add(&format!("{number:07}-cookie"), Some(SecretSource::Cookie));
        }
        assert!(known.hashes.len() <= MOST && known.lengths.len() <= MOST);
        let text = "given-by-the-user 0000000-cookie key-from-the-start 0199999-cookie";
        let mut found = Vec::new();
        known.find(text.as_bytes(), &mut found);
        let found: Vec<_> = found.into_iter().map(|at| &text[at]).collect();
        assert_eq!(found, ["given-by-the-user", "key-from-the-start", "0199999-cookie"]);
    }
}
