//! Faults, counted by cause and variant. Every other count of faults is a sum of these.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use indexmap::IndexMap;
use jiff::Timestamp;
use rustc_hash::FxHashMap;

use super::{NewCause, bugs};
use crate::auth::Redactor;
use crate::checks::{
    Cause, Fault, FaultKind, Novelty, Promise, Reproduces, Reproduction, ReproductionStep,
    Severity, Trigger, Variant,
};
use crate::document::OpId;
use crate::exchange::Exchange;
use crate::report::model::*;
use crate::report::write_up;
use crate::run::Run;

/// Later variants have only the test cases of their earlier steps, which is all that a replay needs.
const MOST_WITH_ALL_COMMANDS: usize = 1000;

#[derive(Default)]
pub struct Faults {
    /// By the cause's number.
    causes: Vec<Option<CauseTally>>,
    /// The bugs of the run that is being judged again.
    pub carried: Vec<BugRow>,
    pub likely_bugs: usize,
    findings: Vec<Arc<WriteUp>>,
    written: FxHashMap<(OpId, u16), u64>,
}

pub struct CauseTally {
    pub cause: Arc<Cause>,
    /// The cause's own, masked.
    pub summary: String,
    pub details: Vec<String>,
    promise: Option<Promise>,
    /// By their numbers.
    pub variants: BTreeMap<usize, VariantTally>,
    /// Its kind, with the severity of its worst bug as of the last report.
    kind: Arc<FaultKind>,
    by_class: ByClass,
    first: Timestamp,
    last: Timestamp,
    /// No more of its faults will be written up.
    is_closed: bool,
}

pub struct VariantTally {
    pub variant: Arc<Variant>,
    pub count: u64,
    pub reproduces: Reproduces,
    pub from_nothing: bool,
    pub steps: Arc<Vec<StepRow>>,
    /// The writes elsewhere that the steps may need.
    pub surroundings: Vec<StepRow>,
    pub trigger: Option<Trigger>,
    pub trigger_words: Option<String>,
    /// The summary and the details, if an invalid value was stored.
    pub stored: Option<(String, Vec<String>)>,
}

