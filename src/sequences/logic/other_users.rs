//! F929: what another user may not read, that user may not act on or refer to either.

use std::sync::Arc;

use super::check_run::{CheckRun, about};
use super::fixtures::{Factory, Fixture, anew, idempotency_key, own_id, put_new_key};
use super::scenes::{Scene, Stage};
use crate::checks::OTHER_USERS_DATA;
use crate::checks::expected::pages;
use crate::dependencies::Lifecycle;
use crate::document::{Location, Method};
use crate::exchange::{Claim, Exchange, Signed, Step, TestCase};

const MOST_USES: usize = 8;

fn as_other(case: &TestCase) -> Step {
    Step::exact(TestCase { signed: Signed::AsSecondUser, ..case.clone() })
}

/// The refused read, which shows that the API means to keep the users apart.
async fn refusal(check: &mut CheckRun, fixture: &Fixture) -> Option<Arc<Exchange>> {
    let read = check.send(as_other(fixture.shown.case()), "read it as the other user").await;
    read.filter(|it| matches!(it.status(), Some(403 | 404)))
}

pub async fn on_action(check: &mut CheckRun, scene: &Scene) -> Option<()> {
    check.context.credentials.has_second_user().then_some(())?;
    let Stage { fixture, steps, action } = scene.stage(check).await?;
    let refusal = refusal(check, &fixture).await?;
    let attempt = check.send(as_other(&action), "act on it as the other user").await?;
    let summary = "Another user can act on a resource that they may not read";
    check
        .expect(OTHER_USERS_DATA, summary, Claim::Refused)
        .after(&steps)
        .after([&refusal])
        .of([&attempt])
        .map(drop)
}

/// An idempotency key is each user's own.
async fn try_key(check: &mut CheckRun, factory: &Factory) -> Option<bool> {
    let (key, _) = idempotency_key(&check.context, factory.life.create)?;
    let mut case = factory.draft(check, 0, &[]).await;
    put_new_key(check, &mut case, &key);
    let fixture = factory.make_from(check, case).await?;
    let refusal = refusal(check, &fixture).await?;
    let again = as_other(fixture.creation.case());
    let again = check.send(again, "send it again as the other user").await?;
    let summary = "Another user gets the resource by its Idempotency-Key";
    let expecting = check.expect(OTHER_USERS_DATA, summary, Claim::Another);
    expecting.after([&refusal]).given([&fixture.creation]).of([&again])
}

/// Creations that take its id in their body, and the reads below it.
pub async fn try_uses(check: &mut CheckRun, life: &Lifecycle) -> Option<()> {
    let graph = check.context.graph.clone();
    (check.context.credentials.has_second_user() && life.read.is_some()).then_some(())?;
    let factory = Factory::new(check, life).await?;
    let fixture = factory.make(check, 0, &[]).await?;
    let refusal = refusal(check, &fixture).await?;
    try_key(check, &factory).await;
    let reference = |op| {
        let mut inputs = graph.model(op).consumes.iter().filter(|_| graph.model(op).keys == 0);
        inputs.find(|it| {
            it.place.location == Location::Body && it.producers.first() == Some(&life.create)
        })
    };
    let creations = graph.lifecycles().map(|it| it.create);
    let referring = creations.filter(|op| *op != life.create && reference(*op).is_some());
    let reads =
        life.below.iter().copied().filter(|op| graph.api.operation(*op).method == Method::Get);
    for &op in life
        .below
        .iter()
        .filter(|op| super::scenes::adds_a_child(&check.context, **op))
        .collect::<Vec<_>>()
    {
        check.send(about(op, &fixture.creation), "give it a child").await;
    }
    for op in referring.chain(reads).take(MOST_USES) {
        // A draft may break a rule by chance.
        let mut own = check.accepted(about(op, &fixture.creation), "use it").await;
        if own.is_none() {
            own = check.accepted(about(op, &fixture.creation), "use it").await;
        }
        let Some(mut own) = own else { continue };
        // The least request lacks a reference that is optional.
        if let Some(input) = reference(op).filter(|it| own.case().get(&it.place).is_none())
            && let Some((id, origin)) = own_id(&fixture.creation)
        {
            let mut case = anew(check, own.case());
            case.set(&input.place, id, origin);
            own = check.accepted(Step::exact(case), "refer to it").await.unwrap_or(own);
        }
        let names_it = own
            .case()
            .origins()
            .any(|(_, it)| it.derivation().is_some_and(|it| it.from == fixture.creation.id()));
        let case = anew(check, own.case());
        let Some(attempt) =
            check.send(as_other(&case), "use it as the other user").await.filter(|_| names_it)
        else {
            continue;
        };
        let is_read = attempt.interaction.request.method.is_safe();
        // An empty list gives nothing away.
        let is_filled = !pages::arrays(&own).is_empty()
            || own.json().is_some_and(|it| it.to_string().len() > 60);
        let summary = match is_read {
            true if attempt.json() != own.json() || !is_filled => continue,
            true => "Another user can read below a resource that they may not read",
            false => "Another user can refer to a resource that they may not read",
        };
        check
            .expect(OTHER_USERS_DATA, summary, Claim::Refused)
            .after(fixture.steps())
            .after([&refusal])
            .of([&attempt]);
    }
    Some(())
}
