//! The trials of who may do what: with no credential, a made-up one, or another user's.

use super::check_run::{CheckRun, about};
use super::writes::ways_to_write;
use crate::checks::rules::{Rule, auth_not_enforced, compare, other_user};
use crate::dependencies::Lifecycle;
use crate::document::OpId;
use crate::exchange::{Exchange, Signed, Step};

fn signed(signed: Signed, step: Step) -> Step {
    Step { signed: Some(signed), ..step }
}

pub async fn try_credentials(check: &CheckRun, accepted: &Exchange) {
    let (op, context) = (accepted.op(), &check.context);
    let attempt = async |check: &mut CheckRun, how| {
        // A write gets new resources, or a refusal of its values would hide that it was let in.
        let step = match context.graph.api.operation(op).method.is_safe() {
            true => Step::exact(accepted.case().clone()),
            false => Step::least(op, &[]),
        };
        let attempt = check.send(signed(how, step), "send it without the credential").await?;
        Some(check.judge(&auth_not_enforced::RULE, &[&attempt]))
    };
    let both = async |check: &mut CheckRun| {
        if !attempt(check, Signed::NotAtAll).await? {
            attempt(check, Signed::Wrongly).await;
        }
        Some(())
    };
    check.twice(both).await;
}

/// The rule for two users, if the operation is to be tried by it.
fn rule_for(check: &CheckRun, op: OpId) -> Option<&'static Rule> {
    let context = &check.context;
    let is_separate = context.settings.checks.users_own_separate_data;
    let rule = if is_separate { &other_user::SEPARATE } else { &other_user::SHARED };
    let has_two = context.credentials.has_second_user() && context.credentials.signs(op);
    (has_two && check.wants(rule.kind, op)).then_some(rule)
}

pub async fn read_as_other_user(check: &mut CheckRun, life: &Lifecycle) -> Option<()> {
    let rule = rule_for(check, life.read?)?;
    let creation = check.create(life.create).await?;
    let own = check.read(life.read?, &creation).await?;
    let read = |how| signed(how, Step::exact(own.case().clone()));
    let others = check.send(read(Signed::AsSecondUser), "read it as the other user").await?;
    check.would_find(rule, &[&own, &others])?;

    // What anyone may read, or what the other user is shown in a list, is shared on purpose.
    let anyones = check.send(read(Signed::NotAtAll), "read it with no credential").await?;
    (!anyones.succeeded()).then_some(())?;
    let mut rule = rule;
    if let Some(list) = life.list {
        let list = signed(Signed::AsSecondUser, about(list, &creation));
        let list = check.send(list, "list them as the other user").await?;
        (!compare::is_listed(&list, &own)).then_some(())?;
        if list.succeeded()
            && is_plainly_private(&own)
            && is_kept_apart(check, life, &creation).await
        {
            rule = &other_user::SEPARATE;
        }
    }
    check.judge(rule, &[&creation, &own, &others]);
    Some(())
}

/// It names its owner, and has no field by which it could be shared.
fn is_plainly_private(read: &Exchange) -> bool {
    let fields = compare::shown(read).unwrap_or_default();
    fields.iter().any(|it| it.is_called(&["owner", "tenant"]))
        && !fields
            .iter()
            .any(|it| it.is_called(&["public", "private", "visibility", "shared", "published"]))
}

/// Whether the API hides it from the other user where that user would change it. One that is only
/// closed to changes answers 403.
async fn is_kept_apart(check: &mut CheckRun, life: &Lifecycle, creation: &Exchange) -> bool {
    let Some(write) = life.update.or(life.replace).or(life.delete) else { return false };
    let attempt = check.send(
        signed(Signed::AsSecondUser, about(write, creation)),
        "write to it as the other user",
    );
    attempt.await.is_some_and(|it| it.status() == Some(404))
}

/// `write` is the resource's PUT, PATCH or DELETE.
pub async fn write_as_other_user(
    check: &mut CheckRun,
    life: &Lifecycle,
    write: OpId,
) -> Option<()> {
    let (rule, read) = (rule_for(check, write)?, life.read?);
    let creation = check.create(life.create).await?;
    let before = check.read(read, &creation).await?;
    // Whoever may not read it is surely not meant to change it.
    let others = signed(Signed::AsSecondUser, Step::exact(before.case().clone()));
    let is_hidden =
        matches!(check.send(others, "read it as the other user").await?.status(), Some(403 | 404));
    let rule = if is_hidden { &other_user::SEPARATE } else { rule };
    for step in ways_to_write(check, write, &creation) {
        let step = signed(Signed::AsSecondUser, step);
        let attempt = check.send(step, "write to it as the other user").await?;
        // An API may look at the owner only after it has written.
        if matches!(attempt.status(), Some(200..300 | 403 | 404)) {
            let after = check.repeat(&before, "read it again").await?;
            check.judge(rule, &[&creation, &before, &attempt, &after]);
        }
        matches!(attempt.status(), Some(400 | 422)).then_some(())?;
    }
    Some(())
}
