//! The order of a run's end: stop sending, wait for replies, take back, close the store, report.

use std::time::Duration;

use actix::{ActorFutureExt, AsyncContext, Context, WrapFuture};
use rustc_hash::FxHashMap;

use super::Planner;
use crate::actors::messages::{Audit, CloseStore, Finish, Recall, StopSending};
use crate::actors::reporter::TOOL_FAILED;
use crate::safety::ledger::Account;
use crate::schedule::{Litter, Phase, Quest, Stop};

const NOT_CLOSED: &str = "run.sqlite could not be closed in time";
const LONGEST_CLOSING: Duration = Duration::from_secs(120);
const LONGEST_CLEAN_UP: Duration = Duration::from_secs(120);
/// For putting back what was overwritten, after a signal. A second one ends that too.
const LONGEST_AFTER_A_SIGNAL: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Closing {
    stage: Stage,
    pub sending_ended: Option<Duration>,
    /// The Planner has stopped waiting for the replies that are owed.
    is_out_of_patience: bool,
    /// The command is `clean-up`: it takes back what earlier runs left too, however long that takes.
    pub is_whole_mission: bool,
    /// What was open before anything was taken back.
    before: Option<Account>,
    /// How often taking back has begun. A first signal allows it once more, without deleting.
    rounds: u32,
    most_rounds: u32,
    /// Why the clean-up left each entry's resource. `None` without one.
    reasons: Option<FxHashMap<u64, &'static str>>,
}

impl Closing {
    pub fn new(is_whole_mission: bool) -> Self {
        Self { is_whole_mission, most_rounds: 1, ..Self::default() }
    }

