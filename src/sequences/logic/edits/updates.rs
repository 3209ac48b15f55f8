//! F935: an update changes what it was sent, and nothing else.

use super::updater::{Update, Updater};
use crate::checks::BROKEN_UPDATE;
use crate::checks::expected::Record;
use crate::checks::expected::values::is_same;
use crate::document::Media;
use crate::exchange::Claim;
use crate::names::{has_word, is_free_text, may_identify};
use crate::sequences::logic::check_run::CheckRun;
use crate::sequences::logic::fields::{ChosenField, FieldKind};
use crate::sequences::logic::fixtures::{Fixture, names};
use crate::sequences::logic::lists::OpenList;

const MOST_FIELDS: usize = 8;
/// A field that is so described may well be left as it is.
const FIXED: [&str; 8] =
    ["immutable", "cannot be", "can't be", "ignored", "only ", "read-only", "deprecated", "not be"];
/// One resource's gain of these may be another's loss.
const RANKS: [&str; 7] = ["position", "order", "priority", "rank", "index", "sequence", "weight"];

/// Leaves the updater with the fields that it was seen to change.
pub async fn try_all(check: &mut CheckRun, updater: &mut Updater<'_>) -> Option<()> {
    let mut changeable = Vec::new();
    for field in updater.fields.iter().take(MOST_FIELDS) {
        let is_in_doubt = check.turn_to(&format!("update of {}", field.name()));
        let was_changed = check.shared.is_changeable(updater.op, field);
        if if is_in_doubt {
            try_field(check, updater, field).await == Some(true)
        } else {
            was_changed
        } {
            check.shared.note_changeable(updater.op, field);
            changeable.push(field.clone());
        }
    }
    updater.fields = changeable;
    (!updater.fields.is_empty() && check.wants(BROKEN_UPDATE, updater.op)).then_some(())?;
    try_neighbours(check, updater).await
}

/// Whether the field took the value.
async fn try_field(
    check: &mut CheckRun,
    updater: &Updater<'_>,
    field: &ChosenField,
) -> Option<bool> {
    let fixture = updater.factory.make_full(check).await?;
    let changes = updater.changes(check, &fixture, [field]);
    let (_, value) = changes.first()?.clone();
    let update = updater.apply(check, fixture, &changes).await?;
    let Update { before, write, after } = &update;
    let (name, old) = (field.name(), before.get(field.name()));
    let is_echoed =
        Record::shown(write).and_then(|it| it.get(name)).is_some_and(|it| is_same(it, &value));
    let may_be_fixed = may_identify(name) && !is_free_text(name)
        || field.is_described_as(&check.context, &FIXED)
        || takes_only_some(check, updater, name)
        // A state moves only along its transitions, and the API may know better.
        || !updater.factory.fields.iter().any(|it| it.name() == name);
    // Emptying is the round trip's, which tells it from ignoring.
    if after.get(name) == old && (is_echoed || !may_be_fixed && value != false) {
        let summary = match is_echoed {
            true => "The next read does not show an accepted update".to_owned(),
            false => format!("An accepted update leaves {name} as it was"),
        };
        let expecting =
            check.expect(BROKEN_UPDATE, summary, Claim::ReadsBack { fields: names(&[field]) });
        expecting.after(update.steps()).given([write]).blaming(write).of([&after.shown]);
    }
    let mut others = updater.factory.faithful(before);
    others.retain(|it| {
        write.case().get(&it.place).is_none()
            && Record::sent(write).is_some_and(|sent| sent.get(it.name()).is_none())
    });
    // A flag or a state may rightly clear what goes with it.
    if updater.is_patch && !matches!(field.kind, FieldKind::Flag | FieldKind::Choice) {
        let (summary, claim) = (
            "A PATCH changes fields that it was not sent",
            Claim::Keeps { fields: names(&others) },
        );
        let expecting = check.expect(BROKEN_UPDATE, summary, claim);
        expecting.after(update.steps()).given([&before.shown]).blaming(write).of([&after.shown]);
    }
    let is_taken = after.get(name).is_some_and(|shown| is_same(shown, &value));
    Some(is_taken || value == false && !is_echoed && after.get(name) == old)
}

/// By its description, or because its body is simply the resource as replies have it.
fn takes_only_some(check: &CheckRun, updater: &Updater, name: &str) -> bool {
    let api = &check.context.graph.api;
    let operation = api.operation(updater.op);
    let prose = operation.description.as_deref().unwrap_or_default().to_lowercase();
    let is_excluded = prose.contains("ignored")
        || prose.contains("only") && prose.contains("can be") && !prose.contains(name);
    let named = |media: &Media| api.schemas.shape(media.schema?).name.clone();
    let read = updater
        .factory
        .life
        .read
        .and_then(|read| api.operation(read).reply_for(200)?.content.first());
    let body = operation.body.as_ref().and_then(|body| named(&body.content[0]));
    is_excluded || body.is_some() && body == read.and_then(named) && !is_free_text(name)
}

/// Another resource stays as it is, and the list follows.
async fn try_neighbours(check: &mut CheckRun, updater: &Updater<'_>) -> Option<()> {
    check.turn_to("neighbours").then_some(())?;
    let factory = updater.factory;
    // They are alike in all but their names, and have the ids on either side.
    check.hold();
    let earlier = factory.make(check, 0, &[]).await?;
    let fixture = factory.make_beside(check, &earlier, 0).await?;
    let later = factory.make_beside(check, &fixture, 1).await?;
    let (earlier, later) = (earlier.settled(check).await?, later.settled(check).await?);
    let list = match factory.life.list {
        Some(list) => OpenList::open(check, list, std::slice::from_ref(&fixture)).await,
        None => None,
    };
    let is_plain = |it: &&ChosenField| it.kind != FieldKind::Choice && !has_word(it.name(), &RANKS);
    let changes = updater.changes(check, &fixture, updater.fields.iter().filter(is_plain));
    let update = updater.apply(check, fixture, &changes).await?;
    for neighbour in [earlier, later] {
        let again = neighbour.reread(check).await?;
        // One resource's gain of a flag may be another's loss, but never its gain too.
        let may_have_moved = |it: &&ChosenField| {
            let is_sent = update.write.case().get(&it.place) == again.get(it.name());
            it.kind != FieldKind::Flag || is_sent
        };
        let kept = factory.faithful(&neighbour).into_iter().filter(is_plain);
        let kept: Vec<_> = kept.filter(may_have_moved).collect();
        let expecting = check.expect(
            BROKEN_UPDATE,
            "An update changes another resource",
            Claim::Keeps { fields: names(&kept) },
        );
        let expecting =
            expecting.after(neighbour.steps()).after(update.steps()).blaming(&update.write);
        expecting.given([&neighbour.shown]).of([&again.shown]);
    }
    let list = list.filter(|it| !it.visible.is_empty())?;
    let claim = Claim::Agrees { listing: list.listing.clone() };
    let given = [update.before.shown.clone()];
    crate::checks::expected::evidence(&claim, &given, &list.pages).filter(Vec::is_empty)?;
    check.settle().await;
    let seen = list.walk(check, list.request.clone()).await?;
    let now: Fixture = update
        .after
        .reread(check)
        .await
        .filter(|it| it.shown.json() == update.after.shown.json())?;
    let expecting = check.expect(BROKEN_UPDATE, "The list does not show an accepted update", claim);
    expecting
        .after(update.steps())
        .after(&list.pages[..1])
        .given([&now.shown])
        .blaming(&update.write)
        .of(&seen)
        .map(drop)
}
