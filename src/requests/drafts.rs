//! The two ways to a draft: from the schema, and from a request that was accepted.

use std::collections::VecDeque;
use std::sync::Arc;

use fastrand::Rng;

use super::constraints::LearnedConstraints;
use super::editor::Editor;
use super::refresh;
use super::tuning::{ACCEPTED_BYTES, ANY_MEDIA_TYPE};
use crate::dependencies::Graph;
use crate::document::OpId;
use crate::exchange::{BindingOptions, Exchange, Id, Intent, Selection, TestCase};
use crate::generate::{Brief, Declined, Generator};
use crate::mutate::boundary::BoundaryMutation;
use crate::settings::Settings;

/// A request that still needs its real values.
#[derive(Debug)]
pub struct Draft {
    pub case: TestCase,
    pub options: BindingOptions,
    pub(super) mutation: Option<PlannedMutation>,
}

/// What is done to a draft once its real values are in. The id is of the request that it copies.
#[derive(Clone, Copy, Debug)]
pub enum PlannedMutation {
    Violation(Id),
    Boundary(BoundaryMutation, Id),
}

pub struct Drafts {
    pub graph: Arc<Graph>,
    pub settings: Arc<Settings>,
    pub op: OpId,
    pub rng: Rng,
    pub generator: Generator,
    pub constraints: LearnedConstraints,
    /// The first accepted request, which is usually the plainest, then the newest.
    pub examples: VecDeque<Arc<TestCase>>,
    /// The tries at a first 2xx so far.
    pub attempts: usize,
}

impl Drafts {
    pub fn new(graph: Arc<Graph>, settings: Arc<Settings>, op: OpId, rng: Rng) -> Self {
        let generator =
            Generator::new(graph.api.clone(), op, settings.clone(), graph.steering.clone());
        let (constraints, examples, attempts) = Default::default();
        Self { graph, settings, op, rng, generator, constraints, examples, attempts }
    }

    pub fn learn(&mut self, exchange: &Exchange) {
        self.constraints.learn(exchange);
        let (case, request) = (&exchange.interaction.test_case, &exchange.interaction.request);
        if exchange.succeeded() && case.is_meant_to_work() && case.sequence.is_none() {
            self.examples.push_back(case.clone());
            let size = request.body.as_ref().map_or(0, |body| body.bytes.len());
            let most =
                self.settings.mutation.accepted_kept.min((ACCEPTED_BYTES / size.max(1)).max(2));
            while self.examples.len() > most {
                self.examples.remove(most.min(2).saturating_sub(1));
            }
        }
    }

    /// The first half of the time. There must be one.
    pub fn example(&mut self) -> Arc<TestCase> {
        let at = if self.rng.bool() { 0 } else { self.rng.usize(..self.examples.len()) };
        self.examples[at].clone()
    }

    /// An index into the body's `content`.
    pub fn media(&mut self) -> usize {
        let body = self.graph.api.operation(self.op).body.as_ref();
        let count = body.map_or(1, |body| body.content.len());
        if count > 1 && self.rng.f32() < ANY_MEDIA_TYPE { self.rng.usize(..count) } else { 0 }
    }

    pub fn generated(
        &mut self,
        brief: &Brief,
        is_constrained: bool,
        selection: Selection,
    ) -> Result<Draft, Declined> {
        let mut case = self.generator.build(brief, &mut self.rng)?;
        if is_constrained {
            self.edit(|constraints, editor| constraints.apply(&mut case, editor));
        }
        Ok(self.as_it_is(case, selection))
    }

    /// The same values, with the fresh ones made anew.
    pub fn like(&mut self, example: &TestCase, selection: Selection) -> Draft {
        let mut case = TestCase { intent: Intent::Unknown, ..refresh::copy(example) };
        refresh::refresh(&mut case, &mut self.rng);
        self.generator.refresh_patterned(&mut case, &mut self.rng);
        self.edit(|constraints, editor| constraints.refresh(&mut case, editor));
        let mut draft = self.as_it_is(case, selection);
        draft.options.is_proven = true;
        draft
    }

    pub fn as_it_is(&self, case: TestCase, selection: Selection) -> Draft {
        let options = BindingOptions {
            selection,
            fixed: self.constraints.made_up(),
            needed: self.constraints.needed(),
            is_private: true,
            observed: Some(0.0),
            ..BindingOptions::default()
        };
        Draft { case, options, mutation: None }
    }

    pub fn edit<T>(&mut self, work: impl FnOnce(&mut LearnedConstraints, &mut Editor) -> T) -> T {
        let Self { graph, op, generator, rng, constraints, .. } = self;
        let (operation, inputs) = (graph.api.operation(*op), &graph.model(*op).inputs);
        work(
            constraints,
            &mut Editor { operation, schemas: &graph.api.schemas, inputs, generator, rng },
        )
    }
}
