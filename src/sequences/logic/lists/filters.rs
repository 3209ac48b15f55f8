//! F932: filters, ranges and searches.

use std::cmp::{Ordering, Reverse};

use serde_json::Value;

use super::parameters::{self, QueryParameter};
use super::walk::{Pages, Until, sized, walk};
use super::{OpenList, absence, paging};
use crate::checks::expected::values::{is_same, moment, number, order};
use crate::checks::expected::{self, Record, is_met, pages};
use crate::checks::{BROKEN_FILTER, Reason};
use crate::exchange::{Claim, Comparison, Condition, Listing, Origin, Paging, Spot, TestCase};
use crate::generate::fresh_word;
use crate::names::Words;
use crate::schema::Type;
use crate::sequences::logic::check_run::CheckRun;
use crate::sequences::logic::fixtures::{Factory, Fixture, member, taken};

const MOST_FILTERS: usize = 12;
const MOST_PAIRS: usize = 10;
const MOST_ON_LATER_PAGES: usize = 4;
const MOST_FIELDS_SEARCHED: usize = 4;
const LOST_ON_LATER_PAGES: &str = "A filter does not hold on later pages";

const UNKNOWN_MEANING: Reason = Reason {
    what: "a filter",
    reason: "filterNotUnderstood",
    why: "neither the document nor a trial shows what it selects",
};

/// A filter with one value.
#[derive(Clone)]
struct Query {
    condition: Condition,
    value: Value,
    origin: Origin,
}

impl Query {
    fn of(
        parameter: &QueryParameter,
        condition: &Condition,
        (value, origin): (Value, Origin),
    ) -> Self {
        let is_list = parameter.shape.main_type == Some(Type::Array);
        Self {
            condition: condition.clone(),
            value: if is_list { vec![value].into() } else { value },
            origin,
        }
    }

    fn selects(&self, list: &OpenList, fixture: &Fixture) -> Option<bool> {
        is_met(&self.condition, &Record::shown(&fixture.shown)?, &request(list, &[self]))
    }
}

fn request(list: &OpenList, queries: &[&Query]) -> TestCase {
    let mut request = list.request.clone();
    for Query { condition, value, origin } in queries {
        request.set(&condition.parameter, value.clone(), origin.clone());
    }
    request
}

fn claim(list: &OpenList, queries: &[&Query]) -> Claim {
    let conditions = queries.iter().map(|query| query.condition.clone()).collect();
    Claim::Selects { listing: list.listing.clone(), conditions }
}

fn holds(list: &OpenList, queries: &[&Query], fixtures: &[Fixture], seen: &Pages) -> Option<bool> {
    let given: Vec<_> = fixtures.iter().map(|it| it.shown.clone()).collect();
    Some(expected::evidence(&claim(list, queries), &given, seen)?.is_empty())
}

/// The steps have the first fixture that is wrong, and those that the values came from.
async fn judge(
    check: &mut CheckRun,
    list: &OpenList,
    queries: &[&Query],
    fixtures: &[Fixture],
    seen: &Pages,
    summary: &str,
) -> Option<bool> {
    let is_wrong =
        |it: &&Fixture| holds(list, queries, std::slice::from_ref(it), seen) == Some(false);
    let Some(wrong) = fixtures.iter().find(is_wrong) else {
        return holds(list, queries, fixtures, seen);
    };
    // Over several pages, another client's deletion may have made the walk skip it.
    if seen.len() > 1 && !list.shows(seen, wrong) {
        let again = list.walk(check, seen[0].case().clone()).await?;
        (list.pages_well && paging::is_steady(list, seen, &again)).then_some(())?;
    }
    let conditions = queries.iter().map(|query| query.condition.clone()).collect();
    let all_match = Claim::AllMatch { listing: list.listing.clone(), conditions };
    // It is one bug, whether or not the longest pages hold the whole list.
    let is_late = list.shows(seen, wrong)
        && !list.shows(&seen[..1].to_vec(), wrong)
        && expected::evidence(&all_match, &[], &seen[..1]).is_some_and(|it| it.is_empty());
    let summary = if is_late { LOST_ON_LATER_PAGES } else { summary };
    let sources = queries.iter().filter_map(|query| query.origin.derivation()).map(|it| it.from);
    let sources: Vec<_> = sources.collect();
    let needed = fixtures.iter().filter(|it| sources.contains(&it.shown.id())).chain([wrong]);
    let expecting = check.expect(BROKEN_FILTER, summary, claim(list, queries));
    expecting.after(needed.flat_map(Fixture::steps)).given([&wrong.shown]).of(seen)
}

