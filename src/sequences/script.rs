//! The one mechanism for several requests.
//!
//! A script is a state machine: given the last reply, it gives its next step. It is written as an
//! `async` block so that the compiler keeps the state. No runtime is involved, and it may await
//! nothing but its [`SequenceContext`].

use std::cell::RefCell;
use std::pin::Pin;
use std::rc::Rc;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use fastrand::Rng;

use crate::auth::Credentials;
use crate::checks::{FaultCatalogue, Finding, Reproduction};
use crate::dependencies::Graph;
use crate::document::OpId;
use crate::exchange::{Exchange, Hold, Id, Step, StepContent, TestCase};
use crate::safety::{Disturbance, Veto};
use crate::settings::Settings;
use crate::steering::workflows::WorkflowNews;

#[derive(Debug)]
pub enum Next {
    /// All at once. With a patience, the script goes on that long after the last has left.
    Send(Vec<Step>, Option<Duration>),
    Pause(Duration),
    Done,
}

/// What a script has to say.
#[derive(Debug)]
pub enum ScriptOutput {
    Finding(Finding),
    Reproduction(Box<Reproduction>),
    /// The first operation lacks a resource, which the second failed to make.
    Blocked(OpId, OpId),
    /// There is existing data for the tripwire to watch.
    Watching,
    /// Nothing but the tripwire's reads is to leave, or all may again.
    Hush(bool),
    /// `None` ends the hold.
    Hold(Option<Hold>),
    NotChecked(OpId, crate::checks::NotChecked),
    /// Of the workflow with this id.
    Workflow(String, WorkflowNews),
    /// Told again once what can be has been put back.
    Disturbed(Disturbance),
    /// This request puts back what this operation reads.
    Save(OpId, Box<TestCase>),
    /// A read has shown all to be as this request would put it.
    PutBack(Box<TestCase>),
    /// The resource of this entry in the ledger is gone.
    Gone(u64),
    /// The resource of this entry stays, for this reason.
    Left(u64, &'static str),
}

/// A step's exchange, and the faults found in it.
#[derive(Clone, Debug)]
pub struct Answer {
    pub exchange: Arc<Exchange>,
    pub faults: Vec<crate::checks::Fault>,
}

/// What came of a step.
#[derive(Clone, Debug)]
pub enum StepResult {
    Answer(Answer),
    /// It did not leave for lack of a resource that this operation makes. The id stands for the keys
    /// that it had been given so far.
    Missed(OpId, Id),
    Vetoed(Veto),
    /// It could not be built, or its turn never came.
    Nothing,
}

impl StepResult {
    pub fn answer(self) -> Option<Answer> {
        if let Self::Answer(answer) = self { Some(answer) } else { None }
    }

    pub fn status(&self) -> Option<u16> {
        if let Self::Answer(answer) = self { answer.exchange.status() } else { None }
    }
}

#[derive(Default)]
struct Channel {
    next: Option<Next>,
    results: Vec<StepResult>,
    outputs: Vec<ScriptOutput>,
}

/// What all the scripts of a run are told.
#[derive(Clone)]
pub struct RunFacts {
    pub graph: Arc<Graph>,
    pub settings: Arc<Settings>,
    pub catalogue: Arc<FaultCatalogue>,
    pub credentials: Arc<Credentials>,
    pub base_url: String,
    pub budget: Option<Duration>,
    pub seed: u64,
}

/// A script's view of the run. Each script has its own.
#[derive(Clone)]
pub struct SequenceContext {
    facts: Rc<RunFacts>,
    channel: Rc<RefCell<Channel>>,
}

impl std::ops::Deref for SequenceContext {
    type Target = RunFacts;

    fn deref(&self) -> &RunFacts {
        &self.facts
    }
}

impl SequenceContext {
    pub fn new(facts: Rc<RunFacts>) -> Self {
        Self { facts, channel: Rc::default() }
    }

    /// The same in each run with this seed, whatever other scripts have drawn.
    pub fn seed_for(&self, exchange: &Exchange) -> u64 {
        Rng::with_seed(self.seed).u64(..) ^ Rng::with_seed(exchange.id().0).u64(..)
    }

    /// `None` if the step could not be built, or was not allowed to leave.
    pub async fn ask(&self, step: Step) -> Option<Answer> {
        self.attempt(step).await.ok()
    }

    /// The same, with the veto if that is why.
    pub async fn attempt(&self, step: Step) -> Result<Answer, Option<Veto>> {
        let copies = if let StepContent::Together(_, copies) = step.content { copies } else { 1 };
        let results = self.send_all(vec![step; copies], None).await;
        let veto = results
            .iter()
            .find_map(|one| if let StepResult::Vetoed(veto) = one { Some(*veto) } else { None });
        let answers = results.into_iter().filter_map(StepResult::answer);
        answers
            .max_by_key(|answer| (answer.exchange.status() >= Some(500), answer.faults.len()))
            .ok_or(veto)
    }

    /// In the order in which they ended.
    pub async fn send_all(&self, steps: Vec<Step>, patience: Option<Duration>) -> Vec<StepResult> {
        if !steps.is_empty() {
            self.suspend(Next::Send(steps, patience)).await;
        }
        std::mem::take(&mut self.channel.borrow_mut().results)
    }

    pub async fn send(&self, step: Step) -> Option<Arc<Exchange>> {
        Some(self.ask(step).await?.exchange)
    }

    /// Copies of one request, all at once.
    pub async fn send_together(&self, case: TestCase) -> Vec<Arc<Exchange>> {
        let step = Step::of(case.op, StepContent::Together(case.into(), super::playback::COPIES));
        let results = self.send_all(vec![step; super::playback::COPIES], None).await;
        let mut all: Vec<_> =
            results.into_iter().filter_map(StepResult::answer).map(|it| it.exchange).collect();
        all.sort_by_key(|exchange| exchange.id());
        all
    }

    pub async fn pause(&self, length: Duration) {
        self.suspend(Next::Pause(length)).await;
    }

    pub fn hold(&self, hold: Hold) {
        self.output(ScriptOutput::Hold(Some(hold)));
    }

    pub fn release(&self) {
        self.output(ScriptOutput::Hold(None));
    }

    pub fn output(&self, outputs: ScriptOutput) {
        self.channel.borrow_mut().outputs.push(outputs);
    }

    async fn suspend(&self, next: Next) {
        self.channel.borrow_mut().next = Some(next);
        let taken = |_: &mut Context| match self.channel.borrow().next {
            Some(_) => Poll::Pending,
            None => Poll::Ready(()),
        };
        std::future::poll_fn(taken).await;
    }
}

pub struct Script {
    channel: Rc<RefCell<Channel>>,
    body: Pin<Box<dyn Future<Output = ()>>>,
}

impl Script {
    /// The body's result is dropped, so that it can end early with `?`.
    pub fn new<F: Future + 'static>(
        context: SequenceContext,
        body: impl FnOnce(SequenceContext) -> F,
    ) -> Self {
        let channel = context.channel.clone();
        let body = body(context);
        Self { channel, body: Box::pin(async { drop(body.await) }) }
    }

    /// Runs on to the next step, given the answer to the last.
    pub fn resume(&mut self, results: Vec<StepResult>) -> (Next, Vec<ScriptOutput>) {
        self.channel.borrow_mut().results = results;
        let _ = self.body.as_mut().poll(&mut Context::from_waker(Waker::noop()));
        let mut channel = self.channel.borrow_mut();
        (channel.next.take().unwrap_or(Next::Done), std::mem::take(&mut channel.outputs))
    }
}
