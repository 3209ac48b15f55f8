//! The trials of an operation that makes resources.

use std::sync::Arc;

use percent_encoding::percent_decode_str;
use url::Url;

use super::check_run::{CheckRun, about};
use super::{access, writes};
use crate::checks::rules::{compare, created_but_not_found, dead_location, wrong_parent};
use crate::checks::{CREATED_BUT_NOT_FOUND, DEAD_LOCATION, WRONG_PARENT};
use crate::dependencies::Lifecycle;
use crate::document::{Location, Method, Operation, Parameter};
use crate::exchange::{
    Binding, Derivation, Exchange, Intent, Origin, Place, RequestSize, Spot, Step, StepContent,
};
use crate::sequences::SequenceContext;

pub async fn try_all(check: &CheckRun, life: &Lifecycle, accepted: &Exchange) {
    let has_location = accepted.interaction.outcome.header("location").is_some();
    let wants = |kind| check.wants(kind, life.create);
    if wants(CREATED_BUT_NOT_FOUND) && life.read.is_some() || wants(DEAD_LOCATION) && has_location {
        check.twice(async |check| read_back(check, life).await).await;
    }
    check.twice(async |check| writes::set_read_only(check, life, life.create).await).await;
    check.twice(async |check| read_under_another_parent(check, life).await).await;
    check.twice(async |check| access::read_as_other_user(check, life).await).await;
    if let Some(delete) = life.delete {
        check.twice(async |check| access::write_as_other_user(check, life, delete).await).await;
    }
}

async fn read_back(check: &mut CheckRun, life: &Lifecycle) -> Option<()> {
    let creation = check.create(life.create).await?;
    if let Some(read) = life.read
        && let Some(read) = check.send(about(read, &creation), "read it").await
    {
        check.judge_patiently(&created_but_not_found::RULE, &[&creation, &read]).await;
    }
    check.wants(DEAD_LOCATION, life.create).then_some(())?;
    let step = to_location(&check.context, &creation)?;
    let read = check.send(step, "follow its Location").await?;
    check.judge_patiently(&dead_location::RULE, &[&creation, &read]).await
}

/// The read that a creation's `Location` names, if that is an operation which the run may send.
fn to_location(context: &SequenceContext, creation: &Exchange) -> Option<Step> {
    let location = creation.interaction.outcome.header("location")?;
    let url = Url::parse(&creation.interaction.request.url).ok()?.join(location).ok()?;
    let path =
        url.as_str().strip_prefix(&context.base_url).filter(|path| !path.contains(['?', '#']))?;
    let reads =
        context.graph.api.operations.iter().filter(|operation| operation.method == Method::Get);
    let matches = reads.filter_map(|read| Some((read, path_values(read, path)?)));
    let (read, values) = matches.min_by_key(|(_, values)| values.len())?;

    let end = creation.value_at(&Spot::LocationEnd);
    let bind = |(parameter, text): (&Parameter, String)| {
        let mut sent = creation.case().parameters.iter();
        let repeated =
            sent.find(|sent| sent.name == parameter.name && compare::text_of(&sent.value) == text);
        let value = text.into();
        let origin = match repeated {
            Some(sent) => sent.origin.clone(),
            None if end.as_ref() == Some(&value) => Origin::Derived(Arc::new(Derivation {
                from: creation.id(),
                description: "the end of its Location".to_owned(),
                at: Spot::LocationEnd,
                own: false,
                recipe: Some(Arc::new(creation.recipe())),
            })),
            None => Origin::generated("location"),
        };
        Binding { place: Place::parameter(Location::Path, &parameter.name), value, origin }
    };
    let fixed = read.parameters.iter().zip(values).map(bind).collect();
    let content =
        StepContent::Valid { about: vec![creation.id()], fixed, size: RequestSize::Least };
    Some(Step { intent: Some(Intent::Pushing), ..Step::of(read.id, content) })
}

/// The values of the operation's path variables, if `path` is one of its paths.
fn path_values(operation: &Operation, path: &str) -> Option<Vec<String>> {
    let (templates, segments) = (operation.path.split('/'), path.split('/'));
    (templates.clone().count() == segments.clone().count()).then_some(())?;
    let mut values = Vec::new();
    for (template, segment) in templates.zip(segments) {
        let is_variable = template.rfind('{') == Some(0) && template.ends_with('}');
        match is_variable {
            true => values.push(percent_decode_str(segment).decode_utf8().ok()?.into_owned()),
            false => (template == segment).then_some(())?,
        }
    }
    Some(values)
}

/// Two new parents with a child each; then the first child's key, under the second parent.
async fn read_under_another_parent(check: &mut CheckRun, life: &Lifecycle) -> Option<()> {
    let (parent, read) = (life.parent?, life.read?);
    let parameters = check.context.graph.api.operation(read).parameters.iter();
    let has_parent_key = parameters.filter(|one| one.location == Location::Path).count() > 1;
    (has_parent_key && check.wants(WRONG_PARENT, read)).then_some(())?;

    let mut family = async || {
        let parent = check.create(parent).await?;
        let child = check.accepted(about(life.create, &parent), "create a child").await?;
        Some((check.read(read, &child).await?, parent))
    };
    let (at_home, _) = family().await?;
    let (neighbour, other_parent) = family().await?;
    let key = compare::key(at_home.case())?;
    // Where each parent numbers its own children, the neighbour has the same key.
    (compare::key(neighbour.case())?.value != key.value).then_some(())?;

    let mut case = neighbour.case().clone();
    case.set(&Place::parameter(Location::Path, &key.name), key.value.clone(), key.origin.clone());
    case.intent = Intent::Pushing;
    let elsewhere = check.send(Step::exact(case), "read it under the other parent").await?;
    check.would_find(&wrong_parent::RULE, &[&at_home, &elsewhere])?;
    // A child that the other parent lists too is shared on purpose.
    if let Some(list) = life.list {
        let list = check.send(about(list, &other_parent), "list the other's children").await?;
        (!compare::is_listed(&list, &at_home)).then_some(())?;
    }
    check.judge(&wrong_parent::RULE, &[&at_home, &elsewhere]);
    Some(())
}
