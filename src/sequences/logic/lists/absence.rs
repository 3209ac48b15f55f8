//! What a list must not show: the deleted (F937), the refused (F114), and another user's (F929).

use std::sync::Arc;

use super::OpenList;
use super::walk::Pages;
use crate::checks::expected::{Record, pages};
use crate::checks::{
    BROKEN_FILTER, DELETED_BUT_LISTED, OTHER_USERS_DATA, REFUSED_WRITE_APPLIED, WRONG_TOTAL,
};
use crate::document::OpId;
use crate::exchange::{Claim, Exchange, Listing, Signed, Spot, Step, TestCase};
use crate::names::{Words, has_word};
use crate::safety::path;
use crate::sequences::logic::check_run::{CheckRun, about};
use crate::sequences::logic::edits::spoilers;
use crate::sequences::logic::fixtures::{Factory, Fixture, member, plain};

const MOST_REFUSALS: usize = 6;
const MOST_FILTERED: usize = 8;

pub async fn try_all(
    check: &mut CheckRun,
    factory: &Factory,
    fixtures: &[Fixture],
    lists: &[OpenList],
    reads: &[OpId],
) -> Option<()> {
    try_other_user(check, &fixtures[0], lists).await;
    if let Some(list) = lists.iter().find(|it| !it.visible.is_empty() && it.is_whole()) {
        try_refusals(check, factory, list).await;
    }
    let is_listed = try_deletion(check, factory, fixtures.last()?, lists).await;
    (is_listed != Some(true)).then_some(())?;
    try_counts(check, factory, &fixtures[0], reads).await
}

/// The requests that would show it: the plain list, and each finder with a value of its own.
fn ways_to_find(list: &OpenList, fixture: &Fixture) -> Vec<TestCase> {
    let searches = list.finders.iter().filter_map(|condition| {
        let ((word, origin), mut request) =
            (member(&fixture.shown, &condition.field)?, list.request.clone());
        (!word.is_null()).then_some(())?;
        request.set(&condition.parameter, word, origin);
        Some(request)
    });
    (!list.visible.is_empty()).then(|| list.request.clone()).into_iter().chain(searches).collect()
}

fn omits(list: &OpenList) -> Claim {
    Claim::Omits { listing: list.listing.clone() }
}

/// Only where the API refuses the item itself to the other user, and so means to keep them apart.
async fn try_other_user(check: &mut CheckRun, fixture: &Fixture, lists: &[OpenList]) -> Option<()> {
    let as_other = |case: &TestCase| TestCase { signed: Signed::AsSecondUser, ..case.clone() };
    let is_read = fixture.shown.id() != fixture.creation.id();
    (check.context.credentials.has_second_user() && is_read).then_some(())?;
    let direct = check
        .send(Step::exact(as_other(fixture.shown.case())), "read it as the other user")
        .await?;
    matches!(direct.status(), Some(403 | 404)).then_some(())?;
    for list in lists {
        for request in ways_to_find(list, fixture) {
            let Some(seen) = list.walk(check, as_other(&request)).await else { continue };
            let summary = "Another user is shown a resource that they may not read";
            let expecting = check.expect(OTHER_USERS_DATA, summary, omits(list));
            expecting.after(fixture.steps()).after([&direct]).given([&fixture.shown]).of(&seen);
        }
    }
    Some(())
}

/// A filter only narrows, so it must not bring in what the plain list leaves to another parent.
pub async fn try_other_parent(
    check: &mut CheckRun,
    factory: &Factory,
    list: &OpenList,
    filtered: Vec<TestCase>,
) -> Option<()> {
    (factory.life.parent.is_some() && !filtered.is_empty()).then_some(())?;
    let stranger = Factory::new(check, &factory.life).await?.make(check, 0, &[]).await?;
    let plain = list.walk(check, list.request.clone()).await?;
    let is_apart = stranger.creation.interaction.request.url
        != list.fixtures[0].creation.interaction.request.url;
    let is_left_out = pages::is_whole(&list.listing, &plain) && !list.shows(&plain, &stranger);
    (is_apart && is_left_out).then_some(())?;
    for request in filtered.into_iter().take(MOST_FILTERED) {
        let seen = list.walk(check, request).await?;
        if list.shows(&seen, &stranger) {
            let expecting = check.expect(
                BROKEN_FILTER,
                "A filter brings in another parent's items",
                omits(list),
            );
            let steps = list.visible.iter().flat_map(Fixture::steps).chain(stranger.steps());
            expecting.after(steps).given([&stranger.shown]).of(&seen).filter(|holds| *holds)?;
        }
    }
    Some(())
}

