//! F938: ETags and versions, and F940 where they are sent at once.

use std::sync::Arc;

use super::updater::{Update, Updater, if_match_of, version_of};
use crate::checks::{RACE, STALE_WRITE};
use crate::document::{Location, Status};
use crate::exchange::{Claim, Exchange, Intent, Spot, Step, TestCase};
use crate::sequences::logic::check_run::CheckRun;
use crate::sequences::logic::fixtures::taken;
use crate::sequences::logic::races::{BOTH_WIN, TRIES, is_refused};

/// What a document says of a version that is checked, and not just stored.
const LOCKING: [&str; 7] =
    ["conflict", "stale", "optimistic", "current", "must match", "last read", "expected"];

pub async fn try_all(check: &mut CheckRun, updater: &Updater<'_>) -> Option<()> {
    check.wants(STALE_WRITE, updater.op).then_some(())?;
    if check.turn_to("etag") {
        try_tags(check, updater).await;
    }
    if check.turn_to("version") {
        try_version(check, updater).await;
    }
    Some(())
}

async fn changed(check: &mut CheckRun, updater: &Updater<'_>, at: usize) -> Option<Update> {
    let fixture = updater.factory.make(check, 0, &[]).await?;
    let changes = updater.changes(check, &fixture, updater.fields.get(at));
    changes.first()?;
    updater.apply(check, fixture, &changes).await
}

async fn try_tags(check: &mut CheckRun, updater: &Updater<'_>) -> Option<()> {
    let tag = |read: &Exchange| taken(read, Spot::Header("etag".to_owned()));
    let update = changed(check, updater, 0).await.filter(|it| tag(&it.before.shown).is_some())?;
    // A tag may be worked out from some of the fields only.
    for at in 0..updater.fields.len() {
        let other = if at == 0 { None } else { changed(check, updater, at).await };
        let update = other.as_ref().unwrap_or(&update);
        let expecting = check.expect(
            STALE_WRITE,
            "The ETag stays the same when the content changes",
            Claim::TagMoves,
        );
        (expecting.after(update.steps()).given([&update.before.shown]).of([&update.after.shown])
            != Some(false))
        .then_some(())?;
    }
    let Update { before, after, .. } = &update;
    let summary = "A stale If-Match is accepted";
    if updater.if_match.is_some() {
        let changes = updater.changes(check, after, updater.fields.first());
        let mut case = updater.draft(check, after, &changes);
        updater.put_conditions(&mut case, before, after);
        let stale = check.send(Step::exact(case), "write with the old ETag").await?;
        expect_refusal(check, summary, &update, &stale);
        try_at_once(check, updater).await;
    }
    let delete = updater.factory.life.delete?;
    let (place, (value, origin)) = (if_match_of(check, delete)?, tag(&before.shown)?);
    let mut case = TestCase::new(check.context.graph.api.operation(delete));
    case.parameters.extend(
        after.shown.case().parameters.iter().filter(|it| it.location == Location::Path).cloned(),
    );
    case.set(&place, value, origin);
    case.intent = Intent::Pushing;
    let stale = check.send(Step::exact(case), "delete it with the old ETag").await?;
    expect_refusal(check, summary, &update, &stale)
}

fn expect_refusal(
    check: &mut CheckRun,
    summary: &str,
    update: &Update,
    stale: &Arc<Exchange>,
) -> Option<()> {
    let expecting = check.expect(STALE_WRITE, summary, Claim::Refused).after(update.steps());
    expecting.given([&update.after.shown]).of([stale]).map(drop)
}

async fn try_version(check: &mut CheckRun, updater: &Updater<'_>) -> Option<()> {
    let (place, api) = (updater.version.as_ref()?, check.context.graph.api.clone());
    let operation = api.operation(updater.op);
    let input = check.context.graph.model(updater.op).input(place)?;
    let described = operation.description_of(place.name(), api.schemas.shape(input.schema));
    let prose = described
        .into_iter()
        .chain(operation.description.as_deref())
        .collect::<String>()
        .to_lowercase();
    let has_conflict =
        operation.replies.iter().any(|it| matches!(it.status, Status::Exact(409 | 412)));
    (has_conflict || LOCKING.iter().any(|word| prose.contains(word))).then_some(())?;

    let update = changed(check, updater, 0).await?;
    let Update { before, after, .. } = &update;
    (version_of(before, place)?.0 != version_of(after, place)?.0).then_some(())?;
    let changes = updater.changes(check, after, updater.fields.first());
    let mut case = updater.draft(check, after, &changes);
    updater.put_conditions(&mut case, after, before);
    let stale = check.send(Step::exact(case), "write with the old version").await?;
    expect_refusal(check, "A stale version is accepted", &update, &stale);
    // A request has both conditions, so one trial is enough.
    updater.if_match.is_none().then_some(())?;
    try_at_once(check, updater).await
}

/// F940: where the same condition is refused the second time, it holds for one of several at once.
async fn try_at_once(check: &mut CheckRun, updater: &Updater<'_>) -> Option<()> {
    check.wants(RACE, updater.op).then_some(())?;
    let update = changed(check, updater, 0).await?;
    check.repeat(&update.write, "write with the same condition again").await.filter(is_refused)?;
    for _ in 0..TRIES {
        let fixture = updater.factory.make(check, 0, &[]).await?;
        let changes = updater.changes(check, &fixture, updater.fields.first());
        let case = updater.draft(check, &fixture, &changes);
        let copies = check.context.send_together(case).await;
        let claim = Claim::OneWins { by_key: false, at_once: true };
        check
            .expect(RACE, BOTH_WIN, claim)
            .after(fixture.steps())
            .of(&copies)
            .filter(|holds| *holds)?;
    }
    Some(())
}
