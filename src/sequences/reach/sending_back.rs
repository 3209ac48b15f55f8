//! Requests made of what the API itself gave: an update from a read, a creation from a listed
//! record, an import from an export.

use serde_json::Value;

use super::Reacher;
use crate::auth::is_secret_name;
use crate::document::{Method, OpId};
use crate::exchange::{Binding, Exchange, Id, Input, Origin, Place, ReachGoal, Step};
use crate::generate::{FileKind, as_a_request, disarmed, fresh_word, is_free_form};
use crate::names::references::{EXPORTS, IMPORTS};
use crate::names::{Words, has_id_word, is_free_text};
use crate::safety::{Effect, path, rows};
use crate::schema::Schemas;
use crate::wire::{self, Syntax, Upload};

/// Whatever must agree with a resource does so in the resource as it was just read.
pub async fn write_back(reacher: &mut Reacher, op: OpId) -> Option<()> {
    let graph = reacher.context.graph.clone();
    let operation = graph.api.operation(op);
    let media = operation.body.as_ref().map(|body| &body.content[0]);
    let media = media.filter(|it| Syntax::of(&it.media_type) == Syntax::Json)?;
    let is_beside = |other: &OpId| {
        let other = graph.api.operation(*other);
        other.method == Method::Get && other.path == operation.path
    };
    let read =
        graph.siblings(op).find(is_beside).filter(|_| graph.model(op).effect == Effect::Changes)?;
    let (about, shown) = read_own(reacher, read).await?;
    let whole = shown.json().cloned().filter(Value::is_object)?;
    let mut bodies = vec![as_a_request(&graph.api.schemas, media.schema, &whole), whole];
    bodies.dedup();
    for value in bodies {
        if is_accepted(reacher, op, &about, Place::body(), value).await {
            break;
        }
    }
    Some(())
}

/// Where the document says nothing of a body, a record in the list does. Its keys stay behind.
pub async fn copy_a_listed(reacher: &mut Reacher, op: OpId) -> Option<()> {
    let graph = reacher.context.graph.clone();
    let media = graph.api.operation(op).body.as_ref().map(|body| &body.content[0])?;
    let shape = graph.api.schemas.shape(media.schema.unwrap_or(Schemas::ANY));
    (Syntax::of(&media.media_type) == Syntax::Json && is_free_form(shape)).then_some(())?;
    let listed = reacher.context.send(Step::least(graph.lifecycle(op)?.list?, &[])).await?;
    let (_, row) = rows(listed.json().filter(|_| listed.succeeded())?).into_iter().next()?;
    let mut record = disarmed(row).as_object()?.clone();
    record.retain(|name, _| !has_id_word(name) && !is_secret_name(name));
    let renamed = record.iter().filter(|(name, value)| value.is_string() && is_free_text(name));
    let mut fixed = vec![Binding {
        place: Place::body(),
        value: record.clone().into(),
        origin: Origin::LEARNED,
    }];
    fixed.extend(renamed.map(|(name, _)| Binding {
        place: Place::body().member(&name.as_str().into()),
        value: fresh_word(&mut reacher.rng).into(),
        origin: Origin::FRESH,
    }));
    reacher.pursue(op, ReachGoal { fixed, ..ReachGoal::default() }).await.map(drop)
}

/// Only a resource of the run's own is exported, so the import restores nobody else's data.
pub async fn import_an_export(reacher: &mut Reacher, op: OpId) -> Option<()> {
    let graph = reacher.context.graph.clone();
    let says = |op, words| Words::of(path::last_fixed(graph.api.operation(op))).has_any(words);
    let mut exports: Vec<OpId> = graph.sent_to().map(|(other, _)| other).collect();
    exports.retain(|&other| {
        graph.api.operation(other).method == Method::Get
            && says(other, EXPORTS)
            && graph.producer_of_last_key(other).is_some()
    });
    let export = reacher.rng.choice(exports).filter(|_| says(op, IMPORTS))?;
    let (about, exported) = read_own(reacher, export).await?;
    let is_file = |input: &&Input| wire::is_file(graph.api.schemas.shape(input.schema));
    let (place, value) = match graph.model(op).inputs.iter().find(is_file) {
        Some(file) => (file.place.clone(), as_a_file(&exported)?.into()),
        None => (Place::body(), exported.json().cloned()?),
    };
    is_accepted(reacher, op, &about, place, value).await.then_some(())
}

/// Makes a resource, and reads it by this operation.
async fn read_own(
    reacher: &mut Reacher,
    read: OpId,
) -> Option<(Vec<Id>, std::sync::Arc<Exchange>)> {
    let producer = reacher.context.graph.producer_of_last_key(read)?;
    let about = vec![reacher.make(producer, Vec::new()).await?];
    let shown = reacher.context.send(Step::least(read, &about)).await?;
    let keys = shown.case().parameters.iter().filter_map(|key| key.origin.derivation());
    let is_own = keys.clone().any(|key| key.own);
    (shown.succeeded() && is_own).then_some((about, shown))
}

async fn is_accepted(
    reacher: &mut Reacher,
    op: OpId,
    about: &[Id],
    place: Place,
    value: Value,
) -> bool {
    let fixed = vec![Binding { place, value, origin: Origin::LEARNED }];
    let goal = ReachGoal { about: about.to_vec(), fixed, ..ReachGoal::default() };
    reacher.pursue(op, goal).await.is_some_and(|last| last.succeeded())
}

fn as_a_file(exported: &Exchange) -> Option<String> {
    let outcome = &exported.interaction.outcome;
    let media_type = outcome.header("content-type")?.split(';').next()?;
    let kind = FileKind::asked_for_by(outcome.header("content-disposition").unwrap_or(media_type));
    let name = format!("export.{}", kind.map_or("bin", |kind| kind.extension));
    Some(Upload { media_type, name: Some(&name), bytes: outcome.body()?.bytes.to_vec() }.to_text())
}
