//! The trials of an action on a resource: refused (F114), repeated (F939), and at once (F940).

use std::cmp::Ordering;
use std::sync::Arc;

use serde_json::Value;

use super::check_run::{CheckRun, about};
use super::edits::spoilers;
use super::fields::{ChosenField, chosen_fields};
use super::fixtures::{Factory, Fixture, idempotency_key, put_new_key};
use super::races::{BOTH_WIN, DO_NOT_COUNT, TRIES, TWO_EFFECTS, is_refused};
use super::scenes::{Scene, Stage};
use super::{edges, other_users};
use crate::checks::expected::Record;
use crate::checks::{NOT_IDEMPOTENT, RACE, REFUSED_WRITE_APPLIED, Reason};
use crate::dependencies::Lifecycle;
use crate::document::OpId;
use crate::exchange::{Claim, Exchange, Step, TestCase};
use crate::names::{drifts, has_id_word, has_word};

const MOST_REFUSALS: usize = 4;
const MOST_AMOUNTS: usize = 3;
/// More than a new resource has of anything.
pub const TOO_MUCH: i64 = 900_000;
/// A refusal may well be counted.
const OF_REFUSALS: [&str; 7] =
    ["failed", "failures", "attempts", "error", "errors", "retries", "tries"];

const NO_SCENE: Reason = Reason {
    what: "the action",
    reason: "actionRefused",
    why: "no new resource could be brought into a state that accepts it",
};

pub async fn try_action(check: &mut CheckRun, life: &Lifecycle, op: OpId) -> Option<()> {
    life.read?;
    let factory = Factory::new(check, life).await?;
    let Some(scene) = Scene::find(check, &factory, op).await else {
        try_lone_refusal(check, &factory, op).await;
        return check.cannot_tell(RACE, op, &NO_SCENE);
    };
    let fields = chosen_fields(&check.context, op);
    if check.turn_to("refusal") {
        try_refusals(check, &scene, &fields).await;
    }
    if check.turn_to("idempotency") {
        try_key(check, &scene, op).await;
    }
    if check.turn_to("other user") {
        other_users::on_action(check, &scene).await;
    }
    check.turn_to("race").then_some(())?;
    try_race(check, &scene, None).await;
    // An amount that uses another up can be spent only once, and leaves nothing to divide by.
    let amount = fields.iter().find(|it| it.is_a_number())?;
    let stage = scene.stage(check).await?;
    let mut amounts: Vec<Value> = numbers(&stage.fixture)
        .into_iter()
        .filter_map(|it| stage.fixture.get(&it).cloned())
        .collect();
    amounts.retain(|it| it.as_f64() > Some(0.0) && amount.fits(&check.context, it));
    amounts.sort_by(|a, b| b.as_f64().partial_cmp(&a.as_f64()).unwrap_or(Ordering::Equal));
    amounts.dedup();
    for value in amounts.into_iter().take(MOST_AMOUNTS) {
        if let Some(spent) = try_race(check, &scene, Some((amount, value))).await {
            edges::use_it(check, life, &spent).await;
        }
    }
    Some(())
}

fn steady(fixture: &Fixture) -> impl Iterator<Item = (&str, &Value)> {
    let members = Record::shown(&fixture.shown).into_iter().flat_map(|record| record.members());
    members.filter(|(name, _)| !drifts(name) && !has_word(name, &OF_REFUSALS))
}

pub fn numbers(fixture: &Fixture) -> Vec<String> {
    let numbers = steady(fixture).filter(|(name, value)| value.is_number() && !has_id_word(name));
    numbers.map(|(name, _)| name.to_owned()).collect()
}

/// Whether a number moves by the same step from each of these reads to the next.
pub fn counts_evenly(reads: [&Fixture; 3], name: &str) -> bool {
    let step =
        |at: usize| Some(reads[at + 1].get(name)?.as_f64()? - reads[at].get(name)?.as_f64()?);
    step(0).is_some_and(|first| first != 0.0 && Some(first) == step(1))
}

/// Sends it, and reads the resource afterwards.
async fn act(
    check: &mut CheckRun,
    fixture: &Fixture,
    case: &TestCase,
) -> Option<(Arc<Exchange>, Fixture)> {
    let action = check.send(Step::exact(case.clone()), "act on it").await?;
    Some((action, fixture.reread(check).await?))
}

async fn try_refusals(check: &mut CheckRun, scene: &Scene, fields: &[ChosenField]) -> Option<()> {
    let Stage { fixture, mut steps, action } = scene.stage(check).await?;
    check.wants(REFUSED_WRITE_APPLIED, action.op).then_some(())?;
    let amount =
        fields.iter().find(|it| it.is_a_number() && it.fits(&check.context, &TOO_MUCH.into()));
    let spoilt = spoilers(&check.context, fields).into_iter().take(MOST_REFUSALS);
    let spoilt = spoilt.chain(amount.map(|it| (it, TOO_MUCH.into()))).map(|(field, value)| {
        let mut case = action.clone();
        field.put(&mut case, value);
        case
    });
    let cases: Vec<_> = spoilt.chain([action.clone(), action.clone()]).collect();
    let mut before = fixture.settled(check).await?;
    for case in cases {
        let (sent, after) = act(check, &before, &case).await?;
        if is_refused(&sent) {
            leaves_it_alone(check, &steps, &before, &sent, &after).filter(|holds| *holds)?;
            before = after;
        } else {
            steps.push(sent);
            before = after.settled(check).await?;
        }
    }
    Some(())
}

