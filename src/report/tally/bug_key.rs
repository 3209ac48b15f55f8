//! What makes two variants one bug, and what that bug is called.
//!
//! Users' baselines hold the ids, so what goes into one must not change.

use super::bugs::Member;
use super::families::Likeness;
use super::faults::VariantTally;
use crate::checks::{
    INVALID_DATA_ACCEPTED, NO_REPLY_IN_TIME, Precondition, Reproduces, Root, Severity, Trigger,
    TriggerPart, ValueKind,
};
use crate::document::{Location, OpId};
use crate::exchange::json::holds;
use crate::feedback::ErrorKind;
use crate::report::model::{Circumstance, place_in_words};
use crate::run::Run;
use crate::text::{printable, shortened};

const MOST_PARTS_NAMED: usize = 3;
const LONGEST_MESSAGE: usize = 100;

#[derive(Clone, Default)]
pub struct BugKey {
    pub id: String,
    /// The ids that it may have had in another run.
    pub also_known_as: Vec<String>,
    /// The id of a worse bug. A baseline that has that one accepts this, but not the other way round.
    pub part_of: Option<String>,
    /// Its message tells it from other bugs, so the ids of its causes do too.
    pub goes_by_message: bool,
    pub circumstance: Option<Circumstance>,
}

pub fn id(code: u16, what: &str) -> String {
    format!("B{code}-{:08x}", crc32fast::hash(what.as_bytes()))
}

pub fn key_of(run: &Run, member: &Member) -> BugKey {
    let (cause, variant) = (&member.cause.cause, member.variant);
    let id = |what: &str| id(cause.kind.code, what);
    let (route, trigger) = (route(run, cause.op), trigger(member));
    let key = |id| BugKey { id, ..BugKey::default() };
    match circumstance(member) {
        // Whichever code it came with, it is said once.
        load @ Some(Circumstance::Load) => {
            return BugKey { circumstance: load, ..key("B-load".to_owned()) };
        }
        made_up @ Some(_) => return BugKey { circumstance: made_up, ..key(id("made-up address")) },
        None if variant.stored.is_some() => {
            return key(id(&format!("stored {}", collection(&route))));
        }
        None => {}
    }
    match (&cause.root, &trigger) {
        (Root::Shared(words), _) => BugKey { goes_by_message: true, ..key(id(words)) },
        (Root::OfOperation(words), _) => {
            BugKey { goes_by_message: true, ..key(id(&format!("{route} {words}"))) }
        }
        (Root::Hidden, None) => key(id(&format!("{route} unknown"))),
        (Root::Hidden, Some(it)) if it.needs_data && it.parts.is_empty() && it.state.is_empty() => {
            let part_of = Some(id(&identity(&route, it)));
            BugKey { part_of, ..key(id(&format!("{route} with stored data"))) }
        }
        (Root::Hidden, Some(trigger)) => {
            // Until it is shrunk, an odd value may only stand for any value in its place.
            let any =
                variant.variant.suspect.iter().filter(|_| variant.trigger.is_none()).map(|part| {
                    Trigger::new(
                        vec![TriggerPart { kind: ValueKind::Any, ..part.clone() }],
                        Vec::new(),
                    )
                });
            let also_known_as = any.map(|any| id(&identity(&route, &any))).collect();
            BugKey { also_known_as, ..key(id(&identity(&route, trigger))) }
        }
    }
}

