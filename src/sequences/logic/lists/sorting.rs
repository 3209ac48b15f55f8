//! F933: the order of a sorted list.

use std::sync::Arc;

use serde_json::Value;

use super::parameters::{self, QueryParameter, direction_in};
use super::walk::{Pages, Until, sized, walk};
use super::{OpenList, paging};
use crate::checks::expected::values::is_same;
use crate::checks::expected::{self, Record};
use crate::checks::{BROKEN_SORTING, Reason};
use crate::exchange::{Claim, Exchange, Origin, TestCase};
use crate::names::Words;
use crate::schema::Type;
use crate::sequences::logic::check_run::CheckRun;
use crate::sequences::logic::fields::FieldKind;
use crate::sequences::logic::fixtures::{Factory, Fixture};

const MOST_KEYS: usize = 6;
const MOST_WALKED: usize = 2;
const UNTURNED: &str = "Sorting does not mind the direction";
const ACROSS_PAGES: &str = "The order does not hold across pages";
/// The ways to ask for descending order, where the document lists no values.
const DESCENDING: [(&str, &str); 4] = [("-", ""), ("", ",desc"), ("", ":desc"), ("", " desc")];

const UNKNOWN_KEY: Reason = Reason {
    what: "the sorting",
    reason: "sortNotUnderstood",
    why: "neither the document nor a trial shows a key whose order is known",
};

/// One way to ask for an order.
struct Order {
    request: TestCase,
    /// `None` if the request names only the key.
    descending: Option<bool>,
    /// The document offers it, so the API must mind it.
    is_offered: bool,
}

pub async fn try_all(check: &mut CheckRun, factory: &Factory, list: &OpenList) -> Option<()> {
    let (context, op) = (check.context.clone(), list.request.op);
    let parameters = parameters::of(&context, op);
    let sort =
        parameters.iter().find(|it| it.is_sort()).filter(|_| check.wants(BROKEN_SORTING, op))?;
    let direction = parameters.iter().find(|it| it.is_direction());
    // The values of an enumeration may have an order of their own.
    let is_choice = |name: &str| {
        factory.fields.iter().any(|it| it.name() == name && it.kind == FieldKind::Choice)
    };
    let fields = Record::shown(&list.visible[0].shown)?.members().map(|(name, _)| name);
    let fields = fields.filter(|name| !is_choice(name) && has_an_order(list, name));
    let mut keys: Vec<_> =
        fields.map(|field| (field, orders(list, sort, direction, field))).collect();
    let has_offers = keys.iter().any(|(_, orders)| orders.iter().any(|it| it.is_offered));
    keys.retain(|(_, orders)| orders.iter().any(|it| it.is_offered || !has_offers));
    keys.sort_by_key(|(field, _)| !has_ties(list, field));
    // Other items tell only of a key that the document offers.
    keys.retain(|(field, _)| has_offers || !reads(list, field).is_empty());
    let (mut sound, mut unturned) = (Vec::new(), Vec::new());
    for (field, orders) in keys.into_iter().take(MOST_KEYS) {
        let worked = try_key(check, list, field, orders, &mut unturned).await;
        sound.extend(worked.into_iter().flatten().map(|it| (field, it)));
    }
    // A guess at the descending form is none, once it has worked with another key.
    let form = |field: &str, request: &TestCase| {
        Some(request.get(&sort.place)?.to_string().replace(field, ""))
    };
    let descending = || sound.iter().filter(|(_, (_, is_descending))| *is_descending);
    for (field, seen) in unturned.iter().filter(|(field, _)| descending().all(|it| it.0 != field)) {
        if descending()
            .any(|(other, (request, _))| form(other, request) == form(field, seen[0].case()))
        {
            let expecting = check.expect(BROKEN_SORTING, UNTURNED, claim(list, field, true));
            expecting.after(steps(list)).given(&reads(list, field)).of(seen);
        }
    }
    if sound.is_empty() && !check.has_suspected(BROKEN_SORTING, op) {
        return check.cannot_tell(BROKEN_SORTING, op, &UNKNOWN_KEY);
    }
    for (field, (request, descending)) in
        sound.into_iter().filter(|_| list.pages_well).take(2 * MOST_WALKED)
    {
        let share = paging::share(list.smallest_size, list.keys(&list.pages).len());
        let seen =
            walk(&context, &list.listing, sized(&list.listing, &request, share), Until::TheEnd)
                .await?;
        let across = claim(list, field, descending);
        // The fixtures may all be on one page. All items count if each page is in order by itself.
        let everything = is_each_in_order(&across, &[], &seen).then(Vec::new);
        for given in [reads(list, field)].into_iter().chain(everything) {
            let expecting = check.expect(BROKEN_SORTING, ACROSS_PAGES, across.clone());
            (expecting.after(steps(list)).given(&given).of(&seen) != Some(false)).then_some(())?;
        }
        let summary = "When sorted, walking the pages does not give each item once";
        // With the least size, a page ends inside each tie.
        let least = has_ties(list, field).then_some(list.listing.least_size.max(1));
        let sizes = [least.unwrap_or(list.smallest_size + 1), share];
        paging::try_walks(check, list, &list.listing, &request, &sizes, summary)
            .await
            .filter(|holds| *holds)?;
    }
    Some(())
}

