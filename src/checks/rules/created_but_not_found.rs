//! F122: just created, not deleted, and yet 404.

use std::sync::Arc;

use super::{LAG, Rule, RuleResult, compare, given, told, took_effect};
use crate::checks::CREATED_BUT_NOT_FOUND;
use crate::document::{Api, Location};
use crate::exchange::{CaseParameter, Exchange, Spot};
use crate::names::{RIVALS_OF_ID, Spelling};

pub static RULE: Rule = Rule { kind: CREATED_BUT_NOT_FOUND, judge, patience: LAG };

fn judge<'e>(api: &Api, shown: &'e [Arc<Exchange>]) -> Option<RuleResult<'e>> {
    let [.., creation, read] = shown else { return None };
    given(took_effect(creation))?;
    let kind = |exchange: &Exchange| {
        api.operation(exchange.op()).path.rsplit('/').find(|s| !s.is_empty() && !s.contains('{'))
    };
    given(kind(creation) == kind(read))?;
    let key = compare::key(read.case())?;
    given(is_surely_the_key(key, creation))?;
    let is_repeated = |parameter: &CaseParameter| {
        creation.case().parameters.iter().any(|sent| compare::alike(&sent.value, &parameter.value))
    };
    let mut others = read.case().parameters.iter().filter(|other| other.name != key.name);
    given(others.all(|other| other.location == Location::Header || is_repeated(other)))?;

    let evidence = (read.status() == Some(404)).then(|| format!("Afterwards, {}", told(read)));
    RuleResult::of(creation, "The resource is not found just after its creation", evidence)
}

/// Which field reads a resource is a guess of ours, and a wrong guess gets a 404 too.
fn is_surely_the_key(key: &CaseParameter, creation: &Exchange) -> bool {
    let Some(derivation) = key.origin.derivation().filter(|from| from.from == creation.id()) else {
        return false;
    };
    let (holder, name) = match &derivation.at {
        Spot::Reply(pointer) => pointer.rsplit_once('/').unwrap_or_default(),
        // What we asked for counts only if the API says that it took it.
        Spot::Request(place) if place.location == Location::Path => return true,
        Spot::Request(place) => ("", place.name()),
        Spot::LocationEnd => return creation.json().is_none(),
        Spot::ReplyEnd(_) => return false,
        Spot::Header(_) | Spot::Joined(_) | Spot::Fixed(_) => return false,
    };
    let Some(made) = creation.json().and_then(|json| json.pointer(holder)) else {
        return false;
    };
    let (found, wanted) = (Spelling::of(name), Spelling::of(&key.name));
    let is_plain_id = found.is_only("id") && wanted.last() == "id";
    let has_rival = RIVALS_OF_ID.iter().any(|rival| *rival != name && made.get(rival).is_some());
    made.get(name).is_some_and(|value| compare::alike(value, &key.value))
        && (found == wanted || is_plain_id)
        && !(has_rival && found.is_only("id"))
}
