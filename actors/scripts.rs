//! Scripts: owns the scripts under way, and asks the Planner to admit their steps.

use std::sync::Arc;
use std::time::Duration;

use actix::{Actor, AsyncContext, Context, Handler, Recipient};
use fastrand::Rng;
use rustc_hash::FxHashMap;

use super::cast::Given;
use super::messages::{Cue, Cued, Event, Objected, Release, Reproduced, Vouch, Wish, guarded};
use crate::document::OpId;
use crate::knowledge::{Graph, ScriptId};
use crate::run::Run;
use crate::schedule::Quest;
use crate::scripts::{
    Heard, Inquiries, Next, Script, Stage, Told, Tripwire, aftermath, clean_up, lap, proofs,
    pursuit,
};

/// Who hears from the scripts.
pub struct Listeners {
    pub planner: Recipient<Cued>,
    pub events: Recipient<Event>,
    pub memory: Recipient<Release>,
    pub gate: Recipient<Vouch>,
    pub objections: Recipient<Objected>,
    pub reproductions: Recipient<Reproduced>,
}

impl Listeners {
    fn pass_on(&self, told: Told) {
        match told {
            Told::Finding(objection) => self.objections.do_send(Objected(objection)),
            Told::Reproduction(reproduction) => {
                self.reproductions.do_send(Reproduced(reproduction))
            }
            Told::Blocked(op, maker) => self.events.do_send(Event::Blocked(op, maker)),
            Told::Watching => self.events.do_send(Event::Watching),
            Told::Hush(is_hushed) => self.events.do_send(Event::Hush(is_hushed)),
            Told::Disturbed(disturbance) => {
                disturbance.operations.iter().for_each(|&op| self.gate.do_send(Vouch::Harmful(op)));
                self.events.do_send(Event::Disturbed(disturbance));
            }
            Told::Save(read, request) => self.gate.do_send(Vouch::WayBack(read, request)),
            Told::PutBack(request) => self.gate.do_send(Vouch::PutBack(request)),
            Told::Gone(entry) => self.gate.do_send(Vouch::Gone(entry)),
            Told::Left(entry, reason) => self.events.do_send(Event::Left(entry, reason)),
        }
    }
}

struct UnderWay {
    script: Script,
    heard: Vec<Heard>,
    /// The operations of the steps that are out. The lap, which alone loses patience with a
    /// step, sends to no operation twice.
    awaited: Vec<OpId>,
    patience: Option<Duration>,
    /// Counts its resumptions, so that a timer set before one can tell that it is out of date.
    round: u64,
    has_sent: bool,
}

pub struct Scripts {
    run: Arc<Run>,
    graph: Arc<Graph>,
    rng: Rng,
    inquiries: Inquiries,
    tripwire: Tripwire,
    given: Option<Given>,
    under_way: FxHashMap<ScriptId, UnderWay>,
    listeners: Listeners,
}

impl Scripts {
    pub fn new(
        run: Arc<Run>,
        graph: Arc<Graph>,
        rng: Rng,
        given: Option<Given>,
        listeners: Listeners,
    ) -> Self {
        Self {
            run,
            graph,
            rng,
            inquiries: Inquiries::default(),
            tripwire: Tripwire::default(),
            given,
            under_way: FxHashMap::default(),
            listeners,
        }
    }

