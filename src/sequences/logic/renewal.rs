//! What must be new in a creation for it to be accepted again.

use std::sync::Arc;

use serde_json::Value;

use super::check_run::CheckRun;
use super::fixtures::{Factory, MOST_REFERENCES, aimed_at, anew};
use crate::document::Location;
use crate::exchange::{Origin, Place, Recipe, Step, TestCase};
use crate::generate::fresh_word;
use crate::names::has_id_word;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Renewal {
    #[default]
    Names,
    /// What it refers to as well: a room is booked once at a time, and a product reviewed once.
    References,
    /// Texts that were taken for keys, as a `recipient` may be, and are free.
    BorrowedTexts,
}

/// Finds what it takes for the API and the gate to accept one more like the template.
pub async fn learn(check: &mut CheckRun, factory: &Factory) {
    let (op, case) = (factory.life.create, factory.template.case());
    let ways = [
        (Renewal::Names, true),
        (Renewal::References, !own_references(case).is_empty()),
        (Renewal::BorrowedTexts, !borrowed_texts(case).is_empty()),
    ];
    let ways: Vec<_> =
        ways.into_iter().filter_map(|(way, applies)| applies.then_some(way)).collect();
    if ways.len() == 1 || check.shared.renewal(op) != Renewal::Names {
        return;
    }
    for way in ways {
        check.shared.note_renewal(op, way);
        let case = factory.draft(check, 0, &[]).await;
        if check.send(Step::exact(case), "create another").await.is_some_and(|it| it.succeeded()) {
            return;
        }
    }
    check.shared.note_renewal(op, Renewal::Names);
}

/// The template as a new request.
pub async fn renewed(check: &mut CheckRun, template: &TestCase) -> TestCase {
    let mut case = anew(check, template);
    match check.shared.renewal(case.op) {
        Renewal::Names => {}
        Renewal::References => {
            for recipe in own_references(&case) {
                let again = Step::exact(anew(check, &recipe.test_case));
                let made = check.accepted(again, "create what it refers to").await;
                case = made.and_then(|it| aimed_at(&case, recipe.exchange, &it)).unwrap_or(case);
            }
        }
        Renewal::BorrowedTexts => {
            for place in borrowed_texts(&case) {
                case.set(&place, fresh_word(&mut check.rng).into(), Origin::FRESH);
            }
        }
    }
    case
}

/// The creations of the run's own resources that a request names, the innermost parent only.
fn own_references(case: &TestCase) -> Vec<Arc<Recipe>> {
    let named = case.origins().filter_map(|(place, origin)| {
        let recipe = origin.derivation().filter(|it| it.own)?.recipe.clone()?;
        Some((place.location == Location::Path, recipe))
    });
    let (mut parents, others): (Vec<_>, Vec<_>) = named.partition(|(is_parent, _)| *is_parent);
    let chosen = if others.is_empty() { Vec::from_iter(parents.pop()) } else { others };
    chosen.into_iter().map(|(_, recipe)| recipe).take(MOST_REFERENCES).collect()
}

/// The texts of a body that came from earlier replies, under names that promise no id.
fn borrowed_texts(case: &TestCase) -> Vec<Place> {
    let derived = case.origins().filter(|(_, origin)| origin.derivation().is_some());
    let is_text = |it: &Place| {
        it.location == Location::Body
            && !has_id_word(it.name())
            && case.get(it).is_some_and(Value::is_string)
    };
    derived.map(|(place, _)| place).filter(is_text).collect()
}