pub async fn try_all(check: &mut CheckRun, factory: &Factory, list: &mut OpenList) -> Option<()> {
    let (context, op) = (check.context.clone(), list.request.op);
    let parameters = parameters::of(&context, op);
    let mut sound = Vec::new();
    for search in parameters.iter().filter(|it| it.is_search()) {
        sound.extend(try_search(check, factory, list, search).await);
    }
    let is_filter = |it: &&QueryParameter| {
        let counts =
            |paging: &Paging| matches!(paging, Paging::Offset { .. } | Paging::Page { .. });
        !(it.is_search()
            || it.is_size()
            || it.is_sort()
            || it.is_direction()
            || it.pagings().iter().any(counts))
    };
    let is_wanted = check.wants(BROKEN_FILTER, op) && !list.visible.is_empty();
    for parameter in parameters.iter().filter(is_filter).take(MOST_FILTERS).filter(|_| is_wanted) {
        sound.extend(try_filter(check, list, parameter).await);
    }
    // By a word of its own, or by what it refers to.
    let finds = |it: &&Query| match factory
        .fields
        .iter()
        .find(|field| field.name() == it.condition.field)
    {
        Some(field) => field.is_unique(),
        None => it.condition.relation == Comparison::Equals && !it.value.is_array(),
    };
    list.finders = sound.iter().flatten().filter(finds).map(|it| it.condition.clone()).collect();
    list.finders.dedup();
    is_wanted.then_some(())?;
    try_pairs(check, list, &sound).await;
    let list = &*list;
    let filtered = sound.iter().flatten().map(|query| request(list, &[query])).collect();
    absence::try_other_parent(check, factory, list, filtered).await;
    let widest = sound.iter().filter_map(|queries| {
        queries.iter().max_by_key(|query| {
            list.visible.iter().filter(|it| query.selects(list, it) == Some(true)).count()
        })
    });
    for query in widest.filter(|_| list.pages_well).take(MOST_FILTERS) {
        let seen = list.walk(check, request(list, &[query])).await?;
        paging::try_total(
            check,
            list,
            &seen,
            "The total ignores a filter, or counts otherwise than it",
        )
        .await;
    }
    try_later_pages(check, list, &sound).await
}

/// The queries that it answered rightly, if it did so for all.
async fn try_filter(
    check: &mut CheckRun,
    list: &OpenList,
    parameter: &QueryParameter<'_>,
) -> Option<Vec<Query>> {
    let record = Record::shown(&list.visible[0].shown)?;
    let mut fields: Vec<_> = record
        .members()
        .filter_map(|(name, _)| Some((name, parameter.relation_to(name)?)))
        .collect();
    fields.sort_by_key(|(_, (_, is_sure))| !is_sure);
    let summary = format!("The filter {} gives the wrong items", parameter.place);
    let mut was_tried = false;
    for (field, (relation, is_sure)) in fields.into_iter().take(3) {
        let condition =
            Condition { parameter: parameter.place.clone(), field: field.to_owned(), relation };
        let queries = queries(list, parameter, &condition);
        let mut walks = Vec::new();
        for query in queries {
            walks
                .extend(list.walk(check, request(list, &[&query])).await.map(|seen| (query, seen)));
        }
        was_tried |= !walks.is_empty();
        if walks.is_empty() || !is_as_guessed(list, parameter, is_sure, &walks) {
            continue;
        }
        for (query, seen) in &walks {
            judge(check, list, &[query], &list.visible, seen, &summary)
                .await
                .filter(|holds| *holds)?;
        }
        let mut sound: Vec<_> = walks.into_iter().map(|(query, _)| query).collect();
        sound.extend(excluding_all(check, list, parameter, &sound).await);
        return Some(sound);
    }
    was_tried.then(|| check.cannot_tell(BROKEN_FILTER, list.request.op, &UNKNOWN_MEANING));
    None
}

