//! Scripts: owns the scripts under way, and asks the Planner to admit their steps.

use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use actix::{Actor, AsyncContext, Context, Handler, Recipient};
use fastrand::Rng;
use rustc_hash::FxHashMap;

use super::messages::{
    Event, Flush, GateUpdate, PassedBy, Release, Reproduced, ScriptCommand, ScriptReply,
    ScriptRequest, SignedIn, Taught, Upheld, WorkflowTold, guarded,
};
use crate::dependencies::Graph;
use crate::document::OpId;
use crate::exchange::ScriptId;
use crate::jobs::{GivenScript, JOBS, JobState};
use crate::plugins::lessons::PluginLesson;
use crate::run::Run;
use crate::schedule::Job;
use crate::sequences::{Next, RunFacts, Script, ScriptOutput, SequenceContext, StepResult};

/// Who hears from the scripts.
pub struct Listeners {
    pub planner: Recipient<ScriptReply>,
    pub events: Recipient<Event>,
    pub memory: Recipient<Release>,
    pub gate: Recipient<GateUpdate>,
    pub findings: Recipient<Upheld>,
    pub reproductions: Recipient<Reproduced>,
    pub gaps: Recipient<PassedBy>,
    pub workflows: Recipient<WorkflowTold>,
}

impl Listeners {
    fn pass_on(&self, script: ScriptId, output: ScriptOutput) {
        match output {
            ScriptOutput::Finding(finding) => self.findings.do_send(Upheld(finding)),
            ScriptOutput::Reproduction(reproduction) => {
                self.reproductions.do_send(Reproduced(reproduction))
            }
            ScriptOutput::Blocked(op, producer) => {
                self.events.do_send(Event::Blocked(op, producer))
            }
            ScriptOutput::Hold(hold) => self.events.do_send(Event::Hold(script, hold)),
            ScriptOutput::NotChecked(op, gap) => self.gaps.do_send(PassedBy(op, gap)),
            ScriptOutput::Workflow(id, news) => self.workflows.do_send(WorkflowTold(id, news)),
            ScriptOutput::Watching => self.events.do_send(Event::Watching),
            ScriptOutput::Hush(is_hushed) => self.events.do_send(Event::Hush(is_hushed)),
            ScriptOutput::Disturbed(disturbance) => {
                disturbance
                    .operations
                    .iter()
                    .for_each(|&op| self.gate.do_send(GateUpdate::Harmful(op)));
                self.events.do_send(Event::Disturbed(disturbance));
            }
            ScriptOutput::Save(read, request) => {
                self.gate.do_send(GateUpdate::WayBack(read, request))
            }
            ScriptOutput::PutBack(request) => self.gate.do_send(GateUpdate::PutBack(request)),
            ScriptOutput::Gone(entry) => self.gate.do_send(GateUpdate::Gone(entry)),
            ScriptOutput::Left(entry, reason) => self.events.do_send(Event::Left(entry, reason)),
        }
    }
}

struct UnderWay {
    script: Script,
    result: Vec<StepResult>,
    /// The operations of the steps that are out. The first pass, which alone loses patience with a
    /// step, sends to no operation twice.
    awaited: Vec<OpId>,
    patience: Option<Duration>,
    /// Counts its resumptions, so that a timer set before one can tell that it is out of date.
    round: u64,
    has_sent: bool,
}

pub struct Scripts {
    facts: Rc<RunFacts>,
    rng: Rng,
    state: JobState,
    under_way: FxHashMap<ScriptId, UnderWay>,
    listeners: Listeners,
}

impl Scripts {
    pub fn new(
        run: &Run,
        graph: Arc<Graph>,
        rng: Rng,
        given: Option<GivenScript>,
        listeners: Listeners,
    ) -> Self {
        let Run { settings, catalogue, credentials, base_url, budget, seed, .. } = run.clone();
        let facts =
            Rc::new(RunFacts { graph, settings, catalogue, credentials, base_url, budget, seed });
        let mut state = JobState::default();
        (state.given, state.rules) = (given, run.steering.rules.clone());
        Self { facts, rng, state, under_way: FxHashMap::default(), listeners }
    }

