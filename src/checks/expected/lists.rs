//! The claims about lists: paging, totals, filters and order.

use std::cmp::Ordering;
use std::sync::Arc;

use indexmap::IndexMap;
use serde_json::Value;

use super::values::{is_empty, is_same, moment, order, quoted};
use super::{Objections, Record, pages};
use crate::checks::rules::compare::text_of;
use crate::exchange::{Comparison, Condition, Exchange, Listing, Spot, TestCase};
use crate::names::{drifts, has_word};

type Exchanges<'e> = &'e [Arc<Exchange>];

/// Some APIs answer a page past the end with the last one again.
fn without_echo<'e>(listing: &Listing, seen: Exchanges<'e>) -> (Exchanges<'e>, bool) {
    let last = seen.last().map(|page| pages::keys(listing, page));
    let alike =
        seen.iter().rev().take_while(|page| Some(pages::keys(listing, page)) == last).count();
    // Two may be alike because another client added an item.
    (&seen[..seen.len() + 1 - alike], alike > 2)
}

/// By their keys, each with the number of its page.
fn listed<'e>(listing: &Listing, seen: Exchanges<'e>) -> IndexMap<String, (usize, Record<'e>)> {
    let mut all = IndexMap::new();
    for (number, page) in (1..).zip(seen) {
        for item in pages::items(listing, page) {
            if let Some(key) = item.text(&listing.key) {
                all.entry(key).or_insert((number, item));
            }
        }
    }
    all
}

/// What a refused creation would have made is known only from its request.
fn own<'e>(listing: &Listing, given: Exchanges<'e>) -> Option<Vec<(String, Record<'e>)>> {
    let keyed = |it: &'e Arc<Exchange>| {
        let record = if it.succeeded() { Record::shown(it) } else { Record::sent(it) }?;
        Some((record.text(&listing.key)?, record))
    };
    given.iter().map(keyed).collect()
}

pub fn each_once(listing: &Listing, given: Exchanges, seen: Exchanges) -> Objections {
    let (seen, is_echoed) = without_echo(listing, seen);
    let size = pages::size(listing, &seen[0]);
    let page = |number| {
        size.map_or(format!("page {number}"), |size| format!("page {number} of size {size}"))
    };
    let (mut wrong, mut shown) = (Vec::new(), IndexMap::new());
    for (number, one) in (1_usize..).zip(seen) {
        let keys = pages::keys(listing, one);
        if pages::size(listing, one).is_some_and(|size| keys.len() > size) {
            wrong.push(format!("{} has {} items", page(number), keys.len()));
        }
        let has_more = seen.get(number).is_some_and(|next| !pages::items(listing, next).is_empty());
        if has_more && pages::says_last(one, number) {
            wrong
                .push(format!("{} says that it is the last, and the next has items", page(number)));
        }
        for key in keys {
            if let Some(earlier) = shown.insert(key.clone(), number) {
                wrong.push(format!("{} repeats item {key} from page {earlier}", page(number)));
            }
        }
    }
    let last = seen.last()?;
    let is_whole = is_echoed || pages::is_last(listing, last) && pages::is_whole(listing, seen);
    let known = listed(listing, given);
    // A walk that was cut short has skipped only what stands before an item that it shows.
    let passed = known.keys().rposition(|key| shown.contains_key(key)).unwrap_or(0);
    let due = known.keys().take(if is_whole { known.len() } else { passed });
    let missing: Vec<_> = due.filter(|key| !shown.contains_key(*key)).map(String::as_str).collect();
    if let [first, rest @ ..] = &missing[..] {
        let others =
            if rest.is_empty() { String::new() } else { format!(", nor {} more", rest.len()) };
        let pages = size.map_or("the pages".to_owned(), |size| format!("pages of size {size}"));
        wrong.insert(wrong.len().min(1), format!("{pages} never show item {first}{others}"));
    }
    Some(wrong)
}

pub fn total(listing: &Listing, at: &Spot, seen: Exchanges) -> Objections {
    pages::is_whole(listing, seen).then_some(())?;
    let count = listed(listing, seen).len();
    // Past the end, a total that is worked out from the rows has none to go by.
    let filled = (1..)
        .zip(seen)
        .filter(|(number, page)| *number == 1 || !pages::items(listing, page).is_empty());
    let told =
        filled.filter_map(|(number, page)| Some((number, pages::count_in(&page.value_at(at)?)?)));
    // With a cursor, later pages may count only what is left.
    let told: Vec<_> = told.take(1).collect();
    told.first()?;
    let wrong = told.into_iter().filter(|(_, total)| *total != count);
    Some(
        wrong
            .map(|(_, total)| format!("the total is {total}, and the pages hold {count} items"))
            .collect(),
    )
}

