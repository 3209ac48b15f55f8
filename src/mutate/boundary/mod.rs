//! Changes to an accepted request that its document may well allow.

mod apply;
pub(super) mod fits;
pub(super) mod spot;
mod walk;

pub use apply::{CaseEditor, apply};
pub use spot::Act;
pub use walk::{BoundaryMutation, BoundaryWalk, arm, arms, operator_of};
