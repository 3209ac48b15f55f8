//! Drafts for ordinary turns.

use super::{Author, Change, Draft, observed_share};
use crate::document::Location;
use crate::exchange::Id;
use crate::generate::{Brief, Declined, Fullness};
use crate::knowledge::filling::{Choosing, Order};
use crate::knowledge::remedy::Remedy;
use crate::knowledge::renewal;
use crate::mutate::boundary::{Act, BoundaryMutation, BoundaryWalk};
use crate::mutate::values::fuzz;
use crate::safety::Effect;
use crate::steering::{Source, StrategyKind};

impl Author {
    pub(super) fn for_strategy(
        &mut self,
        strategy: usize,
        chances: &[f32],
    ) -> Result<Draft, Declined> {
        let run = self.run.clone();
        let (strategy, settings) = (&run.steering.strategies[strategy], &run.settings);
        let sources = &strategy.sources;
        let mut draft = match strategy.kind {
            StrategyKind::Mutation if settings.mutation.violations && !self.accepted.is_empty() => {
                let base = self.base();
                Draft { change: Change::Mutate(base.id), ..self.like(&base, Choosing::Familiar) }
            }
            StrategyKind::Fuzzing => match self.next_probe(chances) {
                Some(probe) => self.for_probe(probe)?,
                None => {
                    let brief =
                        Brief { sources, fuzzer: Some(fuzz), ..Brief::invented(Fullness::Usual) };
                    let case = self.generator.build(&brief, &mut self.rng)?;
                    self.ordered(case, Choosing::Familiar)
                }
            },
            _ => {
                let draft = self.nominal(sources)?;
                let is_fresh = settings.generation.fresh_where_made
                    && self.graph.profile(self.op).effect == Effect::Creates
                    && self.rng.f64() < settings.generation.fresh_where_made_chance;
                let observed =
                    observed_share(sources).map(|share| if is_fresh { 0.0 } else { share });
                Draft { order: Order { observed, ..draft.order }, ..draft }
            }
        };
        draft.order.insists =
            !self.accepted.is_empty() && settings.reach.make_prerequisites && self.rng.f32() < 0.9;
        Ok(draft)
    }

    pub(super) fn nominal(&mut self, sources: &[Source]) -> Result<Draft, Declined> {
        if !self.run.settings.reach.vary_accepted
            || self.accepted.is_empty()
            || self.rng.f32() < 0.6
        {
            let media = self.media();
            let brief = Brief { sources, media, ..Brief::invented(Fullness::Usual) };
            let uses_lessons = self.rng.f32() < 0.9;
            return self.built(&brief, uses_lessons, Choosing::Usual);
        }
        let base = self.accepted[self.rng.usize(..self.accepted.len())].clone();
        let mut draft = self.like(&base, Choosing::Usual);
        let attempts = self.run.settings.generation.changed_value_attempts;
        self.in_workshop(|_, workshop| {
            (0..attempts).any(|_| {
                let input = workshop
                    .rng
                    .choice(workshop.inputs)
                    .filter(|input| !input.read_only && input.place.location != Location::Path);
                input.is_some_and(|input| {
                    workshop.apply(&Remedy::Redo, &input.place, &mut draft.case)
                })
            })
        });
        draft.order.is_proven = false;
        Ok(draft)
    }

    pub(super) fn next_probe(&mut self, chances: &[f32]) -> Option<BoundaryMutation> {
        if !self.run.settings.reach.probe {
            return None;
        }
        let (run, op) = (&self.run, self.op);
        let walk = self.walk.get_or_insert_with(|| {
            let is_signed = |place: &_| run.credentials.fills(op, place);
            let inputs = &self.graph.profile(op).inputs;
            BoundaryWalk::new(&run.api, op, &run.steering, inputs, is_signed, &mut self.rng)
        });
        walk.next(chances)
    }

    pub(super) fn for_probe(&mut self, probe: BoundaryMutation) -> Result<Draft, Declined> {
        let graph = self.graph.clone();
        let place = &graph.profile(self.op).inputs[probe.input()].place;
        let act = probe.act();
        let having = self.accepted.iter().find(|case| case.get(place).is_some());
        let base = match act {
            Act::Repeat => self.accepted.back(),
            Act::Supply(_) => self.accepted.front(),
            _ => having.or(self.accepted.front()),
        };
        let (mut draft, of) = match base.cloned() {
            Some(base) if matches!(act, Act::Repeat) => {
                (self.ordered(renewal::copy(&base), Choosing::Familiar), base.id)
            }
            Some(base) => (self.like(&base, Choosing::Familiar), base.id),
            None => (
                self.built(&Brief::invented(Fullness::Least), true, Choosing::Usual)?,
                Id::default(),
            ),
        };
        if let Act::Supply(_) = act {
            // Before the Memory has it, so that a reference gets a real value.
            self.in_workshop(|_, workshop| {
                workshop.apply(&Remedy::Complete, place, &mut draft.case)
            });
            draft.order.is_proven = false;
        }
        Ok(Draft { change: Change::Probe(probe, of), ..draft })
    }
}
