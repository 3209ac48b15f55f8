//! Getting an operation to answer 2xx: make what it needs, repair what it refuses, and bring its
//! thing into the right state.

use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;

use super::{Content, Heard, Script, Stage, Step, Told, proofs};
use crate::document::OpId;
use crate::exchange::{Exchange, Id};
use crate::feedback::ErrorReply;
use crate::generate::Fullness;
use crate::knowledge::Pursuit;
use crate::safety::Effect;

const LONGEST_CHAIN: usize = 8;
const MOST_REPAIRS: usize = 10;
const MOST_POLLS: u32 = 8;

/// `round` counts the earlier pursuits of this operation.
pub fn pursue(stage: Stage, op: OpId, round: usize, is_reached: bool, rng: Rng) -> Script {
    Script::new(stage, move |stage| async move {
        let mut pursuer = Pursuer { stage, rng, chain: Vec::new(), round };
        let last = pursuer.obtain(op, Vec::new(), false).await?;
        if last.succeeded() && !is_reached && pursuer.stage.graph.is_built_on(op) {
            // A second thing, made more richly than the first.
            pursuer.obtain(op, Vec::new(), false).await;
        }
        let is_about_state = matches!(last.status(), Some(400..=428)) && last.status() != Some(401);
        if is_about_state && pursuer.stage.run.settings.reach.walk_states && round > 0 {
            pursuer.walk(op, &last).await;
        }
        Some(())
    })
}

/// Makes one thing, for whoever needs it next.
pub fn supply(stage: Stage, maker: OpId, rng: Rng) -> Script {
    Script::new(stage, move |stage| async move {
        Pursuer { stage, rng, chain: Vec::new(), round: 0 }.obtain(maker, Vec::new(), true).await
    })
}

pub(super) struct Pursuer {
    pub stage: Stage,
    pub rng: Rng,
    /// The operations that are waiting for a thing, outermost first.
    pub chain: Vec<OpId>,
    pub round: usize,
}

impl Pursuer {
    /// The id of an accepted request, once what it made is ready for use.
    pub async fn make(&mut self, maker: OpId, about: Vec<Id>) -> Option<Id> {
        if self.chain.contains(&maker) || self.chain.len() >= LONGEST_CHAIN {
            return None;
        }
        let made =
            Box::pin(self.obtain(maker, about, true)).await.filter(|made| made.succeeded())?;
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
        is_making: bool,
    ) -> Option<Arc<Exchange>> {
        self.chain.push(op);
        let insists = self.stage.run.settings.reach.make_prerequisites;
        let last = self.attempt_and_repair(op, Pursuit { about, insists, is_making }).await;
        self.chain.pop();
        last
    }

    async fn attempt_and_repair(
        &mut self,
        op: OpId,
        mut pursuit: Pursuit,
    ) -> Option<Arc<Exchange>> {
        for earlier in self.stage.graph.profile(op).after.clone() {
            let made = self.make(earlier, pursuit.about.clone()).await;
            pursuit.about.extend(made);
        }
        let mut last = self.send(op, &mut pursuit, Content::Attempt).await?;
        let has_inputs =
            self.stage.graph.profile(op).inputs.len() > self.stage.graph.profile(op).keys;
        let mut idle = 0_u32;
        for _ in 0..if self.stage.run.settings.reach.repair { MOST_REPAIRS } else { 0 } {
            let patience = match last.status() {
                Some(412 | 425 | 428) => {
                    self.read_again(op, &last).await;
                    2
                }
                Some(400 | 409 | 422) if has_inputs => 3,
                Some(400 | 415 | 422) => 1,
                Some(403 | 404 | 500)
                    if has_inputs && !self.stage.run.api.operation(op).method.is_safe() =>
                {
                    2
                }
                _ => 0,
            };
            if idle >= patience {
                break;
            }
            let next = self
                .send(op, &mut pursuit, |pursuit| Content::Repair(last.clone(), pursuit))
                .await?;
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
        pursuit: &mut Pursuit,
        content: impl Fn(Pursuit) -> Content,
    ) -> Option<Arc<Exchange>> {
        let mut makers = Vec::new();
        loop {
            let step = Step::of(op, content(pursuit.clone()));
            let (maker, so_far) = match self.stage.send_all(vec![step], None).await.pop()? {
                Heard::Answer(answer) => return Some(answer.exchange),
                Heard::Lacked(maker, so_far) if pursuit.insists => (maker, so_far),
                _ => return None,
            };
            let is_in_vain = makers.iter().filter(|&&earlier| earlier == maker).count() >= 2
                || makers.len() >= 6;
            makers.push(maker);
            match if is_in_vain { None } else { self.make(maker, vec![so_far]).await } {
                Some(made) => {
                    proofs::read_back(&self.stage, maker, made, op).await;
                    pursuit.about.push(made);
                }
                None => {
                    if !is_in_vain && !self.chain.contains(&maker) {
                        self.stage.tell(Told::Blocked(op, maker));
                    }
                    pursuit.insists = false;
                }
            }
        }
    }

    /// A 202 promises a thing that is not there yet.
    async fn poll(&self, accepted: &Exchange) -> Option<()> {
        let read = self.stage.graph.lifecycle(accepted.op())?.read?;
        for poll in 0..MOST_POLLS {
            let status = self
                .stage
                .send(Step::fitting(read, &[accepted.id()], Fullness::Least))
                .await?
                .status()?;
            if !matches!(status, 202 | 404 | 409 | 425) {
                break;
            }
            self.stage.pause(Duration::from_millis(50 << poll)).await;
        }
        Some(())
    }

    /// A read brings the thing's current ETag, and gives it time.
    async fn read_again(&self, op: OpId, refused: &Exchange) -> Option<Arc<Exchange>> {
        let read = self.stage.graph.siblings(op).find(|&other| {
            let profile = self.stage.graph.profile(other);
            profile.effect == Effect::Reads && profile.ends_in_key
        })?;
        self.stage.send(Step::fitting(read, &[refused.id()], Fullness::Least)).await
    }

    /// Tries the operation on a new thing, after other operations on it.
    async fn walk(&mut self, op: OpId, refused: &Exchange) -> Option<()> {
        let graph = self.stage.graph.clone();
        let said = ErrorReply::of(refused).message();
        let mut steps: Vec<(f32, OpId)> = graph
            .steps_towards(&self.stage.run.api, op, &said)
            .map(|(promise, step)| (promise * self.rng.f32(), step))
            .collect();
        steps.sort_by(|a, b| b.0.total_cmp(&a.0));
        steps.truncate(self.rng.usize(1..=2 + self.round / 4).min(4));
        if steps.is_empty() && graph.maker_of_last_key(op).is_none() {
            return None;
        }
        self.rng.shuffle(&mut steps);
        let mut about = match graph.maker_of_last_key(op) {
            Some(maker) => vec![self.make(maker, Vec::new()).await?],
            None => vec![refused.id()],
        };
        for (_, step) in steps {
            let done = self.make(step, about.clone()).await;
            about.extend(done);
        }
        self.obtain(op, about, false).await.map(drop)
    }
}
