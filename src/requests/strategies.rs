//! Drafts for ordinary turns.

use std::sync::Arc;

use super::drafts::{Draft, Drafts, PlannedMutation};
use super::editor::Repair;
use super::refresh;
use super::tuning::{BOUNDARIES_AGAIN, DRAFTS_ANEW, INSISTS_ON_RESOURCES, USES_CONSTRAINTS};
use crate::document::Location;
use crate::exchange::{Id, RequestSize, Selection, TestCase};
use crate::generate::{Brief, Declined};
use crate::mutate::boundary::{Act, BoundaryMutation, BoundaryWalk};
use crate::mutate::values::fuzz;
use crate::safety::Effect;
use crate::steering::{StrategyKind, ValueSource, observed_share};

/// For the plan's strategy of this index.
pub fn draft<'w>(
    drafts: &mut Drafts,
    strategy: usize,
    chances: &[f32],
    walk: impl FnOnce(&mut Drafts) -> &'w mut BoundaryWalk,
) -> Result<Draft, Declined> {
    let (graph, settings) = (drafts.graph.clone(), drafts.settings.clone());
    let (strategy, is_reached) =
        (&graph.steering.strategies[strategy], !drafts.examples.is_empty());
    let sources = &strategy.sources;
    let mut draft = match strategy.kind {
        StrategyKind::Mutation if settings.mutation.violations && is_reached => {
            let example = drafts.example();
            let mutation = Some(PlannedMutation::Violation(example.id));
            Draft { mutation, ..drafts.like(&example, Selection::Familiar) }
        }
        StrategyKind::Fuzzing => {
            let mut walk = settings.reach.probe.then(|| walk(drafts));
            if let Some(mutation) =
                walk.as_mut().and_then(|walk| walk.next(chances, &graph.model(drafts.op).inputs))
            {
                let example = first_example(drafts, mutation);
                for_boundary(drafts, mutation, example)?
            } else if is_reached
                && drafts.rng.f32() < BOUNDARIES_AGAIN
                && let Some(mutation) = walk.and_then(|walk| walk.again(&mut drafts.rng))
            {
                let example = drafts.rng.choice(&drafts.examples).cloned();
                for_boundary(drafts, mutation, example)?
            } else {
                let brief =
                    Brief { sources, fuzzer: Some(fuzz), ..Brief::invented(RequestSize::Usual) };
                drafts.generated(&brief, false, Selection::Familiar)?
            }
        }
        _ => {
            let mut draft = nominal(drafts, sources)?;
            let is_fresh = settings.generation.fresh_where_made
                && graph.model(drafts.op).effect == Effect::Creates
                && drafts.rng.f64() < settings.generation.fresh_where_made_chance;
            draft.options.observed =
                observed_share(sources).map(|it| if is_fresh { 0.0 } else { it });
            draft
        }
    };
    draft.options.insists =
        is_reached && settings.reach.make_prerequisites && drafts.rng.f32() < INSISTS_ON_RESOURCES;
    Ok(draft)
}

/// Drafted anew, or an example with one value changed.
fn nominal(drafts: &mut Drafts, sources: &[ValueSource]) -> Result<Draft, Declined> {
    let may_vary = drafts.settings.reach.vary_accepted && !drafts.examples.is_empty();
    if !may_vary || drafts.rng.f32() < DRAFTS_ANEW {
        let brief = Brief { sources, media: drafts.media(), ..Brief::invented(RequestSize::Usual) };
        let is_constrained = drafts.rng.f32() < USES_CONSTRAINTS;
        return drafts.generated(&brief, is_constrained, Selection::Usual);
    }
    let example = drafts.examples[drafts.rng.usize(..drafts.examples.len())].clone();
    let mut draft = drafts.like(&example, Selection::Usual);
    let attempts = drafts.settings.generation.changed_value_attempts;
    drafts.edit(|_, editor| {
        (0..attempts).any(|_| {
            editor.rng.choice(editor.inputs).is_some_and(|input| {
                !input.read_only
                    && input.place.location != Location::Path
                    && editor.apply(&Repair::Redo, &input.place, &mut draft.case)
            })
        })
    });
    draft.options.is_proven = false;
    Ok(draft)
}

/// The accepted request that a boundary mutation is first tried on.
fn first_example(drafts: &Drafts, mutation: BoundaryMutation) -> Option<Arc<TestCase>> {
    let place = &drafts.graph.model(drafts.op).inputs[mutation.input()].place;
    let examples = &drafts.examples;
    let example = match mutation.act() {
        Act::Repeat => examples.back(),
        Act::Supply(_) => examples.front(),
        _ => examples.iter().find(|case| case.get(place).is_some()).or(examples.front()),
    };
    example.cloned()
}

fn for_boundary(
    drafts: &mut Drafts,
    mutation: BoundaryMutation,
    example: Option<Arc<TestCase>>,
) -> Result<Draft, Declined> {
    let graph = drafts.graph.clone();
    let (place, act) = (&graph.model(drafts.op).inputs[mutation.input()].place, mutation.act());
    let of = example.as_ref().map_or(Id::default(), |example| example.id);
    let mut draft = match (example, act) {
        (Some(example), Act::Repeat) => {
            drafts.as_it_is(refresh::copy(&example), Selection::Familiar)
        }
        (Some(example), _) => drafts.like(&example, Selection::Familiar),
        (None, _) => {
            drafts.generated(&Brief::invented(RequestSize::Least), true, Selection::Usual)?
        }
    };
    if let Act::Supply(_) = act {
        // Before it is bound, so that a reference gets a real value.
        drafts.edit(|_, editor| editor.apply(&Repair::Complete, place, &mut draft.case));
        draft.options.is_proven = false;
    }
    Ok(Draft { mutation: Some(PlannedMutation::Boundary(mutation, of)), ..draft })
}
