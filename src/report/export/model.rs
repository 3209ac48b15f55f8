//! A test, in no language yet.

use std::ops::Range;

use serde_json::Value;

use crate::document::{Location, Method, pointer_key};
use crate::schema::SchemaRule;

/// What keeps a bug from being a test, in words that follow "it cannot be exported:".
pub type Gap = String;

/// The variable that a walk's size of page is in.
pub const PAGE_SIZE: &str = "page_size";
/// Set by a user whose API holds nothing worth keeping.
pub const DISPOSABLE: &str = "API_DISPOSABLE";

pub struct TestHeading {
    /// Letters, digits and dashes.
    pub id: String,
    /// The title's first words, as an identifier.
    pub name: String,
    pub title: String,
    /// What the run saw.
    pub seen: Vec<String>,
}

#[derive(Default)]
pub struct Test {
    pub cautions: Vec<String>,
    /// The variables of the environment that it reads besides `API_URL`, each with what it holds.
    pub inputs: Vec<(String, String)>,
    pub made_up: Vec<MadeUp>,
    pub steps: Vec<TestStep>,
    /// How often it is all done, since a race is not met each time.
    pub rounds: usize,
    pub timeout_seconds: u64,
    /// The path of the run's base URL.
    pub base_path: String,
    pub document: String,
}

/// Random characters, new in each run of the test.
pub struct MadeUp {
    pub name: String,
    pub alphabet: Alphabet,
    /// What the run had in their place.
    pub recorded: String,
    /// Of a number: the digits before them, which are in the variable too.
    pub leading: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Alphabet {
    Lower,
    Upper,
    Digits,
}

/// One request, and all that is read from its reply.
pub struct TestStep {
    pub request: Outgoing,
    pub sending: Sending,
    pub about: String,
    /// Those of the test's made-up values that it is the first to use.
    pub makes_up: Range<usize>,
    /// It first gives a lagging list or replica this many seconds.
    pub pause: u64,
    /// These show the bug to be fixed, so the test ends as a pass.
    pub passes_on: Option<Statuses>,
    /// With any other, the set-up has failed.
    pub needs: Option<Statuses>,
    pub takes: Vec<Take>,
    /// Each with what is wrong if it does not hold.
    pub assertions: Vec<(Assertion, String)>,
}

#[derive(Clone)]
pub struct Outgoing {
    pub method: Method,
    /// The path below the base URL, and the query. Its fixed parts are percent-encoded already.
    pub target: Text,
    pub headers: Vec<(String, Text)>,
    pub body: Option<Payload>,
    /// The same request for a format that names operations: its path, and its parameters.
    pub path: String,
    pub parameters: Vec<(Location, String, Data)>,
    /// A key in the recorded path had to be percent-encoded.
    pub has_odd_key: bool,
}

#[derive(Clone)]
pub enum Payload {
    Json(Data),
    /// Its fixed parts are percent-encoded already.
    Form(Text),
    Raw(Text),
}

impl Payload {
    pub fn has_text(&self, wanted: &str) -> bool {
        match self {
            Self::Json(data) => data.has_text(wanted),
            Self::Form(text) | Self::Raw(text) => text.has(wanted),
        }
    }
}

pub enum Sending {
    Once,
    /// So many copies at once. The reply is the one with the highest status.
    Together(usize),
    /// Every page of a list. The reply is the first.
    Walk(Box<ListWalk>),
}

pub struct ListWalk {
    /// The target without the parameter that turns pages. It ends in `?` or `&`.
    pub start: Text,
    /// That parameter as the first page has it, if it does.
    pub opening: String,
    pub turn: Turn,
    /// The list is walked once for each, as [`PAGE_SIZE`].
    pub sizes: Vec<usize>,
    /// A page with fewer items than this is the whole list.
    pub room: usize,
    /// The test makes too many items for one page, or is about the pages themselves.
    pub takes_pages: bool,
    pub items: Path,
    /// Within an item.
    pub key: Path,
}

/// Each but `Link` has the name of its parameter, percent-encoded.
pub enum Turn {
    Link(Source),
    Cursor(String, Source),
    Key(String),
    Offset(String),
    Page(String, i64),
    Nothing,
}

#[derive(Clone, PartialEq)]
pub enum Source {
    Body(Path),
    Header(String),
}

#[derive(Clone, Default, PartialEq)]
pub struct Path(pub Vec<Key>);

#[derive(Clone, PartialEq)]
pub enum Key {
    Member(String),
    Index(usize),
    Each,
}

pub struct Take {
    pub name: String,
    pub source: Source,
    pub form: Form,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Text,
    Number,
    /// The last segment of an address.
    End,
    Json,
    /// JSON too: an array or an object.
    Nested,
    /// Those of all the items of a walk.
    Keys,
}

pub enum Assertion {
    Status(Statuses),
    /// Equal but for what APIs normalise.
    Same(Source, Data),
    Differs(Source, Data),
    /// Not exactly equal, since normalising may be the very fix.
    Unlike(Source, Data),
    /// Regular expressions, in what all dialects share.
    HeaderMatches(String, String),
    BodyLacks(String),
    IsJson,
    /// There is a value at the path, and each keeps the rule; or its member does, if it has that.
    Every {
        path: Path,
        member: Option<String>,
        rule: SchemaRule,
        recorded: Value,
    },
    Listed(Data),
    NotListed(Data),
    ItemHas {
        key: Data,
        field: Path,
        value: Data,
    },
    /// The pages keep to their size, repeat nothing, and show all the keys in this variable.
    EachOnce(String),
    Total(Source),
    /// With no keys, of all items.
    Ordered {
        field: Path,
        descending: bool,
        keys: Vec<Data>,
    },
    Rule(Box<RuleTest>),
    OneAccepted,
    /// All accepted copies have the same value here.
    OneResource(Source),
    /// One request moved the number between these variables. Each accepted copy moves it as far.
    AddsUp {
        field: Path,
        before: String,
        after: String,
    },
}

/// In CEL. It must apply at least once, and hold wherever it does.
pub struct RuleTest {
    pub about: About,
    pub when: Option<String>,
    pub expect: String,
    /// The same for a language that has no expressions, if it is simple enough.
    pub plainly: Option<Vec<Assertion>>,
}

pub enum About {
    /// Each of these is `value`.
    Values(Path),
    /// This is `request`, and the reply is `response`.
    Exchange(Data),
}

/// Patterns such as `2xx` and `404`. `000` is no reply.
#[derive(Clone)]
pub struct Statuses {
    pub patterns: Vec<String>,
    pub is_excluded: bool,
}

impl Statuses {
    pub fn any(patterns: &str) -> Self {
        Self { patterns: patterns.split(' ').map(str::to_owned).collect(), is_excluded: false }
    }

