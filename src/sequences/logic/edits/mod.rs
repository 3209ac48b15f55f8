//! The trials of what a creation or an update stores.

mod conditions;
mod duplicates;
mod protected;
mod references;
mod refusals;
mod round_trip;
mod updater;
mod updates;

pub use self::refusals::spoilers;
use self::updater::Updater;
use super::check_run::CheckRun;
use super::fixtures::Factory;
use super::races;
use crate::checks::{BROKEN_UPDATE, Reason, VALUE_LOST};
use crate::dependencies::Lifecycle;
use crate::document::OpId;

const NO_FIXTURE: Reason = Reason {
    what: "what is stored",
    reason: "noFixtures",
    why: "no resource with chosen values could be made and read back",
};
const NO_UPDATE: Reason = Reason {
    what: "the update",
    reason: "noUpdate",
    why: "no update with chosen values was accepted",
};

pub async fn try_creation(check: &mut CheckRun, life: &Lifecycle) -> Option<()> {
    let factory = Factory::new(check, life).await?;
    let Some(usual) = factory.make(check, 0, &[]).await else {
        return check.cannot_tell(VALUE_LOST, life.create, &NO_FIXTURE);
    };
    round_trip::on_creation(check, &factory, &usual).await;
    protected::on_creation(check, &factory, &usual).await;
    duplicates::on_creation(check, &factory).await;
    references::on_creation(check, &factory).await;
    races::on_creation(check, &factory).await
}

pub async fn try_update(check: &mut CheckRun, life: &Lifecycle, op: OpId) -> Option<()> {
    let factory = Factory::new(check, life).await?;
    let Some(mut updater) = Updater::new(check, &factory, op).await else {
        return check.cannot_tell(BROKEN_UPDATE, op, &NO_UPDATE);
    };
    updates::try_all(check, &mut updater).await;
    round_trip::on_update(check, &updater).await;
    protected::on_update(check, &updater).await;
    refusals::on_update(check, &updater).await;
    duplicates::on_update(check, &updater).await;
    conditions::try_all(check, &updater).await
}
