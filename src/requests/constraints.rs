//! Repairing one operation's refused requests, and keeping the repairs that helped.

use std::collections::VecDeque;
use std::mem::{Discriminant, discriminant};

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::candidates::{LearnedConstraint, candidates, guesses, travels_as_text};
use super::editor::{Editor, Repair};
use super::tuning::{PLACES_LOST_BY_A_TRY, REPAIRS_IN_VAIN};
use crate::document::Location;
use crate::exchange::{Exchange, Id, Input, Place, TestCase};
use crate::feedback::{ErrorKind, ErrorReply};
use crate::schema::{Schemas, Type};

const MOST_KEPT: usize = 64;
const MOST_PENDING: usize = 4;
const MOST_REMEMBERED: usize = 2048;

/// A place, and a repair apart from its numbers and values.
type Try = (Place, Discriminant<Repair>, &'static str);

fn try_of(LearnedConstraint { place, repair }: &LearnedConstraint) -> Try {
    (
        place.clone(),
        discriminant(repair),
        if let Repair::Formatted(form) | Repair::File(form) = repair { form } else { "" },
    )
}

/// A repaired request on its way.
struct PendingRepair {
    learned: Vec<LearnedConstraint>,
    /// What the API said before the repair.
    error: String,
    /// The constraints come from what it said, not from a guess.
    is_informed: bool,
}

#[derive(Default)]
pub struct LearnedConstraints {
    kept: Vec<LearnedConstraint>,
    /// Optional by the document, but the API has asked for them.
    demanded: Vec<Place>,
    /// Undeclared, and the API has refused them.
    unknown: Vec<Place>,
    /// The newest last.
    pending: VecDeque<(Id, PendingRepair)>,
    tries: FxHashMap<Try, u32>,
    is_proven: bool,
    repairs_in_vain: u32,
}

impl LearnedConstraints {
    pub fn apply(&self, case: &mut TestCase, editor: &mut Editor) {
        for LearnedConstraint { place, repair } in &self.kept {
            let is_needed = matches!(
                repair,
                Repair::Supply | Repair::Complete | Repair::Refer | Repair::SameAs(_)
            ) || *place == Place::body();
            let is_held = place.parent().is_none_or(|parent| case.get(&parent).is_some());
            if is_held && (is_needed || case.get(place).is_some()) {
                editor.apply(repair, place, case);
            }
        }
    }

    /// Makes anew what was made to a pattern, which refreshing does not know of.
    pub fn refresh(&self, case: &mut TestCase, editor: &mut Editor) {
        for LearnedConstraint { place, repair } in &self.kept {
            if matches!(repair, Repair::Matching(_)) && case.get(place).is_some() {
                editor.apply(repair, place, case);
            }
        }
    }

    /// A framework that takes one boolean only as a digit takes them all so.
    pub fn respell(&self, case: &mut TestCase, editor: &mut Editor) {
        if self.kept.iter().any(|constraint| constraint.repair == Repair::Digit) {
            for Input { place, .. } in editor.inputs {
                if case.get(place).is_some_and(Value::is_boolean) && travels_as_text(place, case) {
                    editor.apply(&Repair::Digit, place, case);
                }
            }
        }
    }

    /// The places that the API has asked for.
    pub fn needed(&self) -> Vec<Place> {
        self.places(|repair| *repair == Repair::Supply)
    }

    /// The places whose values are to be made up, not taken from resources.
    pub fn made_up(&self) -> Vec<Place> {
        self.places(|repair| {
            matches!(repair, Repair::Fresh | Repair::Formatted(_) | Repair::Matching(_))
        })
    }

    fn places(&self, is_meant: impl Fn(&Repair) -> bool) -> Vec<Place> {
        let learned = self
            .kept
            .iter()
            .chain(self.pending.back().into_iter().flat_map(|(_, pending)| &pending.learned));
        learned
            .filter(|constraint| is_meant(&constraint.repair))
            .map(|constraint| constraint.place.clone())
            .collect()
    }

    /// Changes `case`, a copy of the refused one, by what the error says, or else by a guess.
    /// Says whether the error named a field.
    pub fn repair(&mut self, refused: &Exchange, case: &mut TestCase, editor: &mut Editor) -> bool {
        if self.tries.len() > MOST_REMEMBERED {
            self.tries.clear();
        }
        if self.pending.len() == MOST_PENDING {
            self.pending.pop_front();
        }
        let reply = ErrorReply::of(refused);
        let mut learned: Vec<LearnedConstraint> = Vec::new();
        let mut inputs = with_undeclared(editor.inputs, case);
        let needed = &self.demanded;
        inputs.iter_mut().for_each(|input| input.required |= needed.contains(&input.place));
        for error in reply.field_errors() {
            let mut candidates = candidates(error, case, &inputs, editor);
            candidates.retain(|it| it.repair == Repair::Omit || !self.unknown.contains(&it.place));
            // One error for each place: the branches of a choice contradict each other.
            if candidates
                .first()
                .is_some_and(|first| learned.iter().any(|done| done.place == first.place))
            {
                continue;
            }
            candidates.retain(|candidate| {
                learned.iter().all(|done| {
                    !done.place.holds(&candidate.place) && !candidate.place.holds(&done.place)
                })
            });
            learned.extend(self.try_least_tried(candidates, case, editor));
        }
        for LearnedConstraint { place, .. } in learned.iter().filter(|it| it.repair == Repair::Omit)
        {
            if editor.inputs.iter().all(|input| input.place != *place)
                && self.unknown.len() < MOST_KEPT
            {
                self.unknown.push(place.clone());
            }
        }
        if matches!(refused.status(), Some(412 | 428)) {
            let place = Place::parameter(Location::Header, &"If-Match".into());
            let repair = if refused.status() == Some(428) || editor.rng.bool() {
                Repair::Supply
            } else {
                Repair::Omit
            };
            learned.extend(self.try_least_tried(
                vec![LearnedConstraint { place, repair }],
                case,
                editor,
            ));
        }
        let may_lack_body = refused.status() == Some(415)
            || learned.is_empty()
                && inputs.iter().all(|input| input.place.location == Location::Path)
                && !editor.operation.method.is_safe()
                && matches!(refused.status(), Some(400 | 422));
        if may_lack_body && case.body.is_none() {
            let constraint =
                LearnedConstraint { place: Place::body(), repair: Repair::OfType(Type::Object) };
            learned = Vec::from_iter(self.try_least_tried(vec![constraint], case, editor));
        }
        let is_informed = !learned.is_empty();
        if !is_informed {
            let (is_missing, is_taken) =
                (reply.is(ErrorKind::NotFound), reply.is(ErrorKind::Taken));
            learned = guesses(case, &inputs, editor.rng, is_missing, is_taken);
            learned.retain(|LearnedConstraint { place, repair }| editor.apply(repair, place, case));
        }
        tracing::debug!(operation = %case.operation, repairs = ?learned, is_informed, "repaired");
        self.pending
            .push_back((case.id, PendingRepair { learned, error: summary(refused), is_informed }));
        is_informed
    }

    /// Keeps a repair that was accepted, or that moved the API on to another error.
    pub fn learn(&mut self, exchange: &Exchange) {
        self.is_proven |= exchange.succeeded() && exchange.case().is_meant_to_work();
        let at = self.pending.iter().position(|(id, _)| *id == exchange.id());
        let Some((_, pending)) = at.and_then(|at| self.pending.remove(at)) else { return };
        self.repairs_in_vain += u32::from(!self.is_proven);
        if self.repairs_in_vain > REPAIRS_IN_VAIN {
            (self.kept, self.demanded, self.repairs_in_vain) = Default::default();
        }
        if !exchange.succeeded() && (!pending.is_informed || summary(exchange) == pending.error) {
            return;
        }
        for constraint in
            pending.learned.into_iter().filter(|constraint| constraint.repair != Repair::Redo)
        {
            // Only an accepted request proves a value; a new error may be about the same place.
            if exchange.succeeded() || constraint.repair == Repair::Supply {
                self.tries.remove(&try_of(&constraint));
            }
            if constraint.repair == Repair::Supply
                && pending.is_informed
                && !self.demanded.contains(&constraint.place)
                && self.demanded.len() < MOST_KEPT
            {
                self.demanded.push(constraint.place.clone());
            }
            // A guess is kept as the value that it hit on.
            let hit = exchange
                .case()
                .get(&constraint.place)
                .filter(|_| constraint.repair == Repair::Guess);
            let constraint = LearnedConstraint {
                repair: hit.map_or(constraint.repair, |hit| Repair::OneOf(vec![hit.clone()])),
                ..constraint
            };
            let is_outdated = |old: &LearnedConstraint| {
                let stays_needed = old.repair == Repair::Supply
                    && !matches!(constraint.repair, Repair::Omit | Repair::Supply);
                old.place == constraint.place && !stays_needed
            };
            self.kept.retain(|old| !is_outdated(old));
            if self.kept.len() < MOST_KEPT {
                self.kept.push(constraint);
            }
        }
    }

    /// Takes the first candidate, until it has been tried so often that later ones deserve a turn.
    fn try_least_tried(
        &mut self,
        candidates: Vec<LearnedConstraint>,
        case: &mut TestCase,
        editor: &mut Editor,
    ) -> Option<LearnedConstraint> {
        let mut ranked: Vec<(usize, LearnedConstraint)> =
            candidates.into_iter().enumerate().collect();
        ranked.sort_by_cached_key(|(rank, constraint)| {
            self.tries
                .get(&try_of(constraint))
                .map_or(0, |tries| *tries as usize * PLACES_LOST_BY_A_TRY)
                + rank
        });
        let (_, constraint) = ranked
            .into_iter()
            .find(|(_, constraint)| editor.apply(&constraint.repair, &constraint.place, case))?;
        *self.tries.entry(try_of(&constraint)).or_default() += 1;
        Some(constraint)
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
