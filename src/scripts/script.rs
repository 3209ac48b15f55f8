//! The one mechanism for several requests.
//!
//! A script is a state machine: given the last reply, it gives its next step. It is written as an
//! `async` block so that the compiler keeps the state. No runtime is involved, and it may await
//! nothing but its [`Stage`].

use std::cell::RefCell;
use std::pin::Pin;
use std::rc::Rc;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use crate::checks::{Finding, Reproduction};
use crate::document::OpId;
use crate::exchange::{Exchange, Id, TestCase};
use crate::knowledge::{Content, Graph, Step};
use crate::run::Run;
use crate::safety::{Disturbance, Veto};

#[derive(Debug)]
pub enum Next {
    /// All at once. With a patience, the script goes on that long after the last has left.
    Send(Vec<Step>, Option<Duration>),
    Pause(Duration),
    Done,
}

/// What a script has to say.
#[derive(Debug)]
pub enum Told {
    Finding(Finding),
    Reproduction(Reproduction),
    /// The first operation lacks a thing, which the second failed to make.
    Blocked(OpId, OpId),
    /// There is existing data for the tripwire to watch.
    Watching,
    /// Nothing but the tripwire's reads is to leave, or all may again.
    Hush(bool),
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
pub enum Heard {
    Answer(Answer),
    /// It did not leave for lack of a thing that this operation makes. The id stands for the keys
    /// that it had been given so far.
    Lacked(OpId, Id),
    Vetoed(Veto),
    /// It could not be built, or its turn never came.
    Nothing,
}

impl Heard {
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
    heard: Vec<Heard>,
    told: Vec<Told>,
}

/// A script's view of the run. Each script has its own.
#[derive(Clone)]
pub struct Stage {
    pub run: Arc<Run>,
    pub graph: Arc<Graph>,
    channel: Rc<RefCell<Channel>>,
}

impl Stage {
    pub fn new(run: Arc<Run>, graph: Arc<Graph>) -> Self {
        Self { run, graph, channel: Rc::default() }
    }

    /// `None` if the step could not be built, or was not allowed to leave.
    pub async fn ask(&self, step: Step) -> Option<Answer> {
        self.attempt(step).await.ok()
    }

    /// The same, with the veto if that is why.
    pub async fn attempt(&self, step: Step) -> Result<Answer, Option<Veto>> {
        let copies = if let Content::Together(_, copies) = step.content { copies } else { 1 };
        let heard = self.send_all(vec![step; copies], None).await;
        let veto = heard
            .iter()
            .find_map(|one| if let Heard::Vetoed(veto) = one { Some(*veto) } else { None });
        let answers = heard.into_iter().filter_map(Heard::answer);
        answers
            .max_by_key(|answer| (answer.exchange.status() >= Some(500), answer.faults.len()))
            .ok_or(veto)
    }

    /// In the order in which they ended.
    pub async fn send_all(&self, steps: Vec<Step>, patience: Option<Duration>) -> Vec<Heard> {
        if !steps.is_empty() {
            self.suspend(Next::Send(steps, patience)).await;
        }
        std::mem::take(&mut self.channel.borrow_mut().heard)
    }

    pub async fn send(&self, step: Step) -> Option<Arc<Exchange>> {
        Some(self.ask(step).await?.exchange)
    }

    pub async fn pause(&self, length: Duration) {
        self.suspend(Next::Pause(length)).await;
    }

    pub fn tell(&self, told: Told) {
        self.channel.borrow_mut().told.push(told);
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
    pub fn new<F: Future + 'static>(stage: Stage, body: impl FnOnce(Stage) -> F) -> Self {
        let channel = stage.channel.clone();
        let body = body(stage);
        Self { channel, body: Box::pin(async { drop(body.await) }) }
    }

    /// Runs on to the next step, given the answer to the last.
    pub fn resume(&mut self, heard: Vec<Heard>) -> (Next, Vec<Told>) {
        self.channel.borrow_mut().heard = heard;
        let _ = self.body.as_mut().poll(&mut Context::from_waker(Waker::noop()));
        let mut channel = self.channel.borrow_mut();
        (channel.next.take().unwrap_or(Next::Done), std::mem::take(&mut channel.told))
    }
}