/// By all its items, and by these fixtures.
fn is_each_in_order(claim: &Claim, own: &[Arc<Exchange>], pages: &Pages) -> bool {
    let holds = |given, page| expected::evidence(claim, given, page).is_none_or(|it| it.is_empty());
    pages.chunks(1).all(|page| holds(&[], page) && holds(own, page))
}

fn claim(list: &OpenList, field: &str, descending: bool) -> Claim {
    Claim::Ordered { listing: list.listing.clone(), field: field.to_owned(), descending }
}

/// The fixtures, if they differ in the field. Otherwise the list's other items must do.
fn reads(list: &OpenList, field: &str) -> Vec<Arc<Exchange>> {
    let own: Vec<_> = list.visible.iter().map(|it| it.shown.clone()).collect();
    expected::evidence(&claim(list, field, false), &own, &list.pages).map_or(Vec::new(), |_| own)
}

fn steps(list: &OpenList) -> impl Iterator<Item = &Arc<Exchange>> {
    list.visible.iter().flat_map(Fixture::steps)
}

fn is_in_order(list: &OpenList, field: &str, descending: bool, seen: &Pages) -> Option<bool> {
    let given = reads(list, field);
    Some(expected::evidence(&claim(list, field, descending), &given, seen)?.is_empty())
}

/// Whether the fixtures differ in it, in a way that has a known order.
fn has_an_order(list: &OpenList, field: &str) -> bool {
    is_in_order(list, field, false, &list.pages).is_some()
}

fn has_ties(list: &OpenList, field: &str) -> bool {
    let values: Vec<_> = list.visible.iter().filter_map(|it| it.get(field)).collect();
    (1..values.len()).any(|at| values[..at].iter().any(|it| is_same(it, values[at])))
}

fn orders(
    list: &OpenList,
    sort: &QueryParameter,
    direction: Option<&QueryParameter>,
    field: &str,
) -> Vec<Order> {
    let with = |mut request: TestCase, parameter: &QueryParameter, text: &str| {
        let is_list = parameter.shape.main_type == Some(Type::Array);
        let value = if is_list { vec![text].into() } else { Value::from(text) };
        request.set(&parameter.place, value, Origin::RANDOM);
        request
    };
    let texts = |it: &QueryParameter| -> Vec<String> {
        it.item.enumeration.iter().filter_map(|it| it.as_str()).map(str::to_owned).collect()
    };
    let key_of = |text: &str| {
        let words = Words::of(text);
        words.iter().filter(|it| direction_in(it).is_none()).collect::<String>()
    };
    let mut values = texts(sort);
    let is_listed = !values.is_empty();
    values.retain(|text| key_of(text) == key_of(field));
    let is_named = Words::of(&sort.description).find(&Words::of(field)).is_some();
    if !is_listed {
        values.push(field.to_owned());
        let forms = DESCENDING.iter().filter(|_| direction.is_none());
        values.extend(forms.map(|(before, after)| format!("{before}{field}{after}")));
    }
    let mut orders = Vec::new();
    for text in values {
        let (request, descending) = (with(list.request.clone(), sort, &text), direction_in(&text));
        let is_form_stated = descending.is_none()
            || text.starts_with('-') && sort.says(&["`-", "'-", "\"-", " - ", "minus", " -"]);
        let is_offered = is_listed || is_named && is_form_stated;
        let Some(direction) = direction.filter(|_| descending.is_none()) else {
            orders.push(Order { request, descending, is_offered });
            continue;
        };
        let words = Some(texts(direction))
            .filter(|it| !it.is_empty())
            .unwrap_or(vec!["asc".into(), "desc".into()]);
        orders.extend(words.iter().map(|word| Order {
            request: with(request.clone(), direction, word),
            descending: direction_in(word),
            is_offered,
        }));
    }
    orders
}

