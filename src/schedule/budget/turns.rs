//! Whose turn it is: every operation's in time, and sooner where it pays.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::time::Duration;

use super::tuning::*;
use crate::dependencies::Graph;
use crate::document::OpId;
use crate::safety::Effect;

#[derive(Clone, Debug)]
struct OperationTurns {
    is_reached: bool,
    requests: u64,
    /// Of a request, in units of [`OVERHEAD`].
    cost: f64,
    /// The chance that its next boundary mutation finds something.
    prospect: f32,
    /// Rises with each new cause, and fades.
    novelty: f32,
    /// Turns in a row on which nothing left.
    blanks: u32,
    reach_rounds: usize,
    /// Its last round ended when the run had had so many answers.
    round_ended: u64,
    /// Answers in a row that no other values would change.
    hopeless: u32,
    was_passed_over: bool,
    is_being_reached: bool,
    /// It is to be tried once even if it is reached, since others build on its resources.
    needs_stock: bool,
    /// What pursuing it has cost.
    spent: f64,
    /// How many operations wait for what it makes.
    dependants: usize,
    /// The operations that make what its path names.
    producers: Vec<OpId>,
}

impl OperationTurns {
    /// How many answers to others pass before its next round.
    fn rest(&self) -> u64 {
        let rounds = self.reach_rounds.saturating_sub(ROUNDS_WITHOUT_REST) as u64;
        let hopeless = self.hopeless.saturating_sub(HOPELESS_AFTER).min(MOST_DOUBLINGS);
        (rounds * rounds).max(if hopeless > 0 { 1 << hopeless } else { 0 })
    }

    /// Each failed round makes the next less likely to pay, however cheap it is.
    fn price(&self) -> f64 {
        self.reach_rounds as f64
            * (self.spent / (1.0 + self.dependants as f64)).powf(WEIGHT_OF_COST)
    }
}

pub struct Turns {
    records: Vec<OperationTurns>,
    /// Stride scheduling: the operation with the smallest pass goes next.
    queue: BinaryHeap<Reverse<(u64, OpId)>>,
    pass: u64,
    /// Producers first, shallowest first.
    unreached: Vec<OpId>,
    since_last_reach: usize,
    answers: u64,
    weighs: bool,
}

impl Turns {
    pub fn new(graph: &Graph, operations: &[OpId], weighs: bool) -> Self {
        let record = OperationTurns {
            is_reached: false,
            requests: 0,
            cost: 1.0,
            prospect: FIRST_PROSPECT,
            novelty: 0.0,
            blanks: 0,
            reach_rounds: 0,
            round_ended: 0,
            hopeless: 0,
            was_passed_over: false,
            is_being_reached: false,
            needs_stock: false,
            spent: 0.0,
            dependants: 0,
            producers: Vec::new(),
        };
        let mut records = vec![record; graph.models.len()];
        for &op in operations {
            let model = graph.model(op);
            let producers: Vec<OpId> = model.consumes[..model.keys]
                .iter()
                .filter_map(|key| key.producers.first().copied())
                .collect();
            producers.iter().for_each(|producer| records[producer.0].dependants += 1);
            records[op.0].producers = producers;
            records[op.0].needs_stock = model.effect == Effect::Creates && graph.is_built_on(op);
        }
        let mut unreached = operations.to_vec();
        unreached.sort_by_key(|&op| {
            (
                graph.model(op).effect != Effect::Creates,
                graph.model(op).effect == Effect::Removes,
                graph.model(op).keys,
            )
        });
        let queue = operations.iter().map(|&op| Reverse((0, op))).collect();
        Self { records, queue, pass: 0, unreached, since_last_reach: 0, answers: 0, weighs }
    }

    pub fn is_reached(&self, op: OpId) -> bool {
        self.records[op.0].is_reached
    }

    pub fn requests_of(&self, op: OpId) -> u64 {
        self.records[op.0].requests
    }

    pub fn cost(&self, op: OpId) -> f64 {
        self.records[op.0].cost
    }

    pub fn add(&mut self, op: OpId) {
        self.queue.push(Reverse((self.pass, op)));
        self.unreached.push(op);
    }

    /// Takes it off the ordinary turns, though not off reach.
    pub fn withdraw(&mut self, op: OpId) {
        self.queue.retain(|Reverse((_, other))| *other != op);
    }

    /// The next operation that `may_go`. Those passed over lose their turn.
    pub fn next(&mut self, mut may_go: impl FnMut(OpId) -> bool) -> Option<OpId> {
        let mut passed = Vec::new();
        let mut chosen = None;
        while chosen.is_none()
            && let Some(Reverse((pass, op))) = self.queue.pop()
        {
            if may_go(op) {
                (self.pass, chosen) = (pass, Some(op));
            } else {
                passed.push(op);
            }
        }
        for op in passed.into_iter().chain(chosen) {
            self.queue.push(Reverse((self.pass + self.stride(op), op)));
        }
        chosen
    }