/// It names the trigger if that says more than the message does.
pub fn title(
    run: &Run,
    key: &BugKey,
    likeness: Option<&Likeness>,
    lead: &Member,
    operations: usize,
) -> String {
    let (cause, route) = (&lead.cause.cause, run.api.operation(lead.cause.cause.op).route());
    let place = place_in_words(&route, operations);
    let is_telling = |it: &Trigger| {
        let is_plain = it.state.is_empty() && !it.has_odd_part();
        cause.kind.is_crash()
            && it.parts.len() <= MOST_PARTS_NAMED
            && (cause.root == Root::Hidden || !is_plain)
    };
    let title = match (key.circumstance, likeness, trigger(lead).filter(is_telling)) {
        (Some(Circumstance::Load), ..) => format!("Fails only under the run's own load: {place}"),
        (Some(Circumstance::MadeUpAddress), ..) => {
            format!("Cannot reach an address that the run made up: {place}")
        }
        _ if lead.variant.stored.is_some() => {
            format!("An invalid value is stored and served back: {place}")
        }
        _ if cause.kind.code == INVALID_DATA_ACCEPTED => {
            format!("Requests that break the document are let through: {place}")
        }
        (_, Some(Likeness::PublicReads), _) => {
            format!("The document asks for a credential where reads need none: {place}")
        }
        (_, Some(Likeness::Value(kind)), _) => match kind {
            ValueKind::EmptyRange | ValueKind::ReversedRange => format!("{kind} in {place}"),
            _ if kind.upsets_all_text() => format!("{kind} in any text field"),
            _ => format!("{kind} in any field"),
        },
        (_, Some(Likeness::Place(name)), _) => format!("An unexpected value in {name} of {place}"),
        (_, Some(Likeness::Neighbours), Some(Trigger { parts, .. })) if !parts.is_empty() => {
            format!("{} and in other fields of {place}", parts[0])
        }
        (.., Some(trigger)) if trigger == Trigger::default() && lead.variant.steps.len() > 1 => {
            format!("{place}, on a resource that has just been created")
        }
        (.., Some(trigger)) => in_words(&trigger, &place),
        _ if cause.kind.code == NO_REPLY_IN_TIME => format!("{}: {place}", cause.kind.title),
        _ => format!("{}: {place}", clipped(&lead.cause.summary)),
    };
    let mut letters = title.chars();
    let title: String =
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect();
    printable(&shortened(&title)).into_owned()
}

fn clipped(message: &str) -> String {
    match message.char_indices().nth(LONGEST_MESSAGE) {
        Some((end, _)) => format!("{}…", &message[..end]),
        None => message.to_owned(),
    }
}

fn in_words(Trigger { parts, state, needs_data, .. }: &Trigger, place: &str) -> String {
    let joined = |all: Vec<String>| all.join(" and ");
    let earlier = state.iter().map(|Precondition { route, part }| match part {
        Some(part) => format!("{route} with {part}"),
        None => route.clone(),
    });
    let request = match parts.is_empty() {
        true if state.is_empty() && !needs_data => format!("any request to {place}"),
        true => place.to_owned(),
        false => format!("{} of {place}", joined(parts.iter().map(ToString::to_string).collect())),
    };
    match state.is_empty() {
        true if *needs_data => format!("{request}, with data that the run had stored"),
        true => request,
        false => format!("{request} after {}", joined(earlier.collect())),
    }
}

/// The shrunk one; or else the suspect, unless a trial has cast doubt on it.
pub fn trigger(Member { variant, is_scattered, .. }: &Member) -> Option<Trigger> {
    let is_likely = |it: &TriggerPart| match variant.reproduces {
        Reproduces::NotTried | Reproduces::Alone | Reproduces::AfterSteps => !is_scattered,
        Reproduces::Sometimes => it.kind.upsets_all_text(),
        Reproduces::OnlyConcurrently | Reproduces::NotAgain => false,
    };
    let suspected = variant.variant.suspect.clone().filter(is_likely);
    variant.trigger.clone().or(suspected.map(|part| Trigger::new(vec![part], Vec::new())))
}

