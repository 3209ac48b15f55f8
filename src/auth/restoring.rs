//! Giving a step that was read from a report values that can stand where its masks are.

use fastrand::Rng;
use serde_json::Value;

use super::is_secret_name;
use crate::document::Api;
use crate::exchange::{MASK, Origin, Place, TestCase, inputs};
use crate::generate::{formatted, matching};
use crate::schema::Direction;
use crate::steering::Steering;

/// Puts back the user's secrets, and makes up one for each place that takes no ordinary password,
/// such as a PIN. The playback deals with the other masks.
pub fn restore_secrets(api: &Api, steering: &Steering, seed: u64, case: &mut TestCase) {
    let is_masked = |value: &Value| value.to_string().contains(MASK);
    for given in &steering.operations[case.op.0].values {
        let is_its = case.origin(&given.place).is_some_and(|it| it.is_given_by(&given.source));
        let is_sure = given.pinned || is_its && given.values.len() == 1;
        if is_sure && case.get(&given.place).is_some_and(is_masked) {
            case.set(&given.place, given.values[0].clone(), Origin::given(&given.source));
        }
    }
    let secrets = steering.workflows.secrets(is_secret_name);
    let written = case.origins().filter(|(_, origin)| origin.is_given_by(Origin::WORKFLOW));
    for place in written.map(|(place, _)| place).collect::<Vec<_>>() {
        if let Some(mut value) = case.get(&place).cloned() {
            put_back(&mut value, place.name(), &secrets);
            let body = case.body.as_mut().filter(|_| place == Place::body());
            if let Some((sent_as, text)) =
                body.and_then(|it| it.sent_as.as_mut()).zip(value.as_str())
            {
                text.clone_into(sent_as);
            }
            case.replace(&place, value);
        }
    }
    // Seeded alike, so that the step which sets a PIN and the one that uses it agree.
    let usual = formatted("password", &mut Rng::with_seed(seed)).unwrap_or_default();
    for (place, text) in stand_ins(api, case, &usual, seed) {
        case.replace(&place, text.into());
    }
}

/// The input of that name, or else the only secret that there is.
fn put_back(value: &mut Value, name: &str, secrets: &[(&str, String)]) {
    let only = secrets.first().filter(|first| secrets.iter().all(|it| it.1 == first.1));
    match (value, secrets.iter().find(|it| it.0 == name).or(only)) {
        (Value::String(text), Some((_, secret))) => *text = text.replace(MASK, secret),
        (Value::Array(items), _) => items.iter_mut().for_each(|it| put_back(it, name, secrets)),
        (Value::Object(members), _) => {
            members.iter_mut().for_each(|(name, it)| put_back(it, name, secrets))
        }
        _ => {}
    }
}

/// For each secret that the run made up, and whose schema would not take the `usual` one.
pub fn stand_ins(api: &Api, case: &TestCase, usual: &str, seed: u64) -> Vec<(Place, String)> {
    let is_made_up = |place: &Place| {
        case.get(place).is_some_and(|value| value == MASK)
            && case.origin(place).is_some_and(|it| it.derivation().is_none() && !it.is_given())
    };
    let masked = inputs(api, api.operation(case.op)).into_iter().filter(|it| is_made_up(&it.place));
    let each = masked.filter_map(|input| {
        let fits = |text: &str| {
            api.schemas.fits(input.schema, &text.into(), Direction::Request).unwrap_or(true)
        };
        (!fits(usual)).then_some(())?;
        let (shape, mut rng) = (api.schemas.shape(input.schema), Rng::with_seed(seed));
        let length = (usual.len() as u64).max(shape.min_length.unwrap_or(0).min(1000));
        let length = length.min(shape.max_length.unwrap_or(u64::MAX)) as usize;
        let sized = usual.chars().cycle().take(length).collect();
        let patterned = (0..8).filter_map(|_| matching(shape.patterns.first()?, &mut rng));
        let text = patterned.chain([sized]).find(|text| fits(text))?;
        Some((input.place, text))
    });
    each.collect()
}
