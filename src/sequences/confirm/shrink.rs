//! Makes a failing request plainer, and so finds the values that set the fault off.

use std::collections::VecDeque;
use std::sync::Arc;

use serde_json::Value;

use super::attempts::{Attempts, Setup};
use super::earlier;
use crate::auth;
use crate::checks::{Precondition, Trigger, TriggerPart, ValueKind, is_a_key, trigger_of};
use crate::document::Location;
use crate::exchange::{Exchange, Input, Intent, Origin, Place, TestCase, inputs};
use crate::generate::{fresh_word, unused_key};
use crate::safety::Effect;
use crate::schema::Type;
use crate::text::shortened;

/// Just past the usual limits. Halving over these takes four attempts at most.
const SIZES: [u64; 14] =
    [1, 11, 21, 33, 65, 101, 129, 257, 1001, 4097, 1 << 16, 1 << 31, 1 << 32, 1 << 53];
const MOST_TRIGGERS_NAMED: usize = 3;
const LONGEST_VALUE_QUOTED: usize = 40;

/// Steps that showed the fault.
pub struct WorkingSteps {
    pub setup: Setup,
    pub case: TestCase,
    pub shown: Arc<Exchange>,
    /// The places whose values it has been seen to need.
    pub needed: Vec<Place>,
    /// An attempt may have changed the resources, so the setup is sent again before the next.
    pub is_spoilt: bool,
}

impl WorkingSteps {
    pub fn new(setup: Setup, case: TestCase, shown: Arc<Exchange>) -> Self {
        Self { setup, case, shown, needed: Vec::new(), is_spoilt: false }
    }

    /// The needed values, masked.
    pub fn in_words(&self) -> Option<String> {
        let masked = auth::for_output(&self.shown.interaction).test_case;
        let words = |place: &Place| match (masked.mutation.as_ref(), masked.get(place)) {
            (Some(change), _) if change.place == *place => trigger_of(change),
            (_, None) => format!("no {place}"),
            (_, Some(Value::String(text))) if text.len() > LONGEST_VALUE_QUOTED => {
                format!("{place} of {} characters", text.chars().count())
            }
            (_, Some(Value::Array(items))) if items.len() > 2 => {
                format!("{place} of {} items", items.len())
            }
            (_, Some(value)) => shortened(&format!("{place} = {value}")),
        };
        let is_named = (1..=MOST_TRIGGERS_NAMED).contains(&self.needed.len());
        is_named.then(|| self.needed.iter().map(words).collect::<Vec<_>>().join(" and "))
    }
}

/// One way to make a request plainer: a place, and its new value unless it is left out.
#[derive(Clone)]
pub struct Edit(pub Place, pub Option<(Value, Origin)>);

impl Edit {
    pub fn apply(&self, case: &mut TestCase) {
        let Self(place, new) = self.clone();
        if case.mutation.take_if(|change| place.holds(&change.place)).is_some() {
            case.intent = Intent::Pushing;
            case.body
                .iter_mut()
                .filter(|_| place.location == Location::Body)
                .for_each(|it| it.sent_as = None);
        }
        match new {
            Some((value, origin)) => case.set_in_text_too(&place, value, origin),
            None => drop(case.remove(&place)),
        }
    }
}

struct Shrinker<'s> {
    attempts: &'s mut Attempts,
    best: &'s mut WorkingSteps,
    inputs: Vec<Input>,
}

pub async fn shrink(attempts: &mut Attempts, best: &mut WorkingSteps) -> Trigger {
    let api = attempts.context.graph.api.clone();
    let inputs = inputs(&api, api.operation(best.case.op));
    let mut shrinker = Shrinker { attempts, best, inputs };
    shrinker.undo_mutation().await;
    let mut to_resize = Vec::new();
    // The mutation's place goes first, since the allowance may not last.
    for is_simplified in [false, true] {
        let known = if is_simplified { shrinker.best.needed.clone() } else { Vec::new() };
        if is_simplified {
            shrinker.simplify().await;
        }
        for place in shrinker.best.needed.clone().into_iter().filter(|it| !known.contains(it)) {
            if !shrinker.make_ordinary(&place).await {
                to_resize.push(place);
            }
        }
    }
    for place in to_resize {
        shrinker.resize(&place).await;
    }
    earlier::simplify(attempts, best).await;
    let mut state = earlier::needed_values(attempts, best).await;
    let route =
        |write: &Arc<TestCase>| Precondition { route: api.operation(write.op).route(), part: None };
    let writes: Vec<_> = best.setup.writes.iter().map(route).collect();
    state.extend(
        writes
            .into_iter()
            .filter(|it| state.iter().all(|known| known.route != it.route))
            .collect::<Vec<_>>(),
    );
    let mut parts: Vec<_> =
        best.needed.iter().map(|place| TriggerPart::at(&api, &best.case, place)).collect();
    if let [one, other] = &best.needed[..]
        && best.case.get(one).is_some_and(|value| Some(value) == best.case.get(other))
        && parts.iter().all(|part| !part.kind.is_odd())
    {
        parts = vec![TriggerPart { place: one.clone(), kind: ValueKind::EmptyRange }];
    }
    Trigger::new(parts, state)
}

