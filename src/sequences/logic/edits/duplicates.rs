//! F935: a value that no two creations may share cannot be shared through an update either.

use super::updater::Updater;
use crate::checks::BROKEN_UPDATE;
use crate::checks::expected::Record;
use crate::checks::expected::values::is_same;
use crate::exchange::{Claim, Step};
use crate::feedback::{ErrorKind, ErrorReply};
use crate::names::{folded, may_identify};
use crate::sequences::logic::check_run::CheckRun;
use crate::sequences::logic::fields::{ChosenField, FieldKind};
use crate::sequences::logic::fixtures::Fixture;
use crate::sequences::logic::races::is_refused;

const MOST_DUPLICATES: usize = 3;

/// The texts that an update changes, those first that are likeliest to be unique.
pub fn likely_unique<'u>(updater: &'u Updater) -> impl Iterator<Item = &'u ChosenField> {
    let mut texts: Vec<_> = updater.fields.iter().filter(|it| it.is_unique()).collect();
    texts.sort_by_key(|it| (it.kind != FieldKind::Email, !may_identify(it.name())));
    texts.into_iter().take(MOST_DUPLICATES)
}

pub async fn on_update(check: &mut CheckRun, updater: &Updater<'_>) -> Option<()> {
    (check.wants(BROKEN_UPDATE, updater.op) && check.turn_to("duplicate")).then_some(())?;
    let factory = updater.factory;
    likely_unique(updater).next()?;
    let holder = factory.make(check, 0, &[]).await?;
    for field in likely_unique(updater).filter(|it| !has_a_slug(&holder, it)) {
        let Some(made) = factory.fields.iter().find(|it| it.name() == field.name()) else {
            continue;
        };
        let taken = holder.creation.case().get(&made.place)?.clone();
        let twin = factory.draft(check, 0, &[(made, taken.clone())]).await;
        let refusal = check.send(Step::exact(twin), "create another with the same value").await;
        let Some(refusal) = refusal
            .filter(is_refused)
            .filter(|it| it.status() == Some(409) || ErrorReply::of(it).is(ErrorKind::Duplicate))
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
            let expecting = check.expect(BROKEN_UPDATE, summary, Claim::Refused);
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
