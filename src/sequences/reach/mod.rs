//! Getting an operation to answer 2xx: make what it needs, repair what it refuses, and bring its
//! resource into the right state.

pub mod proofs;

use std::sync::Arc;

use fastrand::Rng;

use super::{Script, ScriptOutput, SequenceContext, StepResult};
use crate::document::OpId;
use crate::exchange::{Exchange, Id, ReachGoal, Step, StepContent};
use crate::feedback::ErrorReply;
use crate::safety::Effect;
use crate::sequences::tuning::*;

/// `round` counts the earlier pursuits of this operation.
pub fn reach(
    context: SequenceContext,
    op: OpId,
    round: usize,
    is_reached: bool,
    rng: Rng,
) -> Script {
    Script::new(context, move |context| async move {
        let mut reacher = Reacher::new(context, rng);
        let last = reacher.obtain(op, Vec::new(), false).await?;
        if last.succeeded() && !is_reached && reacher.context.graph.is_built_on(op) {
            // A second resource, made more richly than the first.
            reacher.obtain(op, Vec::new(), false).await;
        }
        let is_about_state = matches!(last.status(), Some(400..=428)) && last.status() != Some(401);
        if is_about_state && reacher.context.settings.reach.walk_states && round > 0 {
            reacher.walk(op, &last, round).await;
        }
        Some(())
    })
}

/// Makes one resource, for whoever needs it next.
pub fn supply(context: SequenceContext, producer: OpId, rng: Rng) -> Script {
    Script::new(context, move |context| async move {
        Reacher::new(context, rng).obtain(producer, Vec::new(), true).await
    })
}

pub struct Reacher {
    context: SequenceContext,
    rng: Rng,
    /// The operations that are waiting for a resource, outermost first.
    chain: Vec<OpId>,
}

impl Reacher {
    pub fn new(context: SequenceContext, rng: Rng) -> Self {
        Self { context, rng, chain: Vec::new() }
    }

    /// The id of an accepted request, once what it made is ready for use.
    pub async fn make(&mut self, producer: OpId, about: Vec<Id>) -> Option<Id> {
        if self.chain.contains(&producer) || self.chain.len() >= LONGEST_CHAIN {
            return None;
        }
        let made =
            Box::pin(self.obtain(producer, about, true)).await.filter(|made| made.succeeded())?;
        if made.status() == Some(202) {
            self.poll(&made).await;
        }
        Some(made.id())
    }

    /// The last exchange of a try at the operation.
    pub async fn obtain(
        &mut self,
        op: OpId,
        about: Vec<Id>,
        is_producing: bool,
    ) -> Option<Arc<Exchange>> {
        self.chain.push(op);
        let insists = self.context.settings.reach.make_prerequisites;
        let last = self.attempt_and_repair(op, ReachGoal { about, insists, is_producing }).await;
        self.chain.pop();
        last
    }

    async fn attempt_and_repair(&mut self, op: OpId, mut goal: ReachGoal) -> Option<Arc<Exchange>> {
        for earlier in self.context.graph.model(op).after.clone() {
            let made = self.make(earlier, goal.about.clone()).await;
            goal.about.extend(made);
        }
        let mut last = self.send(op, &mut goal, StepContent::Attempt).await?;
        let has_inputs =
            self.context.graph.model(op).inputs.len() > self.context.graph.model(op).keys;
        let mut idle = 0_u32;
        for _ in 0..if self.context.settings.reach.repair { MOST_REPAIRS } else { 0 } {
            let patience = match last.status() {
                Some(412 | 425 | 428) => {
                    self.read_again(op, &last).await;
                    PATIENCE_WITH_A_PRECONDITION
                }
                Some(400 | 409 | 422) if has_inputs => PATIENCE_WITH_FIELDS,
                Some(400 | 415 | 422) => PATIENCE_WITHOUT_FIELDS,
                Some(403 | 404 | 500)
                    if has_inputs && !self.context.graph.api.operation(op).method.is_safe() =>
                {
                    PATIENCE_IN_DOUBT
                }
                _ => 0,
            };
            if idle >= patience {
                break;
            }
            let next =
                self.send(op, &mut goal, |goal| StepContent::Repair(last.clone(), goal)).await?;
            let is_same = ErrorReply::of(&next).signature() == ErrorReply::of(&last).signature();
            idle = if is_same { idle + 1 } else { idle.saturating_sub(1) };
            last = next;
        }
        Some(last)
    }

