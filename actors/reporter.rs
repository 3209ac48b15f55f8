//! The Reporter: owns the tally, the screen and the files.
//!
//! It shares the Planner's thread, so it never prints or writes: it hands that to [`BlockingThread`].

use std::collections::VecDeque;
use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use actix::{Actor, AsyncContext, Context, Handler, Recipient, ResponseFuture};
use tokio::sync::oneshot::Receiver;
use tokio::sync::oneshot::error::TryRecvError;
use tokio::time::timeout;

use super::blocking_thread::BlockingThread;
use super::console::Console;
use super::messages::{
    self, Finish, HintUsed, Judged, LateFault, Notice, PassedBy, Progress, Reproduced, SignedIn,
    Taught, WorkflowTold, guarded,
};
use crate::auth::HELD_FOR;
use crate::plugins::lessons::PluginLesson;
use crate::report::events::Event;
use crate::report::{self, Accepted, NewCause, Report, Tally, Verdict, Written, screen};
use crate::run::Run;
use crate::schedule::{RunStatistics, Stop};

pub const TOOL_FAILED: u8 = 4;

pub struct Reporter {
    planner: Recipient<messages::Event>,
    state: ReporterState,
    /// Nothing may follow the last event, or be written over the last report.
    is_finished: bool,
}

struct ReporterState {
    run: Arc<Run>,
    tally: Tally,
    accepted: Accepted,
    live: screen::Live,
    /// New causes, which wait for [`HELD_FOR`] before they are shown.
    unannounced: VecDeque<(Instant, NewCause)>,
    console: Console,
    disk: BlockingThread,
    /// The time and the count of requests at the last progress line.
    last_progress: (Duration, u64),
    showing_progress: Option<Receiver<io::Result<()>>>,
    last_interim: Duration,
    writing_interim: Option<Receiver<Option<String>>>,
    interim_failure: Option<String>,
}

impl Reporter {
    pub fn new(run: Arc<Run>, planner: Recipient<messages::Event>) -> Self {
        let state = ReporterState {
            tally: Tally::new(run.clone()),
            accepted: Accepted::default(),
            live: screen::Live::default(),
            unannounced: VecDeque::new(),
            console: Console::start(),
            disk: BlockingThread::start(),
            last_progress: (Duration::ZERO, 0),
            showing_progress: None,
            last_interim: Duration::ZERO,
            writing_interim: None,
            interim_failure: None,
            run,
        };
        Self { planner, state, is_finished: false }
    }

    fn guarded<T>(&mut self, work: impl FnOnce(&mut ReporterState) -> T) -> Option<T> {
        (!self.is_finished).then(|| guarded(&self.planner, "Reporter", || work(&mut self.state)))?
    }
}

impl ReporterState {
    fn open(&mut self) {
        self.console.out(match self.run.output.json_events {
            true => Event::started(&self.run, self.tally.glance()).line(),
            false => screen::opening(&self.run),
        });
    }

    fn announce_soon(&mut self, new: NewCause, context: &mut Context<Reporter>) {
        self.unannounced.push_back((Instant::now() + HELD_FOR, new));
        if self.unannounced.len() == 1 {
            self.announce_when_due(context);
        }
    }

    /// With one timer for all, since an actor polls each of its timers for each message.
    fn announce_when_due(&mut self, context: &mut Context<Reporter>) {
        while self.unannounced.front().is_some_and(|(due, _)| *due <= Instant::now()) {
            self.announce_next();
        }
        if let Some((due, _)) = self.unannounced.front() {
            let wait = due.saturating_duration_since(Instant::now());
            context.run_later(wait, |reporter, context| {
                reporter.guarded(|state| state.announce_when_due(context));
            });
        }
    }

    fn announce_next(&mut self) {
        let Some((_, mut new)) = self.unannounced.pop_front() else { return };
        new.mask_again(&self.tally.redactor);
        let output = &self.run.output;
        let is_known = output.baseline.as_ref().is_some_and(|it| it.has_cause(&new.cause.id));
        if output.json_events {
            self.console.out(Event::cause(&new, is_known).line());
        } else if !is_known && let Some(text) = self.live.cause(&self.run, &new) {
            self.console.out(text);
        }
    }

