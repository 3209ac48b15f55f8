//! Repairing one operation's refused requests, and keeping the repairs that helped.

use std::collections::VecDeque;
use std::mem::{Discriminant, discriminant};

use rustc_hash::FxHashMap;

use super::options::{Lesson, guesses, options};
use super::remedy::{Remedy, Workshop};
use crate::document::Location;
use crate::exchange::{Exchange, Id, Input, Place, TestCase};
use crate::feedback::{ErrorKind, ErrorReply};
use crate::schema::{Schemas, Type};

const MOST_LESSONS: usize = 64;
const MOST_TRIALS: usize = 4;
const MOST_REMEMBERED: usize = 2048;

/// A place, and a remedy apart from its numbers and values.
type Try = (Place, Discriminant<Remedy>, &'static str);

fn try_of(Lesson { place, remedy }: &Lesson) -> Try {
    (
        place.clone(),
        discriminant(remedy),
        if let Remedy::Formatted(form) = remedy { form } else { "" },
    )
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
    /// Optional by the document, but the API has asked for them.
    demanded: Vec<Place>,
    /// The newest last.
    trials: VecDeque<(Id, Trial)>,
    tries: FxHashMap<Try, u32>,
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

    /// Makes anew what was made to a pattern, which renewal does not know of.
    pub fn renew(&self, case: &mut TestCase, workshop: &mut Workshop) {
        for Lesson { place, remedy } in &self.kept {
            if matches!(remedy, Remedy::Matching(_)) && case.get(place).is_some() {
                workshop.apply(remedy, place, case);
            }
        }
    }

    /// The places that the API has asked for.
    pub fn needed(&self) -> Vec<Place> {
        self.places(|remedy| *remedy == Remedy::Supply)
    }

    /// The places whose values are to be made up, not taken from things.
    pub fn made_up(&self) -> Vec<Place> {
        self.places(|remedy| {
            matches!(remedy, Remedy::Fresh | Remedy::Formatted(_) | Remedy::Matching(_))
        })
    }

    fn places(&self, is_meant: impl Fn(&Remedy) -> bool) -> Vec<Place> {
        let lessons = self
            .kept
            .iter()
            .chain(self.trials.back().into_iter().flat_map(|(_, trial)| &trial.lessons));
        lessons
            .filter(|lesson| is_meant(&lesson.remedy))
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
        if self.tries.len() > MOST_REMEMBERED {
            self.tries.clear();
        }
        if self.trials.len() == MOST_TRIALS {
            self.trials.pop_front();
        }
        let reply = ErrorReply::of(refused);
        let mut lessons: Vec<Lesson> = Vec::new();
        let mut inputs = with_undeclared(workshop.inputs, case);
        let needed = &self.demanded;
        inputs.iter_mut().for_each(|input| input.required |= needed.contains(&input.place));
        for error in reply.field_errors() {
            let mut options = options(error, case, &inputs);
            // One error for each place: the branches of a choice contradict each other.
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
        let may_lack_body = refused.status() == Some(415)
            || lessons.is_empty()
                && inputs.iter().all(|input| input.place.location == Location::Path)
                && !workshop.operation.method.is_safe()
                && matches!(refused.status(), Some(400 | 422));
        if may_lack_body && case.body.is_none() {
            let lesson = Lesson { place: Place::body(), remedy: Remedy::OfType(Type::Object) };
            lessons = Vec::from_iter(self.try_least_tried(vec![lesson], case, workshop));
        }
        let is_informed = !lessons.is_empty();
        if !is_informed {
            let (is_missing, is_taken) =
                (reply.is(ErrorKind::NotFound), reply.is(ErrorKind::Taken));
            lessons = guesses(case, &inputs, workshop.rng, is_missing, is_taken);
            lessons.retain(|Lesson { place, remedy }| workshop.apply(remedy, place, case));
        }
        self.trials.push_back((case.id, Trial { lessons, refusal: summary(refused), is_informed }));
        is_informed
    }

    /// Keeps a repair that was accepted, or that moved the API on to another error.
    pub fn hear(&mut self, exchange: &Exchange) {
        let at = self.trials.iter().position(|(id, _)| *id == exchange.id());
        let Some((_, trial)) = at.and_then(|at| self.trials.remove(at)) else { return };
        if !exchange.succeeded() && (!trial.is_informed || summary(exchange) == trial.refusal) {
            return;
        }
        for lesson in trial.lessons.into_iter().filter(|lesson| lesson.remedy != Remedy::Redo) {
            // Only an accepted request proves a value; a new error may be about the same place.
            if exchange.succeeded() || lesson.remedy == Remedy::Supply {
                self.tries.remove(&try_of(&lesson));
            }
            if lesson.remedy == Remedy::Supply
                && trial.is_informed
                && !self.demanded.contains(&lesson.place)
                && self.demanded.len() < MOST_LESSONS
            {
                self.demanded.push(lesson.place.clone());
            }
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
        let mut ranked: Vec<(usize, Lesson)> = options.into_iter().enumerate().collect();
        ranked.sort_by_cached_key(|(rank, lesson)| {
            self.tries.get(&try_of(lesson)).map_or(0, |tries| *tries as usize * 4) + rank
        });
        let (_, lesson) = ranked
            .into_iter()
            .find(|(_, lesson)| workshop.apply(&lesson.remedy, &lesson.place, case))?;
        *self.tries.entry(try_of(&lesson)).or_default() += 1;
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
    let reply = ErrorReply::of(exchange);
    let text = reply.text();
    let fields = reply.field_errors().iter().flat_map(|error| &error.field).map(String::as_str);
    let named = exchange.case().parameters.iter().map(|one| &*one.name);
    let members = exchange
        .case()
        .body
        .iter()
        .filter_map(|body| body.value.as_object())
        .flat_map(|members| members.keys());
    // The signature leaves out what is quoted or was sent, and so the names of fields.
    let named = named.chain(members.map(String::as_str)).filter(|name| text.contains(name));
    format!(
        "{:?} {} {}",
        exchange.status(),
        reply.signature(),
        fields.chain(named).collect::<String>()
    )
}
