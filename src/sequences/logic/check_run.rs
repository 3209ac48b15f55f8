//! A few requests about resources of their own, judged by a rule, and believed only the second time.

use std::cell::Cell;
use std::sync::Arc;

use fastrand::Rng;

use super::suspicions::SuspicionCounts;
use crate::checks::rules::Rule;
use crate::checks::{FaultCode, Finding};
use crate::document::{Method, OpId};
use crate::exchange::{Exchange, Id, ReachGoal, Sequence, Step, StepContent};
use crate::sequences::{ScriptOutput, SequenceContext};

pub type Exchanged = Option<Arc<Exchange>>;

pub struct CheckRun {
    pub context: SequenceContext,
    /// For what is made up.
    pub rng: Rng,
    /// For what is chosen, which the second trial must choose again.
    pub seed: u64,
    counts: SuspicionCounts,
    /// Set in a sequence, whose steps say so.
    shape: Option<&'static str>,
    follows: Vec<Id>,
    suspicions: Vec<Finding>,
    has_created: bool,
    /// A step that had to succeed did not.
    has_stumbled: bool,
    /// A rule has had what it takes to judge.
    is_judged: Cell<bool>,
    /// Nothing else is sent meanwhile. Where ids are handed out again, a request for a resource that
    /// is long gone may reach ours.
    is_alone: bool,
}

impl CheckRun {
    pub fn new(context: &SequenceContext, counts: &SuspicionCounts, seed: u64) -> Self {
        Self {
            context: context.clone(),
            rng: Rng::with_seed(seed),
            seed,
            counts: counts.clone(),
            shape: None,
            follows: Vec::new(),
            suspicions: Vec::new(),
            has_created: false,
            has_stumbled: false,
            is_judged: Cell::new(false),
            is_alone: false,
        }
    }

    pub fn of_shape(self, shape: &'static str) -> Self {
        Self { shape: Some(shape), ..self }
    }

    /// Runs `body`; if a rule objects, runs it again on fresh resources, and tells what both found.
    pub async fn twice(&self, body: impl AsyncFn(&mut Self) -> Option<()>) {
        let blank =
            || Self { shape: self.shape, ..Self::new(&self.context, &self.counts, self.seed) };
        let mut first = blank();
        body(&mut first).await;
        // A sequence comes round again; any other trial has only this turn.
        if self.shape.is_none() && first.has_stumbled && !first.is_judged.get() {
            first = Self { rng: first.rng, ..blank() };
            body(&mut first).await;
        }
        if first.suspicions.is_empty() {
            return;
        }
        let mut second = Self { rng: first.rng, is_alone: first.has_created, ..blank() };
        body(&mut second).await;
        let blame = |one: &Finding| (one.kind, one.exchange.op());
        for (kind, op) in first.suspicions.iter().map(blame) {
            match second.suspicions.iter().position(|again| blame(again) == (kind, op)) {
                Some(at) => self.report(second.suspicions.swap_remove(at)),
                None => self.counts.count_doubt(kind, op),
            }
        }
    }

    /// Such a fault counts once, however many trials confirm it.
    pub fn report(&self, finding: Finding) {
        if self.counts.confirm(finding.kind, finding.exchange.op()) {
            self.context.output(ScriptOutput::Finding(finding));
        }
    }

    /// Whether the check is on for the operation, and has not had its say there.
    pub fn wants(&self, kind: FaultCode, op: OpId) -> bool {
        let context = &self.context;
        context.catalogue.enabled(kind, op, &context.settings, &context.graph.steering).is_some()
            && self.counts.is_open(kind, op)
    }

    pub fn would_find(&self, rule: &Rule, shown: &[&Arc<Exchange>]) -> Option<Finding> {
        let shown: Vec<_> = shown.iter().copied().cloned().collect();
        let result = (rule.judge)(&self.context.graph.api, &shown)?;
        self.is_judged.set(true);
        let finding = result.finding(rule.kind, &shown)?;
        self.wants(rule.kind, finding.exchange.op()).then_some(finding)
    }

    /// Whether the rule objects.
    pub fn judge(&mut self, rule: &Rule, shown: &[&Arc<Exchange>]) -> bool {
        let finding = self.would_find(rule, shown);
        finding.map(|finding| self.suspicions.push(finding)).is_some()
    }

    /// If the rule objects, gives a lagging replica time and judges the last read again.
    pub async fn judge_patiently(&mut self, rule: &Rule, shown: &[&Arc<Exchange>]) -> Option<()> {
        let (read, earlier) = shown.split_last()?;
        if self.would_find(rule, shown).is_some() {
            self.context.pause(rule.patience).await;
            let later = self.repeat(read, "read it once more, after a pause").await?;
            self.judge(rule, &[earlier, &[&later]].concat());
        }
        Some(())
    }

    pub async fn send(&mut self, mut step: Step, description: &'static str) -> Exchanged {
        step.alone = self.is_alone;
        step.sequence = self.shape.map(|shape| Sequence {
            shape: shape.into(),
            step: self.follows.len() + 1,
            follows: self.follows.clone(),
            description: description.into(),
        });
        let exchange = self.context.send(step).await?;
        self.follows.push(exchange.id());
        Some(exchange)
    }

    pub async fn accepted(&mut self, step: Step, description: &'static str) -> Exchanged {
        let accepted = self.send(step, description).await.filter(|exchange| exchange.succeeded());
        self.has_stumbled |= accepted.is_none();
        accepted
    }

    pub async fn repeat(&mut self, exchange: &Exchange, description: &'static str) -> Exchanged {
        self.send(Step::exact(exchange.case().clone()), description).await
    }

    pub async fn create(&mut self, op: OpId) -> Exchanged {
        self.has_created = true;
        let step = match self.context.graph.api.operation(op).method {
            // Otherwise it may name a resource that is there already.
            Method::Put => Step::of(
                op,
                StepContent::Attempt(ReachGoal { is_producing: true, ..ReachGoal::default() }),
            ),
            _ => Step::least(op, &[]),
        };
        self.accepted(step, "create it").await
    }

    pub async fn read(&mut self, op: OpId, creation: &Exchange) -> Exchanged {
        self.accepted(about(op, creation), "read it").await
    }
}

/// The least request of an operation that names what `creation` made.
pub fn about(op: OpId, creation: &Exchange) -> Step {
    Step::least(op, &[creation.id()])
}
