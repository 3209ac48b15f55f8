//! Which operations a run may send to.

use crate::document::Api;
use crate::steering::Steering;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Standing {
    Testable,
    Untestable(String),
    /// By the plan or a filter.
    LeftAlone,
    /// It could harm the run or the user's data, for this reason.
    HeldBack(String),
    /// Would be held back, but `--destructive` lets it go at the end.
    Last,
}

impl Standing {
    pub fn is_sent_to(&self) -> bool {
        matches!(self, Self::Testable | Self::Last)
    }
}

pub fn standings(api: &Api, steering: &Steering, _destructive: bool) -> Vec<Standing> {
    let both = api.operations.iter().zip(&steering.operations);
    both.map(|(operation, steered)| match &operation.untestable {
        _ if steered.left_alone => Standing::LeftAlone,
        Some(reason) => Standing::Untestable(reason.clone()),
        None => Standing::Testable,
    })
    .collect()
}
