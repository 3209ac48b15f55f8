//! Which inputs of a refused request are most likely to blame.

use serde_json::Value;

use crate::document::{Api, Location, Operation};
use crate::exchange::{Input, Origin, inputs};
use crate::feedback::Mentions;
use crate::report::model::{Obstacle, StepRow, Suspect};

const MOST: usize = 6;

/// Whether a key was a guess. A value of an enumeration is no key.
pub fn is_made_up(origin: &Origin) -> bool {
    use crate::exchange::Stated::Enumeration;
    !origin.is_given()
        && !matches!(origin, Origin::Derived(_) | Origin::Declared { stated: Enumeration })
}

/// The inputs that the first of some rules picks out, from the surest rule to the vaguest.
pub fn suspects(api: &Api, operation: &Operation, sample: &StepRow, said: &str) -> Vec<Suspect> {
    let (inputs, case) = (inputs(api, operation), &sample.test_case);
    let reply = sample.outcome.as_ref().and_then(|outcome| outcome.body()?.text());
    let mentions = Mentions::of(reply.unwrap_or_default());
    let is_not_found = Obstacle::of(sample.status) == Obstacle::NotFound;
    let in_path = |input: &Input| input.place.location == Location::Path;
    let is_guess = |input: &Input| case.origin(&input.place).is_some_and(is_made_up);
    let ends_path = |input: &Input| operation.path.ends_with(&format!("{{{}}}", input.place));
    let is_named =
        |input: &Input| !(is_not_found && in_path(input)) && mentions.has(input.place.name());
    let is_leaf =
        |input: &Input| case.get(&input.place).is_some_and(|it| !it.is_object() && !it.is_array());
    let is_echoed = |input: &Input| {
        let sent = case.get(&input.place).and_then(Value::as_str).filter(|it| it.len() > 3);
        sent.is_some_and(|sent| said.contains(sent))
    };
    let is_real =
        |input: &Input| case.origin(&input.place).is_some_and(|it| it.derivation().is_some());
    let is_alone = Obstacle::of(sample.status) == Obstacle::RefusedValues
        && inputs.iter().filter(|it| !in_path(it) && is_leaf(it)).count() == 1;
    let last_echoed = inputs.iter().rfind(|it| in_path(it) && is_echoed(it)).map(|it| &it.place);
    let rules: [&dyn Fn(&Input) -> bool; 10] = [
        &|input| is_not_found && in_path(input) && is_guess(input),
        &|input| is_not_found && !in_path(input) && is_echoed(input),
        &|input| is_not_found && Some(&input.place) == last_echoed,
        &|input| is_not_found && in_path(input) && ends_path(input),
        &|input| is_echoed(input) && !is_real(input),
        &|input| is_named(input) && is_leaf(input) && !is_real(input),
        &|input| is_named(input) && is_leaf(input),
        &|input| is_named(input) && !input.read_only,
        &|input| is_alone && is_leaf(input) && !in_path(input) && input.required,
        &|input| {
            is_not_found
                && Some(&input.place) == inputs.iter().rfind(|it| in_path(it)).map(|it| &it.place)
        },
    ];
    let rule = rules.into_iter().find(|rule| inputs.iter().any(rule));
    let blamed = inputs.iter().filter(|input| rule.is_some_and(|rule| rule(input)));
    // A message that gives a path names everything on the way down.
    let holds_another = |outer: &Input| {
        blamed.clone().any(|it| it.place != outer.place && outer.place.holds(&it.place))
    };
    let suspect = |input: &Input| Suspect {
        place: input.place.to_string(),
        value: case.get(&input.place).cloned(),
    };
    blamed.clone().filter(|input| !holds_another(input)).take(MOST).map(suspect).collect()
}
