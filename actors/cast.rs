//! Starts the actors, and introduces them to each other.

use std::io::Write;
use std::sync::Arc;

use actix::{Actor, Addr, Arbiter, AsyncContext, Context, Handler, Message, Recipient};
use fastrand::Rng;
use tokio::sync::oneshot;

use super::memory::Memory;
use super::messages::{Finish, Judged, LateFault, Notice, Progress, Reproduced};
use super::oracle::{Audience, Oracle};
use super::planner::Planner;
use super::recorder::Recorder;
use super::reporter::Reporter;
use super::reporter::TOOL_FAILED;
use super::scripts::Scripts;
use super::sender::Sender;
use super::signals;
use crate::knowledge::Graph;
use crate::report::screen;
use crate::run::Run;
use crate::schedule::{Course, Stop};
use crate::scripts::{Script, Stage};

pub type Given = Box<dyn FnOnce(Stage) -> Script>;

pub enum Mission {
    Test,
    Perform(Given),
    CleanUp,
}

/// The Planner's address book.
pub struct Cast {
    pub memory: Addr<Memory>,
    pub scripts: Addr<Scripts>,
    pub sender: Addr<Sender>,
    pub oracle: Addr<Oracle>,
    pub recorder: Option<Addr<Recorder>>,
    pub notices: Recipient<Notice>,
    pub progress: Recipient<Progress>,
    pub finish: Option<Recipient<Finish>>,
}

pub async fn play(run: Arc<Run>, mission: Mission) -> (Course, u8) {
    let context = Context::<Planner>::new();
    let planner = context.address();
    signals::forward(planner.clone().recipient());
    let graph = Arc::new(Graph::new(&run.api, &run.policy, &run.eligibility, &run.steering));
    let mut rng = Rng::with_seed(run.seed);

    let (is_test, is_clean_up) =
        (matches!(mission, Mission::Test), matches!(mission, Mission::CleanUp));
    let given = if let Mission::Perform(given) = mission { Some(given) } else { None };
    let reporter = is_test.then(|| Reporter::new(run.clone(), planner.clone().recipient()).start());
    let notices = reporter.clone().map_or_else(|| Crier.start().recipient(), Addr::recipient);
    let reproductions = ear::<Reproduced>(&reporter);
    let recorder = run
        .output
        .store
        .then(|| Recorder::spawn(run.clone(), planner.clone().recipient(), notices.clone()));
    let memory =
        Memory::new(run.clone(), graph.clone(), rng.fork(), planner.clone().recipient()).start();
    let audience = Audience {
        memory: memory.clone().recipient(),
        planner: planner.clone().recipient(),
        judged: ear::<Judged>(&reporter),
        late_faults: ear::<LateFault>(&reporter),
        reproductions: reproductions.clone(),
        recorder: recorder.clone().map(Addr::recipient),
    };
    let oracle = Oracle::new(run.clone(), audience).start();
    // Sockets and HTTP are half of a request's cost, so they get a core of their own.
    let sender = Sender::start_in_arbiter(&Arbiter::new().handle(), {
        let (run, notices) = (run.clone(), notices.clone());
        let (oracle, planner) = (oracle.clone().recipient(), planner.clone().recipient());
        move |_| Sender::new(run, oracle, planner, notices)
    });
    let listeners = super::scripts::Listeners {
        planner: planner.clone().recipient(),
        events: planner.recipient(),
        memory: memory.clone().recipient(),
        gate: memory.clone().recipient(),
        objections: oracle.clone().recipient(),
        reproductions,
    };
    let scripts = Scripts::new(run.clone(), graph.clone(), rng.fork(), given, listeners).start();
    let (progress, finish) = (ear::<Progress>(&reporter), reporter.map(Addr::recipient));
    let cast = Cast { memory, scripts, sender, oracle, recorder, notices, progress, finish };

    let (done, result) = oneshot::channel();
    context.run(Planner::new(run, graph, rng, cast, is_clean_up, done));
    result
        .await
        .unwrap_or_else(|_| (Course { stop: Some(Stop::Broken), ..Course::default() }, TOOL_FAILED))
}

/// The Reporter, if there is one.
fn ear<M: Message<Result = ()> + Send + 'static>(reporter: &Option<Addr<Reporter>>) -> Recipient<M>
where
    Reporter: Actor<Context = Context<Reporter>> + Handler<M>,
{
    reporter.clone().map_or_else(|| Nobody.start().recipient(), Addr::recipient)
}

/// Says notices in a command that has no Reporter.
struct Crier;

impl Actor for Crier {
    type Context = Context<Self>;
}

impl Handler<Notice> for Crier {
    type Result = ();
    fn handle(&mut self, Notice(message): Notice, _: &mut Context<Self>) {
        let _ = std::io::stderr().write_all(screen::complaint(&message).as_bytes());
    }
}

struct Nobody;

impl Actor for Nobody {
    type Context = Context<Self>;
}

impl<M: Message<Result = ()>> Handler<M> for Nobody {
    type Result = ();
    fn handle(&mut self, _: M, _: &mut Context<Self>) {}
}
