//! Repairing one operation's refused requests, and keeping the repairs that helped.

use std::mem::{Discriminant, discriminant};

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::refusal::{Complaint, complaints};
use super::remedy::{Remedy, Workshop};
use super::rules;
use crate::checks::message;
use crate::document::Location;
use crate::exchange::{Exchange, Id, Input, Origin, Place, TestCase};
use crate::schema::{Schemas, Type};

const MOST_LESSONS: usize = 64;
const MOST_REMEMBERED: usize = 2048;

#[derive(Clone, Debug)]
struct Lesson {
    place: Place,
    remedy: Remedy,
}

/// A repaired request on its way.
struct Trial {
    lessons: Vec<Lesson>,
    /// What the API said before the repair.
    refusal: String,
    /// The lessons come from what it said, not from a guess.
    is_informed: bool,
}

#[derive(Default)]
pub struct Lessons {
    kept: Vec<Lesson>,
    trials: FxHashMap<Id, Trial>,
    tries: FxHashMap<(Place, Discriminant<Remedy>), u32>,
}

impl Lessons {
    pub fn apply(&self, case: &mut TestCase, workshop: &mut Workshop) {
        for Lesson { place, remedy } in &self.kept {
            let is_needed = matches!(remedy, Remedy::Supply | Remedy::Complete | Remedy::Refer)
                || *place == Place::body();
            let is_held = place.parent().is_none_or(|parent| case.get(&parent).is_some());
            if is_held && (is_needed || case.get(place).is_some()) {
                workshop.apply(remedy, place, case);
            }
        }
    }

    /// The places that have been given this remedy.
    pub fn places(&self, remedy: Remedy) -> Vec<Place> {
        let lessons = self.kept.iter().chain(self.trials.values().flat_map(|trial| &trial.lessons));
        lessons
            .filter(|lesson| lesson.remedy == remedy)
            .map(|lesson| lesson.place.clone())
            .collect()
    }

    /// Changes `case`, a copy of the refused one, by what the refusal says, or else by a guess.
    /// Says whether the refusal named a field.
    pub fn repair(
        &mut self,
        refused: &Exchange,
        case: &mut TestCase,
        workshop: &mut Workshop,
    ) -> bool {
        if self.tries.len() > MOST_REMEMBERED || self.trials.len() > MOST_REMEMBERED {
            self.tries.clear();
            self.trials.clear();
        }
        let text =
            refused.interaction.outcome.body().and_then(|body| body.text()).unwrap_or_default();
        let mut lessons: Vec<Lesson> = Vec::new();
        let inputs = with_undeclared(workshop.inputs, case);
        let said = complaints(refused.json.as_ref(), if text.starts_with('<') { "" } else { text });
        for complaint in &said {
            let mut options = options(complaint, case, &inputs);
            // One complaint for each place: the branches of a choice contradict each other.
            if options
                .first()
                .is_some_and(|first| lessons.iter().any(|done| done.place == first.place))
            {
                continue;
            }
            options.retain(|option| {
                lessons.iter().all(|done| {
                    !done.place.holds(&option.place) && !option.place.holds(&done.place)
                })
            });
            lessons.extend(self.try_least_tried(options, case, workshop));
        }
        if matches!(refused.status(), Some(412 | 428)) {
            let place = Place::parameter(Location::Header, &"If-Match".into());
            let remedy = if refused.status() == Some(428) || workshop.rng.bool() {
                Remedy::Supply
            } else {
                Remedy::Omit
            };
            lessons.extend(self.try_least_tried(vec![Lesson { place, remedy }], case, workshop));
        }
        if refused.status() == Some(415) && case.body.is_none() {
            let lesson = Lesson { place: Place::body(), remedy: Remedy::OfType(Type::Object) };
            lessons = Vec::from_iter(self.try_least_tried(vec![lesson], case, workshop));
        }
        let is_informed = !lessons.is_empty();
        if !is_informed {
            let is_missing = refused.status() == Some(404)
                || said.iter().any(|one| rules::says_no_such_thing(&one.text));
            let is_taken = refused.status() == Some(409)
                || said.iter().any(|one| rules::says_taken(&one.text));
            lessons = guesses(case, workshop, is_missing, is_taken);
            lessons.retain(|Lesson { place, remedy }| workshop.apply(remedy, place, case));
        }
        self.trials.insert(case.id, Trial { lessons, refusal: summary(refused), is_informed });
        is_informed
    }

