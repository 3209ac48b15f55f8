//! F939 and F940 for a creation: one key has one effect, and a duplicate is refused at any speed.

use std::sync::Arc;

use super::check_run::CheckRun;
use super::fixtures::{Factory, idempotency_key, put_new_key};
use super::lists::total;
use crate::checks::expected::Record;
use crate::checks::{NOT_IDEMPOTENT, RACE};
use crate::exchange::{Claim, Exchange, Step};

/// A race is not met each time.
pub const TRIES: usize = 3;
pub const TWO_EFFECTS: &str = "One Idempotency-Key sent twice has two effects";
pub const DO_NOT_COUNT: &str = "Requests at once do not all count";
pub const BOTH_WIN: &str =
    "What is refused the second time is accepted more than once when sent at once";

pub fn is_refused(exchange: &Arc<Exchange>) -> bool {
    matches!(exchange.status(), Some(400 | 403 | 409 | 412 | 422 | 423))
}

pub async fn on_creation(check: &mut CheckRun, factory: &Factory) -> Option<()> {
    try_key(check, factory).await;
    (check.wants(RACE, factory.life.create) && check.turn_to("duplicate")).then_some(())?;
    // Copies with one key are repeats, not duplicates.
    idempotency_key(&check.context, factory.life.create)
        .is_none_or(|(_, is_required)| !is_required)
        .then_some(())?;
    let first = factory.draft(check, 0, &[]).await;
    let first = check.accepted(Step::exact(first), "create it").await?;
    let again = check.repeat(&first, "create it again").await.filter(is_refused)?;
    for _ in 0..TRIES {
        let case = factory.draft(check, 0, &[]).await;
        let copies = check.context.send_together(case).await;
        // An upsert would give each the same resource.
        let is_keyed = Record::shown(&first).is_some_and(|it| it.id_name().is_some());
        let claim = Claim::OneWins { by_key: is_keyed, at_once: true };
        check
            .expect(RACE, BOTH_WIN, claim)
            .after([&first, &again])
            .of(&copies)
            .filter(|holds| *holds)?;
    }
    Some(())
}

async fn try_key(check: &mut CheckRun, factory: &Factory) -> Option<()> {
    let op = factory.life.create;
    let (key, _) = idempotency_key(&check.context, op)?;
    (check.wants(NOT_IDEMPOTENT, op) && check.turn_to("idempotency")).then_some(())?;
    for at_once in [false].into_iter().chain([true; TRIES]) {
        let mut case = factory.draft(check, 0, &[]).await;
        put_new_key(check, &mut case, &key);
        let sent = match at_once {
            true => check.context.send_together(case).await,
            false => {
                let first = check.accepted(Step::exact(case), "create it").await?;
                vec![first.clone(), check.repeat(&first, "send it again").await?]
            }
        };
        let claim = Claim::OneWins { by_key: true, at_once };
        check.expect(NOT_IDEMPOTENT, TWO_EFFECTS, claim).of(&sent).filter(|holds| *holds)?;
        // The repeat may be answered from memory, and carried out all the same.
        if !at_once && try_count(check, factory, &sent[0]).await == Some(false) {
            break;
        }
    }
    Some(())
}

async fn try_count(check: &mut CheckRun, factory: &Factory, first: &Arc<Exchange>) -> Option<bool> {
    let list = factory.life.list?;
    check.settle().await;
    check.hold();
    let (at, before) = total(check, list, first).await?;
    let (mut repeats, mut counts) = (Vec::new(), Vec::new());
    for _ in 0..2 {
        repeats.push(check.repeat(first, "send it again").await.filter(|it| it.succeeded())?);
        counts.push(check.repeat(&before, "count them again").await?);
    }
    let expecting = check.expect(NOT_IDEMPOTENT, TWO_EFFECTS, Claim::Stays { at });
    expecting.after([first]).after(&repeats).given([&before]).blaming(&repeats[0]).of(&counts)
}
