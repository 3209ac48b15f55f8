//! The Planner's watch over the API: the 401 stop, an API that is down, a credential that is lost.

use std::sync::Arc;
use std::time::Duration;

use actix::{ActorFutureExt, AsyncContext, Context, WrapFuture};

use super::Planner;
use crate::actors::messages::{Notice, Objected, Probe, Release};
use crate::exchange::{Exchange, Request, TestCase};
use crate::schedule::{Ailment, Finding, Stop, Ticket};
use crate::wire::Writer;

/// Between a verdict that the API is down and the next look.
const PAUSE: Duration = Duration::from_millis(500);

impl Planner {
    pub(super) fn supervise(
        &mut self,
        exchange: &Arc<Exchange>,
        ticket: &Ticket,
        context: &mut Context<Self>,
    ) {
        self.lap_watch.hear(ticket, exchange.status());
        // A replay is expected to fail, and must not wait for an API that it has taken down.
        if self.cast.finish.is_some() && self.course.stop.is_none() && self.health.hear(exchange) {
            self.probe(context);
        }
    }

    /// Decides once, when the lap is over and all its requests have settled.
    pub(super) fn judge_lap(&mut self, context: &mut Context<Self>, now: Duration) {
        let is_over =
            self.course.lap.is_some_and(|lap| !lap.cut_short) && self.course.stop.is_none();
        if is_over
            && self.lap_watch.is_all_refused()
            && !self.agenda.lap_is_in_flight()
            && self.run.settings.schedule.stop_when_the_opening_lap_is_refused
        {
            self.course.lap_refused_at = Some(now);
            self.stop(Stop::LapRefused, context, now);
        }
    }

    fn probe(&mut self, context: &mut Context<Self>) {
        if self.course.stop.is_some() {
            return;
        }
        let Some((case, request)) = self.probe_request() else {
            return self.examine(None, context, self.now());
        };
        let probed = self.cast.sender.send(Probe(case, request)).into_actor(self);
        context.spawn(probed.map(|status, planner, context| {
            planner.act(context, |planner, context, now| {
                planner.examine(status.ok().flatten(), context, now)
            });
        }));
    }

    /// A read that used to work; failing that, a bare GET of the base URL.
    fn probe_request(&self) -> Option<(Arc<TestCase>, Request)> {
        let run = &self.run;
        let Some(case) = self.health.witness() else {
            let request = Request {
                method: crate::document::Method::Get,
                url: format!("{}/", run.base_url),
                headers: Vec::new(),
                body: None,
            };
            return Some((Arc::new(TestCase::new(run.api.operations.first()?)), request));
        };
        let request = Writer::new(run.api.clone(), case.op, &run.base_url, &run.settings)
            .write(&case)
            .ok()?;
        Some((case, request))
    }

    fn examine(&mut self, status: Option<u16>, context: &mut Context<Self>, now: Duration) {
        match self.health.probed(status) {
            Finding::FalseAlarm => {}
            Finding::Unsure(gap) => {
                self.after(gap, context, |planner, context, _| planner.probe(context))
            }
            Finding::Recovered => {
                self.cast.memory.do_send(Release::Everything);
                self.cast.notices.do_send(Notice(format!(
                    "the API answers again, {} s into the run",
                    now.as_secs()
                )));
            }
            // The user asked for what ends the run's access.
            Finding::Confirmed(..) if self.agenda.may_lose_access() => {
                self.stop(Stop::Spent, context, now)
            }
            Finding::Confirmed(Ailment::Unauthorized, outbreak) => {
                self.stop(Stop::Unauthorized(outbreak.lost_credential()), context, now)
            }
            Finding::Confirmed(Ailment::Down, outbreak) => {
                self.cast.notices.do_send(Notice(outbreak.went_down()));
                outbreak
                    .objection()
                    .into_iter()
                    .for_each(|objection| self.cast.oracle.do_send(Objected(objection)));
                self.after(PAUSE, context, |planner, context, _| planner.probe(context));
            }
        }
    }
}
