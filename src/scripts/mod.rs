//! Everything that takes several requests.

pub mod aftermath;
pub mod clean_up;
pub mod lap;
pub mod pursuit;
mod script;

use std::sync::Arc;

pub use crate::knowledge::{Content, Step};
pub use script::{Answer, Heard, Next, Script, Stage, Told};

use crate::checks::Fault;
use crate::document::OpId;
use crate::exchange::Exchange;

/// Chooses the scripts that judge: series, second trials, and the shrinking of causes.
#[derive(Default)]
pub struct Inquiries {}

impl Inquiries {
    /// A series for a `sequences` turn of an operation that makes things, if any fits.
    pub fn series(
        &mut self,
        _stage: Stage,
        _create: OpId,
        _rng: &mut fastrand::Rng,
    ) -> Option<Script> {
        None
    }

    /// A trial to run once, now that the operation has accepted a request.
    pub fn on_reached(&mut self, _stage: Stage, _accepted: &Arc<Exchange>) -> Option<Script> {
        None
    }

    /// Confirms and shrinks a new cause.
    pub fn on_cause(
        &mut self,
        _stage: Stage,
        _fault: &Fault,
        _exchange: &Arc<Exchange>,
    ) -> Option<Script> {
        None
    }
}
