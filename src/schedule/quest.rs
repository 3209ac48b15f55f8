//! The scripts that the Planner can start, and their shares of the run.

use std::sync::Arc;

use crate::checks::Fault;
use crate::document::OpId;
use crate::exchange::Exchange;
use crate::safety::Leftover;
use crate::safety::ledger::Saved;

#[derive(Debug)]
pub enum Quest {
    Lap,
    /// Where there is no lap: the reads that show what was there before.
    Survey,
    /// `round` counts the earlier pursuits. One that is reached is only pursued for its things.
    Pursue {
        op: OpId,
        round: usize,
        is_reached: bool,
    },
    Supply(OpId),
    Series(OpId),
    /// The checks to make once an operation has accepted a request.
    Trials(Arc<Exchange>),
    /// Confirm and shrink a cause.
    Confirm(Fault, Arc<Exchange>),
    AfterOddWrite(Arc<Exchange>),
    /// See whether a request gets its connection dropped each time.
    NoReply(Arc<Exchange>),
    /// See whether a creation overwrites what it finds.
    Duplicate(OpId),
    /// See whether a creation hands out the id of a deleted resource again.
    Reuse(OpId),
    /// See whether these have moved existing data. `is_excused`: so may an allowed operation have.
    Tripwire {
        writes: Vec<Arc<Exchange>>,
        is_excused: bool,
    },
    CleanUp(Vec<Saved>, Vec<Leftover>),
    /// The one script of a replay.
    Given,
}

/// What a request is for, which decides whose share it is taken from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Lap,
    Pursuit,
    Inquiry,
    Tripwire,
    Plan,
}

impl Quest {
    pub fn purpose(&self) -> Purpose {
        match self {
            Self::Lap => Purpose::Lap,
            Self::Pursue { .. } => Purpose::Pursuit,
            Self::Trials(_) | Self::Confirm(..) | Self::NoReply(_) | Self::Reuse(_) => {
                Purpose::Inquiry
            }
            Self::Tripwire { .. } => Purpose::Tripwire,
            _ => Purpose::Plan,
        }
    }
}

/// Keeps one purpose to a share of what all requests cost.
#[derive(Debug, Default)]
pub struct Allowance {
    balance: f64,
}

impl Allowance {
    /// What is not spent can be saved up for about this many requests.
    const MOST_SAVED: f64 = 50.0;

    pub fn is_open(&self) -> bool {
        self.balance >= 0.0
    }

    pub fn count(&mut self, cost: f64, share: f64, is_own: bool) {
        self.balance = (self.balance + cost * (share - f64::from(is_own)))
            .min(Self::MOST_SAVED * cost.max(1.0));
    }
}
