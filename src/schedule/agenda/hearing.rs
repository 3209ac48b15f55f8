//! What the end of a turn changes: limits, waits, shares and inquiries.

use super::{Agenda, Phase};
use crate::checks::{Fault, Severity};
use crate::exchange::{Exchange, Id, Intent, Outcome};
use crate::knowledge::Lack;
use crate::safety::Effect;
use crate::safety::Eligibility;
use crate::schedule::flight::Ticket;
use crate::schedule::quest::{Purpose, Quest};
use crate::schedule::waiting::Told;
use std::sync::Arc;
use std::time::Duration;

const INQUIRY_SHARE: f64 = 0.12;
const MOST_INQUIRIES_WAITING: usize = 2000;
const SIGHTINGS_TRIED: usize = 3;
/// The last part of the budget, in which `--destructive` applies.
const RECKLESS_AFTER: f64 = 0.9;
/// What stands for the budget of a run that has none, in deciding what comes late.
const NOMINAL_BUDGET: Duration = Duration::from_secs(1200);

impl Agenda {
    /// A turn on which nothing left.
    pub fn drew_blank(&mut self, id: Id, lack: Option<Lack>, now: Duration) -> Option<Ticket> {
        let ticket = self.flight.land(id, now)?;
        self.watch.land(id, None);
        self.pace.give_back(ticket.granted);
        self.count_blank(now);
        if ticket.script.is_none() {
            self.turns.drew_blank(ticket.op);
            match lack {
                Some(Lack::Thing(op) | Lack::Room(Some(op)))
                    if self.turns.is_reached(op) && self.urgent.len() < 4 =>
                {
                    self.urgent.push_back(Quest::Supply(op));
                }
                _ => {}
            }
        }
        Some(ticket)
    }

    pub fn answered(
        &mut self,
        exchange: &Arc<Exchange>,
        faults: &[Fault],
        now: Duration,
    ) -> Option<Ticket> {
        let ticket = self.flight.land(exchange.id(), now)?;
        let (op, case, took) = (ticket.op, exchange.case(), exchange.interaction.elapsed);
        self.watch.land(exchange.id(), Some(exchange));
        self.sent += 1;
        self.blanks = 0;
        self.adapt(exchange, now);

        let has_found = faults.iter().any(|fault| fault.is_first) && exchange.status() == Some(500);
        let is_first = self.turns.answered(
            op,
            took,
            exchange.succeeded() && case.is_meant_to_work(),
            has_found,
        );
        if let Some(probe) = case
            .mutation
            .as_ref()
            .filter(|_| case.intent == Intent::Pushing && ticket.script.is_none())
        {
            self.chances.hear(probe, has_found);
        }
        self.account(&ticket, exchange.status(), now);

        self.follow_up(exchange, faults, &ticket, is_first);
        Some(ticket)
    }

    /// Queues the scripts that an exchange calls for. `is_first` is for its operation's first 2xx.
    fn follow_up(
        &mut self,
        exchange: &Arc<Exchange>,
        faults: &[Fault],
        ticket: &Ticket,
        is_first: bool,
    ) {
        let (op, case) = (ticket.op, exchange.case());
        let kept = || exchange.lightened(self.run.settings.report.most_body_bytes_kept);
        for fault in faults.iter().filter(|fault| fault.is_first) {
            let is_error = fault.cause.kind.severity == Severity::Error;
            // Accepted invalid data is common, and its steps work untried.
            let is_urgent = is_error && !exchange.succeeded();
            let queue = if is_urgent { &mut self.confirmations } else { &mut self.inquiries };
            queue.push_back(Quest::Confirm(fault.clone(), kept()));
        }
        // A first sighting may owe itself to a race. A script sends its requests in a known order.
        if ticket.purpose == Purpose::Plan
            && ticket.script.is_some()
            && exchange.status() == Some(500)
        {
            for fault in faults.iter().filter(|fault| fault.cause.kind.severity == Severity::Error)
            {
                let seen = self.seen_in_scripts.entry(fault.cause.number).or_default();
                *seen += 1;
                if *seen <= SIGHTINGS_TRIED && !fault.is_first {
                    self.confirmations.push_back(Quest::Confirm(fault.clone(), kept()));
                }
            }
        }
        if exchange.status().is_none() && ticket.purpose != Purpose::Inquiry {
            self.inquiries.push_back(Quest::NoReply(exchange.clone()));
        }
        if is_first {
            self.inquiries.push_front(Quest::Trials(kept()));
            self.seek_proofs(exchange);
        }
        let is_odd_write = exchange.succeeded()
            && case.mutation.is_some()
            && ticket.script.is_none()
            && matches!(self.graph.profile(op).effect, Effect::Creates | Effect::Changes);
        if is_odd_write
            && self.urgent.is_empty()
            && self.run.settings.reach.probe
            && self.rng.f32() < 0.25 * (200.0 / self.turns.requests_of(op).max(200) as f32)
        {
            self.urgent.push_back(Quest::AfterOddWrite(exchange.clone()));
        }
        self.confirmations.truncate(MOST_INQUIRIES_WAITING);
        self.inquiries.truncate(MOST_INQUIRIES_WAITING);
    }

