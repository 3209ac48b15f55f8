//! The scripts under way, and their steps that wait for a turn.

use std::collections::VecDeque;
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::Share;
use crate::document::OpId;
use crate::exchange::{Hold, ScriptId, Step, StepContent};

#[derive(Clone, Copy)]
pub struct RunningScript {
    pub share: Share,
    /// The operation that it is about.
    pub op: Option<OpId>,
    /// When what it last created may be used.
    pub ready_at: Duration,
    pub is_pausing: bool,
}

impl RunningScript {
    pub fn reaches(&self) -> Option<OpId> {
        self.op.filter(|_| self.share == Share::Reach)
    }
}

#[derive(Default)]
pub struct RunningScripts {
    pub all: FxHashMap<ScriptId, RunningScript>,
    pub steps: VecDeque<(ScriptId, Step)>,
    /// Scripts that have been sent a command, and will each want a turn in a moment.
    pub thinking: usize,
    /// In the order asked for.
    pub holds: Vec<(ScriptId, Hold)>,
}

impl RunningScripts {
    pub fn count(&self, share: Share) -> usize {
        self.all.values().filter(|script| script.share == share).count()
    }

    pub fn admit(&mut self, script: ScriptId, steps: Vec<Step>) {
        self.pause(script, false);
        for step in steps.into_iter().filter(|_| self.all.contains_key(&script)) {
            match step.alone || matches!(step.content, StepContent::Together(..)) {
                true => self.steps.push_front((script, step)),
                false => self.steps.push_back((script, step)),
            }
        }
    }

    pub fn hold(&mut self, script: ScriptId, hold: Option<Hold>) {
        self.holds.retain(|(holder, _)| *holder != script);
        self.holds.extend(hold.filter(|_| self.all.contains_key(&script)).map(|it| (script, it)));
    }

    /// Without those that pause.
    pub fn count_busy(&self, share: Share) -> usize {
        self.all.values().filter(|script| script.share == share && !script.is_pausing).count()
    }

    pub fn pause(&mut self, script: ScriptId, is_pausing: bool) {
        self.all.entry(script).and_modify(|script| script.is_pausing = is_pausing);
    }

    /// The index of the first step that is ready and `may_go`.
    pub fn first_step(
        &self,
        now: Duration,
        may_go: impl Fn(ScriptId, Share, &Step) -> bool,
    ) -> Option<usize> {
        self.steps.iter().position(|(id, step)| {
            let script = self.all.get(id).filter(|script| script.ready_at <= now);
            script.is_some_and(|script| may_go(*id, script.share, step))
        })
    }

    /// When the first script that is not ready now will be.
    pub fn next_ready(&self, now: Duration) -> Option<Duration> {
        self.all.values().map(|script| script.ready_at).filter(|ready_at| *ready_at > now).min()
    }
}
