//! The protocol between the actors.
//!
//! ```text
//! Planner -Turn-> Worker -Bind-> Memory -Drafted-> Worker -Permit-> Memory -Dispatch-> Sender
//! Sender -Delivered-> Oracle
//! Oracle -Learned-> Memory, -Judged-> Reporter, -Record-> Recorder, -Settled-> Planner
//! Planner -Answered-> Worker, -ScriptCommand-> Scripts -ScriptReply-> Planner
//! Worker, Sender -AskPlugin-> Plugin -Event::Taught-> Planner -Taught-> whoever it is for
//! ```

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use actix::{Message, Recipient};
use serde_json::Value;

pub use super::credit::Credit;
use crate::auth::Credentials;
use crate::checks::{Description, Fault, Finding, Judgement, Reproduction, Sighting};
use crate::document::OpId;
use crate::exchange::{
    Conditions, Exchange, History, Hold, Id, MissingDependency, Request, ScriptId, Step, TestCase,
};
use crate::plugins::lessons::PluginLesson;
use crate::requests::Draft;
use crate::safety::ledger::{Account, Entry};
use crate::safety::{Disturbance, Leftover, Permitted, Veto};
use crate::schedule::{Grant, Job, RunStatistics};
use crate::sequences::StepResult;
use crate::steering::Hint;
use crate::steering::workflows::WorkflowNews;

/// Planner to Worker: make one request.
#[derive(Message)]
#[rtype("()")]
pub struct Turn(pub Credit, pub Grant);

/// Worker to Memory: put real values into this draft.
#[derive(Message)]
#[rtype("()")]
pub struct Bind(pub Drafted, pub Recipient<Drafted>);

/// Memory to Worker.
#[derive(Message)]
#[rtype("()")]
pub struct Drafted {
    pub credit: Credit,
    pub draft: Draft,
    pub context: Context,
}

/// Planner to Worker: what came of one of its requests.
#[derive(Message)]
#[rtype("()")]
pub struct Answered(pub Arc<Exchange>);

/// Planner to Scripts, which answers each with one [`ScriptReply`].
#[derive(Message)]
#[rtype("()")]
pub enum ScriptCommand {
    Start(ScriptId, Job),
    StepEnded(ScriptId, OpId, StepResult),
    /// The last of its steps has left, so its patience begins to run.
    AllSent(ScriptId),
}

/// Scripts to Planner: what a script wants now.
#[derive(Message)]
#[rtype("()")]
pub struct ScriptReply {
    pub script: ScriptId,
    pub request: ScriptRequest,
    /// It answers a [`ScriptCommand`], and is not the end of a pause.
    pub was_asked: bool,
}

pub enum ScriptRequest {
    Admit(Vec<Step>),
    Pause,
    Nothing,
    End { has_sent: bool },
}

/// To the Memory: something no longer holds.
#[derive(Message)]
#[rtype("()")]
pub enum Release {
    /// A request that did not leave.
    Request(Id),
    Script(ScriptId),
    /// The API has restarted.
    Everything,
}

/// Worker to Memory: let this go to the Sender, if the gate does. A plain read goes straight there.
#[derive(Message)]
#[rtype("()")]
pub struct Permit {
    pub credit: Credit,
    pub test_case: Arc<TestCase>,
    pub request: Request,
    pub context: Context,
    pub is_destructive: bool,
    pub sender: Recipient<Dispatch>,
}

/// To the Sender: sign this and send it now.
#[derive(Message)]
#[rtype("()")]
pub struct Dispatch {
    pub credit: Credit,
    pub permitted: Permitted,
    pub request: Request,
    pub context: Context,
}

/// Scripts to Memory: what reads have shown, for the gate.
#[derive(Message)]
#[rtype("()")]
pub enum GateUpdate {
    Harmful(OpId),
    /// This request puts back what this operation reads.
    WayBack(OpId, Box<TestCase>),
    PutBack(Box<TestCase>),
    /// The resource of this entry.
    Gone(u64),
}

/// Memory to Bookkeeper: append these, and then let this request go.
#[derive(Message)]
#[rtype("()")]
pub struct Enter {
    pub entries: Vec<Entry>,
    pub then: Option<(Recipient<Dispatch>, Dispatch)>,
}

