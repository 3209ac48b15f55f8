//! The values that operations have accepted. One that crashes later does not do so by itself.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use serde_json::Value;

use crate::document::OpId;
use crate::exchange::TestCase;

const MOST_VALUES: usize = 100_000;

/// By operation, name and value: the fewest values that an accepted request with it had.
#[derive(Default)]
pub struct AcceptedValues(FxHashMap<u64, usize>);

impl AcceptedValues {
    pub fn add(&mut self, case: &TestCase) {
        if self.0.len() < MOST_VALUES {
            let size = case.named_values().count();
            for key in case.named_values().filter_map(|it| key(case.op, it)) {
                let fewest = self.0.entry(key).or_insert(size);
                *fewest = size.min(*fewest);
            }
        }
    }

    pub fn among(&self, case: &TestCase) -> Vec<(String, usize)> {
        let known = |it: (&str, _)| Some((it.0.to_owned(), *self.0.get(&key(case.op, it)?)?));
        case.named_values().filter_map(known).collect()
    }
}

fn key(op: OpId, (name, value): (&str, &Value)) -> Option<u64> {
    (!value.is_object() && !value.is_array()).then(|| FxBuildHasher.hash_one((op, name, value)))
}
