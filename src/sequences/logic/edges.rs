//! States at the edge of what an API expects, in which it is then used: no children and several,
//! zero where something may be divided by it, and a range of no length.

use serde_json::Value;

use super::check_run::{CheckRun, about};
use super::fields::{ChosenField, FieldKind, chosen_fields};
use super::fixtures::{Change, Factory, Fixture, anew};
use super::scenes::{actions, adds_a_child};
use crate::dependencies::Lifecycle;
use crate::document::OpId;
use crate::exchange::Step;
use crate::safety::Effect;

const CHILDREN: usize = 3;
const MOST_READS: usize = 5;
const MOST_ZEROS: usize = 3;

/// The checks of one reply judge all of this.
pub async fn try_edges(check: &mut CheckRun, life: &Lifecycle) -> Option<()> {
    let (context, factory) = (check.context.clone(), Factory::new(check, life).await?);
    let mut states: Vec<Vec<Change>> =
        zeros(&factory.fields).into_iter().map(|it| vec![it]).collect();
    states.extend(empty_ranges(check, &factory.fields));
    for changes in states {
        if let Some(fixture) = factory.make(check, 0, &changes).await {
            use_it(check, life, &fixture).await;
        }
    }
    let all = actions(&context, life);
    let (adders, transitions): (Vec<_>, Vec<_>) =
        all.iter().partition(|op| adds_a_child(&context, **op));
    all.first()?;
    let childless = factory.make(check, 0, &[]).await?;
    read_all(check, life, &childless).await;
    for &op in &transitions {
        let fixture = factory.make(check, 0, &[]).await?;
        if check
            .accepted(about(op, &fixture.creation), "act on it with no children")
            .await
            .is_some()
        {
            read_all(check, life, &fixture).await;
        }
    }
    for &op in &adders {
        let (fields, fixture) = (chosen_fields(&context, op), factory.make(check, 0, &[]).await?);
        let Some(child) = check.accepted(about(op, &fixture.creation), "give it a child").await
        else {
            continue;
        };
        for _ in 1..CHILDREN {
            let another = anew(check, child.case());
            check.send(Step::exact(another), "give it another child").await;
        }
        use_it(check, life, &fixture).await;
        for (field, zero) in zeros(&fields) {
            let (fixture, mut case) =
                (factory.make(check, 0, &[]).await?, anew(check, child.case()));
            super::writes::at_address_of(&fixture.shown, &mut case);
            field.put(&mut case, zero);
            if check.accepted(Step::exact(case), "give it a child with a zero").await.is_some() {
                read_all(check, life, &fixture).await;
                act_all(check, life, &fixture, &transitions).await;
            }
        }
    }
    Some(())
}

fn zeros(fields: &[ChosenField]) -> Vec<Change<'_>> {
    let numbers = fields.iter().filter(|it| it.is_a_number());
    numbers.take(MOST_ZEROS).map(|field| (field, 0.into())).collect()
}

/// An end that equals its start, and one that is next to it.
fn empty_ranges<'f>(check: &CheckRun, fields: &'f [ChosenField]) -> Vec<Vec<Change<'f>>> {
    let ends = fields.iter().filter(|it| it.is_an_end());
    let ranges = ends.filter_map(|end| {
        Some((fields.iter().find(|it| it.kind == end.kind && !it.is_an_end())?, end))
    });
    let states = ranges.take(2).flat_map(|(start, end)| {
        let values: [Value; 2] = match end.kind {
            FieldKind::Date => ["2031-05-06".into(), "2031-05-07".into()],
            FieldKind::Time => ["2031-05-06T12:00:00Z".into(), "2031-05-06T12:00:01Z".into()],
            _ => [5.into(), 6.into()],
        };
        values.clone().map(|value| vec![(start, values[0].clone()), (end, value)])
    });
    states
        .filter(|state| state.iter().all(|(field, value)| field.fits(&check.context, value)))
        .collect()
}

/// Every read of it, and every action on it.
pub async fn use_it(check: &mut CheckRun, life: &Lifecycle, fixture: &Fixture) {
    read_all(check, life, fixture).await;
    act_all(check, life, fixture, &actions(&check.context, life)).await;
}

async fn act_all(check: &mut CheckRun, life: &Lifecycle, fixture: &Fixture, actions: &[OpId]) {
    let mut has_changed = false;
    for &op in actions {
        has_changed |= check.accepted(about(op, &fixture.creation), "act on it").await.is_some();
    }
    if has_changed {
        read_all(check, life, fixture).await;
    }
}

async fn read_all(check: &mut CheckRun, life: &Lifecycle, fixture: &Fixture) {
    let graph = check.context.graph.clone();
    let below = life.below.iter().copied().filter(|op| graph.model(*op).effect == Effect::Reads);
    for op in life.read.into_iter().chain(below.take(MOST_READS)) {
        check.send(about(op, &fixture.creation), "read it").await;
    }
}
