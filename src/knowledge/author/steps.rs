//! Drafts for the steps of scripts.

use super::{Author, Draft, observed_share, opening_sources};
use crate::exchange::{Binding, Id, Place, TestCase};
use crate::feedback::ErrorReply;
use crate::generate::{Brief, Declined, Fullness};
use crate::knowledge::filling::{Choosing, Order};
use crate::knowledge::memory::ScriptId;
use crate::knowledge::remedy::Remedy;
use crate::knowledge::step::{Content, Pursuit, Step};
use crate::names::Words;
use crate::schema::Type;
use crate::steering::Source;
use std::sync::Arc;

impl Author {
    pub(super) fn for_step(
        &mut self,
        id: Id,
        step: Step,
        script: Option<ScriptId>,
    ) -> Result<Draft, Declined> {
        let run = self.run.clone();
        let sources = opening_sources(&run).unwrap_or(&[Source::Random]);
        let ranked = |fullness| Brief { sources, ranked: true, ..Brief::invented(fullness) };
        let is_pursuit = matches!(step.content, Content::Attempt(_) | Content::Repair(..));
        let (mut draft, pursuit) = match step.content {
            Content::Opening => {
                let mut draft = self.built(&ranked(Fullness::Least), false, Choosing::Opening)?;
                draft.order.observed = observed_share(sources).map(|_| 0.0);
                return Ok(draft);
            }
            Content::Exact(case) | Content::Together(case, _) => {
                (self.ordered(*case, Choosing::Exact), Pursuit::default())
            }
            Content::Fitting { about, fixed, fullness } => {
                (self.fitting(&ranked(fullness), &fixed)?, Pursuit { about, ..Pursuit::default() })
            }
            Content::Attempt(pursuit) => (self.attempt(sources, pursuit.is_making)?, pursuit),
            Content::Repair(refused, mut pursuit) => {
                let mut draft = self.like(refused.case(), Choosing::Exploring);
                draft.case.id = id;
                let is_informed = self.in_workshop(|lessons, workshop| {
                    lessons.repair(&refused, &mut draft.case, workshop)
                });
                draft.order.is_proven = false;
                draft.order.fixed = self.lessons.made_up();
                draft.order.needed = self.lessons.needed();
                draft.order.keeps_references = is_informed;
                draft.order.refusal = Words::of(&ErrorReply::of(&refused).message());
                // A refusal that names no field may be about the things in the path.
                if is_informed || self.rng.f32() < 0.4 {
                    pursuit.about.push(refused.id());
                }
                (draft, pursuit)
            }
        };
        let Pursuit { about, insists, is_making } = pursuit;
        let is_private = is_making || !is_pursuit;
        let observed = observed_share(sources).and(draft.order.observed);
        draft.order = Order {
            script,
            about,
            insists,
            is_making,
            is_private,
            observed,
            is_examined: step.is_examined,
            ..draft.order
        };
        let case = &mut draft.case;
        case.sequence = step.sequence.map(Box::new).or(case.sequence.take());
        case.intent = step.intent.unwrap_or(case.intent);
        case.signed = step.signed.unwrap_or(case.signed);
        Ok(draft)
    }

    /// The request most likely to work, of about the fullness asked for.
    pub(super) fn fitting(&mut self, brief: &Brief, fixed: &[Binding]) -> Result<Draft, Declined> {
        let size = |case: &&Arc<TestCase>| {
            let members = case.body.as_ref().and_then(|body| body.value.as_object());
            case.parameters.len() + members.map_or(0, |members| members.len())
        };
        let base = match brief.fullness {
            Fullness::Least => self.accepted.iter().min_by_key(size),
            _ => self.accepted.iter().max_by_key(size),
        };
        let mut draft = match base.cloned().filter(|_| self.run.settings.reach.vary_accepted) {
            Some(base) => self.like(&base, Choosing::Familiar),
            None => self.built(brief, true, Choosing::Best)?,
        };
        self.in_workshop(|_, workshop| {
            for Binding { place, value, origin, .. } in fixed {
                workshop.put(place, value.clone(), origin.clone(), &mut draft.case);
            }
        });
        draft.order.fixed.extend(fixed.iter().map(|binding| binding.place.clone()));
        Ok(draft)
    }

    pub(super) fn attempt(
        &mut self,
        sources: &[Source],
        is_making: bool,
    ) -> Result<Draft, Declined> {
        if !self.accepted.is_empty() && self.run.settings.reach.vary_accepted {
            let base = self.base();
            let choosing = if self.rng.f32() < 0.8 { Choosing::Best } else { Choosing::Exploring };
            let mut draft = self.like(&base, choosing);
            if !is_making || self.rng.f32() < 0.2 {
                self.enrich(&mut draft, !is_making);
            }
            return Ok(draft);
        }
        self.attempts += 1;
        let turn = self.attempts - 1;
        let fullness = [
            Fullness::Least,
            Fullness::WholeBody,
            Fullness::Least,
            Fullness::Usual,
            Fullness::Least,
            Fullness::Most,
        ][turn % 6];
        let media = if turn > 2 { self.media() } else { 0 };
        // Examples often name things that do not exist, so every other try does without them.
        let given = [Source::Enum, Source::Dictionaries, Source::Default, Source::Random];
        let brief = match turn % 4 {
            0 | 1 => Brief { sources, ranked: true, media, ..Brief::invented(fullness) },
            2 if sources.len() > 1 => Brief { sources: &given, media, ..Brief::invented(fullness) },
            _ => Brief { sources, media, ..Brief::invented(fullness) },
        };
        let mut draft = self.built(
            &brief,
            turn % 5 != 4,
            if turn == 0 { Choosing::Best } else { Choosing::Exploring },
        )?;
        draft.order.observed = Some([0.0, 0.6, 0.3][turn % 3]);
        Ok(draft)
    }

    /// A thing made with its flags set and some options given is often good for more.
    pub(super) fn enrich(&mut self, draft: &mut Draft, only_flags: bool) {
        let run = self.run.clone();
        self.in_workshop(|lessons, workshop| {
            for input in workshop
                .inputs
                .iter()
                .filter(|input| !input.read_only && input.place.parent() == Some(Place::body()))
            {
                if run.api.schemas.shape(input.schema).main_type == Some(Type::Boolean) {
                    let flag = Remedy::OneOf(vec![(only_flags || workshop.rng.bool()).into()]);
                    workshop.apply(&flag, &input.place, &mut draft.case);
                } else if !only_flags && workshop.rng.f32() < 0.3 {
                    workshop.apply(&Remedy::Supply, &input.place, &mut draft.case);
                }
            }
            lessons.apply(&mut draft.case, workshop);
        });
        draft.order.is_proven = only_flags;
    }
}