/// `None` where reasonable APIs differ.
pub fn is_met(condition: &Condition, record: &Record, request: &TestCase) -> Option<bool> {
    let asked = request.get(&condition.parameter)?;
    let (asked, held) = (asked.get(0).unwrap_or(asked), record.get(&condition.field)?);
    let has = |whole: &Value, part: &Value| {
        let part = text_of(part).to_lowercase();
        !part.is_empty() && whole.as_str().is_some_and(|it| it.to_lowercase().contains(&part))
    };
    let contains = |it: &Value| has(it, asked) || it.is_string() && has(asked, it);
    let beyond = |side, is_included| match order(held, asked)? {
        Ordering::Equal => is_included,
        other => Some(other == side),
    };
    let all = held.as_array().map_or(std::slice::from_ref(held), Vec::as_slice);
    match condition.relation {
        _ if held.is_null() => None,
        Comparison::Equals if all.iter().any(|it| is_same(it, asked)) => Some(true),
        Comparison::Equals => {
            (!all.iter().any(|it| contains(it) || it.is_object())).then_some(false)
        }
        Comparison::Mentions => all.iter().any(|it| has(it, asked)).then_some(true),
        Comparison::AtLeast(is_included) => beyond(Ordering::Greater, is_included),
        Comparison::AtMost(is_included) => beyond(Ordering::Less, is_included),
    }
}

fn asked(conditions: &[Condition], request: &TestCase) -> String {
    let pair = |it: &Condition| format!("{}={}", it.parameter, quoted(request.get(&it.parameter)));
    match conditions {
        [] => "the list".to_owned(),
        _ => conditions.iter().map(pair).collect::<Vec<_>>().join(" and "),
    }
}

fn described(key: &str, record: &Record, conditions: &[Condition]) -> String {
    let field =
        |it: &Condition| format!(", whose {} is {}", it.field, quoted(record.get(&it.field)));
    let mut fields: Vec<_> = conditions.iter().map(field).collect();
    fields.dedup();
    format!("item {key}{}", fields.concat())
}

pub fn selects(
    listing: &Listing,
    conditions: &[Condition],
    given: Exchanges,
    seen: Exchanges,
) -> Objections {
    let (listed, request) = (listed(listing, seen), seen[0].case());
    let (is_whole, asked) = (pages::is_whole(listing, seen), asked(conditions, request));
    let (mut wrong, mut is_told) = (Vec::new(), false);
    for (key, record) in own(listing, given)? {
        let met: Vec<_> = conditions.iter().map(|it| is_met(it, &record, request)).collect();
        let (fails, matches) = (met.contains(&Some(false)), met.iter().all(|it| *it == Some(true)));
        is_told |= is_whole || listed.contains_key(&key);
        match listed.contains_key(&key) {
            true if fails => {
                wrong.push(format!("{asked} gives {}", described(&key, &record, conditions)))
            }
            false if matches && is_whole => {
                wrong.push(format!("{asked} leaves out {}", described(&key, &record, conditions)));
            }
            _ => {}
        }
    }
    is_told.then_some(wrong)
}

pub fn all_match(listing: &Listing, conditions: &[Condition], seen: Exchanges) -> Objections {
    let request = seen[0].case();
    let fails =
        |record: &Record| conditions.iter().any(|it| is_met(it, record, request) == Some(false));
    let wrong = listed(listing, seen).into_iter().filter(|(_, (_, record))| fails(record));
    let line = |(key, (page, record)): (String, (usize, Record))| {
        format!(
            "page {page} of {} has {}",
            asked(conditions, request),
            described(&key, &record, conditions)
        )
    };
    Some(wrong.map(line).collect())
}

pub fn omits(listing: &Listing, given: Exchanges, seen: Exchanges) -> Objections {
    let listed = listed(listing, seen);
    // An item that now differs may be marked as deleted.
    let is_marked = |was: &Record, now: &Record| {
        now.members().any(|(name, value)| {
            let is_mark = has_word(
                name,
                &["deleted", "removed", "archived", "trashed", "state", "status", "active"],
            );
            is_mark
                && !value.is_null()
                && was.get(name).is_none_or(|old| old != value)
                && (was.get(name).is_some() || !is_empty(value))
        })
    };
    let own = own(listing, given)?.into_iter().zip(given);
    let shown = own.filter(|((key, was), exchange)| {
        listed.get(key).is_some_and(|(_, now)| !exchange.succeeded() || !is_marked(was, now))
    });
    let wrong: Vec<_> = shown
        .map(|((key, _), _)| format!("the list shows the item whose {} is {key}", listing.key))
        .collect();
    (!wrong.is_empty() || pages::is_whole(listing, seen)).then_some(wrong)
}

