//! One value for one schema: who supplies it, or which type is built.

use fastrand::Rng;
use serde_json::Value;

use super::brief::Brief;
use super::builder::{FUZZED, Made, ValueBuilder, pick};
use super::field::{Members, SchemaField};
use super::preset::{self, Preset};
use super::tuning::{CHECKED_ATTEMPTS, HOPELESS, MOST_WORK, MOST_WORK_FOR_RETRIES};
use super::{array, choice, conform, number, object, patch, prose, sources, text, upload};
use crate::exchange::{Origin, RequestSize, Segment};
use crate::schema::{Schemas, Shape, Type};
use crate::settings::GenerationSettings;
use crate::wire::Syntax;

pub fn builder<'a>(
    schemas: &'a Schemas,
    settings: &'a GenerationSettings,
    members: &'a mut Members,
    brief: Brief<'a>,
    rng: &'a mut Rng,
) -> ValueBuilder<'a> {
    ValueBuilder::new(make, schemas, settings, members, brief, rng)
}

/// The value for a field, from whichever source answers.
fn make(builder: &mut ValueBuilder, field: &SchemaField, presets: &[Preset]) -> Made {
    let shape = builder.schemas.shape(field.schema);
    builder.work += 1;
    let needs_checking = !std::mem::take(&mut builder.vouched_for)
        && shape.needs_checking
        && shape.enumeration.is_empty();
    if let Some(made) = sources::insisted(builder, presets) {
        return Ok(made);
    }
    if shape.impossible {
        return Err(builder.decline("has a schema that no value fits"));
    }
    if builder.work > MOST_WORK {
        return Err(builder.decline("demands too large a value"));
    }
    let hard = builder.settings.hard_nesting_depth;
    // Arrays do not count as levels, but they too must end.
    if builder.depth > hard || builder.path.len() > 2 * hard + 2 {
        return Err(builder.decline("is nested deeper than generation.hardNestingDepth"));
    }
    if let Some(fuzzer) = builder.brief.fuzzer
        && !preset::insist(presets)
        && let Some(value) = fuzzer(shape, builder.location, builder.rng)
    {
        builder.is_fuzzed = true;
        return Ok((value, FUZZED));
    }
    match sources::ask_sources(builder, field, shape, presets) {
        Some(made) => Ok(made),
        None if needs_checking && builder.brief.fuzzer.is_none() && !builder.rehearsal => {
            checked(builder, field, shape, presets)
        }
        None => invent(builder, field, shape, presets),
    }
}

/// Invents until the validator agrees. Failing that it gives its first try, since servers
/// seldom enforce a schema that next to nothing fits.
fn checked(
    builder: &mut ValueBuilder,
    field: &SchemaField,
    shape: &Shape,
    presets: &[Preset],
) -> Made {
    let (mark, brief, varied) = (builder.mark(), builder.brief, builder.varied);
    let hopeless = field.luck.get() <= HOPELESS;
    let mut found = None;
    for attempt in 0..if hopeless { 1 } else { CHECKED_ATTEMPTS } {
        if let Ok(made) = invent(builder, field, shape, presets)
            && conform::fits(builder.schemas, field.schema, &made.0)
        {
            found = Some(made);
            break;
        }
        builder.rewind(mark);
        if builder.work > MOST_WORK_FOR_RETRIES {
            break;
        }
        // Branches are told apart by having more members as often as by having fewer.
        let turns = [brief.size, RequestSize::Usual, RequestSize::Least, RequestSize::Most];
        builder.brief.size = turns[attempt % turns.len()];
        builder.brief.sources = &[];
        builder.varied = true;
    }
    (builder.brief, builder.varied) = (brief, varied);
    if let Some(made) = found {
        field.luck.set(i32::MAX);
        builder.misfits = mark.misfits;
        return Ok(made);
    }
    if !hopeless {
        field.luck.update(|luck| luck - 1);
    }
    builder.misfits += 1;
    invent(builder, field, shape, presets)
}

fn invent(
    builder: &mut ValueBuilder,
    field: &SchemaField,
    shape: &Shape,
    presets: &[Preset],
) -> Made {
    if let Some(made) = sources::enumerated(builder, field, shape) {
        return Ok(made);
    }
    if shape.types.has(Type::Null) && !preset::insist(presets) && wants_null(builder) {
        return Ok((Value::Null, Origin::RANDOM));
    }
    if !shape.alternatives.is_empty() {
        return choice::choice(builder, field, shape, presets);
    }
    if let Some(value) =
        upload::file(builder, field, shape).or_else(|| patch::patch(builder, shape))
    {
        return Ok((value, Origin::RANDOM));
    }
    if let Some(made) = prose::value(builder, field, shape) {
        return Ok(made);
    }
    let value = match type_to_build(builder, shape, presets) {
        Type::Null => Value::Null,
        Type::Boolean if builder.is_plain() => field.clues(shape).affirms.into(),
        Type::Boolean => builder.rng.bool().into(),
        Type::Integer => return number::number(builder, field, shape, true),
        Type::Number => return number::number(builder, field, shape, false),
        Type::String if holds_json(shape) => {
            let inner = &field.inner(shape)[shape.prefix_items.len()];
            builder.depth += 1;
            let made = make(builder, inner, &[]);
            builder.depth -= 1;
            made?.0.to_string().into()
        }
        Type::String => return text::string(builder, field, shape),
        Type::Array => array::array(builder, field, shape, presets)?,
        Type::Object => object::object(builder, field, shape, presets)?,
    };
    Ok((value, Origin::RANDOM))
}

fn type_to_build(builder: &mut ValueBuilder, shape: &Shape, presets: &[Preset]) -> Type {
    use Type::{Array, Null, Object, String};

    if builder.varied && !shape.not.is_empty() {
        let allowed = |kind: &&Type| **kind != Null && shape.types.allows(**kind);
        if let Some(kind) = pick(builder.rng, &Type::ALL, allowed) {
            return *kind;
        }
    }
    let is_whole_body =
        builder.path.is_empty() && builder.media.is_some_and(|(_, syntax)| syntax != Syntax::Raw);
    let below =
        presets.iter().filter(|preset| preset.insists()).find_map(|preset| preset.below.first());
    shape.main_type.unwrap_or(match below {
        Some(Segment::Items) => Array,
        Some(Segment::Member(_)) => Object,
        None if is_whole_body => Object,
        None => String,
    })
}

fn wants_null(builder: &mut ValueBuilder) -> bool {
    let one_in = builder.settings.null_in_one_in;
    builder.brief.size == RequestSize::Usual
        && !builder.path.is_empty()
        && builder.can_say_null()
        && one_in > 0
        && builder.rng.usize(..one_in) == 0
}

fn holds_json(shape: &Shape) -> bool {
    shape.format.is_none()
        && shape.content_media_type.as_ref().is_some_and(|of| Syntax::of(of) == Syntax::Json)
}
