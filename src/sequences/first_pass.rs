//! The first pass: every testable operation once, producers before what needs them.

use super::tripwire::Tripwire;
use super::{Script, ScriptOutput, SequenceContext, StepResult};
use crate::dependencies::OperationModel;
use crate::document::{Method, Operation};
use crate::exchange::{Step, StepContent};
use crate::safety::Effect;

/// `is_whole` is false for the first wave alone, which shows what was there before any write.
pub fn first_pass(context: SequenceContext, tripwire: Tripwire, is_whole: bool) -> Script {
    Script::new(context, move |context| async move {
        let operations =
            context.graph.api.operations.iter().filter(|op| context.graph.model(op.id).is_sent_to);
        let mut operations: Vec<_> =
            operations.map(|op| (wave(op, context.graph.model(op.id)), op.id)).collect();
        operations.retain(|(wave, _)| is_whole || *wave == FIRST);
        operations.sort();
        let patience = Some(context.settings.schedule.opening_lap_patience);
        for wave in operations.chunk_by(|a, b| a.0 == b.0) {
            let steps = wave.iter().map(|&(_, op)| Step::of(op, StepContent::FirstPass));
            let results = context.send_all(steps.collect(), patience).await;
            let reads =
                results.into_iter().filter_map(StepResult::answer).map(|answer| answer.exchange);
            if wave[0].0 == FIRST && tripwire.set(&context, reads) {
                context.output(ScriptOutput::Watching);
            }
        }
    })
}

const FIRST: (u8, isize) = (0, 0);

/// Each wave waits for the one before. Parents are made before, and deleted after, their children.
fn wave(operation: &Operation, model: &OperationModel) -> (u8, isize) {
    let depth = model.keys as isize;
    match (model.effect, operation.method) {
        (Effect::Reads, _) if depth == 0 => FIRST,
        (Effect::Reads, _) => (2, 0),
        (Effect::Removes, _) => (4, -depth),
        (_, Method::Post) if model.produces => (1, depth),
        _ => (3, 0),
    }
}
