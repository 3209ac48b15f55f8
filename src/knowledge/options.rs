//! The remedies worth trying on a refused request, in order.

use fastrand::Rng;
use serde_json::Value;

use super::remedy::Remedy;
use crate::document::Location;
use crate::exchange::{FieldError, Input, Origin, Place, TestCase};
use crate::feedback::{blamed_places, constraints, missing_name};

/// Forms to try on a text that is refused for no stated reason.
const FORMS: &[&str] = &[
    "hostname",
    "uuid",
    "email",
    "url",
    "date-time",
    "integer",
    "absolute-domain",
    "path",
    "date",
    "upper-case",
    "json",
    "hex",
    "byte",
    "seconds",
];

#[derive(Clone, Debug)]
pub struct Lesson {
    pub place: Place,
    pub remedy: Remedy,
}

/// What the error asks for in each place that it may mean, then what is worth a try there.
pub fn options(error: &FieldError, case: &TestCase, inputs: &[Input]) -> Vec<Lesson> {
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
    let lessons = |place: &Place, remedies: Vec<Remedy>| -> Vec<Lesson> {
        remedies.into_iter().map(|remedy| Lesson { place: place.clone(), remedy }).collect()
    };
    places.retain(|place| {
        place.location != Location::Path
            || case.origin(place).is_some_and(|origin| origin.derivation().is_none())
    });
    let stated = places.iter().flat_map(|place| {
        let stated = constraints(&error.text, case.get(place));
        lessons(place, stated.into_iter().map(Remedy::from).collect())
    });
    let general = places.iter().flat_map(|place| {
        let is_required = inputs.iter().any(|input| input.required && input.place == *place);
        let Some(sent) = case.get(place) else { return lessons(place, vec![Remedy::Supply]) };
        let mut remedies =
            vec![Remedy::Guess, Remedy::Redo, Remedy::Refer, Remedy::Complete, Remedy::Fresh];
        if !is_required {
            remedies.insert(1, Remedy::Omit);
        }
        remedies
            .extend(FORMS.iter().filter(|_| sent.is_string()).map(|form| Remedy::Formatted(form)));
        lessons(place, remedies)
    });
    stated.chain(general).collect()
}

/// When the refusal names nothing: drop, add or swap some of the fields.
pub fn guesses(
    case: &TestCase,
    inputs: &[Input],
    rng: &mut Rng,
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
    let (inputs, remedy, chance): (Vec<&Input>, _, f32) = match rng.u8(..10) {
        ..7 if is_taken => (
            present
                .iter()
                .copied()
                .filter(|input| case.get(&input.place).is_some_and(Value::is_string))
                .collect(),
            Remedy::Fresh,
            0.6,
        ),
        _ if present.is_empty() => (absent, Remedy::Supply, [0.3, 1.0][rng.usize(..2)]),
        ..5 if is_missing => (invented(), Remedy::Refer, 0.7),
        ..5 if !optional.is_empty() => (optional, Remedy::Omit, 0.5),
        ..8 if !absent.is_empty() => (absent, Remedy::Supply, [0.0, 0.2, 0.5, 1.0][rng.usize(..4)]),
        8 => (invented(), if rng.bool() { Remedy::Guess } else { Remedy::Refer }, 0.3),
        _ => (present, if rng.bool() { Remedy::Redo } else { Remedy::Complete }, 0.3),
    };
    let surely = rng.usize(..inputs.len().max(1));
    let chosen = inputs.iter().enumerate().filter(|(at, _)| *at == surely || rng.f32() < chance);
    chosen
        .take(24)
        .map(|(_, input)| Lesson { place: input.place.clone(), remedy: remedy.clone() })
        .collect()
}
