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
use crate::exchange::{Exchange, Id};
use crate::knowledge::{Content, Graph, Step};
use crate::run::Run;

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
    /// It could not be built, or was not allowed to leave.
    Nothing,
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
        let copies = if let Content::Together(_, copies) = step.content { copies } else { 1 };
        let answers = self.send_all(vec![step; copies], None).await.into_iter();
        let answers =
            answers.filter_map(
                |heard| if let Heard::Answer(answer) = heard { Some(answer) } else { None },
            );
        answers.max_by_key(|answer| (answer.exchange.status() >= Some(500), answer.faults.len()))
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
