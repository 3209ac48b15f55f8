//! Faults, counted by cause. Every other count of faults is a sum of these.

use std::cmp::Reverse;
use std::sync::Arc;

use indexmap::IndexMap;
use jiff::Timestamp;
use rustc_hash::FxHashMap;

use super::NewCause;
use crate::auth::Redactor;
use crate::baseline::Baseline;
use crate::checks::{Cause, Fault, FaultKind, Reproduces, Reproduction};
use crate::document::OpId;
use crate::exchange::Exchange;
use crate::report::model::*;
use crate::report::write_up;
use crate::run::Run;

/// Later causes have only the test cases of their earlier steps, which is all that a replay needs.
const MOST_WITH_ALL_COMMANDS: usize = 1000;

#[derive(Default)]
pub struct Faults {
    /// By the cause's number.
    causes: Vec<Option<CauseTally>>,
    pub findings: Vec<Arc<WriteUp>>,
    written: FxHashMap<(OpId, u16), u64>,
}

struct CauseTally {
    cause: Arc<Cause>,
    by_class: ByClass,
    first: Timestamp,
    last: Timestamp,
    /// No more of its faults will be written up.
    is_closed: bool,
    /// The cause's own, masked.
    summary: String,
    details: Vec<String>,
    reproduces: Reproduces,
    steps: Arc<Vec<StepRow>>,
    trigger: Option<String>,
}

impl Faults {
    /// Gives the cause if this is its first fault.
    pub fn count(
        &mut self,
        run: &Run,
        redactor: &Redactor,
        fault: &Fault,
        exchange: &Exchange,
    ) -> Option<NewCause> {
        let sent_at = exchange.interaction.sent_at;
        let tally = tally_of(&mut self.causes, &fault.cause, sent_at);
        let is_new = tally.by_class.total() == 0;
        tally.by_class.count(exchange.status());
        tally.first = if is_new { sent_at } else { tally.first.min(sent_at) };
        tally.last = tally.last.max(sent_at);
        if tally.is_closed {
            return None;
        }
        let limits = &run.settings.report;
        let written = self.written.entry((fault.cause.op, fault.cause.kind.code)).or_default();
        tally.is_closed = *written >= limits.write_ups_per_operation_and_kind as u64
            || self.findings.len() >= limits.write_ups_in_total;
        if tally.is_closed && !is_new {
            return None;
        }
        let finding = Arc::new(write_up::finding(run, redactor, fault, exchange));
        if !tally.is_closed {
            *written += 1;
            self.findings.push(finding.clone());
        }
        if is_new {
            tally.summary = redactor.words_about(&fault.cause.summary, exchange);
            tally.details = finding.details.clone();
        }
        if tally.steps.is_empty() {
            tally.steps = Arc::new(vec![write_up::step(run, redactor, &exchange.interaction)]);
        }
        is_new.then(|| NewCause {
            cause: fault.cause.clone(),
            summary: tally.summary.clone(),
            finding,
        })
    }

    pub fn reproduced(&mut self, run: &Run, redactor: &Redactor, reproduction: Reproduction) {
        let tally = tally_of(&mut self.causes, &reproduction.cause, run.clock.started_at);
        tally.reproduces = reproduction.reproduces;
        let failing = reproduction.steps.last().and_then(|step| step.interaction.as_ref());
        tally.trigger = reproduction.trigger.map(|words| redactor.text(&words, failing));
        if !reproduction.steps.is_empty() {
            let mut steps: Vec<StepRow> = reproduction
                .steps
                .iter()
                .map(|one| write_up::reproduction_step(run, redactor, one))
                .collect();
            if reproduction.cause.number >= MOST_WITH_ALL_COMMANDS {
                for step in steps.iter_mut().rev().skip(1) {
                    (step.request, step.curl) = (None, None);
                }
            }
            tally.steps = Arc::new(steps);
        }
    }

    fn found(&self) -> impl Iterator<Item = &CauseTally> {
        self.causes.iter().flatten().filter(|tally| tally.by_class.total() > 0)
    }

