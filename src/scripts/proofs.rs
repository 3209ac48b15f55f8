//! Requests that are sent for what they prove to the gate.

use std::sync::Arc;

use fastrand::Rng;

use super::clean_up::at;
use super::pursuit::Pursuer;
use super::{Script, Stage, Step};
use crate::document::{Location, OpId};
use crate::exchange::{Exchange, Id, TestCase};
use crate::generate::Fullness;
use crate::safety::{Aim, Effect, Key, Veto};

/// As often as the gate wants a way back tried.
const REHEARSALS: usize = 2;
/// In operations. A larger API has no time for what need not be.
pub const SMALL_API: usize = 100;

/// Shows whether a creation overwrites or returns what it finds, on a resource of the run's own.
pub fn try_duplicate(stage: Stage, create: OpId) -> Script {
    Script::new(stage, move |stage| async move {
        let first = stage.send(Step::fitting(create, &[], Fullness::Least)).await?;
        repeat(&stage, &first).await
    })
}

/// Shows whether the API hands out the number of a deleted resource again. Until it is known not to,
/// nothing is written to such a number.
pub fn try_reuse(stage: Stage, create: OpId) -> Option<Script> {
    let life = stage.graph.lifecycle(create)?;
    let (read, delete) = (life.read?, life.delete?);
    // In a small API, other creations would come between.
    let alone = stage.run.api.operations.len() <= SMALL_API;
    Some(Script::new(stage, move |stage| async move {
        let send = async |op, about: &[Id]| {
            stage.send(Step { alone, ..Step::fitting(op, about, Fullness::Least) }).await
        };
        let first = send(create, &[]).await.filter(|first| first.succeeded())?.id();
        send(delete, &[first]).await.filter(|deletion| deletion.succeeded())?;
        let second = send(create, &[first]).await?.id();
        send(read, &[first]).await;
        send(delete, &[second]).await
    }))
}

/// What one collection made has a key in another only once a read there has shown it.
pub async fn read_back(stage: &Stage, maker: OpId, made: Id, consumer: OpId) {
    let policy = &stage.run.policy;
    let wants = &stage.graph.profile(consumer).wants;
    let is_made = |key: &&Key| {
        wants.iter().any(|want| want.place == key.place && want.makers.contains(&maker))
    };
    let key = policy
        .of(consumer)
        .keys
        .iter()
        .rfind(is_made)
        .filter(|key| Some(key.collection) != policy.of(maker).home);
    let read = key.and_then(|key| policy.collections.get(key.collection).read);
    if let Some(read) = read.filter(|_| policy.of(consumer).effect != Effect::Reads) {
        stage
            .send(Step { is_examined: true, ..Step::fitting(read, &[made], Fullness::Least) })
            .await;
    }
}

async fn repeat(stage: &Stage, first: &Exchange) -> Option<Arc<Exchange>> {
    stage.send(Step::exact(first.succeeded().then(|| first.case().clone())?)).await
}

/// A replay begins with no proofs. Earns those that a run would have had for this request.
pub async fn earn(stage: &Stage, veto: Veto, case: &TestCase, earlier: &[Arc<Exchange>], rng: Rng) {
    let policy = &stage.run.policy;
    let rules = policy.of(case.op);
    let keys = || {
        case.parameters
            .iter()
            .filter(|one| one.location == Location::Path)
            .map(|key| key.value.clone())
    };
    let mut pursuer = Pursuer { stage: stage.clone(), rng, chain: Vec::new(), round: 0 };
    match (veto, &rules.aim) {
        (_, Aim::Singleton(read)) => {
            stage.send(at(stage, *read, keys())).await;
            for _ in 0..REHEARSALS {
                stage.send(at(stage, case.op, keys())).await;
            }
        }
        (Veto::NaturalKey, _) => {
            if let Some(first) = pursuer.obtain(case.op, Vec::new(), true).await {
                repeat(stage, &first).await;
            }
        }
        (Veto::NotOwn | Veto::ExistingParent, _) => {
            for creation in
                earlier.iter().filter(|one| policy.of(one.op()).effect == Effect::Creates)
            {
                repeat(stage, creation).await;
            }
            let reads =
                rules.keys.iter().filter_map(|key| policy.collections.get(key.collection).read);
            for read in reads {
                stage.send(at(stage, read, keys())).await;
            }
            // An existing parent will do only once it is clear that none can be made.
            let makers =
                stage.graph.profile(case.op).wants.iter().filter_map(|want| want.makers.first());
            for &maker in makers.filter(|_| veto == Veto::ExistingParent) {
                for _ in 0..crate::safety::FAIR_TRIES {
                    if pursuer.make(maker, Vec::new()).await.is_some() {
                        break;
                    }
                }
            }
        }
        _ => {}
    }
}