/// The requests that sorted rightly, each with its direction, unless one did not. `unturned` gets
/// the guesses at descending order that failed with a key which the API minds.
async fn try_key(
    check: &mut CheckRun,
    list: &OpenList,
    field: &str,
    orders: Vec<Order>,
    unturned: &mut Vec<(String, Pages)>,
) -> Option<Vec<(TestCase, bool)>> {
    let (mut sound, mut is_minded) = (Vec::<(TestCase, bool)>::new(), false);
    let has_opposite = orders.iter().any(|it| it.descending == Some(true) && it.is_offered);
    for Order { request, descending, is_offered } in orders {
        if sound.iter().any(|(_, known)| Some(*known) == descending) {
            continue;
        }
        let Some(seen) = list.walk(check, request.clone()).await else { continue };
        let descending = descending
            .unwrap_or(!has_opposite && is_in_order(list, field, true, &seen) == Some(true));
        // A guess that the API did not take leaves the order as it was.
        let is_as_text = || {
            let keys = list.keys(&seen);
            let mut own = list.visible.iter().collect::<Vec<_>>();
            own.sort_by_key(|it| {
                it.get(&list.listing.key)
                    .and_then(|key| keys.iter().position(|it| is_same(key, &it.as_str().into())))
            });
            let texts: Vec<_> =
                own.iter().filter_map(|it| Some(it.get(field)?.to_string())).collect();
            texts.is_sorted() || texts.iter().rev().is_sorted()
        };
        if is_in_order(list, field, descending, &seen) != Some(true)
            && !is_offered
            && (!sound.is_empty() || !is_as_text())
        {
            unturned.extend((is_minded && descending).then(|| (field.to_owned(), seen)));
            continue;
        }
        let (claim, own) = (claim(list, field, descending), reads(list, field));
        let summary = match sound.is_empty() {
            // It is one bug, whether or not the longest page holds the whole list.
            _ if seen.len() > 1 && is_each_in_order(&claim, &own, &seen) => ACROSS_PAGES.to_owned(),
            true => format!("Sorting by {field} gives the wrong order"),
            false => UNTURNED.to_owned(),
        };
        let expecting = check.expect(BROKEN_SORTING, summary, claim);
        expecting.after(steps(list)).given(&own).of(&seen).filter(|holds| *holds)?;
        let is_short = list.keys(&seen).len() < list.keys(&list.pages).len();
        // Over several pages, another client's deletion may have made the walk skip one.
        let is_busy = is_short
            && seen.len() > 1
            && !paging::is_steady(list, &seen, &list.walk(check, request.clone()).await?);
        if is_short && list.is_whole() && list.pages_well && !is_busy {
            let claim = Claim::Selects { listing: list.listing.clone(), conditions: Vec::new() };
            let expecting = check.expect(BROKEN_SORTING, "Sorting loses items", claim);
            let own = list.visible.iter().map(|it| &it.shown);
            expecting.after(steps(list)).given(own).of(&seen).filter(|holds| *holds)?;
        }
        is_minded |= [false, true]
            .into_iter()
            .all(|it| is_in_order(list, field, it, &list.pages) == Some(false));
        sound.push((request, descending));
    }
    Some(sound)
}
