//! Makes the steps before a failing request plainer, and so finds the stored value that it needs.

use std::sync::Arc;

use indexmap::IndexSet;
use serde_json::Value;

use super::attempts::{Attempts, Setup};
use super::shrink::{Edit, WorkingSteps, reversion};
use crate::checks::{Precondition, Root, TriggerPart, ValueKind, is_a_key};
use crate::document::{Api, Location};
use crate::exchange::{Origin, Place, TestCase, input_at, inputs};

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
    let shown = shown_after(attempts, best, plan).await?;
    Some(shown.map(|steps| *best = steps).is_some())
}

/// The same, which gives the steps if it shows.
async fn shown_after(
    attempts: &mut Attempts,
    best: &WorkingSteps,
    plan: Setup,
) -> Option<Option<WorkingSteps>> {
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
    let Some(shown) = attempts.send(&mut playback, &best.case, 1).await else { return Some(None) };
    let steps = WorkingSteps::new(setup, best.case.clone(), shown);
    (!playback.lacked_a_value).then(|| Some(WorkingSteps { needed: best.needed.clone(), ..steps }))
}

/// Where the last request has nothing odd, an earlier one may have stored the trigger.
pub async fn needed_values(attempts: &mut Attempts, best: &mut WorkingSteps) -> Vec<Precondition> {
    let (api, mut needed) = (attempts.context.graph.api.clone(), Vec::new());
    let (mut odd, mut members) = (Vec::new(), Vec::new());
    for (at, case) in best.setup.cases.iter().enumerate().filter(|_| best.needed.is_empty()) {
        let sent = sent_parts(&api, case);
        odd.extend(odd_parts(&api, case, &sent).map(|part| (at, part)));
        let is_member = |it: &TriggerPart| matches!(it.kind, ValueKind::Member(_));
        members.extend(sent.into_iter().filter(is_member).map(|part| (at, part)));
    }
    let routes: Vec<_> = best.setup.cases.iter().map(|it| api.operation(it.op).route()).collect();
    for (at, part) in odd.into_iter().take(2 * MOST_SUSPECTS) {
        let mut plan = best.setup.clone();
        let (case, place) = (Arc::make_mut(&mut plan.cases[at]), part.place.clone());
        let edit = match part.kind {
            ValueKind::Zero | ValueKind::Negative => Edit(place, Some((1.into(), Origin::RANDOM))),
            _ => reversion(attempts, case, &place).unwrap_or(Edit(place, None)),
        };
        edit.apply(case);
        if adopts(attempts, best, plan).await == Some(false) {
            needed.push(Precondition { route: routes[at].clone(), part: Some(part) });
        }
    }
    // Only where the message says nothing must a state be told from the others.
    let is_hidden = attempts.sighting.fault.cause.root == Root::Hidden;
    for (at, part) in members.into_iter().rev().take(2 * MOST_SUSPECTS) {
        if is_hidden
            && needed.is_empty()
            && takes_this_member(attempts, best, at, &part.place).await
        {
            needed.push(Precondition { route: routes[at].clone(), part: Some(part) });
        }
    }
    needed
}

/// Whether the fault stays away with another value of a flag or an enumeration in an earlier step.
async fn takes_this_member(
    attempts: &mut Attempts,
    best: &WorkingSteps,
    step: usize,
    place: &Place,
) -> bool {
    let (api, case) = (attempts.context.graph.api.clone(), &best.setup.cases[step]);
    let input = input_at(&api, api.operation(case.op), place);
    let mut others = match case.get(place) {
        Some(Value::Bool(flag)) => vec![Value::Bool(!flag)],
        _ => input.map_or(Vec::new(), |it| api.schemas.shape(it.schema).enumeration.to_vec()),
    };
    others.retain(|other| !other.is_null() && Some(other) != case.get(place));
    for other in others.into_iter().take(MOST_SUSPECTS) {
        let mut plan = best.setup.clone();
        Edit(place.clone(), Some((other, Origin::RANDOM)))
            .apply(Arc::make_mut(&mut plan.cases[step]));
        if matches!(shown_after(attempts, best, plan).await, Some(None)) {
            return true;
        }
    }
    false
}

fn sent_parts(api: &Api, case: &TestCase) -> Vec<TriggerPart> {
    let inputs = inputs(api, api.operation(case.op));
    let sent = inputs.iter().map(|input| &input.place);
    let sent = sent.filter(|it| it.location != Location::Path && case.get(it).is_some());
    sent.map(|place| TriggerPart::at(api, case, place)).collect()
}

/// An ordinary request may have a zero too, which something may later be divided by.
fn odd_parts(
    api: &Api,
    case: &TestCase,
    sent: &[TriggerPart],
) -> impl Iterator<Item = TriggerPart> + use<> {
    let fuzzed = case.probed_places().map(|place| TriggerPart::at(api, case, &place));
    let numbers = sent.iter().filter(|it| {
        it.place.location == Location::Body
            && matches!(it.kind, ValueKind::Zero | ValueKind::Negative)
    });
    let all = TriggerPart::suspected(api, case).into_iter().chain(numbers.cloned()).chain(fuzzed);
    let odd: IndexSet<_> =
        all.filter(|it| !matches!(it.kind, ValueKind::Member(_) | ValueKind::Any)).collect();
    odd.into_iter().take(MOST_SUSPECTS)
}
