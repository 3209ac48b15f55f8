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
pub struct Preset<'a> {
    /// Tells it from the other presets of the request.
    pub number: usize,
    /// The way from the value being built down to the preset's place.
    pub below: &'a [Segment],
    pub wanted: Chosen<'a>,
}

impl<'a> Preset<'a> {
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

/// The user's presets come last, so that they are the last word on a place.
pub fn gather<'a>(given: &'a [GivenValues], bindings: &'a [Binding]) -> Vec<Preset<'a>> {
    let bound = bindings.iter().map(|binding| (&binding.place, Chosen::Bound(binding)));
    let given = given.iter().map(|given| (&given.place, Chosen::Given(given)));
    let all = bound.chain(given).enumerate();
    all.map(|(number, (place, wanted))| Preset { number, below: &place.segments, wanted }).collect()
}

pub fn insist(presets: &[Preset]) -> bool {
    presets.iter().any(Preset::insists)
}

pub fn in_location<'a>(presets: &[Preset<'a>], location: Location) -> Vec<Preset<'a>> {
    presets.iter().filter(|preset| preset.place().location == location).copied().collect()
}

pub fn for_parameter<'a>(
    presets: &[Preset<'a>],
    location: Location,
    name: &Arc<str>,
) -> Vec<Preset<'a>> {
    let here = presets.iter().filter(|preset| preset.place().location == location);
    step_down(here, |segment| matches!(segment, Segment::Member(member) if member == name))
}

pub fn for_member<'a>(presets: &[Preset<'a>], name: &Arc<str>) -> Vec<Preset<'a>> {
    step_down(
        presets.iter(),
        |segment| matches!(segment, Segment::Member(member) if member == name),
    )
}

pub fn for_items<'a>(presets: &[Preset<'a>]) -> Vec<Preset<'a>> {
    step_down(presets.iter(), |segment| *segment == Segment::Items)
}

fn step_down<'w, 'a: 'w>(
    presets: impl Iterator<Item = &'w Preset<'a>>,
    leads_there: impl Fn(&Segment) -> bool,
) -> Vec<Preset<'a>> {
    let stepped = presets.filter_map(|preset| {
        let (first, below) = preset.below.split_first()?;
        leads_there(first).then_some(Preset { below, ..*preset })
    });
    stepped.collect()
}

/// One of the given values, with a new ending if it is to be unique.
pub fn as_sent(given: &GivenValues, value: &Value, rng: &mut Rng) -> Value {
    if given.unique_suffix { with_fresh_ending(value, rng) } else { value.clone() }
}

pub fn with_fresh_ending(value: &Value, rng: &mut Rng) -> Value {
    match value {
        Value::String(text) => {
            // An e-mail address stays in its domain.
            let (stem, domain) = text.split_at(text.rfind('@').unwrap_or(text.len()));
            format!("{stem}{}{domain}", fresh_word(rng)).into()
        }
        Value::Number(number) => {
            let longer = format!("{number}{}", formats::digits(6, rng));
            longer.parse().unwrap_or_else(|_| value.clone())
        }
        _ => value.clone(),
    }
}
