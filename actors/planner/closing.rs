//! The order of a run's end: stop sending, wait for replies, see that the API is up, take back,
//! close the store, report.

use std::time::Duration;

use actix::{ActorFutureExt, AsyncContext, Context, WrapFuture};
use rustc_hash::FxHashMap;

use super::{Planner, supervising};
use crate::actors::messages::{Audit, CloseStore, Finish, Flush, Recall, StopSending};
use crate::actors::reporter::TOOL_FAILED;
use crate::safety::ledger::Account;
use crate::schedule::{LeftBehind, Occasion, RunPhase, Stop};

const NOT_CLOSED: &str = "run.sqlite could not be closed in time";
const LONGEST_CLOSING: Duration = Duration::from_secs(120);
const LONGEST_CLEAN_UP: Duration = Duration::from_secs(120);
/// For putting back what was overwritten, after a signal. A second one ends that too. The report
/// must be out before `docker stop` kills, 10 s after its signal.
const LONGEST_AFTER_A_SIGNAL: Duration = Duration::from_secs(6);
/// Besides one wait for a reply, the gaps between the last health checks.
const LAST_CHECK_GAPS: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Closing {
    stage: ClosingStage,
    pub sending_ended: Option<Duration>,
    /// The Planner has stopped waiting for the replies that are owed.
    is_out_of_patience: bool,
    /// The command is `clean-up`: it takes back what earlier runs left too, however long that takes.
    pub is_command: bool,
    has_checked_health: bool,
    /// What was open before anything was taken back.
    before: Option<Account>,
    /// How often taking back has begun. A first signal allows it once more, without deleting.
    rounds: u32,
    most_rounds: u32,
    /// Why the clean-up left each entry's resource. `None` without one.
    reasons: Option<FxHashMap<u64, &'static str>>,
}

impl Closing {
    pub fn new(is_command: bool) -> Self {
        Self { is_command, most_rounds: 1, ..Self::default() }
    }

    pub fn is_checking_health(&self) -> bool {
        self.stage == ClosingStage::CheckingHealth
    }

    pub fn end_health_check(&mut self) {
        self.stage = ClosingStage::Draining;
    }

