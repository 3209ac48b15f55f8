//! Drafts for the steps of scripts.

use std::sync::Arc;

use super::drafts::{Draft, Drafts, PlannedMutation};
use super::editor::Repair;
use super::tuning::*;
use crate::exchange::{
    Binding, Exchange, Id, ReachGoal, RequestSize, ScriptId, Selection, Step, StepContent, TestCase,
};
use crate::feedback::ErrorReply;
use crate::generate::{Brief, Declined};
use crate::mutate::boundary::{Act, BoundaryMutation};
use crate::steering::{ValueSource, observed_share};

pub fn draft(
    drafts: &mut Drafts,
    id: Id,
    step: Step,
    script: Option<ScriptId>,
) -> Result<Draft, Declined> {
    let steering = drafts.graph.steering.clone();
    let sources = steering.valid_sources().unwrap_or(&[ValueSource::Random]);
    let ranked = |size| Brief { sources, ranked: true, ..Brief::invented(size) };
    let is_reach = matches!(step.content, StepContent::Attempt(_) | StepContent::Repair(..));
    let (mut draft, goal) = match step.content {
        StepContent::FirstPass => {
            let mut draft =
                drafts.generated(&ranked(RequestSize::Least), false, Selection::FirstPass)?;
            draft.options.observed = observed_share(sources).map(|_| 0.0);
            return Ok(draft);
        }
        StepContent::Exact(case) | StepContent::Together(case, _) | StepContent::Probe(case, _) => {
            (drafts.as_it_is(*case, Selection::Exact), ReachGoal::default())
        }
        StepContent::Valid { about, fixed, size } => {
            (valid(drafts, &ranked(size), &fixed)?, ReachGoal { about, ..ReachGoal::default() })
        }
        StepContent::Attempt(goal) => (attempt(drafts, sources)?, goal),
        StepContent::Repair(refused, mut goal) => {
            let mut draft = repaired(drafts, id, &refused);
            // The refused request has the values, and the repair may have been to one of them.
            draft.options.fixed.extend(goal.fixed.drain(..).map(|fixed| fixed.place));
            if draft.options.keeps_references || drafts.rng.f32() < KEEPS_THE_PATH {
                goal.about.push(refused.id());
            }
            (draft, goal)
        }
    };
    fix(drafts, &mut draft, &goal.fixed);
    let Draft { options, case, .. } = &mut draft;
    (options.about, options.insists, options.is_producing) =
        (goal.about, goal.insists, goal.is_producing);
    (options.script, options.is_examined) = (script, step.is_examined);
    options.is_private = options.is_producing || !is_reach;
    options.observed = observed_share(sources).and(options.observed);
    case.sequence = step.sequence.map(Box::new).or(case.sequence.take());
    case.intent = step.intent.unwrap_or(case.intent);
    case.signed = step.signed.unwrap_or(case.signed);
    Ok(draft)
}

/// Half of the probes break the document, and half push at its bounds.
pub fn plan_probe(
    drafts: &mut Drafts,
    draft: &mut Draft,
    next_boundary: impl FnOnce(&mut Drafts) -> Option<BoundaryMutation>,
) {
    let (of, may_violate) = (draft.case.id, drafts.settings.mutation.violations);
    let boundary = (!may_violate || drafts.rng.bool()).then(|| next_boundary(drafts)).flatten();
    if let Some(mutation) = boundary.filter(|it| matches!(it.act(), Act::Supply(_))) {
        let place = drafts.graph.model(drafts.op).inputs[mutation.input()].place.clone();
        drafts.edit(|_, editor| editor.apply(&Repair::Complete, &place, &mut draft.case));
    }
    draft.mutation = (boundary.map(|it| PlannedMutation::Boundary(it, of)))
        .or(may_violate.then_some(PlannedMutation::Violation(of)));
    // The text of a body that was written out would hide the change.
    draft.case.body.iter_mut().filter(|it| !it.value.is_string()).for_each(|it| it.sent_as = None);
}

/// The request most likely to work, of about the size asked for.
fn valid(drafts: &mut Drafts, brief: &Brief, fixed: &[Binding]) -> Result<Draft, Declined> {
    let size = |case: &&Arc<TestCase>| {
        let members = case.body.as_ref().and_then(|body| body.value.as_object());
        case.parameters.len() + members.map_or(0, |members| members.len())
    };
    let example = match brief.size {
        RequestSize::Least => drafts.examples.iter().min_by_key(size),
        _ => drafts.examples.iter().max_by_key(size),
    };
    let mut draft = match example.cloned() {
        Some(example) => drafts.like(&example, Selection::Familiar),
        None => drafts.generated(brief, true, Selection::Best)?,
    };
    fix(drafts, &mut draft, fixed);
    Ok(draft)
}

fn fix(drafts: &mut Drafts, draft: &mut Draft, fixed: &[Binding]) {
    for Binding { place, value, origin } in fixed.iter().cloned() {
        drafts.edit(|_, editor| editor.put(&place, value, origin, &mut draft.case));
        draft.options.fixed.push(place);
    }
}

/// Each try differs from the one before.
fn attempt(drafts: &mut Drafts, sources: &[ValueSource]) -> Result<Draft, Declined> {
    use ValueSource::{Default, Dictionaries, Enum, Random};

    let turn = drafts.attempts;
    drafts.attempts += 1;
    let media = if turn < ATTEMPTS_IN_FIRST_MEDIA_TYPE { 0 } else { drafts.media() };
    let brief =
        Brief { sources, media, ..Brief::invented(ATTEMPT_SIZES[turn % ATTEMPT_SIZES.len()]) };
    let brief = match turn % 4 {
        0 | 1 => Brief { ranked: true, ..brief },
        // The document's examples often name resources that do not exist.
        2 if sources.len() > 1 => {
            Brief { sources: &[Enum, Dictionaries, Default, Random], ..brief }
        }
        _ => brief,
    };
    let selection = if turn == 0 { Selection::Best } else { Selection::Exploring };
    let is_constrained = !drafts.attempts.is_multiple_of(UNCONSTRAINED_ONE_IN);
    let mut draft = drafts.generated(&brief, is_constrained, selection)?;
    draft.options.observed = Some(ATTEMPT_OBSERVED[turn % ATTEMPT_OBSERVED.len()]);
    Ok(draft)
}

fn repaired(drafts: &mut Drafts, id: Id, refused: &Exchange) -> Draft {
    let mut case = TestCase { id, ..drafts.like(refused.case(), Selection::Exploring).case };
    let is_informed =
        drafts.edit(|constraints, editor| constraints.repair(refused, &mut case, editor));
    let mut draft = drafts.as_it_is(case, Selection::Exploring);
    draft.options.keeps_references = is_informed;
    draft.options.error_message = ErrorReply::of(refused).message();
    draft
}
