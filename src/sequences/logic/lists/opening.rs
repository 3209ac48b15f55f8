//! Learning how to read a list, from the fixtures that it shows.

use std::sync::Arc;

use serde_json::Value;

use super::parameters::{self, NOT_STATED, QueryParameter};
use super::walk::{Pages, Until, sized, walk};
use crate::checks::expected::{Record, pages};
use crate::checks::rules::compare::{self, text_of};
use crate::document::OpId;
use crate::exchange::{Condition, Exchange, Listing, Origin, Paging, Place, Step, TestCase};
use crate::names::is_free_text;
use crate::sequences::SequenceContext;
use crate::sequences::logic::check_run::{CheckRun, about};
use crate::sequences::logic::fixtures::{Fixture, member, plain};

const SIZES_TO_ASK_FOR: [usize; 3] = [100, 50, 20];
const MOST_WORDS_SEARCHED: usize = 4;

pub struct OpenList {
    /// Asks for the first page, as long as it may be.
    pub request: TestCase,
    pub listing: Listing,
    /// All the ways to turn its pages.
    pub pagings: Vec<Paging>,
    pub smallest_size: usize,
    pub pages: Pages,
    pub fixtures: Vec<Fixture>,
    /// Those on these pages. An operation that only searches has none.
    pub visible: Vec<Fixture>,
    pub pages_well: bool,
    /// Searches and filters that have found a fixture by a word of its own, or by what it refers to.
    pub finders: Vec<Condition>,
}

impl OpenList {
    pub async fn open(check: &mut CheckRun, op: OpId, fixtures: &[Fixture]) -> Option<Self> {
        let sample = check.send(about(op, &fixtures.first()?.creation), "list them").await?;
        let request = plain(&check.context, sample.case());
        let first = Self::read(check, request.clone(), fixtures, false).await;
        let is_short_of_some = |it: &Self| it.visible.len() < fixtures.len() && it.is_whole();
        let may_not_know_them = super::searches_everything(&check.context.graph, op);
        if !sample.succeeded()
            || may_not_know_them
            || first.as_ref().is_some_and(|it| !is_short_of_some(it))
        {
            return first;
        }
        // An index may lag behind.
        check.pause(check.context.settings.checks.settle_time).await;
        match Self::read(check, request.clone(), fixtures, false).await {
            None => Self::read(check, request, fixtures, true).await,
            list => list,
        }
    }

    async fn read(
        check: &mut CheckRun,
        request: TestCase,
        fixtures: &[Fixture],
        must_search: bool,
    ) -> Option<Self> {
        let context = check.context.clone();
        let parameters = parameters::of(&context, request.op);
        let size = parameters.iter().find(|it| it.is_size());
        let search = parameters.iter().find(|it| it.is_search() && (it.is_required || must_search));
        (search.is_some() || !must_search).then_some(())?;
        let page = match search {
            Some(search) => found_page(check, request, search, size, &fixtures[0]).await?,
            None => longest_page(check, &request, size).await?,
        };
        let (items, key) = layout(&page, &fixtures[0])?;
        let size = size.filter(|it| page.case().get(&it.place).is_some());
        let pagings = pagings(&parameters);
        let mut listing = Listing {
            items,
            key,
            size: size.map(|it| it.place.clone()),
            least_size: size.and_then(|it| it.shape.minimum).map_or(1, |it| it.value as usize),
            paging: Paging::Nothing,
            link_at: None,
            cursor_at: None,
            longest_page: 0,
        };
        listing.longest_page = pages::items(&listing, &page).len();
        let request = page.case().clone();
        let smallest_size = listing.least_size.max(2);
        let small = sized(&listing, &request, smallest_size);
        let pagings = working(check, &mut listing, &small, &page, pagings).await;
        listing.paging = pagings.first().cloned().unwrap_or(Paging::Nothing);
        let mut list = Self {
            request: starting(&listing, &request),
            listing,
            pagings,
            smallest_size,
            pages: Vec::new(),
            fixtures: fixtures.to_vec(),
            visible: Vec::new(),
            pages_well: true,
            finders: Vec::new(),
        };
        list.pages = list.walk(check, list.request.clone()).await?;
        // If that was all, a page as long as this one need not have a next.
        if list.pages.iter().skip(1).all(|page| pages::items(&list.listing, page).is_empty()) {
            list.listing.longest_page += usize::from(list.listing.paging != Paging::Nothing);
        }
        let shown: Vec<_> =
            fixtures.iter().filter(|it| list.shows(&list.pages, it)).cloned().collect();
        let life = context.graph.lifecycle(fixtures[0].creation.op());
        let is_its_own = life.is_some_and(|it| it.list == Some(request.op));
        // Another read may be of another kind of resource, which is numbered alike.
        shown.iter().find(|it| is_its_own || list.has_a_word_of(it))?;
        list.visible = if search.is_some() { Vec::new() } else { shown };
        Some(list)
    }