    fn write(&mut self, quest: Quest) -> Option<Script> {
        let stage = Stage::new(self.run.clone(), self.graph.clone());
        let mut rng = self.rng.fork();
        match quest {
            Quest::Lap => Some(lap::opening_lap(stage, self.tripwire.clone(), true)),
            Quest::Survey => Some(lap::opening_lap(stage, self.tripwire.clone(), false)),
            Quest::Reuse(create) => proofs::try_reuse(stage, create),
            Quest::Duplicate(create) => Some(proofs::try_duplicate(stage, create)),
            Quest::Tripwire { writes, is_excused } => {
                Some(self.tripwire.check(stage, writes, is_excused))
            }
            Quest::Pursue { op, round, is_reached } => {
                Some(pursuit::pursue(stage, op, round, is_reached, rng))
            }
            Quest::Supply(maker) => Some(pursuit::supply(stage, maker, rng)),
            Quest::Series(op) => {
                let upset = aftermath::upset(stage.clone(), op, rng.fork());
                upset.or_else(|| self.inquiries.series(stage, op, &mut rng))
            }
            Quest::Trials(accepted) => self.inquiries.on_reached(stage, &accepted),
            Quest::Confirm(fault, exchange) => self.inquiries.on_cause(stage, &fault, &exchange),
            Quest::NoReply(exchange) => self.inquiries.on_no_reply(stage, &exchange),
            Quest::AfterOddWrite(write) => aftermath::after_odd_write(stage, &write, rng),
            Quest::CleanUp(saved, leftovers) => Some(clean_up::clean_up(stage, saved, leftovers)),
            Quest::Given => self.given.take().map(|given| given(stage)),
        }
    }

    fn take(&mut self, cue: Cue, context: &mut Context<Self>) -> Option<Wish> {
        match cue {
            Cue::Start(id, quest) => {
                let script = self.write(quest)?;
                self.under_way.insert(
                    id,
                    UnderWay {
                        script,
                        heard: Vec::new(),
                        awaited: Vec::new(),
                        patience: None,
                        round: 0,
                        has_sent: false,
                    },
                );
                self.resume(id, context)
            }
            Cue::StepEnded(id, op, heard) => {
                let script = self.under_way.get_mut(&id)?;
                let Some(at) = script.awaited.iter().position(|&awaited| awaited == op) else {
                    return Some(Wish::Nothing);
                };
                script.has_sent |= matches!(heard, Heard::Answer(_));
                script.heard.push(heard);
                script.awaited.swap_remove(at);
                if script.awaited.is_empty() {
                    self.resume(id, context)
                } else {
                    Some(Wish::Nothing)
                }
            }
            Cue::AllSent(id) => {
                let patience = self.under_way.get(&id)?.patience;
                patience.inspect(|&patience| self.resume_after(id, patience, context));
                Some(Wish::Nothing)
            }
        }
    }

    /// `None` if the script is over.
    fn resume(&mut self, id: ScriptId, context: &mut Context<Self>) -> Option<Wish> {
        let script = self.under_way.get_mut(&id)?;
        script.round += 1;
        let (next, told) = script.script.resume(std::mem::take(&mut script.heard));
        told.into_iter().for_each(|told| self.listeners.pass_on(told));
        match next {
            Next::Send(steps, patience) => {
                script.awaited = steps.iter().map(|step| step.op).collect();
                script.patience = patience;
                Some(Wish::Admit(steps))
            }
            Next::Pause(length) => {
                self.resume_after(id, length, context);
                Some(Wish::Nothing)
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
        work: impl FnOnce(&mut Self) -> Option<Wish>,
    ) {
        let wish = guarded(&self.listeners.events.clone(), "Scripts", || work(self))
            .flatten()
            .unwrap_or_else(|| {
                self.listeners.memory.do_send(Release::Script(script));
                Wish::End {
                    has_sent: self.under_way.remove(&script).is_some_and(|script| script.has_sent),
                }
            });
        self.listeners.planner.do_send(Cued { script, wish, was_asked });
    }
}

impl Actor for Scripts {
    type Context = Context<Self>;
}

impl Handler<Cue> for Scripts {
    type Result = ();
    fn handle(&mut self, cue: Cue, context: &mut Context<Self>) {
        let (Cue::Start(script, _) | Cue::StepEnded(script, ..) | Cue::AllSent(script)) = cue;
        self.answer(script, true, |scripts| scripts.take(cue, context));
    }
}
