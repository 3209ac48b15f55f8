//! Makes a failing request smaller, and so finds the values that set the fault off.

use std::collections::VecDeque;
use std::sync::Arc;

use serde_json::Value;

use super::attempts::Attempts;
use crate::auth;
use crate::checks::trigger_of;
use crate::document::Location;
use crate::exchange::{Exchange, Input, Intent, Origin, Place, TestCase, inputs};
use crate::sequences::playback::Playback;
use crate::text::shortened;

/// Just past the usual limits. Halving over these takes four attempts at most.
const SIZES: [u64; 14] =
    [1, 11, 21, 33, 65, 101, 129, 257, 1001, 4097, 1 << 16, 1 << 31, 1 << 32, 1 << 53];
const MOST_TRIGGERS_NAMED: usize = 3;
const LONGEST_VALUE_QUOTED: usize = 40;

pub struct Shrunk {
    pub case: TestCase,
    pub shown: Arc<Exchange>,
    pub trigger: Option<String>,
}

/// One way to make a request plainer.
#[derive(Clone)]
enum Edit {
    Remove(Place),
    /// Puts in the value of an accepted request.
    Revert(Place, Value, Origin),
}

impl Edit {
    fn apply(&self, case: &mut TestCase) {
        match self {
            Self::Remove(place) => drop(case.remove(place)),
            Self::Revert(place, value, origin) => case.set(place, value.clone(), origin.clone()),
        }
    }
}

struct Shrinker<'s> {
    attempts: &'s mut Attempts,
    setup: &'s mut Playback,
    best: Shrunk,
    inputs: Vec<Input>,
    accepted: Option<&'s TestCase>,
    mutated: Option<Place>,
}

pub async fn shrink(
    attempts: &mut Attempts,
    setup: &mut Playback,
    start: Shrunk,
    accepted: Option<&TestCase>,
) -> Shrunk {
    let api = &setup.context().graph.api;
    let inputs = inputs(api, api.operation(start.case.op));
    let mutated = start.case.mutation.as_ref().map(|change| change.place.clone());

    let mut shrinker = Shrinker { attempts, setup, best: start, inputs, accepted, mutated };

    shrinker.undo_mutation().await;
    let mut needed = shrinker.simplify().await;
    needed.extend(shrinker.mutated.clone());
    // What the API wrongly accepts is as small as the document's limit lets it be.
    let mut is_resized = false;
    for place in needed.iter().filter(|_| !shrinker.best.shown.succeeded()).collect::<Vec<_>>() {
        is_resized |= shrinker.resize(place).await;
    }
    let trigger = match &shrinker.best.case.mutation {
        Some(change) if needed == [change.place.clone()] && !is_resized => Some(trigger_of(change)),
        _ => in_words(&needed, &shrinker.best.shown),
    };
    Shrunk { trigger, ..shrinker.best }
}