/// On the same resources, or else on new ones.
pub async fn shows_again(attempts: &mut Attempts, steps: &mut WorkingSteps) -> bool {
    let case = steps.case.clone();
    let mut shrinker = Shrinker { attempts, best: steps, inputs: Vec::new() };
    if shrinker.adopts(case.clone()).await {
        return true;
    }
    shrinker.best.is_spoilt = true;
    !shrinker.best.setup.cases.is_empty() && shrinker.adopts(case).await
}

impl Shrinker<'_> {
    async fn adopts(&mut self, case: TestCase) -> bool {
        if std::mem::take(&mut self.best.is_spoilt) {
            let Setup { cases, writes, .. } = self.best.setup.clone();
            let Some(anew) = self.attempts.play(cases, writes).await else { return false };
            // The steps that are told must be of one playing.
            let mut best = WorkingSteps::new(anew, self.best.case.clone(), self.best.shown.clone());
            best.needed.clone_from(&self.best.needed);
            let was = std::mem::replace(self.best, best);
            let is_adopted = Box::pin(self.adopts(case)).await;
            if !is_adopted {
                *self.best = WorkingSteps { is_spoilt: true, ..was };
            }
            return is_adopted;
        }
        let mut playback = self.best.setup.playback.fork();
        let shown = self.attempts.send(&mut playback, &case, 1).await;
        let effect = self.attempts.context.graph.model(case.op).effect;
        let may_spoil = effect == Effect::Removes
            || effect == Effect::Changes && !self.best.setup.cases.is_empty()
            || effect != Effect::Reads && !self.best.setup.writes.is_empty();
        self.best.is_spoilt = may_spoil && playback.last().is_some_and(|last| last.succeeded());
        shown.map(|shown| (self.best.case, self.best.shown) = (case, shown)).is_some()
    }

    async fn adopts_edits(&mut self, edits: &[Edit]) -> bool {
        let mut case = self.best.case.clone();
        edits.iter().for_each(|edit| edit.apply(&mut case));
        self.adopts(case).await
    }

    fn input(&self, place: &Place) -> Option<&Input> {
        self.inputs.iter().find(|input| input.place == *place)
    }

    /// A server error may have met a mutation by chance.
    async fn undo_mutation(&mut self) {
        let case = &self.best.case;
        let Some(place) = case.mutation.as_ref().map(|it| it.place.clone()) else { return };
        let is_optional = self.input(&place).is_some_and(|it| !it.required && !it.essential);
        if let Some(case) = rightly_labelled(self.attempts, case) {
            let needed = (!self.adopts(case).await).then_some(place);
            return self.best.needed.extend(needed);
        }
        let is_repeat = case.mutation.as_ref().is_some_and(|change| change.operator == "repeated");
        let edit = match is_optional && case.get(&place).is_some() {
            true => Some(Edit(place.clone(), None)),
            false => reversion(self.attempts, case, &place),
        };
        match edit {
            _ if is_repeat => self.best.case.mutation = None,
            Some(edit) if self.adopts_edits(std::slice::from_ref(&edit)).await => {}
            _ => self.best.needed.push(place),
        }
    }

    /// Tries all edits at once, then halves.
    async fn simplify(&mut self) {
        let mut groups = VecDeque::from([self.edits_in(None)]);
        while let Some(mut group) = groups.pop_front().filter(|_| self.attempts.can_go_on()) {
            if group.is_empty() || self.adopts_edits(&group).await {
                continue;
            }
            if let [Edit(place, _)] = &group[..] {
                self.best.needed.retain(|holder| !holder.holds(place));
                self.best.needed.push(place.clone());
                groups.push_back(self.edits_in(Some(place)));
            } else {
                groups.push_front(group.split_off(group.len() / 2));
                groups.push_front(group);
            }
        }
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
            let mutated = case.mutation.as_ref().map(|it| &it.place).filter(|it| place.holds(it));
            if mutated == Some(place)
                || origin.is_given()
                || is_verbatim && place.location == Location::Body
            {
                continue;
            } else if !input.required && !input.essential && mutated.is_none() {
                edits.push(Edit(place.clone(), None));
            } else if value.as_object().is_some_and(|it| !it.is_empty()) || value.get(0).is_some() {
                edits.extend(self.edits_in(Some(place)));
            } else if !is_a_key(place, origin)
                && !origin.is(&Origin::ABSENT)
                && case.mutation.is_none()
            {
                edits.extend(
                    reversion(self.attempts, case, place)
                        .filter(|Edit(_, new)| new.iter().all(|it| it.0 != *value)),
                );
            }
        }
        edits
    }

    /// Whether an ordinary value fails too: a NUL in a number is only a word in a number.
    async fn make_ordinary(&mut self, place: &Place) -> bool {
        let (api, case) = (self.attempts.context.graph.api.clone(), &self.best.case);
        let kind = ValueKind::at(&api, case, place);
        let Some((value, input)) = case.get(place).zip(self.input(place)) else { return false };
        let (shape, is_key) = (api.schemas.shape(input.schema), place.location == Location::Path);
        let is_number = matches!(shape.main_type, Some(Type::Integer | Type::Number));
        let rng = self.attempts.blank.rng();
        let ordinary = match value {
            _ if !kind.is_odd() && kind != ValueKind::LargeNumber
                || kind == ValueKind::UnknownKey =>
            {
                return true;
            }
            Value::Number(_) if is_number && is_key => unused_key(shape, rng),
            Value::Number(_) if is_number => Some(1.into()),
            Value::String(_) if kind != ValueKind::WrongType => Some(fresh_word(rng).into()),
            _ => None,
        };
        let origin = if is_key { Origin::ABSENT } else { Origin::FRESH };
        let Some(ordinary) = ordinary else { return false };
        self.adopts_edits(&[Edit(place.clone(), Some((ordinary, origin)))]).await
    }

    async fn resize(&mut self, place: &Place) {
        let case = self.best.case.clone();
        let Some((value, origin)) = case.get(place).zip(case.origin(place)) else { return };
        if origin.derivation().is_some() || place.location == Location::Path {
            return;
        }
        let smaller: Vec<Value> = SIZES.iter().map_while(|&size| cut(value, size)).collect();
        let (mut too_small, mut enough) = (0, smaller.len());
        while too_small < enough && self.attempts.can_go_on() {
            let middle = (too_small + enough) / 2;
            let edit = Edit(place.clone(), Some((smaller[middle].clone(), origin.clone())));
            if self.adopts_edits(&[edit]).await { enough = middle } else { too_small = middle + 1 }
        }
    }
}

