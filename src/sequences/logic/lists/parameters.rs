//! What a list's query parameters are for, by their names, schemas and descriptions.

use crate::document::{Location, OpId};
use crate::exchange::{Comparison, Input, Paging, Place, Segment, inputs};
use crate::names::{Spelling, Words, folded};
use crate::schema::{Shape, Type};
use crate::sequences::SequenceContext;

const SIZES: &str = "limit perpage pagesize size count maxresults top take first maxitems pagelen \
    pagelimit itemsperpage resultsperpage rows max";
const OFFSETS: &str = "offset skip start startindex startat pageoffset from";
const PAGES: &str = "page pagenumber pagenum pageno pageindex p";
const CURSORS: &str = "cursor pagetoken nexttoken nextpagetoken token after marker continue \
    continuationtoken next nextcursor pagecursor pageafter";
const KEYS: &str = "startingafter afterid sinceid after startafter";
const SEARCHES: &str = "q query search keyword keywords term text searchterm searchquery \
    searchtext filtersearch filterquery filterq";
const SORTS: &str = "sort sortby orderby ordering order sortfield sortkey sortorder sorting";
const DIRECTIONS: &str =
    "order direction dir sortorder sortdir sortdirection orderdirection sort orderdir";

/// The words of a bound, each with whether the bound is included unless the description says.
const LOWER: [(&str, Option<bool>); 10] = [
    ("min", Some(true)),
    ("minimum", Some(true)),
    ("gte", Some(true)),
    ("ge", Some(true)),
    ("gt", Some(false)),
    ("from", None),
    ("after", None),
    ("since", None),
    ("above", None),
    ("over", None),
];
const UPPER: [(&str, Option<bool>); 10] = [
    ("max", Some(true)),
    ("maximum", Some(true)),
    ("lte", Some(true)),
    ("le", Some(true)),
    ("lt", Some(false)),
    ("to", None),
    ("before", None),
    ("until", None),
    ("below", None),
    ("under", None),
];
const INCLUDED: [&str; 8] =
    ["inclusive", "or equal", "at least", "at most", "on or", "at or", ">=", "<="];
const EXCLUDED: [&str; 2] = ["exclusive", "strictly"];
/// These say nothing of which field is meant.
const FILLERS: [&str; 12] =
    ["filter", "where", "eq", "exact", "in", "is", "at", "on", "date", "time", "than", "by"];

/// For the number of a first page.
pub const NOT_STATED: i64 = -1;

pub struct QueryParameter<'c> {
    pub place: Place,
    pub shape: &'c Shape,
    /// Of its items, if it is a list.
    pub item: &'c Shape,
    /// In lower case.
    pub description: String,
    pub is_required: bool,
}

/// With the members of objects, such as `filter[status]`, and without what the user has given.
pub fn of(context: &SequenceContext, op: OpId) -> Vec<QueryParameter<'_>> {
    let (api, given) = (&context.graph.api, &context.graph.steering.operations[op.0].values);
    let all = inputs(api, api.operation(op)).into_iter().filter(|it| {
        it.place.location == Location::Query
            && !it.place.segments.contains(&Segment::Items)
            && !given.iter().any(|given| given.pinned && given.place.holds(&it.place))
            && !context.credentials.fills(op, &it.place)
    });
    let parameter = |input: Input| {
        let shape = api.schemas.shape(input.schema);
        let description = api.operation(op).description_of(input.place.name(), shape);
        (shape.main_type != Some(Type::Object)).then(|| QueryParameter {
            shape,
            item: shape.items.map_or(shape, |item| api.schemas.shape(item)),
            description: description.unwrap_or_default().to_lowercase(),
            is_required: input.required,
            place: input.place,
        })
    };
    all.filter_map(parameter).collect()
}

