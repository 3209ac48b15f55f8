//! From causes and their variants to bugs: one entry for each root.

use indexmap::{IndexMap, IndexSet};

use super::bug_key::{BugKey, key_of, title};
use super::families::{Family, Likeness, changes_data, families};
use super::faults::{CauseTally, VariantTally};
use super::shadows::without_shadows;
use crate::checks::{AUTH_NOT_ENFORCED, Reproduces, Root, Severity, Trigger, TriggerPart};
use crate::exchange::TestCase;
use crate::names::has_id_word;
use crate::report::model::{BugRow, Circumstance, OtherWay};
use crate::run::Run;

const MANY_SUSPECTS: usize = 4;
const CROWDED_OPERATIONS: usize = 3;

/// A variant, with the faults of those that it explains.
#[derive(Clone, Copy)]
pub struct Member<'t> {
    pub cause: &'t CauseTally,
    pub variant: &'t VariantTally,
    pub count: u64,
    /// It is one of many changes to a request that all met its cause, and so probably by chance.
    pub is_scattered: bool,
    /// Its words are those with which the API fails when it has too much to do.
    pub is_crowded: bool,
}

impl Member<'_> {
    /// The best steps are sure, need nothing else, and are few.
    pub fn rank(&self) -> impl Ord + use<> {
        let VariantTally { reproduces, from_nothing, trigger, steps, .. } = self.variant;
        let doubt = reproduces.doubt();
        (doubt, !from_nothing, trigger.is_none(), steps.len(), self.cause.cause.number)
    }
}

/// Worst first.
pub fn bugs(run: &Run, mut causes: Vec<&CauseTally>, carried: &[BugRow]) -> Vec<BugRow> {
    let is_found = |id: &String| causes.iter().any(|it| it.cause.id == *id);
    let mut rows: Vec<_> = carried.iter().filter(|it| is_found(&it.causes[0])).cloned().collect();
    for row in &mut rows {
        row.causes.retain(is_found);
        row.known = is_known(run, &row.id, &row.also_known_as, &row.causes);
    }
    causes.retain(|it| !rows.iter().any(|row| row.causes.contains(&it.cause.id)));
    rows.extend(by_root(run, causes));
    for row in &mut rows {
        row.severity = run.catalogue.chosen_severity(row.code).unwrap_or(row.severity);
    }
    rows.sort_by_key(BugRow::rank);
    rows
}

fn is_known(run: &Run, id: &str, also_known_as: &[String], causes: &[String]) -> bool {
    run.output.baseline.as_ref().is_some_and(|it| it.accepts(id, also_known_as, causes))
}

/// The variants that have one identity.
struct Group<'t> {
    key: BugKey,
    /// The best first.
    members: Vec<Member<'t>>,
    families: Vec<Family>,
    is_known: bool,
}

impl Group<'_> {
    fn causes(&self) -> Vec<String> {
        self.members.iter().map(|it| it.cause.cause.id.clone()).collect()
    }

    fn operations(&self) -> usize {
        self.members.iter().map(|it| it.cause.cause.op).collect::<IndexSet<_>>().len()
    }

    /// Besides its own id.
    fn other_ids(&self) -> Vec<String> {
        let is_error = self.members[0].cause.cause.kind.severity == Severity::Error;
        let causes = self.causes().into_iter().filter(|_| self.key.goes_by_message && is_error);
        self.key.also_known_as.iter().cloned().chain(causes).collect()
    }

    fn open_families(&self) -> impl Iterator<Item = String> {
        self.families.iter().filter(|it| it.is_open()).map(|it| it.id.clone())
    }
}