/// An odd value in a parameter meets the same code in every operation that has that parameter.
fn identity(route: &str, Trigger { parts, state, needs_data, .. }: &Trigger) -> String {
    let words = |TriggerPart { place, kind }: &TriggerPart| {
        // Which member meets the stored data is chance.
        let is_chance = *needs_data && state.is_empty() && matches!(kind, ValueKind::Member(_));
        format!("{:?} {place} {:?}", place.location, if is_chance { &ValueKind::Any } else { kind })
    };
    let is_shared = |part: &TriggerPart| {
        part.kind.is_odd() && !matches!(part.place.location, Location::Path | Location::Body)
    };
    let has_route = parts.is_empty() || !state.is_empty() || !parts.iter().all(is_shared);
    // Either way of updating leads to the same state, as does any way of storing an odd value.
    let earlier =
        state.iter().map(|it| it.part.as_ref().map_or(it.route.replacen("PATCH", "PUT", 1), words));
    let mut lines: Vec<String> = parts.iter().map(words).chain(earlier).collect();
    lines.sort();
    lines.dedup();
    format!("{}\n{}", if has_route { route } else { "" }, lines.join("\n"))
}

/// Without a version's prefix, where the document has the same operation without it too.
pub fn route(run: &Run, op: OpId) -> String {
    let operation = run.api.operation(op);
    let is_prefix = |segment: &&str| {
        *segment == "api"
            || segment.strip_prefix('v').is_some_and(|number| number.parse::<u8>().is_ok())
    };
    let rest: String =
        operation.path.split('/').skip(1).skip_while(is_prefix).flat_map(|it| ["/", it]).collect();
    let mut all = run.api.operations.iter().filter(|_| rest != operation.path);
    all.find(|other| other.method == operation.method && other.path == rest)
        .unwrap_or(operation)
        .route()
}

/// The path without its method and its last key.
pub fn collection(route: &str) -> &str {
    let path = route.split_once(' ').map_or(route, |(_, path)| path).trim_end_matches('/');
    path.rsplit_once("/{").filter(|(_, key)| !key.contains('/')).map_or(path, |(above, _)| above)
}

fn circumstance(member: &Member) -> Option<Circumstance> {
    let (cause, variant) = (&member.cause.cause, member.variant);
    let is_load = match variant.reproduces {
        Reproduces::OnlyConcurrently => cause.may_be_load || member.is_crowded,
        // A message that says nothing may hide a lock or a pool.
        Reproduces::NotAgain => {
            (cause.may_be_load || cause.root == Root::Hidden) && variant.variant.had_company
        }
        Reproduces::NotTried if member.is_scattered && cause.root == Root::Hidden => {
            variant.variant.had_company
        }
        Reproduces::NotTried => {
            // Where ordinary requests fail in a crowd too, an odd value in one says nothing.
            let fails_plainly = |it: &VariantTally| {
                it.variant.suspect.is_none() && it.variant.had_company && it.trigger.is_none()
            };
            let is_suspect = cause.kind.is_crash()
                && variant.variant.suspect.iter().any(|it| it.kind.is_odd())
                && !(member.is_crowded && member.cause.variants.values().any(fails_plainly));
            (cause.may_be_load || member.is_crowded) && variant.variant.had_company && !is_suspect
        }
        _ => false,
    };
    let is_address = |_: &str, value: &serde_json::Value| {
        value.as_str().is_some_and(|text| {
            ["://", ".test", ".invalid", "example.", "192.0.2."].iter().any(|it| text.contains(it))
        })
    };
    let mut bodies = variant.steps.iter().flat_map(|step| &step.test_case.body);
    let is_unreachable = ErrorKind::Unreachable.is_said_in(&cause.summary)
        || matches!(variant.steps.last().map(|step| step.status), Some(None | Some(502 | 504)))
            && cause.may_be_load
            && bodies.any(|body| holds(&body.value, &is_address));
    match cause.kind.severity {
        Severity::Warning => None,
        Severity::Error if is_unreachable && has_made_up_address(member) => {
            Some(Circumstance::MadeUpAddress)
        }
        Severity::Error => is_load.then_some(Circumstance::Load),
    }
}

/// An API whose own database is out of reach has a fault, whatever was sent.
fn has_made_up_address(Member { variant, .. }: &Member) -> bool {
    variant.steps.iter().any(|step| step.test_case.body.is_some())
        && variant.trigger.as_ref().is_none_or(|it| !it.needs_data)
}
