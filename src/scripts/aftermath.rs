//! Using things in states that their API may not have expected.

use fastrand::Rng;

use super::pursuit::Pursuer;
use super::{Script, Stage, Step};
use crate::document::OpId;
use crate::exchange::{Exchange, Id};
use crate::generate::Fullness;
use crate::safety::Effect;

/// Reads a thing that an odd request made or changed, and tries a few other operations on it.
pub fn after_odd_write(stage: Stage, write: &Exchange, mut rng: Rng) -> Option<Script> {
    let (create, made) = match stage.graph.profile(write.op()).effect {
        Effect::Creates => (write.op(), write.id()),
        _ => {
            let key = write
                .case()
                .parameters
                .iter()
                .filter_map(|one| one.origin.derivation())
                .next_back()?;
            (key.recipe.as_ref()?.test_case.op, key.from)
        }
    };
    let life = stage.graph.lifecycle(create)?;
    let mut uses: Vec<OpId> =
        rng.choose_multiple(life.below.iter().copied().chain(life.update).chain(life.replace), 2);
    uses.splice(..0, life.read.or(life.list));
    (!uses.is_empty()).then(|| {
        Script::new(stage, move |stage| async move { use_each(&stage, &uses, &[made]).await })
    })
}

/// Now and then, in place of a series, one of the two scripts below.
pub fn upset(stage: Stage, op: OpId, mut rng: Rng) -> Option<Script> {
    let is_wanted = stage.run.settings.reach.probe && rng.f32() < 0.4;
    match stage.graph.profile(op).effect {
        Effect::Creates if is_wanted && rng.bool() => orphan(stage, op, rng),
        _ if is_wanted && stage.graph.lifecycle(op).is_none_or(|life| life.read.is_none()) => {
            repeat(stage, op, rng)
        }
        _ => None,
    }
}

/// Makes a thing, deletes what it refers to or stands under, and then uses it.
fn orphan(stage: Stage, create: OpId, mut rng: Rng) -> Option<Script> {
    let graph = stage.graph.clone();
    let life = graph.lifecycle(create)?.clone();
    let makers = graph
        .profile(create)
        .wants
        .iter()
        .filter_map(|want| graph.lifecycle(*want.makers.first()?));
    let needed =
        rng.choice(makers.filter(|needed| needed.delete.is_some()).collect::<Vec<_>>())?.clone();
    Some(Script::new(stage, move |stage| async move {
        let mut uses = rng.choose_multiple(life.below.iter().copied(), 2);
        uses.extend(
            [life.read, life.list, life.update.or(life.replace), life.delete].into_iter().flatten(),
        );
        let mut pursuer = Pursuer { stage: stage.clone(), rng, chain: Vec::new(), round: 0 };
        let parent = pursuer.make(needed.create, Vec::new()).await?;
        let child = pursuer.make(create, vec![parent]).await?;
        stage
            .send(Step::fitting(needed.delete?, &[parent], Fullness::Least))
            .await
            .filter(|deletion| deletion.succeeded())?;
        use_each(&stage, &uses, &[child]).await;
        use_each(&stage, &[create], &[parent]).await;
        Some(())
    }))
}

/// Makes a thing go through the same transition twice.
fn repeat(stage: Stage, op: OpId, rng: Rng) -> Option<Script> {
    let maker = stage.graph.maker_of_last_key(op)?;
    Some(Script::new(stage, move |stage| async move {
        let mut pursuer = Pursuer { stage: stage.clone(), rng, chain: Vec::new(), round: 0 };
        let thing = pursuer.make(maker, Vec::new()).await?;
        let first = stage.send(Step::fitting(op, &[thing], Fullness::Least)).await?;
        stage.send(Step::exact(first.case().clone())).await
    }))
}

async fn use_each(stage: &Stage, uses: &[OpId], about: &[Id]) {
    for &op in uses {
        stage.send(Step::fitting(op, about, Fullness::Least)).await;
    }
}
