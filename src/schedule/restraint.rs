//! Which operations a run may send to.

use crate::auth::Credentials;
use crate::document::Api;
use crate::knowledge::hazard::Hazard;
use crate::run::Standing;
use crate::steering::Steering;

pub fn standings(
    api: &Api,
    steering: &Steering,
    credentials: &Credentials,
    destructive: bool,
) -> Vec<Standing> {
    let both = api.operations.iter().zip(&steering.operations);
    both.map(|(operation, steered)| match (&operation.untestable, Hazard::of(api, operation)) {
        _ if steered.left_alone => Standing::LeftAlone,
        (Some(reason), _) => Standing::Untestable(reason.clone()),
        (None, None) => Standing::Testable,
        (None, Some(Hazard::EndsSession)) if credentials.can_sign_in() => Standing::Testable,
        (None, Some(_)) if destructive => Standing::Last,
        (None, Some(hazard)) => Standing::HeldBack(hazard.reason().to_owned()),
    })
    .collect()
}