/// Where all fixtures are in one state, a listed value that is seen to leave them out.
async fn excluding_all(
    check: &mut CheckRun,
    list: &OpenList,
    parameter: &QueryParameter<'_>,
    sound: &[Query],
) -> Option<Query> {
    let [only] = sound else { return None };
    let others = parameter
        .item
        .enumeration
        .iter()
        .rev()
        .map(|value| Query::of(parameter, &only.condition, (value.clone(), Origin::RANDOM)));
    for query in others.filter(|it| it.value != only.value).take(2) {
        let seen = list.walk(check, request(list, &[&query])).await?;
        if holds(list, &[&query], &list.visible, &seen) == Some(true) {
            return Some(query);
        }
    }
    None
}

/// Whether the parameter means what its name suggests, however well the API does that.
fn is_as_guessed(
    list: &OpenList,
    parameter: &QueryParameter,
    is_sure: bool,
    walks: &[(Query, Pages)],
) -> bool {
    let is_right = |(query, seen): &(Query, Pages)| {
        let relation = match query.condition.relation {
            Comparison::AtLeast(_) => Comparison::AtLeast(None),
            Comparison::AtMost(_) => Comparison::AtMost(None),
            other => other,
        };
        let loose =
            Query { condition: Condition { relation, ..query.condition.clone() }, ..query.clone() };
        holds(list, &[&loose], &list.visible, seen) == Some(true)
    };
    let narrows = |(_, seen): &(Query, Pages)| {
        (1..list.visible.len())
            .contains(&list.visible.iter().filter(|it| list.shows(seen, it)).count())
    };
    // A flag may mean "these too", and then only `false` narrows.
    let only_adds = walks.iter().any(|walk| walk.0.value == true && !is_right(walk))
        && (parameter.says(&["includ", "also", "show"])
            || walks.iter().any(|walk| walk.0.value == false && is_right(walk)));
    !only_adds && (is_sure || walks.iter().all(is_right) && walks.iter().any(narrows))
}

/// Values that some fixtures have, or that none can.
fn queries(list: &OpenList, parameter: &QueryParameter, condition: &Condition) -> Vec<Query> {
    let own = |fixture: &Fixture| {
        let pointer = Record::shown(&fixture.shown)?.pointer_to(&condition.field)?;
        let is_list = fixture.get(&condition.field)?.is_array();
        taken(&fixture.shown, Spot::Reply(pointer + if is_list { "/0" } else { "" }))
    };
    let fits = |value: &Value| match parameter.item.main_type {
        _ if !parameter.item.enumeration.is_empty() => parameter.item.enumeration.contains(value),
        Some(Type::Boolean) => value.is_boolean(),
        Some(Type::Integer) => value.is_i64(),
        Some(Type::Number) => number(value).is_some(),
        _ if parameter.item.format.as_deref() == Some("date") => {
            value.as_str().is_some_and(|it| it.len() == 10)
        }
        _ => {
            value.is_number()
                || value.is_boolean()
                || value.as_str().is_some_and(|it| !it.is_empty())
        }
    };
    let mut values: Vec<(Value, Origin)> = Vec::new();
    for value in list.visible.iter().filter_map(own).filter(|(value, _)| fits(value)) {
        values.extend((!values.iter().any(|(known, _)| is_same(known, &value.0))).then_some(value));
    }
    let chosen = match condition.relation {
        Comparison::Equals | Comparison::Mentions => {
            values.retain(|(value, _)| {
                moment(value).is_none() || value.as_str().is_some_and(|it| it.len() == 10)
            });
            // What other items have is a true value too, and no word for several of them.
            let items = list.pages.iter().flat_map(|page| pages::items(&list.listing, page));
            let mut others = items.filter_map(|item| item.get(&condition.field));
            let other =
                others.find(|it| fits(it) && values.iter().all(|(own, _)| !is_same(own, it)));
            let is_listed =
                !parameter.item.enumeration.is_empty() || values.iter().any(|it| it.0.is_boolean());
            values.extend(
                other
                    .filter(|_| is_listed && values.len() == 1)
                    .map(|it| (it.clone(), Origin::RANDOM)),
            );
            // Many APIs take 0 for no filter.
            values.retain(|(value, _)| is_listed || number(value) != Some(0.0));
            values.truncate(if is_listed { 4 } else { 2 });
            values
        }
        Comparison::AtLeast(_) | Comparison::AtMost(_) => {
            let is_time = list.visible[0].get(&condition.field).and_then(moment).is_some();
            values.retain(|(value, _)| number(value).is_some() || moment(value).is_some());
            values.sort_by(|a, b| order(&a.0, &b.0).unwrap_or(Ordering::Equal));
            let is_spread =
                values.len() > 2 && order(&values[0].0, &values[values.len() - 1].0).is_some();
            let time =
                if parameter.item.format.as_deref() == Some("date") { "" } else { "T00:00:00Z" };
            let far = ["2001-02-03", "2098-02-03"]
                .map(|day| (format!("{day}{time}").into(), Origin::RANDOM));
            // Code may take a bound of 0 for none, which is right only if the document allows for it.
            let minds_zero = parameter.item.minimum.is_some_and(|it| it.value == 0.0)
                && parameter.item.default.is_none()
                && !parameter.says(&["0", "zero"]);
            let zero = values.iter().find(|it| minds_zero && number(&it.0) == Some(0.0));
            match is_spread {
                true => [&values[values.len() / 2], &values[1]]
                    .into_iter()
                    .chain(zero)
                    .cloned()
                    .collect(),
                false if is_time && parameter.item.main_type == Some(Type::String) => far.into(),
                false => Vec::new(),
            }
        }
    };
    chosen.into_iter().map(|value| Query::of(parameter, condition, value)).collect()
}

