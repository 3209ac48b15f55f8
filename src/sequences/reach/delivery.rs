//! Finding the resource that a creation did not show: behind a task or a bare id, or in its list.

use std::sync::Arc;

use serde_json::Value;

use crate::checks::expected::{Record, pages};
use crate::document::{Method, OpId, pointer_step};
use crate::exchange::{Binding, Exchange, Id, Origin, RequestSize, Spot, Step, StepContent};
use crate::names::references::{RESULTS, TASKS, UNFINISHED};
use crate::names::{Words, folded};
use crate::safety::path;
use crate::sequences::SequenceContext;
use crate::sequences::logic::taken;
use crate::sequences::tuning::{FIRST_POLL_GAP, MOST_POLLS};

const DEEPEST: usize = 3;

/// The id of a read that shows what the request made, if it took one.
pub async fn collect(context: &SequenceContext, made: &Arc<Exchange>) -> Option<Id> {
    let read = context.graph.lifecycle(made.op()).and_then(|life| life.read);
    if made.status() != Some(202) {
        let (source, spot) = match key_in(context, made, read?, true) {
            Some(spot) => is_a_bare_receipt(made).then(|| (made.clone(), spot))?,
            None => in_its_list(context, made).await?,
        };
        return Some(read_at(context, read?, made, &source, spot).await?.id());
    }
    if let Some(task) = finished_task(context, made).await
        && let Some(spot) = key_in(context, &task, read?, false)
        && let Some(shown) = read_at(context, read?, made, &task, spot).await
    {
        return Some(shown.id());
    }
    for poll in 0..MOST_POLLS {
        let status = context.send(Step::least(read?, &[made.id()])).await?.status()?;
        if !matches!(status, 202 | 404 | 409 | 425) {
            break;
        }
        context.pause(FIRST_POLL_GAP * (1 << poll)).await;
    }
    None
}

/// It shows none of the texts made up for it, and does not say that it is new.
fn is_a_bare_receipt(made: &Exchange) -> bool {
    let reply = made.interaction.outcome.body().and_then(|it| it.text());
    made.status() != Some(201) && reply.is_some() && !unshown_texts(made).is_empty()
}

/// The texts that were made up for a creation, unless its reply shows one.
fn unshown_texts(made: &Exchange) -> Vec<&str> {
    let reply = made.interaction.outcome.body().and_then(|it| it.text()).unwrap_or_default();
    let fresh = made.case().origins().filter(|(_, origin)| origin.is(&Origin::FRESH));
    let texts: Vec<_> = fresh.filter_map(|(place, _)| made.case().get(&place)?.as_str()).collect();
    if texts.iter().any(|text| reply.contains(text)) { Vec::new() } else { texts }
}

/// A creation that answers with no key has it in the list, beside a text made up for it.
async fn in_its_list(context: &SequenceContext, made: &Exchange) -> Option<(Arc<Exchange>, Spot)> {
    let (texts, is_post) = (unshown_texts(made), made.interaction.request.method == Method::Post);
    let list = context.graph.lifecycle(made.op())?.list.filter(|_| is_post && !texts.is_empty())?;
    let page = context.send(Step::least(list, &[made.id()])).await.filter(|it| it.succeeded())?;
    let is_it = |item: &Record| item.members().any(|(_, it)| texts.iter().any(|text| it == text));
    let pointer = pages::arrays(&page).into_iter().find_map(|array| {
        let items = page.json()?.pointer(&array)?.as_array()?.iter().map(Record::of);
        let (at, item) = items.enumerate().find(|(_, item)| item.as_ref().is_some_and(is_it))?;
        let key = item.as_ref()?.pointer_to(item.as_ref()?.id_name()?)?;
        Some(format!("{array}/{at}{key}"))
    })?;
    Some((page, Spot::Reply(pointer)))
}

async fn finished_task(context: &SequenceContext, made: &Exchange) -> Option<Arc<Exchange>> {
    let graph = &context.graph;
    let mut reads = graph.sent_to().filter(|&(op, model)| {
        let operation = graph.api.operation(op);
        operation.method == Method::Get && model.ends_in_key && noun_of(context, op).has_any(TASKS)
    });
    let (read, spot) = reads.find_map(|(op, _)| Some((op, key_in(context, made, op, true)?)))?;
    for poll in 0..MOST_POLLS {
        let task = read_at(context, read, made, made, spot.clone()).await?;
        if task.status() != Some(202) && !task.json().is_some_and(is_unfinished) {
            return Some(task);
        }
        context.pause(FIRST_POLL_GAP * (1 << poll)).await;
    }
    None
}

fn is_unfinished(task: &Value) -> bool {
    let states = ["status", "state"].into_iter().filter_map(|name| task[name].as_str());
    task["done"] == false || states.map(folded).any(|state| UNFINISHED.contains(&&*state))
}

fn noun_of(context: &SequenceContext, read: OpId) -> Words {
    Words::of_segment(path::last_fixed(context.graph.api.operation(read)))
}

/// Where a reply has a key for this read. `is_about_it`: a plain `id` in the reply is that key.
fn key_in(
    context: &SequenceContext,
    source: &Exchange,
    read: OpId,
    is_about_it: bool,
) -> Option<Spot> {
    let noun = noun_of(context, read);
    let leads_there =
        |link: &str| path::ending(link).nth(1).is_some_and(|it| Words::of(&it) == noun);
    let outcome = &source.interaction.outcome;
    if outcome.header(outcome.location_header()).is_some_and(leads_there) {
        return Some(Spot::LocationEnd);
    }
    let mut open = vec![(String::new(), Vec::<Words>::new(), source.json()?)];
    let mut found = None;
    while let Some((pointer, names, value)) = open.pop() {
        let owner = names
            .last()
            .and_then(|name| name.owner_of_id().or((*name == noun).then(|| noun.clone())));
        let is_meant = |owner: &Words| match &names[..] {
            _ if !owner.is_empty() => *owner == noun || !is_about_it && owner.has_any(RESULTS),
            [.., holder, _] => {
                *holder == noun || holder.has_any(RESULTS) || is_about_it && holder.is_wrapper()
            }
            _ => is_about_it,
        };
        match value {
            Value::String(link) if leads_there(link) => return Some(Spot::ReplyEnd(pointer)),
            Value::Object(members) if names.len() < DEEPEST => {
                open.extend(members.iter().map(|(name, member)| {
                    let names = [&names[..], &[Words::of(name)]].concat();
                    (format!("{pointer}/{}", pointer_step(name)), names, member)
                }))
            }
            Value::Array(items) => open.extend(items.first().map(|it| (pointer + "/0", names, it))),
            Value::String(_) | Value::Number(_) if owner.as_ref().is_some_and(is_meant) => {
                found = Some(Spot::Reply(pointer))
            }
            _ => {}
        }
    }
    found
}

/// Under the parents that `made` named, with the last key from `source`.
async fn read_at(
    context: &SequenceContext,
    read: OpId,
    made: &Exchange,
    source: &Exchange,
    spot: Spot,
) -> Option<Arc<Exchange>> {
    let (value, origin) = taken(source, spot)?;
    let place = context.graph.model(read).last_key()?.place.clone();
    let (about, fixed) = (vec![made.id()], vec![Binding { place, value, origin }]);
    let step = Step::of(read, StepContent::Valid { about, fixed, size: RequestSize::Least });
    context.send(Step { is_examined: true, ..step }).await.filter(|shown| shown.succeeded())
}
