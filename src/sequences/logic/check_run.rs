//! A few requests about resources of their own, judged by a rule, and believed only the second time.

use std::cell::Cell;
use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;

use super::expecting::Expecting;
use super::shared::SharedTrials;
use crate::checks::rules::Rule;
use crate::checks::{FaultCode, Finding, NotChecked, Reason};
use crate::document::{Method, OpId};
use crate::exchange::{Claim, Exchange, Hold, Id, ReachGoal, Sequence, Step, StepContent};
use crate::safety::Veto;
use crate::sequences::{ScriptOutput, SequenceContext};

const UNCONFIRMED: Reason = Reason {
    what: "a suspicion",
    reason: "noSecondTrial",
    why: "the API refused a step of the trial that would have confirmed it",
};

pub type Exchanged = Option<Arc<Exchange>>;

pub struct CheckRun {
    pub context: SequenceContext,
    /// For what is made up.
    pub rng: Rng,
    /// For what is chosen, which the second trial must choose again.
    pub seed: u64,
    pub shared: SharedTrials,
    /// How many checks have begun from it. Each needs words of its own, or its names are taken.
    begun: Cell<u64>,
    /// Set in a sequence, whose steps say so.
    shape: Option<&'static str>,
    follows: Vec<Id>,
    /// Each with the topic under which it came.
    suspicions: Vec<(String, Finding)>,
    topic: String,
    /// In a second trial, the topics that the first had doubts about.
    doubted: Option<Vec<String>>,
    /// The creation of the resources that it is about, unless it is a mere sequence.
    subject: Option<OpId>,
    is_holding: bool,
    has_created: bool,
    /// A step that had to succeed did not.
    has_stumbled: bool,
    /// What kept the latest step from leaving.
    veto: Option<Veto>,
    /// A rule has had what it takes to judge.
    is_judged: Cell<bool>,
    /// Nothing else writes to its resources. Where ids are handed out again, a request for a resource that
    /// is long gone may reach ours.
    is_alone: bool,
}

impl CheckRun {
    pub fn new(context: &SequenceContext, shared: &SharedTrials, seed: u64) -> Self {
        Self {
            context: context.clone(),
            rng: Rng::with_seed(seed),
            seed,
            shared: shared.clone(),
            begun: Cell::new(0),
            shape: None,
            follows: Vec::new(),
            suspicions: Vec::new(),
            topic: String::new(),
            doubted: None,
            subject: None,
            is_holding: false,
            has_created: false,
            has_stumbled: false,
            veto: None,
            is_judged: Cell::new(false),
            is_alone: false,
        }
    }

    pub fn of_shape(self, shape: &'static str) -> Self {
        Self { shape: Some(shape), ..self }
    }

    pub fn about(self, create: OpId) -> Self {
        Self { subject: Some(create), ..self }
    }

    /// Runs `body`; if a rule objects, runs it again on fresh resources, and tells what both found.
    pub async fn twice(&self, body: impl AsyncFn(&mut Self) -> Option<()>) {
        let blank = || Self {
            shape: self.shape,
            subject: self.subject,
            ..Self::new(&self.context, &self.shared, self.seed)
        };
        let run = async |mut trial: Self| {
            body(&mut trial).await;
            trial.release();
            trial
        };
        let rng = Rng::with_seed(self.seed ^ (self.begun.replace(self.begun.get() + 1) << 32));
        let mut first = run(Self { rng, ..blank() }).await;
        // A sequence comes round again; any other trial has only this turn.
        if self.shape.is_none() && first.has_stumbled && !first.is_judged.get() {
            first = run(Self { rng: first.rng, ..blank() }).await;
        }
        if first.suspicions.is_empty() {
            return;
        }
        let doubted = Some(first.suspicions.iter().map(|(topic, _)| topic.clone()).collect());
        let mut second =
            run(Self { rng: first.rng, is_alone: first.has_created, doubted, ..blank() }).await;
        let blame = |(_, one): &(_, Finding)| {
            (
                one.kind,
                one.exchange.op(),
                one.exchange.case().expects.as_ref().map(|it| it.summary.clone()),
            )
        };
        for suspicion in first.suspicions {
            let blamed = blame(&suspicion);
            match second.suspicions.iter().position(|again| blame(again) == blamed) {
                Some(at) => self.report(second.suspicions.swap_remove(at).1),
                // The list may have outgrown one page meanwhile, which is said in other words.
                None if second.suspicions.iter().any(|(_, it)| has_one_order(it, &suspicion.1)) => {
                    self.report(suspicion.1)
                }
                None if blamed.2.is_none() => self.shared.count_doubt(blamed.0, blamed.1),
                None if second.has_stumbled => {
                    _ = self.cannot_tell(blamed.0, blamed.1, &UNCONFIRMED)
                }
                None => {}
            }
        }
    }

    /// Whether to try this part: a second trial tries only what the first had doubts about.
    pub fn turn_to(&mut self, topic: &str) -> bool {
        if !self.is_alone {
            self.release();
        }
        topic.clone_into(&mut self.topic);
        self.doubted.as_ref().is_none_or(|doubted| doubted.contains(&self.topic))
    }