/// A body that was sent under a wrong media type, under that of an accepted request.
fn rightly_labelled(attempts: &Attempts, case: &TestCase) -> Option<TestCase> {
    let mut case = TestCase { intent: Intent::Pushing, ..case.clone() };
    case.mutation.take().filter(|change| change.operator == "wrongContentType")?;
    let (body, accepted) = (case.body.as_mut()?, attempts.shared.accepted(case.op)?);
    (body.media_type, body.sent_as) = (accepted.body.as_ref()?.media_type.clone(), None);
    Some(case)
}

/// The value of an accepted request. Its keys are for the resources of that request.
pub fn reversion(attempts: &Attempts, case: &TestCase, place: &Place) -> Option<Edit> {
    let accepted = attempts.shared.accepted(case.op)?;
    let origin = accepted.origin(place).filter(|origin| !is_a_key(place, origin))?;
    let origin = if origin.derivation().is_some() { &Origin::RANDOM } else { origin };
    let has_keys =
        accepted.pieces.iter().any(|it| place.holds(&it.place) && is_a_key(&it.place, &it.origin));
    let is_relabelled = case
        .body
        .as_ref()
        .zip(accepted.body.as_ref())
        .is_some_and(|(a, b)| a.media_type != b.media_type);
    let value = accepted.get(place).filter(|_| !has_keys && !is_relabelled)?;
    Some(Edit(place.clone(), Some((value.clone(), origin.clone()))))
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