impl QueryParameter<'_> {
    fn is_called(&self, names: &str) -> bool {
        let own = [folded(&self.place.to_string()), folded(self.place.name())];
        names.split_whitespace().any(|name| own.iter().any(|own| own == name))
    }

    fn is_whole_number(&self) -> bool {
        matches!(self.shape.main_type, Some(Type::Integer | Type::Number))
    }

    fn is_plain_text(&self) -> bool {
        self.shape.main_type.is_none_or(|it| it == Type::String)
            && self.shape.enumeration.is_empty()
    }

    pub fn says(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.description.contains(phrase))
    }

    pub fn is_size(&self) -> bool {
        self.is_called(SIZES)
            && (self.is_whole_number() || self.is_called("limit perpage pagesize"))
    }

    pub fn is_search(&self) -> bool {
        self.is_called(SEARCHES) && self.is_plain_text()
    }

    pub fn is_direction(&self) -> bool {
        let listed = self.item.enumeration.iter().filter_map(|it| it.as_str());
        let is_listed = listed.clone().count() > 0;
        self.is_called(DIRECTIONS)
            && (is_listed
                && listed
                    .into_iter()
                    .all(|it| direction_in(it).is_some() && Words::of(it).iter().count() == 1)
                || !is_listed
                    && !self.is_called("sort")
                    && self.says(&["desc"])
                    && !self.says(&["field"]))
    }

    pub fn is_sort(&self) -> bool {
        self.is_called(SORTS) && !self.is_direction()
    }

    /// A parameter of text may take a token, or else the key of the last item.
    pub fn pagings(&self) -> Vec<Paging> {
        let parameter = self.place.clone();
        let is_time = self.shape.format.as_deref().is_some_and(|it| it.starts_with("date"));
        if self.is_called(OFFSETS) && (self.is_whole_number() || self.is_called("offset skip")) {
            return vec![Paging::Offset { parameter }];
        } else if self.is_called(PAGES) && (self.is_whole_number() || self.shape.default.is_some())
        {
            let stated = self.shape.default.as_ref().and_then(|it| it.as_i64());
            let stated =
                stated.or(self.shape.minimum.map(|it| it.value as i64 + i64::from(it.exclusive)));
            let first = stated.filter(|it| (0..=1).contains(it)).unwrap_or(NOT_STATED);
            return vec![Paging::Page { parameter, first }];
        }
        let cursor = (self.is_called(CURSORS) || self.is_called(PAGES))
            .then(|| Paging::Cursor { parameter: parameter.clone() });
        let key = self.is_called(KEYS).then_some(Paging::Key { parameter });
        cursor.into_iter().chain(key).filter(|_| !is_time).collect()
    }

    /// What it would ask of this field, and whether its name leaves no doubt of that.
    pub fn relation_to(&self, field: &str) -> Option<(Comparison, bool)> {
        let words = Words::of(&self.place.to_string());
        let meant = |words: &Words, without: &str| -> Vec<String> {
            let telling = words.iter().filter(|it| *it != without && !FILLERS.contains(it));
            telling.map(str::to_owned).collect()
        };
        let own = meant(&Words::of(field), "");
        if Words::of(self.place.name()).is_same(&Words::of(field))
            || meant(&words, "") == own && !own.is_empty()
        {
            return Some((Comparison::Equals, true));
        }
        let spelling = Spelling::of(self.place.name());
        let bound = |table: &[(&'static str, Option<bool>)]| {
            table.iter().copied().find(|(word, _)| spelling.has_any(&[word]))
        };
        let stated = |usual: Option<bool>| {
            let stated =
                self.says(&EXCLUDED).then_some(false).or(self.says(&INCLUDED).then_some(true));
            // A description that has both speaks of both ends.
            stated.or(usual).filter(|_| !(self.says(&EXCLUDED) && self.says(&["inclusive"])))
        };
        let (word, relation) = match (bound(&LOWER), bound(&UPPER)) {
            (Some((word, usual)), _) => (word, Comparison::AtLeast(stated(usual))),
            (_, Some((word, usual))) => (word, Comparison::AtMost(stated(usual))),
            _ => {
                let is_part = spelling.has_any(&["contains", "icontains", "like"]);
                let named = meant(&words, spelling.last().trim_end_matches('s'))
                    .into_iter()
                    .filter(|it| it != spelling.last());
                return (is_part && named.eq(own)).then_some((Comparison::Equals, false));
            }
        };
        let named = meant(&words, word);
        let is_described = self.description.contains(&field.to_lowercase());
        let is_like = !named.is_empty() && own.starts_with(&named);
        (named == own || is_like || is_described || named.is_empty())
            .then_some((relation, named == own || is_like && is_described))
    }
}

/// Whether a word of it says descending, or ascending.
pub fn direction_in(text: &str) -> Option<bool> {
    let spelling = Spelling::of(text);
    let is_descending = spelling.has_any(&["desc", "descending"]) || text.starts_with('-');
    (is_descending || spelling.has_any(&["asc", "ascending"]) || text.starts_with('+'))
        .then_some(is_descending)
}
