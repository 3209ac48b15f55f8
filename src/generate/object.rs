//! Objects and maps.

use serde_json::{Map, Value};

use super::brief::Declined;
use super::builder::ValueBuilder;
use super::field::SchemaField;
use super::pattern::matching;
use super::preset::{self, Preset};
use super::tuning::{MOST_MAP_MEMBERS, WHOLE_LEVELS};
use super::{conform, formats, patch};
use crate::document::Location;
use crate::exchange::{RequestSize, Segment};
use crate::schema::{SchemaId, Schemas, Shape};
use crate::wire::Syntax;

type Object = Map<String, Value>;

pub fn object(
    builder: &mut ValueBuilder,
    field: &SchemaField,
    shape: &Shape,
    presets: &[Preset],
) -> Result<Value, Declined> {
    let fields = builder.members.of(builder.schemas, field.schema);
    let mut object = Map::with_capacity(fields.len().min(8));
    let most = shape.max_properties.map_or(usize::MAX, |most| most as usize);
    let mut owed = shape.properties.iter().filter(|property| property.required).count();
    for (property, field) in shape.properties.iter().zip(&*fields) {
        let presets = preset::for_member(presets, &field.name);
        owed -= usize::from(property.required);
        let needed =
            preset::insist(&presets) || property.required && may_send(builder, field, true);
        if needed {
            builder.add(&mut object, field, &presets)?;
        } else if object.len() + owed < most
            && wants_optional(builder)
            && may_send(builder, field, false)
        {
            add_if_it_fits(builder, &mut object, field, &presets);
        }
    }
    fill_up(builder, &mut object, shape, &fields)?;
    add_dependents(builder, &mut object, shape, &fields)?;
    if !builder.patch_target.is_empty() {
        patch::mend_patch(builder, &mut object, &fields, presets)?;
    }
    Ok(object.into())
}

fn may_send(builder: &ValueBuilder, field: &SchemaField, required: bool) -> bool {
    let is_hal = builder.settings.omit_hal_properties && conform::is_hal(&field.name);
    !builder.schemas.shape(field.schema).read_only && (required || !is_hal)
}

fn wants_optional(builder: &mut ValueBuilder) -> bool {
    match builder.brief.size {
        _ if !builder.has_room_for_optional() => false,
        RequestSize::Least => false,
        RequestSize::WholeBody | RequestSize::Most => {
            builder.depth < WHOLE_LEVELS || builder.varied
        }
        RequestSize::Usual if builder.varied => builder.rng.bool(),
        RequestSize::Usual => builder.chance(builder.settings.optional_property_chance),
    }
}

fn add_if_it_fits(
    builder: &mut ValueBuilder,
    object: &mut Object,
    field: &SchemaField,
    presets: &[Preset],
) {
    let mark = builder.mark();
    if builder.add(object, field, presets).is_err() || builder.misfits > mark.misfits {
        object.shift_remove(&*field.name);
        builder.rewind(mark);
    }
}

/// Adds members until there are enough: the declared ones, then some of its own naming.
fn fill_up(
    builder: &mut ValueBuilder,
    object: &mut Object,
    shape: &Shape,
    fields: &[SchemaField],
) -> Result<(), Declined> {
    let least = shape.min_properties.unwrap_or(0) as usize;
    if least > builder.settings.most_items {
        return Err(builder.decline("demands more members than generation.mostItems"));
    }
    let is_map = fields.is_empty() && builder.brief.size == RequestSize::Usual;
    let extra = if is_map && builder.has_room_for_optional() {
        builder.rng.usize(..=MOST_MAP_MEMBERS)
    } else {
        0
    };
    // An empty object leaves no trace in a parameter, and parsers refuse a multipart of no parts.
    let is_multipart =
        builder.path.is_empty() && matches!(builder.media, Some((_, Syntax::Multipart)));
    let shown = usize::from(builder.location != Location::Body || is_multipart);
    let most = shape.max_properties.map_or(usize::MAX, |most| most as usize);
    let wanted = least.max(extra).max(shown).min(most);
    if object.len() >= wanted {
        return Ok(());
    }
    for field in fields {
        let is_new = !object.contains_key(&*field.name);
        if object.len() < wanted && is_new && may_send(builder, field, false) {
            add_if_it_fits(builder, object, field, &[]);
        }
    }
    for _ in 0..wanted + builder.settings.unique_attempts {
        if object.len() >= wanted {
            break;
        }
        let Some((name, schema)) = free_member(builder, shape) else { break };
        if !object.contains_key(&name) {
            let mark = builder.mark();
            let field = builder.members.nameless(schema);
            builder.depth += 1;
            let value = builder.make_piece(Segment::Member(name.as_str().into()), &field, &[]);
            builder.depth -= 1;
            match value {
                Ok(value) if builder.misfits == mark.misfits => drop(object.insert(name, value)),
                _ => builder.rewind(mark),
            }
        }
    }
    match object.len() < least {
        true => Err(builder.decline("demands more members than it allows")),
        false => Ok(()),
    }
}

/// The name and schema of a member that is not declared, if the object allows one.
fn free_member(builder: &mut ValueBuilder, shape: &Shape) -> Option<(String, SchemaId)> {
    if let Some((pattern, schema)) = builder.rng.choice(&shape.pattern_properties) {
        return Some((matching(pattern, builder.rng)?, *schema));
    }
    let schema = shape.additional.unwrap_or(Schemas::ANY);
    if builder.schemas.shape(schema).impossible {
        return None;
    }
    let Some(names) = shape.property_names else {
        return Some((formats::letters(6, builder.rng), schema));
    };
    let field = builder.members.nameless(names);
    let mark = builder.mark();
    // As a piece, so that a schema of names that includes itself runs into the limit on depth.
    let name = builder.make_piece(Segment::Items, &field, &[]);
    builder.rewind(mark);
    Some((name.ok()?.as_str()?.to_owned(), schema))
}

fn add_dependents(
    builder: &mut ValueBuilder,
    object: &mut Object,
    shape: &Shape,
    fields: &[SchemaField],
) -> Result<(), Declined> {
    // A member that is added may have dependents of its own.
    for _ in &shape.dependent_required {
        let present = shape.dependent_required.iter();
        let present = present.filter(|(name, _)| object.contains_key(name));
        let mut missing: Vec<&String> = present.flat_map(|(_, needed)| needed).collect();
        missing.retain(|name| !object.contains_key(*name));
        for name in missing {
            let other = shape.additional.unwrap_or(Schemas::ANY);
            match fields.iter().find(|field| *field.name == **name) {
                Some(field) => builder.add(object, field, &[])?,
                None => {
                    builder.add(object, &SchemaField::new(&name.as_str().into(), other), &[])?
                }
            }
        }
    }
    Ok(())
}
