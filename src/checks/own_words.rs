//! The names that the run has made up and stored, which a message about something else may quote.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::exchange::{Exchange, Origin};

/// In each of two generations.
const MOST: usize = 25_000;

#[derive(Default)]
pub struct OwnWords {
    recent: FxHashSet<u64>,
    older: FxHashSet<u64>,
}

impl OwnWords {
    pub fn note(&mut self, exchange: &Exchange) {
        let case = exchange.case();
        let fresh =
            case.pieces.iter().filter(|it| it.origin.is(&Origin::FRESH) && exchange.succeeded());
        let words = fresh.filter_map(|piece| case.get(&piece.place)?.as_str());
        self.recent.extend(words.map(|word| FxBuildHasher.hash_one(word)));
        if self.recent.len() > MOST {
            self.older = std::mem::take(&mut self.recent);
        }
    }

    pub fn has(&self, word: &str) -> bool {
        let hash = FxBuildHasher.hash_one(word);
        self.recent.contains(&hash) || self.older.contains(&hash)
    }
}
