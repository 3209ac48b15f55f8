//! F936: a field that only replies have cannot be set.

use fastrand::Rng;
use serde_json::Value;

use super::updater::Updater;
use crate::checks::PROTECTED_FIELD_SET;
use crate::checks::expected::Record;
use crate::checks::expected::values::moment;
use crate::document::OpId;
use crate::exchange::{Claim, Origin, Place, TestCase, inputs};
use crate::generate::{formatted, fresh_word};
use crate::names::{drifts, folded, has_id_word, has_word};
use crate::schema::{SchemaId, Schemas, Shape};
use crate::sequences::SequenceContext;
use crate::sequences::logic::check_run::CheckRun;
use crate::sequences::logic::fields::VERSIONS;
use crate::sequences::logic::fixtures::{Factory, Fixture, create_now};

const SUMMARY: &str = "A field that only replies have took the value that was sent";
const TRIED_ALONE: usize = 5;
const WRAPPERS: usize = 1;

/// What says who owns a resource, what it may do, or what it is worth. Documents leave other
/// fields out by mere oversight.
#[rustfmt::skip]
const GUARDED: [&str; 30] = [
    "owner", "tenant", "org", "organization", "account", "user", "author", "creator", "by", "role", "admin",
    "superuser", "staff", "permission", "plan", "tier", "verified", "approved", "confirmed", "premium",
    "discount", "rating", "status", "state", "count", "number", "level", "vip", "trusted", "created",
];
#[rustfmt::skip]
const AMOUNTS: [&str; 13] = [
    "balance", "credit", "credits", "total", "subtotal", "amount", "price", "paid", "due", "cents", "points",
    "score", "quota",
];

type Intrusion = (Place, Value);

/// For each guarded member that no request of the resource's declares, a value that it does not have.
fn intrusions(
    context: &SequenceContext,
    factory: &Factory,
    usual: &Fixture,
    holder: &Place,
    rng: &mut Rng,
) -> Vec<Intrusion> {
    let (api, life) = (&context.graph.api, &factory.life);
    let writes = [Some(life.create), life.replace, life.update].into_iter().flatten();
    let all: Vec<_> = writes.flat_map(|op| inputs(api, api.operation(op))).collect();
    let is_open = all.iter().filter(|it| it.place == *holder).any(|it| {
        let shape = api.schemas.shape(it.schema);
        shape.properties.is_empty()
            || shape.additional.is_some_and(|more| !api.schemas.shape(more).impossible)
    });
    let declared = |name: &str| {
        all.iter().filter(move |it| folded(it.place.name()) == folded(name)).collect::<Vec<_>>()
    };
    let reply = api.operation(usual.shown.op()).reply_for(usual.shown.status().unwrap_or_default());
    let schema = reply.and_then(|reply| reply.content.first()?.schema);
    let shape = |name: &str| member_shape(&api.schemas, schema?, name, WRAPPERS);
    // One that a request has too is F303. A client may choose an id, and sends a version back.
    let is_marked = |name: &str| {
        shape(name).is_some_and(|it| it.read_only)
            && declared(name).is_empty()
            && !has_id_word(name)
            && !drifts(name)
            && !has_word(name, &VERSIONS)
    };
    let members = Record::shown(&usual.shown).into_iter().flat_map(|record| record.members());
    let guarded = members.filter(|(name, _)| {
        (has_word(name, &GUARDED) || has_word(name, &AMOUNTS) || is_marked(name))
            && declared(name).iter().all(|it| it.read_only)
            && (!is_open || !declared(name).is_empty())
    });
    guarded
        .filter_map(|(name, value)| {
            let mut listed = shape(name).into_iter().flat_map(|it| &it.enumeration);
            let last = listed.rfind(|it| *it != value && !it.is_null());
            Some((
                holder.member(&name.into()),
                last.cloned().or_else(|| other_than(name, value, rng))?,
            ))
        })
        .collect()
}

/// What a reply's schema says of a member.
fn member_shape<'s>(
    schemas: &'s Schemas,
    id: SchemaId,
    name: &str,
    wrappers: usize,
) -> Option<&'s Shape> {
    let mut members = schemas.shape(id).properties.iter();
    match members.clone().find(|it| *it.name == *name) {
        Some(member) => Some(schemas.shape(member.schema)),
        None => {
            members.find_map(|it| member_shape(schemas, it.schema, name, wrappers.checked_sub(1)?))
        }
    }
}

