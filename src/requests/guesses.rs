//! Words worth trying in a field whose closed list the document does not give.

use fastrand::Rng;

use super::tuning::{ADDS_CUSTOMARY, CUSTOMARY, EXAMPLE_LEADS, REPEATS_OF_THE_COMMONEST};
use crate::dependencies::subject;
use crate::document::Operation;
use crate::exchange::Place;
use crate::names::Words;
use crate::schema::Shape;

pub fn guess(operation: &Operation, place: &Place, shape: &Shape, rng: &mut Rng) -> Option<String> {
    let description = operation.description_of(place.name(), shape).unwrap_or_default();
    let instances = EXAMPLE_LEADS
        .into_iter()
        .filter_map(|lead| description.split_once(lead)?.1.split([' ', ',', ')']).next());
    let quoted = description
        .split(['`', '"', '“', '”'])
        .skip(1)
        .step_by(2)
        .chain(instances.filter(|word| word.starts_with(char::is_alphanumeric)));
    let mut words: Vec<&str> =
        quoted.filter(|word| (1..40).contains(&word.len()) && !word.contains(' ')).collect();
    if words.is_empty() || rng.f32() < ADDS_CUSTOMARY {
        let (name, subject) = (Words::of(place.name()), subject(operation));
        let row = |words: &Words| CUSTOMARY.iter().find(|(names, _)| names.contains(&words.last()));
        let values = row(&name).or_else(|| row(&subject)).map_or(&[][..], |(_, values)| values);
        words.extend(
            values
                .iter()
                .chain(std::iter::repeat_n(values.first(), REPEATS_OF_THE_COMMONEST).flatten()),
        );
    }
    rng.choice(words).map(str::to_owned)
}
