//! From causes and their variants to bugs: one entry for each root.

use std::cmp::Reverse;

use indexmap::{IndexMap, IndexSet};

use super::bug_key::{BugKey, key_of};
use super::faults::{CauseTally, VariantTally};
use crate::checks::{Reproduces, Root, Severity, Trigger};
use crate::exchange::TestCase;
use crate::report::model::{BugRow, Circumstance};
use crate::run::Run;

/// A kind of value that fails alike in so many operations meets one bug below them all.
const FEWEST_OPERATIONS_OF_A_WIDE_BUG: usize = 3;

/// A variant, with the faults of those that it explains.
#[derive(Clone, Copy)]
pub struct Member<'t> {
    pub cause: &'t CauseTally,
    pub variant: &'t VariantTally,
    pub count: u64,
}

impl Member<'_> {
    /// The best steps are sure, need nothing else, and are few.
    pub fn rank(&self) -> impl Ord + use<> {
        let VariantTally { reproduces, from_nothing, trigger, steps, .. } = self.variant;
        let doubt = match reproduces {
            Reproduces::Alone | Reproduces::AfterSteps => 0,
            Reproduces::OnlyConcurrently | Reproduces::Sometimes => 1,
            Reproduces::NotTried => 2,
            Reproduces::NotAgain => 3,
        };
        (doubt, !from_nothing, trigger.is_none(), steps.len(), self.cause.cause.number)
    }
}

/// New before known, errors before warnings, then the surest, by kind, and the widest.
pub fn bugs(run: &Run, mut causes: Vec<&CauseTally>, carried: &[BugRow]) -> Vec<BugRow> {
    let is_found = |id: &String| causes.iter().any(|it| it.cause.id == *id);
    let mut rows: Vec<_> = carried.iter().filter(|it| is_found(&it.causes[0])).cloned().collect();
    rows.iter_mut().for_each(|row| row.causes.retain(is_found));
    causes.retain(|it| !rows.iter().any(|row| row.causes.contains(&it.cause.id)));
    rows.extend(by_root(run, causes));
    for row in &mut rows {
        let baseline = run.output.baseline.as_ref();
        row.known = baseline.is_some_and(|it| it.accepts(&row.id, &row.also_known_as, &row.causes));
        row.severity = run.catalogue.chosen_severity(row.code).unwrap_or(row.severity);
    }
    rows.sort_by_key(|it| {
        let is_doubtful = it.circumstance.is_some() || it.reproduces == Reproduces::NotAgain;
        (it.known, it.severity, is_doubtful, it.code, Reverse((it.operations.len(), it.count)))
    });
    rows
}

fn by_root(run: &Run, causes: Vec<&CauseTally>) -> Vec<BugRow> {
    let mut narrow: IndexMap<String, (BugKey, Vec<Member>)> = IndexMap::new();
    for member in causes.into_iter().flat_map(|cause| members(run, cause)) {
        let key = key_of(run, &member);
        narrow.entry(key.id.clone()).or_insert((key, Vec::new())).1.push(member);
    }
    let mut wide: IndexMap<String, Vec<(BugKey, Vec<Member>)>> = IndexMap::new();
    for (mut key, mut members) in narrow.into_values() {
        members.sort_by_key(Member::rank);
        key.wide = key_of(run, &members[0]).wide;
        let id = key.wide.as_ref().map_or(&key.id, |wide| &wide.id).clone();
        wide.entry(id).or_default().push((key, members));
    }
    let mut rows = Vec::new();
    for groups in wide.into_values() {
        let operations: IndexSet<_> =
            groups.iter().flat_map(|(_, all)| all).map(|it| it.cause.cause.op).collect();
        let is_wide = |key: &BugKey| {
            key.wide.as_ref().is_some_and(|it| {
                it.is_certain || operations.len() >= FEWEST_OPERATIONS_OF_A_WIDE_BUG
            })
        };
        if is_wide(&groups[0].0) {
            let mut members: Vec<_> = groups.iter().flat_map(|(_, all)| all).copied().collect();
            members.sort_by_key(Member::rank);
            rows.push(row(run, BugKey::widened(groups.into_iter().map(|(key, _)| key)), &members));
        } else {
            rows.extend(groups.into_iter().map(|(key, all)| row(run, key, &all)));
        }
    }
    rows
}

