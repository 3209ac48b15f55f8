//! Whether a fault depends on data that its steps do not make, and the writes that may have made it.

use std::sync::Arc;

use super::attempts::Attempts;
use super::shrink::WorkingSteps;
use crate::checks::{BROKEN_RULE, Sighting, Trigger, with_prerequisites};
use crate::document::Location;
use crate::exchange::{Derivation, Exchange, TestCase};
use crate::safety::Effect;
use crate::sequences::tuning::*;

/// Whether the fault rests on something that this server holds and the steps do not make. That
/// stays here while the steps are sent, so they prove nothing.
pub fn needs_data(attempts: &Attempts, steps: &WorkingSteps, trigger: Option<&Trigger>) -> bool {
    attempts.sighting.history.is_unknown
        || only_finds_its_resource(attempts, steps)
        || finds_the_old_resource(attempts, steps)
        || trigger.is_some_and(|it| was_accepted(&attempts.sighting, steps, it))
        || came_with_other_data(attempts, steps, trigger)
}

/// The path names one of the run's resources, and no step creates anything.
fn only_finds_its_resource(attempts: &Attempts, steps: &WorkingSteps) -> bool {
    names_its_own(&steps.case) && steps.setup.cases.iter().all(|it| is_read(attempts, it))
}

/// A creation with a fixed key only found the resource of the sighting again.
fn finds_the_old_resource(attempts: &Attempts, steps: &WorkingSteps) -> bool {
    let path = |it: &Exchange| it.interaction.request.url.split('?').next().map(str::to_owned);
    let is_fixed = attempts.keeps_chosen_keys
        || steps.setup.cases.iter().any(|it| it.mutation.is_some() || !it.is_meant_to_work());
    is_fixed
        && names_its_own(&steps.case)
        && path(&attempts.sighting.exchange) == path(&steps.shown)
}

/// The request used to work, now fails whatever it carries, and names nothing, or only what a list
/// happened to show.
fn came_with_other_data(
    attempts: &Attempts,
    steps: &WorkingSteps,
    trigger: Option<&Trigger>,
) -> bool {
    let has_no_trigger = trigger
        .map_or(steps.case.mutation.is_none() || steps.shown.succeeded(), |it| it.parts.is_empty());
    // A list may break a rule by what an earlier run left in it.
    let is_of_its_items = attempts.sighting.fault.cause.kind.code == BROKEN_RULE
        && attempts.context.graph.lifecycles().any(|it| it.list == Some(steps.case.op));
    let has_changed = match steps.shown.succeeded() {
        true => !attempts.sighting.history.nearby.is_empty() || is_of_its_items,
        false => attempts.shared.accepted(steps.case.op).is_some(),
    };
    let is_echo = steps.shown.succeeded() && !steps.shown.interaction.request.method.is_safe();
    let names_a_listed = derived_keys(&steps.case).any(|key| {
        !key.own && key.recipe.as_ref().is_some_and(|it| is_read(attempts, &it.test_case))
    });
    has_no_trigger && has_changed && (names_a_listed || steps.setup.cases.is_empty() && !is_echo)
}

fn derived_keys(case: &TestCase) -> impl Iterator<Item = &Arc<Derivation>> {
    let keys = case.origins().filter(|(place, _)| place.location == Location::Path);
    keys.filter_map(|(_, origin)| origin.derivation())
}

fn names_its_own(case: &TestCase) -> bool {
    derived_keys(case).any(|key| key.own)
}

fn is_read(attempts: &Attempts, case: &TestCase) -> bool {
    attempts.context.graph.model(case.op).effect == Effect::Reads
}

/// Whether the one value that a request needs has been accepted too, beside no more others.
fn was_accepted(sighting: &Sighting, steps: &WorkingSteps, trigger: &Trigger) -> bool {
    let Sighting { exchange, history, .. } = sighting;
    let is_stateless = trigger.state.is_empty() && !trigger.has_odd_part();
    let [place] = &steps.needed[..] else { return false };
    let fewest = history.fewest_values_with(place.name());
    steps.setup.writes.is_empty()
        && (steps.setup.cases.is_empty() || place.location != Location::Path && is_stateless)
        && steps.case.get(place) == exchange.case().get(place)
        && fewest.is_some_and(|fewest| fewest <= steps.case.named_values().count())
}