/// Planner to Memory to Bookkeeper: what does the ledger have open?
#[derive(Message)]
#[rtype("Option<Account>")]
pub struct Audit;

/// Planner to Memory: have the gate take this up, and say how to delete what it lists.
#[derive(Message)]
#[rtype("Vec<Leftover>")]
pub struct Recall(pub Account);

/// What travels with a request for the actors after the Sender.
#[derive(Debug, Default)]
pub struct Context {
    pub conditions: Conditions,
    /// It left during the first pass.
    pub in_first_pass: bool,
}

/// Sender to Oracle, with the given keys masked.
#[derive(Message)]
#[rtype("()")]
pub struct Delivered {
    pub credit: Credit,
    pub exchange: Arc<Exchange>,
    pub in_first_pass: bool,
    /// The reply repeated a key.
    pub echoed_key: bool,
    /// What the plugins found wrong with it.
    pub objections: Vec<Description>,
}

/// Oracle to Memory, before the credit is settled.
#[derive(Message)]
#[rtype("()")]
pub struct Learned(pub Arc<Exchange>);

/// Oracle to Memory, before `Learned`: what has led up to these faults?
#[derive(Message)]
#[rtype("()")]
pub struct Trace(pub Traced, pub Recipient<Traced>);

/// Memory to Oracle.
#[derive(Message)]
#[rtype("()")]
pub struct Traced {
    pub credit: Credit,
    pub exchange: Arc<Exchange>,
    pub faults: Vec<Fault>,
    pub history: History,
}

/// Oracle to Reporter: one for each request.
#[derive(Message)]
#[rtype("()")]
pub struct Judged {
    pub exchange: Arc<Exchange>,
    pub judgement: Judgement,
    pub in_first_pass: bool,
    pub echoed_key: bool,
}

/// Oracle to Recorder.
#[derive(Message)]
#[rtype("()")]
pub struct StoreExchange {
    pub exchange: Arc<Exchange>,
    pub has_fault: bool,
}

/// A credit's return to the Planner.
#[derive(Debug, Message)]
#[rtype("()")]
pub struct Settled {
    pub id: Id,
    pub ending: Ending,
    /// The chance that the operation's next boundary mutation finds something.
    pub prospect: Option<f32>,
    pub averted: Option<Veto>,
}

#[derive(Debug)]
pub enum Ending {
    Exchanged {
        exchange: Arc<Exchange>,
        faults: Vec<Fault>,
        /// The faults that may be tried again.
        sightings: Vec<Arc<Sighting>>,
    },
    Missed(MissingDependency),
    Vetoed(Veto),
    NotBuilt,
    /// Nothing was sent, for any other reason.
    Dropped,
}

/// Scripts or Planner to Oracle: a fault that took several exchanges to see.
#[derive(Message)]
#[rtype("()")]
pub struct Upheld(pub Finding);

/// Scripts to Reporter: a check of several requests could not judge this operation.
#[derive(Message)]
#[rtype("()")]
pub struct PassedBy(pub OpId, pub crate::checks::NotChecked);

/// Scripts to Reporter: what came of the workflow with this id.
#[derive(Message)]
#[rtype("()")]
pub struct WorkflowTold(pub String, pub WorkflowNews);

/// Oracle to Reporter: one more fault in an exchange that is already counted.
#[derive(Message)]
#[rtype("()")]
pub struct LateFault {
    pub exchange: Arc<Exchange>,
    pub fault: Fault,
}

/// To the Reporter.
#[derive(Message)]
#[rtype("()")]
pub struct Reproduced(pub Box<Reproduction>);

/// To the Reporter: a line for standard error, which the report keeps too.
#[derive(Message)]
#[rtype("()")]
pub struct Notice(pub String);

/// Planner to Reporter, once a second: for progress, and for an interim report when one is due.
#[derive(Message)]
#[rtype("()")]
pub struct Progress(pub RunStatistics);

/// Planner to Reporter, after the store is closed. Answers with the exit code once all is written.
#[derive(Message)]
#[rtype("u8")]
pub struct Finish(pub RunStatistics);

/// Planner to Recorder. The error says what was lost.
#[derive(Message)]
#[rtype("Result<(), String>")]
pub struct CloseStore;

/// Planner to Sender, first of all: sign in, or up, if there is a way to. The error is the
/// server's refusal, in words for the user.
#[derive(Message)]
#[rtype("Result<(), String>")]
pub struct SignIn;

