//! After a change, reading again whatever it may have moved, so that the team's rules see it.

use std::sync::Arc;

use super::{Script, SequenceContext};
use crate::checks::with_prerequisites;
use crate::exchange::{Exchange, Step};
use crate::safety::Effect;
use crate::steering::rules::CelRule;

/// The resource, its parents and what it refers to are usually fewer.
const MOST_READS: usize = 6;

/// Reads what the write created or named, and what those in turn stand under or refer to.
pub fn after_change(
    context: SequenceContext,
    rules: &[Arc<CelRule>],
    write: &Exchange,
) -> Option<Script> {
    let graph = &context.graph;
    let mut reads = Vec::new();
    for creation in with_prerequisites([&write.interaction.test_case]).iter().rev() {
        let Some(life) = graph.lifecycle(creation.op) else { continue };
        if life.delete == Some(write.op()) && creation.id != write.id() {
            continue;
        }
        let below =
            life.below.iter().copied().filter(|op| graph.model(*op).effect == Effect::Reads);
        let all = life.read.or(life.list).into_iter().chain(below);
        let judged = all.filter(|op| rules.iter().any(|rule| rule.concerns(*op)));
        reads.extend(judged.map(|op| Step::least(op, &[creation.id])));
    }
    reads.truncate(MOST_READS);
    (!reads.is_empty()).then_some(())?;
    Some(Script::new(context, async move |context| {
        for read in reads {
            context.send(read).await;
        }
    }))
}
