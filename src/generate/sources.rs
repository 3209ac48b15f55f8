//! Asking a strategy's sources for the value of one place.

use serde_json::Value;

use super::builder::{ValueBuilder, pick};
use super::field::SchemaField;
use super::preset::{self, Chosen, Preset};
use super::upload;
use crate::exchange::{Origin, Stated};
use crate::schema::{Shape, Type};
use crate::steering::{GivenValues, ValueSource};
use crate::wire;

/// What a source would give. Only the one that wins is copied.
#[derive(Clone, Copy)]
enum Offer<'v> {
    Declared(&'v Value, Stated),
    Given(&'v GivenValues, &'v Value),
    Invent,
}

/// The pinned or bound value of this place, if it has one.
pub fn insisted(builder: &mut ValueBuilder, presets: &[Preset]) -> Option<(Value, Origin)> {
    let here = || presets.iter().filter(|preset| preset.below.is_empty() && preset.insists());
    let last = here().next_back()?;
    builder.settled.extend(here().map(|preset| preset.number));
    match last.wanted {
        Chosen::Given(given) => {
            let value = &given.values[builder.rng.usize(..given.values.len())];
            Some(take_given(builder, given, value, presets))
        }
        Chosen::Bound(binding) => Some((binding.value.clone(), binding.origin.clone())),
    }
}

/// `None` if the value is to be invented.
pub fn ask_sources(
    builder: &mut ValueBuilder,
    field: &SchemaField,
    shape: &Shape,
    presets: &[Preset],
) -> Option<(Value, Origin)> {
    let mut sources = builder.brief.sources.iter();
    match sources.find_map(|source| ask(builder, source, field, shape, presets))? {
        Offer::Declared(value, stated) => Some((value.clone(), Origin::Declared { stated })),
        Offer::Given(given, value) => Some(take_given(builder, given, value, presets)),
        Offer::Invent => None,
    }
}

fn ask<'v>(
    builder: &mut ValueBuilder,
    source: &ValueSource,
    field: &'v SchemaField,
    shape: &'v Shape,
    presets: &[Preset<'v>],
) -> Option<Offer<'v>> {
    match source {
        ValueSource::Random => Some(Offer::Invent),

        ValueSource::Enum => {
            Some(Offer::Declared(member_of(builder, field, shape)?, Stated::Enumeration))
        }
        ValueSource::Example | ValueSource::Default => {
            from_document(builder, source, field, shape, presets)
        }
        // The Memory puts these in, once the request is drafted.
        ValueSource::Observed => None,
        ValueSource::Dictionaries | ValueSource::Dictionary(_) => {
            from_user(builder, source, presets)
        }
        ValueSource::Weighted(group) => {
            let (mut best, mut best_rank, mut total) = (None, u8::MAX, 0);
            for (source, weight) in group {
                let Some(answer) = ask(builder, source, field, shape, presets) else { continue };
                total += u32::from(*weight);
                let wins = match builder.brief.ranked {
                    true => rank(source) < best_rank,
                    false => best.is_none() || builder.rng.u32(..total.max(1)) < (*weight).into(),
                };
                if wins {
                    (best, best_rank) = (Some(answer), rank(source));
                }
            }
            best
        }
    }
}

pub fn enumerated(
    builder: &mut ValueBuilder,
    field: &SchemaField,
    shape: &Shape,
) -> Option<(Value, Origin)> {
    Some((
        member_of(builder, field, shape)?.clone(),
        Origin::Declared { stated: Stated::Enumeration },
    ))
}

fn member_of<'v>(
    builder: &mut ValueBuilder,
    field: &'v SchemaField,
    shape: &'v Shape,
) -> Option<&'v Value> {
    let members = field.enumeration(builder.schemas, shape);
    if members.is_empty() {
        return None;
    }
    let (location, plain) = (builder.location, builder.is_plain() || !builder.can_say_null());
    let travels = |value: &&Value| wire::can_travel(location, value);
    pick(builder.rng, members, |value| travels(value) && !(plain && is_blank(value)))
        .or_else(|| pick(builder.rng, members, travels))
        .or(members.first())
}

fn from_document<'v>(
    builder: &mut ValueBuilder,
    source: &ValueSource,
    field: &'v SchemaField,
    shape: &'v Shape,
    presets: &[Preset],
) -> Option<Offer<'v>> {
    let stated = field.stated(builder.schemas, shape, builder.settings.omit_hal_properties)?;
    let is_given = |preset: &Preset| matches!(preset.wanted, Chosen::Given(_));
    let outranked = builder.brief.ranked && presets.iter().any(is_given);
    if outranked || must_be_built(shape, presets) || upload::is_upload(builder, shape) {
        return None;
    }
    let (values, kind) = match source {
        ValueSource::Default => (stated.default.as_slice(), Stated::Default),
        _ if shape.enumeration.is_empty() => (&stated.examples[..], Stated::Example),
        _ => return None,
    };
    let (location, plain) = (builder.location, builder.is_plain());
    let usable = |value: &&Value| wire::can_travel(location, value) && !(plain && is_blank(value));
    Some(Offer::Declared(pick(builder.rng, values, usable)?, kind))
}

fn from_user<'v>(
    builder: &mut ValueBuilder,
    source: &ValueSource,
    presets: &[Preset<'v>],
) -> Option<Offer<'v>> {
    let location = builder.location;
    let is_asked = |given: &GivenValues| match source {
        ValueSource::Dictionary(name) => *name == given.source,
        _ => *source == ValueSource::Dictionaries,
    };
    presets.iter().find_map(|preset| match preset.wanted {
        Chosen::Given(given) if preset.below.is_empty() && is_asked(given) => {
            let value = pick(builder.rng, &given.values, |one| wire::can_travel(location, one))?;
            Some(Offer::Given(given, value))
        }
        _ => None,
    })
}

fn take_given(
    builder: &mut ValueBuilder,
    given: &GivenValues,
    value: &Value,
    presets: &[Preset],
) -> (Value, Origin) {
    // What the user gave whole is changed only by the user's own pins.
    let overruled = presets.iter().filter(|preset| matches!(preset.wanted, Chosen::Bound(_)));
    builder.settled.extend(overruled.map(|preset| preset.number));
    (preset::as_sent(given, value, builder.rng), Origin::given(&given.source))
}

/// A pinned piece can be put into a ready-made object, but it decides an array's length and a
/// choice's branch.
fn must_be_built(shape: &Shape, presets: &[Preset]) -> bool {
    (shape.main_type == Some(Type::Array) || !shape.alternatives.is_empty())
        && preset::insist(presets)
}

fn is_blank(value: &Value) -> bool {
    value.is_null() || value == "" || value.as_array().is_some_and(Vec::is_empty)
}

fn rank(source: &ValueSource) -> u8 {
    match source {
        ValueSource::Enum => 0,
        ValueSource::Observed => 1,
        ValueSource::Dictionaries | ValueSource::Dictionary(_) => 2,
        ValueSource::Example => 3,
        ValueSource::Default => 4,
        ValueSource::Random | ValueSource::Weighted(_) => 5,
    }
}
