//! Bringing a resource into the state that an operation needs, by what its refusal says.

use serde_json::Value;

use super::Reacher;
use crate::dependencies::is_spoken_of;
use crate::document::{Method, OpId};
use crate::exchange::{Binding, Exchange, Id, Input, Origin, Place, ReachGoal};
use crate::feedback::ErrorReply;
use crate::names::Words;
use crate::names::references::STATES;
use crate::safety::path;
use crate::schema::Type;
use crate::sequences::tuning::*;

/// Tries the operation on a new resource, made or changed as the refusal suggests. From the
/// second round on, it tries transitions that nothing suggests too.
pub async fn walk(reacher: &mut Reacher, op: OpId, refused: &Exchange, round: usize) -> Option<()> {
    let graph = reacher.context.graph.clone();
    let said = ErrorReply::of(refused).message();
    let words = Words::of(&said);
    let producer = producer_named(reacher, op, &words).or(graph.producer_of_last_key(op));
    let flags = producer.map_or_else(Vec::new, |producer| flags_named(reacher, producer, &words));
    let status = status_to_set(reacher, op, &words, round);
    let is_guided =
        producer != graph.producer_of_last_key(op) || !flags.is_empty() || status.is_some();
    let mut steps: Vec<(f32, OpId)> = graph
        .transitions_towards(op, &said)
        .map(|(promise, step)| (promise * reacher.rng.f32(), step))
        .collect();
    steps.sort_by(|a, b| b.0.total_cmp(&a.0));
    let most = reacher.rng.usize(1..=2 + round / ROUNDS_FOR_A_TRANSITION).min(MOST_TRANSITIONS);
    steps.truncate(if is_guided && round.is_multiple_of(2) { 0 } else { most });
    if !is_guided && (round == 0 || steps.is_empty() && producer.is_none()) {
        return None;
    }
    reacher.rng.shuffle(&mut steps);
    let mut about = match producer {
        Some(producer) => vec![reacher.make_with(producer, Vec::new(), flags).await?],
        None => vec![refused.id()],
    };
    for (_, step) in steps {
        let done = reacher.make(step, about.clone()).await;
        about.extend(done);
    }
    if let Some((update, place, way)) = status {
        set_status(reacher, update, &place, &way, &about).await;
    }
    reacher.obtain(op, about, false).await.map(drop)
}

/// "Not owned by an organization" asks for the creation below `/orgs`.
fn producer_named(reacher: &Reacher, op: OpId, said: &Words) -> Option<OpId> {
    let graph = &reacher.context.graph;
    let words_of =
        |op| Words::of(&path::segments(graph.api.operation(op)).collect::<Vec<_>>().join("_"));
    let ours = words_of(op);
    graph.model(op).last_key()?.producers.iter().copied().find(|&producer| {
        words_of(producer).iter().any(|word| !ours.has_any(&[word]) && is_spoken_of(word, said))
    })
}

/// "Not a template" asks for `template: true`, and "is archived" for `archived: false`.
fn flags_named(reacher: &Reacher, producer: OpId, said: &Words) -> Vec<Binding> {
    let graph = &reacher.context.graph;
    let is_named = |input: &&Input| {
        graph.api.schemas.shape(input.schema).main_type == Some(Type::Boolean)
            && !input.read_only
            && Words::of(input.place.name())
                .iter()
                .filter(|word| !["is", "has"].contains(word))
                .all(|word| is_spoken_of(word, said))
    };
    let is_wanted = said.has_any(&["not", "only", "must", "no", "disabled"]);
    let named = graph.model(producer).inputs.iter().filter(is_named);
    named.map(|input| setting(&input.place, is_wanted.into())).collect()
}

/// An update that takes a status, its place, and the statuses up to the one that is wanted.
fn status_to_set(
    reacher: &mut Reacher,
    op: OpId,
    said: &Words,
    round: usize,
) -> Option<(OpId, Place, Vec<Value>)> {
    let graph = &reacher.context.graph;
    let mut writes = graph.siblings(op).filter(|&it| graph.api.operation(it).method != Method::Get);
    let (update, place, all) = writes.find_map(|update| {
        graph.model(update).inputs.iter().find_map(|input| {
            let all = &graph.api.schemas.shape(input.schema).enumeration;
            let is_status = Words::of(input.place.name()).has_any(STATES) && !input.read_only;
            (is_status && all.len() > 1).then_some((update, &input.place, all))
        })
    })?;
    let is_named = |at: &usize| {
        all[*at]
            .as_str()
            .is_some_and(|it| Words::of(it).iter().all(|word| is_spoken_of(word, said)))
    };
    // A refusal may name the status that it found, too.
    let named = reacher.rng.choice((1..all.len()).filter(is_named).collect::<Vec<_>>());
    let last = named.or((round % 2 == 1).then(|| reacher.rng.usize(1..all.len())))?;
    Some((update, place.clone(), all[1..=last].to_vec()))
}

/// At once if it may, or else through those that the document lists before it.
async fn set_status(
    reacher: &mut Reacher,
    update: OpId,
    place: &Place,
    way: &[Value],
    about: &[Id],
) {
    for status in way.last().into_iter().chain(way.iter().take(MOST_STATUSES)) {
        let fixed = vec![setting(place, status.clone())];
        let mut goal = ReachGoal { about: about.to_vec(), fixed, ..ReachGoal::default() };
        let set = reacher.send(update, &mut goal, super::StepContent::Attempt).await;
        if set.is_some_and(|it| it.succeeded()) && Some(status) == way.last() {
            break;
        }
    }
}

fn setting(place: &Place, value: Value) -> Binding {
    Binding { place: place.clone(), value, origin: Origin::LEARNED }
}
