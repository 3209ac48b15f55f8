//! The trials of who may do what: with no credential, a made-up one, or another user's.

use super::trial::{Trial, about};
use super::writes::ways_to_write;
use crate::checks::rules::{Rule, auth_not_enforced, compare, other_user};
use crate::document::OpId;
use crate::exchange::{Exchange, Signed};
use crate::generate::Fullness;
use crate::knowledge::Lifecycle;
use crate::scripts::Step;

fn signed(signed: Signed, step: Step) -> Step {
    Step { signed: Some(signed), ..step }
}

pub async fn try_credentials(trial: &Trial, accepted: &Exchange) {
    let (op, run) = (accepted.op(), &trial.stage.run);
    let attempt = async |trial: &mut Trial, how| {
        // A write gets new things, or a refusal of its values would hide that it was let in.
        let step = match run.api.operation(op).method.is_safe() {
            true => Step::exact(accepted.case().clone()),
            false => Step::fitting(op, &[], Fullness::Least),
        };
        let attempt = trial.send(signed(how, step), "send it without the credential").await?;
        Some(trial.judge(&auth_not_enforced::RULE, &[&attempt]))
    };
    let both = async |trial: &mut Trial| {
        if !attempt(trial, Signed::NotAtAll).await? {
            attempt(trial, Signed::Wrongly).await;
        }
        Some(())
    };
    trial.twice(both).await;
}

/// The rule for two users, if the operation is to be tried by it.
fn rule_for(trial: &Trial, op: OpId) -> Option<&'static Rule> {
    let run = &trial.stage.run;
    let is_separate = run.settings.checks.users_own_separate_data;
    let rule = if is_separate { &other_user::SEPARATE } else { &other_user::SHARED };
    let has_two = run.credentials.has_second_user() && run.credentials.signs(op);
    (has_two && trial.wants(rule.kind, op)).then_some(rule)
}

pub async fn read_as_other_user(trial: &mut Trial, life: &Lifecycle) -> Option<()> {
    let rule = rule_for(trial, life.read?)?;
    let creation = trial.create(life.create).await?;
    let own = trial.read(life.read?, &creation).await?;
    let read = |how| signed(how, Step::exact(own.case().clone()));
    let others = trial.send(read(Signed::AsSecondUser), "read it as the other user").await?;
    trial.would_object(rule, &[&own, &others])?;

    // What anyone may read, or what the other user is shown in a list, is shared on purpose.
    let anyones = trial.send(read(Signed::NotAtAll), "read it with no credential").await?;
    (!anyones.succeeded()).then_some(())?;
    if let Some(list) = life.list {
        let list = signed(Signed::AsSecondUser, about(list, &creation));
        let list = trial.send(list, "list them as the other user").await?;
        (!compare::is_listed(&list, &own)).then_some(())?;
    }
    trial.judge(rule, &[&creation, &own, &others]);
    Some(())
}

/// `write` is the thing's PUT, PATCH or DELETE.
pub async fn write_as_other_user(trial: &mut Trial, life: &Lifecycle, write: OpId) -> Option<()> {
    let (rule, read) = (rule_for(trial, write)?, life.read?);
    let creation = trial.create(life.create).await?;
    let before = trial.read(read, &creation).await?;
    for step in ways_to_write(trial, write, &creation) {
        let step = signed(Signed::AsSecondUser, step);
        let attempt = trial.send(step, "write to it as the other user").await?;
        if attempt.succeeded() {
            let after = trial.repeat(&before, "read it again").await?;
            trial.judge(rule, &[&creation, &before, &attempt, &after]);
        }
        matches!(attempt.status(), Some(400 | 422)).then_some(())?;
    }
    Some(())
}
