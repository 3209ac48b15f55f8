//! The user's pinned and unique values.

use fastrand::Rng;
use serde_json::Value;

use super::{Generator, formats, fresh_word};
use crate::exchange::{Origin, Place, TestCase};
use crate::steering::GivenValues;

impl Generator {
    /// Puts back the pins that a copied or mended request has lost, except in `fixed` places.
    /// With `renews`, unique values get a new ending.
    pub fn keep_pins(&self, case: &mut TestCase, fixed: &[Place], renews: bool, rng: &mut Rng) {
        let given = self.steering.operations.get(self.op.0).map_or(&[][..], |own| &own.values);
        for pin in given.iter().filter(|one| one.pinned && !fixed.contains(&one.place)) {
            let holds = case.get(&pin.place).is_some()
                && case.origin(&pin.place).is_some_and(Origin::is_given);
            if (!holds || renews && pin.unique_suffix)
                && let Some(value) = rng.choice(pin.values.iter())
            {
                case.set(&pin.place, as_sent(pin, value, rng), Origin::given(&pin.source));
            }
        }
    }
}

/// One of the given values, with a new ending if it is to be unique.
pub fn as_sent(given: &GivenValues, value: &Value, rng: &mut Rng) -> Value {
    match value {
        Value::String(text) if given.unique_suffix => {
            // An e-mail address stays in its domain.
            let (stem, domain) = text.split_at(text.rfind('@').unwrap_or(text.len()));
            format!("{stem}{}{domain}", fresh_word(rng)).into()
        }
        Value::Number(number) if given.unique_suffix => {
            let longer = format!("{number}{}", formats::digits(6, rng));
            longer.parse().unwrap_or_else(|_| value.clone())
        }
        _ => value.clone(),
    }
}
