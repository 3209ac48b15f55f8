//! Reading a resource's fields out of requests and replies.

use serde_json::Value;

use crate::auth::is_secret_name;
use crate::document::Location;
use crate::exchange::json::holds;
use crate::exchange::{CaseParameter, Exchange, TestCase};
use crate::names::{drifts, has_id_or_key_word, has_word};

const DEEPEST: usize = 3;

/// A member that is no object, with the names that lead to it.
pub struct BodyField<'v> {
    pub names: Vec<&'v str>,
    pub value: &'v Value,
}

impl BodyField<'_> {
    pub fn path(&self) -> String {
        self.names.join(".")
    }

    /// Whether a word of its path is among these.
    pub fn is_called(&self, words: &[&str]) -> bool {
        self.names.iter().any(|name| has_word(name, words))
    }

    pub fn drifts(&self) -> bool {
        self.names.iter().any(|name| drifts(name))
    }

    pub fn is_key(&self) -> bool {
        self.names.last().is_some_and(|name| has_id_or_key_word(name))
    }

    /// The same field in a reply, which may wrap the resource in one more object.
    pub fn within<'r>(&self, reply: &'r Exchange) -> Option<&'r Value> {
        let json = reply.json()?;
        let below = |root: &'r Value| self.names.iter().try_fold(root, |at, name| at.get(name));
        below(json).or_else(|| {
            let mut objects = json.as_object()?.values().filter(|member| member.is_object());
            let is_wrapper = json.as_object()?.len() == 1;
            below(json.get("data").or_else(|| objects.next().filter(|_| is_wrapper))?)
        })
    }
}

pub fn fields(value: &Value) -> Vec<BodyField<'_>> {
    let mut found = Vec::new();
    let mut to_open = vec![(Vec::new(), value)];
    while let Some((names, value)) = to_open.pop() {
        match value {
            Value::Object(members) if names.len() < DEEPEST => {
                let members = members.iter().rev();
                to_open.extend(members.map(|(name, one)| ([&names[..], &[&**name]].concat(), one)));
            }
            // An API shows a secret hashed or not at all, and we show none.
            _ if names.last().is_none_or(|name| is_secret_name(name)) => {}
            _ => found.push(BodyField { names, value }),
        }
    }
    found
}

pub fn sent(write: &Exchange) -> Vec<BodyField<'_>> {
    write.case().body.as_ref().map_or_else(Vec::new, |body| fields(&body.value))
}

/// The fields of a successful reply, if it has any.
pub fn shown(read: &Exchange) -> Option<Vec<BodyField<'_>>> {
    Some(fields(read.json()?)).filter(|fields| read.succeeded() && !fields.is_empty())
}

/// Equal but for what APIs normalise: case, spaces, and how a number is written.
pub fn alike(one: &Value, other: &Value) -> bool {
    let plain = |value: &Value| text_of(value).trim().to_lowercase();
    let (one, other) = (plain(one), plain(other));
    one == other || one.parse::<f64>().is_ok_and(|number| other.parse() == Ok(number))
}

pub fn text_of(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// Whether two reads show one resource. A field or two may be worked out for each request.
pub fn is_same(read: &Exchange, other: &Exchange) -> bool {
    let Some(fields) = shown(read).filter(|_| other.succeeded()) else { return false };
    let steady: Vec<_> = fields.iter().filter(|field| !field.drifts()).collect();
    let agreeing = steady.iter().filter(|field| field.within(other) == Some(field.value)).count();
    agreeing * 3 >= steady.len() * 2 && agreeing > 0
}

/// The parameter that names the resource itself: the last of the path.
pub fn key(case: &TestCase) -> Option<&CaseParameter> {
    case.parameters.iter().rfind(|parameter| parameter.location == Location::Path)
}

/// Whether a list holds the resource that was read.
pub fn is_listed(list: &Exchange, read: &Exchange) -> bool {
    let both = list.json().zip(key(read.case()));
    list.succeeded()
        && both.is_some_and(|(json, key)| {
            holds(json, &|_, one| !one.is_object() && alike(one, &key.value))
        })
}
