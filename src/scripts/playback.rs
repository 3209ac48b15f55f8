//! Sends recorded test cases again, with new names, and with ids from the new replies.

use std::sync::Arc;

use fastrand::Rng;
use serde_json::Value;

use super::stand_ins::StandIns;
use super::{Answer, Content, Stage, Step};
use crate::auth::MASK;
use crate::checks::names_a_resource;
use crate::checks::rules::compare::{self, text_of};
use crate::document::Location;
use crate::exchange::{
    CaseParameter, Derivation, Exchange, Id, Intent, Origin, Place, Spot, TestCase,
};
use crate::generate::formatted;

/// How many copies of a request it takes to meet a race.
pub const COPIES: usize = 6;

#[derive(Clone)]
pub struct Playback {
    stage: Stage,
    rng: Rng,
    stand_ins: StandIns,
    /// Each with the id that it had in the record.
    played: Vec<(Id, Arc<Exchange>)>,
    /// The recorded ids still mean what they meant.
    is_in_run: bool,
    /// A step needed a value that no earlier one gave.
    pub lacked_a_value: bool,
    /// Nothing else is sent meanwhile.
    pub is_alone: bool,
}

impl Playback {
    pub fn in_run(stage: &Stage, seed: u64) -> Self {
        Self::new(stage, seed, true)
    }

    /// For steps read from a report, where the secrets that the run made up are masked.
    pub fn on_any_server(stage: &Stage, seed: u64) -> Self {
        let mut playback = Self::new(stage, seed, false);
        let password = formatted("password", &mut playback.rng).unwrap_or_default();
        playback.stand_ins.replace(&MASK.into(), &password.into());
        playback
    }

    fn new(stage: &Stage, seed: u64, is_in_run: bool) -> Self {
        Self {
            stage: stage.clone(),
            rng: Rng::with_seed(seed),
            stand_ins: StandIns::default(),
            played: Vec::new(),
            is_in_run,
            lacked_a_value: false,
            is_alone: false,
        }
    }

    /// A copy that goes on from here, and makes up other names.
    pub fn fork(&mut self) -> Self {
        Self { rng: self.rng.fork(), ..self.clone() }
    }

    pub fn stage(&self) -> &Stage {
        &self.stage
    }

    pub fn rng(&mut self) -> &mut Rng {
        &mut self.rng
    }

    pub fn exchanges(&self) -> impl Iterator<Item = &Arc<Exchange>> {
        self.played.iter().map(|(_, exchange)| exchange)
    }

    pub fn last(&self) -> Option<&Arc<Exchange>> {
        self.exchanges().last()
    }

    pub fn exchange_for(&self, recorded: Id) -> Option<&Arc<Exchange>> {
        self.played.iter().rfind(|(id, _)| *id == recorded).map(|(_, exchange)| exchange)
    }

    pub async fn play(&mut self, recorded: &TestCase) -> Option<Answer> {
        self.play_copies(recorded, 1).await
    }

    pub async fn play_copies(&mut self, recorded: &TestCase, copies: usize) -> Option<Answer> {
        let mut case = recorded.clone();
        // Outside its series, a step that expected a refusal is only a probe.
        if case.sequence.take().is_some() && case.intent == Intent::RefusalExpected {
            case.intent = Intent::Pushing;
        }
        let derived = self.derived_values(recorded);
        self.stand_ins.apply(&self.stage.run.api, &mut case, &mut self.rng);
        for (place, value, derivation) in derived {
            case.set(&place, value, Origin::Derived(Arc::new(derivation)));
        }
        let step = match copies {
            1 => Step::exact(case),
            _ => Step::of(case.op, Content::Together(Box::new(case), copies)),
        };
        let answer = self.stage.ask(Step { alone: self.is_alone && copies == 1, ..step }).await?;
        self.played.push((recorded.id, answer.exchange.clone()));
        let steering = &self.stage.run.steering.operations[recorded.op.0];
        if let Some(delay) = steering.delay_after_creating.filter(|_| answer.exchange.succeeded()) {
            self.stage.pause(delay).await;
        }
        Some(answer)
    }

