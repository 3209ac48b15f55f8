//! Giving a step that was read from a report values that can stand where its masks are.

use fastrand::Rng;
use serde_json::Value;

use super::output::MASK;
use crate::document::Api;
use crate::exchange::{Origin, TestCase, inputs};
use crate::generate::{formatted, matching};
use crate::schema::Direction;
use crate::steering::Steering;

/// Puts back the user's pins, and makes up a secret for each place that takes no ordinary
/// password, such as a PIN. The playback deals with the other masks.
pub fn restore_secrets(api: &Api, steering: &Steering, seed: u64, case: &mut TestCase) {
    let is_masked = |value: &Value| value.to_string().contains(MASK);
    for pin in steering.operations[case.op.0].values.iter().filter(|one| one.pinned) {
        if case.get(&pin.place).is_some_and(is_masked) {
            case.set(&pin.place, pin.values[0].clone(), Origin::given(&pin.source));
        }
    }
    for input in inputs(api, api.operation(case.op)) {
        let origin = case.origin(&input.place).filter(|origin| origin.derivation().is_none());
        let is_mask = case.get(&input.place).is_some_and(|value| value == MASK);
        let Some(origin) = origin.filter(|_| is_mask).cloned() else { continue };
        // Seeded alike, so that the step which sets a PIN and the one that uses it agree.
        let mut rng = Rng::with_seed(seed);
        let password = formatted("password", &mut rng).unwrap_or_default();
        let fits = |text: &str| {
            api.schemas.fits(input.schema, &text.into(), Direction::Request).unwrap_or(true)
        };
        if fits(&password) {
            continue;
        }
        let shape = api.schemas.shape(input.schema);
        let length = (password.len() as u64).max(shape.min_length.unwrap_or(0).min(1000));
        let length = length.min(shape.max_length.unwrap_or(u64::MAX)) as usize;
        let sized = password.chars().cycle().take(length).collect();
        let patterned = (0..8).filter_map(|_| matching(shape.patterns.first()?, &mut rng));
        if let Some(text) = patterned.chain([sized]).find(|text| fits(text)) {
            case.set(&input.place, text.into(), origin);
        }
    }
}
