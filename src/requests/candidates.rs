//! The repairs worth trying on a refused request, in order.

use fastrand::Rng;
use serde_json::Value;

use super::editor::{Editor, Repair};
use super::tuning::*;
use crate::document::Location;
use crate::exchange::{CaseBody, FieldError, Input, Origin, Place, TestCase};
use crate::feedback::{blamed_places, constraints, missing_name, quoted_words};
use crate::generate::{FileKind, disarmed};
use crate::names::{Words, folded, has_word};
use crate::wire::{Syntax, Upload};

#[derive(Clone, Debug)]
pub struct LearnedConstraint {
    pub place: Place,
    pub repair: Repair,
}

/// What the error asks for in each place that it may mean, then what is worth a try there.
pub fn candidates(
    error: &FieldError,
    case: &TestCase,
    inputs: &[Input],
    Editor { schemas, rng, .. }: &mut Editor,
) -> Vec<LearnedConstraint> {
    let mut places = blamed_places(error, inputs, case);
    if let Some(name) = missing_name(&error.text)
        .filter(|name| places.iter().all(|place| !place.name().eq_ignore_ascii_case(name)))
    {
        let is_holder = |place: &&Place| {
            !error.field.is_empty() || case.get(place).is_some_and(Value::is_object)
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
    let learned = |place: &Place, repairs: Vec<Repair>| -> Vec<LearnedConstraint> {
        repairs
            .into_iter()
            .map(|repair| LearnedConstraint { place: place.clone(), repair })
            .collect()
    };
    places.retain(|place| {
        place.location != Location::Path
            || case.origin(place).is_some_and(|origin| origin.derivation().is_none())
    });
    let stated = places.iter().flat_map(|place| {
        let stated = constraints(&error.text, case.get(place));
        learned(place, stated.into_iter().map(Repair::from).collect())
    });
    let is_new = |word: &&str| {
        let last = folded(word.rsplit('.').next().unwrap_or(word));
        inputs.iter().all(|it| {
            folded(it.place.name()) != last && case.get(&it.place).is_none_or(|it| it != word)
        })
    };
    let quoted: Vec<Value> = quoted_words(&error.text).filter(is_new).map(Value::from).collect();
    let general = places.iter().flat_map(|place| {
        let is_required = inputs.iter().any(|input| input.required && input.place == *place);
        let Some(sent) = case.get(place) else { return learned(place, vec![Repair::Supply]) };
        let mut repairs =
            vec![Repair::Guess, Repair::Redo, Repair::Refer, Repair::Complete, Repair::Fresh];
        if !is_required {
            repairs.insert(1, Repair::Omit);
        }
        let declared = inputs.iter().find(|input| input.place == *place);
        let examples = declared.map_or(&[][..], |input| &schemas.shape(input.schema).examples);
        if !examples.is_empty() {
            repairs.insert(0, Repair::OneOf(examples.iter().map(disarmed).collect()));
        }
        if sent.is_string() && !quoted.is_empty() {
            repairs.insert(0, Repair::OneOf(quoted.clone()));
        }
        if sent.is_boolean() && travels_as_text(place, case) {
            repairs.insert(0, Repair::Digit);
        }
        repairs
            .extend(FORMS.iter().filter(|_| sent.is_string()).map(|form| Repair::Formatted(form)));
        learned(place, repairs)
    });
    let asked = FileKind::asked_for_by(&error.text);
    let is_about_a_file = asked.is_some() || has_word(&error.text, ABOUT_A_FILE);
    let files = inputs.iter().filter(|input| {
        is_about_a_file
            && case.get(&input.place).and_then(Value::as_str).and_then(Upload::parse).is_some()
    });
    let kind =
        asked.filter(|_| rng.f32() < TAKES_THE_NAMED_FILE).unwrap_or_else(|| FileKind::any(rng));
    let files = files.flat_map(|input| learned(&input.place, vec![Repair::File(kind.extension)]));
    files.chain(repetition(error, &places, inputs)).chain(stated).chain(general).collect()
}

/// An error may say that a field does not match another, whichever of the two it blames.
fn repetition(error: &FieldError, blamed: &[Place], inputs: &[Input]) -> Option<LearnedConstraint> {
    has_word(&error.text, ABOUT_A_MATCH).then_some(())?;
    let places = || inputs.iter().map(|input| &input.place);
    places().filter(|it| has_word(it.name(), REPEATS)).find_map(|place| {
        let name = Words::of(place.name());
        let original = places().find(|other| {
            *other != place
                && other.parent() == place.parent()
                && name.find(&Words::of(other.name())).is_some()
        })?;
        let repair = Repair::SameAs(original.clone());
        (blamed.contains(place) || blamed.contains(original))
            .then(|| LearnedConstraint { place: place.clone(), repair })
    })
}

pub fn travels_as_text(place: &Place, case: &TestCase) -> bool {
    let is_form =
        |body: &CaseBody| matches!(Syntax::of(&body.media_type), Syntax::Form | Syntax::Multipart);
    place.location != Location::Body || case.body.as_ref().is_some_and(is_form)
}

/// When the error names nothing: drop, add or swap some of the fields.
pub fn guesses(
    case: &TestCase,
    inputs: &[Input],
    rng: &mut Rng,
    is_missing: bool,
    is_taken: bool,
) -> Vec<LearnedConstraint> {
    let is_at_hand = |input: &&Input| {
        let is_held = input.place.parent().is_none_or(|parent| case.get(&parent).is_some());
        is_held
            && !input.read_only
            && input.place.location != Location::Path
            && input.place != Place::body()
    };
    let (present, absent): (Vec<&Input>, Vec<&Input>) =
        inputs.iter().filter(is_at_hand).partition(|input| case.get(&input.place).is_some());
    let is_invented = |input: &&Input| {
        let is_scalar =
            case.get(&input.place).is_some_and(|value| value.is_string() || value.is_number());
        is_scalar
            && case.origin(&input.place).is_none_or(|origin: &Origin| origin.derivation().is_none())
    };
    let invented = || present.iter().copied().filter(is_invented).collect();
    let optional: Vec<&Input> = present.iter().copied().filter(|input| !input.required).collect();
    let texts =
        || present.iter().copied().filter(|it| case.get(&it.place).is_some_and(Value::is_string));
    let (inputs, repair, chance): (Vec<&Input>, _, f32) = match rng.u8(..10) {
        ..REFRESHES_BELOW if is_taken => (texts().collect(), Repair::Fresh, ALSO_REFRESHED),
        _ if present.is_empty() => (absent, Repair::Supply, ALSO_SUPPLIED_IF_EMPTY[rng.usize(..2)]),
        ..REMOVES_BELOW if is_missing => (invented(), Repair::Refer, ALSO_REFERRED),
        ..REMOVES_BELOW if !optional.is_empty() => (optional, Repair::Omit, ALSO_OMITTED),
        ..SUPPLIES_BELOW if !absent.is_empty() => {
            (absent, Repair::Supply, ALSO_SUPPLIED[rng.usize(..4)])
        }
        SUPPLIES_BELOW => {
            (invented(), if rng.bool() { Repair::Guess } else { Repair::Refer }, ALSO_CHANGED)
        }
        _ => (present, if rng.bool() { Repair::Redo } else { Repair::Complete }, ALSO_CHANGED),
    };
    let surely = rng.usize(..inputs.len().max(1));
    let chosen = inputs.iter().enumerate().filter(|(at, _)| *at == surely || rng.f32() < chance);
    chosen
        .take(MOST_FIELDS_GUESSED_AT)
        .map(|(_, input)| LearnedConstraint { place: input.place.clone(), repair: repair.clone() })
        .collect()
}