fn by_root(run: &Run, causes: Vec<&CauseTally>) -> Vec<BugRow> {
    let mut by_id: IndexMap<String, Group> = IndexMap::new();
    let crowded = words_of_overload(run, &causes);
    for mut member in causes.into_iter().flat_map(|cause| members(run, cause)) {
        member.is_crowded = crowded.contains(&member.cause.cause.summary.as_str());
        let (key, (members, families, is_known)) = (key_of(run, &member), Default::default());
        by_id
            .entry(key.id.clone())
            .or_insert(Group { key, members, families, is_known })
            .members
            .push(member);
    }
    let mut groups: Vec<Group> = by_id.into_values().collect();
    // With a write that is open too, it is the check of the credential that is missing.
    let is_open_write = |it: &Member| {
        let cause = &it.cause.cause;
        cause.kind.code == AUTH_NOT_ENFORCED
            && cause.kind.severity == Severity::Error
            && changes_data(run, cause.op)
    };
    let has_open_write = groups.iter().flat_map(|it| &it.members).any(is_open_write);
    for group in &mut groups {
        group.members.sort_by_key(Member::rank);
        if group.key.circumstance.is_none()
            && group.members[0].cause.cause.kind.severity == Severity::Error
        {
            group.families = families(run, &group.members[0], group.operations());
            group.families.retain(|it| it.likeness != Likeness::PublicReads || !has_open_write);
        }
        let wider = group.open_families().chain(group.key.part_of.clone());
        let ids: Vec<_> = group.other_ids().into_iter().chain(wider).collect();
        group.is_known = is_known(run, &group.key.id, &ids, &group.causes());
    }
    // What a baseline has is never shown as one with what it lacks.
    let mut rows = Vec::new();
    while let Some((family, is_known)) = next_family(&groups) {
        let is_of_it =
            |it: &Group| it.is_known == is_known && it.families.iter().any(|it| it.id == family.id);
        let kin: Vec<_> = groups.extract_if(.., |it| is_of_it(it)).collect();
        rows.push(row(run, &kin, Some(&family)));
    }
    rows.extend(groups.chunks(1).map(|alone| row(run, alone, None)));
    let mut rows = without_shadows(run, rows);
    // A family may be both known and new, and then the new part goes by the id of its first bug.
    let known: Vec<_> = rows.iter().filter(|it| it.known).map(|it| it.id.clone()).collect();
    for row in rows.iter_mut().filter(|it| !it.known && known.contains(&it.id)) {
        row.id = row.also_known_as.remove(0);
    }
    rows
}

/// A message that says nothing is of a full pool or a lock, if it takes only company to bring it on
/// in a read or in several operations.
fn words_of_overload<'t>(run: &Run, causes: &[&'t CauseTally]) -> Vec<&'t str> {
    let mut operations = IndexMap::<_, IndexSet<_>>::new();
    for CauseTally { cause, variants, .. } in causes {
        let needs_company = |it: &VariantTally| it.reproduces == Reproduces::OnlyConcurrently;
        if cause.root == Root::Hidden && variants.values().any(needs_company) {
            operations.entry(cause.summary.as_str()).or_default().insert(cause.op);
        }
    }
    operations.retain(|_, ops| {
        ops.len() >= CROWDED_OPERATIONS
            || ops.iter().any(|op| run.api.operation(*op).method.is_safe())
    });
    operations.into_keys().collect()
}

/// Of those that have enough bugs, one that comes earliest among any bug's choices.
fn next_family(groups: &[Group]) -> Option<(Family, bool)> {
    let mut sizes: IndexMap<(&str, bool), (usize, usize, &Family)> = IndexMap::new();
    let mut counted = IndexSet::new();
    for group in groups {
        for (choice, family) in group.families.iter().enumerate() {
            let (size, earliest, _) =
                sizes.entry((&family.id, group.is_known)).or_insert((0, choice, family));
            // One bug in several operations is wide already.
            let variety = family.variety.as_ref().unwrap_or(&group.key.id);
            if !counted.insert((&family.id, group.is_known, variety)) {
                continue;
            }
            *size +=
                if matches!(family.likeness, Likeness::Value(_)) { group.operations() } else { 1 };
            *earliest = choice.min(*earliest);
        }
    }
    let enough = sizes.into_iter().filter(|(_, (size, _, family))| *size >= family.fewest);
    let ((_, is_known), (.., family)) =
        enough.min_by_key(|((id, _), (_, earliest, _))| (*earliest, *id))?;
    Some((family.clone(), is_known))
}

