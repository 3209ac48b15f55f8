//! The first pass: every testable operation once, producers before what needs them.

use super::tripwire::Tripwire;
use super::{Script, ScriptOutput, SequenceContext, StepResult};
use crate::dependencies::{Attention, OperationModel};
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
        let is_wanted = |op| is_whole && context.graph.attention(op) > Attention::OnDemand;
        operations.retain(|&(wave, op)| is_wanted(op) || wave == FIRST);
        operations.sort();
        for wave in operations.chunk_by(|a, b| a.0 == b.0) {
            let patience = context.settings.schedule.opening_lap_patience;
            let mut results = Vec::new();
            // Streams and long polls go first, and are hardly waited for.
            for (is_open_ended, patience) in [(true, patience / 10), (false, patience)] {
                let ops = wave.iter().map(|&(_, op)| op);
                let ops = ops.filter(|&op| context.graph.model(op).is_open_ended == is_open_ended);
                let steps: Vec<_> = ops.map(|op| Step::of(op, StepContent::FirstPass)).collect();
                if !steps.is_empty() {
                    results.extend(context.send_all(steps, Some(patience)).await);
                }
            }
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
