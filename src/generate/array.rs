//! Arrays and tuples.

use serde_json::Value;

use super::brief::Declined;
use super::builder::ValueBuilder;
use super::field::SchemaField;
use super::preset::{self, Preset};
use super::tuning::STAYS_EMPTY_ONE_IN;
use super::{conform, number};
use crate::document::Location;
use crate::exchange::{RequestSize, Segment};
use crate::schema::Shape;

pub fn array(
    builder: &mut ValueBuilder,
    field: &SchemaField,
    shape: &Shape,
    presets: &[Preset],
) -> Result<Value, Declined> {
    let (leading, others) = field.inner(shape).split_at(shape.prefix_items.len());
    let presets = preset::for_items(presets);
    let contained = if shape.contains.is_some() { leading.len() + 1 } else { 0 };
    let stated = shape.min_items.unwrap_or(0) as usize;
    if stated > builder.settings.most_items {
        return Err(builder.decline("demands more items than generation.mostItems"));
    }
    let most = shape.max_items.map_or(usize::MAX, |most| most as usize);
    if stated > most {
        return Err(builder.decline("has a minItems above its maxItems"));
    }
    let least = stated.max(contained).min(most);
    let count = item_count(builder, least, &presets).max(leading.len()).min(most);
    let mut items = Vec::with_capacity(count);
    for index in 0..count {
        // How many must be contained is left to the validator.
        let is_contained =
            index + 1 == contained || contained > 0 && shape.needs_checking && builder.rng.bool();
        let field = leading.get(index).unwrap_or(&others[usize::from(is_contained)]);
        let mark = builder.mark();
        let granted = |preset: &&Preset| index > 0 && preset.insists();
        let presets: Vec<Preset> = presets.iter().filter(|one| !granted(one)).copied().collect();
        match distinct_item(builder, field, &presets, if shape.unique_items { &items } else { &[] })
        {
            Ok(item) if index < least.max(1) || builder.misfits == mark.misfits => items.push(item),
            Err(declined) if index < least => return Err(declined),
            _ => {
                builder.rewind(mark);
                break;
            }
        }
        // The place of an array's items stands for the first of them.
        if index > 0 {
            builder.forget_pieces(mark);
        }
    }
    Ok(items.into())
}

fn item_count(builder: &mut ValueBuilder, least: usize, presets: &[Preset]) -> usize {
    // An empty array leaves no trace in a parameter.
    let shown = usize::from(builder.location != Location::Body || !builder.can_say_null());
    if preset::insist(presets) {
        least.max(1)
    } else if !builder.has_room_for_optional() {
        least.max(shown)
    } else if builder.brief.size == RequestSize::Usual {
        let least = least.max(shown);
        let most = builder.settings.usual_most_items.max(least);
        // Short arrays are the commonest, but an empty one exercises little.
        let drawn = builder.rng.usize(least..=most).min(builder.rng.usize(least..=most));
        if drawn == 0 && builder.rng.u8(..STAYS_EMPTY_ONE_IN) > 0 { most.min(1) } else { drawn }
    } else {
        least.max(1)
    }
}

/// An item that is none of `taken`.
fn distinct_item(
    builder: &mut ValueBuilder,
    field: &SchemaField,
    presets: &[Preset],
    taken: &[Value],
) -> Result<Value, Declined> {
    let (mark, sources, varied) = (builder.mark(), builder.brief.sources, builder.varied);
    let mut item = builder.make_piece(Segment::Items, field, presets)?;
    if !taken.contains(&item) {
        return Ok(item);
    }
    builder.rewind(mark);

    (builder.brief.sources, builder.varied) = (&[], true);
    let found = (0..builder.settings.unique_attempts).any(|_| {
        builder.rewind(mark);
        builder.make_piece(Segment::Items, field, &[]).is_ok_and(|other| {
            item = other;
            !taken.contains(&item)
        })
    });
    (builder.brief.sources, builder.varied) = (sources, varied);
    found
        .then_some(item)
        .or_else(|| unused(builder, field, taken))
        .ok_or_else(|| builder.decline("has too few different items to draw on"))
}

/// Where values are few, chance seldom finds the last ones, so they are gone through in order.
fn unused(builder: &ValueBuilder, field: &SchemaField, taken: &[Value]) -> Option<Value> {
    let shape = builder.schemas.shape(field.schema);
    let step = shape.multiple_of.unwrap_or(1.0);
    let first = shape.minimum.map_or(0.0, |min| (min.value / step).ceil());
    let numbers = (0..taken.len() + 2).map(|at| number::to_json((first + at as f64) * step));
    let mut all =
        shape.enumeration.iter().cloned().chain([true.into(), false.into()]).chain(numbers);
    all.find(|one| !taken.contains(one) && conform::fits(builder.schemas, field.schema, one))
}
