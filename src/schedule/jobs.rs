//! Which sequence starts next. The scheduler says what has happened, and the rules of the table
//! in `crate::jobs` say which jobs that calls for.

use std::collections::VecDeque;
use std::sync::Arc;

use fastrand::Rng;

use crate::checks::Fault;
use crate::dependencies::Graph;
use crate::document::OpId;
use crate::exchange::{Exchange, TestCase};
use crate::safety::Leftover;
use crate::safety::ledger::Saved;

/// Something that may call for a job.
#[derive(Clone, Debug)]
pub enum Occasion {
    /// The run begins. Without a whole first pass, only the reads of existing data are sent.
    Start {
        has_first_pass: bool,
    },
    /// The command has one script of its own, as `replay` does.
    Command,
    /// `round` counts the earlier tries. One that is reached is only tried for its resources.
    Unreached {
        op: OpId,
        round: usize,
        is_reached: bool,
    },
    /// A turn went without a resource, which this operation produces or makes room for.
    MissingResource(OpId),
    /// A turn of the plan's `sequences` strategy.
    SequenceTurn(OpId),
    FirstSuccess(Arc<Exchange>),
    MutationAccepted(Arc<Exchange>),
    /// One of a cause's first faults.
    Fault(Fault, Arc<Exchange>),
    /// With a read that shows whether the API is up.
    NoReply(Arc<Exchange>, Option<Arc<TestCase>>),
    /// These may have moved existing data. `is_excused`: so may an allowed operation have.
    WritesDue {
        writes: Vec<Arc<Exchange>>,
        is_excused: bool,
    },
    /// What is to be put back, and deleted.
    End(Vec<Saved>, Vec<Leftover>),
}

impl Occasion {
    pub fn exchange(&self) -> Option<&Arc<Exchange>> {
        match self {
            Self::FirstSuccess(exchange)
            | Self::MutationAccepted(exchange)
            | Self::Fault(_, exchange)
            | Self::NoReply(exchange, _) => Some(exchange),
            _ => None,
        }
    }

    pub fn op(&self) -> Option<OpId> {
        match *self {
            Self::Unreached { op, .. } | Self::MissingResource(op) | Self::SequenceTurn(op) => {
                Some(op)
            }
            _ => self.exchange().map(|exchange| exchange.op()),
        }
    }
}

/// Whose part of the budget a request is taken from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Share {
    FirstPass,
    Reach,
    /// Sequence checks and confirmations.
    Checks,
    Tripwire,
    Plan,
}

/// Where a job waits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Queue {
    /// It goes before any ordinary turn.
    Urgent,
    /// These take turns with the confirmations, the newest first.
    Checks,
    Confirmations,
    /// It goes when the two above are empty.
    Later,
}

#[derive(Clone, Copy)]
pub struct JobRule {
    pub name: &'static str,
    pub trigger: fn(&Occasion, &Graph) -> bool,
    pub share: Share,
    pub queue: Queue,
}

#[derive(Debug)]
pub struct Job {
    /// The index of its rule.
    pub kind: usize,
    pub occasion: Occasion,
}

/// Nothing is dropped. The queues are bounded all the same, since a cause or an operation is the
/// occasion of only a few jobs.
pub struct JobQueue {
    pub rules: Vec<JobRule>,
    graph: Arc<Graph>,
    /// For each [`Queue`].
    waiting: [VecDeque<Job>; 4],
}

impl JobQueue {
    pub fn new(rules: Vec<JobRule>, graph: Arc<Graph>) -> Self {
        Self { rules, graph, waiting: Default::default() }
    }

    /// For an occasion that is answered at once, by one job.
    pub fn job_for(&self, occasion: Occasion) -> Option<Job> {
        let kind = self.rules.iter().position(|rule| (rule.trigger)(&occasion, &self.graph))?;
        Some(Job { kind, occasion })
    }

    /// Queues all the jobs that it calls for.
    pub fn offer(&mut self, occasion: Occasion) {
        for (kind, rule) in self.rules.iter().enumerate() {
            if (rule.trigger)(&occasion, &self.graph) {
                self.waiting[rule.queue as usize]
                    .push_back(Job { kind, occasion: occasion.clone() });
            }
        }
    }

    pub fn waiting_in(&self, queue: Queue) -> impl ExactSizeIterator<Item = &Job> {
        self.waiting[queue as usize].iter()
    }

    pub fn next_urgent(&mut self) -> Option<Job> {
        self.waiting[Queue::Urgent as usize].pop_front()
    }

    /// Hundreds of causes must not keep the checks, which find others, from their turn.
    pub fn next_check(&mut self, rng: &mut Rng) -> Option<Job> {
        let [_, checks, confirmations, later] = &mut self.waiting;
        let check = checks.pop_back_if(|_| rng.bool());
        check
            .or_else(|| confirmations.pop_front())
            .or_else(|| checks.pop_back())
            .or_else(|| later.pop_front())
    }
}