    /// The summary says what is wrong otherwise. It goes into the bug's id.
    pub fn expect(
        &mut self,
        kind: FaultCode,
        summary: impl Into<String>,
        claim: Claim,
    ) -> Expecting<'_> {
        Expecting::new(self, kind, summary.into(), claim)
    }

    pub fn note_created(&mut self) {
        self.has_created = true;
    }

    pub fn note_judged(&self) {
        self.is_judged.set(true);
    }

    pub fn suspect(&mut self, finding: Finding) {
        if self.wants(finding.kind, finding.exchange.op()) {
            self.suspicions.push((self.topic.clone(), finding));
        }
    }

    pub fn has_suspected(&self, kind: FaultCode, op: OpId) -> bool {
        self.suspicions.iter().any(|(_, it)| (it.kind, it.exchange.op()) == (kind, op))
    }

    /// Says in the report that a check had to pass an operation by. Always `None`, for `return`.
    pub fn cannot_tell(
        &self,
        kind: FaultCode,
        op: OpId,
        &Reason { what, reason, why }: &Reason,
    ) -> Option<()> {
        self.is_judged.set(true);
        let context = &self.context;
        let kind = context.catalogue.enabled(kind, op, &context.settings, &context.graph.steering);
        let kind = kind.filter(|_| self.doubted.is_none())?.clone();
        let (reason, why) = self.veto.map_or((reason, why), |veto| ("vetoed", veto.words().1));
        context.output(ScriptOutput::NotChecked(op, NotChecked { kind, what, reason, why }));
        None
    }

    /// Keeps the run's other requests from changing a list while it is read.
    pub fn hold(&mut self) {
        if !std::mem::replace(&mut self.is_holding, true) {
            // A run that ends at a count would use it up meanwhile.
            let is_counted = self.context.settings.schedule.stop_after_requests;
            let list = self.subject.filter(|_| !is_counted).map(Hold::ListOf);
            self.context.hold(list.unwrap_or(Hold::Everything));
        }
    }

    fn release(&mut self) {
        if std::mem::take(&mut self.is_holding) {
            self.context.release();
        }
    }

    /// The rest of the run goes on meanwhile, unless it ends at a count.
    pub async fn pause(&mut self, length: Duration) {
        let was_holding = self.is_holding;
        if self.context.settings.schedule.stop_after_requests {
            self.hold()
        } else {
            self.release()
        }
        self.context.pause(length).await;
        if was_holding { self.hold() } else { self.release() }
    }

    /// A second trial gives an index time to catch up with a write.
    pub async fn settle(&mut self) -> bool {
        self.wait_if_in_doubt(self.context.settings.checks.settle_time).await
    }

    /// The same for a replica, which is quicker.
    pub async fn settle_briefly(&mut self) -> bool {
        self.wait_if_in_doubt(self.context.settings.checks.settle_time / 4).await
    }

    /// The same for a count, which any other write would change: the hold stays.
    pub async fn settle_alone(&mut self) {
        if self.is_in_doubt() {
            self.context.pause(self.context.settings.checks.settle_time / 2).await;
        }
    }

    fn is_in_doubt(&self) -> bool {
        self.doubted.as_ref().is_some_and(|doubted| doubted.contains(&self.topic))
    }

    async fn wait_if_in_doubt(&mut self, length: Duration) -> bool {
        let is_in_doubt = self.is_in_doubt();
        if is_in_doubt {
            self.pause(length).await;
        }
        is_in_doubt
    }

    /// Such a fault counts once, however many trials confirm it.
    pub fn report(&self, finding: Finding) {
        if self.shared.confirm(&finding) {
            self.context.output(ScriptOutput::Finding(finding));
        }
    }

    /// Whether the check is on for the operation, and has not had its say there.
    pub fn wants(&self, kind: FaultCode, op: OpId) -> bool {
        let context = &self.context;
        context.catalogue.enabled(kind, op, &context.settings, &context.graph.steering).is_some()
            && self.shared.is_open(kind, op)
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
        finding.map(|finding| self.suspect(finding)).is_some()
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
        match self.subject {
            Some(_) if self.is_alone => self.hold(),
            _ => step.alone = self.is_alone,
        }
        step.sequence = self.shape.map(|shape| Sequence {
            shape: shape.into(),
            step: self.follows.len() + 1,
            follows: self.follows.clone(),
            description: description.into(),
        });
        let answer = self.context.attempt(step).await;
        let seen = || answer.as_ref().map(|it| (it.exchange.id().0, it.exchange.status()));
        tracing::trace!(trial = self.seed as u16, self.topic, description, seen = ?seen());
        self.veto = answer.as_ref().err().copied().flatten();
        let exchange = answer.ok()?.exchange;
        self.follows.push(exchange.id());
        Some(exchange)
    }

    /// Its exchange, if the API accepts it.
    pub async fn offer(&mut self, step: Step, description: &'static str) -> Exchanged {
        self.send(step, description).await.filter(|exchange| exchange.succeeded())
    }

    /// The same for a step that the trial cannot do without.
    pub async fn accepted(&mut self, step: Step, description: &'static str) -> Exchanged {
        let accepted = self.offer(step, description).await;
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

/// Whether both object to the order of one list by one field.
fn has_one_order(one: &Finding, other: &Finding) -> bool {
    let key = |it: &Finding| match &it.exchange.case().expects.as_ref()?.claim {
        Claim::Ordered { field, .. } => Some((it.exchange.op(), field.clone())),
        _ => None,
    };
    key(one).is_some() && key(one) == key(other)
}

/// The least request of an operation that names what `creation` made.
pub fn about(op: OpId, creation: &Exchange) -> Step {
    Step::least(op, &[creation.id()])
}
