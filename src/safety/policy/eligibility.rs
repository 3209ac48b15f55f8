//! Which operations a run may send to at all.

use super::{Aim, Effect, Hazard, Policy};
use crate::document::Api;
use crate::steering::Steering;

const NO_KEY: &str = "it names no resource, so it could change any";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Eligibility {
    Testable,
    Untestable(String),
    /// By the plan or a filter.
    LeftAlone,
    /// It could harm the run or the user's data, for this reason.
    HeldBack(String),
    /// It would be held back, but the user lets it go at the end.
    Last,
}

impl Eligibility {
    pub fn is_sent_to(&self) -> bool {
        matches!(self, Self::Testable | Self::Last)
    }
}

/// What lets a run go further than it would by default.
#[derive(Clone, Copy, Debug, Default)]
pub struct Leave {
    pub destructive: bool,
    /// It can get a spare token, which a request is free to end.
    pub can_sign_in: bool,
}

/// For each operation.
pub fn of_all(policy: &Policy, api: &Api, steering: &Steering, leave: Leave) -> Vec<Eligibility> {
    let both = api.operations.iter().zip(&steering.operations);
    both.map(|(operation, steered)| {
        let rules = policy.of(operation.id);
        let is_change = matches!(rules.effect, Effect::Changes | Effect::Removes);
        let has_no_key =
            is_change && rules.aim == Aim::Nothing && !(rules.has_command && rules.may_create);
        let reason = rules.hazard.map(Hazard::reason).or(has_no_key.then_some(NO_KEY));
        match (&operation.untestable, reason) {
            _ if steered.left_alone || policy.is_read_only && rules.effect != Effect::Reads => {
                Eligibility::LeftAlone
            }
            (Some(reason), _) => Eligibility::Untestable(reason.clone()),
            (None, None) => Eligibility::Testable,
            _ if rules.hazard == Some(Hazard::SignsOut) && leave.can_sign_in => {
                Eligibility::Testable
            }
            _ if rules.is_allowed && rules.hazard.is_none() => Eligibility::Testable,
            _ if rules.is_allowed || leave.destructive => Eligibility::Last,
            (None, Some(reason)) => Eligibility::HeldBack(reason.to_owned()),
        }
    })
    .collect()
}
