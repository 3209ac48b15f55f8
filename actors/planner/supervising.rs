//! The Planner's watch over the API: the 401 stop, an API that is down, a credential that is lost.

use std::sync::Arc;
use std::time::Duration;

use actix::{ActorFutureExt, AsyncContext, Context, WrapFuture};

use super::{Planner, closing};
use crate::actors::messages::{HealthCheck, Notice, Release, Upheld};
use crate::exchange::{Exchange, Request, TestCase};
use crate::feedback::status_for_a_session;
use crate::schedule::{HealthVerdict, InFlightRequest, Outage, Share, Stop};
use crate::wire::Writer;

/// Between a verdict that the API is down and the next look.
const PAUSE: Duration = Duration::from_millis(500);

pub fn supervise(
    planner: &mut Planner,
    exchange: &Arc<Exchange>,
    request: &InFlightRequest,
    context: &mut Context<Planner>,
) {
    let security = planner.run.api.operation(request.op).security.as_ref();
    let is_public = security.is_some_and(|ways| ways.iter().all(Vec::is_empty))
        || planner.run.policy.of(request.op).signs_in;
    let in_first_pass = request.share == Share::FirstPass;
    let status = status_for_a_session(&exchange.interaction.outcome);
    planner.first_pass_watch.observe(in_first_pass, is_public, status);
    planner.statistics.reception.observe(&exchange.interaction.outcome);
    // A replay is expected to fail, and must not wait for an API that it has taken down.
    let is_watched = planner.statistics.stop.is_none() || closing::may_check_health(planner);
    if planner.actors.finish.is_some() && is_watched && planner.scheduler.health.observe(exchange) {
        check_health(planner, context);
    }
}

/// Decides once, when the first pass is over and all its requests have settled.
pub fn judge_first_pass(planner: &mut Planner, context: &mut Context<Planner>, now: Duration) {
    let is_over = planner.statistics.first_pass.is_some_and(|first_pass| !first_pass.cut_short)
        && planner.statistics.stop.is_none();
    if is_over
        && planner.first_pass_watch.is_all_refused()
        && !planner.scheduler.load.in_flight.all().any(|it| it.share == Share::FirstPass)
        && planner.run.settings.schedule.stop_when_the_opening_lap_is_refused
    {
        planner.statistics.first_pass_refused_at = Some(now);
        closing::stop(planner, Stop::FirstPassRefused, context, now);
    }
}

pub fn check_health(planner: &mut Planner, context: &mut Context<Planner>) {
    if planner.statistics.stop.is_some() && !planner.closing.is_checking_health() {
        return;
    }
    let Some((case, request)) = health_request(planner) else {
        return examine(planner, None, context, planner.now());
    };
    let checked = planner.actors.sender.send(HealthCheck(case, request)).into_actor(planner);
    context.spawn(checked.map(|status, planner, context| {
        planner.act(context, |planner, context, now| {
            examine(planner, status.ok().flatten(), context, now)
        });
    }));
}

/// A read that used to work; failing that, a bare GET of the base URL.
fn health_request(planner: &Planner) -> Option<(Arc<TestCase>, Request)> {
    let run = &planner.run;
    let Some(case) = planner.scheduler.health.health_read() else {
        let request = Request {
            method: crate::document::Method::Get,
            url: format!("{}/", run.base_url),
            headers: Vec::new(),
            body: None,
        };
        return Some((Arc::new(TestCase::new(run.api.operations.first()?)), request));
    };
    let request =
        Writer::new(run.api.clone(), case.op, &run.base_url, &run.settings).write(&case).ok()?;
    Some((case, request))
}

fn examine(
    planner: &mut Planner,
    status: Option<u16>,
    context: &mut Context<Planner>,
    now: Duration,
) {
    let verdict = planner.scheduler.health.checked(status);
    if planner.closing.is_checking_health() && !matches!(verdict, HealthVerdict::Unsure(_)) {
        return end_last_check(planner, matches!(verdict, HealthVerdict::Confirmed(..)));
    }
    match verdict {
        HealthVerdict::FalseAlarm => {}
        HealthVerdict::Unsure(gap) => {
            planner.after(gap, context, |planner, context, _| check_health(planner, context))
        }
        HealthVerdict::Recovered => {
            planner.actors.memory.do_send(Release::Everything);
            planner.actors.notices.do_send(Notice(format!(
                "the API answers again, {} s into the run",
                now.as_secs()
            )));
        }
        // The user asked for what ends the run's access.
        HealthVerdict::Confirmed(..) if planner.scheduler.may_lose_access() => {
            closing::stop(planner, Stop::Spent, context, now)
        }
        HealthVerdict::Confirmed(Outage::Unauthorized, incident) => {
            closing::stop(planner, Stop::Unauthorized(incident.lost_credential()), context, now)
        }
        HealthVerdict::Confirmed(Outage::Down, incident) => {
            planner.actors.notices.do_send(Notice(incident.went_down()));
            report_outage(planner);
            planner.after(PAUSE, context, |planner, context, _| check_health(planner, context));
        }
    }
}

pub fn end_last_check(planner: &mut Planner, is_down: bool) {
    if is_down {
        report_outage(planner);
    }
    planner.closing.end_health_check();
}

fn report_outage(planner: &Planner) {
    if let Some(finding) = planner.scheduler.health.silence().finding() {
        planner.actors.oracle.do_send(Upheld(finding));
    }
}
