//! The trials of a PUT or a PATCH.

use std::sync::Arc;

use fastrand::Rng;
use serde_json::Value;

use super::access;
use super::check_run::{CheckRun, Exchanged, about};
use crate::checks::rules::compare::BodyField;
use crate::checks::rules::{partial_put, read_only_set, refused_write_applied};
use crate::checks::{PARTIAL_PUT, READ_ONLY_SET, REFUSED_WRITE_APPLIED};
use crate::dependencies::Lifecycle;
use crate::document::{Location, OpId};
use crate::exchange::{
    Binding, Exchange, Input, Intent, Origin, Place, RequestSize, Segment, Step, StepContent,
    TestCase, inputs,
};
use crate::generate::fresh_word;
use crate::mutate::violation::Mutator;
use crate::names::is_free_text;
use crate::requests::refresh;
use crate::schema::{Direction, Shape, Type};
use crate::steering::StrategyKind;

const MUTANTS_DRAWN: usize = 40;
const MUTANTS_SENT: usize = 4;

pub async fn try_all(check: &CheckRun, life: &Lifecycle, write: OpId) {
    check.twice(async |check| refuse_a_write(check, life, write).await).await;
    check.twice(async |check| put_less(check, life, write).await).await;
    check.twice(async |check| set_read_only(check, life, write).await).await;
    check.twice(async |check| access::write_as_other_user(check, life, write).await).await;
}

/// Ways to write to a resource, the one that changes it most visibly first.
pub fn ways_to_write(check: &mut CheckRun, write: OpId, creation: &Exchange) -> [Step; 2] {
    let api = &check.context.graph.api;
    let word_for = |input: Input| {
        let (shape, value) = (api.schemas.shape(input.schema), fresh_word(&mut check.rng).into());
        let is_free_text = input.place.location == Location::Body
            && shape.main_type == Some(Type::String)
            && !input.read_only
            && !input.in_choice
            && is_free_text(input.place.name())
            && input.place.names().count() + usize::from(!input.essential) <= 2
            && !input.place.segments.contains(&Segment::Items)
            && api.schemas.fits(input.schema, &value, Direction::Request) == Ok(true);
        let mut given = check.context.graph.steering.operations[write.0].values.iter();
        let is_given = given.any(|given| given.place.holds(&input.place));
        (is_free_text && !is_given).then_some(Binding {
            place: input.place,
            value,
            origin: Origin::FRESH,
        })
    };
    let words = inputs(api, api.operation(write)).into_iter().filter_map(word_for).collect();
    [(words, RequestSize::WholeBody), (Vec::new(), RequestSize::Least)].map(|(fixed, size)| {
        Step::of(write, StepContent::Valid { about: vec![creation.id()], fixed, size })
    })
}

async fn full_write(check: &mut CheckRun, write: OpId, creation: &Exchange) -> Exchanged {
    for step in ways_to_write(check, write, creation) {
        if let Some(accepted) = check.accepted(step, "write to it").await {
            return Some(accepted);
        }
    }
    None
}

/// Two accepted writes; then the earlier again, with one value broken. Its others must not return.
async fn refuse_a_write(check: &mut CheckRun, life: &Lifecycle, write: OpId) -> Option<()> {
    let context = check.context.clone();
    let mutates =
        context.graph.steering.strategies.iter().any(|one| one.kind == StrategyKind::Mutation);
    let has_body = context.graph.api.operation(write).body.is_some();
    (mutates && has_body && check.wants(REFUSED_WRITE_APPLIED, write)).then_some(())?;

    let creation = check.create(life.create).await?;
    let earlier = full_write(check, write, &creation).await?;
    let mutants = mutants(check, earlier.case());
    let mut state = None;
    for mut mutant in mutants {
        let (later, before) = match state.take() {
            Some(unchanged) => unchanged,
            None => {
                let later = full_write(check, write, &creation).await?;
                (later, check.read(life.read?, &creation).await?)
            }
        };
        at_address_of(&before, &mut mutant);
        let refusal = check.send(Step::exact(mutant), "write with one value broken").await?;
        if refusal.succeeded() {
            continue;
        }
        let after = check.repeat(&before, "read it again").await?;
        if check
            .judge(&refused_write_applied::RULE, &[&creation, &later, &before, &refusal, &after])
        {
            break;
        }
        state = Some((later, after));
    }
    Some(())
}

