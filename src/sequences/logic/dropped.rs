//! The trial of a request whose connection was dropped.

use std::sync::Arc;

use super::check_run::CheckRun;
use crate::checks::rules::connection_dropped::RULE;
use crate::exchange::{Exchange, Step, TestCase};
use crate::sequences::playback::Playback;
use crate::sequences::{ScriptOutput, SequenceContext};

/// Connections that drop at random come in bursts, which fewer tries could meet by chance.
const RESENDS: usize = 5;

/// The request may have taken the API down, so each resend waits for a sign of life.
pub async fn try_again(
    check: CheckRun,
    dropped: Arc<Exchange>,
    health_read: Option<Arc<TestCase>>,
) -> Option<()> {
    let is_up = async |context: &SequenceContext| {
        let step = match &health_read {
            Some(read) => Step::exact(TestCase::clone(read)),
            None => Step::least(dropped.op(), &[]),
        };
        (!context.send(step).await?.interaction.outcome.is_outage()).then_some(())
    };
    is_up(&check.context).await?;
    let mut finding = None;
    for resend in 0..RESENDS {
        let mut playback = Playback::in_run(&check.context, check.seed ^ resend as u64);
        let again = playback.play_last(dropped.case(), 1).await?.exchange;
        let shown = [again];
        finding = Some((RULE.judge)(&check.context.graph.api, &shown)?.finding(RULE.kind, &shown)?);
        is_up(&check.context).await?;
    }
    check.context.output(ScriptOutput::Finding(finding?));
    Some(())
}
