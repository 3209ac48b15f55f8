//! The claims about lists. The pages are turned as the server under test leads.

use std::sync::Arc;

use super::builder::Builder;
use super::claims::{LACKING, path_to, pointer_to, sent, source};
use super::model::*;
use super::requests::{self, decoded, encoded};
use super::values;
use crate::checks::expected::{Record, is_met, pages};
use crate::document::{Location, Method, pointer_step};
use crate::exchange::{Claim, Exchange, Listing, Paging, Place};
use crate::report::model::BugRow;

/// What goes wrong at the end of a page depends on how many items the server has.
const SMALL_PAGES: [usize; 4] = [1, 2, 3, 4];

type Steps<'s> = &'s [Arc<Exchange>];

pub fn add(
    builder: &mut Builder,
    bug: &BugRow,
    claim: &Claim,
    given: Steps,
    seen: Steps,
) -> Result<(), Gap> {
    let (listing, page) = claim.listing().zip(seen.first()).ok_or(LACKING)?;
    let sample =
        seen.iter().chain(given).find_map(|it| pages::items(listing, it).into_iter().next());
    let in_item = |field: &str| {
        let unseen = || format!("/{}", pointer_step(field));
        Path::of(&sample.as_ref().map_or_else(unseen, |item| pointer_to(item, field)), None)
    };
    let is_of_pages =
        matches!(claim, Claim::EachOnce { .. } | Claim::Total { .. } | Claim::Ordered { .. });
    walk(builder, listing, page, in_item(&listing.key), is_of_pages)?;

    let key = |builder: &mut Builder, of: &Exchange| key_of(builder, listing, of);
    let mut assertions = Vec::new();
    match claim {
        Claim::EachOnce { .. }
            if bug.details.iter().all(|it| it.contains("says that it is the last")) =>
        {
            return Err("the report does not say how a page tells that it is the last".to_owned());
        }
        Claim::EachOnce { .. } => {
            let whole = given.first().ok_or(LACKING)?;
            walk(builder, listing, whole, in_item(&listing.key), false)?;
            let all = values::take(
                builder,
                whole,
                Source::Body(Path::default()),
                Form::Keys,
                "all_keys",
            )?;
            assertions.push((Assertion::EachOnce(all), "the pages do not give each item once"));
        }
        Claim::Total { at, .. } => assertions
            .push((Assertion::Total(source(at, page)?), "the total is not the number of items")),
        Claim::Ordered { field, descending, .. } => {
            let keys = given.iter().map(|it| key(builder, it)).collect::<Result<_, _>>()?;
            let ordered =
                Assertion::Ordered { field: in_item(field), descending: *descending, keys };
            assertions.push((ordered, "the items are not in the order asked for"));
        }
        Claim::Omits { .. } => {
            for one in given {
                assertions.push((Assertion::NotListed(key(builder, one)?), "the list shows it"));
            }
        }
        Claim::Selects { conditions, .. } | Claim::AllMatch { conditions, .. } => {
            let is_selection = matches!(claim, Claim::Selects { .. });
            for one in if is_selection { given.to_vec() } else { creations(builder, listing) } {
                let Some(record) = Record::shown(&one) else { continue };
                let met: Vec<_> =
                    conditions.iter().map(|it| is_met(it, &record, page.case())).collect();
                if met.contains(&Some(false)) {
                    let wrong = "the list shows an item that does not match";
                    assertions.push((Assertion::NotListed(key(builder, &one)?), wrong));
                } else if is_selection && met.iter().all(|it| *it == Some(true)) {
                    let wrong = "the list leaves out an item that matches";
                    assertions.push((Assertion::Listed(key(builder, &one)?), wrong));
                }
            }
        }
        _ => {
            let is_named = |name: &str| {
                bug.details.iter().any(|it| it.starts_with(&format!("{name} of item")))
            };
            for one in given {
                let members = Record::shown(one).into_iter().flat_map(|record| record.members());
                for (name, _) in members.filter(|(name, _)| is_named(name)) {
                    let value = values::kept(builder, one, path_to(one, name)?, name)?;
                    let has =
                        Assertion::ItemHas { key: key(builder, one)?, field: in_item(name), value };
                    assertions.push((has, "the list shows another value than a read does"));
                }
            }
        }
    }
    // The run may have read the list before what it is compared with.
    if builder.step(page)?.takes.is_empty() {
        builder.move_to_the_end(page)?;
    }
    assertions.first().ok_or("none of the items that its steps make shows it")?;
    assertions.into_iter().try_for_each(|(assertion, wrong)| builder.assert(page, assertion, wrong))
}