    /// What an operation's first success makes it worth finding out for the gate.
    fn seek_proofs(&mut self, first: &Exchange) {
        let (op, case) = (first.op(), first.case());
        let (rules, steering) = (self.run.policy.of(op), &self.run.steering.operations[op.0]);
        let is_unique =
            steering.create_once || steering.values.iter().any(|given| given.unique_suffix);
        // What is announced under a parent of the run's own can be nothing else than new.
        let mut keys = case.parameters.iter().filter_map(|key| key.origin.derivation());
        let is_clear = first.status() == Some(201) && keys.any(|key| key.own);
        if rules.effect == Effect::Creates && !rules.signs_in && !is_unique && !is_clear {
            self.urgent.push_back(Quest::Duplicate(op));
        }
        let key =
            rules.keys.last().filter(|_| rules.removes_item).and_then(|key| case.get(&key.place));
        let is_number = key.is_some_and(|key| {
            key.is_u64() || key.as_str().is_some_and(|text| text.parse::<u64>().is_ok())
        });
        if let Some(create) = self.graph.maker_of_last_key(op).filter(|_| is_number) {
            self.inquiries.push_front(Quest::Reuse(create));
        }
    }

    /// Moves the limit and the waits.
    pub(super) fn adapt(&mut self, exchange: &Exchange, now: Duration) {
        let (op, outcome, took) =
            (exchange.op(), &exchange.interaction.outcome, exchange.interaction.elapsed);
        if let Outcome::Failed { connected, timed_out_waiting_for, .. } = outcome {
            self.limiter.failed(op, *connected);
            self.flight.took(op, timed_out_waiting_for.is_none().then_some(took));
            return;
        }
        self.limiter.answered(op, exchange.succeeded(), took);
        self.flight.took(op, Some(took));
        let settings = &self.run.settings.schedule;
        if settings.wait_when_told_to && self.phase != Phase::Closed {
            let told = Told::by(outcome, || {
                std::time::UNIX_EPOCH + self.run.clock.moment(now).as_duration().unsigned_abs()
            });
            let sent = exchange
                .interaction
                .sent_at
                .duration_since(self.run.clock.started_at)
                .unsigned_abs();
            if self.waiting.hear(op, told, sent, now, settings) {
                self.limiter.restart();
            }
        }
    }

    /// Takes a request's cost from its share, and lets in what comes late in a run.
    pub(super) fn account(&mut self, ticket: &Ticket, status: Option<u16>, now: Duration) {
        let progress = self.progress(now);
        if self.sent.is_multiple_of(8) || ticket.purpose == Purpose::Pursuit {
            let most = if progress < 0.4 {
                1.0
            } else if progress < 0.6 {
                0.3
            } else {
                0.1
            };
            self.pursuit_share = self.turns.pursuit_share().min(most);
        }
        let cost = self.turns.cost(ticket.op);
        let inquiry_share = INQUIRY_SHARE * (1.1 - self.pursuit_share).min(1.0);
        self.pursuit.count(cost, self.pursuit_share, ticket.purpose == Purpose::Pursuit);
        self.inquiry.count(cost, inquiry_share, ticket.purpose == Purpose::Inquiry);
        if let Some((_, Some(pursued))) = ticket.script.and_then(|script| self.scripts.get(&script))
        {
            // No other values will change these answers.
            let is_hopeless = matches!(status, None | Some(401 | 403 | 405 | 501));
            self.turns.spend_on(
                *pursued,
                if is_hopeless {
                    8.0 * cost
                } else if *pursued == ticket.op {
                    cost
                } else {
                    0.3 * cost
                },
            );
        }
        if progress >= self.run.settings.reach.harsh_values_after && self.chances.allow_harsh() {
            self.turns.start_over();
        }
        if progress >= RECKLESS_AFTER && !self.is_late {
            self.begin_last_part();
        }
    }

    pub fn begin_last_part(&mut self) {
        self.is_late = true;
        self.watch.is_on &= !self.run.destructive;
        let api = &self.run.api;
        let mut last: Vec<_> = api
            .operations
            .iter()
            .filter(|op| self.run.eligibility[op.id.0] == Eligibility::Last)
            .collect();
        // What ends the run's access goes last of all.
        last.sort_by_key(|op| self.run.policy.of(op.id).hazard.is_some());
        last.iter().for_each(|op| self.turns.add(op.id));
    }

    /// From 0 to 1. A run that ends at a count goes by it alone, so that it can be repeated.
    pub(super) fn progress(&self, now: Duration) -> f64 {
        match self.quota() {
            Some(quota) => self.sent as f64 / quota as f64,
            None => now.div_duration_f64(self.run.budget.unwrap_or(NOMINAL_BUDGET)),
        }
    }
}
