//! The opening lap: every testable operation once, makers before what needs them.

use super::tripwire::Tripwire;
use super::{Content, Heard, Script, Stage, Step, Told};
use crate::document::{Method, Operation};
use crate::knowledge::Profile;
use crate::safety::Effect;

/// `is_whole` is false for the first wave alone, which shows what was there before any write.
pub fn opening_lap(stage: Stage, tripwire: Tripwire, is_whole: bool) -> Script {
    Script::new(stage, move |stage| async move {
        let operations =
            stage.run.api.operations.iter().filter(|op| stage.graph.profile(op.id).is_sent_to);
        let mut operations: Vec<_> =
            operations.map(|op| (wave(op, stage.graph.profile(op.id)), op.id)).collect();
        operations.retain(|(wave, _)| is_whole || *wave == FIRST);
        operations.sort();
        let patience = Some(stage.run.settings.schedule.opening_lap_patience);
        for wave in operations.chunk_by(|a, b| a.0 == b.0) {
            let steps = wave.iter().map(|&(_, op)| Step::of(op, Content::Opening));
            let heard = stage.send_all(steps.collect(), patience).await;
            let reads = heard.into_iter().filter_map(Heard::answer).map(|answer| answer.exchange);
            if wave[0].0 == FIRST && tripwire.set(&stage.run, reads) {
                stage.tell(Told::Watching);
            }
        }
    })
}

const FIRST: (u8, isize) = (0, 0);

/// Each wave waits for the one before. Parents are made before, and deleted after, their children.
fn wave(operation: &Operation, profile: &Profile) -> (u8, isize) {
    let depth = profile.keys as isize;
    match (profile.effect, operation.method) {
        (Effect::Reads, _) if depth == 0 => FIRST,
        (Effect::Reads, _) => (2, 0),
        (Effect::Removes, _) => (4, -depth),
        (_, Method::Post) if profile.makes => (1, depth),
        _ => (3, 0),
    }
}
