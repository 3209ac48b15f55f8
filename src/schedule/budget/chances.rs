//! Which boundary mutations are finding faults in this API.

use std::sync::Arc;

use super::tuning::STRENGTH_OF_A_PROMISE;
use crate::exchange::{Intent, Mutation};
use crate::mutate::{OPERATORS, boundary};

const RESULTS_BETWEEN_UPDATES: u32 = 64;

#[derive(Clone, Copy, Default)]
struct Results {
    tries: f32,
    finds: f32,
}

impl Results {
    fn chance(self, belief: f32) -> f32 {
        (self.finds + belief * STRENGTH_OF_A_PROMISE) / (self.tries + STRENGTH_OF_A_PROMISE)
    }
}

pub struct Chances {
    kinds: Vec<Results>,
    arms: Vec<Results>,
    allows_harsh: bool,
    unpublished: u32,
    /// For each arm; 0 while it is not allowed.
    pub published: Arc<[f32]>,
}

impl Chances {
    pub fn new() -> Self {
        let mut chances = Self {
            kinds: vec![Results::default(); OPERATORS.len()],
            arms: vec![Results::default(); boundary::arms()],
            allows_harsh: false,
            unpublished: 0,
            published: [].into(),
        };
        chances.publish();
        chances
    }

    /// Says whether they were held back until now.
    pub fn allow_harsh(&mut self) -> bool {
        let was_held = !std::mem::replace(&mut self.allows_harsh, true);
        if was_held {
            self.publish();
        }
        was_held
    }

    pub fn observe(&mut self, mutation: &Mutation, has_found: bool) {
        let Some(kind) = OPERATORS
            .iter()
            .position(|kind| kind.name == mutation.operator && kind.intent() == Intent::Pushing)
        else {
            return;
        };
        for results in
            [&mut self.kinds[kind], &mut self.arms[boundary::arm(kind, mutation.location)]]
        {
            results.tries += 1.0;
            results.finds += f32::from(has_found);
        }
        self.unpublished += 1;
        if has_found || self.unpublished >= RESULTS_BETWEEN_UPDATES {
            self.publish();
        }
    }

    fn publish(&mut self) {
        let chance = |(arm, results): (usize, &Results)| {
            let kind = boundary::operator_of(arm);
            let is_allowed = self.allows_harsh || !OPERATORS[kind].is_harsh;
            f32::from(is_allowed) * results.chance(self.kinds[kind].chance(OPERATORS[kind].promise))
        };
        self.published = self.arms.iter().enumerate().map(chance).collect();
        self.unpublished = 0;
    }
}