    pub async fn walk(&self, check: &CheckRun, request: TestCase) -> Option<Pages> {
        walk(&check.context, &self.listing, request, Until::ShortPage)
            .await
            .filter(|it| it[0].succeeded())
    }

    pub fn is_whole(&self) -> bool {
        pages::is_whole(&self.listing, &self.pages)
    }

    pub fn keys(&self, pages: &Pages) -> Vec<String> {
        pages.iter().flat_map(|page| pages::keys(&self.listing, page)).collect()
    }

    /// Whether an item has a text that was made up for the fixture.
    fn has_a_word_of(&self, fixture: &Fixture) -> bool {
        let words = made_up_places(fixture).filter_map(|it| fixture.get(it.name()));
        let words: Vec<_> = words.filter(|it| it.is_string()).collect();
        let mut items = self.pages.iter().flat_map(|page| pages::items(&self.listing, page));
        items.any(|item| item.members().any(|(_, value)| words.contains(&value)))
    }

    pub fn shows(&self, pages: &Pages, fixture: &Fixture) -> bool {
        fixture.get(&self.listing.key).is_some_and(|key| self.keys(pages).contains(&text_of(key)))
    }
}

/// With the number of the first page, which some APIs need before they mind the size.
pub fn starting(listing: &Listing, request: &TestCase) -> TestCase {
    let mut request = request.clone();
    if let Paging::Page { parameter, first } = &listing.paging {
        request.set(parameter, (*first).into(), Origin::RANDOM);
    }
    request
}

/// `None` if the list takes no size.
pub fn with_a_long_page(context: &SequenceContext, request: &TestCase) -> Option<TestCase> {
    let size = parameters::of(context, request.op).into_iter().find(|it| it.is_size())?;
    Some(up_to(SIZES_TO_ASK_FOR[0], &size, request))
}

fn up_to(most: usize, size: &QueryParameter, request: &TestCase) -> TestCase {
    let allowed =
        size.shape.maximum.map_or(most, |it| it.value as usize - usize::from(it.exclusive));
    let mut request = request.clone();
    request.set(&size.place, allowed.min(most).into(), Origin::RANDOM);
    request
}

fn made_up_places(fixture: &Fixture) -> impl Iterator<Item = Place> {
    let fresh = fixture.creation.case().origins().filter(|(_, it)| it.is(&Origin::FRESH));
    fresh.map(|(place, _)| place)
}

/// The first page of a search that finds the fixture, by one of the words that were made up for it.
async fn found_page(
    check: &mut CheckRun,
    mut request: TestCase,
    search: &QueryParameter<'_>,
    size: Option<&QueryParameter<'_>>,
    fixture: &Fixture,
) -> Option<Arc<Exchange>> {
    let mut places: Vec<_> = made_up_places(fixture).collect();
    places.sort_by_key(|it| (!search.says(&[&it.name().to_lowercase()]), !is_free_text(it.name())));
    let words = places.iter().filter_map(|it| member(&fixture.shown, it.name()));
    for (word, origin) in words.take(MOST_WORDS_SEARCHED) {
        request.set(&search.place, word, origin);
        let page = longest_page(check, &request, size).await?;
        if layout(&page, fixture).is_some() {
            return Some(page);
        }
    }
    None
}

