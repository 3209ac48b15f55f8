//! Turning the pages of a list.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use url::Url;

use crate::auth::is_secret_name;
use crate::checks::expected::pages;
use crate::checks::rules::compare::text_of;
use crate::document::Location;
use crate::exchange::{Exchange, Listing, Origin, Paging, Place, Step, TestCase};
use crate::names::has_word;
use crate::requests::refresh;
use crate::sequences::SequenceContext;

/// A walk goes on for about this long, but for no fewer or more pages than these.
const TIME_FOR_A_WALK: Duration = Duration::from_millis(200);
const FEWEST_PAGES: usize = 7;
const MOST_PAGES: usize = 60;

pub type Pages = Vec<Arc<Exchange>>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Until {
    /// A short page is taken for the last.
    ShortPage,
    /// The API has no more to give.
    TheEnd,
}

/// The first page is asked for as it stands, and is there even if it was refused.
pub async fn walk(
    context: &SequenceContext,
    listing: &Listing,
    first: TestCase,
    until: Until,
) -> Option<Pages> {
    let mut all = vec![context.send(Step::exact(first)).await?];
    let affordable = TIME_FOR_A_WALK.div_duration_f64(all[0].interaction.elapsed) as usize;
    // A count of requests is to give the same run on any machine.
    let most = match context.settings.schedule.stop_after_requests {
        true => MOST_PAGES,
        false => affordable.clamp(FEWEST_PAGES, MOST_PAGES),
    };
    while let [.., last] = &all[..] {
        let keys = pages::keys(listing, last);
        let is_echo =
            all.len() > 2 && all.iter().rev().take(3).all(|it| pages::keys(listing, it) == keys);
        let is_over = match until {
            Until::ShortPage => pages::looks_last(listing, last),
            Until::TheEnd => pages::is_last(listing, last),
        };
        let next = next(listing, &all).filter(|_| !is_over && !is_echo && all.len() < most);
        let Some(next) = next else { break };
        all.push(context.send(Step::exact(next)).await?);
    }
    Some(all)
}

pub fn sized(listing: &Listing, case: &TestCase, size: usize) -> TestCase {
    let mut case = refresh::copy(case);
    listing.size.iter().for_each(|place| case.set(place, size.into(), Origin::RANDOM));
    case
}

fn next(listing: &Listing, all: &[Arc<Exchange>]) -> Option<TestCase> {
    let last = all.last()?;
    let mut case = refresh::copy(last.case());
    let (place, value): (&Place, Value) = match &listing.paging {
        Paging::Link => return follow(last),
        Paging::Cursor { parameter } => (parameter, pages::next_cursor(last)?),
        Paging::Key { parameter } => {
            (parameter, pages::items(listing, last).last()?.get(&listing.key)?.clone())
        }
        Paging::Offset { parameter } => {
            let step = |page: &Arc<Exchange>| {
                pages::items(listing, page)
                    .len()
                    .min(pages::size(listing, page).unwrap_or(usize::MAX))
            };
            (parameter, all.iter().map(step).sum::<usize>().into())
        }
        Paging::Page { parameter, first } => (parameter, (first + all.len() as i64).into()),
        Paging::Nothing => return None,
    };
    case.set(place, value, Origin::LEARNED);
    Some(case)
}

/// Only the link's query is taken, so the request stays with this operation of this API.
fn follow(page: &Exchange) -> Option<TestCase> {
    let link =
        Url::parse(&page.interaction.request.url).ok()?.join(pages::next_link(page)?).ok()?;
    let mut case = refresh::copy(page.case());
    case.parameters.retain(|it| it.location != Location::Query);
    for (name, text) in
        link.query_pairs().filter(|(name, _)| !is_secret_name(name) || is_token(name))
    {
        let place = Place::parameter(Location::Query, &Arc::from(&*name));
        // What is repeated keeps its type, and where it came from.
        let sent = page.case().get(&place).zip(page.case().origin(&place));
        let is_repeated = |value: &Value| text_of(value.get(0).unwrap_or(value)) == text;
        match sent.filter(|(value, _)| is_repeated(value)) {
            Some((value, origin)) => case.set(&place, value.clone(), origin.clone()),
            None => case.set(&place, text.into(), Origin::LEARNED),
        }
    }
    Some(case)
}

fn is_token(name: &str) -> bool {
    has_word(name, &["token"])
}
