//! The trial of a request whose connection was dropped.

use std::sync::Arc;

use super::trial::Trial;
use crate::checks::rules::connection_dropped::RULE;
use crate::exchange::{Exchange, TestCase};
use crate::generate::Fullness;
use crate::scripts::playback::Playback;
use crate::scripts::{Stage, Step};

const RESENDS: usize = 2;

/// The request may have taken the API down, so each resend waits for a sign of life.
pub async fn try_again(
    trial: Trial,
    dropped: Arc<Exchange>,
    sign_of_life: Option<Arc<TestCase>>,
) -> Option<()> {
    let is_up = async |stage: &Stage| {
        let step = match &sign_of_life {
            Some(read) => Step::exact(TestCase::clone(read)),
            None => Step::fitting(dropped.op(), &[], Fullness::Least),
        };
        stage.send(step).await?.status().filter(|&status| status < 502).map(drop)
    };
    is_up(&trial.stage).await?;
    let mut objection = None;
    for resend in 0..RESENDS {
        let mut playback = Playback::in_run(&trial.stage, trial.seed ^ resend as u64);
        let again = playback.play(dropped.case()).await?.exchange;
        let shown = [again];
        objection = Some((RULE.judge)(&trial.stage.run.api, &shown)?.finding(RULE.kind, &shown)?);
        is_up(&trial.stage).await?;
    }
    trial.object(objection?);
    Some(())
}
