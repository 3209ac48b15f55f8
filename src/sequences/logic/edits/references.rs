//! What a creation does to the resources that it refers to, as an order does to a product's stock.
//! A refused one does nothing (F114), nor does a repeat (F939), and several at once all count (F940).

use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde_json::Value;

use super::spoilers;
use crate::checks::{NOT_IDEMPOTENT, RACE, REFUSED_WRITE_APPLIED};
use crate::dependencies::Lifecycle;
use crate::exchange::{Claim, Exchange, Origin, Place, Step, TestCase};
use crate::names::has_id_word;
use crate::sequences::logic::actions::{TOO_MUCH, counts_evenly, numbers};
use crate::sequences::logic::check_run::CheckRun;
use crate::sequences::logic::fixtures::{
    Factory, Fixture, anew, idempotency_key, own_id, put_new_key,
};
use crate::sequences::logic::races::{DO_NOT_COUNT, TRIES, TWO_EFFECTS, is_refused};
use crate::sequences::logic::referred::references;

const MOST_REFUSALS: usize = 6;

/// A new resource, and an accepted creation that referred to it and moved some of its numbers.
struct Use {
    before: Fixture,
    creation: Arc<Exchange>,
    after: Fixture,
    moved: Vec<String>,
}

pub async fn on_creation(check: &mut CheckRun, factory: &Factory) -> Option<()> {
    let op = factory.life.create;
    let is_wanted =
        [REFUSED_WRITE_APPLIED, NOT_IDEMPOTENT, RACE].iter().any(|it| check.wants(*it, op));
    (is_wanted && check.turn_to("references")).then_some(())?;
    for (place, life) in references(check, op) {
        try_reference(check, factory, &place, &life).await;
    }
    Some(())
}

async fn try_reference(
    check: &mut CheckRun,
    factory: &Factory,
    place: &Place,
    life: &Lifecycle,
) -> Option<()> {
    let targets = Factory::new(check, life).await?;
    let used = use_one(check, factory, place, &targets).await?;
    try_refusals(check, factory, &used).await;
    try_key(check, &used).await;
    for _ in 0..TRIES {
        let used = use_one(check, factory, place, &targets).await?;
        try_race(check, &used).await.filter(|holds| *holds)?;
    }
    Some(())
}

async fn use_one(
    check: &mut CheckRun,
    factory: &Factory,
    place: &Place,
    targets: &Factory,
) -> Option<Use> {
    let before = targets.make_plentiful(check).await.filter(|it| !numbers(it).is_empty())?;
    let before = before.settled(check).await?;
    let ((id, origin), mut case) =
        (own_id(&before.creation)?, anew(check, factory.template.case()));
    case.set(place, id, origin);
    let creation = check.offer(Step::exact(case), "refer to it").await?;
    let after = before.reread(check).await?.settled(check).await?;
    let mut moved = numbers(&after);
    moved.retain(|name| before.get(name) != after.get(name));
    (!moved.is_empty()).then_some(Use { before, creation, after, moved })
}

async fn try_refusals(check: &mut CheckRun, factory: &Factory, used: &Use) -> Option<()> {
    let (context, accepted) = (check.context.clone(), used.creation.case());
    let mut cases = Vec::new();
    for (place, amount) in largest_amounts(check, accepted) {
        let mut case = anew(check, accepted);
        case.set(&place, amount, Origin::RANDOM);
        cases.push(case);
    }
    for (field, value) in spoilers(&context, &factory.fields) {
        let mut case = anew(check, accepted);
        field.put(&mut case, value);
        cases.push(case);
    }
    // The same again may be refused as a duplicate.
    cases.insert(0, accepted.clone());
    let (mut before, mut steps) =
        (used.after.clone(), vec![used.before.creation.clone(), used.creation.clone()]);
    for case in cases.into_iter().take(MOST_REFUSALS) {
        let Some(sent) = check.send(Step::exact(case), "refer to it with one value broken").await
        else {
            continue;
        };
        let after = before.reread(check).await?;
        if is_refused(&sent) {
            let summary = "The creation was refused, and changed what it refers to all the same";
            let claim = Claim::Keeps { fields: used.moved.clone() };
            let expecting = check.expect(REFUSED_WRITE_APPLIED, summary, claim).after(&steps);
            let expecting = expecting.given([&before.shown]).blaming(&sent).after([&sent]);
            expecting.of([&after.shown]).filter(|holds| *holds)?;
            before = after;
        } else {
            steps.push(sent);
            before = after.settled(check).await?;
        }
    }
    Some(())
}

async fn try_key(check: &mut CheckRun, used: &Use) -> Option<bool> {
    let op = used.creation.op();
    let (key, _) =
        idempotency_key(&check.context, op).filter(|_| check.wants(NOT_IDEMPOTENT, op))?;
    let mut case = anew(check, used.creation.case());
    put_new_key(check, &mut case, &key);
    let first = check.offer(Step::exact(case), "refer to it").await?;
    let once = used.after.reread(check).await?.settled(check).await?;
    // Two resources are the creation's own trial to report.
    let second =
        check.repeat(&first, "send it again").await.filter(|it| it.json() == first.json())?;
    let twice = once.reread(check).await?;
    let claim = Claim::Keeps { fields: used.moved.clone() };
    let expecting = check.expect(NOT_IDEMPOTENT, TWO_EFFECTS, claim);
    let expecting = expecting.after([&used.before.creation, &first, &second]);
    expecting.given([&once.shown]).blaming(&second).of([&twice.shown])
}

/// The most that the document allows for each number that a request has, at any depth.
fn largest_amounts(check: &CheckRun, case: &TestCase) -> Vec<(Place, Value)> {
    let graph = &check.context.graph;
    let amounts = graph.model(case.op).inputs.iter().filter(|it| {
        case.get(&it.place).is_some_and(Value::is_number)
            && case
                .origin(&it.place)
                .is_none_or(|origin| origin.derivation().is_none() && !origin.is_given())
            && !has_id_word(it.place.name())
    });
    let most =
        |schema| graph.api.schemas.shape(schema).maximum.map_or(TOO_MUCH, |it| it.value as i64);
    amounts.map(|it| (it.place.clone(), most(it.schema).min(TOO_MUCH).into())).collect()
}

/// Two in turn show that each moves the number alike.
async fn try_race(check: &mut CheckRun, used: &Use) -> Option<bool> {
    check.wants(RACE, used.creation.op()).then_some(())?;
    let case = anew(check, used.creation.case());
    let second = check.offer(Step::exact(case), "refer to it again").await?;
    let twice = used.after.reread(check).await?.settled(check).await?;
    let field =
        used.moved.iter().find(|name| counts_evenly([&used.before, &used.after, &twice], name))?;
    let case = anew(check, used.creation.case());
    let copies = check.context.send_together(case).await;
    // An upsert gives each copy the same resource.
    let made: FxHashSet<_> = copies.iter().filter_map(|it| own_id(it)).map(|(id, _)| id).collect();
    (made.len() == copies.iter().filter(|it| it.succeeded()).count()).then_some(())?;
    check.settle_briefly().await;
    let last = twice.reread(check).await?;
    let expecting = check.expect(RACE, DO_NOT_COUNT, Claim::AddsUp { field: field.clone() });
    let expecting = expecting.after([&used.before.creation, &used.creation, &second]);
    let expecting = expecting.given([&used.after.shown, &twice.shown]).blaming(&second);
    expecting.of(copies.iter().chain([&last.shown]))
}
