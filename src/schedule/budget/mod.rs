//! Whose turn it is: the shares of reach, the checks and the plan, and of each operation.

mod chances;
pub mod tuning;
mod turns;

use std::sync::Arc;
use std::time::Duration;

use self::chances::Chances;
use self::tuning::*;
use self::turns::Turns;
use super::{InFlightRequest, Occasion, Share, Terms};
use crate::checks::{Fault, Novelty, Severity};
use crate::dependencies::{Attention, Graph};
use crate::document::OpId;
use crate::exchange::{Exchange, Intent};
use crate::safety::Eligibility;
use crate::settings::Settings;

/// Keeps one share to its part of what all requests cost.
#[derive(Debug, Default)]
pub struct Allowance {
    balance: f64,
}

impl Allowance {
    pub fn is_open(&self) -> bool {
        self.balance >= 0.0
    }

    pub fn count(&mut self, cost: f64, share: f64, is_own: bool) {
        let balance = self.balance + cost * (share - f64::from(is_own));
        self.balance = balance.min(MOST_SAVED * cost.max(1.0));
    }
}

pub struct Budget {
    pub turns: Turns,
    pub chances: Chances,
    pub checks: Allowance,
    pub logic: Allowance,
    pub confirmations: Allowance,
    pub reach_share: f64,
    pub is_in_last_part: bool,
    reach: Allowance,
    graph: Arc<Graph>,
    settings: Arc<Settings>,
    length: Duration,
    sent: usize,
    /// Up to 1, with the requests that the budget has for each operation.
    plenty: f64,
    /// How many operations share the budget.
    worked_on: usize,
}

impl Budget {
    pub fn new(graph: Arc<Graph>, terms: &Terms) -> Self {
        let mut testable: Vec<OpId> = graph.sent_to().map(|(op, _)| op).collect();
        testable.retain(|&op| graph.attention(op) > Attention::OnDemand);
        let mut turns = Turns::new(&graph, &testable, terms.settings.reach.spend_where_it_pays);
        // A request that ends the session costs a sign-in.
        let is_dear = |op: &OpId| terms.can_sign_in && graph.policy.of(*op).hazard.is_some();
        let takes_no_turns = |op: &OpId| is_dear(op) || graph.attention(*op) < Attention::Tested;
        let worked_on = if graph.is_focused() { testable.len().max(1) } else { graph.models.len() };
        testable.into_iter().filter(takes_no_turns).for_each(|op| turns.withdraw(op));
        Self {
            turns,
            chances: Chances::new(),
            confirmations: Allowance::default(),
            checks: Allowance::default(),
            logic: Allowance::default(),
            reach_share: 1.0,
            is_in_last_part: false,
            reach: Allowance::default(),
            settings: terms.settings.clone(),
            length: terms.budget.unwrap_or(NOMINAL_BUDGET),
            sent: 0,
            plenty: LEAST_PLENTY,
            worked_on,
            graph,
        }
    }

    /// From 0 to 1. A run that ends at a count goes by it alone, so that it can be repeated.
    pub fn progress(&self, now: Duration) -> f64 {
        self.quota()
            .map_or(now.div_duration_f64(self.length), |quota| self.sent as f64 / quota as f64)
    }

    /// How many of the slots for requests the checks of the faults that answer 200 may keep busy.
    pub fn logic_slots(&self, slots: usize) -> usize {
        (slots.saturating_sub(1) as f64 * LOGIC_SLOT_SHARE * self.plenty) as usize
    }

    pub fn has_sent_enough(&self) -> bool {
        self.quota().is_some_and(|quota| self.sent >= quota)
    }

    /// Whether the requests in flight would complete the count.
    pub fn is_promised(&self, in_flight: usize) -> bool {
        self.quota().is_some_and(|quota| self.sent < quota && self.sent + in_flight >= quota)
    }

    pub fn next_to_reach(&mut self, may_go: impl Fn(OpId) -> bool) -> Option<Occasion> {
        self.graph
            .steering
            .valid_sources()
            .filter(|_| self.settings.reach.pursue && self.reach.is_open())?;
        let (op, round) = self.turns.next_to_reach(may_go)?;
        Some(Occasion::Unreached { op, round, is_reached: self.turns.is_reached(op) })
    }

