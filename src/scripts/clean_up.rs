//! Deleting what the run made.

use super::{Script, Stage, Step};
use crate::generate::Fullness;
use crate::knowledge::Leftover;

/// `leftovers` has children before their parents.
pub fn clean_up(stage: Stage, leftovers: Vec<Leftover>) -> Script {
    Script::new(stage, |stage| async move {
        for Leftover { made_by, create } in leftovers {
            if let Some(delete) = stage.graph.lifecycle(create).and_then(|life| life.delete) {
                stage.send(Step::fitting(delete, &[made_by], Fullness::Least)).await;
            }
        }
    })
}
