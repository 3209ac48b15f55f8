//! Drafting one operation's requests from what it has accepted and refused.

mod steps;
mod strategies;

use std::collections::VecDeque;
use std::sync::Arc;

use fastrand::Rng;

use crate::document::OpId;
use crate::exchange::{Exchange, Id, Intent, Signed, TestCase};
use crate::generate::{Brief, Declined, Generator};
use crate::knowledge::filling::{Choosing, Order};
use crate::knowledge::graph::{Graph, Profile};
use crate::knowledge::lessons::Lessons;
use crate::knowledge::memory::ScriptId;
use crate::knowledge::remedy::{Remedy, Workshop};
use crate::knowledge::renewal;
use crate::knowledge::step::{Step, Task};
use crate::mutate::boundary::{self, Act, BoundaryMutation, BoundaryWalk};
use crate::mutate::violation::Mutator;
use crate::names::Words;
use crate::run::Run;
use crate::safety::Eligibility;
use crate::safety::{Aim, Effect, Hazard};
use crate::steering::{Source, StrategyKind};

/// What an operation keeps of accepted bodies, about. Parsed, they take twenty times as much.
const ACCEPTED_BYTES: usize = 2048;

/// A request that still needs its real values.
#[derive(Debug)]
pub struct Draft {
    pub case: TestCase,
    pub order: Order,
    change: Change,
}

/// What is done to a draft once its real values are in.
#[derive(Clone, Copy, Debug)]
enum Change {
    Nothing,
    Mutate(Id),
    Probe(BoundaryMutation, Id),
}

pub struct Author {
    run: Arc<Run>,
    graph: Arc<Graph>,
    op: OpId,
    rng: Rng,
    generator: Generator,
    mutator: Option<Mutator>,
    walk: Option<BoundaryWalk>,
    lessons: Lessons,
    /// The first accepted request, which is usually the plainest, then the newest.
    accepted: VecDeque<Arc<TestCase>>,
    attempts: usize,
    ends_session: bool,
}

impl Author {
    pub fn new(run: Arc<Run>, graph: Arc<Graph>, op: OpId, rng: Rng) -> Self {
        let hazard = run.policy.of(op).hazard;
        Self {
            generator: Generator::new(
                run.api.clone(),
                op,
                run.settings.clone(),
                run.steering.clone(),
            ),
            ends_session: hazard == Some(Hazard::SignsOut)
                && run.eligibility[op.0] == Eligibility::Testable,
            mutator: None,
            walk: None,
            lessons: Lessons::default(),
            accepted: VecDeque::new(),
            attempts: 0,

            run,
            graph,
            op,
            rng,
        }
    }

    pub fn draft(
        &mut self,
        id: Id,
        task: &Task,
        script: Option<ScriptId>,
    ) -> Result<Draft, Declined> {
        let mut draft = match task {
            Task::Strategy(strategy, chances) => self.for_strategy(*strategy, chances)?,
            Task::Step(step) => self.for_step(id, Step::clone(step), script)?,
        };
        draft.case.id = id;
        if let Aim::Selectors(places) = &self.run.clone().policy.of(self.op).aim
            && draft.order.choosing != Choosing::Exact
            && self.graph.profile(self.op).effect > Effect::Creates
            && places.iter().all(|place| draft.case.get(place).is_none())
        {
            // Without one it would reach everything, and be vetoed.
            let place = &places[if self.rng.bool() { 0 } else { self.rng.usize(..places.len()) }];
            self.in_workshop(|_, workshop| workshop.apply(&Remedy::Supply, place, &mut draft.case));
            draft.order.needed.push(place.clone());
        }
        Ok(draft)
    }

    /// `None` if its change does not apply.
    pub fn finish(&mut self, draft: Draft) -> Option<TestCase> {
        let Draft { mut case, order, change } = draft;
        let (run, id) = (self.run.clone(), case.id);
        if order.choosing != Choosing::Exact {
            let repeats =
                matches!(change, Change::Probe(probe, _) if matches!(probe.act(), Act::Repeat));
            self.generator.keep_pins(&mut case, &order.fixed, !repeats, &mut self.rng);
            if matches!(change, Change::Nothing) && case.is_meant_to_work() {
                self.generator.keep_rules(&mut case, &order.fixed, &mut self.rng);
            }
        }
        match change {
            Change::Nothing => {}
            Change::Mutate(of) => {
                let mutator = self.mutator.get_or_insert_with(|| {
                    Mutator::new(
                        run.api.clone(),
                        self.op,
                        run.settings.clone(),
                        run.steering.clone(),
                    )
                });
                case.id = of;
                case = mutator.mutate(&case, &mut self.rng).unwrap_or(case);
                case.id = id;
            }
            Change::Probe(probe, of) => {
                self.in_workshop(|_, workshop| boundary::apply(probe, of, &mut case, workshop))?
            }
        }
        if self.ends_session {
            case.signed = Signed::WithSpareToken;
        }
        Some(case)
    }

