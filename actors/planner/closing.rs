//! The order of a run's end: stop sending, wait for replies, clean up, close the store, report.

use std::time::Duration;

use actix::{ActorFutureExt, AsyncContext, Context, WrapFuture};

use super::Planner;
use crate::actors::messages::{CloseStore, Finish, Inventory, StopSending};
use crate::actors::reporter::TOOL_FAILED;
use crate::knowledge::Leftover;
use crate::schedule::{CleanUp, Phase, Quest, Stop};

const NOT_CLOSED: &str = "run.sqlite could not be closed in time";
const LONGEST_CLOSING: Duration = Duration::from_secs(120);
const LONGEST_CLEAN_UP: Duration = Duration::from_secs(120);

#[derive(Default)]
pub struct Closing {
    stage: Stage,
    pub sending_ended: Option<Duration>,
    /// The Planner has stopped waiting for the replies that are owed.
    is_out_of_patience: bool,
    /// How many things there were to clean up.
    made: Option<usize>,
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
        let made = self.closing.made;
        self.after(grace, context, move |planner, _, _| {
            planner.closing.is_out_of_patience |= is_abrupt || planner.closing.made == made
        });
    }

    pub(super) fn close_if_quiet(&mut self, context: &mut Context<Self>) {
        if self.closing.stage != Stage::Draining
            || self.agenda.in_flight() > 0 && !self.closing.is_out_of_patience
        {
            return;
        }
        if !self.run.clean_up {
            return self.report(context);
        }
        self.closing.stage = Stage::TakingStock;
        context.spawn(self.cast.memory.send(Inventory).into_actor(self).map(
            |left, planner, context| {
                planner.act(context, |planner, context, _| {
                    planner.take_stock(left.unwrap_or_default(), context)
                });
            },
        ));
    }

    /// Comes before the clean-up and after it. A signal leaves no time for one.
    fn take_stock(&mut self, left: Vec<Leftover>, context: &mut Context<Self>) {
        let can_clean = self.course.stop == Some(Stop::Spent) && !self.health.is_suspicious();
        if self.closing.made.is_none() && can_clean {
            self.closing = Closing {
                stage: Stage::CleaningUp,
                made: Some(left.len()),
                is_out_of_patience: false,
                ..self.closing
            };
            self.agenda.phase = Phase::Scripted;
            self.lead(Quest::CleanUp(left));
            return self.after(LONGEST_CLEAN_UP, context, |planner, context, now| {
                planner.stop(Stop::Spent, context, now)
            });
        }
        self.course.clean_up = Some(CleanUp::of(self.closing.made.unwrap_or(left.len()), &left));
        self.report(context);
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
