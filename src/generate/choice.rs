//! Taking one branch of a `oneOf`, an `anyOf` or an `if`.

use super::builder::{Made, ValueBuilder};
use super::conform;
use super::field::SchemaField;
use super::preset::{Chosen, Preset};
use crate::exchange::Segment;
use crate::schema::{SchemaId, Schemas, Shape, Type};

/// Choices may hold each other without end, and without a level of nesting between them.
const MOST_OPEN_CHOICES: usize = 24;
/// How many choices deep a place is looked for.
const DEEPEST_SEARCH: usize = 3;

pub fn choice(
    builder: &mut ValueBuilder,
    field: &SchemaField,
    shape: &Shape,
    presets: &[Preset],
) -> Made {
    if builder.choices >= MOST_OPEN_CHOICES {
        return Err(builder.decline("is a choice without end"));
    }
    builder.choices += 1;
    let made = first_branch_that_builds(builder, field.inner(shape), shape.needs_checking, presets);
    builder.choices -= 1;
    made
}

fn first_branch_that_builds(
    builder: &mut ValueBuilder,
    branches: &[SchemaField],
    is_checked: bool,
    presets: &[Preset],
) -> Made {
    let schemas = builder.schemas;
    let insistent = || presets.iter().filter(|preset| preset.insists());
    let has =
        |branch: &SchemaField, preset: &Preset| has_place(schemas, branch.schema, preset, 0, 0);
    let mut order: Vec<&SchemaField> = branches.iter().collect();
    order.rotate_left(builder.rng.usize(..branches.len()));
    let (plain, spare) =
        (builder.is_plain() || !builder.can_say_null(), builder.has_room_for_optional());
    order.sort_by_key(|branch| {
        let shape = schemas.shape(branch.schema);
        let unmet = insistent().filter(|preset| !has(branch, preset)).count();
        let nests = matches!(shape.main_type, Some(Type::Object | Type::Array));
        (unmet, plain && is_blank(shape), !spare && nests)
    });
    let mark = builder.mark();
    let mut refusal = None;
    for branch in order {
        // A preset for a place that only other branches have is dropped.
        let (dropped, kept): (Vec<Preset>, Vec<Preset>) = presets.iter().partition(|preset| {
            preset.insists() && !has(branch, preset) && branches.iter().any(|one| has(one, preset))
        });
        builder.settled.extend(dropped.iter().map(|preset| preset.number));
        builder.vouched_for = is_checked;
        match builder.make(branch, &kept) {
            Ok(made) => return Ok(made),
            Err(why) => refusal = Some(why),
        }
        builder.rewind(mark);
    }
    Err(refusal.expect("a choice has a branch"))
}

/// Whether a branch allows only null or the empty string.
fn is_blank(shape: &Shape) -> bool {
    let only_null =
        shape.types.has(Type::Null) && matches!(shape.main_type, None | Some(Type::Null));
    only_null || matches!(&shape.enumeration[..], [only] if only == "" || only.is_null())
}

/// Whether a schema declares the preset's place, and with a constant there, the preset's own value.
fn has_place(
    schemas: &Schemas,
    schema: SchemaId,
    preset: &Preset,
    step: usize,
    choices: usize,
) -> bool {
    let shape = schemas.shape(schema);
    if !shape.alternatives.is_empty() {
        let in_branch = |&branch| has_place(schemas, branch, preset, step, choices + 1);
        return choices < DEEPEST_SEARCH && shape.alternatives.iter().any(in_branch);
    }
    let next = match (preset.below.get(step), preset.wanted) {
        (None, _) if shape.enumeration.is_empty() => return !shape.impossible,
        (None, Chosen::Bound(binding)) => return conform::suits(shape, &binding.value),
        (None, Chosen::Given(given)) => {
            return given.values.iter().any(|value| conform::suits(shape, value));
        }
        (Some(Segment::Items), _) => shape.items,
        (Some(Segment::Member(name)), _) => {
            shape.properties.iter().find(|one| one.name == *name).map(|one| one.schema)
        }
    };
    next.is_some_and(|next| has_place(schemas, next, preset, step + 1, choices))
}