/// A query by which it finds a fixture, for each field that it searches rightly.
async fn try_search(
    check: &mut CheckRun,
    factory: &Factory,
    list: &OpenList,
    search: &QueryParameter<'_>,
) -> Option<Vec<Query>> {
    let (op, summary) =
        (list.request.op, format!("The search by {} gives the wrong items", search.place));
    let operation = check.context.graph.api.operation(op);
    let about_all = [&operation.summary, &operation.description]
        .into_iter()
        .flatten()
        .filter(|_| search.is_required);
    let prose =
        about_all.fold(search.description.clone(), |all, more| all + " " + &more.to_lowercase());
    let fixtures = if list.visible.is_empty() { &list.fixtures } else { &list.visible };
    let (first, last) = (fixtures.first()?, fixtures.last()?);
    let (mut sound, mut is_understood) = (Vec::new(), false);
    for field in factory.words(first).into_iter().take(MOST_FIELDS_SEARCHED) {
        let condition = Condition {
            parameter: search.place.clone(),
            field: field.name().to_owned(),
            relation: Comparison::Mentions,
        };
        let query = |value| Query::of(search, &condition, value);
        let whole = query(member(&first.shown, field.name())?);
        let seen = list.walk(check, request(list, &[&whole])).await?;
        // What is said of a search for everything may be of another kind's field.
        let is_named = Words::of(&prose).find(&Words::of(field.name())).is_some()
            && !super::searches_everything(&check.context.graph, op);
        if !is_named && !list.shows(&seen, first) {
            continue;
        }
        let word = last.get(field.name())?.as_str()?.to_owned();
        let says = |phrases: &[&str]| is_named && phrases.iter().any(|it| prose.contains(it));
        let upper =
            says(&["insensitive", "ignoring case", "any case"]).then(|| word.to_uppercase());
        let tail =
            says(&["substring", "contain", "anywhere", "partial"]).then(|| word[2..].to_owned());
        let others = upper.into_iter().chain(tail).map(|text| query((text.into(), Origin::RANDOM)));
        let mut holds = judge(check, list, &[&whole], fixtures, &seen, &summary).await;
        for other in [query(member(&last.shown, field.name())?)].into_iter().chain(others) {
            if holds == Some(true) {
                let seen = list.walk(check, request(list, &[&other])).await?;
                holds = judge(check, list, &[&other], std::slice::from_ref(last), &seen, &summary)
                    .await;
            }
        }
        is_understood = true;
        sound.extend((holds == Some(true)).then_some(whole));
    }
    let Some(usual) = sound.first() else {
        (!is_understood).then(|| check.cannot_tell(BROKEN_FILTER, op, &UNKNOWN_MEANING));
        return None;
    };
    // However fuzzy a search is, it does not give the whole list, in its order, for any word.
    let nonsense =
        Query { value: fresh_word(&mut check.rng).into(), origin: Origin::FRESH, ..usual.clone() };
    let seen = list.walk(check, request(list, &[&nonsense])).await?;
    if !list.visible.is_empty() && list.keys(&seen) == list.keys(&list.pages) {
        let expecting =
            check.expect(BROKEN_FILTER, summary, Claim::Omits { listing: list.listing.clone() });
        expecting.after(first.steps()).given([&first.shown]).of(&seen);
        return None;
    }
    Some(sound)
}

