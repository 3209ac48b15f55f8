//! The trials of a list: paging, filters, sorting, and what it must not show.

mod absence;
mod contents;
mod filters;
mod opening;
pub mod paging;
mod parameters;
mod sorting;
pub mod walk;

pub use self::absence::total;
use self::contents::{make_foreign, make_odd, make_usual};
pub use self::opening::{OpenList, with_a_long_page};
use super::check_run::CheckRun;
use super::fixtures::{Factory, Fixture};
use crate::checks::{
    BROKEN_FILTER, BROKEN_PAGING, BROKEN_SORTING, DELETED_BUT_LISTED, Reason, VALUE_LOST,
    WRONG_TOTAL,
};
use crate::dependencies::{Graph, Lifecycle};
use crate::document::{Method, OpId};
use crate::exchange::Claim;
use crate::names::has_word;
use crate::safety::path;
use crate::sequences::SequenceContext;

const MOST_LISTS: usize = 4;

const TOO_FEW: Reason = Reason {
    what: "the list",
    reason: "noFixtures",
    why: "no resource could be made and read back",
};
const NOT_SHOWN: Reason = Reason {
    what: "the list",
    reason: "fixturesNotListed",
    why: "it does not show the resources that were made for it",
};

/// The reads of the whole collection: its list, a search, a count.
pub fn reads_of(context: &SequenceContext, life: &Lifecycle) -> Vec<OpId> {
    let (graph, home) = (&context.graph, context.graph.model(life.create));
    let is_count = |op| path::segments(graph.api.operation(op)).last() == Some("count");
    let is_search = |op| has_word(&graph.api.operation(op).path, &["search"]);
    let is_beside = |op| {
        let above = graph.api.operation(op).path.rsplit_once('/').map(|(above, _)| above);
        above == Some(graph.api.operation(life.create).path.trim_end_matches('/'))
    };
    let has_its_noun = |op| {
        graph.nouns[graph.model(op).collection.0].first() == graph.nouns[home.collection.0].first()
    };
    // As `/customers/{id}/orders` is, for an order that names its customer.
    let is_under_a_reference = |op| {
        let parent = graph.model(op).last_key().and_then(|key| key.producers.first());
        let mut references = home.consumes[home.keys..].iter();
        graph.model(op).keys == home.keys + 1
            && has_its_noun(op)
            && parent.is_some_and(|_| references.any(|it| it.producers.first() == parent))
    };
    let others = graph.sent_to().filter(|&(op, model)| {
        graph.api.operation(op).method == Method::Get
            && Some(op) != life.list
            && !model.ends_in_key
            && (model.keys <= home.keys || is_under_a_reference(op))
            && (has_its_noun(op)
                && (model.collection == home.collection
                    || is_search(op)
                    || is_under_a_reference(op))
                || is_count(op) && is_beside(op)
                || searches_everything(graph, op))
    });
    life.list.into_iter().chain(others.map(|(op, _)| op)).take(MOST_LISTS).collect()
}

/// As `GET /search` does, which may or may not know any one kind of resource.
fn searches_everything(graph: &Graph, op: OpId) -> bool {
    let (model, last) = (graph.model(op), path::segments(graph.api.operation(op)).last());
    let is_of = |life: &Lifecycle| {
        let above = graph.api.operation(life.create).path.trim_end_matches('/');
        graph.api.operation(op).path.starts_with(above)
    };
    last == Some("search") && model.keys == 0 && !graph.lifecycles().any(is_of)
}

pub async fn try_lists(check: &mut CheckRun, life: &Lifecycle) -> Option<()> {
    let reads = reads_of(&check.context, life);
    let kinds = [BROKEN_PAGING, WRONG_TOTAL, BROKEN_FILTER, BROKEN_SORTING, DELETED_BUT_LISTED];
    let main = *reads.first().filter(|op| kinds.iter().any(|kind| check.wants(*kind, **op)))?;
    let Some(factory) = Factory::new(check, life).await else {
        return check.cannot_tell(BROKEN_PAGING, main, &TOO_FEW);
    };
    let mut fixtures = make_usual(check, &factory).await;
    if fixtures.is_empty() {
        return check.cannot_tell(BROKEN_PAGING, main, &TOO_FEW);
    }
    fixtures.extend(make_odd(check, &factory).await);
    // Searches and collations differ on it, so it is only compared with its item.
    let foreign = make_foreign(check, &factory, &fixtures[0]).await;
    let context = check.context.clone();
    let searches = |op: &OpId| parameters::of(&context, *op).iter().any(|it| it.is_search());
    // What a search has not found yet cannot be seen to stay after its deletion.
    if reads.iter().any(searches) {
        check.pause(check.context.settings.checks.settle_time / 2).await;
    }
    check.settle().await;
    let mut lists = Vec::new();
    for &op in &reads {
        check.hold();
        match OpenList::open(check, op, &fixtures).await {
            Some(mut list) => {
                try_agreement(check, &list, foreign.as_ref()).await;
                try_reads(check, &factory, &mut list).await;
                lists.push(list);
            }
            None if op == main || searches(&op) && !searches_everything(&context.graph, op) => {
                _ = check.cannot_tell(BROKEN_PAGING, op, &NOT_SHOWN)
            }
            None => {}
        }
    }
    absence::try_all(check, &factory, &fixtures, &lists, &reads).await
}

async fn try_agreement(
    check: &mut CheckRun,
    list: &OpenList,
    foreign: Option<&Fixture>,
) -> Option<()> {
    let (first, last) = (list.visible.first()?, list.visible.last()?);
    for fixture in [first, last].into_iter().chain(foreign) {
        // Whatever the API works out later would differ too, so it is read after the list.
        let again = fixture.reread(check).await;
        let again = again.filter(|it| it.shown.json() == fixture.shown.json())?;
        let claim = Claim::Agrees { listing: list.listing.clone() };
        let expecting = check.expect(VALUE_LOST, "The list and the item disagree", claim);
        let expecting = expecting.after([&again.creation]).given([&again.shown]);
        expecting.of(&list.pages).filter(|holds| *holds)?;
    }
    Some(())
}

async fn try_reads(check: &mut CheckRun, factory: &Factory, list: &mut OpenList) {
    if !list.visible.is_empty() {
        list.pages_well = paging::try_paging(check, list).await;
    }
    filters::try_all(check, factory, list).await;
    if !list.visible.is_empty() {
        sorting::try_all(check, factory, list).await;
    }
}