impl CauseTally {
    fn variant(&mut self, variant: &Arc<Variant>) -> &mut VariantTally {
        self.variants.entry(variant.number).or_insert_with(|| {
            let (count, reproduces, from_nothing, steps, trigger, trigger_words, stored) =
                Default::default();
            VariantTally {
                variant: variant.clone(),
                count,
                reproduces,
                from_nothing,
                steps,
                surroundings: Vec::new(),
                trigger,
                trigger_words,
                stored,
            }
        })
    }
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
        self.likely_bugs += usize::from(fault.novelty == Novelty::Bug);
        let tally = tally_of(&mut self.causes, &fault.cause, sent_at);
        let is_new = tally.by_class.total() == 0;
        tally.by_class.count(exchange.status());
        tally.first = if is_new { sent_at } else { tally.first.min(sent_at) };
        tally.last = tally.last.max(sent_at);
        let masked = LazyCell::new(|| redactor.exchange(exchange));
        let variant = tally.variant(&fault.variant);
        variant.count += 1;
        if variant.steps.is_empty() && (is_new || fault.cause.kind.severity == Severity::Error) {
            variant.steps = Arc::new(vec![write_up::step(run, masked.interaction.clone())]);
        }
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
        let finding = Arc::new(write_up::finding(run, redactor, fault, exchange, &masked));
        if !tally.is_closed {
            *written += 1;
            self.findings.push(finding.clone());
        }
        is_new.then(|| {
            tally.summary = redactor.words_about(&fault.cause.summary, exchange, &masked);
            tally.details = finding.details.clone();
            // From the masked copy, since the name of a member may be a secret.
            tally.promise = Promise::broken_by(&run.api, &masked, fault.cause.kind.code);
            let is_in_doubt = fault.cause.may_be_load && fault.variant.had_company;
            let is_news = fault.novelty == Novelty::Bug && !is_in_doubt;
            NewCause {
                cause: fault.cause.clone(),
                summary: tally.summary.clone(),
                finding,
                is_news,
            }
        })
    }

    pub fn reproduced(&mut self, run: &Run, redactor: &Redactor, known: Reproduction) {
        let tally =
            tally_of(&mut self.causes, &known.cause, run.clock.started_at).variant(&known.variant);
        // A plain resend may end after the read that showed the value to be stored.
        if tally.stored.is_some() && known.stored.is_none() {
            return;
        }
        let failing = known.steps.last().and_then(|step| step.interaction.as_ref());
        let masked = |words: &String| redactor.text(words, failing);
        (tally.reproduces, tally.from_nothing) = (known.reproduces, known.from_nothing);
        (tally.trigger, tally.trigger_words) =
            (known.trigger, known.trigger_words.as_ref().map(masked));
        tally.stored =
            known.stored.map(|it| (masked(&it.summary), it.details.iter().map(masked).collect()));
        let mut steps: Vec<_> =
            known.steps.iter().map(|it| write_up::reproduction_step(run, redactor, it)).collect();
        let is_brief = known.variant.number >= MOST_WITH_ALL_COMMANDS
            && known.reproduces == Reproduces::NotTried;
        for step in steps.iter_mut().rev().skip(1).filter(|_| is_brief) {
            *step = step.bare();
        }
        tally.steps = Arc::new(steps);
        let unsent = known.surroundings.into_iter().map(ReproductionStep::unsent);
        tally.surroundings =
            unsent.map(|it| write_up::reproduction_step(run, redactor, &it).bare()).collect();
    }

    /// Works out the bugs, and gives each cause the severity of its worst.
    pub fn settle(&mut self, run: &Run) -> Vec<BugRow> {
        let bugs = bugs::bugs(run, self.found().collect(), &self.carried);
        let errors = bugs.iter().filter(|bug| bug.is_error()).flat_map(|bug| &bug.causes);
        let errors: rustc_hash::FxHashSet<&String> = errors.collect();
        for tally in self.causes.iter_mut().flatten() {
            let severity =
                if errors.contains(&tally.cause.id) { Severity::Error } else { Severity::Warning };
            tally.kind = tally.kind.with_severity(severity);
        }
        bugs
    }

    fn found(&self) -> impl Iterator<Item = &CauseTally> {
        self.causes.iter().flatten().filter(|tally| tally.by_class.total() > 0)
    }

    /// Each cause's operation, severity and count, in the order found.
    pub fn counts(&self) -> impl Iterator<Item = (OpId, Severity, u64)> {
        self.found().map(|it| (it.cause.op, it.kind.severity, it.by_class.total()))
    }

    /// Each with the severity of its cause.
    pub fn findings(&self) -> Vec<Arc<WriteUp>> {
        let severities: FxHashMap<_, _> =
            self.found().map(|it| (&it.cause.id, it.kind.severity)).collect();
        let mut findings = self.findings.clone();
        for finding in &mut findings {
            if let Some(&severity) =
                severities.get(&finding.cause).filter(|it| **it != finding.category.severity)
            {
                Arc::make_mut(finding).category.severity = severity;
            }
        }
        findings
    }

    fn by_kind(&self) -> impl Iterator<Item = (&FaultKind, ByClass)> {
        let mut kinds = IndexMap::new();
        for CauseTally { kind, by_class, .. } in self.found() {
            kinds.entry((kind.code, kind.severity)).or_insert((&**kind, ByClass::default())).1 +=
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
            let key = (tally.cause.op, tally.kind.code);
            let row = rows.entry(key).or_insert_with(|| FaultsOfOperation {
                operation: run.api.operation(key.0).name.to_string(),
                kind: tally.kind.as_ref().into(),
                count: 0,
                written_in_full: self.written.get(&key).copied().unwrap_or(0),
                counted_only: 0,
                first_seen_at: Moment(tally.first),
                last_seen_at: Moment(tally.last),
            });
            row.kind.severity = row.kind.severity.min(tally.kind.severity);
            row.count += tally.by_class.total();
            row.counted_only = row.count.saturating_sub(row.written_in_full);
            row.first_seen_at = row.first_seen_at.min(Moment(tally.first));
            row.last_seen_at = row.last_seen_at.max(Moment(tally.last));
        }
        rows.into_values().collect()
    }

    /// Worst first.
    pub fn causes(&self, run: &Run, bugs: &[BugRow]) -> Vec<CauseRow> {
        let new: rustc_hash::FxHashSet<_> =
            bugs.iter().filter(|it| !it.known).flat_map(|it| &it.causes).collect();
        let row = |tally: &CauseTally| {
            let best = bugs::members(run, tally)[0].variant;
            CauseRow {
                id: tally.cause.id.clone(),
                operation: run.api.operation(tally.cause.op).name.to_string(),
                code: tally.kind.code,
                severity: tally.kind.severity,
                summary: tally.summary.clone(),
                count: tally.by_class.total(),
                reproduces: best.reproduces,
                from_nothing: Some(best.from_nothing),
                steps: best.steps.clone(),
                title: tally.kind.title.to_owned(),
                details: tally.details.clone(),
                trigger: best.trigger_words.clone(),
                broken_rule: tally.cause.broken_rule.clone(),
                promise: tally.promise.clone(),
                known: !new.contains(&tally.cause.id),
                first_seen_at: Moment(tally.first),
            }
        };
        let mut rows: Vec<CauseRow> = self.found().map(row).collect();
        rows.sort_by_key(CauseRow::rank);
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
        kind: cause.kind.clone(),
        summary: String::new(),
        details: Vec::new(),
        promise: None,
        variants: BTreeMap::new(),
        by_class: ByClass::default(),
        first: at,
        last: at,
        is_closed: false,
    })
}
