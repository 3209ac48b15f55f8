//! F114: a refused write changes nothing, whichever field or rule it was refused for.

use serde_json::{Value, json};

use super::duplicates::likely_unique;
use super::updater::Updater;
use crate::checks::REFUSED_WRITE_APPLIED;
use crate::exchange::{Claim, Origin, Place, Step, TestCase};
use crate::generate::unused_key;
use crate::sequences::SequenceContext;
use crate::sequences::logic::check_run::CheckRun;
use crate::sequences::logic::fields::{ChosenField, FieldKind, chosen_fields};
use crate::sequences::logic::fixtures::{Change, member, names};
use crate::sequences::logic::referred::references;
use crate::steering::StrategyKind;

const MOST_REFUSALS: usize = 14;

/// Values of the right type that a rule may refuse, a rule between two fields first. Those of a
/// wrong type are refused while the body is read, before anything is stored.
pub fn spoilers<'f>(context: &SequenceContext, fields: &'f [ChosenField]) -> Vec<Change<'f>> {
    let mutates =
        context.graph.steering.strategies.iter().any(|it| it.kind == StrategyKind::Mutation);
    let out_of_range = |field: &ChosenField| {
        let (shape, is_end) = (field.shape(context), field.is_an_end());
        let day = if is_end { "2001-02-03" } else { "2098-02-03" };
        Some(match field.kind {
            FieldKind::Date => day.into(),
            FieldKind::Time => format!("{day}T12:00:00Z").into(),
            FieldKind::Integer | FieldKind::Decimal if is_end => {
                shape.minimum.map_or(1, |it| it.value as i64 + 1).into()
            }
            FieldKind::Integer | FieldKind::Decimal => {
                shape.maximum.map_or(900_000, |it| it.value as i64).into()
            }
            _ => return None,
        })
    };
    // A change of an amount may take more than there is.
    let lowest = |field: &ChosenField| {
        let least = field.shape(context).minimum.filter(|it| it.value < 0.0 && !it.exclusive)?;
        field.is_a_number().then(|| (least.value as i64).into())
    };
    let invalid = |field: &ChosenField| {
        let shape = field.shape(context);
        Some(match field.kind {
            FieldKind::Integer | FieldKind::Decimal => {
                shape.minimum.map_or(-1, |it| (it.value as i64).saturating_sub(1)).into()
            }
            FieldKind::Text => shape
                .max_length
                .filter(|it| *it < 5000)
                .map_or(json!(""), |most| "x".repeat(most as usize + 1).into()),
            FieldKind::Choice | FieldKind::Email | FieldKind::Date | FieldKind::Time => {
                "neither".into()
            }
            FieldKind::Flag | FieldKind::Tags => return None,
        })
    };
    let of = |make: &dyn Fn(&ChosenField) -> Option<Value>| {
        fields
            .iter()
            .filter(|_| mutates)
            .filter_map(|field| Some((field, make(field)?)))
            .collect::<Vec<_>>()
    };
    [of(&out_of_range), of(&lowest), of(&invalid).into_iter().rev().collect()].concat()
}

enum BadValue<'f> {
    Field(Change<'f>),
    /// An id that names nothing.
    Reference(Place, Value),
}

impl BadValue<'_> {
    fn place(&self) -> &Place {
        match self {
            Self::Field((field, _)) => &field.place,
            Self::Reference(place, _) => place,
        }
    }

    fn put(&self, case: &mut TestCase) {
        match self {
            Self::Field((field, value)) => field.put(case, value.clone()),
            Self::Reference(place, id) => case.set(place, id.clone(), Origin::ABSENT),
        }
    }
}

pub async fn on_update(check: &mut CheckRun, updater: &Updater<'_>) -> Option<()> {
    let (context, factory) = (check.context.clone(), updater.factory);
    (check.wants(REFUSED_WRITE_APPLIED, updater.op) && check.turn_to("refusal")).then_some(())?;
    let (all, neighbour) =
        (chosen_fields(&context, updater.op), factory.make(check, 0, &[]).await?);
    let mut spoilers = spoilers(&context, &all);
    spoilers.first()?;
    let taken =
        likely_unique(&all).filter_map(|it| Some((it, member(&neighbour.shown, it.name())?.0)));
    spoilers.splice(..0, taken);
    let absent = references(check, updater.op).into_iter().filter_map(|(place, _)| {
        let schema = context.graph.model(updater.op).input(&place)?.schema;
        let id = unused_key(context.graph.api.schemas.shape(schema), &mut check.rng)?;
        Some(BadValue::Reference(place, id))
    });
    let spoilers: Vec<_> = absent.chain(spoilers.into_iter().map(BadValue::Field)).collect();
    let mut unchanged = None;
    for spoiler in spoilers.into_iter().take(MOST_REFUSALS) {
        let fixture = match unchanged.take() {
            Some(fixture) => fixture,
            None => factory.make(check, 0, &[]).await?.settled(check).await?,
        };
        let others = updater.fields.iter();
        let others =
            others.filter(|it| it.place != *spoiler.place() && it.kind != FieldKind::Choice);
        let changes = updater.changes(check, &fixture, others);
        let mut case = updater.draft(check, &fixture, &changes);
        spoiler.put(&mut case);
        let is_a_duplicate = matches!(&spoiler, BadValue::Field((field, value))
            if field.is_unique() && neighbour.get(field.name()) == Some(value));
        let write = check.send(Step::exact(case), "write with one value broken").await;
        let Some(refusal) = write.filter(|it| matches!(it.status(), Some(400..500))) else {
            continue;
        };
        let after = fixture.reread(check).await?;
        let mut fields = names(&Vec::from_iter(&updater.fields));
        fields.push(spoiler.place().name().to_owned());
        fields.sort();
        fields.dedup();
        let summary = "The write was refused, and changed the resource all the same";
        let expecting = check.expect(REFUSED_WRITE_APPLIED, summary, Claim::Keeps { fields });
        let expecting = expecting.after(neighbour.steps().into_iter().filter(|_| is_a_duplicate));
        let expecting =
            expecting.after([&fixture.creation]).given([&fixture.shown]).blaming(&refusal);
        expecting.of([&after.shown]).filter(|holds| *holds)?;
        unchanged = Some(after);
    }
    Some(())
}
