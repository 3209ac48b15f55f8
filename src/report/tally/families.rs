//! When bugs with different identities are plainly one to a reader, and are shown as one.

use super::bug_key::{collection, id, route, trigger};
use super::bugs::Member;
use crate::checks::expected::values::FALSY;
use crate::checks::{
    AUTH_NOT_ENFORCED, DUPLICATE_ACCEPTED, PROTECTED_FIELD_SET, Precondition, RACE,
    REFUSED_WRITE_APPLIED, Reproduces, Root, STALE_WRITE, Trigger, TriggerPart, VALUE_LOST,
    ValueKind,
};
use crate::document::{Location, Method, OpId};
use crate::exchange::Place;
use crate::feedback::ErrorKind;
use crate::run::Run;
use crate::safety::Effect;

/// So many that fail alike are no coincidence.
const SEVERAL: usize = 3;
/// It takes more where they are less alike.
const MANY: usize = 4;
/// So many reads that need no credential are a design, which the document fails to state.
const MANY_OPEN: usize = 5;
const WORDS_OF_AN_OPENING: usize = 5;

#[derive(Clone, PartialEq, Eq)]
pub enum Likeness {
    /// One kind of value, wherever it goes.
    Value(ValueKind),
    /// Any of several kinds, in one place.
    Place(String),
    /// Kinds that one check would catch, in one place.
    Class,
    /// One kind, in several places of one resource.
    Neighbours,
    /// Whatever is sent to several operations of one resource.
    Operations,
    /// Messages that begin alike.
    Message,
    /// Reads with no credential, under security that is stated for the whole API.
    PublicReads,
}

#[derive(Clone)]
pub struct Family {
    pub id: String,
    pub likeness: Likeness,
    /// How many bugs it takes.
    pub fewest: usize,
    /// What must differ between two bugs for both to count.
    pub variety: Option<String>,
}

impl Family {
    /// Whether a baseline that has the family has any new member too.
    pub fn is_open(&self) -> bool {
        matches!(self.likeness, Likeness::Value(_) | Likeness::Place(_) | Likeness::PublicReads)
    }
}