    /// Sends a step, first making whatever it turns out to lack.
    async fn send(
        &mut self,
        op: OpId,
        goal: &mut ReachGoal,
        content: impl Fn(ReachGoal) -> StepContent,
    ) -> Option<Arc<Exchange>> {
        let mut producers = Vec::new();
        loop {
            let step = Step::of(op, content(goal.clone()));
            let (producer, so_far) = match self.context.send_all(vec![step], None).await.pop()? {
                StepResult::Answer(answer) => return Some(answer.exchange),
                StepResult::Missed(producer, so_far) if goal.insists => (producer, so_far),
                _ => return None,
            };
            let is_in_vain = producers.iter().filter(|&&earlier| earlier == producer).count()
                >= MOST_FROM_ONE_PRODUCER
                || producers.len() >= MOST_PREREQUISITES;
            producers.push(producer);
            match if is_in_vain { None } else { self.make(producer, vec![so_far]).await } {
                Some(made) => {
                    proofs::read_back(&self.context, producer, made, op).await;
                    goal.about.push(made);
                }
                None => {
                    if !is_in_vain && !self.chain.contains(&producer) {
                        self.context.output(ScriptOutput::Blocked(op, producer));
                    }
                    goal.insists = false;
                }
            }
        }
    }

    /// A 202 promises a resource that is not there yet.
    async fn poll(&self, accepted: &Exchange) -> Option<()> {
        let read = self.context.graph.lifecycle(accepted.op())?.read?;
        for poll in 0..MOST_POLLS {
            let status = self.context.send(Step::least(read, &[accepted.id()])).await?.status()?;
            if !matches!(status, 202 | 404 | 409 | 425) {
                break;
            }
            self.context.pause(FIRST_POLL_GAP * (1 << poll)).await;
        }
        Some(())
    }

    /// A read brings the resource's current ETag, and gives it time.
    async fn read_again(&self, op: OpId, refused: &Exchange) -> Option<Arc<Exchange>> {
        let read = self.context.graph.siblings(op).find(|&other| {
            let model = self.context.graph.model(other);
            model.effect == Effect::Reads && model.ends_in_key
        })?;
        self.context.send(Step::least(read, &[refused.id()])).await
    }

    /// Tries the operation on a new resource, after other operations on it.
    async fn walk(&mut self, op: OpId, refused: &Exchange, round: usize) -> Option<()> {
        let graph = self.context.graph.clone();
        let said = ErrorReply::of(refused).message();
        let mut steps: Vec<(f32, OpId)> = graph
            .transitions_towards(op, &said)
            .map(|(promise, step)| (promise * self.rng.f32(), step))
            .collect();
        steps.sort_by(|a, b| b.0.total_cmp(&a.0));
        steps.truncate(
            self.rng.usize(1..=2 + round / ROUNDS_FOR_A_TRANSITION).min(MOST_TRANSITIONS),
        );
        if steps.is_empty() && graph.producer_of_last_key(op).is_none() {
            return None;
        }
        self.rng.shuffle(&mut steps);
        let mut about = match graph.producer_of_last_key(op) {
            Some(producer) => vec![self.make(producer, Vec::new()).await?],
            None => vec![refused.id()],
        };
        for (_, step) in steps {
            let done = self.make(step, about.clone()).await;
            about.extend(done);
        }
        self.obtain(op, about, false).await.map(drop)
    }
}
