//! Faults that no steps on new resources brought back: races, and those that come and go.

use super::attempts::Attempts;
use super::search::{renamed, steps_of};
use super::shrink::WorkingSteps;
use crate::checks::{Reproduces, Reproduction, Severity};
use crate::safety::Effect;
use crate::sequences::playback::COPIES;
use crate::sequences::tuning::*;

/// Unless it is a race on new resources, the steps stay those that led to it in the run.
pub async fn try_again(attempts: &mut Attempts) -> Option<Reproduction> {
    let untried = Reproduction::untried(&attempts.sighting);
    let reproduces = try_where_it_was(attempts).await?;
    let may_be_a_race = matches!(reproduces, Reproduces::OnlyConcurrently | Reproduces::NotAgain);
    if may_be_a_race && let Some((steps, is_steady)) = race_anew(attempts).await {
        return Some(Reproduction {
            reproduces: Reproduces::OnlyConcurrently,
            from_nothing: is_steady,
            steps: steps_of(&steps).collect(),
            trigger_words: None,
            ..untried
        });
    }
    Some(Reproduction { reproduces, ..untried })
}

/// A resource can be paid, deleted or given its name only once, so each burst needs a new one. Also
/// gives whether a second burst showed it.
async fn race_anew(attempts: &mut Attempts) -> Option<(WorkingSteps, bool)> {
    let sighting = attempts.sighting.clone();
    let effect = attempts.context.graph.model(sighting.exchange.op()).effect;
    let is_error = sighting.fault.cause.kind.severity == Severity::Error;
    (effect != Effect::Reads && is_error && sighting.fault.variant.had_company).then_some(())?;
    let renamed = renamed(attempts).filter(|_| effect == Effect::Creates);
    let case = renamed.unwrap_or_else(|| sighting.exchange.case().clone());
    attempts.allow(BURSTS_ON_NEW_RESOURCES);
    attempts.keeps_chosen_keys = false;
    let mut found = None;
    while let Some(mut setup) = attempts.set_up(&[]).await.filter(|_| attempts.can_go_on()) {
        if let Some(shown) = attempts.send(&mut setup.playback.fork(), &case, COPIES).await
            && let Some(first) = found.replace(WorkingSteps::new(setup, case.clone(), shown))
        {
            return Some((first, true));
        }
    }
    found.map(|steps| (steps, false))
}

async fn try_where_it_was(attempts: &mut Attempts) -> Option<Reproduces> {
    let sighting = attempts.sighting.clone();
    let mut resend = async |copies| {
        let mut playback = attempts.blank.fork();
        attempts.send(&mut playback, sighting.exchange.case(), copies).await.is_some()
    };
    if resend(1).await {
        return Some(if attempts.could_not_set_up {
            Reproduces::AfterSteps
        } else {
            Reproduces::Sometimes
        });
    }
    let mut shows_at_once = false;
    for _ in (0..RESENDS_AT_ONCE).filter(|_| sighting.fault.cause.kind.severity == Severity::Error)
    {
        shows_at_once = shows_at_once || resend(COPIES).await;
    }
    if shows_at_once {
        for _ in 0..SINGLE_RESENDS {
            if resend(1).await {
                return Some(Reproduces::Sometimes);
            }
        }
        return Some(Reproduces::OnlyConcurrently);
    }
    (!attempts.is_called_off && attempts.answered > 0 && !attempts.could_not_set_up)
        .then_some(Reproduces::NotAgain)
}