    pub fn note_left(&mut self, entry: u64, reason: &'static str) {
        self.reasons.get_or_insert_default().insert(entry, reason);
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum ClosingStage {
    #[default]
    Running,
    Draining,
    CheckingHealth,
    TakingStock,
    CleaningUp,
    Reporting,
}

pub fn stop(planner: &mut Planner, stop: Stop, context: &mut Context<Planner>, now: Duration) {
    let (engine, schedule) = (&planner.run.settings.engine, &planner.run.settings.schedule);
    let is_abrupt = matches!(stop, Stop::Signal(_) | Stop::Broken);
    let is_first_signal = is_abrupt && !matches!(planner.statistics.stop, Some(Stop::Signal(_)));
    match planner.closing.stage {
        ClosingStage::Reporting if is_first_signal => {
            planner.statistics.stop = Some(stop);
            return wait_for_store(planner, schedule.interrupt_writing_grace, context);
        }
        ClosingStage::Reporting => return,
        ClosingStage::Running | ClosingStage::CleaningUp => {}
        _ if is_first_signal => {}
        _ => return,
    }
    let grace = if is_abrupt || matches!(planner.statistics.stop, Some(Stop::Signal(_))) {
        schedule.interrupt_grace
    } else {
        engine.read_timeout + schedule.straggler_grace
    };
    if planner.statistics.stop.is_none() || is_first_signal {
        planner.statistics.stop = Some(stop);
    }
    if is_abrupt {
        planner.closing.most_rounds = planner.closing.rounds + u32::from(is_first_signal);
    }
    if let Some(first_pass) = planner
        .statistics
        .first_pass
        .as_mut()
        .filter(|first_pass| first_pass.cut_short && planner.closing.sending_ended.is_none())
    {
        first_pass.finished = now;
    }
    planner.closing.sending_ended.get_or_insert(now);
    if planner.closing.stage != ClosingStage::TakingStock {
        planner.closing.stage = ClosingStage::Draining;
    }
    planner.leading = None;
    planner.scheduler.close();
    planner.actors.sender.do_send(StopSending);
    let round = planner.closing.rounds;
    planner.after(grace, context, move |planner, _, _| {
        planner.closing.is_out_of_patience |= planner.closing.rounds == round
    });
}

pub fn close_if_quiet(planner: &mut Planner, context: &mut Context<Planner>) {
    if planner.closing.stage != ClosingStage::Draining
        || planner.scheduler.load.in_flight.is_any_awaited() && !planner.closing.is_out_of_patience
    {
        return;
    }
    if may_check_health(planner) && planner.scheduler.health.suspect_silence() {
        return check_health(planner, context);
    }
    (planner.closing.stage, planner.closing.has_checked_health) = (ClosingStage::TakingStock, true);
    let audit = planner.actors.memory.send(Audit).timeout(LONGEST_AFTER_A_SIGNAL);
    context.spawn(audit.into_actor(planner).map(|account, planner, context| {
        planner.act(context, |planner, context, _| match account.ok().flatten() {
            Some(account) => take_stock(planner, account, context),
            None => report(planner, context),
        });
    }));
}

/// Whether the run's end will yet look for an outage. The user may have asked for one.
pub fn may_check_health(planner: &Planner) -> bool {
    planner.statistics.stop == Some(Stop::Spent)
        && !planner.closing.has_checked_health
        && !planner.scheduler.may_lose_access()
}

/// An API that went down in the last moments must not pass.
fn check_health(planner: &mut Planner, context: &mut Context<Planner>) {
    (planner.closing.stage, planner.closing.has_checked_health) =
        (ClosingStage::CheckingHealth, true);
    supervising::check_health(planner, context);
    let engine = &planner.run.settings.engine;
    // Under a rate, the check waits for its turn, and so may a sign-in before it.
    let turns = Duration::from_mins(2 * u64::from(engine.limit_the_rate));
    let patience = engine.read_timeout
        + LAST_CHECK_GAPS
        + turns.div_f64(engine.most_requests_per_minute as f64);
    planner.after(patience, context, |planner, _, _| {
        if planner.closing.is_checking_health() {
            supervising::end_last_check(planner, true);
        }
    });
}

/// Comes before taking back, and after it. A signal leaves no time to delete.
fn take_stock(planner: &mut Planner, mut account: Account, context: &mut Context<Planner>) {
    let closing = &mut planner.closing;
    if !closing.is_command {
        account = account.since(planner.run.first_entry());
    }
    let before = closing.before.get_or_insert_with(|| account.clone());
    if planner.run.clean_up {
        closing.reasons.get_or_insert_default();
    }
    planner.statistics.left_behind =
        Some(LeftBehind::of(before, &account, closing.reasons.as_ref()));
    let is_spent = planner.statistics.stop == Some(Stop::Spent);
    if !planner.run.clean_up || !is_spent {
        account.created.clear();
    }
    if account.is_settled()
        || closing.rounds >= closing.most_rounds
        || planner.scheduler.health.is_suspicious()
    {
        return report(planner, context);
    }
    closing.rounds += 1;
    let saved = account.saved.values().cloned().collect();
    let recalled = planner.actors.memory.send(Recall(account)).into_actor(planner);
    context.spawn(recalled.map(move |leftovers, planner, context| {
        planner.act(context, |planner, context, _| {
            let (leftovers, is_later) = (leftovers.unwrap_or_default(), planner.closing.is_command);
            take_back(planner, Occasion::End { saved, leftovers, is_later }, context)
        });
    }));
}

fn take_back(planner: &mut Planner, end: Occasion, context: &mut Context<Planner>) {
    (planner.closing.stage, planner.closing.is_out_of_patience) = (ClosingStage::CleaningUp, false);
    planner.scheduler.phase = RunPhase::CleaningUp;
    planner.lead(end, planner.now());
    let longest = match planner.statistics.stop {
        Some(Stop::Spent) if planner.closing.is_command => return,
        Some(Stop::Spent) => LONGEST_CLEAN_UP,
        _ => LONGEST_AFTER_A_SIGNAL,
    };
    let round = planner.closing.rounds;
    planner.after(longest, context, move |planner, context, now| {
        if planner.closing.rounds == round {
            stop(planner, Stop::Spent, context, now);
            planner.closing.is_out_of_patience |= longest == LONGEST_AFTER_A_SIGNAL;
        }
    });
}

fn report(planner: &mut Planner, context: &mut Context<Planner>) {
    planner.closing.stage = ClosingStage::Reporting;
    planner.statistics.abandoned = planner.scheduler.load.in_flight.count();
    planner.statistics.elapsed = planner.now();
    let actors = &planner.actors;
    let (scripts, oracle, recorder) =
        (actors.scripts.clone(), actors.oracle.clone(), actors.recorder.clone());
    // A plugin that owes an answer may have hung, which must not look like a pass.
    let waits = !matches!(planner.statistics.stop, Some(Stop::Signal(_) | Stop::Broken));
    let plugins = actors.plugins.clone();
    let closed = async move {
        let mut failures = plugins.close(waits).await;
        // Findings go from the scripts through the Oracle to the Recorder and the Reporter.
        let _ = (scripts.send(Flush).await, oracle.send(Flush).await);
        if let Some(recorder) = recorder {
            let closed = recorder.send(CloseStore).await;
            failures.extend(closed.unwrap_or_else(|_| Err(NOT_CLOSED.to_owned())).err());
        }
        failures
    };
    context.spawn(closed.into_actor(planner).map(|failures, planner, _| finish(planner, failures)));
    let patience = match planner.statistics.stop {
        Some(Stop::Signal(_)) => planner.run.settings.schedule.interrupt_writing_grace,
        _ => LONGEST_CLOSING,
    };
    wait_for_store(planner, patience, context);
}

fn wait_for_store(planner: &Planner, patience: Duration, context: &mut Context<Planner>) {
    if planner.actors.recorder.is_some() {
        context.run_later(patience, |planner, _| finish(planner, vec![NOT_CLOSED.to_owned()]));
    }
}

/// Has the Reporter write, the first time that it is called.
fn finish(planner: &mut Planner, mut failures: Vec<String>) {
    let Some(done) = planner.done.take() else { return };
    failures.retain(|failure| !planner.statistics.tool_failures.contains(failure));
    planner.statistics.tool_failures.extend(failures);
    let (statistics, reporter) =
        (planner.snapshot(planner.statistics.elapsed), planner.actors.finish.clone());
    actix_rt::spawn(async move {
        let code = match reporter {
            Some(reporter) => {
                reporter.send(Finish(statistics.clone())).await.unwrap_or(TOOL_FAILED)
            }
            None => 0,
        };
        done.send((statistics, code)).is_ok()
    });
}
