//! Makes the steps before a failing request plainer, and so finds the stored value that it needs.

use std::sync::Arc;

use indexmap::IndexSet;
use serde_json::Value;

use super::attempts::{Attempts, Setup};
use super::shrink::{Edit, WorkingSteps, reversion};
use crate::checks::{Precondition, TriggerPart, ValueKind, is_a_key};
use crate::document::{Api, Location};
use crate::exchange::{Origin, Place, TestCase, inputs};

/// In one request.
const MOST_SUSPECTS: usize = 3;

/// Leaves out all that is optional, or else the optional keys, and the steps that only those needed.
pub async fn simplify(attempts: &mut Attempts, best: &mut WorkingSteps) {
    let api = attempts.context.graph.api.clone();
    for only_keys in [false, true] {
        let Setup { mut cases, writes, .. } = best.setup.clone();
        let mut is_plainer = false;
        for case in &mut cases {
            for place in optional(&api, case, only_keys) {
                Edit(place, None).apply(Arc::make_mut(case));
                is_plainer = true;
            }
        }
        let sources = |case: &TestCase| -> Vec<_> {
            case.origins().filter_map(|(_, origin)| Some(origin.derivation()?.from)).collect()
        };
        let mut needed = sources(&best.case);
        needed.extend(writes.iter().map(|write| write.id));
        for case in cases.iter().rev() {
            if needed.contains(&case.id) {
                needed.extend(sources(case));
            }
        }
        cases.retain(|case| needed.contains(&case.id));
        if is_plainer
            && adopts(attempts, best, Setup { cases, ..best.setup.clone() }).await == Some(true)
        {
            return;
        }
    }
}

/// The outermost places that a request could do without. Its names stay, since later steps may use them.
fn optional(api: &Api, case: &TestCase, only_keys: bool) -> Vec<Place> {
    let inputs = inputs(api, api.operation(case.op)).into_iter();
    let optional = inputs.filter(|it| !it.required && !it.essential && it.place != Place::body());
    let is_spare = |place: &Place| {
        case.get(place).and(case.origin(place)).is_some_and(|origin| match only_keys {
            true => is_a_key(place, origin) || origin.is(&Origin::ABSENT),
            false => !origin.is_given() && !origin.is(&Origin::FRESH),
        })
    };
    let is_verbatim = case.body.as_ref().is_some_and(|body| body.sent_as.is_some());
    optional.map(|it| it.place).filter(|place| !is_verbatim && is_spare(place)).collect()
}

/// Whether the fault shows after these steps too. `None` if they could not all be sent.
async fn adopts(attempts: &mut Attempts, best: &mut WorkingSteps, plan: Setup) -> Option<bool> {
    attempts.allow_one_more();
    let mut setup = attempts.play(plan.cases, plan.writes).await?;
    // If a plainer write is refused, that says nothing of its values.
    let is_refused = |steps: &Setup, case: &TestCase| {
        let sent = steps.playback.exchange_for(case.id);
        sent.is_none_or(|it| !it.succeeded() && it.status() != Some(500))
    };
    let is_as_before =
        |case: &Arc<TestCase>| !is_refused(&setup, case) || is_refused(&best.setup, case);
    setup.cases.iter().all(is_as_before).then_some(())?;
    let mut playback = setup.playback.fork();
    let Some(shown) = attempts.send(&mut playback, &best.case, 1).await else { return Some(false) };
    (!playback.lacked_a_value).then_some(())?;
    *best = WorkingSteps {
        needed: best.needed.clone(),
        ..WorkingSteps::new(setup, best.case.clone(), shown)
    };
    Some(true)
}

/// Where the last request has nothing odd, an earlier one may have stored the trigger.
pub async fn needed_values(attempts: &mut Attempts, best: &mut WorkingSteps) -> Vec<Precondition> {
    let (api, mut needed) = (attempts.context.graph.api.clone(), Vec::new());
    let cases = best.setup.cases.iter().filter(|_| best.needed.is_empty());
    let of_step = |(at, case): (usize, &Arc<TestCase>)| {
        suspects(&api, case).into_iter().map(move |part| (at, part))
    };
    for (at, part) in
        cases.enumerate().flat_map(of_step).take(2 * MOST_SUSPECTS).collect::<Vec<_>>()
    {
        let mut plan = best.setup.clone();
        let (case, place) = (Arc::make_mut(&mut plan.cases[at]), part.place.clone());
        let edit = match part.kind {
            ValueKind::Zero => Edit(place, Some((1.into(), Origin::RANDOM))),
            _ => reversion(attempts, case, &place).unwrap_or(Edit(place, None)),
        };
        edit.apply(case);
        let route = api.operation(case.op).route();
        if adopts(attempts, best, plan).await == Some(false) {
            needed.push(Precondition { route, part: Some(part) });
        }
    }
    needed
}

/// The odd values of an earlier request. An ordinary one may have a zero too, which something may
/// later be divided by.
fn suspects(api: &Api, case: &TestCase) -> Vec<TriggerPart> {
    let fuzzed = case.probed_places().map(|place| TriggerPart::at(api, case, &place));
    let places = inputs(api, api.operation(case.op)).into_iter().map(|input| input.place);
    let zeros = places.filter(|it| {
        it.location == Location::Body && case.get(it).and_then(Value::as_f64) == Some(0.0)
    });
    let zeros = zeros.map(|place| TriggerPart { place, kind: ValueKind::Zero });
    let all = TriggerPart::suspected(api, case).into_iter().chain(zeros).chain(fuzzed);
    let odd: IndexSet<_> =
        all.filter(|it| !matches!(it.kind, ValueKind::Member(_) | ValueKind::Any)).collect();
    odd.into_iter().take(MOST_SUSPECTS).collect()
}
