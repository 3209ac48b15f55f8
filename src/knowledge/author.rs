//! Drafting one operation's requests from what it has accepted and refused.

use std::collections::VecDeque;
use std::sync::Arc;

use fastrand::Rng;

use super::filling::{Choosing, Order};
use super::graph::{Graph, Profile};
use super::hazard::Hazard;
use super::lessons::Lessons;
use super::memory::ScriptId;
use super::remedy::{Remedy, Workshop};
use super::role::Role;
use super::step::{Content, Pursuit, Step, Task};
use super::words::Words;
use super::{guard, probing, renewal};
use crate::checks::message;
use crate::document::{Location, OpId};
use crate::exchange::{Binding, Exchange, Id, Input, Intent, Place, Signed, TestCase};
use crate::generate::mutation::Mutator;
use crate::generate::probes::{Act, KINDS, Probe, Walk};
use crate::generate::{Brief, Declined, Fullness, Generator};
use crate::run::{Run, Standing};
use crate::schema::Type;
use crate::steering::{Source, StrategyKind};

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
    Probe(Probe, Id),
}

pub struct Author {
    run: Arc<Run>,
    graph: Arc<Graph>,
    op: OpId,
    rng: Rng,
    generator: Generator,
    mutator: Option<Mutator>,
    walk: Option<Walk>,
    lessons: Lessons,
    /// The first accepted request, which is usually the plainest, then the newest.
    accepted: VecDeque<Arc<TestCase>>,
    attempts: usize,
    ends_session: bool,
}

impl Author {
    pub fn new(run: Arc<Run>, graph: Arc<Graph>, op: OpId, rng: Rng) -> Self {
        let hazard = Hazard::of(&run.api, run.api.operation(op));
        Self {
            generator: Generator::new(
                run.api.clone(),
                op,
                run.settings.clone(),
                run.steering.clone(),
            ),
            ends_session: hazard == Some(Hazard::EndsSession)
                && run.standings[op.0] == Standing::Testable,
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
        Ok(draft)
    }

    /// `None` if the request must not leave, or its change does not apply.
    pub fn finish(&mut self, draft: Draft) -> Option<TestCase> {
        let Draft { mut case, order, change } = draft;
        let (run, id) = (self.run.clone(), case.id);
        if order.choosing != Choosing::Exact {
            let repeats = matches!(change, Change::Probe(probe, _) if matches!(KINDS[probe.kind].act, Act::Repeat));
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
                self.in_workshop(|_, workshop| probing::apply(probe, of, &mut case, workshop))?
            }
        }
        if self.ends_session {
            case.signed = Signed::WithSpareToken;
        }
        if order.is_reckless {
            return Some(case);
        }
        let profile = self.graph.profile(self.op);
        for place in &profile.withheld {
            // The exact text would still hold it.
            let is_exact = case.body.as_ref().is_some_and(|body| body.sent_as.is_some());
            if case.remove(place).is_some()
                && (is_exact || case.mutation.as_ref().is_some_and(|change| change.place == *place))
            {
                return None;
            }
        }
        guard::permits(profile, &case).then_some(case)
    }

    pub fn hear(&mut self, exchange: &Exchange) {
        self.lessons.hear(exchange);
        let case = &exchange.interaction.test_case;
        if exchange.succeeded() && case.is_meant_to_work() && case.sequence.is_none() {
            self.accepted.push_back(case.clone());
            let most = self.run.settings.mutation.accepted_kept;
            if self.accepted.len() > most {
                self.accepted.remove(most.min(2).saturating_sub(1));
            }
        }
    }

    /// The chance that its next probe finds something, once it has begun them.
    pub fn prospect(&self, chances: &[f32]) -> Option<f32> {
        self.walk.as_ref().map(|walk| walk.prospect(chances))
    }

    fn for_strategy(&mut self, strategy: usize, chances: &[f32]) -> Result<Draft, Declined> {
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
                        Brief { sources, awkward: true, ..Brief::invented(Fullness::Usual) };
                    let case = self.generator.build(&brief, &mut self.rng)?;
                    self.ordered(case, Choosing::Familiar)
                }
            },
            _ => {
                let draft = self.nominal(sources)?;
                let is_fresh = settings.generation.fresh_where_made
                    && self.graph.profile(self.op).role == Role::Adds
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

    fn nominal(&mut self, sources: &[Source]) -> Result<Draft, Declined> {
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

    fn next_probe(&mut self, chances: &[f32]) -> Option<Probe> {
        if !self.run.settings.reach.probe {
            return None;
        }
        let (run, op) = (&self.run, self.op);
        let walk = self.walk.get_or_insert_with(|| {
            let is_pinned = |input: &Input| {
                run.steering.operations[op.0]
                    .values
                    .iter()
                    .any(|given| given.pinned && given.place.holds(&input.place))
            };
            let is_open = |input: &Input| {
                !input.read_only
                    && !is_pinned(input)
                    && !run.credentials.fills(op, &input.place)
                    && !is_for_the_client(input)
            };
            Walk::new(
                &run.api.schemas,
                run.api.operation(op).method,
                &self.graph.profile(op).inputs,
                is_open,
                &mut self.rng,
            )
        });
        walk.next(chances)
    }

    fn for_probe(&mut self, probe: Probe) -> Result<Draft, Declined> {
        let graph = self.graph.clone();
        let place = &graph.profile(self.op).inputs[probe.input].place;
        let act = &KINDS[probe.kind].act;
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

    fn for_step(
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
                draft.order.fixed = self.lessons.places(Remedy::Fresh);
                draft.order.needed = self.lessons.places(Remedy::Supply);
                draft.order.refusal = Words::of(&message::said(&refused));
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
        draft.order =
            Order { script, about, insists, is_making, is_private, observed, ..draft.order };
        let case = &mut draft.case;
        case.sequence = step.sequence.map(Box::new).or(case.sequence.take());
        case.intent = step.intent.unwrap_or(case.intent);
        case.signed = step.signed.unwrap_or(case.signed);
        Ok(draft)
    }

    /// The request most likely to work, of about the fullness asked for.
    fn fitting(&mut self, brief: &Brief, fixed: &[Binding]) -> Result<Draft, Declined> {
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

    fn attempt(&mut self, sources: &[Source], is_making: bool) -> Result<Draft, Declined> {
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
    fn enrich(&mut self, draft: &mut Draft, only_flags: bool) {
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
        let mut draft = self.ordered(case, choosing);
        draft.order.is_proven = true;
        draft
    }

    fn ordered(&self, case: TestCase, choosing: Choosing) -> Draft {
        let order = Order {
            choosing,
            script: None,
            about: Vec::new(),
            fixed: self.lessons.places(Remedy::Fresh),
            needed: self.lessons.places(Remedy::Supply),
            is_proven: false,
            refusal: Words::default(),
            insists: false,
            is_making: false,
            is_private: true,
            is_reckless: false,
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

fn is_for_the_client(input: &Input) -> bool {
    let names = ["authorization", "content-length", "content-type", "host", "accept"];
    input.place.location == Location::Header
        && names.iter().any(|name| input.place.name().eq_ignore_ascii_case(name))
}
