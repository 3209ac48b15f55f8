//! What a turn asks of an operation.

use std::sync::Arc;

use crate::document::OpId;
use crate::exchange::{Binding, Exchange, Id, Intent, Sequence, Signed, TestCase};
use crate::generate::Fullness;

#[derive(Clone, Debug)]
pub enum Task {
    /// An ordinary turn: the plan's strategy of this index, and the chances of the probes.
    Strategy(usize, Arc<[f32]>),
    Step(Box<Step>),
}

#[derive(Clone, Debug)]
pub struct Step {
    pub op: OpId,
    pub content: Content,
    /// These three replace the test case's own, if set.
    pub sequence: Option<Sequence>,
    pub intent: Option<Intent>,
    pub signed: Option<Signed>,
    /// It waits until nothing else is in flight, and nothing else leaves meanwhile.
    pub alone: bool,
    /// A proof may rest on its reply, so the gate reads it whatever that costs.
    pub is_examined: bool,
}

#[derive(Clone, Debug)]
pub enum Content {
    /// A request meant to work, with all that the run has learned. What it makes is lent to the
    /// script: no other request writes to it or is given its keys until the script ends.
    Fitting {
        /// The exchanges that made the things to name, even if those are deleted by now. Other
        /// keys come from things that nobody deletes.
        about: Vec<Id>,
        fixed: Vec<Binding>,
        fullness: Fullness,
    },
    /// The opening lap's request: the least that may work.
    Opening,
    /// A try at getting a 2xx, made in another way each time.
    Attempt(Pursuit),
    /// A refused request, mended.
    Repair(Arc<Exchange>, Pursuit),
    /// Sent as it is, under a new id. What it makes is lent too.
    Exact(Box<TestCase>),
    /// This many copies at once. The answer is one with a fault, if any has.
    Together(Box<TestCase>, usize),
}

#[derive(Clone, Debug, Default)]
pub struct Pursuit {
    pub about: Vec<Id>,
    /// Say what is lacking, rather than make a key up.
    pub insists: bool,
    /// The request is wanted for the thing that it makes.
    pub is_making: bool,
}

impl Step {
    pub fn fitting(op: OpId, about: &[Id], fullness: Fullness) -> Self {
        Self::of(op, Content::Fitting { about: about.to_vec(), fixed: Vec::new(), fullness })
    }

    pub fn exact(case: TestCase) -> Self {
        Self::of(case.op, Content::Exact(Box::new(case)))
    }

    pub fn of(op: OpId, content: Content) -> Self {
        Self {
            op,
            content,
            sequence: None,
            intent: None,
            signed: None,
            alone: false,
            is_examined: false,
        }
    }
}
