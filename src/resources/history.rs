//! The writes that have made a resource, or a collection, what it is.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::exchange::Recipe;

/// With their prerequisites, more would be too many steps to try.
const MOST_ACCEPTED: usize = 16;
const MOST_CRASHED: usize = 4;

/// Oldest first.
#[derive(Debug, Default)]
pub struct WriteLog {
    accepted: Vec<Arc<Recipe>>,
    /// A server may store an odd value, and only then crash on it.
    crashed: VecDeque<Arc<Recipe>>,
}

impl WriteLog {
    /// When it is full, the oldest write that a later one repeats goes, an ordinary one first.
    pub fn add(&mut self, write: Arc<Recipe>) {
        self.accepted.push(write);
        if self.accepted.len() > MOST_ACCEPTED {
            let cases = || self.accepted.iter().map(|recipe| &recipe.test_case).enumerate();
            let repeated =
                cases().filter(|(at, case)| cases().skip(at + 1).any(|(_, it)| it.op == case.op));
            let least_telling = repeated.min_by_key(|(_, case)| !case.is_meant_to_work());
            self.accepted.remove(least_telling.map_or(0, |(at, _)| at));
        }
    }

    pub fn add_crashed(&mut self, write: Arc<Recipe>) {
        self.crashed.push_back(write);
        if self.crashed.len() > MOST_CRASHED {
            self.crashed.pop_front();
        }
    }

    pub fn all(&self) -> impl Iterator<Item = Arc<Recipe>> {
        self.accepted.iter().chain(&self.crashed).cloned()
    }
}
