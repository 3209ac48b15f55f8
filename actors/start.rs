//! Starts the actors, and introduces them to each other.

use std::io::Write;
use std::sync::Arc;

use actix::{Actor, Addr, Arbiter, AsyncContext, Context, Handler, Message, Recipient};
use fastrand::Rng;
use tokio::sync::oneshot;

use super::addresses::Addresses;
use super::memory::Memory;
use super::messages::{
    HintUsed, Judged, LateFault, Notice, PassedBy, Progress, Reproduced, SignedIn, Taught,
    WorkflowTold,
};
use super::oracle::{Oracle, OracleListeners};
use super::planner::Planner;
use super::plugin::Plugins;
use super::recorder::Recorder;
use super::reporter::{Reporter, TOOL_FAILED};
use super::scripts::Scripts;
use super::sender::Sender;
use super::signals;
use crate::dependencies::Graph;
use crate::jobs::GivenScript;
use crate::report::screen;
use crate::run::Run;
use crate::schedule::{RunStatistics, Stop};

pub enum Mode {
    Test,
    Perform(GivenScript),
    CleanUp,
}

pub async fn run(run: Arc<Run>, mode: Mode) -> (RunStatistics, u8) {
    let context = Context::<Planner>::new();
    let planner = context.address();
    signals::forward(planner.clone().recipient());
    let plugins = Plugins::start(&run, planner.clone().recipient()).await;
    let (api, policy, steering) = (run.api.clone(), run.policy.clone(), run.steering.clone());
    let graph = Graph::new(api, policy, steering, run.eligibility.clone());
    let graph = Arc::new(graph.focused_on(run.focus.as_ref().map(|focus| &*focus.chosen)));
    let mut rng = Rng::with_seed(run.seed);

    let (is_test, is_clean_up) = (matches!(mode, Mode::Test), matches!(mode, Mode::CleanUp));
    let given = if let Mode::Perform(given) = mode { Some(given) } else { None };
    let reporter = is_test.then(|| Reporter::new(run.clone(), planner.clone().recipient()).start());
    let notices = reporter.clone().map_or_else(|| StderrSink.start().recipient(), Addr::recipient);
    let reproductions = recipient::<Reproduced>(&reporter);
    let recorder = run
        .output
        .store
        .then(|| Recorder::spawn(run.clone(), planner.clone().recipient(), notices.clone()));
    let hints = recipient::<HintUsed>(&reporter);
    let memory = Memory::new(
        run.clone(),
        graph.clone(),
        rng.fork(),
        planner.clone().recipient(),
        hints.clone(),
    )
    .start();
    let listeners = OracleListeners {
        memory: memory.clone(),
        planner: planner.clone().recipient(),
        judged: recipient::<Judged>(&reporter),
        late_faults: recipient::<LateFault>(&reporter),
        reproductions: reproductions.clone(),
        recorder: recorder.clone().map(Addr::recipient),
    };
    let oracle = Oracle::new(run.clone(), listeners).start();
    // Sockets and HTTP are half of a request's cost, so they get a core of their own.
    let sender = Sender::start_in_arbiter(&Arbiter::new().handle(), {
        let (run, graph, notices) = (run.clone(), graph.clone(), notices.clone());
        let (oracle, planner) = (oracle.clone().recipient(), planner.clone());
        let plugins = plugins.clone();
        move |_| {
            Sender::new(
                run,
                graph,
                oracle,
                planner.clone().recipient(),
                planner.recipient(),
                notices,
                plugins,
            )
        }
    });
    let listeners = super::scripts::Listeners {
        planner: planner.clone().recipient(),
        events: planner.recipient(),
        memory: memory.clone().recipient(),
        gate: memory.clone().recipient(),
        findings: oracle.clone().recipient(),
        workflows: recipient::<WorkflowTold>(&reporter),
        gaps: recipient::<PassedBy>(&reporter),
        reproductions,
    };
    let scripts = Scripts::new(&run, graph.clone(), rng.fork(), given, listeners).start();
    let lessons = recipient::<Taught>(&reporter);
    let sign_ins = recipient::<SignedIn>(&reporter);
    let (progress, finish) = (recipient::<Progress>(&reporter), reporter.map(Addr::recipient));
    let actors = Addresses {
        memory,
        scripts,
        sender,
        oracle,
        recorder,
        notices,
        progress,
        hints,
        sign_ins,
        lessons,
        plugins,
        finish,
    };

    let (done, result) = oneshot::channel();
    context.run(Planner::new(run, graph, rng, actors, is_clean_up, done));
    result.await.unwrap_or_else(|_| {
        (RunStatistics { stop: Some(Stop::Broken), ..RunStatistics::default() }, TOOL_FAILED)
    })
}

/// The Reporter, if there is one.
fn recipient<M: Message<Result = ()> + Send + 'static>(
    reporter: &Option<Addr<Reporter>>,
) -> Recipient<M>
where
    Reporter: Actor<Context = Context<Reporter>> + Handler<M>,
{
    reporter.clone().map_or_else(|| NullSink.start().recipient(), Addr::recipient)
}

/// Says notices in a command that has no Reporter.
struct StderrSink;

impl Actor for StderrSink {
    type Context = Context<Self>;
}

impl Handler<Notice> for StderrSink {
    type Result = ();
    fn handle(&mut self, Notice(message): Notice, _: &mut Context<Self>) {
        let _ = std::io::stderr().write_all(screen::complaint(&message).as_bytes());
    }
}

struct NullSink;

impl Actor for NullSink {
    type Context = Context<Self>;
}

impl<M: Message<Result = ()>> Handler<M> for NullSink {
    type Result = ();
    fn handle(&mut self, _: M, _: &mut Context<Self>) {}
}
