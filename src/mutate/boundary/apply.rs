//! Making a boundary mutation's change to a test case.

use fastrand::Rng;
use serde_json::Value;

use super::spot::{Act, BoundarySpot, HALF_CHARACTER};
use super::walk::BoundaryMutation;
use crate::document::Location;
use crate::exchange::json::holds;
use crate::exchange::{Id, Input, Mutation, Origin, Place, TestCase};
use crate::mutate::tuning::RANGE_ENDS;
use crate::schema::Schemas;

/// Changes one operation's test cases, and keeps the rest of them valid.
pub trait CaseEditor<'a> {
    fn schemas(&self) -> &'a Schemas;
    fn inputs(&self) -> &'a [Input];
    fn rng(&mut self) -> &mut Rng;
    /// The plainest value that fits a place.
    fn plain_value(&mut self, place: &Place) -> Option<Value>;
    /// Sets a place, first making what holds it.
    fn set(&mut self, place: &Place, value: Value, origin: Origin, case: &mut TestCase);
    /// Gives a place a value that fits.
    fn supply(&mut self, place: &Place, case: &mut TestCase);
}

/// `None` if the mutation changes nothing in this case. `of` is the accepted request.
pub fn apply<'a>(
    mutation: BoundaryMutation,
    of: Id,
    case: &mut TestCase,
    editor: &mut impl CaseEditor<'a>,
) -> Option<()> {
    let (operator, (description, act)) = (mutation.operator(), mutation.parts());
    let input = &editor.inputs()[mutation.input()];
    let (place, origin) = (&input.place, Origin::generated(operator.name));
    match act {
        Act::Put(make) => {
            let held = case.get(place).filter(|value| !value.is_null()).cloned();
            let value = held.clone().or_else(|| editor.plain_value(place))?;
            let mut spot = BoundarySpot {
                shape: editor.schemas().shape(input.schema),
                value,
                variant: mutation.variant(),
                rng: editor.rng(),
            };
            let value = make(&mut spot).filter(|value| Some(value) != held.as_ref())?;
            editor.set(place, value, origin, case);
            split_a_character(case);
        }
        Act::Supply(0) => case.get(place).map(|_| ())?,
        Act::Supply(_) => {
            let others: Vec<&Input> =
                neighbours(input, editor.inputs()).filter(|other| !other.required).collect();
            let other = editor.rng().choice(others)?;
            editor.supply(&other.place, case);
        }
        Act::Omit => drop(case.remove(place)?),
        Act::Span(length) => {
            let end =
                neighbours(input, editor.inputs()).find(|other| is_range(place, &other.place))?;
            let plain = editor.plain_value(place)?;
            let at = |day: i8| match &plain {
                Value::String(time) => Some(format!("2031-05-{day}{}", time.get(10..)?).into()),
                _ => Some(Value::from(day)),
            };
            editor.set(place, at(20)?, origin.clone(), case);
            editor.set(&end.place, at(20 + length)?, origin, case);
        }
        Act::Repeat => {}
    }
    case.intent = operator.intent();
    case.mutation = Some(Box::new(Mutation {
        of,
        operator: operator.name.into(),
        location: place.location,
        path: place.to_string(),
        description: description.to_owned(),
        place: place.clone(),
    }));
    Some(())
}

fn neighbours<'i>(input: &Input, inputs: &'i [Input]) -> impl Iterator<Item = &'i Input> {
    let (place, parent) = (input.place.clone(), input.place.parent());
    inputs.iter().filter(move |other| {
        other.place != place
            && !other.read_only
            && other.place.location != Location::Path
            && other.place.parent() == parent
    })
}

fn is_range(start: &Place, end: &Place) -> bool {
    let (start, end) = (start.name().to_lowercase(), end.name().to_lowercase());
    RANGE_ENDS
        .iter()
        .any(|(first, last)| start.contains(first) && start.replace(first, last) == end)
}

fn split_a_character(case: &mut TestCase) {
    let Some(body) = case.body.as_mut().filter(|body| body.media_type.contains("json")) else {
        return;
    };
    if holds(&body.value, &|_, it| it.as_str().is_some_and(|text| text.contains(HALF_CHARACTER))) {
        body.sent_as = Some(body.value.to_string().replace(HALF_CHARACTER, "\\ud83d"));
    }
}