    pub fn hear(&mut self, exchange: &Exchange) {
        self.lessons.hear(exchange);
        let case = &exchange.interaction.test_case;
        if exchange.succeeded() && case.is_meant_to_work() && case.sequence.is_none() {
            self.accepted.push_back(case.clone());
            let size =
                exchange.interaction.request.body.as_ref().map_or(0, |body| body.bytes.len());
            let most =
                self.run.settings.mutation.accepted_kept.min((ACCEPTED_BYTES / size.max(1)).max(2));
            while self.accepted.len() > most {
                self.accepted.remove(most.min(2).saturating_sub(1));
            }
        }
    }

    /// The chance that its next probe finds something, once it has begun them.
    pub fn prospect(&self, chances: &[f32]) -> Option<f32> {
        self.walk.as_ref().map(|walk| walk.prospect(chances))
    }

    fn base(&mut self) -> Arc<TestCase> {
        let at = if self.rng.bool() { 0 } else { self.rng.usize(..self.accepted.len()) };
        self.accepted[at].clone()
    }

    /// Mostly the first media type.
    fn media(&mut self) -> usize {
        let count =
            self.run.api.operation(self.op).body.as_ref().map_or(1, |body| body.content.len());
        if count > 1 && self.rng.f32() < 0.3 { self.rng.usize(..count) } else { 0 }
    }

    fn built(
        &mut self,
        brief: &Brief,
        uses_lessons: bool,
        choosing: Choosing,
    ) -> Result<Draft, Declined> {
        let mut case = self.generator.build(brief, &mut self.rng)?;
        if uses_lessons {
            self.in_workshop(|lessons, workshop| lessons.apply(&mut case, workshop));
        }
        Ok(self.ordered(case, choosing))
    }

    fn like(&mut self, base: &TestCase, choosing: Choosing) -> Draft {
        let mut case = renewal::copy(base);
        case.intent = Intent::Unknown;
        renewal::renew(&mut case, &mut self.rng);
        self.generator.renew_patterned(&mut case, &mut self.rng);
        self.in_workshop(|lessons, workshop| lessons.renew(&mut case, workshop));
        let mut draft = self.ordered(case, choosing);
        draft.order.is_proven = true;
        draft
    }

    fn ordered(&self, case: TestCase, choosing: Choosing) -> Draft {
        let order = Order {
            choosing,
            script: None,
            about: Vec::new(),
            fixed: self.lessons.made_up(),
            needed: self.lessons.needed(),
            is_proven: false,
            keeps_references: false,
            refusal: Words::default(),
            insists: false,
            is_making: false,
            is_private: true,
            is_reckless: false,
            is_examined: false,
            observed: Some(0.0),
        };
        Draft { case, order, change: Change::Nothing }
    }

    fn in_workshop<T>(&mut self, work: impl FnOnce(&mut Lessons, &mut Workshop) -> T) -> T {
        let Profile { inputs, .. } = self.graph.profile(self.op);
        let operation = self.run.api.operation(self.op);
        work(
            &mut self.lessons,
            &mut Workshop {
                operation,
                schemas: &self.run.api.schemas,
                inputs,
                generator: &mut self.generator,
                rng: &mut self.rng,
            },
        )
    }
}

/// The sources of the first `nominal` strategy, else of the first that is not `fuzzing`.
pub fn opening_sources(run: &Run) -> Option<&[Source]> {
    let mut strategies = run.steering.strategies.iter();
    let nominal = strategies.clone().find(|strategy| strategy.kind == StrategyKind::Nominal);
    let strategy =
        nominal.or_else(|| strategies.find(|strategy| strategy.kind != StrategyKind::Fuzzing));
    strategy.map(|strategy| &strategy.sources[..])
}

/// `None` if the sources leave out what was observed.
fn observed_share(sources: &[Source]) -> Option<f32> {
    sources.iter().find_map(|source| match source {
        Source::Observed => Some(1.0),
        Source::Weighted(group) => group
            .iter()
            .find(|(source, _)| *source == Source::Observed)
            .map(|(_, weight)| f32::from(*weight) / 100.0),
        _ => None,
    })
}