    /// Keeps a repair that was accepted, or that moved the API on to another complaint.
    pub fn hear(&mut self, exchange: &Exchange) {
        let Some(trial) = self.trials.remove(&exchange.id()) else { return };
        if !exchange.succeeded() && (!trial.is_informed || summary(exchange) == trial.refusal) {
            return;
        }
        for lesson in trial.lessons.into_iter().filter(|lesson| lesson.remedy != Remedy::Redo) {
            self.tries.remove(&(lesson.place.clone(), discriminant(&lesson.remedy)));
            // A guess is kept as the value that it hit on.
            let hit = exchange.case().get(&lesson.place).filter(|_| lesson.remedy == Remedy::Guess);
            let lesson = Lesson {
                remedy: hit.map_or(lesson.remedy, |hit| Remedy::OneOf(vec![hit.clone()])),
                ..lesson
            };
            let is_outdated = |old: &Lesson| {
                let stays_needed = old.remedy == Remedy::Supply
                    && !matches!(lesson.remedy, Remedy::Omit | Remedy::Supply);
                old.place == lesson.place && !stays_needed
            };
            self.kept.retain(|old| !is_outdated(old));
            if self.kept.len() < MOST_LESSONS {
                self.kept.push(lesson);
            }
        }
    }

    /// Takes the first option, until it has been tried so often that later ones deserve a turn.
    fn try_least_tried(
        &mut self,
        options: Vec<Lesson>,
        case: &mut TestCase,
        workshop: &mut Workshop,
    ) -> Option<Lesson> {
        let key = |lesson: &Lesson| (lesson.place.clone(), discriminant(&lesson.remedy));
        let mut ranked: Vec<(usize, Lesson)> = options.into_iter().enumerate().collect();
        ranked.sort_by_cached_key(|(rank, lesson)| {
            self.tries.get(&key(lesson)).map_or(0, |tries| *tries as usize * 4) + rank
        });
        let (_, lesson) = ranked
            .into_iter()
            .find(|(_, lesson)| workshop.apply(&lesson.remedy, &lesson.place, case))?;
        *self.tries.entry(key(&lesson)).or_default() += 1;
        Some(lesson)
    }
}

/// The inputs, and the members that earlier repairs added though the document lacks them.
fn with_undeclared(inputs: &[Input], case: &TestCase) -> Vec<Input> {
    let added =
        case.pieces.iter().filter(|piece| inputs.iter().all(|input| input.place != piece.place));
    let added = added.map(|piece| Input {
        place: piece.place.clone(),
        schema: Schemas::ANY,
        required: true,
        essential: false,
        read_only: false,
        in_choice: false,
    });
    inputs.iter().cloned().chain(added).collect()
}

fn summary(exchange: &Exchange) -> String {
    let text = exchange.interaction.outcome.body().and_then(|body| body.text()).unwrap_or_default();
    let fields =
        complaints(exchange.json.as_ref(), text).into_iter().flat_map(|complaint| complaint.field);
    let named = exchange.case().parameters.iter().map(|one| &*one.name);
    let members = exchange
        .case()
        .body
        .iter()
        .filter_map(|body| body.value.as_object())
        .flat_map(|members| members.keys());
    // The gist leaves out what is quoted or was sent, and so the names of fields.
    let named = named
        .chain(members.map(String::as_str))
        .filter(|name| text.contains(name))
        .map(str::to_owned);
    format!(
        "{:?} {} {}",
        exchange.status(),
        message::gist(exchange),
        fields.chain(named).collect::<String>()
    )
}

