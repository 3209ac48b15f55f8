//! The scripts that judge: series, second trials, and the confirming and shrinking of causes.

mod access;
mod attempts;
mod confirm;
mod creations;
mod dropped;
mod ledger;
mod series;
mod shrink;
mod sighting;
mod trial;
mod writes;

use std::sync::Arc;

use fastrand::Rng;
use rustc_hash::FxHashMap;

use self::confirm::Solved;
use self::ledger::Ledger;
use self::series::Shape;
use self::sighting::Sighting;
use self::trial::Trial;
use super::{Script, Stage};
use crate::checks::rules::{auth_not_enforced, connection_dropped};
use crate::checks::{AUTH_NOT_ENFORCED, CONNECTION_DROPPED, Fault, Severity};
use crate::document::OpId;
use crate::exchange::{Exchange, TestCase};
use crate::knowledge::Lifecycle;

/// Chooses those scripts, and keeps what they share.
#[derive(Default)]
pub struct Inquiries {
    ledger: Ledger,
    /// How many series each operation has begun.
    begun: FxHashMap<OpId, usize>,
    /// The first request that each operation accepted.
    accepted: FxHashMap<OpId, Arc<TestCase>>,
    /// An accepted read that names no thing, to see whether the API is still up.
    sign_of_life: Option<Arc<TestCase>>,
    /// How many causes of errors have been taken up.
    errors: usize,
    solved: Solved,
}

impl Inquiries {
    /// A series for a `sequences` turn of an operation that makes things, if any fits.
    pub fn series(&mut self, stage: Stage, create: OpId, rng: &mut Rng) -> Option<Script> {
        let life = life_from(&stage, create)?.clone();
        let shapes = Shape::fitting(&life, &stage.run);
        let begun = self.begun.entry(create).or_default();
        let round = begun.checked_div(shapes.len())?;
        let shape = shapes[*begun % shapes.len()];
        *begun += 1;
        let trial = Trial::new(&stage, &self.ledger, rng.u64(..)).of_shape(shape.name());
        Some(Script::new(stage, async move |_| {
            trial.twice(async |trial| shape.run(trial, &life, round).await).await;
        }))
    }

    /// The trials to run once, now that the operation has accepted a request.
    pub fn on_reached(&mut self, stage: Stage, accepted: &Arc<Exchange>) -> Option<Script> {
        let (op, api) = (accepted.op(), &stage.run.api);
        let operation = api.operation(op);
        let case = &accepted.interaction.test_case;
        self.accepted.insert(op, case.clone());
        if operation.method.is_safe() && case.parameters.is_empty() {
            self.sign_of_life.get_or_insert_with(|| case.clone());
        }

        let trial = Trial::new(&stage, &self.ledger, seed(&stage, accepted));
        // A run with no credential is usually aimed at a copy that has been told to ask for none.
        let is_secured = stage.run.credentials.signs(op)
            && auth_not_enforced::is_secured(api, operation)
            && trial.wants(AUTH_NOT_ENFORCED, op);
        let made = life_from(&stage, op).cloned();
        let lives = api.operations.iter().filter_map(|maker| stage.graph.lifecycle(maker.id));
        let written = lives
            .filter(|life| life.read.is_some() && [life.replace, life.update].contains(&Some(op)))
            .max_by_key(|life| (life.create != op, self.accepted.contains_key(&life.create)))
            .cloned();
        if !is_secured && made.is_none() && written.is_none() {
            return None;
        }
        let accepted = accepted.clone();
        Some(Script::new(stage, async move |_| {
            if is_secured {
                access::try_credentials(&trial, &accepted).await;
            }
            if let Some(life) = made {
                creations::try_all(&trial, &life, &accepted).await;
            }
            if let Some(life) = written {
                writes::try_all(&trial, &life, op).await;
            }
        }))
    }

    /// Confirms and shrinks a cause. A later sighting is tried only while no steps are known.
    pub fn on_cause(
        &mut self,
        stage: Stage,
        fault: &Fault,
        exchange: &Arc<Exchange>,
    ) -> Option<Script> {
        if self.solved.borrow().contains(&fault.cause.number) {
            return None;
        }
        let sighting = Sighting {
            cause: fault.cause.clone(),
            exchange: exchange.clone(),
            is_first: fault.is_first,
            accepted: self.accepted.get(&exchange.op()).cloned(),
            rank: self.errors,
        };
        self.errors += usize::from(fault.is_first && fault.cause.kind.severity == Severity::Error);
        let solved = self.solved.clone();
        let seed = seed(&stage, exchange) ^ fault.cause.number as u64;
        sighting.is_worth_trying(&stage.run).then(|| {
            Script::new(stage, move |stage| confirm::confirm(stage, sighting, solved, seed))
        })
    }

    /// Sees whether a request that got no reply gets its connection dropped each time.
    pub fn on_no_reply(&mut self, stage: Stage, exchange: &Arc<Exchange>) -> Option<Script> {
        connection_dropped::dropped(exchange)?;
        let trial = Trial::new(&stage, &self.ledger, seed(&stage, exchange));
        if !trial.wants(CONNECTION_DROPPED, exchange.op()) {
            return None;
        }
        self.ledger.count_doubt(CONNECTION_DROPPED, exchange.op());
        let (exchange, sign_of_life) = (exchange.clone(), self.sign_of_life.clone());
        Some(Script::new(stage, move |_| dropped::try_again(trial, exchange, sign_of_life)))
    }
}

/// A PUT may only replace, so it counts as making things only where nothing else makes them.
fn life_from(stage: &Stage, create: OpId) -> Option<&Lifecycle> {
    let life = stage.graph.lifecycle(create)?;
    let mut others = stage.run.api.operations.iter().filter(|other| other.id != create);
    let is_replaced = |other: &Lifecycle| other.replace == Some(create);
    let only_replaces = is_replaced(life)
        && others.any(|other| stage.graph.lifecycle(other.id).is_some_and(is_replaced));
    (!only_replaces).then_some(life)
}

fn seed(stage: &Stage, exchange: &Exchange) -> u64 {
    Rng::with_seed(stage.run.seed).u64(..) ^ Rng::with_seed(exchange.id().0).u64(..)
}
