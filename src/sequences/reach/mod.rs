//! Getting an operation to answer 2xx: make what it needs, repair what it refuses, and bring its
//! resource into the right state.

mod delivery;
pub mod proofs;
mod sending_back;
mod states;

use std::sync::Arc;

use fastrand::Rng;

use super::{Script, ScriptOutput, SequenceContext, StepResult};
use crate::document::OpId;
use crate::exchange::{Binding, Exchange, Id, ReachGoal, Step, StepContent};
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
        if is_about_state && reacher.context.settings.reach.walk_states {
            states::walk(&mut reacher, op, &last, round).await;
        }
        if matches!(last.status(), Some(400 | 409 | 412 | 415 | 422 | 500))
            && round.is_multiple_of(ROUNDS_FOR_SENDING_BACK)
        {
            sending_back::write_back(&mut reacher, op).await;
            sending_back::copy_a_listed(&mut reacher, op).await;
            sending_back::import_an_export(&mut reacher, op).await;
        }
        Some(())
    })
}

/// Makes one resource, for whoever needs it next.
pub fn supply(context: SequenceContext, producer: OpId, rng: Rng) -> Script {
    Script::new(context, move |context| async move {
        Reacher::new(context, rng).make(producer, Vec::new()).await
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
        self.make_with(producer, about, Vec::new()).await
    }

    async fn make_with(
        &mut self,
        producer: OpId,
        about: Vec<Id>,
        fixed: Vec<Binding>,
    ) -> Option<Id> {
        if self.chain.contains(&producer) || self.chain.len() >= LONGEST_CHAIN {
            return None;
        }
        let goal = ReachGoal { about, fixed, is_producing: true, insists: false };
        let made = Box::pin(self.pursue(producer, goal)).await.filter(|made| made.succeeded())?;
        Some(delivery::collect(&self.context, &made).await.unwrap_or(made.id()))
    }

    /// The last exchange of a try at the operation.
    pub async fn obtain(
        &mut self,
        op: OpId,
        about: Vec<Id>,
        is_producing: bool,
    ) -> Option<Arc<Exchange>> {
        self.pursue(op, ReachGoal { about, is_producing, ..ReachGoal::default() }).await
    }

    async fn pursue(&mut self, op: OpId, goal: ReachGoal) -> Option<Arc<Exchange>> {
        self.chain.push(op);
        let insists = self.context.settings.reach.make_prerequisites;
        let last = self.attempt_and_repair(op, ReachGoal { insists, ..goal }).await;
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

    /// A read brings the resource's current ETag, and gives it time.
    async fn read_again(&self, op: OpId, refused: &Exchange) -> Option<Arc<Exchange>> {
        let read = self.context.graph.siblings(op).find(|&other| {
            let model = self.context.graph.model(other);
            model.effect == Effect::Reads && model.ends_in_key
        })?;
        self.context.send(Step::least(read, &[refused.id()])).await
    }
}
