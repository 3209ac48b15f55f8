//! Values that others have chosen for places: the user's, and those that a script has set.

use std::sync::Arc;

use crate::document::Location;
use crate::exchange::{Binding, Place, Segment};
use crate::steering::GivenValues;

#[derive(Clone, Copy)]
pub enum Wanted<'a> {
    Given(&'a GivenValues),
    Bound(&'a Binding),
}

#[derive(Clone, Copy)]
pub struct Wish<'a> {
    /// Tells it from the other wishes of the request.
    pub number: usize,
    /// The way from the value being built down to the wish's place.
    pub below: &'a [Segment],
    pub wanted: Wanted<'a>,
}

impl<'a> Wish<'a> {
    pub fn place(&self) -> &'a Place {
        match self.wanted {
            Wanted::Given(given) => &given.place,
            Wanted::Bound(binding) => &binding.place,
        }
    }

    /// Whether its place is in the request, whatever the schema and the chances say.
    pub fn insists(&self) -> bool {
        match self.wanted {
            Wanted::Given(given) => given.pinned && !given.values.is_empty(),
            Wanted::Bound(_) => true,
        }
    }
}

/// The user's wishes come last, so that they are the last word on a place.
pub fn gather<'a>(given: &'a [GivenValues], bindings: &'a [Binding]) -> Vec<Wish<'a>> {
    let bound = bindings.iter().map(|binding| (&binding.place, Wanted::Bound(binding)));
    let given = given.iter().map(|given| (&given.place, Wanted::Given(given)));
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
