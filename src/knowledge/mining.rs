//! Finding the things in a reply, and their fields.

use serde_json::{Map, Value};

use super::catalogue::{Catalogue, ColumnId, KEY, PoolId};
use super::graph::RouteId;
use crate::names::ID_MEMBERS;
use crate::settings::MemorySettings;

const MOST_ELEMENTS: usize = 1000;
const MOST_FIELDS: usize = 160;
const DEEPEST_FIELD: usize = 2;

/// Where a thing stands in a reply.
pub struct Sighting<'j> {
    pub pool: PoolId,
    pub pointer: String,
    pub value: &'j Value,
    pub in_list: bool,
}

pub fn sightings<'j>(
    reply: &'j Value,
    route: RouteId,
    catalogue: &mut Catalogue,
    settings: &MemorySettings,
) -> Vec<Sighting<'j>> {
    let mut search = Search { route, catalogue, found: Vec::new() };
    search.look(reply, PoolId(route.0), String::new(), settings.as_deep_as_a_reply_is_read);
    search.found
}

struct Search<'c, 'j> {
    route: RouteId,
    catalogue: &'c mut Catalogue,
    found: Vec<Sighting<'j>>,
}

impl<'j> Search<'_, 'j> {
    fn look(&mut self, value: &'j Value, pool: PoolId, pointer: String, depth: usize) {
        let Some(depth) = depth.checked_sub(1) else { return };
        match value {
            Value::Array(elements) => {
                let room = MOST_ELEMENTS.saturating_sub(self.found.len());
                let elements = elements.iter().take(room).enumerate();
                self.found.extend(elements.map(|(at, value)| Sighting {
                    pool,
                    pointer: format!("{pointer}/{at}"),
                    value,
                    in_list: true,
                }));
            }
            Value::Object(members) => {
                let mut is_wrapper = false;
                if !has_identifier(members) {
                    for (name, member) in
                        members.iter().filter(|(_, member)| member.is_array() || member.is_object())
                    {
                        let Some(inner) = self.catalogue.pool_under(self.route, name) else {
                            continue;
                        };
                        is_wrapper |= inner == pool;
                        if inner == pool || member.is_array() {
                            self.look(member, inner, format!("{pointer}/{}", escaped(name)), depth);
                        }
                    }
                }
                if !is_wrapper {
                    self.found.push(Sighting { pool, pointer, value, in_list: false });
                }
            }
            _ => self.found.push(Sighting { pool, pointer, value, in_list: false }),
        }
    }
}

fn has_identifier(members: &Map<String, Value>) -> bool {
    ID_MEMBERS.iter().any(|name| members.get(*name).is_some_and(is_key_like))
}

/// Whether a value could be anything's key.
pub fn is_key_like(value: &Value) -> bool {
    value.is_i64() || value.as_str().is_some_and(|text| !text.is_empty())
}

/// Calls `each` with the column, the JSON Pointer and the value of each field: the thing's own
/// first, then those of the objects in it and of the first element of its arrays.
pub fn fields(
    thing: &Value,
    pool: PoolId,
    catalogue: &mut Catalogue,
    settings: &MemorySettings,
    mut each: impl FnMut(ColumnId, &str, &Value),
) {
    let mut walk = Walk {
        pool,
        catalogue,
        longest: settings.longest_value_kept,
        room: MOST_FIELDS,
        path: String::new(),
        pointer: String::new(),
    };
    match thing {
        Value::Object(members) => walk.members(members, DEEPEST_FIELD, &mut each),
        _ => {
            walk.path.push_str(KEY);
            walk.value(thing, 0, &mut each);
        }
    }
}

struct Walk<'c> {
    pool: PoolId,
    catalogue: &'c mut Catalogue,
    longest: usize,
    room: usize,
    path: String,
    pointer: String,
}

impl Walk<'_> {
    fn members(
        &mut self,
        members: &Map<String, Value>,
        depth: usize,
        each: &mut impl FnMut(ColumnId, &str, &Value),
    ) {
        let (path, pointer) = (self.path.len(), self.pointer.len());
        let is_nested = |value: &Value| value.is_object() || value.is_array();
        let direct = members.iter().filter(|(_, value)| !is_nested(value));
        for (name, value) in direct.chain(members.iter().filter(|(_, value)| is_nested(value))) {
            self.path.extend([if path == 0 { "" } else { "." }, name]);
            self.pointer.extend(["/", &escaped(name)]);
            self.value(value, depth, each);
            self.path.truncate(path);
            self.pointer.truncate(pointer);
        }
    }

    fn value(
        &mut self,
        value: &Value,
        depth: usize,
        each: &mut impl FnMut(ColumnId, &str, &Value),
    ) {
        match value {
            _ if self.room == 0 => {}
            Value::Object(members) if depth > 0 => self.members(members, depth - 1, each),
            Value::Array(elements)
                if depth > 0 && elements.first().is_some_and(|first| !first.is_array()) =>
            {
                self.pointer.push_str("/0");
                self.value(&elements[0], depth, each);
            }
            Value::String(text) if text.len() > self.longest || is_address_or_time(text) => {}
            _ if is_key_like(value) => {
                if let Some(column) = self.catalogue.column_at(self.pool, &self.path, value) {
                    self.room -= 1;
                    each(column, &self.pointer, value);
                }
            }
            _ => {}
        }
    }
}

/// Replies are full of these. No key is a time, and a real address is never to be sent back.
fn is_address_or_time(text: &str) -> bool {
    let is_time = matches!(text.as_bytes(), [_, _, _, _, b'-', _, _, b'-', _, _, b'T', ..]);
    let is_mailbox = text.contains('@') && !text.ends_with(".test") && !text.contains("@example.");
    is_time || is_mailbox || text.contains("://")
}

fn escaped(name: &str) -> std::borrow::Cow<'_, str> {
    match name.contains(['~', '/']) {
        true => name.replace('~', "~0").replace('/', "~1").into(),
        false => name.into(),
    }
}