/// Of each two filters, values for which neither alone gives the answer.
async fn try_pairs(check: &mut CheckRun, list: &OpenList, sound: &[Vec<Query>]) -> Option<()> {
    let pairs = sound
        .iter()
        .enumerate()
        .flat_map(|(at, some)| sound[at + 1..].iter().map(move |others| (some, others)));
    let telling = pairs.filter_map(|(some, others)| {
        let is_ruled_out = |by: &Query, despite: &Query| {
            list.visible.iter().any(|it| {
                by.selects(list, it) == Some(false) && despite.selects(list, it) == Some(true)
            })
        };
        let all = some.iter().flat_map(|one| others.iter().map(move |other| [one, other]));
        let scored = all.map(|[one, other]| {
            (u8::from(is_ruled_out(one, other)) + u8::from(is_ruled_out(other, one)), [one, other])
        });
        scored.filter(|(score, _)| *score > 0).max_by_key(|(score, _)| *score)
    });
    let mut telling: Vec<_> = telling.collect();
    telling.sort_by_key(|(score, _)| Reverse(*score));
    for (_, pair) in telling.into_iter().take(MOST_PAIRS) {
        let Some(seen) = list.walk(check, request(list, &pair)).await else { continue };
        let summary = "Two filters together do not give the intersection";
        (judge(check, list, &pair, &list.visible, &seen, summary).await != Some(false))
            .then_some(())?;
    }
    Some(())
}

/// Small pages under a filter, turned in each of the API's ways.
async fn try_later_pages(
    check: &mut CheckRun,
    list: &OpenList,
    sound: &[Vec<Query>],
) -> Option<()> {
    let context = check.context.clone();
    let count = |query: &Query, wanted| {
        let (items, request) = (list.pages.iter(), request(list, &[query]));
        let items = items.flat_map(|page| pages::items(&list.listing, page));
        items.filter(|it| is_met(&query.condition, it, &request) == Some(wanted)).count()
    };
    let splits =
        |query: &&Query| count(query, true) > list.smallest_size && count(query, false) > 0;
    let queries = sound.iter().filter_map(|queries| queries.iter().find(splits));
    for query in queries.take(MOST_ON_LATER_PAGES).filter(|_| list.pages_well) {
        let (request, conditions) = (request(list, &[query]), vec![query.condition.clone()]);
        let longest = list.walk(check, request.clone()).await?;
        for paging in &list.pagings {
            let listing = Listing { paging: paging.clone(), ..list.listing.clone() };
            let claim =
                Claim::AllMatch { listing: listing.clone(), conditions: conditions.clone() };
            let is_wrong =
                |seen: &[_]| expected::evidence(&claim, &[], seen).is_some_and(|it| !it.is_empty());
            // Other items may pass for reasons of their own, but then they do so on any page.
            let seen = walk(
                &context,
                &listing,
                sized(&listing, &request, list.smallest_size),
                Until::TheEnd,
            )
            .await?;
            if let Some(length) = (2..=seen.len())
                .find(|it| is_wrong(&seen[..*it]))
                .filter(|_| !is_wrong(&longest[..1]))
            {
                let expecting = check.expect(BROKEN_FILTER, LOST_ON_LATER_PAGES, claim.clone());
                return expecting
                    .after(list.visible.iter().flat_map(Fixture::steps))
                    .of(&seen[..length])
                    .map(drop);
            }
        }
        let summary = "Under a filter, walking the pages does not give each item once";
        let size = [list.smallest_size.max(list.keys(&longest).len() / 4)];
        paging::try_walks(check, list, &list.listing, &request, &size, summary)
            .await
            .filter(|holds| *holds)?;
    }
    Some(())
}
