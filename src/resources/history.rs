//! The accepted writes that have made a resource, or a collection, what it is.

use std::sync::Arc;

use crate::exchange::Recipe;

/// With their prerequisites, more would be too many steps to try.
const MOST_WRITES: usize = 16;

/// Oldest first.
#[derive(Debug, Default)]
pub struct WriteLog(Vec<Arc<Recipe>>);

impl WriteLog {
    /// When it is full, the oldest write that a later one repeats goes, an ordinary one first.
    pub fn add(&mut self, write: Arc<Recipe>) {
        self.0.push(write);
        if self.0.len() > MOST_WRITES {
            let cases = || self.0.iter().map(|recipe| &recipe.test_case).enumerate();
            let repeated =
                cases().filter(|(at, case)| cases().skip(at + 1).any(|(_, it)| it.op == case.op));
            let least_telling = repeated.min_by_key(|(_, case)| !case.is_meant_to_work());
            self.0.remove(least_telling.map_or(0, |(at, _)| at));
        }
    }

    pub fn all(&self) -> &[Arc<Recipe>] {
        &self.0
    }
}
