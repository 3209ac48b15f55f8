//! F930 and F931: walking the pages at several sizes, and the total.

use super::OpenList;
use super::opening::starting;
use super::walk::{Pages, Until, sized, walk};
use crate::checks::expected::{self, pages};
use crate::checks::{BROKEN_PAGING, Reason, WRONG_TOTAL};
use crate::exchange::{Claim, Exchange, Listing, Paging, Place, Spot, Step, TestCase};
use crate::sequences::logic::check_run::{CheckRun, about};
use crate::sequences::logic::renewal::renewed;

/// A larger list is also walked in about so many pages, to see its end.
const PAGES_OF_A_WHOLE_WALK: usize = 4;
const WORDS_OF_AN_ESTIMATE: [&str; 3] = ["estimat", "approximat", "roughly"];

const BUSY: Reason =
    Reason { what: "the paging", reason: "listChanged", why: "the list changed during the walk" };

/// The size that gives a whole list in a few pages.
pub fn share(smallest: usize, count: usize) -> usize {
    (count / PAGES_OF_A_WHOLE_WALK).max(smallest)
}

/// Small ones; then one that leaves a part of a page, at best one item, and one that may leave none.
pub fn sizes(smallest: usize, count: usize, longest: usize) -> Vec<usize> {
    let from = share(smallest, count);
    let lone = (from..=longest).find(|size| count % size == 1);
    let uneven = lone.or((from..).take(9).find(|size| !count.is_multiple_of(*size)));
    let even = (from..=count).find(|size| count.is_multiple_of(*size));
    let mut sizes = vec![smallest + 1];
    for size in uneven.into_iter().chain(even).chain([smallest]) {
        sizes.extend((!sizes.contains(&size)).then_some(size));
    }
    sizes.truncate(3);
    sizes
}

/// False if the pages cannot be relied on.
pub async fn try_paging(check: &mut CheckRun, list: &OpenList) -> bool {
    let ways = if list.pagings.is_empty() { &[Paging::Nothing][..] } else { &list.pagings };
    for paging in ways {
        let listing = Listing { paging: paging.clone(), ..list.listing.clone() };
        let mut request = list.request.clone();
        if let Paging::Page { parameter, .. } = &list.listing.paging {
            request.remove(parameter);
        }
        let (request, summary) =
            (starting(&listing, &request), "Walking the pages does not give each item once");
        let sizes = sizes(list.smallest_size, list.keys(&list.pages).len(), listing.longest_page);
        if try_walks(check, list, &listing, &request, &sizes, summary).await == Some(false) {
            return false;
        }
    }
    try_total(check, list, &list.pages, "The total disagrees with the pages").await;
    true
}

/// Compares each walk with the longest pages of the same request, from before and after it.
pub async fn try_walks(
    check: &mut CheckRun,
    list: &OpenList,
    listing: &Listing,
    request: &TestCase,
    sizes: &[usize],
    summary: &str,
) -> Option<bool> {
    let (context, op) = (check.context.clone(), request.op);
    (check.wants(BROKEN_PAGING, op)
        && (listing.size.is_some() || listing.paging != Paging::Nothing))
        .then_some(())?;
    let whole = async || walk(&context, listing, request.clone(), Until::ShortPage).await;
    let most =
        list.request.get(listing.size.as_ref().unwrap_or(&Place::body())).and_then(pages::count_in);
    let mut known = whole().await?;
    let sizes = sizes.iter().filter(|size| most.is_none_or(|most| **size <= most));
    for &size in sizes.take(if listing.size.is_some() { usize::MAX } else { 1 }) {
        let seen = walk(&context, listing, sized(listing, request, size), Until::TheEnd).await?;
        // A page that looked like the last may only have been capped.
        if known.len() == 1 && list.keys(&seen).len() > list.keys(&known).len() {
            known = walk(&context, listing, request.clone(), Until::TheEnd).await?;
        }
        let claim = Claim::EachOnce { listing: listing.clone() };
        // The longest pages may be wrong too, and lack what these show.
        let pairs = [(&known, &seen), (&seen, &known)];
        let objections = |given: &Pages, seen: &Pages| {
            expected::evidence(&claim, given, seen).unwrap_or_default()
        };
        let is_wrong = |(given, seen): &(&Pages, &Pages)| !objections(given, seen).is_empty();
        let Some((given, seen)) =
            pairs.into_iter().take(1 + usize::from(known.len() > 1)).find(is_wrong)
        else {
            continue;
        };
        let mut after = whole().await?;
        let mut is_sure = is_steady(list, &known, &after);
        // An item may have left the list and come back meanwhile, but not at the same place in two walks.
        if is_sure {
            let again = walk(&context, listing, seen[0].case().clone(), Until::TheEnd).await?;
            after = whole().await?;
            let (first, second) = (objections(given, seen), objections(given, &again));
            is_sure = first.iter().any(|it| second.contains(it)) && is_steady(list, &known, &after);
        }
        if !is_sure {
            check.cannot_tell(BROKEN_PAGING, op, &BUSY);
            known = after;
            continue;
        }
        let (given, seen) = (given.clone(), shortest(&claim, given, seen));
        let creations = list.fixtures.iter().map(|it| &it.creation);
        return check
            .expect(BROKEN_PAGING, summary, claim)
            .after(creations)
            .given(&given)
            .of(&seen);
    }
    Some(true)
}

/// The fewest first pages that show it.
fn shortest(claim: &Claim, given: &Pages, seen: &Pages) -> Pages {
    let shows = |length: &usize| {
        expected::evidence(claim, given, &seen[..*length]).is_some_and(|it| !it.is_empty())
    };
    seen[..(1..seen.len()).find(shows).unwrap_or(seen.len())].to_vec()
}

