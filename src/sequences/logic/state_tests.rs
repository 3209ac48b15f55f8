//! Using resources in states that their API may not have expected.

use fastrand::Rng;

use crate::document::OpId;
use crate::exchange::{Exchange, Id, Step};
use crate::safety::Effect;
use crate::sequences::reach::Reacher;
use crate::sequences::tuning::{OTHER_USES, STATE_TESTS};
use crate::sequences::{Script, SequenceContext};

/// Reads a resource that an odd request made or changed, and tries a few other operations on it.
pub fn after_mutation(context: SequenceContext, write: &Exchange, mut rng: Rng) -> Option<Script> {
    let (create, made) = match context.graph.model(write.op()).effect {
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
    let life = context.graph.lifecycle(create)?;
    let mut uses: Vec<OpId> = rng.choose_multiple(
        life.below.iter().copied().chain(life.update).chain(life.replace),
        OTHER_USES,
    );
    uses.splice(..0, life.read.or(life.list));
    (!uses.is_empty()).then(|| {
        Script::new(context, move |context| async move { use_each(&context, &uses, &[made]).await })
    })
}

/// Now and then, in place of a sequence, one of the scripts below.
pub fn instead_of_a_sequence(context: SequenceContext, op: OpId, mut rng: Rng) -> Option<Script> {
    let is_wanted = context.settings.reach.probe && rng.f32() < STATE_TESTS;
    let is_alone = context.graph.is_focused() && context.graph.producer_of_last_key(op).is_some();
    match context.graph.model(op).effect {
        _ if is_wanted && is_alone && rng.bool() => after_others(context, op, rng),
        Effect::Creates if is_wanted && rng.bool() => orphan(context, op, rng),
        _ if is_wanted && context.graph.lifecycle(op).is_none_or(|life| life.read.is_none()) => {
            repeat(context, op, rng)
        }
        _ => None,
    }
}

/// Makes a resource, deletes what it refers to or stands under, and then uses it.
fn orphan(context: SequenceContext, create: OpId, mut rng: Rng) -> Option<Script> {
    let graph = context.graph.clone();
    let life = graph.lifecycle(create)?.clone();
    let producers = graph
        .model(create)
        .consumes
        .iter()
        .filter_map(|input| graph.lifecycle(*input.producers.first()?));
    let needed =
        rng.choice(producers.filter(|needed| needed.delete.is_some()).collect::<Vec<_>>())?.clone();
    Some(Script::new(context, move |context| async move {
        let mut uses = rng.choose_multiple(life.below.iter().copied(), OTHER_USES);
        uses.extend(
            [life.read, life.list, life.update.or(life.replace), life.delete].into_iter().flatten(),
        );
        let mut reacher = Reacher::new(context.clone(), rng);
        let parent = reacher.make(needed.create, Vec::new()).await?;
        let child = reacher.make(create, vec![parent]).await?;
        context
            .send(Step::least(needed.delete?, &[parent]))
            .await
            .filter(|deletion| deletion.succeeded())?;
        use_each(&context, &uses, &[child]).await;
        use_each(&context, &[create], &[parent]).await;
        Some(())
    }))
}

/// In a run with a focus, nothing else gives a resource children, referrers or a history.
fn after_others(context: SequenceContext, op: OpId, mut rng: Rng) -> Option<Script> {
    let producer = context.graph.producer_of_last_key(op)?;
    let users = context.graph.sent_to().filter(|&(other, model)| {
        other != op
            && matches!(model.effect, Effect::Creates | Effect::Changes)
            && model.consumes.iter().any(|input| input.producers.first() == Some(&producer))
    });
    let mut users = rng.choose_multiple(users.map(|(other, _)| other), OTHER_USES + 1);
    rng.shuffle(&mut users);
    Some(Script::new(context, move |context| async move {
        let mut reacher = Reacher::new(context.clone(), rng);
        let resource = reacher.make(producer, Vec::new()).await?;
        for user in users {
            reacher.obtain(user, vec![resource], false).await;
        }
        context.send(Step::least(op, &[resource])).await
    }))
}

/// Makes a resource go through the same transition twice.
fn repeat(context: SequenceContext, op: OpId, rng: Rng) -> Option<Script> {
    let producer = context.graph.producer_of_last_key(op)?;
    Some(Script::new(context, move |context| async move {
        let mut reacher = Reacher::new(context.clone(), rng);
        let resource = reacher.make(producer, Vec::new()).await?;
        let first = context.send(Step::least(op, &[resource])).await?;
        context.send(Step::exact(first.case().clone())).await
    }))
}

async fn use_each(context: &SequenceContext, uses: &[OpId], about: &[Id]) {
    for &op in uses {
        context.send(Step::least(op, about)).await;
    }
}
