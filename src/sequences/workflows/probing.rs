//! A workflow knows the way to states that a run may never find. This goes there again, and tries
//! the next step with odd values, and the other operations on what the steps have made.

use fastrand::Rng;
use indexmap::IndexSet;

use super::runner::{Halt, StepAddress, WorkflowRunner};
use crate::document::OpId;
use crate::exchange::{Id, Step, StepContent, TestCase};
use crate::sequences::reach::Reacher;

/// Every step gets its first probes before any gets its last.
const ROUNDS: usize = 6;
const PROBES_IN_A_ROUND: usize = 12;
const MOST_OTHER_OPERATIONS: usize = 12;

/// The workflow, run up to a step or to its end.
struct WorkflowStage<'a, 'w> {
    first_run: &'a WorkflowRunner<'w>,
    workflow: usize,
    before: Option<StepAddress>,
    /// `None` once a write may have moved it on.
    ready: Option<StageState>,
}

struct StageState {
    next: Option<TestCase>,
    /// The exchanges that created something.
    made: Vec<(OpId, Id)>,
}

/// The error says why the steps cannot serve as a set-up.
pub async fn probe(
    first_run: &WorkflowRunner<'_>,
    workflow: usize,
    mut rng: Rng,
) -> Result<(), String> {
    let stage = |before| WorkflowStage { first_run, workflow, before, ready: None };
    // The last state is the hardest for a run to find by itself.
    if first_run.has_completed(workflow) {
        stage(None).try_other_operations(&mut rng).await?;
    }
    for round in 0..ROUNDS {
        for (&address, &accepted) in first_run.sent.iter().rev() {
            let mut stage = stage(Some(address));
            if first_run.context.settings.reach.probe {
                stage.probe_next_step(accepted, &mut rng).await?;
            }
            if round == 0 {
                stage.try_other_operations(&mut rng).await?;
            }
        }
    }
    Ok(())
}

impl WorkflowStage<'_, '_> {
    async fn set_up(&mut self, rng: &mut Rng) -> Result<&StageState, String> {
        if let Some(ready) = self.ready.take() {
            return Ok(self.ready.insert(ready));
        }
        let (context, workflows) = (self.first_run.context, self.first_run.workflows);
        let mut runner = WorkflowRunner::new(context, workflows, rng.fork(), Some(self.before));
        let next = match runner.start(self.workflow).await {
            Ok(()) => None,
            Err(Halt::Arrived(case)) => Some(*case),
            Err(Halt::Unfinished(why)) => return Err(why),
            Err(Halt::Failed(finding)) => return Err(finding.description.summary),
        };
        let made = runner.exchanges.iter().filter(|it| it.succeeded()).map(|it| (it.op(), it.id()));
        let made = made.filter(|(op, _)| context.graph.lifecycle(*op).is_some()).collect();
        Ok(self.ready.insert(StageState { next, made }))
    }

    async fn probe_next_step(&mut self, accepted: Id, rng: &mut Rng) -> Result<(), String> {
        for _ in 0..PROBES_IN_A_ROUND {
            // The workflow may have taken another branch this time.
            let Some(case) = self.set_up(rng).await?.next.clone() else { break };
            let case = TestCase { id: accepted, ..case };
            let step = Step::of(case.op, StepContent::Probe(case.into(), [].into()));
            let answer = self.first_run.context.send(step).await;
            self.ready.take_if(|_| answer.is_some_and(|it| may_have_changed(&it)));
        }
        Ok(())
    }

    async fn try_other_operations(&mut self, rng: &mut Rng) -> Result<(), String> {
        let context = self.first_run.context;
        let lives = self
            .set_up(rng)
            .await?
            .made
            .iter()
            .rev()
            .filter_map(|(op, _)| context.graph.lifecycle(*op));
        let others = lives.flat_map(|life| {
            life.below
                .iter()
                .copied()
                .chain([life.read, life.update, life.replace, life.delete].into_iter().flatten())
        });
        let mut others: Vec<_> = others.collect::<IndexSet<_>>().into_iter().collect();
        let own: Vec<_> = self.first_run.exchanges.iter().map(|it| it.op()).collect();
        others.sort_by_key(|op| own.contains(op));
        for op in others.into_iter().take(MOST_OTHER_OPERATIONS) {
            let about = self.set_up(rng).await?.made.iter().map(|(_, id)| *id).collect();
            let last = Reacher::new(context.clone(), rng.fork()).obtain(op, about, false).await;
            self.ready.take_if(|_| last.is_some_and(|it| may_have_changed(&it)));
        }
        Ok(())
    }
}

fn may_have_changed(exchange: &crate::exchange::Exchange) -> bool {
    !exchange.interaction.request.method.is_safe() && !matches!(exchange.status(), Some(400..500))
}
