//! Requests that are sent for what they prove to the gate.

use std::sync::Arc;

use fastrand::Rng;

use super::Reacher;
use crate::dependencies::Graph;
use crate::document::{Location, OpId};
use crate::exchange::RequestSize::{self, Least, WholeBody};
use crate::exchange::{Exchange, Id, Step, TestCase};
use crate::names::intents::says_idempotency;
use crate::requests::refresh::alike;
use crate::safety::{Aim, Effect, FAIR_TRIES, KeyVariable, REHEARSALS, Veto};
use crate::sequences::clean_up::at;
use crate::sequences::tuning::SMALL_API;
use crate::sequences::{Script, SequenceContext};

/// A draft may break a rule by chance. With no text of the run's in it, its copy may be vetoed.
const SIZES_OF_A_DUPLICATE: [RequestSize; 4] = [Least, WholeBody, Least, WholeBody];

/// Whether an operation's first success leaves it open that it overwrites what it finds.
pub fn may_overwrite(graph: &Graph, first: &Exchange) -> bool {
    let (rules, steering) = (graph.policy.of(first.op()), &graph.steering.operations[first.op().0]);
    let is_unique = steering.create_once || steering.values.iter().any(|given| given.unique_suffix);
    // What is announced under a parent of the run's own can be nothing else than new.
    let mut keys = first.case().parameters.iter().filter_map(|key| key.origin.derivation());
    let is_clear = first.status() == Some(201) && keys.any(|key| key.own);
    rules.effect == Effect::Creates && !rules.signs_in && !is_unique && !is_clear
}

/// Whether it deleted a resource by a number, which the API may hand out again.
pub fn may_be_reused(graph: &Graph, first: &Exchange) -> bool {
    let rules = graph.policy.of(first.op());
    let key =
        rules.keys.last().filter(|_| rules.removes_item).and_then(|it| first.case().get(&it.place));
    graph.producer_of_last_key(first.op()).is_some()
        && key.is_some_and(|key| {
            key.is_u64() || key.as_str().is_some_and(|it| it.parse::<u64>().is_ok())
        })
}

/// Shows whether a creation overwrites or returns what it finds, on a resource of the run's own.
pub fn try_duplicate(context: SequenceContext, create: OpId) -> Script {
    Script::new(context, move |context| async move {
        for size in SIZES_OF_A_DUPLICATE {
            if let Some(first) = context.send(Step::valid(create, &[], size)).await
                && let again @ Some(_) = repeat(&context, &first).await
            {
                return again;
            }
        }
        None
    })
}

/// Shows whether the API hands out the number of a deleted resource again. Until it is known not to,
/// nothing is written to such a number.
pub fn try_reuse(context: SequenceContext, deletion: OpId) -> Option<Script> {
    let create = context.graph.producer_of_last_key(deletion)?;
    let life = context.graph.lifecycle(create)?;
    let (read, delete) = (life.read?, life.delete?);
    // In a small API, other creations would come between.
    let alone = context.graph.api.operations.len() <= SMALL_API;
    Some(Script::new(context, move |context| async move {
        let send =
            async |op, about: &[Id]| context.send(Step { alone, ..Step::least(op, about) }).await;
        let first = send(create, &[]).await.filter(|first| first.succeeded())?.id();
        send(delete, &[first]).await.filter(|deletion| deletion.succeeded())?;
        let second = send(create, &[first]).await?.id();
        send(read, &[first]).await;
        send(delete, &[second]).await
    }))
}

/// What one collection made has a key in another only once a read there has shown it.
pub async fn read_back(context: &SequenceContext, producer: OpId, made: Id, consumer: OpId) {
    let policy = &context.graph.policy;
    let consumes = &context.graph.model(consumer).consumes;
    let is_made = |key: &&KeyVariable| {
        consumes.iter().any(|input| input.place == key.place && input.producers.contains(&producer))
    };
    let key = policy
        .of(consumer)
        .keys
        .iter()
        .rfind(is_made)
        .filter(|key| Some(key.collection) != policy.of(producer).home);
    let read = key.and_then(|key| policy.collections.get(key.collection).read);
    if let Some(read) = read.filter(|_| policy.of(consumer).effect != Effect::Reads) {
        context.send(Step { is_examined: true, ..Step::least(read, &[made]) }).await;
    }
}

async fn repeat(context: &SequenceContext, first: &Exchange) -> Option<Arc<Exchange>> {
    let mut again = first.succeeded().then(|| first.case().clone())?;
    let mut rng = Rng::with_seed(context.seed_for(first));
    for key in again.parameters.iter_mut().filter(|it| says_idempotency(&it.name)) {
        key.value = alike(&key.value, &mut rng);
    }
    context.send(Step::exact(again)).await
}

/// A replay begins with no proofs. Earns those that a run would have had for this request.
pub async fn earn(
    context: &SequenceContext,
    veto: Veto,
    case: &TestCase,
    earlier: &[Arc<Exchange>],
    rng: Rng,
) {
    let policy = &context.graph.policy;
    let rules = policy.of(case.op);
    let keys = || {
        case.parameters
            .iter()
            .filter(|one| one.location == Location::Path)
            .map(|key| key.value.clone())
    };
    let mut reacher = Reacher::new(context.clone(), rng);
    match (veto, &rules.aim) {
        (_, Aim::Singleton(read)) => {
            context.send(at(context, *read, keys())).await;
            for _ in 0..REHEARSALS {
                context.send(at(context, case.op, keys())).await;
            }
        }
        (Veto::NaturalKey, _) => {
            if let Some(first) = reacher.obtain(case.op, Vec::new(), true).await {
                repeat(context, &first).await;
            }
        }
        (Veto::NotOwn | Veto::ExistingParent, _) => {
            for creation in
                earlier.iter().filter(|one| policy.of(one.op()).effect == Effect::Creates)
            {
                repeat(context, creation).await;
            }
            let reads =
                rules.keys.iter().filter_map(|key| policy.collections.get(key.collection).read);
            for read in reads {
                context.send(at(context, read, keys())).await;
            }
            // An existing parent will do only once it is clear that none can be made.
            let producers = context
                .graph
                .model(case.op)
                .consumes
                .iter()
                .filter_map(|input| input.producers.first());
            for &producer in producers.filter(|_| veto == Veto::ExistingParent) {
                for _ in 0..FAIR_TRIES {
                    if reacher.make(producer, Vec::new()).await.is_some() {
                        break;
                    }
                }
            }
        }
        _ => {}
    }
}
