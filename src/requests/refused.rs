//! The requests that an operation has refused, so that they are not sent again and again.

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHasher};

use crate::exchange::{Exchange, TestCase};

const MOST_KEPT: usize = 128;
/// What a request depends on may change unseen, so one in so many is still sent.
const MOST_SKIPS: u32 = 64;

#[derive(Default)]
pub struct RefusedRequests(FxHashMap<u64, Skips>);

#[derive(Default)]
struct Skips {
    left: u32,
    last: u32,
}

impl RefusedRequests {
    /// Whether the same values would get the same answer, if nothing else changed.
    pub fn is_final(exchange: &Exchange) -> bool {
        matches!(exchange.status(), Some(400..=407 | 409..=422 | 501))
    }

    pub fn note(&mut self, exchange: &Exchange) {
        if self.0.len() == MOST_KEPT {
            // Most were made up at random, and will never come again.
            self.0.retain(|_, skips| skips.last > 1);
        }
        if Self::is_final(exchange) && self.0.len() < MOST_KEPT {
            let skips = self.0.entry(fingerprint(exchange.case())).or_default();
            skips.last = (skips.last * 2).clamp(1, MOST_SKIPS);
            skips.left = skips.last;
        } else if exchange.succeeded() && !self.0.is_empty() {
            self.0.remove(&fingerprint(exchange.case()));
        }
    }

    pub fn skips(&mut self, case: &TestCase) -> bool {
        let known = (!self.0.is_empty()).then(|| self.0.get_mut(&fingerprint(case))).flatten();
        known.filter(|skips| skips.left > 0).map(|skips| skips.left -= 1).is_some()
    }
}

fn fingerprint(case: &TestCase) -> u64 {
    let mut hasher = FxHasher::default();
    case.parameters.iter().for_each(|one| (&one.name, &one.value).hash(&mut hasher));
    for body in case.body.iter() {
        (body.sent_as.as_ref().ok_or(&body.value), &body.media_type).hash(&mut hasher);
    }
    (case.signed as u8).hash(&mut hasher);
    hasher.finish()
}