    pub fn none(patterns: &str) -> Self {
        Self { is_excluded: true, ..Self::any(patterns) }
    }

    pub fn allows(&self, status: u16) -> bool {
        let status = format!("{status:03}");
        let fits = |it: &String| it.chars().zip(status.chars()).all(|(a, b)| a == 'x' || a == b);
        self.patterns.iter().any(fits) != self.is_excluded
    }
}

#[derive(Clone, Default)]
pub struct Text(pub Vec<Part>);

#[derive(Clone, PartialEq)]
pub enum Part {
    Fixed(String),
    Repeated(String, usize),
    /// Not UTF-8, and only in a raw body.
    Bytes(Vec<u8>),
    MadeUp(String),
    /// A made-up value in capitals.
    Capitals(String),
    Taken(String, Form),
    Input(String),
}

impl Text {
    pub fn fixed(text: &str) -> Self {
        Self::from(Part::Fixed(text.to_owned()))
    }

    pub fn push(&mut self, part: Part) {
        match (self.0.last_mut(), part) {
            (_, Part::Fixed(more)) if more.is_empty() => {}
            (Some(Part::Fixed(text)), Part::Fixed(more)) => *text += &more,
            (_, part) => self.0.push(part),
        }
    }

    pub fn add(&mut self, text: &str) {
        self.push(Part::Fixed(text.to_owned()));
    }

    pub fn append(&mut self, other: Self) {
        other.0.into_iter().for_each(|part| self.push(part));
    }

    pub fn has(&self, wanted: &str) -> bool {
        self.0.iter().any(|part| matches!(part, Part::Fixed(text) if text.contains(wanted)))
    }

    pub fn is_fixed(&self) -> bool {
        self.0.iter().all(|it| matches!(it, Part::Fixed(_) | Part::Repeated(..) | Part::Bytes(_)))
    }

    /// With its fixed parts written in another way.
    pub fn escaped(&self, escape: impl Fn(&str) -> String) -> Self {
        let part = |part: &Part| match part {
            Part::Fixed(text) => Part::Fixed(escape(text)),
            Part::Repeated(unit, times) => Part::Repeated(escape(unit), *times),
            other => other.clone(),
        };
        Self(self.0.iter().map(part).collect())
    }
}

impl From<Part> for Text {
    fn from(part: Part) -> Self {
        let mut text = Self::default();
        text.push(part);
        text
    }
}

/// JSON, with variables in it.
#[derive(Clone)]
pub enum Data {
    Plain(Value),
    Text(Text),
    /// It stands without quotes: a number, or a variable that holds JSON.
    Bare(Text),
    Array(Vec<Data>),
    Object(Vec<(String, Data)>),
}

impl Data {
    fn has_text(&self, wanted: &str) -> bool {
        match self {
            Self::Array(items) => items.iter().any(|item| item.has_text(wanted)),
            Self::Object(members) => members.iter().any(|(_, member)| member.has_text(wanted)),
            _ => self.text().is_some_and(|text| text.has(wanted)),
        }
    }

    /// As it would stand in an address or a header.
    pub fn text(&self) -> Option<Text> {
        match self {
            Self::Plain(Value::String(text)) => Some(Text::fixed(text)),
            Self::Plain(value) => Some(Text::fixed(&value.to_string())),
            Self::Text(text) | Self::Bare(text) => Some(text.clone()),
            Self::Array(items) if items.len() == 1 => items[0].text(),
            Self::Array(_) | Self::Object(_) => None,
        }
    }
}

impl Path {
    /// `json` tells an index from a member with a number for a name.
    pub fn of(pointer: &str, mut json: Option<&Value>) -> Self {
        let keys = pointer.split('/').skip(1).map(|step| {
            let name = pointer_key(step);
            match name.parse().ok().filter(|_| !json.is_some_and(Value::is_object)) {
                Some(index) => {
                    json = json.and_then(|it| it.get(index));
                    Key::Index(index)
                }
                None => {
                    json = json.and_then(|it| it.get(&name));
                    Key::Member(name)
                }
            }
        });
        Self(keys.collect())
    }

    /// With this in the place of each index.
    pub fn at_any(&self, key: &Key) -> Self {
        let any = |it: &Key| if matches!(it, Key::Index(_)) { key.clone() } else { it.clone() };
        Self(self.0.iter().map(any).collect())
    }

    /// A JSON Pointer, with `*` for each item.
    pub fn pointer(&self) -> String {
        let step = |key: &Key| match key {
            Key::Member(name) => format!("/{}", crate::document::pointer_step(name)),
            Key::Index(index) => format!("/{index}"),
            Key::Each => "/*".to_owned(),
        };
        self.0.iter().map(step).collect()
    }
}