/// The run's writes that a fault may have come of, though no step names what they made. A list
/// that crashes with ordinary parameters may do so on one of its items.
pub fn scenery(
    attempts: &Attempts,
    steps: &WorkingSteps,
    needs_data: bool,
    trigger: Option<&Trigger>,
) -> Vec<Arc<TestCase>> {
    let Sighting { fault, history, .. } = &*attempts.sighting;
    let nearby = history.nearby.iter().map(|recipe| recipe.test_case.clone());
    let is_ordinary = fault.cause.kind.is_crash()
        && steps.setup.cases.is_empty()
        && trigger.is_some_and(|it| !it.has_odd_part());
    match attempts.context.graph.lifecycles().find(|life| life.list == Some(steps.case.op)) {
        _ if needs_data => nearby.collect(),
        Some(life) if is_ordinary => {
            nearby.filter(|it| it.op == life.create).take(ITEMS_OF_A_LIST).collect()
        }
        _ => Vec::new(),
    }
}

/// Whether a request that was accepted is accepted still, on its resources or else on new ones. If
/// not, something outside them may have changed.
pub async fn still_works(attempts: &mut Attempts) -> bool {
    let Some(accepted) = attempts.shared.accepted(attempts.sighting.exchange.op()) else {
        return true;
    };
    for cases in [vec![accepted.clone()], with_prerequisites([&accepted])] {
        let mut playback = attempts.blank.fork();
        for case in cases.iter().filter(|case| case.id != accepted.id) {
            playback.play(case).await;
        }
        attempts.allow(1);
        attempts.send(&mut playback, &accepted, 1).await;
        if playback.exchange_for(accepted.id).is_some_and(|it| it.succeeded()) {
            return true;
        }
    }
    false
}

/// Where the needed values came from that no step gives. They may name what only this server has.
pub fn outside_sources(steps: &WorkingSteps) -> Vec<Arc<TestCase>> {
    let origins = steps.needed.iter().filter_map(|place| {
        steps.case.get(place).filter(|value| value.is_number()).and(steps.case.origin(place))
    });
    let recipes = origins.filter_map(|origin| origin.derivation()?.recipe.as_ref());
    let is_a_step = |id| steps.setup.cases.iter().any(|case| case.id == id);
    recipes.filter(|it| !is_a_step(it.exchange)).map(|it| it.test_case.clone()).collect()
}

/// Writes to other collections that a crash on ordinary values may have come of: those that share a
/// value which it needs, or else the latest of each operation.
pub fn surroundings(
    attempts: &Attempts,
    steps: &WorkingSteps,
    trigger: &Trigger,
) -> Vec<Arc<TestCase>> {
    let Sighting { fault, history, .. } = &*attempts.sighting;
    if !fault.cause.kind.is_crash() || trigger.has_odd_part() {
        return Vec::new();
    }
    let own = || steps.setup.cases.iter().map(|it| it.op).chain([steps.case.op]);
    let writes = history.anywhere.iter().map(|recipe| &recipe.test_case);
    let writes = writes.filter(|write| own().all(|op| op != write.op));
    let needed = steps.needed.iter().filter_map(|place| steps.case.get(place));
    let needed: Vec<_> = needed.filter(|value| !value.is_boolean()).collect();
    let sharing =
        writes.clone().filter(|write| write.named_values().any(|(_, it)| needed.contains(&it)));
    let mut chosen: Vec<_> = sharing.take(WRITES_OF_ONE_KIND).cloned().collect();
    for write in writes.filter(|_| trigger.needs_data) {
        let alike = chosen.iter().filter(|it| it.op == write.op).count();
        if alike < WRITES_OF_ONE_KIND && chosen.len() < MOST_SURROUNDINGS {
            chosen.push(write.clone());
        }
    }
    with_prerequisites(&chosen)
}
