//! Finds the shortest steps that bring a fault back on new resources.

use std::sync::Arc;

use super::attempts::{Attempts, Setup};
use super::outside::{needs_data, outside_sources, scenery, still_works, surroundings};
use super::shrink::{self, WorkingSteps};
use super::unsteady;
use crate::checks::{
    Novelty, Reproduces, Reproduction, ReproductionStep, Root, Severity, Sighting, Trigger,
    with_prerequisites,
};
use crate::document::Location;
use crate::exchange::{Exchange, Input, Origin, Place, TestCase, inputs};
use crate::feedback::ErrorKind;
use crate::generate::{fresh_word, unused_key};
use crate::names::is_free_text;
use crate::safety::Effect;
use crate::sequences::ScriptOutput;
use crate::sequences::tuning::*;

/// Says what it finds as it goes, since the budget may end first. Gives the trigger, if any holds.
pub async fn confirm(mut attempts: Attempts) -> Option<Trigger> {
    let (sighting, attempts) = (attempts.sighting.clone(), &mut attempts);
    let (cause, outcome) = (&sighting.fault.cause, &sighting.exchange.interaction.outcome);
    // Each try at a hang takes the whole timeout.
    let is_hang = outcome.status().is_none();
    attempts.allow(if is_hang { 1 } else { ATTEMPTS_TO_CONFIRM });
    (!outcome.is_outage() || attempts.is_api_up().await).then_some(())?;
    let Some(mut steps) = find_steps_from_nothing(attempts, is_hang).await else {
        let found = unsteady::try_again(attempts).await;
        tell(attempts, found.filter(|_| sighting.fault.novelty <= Novelty::Variant)?);
        return None;
    };
    (!outcome.is_outage() || is_hang || attempts.is_api_up().await).then_some(())?;
    let unshrunk = reproduction(attempts, &steps, None);
    tell(attempts, unshrunk.clone());
    if cause.kind.severity == Severity::Warning || is_hang {
        return Some(Trigger::default());
    }
    // Where the trigger is all that tells one bug from another, it is worth more requests.
    // One odd change to an accepted request is as good as identified.
    let is_plain = sighting.fault.variant.suspect.iter().any(|it| it.kind.is_odd())
        && steps.case.mutation.is_some();
    let is_hidden = cause.root == Root::Hidden && !is_plain;
    attempts.allow(if is_hidden { ATTEMPTS_TO_IDENTIFY } else { ATTEMPTS_TO_SHRINK });
    let passed = attempts.passed;
    let mut trigger = shrink::shrink(attempts, &mut steps).await;
    // Until some request does not fail, nothing shows that the trigger matters.
    let is_unproved =
        trigger == Trigger::default() || attempts.passed == passed && !attempts.sets_settings;
    // A fault that comes and goes shrinks to anything.
    let checks = if cause.root == Root::Hidden || steps.case.mutation.is_none() {
        CHECKS_OF_AN_IDENTITY
    } else {
        1
    };
    attempts.allow(2 * checks);
    let is_write = attempts.context.graph.model(steps.case.op).effect != Effect::Reads;
    // An attempt that crashed may have stored its value first, so that any later one crashes too.
    steps.is_spoilt |= is_write && !steps.setup.cases.is_empty();
    for _ in 0..checks {
        if !shrink::shows_again(attempts, &mut steps).await && !attempts.is_called_off {
            tell(
                attempts,
                Reproduction { reproduces: Reproduces::Sometimes, from_nothing: false, ..unshrunk },
            );
            return None;
        }
    }
    trigger.needs_data = needs_data(attempts, &steps, Some(&trigger))
        || !outside_sources(&steps).is_empty()
        || steps.setup.writes.iter().any(|write| attempts.shared.needs_data(write.op))
        || cause.kind.is_crash() && is_unproved && !still_works(attempts).await;
    tell(attempts, reproduction(attempts, &steps, Some(trigger.clone())));
    Some(trigger)
}

fn tell(attempts: &Attempts, reproduction: Reproduction) {
    attempts.context.output(ScriptOutput::Reproduction(reproduction.into()));
}

