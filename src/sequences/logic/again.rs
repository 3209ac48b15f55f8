//! Replaying the steps of a finding that carries an expectation.

use std::sync::Arc;
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::lists::paging::sizes;
use super::lists::walk::{Until, sized, walk};
use crate::checks::expected::{self, pages};
use crate::exchange::{Claim, Exchange, Expectation, Id, TestCase};
use crate::sequences::SequenceContext;
use crate::sequences::playback::Playback;

const FEWEST_ITEMS: usize = 3;

/// What is wrong, which is nothing if the expectation holds; or why that cannot be told.
///
/// Each step has the status that it got in the run. Pages are turned as this server leads.
pub async fn judge_again(
    context: &SequenceContext,
    mut playback: Playback,
    steps: &[(TestCase, Option<u16>)],
    Expectation { given, seen, claim, .. }: &Expectation,
) -> Result<Vec<String>, String> {
    let mut played: FxHashMap<Id, Vec<Arc<Exchange>>> = FxHashMap::default();
    let gather = |played: &FxHashMap<_, Vec<_>>, ids: &[Id]| -> Vec<Arc<Exchange>> {
        ids.iter().filter_map(|id| played.get(id)).flatten().cloned().collect()
    };
    let is_of_pages = matches!(claim, Claim::EachOnce { .. });
    for (number, (case, status)) in (1..).zip(steps) {
        let role = [seen, given].into_iter().find(|ids| ids.contains(&case.id));
        let (is_seen, is_first) = (role == Some(seen), role.is_some_and(|ids| ids[0] == case.id));
        let is_read = context.graph.api.operation(case.op).method.is_safe();
        if let Claim::Meets { waited_millis, .. } = claim {
            // Any step may be one that had to be waited for.
            if is_seen || is_read {
                context.pause(Duration::from_millis((*waited_millis).into())).await;
            }
        } else if is_seen
            && is_read
            && is_first
            && !matches!(claim, Claim::Ordered { .. } | Claim::Refused)
        {
            context.pause(context.settings.checks.settle_time / 2).await;
        }
        let exchanges = match claim.listing().filter(|_| is_seen || is_of_pages && role.is_some()) {
            Some(_) if !is_first => continue,
            Some(listing) => walk(context, listing, playback.prepare(case), Until::TheEnd).await,
            None if is_seen && claim.is_race() && !is_read => match is_first {
                true => Some(context.send_together(playback.prepare(case)).await),
                false => continue,
            },
            None => playback.play(case).await.map(|answer| vec![answer.exchange]),
        };
        let why = playback.veto.map_or("it could not be built", |veto| veto.words().1);
        let exchanges = exchanges.filter(|it| !it.is_empty());
        let exchanges =
            exchanges.ok_or(format!("step {number}, {}, was not sent: {why}", case.operation))?;
        let (now, was_accepted) =
            (exchanges[0].clone(), status.is_none_or(|it| (200..300).contains(&it)));
        played.insert(case.id, exchanges);
        if !is_seen && now.succeeded() != was_accepted {
            // Refusing the value is one way to mend it.
            let is_mended =
                role.is_some() && matches!(claim, Claim::ReadsBack { .. } | Claim::Ignores { .. });
            let evidence =
                expected::evidence(claim, &gather(&played, given), std::slice::from_ref(&now));
            let answer = now
                .status()
                .map_or("got no reply".to_owned(), |status| format!("answered {status}"));
            return evidence
                .filter(|it| is_mended && it.is_empty())
                .ok_or(format!("step {number}, {}, {answer}", case.operation));
        }
    }
    let (given, seen) = (gather(&played, given), gather(&played, seen));
    let mut evidence = expected::evidence(claim, &given, &seen).ok_or("the replies do not tell")?;
    // What goes wrong at the end of a page depends on how many items this server has.
    if let Claim::EachOnce { listing }
    | Claim::Total { listing, .. }
    | Claim::Ordered { listing, .. } = claim
    {
        let count = seen.iter().map(|page| pages::items(listing, page).len()).sum();
        if count < FEWEST_ITEMS && is_of_pages && evidence.is_empty() {
            return Err("the list has too few items to turn pages".to_owned());
        }
        for size in sizes(2, count, listing.longest_page).into_iter().chain([1]) {
            if evidence.is_empty()
                && let Some(seen) =
                    walk(context, listing, sized(listing, seen[0].case(), size), Until::TheEnd)
                        .await
            {
                evidence = expected::evidence(claim, &given, &seen).unwrap_or_default();
            }
        }
    }
    Ok(evidence)
}