fn creations(builder: &Builder, listing: &Listing) -> Vec<Arc<Exchange>> {
    let is_keyed =
        |it: &Exchange| Record::shown(it).is_some_and(|it| it.get(&listing.key).is_some());
    let posts = builder.shown.iter().filter(|it| it.interaction.request.method == Method::Post);
    posts.filter(|it| is_keyed(it)).cloned().collect()
}

/// What a refused creation would have made is known only from its request.
fn key_of(builder: &mut Builder, listing: &Listing, of: &Exchange) -> Result<Data, Gap> {
    if !of.succeeded() {
        return sent(builder, of, &listing.key);
    }
    let is_number =
        Record::shown(of).and_then(|it| it.get(&listing.key)).is_some_and(|it| it.is_number());
    let form = if is_number { Form::Number } else { Form::Text };
    let name =
        values::take(builder, of, Source::Body(path_to(of, &listing.key)?), form, &listing.key)?;
    let name = Text::from(Part::Taken(name, form));
    Ok(if is_number { Data::Bare(name) } else { Data::Text(name) })
}

fn walk(
    builder: &mut Builder,
    listing: &Listing,
    page: &Exchange,
    key: Path,
    in_small_pages: bool,
) -> Result<(), Gap> {
    let name = |place: &Place| match (place.location, &place.segments[..]) {
        (Location::Query, [_]) => Ok(place.name().to_owned()),
        _ => Err(format!(
            "its pages are turned by {place}, which is no plain parameter of the query"
        )),
    };
    let onward = |known: &Option<_>, recorded: Option<_>| {
        source(&known.clone().or(recorded).ok_or(LACKING)?, page)
    };
    let turning = match &listing.paging {
        Paging::Link | Paging::Nothing => None,
        Paging::Cursor { parameter } | Paging::Key { parameter } => Some(name(parameter)?),
        Paging::Offset { parameter } | Paging::Page { parameter, .. } => Some(name(parameter)?),
    };
    let parameter = encoded(turning.as_deref().unwrap_or_default());
    let turn = match &listing.paging {
        Paging::Link => Turn::Link(onward(&listing.link_at, pages::link_at(page).map(|it| it.0))?),
        Paging::Cursor { .. } => Turn::Cursor(
            parameter,
            onward(&listing.cursor_at, pages::cursor_at(page).map(|it| it.0))?,
        ),
        Paging::Key { .. } => Turn::Key(parameter),
        Paging::Offset { .. } => Turn::Offset(parameter),
        Paging::Page { first, .. } => Turn::Page(parameter, *first),
        Paging::Nothing => Turn::Nothing,
    };
    let size = pages::size(listing, page);
    let mut sizes = Vec::from_iter(size);
    if in_small_pages && size.is_some() && listing.paging != Paging::Nothing {
        sizes.extend(
            SMALL_PAGES.into_iter().filter(|it| Some(*it) != size && *it >= listing.least_size),
        );
    }

    let sizing = listing.size.as_ref().filter(|_| size.is_some()).map(name).transpose()?;
    let (segments, query) = requests::address(builder, page)?;
    let request = builder.step(page)?.request.clone();
    if request.method != Method::Get {
        return Err("its list is not read with GET".to_owned());
    }
    let mut start = requests::path(&builder.values, page, &request.path, &segments);
    let mut opening = String::new();
    start.add("?");
    for pair in &query {
        let (raw, _) = pair.split_once('=').unwrap_or((pair, ""));
        if turning == Some(decoded(raw)) {
            opening.clone_from(pair);
            continue;
        } else if sizing == Some(decoded(raw)) {
            start.add(&format!("{raw}="));
            start.push(Part::Taken(PAGE_SIZE.to_owned(), Form::Number));
        } else {
            start.append(requests::query_pair(builder, page, pair));
        }
        start.add("&");
    }
    let made = creations(builder, listing).len();
    let room = size.unwrap_or(listing.longest_page.max(made + 1));
    let takes_pages = in_small_pages || room <= made;
    let items = Path::of(&listing.items, page.json());
    let walk = ListWalk { start, opening, turn, sizes, room, takes_pages, items, key };
    builder.step(page)?.sending = Sending::Walk(Box::new(walk));
    Ok(())
}