    fn stride(&self, op: OpId) -> u64 {
        let record = &self.records[op.0];
        let worth = if record.is_reached { 1.0 } else { UNREACHED_WORTH }
            * (LEAST_WORTH + WORTH_OF_A_PROSPECT * record.prospect + record.novelty);
        let futility =
            f64::from(1 + record.hopeless.saturating_sub(HOPELESS_AFTER).min(MOST_BLANKS));
        let length = if self.weighs { futility * record.cost / f64::from(worth) } else { 1.0 };
        (STRIDE_UNIT
            * length
            * f64::from(1 + record.blanks.saturating_sub(FREE_BLANKS).min(MOST_BLANKS)))
            as u64
            + 1
    }

    /// Says whether this is the operation's first 2xx.
    pub fn answered(
        &mut self,
        op: OpId,
        usual: Duration,
        is_accepted: bool,
        is_hopeless: bool,
        has_found: bool,
    ) -> bool {
        let record = &mut self.records[op.0];
        if self.weighs {
            record.cost = 1.0 + usual.div_duration_f64(OVERHEAD);
        }
        record.novelty = (record.novelty * NOVELTY_KEPT + f32::from(has_found)).min(MOST_NOVELTY);
        record.blanks = 0;
        record.requests += 1;
        record.hopeless = if is_hopeless && !record.is_reached { record.hopeless + 1 } else { 0 };
        self.answers += 1;
        self.since_last_reach += 1;
        let is_first = is_accepted && !std::mem::replace(&mut record.is_reached, true);
        if is_first {
            if !record.needs_stock {
                self.unreached.retain(|&other| other != op);
            }
            self.since_last_reach = 0;
        }
        is_first
    }

    pub fn sent_nothing(&mut self, op: OpId) {
        self.records[op.0].blanks += 1;
    }

    pub fn expect(&mut self, op: OpId, prospect: f32) {
        self.records[op.0].prospect = prospect;
    }

    /// Gives every operation a turn soon, as when new mutations are allowed.
    pub fn start_over(&mut self) {
        let fresh = self.queue.drain().map(|Reverse((_, op))| Reverse((self.pass, op)));
        self.queue = fresh.collect();
        self.records
            .iter_mut()
            .for_each(|record| record.prospect = record.prospect.max(FIRST_PROSPECT));
    }

    /// All of the run while operations are still being reached, and then ever less.
    pub fn reach_share(&self) -> f64 {
        let is_untried = |it: &OperationTurns| it.reach_rounds == 0 && !it.was_passed_over;
        if self.unreached.iter().any(|op| is_untried(&self.records[op.0])) {
            return 1.0;
        }
        let drought = self.since_last_reach as f64 / (DROUGHT + self.records.len()) as f64;
        (1.0 / (1.0 + drought * drought)).max(LEAST_REACH_SHARE)
    }

    /// The unreached operation that has had least spent on it, for what it would unblock.
    pub fn next_to_reach(&mut self, may_go: impl Fn(OpId) -> bool) -> Option<(OpId, usize)> {
        // One that hangs must not keep the whole run waiting for its first round.
        for &op in &self.unreached {
            let record = &mut self.records[op.0];
            record.was_passed_over = record.reach_rounds == 0 && !may_go(op);
        }
        // While one script works on a producer, the others would only make its mistakes again.
        let is_free = |op: &OpId| {
            !self.records[op.0].is_being_reached
                || self.is_reached(*op) && !self.records[op.0].needs_stock
        };
        let open = self.unreached.iter().copied().filter(|op| {
            let record = &self.records[op.0];
            record.round_ended + record.rest() <= self.answers
                && is_free(op)
                && record.producers.iter().all(is_free)
                && may_go(*op)
        });
        let op =
            open.min_by(|a, b| self.records[a.0].price().total_cmp(&self.records[b.0].price()))?;
        self.occupy(op, true);
        let record = &mut self.records[op.0];
        record.reach_rounds += 1;
        Some((op, record.reach_rounds - 1))
    }

    pub fn spend_on(&mut self, op: OpId, cost: f64) {
        self.records[op.0].spent += cost;
    }

    pub fn end_reach(&mut self, op: OpId) {
        self.occupy(op, false);
        let record = &mut self.records[op.0];
        record.spent += record.cost;
        record.round_ended = self.answers;
        if std::mem::take(&mut record.needs_stock) && record.is_reached {
            self.unreached.retain(|&other| other != op);
        }
    }

    fn occupy(&mut self, op: OpId, is_being_reached: bool) {
        for taken in self.records[op.0].producers.clone().into_iter().chain([op]) {
            self.records[taken.0].is_being_reached = is_being_reached;
        }
    }
}