impl Shrinker<'_> {
    async fn adopts(&mut self, case: TestCase) -> bool {
        let Some(shown) = self.attempts.send(&mut self.setup.fork(), &case).await else {
            return false;
        };
        self.best = Shrunk { case, shown, trigger: None };
        true
    }

    /// A server error may have met a mutation by chance.
    async fn undo_mutation(&mut self) {
        let Some(place) = self.mutated.clone().filter(|_| !self.best.shown.succeeded()) else {
            return;
        };
        let mut case =
            TestCase { mutation: None, intent: Intent::Pushing, ..self.best.case.clone() };
        let is_optional = self
            .inputs
            .iter()
            .any(|input| input.place == place && !input.required && !input.essential);
        let edit = match case.get(&place) {
            Some(_) if is_optional => Some(Edit::Remove(place)),
            value => self.reversion(&place, value.unwrap_or(&Value::Null)),
        };
        let Some(edit) = edit else { return };
        edit.apply(&mut case);
        if self.adopts(case).await {
            self.mutated = None;
        }
    }

    /// Tries all edits at once, then halves. Gives the places that the fault was seen to need.
    async fn simplify(&mut self) -> Vec<Place> {
        let mut needed = Vec::new();
        let mut groups = VecDeque::from([self.edits_in(None)]);
        while let Some(mut group) = groups.pop_front().filter(|_| self.attempts.can_go_on()) {
            let mut case = self.best.case.clone();
            group.iter().for_each(|edit| edit.apply(&mut case));
            if group.is_empty() || self.adopts(case).await {
                continue;
            }
            if let [Edit::Remove(place) | Edit::Revert(place, ..)] = &group[..] {
                let inside = self.edits_in(Some(place));
                needed.retain(|holder: &Place| !holder.holds(place));
                needed.push(place.clone());
                groups.push_back(inside);
            } else {
                groups.push_front(group.split_off(group.len() / 2));
                groups.push_front(group);
            }
        }
        needed
    }

    /// The outermost edits inside a place, or in the whole request.
    fn edits_in(&self, holder: Option<&Place>) -> Vec<Edit> {
        let case = &self.best.case;
        let is_verbatim = case.body.as_ref().is_some_and(|body| body.sent_as.is_some());
        let mut edits = Vec::new();
        for input in self.inputs.iter().filter(|input| input.place.parent().as_ref() == holder) {
            let place = &input.place;
            let (Some(value), Some(origin)) = (case.get(place), case.origin(place)) else {
                continue;
            };
            let mutated = self.mutated.as_ref().filter(|mutated| place.holds(mutated));
            if mutated == Some(place)
                || origin.is_given()
                || is_verbatim && place.location == Location::Body
            {
                continue;
            } else if !input.required && !input.essential && mutated.is_none() {
                edits.push(Edit::Remove(place.clone()));
            } else if value.is_object() || value.get(0).is_some() {
                edits.extend(self.edits_in(Some(place)));
            } else if origin.derivation().is_none()
                && !origin.is(&Origin::ABSENT)
                && case.mutation.is_none()
            {
                edits.extend(self.reversion(place, value));
            }
        }
        edits
    }

    fn reversion(&self, place: &Place, value: &Value) -> Option<Edit> {
        let accepted = self.accepted?;
        let plain = accepted.get(place).filter(|plain| *plain != value)?;
        let origin = accepted.origin(place).filter(|origin| origin.derivation().is_none())?;
        Some(Edit::Revert(place.clone(), plain.clone(), origin.clone()))
    }

    /// Whether a shorter or smaller value was found to do.
    async fn resize(&mut self, place: &Place) -> bool {
        let case = self.best.case.clone();
        let Some((value, origin)) = case.get(place).zip(case.origin(place)) else { return false };
        if origin.derivation().is_some() || place.location == Location::Path {
            return false;
        }
        let smaller: Vec<Value> = SIZES.iter().map_while(|&size| cut(value, size)).collect();
        let (mut too_small, mut enough) = (0, smaller.len());
        while too_small < enough && self.attempts.can_go_on() {
            let middle = (too_small + enough) / 2;
            let mut candidate = self.best.case.clone();
            candidate.set(place, smaller[middle].clone(), origin.clone());
            if self.adopts(candidate).await { enough = middle } else { too_small = middle + 1 }
        }
        enough < smaller.len()
    }
}

/// The value at that size, if it is large and that is smaller.
fn cut(value: &Value, size: u64) -> Option<Value> {
    const LARGE: usize = 20;
    let length = usize::try_from(size).ok()?;
    match value {
        Value::String(text) if text.chars().count() > length.max(LARGE) => {
            Some(text.chars().take(length).collect::<String>().into())
        }
        Value::Array(items) if items.len() > length.max(2) => Some(items[..length].into()),
        Value::Number(number) => {
            let number = number.as_f64().filter(|n| n.abs() > length.max(LARGE * 5) as f64)?;
            Some((size as i64 * number.signum() as i64).into())
        }
        _ => None,
    }
}

fn in_words(places: &[Place], shown: &Exchange) -> Option<String> {
    let masked = auth::for_output(&shown.interaction).test_case;
    let words = |place: &Place| match masked.get(place) {
        None => format!("no {place}"),
        Some(Value::String(text)) if text.len() > LONGEST_VALUE_QUOTED => {
            format!("{place} of {} characters", text.chars().count())
        }
        Some(Value::Array(items)) if items.len() > 2 => format!("{place} of {} items", items.len()),
        Some(value) => shortened(&format!("{place} = {value}")),
    };
    let is_named = (1..=MOST_TRIGGERS_NAMED).contains(&places.len());
    is_named.then(|| places.iter().map(words).collect::<Vec<_>>().join(" and "))
}