/// With the singletons as they were before the run, or else after the run's writes to them.
async fn find_steps_from_nothing(attempts: &mut Attempts, is_hang: bool) -> Option<WorkingSteps> {
    let sighting = attempts.sighting.clone();
    if is_hang || sighting.fault.cause.kind.severity == Severity::Warning {
        return find_steps(attempts, is_hang).await;
    }
    attempts.put_settings_back().await;
    if let found @ Some(_) = find_steps(attempts, false).await {
        return found;
    }
    let mut writes = sighting.history.settings.writes.clone();
    writes.first()?;
    writes.extend(sighting.writes());
    writes.sort_by_key(|write| write.id);
    writes.dedup_by_key(|write| write.id);
    (attempts.sets_settings, attempts.keeps_chosen_keys) = (true, false);
    attempts.allow(ATTEMPTS_TO_SHORTEN_A_HISTORY);
    let steps = try_after(attempts, &writes, sighting.exchange.case()).await?;
    Some(WorkingSteps { is_spoilt: true, ..fewest_writes(attempts, steps).await })
}

/// From the fewest requests to the whole history of the resources that the request named.
async fn find_steps(attempts: &mut Attempts, is_hang: bool) -> Option<WorkingSteps> {
    let sighting = attempts.sighting.clone();
    let (case, history) = (sighting.exchange.case(), sighting.writes());
    if is_hang {
        return try_after(attempts, &history, case).await;
    }
    if let Some(case) = naming_nothing(attempts) {
        let mut setup = attempts.play(Vec::new(), Vec::new()).await?;
        if let Some(shown) = attempts.send(&mut setup.playback.fork(), &case, 1).await {
            return Some(WorkingSteps::new(setup, case, shown));
        }
    }
    if let Some(case) = with_new_names(attempts)
        && let Some(steps) = try_after(attempts, &[], &case).await
    {
        return Some(steps);
    }
    if let Some(steps) = with_the_least_history(attempts).await {
        return Some(steps);
    }
    // The chosen key may itself be the trigger.
    attempts.keeps_chosen_keys = !attempts.chosen_keys().is_empty();
    attempts.keeps_chosen_keys.then_some(())?;
    with_the_least_history(attempts).await
}

async fn with_the_least_history(attempts: &mut Attempts) -> Option<WorkingSteps> {
    let sighting = attempts.sighting.clone();
    let (case, history) = (sighting.exchange.case(), sighting.writes());
    let mut lengths = vec![0, history.len().min(1), history.len()];
    lengths.dedup();
    for length in lengths {
        let (writes, answered) = (&history[history.len() - length..], attempts.answered);
        let mut steps = try_after(attempts, writes, case).await;
        // A set-up that failed by chance would make the next write look needed.
        if attempts.answered == answered && length < history.len() {
            steps = try_after(attempts, writes, case).await;
        }
        if let Some(steps) = steps {
            attempts.allow(ATTEMPTS_TO_SHORTEN_A_HISTORY);
            let steps = fewest_writes(attempts, steps).await;
            return Some(without_the_last_write(attempts, steps).await);
        }
    }
    None
}

async fn try_after(
    attempts: &mut Attempts,
    writes: &[Arc<TestCase>],
    case: &TestCase,
) -> Option<WorkingSteps> {
    let mut setup = attempts.set_up(writes).await?;
    let mut after = setup.playback.fork();
    if let Some(shown) = attempts.send(&mut after, case, 1).await {
        return Some(WorkingSteps::new(setup, case.clone(), shown));
    }
    // It may take a duplicate, or a transition that has been made already.
    let first = after.last().filter(|first| first.succeeded() && writes.is_empty())?;
    (!first.interaction.request.method.is_safe()).then_some(())?;
    let shown = attempts.send(&mut after.fork(), case, 1).await?;
    let first = Arc::new(case.clone());
    setup.cases.push(first.clone());
    Some(WorkingSteps::new(
        Setup { writes: vec![first], playback: after, ..setup },
        case.clone(),
        shown,
    ))
}

/// Drops half of the history at a time, and then ever smaller parts.
async fn fewest_writes(attempts: &mut Attempts, mut steps: WorkingSteps) -> WorkingSteps {
    let (mut part, mut at) = (steps.setup.writes.len().div_ceil(2), 0);
    while steps.setup.writes.len() > 1 && part > 0 && attempts.can_go_on() {
        let mut writes = steps.setup.writes.clone();
        writes.drain(at..writes.len().min(at + part));
        let shorter =
            if writes.is_empty() { None } else { try_after(attempts, &writes, &steps.case).await };
        match shorter {
            Some(shorter) => steps = shorter,
            None => at += part,
        }
        if at >= steps.setup.writes.len() {
            (part, at) = (if part == 1 { 0 } else { part.div_ceil(2) }, 0);
        }
    }
    steps
}

