//! A few requests about things of their own, judged by a rule, and believed only the second time.

use std::sync::Arc;

use fastrand::Rng;

use super::ledger::Ledger;
use crate::checks::rules::{Rule, thing};
use crate::checks::{FaultKind, Objection};
use crate::document::{Location, OpId};
use crate::exchange::{Binding, Exchange, Id, Origin, Sequence, inputs};
use crate::generate::{Fullness, fresh_word};
use crate::schema::Direction;
use crate::scripts::{Content, Stage, Step, Told};

pub type Sent = Option<Arc<Exchange>>;

pub struct Trial {
    pub stage: Stage,
    /// For what is made up.
    pub rng: Rng,
    /// For what is chosen, which the second trial must choose again.
    pub seed: u64,
    ledger: Ledger,
    /// Set in a series, whose steps say so.
    shape: Option<&'static str>,
    follows: Vec<Id>,
    suspicions: Vec<Objection>,
    creation: Sent,
    /// In a second trial: what the first one created.
    first_creation: Sent,
}

impl Trial {
    pub fn new(stage: &Stage, ledger: &Ledger, seed: u64) -> Self {
        Self {
            stage: stage.clone(),
            rng: Rng::with_seed(seed),
            seed,
            ledger: ledger.clone(),
            shape: None,
            follows: Vec::new(),
            suspicions: Vec::new(),
            creation: None,
            first_creation: None,
        }
    }

    pub fn of_shape(self, shape: &'static str) -> Self {
        Self { shape: Some(shape), ..self }
    }

    /// Runs `body`; if a rule objects, runs it again on fresh things, and tells what both found.
    pub async fn twice(&self, body: impl AsyncFn(&mut Self) -> Option<()>) {
        let blank =
            || Self { shape: self.shape, ..Self::new(&self.stage, &self.ledger, self.seed) };
        let mut first = blank();
        body(&mut first).await;
        if first.suspicions.is_empty() {
            return;
        }
        let mut second = Self { rng: first.rng, first_creation: first.creation, ..blank() };
        body(&mut second).await;
        let blame = |one: &Objection| (one.kind, one.exchange.op());
        for (kind, op) in first.suspicions.iter().map(blame) {
            match second.suspicions.iter().position(|again| blame(again) == (kind, op)) {
                Some(at) => self.object(second.suspicions.swap_remove(at)),
                None => self.ledger.count_doubt(kind, op),
            }
        }
    }

    /// Such a fault counts once, however many trials confirm it.
    pub fn object(&self, objection: Objection) {
        if self.ledger.confirm(objection.kind, objection.exchange.op()) {
            self.stage.tell(Told::Objection(objection));
        }
    }

    /// Whether the check is on for the operation, and has not had its say there.
    pub fn wants(&self, kind: &FaultKind, op: OpId) -> bool {
        let run = &self.stage.run;
        kind.is_on(op, &run.settings, &run.steering) && self.ledger.is_open(kind, op)
    }

    pub fn would_object(&self, rule: &Rule, shown: &[&Arc<Exchange>]) -> Option<Objection> {
        let shown: Vec<_> = shown.iter().copied().cloned().collect();
        let objection = rule.objection(&self.stage.run.api, &shown)?;
        self.wants(rule.kind, objection.exchange.op()).then_some(objection)
    }

    /// Whether the rule objects.
    pub fn judge(&mut self, rule: &Rule, shown: &[&Arc<Exchange>]) -> bool {
        let objection = self.would_object(rule, shown);
        objection.map(|objection| self.suspicions.push(objection)).is_some()
    }

    /// If the rule objects, gives a lagging replica time and judges the last read again.
    pub async fn judge_patiently(&mut self, rule: &Rule, shown: &[&Arc<Exchange>]) -> Option<()> {
        let (read, earlier) = shown.split_last()?;
        if self.would_object(rule, shown).is_some() {
            self.stage.pause(rule.patience).await;
            let later = self.repeat(read, "read it once more, after a pause").await?;
            self.judge(rule, &[earlier, &[&later]].concat());
        }
        Some(())
    }

    pub async fn send(&mut self, mut step: Step, description: &'static str) -> Sent {
        step.sequence = self.shape.map(|shape| Sequence {
            shape: shape.into(),
            step: self.follows.len() + 1,
            follows: self.follows.clone(),
            description: description.into(),
        });
        let exchange = self.stage.send(step).await?;
        self.follows.push(exchange.id());
        let steering = &self.stage.run.steering.operations[exchange.op().0];
        if let Some(delay) = steering.delay_after_creating.filter(|_| exchange.succeeded()) {
            self.stage.pause(delay).await;
        }
        Some(exchange)
    }

    pub async fn accepted(&mut self, step: Step, description: &'static str) -> Sent {
        self.send(step, description).await.filter(|exchange| exchange.succeeded())
    }

    pub async fn repeat(&mut self, exchange: &Exchange, description: &'static str) -> Sent {
        self.send(Step::exact(exchange.case().clone()), description).await
    }

    pub async fn create(&mut self, op: OpId) -> Sent {
        let fixed = self.mark(op).into_iter().collect();
        let content = Content::Fitting { about: Vec::new(), fixed, fullness: Fullness::Least };
        self.creation = self.accepted(Step::of(op, content), "create it").await;
        self.creation.clone()
    }

    pub async fn read(&mut self, op: OpId, creation: &Exchange) -> Sent {
        self.accepted(about(op, creation), "read it").await
    }

    /// A word that no other thing holds, so that one which inherits the id is not taken for ours.
    fn mark(&mut self, op: OpId) -> Option<Binding> {
        let first = self.first_creation.as_ref().filter(|first| first.op() == op)?.case();
        let api = &self.stage.run.api;
        let word = fresh_word(&mut self.rng).into();
        let is_ours_to_choose =
            |origin: &Origin| !origin.is_given() && origin.derivation().is_none();
        let free = inputs(api, api.operation(op)).into_iter().find(|input| {
            input.place.location == Location::Body
                && thing::is_free_text(input.place.name())
                && first.get(&input.place).is_some_and(|value| value.is_string())
                && first.origin(&input.place).is_some_and(is_ours_to_choose)
                && api.schemas.fits(input.schema, &word, Direction::Request) == Ok(true)
        })?;
        let is_marked = first.origins().any(|(_, origin)| origin.is(&Origin::FRESH));
        (!is_marked).then_some(Binding {
            place: free.place,
            value: word,
            origin: Origin::FRESH,
            firm: true,
        })
    }
}

/// The least request of an operation that names what `creation` made.
pub fn about(op: OpId, creation: &Exchange) -> Step {
    Step::fitting(op, &[creation.id()], Fullness::Least)
}