    fn derived_values(&mut self, recorded: &TestCase) -> Vec<(Place, Value, Derivation)> {
        let mut derived = Vec::new();
        for (place, origin) in recorded.origins() {
            let Some((derivation, old)) = origin.derivation().zip(recorded.get(&place)) else {
                continue;
            };
            // An object that was sent back has been changed since; the ids in it are substituted.
            if old.is_object()
                || !names_a_resource(&place, derivation)
                    && self.exchange_for(derivation.from).is_none()
            {
                continue;
            }
            let (value, mut again) = match self.derive_again(derivation, old) {
                Some((new, derivation)) => {
                    self.stand_ins.replace(old, &new);
                    (new, derivation)
                }
                None if self.is_in_run => continue,
                // On this server the old id may be somebody's, so nothing may be written to it.
                None => {
                    self.lacked_a_value = true;
                    (old.clone(), Derivation { own: false, ..Derivation::clone(derivation) })
                }
            };
            again.own |= derivation.own && self.is_parent_of_ours(recorded, &place, &value);
            derived.push((place, value, again));
        }
        derived
    }

    /// A path may name anybody's thing on its way to a child that we made there, or to nothing.
    fn is_parent_of_ours(&self, recorded: &TestCase, place: &Place, parent: &Value) -> bool {
        let is_below =
            |key: &&CaseParameter| place.location == Location::Path && *key.name != *place.name();
        let Some(child) = compare::key(recorded).filter(is_below) else { return false };
        let Some(derivation) = child.origin.derivation() else { return !child.origin.is_given() };
        let creation = self.exchange_for(derivation.from).filter(|_| derivation.own);
        creation.is_some_and(|made| made.case().parameters.iter().any(|key| key.value == *parent))
    }

    fn derive_again(&self, derivation: &Derivation, old: &Value) -> Option<(Value, Derivation)> {
        let source = self.exchange_for(derivation.from).filter(|source| source.succeeded())?;
        let at = match &derivation.at {
            Spot::Reply(pointer) => {
                let wanted = self.stand_ins.new_for(old).unwrap_or(old);
                Spot::Reply(nearest_pointer(source.json.as_ref()?, pointer, wanted)?)
            }
            elsewhere => elsewhere.clone(),
        };
        let new = match (old, source.value_at(&at).filter(|new| !new.is_null())?) {
            (Value::String(_), new @ Value::Number(_)) => text_of(&new).into(),
            (Value::Number(_), Value::String(text)) => serde_json::from_str(&text).ok()?,
            (Value::Array(_), new) if !new.is_array() => vec![new].into(),
            (_, new) => new,
        };
        // A read may show anybody's things, unless it is a read of one of ours.
        let mut keys = source.case().parameters.iter().filter(|one| one.location == Location::Path);
        let shows_ours = !source.interaction.request.method.is_safe()
            || keys.any(|key| key.origin.derivation().is_some_and(|key| key.own))
            || self.is_in_run && new == *old;
        let (own, recipe) = (derivation.own && shows_ours, Some(Arc::new(source.recipe())));
        Some((new, Derivation { from: source.id(), at, own, recipe, ..derivation.clone() }))
    }
}

/// A list may have another order or length now. Of its items, takes the one that holds the wanted
/// value, else the one at the old index, else the first that has a value there at all.
fn nearest_pointer(json: &Value, pointer: &str, wanted: &Value) -> Option<String> {
    let steps: Vec<&str> = pointer.split('/').collect();
    let list = (1..steps.len()).find_map(|at| {
        let above = steps[..at].join("/");
        let length = json.pointer(&above)?.as_array()?.len();
        Some((
            above,
            length,
            steps[at + 1..].iter().map(|step| format!("/{step}")).collect::<String>(),
        ))
    });
    let Some((above, length, below)) = list else { return Some(pointer.to_owned()) };
    let items = || (0..length).map(|index| format!("{above}/{index}{below}"));
    let has_value = |pointer: &String| json.pointer(pointer).is_some_and(|value| !value.is_null());
    items()
        .find(|item| json.pointer(item).is_some_and(|value| text_of(value) == text_of(wanted)))
        .or_else(|| [pointer.to_owned()].into_iter().chain(items()).find(has_value))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_value_is_found_again_in_a_list_that_has_changed() {
        let list = json!({"items": [{"id": 4}, {"id": 7}, {"id": 9}]});
        let find = |pointer, wanted: i64| nearest_pointer(&list, pointer, &wanted.into());
        assert_eq!(find("/items/0/id", 9).unwrap(), "/items/2/id");
        assert_eq!(find("/items/1/id", 50).unwrap(), "/items/1/id");
        assert_eq!(find("/items/30/id", 50).unwrap(), "/items/0/id");
        assert_eq!(nearest_pointer(&json!([]), "/3/id", &1.into()), None);
    }
}