    pub fn note_left(&mut self, entry: u64, reason: &'static str) {
        self.reasons.get_or_insert_default().insert(entry, reason);
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Stage {
    #[default]
    Running,
    Draining,
    TakingStock,
    CleaningUp,
    Reporting,
}

impl Planner {
    pub(super) fn stop(&mut self, stop: Stop, context: &mut Context<Self>, now: Duration) {
        let (engine, schedule) = (&self.run.settings.engine, &self.run.settings.schedule);
        let is_abrupt = matches!(stop, Stop::Signal(_) | Stop::Broken);
        let is_first_signal = is_abrupt && !matches!(self.course.stop, Some(Stop::Signal(_)));
        match self.closing.stage {
            Stage::Reporting if is_first_signal => {
                self.course.stop = Some(stop);
                return self.wait_for_store(schedule.interrupt_writing_grace, context);
            }
            Stage::Reporting => return,
            Stage::Running | Stage::CleaningUp => {}
            _ if is_first_signal => {}
            _ => return,
        }
        let grace = if is_abrupt {
            schedule.interrupt_grace
        } else {
            engine.read_timeout + schedule.straggler_grace
        };
        if self.course.stop.is_none() || is_first_signal {
            self.course.stop = Some(stop);
        }
        if is_abrupt {
            self.closing.most_rounds = self.closing.rounds + u32::from(is_first_signal);
        }
        if let Some(lap) = self
            .course
            .lap
            .as_mut()
            .filter(|lap| lap.cut_short && self.closing.sending_ended.is_none())
        {
            lap.finished = now;
        }
        self.closing.sending_ended.get_or_insert(now);
        if self.closing.stage != Stage::TakingStock {
            self.closing.stage = Stage::Draining;
        }
        self.leading = None;
        self.agenda.close();
        self.cast.sender.do_send(StopSending);
        let round = self.closing.rounds;
        self.after(grace, context, move |planner, _, _| {
            planner.closing.is_out_of_patience |= planner.closing.rounds == round
        });
    }

    pub(super) fn close_if_quiet(&mut self, context: &mut Context<Self>) {
        if self.closing.stage != Stage::Draining
            || self.agenda.in_flight() > 0 && !self.closing.is_out_of_patience
        {
            return;
        }
        self.closing.stage = Stage::TakingStock;
        let audit = self.cast.memory.send(Audit).timeout(LONGEST_AFTER_A_SIGNAL);
        context.spawn(audit.into_actor(self).map(|account, planner, context| {
            planner.act(context, |planner, context, _| match account.ok().flatten() {
                Some(account) => planner.take_stock(account, context),
                None => planner.report(context),
            });
        }));
    }

    /// Comes before taking back, and after it. A signal leaves no time to delete.
    fn take_stock(&mut self, mut account: Account, context: &mut Context<Self>) {
        let closing = &mut self.closing;
        if !closing.is_whole_mission {
            account = account.since(self.run.first_entry());
        }
        let before = closing.before.get_or_insert_with(|| account.clone());
        if self.run.clean_up {
            closing.reasons.get_or_insert_default();
        }
        self.course.litter = Some(Litter::of(before, &account, closing.reasons.as_ref()));
        let is_spent = self.course.stop == Some(Stop::Spent);
        if !self.run.clean_up || !is_spent {
            account.created.clear();
        }
        if account.is_settled()
            || closing.rounds >= closing.most_rounds
            || self.health.is_suspicious()
        {
            return self.report(context);
        }
        closing.rounds += 1;
        let saved = account.saved.values().cloned().collect();
        let recalled = self.cast.memory.send(Recall(account)).into_actor(self);
        context.spawn(recalled.map(move |leftovers, planner, context| {
            planner.act(context, |planner, context, _| {
                planner.take_back(Quest::CleanUp(saved, leftovers.unwrap_or_default()), context)
            });
        }));
    }

    fn take_back(&mut self, quest: Quest, context: &mut Context<Self>) {
        (self.closing.stage, self.closing.is_out_of_patience) = (Stage::CleaningUp, false);
        (self.agenda.phase, self.agenda.is_cleaning_up) = (Phase::Scripted, true);
        self.lead(quest);
        let longest = match self.course.stop {
            Some(Stop::Spent) if self.closing.is_whole_mission => return,
            Some(Stop::Spent) => LONGEST_CLEAN_UP,
            _ => LONGEST_AFTER_A_SIGNAL,
        };
        let round = self.closing.rounds;
        self.after(longest, context, move |planner, context, now| {
            if planner.closing.rounds == round {
                planner.stop(Stop::Spent, context, now);
            }
        });
    }

    fn report(&mut self, context: &mut Context<Self>) {
        self.closing.stage = Stage::Reporting;
        self.course.abandoned = self.agenda.in_flight();
        self.course.elapsed = self.now();
        let closing = self.cast.recorder.as_ref().map(|recorder| recorder.send(CloseStore));
        let closed = async move {
            // What the other actors still have to say arrives meanwhile.
            actix_rt::time::sleep(Duration::from_millis(1)).await;
            closing?.await.unwrap_or_else(|_| Err(NOT_CLOSED.to_owned())).err()
        };
        context.spawn(closed.into_actor(self).map(|failure, planner, _| planner.finish(failure)));
        let patience = match self.course.stop {
            Some(Stop::Signal(_)) => self.run.settings.schedule.interrupt_writing_grace,
            _ => LONGEST_CLOSING,
        };
        self.wait_for_store(patience, context);
    }

    fn wait_for_store(&self, patience: Duration, context: &mut Context<Self>) {
        if self.cast.recorder.is_some() {
            context.run_later(patience, |planner, _| planner.finish(Some(NOT_CLOSED.to_owned())));
        }
    }

    /// Has the Reporter write, the first time that it is called.
    fn finish(&mut self, store_failure: Option<String>) {
        let Some(done) = self.done.take() else { return };
        self.course.tool_failures.extend(store_failure);
        let (course, reporter) = (self.snapshot(self.course.elapsed), self.cast.finish.clone());
        actix_rt::spawn(async move {
            let code = match reporter {
                Some(reporter) => {
                    reporter.send(Finish(course.clone())).await.unwrap_or(TOOL_FAILED)
                }
                None => 0,
            };
            done.send((course, code)).is_ok()
        });
    }
}