/// An action that is never accepted can still be seen to change nothing.
async fn try_lone_refusal(check: &mut CheckRun, factory: &Factory, op: OpId) -> Option<bool> {
    (check.wants(REFUSED_WRITE_APPLIED, op) && check.turn_to("refusal")).then_some(())?;
    let fixture = factory.make(check, 0, &[]).await?;
    let before = fixture.settled(check).await?;
    let sent = check.send(about(op, &before.creation), "act on it").await.filter(is_refused)?;
    let after = before.reread(check).await?;
    leaves_it_alone(check, std::slice::from_ref(&before.creation), &before, &sent, &after)
}

fn leaves_it_alone(
    check: &mut CheckRun,
    steps: &[Arc<Exchange>],
    before: &Fixture,
    refused: &Arc<Exchange>,
    after: &Fixture,
) -> Option<bool> {
    let claim = Claim::Keeps { fields: steady(before).map(|(name, _)| name.to_owned()).collect() };
    let summary = "The action was refused, and changed the resource all the same";
    let expecting = check.expect(REFUSED_WRITE_APPLIED, summary, claim).after(steps);
    expecting.given([&before.shown]).blaming(refused).after([refused]).of([&after.shown])
}

async fn try_key(check: &mut CheckRun, scene: &Scene, op: OpId) -> Option<()> {
    let (key, _) =
        idempotency_key(&check.context, op).filter(|_| check.wants(NOT_IDEMPOTENT, op))?;
    let Stage { fixture, steps, mut action } = scene.stage(check).await?;
    put_new_key(check, &mut action, &key);
    let (first, once) =
        act(check, &fixture, &action).await.filter(|(first, _)| first.succeeded())?;
    let once = once.settled(check).await?;
    let (second, twice) = act(check, &once, &action).await?;
    // Two resources are the creation's own trial to report.
    let claim = Claim::OneWins { by_key: true, at_once: false };
    check
        .expect(NOT_IDEMPOTENT, TWO_EFFECTS, claim)
        .after(&steps)
        .of([&first, &second])
        .filter(|holds| *holds)?;
    let mut moved = numbers(&once);
    moved.retain(|name| fixture.get(name) != once.get(name));
    let expecting = check.expect(NOT_IDEMPOTENT, TWO_EFFECTS, Claim::Keeps { fields: moved });
    expecting
        .after(&steps)
        .after([&first])
        .given([&once.shown])
        .blaming(&second)
        .of([&twice.shown])
        .map(drop)
}

/// Twice in turn shows what the rule is; copies at once must keep it. Gives a resource that has had it.
async fn try_race(
    check: &mut CheckRun,
    scene: &Scene,
    change: Option<(&ChosenField, Value)>,
) -> Option<Fixture> {
    let stage = async |check: &mut CheckRun| {
        let mut stage = scene.stage(check).await?;
        change.iter().for_each(|(field, value)| field.put(&mut stage.action, value.clone()));
        Some(stage)
    };
    let Stage { fixture, action, .. } = stage(check).await?;
    let (_, once) = act(check, &fixture, &action).await.filter(|(first, _)| first.succeeded())?;
    let (second, twice) = act(check, &once, &action).await?;
    let counter =
        numbers(&twice).into_iter().find(|name| counts_evenly([&fixture, &once, &twice], name));
    // Copies with one key are repeats.
    let has_key =
        idempotency_key(&check.context, action.op).is_some_and(|(_, is_required)| is_required);
    let is_telling =
        is_refused(&second) || second.succeeded() && counter.is_some() && change.is_none();
    let is_wanted = check.wants(RACE, action.op)
        && !check.has_suspected(RACE, action.op)
        && !has_key
        && is_telling;
    for _ in (0..TRIES).filter(|_| is_wanted) {
        let Stage { fixture, steps, action } = stage(check).await?;
        let holds = match counter.clone().filter(|_| second.succeeded()) {
            None => {
                let copies = check.context.send_together(action).await;
                let claim = Claim::OneWins { by_key: false, at_once: true };
                check.expect(RACE, BOTH_WIN, claim).after(&steps).of(&copies)
            }
            Some(field) => {
                let (first, once) = act(check, &fixture, &action).await?;
                let copies = check.context.send_together(action).await;
                check.settle_briefly().await;
                let last = once.reread(check).await?;
                let expecting = check.expect(RACE, DO_NOT_COUNT, Claim::AddsUp { field });
                let expecting =
                    expecting.after(&steps).given([&fixture.shown, &once.shown]).blaming(&first);
                expecting.of(copies.iter().chain([&last.shown]))
            }
        };
        if holds == Some(false) {
            break;
        }
    }
    Some(twice)
}