/// Whether nobody has added or deleted an item in between.
pub fn is_steady(list: &OpenList, before: &Pages, after: &Pages) -> bool {
    let sorted = |pages| {
        let mut keys = list.keys(pages);
        keys.sort();
        keys
    };
    let total =
        |pages: &Pages| pages::totals(&pages[0]).first().and_then(|at| pages[0].value_at(at));
    sorted(before) == sorted(after) && total(before) == total(after)
}

/// `seen` are the pages of any request.
pub async fn try_total(
    check: &mut CheckRun,
    list: &OpenList,
    seen: &Pages,
    summary: &str,
) -> Option<bool> {
    let op = list.request.op;
    (check.wants(WRONG_TOTAL, op) && !check.has_suspected(WRONG_TOTAL, op)).then_some(())?;
    let at = pages::totals(&list.pages[0])
        .into_iter()
        .next()
        .filter(|at| !is_estimate(check, list, at))?;
    let claim = Claim::Total { listing: list.listing.clone(), at: at.clone() };
    let says_total = matches!(&at, Spot::Reply(name) | Spot::Header(name) if name.to_lowercase().contains("total"));
    // A `count` may be of the page. A total that is, shows only where there are several.
    let small = sized(&list.listing, seen[0].case(), list.smallest_size);
    let few = check.send(Step::exact(small), "list a few").await?;
    let told = |page: &Exchange| pages::count_in(&page.value_at(&at)?);
    let is_of_the_page =
        told(&few)? == pages::items(&list.listing, &few).len() && told(&few) != told(&seen[0]);
    let seen = match is_of_the_page {
        true if says_total => {
            let size = list.keys(seen).len() / 2 + 1;
            list.walk(check, sized(&list.listing, seen[0].case(), size)).await?
        }
        true => return None,
        false => seen.clone(),
    };
    if expected::evidence(&claim, &[], &seen)?.is_empty() {
        return Some(true);
    }
    let again = list.walk(check, seen[0].case().clone()).await?;
    (is_steady(list, &seen, &again) && (is_of_the_page || is_exact(check, list, &at).await?))
        .then_some(())?;
    let (deletion, again) =
        after_a_deletion(check, list, &at, &again).await.unwrap_or((Vec::new(), again));
    check
        .expect(WRONG_TOTAL, summary, claim)
        .after(list.fixtures.iter().map(|it| &it.creation).chain(&deletion))
        .of(&again)
}

/// A total that counts the deleted is right on a fresh server, so its steps need a deletion.
/// Gives them and the pages after them, if the total is then further off.
async fn after_a_deletion(
    check: &mut CheckRun,
    list: &OpenList,
    at: &Spot,
    before: &Pages,
) -> Option<(Pages, Pages)> {
    let surplus = |pages: &Pages| {
        pages::count_in(&pages[0].value_at(at)?)?.checked_sub(list.keys(pages).len())
    };
    let (creation, before_it) = (&list.fixtures[0].creation, surplus(before)?);
    let delete = check.context.graph.lifecycle(creation.op())?.delete?;
    let spare = renewed(check, creation.case()).await;
    let spare = check.accepted(Step::exact(spare), "create another").await?;
    let deletion = check.accepted(about(delete, &spare), "delete it").await?;
    let after = list.walk(check, before[0].case().clone()).await?;
    (surplus(&after)? == before_it + 1).then(|| (vec![spare, deletion], after))
}

/// An estimate does not go up by one with each creation.
async fn is_exact(check: &mut CheckRun, list: &OpenList, at: &Spot) -> Option<bool> {
    let mut totals = Vec::new();
    for round in 0..3 {
        if round > 0 {
            let creation = renewed(check, list.fixtures[0].creation.case()).await;
            check.accepted(Step::exact(creation), "create another").await?;
        }
        let page = check.send(Step::exact(list.request.clone()), "count them").await?;
        totals.push(pages::count_in(&page.value_at(at)?)?);
    }
    Some(totals[1] == totals[0] + 1 && totals[2] == totals[1] + 1)
}

/// By what the document says of the operation, or of the member.
fn is_estimate(check: &CheckRun, list: &OpenList, at: &Spot) -> bool {
    let api = &check.context.graph.api;
    let operation = api.operation(list.request.op);
    let reply = operation.reply_for(200);
    let described = match at {
        Spot::Reply(pointer) => {
            let root = reply.and_then(|reply| reply.content.first()?.schema);
            let schema = pointer.split('/').skip(1).fold(root, |schema, name| {
                api.schemas
                    .shape(schema?)
                    .properties
                    .iter()
                    .find(|it| &*it.name == name)
                    .map(|it| it.schema)
            });
            schema.and_then(|schema| api.schemas.shape(schema).description.as_ref())
        }
        Spot::Header(name) => {
            let mut headers = reply.iter().flat_map(|reply| &reply.headers);
            headers
                .find(|it| it.name.eq_ignore_ascii_case(name))
                .and_then(|it| it.description.as_ref())
        }
        _ => None,
    };
    let mut texts = described.into_iter().chain(&operation.description).map(|it| it.to_lowercase());
    texts.any(|text| WORDS_OF_AN_ESTIMATE.iter().any(|word| text.contains(word)))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_sizes_end_on_a_full_page_and_on_a_part_of_one() {
        for count in 7..400_usize {
            let sizes = super::sizes(2, count, 50);
            assert!(
                sizes.iter().any(|size| count % size != 0 && count / size < 7),
                "{count}: {sizes:?}"
            );
            assert!(sizes.iter().any(|size| count % size == 0), "{count}: {sizes:?}");
            assert!(count > 50 || sizes.iter().any(|size| count % size == 1), "{count}: {sizes:?}");
        }
    }
}
