//! The trials of an operation that makes things.

use std::sync::Arc;

use percent_encoding::percent_decode_str;
use url::Url;

use super::trial::{Trial, about};
use super::{access, writes};
use crate::checks::rules::{compare, created_but_not_found, dead_location, wrong_parent};
use crate::checks::{CREATED_BUT_NOT_FOUND, DEAD_LOCATION, WRONG_PARENT};
use crate::document::{Location, Method, Operation, Parameter};
use crate::exchange::{Binding, Derivation, Exchange, Intent, Origin, Place, Spot};
use crate::generate::Fullness;
use crate::knowledge::Lifecycle;
use crate::run::Run;
use crate::scripts::{Content, Step};

pub async fn try_all(trial: &Trial, life: &Lifecycle, accepted: &Exchange) {
    let has_location = accepted.interaction.outcome.header("location").is_some();
    let wants = |kind| trial.wants(kind, life.create);
    if wants(CREATED_BUT_NOT_FOUND) && life.read.is_some() || wants(DEAD_LOCATION) && has_location {
        trial.twice(async |trial| read_back(trial, life).await).await;
    }
    trial.twice(async |trial| writes::set_read_only(trial, life, life.create).await).await;
    trial.twice(async |trial| read_under_another_parent(trial, life).await).await;
    trial.twice(async |trial| access::read_as_other_user(trial, life).await).await;
    if let Some(delete) = life.delete {
        trial.twice(async |trial| access::write_as_other_user(trial, life, delete).await).await;
    }
}

async fn read_back(trial: &mut Trial, life: &Lifecycle) -> Option<()> {
    let creation = trial.create(life.create).await?;
    if let Some(read) = life.read
        && let Some(read) = trial.send(about(read, &creation), "read it").await
    {
        trial.judge_patiently(&created_but_not_found::RULE, &[&creation, &read]).await;
    }
    trial.wants(DEAD_LOCATION, life.create).then_some(())?;
    let step = to_location(&trial.stage.run, &creation)?;
    let read = trial.send(step, "follow its Location").await?;
    trial.judge_patiently(&dead_location::RULE, &[&creation, &read]).await
}

/// The read that a creation's `Location` names, if that is an operation which the run may send.
fn to_location(run: &Run, creation: &Exchange) -> Option<Step> {
    let location = creation.interaction.outcome.header("location")?;
    let url = Url::parse(&creation.interaction.request.url).ok()?.join(location).ok()?;
    let path =
        url.as_str().strip_prefix(&run.base_url).filter(|path| !path.contains(['?', '#']))?;
    let reads = run.api.operations.iter().filter(|operation| operation.method == Method::Get);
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
    let content = Content::Fitting { about: vec![creation.id()], fixed, fullness: Fullness::Least };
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
async fn read_under_another_parent(trial: &mut Trial, life: &Lifecycle) -> Option<()> {
    let (parent, read) = (life.parent?, life.read?);
    let parameters = trial.stage.run.api.operation(read).parameters.iter();
    let has_parent_key = parameters.filter(|one| one.location == Location::Path).count() > 1;
    (has_parent_key && trial.wants(WRONG_PARENT, read)).then_some(())?;

    let mut family = async || {
        let parent = trial.create(parent).await?;
        let child = trial.accepted(about(life.create, &parent), "create a child").await?;
        Some((trial.read(read, &child).await?, parent))
    };
    let (at_home, _) = family().await?;
    let (neighbour, other_parent) = family().await?;
    let key = compare::key(at_home.case())?;
    // Where each parent numbers its own children, the neighbour has the same key.
    (compare::key(neighbour.case())?.value != key.value).then_some(())?;

    let mut case = neighbour.case().clone();
    case.set(&Place::parameter(Location::Path, &key.name), key.value.clone(), key.origin.clone());
    case.intent = Intent::Pushing;
    let elsewhere = trial.send(Step::exact(case), "read it under the other parent").await?;
    trial.would_object(&wrong_parent::RULE, &[&at_home, &elsewhere])?;
    // A child that the other parent lists too is shared on purpose.
    if let Some(list) = life.list {
        let list = trial.send(about(list, &other_parent), "list the other's children").await?;
        (!compare::is_listed(&list, &at_home)).then_some(())?;
    }
    trial.judge(&wrong_parent::RULE, &[&at_home, &elsewhere]);
    Some(())
}