    fn notice(&mut self, message: &str) {
        let message = &self.tally.redactor.text(message, None);
        if self.tally.notice(message) {
            self.console.err(screen::complaint(message));
            if self.run.output.json_events {
                self.console.out(Event::Notice { message }.line());
            }
        }
    }

    fn progress(&mut self, elapsed: Duration) {
        // Behind a blocked pipe, lines would pile up for as long as the run lasts.
        let last = self.showing_progress.as_mut().map(Receiver::try_recv);
        if let Some(Err(TryRecvError::Empty)) = last {
            return;
        }
        let glance = self.tally.glance();
        let (then, before) = std::mem::replace(&mut self.last_progress, (elapsed, glance.requests));
        let rate = (glance.requests - before) as f64 / elapsed.saturating_sub(then).as_secs_f64();
        self.showing_progress = if self.run.output.json_events {
            Some(self.console.out(Event::progress(elapsed, glance).line()))
        } else {
            let line = || screen::progress(self.run.budget, elapsed, rate as u64, glance);
            self.console.is_live.then(|| self.console.err(line()))
        };
    }

    fn interim(&mut self, statistics: &RunStatistics) {
        match self.writing_interim.as_mut().map(Receiver::try_recv) {
            Some(Err(TryRecvError::Empty)) => return,
            Some(Ok(Some(failure))) => {
                self.notice(&failure);
                self.interim_failure.get_or_insert(failure);
            }
            _ => {}
        }
        let every = self.run.settings.report.interim_every;
        if every.is_zero() || statistics.elapsed < self.last_interim + every {
            return;
        }
        self.last_interim = statistics.elapsed;
        let mut report = self.tally.report(&RunStatistics { stop: None, ..statistics.clone() });
        let (run, failed_before) = (self.run.clone(), report.tool_failures.len());
        self.writing_interim = Some(self.disk.run(move || {
            report::write_files(&run, &mut report);
            report.tool_failures.into_iter().nth(failed_before)
        }));
    }
}

/// Writes the files. After a signal, it waits only so long for the disk.
async fn write(
    run: Arc<Run>,
    disk: BlockingThread,
    mut report: Report,
    accepted: Accepted,
) -> (Report, Vec<Written>) {
    let schedule = &run.settings.schedule;
    let patience = if report.cut_short { schedule.interrupt_writing_grace } else { Duration::MAX };
    let (shared, mut copy) = (run.clone(), report.clone());
    let writing = disk.run(move || {
        let saved =
            accepted.save(&shared).and_then(|saved| saved.map_err(|why| copy.fail(why)).ok());
        let mut written = report::write_files(&shared, &mut copy);
        written.extend(saved);
        (written, copy)
    });
    let problem = match timeout(patience, writing).await {
        Ok(Ok((written, report))) => return (report, written),
        Ok(Err(_)) => "writing the report panicked",
        Err(_) => "writing the report outlasted schedule.interruptWritingGrace",
    };
    let shared = run.clone();
    let looking = BlockingThread::start().run(move || report::missing(&shared).join(", "));
    let missing =
        timeout(schedule.interrupt_looking_grace, looking).await.ok().and_then(Result::ok);
    report.fail(match missing.filter(|names| !names.is_empty()) {
        Some(names) => format!("{problem}; not written: {names}"),
        None => format!("{problem}; its files may be missing or out of date"),
    });
    (report, Vec::new())
}

impl Actor for Reporter {
    type Context = Context<Self>;

    fn started(&mut self, _: &mut Context<Self>) {
        self.guarded(ReporterState::open);
    }
}

impl Handler<Judged> for Reporter {
    type Result = ();
    fn handle(&mut self, judged: Judged, context: &mut Context<Self>) {
        self.guarded(|state| {
            if judged.echoed_key {
                state.tally.count_echoed_key();
            }
            for new in state.tally.count(&judged.exchange, &judged.judgement, judged.in_first_pass)
            {
                state.announce_soon(new, context);
            }
            if state.run.output.save_dictionary.is_some() {
                state.accepted.note(&judged.exchange, &state.tally.redactor);
            }
        });
    }
}

impl Handler<LateFault> for Reporter {
    type Result = ();
    fn handle(&mut self, late: LateFault, context: &mut Context<Self>) {
        self.guarded(|state| {
            if let Some(new) = state.tally.count_fault(&late.exchange, &late.fault) {
                state.announce_soon(new, context);
            }
        });
    }
}

