//! Reading the pages of a list: their items, their totals, and the way to the next.

use serde_json::Value;

use super::Record;
use crate::document::pointer_step;
use crate::exchange::{Exchange, Listing, Paging, Spot};
use crate::names::Spelling;

const DEEPEST: usize = 3;

/// The members around a list's items, each with its pointer and the words of that.
fn members(page: &Exchange) -> Vec<(String, Spelling, &Value)> {
    let (mut found, mut to_open) =
        (Vec::new(), Vec::from_iter(page.json().into_iter().map(|it| (String::new(), it))));
    while let Some((pointer, value)) = to_open.pop() {
        match value.as_object().filter(|_| pointer.matches('/').count() < DEEPEST) {
            Some(object) => {
                let members = object.iter().rev();
                to_open.extend(
                    members.map(|(name, it)| (format!("{pointer}/{}", pointer_step(name)), it)),
                );
            }
            None => found.push((pointer.clone(), Spelling::of(&pointer), value)),
        }
    }
    found
}

/// The pointers of the arrays that may be its items.
pub fn arrays(page: &Exchange) -> Vec<String> {
    let arrays =
        members(page).into_iter().filter(|(.., value)| value.get(0).is_some_and(Value::is_object));
    arrays.map(|(pointer, ..)| pointer).collect()
}

pub fn items<'p>(listing: &Listing, page: &'p Exchange) -> Vec<Record<'p>> {
    let array = page.json().and_then(|json| json.pointer(&listing.items)?.as_array());
    array.filter(|_| page.succeeded()).into_iter().flatten().filter_map(Record::of).collect()
}

pub fn keys(listing: &Listing, page: &Exchange) -> Vec<String> {
    items(listing, page).iter().filter_map(|item| item.text(&listing.key)).collect()
}

/// The size that was asked for.
pub fn size(listing: &Listing, page: &Exchange) -> Option<usize> {
    count_in(page.case().get(listing.size.as_ref()?)?)
}

pub fn count_in(value: &Value) -> Option<usize> {
    value.as_u64().or_else(|| value.as_str()?.trim().parse().ok())?.try_into().ok()
}

/// The spots that say how many items there are in all, the likeliest first.
pub fn totals(page: &Exchange) -> Vec<Spot> {
    const NOT_OF_ITEMS: [&str; 9] = [
        "page",
        "pages",
        "estimate",
        "estimated",
        "approximate",
        "approx",
        "unfiltered",
        "unread",
        "time",
    ];
    const OF_ITEMS: [&str; 12] = [
        "total", "count", "items", "elements", "results", "records", "size", "hits", "rows",
        "entries", "x", "number",
    ];
    let is_total = |name: &str| {
        let name = Spelling::of(name);
        name.has_any(&["total", "count"])
            && !name.has_any(&NOT_OF_ITEMS)
            && name.words().all(|it| OF_ITEMS.contains(&it))
    };
    let in_body = members(page).into_iter().filter(|(pointer, _, value)| {
        count_in(value).is_some()
            && (pointer.is_empty() || pointer.rsplit('/').next().is_some_and(is_total))
    });
    let mut in_body: Vec<_> = in_body.collect();
    in_body.sort_by_key(|(_, words, _)| !words.has_any(&["total"]));
    let headers = page.interaction.outcome.response().into_iter().flat_map(|it| &it.headers);
    let headers =
        headers.filter(|it| is_total(&it.name)).map(|it| Spot::Header(it.name.to_string()));
    headers.chain(in_body.into_iter().map(|(pointer, ..)| Spot::Reply(pointer))).collect()
}

/// The address of the next page.
pub fn next_link(page: &Exchange) -> Option<&str> {
    link_at(page).map(|(_, address)| address)
}