/// Those that a bug may be of, the one that it would rather join first.
pub fn families(run: &Run, lead: &Member, operations: usize) -> Vec<Family> {
    let cause = &lead.cause.cause;
    let (operation, route) = (run.api.operation(cause.op), route(run, cause.op));
    // A crash is the same one whether it shows as 500 or 503.
    let code = if cause.kind.is_crash() { 100 } else { cause.kind.code };
    let family = |likeness, fewest, what: String| Family {
        id: id(code, &what),
        likeness,
        fewest,
        variety: None,
    };
    if cause.kind.code == AUTH_NOT_ENFORCED {
        let is_public = operation.inherits_security && !changes_data(run, cause.op);
        return Vec::from_iter(
            is_public.then(|| family(Likeness::PublicReads, MANY_OPEN, "public reads".into())),
        );
    } else if (VALUE_LOST..=PROTECTED_FIELD_SET).contains(&code)
        || [REFUSED_WRITE_APPLIED, STALE_WRITE, RACE, DUPLICATE_ACCEPTED].contains(&code)
            && operation.method != Method::Post
    {
        // The ways of writing one resource share their code.
        let noun = collection(&route).rsplit('/').next().unwrap_or_default();
        let alike = family(Likeness::Class, 2, format!("/{noun} {}", cause.summary));
        // One test of a value's truth drops all three.
        let is_falsy = code == VALUE_LOST && FALSY.iter().any(|it| cause.summary.starts_with(it));
        let falsy = family(Likeness::Class, 2, format!("/{noun} falsy"));
        let falsy = is_falsy.then(|| Family { variety: Some(cause.summary.clone()), ..falsy });
        return falsy.into_iter().chain([alike]).collect();
    } else if !cause.kind.is_crash() {
        return Vec::new();
    }
    let (trigger, home, mut all) = (trigger(lead), collection(&route), Vec::new());
    if let Some(TriggerPart { kind, place }) = trigger.as_ref().and_then(only_part) {
        let wide = if *kind == ValueKind::LargeNumber { &ValueKind::HugeNumber } else { kind };
        let anywhere = |fewest, words| {
            family(Likeness::Value(wide.clone()), fewest, format!("{wide:?} anywhere {words}"))
        };
        match &cause.root {
            _ if kind.upsets_all_text() => all.push(anywhere(1, "")),
            Root::OfOperation(words) if kind.is_odd() => all.push(anywhere(2, words)),
            Root::Hidden if kind.is_extreme() => all.push(anywhere(SEVERAL, "")),
            _ => {}
        }
        // Bodies are read by one piece of code, before any operation's own.
        if *kind == ValueKind::Malformed && *place == Place::body() {
            all.push(family(Likeness::Class, 2, "malformed body".into()));
        }
        let scope =
            if matches!(place.location, Location::Path | Location::Body) { home } else { "" };
        if let Root::Shared(_) = cause.root {
            // One careless use of a value can fail with many messages.
            all.push(family(Likeness::Class, 2, format!("{route} {place}")));
        } else {
            let class = class(kind);
            let any_kind = format!("{scope} {place} any kind");
            let any_kind = family(Likeness::Place(place.to_string()), SEVERAL, any_kind);
            all.push(Family { variety: Some(format!("{kind:?}")), ..any_kind });
            let any_place =
                family(Likeness::Neighbours, SEVERAL, format!("{home} {class} any place"));
            all.push(Family { variety: Some(place.to_string()), ..any_place });
            if scope.is_empty() && operations >= SEVERAL {
                all.push(family(Likeness::Neighbours, 2, format!("{:?} {class}", place.location)));
            }
            // A nested name is no coincidence, wherever it recurs.
            let scope = if kind.is_odd() || place.segments.len() > 1 { "" } else { scope };
            all.push(family(Likeness::Class, 2, format!("{scope} {place} {class}")));
            // What parses one parameter fails alike on a word, a sign and too many digits.
            if matches!(place.location, Location::Query | Location::Header) {
                all.push(family(Likeness::Class, 2, format!("{route} {place}")));
            }
            // The keys of all resources are parsed alike.
            if place.location == Location::Path && *kind == ValueKind::WrongType {
                let any_key = family(Likeness::Class, SEVERAL, "key of the wrong type".into());
                all.insert(0, Family { variety: Some(home.to_owned()), ..any_key });
            }
            if kind.is_odd_text() {
                all.insert(0, family(Likeness::Neighbours, MANY, format!("{home} odd text")));
            }
        }
    }
    if trigger.as_ref().is_some_and(|it| it.needs_data && it.parts.is_empty()) {
        all.push(family(Likeness::Operations, 2, format!("{} stored data", cause.summary)));
    }
    let is_for_any = trigger.is_some_and(|it| {
        it.state.is_empty() && it.parts.iter().all(|it| it.kind == ValueKind::UnknownKey)
    });
    let is_a_reference = cause.summary.to_lowercase().contains("foreign key");
    match &cause.root {
        Root::Shared(words) if !is_a_reference && !words.contains("unique") && !is_a_race(lead) => {
            let opening: Vec<_> = words.split(' ').take(WORDS_OF_AN_OPENING).collect();
            all.push(family(Likeness::Message, SEVERAL, format!("begins {}", opening.join(" "))));
        }
        // Values are checked and then inserted, wherever the API creates something.
        Root::Shared(words) if is_a_race(lead) && ErrorKind::Duplicate.is_said_in(words) => {
            all.push(family(Likeness::Message, 2, "duplicates at once".into()));
        }
        // A reference is not looked up, in a habit that the message does not place.
        Root::OfOperation(words) if is_a_reference => {
            all.push(family(Likeness::Message, SEVERAL, words.clone()));
        }
        Root::Hidden | Root::OfOperation(_) if is_for_any => {
            let item = route
                .split_once(' ')
                .and_then(|(_, path)| path.rsplit_once('}'))
                .map_or(home, |(item, _)| item);
            all.insert(0, family(Likeness::Operations, SEVERAL, format!("{item} any request")));
        }
        _ => {}
    }
    if matches!(cause.root, Root::Shared(_)) && is_set_off_by_its_body(lead) {
        // An operation that lets one error after another through lacks one handler.
        let of_body = family(Likeness::Neighbours, MANY, format!("{route} any error in the body"));
        let is_narrower = |it: &Family| !matches!(it.likeness, Likeness::Value(_));
        let at = all.iter().position(is_narrower).filter(|_| operations == 1);
        all.insert(at.unwrap_or(all.len()), of_body);
    }
    all
}

fn is_set_off_by_its_body(lead: &Member) -> bool {
    let is_in_body = |it: &TriggerPart| it.place.location == Location::Body;
    trigger(lead).is_some_and(|it| {
        it.state.is_empty() && !it.parts.is_empty() && it.parts.iter().all(is_in_body)
    })
}

/// The one value that it takes, in the failing request or in an earlier one.
fn only_part(Trigger { parts, state, .. }: &Trigger) -> Option<&TriggerPart> {
    let telling: Vec<_> = parts.iter().filter(|it| it.kind != ValueKind::UnknownKey).collect();
    match (&parts[..], &telling[..], &state[..]) {
        ([part], ..) | (_, &[part], _) | ([], _, [Precondition { part: Some(part), .. }]) => {
            Some(part)
        }
        _ => None,
    }
}

fn is_a_race(lead: &Member) -> bool {
    match lead.variant.reproduces {
        Reproduces::OnlyConcurrently | Reproduces::NotAgain => true,
        Reproduces::NotTried => {
            lead.variant.variant.had_company
                && ErrorKind::Duplicate.is_said_in(&lead.cause.cause.summary)
        }
        _ => false,
    }
}

/// A POST that creates nothing may only be a long question.
pub fn changes_data(run: &Run, op: OpId) -> bool {
    let operation = run.api.operation(op);
    let asks = operation.method == Method::Post
        && operation.summary.as_deref().is_some_and(|it| it.starts_with("Get "));
    run.policy.of(op).effect != Effect::Reads && !asks
}

fn class(kind: &ValueKind) -> String {
    use ValueKind::*;
    match kind {
        Null | WrongType | Missing => "shape".to_owned(),
        Any | UnknownKey | OffFormat => "ordinary".to_owned(),
        Empty | Blank => "empty".to_owned(),
        HugeNumber | LargeNumber => "large".to_owned(),
        other => format!("{other:?}"),
    }
}
