//! Asking a strategy's sources for the value of one place.

use std::sync::atomic::Ordering::Relaxed;

use serde_json::Value;

use super::builder::{Builder, pick};
use super::field::Field;
use super::pins;
use super::wish::{self, Wanted, Wish};
use crate::exchange::{Origin, Stated};
use crate::schema::{Shape, Type};
use crate::steering::{GivenValues, Source};
use crate::wire;

/// What a source would give. Only the one that wins is copied.
#[derive(Clone, Copy)]
enum Answer<'v> {
    Declared(&'v Value, Stated),
    Given(&'v GivenValues, &'v Value),
    Invent,
}

impl Builder<'_> {
    /// The pinned or bound value of this place, if it has one.
    pub fn insisted(&mut self, wishes: &[Wish]) -> Option<(Value, Origin)> {
        let here = || wishes.iter().filter(|wish| wish.below.is_empty() && wish.insists());
        let last = here().next_back()?;
        self.settled.extend(here().map(|wish| wish.number));
        match last.wanted {
            Wanted::Given(given) => {
                let value = &given.values[self.rng.usize(..given.values.len())];
                Some(self.take_given(given, value, wishes))
            }
            Wanted::Bound(binding) => Some((binding.value.clone(), binding.origin.clone())),
        }
    }

    /// `None` if the value is to be invented.
    pub fn ask_sources(
        &mut self,
        field: &Field,
        shape: &Shape,
        wishes: &[Wish],
    ) -> Option<(Value, Origin)> {
        let mut sources = self.brief.sources.iter();
        match sources.find_map(|source| self.ask(source, field, shape, wishes))? {
            Answer::Declared(value, stated) => Some((value.clone(), Origin::Declared { stated })),
            Answer::Given(given, value) => Some(self.take_given(given, value, wishes)),
            Answer::Invent => None,
        }
    }

    fn ask<'v>(
        &mut self,
        source: &Source,
        field: &'v Field,
        shape: &'v Shape,
        wishes: &[Wish<'v>],
    ) -> Option<Answer<'v>> {
        match source {
            Source::Random => Some(Answer::Invent),

            Source::Enum => {
                Some(Answer::Declared(self.member_of(field, shape)?, Stated::Enumeration))
            }
            Source::Example | Source::Default => self.stated(source, field, shape, wishes),
            // The Memory puts these in, once the request is drafted.
            Source::Observed => None,
            Source::Dictionaries | Source::Dictionary(_) => self.given(source, wishes),
            Source::Weighted(group) => {
                let (mut best, mut best_rank, mut total) = (None, u8::MAX, 0);
                for (source, weight) in group {
                    let Some(answer) = self.ask(source, field, shape, wishes) else { continue };
                    total += u32::from(*weight);
                    let wins = match self.brief.ranked {
                        true => rank(source) < best_rank,
                        false => best.is_none() || self.rng.u32(..total.max(1)) < (*weight).into(),
                    };
                    if wins {
                        (best, best_rank) = (Some(answer), rank(source));
                    }
                }
                best
            }
        }
    }

    pub fn enumerated(&mut self, field: &Field, shape: &Shape) -> Option<(Value, Origin)> {
        Some((
            self.member_of(field, shape)?.clone(),
            Origin::Declared { stated: Stated::Enumeration },
        ))
    }

    fn member_of<'v>(&mut self, field: &'v Field, shape: &'v Shape) -> Option<&'v Value> {
        let members = field.enumeration(self.schemas, shape);
        if members.is_empty() {
            return None;
        }
        let (location, plain) = (self.location, self.is_plain() || !self.can_say_null());
        let travels = |value: &&Value| wire::can_travel(location, value);
        pick(self.rng, members, |value| travels(value) && !(plain && is_blank(value)))
            .or_else(|| pick(self.rng, members, travels))
            .or(members.first())
    }

    fn stated<'v>(
        &mut self,
        source: &Source,
        field: &'v Field,
        shape: &'v Shape,
        wishes: &[Wish],
    ) -> Option<Answer<'v>> {
        let stated = field.stated(self.schemas, shape, self.settings.omit_hal_properties)?;
        let is_given = |wish: &Wish| matches!(wish.wanted, Wanted::Given(_));
        let outranked = self.brief.ranked && wishes.iter().any(is_given);
        if outranked || must_be_built(shape, wishes) || self.is_upload(shape) {
            return None;
        }
        let (values, kind) = match source {
            Source::Default => (stated.default.as_slice(), Stated::Default),
            _ if shape.enumeration.is_empty() => (&stated.examples[..], Stated::Example),
            _ => return None,
        };
        let (location, plain) = (self.location, self.is_plain());
        let usable =
            |value: &&Value| wire::can_travel(location, value) && !(plain && is_blank(value));
        Some(Answer::Declared(pick(self.rng, values, usable)?, kind))
    }

    fn given<'v>(&mut self, source: &Source, wishes: &[Wish<'v>]) -> Option<Answer<'v>> {
        let location = self.location;
        let is_asked = |given: &GivenValues| match source {
            Source::Dictionary(name) => *name == given.source,
            _ => *source == Source::Dictionaries,
        };
        wishes.iter().find_map(|wish| match wish.wanted {
            Wanted::Given(given) if wish.below.is_empty() && is_asked(given) => {
                let value = pick(self.rng, &given.values, |one| wire::can_travel(location, one))?;
                Some(Answer::Given(given, value))
            }
            _ => None,
        })
    }

    pub fn take_given(
        &mut self,
        given: &GivenValues,
        value: &Value,
        wishes: &[Wish],
    ) -> (Value, Origin) {
        given.hint.used.store(true, Relaxed);
        // What the user gave whole is changed only by the user's own pins.
        let overruled = wishes.iter().filter(|wish| matches!(wish.wanted, Wanted::Bound(_)));
        self.settled.extend(overruled.map(|wish| wish.number));
        (pins::as_sent(given, value, self.rng), Origin::given(&given.source))
    }
}

/// A pinned piece can be put into a ready-made object, but it decides an array's length and a
/// choice's branch.
fn must_be_built(shape: &Shape, wishes: &[Wish]) -> bool {
    (shape.main_type == Some(Type::Array) || !shape.alternatives.is_empty()) && wish::insist(wishes)
}

fn is_blank(value: &Value) -> bool {
    value.is_null() || value == "" || value.as_array().is_some_and(Vec::is_empty)
}

fn rank(source: &Source) -> u8 {
    match source {
        Source::Enum => 0,
        Source::Observed => 1,
        Source::Dictionaries | Source::Dictionary(_) => 2,
        Source::Example => 3,
        Source::Default => 4,
        Source::Random | Source::Weighted(_) => 5,
    }
}
