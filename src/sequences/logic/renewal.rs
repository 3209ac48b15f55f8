//! What must be new in a creation for it to be accepted again.

use std::sync::Arc;

use super::check_run::CheckRun;
use super::fixtures::{Factory, MOST_REFERENCES, aimed_at, anew};
use crate::document::Location;
use crate::exchange::{Recipe, Step, TestCase};

/// Finds out whether one more like the template takes new resources to refer to: a room is booked
/// once at a time, and a product reviewed once.
pub async fn learn(check: &mut CheckRun, factory: &Factory) {
    let op = factory.life.create;
    if own_references(factory.template.case()).is_empty() || check.shared.renews_references(op) {
        return;
    }
    // The first may differ from the template in what must not repeat, such as its date.
    for _ in 0..2 {
        let case = factory.draft(check, 0, &[]).await;
        if check.offer(Step::exact(case), "create another").await.is_none() {
            return try_new_references(check, factory).await;
        }
    }
}

async fn try_new_references(check: &mut CheckRun, factory: &Factory) {
    let case = factory.draft(check, 0, &[]).await;
    let case = with_new_references(check, case).await;
    if check.offer(Step::exact(case), "create another").await.is_some() {
        check.shared.note_renewal(factory.life.create);
    }
}

/// The template as a new request.
pub async fn renewed(check: &mut CheckRun, template: &TestCase) -> TestCase {
    let case = anew(check, template);
    match check.shared.renews_references(case.op) {
        true => with_new_references(check, case).await,
        false => case,
    }
}

async fn with_new_references(check: &mut CheckRun, mut case: TestCase) -> TestCase {
    for recipe in own_references(&case) {
        let again = Step::exact(anew(check, &recipe.test_case));
        let mut made = check.offer(again, "create what it refers to").await;
        // It may have a key that was not made up, and so is taken now.
        if made.is_none() {
            made = check.create(recipe.test_case.op).await;
        }
        case = made.and_then(|it| aimed_at(&case, recipe.exchange, &it)).unwrap_or(case);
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
