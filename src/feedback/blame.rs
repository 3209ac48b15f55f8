//! Which places of a request a field error is about.

use serde_json::Value;

use super::ErrorKind;
use super::constraints::{missing_name, says_missing};
use crate::document::Location;
use crate::exchange::{FieldError, Input, Place, TestCase};
use crate::names::{Words, folded};

/// The places that an error speaks of, the likeliest first.
pub fn blamed_places(error: &FieldError, inputs: &[Input], case: &TestCase) -> Vec<Place> {
    let is_at_hand = |input: &&Input| {
        input
            .place
            .parent()
            .is_none_or(|parent| case.get(&parent).is_some() || parent == Place::body())
    };
    let (at_hand, deeper): (Vec<_>, Vec<_>) = inputs.iter().partition(is_at_hand);
    if let Some(place) = named(error, at_hand.iter().chain(&deeper).copied(), case) {
        return vec![place];
    }
    let words = Words::of(&error.text);
    let mut found: Vec<(usize, &Place)> = Vec::new();
    let is_unreachable = ErrorKind::Unreachable.is_said_in(&error.text);
    let unscored = error.text.to_lowercase().replace('_', "");
    for input in &at_hand {
        let sent = case.get(&input.place).and_then(Value::as_str);
        let is_echoed = sent.is_some_and(|sent| {
            sent.len() >= 4 && error.text.contains(sent) || is_unreachable && sent.contains("://")
        });
        let name = Words::of(input.place.name());
        let rank = match words.find(&name) {
            _ if is_quoted(&unscored, input.place.name()) => 0,
            _ if is_echoed => 1,
            Some(at) => 100 + at - 10 * name.iter().count().min(5),
            None if let Some(at) = words.find(&name.ending(2)) => 500 + at,
            None => match words.find(&name.split().0) {
                Some(at) => 1000 + at,
                None => continue,
            },
        };
        found.push((rank, &input.place));
    }
    for input in deeper {
        let name = Some(Words::of(input.place.name())).filter(|it| it.iter().count() > 1);
        let rank =
            name.and_then(|it| words.find(&it)).map(|at| 200 + at + input.place.segments.len());
        found.extend(rank.map(|rank| (rank, &input.place)));
    }
    // A server that takes what is absent for empty quotes that, and may name no field.
    if found.is_empty() && ["''", "\"\""].iter().any(|nothing| error.text.contains(nothing)) {
        let absent = at_hand.iter().filter(|it| !it.read_only && case.get(&it.place).is_none());
        found.extend(absent.map(|input| (1, &input.place)));
    }
    found.sort_by_key(|(rank, _)| *rank);
    let is_sure = found.first().is_some_and(|(rank, _)| *rank == 0);
    found
        .into_iter()
        .filter(|(rank, _)| !is_sure || *rank == 0)
        .map(|(_, place)| place.clone())
        .take(4)
        .collect()
}

/// The place that `field` gives: a declared one, or else a member that the document omits.
fn named<'i>(
    error: &FieldError,
    inputs: impl Iterator<Item = &'i Input>,
    case: &TestCase,
) -> Option<Place> {
    error.field.first()?;
    let is_part = |step: &&String| {
        ["body", "query", "querystring", "path", "header", "json", "request"]
            .contains(&step.as_str())
    };
    let steps: Vec<&String> = error.field.iter().skip_while(is_part).collect();
    let folded_steps: Vec<String> = steps.iter().map(|step| folded(step)).collect();
    // Frameworks put the names of types and branches among the steps.
    let likeness = |place: &Place| {
        let mut left = folded_steps.iter();
        let is_within = place.names().all(|name| left.any(|step| *step == folded(name)));
        let is_end = folded_steps.last() == Some(&folded(place.name()));
        match (is_within, is_end) {
            (true, _) => 2 * place.names().count() + usize::from(is_end),
            (false, true) => 1,
            (false, false) => 0,
        }
    };
    let places = inputs
        .map(|input| (likeness(&input.place), &input.place))
        .filter(|(likeness, _)| *likeness > 0);
    let best = places
        .min_by_key(|(likeness, _)| std::cmp::Reverse(*likeness))
        .map(|(_, place)| place.clone());
    let last = steps.last().filter(|last| {
        last.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
    });
    let holder = best.clone().unwrap_or_else(Place::body);
    let holder =
        if case.get(&holder).is_some_and(Value::is_array) { holder.items() } else { holder };
    // Any other member of an error may look like a field, and would poison later requests.
    let is_missing = says_missing(&error.text)
        && missing_name(&error.text).is_none_or(|name| Some(&folded(name)) == folded_steps.last());
    let known = folded_steps.iter().rposition(|step| *step == folded(holder.name()));
    // Only a path that came in one piece is surely free of an envelope's names.
    let undeclared = match error.text == "is required" {
        true => &steps[known.map_or(0, |at| at + 1)..],
        false => &steps[steps.len().saturating_sub(1)..],
    };
    match last.filter(|_| is_missing) {
        Some(last)
            if folded(last) != folded(holder.name())
                && case.get(&holder).is_some_and(Value::is_object)
                && error.field.first().is_some_and(|first| first != "query") =>
        {
            Some(undeclared.iter().fold(holder, |place, step| place.member(&step.as_str().into())))
        }
        Some(last) if best.is_none() && error.field[0] == "query" => {
            Some(Place::parameter(Location::Query, &last.as_str().into()))
        }
        _ => best,
    }
}

/// The text is in lower case, and has no underscores.
fn is_quoted(text: &str, name: &str) -> bool {
    let name = name.to_lowercase().replace('_', "");
    // The body has no name, and an empty name stands between any two quotes or brackets.
    !name.is_empty()
        && text.match_indices(&name).any(|(at, _)| {
            text[..at].ends_with(['"', '\'', '`', '[', '/', '.'])
                && text[at + name.len()..].starts_with(['"', '\'', '`', ']', '\\'])
        })
}