pub fn ordered(
    listing: &Listing,
    field: &str,
    descending: bool,
    given: Exchanges,
    seen: Exchanges,
) -> Objections {
    if given.is_empty() {
        return all_ordered(listing, field, descending, seen);
    }
    let own = own(listing, given)?;
    let in_order =
        listed(listing, seen).into_keys().filter_map(|key| own.iter().find(|(it, _)| *it == key));
    let values: Vec<_> = in_order
        .filter_map(|(key, it)| Some((key, it.get(field).filter(|it| !it.is_null())?)))
        .collect();
    // Collations agree on words of the letters a to z.
    let word = |it: &Value| {
        it.as_str()
            .filter(|it| it.len() > 5 && it.bytes().all(|it| it.is_ascii_alphabetic()))
            .map(str::to_lowercase)
    };
    let by_letters = |one, other| {
        let (one, other) = (word(one)?, word(other)?);
        let (first, second) = (&one[..1], &other[..1]);
        // But for the digraphs of some languages, and where they put y and z.
        let is_plain = |it: &str| ("b".."w").contains(&it) && !["c", "l"].contains(&it);
        (first != second && is_plain(first) && is_plain(second)).then(|| first.cmp(second))
    };
    let (wrong_way, direction) =
        if descending { (Ordering::Less, "descending") } else { (Ordering::Greater, "ascending") };
    let pairs = values
        .iter()
        .enumerate()
        .flat_map(|(at, one)| values[at + 1..].iter().map(move |other| (one, other)));
    let orders: Vec<_> = pairs
        .filter_map(|(one, other)| {
            Some((
                order(one.1, other.1)
                    .or_else(|| by_letters(one.1, other.1))
                    .filter(|it| it.is_ne())?,
                one,
                other,
            ))
        })
        .collect();
    orders.first()?;
    let wrong = orders.into_iter().filter(|(order, ..)| *order == wrong_way).take(3);
    Some(wrong.map(|(_, (key, value), (later_key, later))| {
        format!("in {direction} order of {field}, {value} (item {key}) comes before {later} (item {later_key})")
    }).collect())
}

/// Of any items, by numbers and times alone. One step the wrong way may be a pinned or a changed item.
fn all_ordered(listing: &Listing, field: &str, descending: bool, seen: Exchanges) -> Objections {
    let listed = listed(listing, seen);
    let values: Vec<_> = listed
        .values()
        .filter_map(|(_, item)| item.get(field))
        .filter(|it| it.is_number() || moment(it).is_some())
        .collect();
    let steps = values
        .windows(2)
        .filter_map(|pair| Some((order(pair[0], pair[1]).filter(|it| it.is_ne())?, pair)));
    let steps: Vec<_> = steps.collect();
    steps.get(1)?;
    let wrong = steps.into_iter().filter(|(order, _)| order.is_lt() == descending);
    let direction = if descending { "descending" } else { "ascending" };
    let line = |(_, pair): (_, &[&Value])| {
        format!("in {direction} order of {field}, {} comes before {}", pair[0], pair[1])
    };
    Some(
        Some(wrong.map(line).collect::<Vec<_>>())
            .filter(|wrong| wrong.len() > 1)
            .unwrap_or_default(),
    )
}

pub fn agrees(listing: &Listing, given: Exchanges, seen: Exchanges) -> Objections {
    let (listed, mut wrong, mut is_told) = (listed(listing, seen), Vec::new(), false);
    for (key, record) in own(listing, given)? {
        let Some((_, item)) = listed.get(&key) else { continue };
        is_told = true;
        for (name, value) in record.members() {
            let Some(shown) = item.get(name) else { continue };
            // A list may leave a field unfilled, cut a text short, or give another form.
            let is_preview =
                shown.as_str().is_some_and(|it| it.len() > 30 || it.ends_with(['…', '.']));
            let is_alike =
                std::mem::discriminant(value) == std::mem::discriminant(shown) && !value.is_array();
            // A clock moves, and a date that the run chose does not.
            let is_moving = drifts(name) && !value.as_str().is_some_and(|it| it.starts_with("203"));
            if is_alike
                && !is_empty(shown)
                && !is_empty(value)
                && !is_preview
                && !is_moving
                && !is_same(value, shown)
            {
                let (own, listed) = (quoted(Some(value)), quoted(Some(shown)));
                wrong.push(format!("{name} of item {key} is {own}, and {listed} in the list"));
            }
        }
    }
    is_told.then_some(wrong)
}
