//! Which sequence starts next. The scheduler says what has happened, and the rules of the table
//! in `crate::jobs` say which jobs that calls for.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::checks::Sighting;
use crate::dependencies::Graph;
use crate::document::OpId;
use crate::exchange::{Exchange, TestCase};
use crate::safety::Leftover;
use crate::safety::ledger::Saved;
use crate::steering::workflows::Workflows;

/// Something that may call for a job.
#[derive(Clone, Debug)]
pub enum Occasion {
    /// The run begins. Without a whole first pass, only the reads of existing data are sent.
    Start {
        has_first_pass: bool,
    },
    /// The command has one script of its own, as `replay` does.
    Command,
    /// The workflow of this index is to run.
    Workflow(Arc<Workflows>, usize),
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
    /// One of an operation's accepted writes, in a run that has rules.
    Changed(Arc<Exchange>),
    /// A fault that may be worth a try. This and the next have a read that shows whether the API is up.
    Fault(Arc<Sighting>, Option<Arc<TestCase>>),
    NoReply(Arc<Exchange>, Option<Arc<TestCase>>),
    /// These may have moved existing data. `is_excused`: so may an allowed operation have.
    WritesDue {
        writes: Vec<Arc<Exchange>>,
        is_excused: bool,
    },
    /// What is to be put back, and deleted.
    End {
        saved: Vec<Saved>,
        leftovers: Vec<Leftover>,
        /// They are of earlier runs, which may have been another user's.
        is_later: bool,
    },
}

impl Occasion {
    pub fn exchange(&self) -> Option<&Arc<Exchange>> {
        match self {
            Self::FirstSuccess(exchange)
            | Self::MutationAccepted(exchange)
            | Self::Changed(exchange)
            | Self::NoReply(exchange, _) => Some(exchange),
            Self::Fault(sighting, _) => Some(&sighting.exchange),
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
    Checks,
    /// Of the faults that answer 200.
    Logic,
    /// Of one cause of each bug.
    Confirmation,
    /// Of the others. The checks pay for these.
    FurtherConfirmation,
    Tripwire,
    Plan,
}

impl Share {
    pub fn confirms(self) -> bool {
        matches!(self, Self::Confirmation | Self::FurtherConfirmation)
    }
}

/// Where a job waits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Queue {
    /// It goes before any ordinary turn.
    Urgent,
    /// The newest first.
    Checks,
    /// Its kinds of job take turns.
    Logic,
    /// One for each bug. The quiet phase is for these.
    Confirmations,
    /// It goes when there are no such confirmations.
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
    waiting: [VecDeque<Job>; 5],
    /// For each rule.
    begun: Vec<usize>,
}

impl JobQueue {
    pub fn new(rules: Vec<JobRule>, graph: Arc<Graph>) -> Self {
        Self { begun: vec![0; rules.len()], rules, graph, waiting: Default::default() }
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

    pub fn next_in(&mut self, queue: Queue) -> Option<Job> {
        let waiting = &mut self.waiting[queue as usize];
        let job = match queue {
            Queue::Checks => waiting.pop_back(),
            Queue::Logic => {
                let turn = |at: &usize| (self.begun[waiting[*at].kind], waiting[*at].kind);
                waiting.remove((0..waiting.len()).min_by_key(turn)?)
            }
            _ => waiting.pop_front(),
        };
        job.inspect(|job| self.begun[job.kind] += 1)
    }
}
