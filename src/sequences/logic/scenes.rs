//! Bringing a new resource into the state in which an action on it is accepted.

use std::sync::Arc;

use super::check_run::{CheckRun, about};
use super::fixtures::{Factory, Fixture, anew};
use crate::checks::Reproduction;
use crate::dependencies::Lifecycle;
use crate::document::OpId;
use crate::exchange::{Exchange, TestCase};
use crate::names::has_word;
use crate::safety::Effect;
use crate::sequences::SequenceContext;
use crate::sequences::playback::Playback;

const MOST_BELOW: usize = 10;
/// Nothing more can be done with a resource after these.
const ENDINGS: [&str; 11] = [
    "cancel",
    "void",
    "close",
    "archive",
    "delete",
    "reject",
    "abort",
    "terminate",
    "disable",
    "lock",
    "expire",
];

/// The writes below a resource: those that add children, then other actions, then those that end it.
pub fn actions(context: &SequenceContext, life: &Lifecycle) -> Vec<OpId> {
    let graph = &context.graph;
    let is_action =
        |op: &OpId| matches!(graph.model(*op).effect, Effect::Creates | Effect::Changes);
    let mut all: Vec<_> = life.below.iter().copied().filter(is_action).collect();
    all.sort_by_key(|&op| (is_an_ending(context, op), !adds_a_child(context, op)));
    all.truncate(MOST_BELOW);
    all
}

pub fn adds_a_child(context: &SequenceContext, op: OpId) -> bool {
    let operation = context.graph.api.operation(op);
    context.graph.model(op).produces && operation.body.is_some()
}

fn is_an_ending(context: &SequenceContext, op: OpId) -> bool {
    has_word(context.graph.api.operation(op).path.rsplit('/').next().unwrap_or_default(), &ENDINGS)
}

/// Requests that once led from a creation to an accepted action.
pub struct Scene {
    /// What a new resource needs for itself.
    references: Vec<Arc<TestCase>>,
    creation: TestCase,
    read: TestCase,
    way: Vec<TestCase>,
    action: TestCase,
}

/// A new resource that is ready for the action.
pub struct Stage {
    /// As it is after the steps.
    pub fixture: Fixture,
    pub steps: Vec<Arc<Exchange>>,
    pub action: TestCase,
}

impl Scene {
    /// Tries the action, and while it is refused, the other actions before it.
    pub async fn find(check: &mut CheckRun, factory: &Factory, op: OpId) -> Option<Self> {
        let context = check.context.clone();
        let fixture = factory.make_plentiful(check).await?;
        let others = actions(&context, &factory.life);
        let others = others.iter().filter(|it| **it != op && !is_an_ending(&context, **it));
        let (mut way, mut others) = (Vec::new(), others.clone().chain(others.take(3)).copied());
        loop {
            let attempt = check.send(about(op, &fixture.creation), "act on it").await?;
            if attempt.succeeded() {
                let (creation, read) =
                    (fixture.creation.case().clone(), fixture.shown.case().clone());
                let references = match check.shared.renews_references(creation.op) {
                    true => Reproduction::prerequisites(&fixture.creation),
                    false => Vec::new(),
                };
                return Some(Self {
                    references,
                    creation,
                    read,
                    way,
                    action: attempt.case().clone(),
                });
            }
            loop {
                let other = others.next()?;
                let is_done = way.iter().any(|it: &TestCase| it.op == other);
                if !is_done
                    && let Some(done) =
                        check.accepted(about(other, &fixture.creation), "prepare it").await
                {
                    way.push(done.case().clone());
                    break;
                }
            }
        }
    }

    pub async fn stage(&self, check: &mut CheckRun) -> Option<Stage> {
        let mut playback = Playback::in_run(&check.context, check.rng.u64(..));
        let references = self.references.iter().map(Arc::as_ref);
        for case in references.chain([&self.creation]).chain(&self.way).chain([&self.read]) {
            playback.play(case).await.filter(|answer| answer.exchange.succeeded())?;
        }
        let steps: Vec<_> = playback.exchanges().cloned().collect();
        let creation = playback.exchange_for(self.creation.id)?.clone();
        let fixture = Fixture { creation, shown: steps.last()?.clone() };
        let action = playback.prepare(&self.action);
        Some(Stage { fixture, steps, action: anew(check, &action) })
    }
}
