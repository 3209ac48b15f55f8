//! Reading a refusal, of any framework or in plain words, for the fields that it speaks of.

use serde_json::{Map, Value};

use crate::document::Location;
use crate::exchange::{Input, Place, TestCase};
use crate::names::Words;

const MOST_COMPLAINTS: usize = 24;
const LONGEST_TEXT: usize = 800;
const DEEPEST: usize = 8;

/// Members that say which field an entry is about.
const POINTERS: &[&str] = &[
    "loc",
    "field",
    "fieldname",
    "param",
    "parameter",
    "property",
    "propertypath",
    "instancepath",
    "datapath",
    "pointer",
    "path",
    "key",
    "name",
    "attribute",
    "member",
];

/// Members that hold messages, rather than being named after a field.
const CARRIERS: &[&str] = &[
    "message",
    "messages",
    "msg",
    "error",
    "errors",
    "detail",
    "details",
    "description",
    "title",
    "reason",
    "issues",
    "violations",
    "fielderrors",
    "suberrors",
    "extra",
    "ctx",
    "params",
    "type",
    "code",
    "keyword",
    "defaultmessage",
    "errormessage",
    "exceptionmessage",
    "exceptiondetail",
    "nonfielderrors",
    "json",
    "body",
    "query",
    "status",
    "location",
    "in",
    "cause",
    "constraints",
];

/// Members that repeat the request or describe the server.
const NOISE: &[&str] = &[
    "input",
    "url",
    "id",
    "timestamp",
    "trace",
    "stack",
    "stacktrace",
    "requestbody",
    "instance",
    "traceid",
    "requestid",
    "rejectedvalue",
    "value",
    "info",
    "documentation",
    "href",
];

/// One thing that a refusal says.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Complaint {
    /// The path of the field, if the refusal gives it apart from the text.
    pub field: Vec<String>,
    pub text: String,
}

pub fn complaints(json: Option<&Value>, text: &str) -> Vec<Complaint> {
    let mut found = Vec::new();
    match json {
        Some(json) => gather(json, &[], DEEPEST, &mut found),
        None => sentences(text, &[], &mut found),
    }
    // What names its field outright is the more exact.
    found.sort_by_key(|complaint| complaint.field.is_empty());
    found
}

fn gather(value: &Value, field: &[String], depth: usize, found: &mut Vec<Complaint>) {
    let Some(depth) = depth.checked_sub(1).filter(|_| found.len() < MOST_COMPLAINTS) else {
        return;
    };
    match value {
        Value::String(text) => sentences(text, field, found),
        Value::Array(entries) => {
            entries.iter().for_each(|entry| gather(entry, field, depth, found))
        }
        Value::Object(members) => match pointer(members) {
            Some((name, field)) => {
                let said = members
                    .iter()
                    .filter(|(other, _)| *other != name && !NOISE.contains(&&*plain(other)));
                let text =
                    said.map(|(name, value)| flat(name, value, 2)).collect::<Vec<_>>().join(" | ");
                found.push(Complaint { field, text: cut(&text) });
                let nested = members.iter().filter(|(other, value)| {
                    *other != name && value.get(0).is_some_and(Value::is_object)
                });
                nested.for_each(|(_, entries)| gather(entries, &[], depth, found));
            }
            None => {
                for (name, member) in members {
                    let key = plain(name);
                    if CARRIERS.contains(&&*key) && (field.is_empty() || !member.is_array()) {
                        gather(member, field, depth, found);
                    } else if member.is_array()
                        || member.is_object() && key != "requestbody"
                        || !NOISE.contains(&&*key)
                            && member.as_str().is_some_and(|text| text.contains(' '))
                    {
                        gather(member, &[field, &path_of(name)].concat(), depth, found);
                    }
                }
            }
        },
        _ => {}
    }
}

/// The member of an entry that names its field, and that field's path.
fn pointer(members: &Map<String, Value>) -> Option<(&String, Vec<String>)> {
    // At the top of an error, `path` is the URL's and `name` is the error's.
    let is_top = ["timestamp", "status", "statusCode", "details", "errors"]
        .iter()
        .any(|name| members.contains_key(*name));
    POINTERS.iter().find_map(|wanted| {
        let (name, value) = members.iter().find(|(name, _)| plain(name) == *wanted)?;
        let path: Vec<String> = match value {
            Value::String(text) if text.contains(' ') || text.ends_with("Error") => return None,
            Value::String(_) if is_top && ["path", "name"].contains(wanted) => return None,
            Value::String(text) => path_of(text),
            Value::Array(steps)
                if !steps
                    .iter()
                    .any(|step| step.as_str().is_some_and(|text| text.contains(' '))) =>
            {
                steps.iter().filter_map(Value::as_str).map(str::to_owned).collect()
            }
            _ => return None,
        };
        (members.len() > 1).then_some((name, path))
    })
}

fn path_of(text: &str) -> Vec<String> {
    let steps = text.split(['.', '/', '[', ']', '$', '#', '"', '\'']);
    steps
        .filter(|step| !step.bytes().all(|byte| byte.is_ascii_digit()))
        .map(str::to_owned)
        .collect()
}