/// The variants of a cause that stand for themselves.
pub fn members<'t>(run: &Run, cause: &'t CauseTally) -> Vec<Member<'t>> {
    let is_guessed = |it: &VariantTally| {
        let is_telling = |part: &TriggerPart| part.kind.is_extreme() || part.kind.upsets_all_text();
        it.reproduces == Reproduces::NotTried && it.variant.suspect.iter().any(|it| !is_telling(it))
    };
    let is_scattered = cause.variants.values().filter(|it| is_guessed(it)).count() >= MANY_SUSPECTS;
    let member = |variant: &'t VariantTally| {
        let is_scattered = is_scattered && variant.reproduces == Reproduces::NotTried;
        Member { cause, variant, count: variant.count, is_scattered, is_crowded: false }
    };
    let mut all: Vec<Member> = cause.variants.values().map(member).collect();
    all.sort_by_key(|it| {
        (it.variant.stored.is_none(), it.variant.reproduces == Reproduces::NotTried, it.rank())
    });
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
        let with_its_state = kept.iter().position(|it| {
            it.variant.trigger.iter().any(|it| !it.state.is_empty() && !it.needs_data)
        });
        let is_sure = |it: &Member| it.variant.trigger.iter().any(|it| !it.needs_data);
        let explained = kept.iter().position(|it| is_sure(it) && explains(it));
        // An odd id in a creation may only have found an old resource again.
        let mut stored_parts = trigger.iter().flat_map(|it| &it.state).flat_map(|it| &it.part);
        let has_own_state = stored_parts.any(|it| !has_id_word(it.place.name()));
        let stands_in = match cause.cause.root {
            // Its shortest steps hold all that another trigger takes.
            _ if trigger.is_some() && explained.is_some() => explained,
            Root::Hidden if has_own_state => None,
            _ if with_its_state.is_some() && trigger.iter().any(|it| it.needs_data) => {
                with_its_state
            }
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
                let is_unsuspected =
                    !is_untried || variant.suspect.is_none() || member.is_scattered;
                unsteady
                    .filter(|_| is_unsteady)
                    .or(kept.iter().position(has_state).filter(|_| is_unsuspected))
                    .or((is_untried && is_unsuspected).then_some(0))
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

fn row<'t>(run: &Run, groups: &[Group<'t>], family: Option<&Family>) -> (BugRow, Member<'t>) {
    let mut members: Vec<&Member> = groups.iter().flat_map(|it| &it.members).collect();
    members.sort_by_key(|it| it.rank());
    let (lead @ Member { cause, variant, .. }, key) = (members[0], &groups[0].key);
    let causes: IndexSet<_> = members.iter().map(|it| it.cause.cause.id.clone()).collect();
    let operations: IndexSet<_> =
        members.iter().map(|it| run.api.operation(it.cause.cause.op).name.to_string()).collect();
    let (summary, details) =
        variant.stored.clone().unwrap_or((cause.summary.clone(), cause.details.clone()));
    let likeness = family.map(|it| &it.likeness);
    let severity = match key.circumstance {
        Some(Circumstance::Load | Circumstance::MadeUpAddress) => Severity::Warning,
        None if likeness == Some(&Likeness::PublicReads) => Severity::Warning,
        None if variant.stored.is_some() => Severity::Error,
        None => cause.cause.kind.severity,
    };
    let id = family.map_or(&key.id, |it| &it.id).clone();
    let own_ids = groups.iter().map(|it| it.key.id.clone());
    let mut also_known_as: IndexSet<_> =
        own_ids.chain(groups.iter().flat_map(Group::other_ids)).collect();
    also_known_as.extend(groups[0].open_families().filter(|_| family.is_none()));
    also_known_as.shift_remove(&id);
    let row = BugRow {
        title: title(run, key, likeness, lead, operations.len()),
        id,
        code: cause.cause.kind.code,
        severity,
        reproduces: variant.reproduces,
        from_nothing: variant.from_nothing,
        causes: causes.into_iter().collect(),
        steps: variant.steps.clone(),
        other_ways: if severity == Severity::Error { other_ways(groups, lead) } else { Vec::new() },
        summary,
        details,
        trigger: variant.trigger_words.clone(),
        operations: operations.into_iter().collect(),
        count: members.iter().map(|it| it.count).sum(),
        circumstance: key.circumstance,
        known: groups[0].is_known,
        broken_rule: cause.cause.broken_rule.clone(),
        also_known_as: also_known_as.into_iter().collect(),
    };
    (row, *lead)
}

/// The best steps of each identity, and those that may need writes elsewhere after these writes.
fn other_ways(groups: &[Group], lead: &Member) -> Vec<OtherWay> {
    let best = groups.iter().map(|group| &group.members[0]);
    let ways = best.filter_map(|Member { cause, variant, .. }| {
        let is_other = !std::ptr::eq(*variant, lead.variant) || !variant.surroundings.is_empty();
        let steps = variant.surroundings.iter().chain(&*variant.steps);
        is_other.then(|| OtherWay::new(&cause.cause.id, variant.reproduces, steps))
    });
    ways.collect()
}