    pub fn end_reach(&mut self, op: OpId, has_sent: bool) {
        self.turns.end_reach(op);
        // A try that cannot even begin must not hold up the rest.
        self.reach.count(f64::from(!has_sent), 0.0, true);
    }

    /// Takes a request's cost from its share. Says whether this is its operation's first 2xx.
    /// `reaches` is the operation that its script tries to reach.
    pub fn answered(
        &mut self,
        request: &InFlightRequest,
        reaches: Option<OpId>,
        exchange: &Exchange,
        faults: &[Fault],
        usual: Duration,
        now: Duration,
    ) -> bool {
        self.sent += 1;
        let (op, case, progress) = (request.op, exchange.case(), self.progress(now));
        let has_found = faults
            .iter()
            .any(|it| it.novelty == Novelty::Bug && it.cause.kind.severity == Severity::Error);
        let is_accepted = exchange.succeeded() && case.is_meant_to_work();
        let is_hopeless = matches!(exchange.status(), None | Some(401 | 403 | 405 | 501));
        let is_first = self.turns.answered(op, usual, is_accepted, is_hopeless, has_found);
        let is_boundary = case.intent == Intent::Pushing && request.script.is_none();
        case.mutation
            .iter()
            .filter(|_| is_boundary)
            .for_each(|one| self.chances.observe(one, has_found));

        if self.sent.is_multiple_of(REQUESTS_BETWEEN_UPDATES) || request.share == Share::Reach {
            let most = MOST_REACH_SHARE.iter().find(|(until, _)| progress < *until);
            self.reach_share = self.turns.reach_share().min(most.map_or(0.0, |(_, most)| *most));
        }
        let cost = self.turns.cost(op);
        let left = (1.0 + CHECKS_FLOOR - self.reach_share).min(1.0);
        self.reach.count(cost, self.reach_share, request.share == Share::Reach);
        let is_check = matches!(request.share, Share::Checks | Share::FurtherConfirmation);
        let for_each = self.sent as f64 / progress.max(0.01) / self.worked_on as f64;
        let plenty = (for_each / PLENTY_OF_REQUESTS).powi(2).clamp(LEAST_PLENTY, 1.0);
        self.plenty = plenty;
        let weight = if request.share == Share::FurtherConfirmation { 1.0 / plenty } else { 1.0 };
        self.checks.count(cost * weight, CHECKS_SHARE * left, is_check);
        self.logic.count(
            cost,
            LOGIC_SHARE * plenty * left.max(LOGIC_FLOOR),
            request.share == Share::Logic,
        );
        self.confirmations.count(
            cost,
            CONFIRMATION_SHARE * left,
            request.share == Share::Confirmation,
        );
        if let Some(reaches) = reaches {
            let weight = match reaches == op {
                _ if is_hopeless => COST_OF_A_HOPELESS_TRY,
                true => 1.0,
                false => COST_OF_A_PREREQUISITE,
            };
            self.turns.spend_on(reaches, weight * cost);
        }
        if progress >= self.settings.reach.harsh_values_after && self.chances.allow_harsh() {
            self.turns.start_over();
        }
        is_first
    }

    pub fn begin_last_part(&mut self) {
        if !std::mem::replace(&mut self.is_in_last_part, true) {
            let all = (0..self.graph.models.len()).map(OpId);
            let all = all.filter(|&op| self.graph.attention(op) == Attention::Tested);
            let mut last: Vec<_> =
                all.filter(|op| self.graph.eligibility[op.0] == Eligibility::Last).collect();
            // What ends the run's access goes last of all.
            last.sort_by_key(|&op| self.graph.policy.of(op).hazard.is_some());
            last.into_iter().for_each(|op| self.turns.add(op));
        }
    }

    fn quota(&self) -> Option<usize> {
        let schedule = &self.settings.schedule;
        schedule.stop_after_requests.then_some(schedule.requests_before_stopping)
    }
}