fn other_than(name: &str, usual: &Value, rng: &mut Rng) -> Option<Value> {
    Some(match usual {
        Value::Bool(flag) => (!flag).into(),
        // An amount may have a limit, which would hide that it can be set.
        Value::Number(_) if has_word(name, &AMOUNTS) && !has_id_word(name) => {
            rng.i64(1001..10_000).into()
        }
        // Far enough that nothing has it as its id, and that no sum comes to it.
        Value::Number(_) => rng.i64(1_500_000_000..2_000_000_000).into(),
        Value::String(_) if moment(usual).is_some() => "2001-02-03T04:05:06Z".into(),
        Value::String(text) if text.len() == 36 => formatted("uuid", rng)?.into(),
        Value::String(text) if has_word(name, &["role"]) && text != "admin" => "admin".into(),
        Value::String(_) | Value::Null => fresh_word(rng).into(),
        _ => return None,
    })
}

/// All together, and then a few alone, since one bad value may get all refused.
fn attempts(all: Vec<Intrusion>) -> Vec<Vec<Intrusion>> {
    let alone = all.iter().take(TRIED_ALONE).filter(|_| all.len() > 1).map(|it| vec![it.clone()]);
    [all.clone()].into_iter().chain(alone).filter(|it| !it.is_empty()).collect()
}

fn intrude(case: &mut TestCase, intrusions: &[Intrusion]) -> Claim {
    for (place, value) in intrusions {
        // The gate lets an id pass only if it is known to name nothing.
        let origin = if has_id_word(place.name()) { Origin::ABSENT } else { Origin::RANDOM };
        case.set(place, value.clone(), origin);
    }
    Claim::Ignores { fields: intrusions.iter().map(|(place, _)| place.name().to_owned()).collect() }
}

fn is_wanted(check: &mut CheckRun, op: OpId) -> Option<()> {
    (check.wants(PROTECTED_FIELD_SET, op) && check.turn_to("protected")).then_some(())
}

pub async fn on_creation(check: &mut CheckRun, factory: &Factory, usual: &Fixture) -> Option<()> {
    is_wanted(check, factory.life.create)?;
    let holder = factory.fields.first()?.place.parent()?;
    for intrusions in
        attempts(intrusions(&check.context.clone(), factory, usual, &holder, &mut check.rng))
    {
        let mut case = factory.draft(check, 0, &[]).await;
        let claim = intrude(&mut case, &intrusions);
        let Some(creation) = create_now(check, case).await else { continue };
        // What has gone to another owner cannot be read any more.
        let shown =
            factory.show(check, creation.clone()).await.map_or(creation.clone(), |it| it.shown);
        let expecting = check.expect(PROTECTED_FIELD_SET, SUMMARY, claim).given([&creation]);
        let Some(holds) = expecting.blaming(&creation).of([&shown]) else { continue };
        (holds && intrusions.len() == 1).then_some(())?;
    }
    Some(())
}

pub async fn on_update(check: &mut CheckRun, updater: &Updater<'_>) -> Option<()> {
    is_wanted(check, updater.op)?;
    let (factory, holder) = (updater.factory, updater.fields.first()?.place.parent()?);
    let mut fixture = factory.make(check, 0, &[]).await?;
    for intrusions in
        attempts(intrusions(&check.context.clone(), factory, &fixture, &holder, &mut check.rng))
    {
        let changes = updater.changes(check, &fixture, updater.fields.first());
        let mut case = updater.draft(check, &fixture, &changes);
        let claim = intrude(&mut case, &intrusions);
        let Some(update) = updater.send(check, fixture.clone(), case).await else { continue };
        let expecting = check
            .expect(PROTECTED_FIELD_SET, SUMMARY, claim)
            .after(update.steps())
            .given([&update.write]);
        let holds = expecting.blaming(&update.write).of([&update.after.shown])?;
        (holds && intrusions.len() == 1).then_some(())?;
        fixture = update.after;
    }
    Some(())
}