async fn longest_page(
    check: &mut CheckRun,
    request: &TestCase,
    size: Option<&QueryParameter<'_>>,
) -> Option<Arc<Exchange>> {
    for (size, most) in size.into_iter().flat_map(|size| SIZES_TO_ASK_FOR.map(|most| (size, most)))
    {
        let page = check.send(Step::exact(up_to(most, size, request)), "list them").await?;
        if page.succeeded() {
            return Some(page);
        }
    }
    check.send(Step::exact(request.clone()), "list them").await.filter(|page| page.succeeded())
}

/// Where the items are, and the member that tells them apart.
fn layout(page: &Exchange, fixture: &Fixture) -> Option<(String, String)> {
    let own = Record::shown(&fixture.shown)?;
    let address =
        compare::key(fixture.shown.case()).filter(|_| fixture.shown.id() != fixture.creation.id());
    let is_address =
        |value: &Value| address.is_some_and(|key| text_of(&key.value) == text_of(value));
    let by_address = own.members().filter(|(_, value)| is_address(value)).map(|(name, _)| name);
    let keys: Vec<_> = own.id_name().into_iter().chain(by_address).collect();
    let mut arrays = pages::arrays(page).into_iter().filter_map(|pointer| {
        let items = page.json()?.pointer(&pointer)?.as_array()?;
        let first = Record::of(items.first()?)?;
        let key = keys.iter().find(|key| first.get(key).is_some())?;
        let shared = own.members().filter(|(name, _)| first.get(name).is_some()).count();
        Some((shared, pointer, (*key).to_owned()))
    });
    let first = arrays.next()?;
    let (_, pointer, key) =
        arrays.fold(first, |best, other| if other.0 > best.0 { other } else { best });
    Some((pointer, key))
}

fn pagings(parameters: &[QueryParameter]) -> Vec<Paging> {
    let declared = parameters.iter().filter(|it| !it.is_size()).flat_map(QueryParameter::pagings);
    declared.chain([Paging::Link]).collect()
}

/// The ways that this API has. Of a page number with no stated start, the start that fits.
async fn working(
    check: &mut CheckRun,
    listing: &mut Listing,
    small: &TestCase,
    longest: &Exchange,
    candidates: Vec<Paging>,
) -> Vec<Paging> {
    let Some(page) = check.send(Step::exact(small.clone()), "list a few").await else {
        return Vec::new();
    };
    listing.link_at = pages::link_at(&page).map(|(at, _)| at);
    listing.cursor_at = pages::cursor_at(&page).map(|(at, _)| at);
    let mut found: Vec<Paging> = Vec::new();
    for paging in candidates {
        let works = match &paging {
            Paging::Link => pages::next_link(&page).is_some(),
            Paging::Cursor { .. } => pages::next_cursor(&page).is_some(),
            Paging::Key { .. } => !found.iter().any(|it| matches!(it, Paging::Cursor { .. })),
            Paging::Page { parameter, first } => {
                let head = |page: &Exchange| pages::keys(listing, page).first().cloned();
                let mut starts_at = async |number: i64| {
                    let mut request = small.clone();
                    request.set(parameter, number.into(), Origin::RANDOM);
                    let page = check.send(Step::exact(request), "list the first page").await;
                    page.is_some_and(|page| page.succeeded() && head(&page) == head(longest))
                };
                // Where both give the first page, 0 is only being taken for 1.
                let first = match *first {
                    _ if starts_at(1).await => 1,
                    NOT_STATED if starts_at(0).await => 0,
                    NOT_STATED => 1,
                    stated => stated,
                };
                found.push(Paging::Page { parameter: parameter.clone(), first });
                continue;
            }
            Paging::Offset { .. } | Paging::Nothing => true,
        };
        found.extend(works.then_some(paging));
    }
    found
}
