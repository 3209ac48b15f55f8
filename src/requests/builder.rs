//! The way in: a turn's task becomes a draft, and the bound draft a test case.

use std::sync::Arc;

use fastrand::Rng;

use super::drafts::{Draft, Drafts, PlannedMutation};
use super::editor::Repair;
use super::{RefusedRequests, steps, strategies};
use crate::dependencies::Graph;
use crate::document::{Location, OpId};
use crate::exchange::{
    Exchange, Id, Origin, Place, ScriptId, Selection, Signed, Step, StepContent, Task, TestCase,
};
use crate::generate::Declined;
use crate::generate::idl::IdlRule;
use crate::mutate::boundary::{self, Act, BoundaryWalk};
use crate::mutate::violation::Mutator;
use crate::safety::{Aim, Effect, Hazard};
use crate::settings::Settings;

pub struct RequestBuilder {
    /// The inputs that take a credential, and so are never mutated.
    pub signed_places: Vec<Place>,
    drafts: Drafts,
    refused: RefusedRequests,
    /// These two are made on first use.
    mutator: Option<Mutator>,
    walk: Option<BoundaryWalk>,
    /// For a step of a workflow, in whose state the other walk may never have been.
    probe_walk: Option<BoundaryWalk>,
}

impl RequestBuilder {
    pub fn new(graph: Arc<Graph>, settings: Arc<Settings>, op: OpId, rng: Rng) -> Self {
        let drafts = Drafts::new(graph, settings, op, rng);
        Self {
            signed_places: Vec::new(),
            drafts,
            refused: Default::default(),
            mutator: None,
            walk: None,
            probe_walk: None,
        }
    }

    pub fn draft(
        &mut self,
        id: Id,
        task: &Task,
        script: Option<ScriptId>,
    ) -> Result<Draft, Declined> {
        let Self { drafts, walk, probe_walk, signed_places, .. } = self;
        let start = |drafts: &mut Drafts| {
            let Drafts { graph, op, rng, .. } = drafts;
            let (inputs, is_signed) =
                (&graph.model(*op).inputs, |it: &_| signed_places.contains(it));
            BoundaryWalk::new(&graph.api, *op, &graph.steering, inputs, is_signed, rng)
        };
        let mut draft = match task {
            Task::Strategy(strategy, chances) => {
                let draft = strategies::draft(drafts, *strategy, chances, |it| {
                    walk.get_or_insert_with(|| start(it))
                })?;
                if let (Some(walk), Some(PlannedMutation::Boundary(one, _))) =
                    (walk, draft.mutation)
                {
                    walk.lend(id, one);
                }
                draft
            }
            Task::Step(step) => {
                let mut draft = steps::draft(drafts, id, Step::clone(step), script)?;
                if let StepContent::Probe(_, chances) = &step.content {
                    steps::plan_probe(drafts, &mut draft, |it| {
                        let graph = it.graph.clone();
                        probe_walk
                            .get_or_insert_with(|| start(it))
                            .next(chances, &graph.model(it.op).inputs)
                    });
                }
                draft
            }
        };
        draft.case.id = id;
        let graph = drafts.graph.clone();
        if let Aim::Selectors(places) = &graph.policy.of(drafts.op).aim
            && draft.options.selection != Selection::Exact
            && graph.model(drafts.op).effect > Effect::Creates
            && places.iter().all(|place| draft.case.get(place).is_none())
        {
            // Without one it would reach everything, and be vetoed.
            let place =
                &places[if drafts.rng.bool() { 0 } else { drafts.rng.usize(..places.len()) }];
            drafts.edit(|_, editor| editor.apply(&Repair::Supply, place, &mut draft.case));
            draft.options.needed.push(place.clone());
        }
        Ok(draft)
    }

    /// `None` if its mutation does not apply, or if it has just been refused.
    pub fn finish(&mut self, Draft { mut case, options, mutation }: Draft) -> Option<TestCase> {
        if options.selection != Selection::Exact {
            self.drafts.edit(|constraints, editor| constraints.respell(&mut case, editor));
        }
        let Drafts { graph, settings, op, rng, generator, examples, .. } = &mut self.drafts;
        if options.selection != Selection::Exact {
            let repeats = matches!(mutation, Some(PlannedMutation::Boundary(one, _)) if matches!(one.act(), Act::Repeat));
            generator.keep_pins(&mut case, &options.fixed, !repeats, rng);
            if mutation.is_none() && case.is_meant_to_work() {
                generator.keep_rules(&mut case, &options.fixed, rng);
            }
        }
        let ends_session =
            graph.policy.of(*op).hazard == Some(Hazard::SignsOut) && graph.model(*op).is_sent_to;
        match mutation {
            None => {}
            Some(PlannedMutation::Violation(of)) => {
                let mutator = self.mutator.get_or_insert_with(|| {
                    Mutator::new(graph.api.clone(), *op, settings.clone(), graph.steering.clone())
                });
                let id = std::mem::replace(&mut case.id, of);
                case = TestCase { id, ..mutator.mutate(&case, rng).unwrap_or(case) };
            }
            Some(PlannedMutation::Boundary(mutation, of)) => {
                let place = &graph.model(*op).inputs[mutation.input()].place;
                let example = examples.iter().find(|example| example.id == of);
                let is_wasted = names_nothing_beside(&case, place)
                    && example.is_some_and(|example| !names_nothing_beside(example, place));
                self.walk.iter_mut().for_each(|walk| walk.spend(case.id, is_wasted));
                self.drafts.edit(|_, editor| boundary::apply(mutation, of, &mut case, editor))?
            }
        }
        if ends_session {
            case.signed = Signed::WithSpareToken;
        }
        // A script knows when it has changed what a request depends on.
        (options.script.is_some() || !self.refused.skips(&case)).then_some(case)
    }

    pub fn add_rule(&mut self, rule: IdlRule) {
        self.drafts.generator.add_rule(rule);
    }

    pub fn learn(&mut self, exchange: &Exchange) {
        self.refused.note(exchange);
        self.drafts.learn(exchange);
        if let Some(walk) = self.walk.as_mut().filter(|_| exchange.succeeded()) {
            walk.take_back(exchange.id(), &self.drafts.graph.model(self.drafts.op).inputs);
        }
    }

    /// The chance that its next boundary mutation finds something, once it has begun them.
    pub fn prospect(&self, chances: &[f32]) -> Option<f32> {
        self.walk.as_ref().map(|walk| walk.prospect(chances))
    }
}

/// Whether a key in the path, other than this place, was made up for want of a resource.
fn names_nothing_beside(case: &TestCase, place: &Place) -> bool {
    let is_changed = |name: &str| place.location == Location::Path && place.name() == name;
    let mut keys = case.parameters.iter().filter(|it| it.location == Location::Path);
    keys.any(|key| key.origin.is(&Origin::ABSENT) && !is_changed(&key.name))
}
