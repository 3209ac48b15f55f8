//! F944: a value that no two creations may share cannot be shared in another way either.

use std::sync::Arc;

use serde_json::Value;

use super::updater::Updater;
use crate::checks::DUPLICATE_ACCEPTED;
use crate::checks::expected::Record;
use crate::checks::expected::values::is_same;
use crate::exchange::{Claim, Exchange, Origin, Step};
use crate::feedback::{ErrorKind, ErrorReply};
use crate::names::{folded, may_identify};
use crate::sequences::logic::check_run::CheckRun;
use crate::sequences::logic::fields::{ChosenField, FieldKind, chosen_fields};
use crate::sequences::logic::fixtures::{Factory, Fixture, own_id};
use crate::sequences::logic::races::is_refused;

const MOST_DUPLICATES: usize = 3;
const ANY_CASE: [&str; 4] = ["insensitive", "ignoring case", "any case", "regardless of case"];

/// The texts that are likeliest to be unique.
pub fn likely_unique(fields: &[ChosenField]) -> impl Iterator<Item = &ChosenField> {
    let mut texts: Vec<_> = fields.iter().filter(|it| it.is_unique()).collect();
    texts.sort_by_key(|it| {
        (!it.is_said_to_be_unique, it.kind != FieldKind::Email, !may_identify(it.name()))
    });
    texts.into_iter().take(MOST_DUPLICATES)
}

/// The holder's value in the field, and the refusal of another creation with it.
async fn refused_twin(
    check: &mut CheckRun,
    factory: &Factory,
    holder: &Fixture,
    name: &str,
) -> Option<(Value, Arc<Exchange>)> {
    let field = factory.fields.iter().find(|it| it.name() == name && holder.has_as_sent(it))?;
    let taken = holder.creation.case().get(&field.place)?.clone();
    let twin = factory.draft(check, 0, &[(field, taken.clone())]).await;
    let refusal = check.send(Step::exact(twin), "create another with the same value").await;
    let refusal = refusal.filter(is_refused)?;
    (refusal.status() == Some(409) || ErrorReply::of(&refusal).is(ErrorKind::Duplicate))
        .then_some((taken, refusal))
}

/// In capitals, where the document says that case does not count, or the API stores both alike.
pub async fn on_creation(check: &mut CheckRun, factory: &Factory) -> Option<()> {
    let is_wanted = check.wants(DUPLICATE_ACCEPTED, factory.life.create);
    likely_unique(&factory.fields).next().filter(|_| is_wanted && check.turn_to("capitals"))?;
    let (context, holder) = (check.context.clone(), factory.make(check, 0, &[]).await?);
    for field in likely_unique(&factory.fields) {
        let Some((taken, refusal)) = refused_twin(check, factory, &holder, field.name()).await
        else {
            continue;
        };
        let capitals = Value::from(taken.as_str()?.to_uppercase());
        let mut case = factory.draft(check, 0, &[]).await;
        // It is not made up anew in a replay, but follows the holder's.
        case.set(&field.place, capitals, Origin::RANDOM);
        let Some(twin) = factory.make_from(check, case).await else { continue };
        let is_said = field.is_said_to_be_unique && field.is_described_as(&context, &ANY_CASE);
        if twin.has_as_sent(field)
            && (is_said || twin.get(field.name()) == holder.get(field.name()))
            && own_id(&twin.creation)?.0 != own_id(&holder.creation)?.0
        {
            let summary =
                format!("A value of {} that is taken is accepted in capitals", field.name());
            let expecting = check.expect(DUPLICATE_ACCEPTED, summary, Claim::Refused);
            expecting.after([&holder.creation, &refusal]).of([&twin.creation]);
        }
    }
    Some(())
}

pub async fn on_update(check: &mut CheckRun, updater: &Updater<'_>) -> Option<()> {
    let (factory, is_wanted) = (updater.factory, check.wants(DUPLICATE_ACCEPTED, updater.op));
    let fields = chosen_fields(&check.context, updater.op);
    likely_unique(&fields).next().filter(|_| is_wanted && check.turn_to("duplicate"))?;
    let holder = factory.make(check, 0, &[]).await?;
    for field in likely_unique(&fields).filter(|it| !has_a_slug(&holder, it)) {
        let Some((taken, refusal)) = refused_twin(check, factory, &holder, field.name()).await
        else {
            continue;
        };
        let other = factory.make(check, 0, &[]).await?;
        let Some(update) = updater.apply(check, other, &[(field, taken.clone())]).await else {
            continue;
        };
        // The API may have made the value unique again, or taken it from its holder.
        let has_it = |it: &Fixture| it.get(field.name()).is_some_and(|own| is_same(own, &taken));
        if has_it(&update.after) && has_it(&holder.reread(check).await?) {
            let summary = format!(
                "An update gives {} a value that a creation refuses as taken",
                field.name()
            );
            let expecting = check.expect(DUPLICATE_ACCEPTED, summary, Claim::Refused);
            let before = [&holder.creation, &refusal].into_iter().chain(update.before.steps());
            expecting.after(before).of([&update.write]);
        }
    }
    Some(())
}

/// A key that was made from the field may be what a creation finds taken, and an update leaves that be.
fn has_a_slug(fixture: &Fixture, field: &ChosenField) -> bool {
    let own = folded(fixture.get(field.name()).and_then(|it| it.as_str()).unwrap_or_default());
    let members = Record::shown(&fixture.shown).into_iter().flat_map(|record| record.members());
    members.filter_map(|(_, value)| value.as_str()).filter(|it| folded(it).contains(&own)).count()
        > 1
}
