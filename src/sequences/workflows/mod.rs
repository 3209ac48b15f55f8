//! Running a workflow for its verdict, and then using it as the set-up of further tests.

mod failure;
mod probing;
mod request;
mod runner;

use std::sync::Arc;

use fastrand::Rng;

use self::runner::{Halt, WorkflowRunner};
use super::{Script, ScriptOutput, SequenceContext};
use crate::exchange::Hold;
use crate::safety::Eligibility;
use crate::steering::workflows::{WorkflowNews, Workflows};

pub fn run(
    context: SequenceContext,
    all: Arc<Workflows>,
    at: usize,
    mut rng: Rng,
) -> Option<Script> {
    // Half of a workflow proves nothing, and may leave its resources half done.
    all.operations(at)
        .all(|op| context.graph.eligibility[op.0] != Eligibility::LeftAlone)
        .then_some(())?;
    Some(Script::new(context, async move |context| {
        let tell = |news| context.output(ScriptOutput::Workflow(all.all[at].id.clone(), news));
        let mut runner = WorkflowRunner::new(&context, &all, rng.fork(), None);
        // Its criteria may be about a list or a count, which other requests would move.
        context.hold(Hold::Everything);
        let end = runner.start(at).await;
        context.release();
        tell(match end {
            Ok(()) | Err(Halt::Arrived(_)) => WorkflowNews::Passed,
            Err(Halt::Unfinished(why)) => WorkflowNews::Unfinished(why),
            Err(Halt::Failed(finding)) => {
                context.output(ScriptOutput::Finding(*finding));
                WorkflowNews::Failed
            }
        });
        if all.all[at].is_probed
            && let Err(why) = probing::probe(&runner, at, rng).await
        {
            tell(WorkflowNews::NotProbed(why));
        }
    }))
}
