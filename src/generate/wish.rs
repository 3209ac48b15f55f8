//! Values that others have chosen for places: the user's, and those that a script has set.

use std::sync::Arc;

use fastrand::Rng;
use serde_json::Value;

use super::formats::{self, fresh_word};
use crate::document::Location;
use crate::exchange::{Binding, Place, Segment};
use crate::steering::GivenValues;

#[derive(Clone, Copy)]
pub enum Chosen<'a> {
    Given(&'a GivenValues),
    Bound(&'a Binding),
}

#[derive(Clone, Copy)]
pub struct Wish<'a> {
    /// Tells it from the other wishes of the request.
    pub number: usize,
    /// The way from the value being built down to the wish's place.
    pub below: &'a [Segment],
    pub wanted: Chosen<'a>,
}

impl<'a> Wish<'a> {
    pub fn place(&self) -> &'a Place {
        match self.wanted {
            Chosen::Given(given) => &given.place,
            Chosen::Bound(binding) => &binding.place,
        }
    }

    /// Whether its place is in the request, whatever the schema and the chances say.
    pub fn insists(&self) -> bool {
        match self.wanted {
            Chosen::Given(given) => given.pinned && !given.values.is_empty(),
            Chosen::Bound(_) => true,
        }
    }
}

/// The user's wishes come last, so that they are the last word on a place.
pub fn gather<'a>(given: &'a [GivenValues], bindings: &'a [Binding]) -> Vec<Wish<'a>> {
    let bound = bindings.iter().map(|binding| (&binding.place, Chosen::Bound(binding)));
    let given = given.iter().map(|given| (&given.place, Chosen::Given(given)));
    let all = bound.chain(given).enumerate();
    all.map(|(number, (place, wanted))| Wish { number, below: &place.segments, wanted }).collect()
}

pub fn insist(wishes: &[Wish]) -> bool {
    wishes.iter().any(Wish::insists)
}

pub fn in_location<'a>(wishes: &[Wish<'a>], location: Location) -> Vec<Wish<'a>> {
    wishes.iter().filter(|wish| wish.place().location == location).copied().collect()
}

pub fn for_parameter<'a>(
    wishes: &[Wish<'a>],
    location: Location,
    name: &Arc<str>,
) -> Vec<Wish<'a>> {
    let here = wishes.iter().filter(|wish| wish.place().location == location);
    step_down(here, |segment| matches!(segment, Segment::Member(member) if member == name))
}

pub fn for_member<'a>(wishes: &[Wish<'a>], name: &Arc<str>) -> Vec<Wish<'a>> {
    step_down(wishes.iter(), |segment| matches!(segment, Segment::Member(member) if member == name))
}

pub fn for_items<'a>(wishes: &[Wish<'a>]) -> Vec<Wish<'a>> {
    step_down(wishes.iter(), |segment| *segment == Segment::Items)
}

fn step_down<'w, 'a: 'w>(
    wishes: impl Iterator<Item = &'w Wish<'a>>,
    leads_there: impl Fn(&Segment) -> bool,
) -> Vec<Wish<'a>> {
    let stepped = wishes.filter_map(|wish| {
        let (first, below) = wish.below.split_first()?;
        leads_there(first).then_some(Wish { below, ..*wish })
    });
    stepped.collect()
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
