//! One change to an accepted request, which the document forbids.

use std::sync::Arc;

use fastrand::Rng;

use crate::document::{Api, OpId};
use crate::exchange::TestCase;
use crate::settings::Settings;
use crate::steering::Steering;

/// Mutates the test cases of one operation.
pub struct Mutator {}

impl Mutator {
    pub fn new(
        _api: Arc<Api>,
        _op: OpId,
        _settings: Arc<Settings>,
        _steering: Arc<Steering>,
    ) -> Self {
        Self {}
    }

    /// Tries every pair of operator and place once before it repeats any. `None` if nothing fits.
    pub fn mutate(&mut self, _accepted: &TestCase, _rng: &mut Rng) -> Option<TestCase> {
        None
    }
}
