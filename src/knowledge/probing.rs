//! Making a probe's change to a test case.

use serde_json::Value;

use super::remedy::{Remedy, Workshop};
use crate::document::Location;
use crate::exchange::{Id, Input, Intent, Mutation, Origin, Place, TestCase};
use crate::generate::Fullness;
use crate::generate::probes::{Act, HALF_CHARACTER, Probe, Site};

/// `None` if the probe changes nothing in this case. `of` is the accepted request.
pub fn apply(probe: Probe, of: Id, case: &mut TestCase, workshop: &mut Workshop) -> Option<()> {
    let (kind, input) = (probe.kind(), &workshop.inputs[probe.input()]);
    let (place, origin) = (&input.place, Origin::generated(kind.name));
    match kind.act {
        Act::Put(make) => {
            let held = case.get(place).filter(|value| !value.is_null()).cloned();
            let value = held.clone().or_else(|| workshop.invent(place, Fullness::Least))?;
            let mut site = Site {
                shape: workshop.schemas.shape(input.schema),
                value,
                variant: probe.variant(),
                rng: workshop.rng,
            };
            let value = make(&mut site).filter(|value| Some(value) != held.as_ref())?;
            workshop.put(place, value, origin, case);
            split_a_character(case);
        }
        Act::Supply(0) => case.get(place).map(|_| ())?,
        Act::Supply(_) => {
            let others: Vec<&Input> =
                neighbours(input, workshop.inputs).filter(|other| !other.required).collect();
            let other = workshop.rng.choice(others)?;
            workshop.apply(&Remedy::Supply, &other.place, case);
        }
        Act::Omit => drop(case.remove(place)?),
        Act::Reverse => {
            let end =
                neighbours(input, workshop.inputs).find(|other| is_range(place, &other.place))?;
            let (late, early): (Value, Value) = match workshop.invent(place, Fullness::Least)? {
                Value::String(time) => (
                    format!("2044{}", time.get(4..)?).into(),
                    format!("2004{}", time.get(4..)?).into(),
                ),
                _ => (900.into(), 2.into()),
            };
            workshop.put(place, late, origin.clone(), case);
            workshop.put(&end.place, early, origin, case);
        }
        Act::Repeat => {}
    }
    case.intent = Intent::Pushing;
    case.mutation = Some(Box::new(Mutation {
        of,
        operator: kind.name.into(),
        location: place.location,
        path: place.to_string(),
        description: kind.description.to_owned(),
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
    const ENDS: &[(&str, &str)] = &[
        ("start", "end"),
        ("from", "to"),
        ("min", "max"),
        ("since", "before"),
        ("since", "until"),
        ("after", "before"),
        ("begin", "end"),
    ];
    let (start, end) = (start.name().to_lowercase(), end.name().to_lowercase());
    ENDS.iter().any(|(first, last)| start.contains(first) && start.replace(first, last) == end)
}

fn split_a_character(case: &mut TestCase) {
    let Some(body) = case.body.as_mut().filter(|body| body.media_type.contains("json")) else {
        return;
    };
    let text = body.value.to_string();
    if text.contains(HALF_CHARACTER) {
        body.sent_as = Some(text.replace(HALF_CHARACTER, "\\ud83d"));
    }
}