/// Planner to Sender: send this, signed, as a support request. Answers with its status.
#[derive(Message)]
#[rtype("Option<u16>")]
pub struct HealthCheck(pub Arc<TestCase>, pub Request);

/// Sender to Planner, and on to all who ask about the credentials: the first user has signed in.
#[derive(Clone, Message)]
#[rtype("()")]
pub struct SignedIn(pub Arc<Credentials>);

/// Worker or Memory to Reporter: an entry of the user's files has gone into a request.
#[derive(Message)]
#[rtype("()")]
pub struct HintUsed(pub Hint);

/// Planner to Scripts and then to the Oracle. The answer says that all before it is passed on.
#[derive(Message)]
#[rtype("()")]
pub struct Flush;

/// Planner to Sender: drop what has not left yet.
#[derive(Message)]
#[rtype("()")]
pub struct StopSending;

/// Worker or Sender to a Plugin. Answers with what the process said, or `None` once it has failed.
#[derive(Message)]
#[rtype("Option<Value>")]
pub struct AskPlugin(pub Value);

/// Worker or Sender to a Plugin: why its answer cannot be used.
#[derive(Message)]
#[rtype("()")]
pub struct RefuseAnswer(pub String);

/// To a Plugin, from the pipes of its process.
#[derive(Message)]
#[rtype("()")]
pub enum PluginOutput {
    Line(String),
    /// A line of standard error.
    Log(String),
    End,
}

/// Planner to a Plugin: end the process, if it `waits` only after the open questions. Answers with
/// its failure, if it has had one.
#[derive(Message)]
#[rtype("Option<String>")]
pub struct ClosePlugin {
    pub waits: bool,
}

/// Planner to those whom it concerns.
#[derive(Message)]
#[rtype("()")]
pub struct Taught(pub PluginLesson);

/// From anyone to the Planner.
#[derive(Debug, Message)]
#[rtype("()")]
pub enum Event {
    SupportRequestSent,
    /// The first operation lacks a resource, which the second failed to make.
    Blocked(OpId, OpId),
    /// There is existing data for the tripwire to watch.
    Watching,
    /// Nothing but the tripwire's reads is to leave, or all may again.
    Hush(bool),
    /// No other script's requests are to leave, or they may again.
    Hold(ScriptId, Option<Hold>),
    Disturbed(Disturbance),
    /// The clean-up leaves the resource of this entry, for this reason.
    Left(u64, &'static str),
    LedgerLost(String),
    /// SIGINT, SIGTERM or SIGHUP, by its number.
    Signal(u8),
    /// The Recorder is done with this many records, whether or not it could keep them.
    Recorded(usize),
    /// Signing in again has failed for good: what to tell the user.
    CredentialLost(String),
    Taught(PluginLesson),
    /// The run stops, and ends with exit 4.
    PluginFailed(String),
    PluginSlow(String),
    /// The tool broke. The run goes on, and ends with exit 4.
    ToolFailed(String),
}

/// Runs a handler so that a panic costs one message, not the actor.
pub fn guarded<T>(
    planner: &Recipient<Event>,
    actor: &str,
    handler: impl FnOnce() -> T,
) -> Option<T> {
    let result = catch_unwind(AssertUnwindSafe(|| {
        #[cfg(debug_assertions)]
        panic_if_a_test_asks(actor);
        handler()
    }));
    if let Err(panic) = &result {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
        planner.do_send(Event::ToolFailed(format!("the {actor} panicked: {text}")));
    }
    result.ok()
}

/// `RESTEST_PANIC_IN=Oracle` breaks that actor's third message. Release builds lack this.
#[cfg(debug_assertions)]
fn panic_if_a_test_asks(actor: &str) {
    use std::sync::LazyLock;
    use std::sync::atomic::{AtomicUsize, Ordering};

    static VICTIM: LazyLock<Option<String>> =
        LazyLock::new(|| std::env::var("RESTEST_PANIC_IN").ok());
    static MESSAGES: AtomicUsize = AtomicUsize::new(0);
    let is_due = VICTIM.as_deref() == Some(actor) && MESSAGES.fetch_add(1, Ordering::Relaxed) == 2;
    assert!(!is_due, "as a test asked");
}
