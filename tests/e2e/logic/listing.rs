//! The billing API's list.

use std::cmp::Ordering;

use serde_json::{Value, json};

use super::billing::{Billing, Invoice};
use super::document::{SORT_KEYS, Style};
use super::flaws::Flaw::*;
use crate::support::{Reply, Seen};

/// The quirky API gives no more than this, whatever is asked.
const CAPPED_SIZE: usize = 20;

impl Billing {
    fn matches(&self, invoice: &Invoice, seen: &Seen, is_later: bool) -> bool {
        let asked = |name| {
            seen.query(&self.style.filter(name))
                .filter(|_| !(is_later && self.has(FilterLostOnLaterPages)))
        };
        let number = |name| asked(name).and_then(|text| text.parse::<i64>().ok());
        let (amount, title) =
            (invoice["amount"].as_i64().unwrap(), invoice["title"].as_str().unwrap());
        let due = invoice["due_on"].as_str();
        let tests = [
            asked("category")
                .filter(|_| !self.has(FilterIgnored))
                .map(|it| invoice["category"] == it),
            asked("urgent")
                .filter(|it| it == "true" || !self.has(FalseIgnored))
                .map(|it| invoice["urgent"] == (it == "true")),
            number("min_amount").map(|least| amount >= least),
            number("max_amount")
                .map(|most| amount < most || amount == most && !self.has(UpperBoundExcluded)),
            asked("due_to").map(|day| {
                due.is_some_and(|due| *due < *day || due == day && !self.has(LastDayExcluded))
            }),
            asked("q").map(|word| match self.has(SearchMindsCase) {
                true => title.contains(&word),
                false => {
                    title.to_lowercase().contains(&word.to_lowercase())
                        || self.is_quirky && title.get(..1) == word.get(..1)
                }
            }),
        ];
        let mut tests = tests.into_iter().flatten().peekable();
        if self.has(FiltersOred) && tests.peek().is_some() {
            tests.any(|it| it)
        } else {
            tests.all(|it| it)
        }
    }

    fn sort(&self, invoices: &mut [Invoice], seen: &Seen, start: usize) {
        let Some(asked) = seen.query(self.style.sort()) else { return };
        let Some(key) = SORT_KEYS.into_iter().find(|key| asked.contains(&self.style.name(key)))
        else {
            return;
        };
        let is_descending = asked.starts_with('-')
            || asked.ends_with(":desc")
            || seen.query("order").is_some_and(|it| it == "desc");
        if self.has(TiesShuffle) && !start.is_multiple_of(4) {
            invoices.reverse();
        }
        invoices.sort_by(|one, other| {
            let order: Ordering = match one[key].as_i64().zip(other[key].as_i64()) {
                Some((one, other)) if !self.has(NumbersSortedAsText) => one.cmp(&other),
                _ => {
                    one[key].to_string().to_lowercase().cmp(&other[key].to_string().to_lowercase())
                }
            };
            if is_descending && !self.has(DirectionIgnored) { order.reverse() } else { order }
        });
    }

    pub fn list(&self, all: Vec<Invoice>, user: &str, seen: &Seen) -> Reply {
        let number = |name| {
            seen.query(name)
                .map(|text| text.trim_start_matches('c').parse::<u16>().map(usize::from))
        };
        let (Ok(size), Ok(turn)) =
            (number(self.style.size()).unwrap_or(Ok(10)), number(self.style.turn()).transpose())
        else {
            return Reply::empty(400);
        };
        let most = if self.is_quirky { CAPPED_SIZE } else { 50 };
        let most = if self.has(PagesSkipByTheSizeAsked) { 5 } else { most };
        let (asked, size) = (size, size.clamp(1, most));
        let start = if self.style == Style::Page {
            turn.unwrap_or(1).saturating_sub(1)
                * if self.has(PagesSkipByTheSizeAsked) { asked } else { size }
        } else {
            turn.unwrap_or(0)
        };
        let is_search = seen.query(&self.style.filter("q")).is_some();
        let shows = |it: &Invoice| {
            (it["owner"] == user || is_search && self.has(SearchCrossesUsers))
                && (it["deleted"] != true
                    || self.has(DeletedStillListed)
                    || is_search && self.has(DeletedStillFound))
        };
        let deleted = all.iter().filter(|it| it["owner"] == user && it["deleted"] == true).count();
        let own: Vec<_> = all.into_iter().filter(shows).collect();
        let mut found: Vec<_> =
            own.iter().filter(|it| self.matches(it, seen, start > 0)).cloned().collect();
        if self.has(PagesSkipByTheSizeAsked) {
            found.reverse();
        }
        if !self.has(SortedAfterTheCut) {
            self.sort(&mut found, seen, start);
        }
        let from = start + usize::from(start > 0 && self.has(PagesSkip))
            - usize::from(start > 0 && self.has(PagesOverlap));
        let mut page: Vec<_> = found
            .iter()
            .skip(from)
            .take(size + usize::from(self.has(PageTooLong)))
            .cloned()
            .collect();
        if self.has(SortedAfterTheCut) {
            self.sort(&mut page, seen, 0);
        }
        if self.has(LastPartLost) && start > 0 && page.len() < size {
            page.clear();
        }
        let total = match () {
            _ if self.has(TotalOfThePage) => page.len(),
            _ if self.has(TotalIgnoresFilter) => own.len(),
            _ if self.has(TotalCountsDeleted) => found.len() + deleted,
            _ if self.is_quirky => found.len().next_multiple_of(10),
            _ => found.len(),
        };
        if self.has(ListDisagrees) {
            page.iter_mut()
                .for_each(|it| it["amount"] = (it["amount"].as_i64().unwrap() / 100 + 1).into());
        }
        let (items, has_more): (Value, _) =
            (page.iter().map(|it| self.shown(it)).collect(), start + size < found.len());
        match self.style {
            Style::Offset => Reply::json(200, json!({"items": items, "total": total})),
            Style::Cursor => {
                let next = has_more.then(|| format!("c{}", start + size));
                Reply::json(
                    200,
                    json!({"data": items, "meta": {"total": total, "next_cursor": next}}),
                )
            }
            Style::Page => {
                let query = seen.target.split_once('?').map_or("", |(_, query)| query);
                let kept: String = query
                    .split('&')
                    .filter(|it| !it.starts_with("page="))
                    .flat_map(|it| [it, "&"])
                    .collect();
                let link = format!(
                    "</invoices?{kept}page={}>; rel=\"{}\"",
                    start / size + 2,
                    if has_more { "next" } else { "last" }
                );
                Reply::json(200, items)
                    .header("X-Total-Count", &total.to_string())
                    .header("Link", &link)
            }
        }
    }
}
