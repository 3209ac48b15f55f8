//! What makes two variants one bug, and what that bug is called.
//!
//! Users' baselines hold the ids, so what goes into one must not change.

use super::bugs::Member;
use crate::checks::{
    INVALID_DATA_ACCEPTED, Precondition, Reproduces, Root, Severity, Trigger, TriggerPart,
    ValueKind,
};
use crate::document::{Location, OpId};
use crate::exchange::json::holds;
use crate::feedback::ErrorKind;
use crate::report::model::Circumstance;
use crate::run::Run;
use crate::text::{printable, shortened};

#[derive(Clone, Default)]
pub struct BugKey {
    pub id: String,
    /// The ids that it may have had in another run.
    pub also_known_as: Vec<String>,
    /// Its message tells it from other bugs, so the ids of its causes do too.
    pub goes_by_message: bool,
    pub circumstance: Option<Circumstance>,
    /// The bug that it is part of, if the same kind of value fails all over the API.
    pub wide: Option<WideBug>,
    is_wide: bool,
}

#[derive(Clone)]
pub struct WideBug {
    pub id: String,
    /// However few operations show it.
    pub is_certain: bool,
}

pub fn key_of(run: &Run, member: &Member) -> BugKey {
    let (cause, variant) = (&member.cause.cause, member.variant);
    let id = |what: &str| format!("B{}-{:08x}", cause.kind.code, crc32fast::hash(what.as_bytes()));
    let (route, trigger) = (route(run, cause.op), trigger(member));
    let key = |id| BugKey { id, ..BugKey::default() };
    match circumstance(run, member) {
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
    let only_part = match trigger.as_ref().map(|it| (&it.parts[..], &it.state[..])) {
        Some(([part], _) | ([], [Precondition { part: Some(part), .. }]))
            if cause.kind.is_crash() =>
        {
            Some(part)
        }
        _ => None,
    };
    let wide = only_part.and_then(|TriggerPart { kind, .. }| {
        let is_certain = kind.upsets_all_text();
        let words = match &cause.root {
            _ if is_certain => "",
            Root::OfOperation(words) if kind.is_odd() => words,
            Root::Hidden
                if matches!(
                    kind,
                    ValueKind::HugeNumber | ValueKind::CalendarEdge | ValueKind::TooLong
                ) =>
            {
                ""
            }
            _ => return None,
        };
        Some(WideBug { id: id(&format!("{kind:?} anywhere {words}")), is_certain })
    });
    let key = match (&cause.root, &trigger) {
        (Root::Shared(words), _) => BugKey { goes_by_message: true, ..key(id(words)) },
        (Root::OfOperation(words), _) => {
            BugKey { goes_by_message: true, ..key(id(&format!("{route} {words}"))) }
        }
        (Root::Hidden, None) => key(id(&format!("{route} unknown"))),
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
    };
    BugKey { wide, ..key }
}

impl BugKey {
    /// For keys that all have the same wide bug.
    pub fn widened(narrow: impl Iterator<Item = Self>) -> Self {
        narrow.fold(Self { is_wide: true, ..Self::default() }, |mut wide, key| {
            wide.id = key.wide.map(|it| it.id).unwrap_or_default();
            wide.also_known_as.push(key.id);
            wide
        })
    }

    pub fn title(&self, run: &Run, lead: &Member, operations: usize) -> String {
        let (cause, route) = (&lead.cause.cause, run.api.operation(lead.cause.cause.op).route());
        let place = match operations {
            1 => route,
            2 => format!("{route} and 1 other operation"),
            _ => format!("{route} and {} other operations", operations - 1),
        };
        let title = match (self.circumstance, trigger(lead).filter(|_| cause.kind.is_crash())) {
            (Some(Circumstance::Load), _) => {
                format!("Fails only under the run's own load: {place}")
            }
            (Some(Circumstance::MadeUpAddress), _) => {
                format!("Cannot reach an address that the run made up: {place}")
            }
            _ if lead.variant.stored.is_some() => {
                format!("An invalid value is stored and served back: {place}")
            }
            _ if cause.kind.code == INVALID_DATA_ACCEPTED => {
                format!("Requests that break the document are let through: {place}")
            }
            (_, Some(trigger)) => self.in_words(&trigger, &place),
            _ if cause.kind.code != crate::checks::NO_REPLY_IN_TIME => {
                format!("{}: {place}", lead.cause.summary)
            }
            _ => format!("{}: {place}", cause.kind.title),
        };
        let mut letters = title.chars();
        let title: String =
            letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect();
        printable(&shortened(&title)).into_owned()
    }

    fn in_words(&self, Trigger { parts, state, needs_data }: &Trigger, place: &str) -> String {
        let joined = |all: Vec<String>| all.join(" and ");
        let mut all_parts = parts.iter().chain(state.iter().flat_map(|it| &it.part));
        if let Some(TriggerPart { kind, .. }) = all_parts.next().filter(|_| self.is_wide) {
            return format!(
                "{kind} in any {}field",
                if kind.upsets_all_text() { "text " } else { "" }
            );
        }
        let earlier = state.iter().map(|Precondition { route, part }| match part {
            Some(part) => format!("{route} with {part}"),
            None => route.clone(),
        });
        let request = match parts.is_empty() {
            true if state.is_empty() && !needs_data => format!("any request to {place}"),
            true => place.to_owned(),
            false => {
                format!("{} of {place}", joined(parts.iter().map(ToString::to_string).collect()))
            }
        };
        match state.is_empty() {
            true if *needs_data => format!("{request}, with data that the run had stored"),
            true => request,
            false => format!("{request} after {}", joined(earlier.collect())),
        }
    }
}

/// The shrunk one; or else the suspect, unless a trial has cast doubt on it.
fn trigger(Member { variant, .. }: &Member) -> Option<Trigger> {
    let is_likely = matches!(
        variant.reproduces,
        Reproduces::NotTried | Reproduces::Alone | Reproduces::AfterSteps
    );
    let suspected = variant.variant.suspect.clone().filter(|_| is_likely);
    variant.trigger.clone().or(suspected.map(|part| Trigger::new(vec![part], Vec::new())))
}

/// An odd value in a parameter meets the same code in every operation that has that parameter.
fn identity(route: &str, Trigger { parts, state, .. }: &Trigger) -> String {
    let words =
        |part: &TriggerPart| format!("{:?} {} {:?}", part.place.location, part.place, part.kind);
    let is_shared = |part: &TriggerPart| {
        part.kind.is_odd() && !matches!(part.place.location, Location::Path | Location::Body)
    };
    let has_route = parts.is_empty() || !state.is_empty() || !parts.iter().all(is_shared);
    // Either way of updating leads to the same state.
    let earlier = state.iter().map(|it| {
        it.route.replacen("PATCH", "PUT", 1) + &it.part.as_ref().map(words).unwrap_or_default()
    });
    let mut lines: Vec<String> = parts.iter().map(words).chain(earlier).collect();
    lines.sort();
    lines.dedup();
    format!("{}\n{}", if has_route { route } else { "" }, lines.join("\n"))
}

/// Without a version's prefix, where the document has the same operation without it too.
fn route(run: &Run, op: OpId) -> String {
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
fn collection(route: &str) -> &str {
    let path = route.split_once(' ').map_or(route, |(_, path)| path).trim_end_matches('/');
    path.rsplit_once("/{").filter(|(_, key)| !key.contains('/')).map_or(path, |(above, _)| above)
}

fn circumstance(run: &Run, member: &Member) -> Option<Circumstance> {
    let (cause, variant) = (&member.cause.cause, member.variant);
    let is_read = run.api.operation(cause.op).method.is_safe() && cause.root == Root::Hidden;
    let is_load = match variant.reproduces {
        Reproduces::OnlyConcurrently => cause.may_be_load || is_read,
        Reproduces::NotAgain | Reproduces::NotTried => {
            cause.may_be_load && variant.variant.had_company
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
