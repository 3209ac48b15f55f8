//! The opening lap: every testable operation once, makers before what needs them.

use super::{Content, Script, Stage, Step};
use crate::document::{Method, Operation};
use crate::knowledge::Profile;

pub fn opening_lap(stage: Stage) -> Script {
    Script::new(stage, |stage| async move {
        let operations =
            stage.run.api.operations.iter().filter(|op| stage.graph.profile(op.id).is_sent_to);
        let mut operations: Vec<_> =
            operations.map(|op| (wave(op, stage.graph.profile(op.id)), op.id)).collect();
        operations.sort();
        let patience = Some(stage.run.settings.schedule.opening_lap_patience);
        for wave in operations.chunk_by(|a, b| a.0 == b.0) {
            stage
                .send_all(
                    wave.iter().map(|&(_, op)| Step::of(op, Content::Opening)).collect(),
                    patience,
                )
                .await;
        }
    })
}

/// Each wave waits for the one before. Parents are made before, and deleted after, their children.
fn wave(operation: &Operation, profile: &Profile) -> (u8, isize) {
    let depth = profile.keys as isize;
    match operation.method {
        Method::Post => (1, depth),
        Method::Put | Method::Patch => (3, 0),
        Method::Delete => (4, -depth),
        _ if depth == 0 => (0, 0),
        _ => (2, 0),
    }
}