    fn take(
        &mut self,
        command: ScriptCommand,
        context: &mut Context<Self>,
    ) -> Option<ScriptRequest> {
        match command {
            ScriptCommand::Start(id, Job { kind, occasion }) => {
                let sequence = SequenceContext::new(self.facts.clone());
                let script =
                    (JOBS[kind].start)(&mut self.state, sequence, occasion, self.rng.fork())?;
                self.under_way.insert(
                    id,
                    UnderWay {
                        script,
                        result: Vec::new(),
                        awaited: Vec::new(),
                        patience: None,
                        round: 0,
                        has_sent: false,
                    },
                );
                self.resume(id, context)
            }
            ScriptCommand::StepEnded(id, op, result) => {
                let script = self.under_way.get_mut(&id)?;
                let Some(at) = script.awaited.iter().position(|&awaited| awaited == op) else {
                    return Some(ScriptRequest::Nothing);
                };
                script.has_sent |= matches!(result, StepResult::Answer(_));
                script.result.push(result);
                script.awaited.swap_remove(at);
                if script.awaited.is_empty() {
                    self.resume(id, context)
                } else {
                    Some(ScriptRequest::Nothing)
                }
            }
            ScriptCommand::AllSent(id) => {
                let patience = self.under_way.get(&id)?.patience;
                patience.inspect(|&patience| self.resume_after(id, patience, context));
                Some(ScriptRequest::Nothing)
            }
        }
    }

    /// `None` if the script is over.
    fn resume(&mut self, id: ScriptId, context: &mut Context<Self>) -> Option<ScriptRequest> {
        let script = self.under_way.get_mut(&id)?;
        script.round += 1;
        let (next, output) = script.script.resume(std::mem::take(&mut script.result));
        output.into_iter().for_each(|output| self.listeners.pass_on(id, output));
        match next {
            Next::Send(steps, patience) => {
                script.awaited = steps.iter().map(|step| step.op).collect();
                script.patience = patience;
                Some(ScriptRequest::Admit(steps))
            }
            Next::Pause(length) => {
                self.resume_after(id, length, context);
                Some(ScriptRequest::Pause)
            }
            Next::Done => None,
        }
    }

    fn resume_after(&self, id: ScriptId, length: Duration, context: &mut Context<Self>) {
        let round = |scripts: &Self, id| scripts.under_way.get(&id).map(|script| script.round);
        let set_in = round(self, id);
        context.run_later(length, move |scripts, context| {
            if round(scripts, id) == set_in {
                scripts.answer(id, false, |scripts| scripts.resume(id, context));
            }
        });
    }

    fn answer(
        &mut self,
        script: ScriptId,
        was_asked: bool,
        work: impl FnOnce(&mut Self) -> Option<ScriptRequest>,
    ) {
        let request = guarded(&self.listeners.events.clone(), "Scripts", || work(self))
            .flatten()
            .unwrap_or_else(|| {
                self.listeners.memory.do_send(Release::Script(script));
                ScriptRequest::End {
                    has_sent: self.under_way.remove(&script).is_some_and(|script| script.has_sent),
                }
            });
        self.listeners.planner.do_send(ScriptReply { script, request, was_asked });
    }
}

impl Actor for Scripts {
    type Context = Context<Self>;
}

impl Handler<ScriptCommand> for Scripts {
    type Result = ();
    fn handle(&mut self, command: ScriptCommand, context: &mut Context<Self>) {
        let (ScriptCommand::Start(script, _)
        | ScriptCommand::StepEnded(script, ..)
        | ScriptCommand::AllSent(script)) = command;
        self.answer(script, true, |scripts| scripts.take(command, context));
    }
}

impl Handler<Flush> for Scripts {
    type Result = ();
    fn handle(&mut self, _: Flush, _: &mut Self::Context) {}
}

impl Handler<SignedIn> for Scripts {
    type Result = ();
    fn handle(&mut self, SignedIn(credentials): SignedIn, _: &mut Self::Context) {
        Rc::make_mut(&mut self.facts).credentials = credentials;
    }
}

impl Handler<Taught> for Scripts {
    type Result = ();
    fn handle(&mut self, Taught(lesson): Taught, _: &mut Self::Context) {
        if let PluginLesson::Rule(rule) = lesson {
            self.state.rules.push(rule);
        }
    }
}
