//! Sends recorded test cases again, with new names, and with ids from the new replies.

use std::sync::Arc;

use fastrand::Rng;
use serde_json::Value;

use super::reach::proofs;
use super::stand_ins::StandIns;
use super::{Answer, SequenceContext};
use crate::auth::MASK;
use crate::checks::names_a_resource;
use crate::checks::rules::compare::text_of;
use crate::exchange::{
    Derivation, Exchange, Id, Intent, Origin, Place, Spot, Step, StepContent, TestCase,
};
use crate::generate::formatted;
use crate::safety::Veto;

/// How many copies of a request it takes to meet a race.
pub const COPIES: usize = 6;

#[derive(Clone)]
pub struct Playback {
    context: SequenceContext,
    rng: Rng,
    stand_ins: StandIns,
    /// Each with the id that it had in the record.
    played: Vec<(Id, Arc<Exchange>)>,
    /// The recorded ids still mean what they meant.
    is_in_run: bool,
    /// A step needed a value that no earlier one gave.
    pub lacked_a_value: bool,
    /// What kept the last step from leaving.
    pub veto: Option<Veto>,
    /// A step named another external resource than the recorded one did.
    pub named_another: bool,
}

impl Playback {
    pub fn in_run(context: &SequenceContext, seed: u64) -> Self {
        Self::new(context, seed, true)
    }

    /// For steps read from a report, where the secrets that the run made up are masked.
    pub fn on_any_server(context: &SequenceContext, seed: u64) -> Self {
        let mut playback = Self::new(context, seed, false);
        let password = formatted("password", &mut playback.rng).unwrap_or_default();
        playback.stand_ins.replace(&MASK.into(), &password.into());
        playback
    }

    fn new(context: &SequenceContext, seed: u64, is_in_run: bool) -> Self {
        Self {
            context: context.clone(),
            rng: Rng::with_seed(seed),
            stand_ins: StandIns::default(),
            played: Vec::new(),
            is_in_run,
            lacked_a_value: false,
            veto: None,
            named_another: false,
        }
    }

    /// A copy that goes on from here, and makes up other names.
    pub fn fork(&mut self) -> Self {
        Self { rng: self.rng.fork(), ..self.clone() }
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
        self.play_copies(recorded, 1, false).await
    }

    /// With nothing else in flight, or as so many copies at once.
    pub async fn play_last(&mut self, recorded: &TestCase, copies: usize) -> Option<Answer> {
        self.play_copies(recorded, copies, copies == 1).await
    }

    /// The request as it would be played now.
    pub fn prepare(&mut self, recorded: &TestCase) -> TestCase {
        let mut case = TestCase { expects: None, ..recorded.clone() };
        // Outside its sequence, a step that expected a refusal is only exploratory.
        if case.sequence.take().is_some() && case.intent == Intent::RefusalExpected {
            case.intent = Intent::Pushing;
        }
        let derived = self.derived_values(recorded);
        self.stand_ins.apply(&self.context.graph.api, &mut case, &mut self.rng);
        for (place, value, derivation) in derived {
            case.set_in_text_too(&place, value, Origin::Derived(Arc::new(derivation)));
        }
        case
    }

    async fn play_copies(
        &mut self,
        recorded: &TestCase,
        copies: usize,
        alone: bool,
    ) -> Option<Answer> {
        let case = self.prepare(recorded);
        let step = match copies {
            1 => Step::exact(case.clone()),
            _ => Step::of(case.op, StepContent::Together(Box::new(case.clone()), copies)),
        };
        let step = Step { alone, is_examined: !self.is_in_run, ..step };
        let mut answer = self.context.attempt(step.clone()).await;
        if let Err(Some(veto)) = answer
            && !self.is_in_run
        {
            let earlier: Vec<_> = self.exchanges().cloned().collect();
            proofs::earn(&self.context, veto, &case, &earlier, self.rng.fork()).await;
            answer = self.context.attempt(step).await;
        }
        self.veto = answer.as_ref().err().copied().flatten();
        let answer = answer.ok()?;
        self.played.push((recorded.id, answer.exchange.clone()));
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
            let (value, again) = match self.derive_again(derivation, old) {
                Some((new, derivation)) => {
                    self.named_another |= !derivation.own
                        && names_a_resource(&place, &derivation)
                        && *old != new
                        && self.stand_ins.new_for(old).is_none()
                        && self.is_read(derivation.from);
                    self.stand_ins.replace(old, &new);
                    (new, derivation)
                }
                None if self.is_in_run => {
                    self.lacked_a_value |= self.exchange_for(derivation.from).is_some();
                    continue;
                }
                // On this server the old id may be somebody's, which the gate knows.
                None => {
                    self.lacked_a_value = true;
                    (old.clone(), Derivation::clone(derivation))
                }
            };
            derived.push((place, value, again));
        }
        derived
    }

    fn is_read(&self, id: Id) -> bool {
        self.exchanges().any(|it| it.id() == id && it.interaction.request.method.is_safe())
    }

    fn derive_again(&self, derivation: &Derivation, old: &Value) -> Option<(Value, Derivation)> {
        let source = self.exchange_for(derivation.from).filter(|source| source.succeeded())?;
        let at = match &derivation.at {
            Spot::Reply(pointer) => {
                let wanted = self.stand_ins.new_for(old).unwrap_or(old);
                Spot::Reply(nearest_pointer(source.json()?, pointer, wanted)?)
            }
            elsewhere => elsewhere.clone(),
        };
        let new = match (old, source.value_at(&at).filter(|new| !new.is_null())?) {
            (Value::String(_), new @ Value::Number(_)) => text_of(&new).into(),
            (Value::Number(_), Value::String(text)) => serde_json::from_str(&text).ok()?,
            (Value::Array(_), new) if !new.is_array() => vec![new].into(),
            (_, new) => new,
        };
        let recipe = Some(Arc::new(source.recipe()));
        Some((new, Derivation { from: source.id(), at, recipe, ..derivation.clone() }))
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
