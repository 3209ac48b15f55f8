//! What a turn asks of an operation.

use std::sync::Arc;

use super::{Binding, Exchange, Id, Intent, Sequence, Signed, TestCase};
use crate::document::OpId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ScriptId(pub u64);

#[derive(Clone, Debug)]
pub enum Task {
    /// An ordinary turn: the plan's strategy of this index, and the chances of boundary mutations.
    Strategy(usize, Arc<[f32]>),
    Step(Box<Step>),
}

/// What a script keeps the rest of the run from sending.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hold {
    Everything,
    /// The writes that may change the list of what this operation creates.
    ListOf(OpId),
}

/// One request of a script.
#[derive(Clone, Debug)]
pub struct Step {
    pub op: OpId,
    pub content: StepContent,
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
pub enum StepContent {
    /// A request meant to work, with all that the run has learned. What it creates is leased to
    /// the script: no other request writes to it or is given its keys until the script ends.
    Valid {
        /// The exchanges that created the resources to name, even if those are deleted by now.
        /// Other keys come from resources that nobody deletes.
        about: Vec<Id>,
        fixed: Vec<Binding>,
        size: RequestSize,
    },
    /// The least that may work, before anything is learned.
    FirstPass,
    /// A try at getting a 2xx, made in another way each time.
    Attempt(ReachGoal),
    /// A refused request, repaired.
    Repair(Arc<Exchange>, ReachGoal),
    /// Sent as it is, under a new id. What it creates is leased too.
    Exact(Box<TestCase>),
    /// With one mutation. Its id is of the accepted request, and the schedule fills in the chances.
    Probe(Box<TestCase>, Arc<[f32]>),
    /// This many copies at once. The answer is one with a fault, if any has.
    Together(Box<TestCase>, usize),
}

/// What a try at a 2xx is for.
#[derive(Clone, Debug, Default)]
pub struct ReachGoal {
    /// The exchanges whose resources to name.
    pub about: Vec<Id>,
    /// Say what is missing, rather than make a key up.
    pub insists: bool,
    /// The request is wanted for the resource that it creates.
    pub is_producing: bool,
    pub fixed: Vec<Binding>,
}

/// How much of what is optional a request carries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RequestSize {
    /// What is required, and a body if one is described. No null, and nothing empty that is
    /// required: one item in an array, a short word in a string, a small positive number.
    Least,
    /// As `Least`, with every optional property of the body's first levels.
    WholeBody,
    /// By the chances in the `generation` settings.
    Usual,
    /// As `WholeBody`, with every optional parameter.
    Most,
}

impl Step {
    pub fn valid(op: OpId, about: &[Id], size: RequestSize) -> Self {
        Self::of(op, StepContent::Valid { about: about.to_vec(), fixed: Vec::new(), size })
    }

    /// The least valid request that names the resources of these exchanges.
    pub fn least(op: OpId, about: &[Id]) -> Self {
        Self::valid(op, about, RequestSize::Least)
    }

    pub fn exact(case: TestCase) -> Self {
        Self::of(case.op, StepContent::Exact(Box::new(case)))
    }

    pub fn of(op: OpId, content: StepContent) -> Self {
        let (sequence, intent, signed) = Default::default();
        Self { op, content, sequence, intent, signed, alone: false, is_examined: false }
    }
}