async fn try_refusals(check: &mut CheckRun, factory: &Factory, list: &OpenList) -> Option<()> {
    check.wants(REFUSED_WRITE_APPLIED, factory.life.create).then_some(())?;
    let context = check.context.clone();
    let items = list.pages.iter().flat_map(|page| pages::items(&list.listing, page));
    let sample = items.into_iter().next()?;
    let marker =
        factory.words(&list.visible[0]).into_iter().find(|it| sample.get(it.name()).is_some())?;
    let mut refusals = Vec::new();
    let spoilt =
        spoilers(&context, &factory.fields).into_iter().filter(|(it, _)| it.place != marker.place);
    for change in spoilt.take(MOST_REFUSALS) {
        let case = factory.draft(check, 0, &[change]).await;
        let refusal = check.send(Step::exact(case), "create it with one value broken").await;
        refusals.extend(refusal.filter(|it| matches!(it.status(), Some(400..500))));
    }
    let seen = list.walk(check, list.request.clone()).await.filter(|_| !refusals.is_empty())?;
    for refusal in &refusals {
        let claim = Claim::Omits {
            listing: Listing { key: marker.name().to_owned(), ..list.listing.clone() },
        };
        let summary = "The creation was refused, and made the resource all the same";
        check
            .expect(REFUSED_WRITE_APPLIED, summary, claim)
            .given([refusal])
            .blaming(refusal)
            .of(&seen);
    }
    Some(())
}

/// Whether a list is sure to show it still. Caches and indexes have had time to take it in.
async fn try_deletion(
    check: &mut CheckRun,
    factory: &Factory,
    fixture: &Fixture,
    lists: &[OpenList],
) -> Option<bool> {
    factory.life.delete.filter(|_| check.turn_to("deletion"))?;
    check.hold();
    let mut finds: Vec<(&OpenList, Pages)> = Vec::new();
    for list in lists {
        for request in ways_to_find(list, fixture) {
            let seen = list.walk(check, request).await.filter(|seen| list.shows(seen, fixture));
            finds.extend(seen.map(|seen| (list, seen)));
        }
    }
    let steps = delete(check, factory, fixture).await?;
    let (has_waited, mut is_listed) = (check.settle().await, false);
    for (list, earlier) in finds {
        let seen = list.walk(check, earlier[0].case().clone()).await?;
        let expecting =
            check.expect(DELETED_BUT_LISTED, "A deleted resource is still listed", omits(list));
        is_listed |= list.shows(&seen, fixture);
        expecting.after(&steps).after(&earlier[..1]).given([&fixture.shown]).of(&seen);
    }
    Some(has_waited && is_listed)
}

/// The steps that show it made and gone.
async fn delete(
    check: &mut CheckRun,
    factory: &Factory,
    fixture: &Fixture,
) -> Option<Vec<Arc<Exchange>>> {
    let deletion = about(factory.life.delete?, &fixture.creation);
    let mut steps = vec![fixture.creation.clone(), check.accepted(deletion, "delete it").await?];
    // One that can still be read is kept on purpose, or is F113.
    if fixture.shown.id() != fixture.creation.id() {
        let read = check.repeat(&fixture.shown, "read it").await?;
        steps.push(matches!(read.status(), Some(404 | 410)).then_some(read)?);
    }
    Some(steps)
}

/// Nothing else may be created meanwhile, so all of it is one hold.
async fn try_counts(
    check: &mut CheckRun,
    factory: &Factory,
    neighbour: &Fixture,
    reads: &[OpId],
) -> Option<()> {
    factory.life.delete.filter(|_| check.turn_to("count"))?;
    check.hold();
    let mut counters = Vec::new();
    for &op in reads {
        counters.extend(total(check, op, &neighbour.creation).await);
    }
    counters.retain(|(_, without)| !check.has_suspected(WRONG_TOTAL, without.op()));
    counters.extend(count_in_parent(check, factory, neighbour).await);
    counters.first()?;
    let (fixture, mut counted) = (factory.make(check, 0, &[]).await?, Vec::new());
    for (at, without) in counters {
        counted.push((at, check.repeat(&without, "count them again").await?, without));
    }
    let steps = delete(check, factory, &fixture).await?;
    check.settle_alone().await;
    for (at, with, without) in counted {
        let after = check.repeat(&with, "count them again").await?;
        let summary = "A deleted resource is still counted";
        let expecting = check.expect(DELETED_BUT_LISTED, summary, Claim::Counts { at });
        expecting.after(&steps).given([&without, &with]).of([&after]);
    }
    Some(())
}

/// Where a plain read of the collection has its total, and that read.
pub async fn total(
    check: &mut CheckRun,
    op: OpId,
    creation: &Exchange,
) -> Option<(Spot, Arc<Exchange>)> {
    let sample = check.send(about(op, creation), "count them").await?;
    let read = check.send(Step::exact(plain(&check.context, sample.case())), "count them").await?;
    Some((pages::totals(&read).into_iter().next()?, read))
}

/// A member of the parent, such as `binCount`, and the read that shows it.
async fn count_in_parent(
    check: &mut CheckRun,
    factory: &Factory,
    child: &Fixture,
) -> Option<(Spot, Arc<Exchange>)> {
    let graph = check.context.graph.clone();
    let read = graph.lifecycle(factory.life.parent?)?.read?;
    let kind = path::segments(graph.api.operation(factory.life.create)).last()?;
    let parent = check.send(about(read, &child.creation), "read its parent").await?;
    let record = Record::shown(&parent)?;
    let (name, _) = record.members().find(|(name, value)| {
        let is_of_the_kind = Words::of(name).find(&Words::of(kind)).is_some();
        value.is_u64() && is_of_the_kind && has_word(name, &["count", "num"])
    })?;
    Some((Spot::Reply(record.pointer_to(name)?), parent.clone()))
}