/// Each breaks another field. A wrong type is refused while the body is read, before anything is
/// stored, so those come last.
fn mutants(check: &CheckRun, accepted: &TestCase) -> Vec<TestCase> {
    let context = &check.context;
    let mut mutator = Mutator::new(
        context.graph.api.clone(),
        accepted.op,
        context.settings.clone(),
        context.graph.steering.clone(),
    );
    let mut rng = Rng::with_seed(check.seed);
    let drawn = (0..MUTANTS_DRAWN).map_while(|_| mutator.mutate(accepted, &mut rng));
    let mut drawn: Vec<_> = drawn.filter_map(|case| Some((case.mutation.clone()?, case))).collect();
    drawn
        .retain(|(change, _)| change.location == Location::Body && change.place.parent().is_some());
    drawn.sort_by_key(|(change, _)| {
        ["wrongType", "sendNull", "dropRequired"].contains(&&*change.operator)
    });
    let mut broken = Vec::new();
    drawn.retain(|(change, _)| {
        !broken.contains(&change.place) && {
            broken.push(change.place.clone());
            true
        }
    });
    drawn.into_iter().take(MUTANTS_SENT).map(|(_, case)| case).collect()
}

/// A write may have renamed the resource since the test case was made.
pub fn at_address_of(read: &Exchange, case: &mut TestCase) {
    for key in read.case().parameters.iter().filter(|one| one.location == Location::Path) {
        let place = Place::parameter(Location::Path, &key.name);
        if case.get(&place).is_some() {
            case.set(&place, key.value.clone(), key.origin.clone());
        }
    }
}

async fn put_less(check: &mut CheckRun, life: &Lifecycle, put: OpId) -> Option<()> {
    let has_body = check.context.graph.api.operation(put).body.is_some();
    (life.replace == Some(put) && has_body && check.wants(PARTIAL_PUT, put)).then_some(())?;
    let creation = check.create(life.create).await?;
    let new = check.read(life.read?, &creation).await?;
    let full_put = full_write(check, put, &creation).await?;
    let filled = check.read(life.read?, &creation).await?;
    let mut least = full_put.case().clone();
    let api = &check.context.graph.api;
    for optional in inputs(api, api.operation(put))
        .iter()
        .filter(|one| !one.required && one.place.parent().is_some())
    {
        least.remove(&optional.place);
    }
    at_address_of(&filled, &mut least);
    let least_put = check.accepted(Step::exact(least), "replace it with less").await?;
    let last = check.read(life.read?, &creation).await?;
    check.judge(&partial_put::RULE, &[&creation, &new, &full_put, &filled, &least_put, &last]);
    Some(())
}

/// An ordinary write shows what the API chooses; a second one asks for something else.
pub async fn set_read_only(check: &mut CheckRun, life: &Lifecycle, write: OpId) -> Option<()> {
    let (api, read) = (check.context.graph.api.clone(), life.read?);
    let mut read_only = inputs(&api, api.operation(write));
    read_only.retain(|input| is_settable(input, api.schemas.shape(input.schema)));
    (!read_only.is_empty() && check.wants(READ_ONLY_SET, write)).then_some(())?;

    let creation = check.create(life.create).await?;
    let is_creation = write == life.create;
    let ordinary = match is_creation {
        true => creation.clone(),
        false => check.accepted(about(write, &creation), "write to it").await?,
    };
    let usual = check.read(read, &creation).await?;
    let mut case = TestCase { intent: Intent::Pushing, ..ordinary.case().clone() };
    match is_creation {
        true => refresh::refresh(&mut case, &mut check.rng),
        false => at_address_of(&usual, &mut case),
    }
    for input in &read_only {
        let chosen = field(input).within(&usual);
        if let Some(value) = other_than(chosen, api.schemas.shape(input.schema), &mut check.rng) {
            case.set(&input.place, value, Origin::RANDOM);
        }
    }
    let attempt = check.accepted(Step::exact(case), "send its readOnly fields").await?;
    let after = check.read(read, if is_creation { &attempt } else { &creation }).await?;
    check.judge(&read_only_set::RULE, &[&ordinary, &usual, &attempt, &after]);
    Some(())
}

fn field(input: &Input) -> BodyField<'_> {
    BodyField { names: input.place.names().map(Arc::as_ref).collect(), value: &Value::Null }
}

/// A key is left alone, since setting one could overwrite another resource.
fn is_settable(input: &Input, shape: &Shape) -> bool {
    shape.read_only
        && input.place.location == Location::Body
        && !input.place.segments.contains(&Segment::Items)
        && !matches!(shape.main_type, Some(Type::Object | Type::Array))
        && !field(input).is_key()
}

fn other_than(chosen: Option<&Value>, shape: &Shape, rng: &mut Rng) -> Option<Value> {
    if !shape.enumeration.is_empty() {
        return shape
            .enumeration
            .iter()
            .rfind(|one| Some(*one) != chosen && !one.is_null())
            .cloned();
    }
    Some(match (shape.main_type?, shape.format.as_deref()) {
        (Type::Boolean, _) => (chosen != Some(&Value::Bool(true))).into(),
        // Far enough that a counter does not get there by itself.
        (Type::Integer | Type::Number, _) => {
            chosen.and_then(Value::as_i64).unwrap_or(0).saturating_add(rng.i64(5000..9000)).into()
        }
        (Type::String, None) => fresh_word(rng).into(),
        (Type::String, Some("date-time")) => "2003-04-05T06:07:08Z".into(),
        _ => return None,
    })
}