impl Handler<PassedBy> for Reporter {
    type Result = ();
    fn handle(&mut self, PassedBy(op, gap): PassedBy, _: &mut Context<Self>) {
        self.guarded(|state| state.tally.count_not_checked(op, &gap));
    }
}

impl Handler<WorkflowTold> for Reporter {
    type Result = ();
    fn handle(&mut self, WorkflowTold(id, news): WorkflowTold, _: &mut Context<Self>) {
        self.guarded(|state| state.tally.taught.note(&id, news, &state.tally.redactor));
    }
}

impl Handler<Taught> for Reporter {
    type Result = ();
    fn handle(&mut self, Taught(lesson): Taught, _: &mut Self::Context) {
        self.guarded(|state| match lesson {
            PluginLesson::Rule(rule) => state.tally.taught.add_rule(&state.run, &rule),
            PluginLesson::Workflows(all) => {
                state.tally.redactor.note_inputs(&all);
                state.tally.taught.add_workflows(&state.run, &all);
            }
            PluginLesson::Constraint(..) => {}
        });
    }
}

impl Handler<Reproduced> for Reporter {
    type Result = ();
    fn handle(&mut self, Reproduced(reproduction): Reproduced, _: &mut Context<Self>) {
        self.guarded(|state| state.tally.reproduced(*reproduction));
    }
}

impl Handler<Notice> for Reporter {
    type Result = ();
    fn handle(&mut self, Notice(message): Notice, _: &mut Context<Self>) {
        self.guarded(|state| state.notice(&message));
    }
}

impl Handler<Progress> for Reporter {
    type Result = ();
    fn handle(&mut self, Progress(statistics): Progress, _: &mut Context<Self>) {
        self.guarded(|state| {
            state.progress(statistics.elapsed);
            state.interim(&statistics);
        });
    }
}

impl Handler<Finish> for Reporter {
    type Result = ResponseFuture<u8>;
    fn handle(&mut self, Finish(mut statistics): Finish, _: &mut Context<Self>) -> Self::Result {
        let report = self.guarded(|state| {
            while !state.unannounced.is_empty() {
                state.announce_next();
            }
            if let Stop::Unauthorized(why) = statistics.stop.get_or_insert(Stop::Spent) {
                state.notice(why);
            }
            statistics.tool_failures.extend(state.interim_failure.take());
            state.tally.report(&statistics)
        });
        self.is_finished = true;
        let accepted = std::mem::take(&mut self.state.accepted);
        let ReporterState { run, console, disk, .. } = &self.state;
        let (run, console, disk) = (run.clone(), console.clone(), disk.clone());
        Box::pin(async move {
            let (schedule, is_json) = (&run.settings.schedule, run.output.json_events);
            let Some(report) = report else {
                let event = Event::finished_with_no_report(Verdict::ToolFailed, TOOL_FAILED);
                let out = if is_json { event.line() } else { String::new() };
                let err = screen::complaint("the Reporter panicked, so there is no report");
                console.close(err, out, schedule.interrupt_writing_grace).await;
                return TOOL_FAILED;
            };
            let (report, written) = write(run.clone(), disk, report, accepted).await;
            let code = report.exit_code.unwrap_or(TOOL_FAILED);
            let out = match is_json {
                true => Event::finished(&report, code, &written).line(),
                false => screen::summary(&report, &written),
            };
            let patience = match report.cut_short {
                true => schedule.interrupt_looking_grace,
                false => schedule.interrupt_writing_grace,
            };
            // A grace of zero is no reason to lose the summary on a terminal that works.
            let patience = patience.max(Duration::from_millis(500));
            console.close(screen::complaints(&report), out, patience).await;
            code
        })
    }
}

impl Handler<SignedIn> for Reporter {
    type Result = ();
    fn handle(&mut self, SignedIn(credentials): SignedIn, _: &mut Self::Context) {
        self.state.run = Arc::new(Run { credentials, ..Run::clone(&self.state.run) });
        self.state.tally.run = self.state.run.clone();
        self.state.tally.note_sign_in();
    }
}

impl Handler<HintUsed> for Reporter {
    type Result = ();
    fn handle(&mut self, HintUsed(hint): HintUsed, _: &mut Self::Context) {
        self.state.tally.unused_hints.shift_remove(&hint);
    }
}
