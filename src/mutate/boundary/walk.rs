//! Each operation tries every boundary operator in every place that it fits, once. Operators that
//! have found something in any operation go first.

use fastrand::Rng;

use super::spot::Act;
use crate::document::{Api, Location, OpId};
use crate::exchange::{Id, Input, Place};
use crate::mutate::operators::{OPERATORS, Operator, Technique};
use crate::mutate::spared;
use crate::mutate::tuning::{FADING, MOST_BOUNDARY_BRANCHES, MOST_VARIANTS, TRIES_IN_VAIN};
use crate::names::has_id_word;
use crate::steering::Steering;

const LOCATIONS: usize = 3;

/// An operator in the path, in another parameter or in the body: what is scored as one.
pub fn arm(operator: usize, location: Location) -> usize {
    operator * LOCATIONS
        + match location {
            Location::Path => 0,
            Location::Body => 2,
            _ => 1,
        }
}

pub fn arms() -> usize {
    OPERATORS.len() * LOCATIONS
}

pub fn operator_of(arm: usize) -> usize {
    arm / LOCATIONS
}

/// Small, since a large API has a million of them waiting.
#[derive(Clone, Copy, Debug)]
pub struct BoundaryMutation {
    operator: u8,
    variant: u8,
    input: u16,
    /// How often it may still go in a request that names nothing.
    tries_left: u8,
}

impl BoundaryMutation {
    pub(super) fn operator(self) -> &'static Operator {
        &OPERATORS[usize::from(self.operator)]
    }

    pub fn act(self) -> &'static Act {
        self.parts().1
    }

    pub(super) fn parts(self) -> (&'static str, &'static Act) {
        match &self.operator().technique {
            Technique::Boundary { description, act, .. } => (description, act),
            Technique::Violation { .. } => unreachable!("a walk holds only boundary operators"),
        }
    }

    pub(super) fn variant(self) -> usize {
        self.variant.into()
    }

    /// An index into the operation's inputs.
    pub fn input(self) -> usize {
        self.input.into()
    }

    /// The same odd key again may name what the first made, whose state is then to blame.
    fn is_worth_repeating(self, place: &Place) -> bool {
        let is_key = place.location == Location::Path || has_id_word(place.name());
        matches!(self.act(), Act::Put(_)) && !self.operator().is_harsh && !is_key
    }
}

struct ArmQueue {
    arm: usize,
    /// The next is last.
    left: Vec<BoundaryMutation>,
    taken: usize,
}

/// What one operation has yet to try.
pub struct BoundaryWalk {
    queues: Vec<ArmQueue>,
    /// The mild values that it has put.
    tried: Vec<BoundaryMutation>,
    /// Those that have not had a fair try, each with its draft.
    lent: Vec<(Id, BoundaryMutation)>,
}

impl BoundaryWalk {
    /// `is_signed` says whether the run puts a credential in a place.
    pub fn new(
        api: &Api,
        op: OpId,
        steering: &Steering,
        inputs: &[Input],
        is_signed: impl Fn(&Place) -> bool,
        rng: &mut Rng,
    ) -> Self {
        let (schemas, method) = (&api.schemas, api.operation(op).method);
        let pinned = spared::pinned(steering, op);
        let is_open =
            |input: &Input| !spared::from_boundaries(input, &pinned) && !is_signed(&input.place);
        let mut order: Vec<usize> =
            (0..inputs.len().min(u16::MAX.into())).filter(|&at| is_open(&inputs[at])).collect();
        rng.shuffle(&mut order);
        order.sort_by_key(|&at| {
            std::cmp::Reverse((!inputs[at].essential, inputs[at].place.names().count()))
        });
        let mut queues: Vec<ArmQueue> =
            (0..arms()).map(|arm| ArmQueue { arm, left: Vec::new(), taken: 0 }).collect();
        for input in order {
            let found = &inputs[input];
            let shape = schemas.shape(found.schema);
            for (operator, Operator { technique, .. }) in OPERATORS.iter().enumerate() {
                let Technique::Boundary { fits, act, .. } = technique else { continue };
                let branches = shape
                    .alternatives
                    .iter()
                    .take(MOST_BOUNDARY_BRANCHES)
                    .map(|&branch| fits(found, schemas.shape(branch)));
                let variants = branches.fold(fits(found, shape), usize::max).min(MOST_VARIANTS);
                let variants =
                    if matches!(act, Act::Repeat) && method.is_safe() { 0 } else { variants };
                let mutations = (0..variants).rev().map(|variant| BoundaryMutation {
                    operator: operator as u8,
                    input: input as u16,
                    variant: variant as u8,
                    tries_left: TRIES_IN_VAIN,
                });
                queues[arm(operator, found.place.location)].left.extend(mutations);
            }
        }
        queues.retain(|queue| !queue.left.is_empty());
        queues.shrink_to_fit();
        Self { queues, tried: Vec::new(), lent: Vec::new() }
    }

    /// The chance that the next mutation finds something, given that of each arm.
    pub fn prospect(&self, chances: &[f32]) -> f32 {
        self.queues.iter().map(|queue| queue.prospect(chances)).fold(0.0, f32::max)
    }

    pub fn next(&mut self, chances: &[f32], inputs: &[Input]) -> Option<BoundaryMutation> {
        let queues =
            self.queues.iter().enumerate().map(|(at, queue)| (at, queue.prospect(chances)));
        let (at, _) =
            queues.filter(|(_, prospect)| *prospect > 0.0).max_by(|a, b| a.1.total_cmp(&b.1))?;
        let queue = &mut self.queues[at];
        queue.taken += 1;
        let mutation = queue.left.pop();
        self.queues.retain(|queue| !queue.left.is_empty());
        let repeatable = mutation.filter(|it| it.is_worth_repeating(&inputs[it.input()].place));
        self.tried.extend(repeatable.map(|it| BoundaryMutation { tries_left: 0, ..it }));
        mutation
    }

    /// It is in this draft, which may yet lack a resource or room, and never leave.
    pub fn lend(&mut self, draft: Id, mutation: BoundaryMutation) {
        self.lent.extend((mutation.tries_left > 0).then_some((draft, mutation)));
    }

    /// Its draft is finished. `is_wasted`: the API will refuse that for another reason.
    pub fn spend(&mut self, draft: Id, is_wasted: bool) {
        self.lent.retain_mut(|(id, mutation)| {
            mutation.tries_left -= u8::from(*id == draft);
            *id != draft || is_wasted && mutation.tries_left > 0
        });
    }

    /// An accepted request shows that what the earlier drafts lacked is there now.
    pub fn take_back(&mut self, accepted: Id, inputs: &[Input]) {
        for (_, mutation) in self.lent.extract_if(.., |(draft, _)| *draft < accepted) {
            let arm = arm(mutation.operator.into(), inputs[mutation.input()].place.location);
            match self.queues.iter_mut().find(|queue| queue.arm == arm) {
                Some(queue) => queue.left.push(mutation),
                None => self.queues.push(ArmQueue { arm, left: vec![mutation], taken: 1 }),
            }
        }
    }

    /// A value may crash only beside certain others, so it is worth trying in another request.
    pub fn again(&self, rng: &mut Rng) -> Option<BoundaryMutation> {
        rng.choice(&self.tried).copied()
    }
}

impl ArmQueue {
    fn prospect(&self, chances: &[f32]) -> f32 {
        chances[self.arm] / (1.0 + FADING * self.taken as f32)
    }
}
