//! Dividing the operations between machines, which agree without talking to each other.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::document::{Api, OpId, Operation};
use crate::safety::path;

const MOST_SHARDS: usize = 1000;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Shard {
    /// From 1.
    pub number: usize,
    pub of: usize,
    /// The same in all shards that divided the same operations in the same way.
    pub division: String,
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text.split_once('/').and_then(|(number, of)| {
            // For an index from 0, where there is no shell to do the sum.
            let (index, more) = number.strip_suffix("+1").map_or((number, 0), |index| (index, 1));
            Some((index.trim().parse::<usize>().ok()?.checked_add(more)?, of.trim().parse().ok()?))
        });
        match numbers {
            None => Err("expected two numbers, such as 2/4".to_owned()),
            Some((0, of)) => {
                Err(format!("shards count from 1; for an index from 0, write 0+1/{of}"))
            }
            Some((_, of)) if of > MOST_SHARDS => Err(format!("at most {MOST_SHARDS} shards")),
            Some((number, of)) if number > of => Err(format!("there is no shard {number} of {of}")),
            Some((number, of)) => Ok(Self { number, of, division: String::new() }),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}/{}", self.number, self.of)
    }
}

impl Shard {
    /// Leaves only its own operations chosen. The largest resource goes to the emptiest shard first.
    pub fn narrow(&mut self, api: &Api, chosen: &mut [bool], is_sent_to: impl Fn(OpId) -> bool) {
        let collections: BTreeSet<_> = api.operations.iter().flat_map(collections).collect();
        let mut resources = BTreeMap::<String, Vec<&Operation>>::new();
        for operation in api.operations.iter().filter(|it| chosen[it.id.0]) {
            resources.entry(resource(operation, &collections)).or_default().push(operation);
        }
        let size = |all: &[&Operation]| all.iter().filter(|it| is_sent_to(it.id)).count();
        let mut resources: Vec<_> = resources.into_values().collect();
        resources.sort_by_key(|all| Reverse(size(all)));

        let (mut loads, mut assigned) = (vec![0; self.of], BTreeSet::new());
        for operations in resources {
            let emptiest = (0..self.of).min_by_key(|&shard| loads[shard]).unwrap_or_default();
            loads[emptiest] += size(&operations);
            for operation in operations {
                chosen[operation.id.0] = emptiest + 1 == self.number;
                assigned.insert(format!("{} {emptiest}\n", operation.route()));
            }
        }
        let all = assigned.into_iter().collect::<String>();
        self.division = format!("{:08x}", crc32fast::hash(all.as_bytes()));
    }
}

/// The beginnings of its path that a key follows, such as `/pets` in `/pets/{id}/photo`.
fn collections(operation: &Operation) -> Vec<String> {
    let segments: Vec<_> = path::segments(operation).collect();
    let keys = (1..segments.len()).filter(|&at| path::is_key(segments[at]));
    keys.map(|at| path::outline(segments[..at].iter().copied())).collect()
}

/// The deepest collection that it is in, or else its own path.
fn resource(operation: &Operation, collections: &BTreeSet<String>) -> String {
    let segments: Vec<_> = path::segments(operation).collect();
    let outline = |length: usize| path::outline(segments[..length].iter().copied());
    let mut beginnings = (1..=segments.len()).rev().map(outline);
    beginnings.find(|it| collections.contains(it)).unwrap_or_else(|| outline(segments.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_operation_is_in_one_shard_with_the_others_of_its_resource() {
        let paths = [
            "/pets",
            "/pets/search",
            "/pets/{id}",
            "/pets/{id}/feed",
            "/pets/{petId}/photos",
            "/pets/{petId}/photos/{id}",
            "/health",
        ];
        let items = paths.map(|path| format!("  '{path}': {{get: {{responses: {{}}}}}}\n"));
        let api = crate::document::parse(&format!("paths:\n{}", items.concat())).unwrap();
        let shard = |text: &str| {
            let mut chosen = [true; 7];
            text.parse::<Shard>().unwrap().narrow(&api, &mut chosen, |_| true);
            chosen.map(u8::from)
        };
        assert_eq!(shard("1/2"), [1, 1, 1, 1, 0, 0, 0]);
        assert_eq!(shard("2/2"), [0, 0, 0, 0, 1, 1, 1]);
        assert_eq!(shard("1+1/2"), shard("2/2"));
        assert_eq!(shard("4/4"), [0; 7]);
    }
}