/// What the complaint asks for in each place that it may mean, then what is worth a try there.
fn options(complaint: &Complaint, case: &TestCase, inputs: &[Input]) -> Vec<Lesson> {
    let mut places = complaint.places(inputs, case);
    if let Some(name) = rules::missing_name(&complaint.text)
        .filter(|name| places.iter().all(|place| !place.name().eq_ignore_ascii_case(name)))
    {
        let is_holder = |place: &&Place| {
            !complaint.field.is_empty() || case.get(place).is_some_and(Value::is_object)
        };
        let holder = places.iter().find(is_holder).cloned().unwrap_or_else(Place::body);
        let holder =
            if case.get(&holder).is_some_and(Value::is_array) { holder.items() } else { holder };
        if case.get(&holder).is_some_and(Value::is_object) {
            places.insert(0, holder.member(&name.into()));
        } else if places.is_empty() {
            places.push(Place::parameter(Location::Query, &name.into()));
        }
    }
    let lessons = |place: &Place, remedies: Vec<Remedy>| -> Vec<Lesson> {
        remedies.into_iter().map(|remedy| Lesson { place: place.clone(), remedy }).collect()
    };
    places.retain(|place| {
        place.location != Location::Path
            || case.origin(place).is_some_and(|origin| origin.derivation().is_none())
    });
    let stated = places
        .iter()
        .flat_map(|place| lessons(place, rules::remedies(&complaint.text, case.get(place))));
    let general = places.iter().flat_map(|place| {
        let is_required = inputs.iter().any(|input| input.required && input.place == *place);
        lessons(
            place,
            match case.get(place) {
                None => vec![Remedy::Supply],
                Some(_) if is_required => {
                    vec![
                        Remedy::Guess,
                        Remedy::Redo,
                        Remedy::Refer,
                        Remedy::Complete,
                        Remedy::Fresh,
                    ]
                }
                Some(_) => {
                    vec![Remedy::Guess, Remedy::Omit, Remedy::Redo, Remedy::Refer, Remedy::Complete]
                }
            },
        )
    });
    stated.chain(general).collect()
}

/// When the refusal names nothing: drop, add or swap some of the fields.
fn guesses(
    case: &TestCase,
    workshop: &mut Workshop,
    is_missing: bool,
    is_taken: bool,
) -> Vec<Lesson> {
    let is_at_hand = |input: &&Input| {
        let is_held = input.place.parent().is_none_or(|parent| case.get(&parent).is_some());
        is_held
            && !input.read_only
            && input.place.location != Location::Path
            && input.place != Place::body()
    };
    let (present, absent): (Vec<&Input>, Vec<&Input>) = workshop
        .inputs
        .iter()
        .filter(is_at_hand)
        .partition(|input| case.get(&input.place).is_some());
    let is_invented = |input: &&Input| {
        let is_scalar =
            case.get(&input.place).is_some_and(|value| value.is_string() || value.is_number());
        is_scalar
            && case.origin(&input.place).is_none_or(|origin: &Origin| origin.derivation().is_none())
    };
    let invented = || present.iter().copied().filter(is_invented).collect();
    let optional: Vec<&Input> = present.iter().copied().filter(|input| !input.required).collect();
    let (inputs, remedy, chance): (Vec<&Input>, _, f32) = match workshop.rng.u8(..10) {
        ..7 if is_taken => (
            present
                .iter()
                .copied()
                .filter(|input| case.get(&input.place).is_some_and(Value::is_string))
                .collect(),
            Remedy::Fresh,
            0.6,
        ),
        _ if present.is_empty() => (absent, Remedy::Supply, [0.3, 1.0][workshop.rng.usize(..2)]),
        ..5 if is_missing => (invented(), Remedy::Refer, 0.7),
        ..5 if !optional.is_empty() => (optional, Remedy::Omit, 0.5),
        ..8 if !absent.is_empty() => {
            (absent, Remedy::Supply, [0.0, 0.2, 0.5, 1.0][workshop.rng.usize(..4)])
        }
        8 => (invented(), if workshop.rng.bool() { Remedy::Guess } else { Remedy::Refer }, 0.3),
        _ => (present, if workshop.rng.bool() { Remedy::Redo } else { Remedy::Complete }, 0.3),
    };
    let surely = workshop.rng.usize(..inputs.len().max(1));
    let chosen =
        inputs.iter().enumerate().filter(|(at, _)| *at == surely || workshop.rng.f32() < chance);
    chosen
        .take(24)
        .map(|(_, input)| Lesson { place: input.place.clone(), remedy: remedy.clone() })
        .collect()
}