fn flat(name: &str, value: &Value, depth: usize) -> String {
    match value {
        Value::String(text) if CARRIERS.contains(&&*plain(name)) => cut(text),
        Value::Object(members) if depth > 0 => members
            .iter()
            .map(|(name, value)| flat(name, value, depth - 1))
            .collect::<Vec<_>>()
            .join(" | "),
        _ => cut(&format!("{name}: {value}")),
    }
}

fn sentences(text: &str, field: &[String], found: &mut Vec<Complaint>) {
    let room = MOST_COMPLAINTS.saturating_sub(found.len()).min(6);
    let lines = text.split(['\n', ';']).filter(|line| line.trim().len() > 3).take(room);
    found.extend(lines.map(|line| Complaint { field: field.to_vec(), text: cut(line.trim()) }));
}

fn cut(text: &str) -> String {
    text[..text.floor_char_boundary(LONGEST_TEXT)].to_owned()
}

fn plain(name: &str) -> String {
    name.chars()
        .filter(char::is_ascii_alphanumeric)
        .map(|letter| letter.to_ascii_lowercase())
        .collect()
}

impl Complaint {
    /// The places that it speaks of, the likeliest first.
    pub fn places(&self, inputs: &[Input], case: &TestCase) -> Vec<Place> {
        let is_at_hand = |input: &&Input| {
            input
                .place
                .parent()
                .is_none_or(|parent| case.get(&parent).is_some() || parent == Place::body())
        };
        let candidates = || {
            inputs.iter().filter(is_at_hand).chain(inputs.iter().filter(|input| !is_at_hand(input)))
        };
        if let Some(place) = self.named(candidates(), case) {
            return vec![place];
        }
        let words = Words::of(&self.text);
        let mut found: Vec<(usize, &Place)> = Vec::new();
        for input in inputs.iter().filter(is_at_hand) {
            let sent = case.get(&input.place).and_then(Value::as_str);
            let is_echoed = sent.is_some_and(|sent| sent.len() >= 4 && self.text.contains(sent));
            let name = Words::of(input.place.name());
            let (stem, _) = name.split();
            let rank = match words.find(&name) {
                _ if is_quoted(&self.text, input.place.name()) => 0,
                _ if is_echoed => 1,
                Some(at) => 100 + at - 10 * name.iter().count().min(5),
                None if let Some(at) = words.find(&name.ending(2)) => 500 + at,
                None => match words.find(&stem).filter(|_| !stem.is_empty()) {
                    Some(at) => 1000 + at,
                    None => continue,
                },
            };
            found.push((rank, &input.place));
        }
        found.sort_by_key(|(rank, _)| *rank);
        let is_sure = found.first().is_some_and(|(rank, _)| *rank == 0);
        found
            .into_iter()
            .filter(|(rank, _)| !is_sure || *rank == 0)
            .map(|(_, place)| place.clone())
            .take(4)
            .collect()
    }

    /// The place that `field` gives: a declared one, or else a member that the document omits.
    fn named<'i>(&self, inputs: impl Iterator<Item = &'i Input>, case: &TestCase) -> Option<Place> {
        let is_part = |step: &&String| {
            ["body", "query", "querystring", "path", "header", "json", "request"]
                .contains(&step.as_str())
        };
        let steps: Vec<&String> = self.field.iter().skip_while(is_part).collect();
        let plain_steps: Vec<String> = steps.iter().map(|step| plain(step)).collect();
        // Frameworks put the names of types and branches among the steps.
        let likeness = |place: &Place| {
            let mut left = plain_steps.iter();
            let is_within = place.names().all(|name| left.any(|step| *step == plain(name)));
            let is_end = plain_steps.last() == Some(&plain(place.name()));
            match (is_within, is_end) {
                (true, _) => 2 * place.names().count() + usize::from(is_end),
                (false, true) => 1,
                (false, false) => 0,
            }
        };
        let places = inputs
            .map(|input| (likeness(&input.place), &input.place))
            .filter(|(likeness, _)| *likeness > 0);
        let best = places
            .min_by_key(|(likeness, _)| std::cmp::Reverse(*likeness))
            .map(|(_, place)| place.clone());
        let last = steps.last().filter(|last| {
            last.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
        });
        let holder = best.clone().unwrap_or_else(Place::body);
        let holder =
            if case.get(&holder).is_some_and(Value::is_array) { holder.items() } else { holder };
        match last {
            Some(last)
                if plain(last) != plain(holder.name())
                    && case.get(&holder).is_some_and(Value::is_object)
                    && self.field.first().is_some_and(|first| first != "query") =>
            {
                Some(holder.member(&last.as_str().into()))
            }
            Some(last) if best.is_none() && self.field[0] == "query" => {
                Some(Place::parameter(Location::Query, &last.as_str().into()))
            }
            _ => best,
        }
    }
}

fn is_quoted(text: &str, name: &str) -> bool {
    let (text, name) = (text.to_lowercase(), name.to_lowercase().replace('_', ""));
    let text = text.replace('_', "");
    text.match_indices(&name).any(|(at, _)| {
        text[..at].ends_with(['"', '\'', '`', '[', '/', '.'])
            && text[at + name.len()..].starts_with(['"', '\'', '`', ']', '\\'])
    })
}