/// The variants of a cause that stand for themselves.
pub fn members<'t>(run: &Run, cause: &'t CauseTally) -> Vec<Member<'t>> {
    let member = |variant: &'t VariantTally| Member { cause, variant, count: variant.count };
    let mut all: Vec<Member> = cause.variants.values().map(member).collect();
    all.sort_by_key(|it| (it.variant.stored.is_none(), it.rank()));
    let is_unsteady = all.iter().any(|it| {
        !matches!(it.variant.reproduces, Reproduces::NotTried) && it.variant.trigger.is_none()
    });
    let mut kept: Vec<Member> = Vec::new();
    for member in all {
        let VariantTally { trigger, stored, steps, variant, reproduces, .. } = member.variant;
        let steps: Vec<&TestCase> = steps.iter().map(|step| &*step.test_case).collect();
        let explains = |it: &Member| {
            it.variant.trigger.iter().any(|it: &Trigger| it.explains(&run.api, &steps))
        };
        let is_untried = *reproduces == Reproduces::NotTried;
        // Its odd key only happened to name a resource, whose state is the real trigger.
        let is_by_chance = trigger
            .as_ref()
            .is_some_and(|it| it.needs_data && !(it.parts.is_empty() && it.state.is_empty()));
        let stands_in = match cause.cause.root {
            _ if is_by_chance && !kept.is_empty() => Some(0),
            _ if stored.is_some() || trigger.is_some() || kept.is_empty() => None,
            Root::Hidden => kept.iter().position(explains).or_else(|| {
                // With no suspect, or among faults that come and go, nothing says that it is another.
                let unsteady = kept.iter().position(|it| {
                    it.variant.trigger.is_none() && it.variant.reproduces != Reproduces::NotTried
                });
                let has_state = |it: &Member| {
                    it.variant.trigger.iter().any(|it| !it.state.is_empty() || it.needs_data)
                };
                let is_unsuspected = !is_untried || variant.suspect.is_none();
                unsteady
                    .filter(|_| is_unsteady)
                    .or(kept.iter().position(has_state).filter(|_| is_unsuspected))
                    .or((is_untried && variant.suspect.is_none()).then_some(0))
            }),
            _ => Some(0),
        };
        match stands_in {
            Some(at) => kept[at].count += member.count,
            None => kept.push(member),
        }
    }
    kept
}

fn row(run: &Run, key: BugKey, members: &[Member]) -> BugRow {
    let Member { cause, variant, .. } = members[0];
    let causes: IndexSet<_> = members.iter().map(|it| it.cause.cause.id.clone()).collect();
    let operations: IndexSet<_> =
        members.iter().map(|it| run.api.operation(it.cause.cause.op).name.to_string()).collect();
    let (summary, details) =
        variant.stored.clone().unwrap_or((cause.summary.clone(), cause.details.clone()));
    let severity = match key.circumstance {
        Some(Circumstance::Load | Circumstance::MadeUpAddress) => Severity::Warning,
        None if variant.stored.is_some() => Severity::Error,
        None => cause.cause.kind.severity,
    };
    let mut also_known_as = key.also_known_as.clone();
    also_known_as.extend(key.wide.iter().map(|wide| wide.id.clone()));
    also_known_as.extend(
        causes.iter().filter(|_| key.goes_by_message && severity == Severity::Error).cloned(),
    );
    BugRow {
        title: key.title(run, &members[0], operations.len()),
        id: key.id,
        code: cause.cause.kind.code,
        severity,
        reproduces: variant.reproduces,
        from_nothing: variant.from_nothing,
        causes: causes.into_iter().collect(),
        steps: variant.steps.clone(),
        summary,
        details,
        trigger: variant.trigger_words.clone(),
        operations: operations.into_iter().collect(),
        count: members.iter().map(|it| it.count).sum(),
        circumstance: key.circumstance,
        known: false,
        also_known_as,
    }
}