/// The same, with where it stands.
pub fn link_at(page: &Exchange) -> Option<(Spot, &str)> {
    let headers = page.interaction.outcome.response()?.headers.iter();
    let links = headers
        .filter(|it| it.name.eq_ignore_ascii_case("link"))
        .flat_map(|it| it.value.split('<'));
    let is_next =
        |relations: &str| relations.split([';', '=', '"', ' ', ',']).any(|it| it == "next");
    let in_header = links.filter_map(|link| link.split_once('>')).find(|(_, rest)| is_next(rest));
    let in_body = || {
        let mut members =
            members(page).into_iter().filter(|(_, words, _)| words.has_any(&["next"]));
        members.find_map(|(at, _, value)| {
            Some((Spot::Reply(at), value.as_str().filter(|it| it.contains('?'))?))
        })
    };
    let own_header = || page.interaction.outcome.header("next-page").filter(|it| it.contains('?'));
    let named = |name: &str, address| (Spot::Header(name.to_owned()), address);
    let in_header = in_header.map(|(address, _)| named("Link", address));
    in_header.or_else(in_body).or_else(|| Some(named("Next-Page", own_header()?)))
}

/// The token for the next page.
pub fn next_cursor(page: &Exchange) -> Option<Value> {
    cursor_at(page).map(|(_, token)| token)
}

/// The same, with where it stands.
pub fn cursor_at(page: &Exchange) -> Option<(Spot, Value)> {
    let is_onward = |words: &Spelling| {
        words.has_any(&["next", "cursor", "continuation", "continue", "after", "marker"])
            && !words.has_any(&["prev", "previous", "start", "before", "current", "has"])
    };
    let is_token = |value: &Value| {
        value.is_number() || value.as_str().is_some_and(|it| !it.is_empty() && !it.contains('?'))
    };
    let mut members: Vec<_> =
        members(page).into_iter().filter(|(_, it, _)| is_onward(it)).collect();
    members.sort_by_key(|(_, words, _)| !words.has_any(&["next"]));
    let headers = page.interaction.outcome.response()?.headers.iter();
    let mut headers = headers.filter(|it| is_onward(&Spelling::of(&it.name)));
    let in_body = members.first().map(|(at, _, value)| (Spot::Reply(at.clone()), (*value).clone()));
    let in_header =
        || headers.next().map(|it| (Spot::Header(it.name.to_string()), it.value.clone().into()));
    in_body.or_else(in_header).filter(|(_, token)| is_token(token))
}

/// By a flag such as `has_more` or `last`, or by a count of pages. `number` counts from 1.
pub fn says_last(page: &Exchange, number: usize) -> bool {
    members(page).into_iter().any(|(_, words, value)| match value {
        Value::Bool(flag) if words.has_any(&["more", "next"]) => !flag,
        Value::Bool(flag) => *flag && words.has_any(&["last"]),
        _ => {
            matches!(&*words.ending(), "totalpages" | "pagecount" | "pages" | "numpages")
                && count_in(value).is_some_and(|pages| (1..=number).contains(&pages))
        }
    })
}

/// Whether nothing can follow this page.
pub fn is_last(listing: &Listing, page: &Exchange) -> bool {
    items(listing, page).is_empty()
        || match listing.paging {
            Paging::Link => next_link(page).is_none(),
            Paging::Cursor { .. } => next_cursor(page).is_none(),
            Paging::Nothing => {
                size(listing, page).is_none_or(|size| items(listing, page).len() < size)
            }
            Paging::Key { .. } | Paging::Offset { .. } | Paging::Page { .. } => false,
        }
}

/// The same, on trust that only the last page is short.
pub fn looks_last(listing: &Listing, page: &Exchange) -> bool {
    let full = size(listing, page).unwrap_or(usize::MAX).min(listing.longest_page);
    let is_counted = !matches!(listing.paging, Paging::Link | Paging::Cursor { .. });
    is_last(listing, page) || is_counted && items(listing, page).len() < full
}

/// Whether the pages went on to the end. A page past it may be refused, but not for any other reason.
pub fn is_whole(listing: &Listing, pages: &[impl AsRef<Exchange>]) -> bool {
    pages.last().map(AsRef::as_ref).is_some_and(|last| {
        looks_last(listing, last) && (last.succeeded() || last.status() == Some(404))
    })
}