    /// Each cause with its count, in the order found.
    pub fn counts(&self) -> impl Iterator<Item = (&Cause, u64)> {
        self.found().map(|tally| (&*tally.cause, tally.by_class.total()))
    }

    fn by_kind(&self) -> impl Iterator<Item = (&FaultKind, ByClass)> {
        let mut kinds = IndexMap::new();
        for CauseTally { cause, by_class, .. } in self.found() {
            kinds.entry(cause.kind.code).or_insert((&*cause.kind, ByClass::default())).1 +=
                *by_class;
        }
        kinds.into_values()
    }

    pub fn by_category(&self) -> Vec<FaultsOfKind> {
        let row = |(kind, by_class): (&FaultKind, ByClass)| FaultsOfKind {
            category: kind.into(),
            advice: kind.advice.to_owned(),
            count: by_class.total(),
        };
        self.by_kind().map(row).collect()
    }

    pub fn by_status(&self) -> Vec<FaultsOfStatus> {
        let rows = self.by_kind().flat_map(|(kind, by_class)| {
            by_class.counts().map(move |(class, count)| FaultsOfStatus {
                kind: kind.into(),
                status_class: class.to_owned(),
                count,
            })
        });
        rows.collect()
    }

    pub fn by_operation(&self, run: &Run) -> Vec<FaultsOfOperation> {
        let mut rows = IndexMap::new();
        for tally in self.found() {
            let key = (tally.cause.op, tally.cause.kind.code);
            let row = rows.entry(key).or_insert_with(|| FaultsOfOperation {
                operation: run.api.operation(key.0).name.to_string(),
                kind: tally.cause.kind.as_ref().into(),
                count: 0,
                written_in_full: self.written.get(&key).copied().unwrap_or(0),
                counted_only: 0,
                first_seen_at: Moment(tally.first),
                last_seen_at: Moment(tally.last),
            });
            row.count += tally.by_class.total();
            row.counted_only = row.count.saturating_sub(row.written_in_full);
            row.first_seen_at = row.first_seen_at.min(Moment(tally.first));
            row.last_seen_at = row.last_seen_at.max(Moment(tally.last));
        }
        rows.into_values().collect()
    }

    /// New before known, errors before warnings, then by kind, then the surest and commonest.
    pub fn causes(&self, run: &Run, baseline: Option<&Baseline>) -> Vec<CauseRow> {
        let row = |tally: &CauseTally| CauseRow {
            id: tally.cause.id.clone(),
            operation: run.api.operation(tally.cause.op).name.to_string(),
            code: tally.cause.kind.code,
            severity: tally.cause.kind.severity,
            summary: tally.summary.clone(),
            count: tally.by_class.total(),
            reproduces: tally.reproduces,
            steps: tally.steps.clone(),
            title: tally.cause.kind.title.to_owned(),
            details: tally.details.clone(),
            trigger: tally.trigger.clone(),
            known: baseline.is_some_and(|baseline| baseline.knows(&tally.cause.id)),
            first_seen_at: Moment(tally.first),
        };
        let mut rows: Vec<CauseRow> = self.found().map(row).collect();
        rows.sort_by_key(|row| {
            let doubtful = row.reproduces == Reproduces::NotAgain;
            (row.known, row.severity, doubtful, row.code, Reverse(row.count))
        });
        rows
    }
}

fn tally_of<'t>(
    causes: &'t mut Vec<Option<CauseTally>>,
    cause: &Arc<Cause>,
    at: Timestamp,
) -> &'t mut CauseTally {
    if cause.number >= causes.len() {
        causes.resize_with(cause.number + 1, || None);
    }
    causes[cause.number].get_or_insert_with(|| CauseTally {
        cause: cause.clone(),
        by_class: ByClass::default(),
        first: at,
        last: at,
        is_closed: false,
        summary: String::new(),
        details: Vec::new(),
        reproduces: Reproduces::NotTried,
        steps: Arc::default(),
        trigger: None,
    })
}
