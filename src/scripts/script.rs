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

use crate::checks::{Objection, Reproduction};
use crate::document::OpId;
use crate::exchange::{Binding, Exchange, Id, Intent, Sequence, Signed, TestCase};
use crate::generate::Fullness;
use crate::knowledge::Graph;
use crate::run::Run;

#[derive(Clone, Debug)]
pub struct Step {
    pub op: OpId,
    pub content: Content,
    /// These three replace the test case's own, if set.
    pub sequence: Option<Sequence>,
    pub intent: Option<Intent>,
    pub signed: Option<Signed>,
    /// It waits until nothing else is in flight, and nothing else leaves meanwhile.
    pub alone: bool,
}

#[derive(Clone, Debug)]
pub enum Content {
    /// A request meant to work, with all that the run has learned. What it makes is lent to the
    /// script: no other request writes to it or is given its keys until the script ends.
    Fitting {
        /// The exchanges that made the things to name, even if those are deleted by now. Other
        /// keys come from things that nobody deletes.
        about: Vec<Id>,
        fixed: Vec<Binding>,
        fullness: Fullness,
    },
    /// Sent as it is, under a new id. What it makes is lent too.
    Exact(Box<TestCase>),
    /// This many copies at once. The answer is one with a fault, if any has.
    Together(Box<TestCase>, usize),
}

impl Step {
    pub fn fitting(op: OpId, about: &[Id], fullness: Fullness) -> Self {
        Self::of(op, Content::Fitting { about: about.to_vec(), fixed: Vec::new(), fullness })
    }

    pub fn exact(case: TestCase) -> Self {
        Self::of(case.op, Content::Exact(Box::new(case)))
    }

    pub fn of(op: OpId, content: Content) -> Self {
        Self { op, content, sequence: None, intent: None, signed: None, alone: false }
    }
}

#[derive(Debug)]
pub enum Next {
    Send(Box<Step>),
    Pause(Duration),
    Done,
}

/// What a script has to say.
#[derive(Debug)]
pub enum Told {
    Objection(Objection),
    Reproduction(Reproduction),
}

/// A step's exchange, and the faults found in it.
#[derive(Clone, Debug)]
pub struct Answer {
    pub exchange: Arc<Exchange>,
    pub faults: Vec<crate::checks::Fault>,
}

#[derive(Default)]
struct Channel {
    next: Option<Next>,
    answer: Option<Answer>,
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
        self.suspend(Next::Send(Box::new(step))).await;
        self.channel.borrow_mut().answer.take()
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
    pub fn resume(&mut self, answer: Option<Answer>) -> (Next, Vec<Told>) {
        self.channel.borrow_mut().answer = answer;
        let _ = self.body.as_mut().poll(&mut Context::from_waker(Waker::noop()));
        let mut channel = self.channel.borrow_mut();
        (channel.next.take().unwrap_or(Next::Done), std::mem::take(&mut channel.told))
    }
}