/// A write may matter only for what had to be created for it.
async fn without_the_last_write(attempts: &mut Attempts, mut steps: WorkingSteps) -> WorkingSteps {
    let needed = with_prerequisites([&attempts.sighting.exchange.interaction.test_case]);
    while let [write] = &steps.setup.writes[..] {
        let mut earlier = with_prerequisites([write]);
        earlier.retain(|case| case.id != write.id && needed.iter().all(|it| it.id != case.id));
        let Some(latest) = earlier.pop() else { break };
        let Some(shorter) = try_after(attempts, &[latest], &steps.case).await else { break };
        steps = shorter;
    }
    steps
}

/// A request that met a name which was taken seems to fail alone, but only on this server.
fn with_new_names(attempts: &mut Attempts) -> Option<TestCase> {
    let Sighting { fault, exchange, history } = &*attempts.sighting;
    let is_taken = fault.cause.root == Root::Hidden
        && attempts.context.graph.model(exchange.op()).effect == Effect::Creates
        && names(attempts).iter().any(|it| history.fewest_values_with(it.name()).is_some());
    (is_taken || ErrorKind::Duplicate.is_said_in(&fault.cause.summary)).then_some(())?;
    renamed(attempts)
}

/// The failing request with names that each playing makes up anew, if it has any.
pub fn renamed(attempts: &mut Attempts) -> Option<TestCase> {
    let (mut case, names) = (attempts.sighting.exchange.case().clone(), names(attempts));
    for place in &names {
        case.mutation.take_if(|change| change.place == *place);
        case.set_in_text_too(place, fresh_word(attempts.blank.rng()).into(), Origin::FRESH);
    }
    (!names.is_empty()).then_some(case)
}

fn names(attempts: &Attempts) -> Vec<Place> {
    let api = &attempts.context.graph.api;
    let is_name = |it: &Input| {
        it.essential && it.place.location == Location::Body && is_free_text(it.place.name())
    };
    let all = inputs(api, api.operation(attempts.sighting.exchange.op()));
    all.into_iter().filter(is_name).map(|it| it.place).collect()
}

/// The failing request with made-up keys, for a fault that comes before anything is looked up.
fn naming_nothing(attempts: &mut Attempts) -> Option<TestCase> {
    let (original, api) = (&attempts.sighting.exchange, &attempts.context.graph.api);
    let has_prerequisites = with_prerequisites([&original.interaction.test_case]).len() > 1;
    (!original.succeeded() && has_prerequisites).then_some(())?;
    let (mut case, inputs) = (original.case().clone(), inputs(api, api.operation(original.op())));
    for (place, _) in original.case().origins().filter(|(_, one)| one.derivation().is_some()) {
        let shape = api.schemas.shape(inputs.iter().find(|input| input.place == place)?.schema);
        let old = case.get(&place).filter(|old| old.is_string() || old.is_number())?;
        let absent = unused_key(shape, attempts.blank.rng())
            .filter(|it| it.is_string() == old.is_string())?;
        case.set(&place, absent, Origin::ABSENT);
    }
    Some(case)
}

/// The requests that it needs, as they were answered.
pub fn steps_of(steps: &WorkingSteps) -> impl Iterator<Item = ReproductionStep> {
    let Setup { writes, playback, .. } = &steps.setup;
    let writes = writes.iter().filter_map(|write| playback.exchange_for(write.id));
    let needed =
        with_prerequisites(writes.chain([&steps.shown]).map(|it| &it.interaction.test_case));
    let may_have_stored = |one: &Exchange| one.succeeded() || one.status() == Some(500);
    let played = playback
        .exchanges()
        .filter(move |one| may_have_stored(one) && needed.iter().any(|it| it.id == one.id()));
    played.chain([&steps.shown]).map(|one| ReproductionStep::of(one))
}

fn reproduction(
    attempts: &Attempts,
    steps: &WorkingSteps,
    trigger: Option<Trigger>,
) -> Reproduction {
    let needs_data =
        trigger.as_ref().map_or_else(|| needs_data(attempts, steps, None), |it| it.needs_data);
    let (scenery, outside) =
        (scenery(attempts, steps, needs_data, trigger.as_ref()), outside_sources(steps));
    let data = with_prerequisites(scenery.iter().chain(&outside));
    let all = data.into_iter().map(ReproductionStep::unsent).chain(steps_of(steps));
    let untried = Reproduction::untried(&attempts.sighting);
    let confirmed = Reproduction {
        steps: all.collect(),
        surroundings: trigger.iter().flat_map(|it| surroundings(attempts, steps, it)).collect(),
        trigger_words: match trigger {
            Some(_) => steps.in_words(),
            None => untried.trigger_words.clone(),
        },
        trigger,
        ..untried
    };
    Reproduction { from_nothing: !needs_data, ..confirmed.confirmed() }
}
